/* HotSpot's object model, and the walk over its regions. */
#include <inttypes.h>

#include "hotspot/regions.h"
#include "vm/walker.h"

enum shape_kind { INSTANCE, ARRAY, MIRROR, CHUNK };
enum header { NARROW, COMPACT, WIDE };
enum unloading { NONE_UNLOADED, SOME_UNLOADED, PERHAPS_UNLOADED };

struct walker {
	const struct cw_hs *hs;
	const struct cw_dump *dump;
	struct cw_shapes shapes;
	enum header header;
	uint64_t alignment, least_chunk;
	enum unloading unloading;
};

/* A mirror holds its class's statics, and a chunk holds frames and a bit for each slot of them. */
static uint64_t variable_size(const struct walker *walker, const struct cw_shape *shape, uint64_t addr,
			      struct cw_fault *fault)
{
	uint64_t word = walker->hs->word, words = cw_read_uint(walker->dump, addr + shape->extra, 4, fault);
	uint64_t bits = words * (word / walker->hs->runtime->encoding.reference_size);
	uint64_t size =
		shape->kind == MIRROR ? words * word : shape->size + words * word + CW_ALIGN_UP(bits, 8 * word) / 8;
	if (size < shape->size)
		cw_found_corrupt(fault, addr, "a class object that is too small");
	return size;
}

CW_HOT enum cw_found measure(const struct walker *walker, struct cw_heap_cursor *cursor, uint64_t at,
			     const uint8_t *bytes, struct cw_stride *stride, enum header header, bool is_usual,
			     struct cw_object *object)
{
	unsigned word = is_usual ? 8 : walker->hs->word;
	bool swapped = !is_usual && walker->dump->swapped;
	unsigned klass_size = header == COMPACT ? 0 : header == NARROW ? 4 : word;
	uint64_t key = header == COMPACT ? cw_load(bytes, 8, swapped) >> walker->hs->klass_in_mark
					 : cw_load(bytes + word, klass_size, swapped);
	const struct cw_shape *shape = cw_shape_guess(&walker->shapes, cursor, stride, key);
	if (CW_RARELY(!shape))
		return cw_found_corrupt(&cursor->fault, at, "no known class in the object's header");
	uint64_t size = shape->size;
	if (shape->kind == ARRAY)
		size = CW_ALIGN_UP(size + (cw_load(bytes + word + klass_size, 4, swapped) << shape->element_shift),
				   walker->alignment);
	else if (CW_RARELY(shape->kind != INSTANCE))
		size = CW_ALIGN_UP(variable_size(walker, shape, at, &cursor->fault), walker->alignment);
	*object = (struct cw_object){at, shape->class, size, size};
	return CW_RARELY(shape->kind > ARRAY) && cw_failed(&cursor->fault) ? CW_FOUND_FAULT : CW_FOUND_OBJECT;
}

/* For an old copy, `object` is the new one. */
CW_COLD enum cw_found decode_forwarded(const struct walker *walker, struct cw_heap_cursor *cursor, uint64_t at,
				       uint64_t mark, struct cw_object *object)
{
	uint8_t spare[CW_HEADER_BYTES];
	uint64_t copy = cw_hs_copy_of(walker->hs, at, mark);
	const uint8_t *bytes =
		cw_header_bytes(walker->dump, &(struct cw_window){0}, copy ? copy : at, spare, &cursor->fault);
	if (!bytes || measure(walker, cursor, copy ? copy : at, bytes, &(struct cw_stride){0}, walker->header, false,
			      object) == CW_FOUND_FAULT)
		return CW_FOUND_FAULT;
	return copy ? CW_FOUND_SPACE : CW_FOUND_OBJECT;
}

static uint64_t free_chunk_size(const struct walker *walker, const uint8_t *bytes)
{
	enum { FREE_MASK = 0x87, FREE_BITS = 0x81, SIZE_SHIFT = 8 };
	unsigned word = walker->hs->word;
	uint64_t first = cw_load(bytes, word, walker->dump->swapped);
	if (walker->hs->runtime->encoding.reference_size < word)
		return (first & FREE_MASK) == FREE_BITS ? (first >> SIZE_SHIFT) * word : 0;
	return cw_load(bytes + word, word, walker->dump->swapped) & 1 ? first * word : 0;
}

/* The one decoder. It is inlined with constant arguments for the common dumps. */
CW_HOT enum cw_found decode(const struct walker *walker, struct cw_heap_cursor *cursor, uint64_t at,
			    struct cw_stride *stride, enum cw_hs_walk how, enum header header, bool is_usual,
			    struct cw_object *object)
{
	uint8_t spare[CW_HEADER_BYTES];
	const uint8_t *bytes;
	if (!cw_next_header(walker->dump, cursor, stride, at, spare, &bytes))
		return CW_FOUND_FAULT;
	if (how == CW_HS_FREE_LISTS && (object->span = free_chunk_size(walker, bytes)))
		return CW_FOUND_SPACE;
	uint64_t mark = is_usual ? cw_load(bytes, 8, false) : cw_load(bytes, walker->hs->word, walker->dump->swapped);
	if (CW_RARELY((mark & CW_HS_LOCK_BITS) == CW_HS_FORWARDED))
		return decode_forwarded(walker, cursor, at, mark, object);
	return measure(walker, cursor, at, bytes, stride, header, is_usual, object);
}

/* A dead object outlasts its class until its region is next collected. Nothing then tells its size. */
static bool stands_at_orphan(const struct walker *walker, const struct cw_heap_cursor *cursor)
{
	if (walker->unloading == NONE_UNLOADED || cursor->region->walk_data[0] != CW_HS_UNSCRUBBED ||
	    cursor->fault.kind != CW_FAULT_CORRUPT)
		return false;
	uint64_t mark = cw_read_word(walker->dump, cursor->at, CW_IGNORE_FAULT),
		 klass = cw_hs_klass_of(walker->hs, cursor->at, CW_IGNORE_FAULT);
	return (mark & CW_HS_LOCK_BITS) == CW_HS_UNLOCKED && (walker->header == COMPACT || mark >> 48 == 0) && klass &&
	       klass % 8 == 0 && !cw_class_at(cw_classes(walker->hs->runtime->model), klass);
}

static void pass_orphan(const struct cw_heap *heap, struct cw_heap_cursor *cursor)
{
	const struct walker *walker = heap->walker;
	if (!stands_at_orphan(walker, cursor))
		return;
	if (cursor->is_trial) {
		/* To arrive at another header is as much proof as there can be. */
		cursor->at = cursor->limit;
	} else if (walker->unloading == PERHAPS_UNLOADED) {
		cursor->fault.what =
			"no known class in the object's header: it may be a dead object of an unloaded class";
		return;
	} else {
		struct cw_heap_cursor search = {.region = cursor->region,
						.at = cursor->at + walker->alignment,
						.limit = cursor->region->walkable_high};
		cw_walk_resume_linear(heap, &search);
		cursor->orphaned += search.at - cursor->at;
		cursor->at = search.at;
	}
	cursor->fault = (struct cw_fault){0};
}

CW_HOT size_t walk_as(const struct cw_heap *heap, struct cw_heap_cursor *cursor, struct cw_object *restrict objects,
		      size_t capacity, enum cw_hs_walk how, enum header header, bool is_usual)
{
	const struct walker *walker = heap->walker;
	const struct cw_region *region = cursor->region;
	const uint64_t end = region->walkable_high, unit = is_usual ? 0 : region->walk_data[1];
	const uint64_t room_end = how == CW_HS_ONE_OBJECT ? heap->regions.items[heap->regions.count - 1].high : end;
	struct cw_object *object = objects, *last = objects + capacity;
	struct cw_stride stride = {0};
	while (object < last && cursor->at < cursor->limit && !cw_failed(&cursor->fault)) {
		uint64_t stop = CW_MIN(cw_walk_stretch(heap, cursor), end), at = cursor->at;
		while (object < last && at < stop) {
			enum cw_found found = decode(walker, cursor, at, &stride, how, header, is_usual, object);
			if (CW_RARELY(found == CW_FOUND_FAULT))
				break;
			if (CW_RARELY(object->span > room_end - at)) {
				cw_found_corrupt(&cursor->fault, at, "an object that does not fit its region");
				break;
			}
			at = how == CW_HS_ONE_OBJECT   ? end
			     : how == CW_HS_FREE_LISTS ? at + CW_MAX(object->span, walker->least_chunk)
			     : unit		       ? at + CW_ALIGN_UP(object->span, unit)
						       : at + object->span;
			if (!CW_RARELY(found != CW_FOUND_OBJECT))
				object++;
		}
		cursor->at = at >= end ? CW_MAX(at, region->high) : at;
		if (CW_RARELY(cw_failed(&cursor->fault)))
			pass_orphan(heap, cursor);
	}
	return object - objects;
}

static size_t walk(const struct cw_heap *heap, struct cw_heap_cursor *cursor, struct cw_object *objects,
		   size_t capacity)
{
	const struct walker *walker = heap->walker;
	enum cw_hs_walk how = cursor->region->walk_data[0];
	if (how == CW_HS_EMPTY) {
		cursor->at = cursor->region->high;
		return 0;
	}
	if (how > CW_HS_UNSCRUBBED || cursor->region->walk_data[1] || walker->dump->swapped || walker->hs->word != 8 ||
	    walker->header == WIDE)
		return walk_as(heap, cursor, objects, capacity, how, walker->header, false);
	return walker->header == NARROW ? walk_as(heap, cursor, objects, capacity, CW_HS_LINEAR, NARROW, true)
					: walk_as(heap, cursor, objects, capacity, CW_HS_LINEAR, COMPACT, true);
}

static void resume(const struct cw_heap *heap, struct cw_heap_cursor *cursor)
{
	if (cursor->region->walk_data[0] < CW_HS_ONE_OBJECT)
		cw_walk_resume_linear(heap, cursor);
	else
		cursor->at = CW_MAX(cursor->at, cursor->limit);
}

static bool object_at(const struct cw_heap *heap, uint64_t addr, struct cw_object *object, struct cw_fault *fault)
{
	const struct walker *walker = heap->walker;
	struct cw_heap_cursor cursor;
	cursor.fault = (struct cw_fault){0};
	cursor.window = (struct cw_window){0};
	cursor.followers[0] = NULL;
	if (decode(walker, &cursor, addr, &(struct cw_stride){0}, CW_HS_LINEAR, walker->header, false, object) !=
	    CW_FOUND_FAULT) {
		const struct cw_region *region = cw_heap_region_at(heap, object->addr);
		if (region &&
		    object->span > (region->space == CW_SPACE_LARGE ? heap->capacity : region->high - object->addr))
			cw_found_corrupt(&cursor.fault, addr, "an object that does not fit its region");
	}
	cw_fail_like(fault, &cursor.fault);
	return !cw_failed(&cursor.fault);
}

static uint64_t key_of(const struct walker *walker, const struct cw_class *class)
{
	const struct cw_encoding *encoding = &walker->hs->runtime->encoding;
	return walker->header == WIDE ? class->addr : (class->addr - encoding->class_base) >> encoding->class_shift;
}

static bool array_of(const struct cw_heap *heap, const struct cw_object *object, struct cw_array *array,
		     struct cw_fault *fault)
{
	const struct walker *walker = heap->walker;
	const struct cw_shape *shape = cw_table_get(&walker->shapes.by_key, key_of(walker, object->class));
	struct cw_fault own = {0};
	array->length_at = object->addr + walker->hs->header_size;
	array->length = cw_read_uint(walker->dump, array->length_at, 4, &own);
	if (!shape || array->length > INT32_MAX)
		return cw_fail(fault, CW_FAULT_CORRUPT, array->length_at, "an impossible array length");
	array->element_size = 1U << shape->element_shift;
	array->data = object->addr + shape->size;
	cw_fail_like(fault, &own);
	return !cw_failed(&own);
}

static uint64_t mark_constant(const struct cw_hs *hs, const char *name)
{
	char names[96];
	snprintf(names, sizeof names, "markWord::%s|markOopDesc::%s", name, name);
	return cw_types_constant_or(hs->types, names, 0) & 63;
}

static void describe_header(const struct cw_heap *heap, const struct cw_object *object,
			    const struct cw_java_field *field, uint64_t raw, struct cw_text *text)
{
	static const char *const states[] = {[CW_HS_LOCKED] = "locked",
					     [CW_HS_UNLOCKED] = "unlocked",
					     [CW_HS_HAS_MONITOR] = "has a monitor",
					     [CW_HS_FORWARDED] = "marked"};
	const struct cw_hs *hs = ((const struct walker *)heap->walker)->hs;
	if (field->offset || hs->klass_in_mark)
		cw_text_printf(text, "%s%s", object->class->name, field->offset ? "" : ", ");
	if (field->offset)
		return;
	bool is_biased =
		mark_constant(hs, "biased_lock_pattern") && (raw & 7) == mark_constant(hs, "biased_lock_pattern");
	uint64_t age = raw >> mark_constant(hs, "age_shift") & ((UINT64_C(1) << mark_constant(hs, "age_bits")) - 1);
	uint64_t hash = raw >> mark_constant(hs, "hash_shift") & ((UINT64_C(1) << mark_constant(hs, "hash_bits")) - 1);
	cw_text_add(text, is_biased ? "biasable" : states[raw & CW_HS_LOCK_BITS]);
	if ((raw & CW_HS_LOCK_BITS) == CW_HS_UNLOCKED && age)
		cw_text_printf(text, ", age %" PRIu64, age);
	if ((raw & CW_HS_LOCK_BITS) == CW_HS_UNLOCKED && hash && !is_biased)
		cw_text_printf(text, ", hash 0x%" PRIx64, hash);
}

static void learn_shapes(struct walker *walker, struct cw_fault *fault)
{
	const struct cw_hs *hs = walker->hs;
	const struct cw_classes *classes = cw_classes(hs->runtime->model);
	const struct cw_class *mirror = cw_class_named(hs->runtime->model, "java.lang.Class"),
			      *chunk = cw_class_named(hs->runtime->model, "jdk.internal.vm.StackChunk");
	struct cw_member helper = cw_member_find(hs->types, "Klass", "_layout_helper");
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		struct cw_shape shape = {key_of(walker, class), class,
					 CW_ALIGN_UP(class->instance_size, walker->alignment)};
		const struct cw_java_field *size =
			class == chunk ? cw_class_field(hs->runtime->model, class, "size") : NULL;
		if (class->element) {
			uint64_t layout = cw_member_get(helper, class->addr, CW_IGNORE_FAULT);
			shape.kind = ARRAY;
			shape.size = layout >> 16 & UINT8_MAX;
			shape.element_shift = layout & 3;
		} else if (class == mirror || size) {
			shape.kind = size ? CHUNK : MIRROR;
			shape.extra =
				size ? size->offset : cw_hs_static(hs, "java_lang_Class", "_oop_size_offset", fault);
		}
		if (shape.size)
			cw_shapes_add(&walker->shapes, shape);
	}
}

static enum unloading unloading_of(const struct cw_hs *hs)
{
	struct cw_fault fault = {0};
	if (hs->collector < CW_HS_G1 || hs->collector > CW_HS_Z)
		return NONE_UNLOADED;
	uint64_t count = cw_hs_counter(hs, "java.cls.unloadedClasses", &fault);
	return cw_failed(&fault) ? PERHAPS_UNLOADED : count ? SOME_UNLOADED : NONE_UNLOADED;
}

static void release(void *walker)
{
	cw_shapes_deinit(&((struct walker *)walker)->shapes);
	free(walker);
}

static void load(struct cw_runtime *runtime, struct cw_heap *heap)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_fault fault = {0};
	struct walker *walker = heap->walker = cw_alloc(1, sizeof *walker);
	uint64_t alignment = cw_hs_flag(hs, "ObjectAlignmentInBytes", 4, &fault);
	heap->alignment = alignment > 8 && alignment <= 256 && !(alignment & (alignment - 1)) ? alignment : 8;
	*walker = (struct walker){
		.hs = hs,
		.dump = hs->dump,
		.header = hs->klass_in_mark				? COMPACT
			  : hs->runtime->encoding.class_size < hs->word ? NARROW
									: WIDE,
		.alignment = heap->alignment,
		.least_chunk = CW_ALIGN_UP(3 * hs->word, heap->alignment),
		.unloading = unloading_of(hs),
	};
	learn_shapes(walker, &fault);
	cw_damage_note(&heap->damage, "object model", &fault);
	cw_hs_load_regions(hs, heap);

	if (cw_hs_is_collecting(hs)) {
		heap->collection = "a collection pause";
		heap->unreliable = "the collector was moving objects, so some may be missed or counted twice";
	}
	if (hs->collector == CW_HS_OLD_Z)
		heap->unwalkable = "the older, single-generation ZGC leaves it unparsable; objects can still be "
				   "reached from classes and threads";
}

const struct cw_heap_ops cw_hs_heap_ops = {load, release, walk, resume, object_at, array_of, describe_header};

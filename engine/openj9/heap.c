/* OpenJ9's object model, and the walk over its regions. */
#include <inttypes.h>

#include "openj9/locks.h"
#include "openj9/regions.h"
#include "vm/walker.h"

enum shape_kind { INSTANCE, ARRAY };
enum { LEAST_SIZE = 16 };

struct walker {
	const struct cw_j9 *j9;
	const struct cw_dump *dump;
	struct cw_shapes shapes;
	unsigned slot; /* the size of a reference, and of the class slot */
	uint64_t alignment, class_mask, tag_bits;
	uint64_t hole_bit, single_hole_bit, forwarded_bit, moved_bit, hashed_bit, hole_size_at;
	uint64_t array_header, arraylet_header;
	uint64_t leaf_size, largest_spine;
	uint64_t largest_inline; /* of an array's elements; larger ones lie off the heap */
	uint64_t hybrid_reserve; /* room that a spine must keep for a hash */
	bool has_hybrids;
	struct {
		uint64_t base, bits;
		unsigned shift;
		struct cw_fault fault;
	} marks;
};

/* Returns the bytes of the spine without any padding at its end, and in `outside` those of its leaves. */
static uint64_t arraylet_spine(const struct walker *walker, uint64_t data, uint64_t *outside)
{
	if (!data || !walker->leaf_size)
		return walker->arraylet_header;
	uint64_t rounded = CW_ALIGN_UP(data, walker->j9->word), tail = rounded % walker->leaf_size;
	uint64_t spine = walker->arraylet_header + (rounded + walker->leaf_size - 1) / walker->leaf_size * walker->slot;
	spine += walker->slot < walker->j9->word ? walker->alignment - walker->slot : 0;
	bool is_hybrid = tail && walker->has_hybrids &&
			 CW_ALIGN_UP(spine + tail, walker->alignment) + walker->hybrid_reserve <= walker->largest_spine;
	*outside = is_hybrid ? rounded - tail : rounded;
	return spine + (is_hybrid ? tail - (rounded - data) : 0);
}

/* Sizes the object whose header is `bytes`. */
CW_HOT void measure(const struct walker *walker, const struct cw_shape *shape, const uint8_t *bytes, bool is_moved,
		    unsigned slot, bool swapped, struct cw_object *object)
{
	uint64_t size = shape->size, hash_at = shape->extra, outside = 0;
	if (shape->kind == ARRAY) {
		uint64_t data = cw_load(bytes + slot, 4, swapped) << shape->element_shift;
		if (CW_RARELY(!data))
			size = arraylet_spine(walker, cw_load(bytes + slot + 4, 4, swapped) << shape->element_shift,
					      &outside);
		else if (CW_RARELY(data > walker->largest_inline))
			outside = CW_ALIGN_UP(data, 8);
		else
			size += data;
		hash_at = CW_ALIGN_UP(size, 4);
		size = CW_ALIGN_UP(size, 8);
	}
	/* An object that was hashed and then moved grows, unless its padding can hold the hash. */
	if (CW_RARELY(is_moved) && hash_at == size)
		size += walker->j9->word;
	object->class = shape->class;
	object->span = CW_MAX(CW_ALIGN_UP(size, walker->alignment), LEAST_SIZE);
	object->size = object->span + outside;
}

static uint64_t forwarded_to(const struct cw_j9 *j9, const uint8_t *bytes)
{
	bool swapped = j9->dump->swapped;
	if (j9->reference_size < j9->word)
		return (cw_load(bytes, 4, swapped) | cw_load(bytes + 4, 4, swapped) << 32) & ~UINT64_C(7);
	return cw_load(bytes, j9->reference_size, swapped) & ~UINT64_C(7);
}

static const struct cw_shape *shape_of(const struct walker *walker, uint64_t header)
{
	return cw_table_get(&walker->shapes.by_key, header & walker->class_mask);
}

/* Holes and forwarded objects. For an old copy, `object` gets the new address, and the span of the old. */
CW_COLD enum cw_found decode_tagged(const struct walker *walker, uint64_t at, const uint8_t *bytes,
				    struct cw_object *object, struct cw_fault *fault)
{
	bool swapped = walker->dump->swapped;
	uint64_t header = cw_load(bytes, walker->slot, swapped);
	const struct cw_shape *shape = shape_of(walker, header);
	*object = (struct cw_object){.addr = at};
	if (header & walker->hole_bit && header & walker->forwarded_bit && shape) {
		measure(walker, shape, bytes, header & walker->moved_bit, walker->slot, swapped, object);
		return CW_FOUND_OBJECT; /* forwarded to itself, by a scavenge that gave up */
	}
	if (header & walker->hole_bit) {
		object->span = header & walker->single_hole_bit
				       ? walker->j9->word
				       : cw_load(bytes + walker->hole_size_at, walker->j9->word, swapped);
		return object->span && !(object->span % walker->j9->word)
			       ? CW_FOUND_SPACE
			       : cw_found_corrupt(fault, at, "a hole of impossible size");
	}
	uint8_t spare[CW_HEADER_BYTES];
	object->addr = forwarded_to(walker->j9, bytes);
	const uint8_t *copy =
		cw_header_bytes(walker->dump, &(struct cw_window){0}, object->addr, spare, CW_IGNORE_FAULT);
	header = copy ? cw_load(copy, walker->slot, swapped) : 0;
	if (!copy || !(shape = shape_of(walker, header)) || header & walker->forwarded_bit)
		return cw_found_corrupt(fault, at, "a forwarding pointer to no finished copy");
	measure(walker, shape, copy, header & walker->moved_bit && header & walker->hashed_bit, walker->slot, swapped,
		object);
	return CW_FOUND_SPACE;
}

/* The one decoder. It is inlined with constant `slot` and `swapped` for the common dumps. */
CW_HOT enum cw_found decode(const struct walker *walker, struct cw_heap_cursor *cursor, uint64_t at,
			    struct cw_stride *stride, unsigned slot, bool swapped, struct cw_object *object)
{
	uint8_t spare[CW_HEADER_BYTES];
	const uint8_t *bytes;
	if (!cw_next_header(walker->dump, cursor, stride, at, spare, &bytes))
		return CW_FOUND_FAULT;
	uint64_t header = cw_load(bytes, slot, swapped);
	if (CW_RARELY(header & walker->tag_bits))
		return decode_tagged(walker, at, bytes, object, &cursor->fault);
	const struct cw_shape *shape = cw_shape_guess(&walker->shapes, cursor, stride, header & walker->class_mask);
	if (CW_RARELY(!shape))
		return cw_found_corrupt(&cursor->fault, at, "no known class in the object's header");
	object->addr = at;
	measure(walker, shape, bytes, header & walker->moved_bit, slot, swapped, object);
	return CW_FOUND_OBJECT;
}

static uint64_t next_mark(const struct walker *walker, struct cw_heap_cursor *cursor, struct cw_window *window,
			  uint64_t at)
{
	unsigned word = walker->j9->word, shift = walker->marks.shift;
	cw_fail_like(&cursor->fault, &walker->marks.fault);
	for (uint64_t bit = (at - walker->marks.base) >> shift; at < cursor->limit && !cw_failed(&cursor->fault);) {
		uint64_t bits = cw_window_uint(walker->dump, window, walker->marks.bits + bit / (8 * word) * word, word,
					       &cursor->fault) >>
				bit % (8 * word);
		bit += bits ? (unsigned)__builtin_ctzll(bits) : 8 * word - bit % (8 * word);
		at = walker->marks.base + (bit << shift);
		if (bits)
			break;
	}
	return CW_MIN(at, cursor->limit);
}

CW_HOT size_t walk_as(const struct cw_heap *heap, struct cw_heap_cursor *cursor, struct cw_object *restrict objects,
		      size_t capacity, enum cw_j9_walk how, unsigned slot, bool swapped)
{
	const struct walker *walker = heap->walker;
	const struct cw_region *region = cursor->region;
	const uint64_t cell = region->walk_data[1];
	const uint64_t end =
		how == CW_J9_CELLS ? region->high - (region->high - region->low) % cell : region->walkable_high;
	struct cw_object *object = objects, *last = objects + capacity;
	struct cw_window marks = {0};
	struct cw_stride stride = {0};
	while (object < last && cursor->at < cursor->limit && !cw_failed(&cursor->fault)) {
		uint64_t stop = CW_MIN(cw_walk_stretch(heap, cursor), end), at = cursor->at;
		while (object < last && at < stop) {
			if (how == CW_J9_MARKED &&
			    ((at = next_mark(walker, cursor, &marks, at)) >= stop || cw_failed(&cursor->fault)))
				break;
			enum cw_found found = decode(walker, cursor, at, &stride, slot, swapped, object);
			if (CW_RARELY(found == CW_FOUND_FAULT))
				break;
			if (CW_RARELY(object->span > end - at ||
				      (how == CW_J9_CELLS && found == CW_FOUND_OBJECT && object->span > cell))) {
				cw_found_corrupt(&cursor->fault, at, "an object or hole that does not fit its region");
				break;
			}
			at = how == CW_J9_ONE_OBJECT
				     ? end
				     : at + (how == CW_J9_CELLS ? (object->span + cell - 1) / cell * cell
								: object->span);
			if (!CW_RARELY(found != CW_FOUND_OBJECT))
				object++;
		}
		cursor->at = at >= end ? CW_MAX(at, region->high) : at;
	}
	return object - objects;
}

static size_t walk(const struct cw_heap *heap, struct cw_heap_cursor *cursor, struct cw_object *objects,
		   size_t capacity)
{
	const struct walker *walker = heap->walker;
	enum cw_j9_walk how = cursor->region->walk_data[0];
	if (how == CW_J9_EMPTY) {
		cursor->at = cursor->region->high;
		return 0;
	}
	if (how != CW_J9_LINEAR || walker->dump->swapped)
		return walk_as(heap, cursor, objects, capacity, how, walker->slot, walker->dump->swapped);
	return walker->slot == 4 ? walk_as(heap, cursor, objects, capacity, CW_J9_LINEAR, 4, false)
				 : walk_as(heap, cursor, objects, capacity, CW_J9_LINEAR, 8, false);
}

static void resume(const struct cw_heap *heap, struct cw_heap_cursor *cursor)
{
	const struct cw_region *region = cursor->region;
	const struct walker *walker = heap->walker;
	uint64_t cell = region->walk_data[1];
	switch (region->walk_data[0]) {
	case CW_J9_MARKED:
		if (cw_failed(&walker->marks.fault))
			cursor->at = cursor->limit;
		return;
	case CW_J9_LINEAR:
		cw_walk_resume_linear(heap, cursor);
		return;
	case CW_J9_CELLS:
		for (cw_walk_resume_linear(heap, cursor);
		     cursor->at < cursor->limit && (cursor->at - region->low) % cell;
		     cw_walk_resume_linear(heap, cursor))
			cursor->at += cell - (cursor->at - region->low) % cell;
		return;
	default:
		cursor->at = CW_MAX(cursor->at, cursor->limit);
	}
}

static bool object_at(const struct cw_heap *heap, uint64_t addr, struct cw_object *object, struct cw_fault *fault)
{
	const struct walker *walker = heap->walker;
	struct cw_heap_cursor cursor;
	struct cw_stride stride = {0};
	cursor.fault = (struct cw_fault){0};
	cursor.window = (struct cw_window){0};
	cursor.followers[0] = NULL;
	enum cw_found found = decode(walker, &cursor, addr, &stride, walker->slot, walker->dump->swapped, object);
	if (found == CW_FOUND_SPACE && object->class)
		found = decode(walker, &cursor, object->addr, &(struct cw_stride){0}, walker->slot,
			       walker->dump->swapped, object);
	if (found == CW_FOUND_SPACE)
		cw_found_corrupt(&cursor.fault, addr, "free space, not an object");
	const struct cw_region *region = found == CW_FOUND_OBJECT ? cw_heap_region_at(heap, object->addr) : NULL;
	if (region && object->span > region->high - object->addr)
		cw_found_corrupt(&cursor.fault, addr, "an object that does not fit its region");
	cw_fail_like(fault, &cursor.fault);
	return !cw_failed(&cursor.fault);
}

static bool array_of(const struct cw_heap *heap, const struct cw_object *object, struct cw_array *array,
		     struct cw_fault *fault)
{
	const struct walker *walker = heap->walker;
	struct cw_fault own = {0};
	array->element_size = object->class->element == 'L' ? walker->slot : cw_primitive_size(object->class->element);
	array->length_at = object->addr + walker->slot;
	array->length = cw_read_uint(walker->dump, array->length_at, 4, &own);
	if (!array->length) {
		array->length_at += 4;
		array->length = cw_read_uint(walker->dump, array->length_at, 4, &own);
		array->leaves = object->addr + walker->arraylet_header;
		array->leaf_size = walker->leaf_size;
	} else if (array->length * array->element_size > walker->largest_inline) {
		array->data = cw_read_word(walker->dump, object->addr + walker->array_header - walker->j9->word, &own);
	} else {
		array->data = object->addr + walker->array_header;
	}
	if (array->length > INT32_MAX || (array->length && !array->data && !array->leaf_size))
		cw_found_corrupt(&own, array->length_at, "an impossible array length");
	cw_fail_like(fault, &own);
	return !cw_failed(&own);
}

static void describe_header(const struct cw_heap *heap, const struct cw_object *object,
			    const struct cw_java_field *field, uint64_t raw, struct cw_text *text)
{
	const struct walker *walker = heap->walker;
	if (field->offset) {
		cw_j9_describe_lock(walker->j9, raw, text);
		return;
	}
	const struct cw_region *region = cw_heap_region_at(heap, object->addr);
	unsigned age = (raw & cw_j9_flag(walker->j9, "OBJECT_HEADER_AGE_MASK")) >>
		       (cw_j9_flag(walker->j9, "OBJECT_HEADER_AGE_SHIFT") & 63);
	cw_text_add(text, object->class->name);
	if (age && region && region->space == CW_SPACE_TENURED && region->age < 0)
		cw_text_add(text, ", remembered");
	else if (age)
		cw_text_printf(text, ", age %u", age);
	if (raw & (walker->moved_bit | walker->hashed_bit))
		cw_text_add(text, raw & walker->moved_bit ? ", hashed and moved" : ", hashed");
}

static uint64_t follow_forwarding(const void *context, uint64_t reference)
{
	const struct cw_j9 *j9 = context;
	uint8_t bytes[8];
	if (!reference || !cw_read(j9->dump, reference, bytes, sizeof bytes, CW_IGNORE_FAULT))
		return reference;
	uint64_t header = cw_load(bytes, j9->reference_size, j9->dump->swapped);
	return (header & (j9->forwarded_bit | j9->hole_bit)) == j9->forwarded_bit ? forwarded_to(j9, bytes) : reference;
}

void cw_j9_learn_forwarding(struct cw_j9 *j9)
{
	j9->hole_bit = cw_j9_flag(j9, "J9_GC_OBJ_HEAP_HOLE");
	j9->forwarded_bit = cw_j9_flag(j9, "OMR_FORWARDED_TAG|FORWARDED_TAG|_forwardedTag");
	if (j9->hole_bit && j9->forwarded_bit && cw_j9_collection(j9).name) {
		j9->runtime->encoding.context = j9;
		j9->runtime->encoding.resolve = follow_forwarding;
	}
}

static void learn_arrays(struct walker *walker, struct cw_fault *fault)
{
	const struct cw_j9 *j9 = walker->j9;
	bool compressed = walker->slot < j9->word;
	if (cw_ptr_has(j9->vm, "contiguousIndexableHeaderSize")) {
		walker->array_header = cw_ptr_get(j9->vm, "contiguousIndexableHeaderSize", fault);
		walker->arraylet_header = cw_ptr_get(j9->vm, "discontiguousIndexableHeaderSize", fault);
	} else {
		walker->array_header = cw_types_size_of(
			j9->types,
			compressed ? "J9IndexableObjectContiguousCompressed|J9IndexableObjectContiguous"
				   : "J9IndexableObjectContiguousFull|J9IndexableObjectContiguous",
			fault);
		walker->arraylet_header = cw_types_size_of(
			j9->types,
			compressed ? "J9IndexableObjectDiscontiguousCompressed|J9IndexableObjectDiscontiguous"
				   : "J9IndexableObjectDiscontiguousFull|J9IndexableObjectDiscontiguous",
			fault);
	}
	struct cw_ptr model = cw_ptr_member(j9->extensions, "indexableObjectModel");
	walker->leaf_size = cw_ptr_get(j9->vm, "arrayletLeafSize", fault);
	if (walker->leaf_size < 8 || walker->leaf_size & (walker->leaf_size - 1))
		walker->leaf_size = 0; /* all ones, where there are no arraylets */
	walker->largest_spine = cw_ptr_get(model, "_largestDesirableArraySpineSize", fault);
	walker->has_hybrids = !cw_ptr_get(model, "_enableDoubleMapping", CW_IGNORE_FAULT);
	walker->hybrid_reserve = cw_ptr_get(j9->extensions, "_isVLHGC", fault) ? walker->alignment : 0;
	bool is_off_heap = cw_ptr_get(model, "_enableVirtualLargeObjectHeap", CW_IGNORE_FAULT);
	walker->largest_inline =
		is_off_heap ? walker->largest_spine - walker->alignment - walker->array_header : UINT64_MAX;
	if (walker->array_header < 8 || walker->array_header > CW_HEADER_BYTES || walker->arraylet_header < 8 ||
	    walker->arraylet_header > CW_HEADER_BYTES)
		cw_found_corrupt(fault, j9->vm.addr, "impossible sizes of array headers");
}

static void learn_marks(struct walker *walker)
{
	struct cw_ptr collector =
		cw_ptr_cast(cw_ptr_follow(walker->j9->extensions, "_globalCollector"), "MM_IncrementalGenerationalGC");
	struct cw_ptr map = cw_ptr_follow(collector, "_markMapManager->_previousMarkMap");
	walker->marks.base = cw_ptr_get(map, "_heapBase", &walker->marks.fault);
	walker->marks.bits = cw_ptr_get(map, "_heapMapBits", &walker->marks.fault);
	walker->marks.shift = cw_ptr_get(map, "_heapMapBitShift", &walker->marks.fault) & 15;
	if (walker->marks.shift < 3 || walker->marks.base % (UINT64_C(1) << walker->marks.shift))
		cw_found_corrupt(&walker->marks.fault, map.addr, "an impossible mark map");
}

static void learn_shapes(struct walker *walker)
{
	const struct cw_classes *classes = cw_classes(walker->j9->runtime->model);
	struct cw_member backfill = cw_member_find(walker->j9->types, "J9Class", "backfillOffset");
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		struct cw_shape shape = {.key = class->addr, .class = class, .size = class->instance_size};
		if (class->flags & CW_CLASS_ARRAY) {
			shape.kind = ARRAY;
			shape.size = walker->array_header;
			shape.element_shift =
				__builtin_ctz(class->element == 'L' ? walker->slot : cw_primitive_size(class->element));
		} else {
			shape.extra = cw_member_get(backfill, class->addr, CW_IGNORE_FAULT);
		}
		if (shape.size)
			cw_shapes_add(&walker->shapes, shape);
	}
}

static void release(void *walker)
{
	cw_shapes_deinit(&((struct walker *)walker)->shapes);
	free(walker);
}

static void load(struct cw_runtime *runtime, struct cw_heap *heap)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_fault fault = {0};
	struct walker *walker = cw_alloc(1, sizeof *walker);
	*walker = (struct walker){
		.j9 = j9,
		.dump = j9->dump,
		.slot = j9->reference_size,
		.alignment = CW_MAX(cw_ptr_get(j9->vm, "omrVM->_objectAlignmentInBytes", &fault), 8),
		.class_mask = ~(uint64_t)j9->runtime->encoding.class_flag_bits,
		.hole_bit = j9->hole_bit,
		.forwarded_bit = j9->forwarded_bit,
		.moved_bit = cw_types_constant(j9->types, "OBJECT_HEADER_HAS_BEEN_MOVED_IN_CLASS", &fault),
		.hashed_bit = cw_types_constant(j9->types, "OBJECT_HEADER_HAS_BEEN_HASHED_IN_CLASS", &fault),
		.hole_size_at = cw_member_offset(cw_member_find(j9->types, "MM_HeapLinkedFreeHeader", "_size"), &fault),
	};
	walker->single_hole_bit = cw_types_constant(j9->types, "J9_GC_SINGLE_SLOT_HOLE", &fault) & ~walker->hole_bit;
	if (!walker->hole_bit || !walker->forwarded_bit)
		cw_fail(&fault, CW_FAULT_UNSUPPORTED, j9->vm.addr,
			"type data without the tags of holes and forwarded objects");
	if (walker->alignment > 256 || walker->alignment & (walker->alignment - 1) || walker->hole_size_at > 8)
		cw_found_corrupt(&fault, j9->vm.addr, "an impossible object alignment");
	learn_arrays(walker, &fault);
	cw_j9_load_regions(j9, heap);
	if (cw_damage_note(&heap->damage, "object model", &fault)) {
		heap->unwalkable = "the VM's object model is unreadable";
		release(walker);
		return;
	}
	learn_marks(walker);
	walker->tag_bits = walker->hole_bit | walker->forwarded_bit;
	learn_shapes(walker);
	heap->alignment = walker->alignment;
	heap->walker = walker;
}

const struct cw_heap_ops cw_j9_heap_ops = {load, release, walk, resume, object_at, array_of, describe_header};

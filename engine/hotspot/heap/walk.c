/* The walk over a region's objects. heap.h has the outline. */
#include "hotspot/heap/heap.h"
#include "hotspot/heap/zgc.h"

/* What a walk needs to know of the dump and the region. Where these are constants, the code for all else falls away. */
struct format {
	enum cw_hs_walk walk;
	enum cw_hs_header header;
	bool is_common; /* 64 bits in this machine's byte order, with no cells and no collector at work */
};

CW_HOT unsigned word_size(const struct cw_hs_heap *walker, struct format format)
{
	return format.is_common ? 8 : walker->hs->word;
}

CW_HOT bool is_swapped(const struct cw_hs_heap *walker, struct format format)
{
	return !format.is_common && walker->dump->swapped;
}

static struct format general_format(const struct cw_hs_heap *walker, enum cw_hs_walk walk)
{
	return (struct format){.walk = walk, .header = walker->header};
}

uint64_t cw_hs_length_address(const struct cw_hs_heap *walker, uint64_t array)
{
	const struct cw_table *shortened = walker->shortened_arrays;
	uint64_t old_copy = shortened ? (uintptr_t)cw_table_get(shortened, array) : 0;
	return (old_copy ? old_copy : array) + walker->hs->header_size;
}

/*
 * A mirror keeps its whole size in a field: InstanceMirrorKlass::oop_size. A chunk keeps the size of its frames, which
 * a bit for each place of a reference follows: InstanceStackChunkKlass::instance_size.
 */
static uint64_t size_from_field(const struct cw_hs_heap *walker, const struct cw_shape *shape, uint64_t addr,
				struct cw_fault *fault)
{
	uint64_t word = walker->hs->word;
	uint64_t size = cw_read_uint(walker->dump, addr + shape->extra, 4, fault) * word;
	if (shape->kind == CW_HS_CHUNK) {
		uint64_t bits = size / walker->hs->runtime->encoding.reference_size;
		size += shape->size + CW_ALIGN_UP(bits, 8 * word) / 8;
	}

	if (size < shape->size)
		cw_found_corrupt(fault, addr, "a class object that is too small");
	return CW_ALIGN_UP(size, walker->alignment);
}

CW_HOT uint64_t array_size(const struct cw_hs_heap *walker, const struct cw_shape *shape, uint64_t length)
{
	return CW_ALIGN_UP(shape->size + (length << shape->element_shift), walker->alignment);
}

/* The class as the header `bytes` spells it. */
CW_HOT uint64_t key_in(const struct cw_hs_heap *walker, const uint8_t *bytes, struct format format)
{
	unsigned word = word_size(walker, format);
	bool swapped = is_swapped(walker, format);
	if (format.header == CW_HS_COMPACT)
		return cw_load(bytes, 8, swapped) >> walker->hs->klass_in_mark;
	return cw_load(bytes + word, format.header == CW_HS_NARROW_CLASS ? 4 : word, swapped);
}

CW_HOT unsigned length_offset(const struct cw_hs_heap *walker, struct format format)
{
	unsigned word = word_size(walker, format);
	if (format.header == CW_HS_COMPACT)
		return word;
	return word + (format.header == CW_HS_NARROW_CLASS ? 4 : word);
}

/* Nearly always a known class follows, and that is quickly seen. */
CW_HOT bool is_impostor(const struct cw_hs_heap *walker, const struct cw_heap_cursor *cursor, uint64_t at,
			const struct cw_shape *shape, const struct cw_stride *stride, struct format format)
{
	uint64_t next = at + shape->size - stride->low;
	uint64_t key = next < stride->room ? key_in(walker, stride->bytes + next, format) : 0;
	bool is_followed_by_object = key && cw_table_get(&walker->shapes.by_key, key);

	bool is_walking_there = cursor->region && at >= cursor->region->low && at < cursor->region->high;
	return !is_followed_by_object && is_walking_there && cw_hs_is_impostor(walker, cursor, at, shape->class);
}

/* The class and size of the object at `at`, whose header is `bytes`: oopDesc::size_given_klass, in oop.inline.hpp. */
CW_HOT enum cw_found measure(const struct cw_hs_heap *walker, struct cw_heap_cursor *cursor, uint64_t at,
			     const uint8_t *bytes, struct cw_stride *stride, struct format format,
			     struct cw_object *object)
{
	const struct cw_shape *shape = cw_shape_guess(&walker->shapes, cursor, stride, key_in(walker, bytes, format));
	if (CW_RARELY(!shape))
		return cw_found_corrupt(&cursor->fault, at, "no known class in the object's header");

	uint64_t size = shape->size;
	if (shape->kind == CW_HS_ARRAY) {
		uint64_t length = cw_load(bytes + length_offset(walker, format), 4, is_swapped(walker, format));
		if (!format.is_common && walker->is_evacuating)
			length = cw_read_uint(walker->dump, cw_hs_length_address(walker, at), 4, CW_IGNORE_FAULT);
		size = array_size(walker, shape, length);
	} else if (CW_RARELY(shape->kind != CW_HS_INSTANCE)) {
		if (shape->kind != CW_HS_DOUBTFUL)
			size = size_from_field(walker, shape, at, &cursor->fault);
		else if (is_impostor(walker, cursor, at, shape, stride, format))
			cw_found_corrupt(&cursor->fault, at, "an object that is not of its class's size");
		if (cw_failed(&cursor->fault))
			return CW_FOUND_FAULT;
	}
	*object = (struct cw_object){.addr = at, .class = shape->class, .span = size, .size = size};
	return CW_FOUND_OBJECT;
}

CW_COLD enum cw_found measure_at(const struct cw_hs_heap *walker, struct cw_heap_cursor *cursor, uint64_t at,
				 struct cw_object *object)
{
	uint8_t spare[CW_HEADER_BYTES];
	const uint8_t *bytes = cw_header_bytes(walker->dump, &(struct cw_window){0}, at, spare, &cursor->fault);
	if (!bytes)
		return CW_FOUND_FAULT;
	return measure(walker, cursor, at, bytes, &(struct cw_stride){0}, general_format(walker, CW_HS_LINEAR), object);
}

/* The new copy may have a false length (survey.c), which must not put a walk of the old ones out of step. */
static void take_longer_length(const struct cw_hs_heap *walker, uint64_t old_copy, struct cw_object *copy)
{
	const struct cw_shape *shape = cw_table_get(&walker->shapes.by_key, cw_hs_shape_key(walker, copy->class->addr));
	uint64_t length = cw_read_uint(walker->dump, old_copy + walker->hs->header_size, 4, CW_IGNORE_FAULT);
	copy->span = copy->size = CW_MAX(copy->span, array_size(walker, shape, length));
}

/* For a header with the forwarded bits. An old copy is space, and `object` is then the new one. */
CW_COLD enum cw_found decode_forwarded(const struct cw_hs_heap *walker, struct cw_heap_cursor *cursor, uint64_t at,
				       uint64_t mark, struct cw_object *object)
{
	/* What a thread is about to overwrite with a new object is often an old copy from an earlier collection. */
	bool may_be_stale = cursor->region && !walker->hs->pause && !walker->is_evacuating;
	if (may_be_stale && cw_hs_is_in_hand(walker, at))
		return cw_found_corrupt(&cursor->fault, at, "an object that has no header yet");

	/* With no copy, the bits only say that a full collection has found it live, or that it could not be moved. */
	uint64_t copy = walker->hs->may_have_copies ? cw_hs_copy_of(walker->hs, at, mark) : 0;
	if (!copy)
		return measure_at(walker, cursor, at, object);

	if (measure_at(walker, cursor, copy, object) == CW_FOUND_FAULT)
		return CW_FOUND_FAULT;
	if (object->class->element == 'L')
		take_longer_length(walker, at, object);
	if (!cursor->wants_old_copies)
		return CW_FOUND_SPACE;
	object->addr = at;
	return CW_FOUND_OBJECT;
}

/* The size of the free chunk that starts with `bytes`, or 0 if an object does: gc/cms/freeChunk.hpp, in JDK 11. */
static uint64_t free_chunk_size(const struct cw_hs_heap *walker, const uint8_t *bytes)
{
	enum { FREE_MASK = 0x87, FREE_BITS = 0x81, SIZE_SHIFT = 8 };
	unsigned word = walker->hs->word;
	uint64_t first = cw_load(bytes, word, walker->dump->swapped);

	/* With compressed references the mark word says it all; else the low bit of what would be the class does. */
	if (walker->hs->runtime->encoding.reference_size < word)
		return (first & FREE_MASK) == FREE_BITS ? (first >> SIZE_SHIFT) * word : 0;
	return cw_load(bytes + word, word, walker->dump->swapped) & 1 ? first * word : 0;
}

/* What lies at `at`. Unless that is a fault, `object->span` is how far it reaches. */
CW_HOT enum cw_found decode(const struct cw_hs_heap *walker, struct cw_heap_cursor *cursor, uint64_t at,
			    struct cw_stride *stride, struct format format, struct cw_object *object)
{
	uint8_t spare[CW_HEADER_BYTES];
	const uint8_t *bytes;
	if (!cw_next_header(walker->dump, cursor, stride, at, spare, &bytes))
		return CW_FOUND_FAULT;

	if (format.walk == CW_HS_FREE_LISTS) {
		object->span = free_chunk_size(walker, bytes);
		cursor->free_bytes += object->span;
		if (object->span)
			return CW_FOUND_SPACE;
	}

	uint64_t mark = cw_load(bytes, word_size(walker, format), is_swapped(walker, format));
	if (CW_RARELY((mark & CW_HS_LOCK_BITS) == CW_HS_FORWARDED))
		return decode_forwarded(walker, cursor, at, mark, object);

	enum cw_found found = measure(walker, cursor, at, bytes, stride, format, object);
	bool has_left = format.walk == CW_HS_RELOCATING && found == CW_FOUND_OBJECT && cw_hs_z_copy_of(walker->hs, at);
	return has_left ? CW_FOUND_SPACE : found;
}

/* Where the next object starts, after one of `span` bytes at `at`. */
CW_HOT uint64_t place_after(const struct cw_hs_heap *walker, const struct cw_region *region, struct format format,
			    uint64_t at, uint64_t span)
{
	if (format.walk == CW_HS_ONE_OBJECT)
		return region->walkable_high;
	/* Each must be able to become a free chunk of three words: CompactibleFreeListSpace::adjustObjectSize. */
	if (format.walk == CW_HS_FREE_LISTS)
		return at + CW_MAX(span, CW_ALIGN_UP(3 * (uint64_t)walker->hs->word, walker->alignment));
	if (!format.is_common && region->cell_size)
		return at + CW_ALIGN_UP(span, region->cell_size);
	return at + span;
}

/* Objects of the stretch that the cursor stands in, up to the next gap. Returns the end of what it stored. */
CW_HOT struct cw_object *walk_stretch(const struct cw_heap *heap, struct cw_heap_cursor *cursor,
				      struct cw_stride *stride, struct format format, struct cw_object *restrict object,
				      const struct cw_object *full)
{
	const struct cw_hs_heap *walker = heap->walker;
	const struct cw_region *region = cursor->region;
	const uint64_t top = region->walkable_high;
	const uint64_t stop = CW_MIN(cw_walk_stretch(heap, cursor), top);
	uint64_t room_end = CW_MIN(cursor->next_gap, top);
	/* A humongous object runs on through the regions that follow its own. */
	if (format.walk == CW_HS_ONE_OBJECT)
		room_end = heap->regions.items[heap->regions.count - 1].high;

	uint64_t at = cursor->at;
	while (object < full && at < stop) {
		enum cw_found found = decode(walker, cursor, at, stride, format, object);
		if (CW_RARELY(found == CW_FOUND_FAULT))
			break;
		if (CW_RARELY(object->span > room_end - at)) {
			cw_found_corrupt(&cursor->fault, at, "an object that does not fit its region");
			break;
		}

		at = place_after(walker, region, format, at, object->span);
		if (!CW_RARELY(found != CW_FOUND_OBJECT))
			object++;
	}

	/* Nothing starts above the top, so the region is then done. */
	cursor->at = at >= top ? CW_MAX(at, region->high) : at;
	return object;
}

CW_HOT size_t walk_as(const struct cw_heap *heap, struct cw_heap_cursor *cursor, struct format format,
		      struct cw_object *objects, size_t capacity)
{
	struct cw_object *next = objects, *full = objects + capacity;
	struct cw_stride stride = {0};
	while (next < full && cursor->at < cursor->limit && !cw_failed(&cursor->fault)) {
		next = walk_stretch(heap, cursor, &stride, format, next, full);
		if (CW_RARELY(cw_failed(&cursor->fault)))
			cw_hs_recover(heap, cursor);
	}
	return next - objects;
}

size_t cw_hs_walk_heap(const struct cw_heap *heap, struct cw_heap_cursor *cursor, struct cw_object *objects,
		       size_t capacity)
{
	const struct cw_hs_heap *walker = heap->walker;
	const struct cw_region *region = cursor->region;
	if (region->walk_kind == CW_HS_EMPTY) {
		cursor->at = region->high;
		return 0;
	}

	/* Nearly every region is like this, so the walk is compiled twice more with these facts as constants. */
	bool is_host_format = walker->hs->word == 8 && !walker->dump->swapped;
	bool is_common =
		region->walk_kind == CW_HS_LINEAR && !region->cell_size && is_host_format && !walker->is_evacuating;
	if (is_common && walker->header == CW_HS_NARROW_CLASS)
		return walk_as(heap, cursor, (struct format){CW_HS_LINEAR, CW_HS_NARROW_CLASS, .is_common = true},
			       objects, capacity);
	if (is_common && walker->header == CW_HS_COMPACT)
		return walk_as(heap, cursor, (struct format){CW_HS_LINEAR, CW_HS_COMPACT, .is_common = true}, objects,
			       capacity);
	return walk_as(heap, cursor, general_format(walker, region->walk_kind), objects, capacity);
}

void cw_hs_resume_walk(const struct cw_heap *heap, struct cw_heap_cursor *cursor)
{
	enum cw_hs_walk walk = cursor->region->walk_kind;
	if (walk == CW_HS_ONE_OBJECT || walk == CW_HS_EMPTY)
		cursor->at = CW_MAX(cursor->at, cursor->limit);
	else
		cw_walk_resume_linear(heap, cursor);
}

static bool fits_its_region(const struct cw_heap *heap, const struct cw_object *object)
{
	const struct cw_region *region = cw_heap_region_at(heap, object->addr);
	if (!region)
		return true;
	return object->span <= (region->space == CW_SPACE_LARGE ? heap->capacity : region->high - object->addr);
}

bool cw_hs_object_at(const struct cw_heap *heap, uint64_t addr, struct cw_object *object, struct cw_fault *fault)
{
	const struct cw_hs_heap *walker = heap->walker;
	struct cw_heap_cursor cursor;
	cw_cursor_init_for_one(&cursor);

	enum cw_found found =
		decode(walker, &cursor, addr, &(struct cw_stride){0}, general_format(walker, CW_HS_LINEAR), object);
	if (found != CW_FOUND_FAULT && !fits_its_region(heap, object))
		cw_found_corrupt(&cursor.fault, addr, "an object that does not fit its region");

	cw_fail_like(fault, &cursor.fault);
	return !cw_failed(&cursor.fault);
}

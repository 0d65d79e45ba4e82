/* The walk over OpenJ9's regions. */
#include "openj9/buffers.h"
#include "openj9/collection.h"
#include "openj9/object_model.h"
#include "openj9/regions.h"

/* A bit for each place where an object can start (omr gc/base/HeapMap.hpp). */
struct mark_map {
	uint64_t heap_base, bits;
	unsigned shift;	       /* from a distance into the heap to a bit's index */
	struct cw_fault fault; /* as under every policy but balanced, which alone needs it */
};

struct walker {
	struct cw_j9_object_model model;
	const struct cw_dump *dump;
	uint64_t tag_bits; /* with either in its header, a thing is no plain object */
	struct mark_map marks;
	cw_j9_busy_buffers busy_buffers;
};

static const struct cw_shape *shape_of(const struct cw_j9_object_model *model, uint64_t header)
{
	return cw_table_get(&model->shapes.by_key, header & model->class_mask);
}

/* omr gc/base/HeapLinkedFreeHeader.hpp */
static enum cw_found decode_hole(const struct walker *walker, uint64_t header, const uint8_t *bytes,
				 struct cw_object *hole, struct cw_fault *fault)
{
	const struct cw_j9_object_model *model = &walker->model;
	unsigned word = model->j9->word;
	if (header & model->single_hole_bit)
		hole->span = word;
	else
		hole->span = cw_load(bytes + model->hole_size_offset, word, walker->dump->swapped);

	if (!hole->span || hole->span % word)
		return cw_found_corrupt(fault, hole->addr, "a hole of impossible size");
	return CW_FOUND_SPACE;
}

/*
 * The forwarding pointer has overwritten the class and an array's length, so they are read from the copy
 * (omr gc/structs/ForwardedHeader.hpp). `object` gets the new address, and the span of the old.
 */
static enum cw_found decode_old_copy(const struct walker *walker, const uint8_t *bytes, struct cw_object *object,
				     struct cw_fault *fault)
{
	const struct cw_j9_object_model *model = &walker->model;
	uint64_t old_addr = object->addr;
	if (!model->j9->collection->name)
		return cw_found_corrupt(fault, old_addr, "a forwarding pointer, though no collection is under way");

	object->addr = cw_j9_forwarded_to(model->j9, bytes);
	if (cw_j9_is_unfinished_copy(model->j9, object->addr)) {
		/* Its class may be nowhere but in the registers of the thread that was copying it. */
		cw_fail(fault, CW_FAULT_UNSUPPORTED, old_addr, "an object that the collector was still copying");
		return CW_FOUND_FAULT;
	}

	uint8_t spare[CW_HEADER_BYTES];
	struct cw_window window = {0};
	const uint8_t *copy = cw_header_bytes(walker->dump, &window, object->addr, spare, CW_IGNORE_FAULT);
	uint64_t header = copy ? cw_load(copy, model->slot, walker->dump->swapped) : 0;
	const struct cw_shape *shape = shape_of(model, header);
	if (!copy || !shape || header & model->forwarded_bit)
		return cw_found_corrupt(fault, old_addr, "a forwarding pointer to no finished copy");

	/* A copy that is moved but not hashed got its hash slot in this very move. */
	bool original_stores_hash = header & model->moved_bit && header & model->hashed_bit;
	cw_j9_measure(model, shape, copy, original_stores_hash, model->slot, walker->dump->swapped, object);
	return CW_FOUND_SPACE;
}

CW_COLD enum cw_found decode_tagged(const struct walker *walker, uint64_t at, const uint8_t *bytes,
				    struct cw_object *object, struct cw_fault *fault)
{
	const struct cw_j9_object_model *model = &walker->model;
	bool swapped = walker->dump->swapped;
	uint64_t header = cw_load(bytes, model->slot, swapped);
	*object = (struct cw_object){.addr = at};
	if (!(header & model->hole_bit))
		return decode_old_copy(walker, bytes, object, fault);

	/* A concurrent scavenge that gives up sets both tags on what it leaves in place (setSelfForwardedObject). */
	const struct cw_shape *self_forwarded = header & model->forwarded_bit ? shape_of(model, header) : NULL;
	if (!self_forwarded)
		return decode_hole(walker, header, bytes, object, fault);
	cw_j9_measure(model, self_forwarded, bytes, header & model->moved_bit, model->slot, swapped, object);
	return CW_FOUND_OBJECT;
}

/* A dead object of an unloaded class is passed over like a hole. Anything else of no known class is damage. */
CW_COLD enum cw_found decode_classless(const struct walker *walker, struct cw_heap_cursor *cursor, uint64_t at,
				       const uint8_t *bytes, struct cw_object *object)
{
	const struct cw_j9_object_model *model = &walker->model;
	bool swapped = walker->dump->swapped;
	uint64_t header = cw_load(bytes, model->slot, swapped);

	/* An object too large for a buffer is cleared before it gets its header (omr
	 * gc/base/AllocateInitialization.hpp). */
	if (!header && model->j9->collection->has_allocating_thread) {
		cw_fail(&cursor->fault, CW_FAULT_UNSUPPORTED, at, "probably an object that was still being allocated");
		return CW_FOUND_FAULT;
	}

	struct cw_shape shape;
	if (!cw_j9_unloaded_shape(model, header & model->class_mask, &shape))
		return cw_found_corrupt(&cursor->fault, at, "no known class in the object's header");
	cw_j9_measure(model, &shape, bytes, header & model->moved_bit, model->slot, swapped, object);
	cursor->orphaned += object->span;
	return CW_FOUND_SPACE;
}

/* The one decoder. It is inlined with constant `slot` and `swapped` for the common dumps. */
CW_HOT enum cw_found decode(const struct walker *walker, struct cw_heap_cursor *cursor, uint64_t at,
			    struct cw_stride *stride, unsigned slot, bool swapped, struct cw_object *object)
{
	const struct cw_j9_object_model *model = &walker->model;
	uint8_t spare[CW_HEADER_BYTES];
	const uint8_t *bytes;
	if (!cw_next_header(walker->dump, cursor, stride, at, spare, &bytes))
		return CW_FOUND_FAULT;

	uint64_t header = cw_load(bytes, slot, swapped);
	if (CW_RARELY(header & walker->tag_bits))
		return decode_tagged(walker, at, bytes, object, &cursor->fault);
	const struct cw_shape *shape = cw_shape_guess(&model->shapes, cursor, stride, header & model->class_mask);
	if (CW_RARELY(!shape))
		return decode_classless(walker, cursor, at, bytes, object);

	object->addr = at;
	cw_j9_measure(model, shape, bytes, header & model->moved_bit, slot, swapped, object);
	return CW_FOUND_OBJECT;
}

/* The first marked place from `at` on, or the cursor's limit. */
static uint64_t next_mark(const struct walker *walker, struct cw_heap_cursor *cursor, struct cw_window *window,
			  uint64_t at)
{
	const struct mark_map *marks = &walker->marks;
	const unsigned word = walker->model.j9->word;
	const unsigned word_bits = 8 * word;
	cw_fail_like(&cursor->fault, &marks->fault);

	uint64_t index = (at - marks->heap_base) >> marks->shift;
	uint64_t bits = 0;
	while (!bits && at < cursor->limit && !cw_failed(&cursor->fault)) {
		uint64_t word_addr = marks->bits + index / word_bits * word;
		bits = cw_window_uint(walker->dump, window, word_addr, word, &cursor->fault) >> index % word_bits;
		index += bits ? (unsigned)__builtin_ctzll(bits) : word_bits - index % word_bits;
		at = marks->heap_base + (index << marks->shift);
	}
	return CW_MIN(at, cursor->limit);
}

/* The first whose used part ends above `addr`, or NULL. */
static const struct cw_j9_busy_buffer *busy_buffer_from(const struct walker *walker, uint64_t addr)
{
	const cw_j9_busy_buffers *all = &walker->busy_buffers;
	size_t index = CW_FIRST_ABOVE(all->items, all->count, high, addr);
	return index < all->count ? &all->items[index] : NULL;
}

static bool has_objects_between(const struct cw_heap *heap, const struct cw_region *region, uint64_t low, uint64_t high)
{
	struct cw_heap_cursor search = {.region = region, .at = low, .limit = high};
	cw_walk_resume_linear(heap, &search);
	return search.at < high;
}

/*
 * The cursor has met something that is no object. If that is just the last thing in a running thread's buffer, the
 * thread has yet to write its header: it is zeroes, or whatever lay there before, and the walk goes on behind it.
 */
static void pass_unfinished_object(const struct cw_heap *heap, struct cw_heap_cursor *cursor,
				   const struct cw_j9_busy_buffer *buffer)
{
	/* So few bytes are taken for one object, even if what they held before looks like several. */
	enum { SURELY_ONE_OBJECT = 256 };
	uint64_t cell = cursor->region->cell_size;
	uint64_t rest = buffer->high - cursor->at;
	bool is_in_buffer = cell ? rest == cell : buffer->low && cursor->at >= buffer->low;
	if (!is_in_buffer || buffer->high > cursor->region->high)
		return;

	bool may_hide_objects = !cell && rest > SURELY_ONE_OBJECT &&
				has_objects_between(heap, cursor->region, cursor->at + heap->alignment, buffer->high);
	if (may_hide_objects) {
		cursor->fault.kind = CW_FAULT_UNSUPPORTED;
		cursor->fault.what = "an object that was still being allocated, or else damage";
	} else {
		cursor->fault = (struct cw_fault){0};
		cursor->at = buffer->high;
	}
}

/* What looks corrupt may be only work in progress. `buffer` may be NULL. */
CW_COLD void reconsider_fault(const struct cw_heap *heap, struct cw_heap_cursor *cursor,
			      const struct cw_j9_busy_buffer *buffer)
{
	if (cursor->is_trial)
		return;

	bool is_unreadable = cursor->fault.kind != CW_FAULT_CORRUPT && cursor->fault.kind != CW_FAULT_UNSUPPORTED;
	if (buffer && !is_unreadable)
		pass_unfinished_object(heap, cursor, buffer);
	if (heap->unreliable && cursor->fault.kind == CW_FAULT_CORRUPT) {
		cursor->fault.kind = CW_FAULT_UNSUPPORTED;
		cursor->fault.what = "a part of the heap that the collector was rearranging";
	}
}

/* Where the last object or hole of a region ends. */
static uint64_t end_of_objects(const struct cw_region *region)
{
	uint64_t cell = region->cell_size;
	return cell ? region->high - (region->high - region->low) % cell : region->walkable_high;
}

/* cw_heap_ops.walk, for a region that is walked as `how` says. */
CW_HOT size_t walk_as(const struct cw_heap *heap, struct cw_heap_cursor *cursor, struct cw_object *restrict objects,
		      size_t capacity, enum cw_j9_walk how, unsigned slot, bool swapped)
{
	const struct walker *walker = heap->walker;
	const uint64_t cell = cursor->region->cell_size;
	const uint64_t end = end_of_objects(cursor->region);
	struct cw_object *object = objects;
	struct cw_object *const full = objects + capacity;
	struct cw_window mark_window = {0};
	struct cw_stride stride = {0};

	while (object < full && cursor->at < cursor->limit && !cw_failed(&cursor->fault)) {
		/* Objects start below `stop`, and end by `fence`: none reaches past a running thread's pointer. */
		uint64_t stop = cw_walk_stretch(heap, cursor);
		uint64_t at = cursor->at;
		const struct cw_j9_busy_buffer *buffer = busy_buffer_from(walker, at);
		uint64_t fence = buffer ? CW_MIN(buffer->high, end) : end;
		stop = CW_MIN(stop, fence);

		while (object < full && at < stop) {
			if (how == CW_J9_MARKED) {
				at = next_mark(walker, cursor, &mark_window, at);
				if (at >= stop || cw_failed(&cursor->fault))
					break;
			}

			enum cw_found found = decode(walker, cursor, at, &stride, slot, swapped, object);
			if (CW_RARELY(found == CW_FOUND_FAULT))
				break;
			bool overflows_cell = how == CW_J9_CELLS && found == CW_FOUND_OBJECT && object->span > cell;
			if (CW_RARELY(object->span > fence - at || overflows_cell)) {
				cw_found_corrupt(&cursor->fault, at, "an object or hole that does not fit its region");
				break;
			}

			if (how == CW_J9_ONE_OBJECT)
				at = end;
			else if (how == CW_J9_CELLS)
				at += (object->span + cell - 1) / cell * cell;
			else
				at += object->span;
			if (!CW_RARELY(found != CW_FOUND_OBJECT))
				object++;
		}

		cursor->at = at >= end ? CW_MAX(at, cursor->region->high) : at;
		if (CW_RARELY(cw_failed(&cursor->fault)))
			reconsider_fault(heap, cursor, buffer);
	}
	return object - objects;
}

static size_t walk(const struct cw_heap *heap, struct cw_heap_cursor *cursor, struct cw_object *objects,
		   size_t capacity)
{
	const struct walker *walker = heap->walker;
	enum cw_j9_walk how = cursor->region->walk_kind;
	if (how == CW_J9_EMPTY) {
		cursor->at = cursor->region->high;
		return 0;
	}

	/* Nearly every region is like this, so the walk is compiled again with these facts as constants. */
	bool is_common = how == CW_J9_LINEAR && !walker->dump->swapped;
	if (is_common && walker->model.slot == 4)
		return walk_as(heap, cursor, objects, capacity, CW_J9_LINEAR, 4, false);
	if (is_common)
		return walk_as(heap, cursor, objects, capacity, CW_J9_LINEAR, 8, false);
	return walk_as(heap, cursor, objects, capacity, how, walker->model.slot, walker->dump->swapped);
}

static void resume_at_cell(const struct cw_heap *heap, struct cw_heap_cursor *cursor)
{
	uint64_t cell = cursor->region->cell_size;
	for (;;) {
		cw_walk_resume_linear(heap, cursor);
		uint64_t into_cell = (cursor->at - cursor->region->low) % cell;
		if (cursor->at >= cursor->limit || !into_cell)
			return;
		cursor->at += cell - into_cell;
	}
}

static void resume(const struct cw_heap *heap, struct cw_heap_cursor *cursor)
{
	const struct walker *walker = heap->walker;
	switch ((enum cw_j9_walk)cursor->region->walk_kind) {
	case CW_J9_LINEAR:
		cw_walk_resume_linear(heap, cursor);
		break;
	case CW_J9_CELLS:
		resume_at_cell(heap, cursor);
		break;
	case CW_J9_MARKED:
		/* With a mark map, a walk can start anywhere. */
		if (cw_failed(&walker->marks.fault))
			cursor->at = cursor->limit;
		break;
	case CW_J9_ONE_OBJECT:
	case CW_J9_EMPTY:
		cursor->at = CW_MAX(cursor->at, cursor->limit);
		break;
	}
}

static bool object_at(const struct cw_heap *heap, uint64_t addr, struct cw_object *object, struct cw_fault *fault)
{
	const struct walker *walker = heap->walker;
	unsigned slot = walker->model.slot;
	bool swapped = walker->dump->swapped;

	struct cw_heap_cursor cursor;
	cw_cursor_init_for_one(&cursor);

	enum cw_found found = decode(walker, &cursor, addr, &(struct cw_stride){0}, slot, swapped, object);
	bool is_old_copy = found == CW_FOUND_SPACE && object->class;
	if (is_old_copy)
		found = decode(walker, &cursor, object->addr, &(struct cw_stride){0}, slot, swapped, object);

	const struct cw_region *region = found == CW_FOUND_OBJECT ? cw_heap_region_at(heap, object->addr) : NULL;
	if (found == CW_FOUND_SPACE)
		cw_found_corrupt(&cursor.fault, addr, "free space, not an object");
	else if (region && object->span > region->high - object->addr)
		cw_found_corrupt(&cursor.fault, addr, "an object that does not fit its region");
	cw_fail_like(fault, &cursor.fault);
	return !cw_failed(&cursor.fault);
}

static bool find_elements(const struct cw_heap *heap, const struct cw_object *object, struct cw_array *array,
			  struct cw_fault *fault)
{
	const struct walker *walker = heap->walker;
	return cw_j9_find_elements(&walker->model, object, array, fault);
}

/* The "previous" map is the finished one; a global mark builds the other (runtime/gc_vlhgc/MarkMapManager.hpp). */
static struct mark_map find_mark_map(const struct cw_j9 *j9)
{
	struct cw_ptr collector =
		cw_ptr_cast(cw_ptr_follow(j9->extensions, "_globalCollector"), "MM_IncrementalGenerationalGC");
	struct cw_ptr map = cw_ptr_follow(collector, "_markMapManager->_previousMarkMap");

	struct mark_map marks = {0};
	marks.heap_base = cw_ptr_get(map, "_heapBase", &marks.fault);
	marks.bits = cw_ptr_get(map, "_heapMapBits", &marks.fault);
	marks.shift = cw_ptr_get(map, "_heapMapBitShift", &marks.fault) & 15;
	if (marks.shift < 3 || marks.heap_base % (UINT64_C(1) << marks.shift))
		cw_fail(&marks.fault, CW_FAULT_CORRUPT, map.addr, "an impossible mark map");
	return marks;
}

static void destroy_walker(void *state)
{
	struct walker *walker = state;
	cw_j9_object_model_deinit(&walker->model);
	CW_VECTOR_DEINIT(&walker->busy_buffers);
	free(walker);
}

static void load(struct cw_runtime *runtime, struct cw_heap *heap)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct walker *walker = cw_alloc(1, sizeof *walker);

	/* The model comes first, since the first damage is given as the reason for an unwalkable heap. */
	bool is_walkable = cw_j9_object_model_init(&walker->model, j9, &heap->damage);
	cw_j9_load_buffers(j9, heap, &walker->busy_buffers);
	cw_j9_load_regions(j9, heap);
	if (!is_walkable) {
		heap->unwalkable = "the VM's object model is unreadable";
		destroy_walker(walker);
		return;
	}

	walker->dump = j9->dump;
	walker->tag_bits = walker->model.hole_bit | walker->model.forwarded_bit;
	walker->marks = find_mark_map(j9);
	heap->alignment = walker->model.alignment;
	heap->walker = walker;
}

const struct cw_heap_ops cw_j9_heap_ops = {
	.load = load,
	.release = destroy_walker,
	.walk = walk,
	.resume = resume,
	.object = object_at,
	.array = find_elements,
	.describe_header = cw_j9_describe_header,
};

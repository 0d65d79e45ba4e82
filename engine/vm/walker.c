#include "vm/walker.h"

#include "vm/objects.h"

void cw_shapes_add(struct cw_shapes *shapes, struct cw_shape shape)
{
	shape.guess_index = shapes->by_key.count % CW_COUNT((struct cw_heap_cursor){0}.next_shapes);
	if (shape.key)
		cw_table_put(&shapes->by_key, shape.key, cw_arena_clone(&shapes->arena, &shape, 1, sizeof shape));
}

void cw_shapes_deinit(struct cw_shapes *shapes)
{
	cw_table_deinit(&shapes->by_key);
	cw_arena_deinit(&shapes->arena);
}

const uint8_t *cw_header_bytes(const struct cw_dump *dump, struct cw_window *window, uint64_t addr,
			       uint8_t spare[static CW_HEADER_BYTES], struct cw_fault *fault)
{
	if (!cw_window_holds(window, addr, 1) && !cw_window_move(dump, window, addr, fault))
		return NULL;
	if (cw_window_holds(window, addr, CW_HEADER_BYTES))
		return window->bytes + (addr - window->low);

	/* The header may go on in the next segment. */
	struct cw_fault own = {0};
	if (cw_read(dump, addr, spare, CW_HEADER_BYTES, &own))
		return spare;

	uint64_t readable = own.addr - addr;
	bool ends_its_mapping = readable >= 8 && readable < CW_HEADER_BYTES && own.kind != CW_FAULT_TRUNCATED;
	if (!ends_its_mapping) {
		cw_fail_like(fault, &own);
		return NULL;
	}
	/* A small object may do so. Ones make no class and no length that fits, where zeroes would pass. */
	memset(spare + readable, UINT8_MAX, CW_HEADER_BYTES - readable);
	return spare;
}

uint64_t cw_walk_stretch(const struct cw_heap *heap, struct cw_heap_cursor *cursor)
{
	const struct cw_heap_gap *gap = cw_heap_gap_from(heap, cursor->at);
	while (gap && gap->low <= cursor->at && cursor->at < cursor->limit) {
		cursor->at = gap->high;
		gap = cw_heap_gap_from(heap, cursor->at);
	}

	cursor->next_gap = gap ? gap->low : UINT64_MAX;
	return CW_MIN(cursor->next_gap, cursor->limit);
}

/* A field that merely looks like a header is followed by fields that make no sense as references. */
static bool has_sound_references(const struct cw_heap *heap, const struct cw_object *object)
{
	struct cw_model *model = heap->runtime->model;
	const struct cw_layout *layout = cw_class_layout(model, object->class);

	for (const struct cw_java_field *field = layout->fields; field < layout->fields + layout->field_count;
	     field++) {
		if (!cw_is_reference(field->signature[0]) || field->flags & CW_FIELD_UNTRACED)
			continue;
		uint64_t target = cw_field_value(model, object->addr, field, CW_IGNORE_FAULT);
		if (target && (target % heap->alignment || !cw_heap_region_at(heap, target)))
			return false;
	}
	return true;
}

/* Whether an object starts at `addr`, and the walk goes on from it for a few more. */
static bool is_good_start(const struct cw_heap *heap, struct cw_heap_cursor *trial, uint64_t addr)
{
	enum { CONVINCING = 6 };
	struct cw_object objects[CONVINCING];
	trial->at = addr;
	trial->limit = addr + 1;
	trial->fault = (struct cw_fault){0};
	if (heap->ops->walk(heap, trial, objects, 1) != 1)
		return false;

	trial->limit = trial->region->walkable_high;
	heap->ops->walk(heap, trial, objects + 1, CONVINCING - 1);
	return !cw_failed(&trial->fault) && has_sound_references(heap, objects);
}

void cw_walk_resume_linear(const struct cw_heap *heap, struct cw_heap_cursor *cursor)
{
	const struct cw_dump *dump = heap->runtime->dump;
	struct cw_heap_cursor trial = {.region = cursor->region, .is_trial = true};
	uint64_t at = cursor->at, end;

	/* Holes in the core hold only zeroes, and no header is all zero. */
	for (; at < cursor->limit && cw_dump_next_data(dump, &at, &end, cursor->limit); at = end) {
		const struct cw_heap_gap *gap = cw_heap_gap_from(heap, at);
		for (at = CW_ALIGN_UP(at, heap->alignment); at < end; at += heap->alignment) {
			bool is_in_gap = gap && gap->low <= at;
			bool may_be_header = cw_window_uint(dump, &cursor->window, at, 8, CW_IGNORE_FAULT);
			if (is_in_gap || (may_be_header && is_good_start(heap, &trial, at))) {
				cursor->at = at;
				return;
			}
		}
	}
	cursor->at = CW_MAX(cursor->at, cursor->limit);
}

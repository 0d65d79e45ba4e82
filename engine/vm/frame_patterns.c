#include "vm/frame_patterns.h"

enum { MOST_SLOTS = 256, USUAL_FRAMES = 32, USUAL_SLOTS = 64 };

struct pattern {
	uint64_t base;
	const struct cw_frame *frames; /* their slots count from the pattern's first */
	const struct cw_frame_slot *slots;
	size_t frame_count, slot_count;
};

static void *create_memo(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)owner, (void)job, (void)error;
	return cw_memo_create();
}

struct cw_memo *cw_stack_memo(struct cw_runtime *runtime)
{
	static const struct cw_recipe recipe = {create_memo, cw_memo_destroy};
	return cw_store_get(runtime->store, &recipe, NULL, NULL);
}

static void add_frames(const struct pattern *pattern, uint64_t shift, struct cw_stack *stack)
{
	CW_RESERVE(&stack->frames, stack->frames.items ? pattern->frame_count : pattern->frame_count + USUAL_FRAMES);
	for (size_t i = 0; i < pattern->frame_count; i++) {
		struct cw_frame *frame = &stack->frames.items[stack->frames.count++];
		*frame = pattern->frames[i];
		frame->first_slot += stack->slots.count;
		frame->low += frame->low ? shift : 0;
		frame->high += frame->high ? shift : 0;
	}
}

static void add_slots(const struct cw_runtime *runtime, const struct pattern *pattern, uint64_t shift,
		      struct cw_stack *stack)
{
	struct cw_window window = {0};
	CW_RESERVE(&stack->slots, stack->slots.items ? pattern->slot_count : pattern->slot_count + USUAL_SLOTS);

	for (size_t i = 0; i < pattern->slot_count; i++) {
		struct cw_frame_slot *slot = &stack->slots.items[stack->slots.count++];
		*slot = pattern->slots[i];
		if (!slot->addr)
			continue;

		slot->addr += shift;
		slot->value = cw_window_uint(runtime->dump, &window, slot->addr, slot->size, &slot->fault);
		if (slot->holds == CW_VALUE_REFERENCE)
			slot->value = cw_slot_reference(runtime, slot);
		if (CW_RARELY(cw_failed(&slot->fault)))
			cw_damage_note(&stack->damage, "stack", &slot->fault);
	}
}

bool cw_pattern_recall(struct cw_pattern_search *search)
{
	struct cw_stack *stack = search->stack;
	const struct pattern *pattern = cw_memo_get(search->memo, search->key, search->key_words);
	if (pattern) {
		add_frames(pattern, search->base - pattern->base, stack);
		if (pattern->slot_count)
			add_slots(search->runtime, pattern, search->base - pattern->base, stack);
		return true;
	}

	search->first_frame = stack->frames.count;
	search->first_slot = stack->slots.count;
	search->damage_count = stack->damage.count;
	stack->rests_on_values = false;
	return false;
}

static void keep_text(const char **text, struct cw_arena *arena)
{
	if (*text)
		*text = cw_arena_copy(arena, *text);
}

static const void *make_pattern(const void *original, struct cw_arena *arena)
{
	const struct cw_pattern_search *search = original;
	const struct cw_stack *stack = search->stack;
	size_t frame_count = stack->frames.count - search->first_frame;
	size_t slot_count = stack->slots.count - search->first_slot;

	struct cw_frame *frames =
		cw_arena_clone(arena, stack->frames.items + search->first_frame, frame_count, sizeof *frames);
	for (struct cw_frame *frame = frames; frame < frames + frame_count; frame++) {
		frame->first_slot -= search->first_slot;
		keep_text(&frame->method.name, arena);
		keep_text(&frame->method.signature, arena);
		keep_text(&frame->label, arena);
		keep_text(&frame->file, arena);
	}

	struct cw_frame_slot *slots = cw_arena_alloc(arena, slot_count, sizeof *slots);
	for (size_t i = 0; i < slot_count; i++) {
		slots[i] = stack->slots.items[search->first_slot + i];
		slots[i].is_of_pattern = true;
		slots[i].remark = slots[i].remark ? "scalar-replaced" : NULL;
		keep_text(&slots[i].name, arena);
		keep_text(&slots[i].signature, arena);
	}

	struct pattern pattern = {search->base, frames, slots, frame_count, slot_count};
	return cw_arena_clone(arena, &pattern, 1, sizeof pattern);
}

void cw_pattern_keep(const struct cw_pattern_search *search)
{
	struct cw_stack *stack = search->stack;
	if (stack->rests_on_values || stack->damage.count != search->damage_count ||
	    stack->slots.count - search->first_slot > MOST_SLOTS)
		return;
	for (size_t i = search->first_slot; i < stack->slots.count; i++)
		if (stack->slots.items[i].remark && !stack->skips_remarks)
			return;

	/* A line that cannot be read is told later, and only to those who want lines. */
	for (size_t i = search->first_frame; i < stack->frames.count; i++)
		if (!cw_frame_add_line(search->runtime, stack, &stack->frames.items[i], &(struct cw_fault){0}))
			return;
	cw_memo_put(search->memo, search->key, search->key_words, search, 0, make_pattern);
}

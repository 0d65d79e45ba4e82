/* The colours of the plain addresses that threads, stack chunks and compiled code hold under the generational ZGC. */
#include "hotspot/heap/zgc.h"
#include "hotspot/ports/port.h"

/*
 * A thread repairs its stack a few frames at a time, from the newest. Its ZStackWatermark has the colour of what is
 * repaired, and those of the older parts. None of this is exported: runtime/stackWatermark.hpp, zStackWatermark.hpp.
 */
enum {
	STATE_WORD = 1,
	THREAD_WORD = 4,
	ITERATOR_WORD = 5,
	MOST_WORDS = 64,     /* a mutex of unknown size comes before the older colours */
	MOST_OLD_COLOURS = 3 /* each a ZColorWatermark; the index of the newest follows them */
};

/* The part of a stack from the newest frame up to the one at `last_sp`, or all of it if that is 0. */
struct coloured_part {
	uint64_t colour, last_sp;
};

struct stack_colours {
	struct coloured_part parts[1 + MOST_OLD_COLOURS]; /* newest first */
	size_t count;
};

static uint64_t word_of(const struct cw_hs *hs, uint64_t structure, uint64_t index, struct cw_fault *fault)
{
	return cw_read_word(hs->dump, structure + index * hs->word, fault);
}

/* The state is the colour, shifted over a bit that says that the whole stack has it: StackWatermarkState. */
static uint32_t state_of(const struct cw_hs *hs, uint64_t watermark, struct cw_fault *fault)
{
	return cw_read_uint(hs->dump, watermark + STATE_WORD * hs->word, 4, fault);
}

/* It is known by pointing back to its thread, and by its colour. */
static uint64_t find_watermark(const struct cw_hs *hs, uint64_t thread, struct cw_fault *fault)
{
	enum { LARGEST_THREAD = 1 << 14 };
	uint64_t size = cw_types_size_of(hs->types, "JavaThread", fault);
	struct cw_cursor members = cw_cursor_at(hs->dump, thread, CW_MIN(size, LARGEST_THREAD));

	while (members.at < members.end && !cw_failed(&members.fault)) {
		uint64_t candidate = cw_cursor_uint(&members, hs->word);
		bool points_back = candidate && word_of(hs, candidate, THREAD_WORD, CW_IGNORE_FAULT) == thread;
		if (points_back && cw_hs_z_is_colour(hs, state_of(hs, candidate, CW_IGNORE_FAULT) >> 1))
			return candidate;
	}
	return cw_fail(fault, CW_FAULT_UNSUPPORTED, thread,
		       "ZGC's record of a thread's stale references, which was not found");
}

/* The oldest part is the whole stack, or a stand-in with the "bad" colour that ends at 1: ZStackWatermark's
 * constructor. */
static void add_older_parts(const struct cw_hs *hs, uint64_t watermark, struct stack_colours *colours,
			    struct cw_fault *fault)
{
	for (uint64_t first = ITERATOR_WORD + 1; first < MOST_WORDS; first++) {
		uint64_t colour = word_of(hs, watermark, first, fault),
			 last_sp = word_of(hs, watermark, first + 1, fault);
		uint64_t newest =
			cw_read_uint(hs->dump, watermark + (first + 2 * MOST_OLD_COLOURS) * hs->word, 4, fault);
		bool is_stand_in = last_sp == 1 && colour > UINT8_MAX && colour <= UINT16_MAX;
		if (!(cw_hs_z_is_colour(hs, colour) || is_stand_in) || newest >= MOST_OLD_COLOURS)
			continue;

		for (uint64_t i = newest + 1; i-- > 0;)
			colours->parts[colours->count++] =
				(struct coloured_part){.colour = word_of(hs, watermark, first + 2 * i, fault),
						       .last_sp = word_of(hs, watermark, first + 2 * i + 1, fault)};
		return;
	}
	cw_fail(fault, CW_FAULT_UNSUPPORTED, watermark,
		"ZGC's colours of a stack's older frames, which were not found");
}

static struct stack_colours colours_of_stack(const struct cw_hs *hs, uint64_t thread, struct cw_fault *fault)
{
	enum { ITERATOR_CALLER_WORD = 1 }; /* StackWatermarkFramesIterator, in runtime/stackWatermark.cpp */
	uint64_t watermark = find_watermark(hs, thread, fault);
	uint32_t state = state_of(hs, watermark, fault);
	struct stack_colours colours = {.parts = {{.colour = state >> 1}}, .count = 1};
	bool is_done = state & 1;
	if (is_done || cw_failed(fault))
		return colours;

	/* The thread may be between two iterators, and has then not passed its newest frame. */
	uint64_t iterator = word_of(hs, watermark, ITERATOR_WORD, fault);
	uint64_t last_sp = word_of(hs, iterator, ITERATOR_CALLER_WORD, CW_IGNORE_FAULT);
	colours.parts[0].last_sp = last_sp ? last_sp : 1;
	add_older_parts(hs, watermark, &colours, fault);
	return colours;
}

uint64_t cw_hs_z_thread_colour(const struct cw_hs *hs, uint64_t thread, struct cw_fault *fault)
{
	if (hs->collector != CW_HS_Z)
		return 0;
	uint64_t watermark = find_watermark(hs, thread, fault);
	return watermark ? state_of(hs, watermark, fault) >> 1 : 0;
}

uint64_t cw_hs_z_oop_at(const struct cw_hs *hs, uint64_t slot, uint64_t colour, struct cw_fault *fault)
{
	uint64_t object = cw_hs_oop_at(hs, slot, fault);
	bool is_plain = colour && object && object == cw_read_word(hs->dump, slot, fault);
	return is_plain ? cw_hs_z_current_address(hs, object, colour) : object;
}

bool cw_hs_is_heap_address(const struct cw_hs *hs, uint64_t addr)
{
	if (hs->collector == CW_HS_Z)
		return addr - hs->z.base <= hs->z.offset_mask;
	return cw_heap_region_at(cw_heap(hs->runtime), addr);
}

/* A frame's own sp is not kept. But it is at most a part's `last_sp` just if its callee lies below that. */
static uint64_t colour_of_frame(const struct stack_colours *colours, uint64_t callee_low)
{
	for (const struct coloured_part *part = colours->parts; part < colours->parts + colours->count; part++)
		if (!part->last_sp || callee_low < part->last_sp)
			return part->colour;
	return 0;
}

static void update_slot(const struct cw_hs *hs, struct cw_frame_slot *slot, uint64_t colour)
{
	bool may_refer = slot->holds == CW_VALUE_REFERENCE || slot->holds == CW_VALUE_POSSIBLE_REFERENCE ||
			 slot->holds == CW_VALUE_UNTYPED;
	/* One that has a colour of its own has been followed already. */
	if (!may_refer || !slot->addr || cw_read_word(hs->dump, slot->addr, CW_IGNORE_FAULT) != slot->value)
		return;

	uint64_t current = cw_hs_z_current_address(hs, slot->value, colour);
	/* It was taken for no reference only because its object had left. */
	if (current != slot->value && slot->holds == CW_VALUE_UNTYPED)
		slot->holds = CW_VALUE_POSSIBLE_REFERENCE;
	slot->value = current;
}

void cw_hs_z_update_stack(const struct cw_hs *hs, const struct cw_thread *owner, struct cw_stack *stack)
{
	if (hs->collector != CW_HS_Z || !stack->slots.count)
		return;
	struct cw_fault fault = {0};
	struct stack_colours colours = colours_of_stack(hs, owner->addr, &fault);
	if (cw_damage_note(&stack->damage, "stack", &fault))
		return;

	const struct cw_heap *heap = cw_heap(hs->runtime);
	uint64_t callee_low = 0;
	CW_EACH (frame, &stack->frames) {
		uint64_t colour = colour_of_frame(&colours, callee_low);
		for (size_t i = frame->first_slot; i < frame->first_slot + frame->slot_count; i++) {
			bool is_in_chunk = cw_heap_region_at(heap, stack->slots.items[i].addr);
			if (!is_in_chunk)
				update_slot(hs, &stack->slots.items[i], colour);
		}

		bool is_on_stack = frame->low >= owner->stack_low && frame->low < owner->stack_high;
		if (is_on_stack && !frame->is_inlined)
			callee_low = frame->low;
	}
}

/* A chunk has its colour after its frames, until the collector colours each slot: zContinuation.cpp. */
void cw_hs_z_update_chunk(const struct cw_hs *hs, const struct cw_object *chunk, struct cw_stack *stack,
			  size_t first_slot)
{
	if (hs->collector != CW_HS_Z || first_slot == stack->slots.count)
		return;
	struct cw_fault fault = {0};
	uint64_t frame_words = cw_object_get(hs->runtime->model, chunk->addr, "size", &fault);
	uint64_t colour = word_of(hs, chunk->addr + chunk->class->instance_size, frame_words, &fault);
	if (cw_damage_note(&stack->damage, "stack", &fault))
		return;

	for (size_t i = first_slot; i < stack->slots.count; i++)
		update_slot(hs, &stack->slots.items[i], colour);
}

uint64_t cw_hs_z_code_colour(const struct cw_hs *hs, const struct cw_hs_blob *blob)
{
	return hs->collector == CW_HS_Z && hs->port->z.code_colour ? hs->port->z.code_colour(blob) : 0;
}

/* Reading conservatively: where nothing says which slots are references, all that leads to an object counts as one. */
#include "vm/frames.h"
#include "vm/heap_ops.h"
#include "vm/objects.h"

enum { NARROW_SIZE = 4 };

/* The object that `addr` leads to, or 0. Compiled loops and copying stubs may keep only a pointer to an element. */
static uint64_t object_led_to(struct cw_runtime *runtime, const struct cw_stack *stack, uint64_t addr,
			      bool may_be_interior)
{
	const struct cw_heap *heap = cw_heap(runtime);
	if (!cw_heap_region_at(heap, addr))
		return 0;

	bool can_walk = stack->may_walk_heap && !heap->unwalkable;
	const struct cw_census *census = can_walk ? cw_census(runtime, NULL, NULL) : NULL;
	if (!census)
		return cw_is_object_start(runtime, addr) ? addr : 0;

	struct cw_object object;
	if (!cw_census_object_holding(census, addr, &object))
		return 0;
	return may_be_interior || object.addr == addr ? object.addr : 0;
}

/* Adds the slot if its value, taken as a reference of the slot's size, leads to an object. */
static bool add_if_reference(struct cw_runtime *runtime, struct cw_stack *stack, struct cw_frame_slot slot)
{
	bool is_whole = slot.size == runtime->dump->word_size;
	uint64_t addr = cw_decode_reference(&runtime->encoding, slot.value, is_whole ? 8 : NARROW_SIZE);

	slot.value = object_led_to(runtime, stack, addr, is_whole);
	if (!slot.value)
		return false;

	slot.holds = CW_VALUE_POSSIBLE_REFERENCE;
	CW_PUSH(&stack->slots, slot);
	stack->frames.items[stack->frames.count - 1].slot_count++;
	return true;
}

static bool has_narrow_references(const struct cw_runtime *runtime)
{
	return runtime->encoding.reference_size < runtime->dump->word_size;
}

void cw_stack_scan_value(struct cw_runtime *runtime, struct cw_stack *stack, const char *name, uint64_t value)
{
	if (!stack->wants_slots || !stack->frames.count)
		return;

	struct cw_frame_slot slot = {
		.size = runtime->dump->word_size, .kind = CW_FRAME_REGISTER, .name = name, .value = value};
	bool is_whole = add_if_reference(runtime, stack, slot);

	/* Where references are compressed without a base or a shift, both readings are the same. */
	bool reads_otherwise = cw_decode_reference(&runtime->encoding, value, NARROW_SIZE) != value;
	if (has_narrow_references(runtime) && value <= UINT32_MAX && (reads_otherwise || !is_whole)) {
		slot.size = NARROW_SIZE;
		add_if_reference(runtime, stack, slot);
	}
}

void cw_stack_scan_registers(struct cw_runtime *runtime, struct cw_stack *stack, const struct cw_registers *registers)
{
	const struct cw_processor *processor = cw_processor_of(runtime->dump);

	for (unsigned i = 0; processor && i < processor->register_count; i++)
		if (registers->known >> i & 1)
			cw_stack_scan_value(runtime, stack, processor->registers[i].name, registers->values[i]);
}

/* Whether one of the slots [first, end) is the reference at `addr`. */
static bool is_known(const struct cw_stack *stack, size_t first, size_t end, uint64_t addr)
{
	for (const struct cw_frame_slot *slot = stack->slots.items + first; slot < stack->slots.items + end; slot++)
		if (slot->addr == addr &&
		    (slot->holds == CW_VALUE_REFERENCE || slot->holds == CW_VALUE_POSSIBLE_REFERENCE))
			return true;
	return false;
}

/* Returns the object that the slot leads to, if it was added. */
static uint64_t scan_slot(struct cw_runtime *runtime, struct cw_stack *stack, uint64_t addr, unsigned size,
			  struct cw_fault *fault)
{
	struct cw_frame_slot slot = {.addr = addr, .size = size, .kind = CW_FRAME_OTHER, .name = "stack slot"};

	slot.value = cw_read_uint(runtime->dump, addr, size, fault);
	return add_if_reference(runtime, stack, slot) ? stack->slots.items[stack->slots.count - 1].value : 0;
}

void cw_stack_scan_memory(struct cw_runtime *runtime, struct cw_stack *stack, uint64_t low, uint64_t high)
{
	if (!stack->wants_slots || !stack->frames.count)
		return;

	stack->rests_on_values = true;
	unsigned word = runtime->dump->word_size;
	size_t first = stack->frames.items[stack->frames.count - 1].first_slot;
	size_t end = stack->slots.count;
	struct cw_fault fault = {0};

	for (uint64_t at = CW_ALIGN_UP(low, (uint64_t)word); at < high && !cw_failed(&fault); at += word) {
		if (first < end && is_known(stack, first, end, at))
			continue;
		uint64_t whole = scan_slot(runtime, stack, at, word, &fault);

		for (unsigned half = 0; has_narrow_references(runtime) && half < word; half += NARROW_SIZE) {
			uint64_t narrow = scan_slot(runtime, stack, at + half, NARROW_SIZE, &fault);
			if (narrow && narrow == whole) {
				stack->slots.count--;
				stack->frames.items[stack->frames.count - 1].slot_count--;
			}
		}
	}
	cw_damage_note(&stack->damage, "stack", &fault);
}

struct cw_frame *cw_stack_add_gap(struct cw_runtime *runtime, struct cw_stack *stack, uint64_t low, uint64_t high,
				  const char *why)
{
	struct cw_frame *gap =
		cw_stack_add_glue(stack, cw_arena_format(&stack->arena, "frames may be missing here: %s", why));
	gap->is_warning = true;
	gap->is_gap = true;
	gap->low = low;
	gap->high = CW_MAX(low, high);

	cw_stack_scan_memory(runtime, stack, low, high);
	return gap;
}

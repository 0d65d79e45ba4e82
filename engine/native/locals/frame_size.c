/*
 * Without a frame pointer, Clang counts from the stack pointer as the prologue leaves it. It goes on saying so while
 * arguments are pushed for a call, and while the epilogue runs. The rules for unwinding show how far it has moved.
 */
#include "native/locals/locations.h"

static bool saves_registers(const struct cw_processor *processor, const struct cw_unwind_row *row)
{
	for (unsigned i = 0; i < cw_numbered_count(processor); i++)
		if (i != processor->pc && row->registers[i].kind == CW_RULE_FRAME)
			return true;
	return false;
}

/*
 * Clang says where it saved registers once the whole frame is built; or, where they go in the caller's frame, before it
 * has begun. If it saves none, it builds the frame in one step, unless that is so large that each page is probed. 0 if
 * the rules do not tell.
 */
static uint64_t measure_built_frame(const struct cw_activation *activation)
{
	enum { MOST_ROWS = 16, PAGE = 4096 };
	struct cw_module *module = activation->module;
	const struct cw_processor *processor = cw_processor_of(module->dump);
	uint64_t empty = processor->link ? processor->c.frame_bias : module->dump->word_size, after_first_step = empty;
	struct cw_unwind_row row;

	if (!cw_module_unwind_row(module, module->bias + activation->pc, 0, &row))
		return 0;

	uint64_t pc = row.function_pc;
	for (unsigned i = 0; i < MOST_ROWS && pc; i++, pc = row.next_pc) {
		if (!cw_module_unwind_row(module, module->bias + pc, cw_numbered_count(processor), &row) ||
		    row.frame.kind != CW_RULE_REGISTER || row.frame.from != processor->sp)
			return 0;
		if (saves_registers(processor, &row) && (uint64_t)row.frame.offset != empty)
			return row.frame.offset;
		if (after_first_step == empty)
			after_first_step = row.frame.offset;
	}
	return after_first_step - empty == PAGE ? 0 : after_first_step;
}

bool cw_stack_pointer_shift(struct cw_activations *activations, const struct cw_activation *activation, int64_t *shift)
{
	uint64_t key = activation->module->bias + activation->pc + 1;
	uint64_t size = (uintptr_t)cw_table_get(&activations->frame_sizes, key);

	if (!activation->frame)
		return false;
	if (!size) {
		size = measure_built_frame(activation);
		cw_table_put(&activations->frame_sizes, key, (void *)(uintptr_t)size);
	}

	uint64_t sp = activation->registers.values[cw_processor_of(activation->module->dump)->sp];
	*shift = (int64_t)(activation->frame - size - sp);
	return size;
}

/* C and C++ frames, from .eh_frame. */
#include "base/limits.h"
#include "native/dwarf_calls.h"
#include "native/modules.h"
#include "native/native.h"
#include "runtime/processor.h"

struct unwinder {
	struct cw_runtime *runtime;
	const struct cw_processor *processor;
	struct cw_stack *stack;
	struct cw_registers registers;
	bool is_exact; /* the pc is an instruction that was running, not a return address */
	CW_VECTOR(struct cw_frame) frames;
};

static void describe(struct unwinder *unwinder, struct cw_module *module, uint64_t inside, struct cw_frame *frame)
{
	struct cw_text text = {0};
	const struct cw_symbol *symbol = cw_module_symbol_at(module, inside);
	if (symbol)
		cw_demangle(symbol->name, &text);
	else
		cw_name_address(unwinder->runtime, frame->pc, &text);
	frame->label = cw_arena_copy(&unwinder->stack->arena, cw_text_string(&text));
	frame->module = module->name;
	cw_text_truncate(&text, 0);
	pthread_mutex_lock(&module->lock);
	struct cw_dwarf *dwarf = unwinder->stack->skips_native_lines ? NULL : cw_module_debug_info(module, NULL);
	frame->line = dwarf ? cw_dwarf_line(dwarf, inside - module->bias, &text) : -1;
	pthread_mutex_unlock(&module->lock);
	frame->file = text.length ? cw_arena_copy(&unwinder->stack->arena, text.bytes) : NULL;
	cw_text_deinit(&text);
}

static void remark(struct unwinder *unwinder, const char *label)
{
	CW_PUSH(&unwinder->frames, (struct cw_frame){.kind = CW_FRAME_MACHINE,
						     .is_warning = true,
						     .label = label,
						     .line = -1,
						     .bytecode_index = -1,
						     .first_slot = unwinder->stack->slots.count});
}

/* Moves the registers to the caller. False at the end of the stack, or with a remark on why not. */
static bool step(struct unwinder *unwinder, struct cw_module *module, uint64_t inside)
{
	const struct cw_processor *processor = unwinder->processor;
	const struct cw_dump *dump = unwinder->runtime->dump;
	struct cw_registers *registers = &unwinder->registers, old = *registers;
	struct cw_unwind_rule frame, rules[CW_MOST_REGISTERS];
	pthread_mutex_lock(&module->lock);
	struct cw_dwarf *dwarf = cw_module_call_frames(module);
	bool has_rules =
		dwarf && cw_dwarf_unwind_rules(dwarf, inside - module->bias, &frame, rules, processor->register_count);
	pthread_mutex_unlock(&module->lock);
	/* The way back from a signal handler is written as expressions, but is always the same. */
	unwinder->is_exact = (!has_rules || frame.kind == CW_RULE_EXPRESSION) &&
			     cw_is_signal_context(dump, old.values[processor->sp]);
	if (unwinder->is_exact)
		return cw_context_registers(dump, old.values[processor->sp], registers);
	if (!has_rules || frame.kind != CW_RULE_REGISTER || frame.from >= processor->register_count ||
	    !(old.known >> frame.from & 1)) {
		remark(unwinder,
		       cw_arena_format(&unwinder->stack->arena,
				       dwarf ? "native frames stop: %s does not say how to unwind this one"
					     : "native frames stop: the same build of %s is needed (--sysroot)",
				       module->path));
		return false;
	}
	uint64_t base = old.values[frame.from] + frame.offset;
	for (unsigned i = 0; i < processor->register_count; i++) {
		struct cw_fault fault = {0};
		if (rules[i].kind == CW_RULE_SAME)
			continue;
		bool is_copy = rules[i].kind == CW_RULE_REGISTER && rules[i].from < processor->register_count;
		registers->values[i] =
			is_copy ? old.values[rules[i].from] : cw_read_word(dump, base + rules[i].offset, &fault);
		bool is_known = is_copy || (rules[i].kind == CW_RULE_SAVED && !cw_failed(&fault));
		registers->known = (registers->known & ~(UINT64_C(1) << i)) | (uint64_t)is_known << i;
		if (i == processor->pc && rules[i].kind == CW_RULE_SAVED)
			cw_damage_note(&unwinder->stack->damage, "native stack", &fault);
	}
	registers->values[processor->sp] = base;
	return registers->known >> processor->pc & 1 && base > old.values[processor->sp];
}

/* Stops at code outside every module, which is the VM's to explain. */
static void unwind(struct unwinder *unwinder)
{
	const struct cw_processor *processor = unwinder->processor;
	uint64_t *values = unwinder->registers.values;
	for (bool goes_on = true;
	     goes_on && unwinder->frames.count + unwinder->stack->frames.count < CW_LIMIT_FRAMES;) {
		struct cw_frame frame = {.kind = CW_FRAME_MACHINE,
					 .line = -1,
					 .bytecode_index = -1,
					 .pc = values[processor->pc],
					 .low = values[processor->sp],
					 .first_slot = unwinder->stack->slots.count};
		uint64_t inside = frame.pc - !unwinder->is_exact;
		struct cw_module *module = cw_module_at(unwinder->runtime, inside);
		if (!module && unwinder->is_exact && !cw_dump_segment_at(unwinder->runtime->dump, frame.pc)) {
			frame.label = "a jump to unmapped memory";
			CW_PUSH(&unwinder->frames, frame);
			values[processor->pc] = cw_read_word(unwinder->runtime->dump, frame.low, CW_IGNORE_FAULT);
			values[processor->sp] += unwinder->runtime->dump->word_size;
			unwinder->is_exact = false;
			continue;
		}
		if (!module)
			return;
		describe(unwinder, module, inside, &frame);
		size_t index = unwinder->frames.count;
		CW_PUSH(&unwinder->frames, frame);
		goes_on = step(unwinder, module, inside);
		unwinder->frames.items[index].high = unwinder->is_exact ? frame.low : values[processor->sp];
	}
}

static void unwind_from_entry(struct unwinder *unwinder, uint64_t fp)
{
	const struct cw_processor *processor = unwinder->processor;
	const struct cw_dump *dump = unwinder->runtime->dump;
	struct cw_registers *registers = &unwinder->registers;
	registers->values[processor->fp] = cw_read_word(dump, fp, CW_IGNORE_FAULT);
	registers->values[processor->pc] = cw_read_word(dump, fp + dump->word_size, CW_IGNORE_FAULT);
	registers->values[processor->sp] = fp + 2 * dump->word_size;
	registers->known = UINT64_C(1) << processor->fp | UINT64_C(1) << processor->pc | UINT64_C(1) << processor->sp;
	unwinder->is_exact = false;
	unwind(unwinder);
}

void cw_stack_add_machine_frames(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack)
{
	struct unwinder unwinder = {runtime, cw_processor_of(runtime->dump), stack, .is_exact = true};
	bool is_carrying = thread->partner && !thread->is_virtual;
	if (!unwinder.processor)
		remark(&unwinder, "native frames cannot be unwound on this processor");
	else if (!is_carrying && cw_thread_registers(runtime->dump, thread, true, &unwinder.registers))
		unwind(&unwinder);
	else if (!thread->is_virtual && !is_carrying)
		remark(&unwinder, "no native frames: the core has no registers for this thread");
	CW_EACH (frame, &stack->frames) {
		CW_PUSH(&unwinder.frames, *frame);
		if (frame->machine_fp && unwinder.processor)
			unwind_from_entry(&unwinder, frame->machine_fp);
	}
	free(stack->frames.items);
	stack->frames.items = unwinder.frames.items;
	stack->frames.count = unwinder.frames.count;
	stack->frames.capacity = unwinder.frames.capacity;
}

/* C and C++ frames, from .eh_frame. */
#include <inttypes.h>

#include "base/limits.h"
#include "native/dwarf_calls.h"
#include "native/modules.h"
#include "native/native.h"
#include "vm/processor.h"

struct unwinder {
	struct cw_runtime *runtime;
	const struct cw_processor *processor;
	struct cw_stack *stack;
	struct cw_registers registers;
	bool is_exact; /* the pc is an instruction that was running, not a return address */
	unsigned signal_frames;
	CW_VECTOR(struct cw_frame) frames;
};

static const char *demangled(struct unwinder *unwinder, const char *name)
{
	struct cw_text text = {0};
	cw_demangle(name, &text);
	name = cw_arena_copy(&unwinder->stack->arena, cw_text_string(&text));
	cw_text_deinit(&text);
	return name;
}

/* Adds the frame, after one for each function that was inlined at `inside`. */
static void add_frames(struct unwinder *unwinder, struct cw_module *module, uint64_t inside, struct cw_frame frame)
{
	pthread_mutex_lock(&module->lock);
	struct cw_dwarf *dwarf = unwinder->stack->skips_native_lines ? NULL : cw_module_debug_info(module, NULL);
	const struct cw_source_place *place =
		dwarf ? cw_dwarf_places(dwarf, inside - module->bias) : &(struct cw_source_place){.line = -1};
	pthread_mutex_unlock(&module->lock);
	frame.module = module->name;
	for (; place->inlined; place++) {
		struct cw_frame inlined = frame;
		inlined.is_inlined = true;
		inlined.high = inlined.low;
		inlined.label = demangled(unwinder, place->inlined);
		inlined.file = place->file;
		inlined.line = place->line;
		CW_PUSH(&unwinder->frames, inlined);
	}
	struct cw_text text = {0};
	const struct cw_symbol *symbol = cw_module_symbol_at(module, inside);
	if (!symbol)
		cw_name_address(unwinder->runtime, frame.pc, &text);
	frame.label = demangled(unwinder, symbol ? symbol->name : cw_text_string(&text));
	frame.file = place->file;
	frame.line = place->line;
	CW_PUSH(&unwinder->frames, frame);
	cw_text_deinit(&text);
}

/* Returns false, to suit a step that ends the stack. */
static bool remark(struct unwinder *unwinder, const char *label)
{
	CW_PUSH(&unwinder->frames, (struct cw_frame){.kind = CW_FRAME_MACHINE,
						     .is_warning = true,
						     .label = label,
						     .line = -1,
						     .bytecode_index = -1,
						     .first_slot = unwinder->stack->slots.count});
	return false;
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
	if (unwinder->is_exact && unwinder->signal_frames++ == CW_LIMIT_SIGNAL_FRAMES)
		return remark(unwinder, "native frames stop: more nested signals than the limit");
	if (unwinder->is_exact)
		return cw_context_registers(dump, old.values[processor->sp], registers);
	if (!has_rules || frame.kind != CW_RULE_REGISTER || frame.from >= processor->register_count ||
	    !(old.known >> frame.from & 1))
		return remark(
			unwinder,
			cw_arena_format(&unwinder->stack->arena,
					dwarf || cw_module_is_vdso(module)
						? "native frames stop: %s does not say how to unwind this one"
						: "native frames stop: the same build of %s is needed (--sysroot)",
					module->path));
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
	if (!(registers->known >> processor->pc & 1) || !registers->values[processor->pc])
		return false;
	return base > old.values[processor->sp] ||
	       remark(unwinder, "native frames stop: the caller's frame is not above this one");
}

/* Stops at code outside every module, which the VM explains if its own frames follow. */
static void unwind(struct unwinder *unwinder, bool vm_follows)
{
	const struct cw_processor *processor = unwinder->processor;
	uint64_t *values = unwinder->registers.values;
	for (bool goes_on = true; goes_on;) {
		if (unwinder->frames.count + unwinder->stack->frames.count >= CW_LIMIT_FRAMES) {
			remark(unwinder, "native frames stop: more frames than the limit");
			return;
		}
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
		if (!module && !vm_follows)
			remark(unwinder,
			       cw_arena_format(&unwinder->stack->arena,
					       "native frames stop: 0x%" PRIx64 " is in no library", frame.pc));
		if (!module)
			return;
		add_frames(unwinder, module, inside, frame);
		size_t index = unwinder->frames.count - 1;
		goes_on = step(unwinder, module, inside);
		unwinder->frames.items[index].high = unwinder->is_exact ? frame.low : values[processor->sp];
	}
}

static void start_at_entry(struct unwinder *unwinder, uint64_t fp)
{
	const struct cw_processor *processor = unwinder->processor;
	const struct cw_dump *dump = unwinder->runtime->dump;
	struct cw_registers *registers = &unwinder->registers;
	registers->values[processor->fp] = cw_read_word(dump, fp, CW_IGNORE_FAULT);
	registers->values[processor->pc] = cw_read_word(dump, fp + dump->word_size, CW_IGNORE_FAULT);
	registers->values[processor->sp] = fp + 2 * dump->word_size;
	registers->known = UINT64_C(1) << processor->fp | UINT64_C(1) << processor->pc | UINT64_C(1) << processor->sp;
	unwinder->is_exact = false;
}

void cw_stack_add_machine_frames(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack)
{
	struct unwinder unwinder = {runtime, cw_processor_of(runtime->dump), stack, .is_exact = true};
	bool is_carrying = thread->partner && !thread->is_virtual;
	if (!unwinder.processor)
		remark(&unwinder, "native frames cannot be unwound on this processor");
	else if (!is_carrying && cw_thread_registers(runtime->dump, thread, true, &unwinder.registers))
		unwind(&unwinder, stack->frames.count);
	else if (!thread->is_virtual && !is_carrying)
		remark(&unwinder, "no native frames: the core has no registers for this thread");
	CW_EACH (frame, &stack->frames) {
		CW_PUSH(&unwinder.frames, *frame);
		if (frame->machine_fp && unwinder.processor) {
			start_at_entry(&unwinder, frame->machine_fp);
			unwind(&unwinder, frame + 1 < stack->frames.items + stack->frames.count);
		}
	}
	CW_VECTOR_DEINIT(&stack->frames);
	stack->frames.items = unwinder.frames.items;
	stack->frames.count = unwinder.frames.count;
	stack->frames.capacity = unwinder.frames.capacity;
}

/* C and C++ frames, by call frame information (DWARF 5, 6.4). */
#include <elf.h>
#include <inttypes.h>

#include "base/limits.h"
#include "base/scope.h"
#include "dump/mapped_files.h"
#include "native/activations.h"
#include "native/cfi_expression.h"
#include "native/frame_chain.h"
#include "native/native.h"
#include "vm/lookahead.h"

_Static_assert((int)CW_MOST_REGISTERS <= (int)CW_MOST_UNWIND_RULES, "each register needs a rule");

struct unwinder {
	struct cw_runtime *runtime;
	const struct cw_processor *processor;
	const struct cw_thread *thread;
	struct cw_stack *stack;
	struct cw_registers registers;
	bool was_interrupted; /* the pc is an instruction that was running, not a return address */
	bool is_sp_a_bound; /* the frame was found by the chain, which tells only that the stack pointer is no lower */
	bool has_used_chain;
	unsigned signal_frames;
	struct cw_table met_modules;
	CW_VECTOR(struct cw_frame) frames;

	struct cw_activations *activations; /* or NULL */
	struct cw_activation current;
	uint64_t context; /* that the registers were taken from, or 0 */
};

static struct cw_frame machine_frame(const struct unwinder *unwinder)
{
	return (struct cw_frame){
		.kind = CW_FRAME_MACHINE,
		.line = -1,
		.bytecode_index = -1,
		.first_slot = unwinder->stack->slots.count,
	};
}

static void add_remark(struct unwinder *unwinder, const char *label)
{
	struct cw_frame remark = machine_frame(unwinder);

	remark.is_warning = true;
	remark.label = label;
	CW_PUSH(&unwinder->frames, remark);
}

/* Says why the frames stop. Returns false, to suit a step that ends the stack. */
static bool __attribute__((format(printf, 2, 3))) stop(struct unwinder *unwinder, const char *format, ...)
{
	struct cw_arena *arena = &unwinder->stack->arena;
	va_list arguments;

	va_start(arguments, format);
	add_remark(unwinder,
		   cw_arena_format(arena, "native frames stop: %s", cw_arena_vformat(arena, format, arguments)));
	va_end(arguments);

	unwinder->frames.items[unwinder->frames.count - 1].is_gap = true;
	return false;
}

/* One that is about a file, and so holds for other threads too. */
static void add_file_remark(struct unwinder *unwinder, const char *path, const char *label)
{
	add_remark(unwinder, label);
	unwinder->frames.items[unwinder->frames.count - 1].file = cw_base_name(path);
}

/* Once in a stack: that a module's names are in doubt, or that they are missing although a file is there. */
static void remark_on_files(struct unwinder *unwinder, struct cw_module *module)
{
	const struct cw_mapped_file *file = cw_mapped_file(module->dump, module->path);

	if (!cw_table_visit(&unwinder->met_modules, (uintptr_t)module))
		return;

	if (file->is_on_trust || (file->refusal && !cw_module_debug_file(module, NULL)))
		add_file_remark(unwinder, module->path, cw_module_file_problem(module, &unwinder->stack->arena));
	if (!unwinder->stack->skips_native_lines && cw_module_debug_problem(module))
		add_file_remark(unwinder, module->path, cw_module_debug_problem(module));
}

static const char *demangled(struct unwinder *unwinder, const char *name)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};

	cw_demangle(name, &text);
	return cw_arena_copy(&unwinder->stack->arena, cw_text_string(&text));
}

static const char *label_of(struct unwinder *unwinder, struct cw_module *module, uint64_t instruction, uint64_t pc)
{
	CW_SCOPED(cw_text_deinit) struct cw_text place = {0};
	const struct cw_symbol *symbol = cw_module_symbol_at(module, instruction);

	if (!symbol)
		cw_name_address(unwinder->runtime, pc, &place);
	return demangled(unwinder, symbol ? symbol->name : cw_text_string(&place));
}

static const struct cw_source_place *places_of(const struct unwinder *unwinder, struct cw_module *module,
					       uint64_t instruction)
{
	static const struct cw_source_place unknown = {.line = -1};

	if (unwinder->stack->skips_native_lines)
		return &unknown;

	pthread_mutex_lock(&module->lock);
	struct cw_dwarf *dwarf = cw_module_debug_info(module, NULL);
	const struct cw_source_place *places = dwarf ? cw_dwarf_places(dwarf, instruction - module->bias) : &unknown;
	pthread_mutex_unlock(&module->lock);

	return places;
}

/* Adds the frame, after one for each function that was inlined at the instruction. */
static void add_frames(struct unwinder *unwinder, struct cw_module *module, uint64_t instruction, struct cw_frame frame)
{
	const struct cw_source_place *place = places_of(unwinder, module, instruction);

	remark_on_files(unwinder, module);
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

	frame.label = label_of(unwinder, module, instruction, frame.pc);
	frame.file = place->file;
	frame.line = place->line;
	CW_PUSH(&unwinder->frames, frame);
}

static bool has_vectors(const struct unwinder *unwinder)
{
	return unwinder->was_interrupted && (unwinder->context || !unwinder->signal_frames);
}

/* A leaf function may save a register in a floating-point one. */
static uint64_t source_register(const struct unwinder *unwinder, const struct cw_cfi_context *context, unsigned number,
				struct cw_fault *fault)
{
	if (number >= cw_numbered_count(unwinder->processor) && has_vectors(unwinder)) {
		struct cw_thread thread = *unwinder->thread;
		uint64_t word;

		thread.context = unwinder->context;
		if (cw_thread_vector_word(context->dump, &thread, number, &word))
			return word;
	}
	return cw_cfi_register(context, number, fault);
}

/* The value that a rule gives, unless it is CW_RULE_SAME or CW_RULE_UNDEFINED. */
static uint64_t apply_rule(const struct unwinder *unwinder, const struct cw_cfi_context *context,
			   const struct cw_unwind_rule *rule, struct cw_fault *fault)
{
	uint64_t value;

	if (rule->kind == CW_RULE_EXPRESSION)
		value = cw_cfi_evaluate(context, rule, fault);
	else if (rule->kind == CW_RULE_REGISTER)
		value = source_register(unwinder, context, rule->from, fault) + rule->offset;
	else
		value = context->frame + rule->offset;

	return rule->is_address ? cw_read_word(context->dump, value, fault) : value;
}

static bool gives_value(const struct cw_unwind_rule *rule)
{
	return rule->kind != CW_RULE_SAME && rule->kind != CW_RULE_UNDEFINED;
}

static void set_register(struct cw_registers *registers, unsigned number, uint64_t value, bool is_known)
{
	uint64_t bit = UINT64_C(1) << number;

	registers->values[number] = is_known ? value : 0;
	registers->known = is_known ? registers->known | bit : registers->known & ~bit;
}

/* Faults only for the frame, the stack pointer and the return address. Any other register just becomes unknown. */
static struct cw_registers callers_registers(struct unwinder *unwinder, const struct cw_module *module,
					     const struct cw_unwind_row *row, struct cw_fault *fault)
{
	const struct cw_processor *processor = unwinder->processor;
	struct cw_cfi_context context = {.dump = module->dump, .registers = &unwinder->registers, .bias = module->bias};
	struct cw_registers caller = unwinder->registers;

	context.frame = apply_rule(unwinder, &context, &row->frame, fault);
	context.has_frame = true;
	unwinder->current.frame = cw_failed(fault) ? 0 : context.frame;
	unwinder->current.has_frame_pointer = row->frame.kind != CW_RULE_REGISTER || row->frame.from != processor->sp;

	for (unsigned i = 0; i < cw_numbered_count(processor); i++) {
		const struct cw_unwind_rule *rule = &row->registers[i];
		struct cw_fault own = {0};
		uint64_t value = gives_value(rule) ? apply_rule(unwinder, &context, rule, &own) : 0;

		if (rule->kind != CW_RULE_SAME)
			set_register(&caller, i, value, gives_value(rule) && !cw_failed(&own));
		if (i == processor->sp)
			cw_fail_like(fault, &own);
	}

	/* The frame gives the caller's stack pointer, unless a rule says otherwise, as that of longjmp does. */
	if (!gives_value(&row->registers[processor->sp]))
		cw_set_register(&caller, processor->sp, context.frame - processor->c.frame_bias);

	uint64_t pc = row->return_address.kind == CW_RULE_SAME ? unwinder->registers.values[processor->link] : 0;
	if (gives_value(&row->return_address))
		pc = apply_rule(unwinder, &context, &row->return_address, fault);
	cw_set_register(&caller, processor->pc, cw_without_signature(module->dump, pc));
	return caller;
}

/* `context` is where the kernel has put the registers of what it interrupted, or 0 if that was not found. */
static bool count_signal_frame(struct unwinder *unwinder, uint64_t context)
{
	unwinder->context = context;
	unwinder->was_interrupted = true;
	unwinder->is_sp_a_bound = false;
	unwinder->signal_frames++;
	return unwinder->signal_frames <= CW_LIMIT_SIGNAL_FRAMES ||
	       stop(unwinder, "more nested signals than the limit");
}

static bool step_out_of_signal(struct unwinder *unwinder, uint64_t context)
{
	return count_signal_frame(unwinder, context) &&
	       cw_context_registers(unwinder->runtime->dump, context, &unwinder->registers);
}

static bool step_by_rules(struct unwinder *unwinder, const struct cw_module *module, const struct cw_unwind_row *row)
{
	const struct cw_processor *processor = unwinder->processor;
	struct cw_fault fault = {0};
	struct cw_registers caller = callers_registers(unwinder, module, row, &fault);
	uint64_t old_sp = unwinder->registers.values[processor->sp], sp = caller.values[processor->sp];

	if (fault.kind == CW_FAULT_UNSUPPORTED)
		return stop(unwinder, "%s", fault.what);
	if (cw_damage_note(&unwinder->stack->damage, "native stack", &fault))
		return false;

	/* A running function may have its return address in a register, and so nothing on the stack, as vfork does. */
	bool has_moved_up = sp > old_sp || (sp == old_sp && unwinder->was_interrupted);
	unwinder->registers = caller;
	unwinder->was_interrupted = unwinder->is_sp_a_bound = false;

	/* A handler may have run on a stack of its own, and what it interrupted may have been a call to 0. */
	if (row->is_signal_frame)
		return count_signal_frame(unwinder, cw_signal_context_at(module->dump, old_sp));

	bool is_outermost = !caller.values[processor->pc];
	if (is_outermost)
		return false;
	return has_moved_up || stop(unwinder, "the caller's frame is not above this one");
}

static const char *why_no_rules(struct unwinder *unwinder, struct cw_module *module)
{
	struct cw_arena *arena = &unwinder->stack->arena;

	if (!cw_module_file(module) && !cw_module_is_vdso(module))
		return cw_module_file_problem(module, arena);
	if (module->build_id && !cw_module_debug_file(module, NULL))
		return cw_arena_format(arena,
				       "%s does not say how to unwind this one; its debug file may (build id %s)",
				       module->path, module->build_id);
	return cw_arena_format(arena, "%s does not say how to unwind this one", module->path);
}

/* Where each frame is by convention linked to the next, that leads on. But code that has no rules may flout it too. */
static bool step_by_chain(struct unwinder *unwinder, struct cw_module *module)
{
	struct cw_registers caller;

	switch (cw_follow_chain(module, &unwinder->registers, unwinder->was_interrupted, &caller)) {
	case CW_CHAIN_ENDS:
		return false;
	case CW_CHAIN_BREAKS:
		return stop(unwinder, "%s", why_no_rules(unwinder, module));
	case CW_CHAIN_LEADS_ON:
		break;
	}

	if (!unwinder->has_used_chain)
		add_remark(unwinder, cw_arena_format(&unwinder->stack->arena,
						     "the next frame is a guess, from the chain of frames: %s",
						     why_no_rules(unwinder, module)));
	unwinder->has_used_chain = true;
	unwinder->registers = caller;
	unwinder->was_interrupted = false;
	unwinder->is_sp_a_bound = unwinder->processor->c.chain != unwinder->processor->sp;
	return true;
}

/* Whether the rules lead to a caller from here. They may need mending first. */
static bool adapt_rules(struct unwinder *unwinder, struct cw_unwind_row *row)
{
	const struct cw_processor *processor = unwinder->processor;
	bool is_link_intact = processor->link && unwinder->was_interrupted;
	if (!gives_value(&row->frame) || (row->return_address.kind == CW_RULE_SAME && !is_link_intact))
		return false;
	if (row->frame.kind != CW_RULE_REGISTER)
		return true;

	if (row->frame.from != processor->sp)
		return processor->c.chain != processor->sp || (row->frame.from < cw_numbered_count(processor) &&
							       cw_has_register(&unwinder->registers, row->frame.from));
	if (!unwinder->is_sp_a_bound)
		return true;

	/* The frame pointer is the address at which the one before it was saved, and the rules say where that is. */
	const struct cw_unwind_rule *saved = &row->registers[processor->fp];
	if (saved->kind != CW_RULE_FRAME || !saved->is_address)
		return false;
	cw_set_register(&unwinder->registers, processor->sp,
			unwinder->registers.values[processor->fp] - saved->offset - row->frame.offset);
	unwinder->current.registers.values[processor->sp] = unwinder->registers.values[processor->sp];
	unwinder->current.registers.known |= UINT64_C(1) << processor->sp;
	return true;
}

/* Nothing calls the program's entry point, and older C libraries give it no rules that say so. */
static bool is_at_entry_point(const struct cw_dump *dump, uint64_t instruction)
{
	enum { LONGEST_ENTRY_CODE = 48 };
	uint64_t entry;
	return cw_dump_auxv(dump, AT_ENTRY, &entry) && instruction - entry < LONGEST_ENTRY_CODE;
}

static enum cw_next_step take_return(void *context, const struct cw_future *future, const struct cw_landmark *landmark)
{
	struct unwinder *unwinder = context;
	if (landmark->kind != CW_AT_RETURN || !landmark->target)
		return CW_GIVE_UP;

	unwinder->registers = future->registers;
	cw_set_register(&unwinder->registers, unwinder->processor->pc, landmark->target);
	unwinder->was_interrupted = false;
	return CW_FOUND;
}

/* A function that is about to return needs no rules. Those that tell 32-bit code where it lies often have none. */
static bool step_by_return(struct unwinder *unwinder)
{
	struct cw_lookahead lookahead = {.dump = unwinder->runtime->dump, .budget = 2};
	struct cw_future now = {.lookahead = &lookahead, .registers = unwinder->registers};

	bool has_returned = unwinder->was_interrupted && cw_look_ahead(&now, take_return, unwinder);
	cw_lookahead_deinit(&lookahead);
	return has_returned;
}

/* Moves the registers to the caller. False at the end of the stack, or with a remark on why not. */
static bool step(struct unwinder *unwinder, struct cw_module *module, uint64_t instruction)
{
	const struct cw_processor *processor = unwinder->processor;
	struct cw_unwind_row row;

	if (cw_module_unwind_row(module, instruction, cw_numbered_count(processor), &row) &&
	    adapt_rules(unwinder, &row)) {
		unwinder->has_used_chain = false;
		return step_by_rules(unwinder, module, &row);
	}

	/* musl has no rules for the way back from a signal handler, but what the kernel pushed can be recognised. */
	uint64_t context = cw_signal_context_at(module->dump, unwinder->registers.values[processor->sp]);
	if (context)
		return step_out_of_signal(unwinder, context);
	if (step_by_return(unwinder))
		return true;

	return !is_at_entry_point(module->dump, instruction) && step_by_chain(unwinder, module);
}

/* False, having done nothing, unless the pc is known to be where a signal handler returns to. */
static bool step_over_signal_return(struct unwinder *unwinder, struct cw_frame frame, bool *has_caller)
{
	const struct cw_dump *dump = unwinder->runtime->dump;
	if (!cw_is_signal_return(dump, frame.pc))
		return false;

	uint64_t context = cw_signal_context_at(dump, frame.low);
	if (!context)
		return false;

	struct cw_module *module = cw_module_at(unwinder->runtime, frame.pc);
	frame.high = frame.low;
	frame.label = "return from a signal handler";
	frame.module = module ? module->name : NULL;
	if (module && cw_module_symbol_at(module, frame.pc))
		add_frames(unwinder, module, frame.pc, frame);
	else
		CW_PUSH(&unwinder->frames, frame);

	*has_caller = step_out_of_signal(unwinder, context);
	return true;
}

/* No instruction ran there, so the return address of the call that led to it is still where the call left it. */
static void step_over_wild_call(struct unwinder *unwinder, struct cw_frame frame)
{
	const struct cw_dump *dump = unwinder->runtime->dump;
	const struct cw_processor *processor = unwinder->processor;
	uint64_t *values = unwinder->registers.values;

	frame.label = cw_dump_segment_at(dump, frame.pc) ? "a jump to data" : "a jump to unmapped memory";
	CW_PUSH(&unwinder->frames, frame);

	if (processor->link) {
		values[processor->pc] = cw_without_signature(dump, values[processor->link]);
	} else {
		values[processor->pc] = cw_read_word(dump, frame.low, CW_IGNORE_FAULT);
		values[processor->sp] += dump->word_size;
	}
	unwinder->was_interrupted = false;
}

/* Rules say nothing of a register that a callee may overwrite, which thus seems to have kept its value. */
static struct cw_activation start_activation(const struct unwinder *unwinder, struct cw_module *module,
					     uint64_t instruction)
{
	struct cw_activation activation = {
		.frame_index = unwinder->frames.count - 1,
		.module = module,
		.pc = instruction - module->bias,
		.registers = unwinder->registers,
		.was_interrupted = unwinder->was_interrupted,
		.has_vectors = has_vectors(unwinder),
		.context = unwinder->context,
	};

	if (!unwinder->was_interrupted)
		activation.registers.known &= unwinder->processor->c.preserved;
	if (unwinder->is_sp_a_bound)
		activation.registers.known &= ~(UINT64_C(1) << unwinder->processor->sp);
	return activation;
}

/* Adds a frame, and moves to its caller. Code outside every module ends the run; the VM explains it if its frames
 * follow. */
static bool unwind_one(struct unwinder *unwinder, bool do_vm_frames_follow)
{
	const struct cw_processor *processor = unwinder->processor;
	const uint64_t *values = unwinder->registers.values;

	if (unwinder->frames.count + unwinder->stack->frames.count >= CW_LIMIT_FRAMES)
		return stop(unwinder, "more frames than the limit");

	struct cw_frame frame = machine_frame(unwinder);
	frame.pc = values[processor->pc];
	frame.low = values[processor->sp];

	bool has_caller;
	if (step_over_signal_return(unwinder, frame, &has_caller))
		return has_caller;

	/* A return address lies after the call, and so perhaps in the next function. */
	uint64_t instruction = unwinder->was_interrupted ? frame.pc : frame.pc - 1;
	struct cw_module *module = cw_module_at(unwinder->runtime, instruction);
	const struct cw_segment *segment = cw_dump_segment_at(unwinder->runtime->dump, frame.pc);
	bool is_data = segment && (segment->permissions & (CW_WRITE | CW_EXECUTE)) == CW_WRITE;
	if (unwinder->was_interrupted && (is_data || (!module && !segment))) {
		step_over_wild_call(unwinder, frame);
		return true;
	}
	if (!module)
		return !do_vm_frames_follow && stop(unwinder, "0x%" PRIx64 " is in no library", frame.pc);

	add_frames(unwinder, module, instruction, frame);
	size_t index = unwinder->frames.count - 1;
	unwinder->current = start_activation(unwinder, module, instruction);
	has_caller = step(unwinder, module, instruction);
	if (unwinder->activations)
		CW_PUSH(&unwinder->activations->list, unwinder->current);

	unwinder->frames.items[index].high = unwinder->was_interrupted ? frame.low : values[processor->sp];
	return has_caller;
}

static void unwind(struct unwinder *unwinder, bool do_vm_frames_follow)
{
	while (unwind_one(unwinder, do_vm_frames_follow))
		continue;
}

/* The VM's stub through which C calls Java links its frame to its caller's. */
static void start_at_entry(struct unwinder *unwinder, uint64_t frame)
{
	unwinder->registers = cw_leave_frame(unwinder->runtime->dump, frame);
	unwinder->was_interrupted = false;
	unwinder->is_sp_a_bound = false;
}

static void unwind_from_registers(struct unwinder *unwinder, const struct cw_thread *thread)
{
	/* The registers of a carrier belong to the virtual thread that it carries. */
	bool is_carrying = thread->partner && !thread->is_virtual;

	if (!unwinder->processor)
		add_remark(unwinder, "native frames cannot be unwound on this processor");
	else if (!is_carrying && cw_thread_registers(unwinder->runtime->dump, thread, true, &unwinder->registers))
		unwind(unwinder, unwinder->stack->frames.count > 0);
	else if (!is_carrying && !thread->is_virtual)
		add_file_remark(unwinder, unwinder->runtime->dump->path,
				"no native frames: the core has no registers for this thread");
}

/* `activations` may be NULL. */
static void add_machine_frames(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack,
			       struct cw_activations *activations)
{
	struct unwinder unwinder = {
		.runtime = runtime,
		.processor = cw_processor_of(runtime->dump),
		.thread = thread,
		.stack = stack,
		.was_interrupted = true,
		.activations = activations,
		.context = thread->context,
	};

	unwind_from_registers(&unwinder, thread);
	for (size_t i = 0; i < stack->frames.count; i++) {
		const struct cw_frame *frame = &stack->frames.items[i];

		CW_PUSH(&unwinder.frames, *frame);
		if (frame->machine_fp && unwinder.processor) {
			start_at_entry(&unwinder, frame->machine_fp);
			unwind(&unwinder, i + 1 < stack->frames.count);
		}
	}

	cw_table_deinit(&unwinder.met_modules);
	CW_VECTOR_DEINIT(&stack->frames);
	stack->frames.items = unwinder.frames.items;
	stack->frames.count = unwinder.frames.count;
	stack->frames.capacity = unwinder.frames.capacity;
}

void cw_stack_add_machine_frames(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack)
{
	add_machine_frames(runtime, thread, stack, NULL);
}

bool cw_unwind_function(struct cw_runtime *runtime, struct cw_registers *registers, bool was_running)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack remarks = {0};
	struct unwinder unwinder = {.runtime = runtime,
				    .processor = cw_processor_of(runtime->dump),
				    .thread = &(struct cw_thread){0},
				    .stack = &remarks,
				    .registers = *registers,
				    .was_interrupted = was_running};
	uint64_t instruction = registers->values[unwinder.processor->pc] - !was_running;
	struct cw_module *module = cw_module_at(runtime, instruction);

	struct cw_unwind_row row;
	bool has_caller =
		module && cw_module_unwind_row(module, instruction, cw_numbered_count(unwinder.processor), &row) &&
		!row.is_signal_frame && adapt_rules(&unwinder, &row) && step_by_rules(&unwinder, module, &row);

	*registers = unwinder.registers;
	registers->known &= unwinder.processor->c.preserved;
	CW_VECTOR_DEINIT(&unwinder.frames);
	return has_caller;
}

static void number_activations(const struct cw_stack *stack, struct cw_activations *activations)
{
	uint64_t index = 0, number = 0;

	CW_EACH (activation, &activations->list) {
		for (; index < activation->frame_index; index++)
			number += stack->frames.items[index].kind == CW_FRAME_MACHINE &&
				  !stack->frames.items[index].is_warning;
		activation->frame_number = number;
	}
}

void cw_stack_add_activations(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack,
			      struct cw_activations *activations)
{
	*activations = (struct cw_activations){.runtime = runtime, .thread = *thread};
	add_machine_frames(runtime, thread, stack, activations);
	number_activations(stack, activations);
}

void cw_activations_deinit(struct cw_activations *activations)
{
	CW_VECTOR_DEINIT(&activations->list);
	cw_table_deinit(&activations->callees);
	cw_table_deinit(&activations->frame_sizes);
}

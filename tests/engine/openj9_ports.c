/*
 * OpenJ9's compiled frames, stopped in each way and on each processor. There are cores of x86-64 alone. For the others,
 * what the JIT recorded of one's frames is rewritten as their JITs encode it, and must give the same stacks.
 */
#include <elf.h>

#include "base/scope.h"
#include "openj9/threads/compiled.h"
#include "support/what_if.h"
#include "types/builder.h"

enum { WORD = 8, NOWHERE = 0x1000 };

/* A thread of the healthy dump, taken back to when the compiled frame at `top` was its innermost. */
struct rewound {
	struct cw_thread thread;
	struct cw_stack stack;
	const struct cw_frame *top;
};

enum { X86_REGISTERS = 16, X86_PRESERVED = 8 };

static const struct machine {
	unsigned number;
	/* What the registers rbx and r9 to r15 become. */
	uint8_t preserved[X86_PRESERVED];
	const char *java_sp, *link;
	unsigned direct_call_glue, virtual_call_glue, recompilation_glue, data_glue; /* in words */
} x86_64 = {EM_X86_64, {1, 9, 10, 11, 12, 13, 14, 15}, "rsp", NULL, 1, 6, 13, 35},
  aarch64 = {EM_AARCH64, {21, 22, 23, 24, 25, 26, 27, 28}, "x20", "x30", 0, 8, 11, 29},
  ppc64le = {EM_PPC64, {16, 17, 18, 19, 20, 21, 22, 31}, "r14", "lr", 0, 8, 11, 33},
  /* It preserves only seven, and the last is seldom used. */
	s390x = {EM_S390, {6, 7, 8, 9, 10, 11, 12, 13}, "r5", "r14", 0, 3, 18, 16};

struct subject {
	const char *dump;
	const struct machine *machine;
};

static struct cw_session *healthy;
static const struct machine *machine;

static void patch_word(uint64_t addr, uint64_t value)
{
	patch_bytes(addr, &value, sizeof value);
}

static struct cw_ptr vm_thread_of(const struct cw_thread *thread)
{
	return cw_j9_ptr(healthy->runtime.vm, "J9VMThread", thread->addr);
}

static bool is_plain(const struct cw_thread *thread)
{
	return !thread->is_virtual && !thread->partner;
}

static uint32_t renumbered(uint32_t registers)
{
	uint32_t result = 0;
	for (size_t i = 0; i < X86_PRESERVED; i++)
		result |= (registers >> x86_64.preserved[i] & 1) << machine->preserved[i];
	return result;
}

static uint32_t translated_map(uint32_t bits)
{
	uint32_t registers = renumbered(bits), points_into_arrays = bits >> 31;
	if (machine != &ppc64le)
		return registers | points_into_arrays << 31;

	uint32_t result = points_into_arrays << 18;
	for (unsigned number = 0; number < 32; number++)
		result |= (registers >> number & 1) << (31 - number);
	return result;
}

static void translate_maps(struct cw_ptr metadata, uint64_t last_pc)
{
	const struct cw_j9 *j9 = healthy->runtime.vm;

	/* Each map says where it starts, which leads to the one before. */
	for (uint64_t start = unpatched(metadata, "startPC"), pc = last_pc; pc > start;) {
		struct cw_j9_stack_map map = cw_j9_stack_map_at(j9, metadata, pc, CW_IGNORE_FAULT);
		if (!map.full_map)
			return;

		uint32_t bits = translated_map(cw_read_uint(j9->dump, map.full_map + 10, 4, CW_IGNORE_FAULT));
		assert_in_range(unpatched(metadata, "endPC") - start, 1, UINT16_MAX - 1);
		patch_bytes(map.full_map + 10, &bits, sizeof bits);
		pc = start + cw_read_uint(j9->dump, map.full_map, 2, CW_IGNORE_FAULT);
	}
}

static struct cw_ptr metadata_at(uint64_t pc)
{
	const struct cw_j9 *j9 = healthy->runtime.vm;
	return cw_j9_ptr(j9, "J9JITExceptionTable", cw_j9_metadata_at(j9, pc, CW_IGNORE_FAULT));
}

static void translate_method(uint64_t pc)
{
	struct cw_ptr metadata = metadata_at(pc);
	uint64_t pushes = unpatched(metadata, "prologuePushes");
	uint32_t saved = pushes ? renumbered(unpatched(metadata, "registerSaveDescription")) : 0;
	uint32_t offset =
		(unpatched(metadata, "scalarTempSlots") + unpatched(metadata, "objectTempSlots") + pushes) * WORD;

	if (machine == &aarch64)
		patch(metadata, "registerSaveDescription", saved | offset);
	else if (machine == &ppc64le)
		patch(metadata, "registerSaveDescription", saved >> 15 | offset << 17);
	else
		patch(metadata, "registerSaveDescription", saved | offset << 16);
	patch(metadata, "prologuePushes", 0);
	translate_maps(metadata, pc);
}

static void translate_spill_area(struct cw_ptr storage)
{
	struct cw_ptr area = cw_ptr_follow(storage, "jitGlobalStorageBase");

	for (size_t i = 0; area.addr && i < X86_PRESERVED; i++)
		patch_word(area.addr + (uint64_t)machine->preserved[i] * WORD,
			   cw_ptr_word_at(area, (int64_t)x86_64.preserved[i] * WORD, CW_IGNORE_FAULT));
}

static void translate_thread(const struct cw_thread *thread)
{
	struct cw_stack stack = {0};
	cw_thread_stack(healthy->model, thread, false, &stack);
	CW_EACH (frame, &stack.frames)
		if (frame->is_compiled && !frame->is_inlined)
			translate_method(frame->pc);
	cw_stack_deinit(&stack);

	CW_WALK (entries, cw_ptr_follow(vm_thread_of(thread), "entryLocalStorage"), "oldEntryLocalStorage", NULL, NULL)
		translate_spill_area(entries.node);
}

static void begin(const struct subject *subject)
{
	healthy = what_if(subject->dump);
	machine = subject->machine;

	CW_EACH (thread, &cw_threads(healthy->model)->list)
		if (machine != &x86_64 && is_plain(thread))
			translate_thread(thread);
}

/* The type data has no room for longer names, so these two are changed once the copy is open. */
static struct cw_session *reopen(void)
{
	static const char *const old_names[X86_PRESERVED] = {"jit_rbx", "jit_r9",  "jit_r10", "jit_r11",
							     "jit_r12", "jit_r13", "jit_r14", "jit_r15"};
	struct cw_session *session = patched_session();
	struct cw_types *types = session->runtime.types;
	if (machine == &x86_64)
		return session;

	const struct cw_type *j2i_frame = cw_types_find(types, "J9SFJ2IFrame");
	struct cw_field *members[X86_PRESERVED];
	for (size_t i = 0; i < X86_PRESERVED; i++)
		members[i] = (struct cw_field *)cw_type_field(j2i_frame, old_names[i]);
	for (size_t i = 0; i < X86_PRESERVED; i++)
		members[i]->name = cw_arena_format(cw_types_arena(types), "jit_r%u", machine->preserved[i]);

	((struct cw_dump *)session->dump)->machine = machine->number;
	return session;
}

static void give_vm_access(const struct cw_thread *thread)
{
	patch(vm_thread_of(thread), "publicFlags", constant_named("J9_PUBLIC_FLAGS_VM_ACCESS"));
	patch(vm_thread_of(thread), "inNative", 0);
}

/* Does what the interpreter does when a method returns to compiled code. */
static void return_from_j2i_frame(const struct cw_thread *thread, uint64_t below)
{
	struct cw_ptr vm_thread = vm_thread_of(thread);
	uint64_t bp = cw_ptr_get(vm_thread, "j2iFrame", CW_IGNORE_FAULT);
	if (!bp || bp > below)
		return;

	struct cw_ptr frame = cw_ptr_subtract(cw_j9_ptr(healthy->runtime.vm, "J9SFJ2IFrame", bp + WORD), 1);
	struct cw_ptr from = cw_ptr_member(frame, "i2jState");
	struct cw_ptr to = cw_ptr_member(vm_thread, "entryLocalStorage->i2jState");
	for (uint64_t i = 0; i < cw_ptr_target_size(from); i += WORD)
		patch_word(to.addr + i, cw_ptr_word_at(from, (int64_t)i, CW_IGNORE_FAULT));
	patch(vm_thread, "j2iFrame", cw_ptr_get(frame, "previousJ2iFrame", CW_IGNORE_FAULT));
}

/* False if the thread has no compiled frame since C last called Java. */
static bool rewind_thread(const struct cw_thread *thread, struct rewound *rewound)
{
	*rewound = (struct rewound){.thread = *thread};
	cw_thread_stack(healthy->model, thread, true, &rewound->stack);

	CW_EACH (frame, &rewound->stack.frames) {
		if (strcmp(cw_or_empty(frame->label), "JNI call-in") == 0)
			break;
		if (frame->is_compiled && !frame->is_inlined) {
			rewound->top = frame;
			give_vm_access(thread);
			return_from_j2i_frame(thread, frame->low);
			return true;
		}
	}
	return false;
}

static void set_register(const struct cw_processor *processor, uint64_t context, const char *name, uint64_t value)
{
	for (unsigned i = 0; i < processor->register_count; i++) {
		if (strcmp(cw_or_empty(processor->registers[i].name), name) == 0) {
			patch_word(context + (uint64_t)processor->registers[i].in_context * WORD, value);
			return;
		}
	}
	fail_msg("there is no register %s", name);
}

/* Gives the thread registers, as a signal would, in the unused end of its stack. */
static void stop_linked(struct rewound *rewound, uint64_t pc, uint64_t sp, uint64_t link)
{
	struct cw_dump described = {.machine = machine->number, .word_size = WORD};
	const struct cw_processor *processor = cw_processor_of(&described);
	uint64_t context = rewound->thread.stack_low;

	for (unsigned i = 0; i < processor->register_count; i++)
		patch_word(context + (uint64_t)processor->registers[i].in_context * WORD, 0);
	set_register(processor, context, processor->registers[processor->pc].name, pc);
	set_register(processor, context, machine->java_sp, sp);
	if (machine->link)
		set_register(processor, context, machine->link, link);
	rewound->thread.context = context;
}

static void stop_at(struct rewound *rewound, uint64_t pc, uint64_t sp)
{
	stop_linked(rewound, pc, sp, NOWHERE);
}

static bool holds_reference(const struct cw_stack *stack, uint64_t value)
{
	CW_EACH (slot, &stack->slots)
		if (slot->value == value &&
		    (slot->holds == CW_VALUE_REFERENCE || slot->holds == CW_VALUE_POSSIBLE_REFERENCE))
			return true;
	return false;
}

/* What the healthy stack held from `sp` up is still held. */
static void assert_nothing_is_lost(const struct rewound *rewound, const struct cw_stack *stack, uint64_t sp)
{
	const struct cw_heap *heap = cw_heap(&healthy->runtime);

	CW_EACH (slot, &rewound->stack.slots) {
		bool is_in_range = slot->addr >= sp && slot->addr < rewound->thread.stack_high;
		if (is_in_range && slot->holds == CW_VALUE_REFERENCE && cw_heap_region_at(heap, slot->value))
			assert_true(holds_reference(stack, slot->value));
	}
}

enum outcome { EXACT, AFTER_GAP, WITHOUT_REGISTERS };

static void assert_walk(const struct rewound *rewound, uint64_t sp, enum outcome outcome)
{
	struct cw_stack stack = {0};
	cw_thread_stack(reopen()->model, &rewound->thread, true, &stack);
	assert_int_equal(stack.damage.count, outcome == WITHOUT_REGISTERS);
	assert_int_equal(stack.frames.items[0].is_gap, outcome != EXACT);

	/* From the outermost frame in. */
	const struct cw_frame *ours = stack.frames.items + stack.frames.count;
	const struct cw_frame *wanted = rewound->stack.frames.items + rewound->stack.frames.count;
	while (wanted > rewound->top) {
		assert_true(ours > stack.frames.items);
		ours--, wanted--;
		assert_int_equal(ours->method.addr, wanted->method.addr);
		if (wanted > rewound->top)
			assert_int_equal(ours->line, wanted->line);
	}
	while (outcome == EXACT && ours-- > stack.frames.items)
		assert_true(ours->is_inlined || !cw_frame_is_java(ours));

	assert_nothing_is_lost(rewound, &stack, sp);
	cw_stack_deinit(&stack);
}

/* Lays the frame of a helper of that kind below `sp`, as the VM does before it gives up its access. */
static void call_helper(struct rewound *rewound, const char *kind, uint64_t pc, uint64_t sp)
{
	const struct cw_j9 *j9 = healthy->runtime.vm;
	struct cw_ptr vm_thread = vm_thread_of(&rewound->thread);
	struct cw_ptr frame = cw_ptr_subtract(cw_j9_ptr(j9, "J9SFJITResolveFrame", sp), 1);

	patch(frame, "savedJITException", 0);
	patch(frame, "parmCount", 0);
	patch(frame, "specialFrameFlags", constant_named("J9_STACK_FLAGS_JIT_RESOLVE_FRAME") | constant_named(kind));
	patch(frame, "returnAddress", pc);
	patch(frame, "taggedRegularReturnSP", sp);

	patch(vm_thread, "sp", frame.addr);
	patch(vm_thread, "arg0EA", sp - WORD);
	patch(vm_thread, "pc", constant_named("J9SF_FRAME_TYPE_JIT_RESOLVE"));
	patch(vm_thread, "literals", 0);
	patch(vm_thread, "publicFlags", 0);
}

/* The arguments of a method with no frame yet. */
static void stop_before_frames_are_built(struct rewound *rewound)
{
	const struct cw_frame *top = rewound->top;
	uint64_t return_slot = top->high - WORD;

	/* Something is not resolved yet, and glue has pushed some words. */
	const struct {
		const char *kind;
		uint64_t words;
	} resolves[] = {
		{"J9_STACK_FLAGS_JIT_STATIC_METHOD_RESOLVE", machine->direct_call_glue},
		{"J9_STACK_FLAGS_JIT_INTERFACE_METHOD_RESOLVE", machine->virtual_call_glue},
		{"J9_STACK_FLAGS_JIT_RECOMPILATION_RESOLVE", machine->recompilation_glue},
		{"J9_STACK_FLAGS_JIT_DATA_RESOLVE", machine->data_glue},
	};
	for (size_t i = 0; i < CW_COUNT(resolves); i++) {
		call_helper(rewound, resolves[i].kind, top->pc, top->low - resolves[i].words * WORD);
		assert_walk(rewound, top->low, EXACT);
	}

	/* The method itself is checking for room, and does not count as a frame. */
	call_helper(rewound, "J9_STACK_FLAGS_JIT_STACK_OVERFLOW_RESOLVE_FRAME", top->pc, return_slot);
	rewound->top++;
	assert_walk(rewound, return_slot, EXACT);
}

/* It has pushed two words. */
static void stop_in_pushing_helper(struct rewound *rewound)
{
	const struct cw_frame *top = rewound->top;

	patch_word(top->low - WORD, top->pc);
	patch_word(top->low - (uint64_t)2 * WORD, NOWHERE);
	patch_word(top->low - (uint64_t)3 * WORD, top->pc);
	stop_at(rewound, NOWHERE, top->low - (uint64_t)3 * WORD);
	assert_walk(rewound, top->low, AFTER_GAP);
}

static unsigned ambiguous_count;

/* A caller's frame may be of such a size that a second stance fits. That must give a gap, and lose nothing. */
static void assert_exact_or_gap(const struct rewound *rewound, uint64_t sp)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(reopen()->model, &rewound->thread, true, &stack);

	if (stack.frames.items[0].is_gap) {
		assert_nothing_is_lost(rewound, &stack, sp);
		ambiguous_count++;
	} else {
		assert_walk(rewound, sp, EXACT);
	}
}

static void stop_with_link(struct rewound *rewound)
{
	const struct cw_frame *top = rewound->top;
	uint64_t return_address = cw_read_word(healthy->dump, top->high - WORD, CW_IGNORE_FAULT);

	/* At its first instruction; and on POWER, where a leaf never stores its return address. */
	patch_word(top->high - WORD, NOWHERE);
	stop_linked(rewound, top->pc - 1, top->high, return_address);
	assert_exact_or_gap(rewound, top->high);
	if (machine == &ppc64le) {
		stop_linked(rewound, top->pc - 1, top->low, return_address);
		assert_walk(rewound, top->low, EXACT);
	}
	patch_word(top->high - WORD, return_address);

	/* In glue that it has just called. */
	stop_linked(rewound, NOWHERE, top->low, top->pc);
	assert_walk(rewound, top->low, AFTER_GAP);
}

static void stop_in_each_way(struct rewound *rewound)
{
	const struct cw_frame *top = rewound->top;
	uint64_t return_slot = top->high - WORD;

	/* In the body; and in the prologue or at the return, where the frame is not there. */
	stop_at(rewound, top->pc - 1, top->low);
	assert_walk(rewound, top->low, EXACT);
	stop_at(rewound, top->pc - 1, return_slot);
	assert_walk(rewound, return_slot, EXACT);

	if (machine->link)
		stop_with_link(rewound);
	else
		stop_in_pushing_helper(rewound);

	/* In a quick helper, on the native stack, with the rest of the saved registers out of date. */
	patch(vm_thread_of(&rewound->thread), "sp", top->low);
	patch(vm_thread_of(&rewound->thread), "jitReturnAddress", top->pc);
	stop_at(rewound, NOWHERE,
		cw_ptr_get(vm_thread_of(&rewound->thread), "entryLocalStorage", CW_IGNORE_FAULT) - 512);
	assert_walk(rewound, top->low, AFTER_GAP);

	/* With no registers, and saved ones that lead nowhere. Its callee has stored the return address. */
	patch_word(top->low - WORD, top->pc);
	patch(vm_thread_of(&rewound->thread), "sp", top->low - WORD);
	patch(vm_thread_of(&rewound->thread), "pc", NOWHERE);
	patch(vm_thread_of(&rewound->thread), "jitReturnAddress", 0);
	rewound->thread.context = 0;
	assert_walk(rewound, top->low, WITHOUT_REGISTERS);
}

static void threads_stop_anywhere(void **state)
{
	begin(*state);
	const struct cw_j9 *j9 = healthy->runtime.vm;
	unsigned count = 0;
	ambiguous_count = 0;

	CW_EACH (thread, &cw_threads(healthy->model)->list) {
		bool is_writer = thread->os_id == cw_ptr_get(j9->ras, "tid", CW_IGNORE_FAULT);
		struct rewound rewound = {0};
		if (is_plain(thread) && !is_writer && rewind_thread(thread, &rewound)) {
			if (cw_processor_of(reopen()->dump))
				stop_in_each_way(&rewound);
			stop_before_frames_are_built(&rewound);
			count++;
		}
		cw_stack_deinit(&rewound.stack);
		if (rewound.top)
			begin(*state);
	}
	assert_true(ambiguous_count < count);
}

static const struct cw_frame_slot *next_reference(const struct cw_stack *stack, const struct cw_frame_slot *slot)
{
	for (; slot < stack->slots.items + stack->slots.count; slot++)
		if (slot->holds == CW_VALUE_REFERENCE)
			return slot;
	return NULL;
}

/* Returns how many of the references are in registers. */
static size_t assert_same_stack(const struct cw_stack *ours, const struct cw_stack *wanted)
{
	assert_int_equal(ours->damage.count, 0);
	assert_int_equal(ours->frames.count, wanted->frames.count);
	for (size_t i = 0; i < ours->frames.count; i++) {
		assert_int_equal(ours->frames.items[i].method.addr, wanted->frames.items[i].method.addr);
		assert_int_equal(ours->frames.items[i].line, wanted->frames.items[i].line);
	}

	size_t in_registers = 0;
	const struct cw_frame_slot *slot = next_reference(ours, ours->slots.items);
	CW_EACH (wanted_slot, &wanted->slots) {
		if (wanted_slot->holds != CW_VALUE_REFERENCE)
			continue;
		assert_non_null(slot);
		assert_int_equal(slot->value, wanted_slot->value);
		in_registers += slot->kind == CW_FRAME_REGISTER;
		slot = next_reference(ours, slot + 1);
	}
	assert_null(slot);
	return in_registers;
}

static void stacks_are_the_same(void **state)
{
	begin(*state);
	struct cw_session *session = reopen();
	size_t in_registers = 0;

	CW_EACH (thread, &cw_threads(healthy->model)->list) {
		struct cw_stack ours = {0}, wanted = {0};
		if (is_plain(thread)) {
			cw_thread_stack(healthy->model, thread, true, &wanted);
			cw_thread_stack(session->model, thread, true, &ours);
			in_registers += assert_same_stack(&ours, &wanted);
		}
		cw_stack_deinit(&ours);
		cw_stack_deinit(&wanted);
	}
	assert_int_not_equal(in_registers, 0);
	assert_non_null(strstr(answer_of(session, "summary").rows, "untested"));
}

/* The frames around it stay, and so does all that its own held. */
static void a_run_that_does_not_fit_is_a_gap(void **state)
{
	begin(*state);
	unsigned count = 0;

	CW_EACH (thread, &cw_threads(healthy->model)->list) {
		struct rewound whole = {.thread = *thread};
		cw_thread_stack(healthy->model, thread, true, &whole.stack);
		CW_EACH (frame, &whole.stack.frames)
			if (is_plain(thread) && frame->is_compiled && !frame->is_inlined)
				whole.top = frame;

		struct cw_stack stack = {0};
		if (whole.top) {
			patch_word(whole.top->high - WORD, whole.top->pc);
			cw_thread_stack(reopen()->model, thread, true, &stack);

			size_t gaps = 0;
			CW_EACH (frame, &stack.frames)
				gaps += frame->is_gap;
			assert_int_equal(gaps, 1);
			assert_int_equal(stack.damage.count, 1);
			assert_int_equal(stack.frames.items[stack.frames.count - 1].high, thread->stack_high);
			assert_nothing_is_lost(&whole, &stack, thread->stack_low);
			count++;
		}
		cw_stack_deinit(&stack);
		cw_stack_deinit(&whole.stack);
	}
	assert_int_not_equal(count, 0);
}

#define ON(test, dump, machine)                                                                                        \
	((struct CMUnitTest){#test " " dump " " #machine, test, .initial_state = &(struct subject){dump, &(machine)}})

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		ON(threads_stop_anywhere, "gencon", x86_64),
		ON(threads_stop_anywhere, "gencon", aarch64),
		ON(threads_stop_anywhere, "gencon", ppc64le),
		ON(threads_stop_anywhere, "gencon", s390x),
		ON(stacks_are_the_same, "gencon", aarch64),
		ON(stacks_are_the_same, "gencon", ppc64le),
		ON(stacks_are_the_same, "gencon", s390x),
		ON(a_run_that_does_not_fit_is_a_gap, "gencon", aarch64),
		ON(threads_stop_anywhere, "gencon-0.42", x86_64),
		ON(stacks_are_the_same, "gencon-0.42", ppc64le),
	};
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, what_if_end);
}

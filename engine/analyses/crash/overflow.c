#include "analyses/crash/overflow.h"

#include <signal.h>

#include "base/scope.h"
#include "dump/elf_image.h"
#include "native/modules.h"

/* A leaf function may use a little below the stack pointer, and a probe for the next frame rather more. */
enum { FARTHEST_PROBE = 16 << 10, WIDEST_GUARD = 128 << 10, LARGEST_SIGNAL_FRAME = 12 << 10, LARGEST_FRAME = 1 << 30 };

static bool is_writable(const struct cw_dump *dump, uint64_t addr)
{
	const struct cw_segment *segment = cw_dump_segment_at(dump, addr);
	return segment && segment->permissions & CW_WRITE;
}

/* The mapping that holds the thread's frames. A large frame may have left the stack pointer far below it. */
static const struct cw_segment *find_stack(const struct cw_dump *dump, const struct cw_verdict *verdict, uint64_t sp)
{
	const struct cw_frame *top = verdict->top_frame;
	if (top && top->high > sp && top->high - sp < LARGEST_FRAME && is_writable(dump, top->high))
		return cw_dump_segment_at(dump, top->high);

	const struct cw_segment *segment = cw_dump_segment_from(dump, sp);
	while (segment && !(segment->permissions & CW_WRITE) && segment->high - sp < WIDEST_GUARD)
		segment = cw_dump_segment_from(dump, segment->high);
	return segment && segment->permissions & CW_WRITE && segment->low < sp + WIDEST_GUARD ? segment : NULL;
}

static bool is_overflow(const struct cw_cause *cause, uint64_t sp, uint64_t stack_low)
{
	/* With no room for the frame of the JVM's handler, the kernel sends a signal of its own, with no address. */
	if (!cause->has_fault_address)
		return cause->signal_code == SI_KERNEL && sp < stack_low + LARGEST_SIGNAL_FRAME;
	return cause->fault_address < stack_low && cause->fault_address + FARTHEST_PROBE >= sp;
}

/* Never 0. A function that has no symbol goes by the place from which it calls. */
static uint64_t identity_of(struct cw_runtime *runtime, const struct cw_frame *frame)
{
	if (frame->method.addr)
		return frame->method.addr;

	struct cw_module *module = cw_module_at(runtime, frame->pc);
	const struct cw_symbol *symbol = module ? cw_module_symbol_at(module, frame->pc) : NULL;
	return CW_MAX(symbol ? symbol->low : frame->pc, 1);
}

static bool is_call(const struct cw_frame *frame)
{
	return !frame->is_warning && (cw_frame_is_java(frame) || frame->kind == CW_FRAME_MACHINE);
}

struct tally {
	const struct cw_frame *first, *second, *third;
	uint64_t count, bytes;
};

static void count_frame(struct tally *tally, const struct cw_frame *frame)
{
	const struct cw_frame **places[] = {&tally->first, &tally->second, &tally->third};
	if (tally->count < CW_COUNT(places))
		*places[tally->count] = frame;

	tally->count++;
	if (frame->low && frame->high > frame->low)
		tally->bytes += frame->high - frame->low;
}

/* Among the frames before the one at index `end`. */
static struct tally find_largest(struct cw_runtime *runtime, const struct cw_verdict *verdict, size_t end)
{
	CW_SCOPED(cw_table_deinit) struct cw_table tallies = {0};
	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	const struct tally *largest = &(struct tally){0};

	for (size_t i = verdict->first_frame; i < end; i++) {
		const struct cw_frame *frame = &verdict->stack.frames.items[i];
		if (!is_call(frame))
			continue;

		uint64_t identity = identity_of(runtime, frame);
		struct tally *tally = cw_table_get(&tallies, identity);
		if (!tally) {
			tally = cw_arena_alloc(&arena, 1, sizeof *tally);
			cw_table_put(&tallies, identity, tally);
		}
		count_frame(tally, frame);
		largest = tally->bytes > largest->bytes ? tally : largest;
	}
	return *largest;
}

/* HotSpot leaves native code about 80K (StackShadowPages). Code that takes more is at fault, however deep Java was. */
static struct tally find_culprit(struct cw_runtime *runtime, const struct cw_verdict *verdict)
{
	enum { NATIVE_SHARE = 64 << 10 };
	const struct cw_frame *java = verdict->top_java_frame;

	struct tally native =
		java ? find_largest(runtime, verdict, java - verdict->stack.frames.items) : (struct tally){0};
	return native.bytes >= NATIVE_SHARE ? native : find_largest(runtime, verdict, verdict->stack.frames.count);
}

/* The innermost frame is left aside, since it stopped wherever the room ran out. */
static void find_cycle(const struct tally *tally, struct cw_overflow *overflow)
{
	overflow->culprit = tally->third ? tally->second : tally->first;
	if (!tally->third)
		return;

	for (const struct cw_frame *frame = tally->third - 1; frame > tally->second; frame--) {
		if (is_call(frame) && overflow->through_count == CW_LONGEST_NAMED_CYCLE)
			overflow->has_longer_cycle = true;
		else if (is_call(frame))
			overflow->through[overflow->through_count++] = frame;
	}
}

/* On POWER one store both makes a frame and links it. If that faults, the stack pointer has not yet moved. */
static uint64_t size_of_unmade_frame(const struct cw_dump *dump, const struct cw_cause *cause,
				     const struct cw_registers *registers)
{
	const struct cw_processor *processor = cw_processor_of(dump);
	uint64_t size = registers->values[processor->sp] - cause->fault_address;
	struct cw_operation operation;
	if (processor->c.chain != processor->sp || !cause->has_fault_address || size >= LARGEST_FRAME ||
	    !processor->code.examine(dump, cause->fault_pc, registers, &operation))
		return 0;

	return operation.base_register == processor->registers[processor->sp].name ? size : 0;
}

bool cw_find_overflow(struct cw_runtime *runtime, const struct cw_verdict *verdict,
		      const struct cw_registers *registers, struct cw_overflow *overflow)
{
	const struct cw_dump *dump = runtime->dump;
	const struct cw_thread *thread = verdict->thread;
	if (verdict->cause.signal != SIGSEGV || verdict->cause.has_sender)
		return false;

	uint64_t sp = registers->values[cw_processor_of(dump)->sp];
	const struct cw_segment *stack = find_stack(dump, verdict, sp);
	if (!stack)
		return false;

	uint64_t unmade = size_of_unmade_frame(dump, &verdict->cause, registers);
	sp -= unmade;

	/*
	 * HotSpot opens its guard pages, which are part of the stack, before it reports that they were touched. And
	 * OpenJ9's cores call every mapping writable. So the bounds that the VM has recorded count too.
	 */
	uint64_t guard_size = CW_MAX(4 * CW_PAGE_BYTES, 3 * cw_page_size(dump));
	bool is_recorded = thread->stack_high && thread->native_stack_high > sp &&
			   thread->native_stack_low < sp + LARGEST_FRAME && thread->native_stack_low;
	uint64_t usable_low = is_recorded ? CW_MAX(stack->low, thread->native_stack_low + guard_size) : stack->low;
	if (!is_overflow(&verdict->cause, sp, usable_low))
		return false;

	struct tally largest = find_culprit(runtime, verdict);
	if (unmade > largest.bytes && verdict->top_frame)
		largest = (struct tally){.first = verdict->top_frame, .count = 1, .bytes = unmade};
	*overflow = (struct cw_overflow){.frame_count = largest.count, .bytes = largest.bytes};
	find_cycle(&largest, overflow);

	/* The first thread's stack is mapped only as far as it has been used. */
	if (is_recorded)
		overflow->stack_size = thread->native_stack_high - thread->native_stack_low;
	else if (sp + WIDEST_GUARD >= stack->low)
		overflow->stack_size = stack->high - stack->low;
	return true;
}

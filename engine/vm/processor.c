#include "vm/processor.h"

#include <elf.h>
#include <signal.h>

static const struct cw_processor
	processors[] =
		{
			{
				.machine = EM_X86_64,
				.register_count = 17,
				.pc = 16,
				.sp = 7,
				.fp = 6,
				.registers = {{"rax", 10, 18},
					      {"rdx", 12, 17},
					      {"rcx", 11, 19},
					      {"rbx", 5, 16},
					      {"rsi", 13, 14},
					      {"rdi", 14, 13},
					      {"rbp", 4, 15},
					      {"rsp", 19, 20},
					      {"r8", 9, 5},
					      {"r9", 8, 6},
					      {"r10", 7, 7},
					      {"r11", 6, 8},
					      {"r12", 3, 9},
					      {"r13", 2, 10},
					      {"r14", 1, 11},
					      {"r15", 0, 12},
					      {"rip", 16, 21}},
				.signal = {.marker_at = 184, .marker = 0x33, .siginfo_at = 304, .vectors_at = 224},
				.vectors = {{160, 16, 16}, {1408, 64, 20}},
				.j9 =
					{
						.registers = {0, 3, 2, 1, 5, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
						.register_count = 16,
						.preserved = 0xfe02,
						.resolve_slots = {0, 1, 1, 35, 6, 6, 6, 0, 0, 13},
						.data_resolve_registers_at = 16,
					},
				.hotspot = {.fp_number = 10, .arguments = 0x55014, .argument_count = 6},
			}};

const struct cw_processor *cw_processor_of(const struct cw_dump *dump)
{
	for (size_t i = 0; i < CW_COUNT(processors); i++)
		if (processors[i].machine == dump->machine && dump->word_size == 8)
			return &processors[i];
	return NULL;
}

bool cw_is_signal_context(const struct cw_dump *dump, uint64_t addr)
{
	const struct cw_processor *processor = cw_processor_of(dump);
	if (!processor ||
	    cw_read_uint(dump, addr + processor->signal.marker_at, 2, CW_IGNORE_FAULT) != processor->signal.marker)
		return false;
	uint64_t number = cw_read_uint(dump, addr + processor->signal.siginfo_at, 4, CW_IGNORE_FAULT);
	uint64_t sp = cw_read_word(dump, addr + processor->registers[processor->sp].in_context * dump->word_size,
				   CW_IGNORE_FAULT);
	return number < NSIG && cw_dump_segment_at(dump, sp);
}

bool cw_context_registers(const struct cw_dump *dump, uint64_t context, struct cw_registers *registers)
{
	const struct cw_processor *processor = cw_processor_of(dump);
	*registers = (struct cw_registers){0};
	for (unsigned i = 0; processor && i < processor->register_count; i++) {
		struct cw_fault fault = {0};
		registers->values[i] =
			cw_read_word(dump, context + processor->registers[i].in_context * dump->word_size, &fault);
		registers->known |= (uint64_t)!cw_failed(&fault) << i;
	}
	return registers->known;
}

static bool read_note_register(const struct cw_dump *dump, const struct cw_os_thread *saved, unsigned number,
			       uint64_t *value)
{
	size_t at = (size_t)cw_processor_of(dump)->registers[number].in_note * dump->word_size;
	if (at + dump->word_size > saved->registers_size)
		return false;
	*value = cw_load(saved->registers + at, dump->word_size, dump->swapped);
	return true;
}

const struct cw_os_thread *cw_thread_note(const struct cw_dump *dump, const struct cw_thread *thread)
{
	const struct cw_processor *processor = cw_processor_of(dump);
	for (size_t i = 0; i < dump->thread_count; i++)
		if (dump->threads[i].id == thread->os_id)
			return &dump->threads[i];
	/* A core taken from outside a container has the host's ids, and the VM knows only its own. */
	for (size_t i = 0; processor && i < dump->thread_count; i++) {
		uint64_t sp;
		if (read_note_register(dump, &dump->threads[i], processor->sp, &sp) && sp >= thread->native_stack_low &&
		    sp < thread->native_stack_high)
			return &dump->threads[i];
	}
	return NULL;
}

bool cw_thread_registers(const struct cw_dump *dump, const struct cw_thread *thread, bool at_fault,
			 struct cw_registers *registers)
{
	if (at_fault && thread->context)
		return cw_context_registers(dump, thread->context, registers);
	const struct cw_processor *processor = cw_processor_of(dump);
	const struct cw_os_thread *saved = cw_thread_note(dump, thread);
	*registers = (struct cw_registers){0};
	for (unsigned i = 0; saved && processor && i < processor->register_count; i++) {
		if (!read_note_register(dump, saved, i, &registers->values[i]))
			return false;
		registers->known |= UINT64_C(1) << i;
	}
	return registers->known;
}

size_t cw_thread_vector_words(const struct cw_dump *dump, const struct cw_thread *thread,
			      uint64_t words[CW_MOST_VECTOR_REGISTERS])
{
	const struct cw_processor *processor = cw_processor_of(dump);
	const struct cw_os_thread *note = cw_thread_note(dump, thread);
	if (!processor || !note)
		return 0;

	uint64_t at_fault =
		thread->context ? cw_read_word(dump, thread->context + processor->signal.vectors_at, CW_IGNORE_FAULT)
				: 0;
	size_t count = 0;
	for (const struct cw_vector_row *row = processor->vectors;
	     row < processor->vectors + CW_COUNT(processor->vectors); row++) {
		for (size_t i = 0; i < row->count; i++) {
			size_t offset = row->at + i * row->stride;
			if (at_fault)
				words[count++] = cw_read_word(dump, at_fault + offset, CW_IGNORE_FAULT);
			else if (offset + dump->word_size <= note->vectors_size)
				words[count++] = cw_load(note->vectors + offset, dump->word_size, dump->swapped);
		}
	}
	return count;
}

struct cw_figure cw_signal_name(int number)
{
	/* Linux's numbers, whatever this machine is. */
	static const char *const names[] = {
		[1] = "HUP",   [2] = "INT",   [3] = "QUIT",  [4] = "ILL",   [5] = "TRAP",  [6] = "ABRT",
		[7] = "BUS",   [8] = "FPE",   [9] = "KILL",  [10] = "USR1", [11] = "SEGV", [12] = "USR2",
		[13] = "PIPE", [15] = "TERM", [19] = "STOP", [24] = "XCPU", [25] = "XFSZ", [31] = "SYS"};
	struct cw_figure name;
	if ((unsigned)number < CW_COUNT(names) && names[number])
		snprintf(name.text, sizeof name.text, "SIG%s", names[number]);
	else
		snprintf(name.text, sizeof name.text, "signal %d", number);
	return name;
}

void cw_cause_read_signal(const struct cw_dump *dump, uint64_t siginfo, struct cw_cause *cause, struct cw_fault *fault)
{
	cause->signal = (int)cw_read_int(dump, siginfo, 4, fault);
	cause->fault_address = cw_read_word(dump, siginfo + CW_ALIGN_UP(12U, dump->word_size), fault);
	cause->has_fault_address =
		cw_signal_has_address(cause->signal, (int)cw_read_int(dump, siginfo + 8, 4, fault)) &&
		!cw_failed(fault);
}

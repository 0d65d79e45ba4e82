#include "runtime/processor.h"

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
				.context_words = 22,
				.j9 =
					{
						.registers = {0, 3, 2, 1, 5, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
						.register_count = 16,
						.preserved = 0xfe02,
						.resolve_slots = {0, 1, 1, 35, 6, 6, 6, 0, 0, 13},
						.data_resolve_registers_at = 16,
					},
				.hotspot = {.fp_number = 10,
					    .bytecode_register = 13,
					    .method_register = 3,
					    .return_pc = 1,
					    .sender_sp = -1,
					    .last_sp = -2,
					    .method = -3,
					    .first_optional = -4,
					    .call_wrapper = -6},
			}};

const struct cw_processor *cw_processor_of(const struct cw_dump *dump)
{
	for (size_t i = 0; i < CW_COUNT(processors); i++)
		if (processors[i].machine == dump->machine && dump->word_size == 8)
			return &processors[i];
	return NULL;
}

bool cw_thread_registers(const struct cw_dump *dump, const struct cw_thread *thread, bool at_fault,
			 struct cw_registers *registers)
{
	const struct cw_processor *processor = cw_processor_of(dump);
	const struct cw_os_thread *saved = NULL;
	for (size_t i = 0; i < dump->thread_count && !saved; i++)
		saved = dump->threads[i].id == thread->os_id ? &dump->threads[i] : NULL;
	*registers = (struct cw_registers){0};
	for (unsigned i = 0; processor && i < processor->register_count; i++) {
		const struct cw_register_place *place = &processor->registers[i];
		struct cw_fault fault = {0};
		if (at_fault && thread->context)
			registers->values[i] =
				cw_read_word(dump, thread->context + place->in_context * dump->word_size, &fault);
		else if (saved && (place->in_note + 1U) * dump->word_size <= saved->registers_size)
			registers->values[i] = cw_load(saved->registers + place->in_note * dump->word_size,
						       dump->word_size, dump->swapped);
		else
			return false;
		registers->known |= (uint64_t)!cw_failed(&fault) << i;
	}
	return registers->known;
}

void cw_cause_read_signal(const struct cw_dump *dump, uint64_t siginfo, struct cw_cause *cause, struct cw_fault *fault)
{
	int number = cause->signal = (int)cw_read_int(dump, siginfo, 4, fault);
	cause->fault_address = cw_read_word(dump, siginfo + CW_ALIGN_UP(12U, dump->word_size), fault);
	cause->has_fault_address = cw_read_int(dump, siginfo + 8, 4, fault) > 0 && !cw_failed(fault) &&
				   (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE);
}

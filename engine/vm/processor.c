#include "vm/processor.h"

#include <inttypes.h>
#include <signal.h>

const struct cw_processor *cw_processor_of(const struct cw_dump *dump)
{
	static const struct cw_processor *const processors[] = {&cw_x86_64, &cw_i386, &cw_aarch64, &cw_ppc64,
								&cw_s390x};

	for (size_t i = 0; i < CW_COUNT(processors); i++)
		if (processors[i]->machine == dump->machine && processors[i]->word_size == dump->word_size)
			return processors[i];
	return NULL;
}

void cw_load_register(const struct cw_dump *dump, struct cw_registers *registers, unsigned number, uint64_t addr)
{
	struct cw_fault fault = {0};
	uint64_t value = cw_read_word(dump, addr, &fault);

	if (!cw_failed(&fault))
		cw_set_register(registers, number, value);
}

/* A signature fills the bits that no address uses. The first stack lies at the top, and so tells which those are. */
uint64_t cw_without_signature(const struct cw_dump *dump, uint64_t addr)
{
	enum { FEWEST_BITS = 36 };
	const struct cw_processor *processor = cw_processor_of(dump);
	if (!processor || !processor->signs_returns || !dump->segment_count)
		return addr;

	uint64_t highest = (dump->segments[dump->segment_count - 1].high - 1) | UINT64_C(1) << (FEWEST_BITS - 1);
	return addr & UINT64_MAX >> __builtin_clzll(highest);
}

static uint64_t read_context_register(const struct cw_dump *dump, uint64_t context, unsigned number,
				      struct cw_fault *fault)
{
	uint64_t index = cw_processor_of(dump)->registers[number].in_context;
	return cw_read_word(dump, context + index * dump->word_size, fault);
}

bool cw_is_signal_context(const struct cw_dump *dump, uint64_t addr)
{
	const struct cw_processor *processor = cw_processor_of(dump);
	if (!processor || !processor->signal.is_context(dump, addr))
		return false;

	uint64_t signal = cw_read_uint(dump, processor->signal.siginfo_of(dump, addr), 4, CW_IGNORE_FAULT);
	uint64_t sp = read_context_register(dump, addr, processor->sp, CW_IGNORE_FAULT);
	return signal < NSIG && cw_dump_segment_at(dump, sp);
}

uint64_t cw_signal_context_at(const struct cw_dump *dump, uint64_t sp)
{
	const struct cw_processor *processor = cw_processor_of(dump);
	uint64_t context = processor ? processor->signal.context_at(dump, sp) : 0;

	return cw_is_signal_context(dump, context) ? context : 0;
}

bool cw_is_signal_return(const struct cw_dump *dump, uint64_t pc)
{
	const struct cw_processor *processor = cw_processor_of(dump);

	return processor && processor->signal.is_return && processor->signal.is_return(dump, pc);
}

bool cw_context_registers(const struct cw_dump *dump, uint64_t context, struct cw_registers *registers)
{
	const struct cw_processor *processor = cw_processor_of(dump);
	*registers = (struct cw_registers){0};

	for (unsigned i = 0; processor && i < processor->register_count; i++) {
		struct cw_fault fault = {0};
		registers->values[i] = read_context_register(dump, context, i, &fault);
		if (!cw_failed(&fault))
			registers->known |= UINT64_C(1) << i;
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

static bool is_on_stack_of(const struct cw_dump *dump, const struct cw_os_thread *saved, const struct cw_thread *thread)
{
	const struct cw_processor *processor = cw_processor_of(dump);
	uint64_t sp;

	if (!processor || !read_note_register(dump, saved, processor->sp, &sp))
		return false;
	return sp >= thread->native_stack_low && sp < thread->native_stack_high;
}

const struct cw_os_thread *cw_thread_note(const struct cw_dump *dump, const struct cw_thread *thread)
{
	for (size_t i = 0; i < dump->thread_count; i++)
		if (dump->threads[i].id == thread->os_id)
			return &dump->threads[i];

	/* A core taken from outside a container has the host's ids, and the VM knows only its own. */
	for (size_t i = 0; i < dump->thread_count; i++)
		if (is_on_stack_of(dump, &dump->threads[i], thread))
			return &dump->threads[i];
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
	if (!processor || !saved)
		return false;

	for (unsigned i = 0; i < processor->register_count; i++) {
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

	/* If a signal stopped the thread, the note has the handler's registers, and the context has those wanted. */
	uint64_t at_fault = 0;
	if (thread->context)
		at_fault = processor->signal.vectors_of(dump, thread->context);

	size_t count = 0;
	for (const struct cw_vector_row *row = processor->vectors;
	     row < processor->vectors + CW_COUNT(processor->vectors); row++) {
		for (size_t i = 0; i < row->count; i++) {
			size_t offset = row->at + i * row->stride;
			if (at_fault)
				words[count++] = cw_read_uint(dump, at_fault + offset, sizeof *words, CW_IGNORE_FAULT);
			else if (offset + sizeof *words <= note->vectors_size)
				words[count++] = cw_load(note->vectors + offset, sizeof *words, dump->swapped);
		}
	}
	return count;
}

bool cw_thread_vector_word(const struct cw_dump *dump, const struct cw_thread *thread, uint64_t number, uint64_t *word)
{
	const struct cw_processor *processor = cw_processor_of(dump);
	uint64_t words[CW_MOST_VECTOR_REGISTERS];
	if (!processor || number - processor->c.first_vector >= processor->vectors[0].count)
		return false;

	uint64_t index = number - processor->c.first_vector;
	index = processor->c.vector_order ? processor->c.vector_order[index] : index;
	if (index >= cw_thread_vector_words(dump, thread, words))
		return false;

	*word = words[index];
	return true;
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

static void set_signal_code(struct cw_cause *cause, int code)
{
	cause->has_signal_code = true;
	cause->signal_code = code;
	cause->has_fault_address = cw_signal_has_address(cause->signal, code);
	cause->has_sender = code == SI_USER || code == SI_TKILL || code == SI_QUEUE;
}

/*
 * A siginfo_t starts with three ints: the number, an error and a code. Then, aligned, comes either the address or the
 * sender's process and user (sigaction(2)).
 */
void cw_cause_read_signal(const struct cw_dump *dump, uint64_t siginfo, struct cw_cause *cause, struct cw_fault *fault)
{
	enum { INT_SIZE = 4, CODE_AT = 2 * INT_SIZE };
	uint64_t details = siginfo + CW_ALIGN_UP(3U * INT_SIZE, dump->word_size);

	cause->signal = (int)cw_read_int(dump, siginfo, INT_SIZE, fault);
	cause->fault_address = cw_read_word(dump, details, fault);
	cause->sender_pid = cw_read_uint(dump, details, INT_SIZE, fault);
	cause->sender_uid = cw_read_uint(dump, details + INT_SIZE, INT_SIZE, fault);
	int code = (int)cw_read_int(dump, siginfo + CODE_AT, INT_SIZE, fault);

	if (!cw_failed(fault))
		set_signal_code(cause, code);
}

void cw_cause_take_core_signal(const struct cw_dump *dump, struct cw_cause *cause)
{
	cause->signal = dump->signal;
	cause->fault_address = dump->fault_address;
	cause->sender_pid = dump->sender_pid;
	cause->sender_uid = dump->sender_uid;

	if (dump->has_signal_code)
		set_signal_code(cause, dump->signal_code);
}

static void find_exact_address(const struct cw_dump *dump, unsigned granule, struct cw_cause *cause)
{
	struct cw_registers registers;
	struct cw_operation operation = {0};
	struct cw_thread thread = {.os_id = dump->thread_count ? dump->threads[0].id : 0, .context = cause->context};
	bool is_examined = cw_thread_registers(dump, &thread, true, &registers) &&
			   cw_processor_of(dump)->code.examine(dump, cause->fault_pc, &registers, &operation);

	if (operation.has_address && operation.address - cause->fault_address < granule)
		cause->fault_address = operation.address;
	else if (cause->fault_pc - cause->fault_address < granule && !operation.has_address)
		cause->fault_address = cause->fault_pc;
	else if (!is_examined || !operation.has_address)
		cw_facts_add(&cause->evidence, "fault_page", NULL,
			     "this processor gives only the page: the address is from 0x%" PRIx64 " to 0x%" PRIx64,
			     cause->fault_address, cause->fault_address + granule - 1);
}

void cw_cause_make_exact(const struct cw_dump *dump, struct cw_cause *cause)
{
	const struct cw_processor *processor = cw_processor_of(dump);
	if (!processor || !cause->has_fault_address)
		return;

	/* For these two, the address is that of the instruction. */
	if (cause->signal == SIGILL || cause->signal == SIGFPE) {
		if (cause->fault_pc - cause->fault_address <= processor->code.longest)
			cause->fault_pc = cause->fault_address;
	} else if (processor->signal.fault_granule && cause->fault_address % processor->signal.fault_granule == 0) {
		find_exact_address(dump, processor->signal.fault_granule, cause);
	}
}

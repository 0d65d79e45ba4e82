/* Messages that were printed just before an abort, and are still in memory. */
#include "analyses/crash/last_words.h"
#include "dump/elf_image.h"
#include "dump/scan.h"
#include "native/modules.h"
#include "vm/processor.h"

enum { LONGEST_MESSAGE = 2048 };

/* NULL unless there is a line of text at `addr`. A longer one is cut. */
static const char *read_message(const struct cw_dump *dump, uint64_t addr, struct cw_arena *arena)
{
	enum { SHORTEST_MESSAGE = 4 };
	char bytes[LONGEST_MESSAGE];
	cw_read(dump, addr, bytes, sizeof bytes, CW_IGNORE_FAULT);

	size_t length = strnlen(bytes, sizeof bytes);
	while (length && bytes[length - 1] == '\n')
		length--;
	for (size_t i = 0; i < length; i++) {
		bool is_control = (uint8_t)bytes[i] < ' ' && bytes[i] != '\n' && bytes[i] != '\t';
		if (is_control || (i < SHORTEST_MESSAGE && (uint8_t)bytes[i] > '~'))
			return NULL;
	}
	return length < SHORTEST_MESSAGE ? NULL : cw_arena_copy_bytes(arena, bytes, length);
}

/* An abort_msg_s has pages of its own, and starts with their size (__libc_message, in sysdeps/posix/libc_fatal.c). */
static struct cw_last_words read_abort_message(const struct cw_dump *dump, uint64_t addr, struct cw_arena *arena)
{
	enum { SIZE_BYTES = 4, MOST_BYTES = 1 << 16 };
	if (!addr || addr % CW_PAGE_BYTES)
		return (struct cw_last_words){0};

	uint64_t size = cw_read_uint(dump, addr, SIZE_BYTES, CW_IGNORE_FAULT);
	if (!size || size % CW_PAGE_BYTES || size > MOST_BYTES)
		return (struct cw_last_words){0};
	return (struct cw_last_words){.text = read_message(dump, addr + SIZE_BYTES, arena), .addr = addr + SIZE_BYTES};
}

static struct cw_module *find_libc(struct cw_runtime *runtime)
{
	CW_EACH (module, &cw_modules(runtime)->list)
		if (cw_starts_with((*module)->name, "libc.so") || cw_starts_with((*module)->name, "libc-2"))
			return *module;

	uint64_t entry;
	return cw_dump_auxv(runtime->dump, AT_ENTRY, &entry) ? cw_module_at(runtime, entry) : NULL;
}

struct cw_last_words cw_libc_message(struct cw_runtime *runtime, struct cw_arena *arena)
{
	enum { MOST_DATA = 1 << 20 };
	const struct cw_dump *dump = runtime->dump;
	struct cw_module *libc = find_libc(runtime);
	if (!libc)
		return (struct cw_last_words){0};

	/* Even a stripped library exports it. */
	const struct cw_symbol *pointer = cw_module_symbol_named(libc, "__abort_msg");
	if (pointer)
		return read_abort_message(dump, cw_read_word(dump, pointer->low, CW_IGNORE_FAULT), arena);

	/* With no file, or in a stripped static program, it is the one variable that points to such a thing. */
	struct cw_window window = {0};
	for (uint64_t at = CW_ALIGN_UP(libc->data_low, dump->word_size);
	     at < libc->high && at - libc->data_low < MOST_DATA; at += dump->word_size) {
		uint64_t value = cw_window_uint(dump, &window, at, dump->word_size, CW_IGNORE_FAULT);
		struct cw_last_words words = read_abort_message(dump, value, arena);
		if (words.text)
			return words;
	}
	return (struct cw_last_words){0};
}

void cw_stack_above(const struct cw_verdict *verdict, const struct cw_frame *frame, uint64_t *low, uint64_t *high)
{
	enum { MOST_BYTES = 1 << 16 };
	*low = verdict->top_frame ? verdict->top_frame->low : 0;
	*high = frame && *low && frame->low > *low ? CW_MIN(frame->low, *low + MOST_BYTES) : *low;
}

/* HotSpot formats the line in a buffer on the stack (jni_FatalError, in prims/jni.cpp), which later calls may spare. */
static struct cw_last_words find_printed_line(const struct cw_dump *dump, uint64_t sp, uint64_t high,
					      struct cw_arena *arena)
{
	enum { DEEPEST_BUFFER = 1 << 14 };
	static const char start[] = "FATAL ERROR in native method: ";
	struct cw_pattern pattern = {.bytes = (const uint8_t *)start, .size = strlen(start), .alignment = 1};
	uint64_t found;

	if (sp < DEEPEST_BUFFER || !cw_scan_first(dump, &pattern, sp - DEEPEST_BUFFER, high, &found))
		return (struct cw_last_words){0};
	return (struct cw_last_words){.text = read_message(dump, found + pattern.size, arena),
				      .addr = found + pattern.size};
}

struct argument_search {
	struct cw_runtime *runtime;
	const struct cw_frame *caller;
	const struct cw_thread *thread;
	struct cw_arena *arena;
	struct cw_last_words found;
	bool is_ambiguous;
};

/* The caller's text lies in its own library, in its part of the stack, or in memory that it allocated. */
static void try_argument(struct argument_search *search, uint64_t addr)
{
	const struct cw_module *module = cw_module_at(search->runtime, addr);
	bool is_of_another = module && module != cw_module_at(search->runtime, search->caller->pc - 1);
	bool is_dead = addr >= search->thread->native_stack_low && addr < search->caller->low;
	const char *text = is_of_another || is_dead ? NULL : read_message(search->runtime->dump, addr, search->arena);
	if (!text || addr == search->found.addr || addr == search->caller->pc)
		return;

	search->is_ambiguous = search->found.text;
	search->found = (struct cw_last_words){.text = text, .addr = addr, .is_guess = true};
}

struct cw_last_words cw_jni_message(struct cw_runtime *runtime, const struct cw_verdict *verdict,
				    const struct cw_crash_site *site, struct cw_arena *arena)
{
	const struct cw_dump *dump = runtime->dump;
	uint64_t low, high;
	cw_stack_above(verdict, site->vm_caller ? site->vm_caller : verdict->top_java_frame, &low, &high);
	struct cw_last_words printed = find_printed_line(dump, low, high, arena);
	struct cw_registers registers;
	if (printed.text || !site->vm_caller || !cw_thread_registers(dump, verdict->thread, true, &registers))
		return printed;

	/* The argument itself may still be in a register that calls preserve, or where one of them saved that. */
	struct argument_search search = {runtime, site->vm_caller, verdict->thread, arena};
	for (unsigned i = 0; i < cw_processor_of(dump)->register_count; i++)
		try_argument(&search, registers.values[i]);
	for (uint64_t at = low; at < high && !search.found.text; at += dump->word_size)
		try_argument(&search, cw_read_word(dump, at, CW_IGNORE_FAULT));
	return search.is_ambiguous ? (struct cw_last_words){0} : search.found;
}

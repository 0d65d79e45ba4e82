/* The notes of a Linux core. Their layouts are the kernel's, from elfcore.h, and depend only on the word size. */
#include <elf.h>
#include <signal.h>

#include "base/limits.h"
#include "dump/private.h"

struct note {
	const uint8_t *bytes;
	uint64_t size;
};

static uint64_t number_at(const struct cw_dump *dump, struct note note, uint64_t offset, unsigned size)
{
	return cw_load(note.bytes + offset, size, dump->swapped);
}

static bool read_status(struct cw_dump *dump, struct note note)
{
	uint64_t word = dump->word_size, id_at = 16 + 2 * word, registers_at = id_at + 16 + 8 * word;
	if (note.size < registers_at + word || dump->thread_count == CW_LIMIT_THREADS)
		return false;
	size_t count = dump->thread_count++;
	if (!(count & (count - 1)))
		dump->threads = cw_resize(dump->threads, count ? 2 * count : 1, sizeof *dump->threads);
	dump->threads[count] = (struct cw_os_thread){
		.id = number_at(dump, note, id_at, 4),
		.signal = (int)number_at(dump, note, 12, 2),
		.registers = note.bytes + registers_at,
		.registers_size = note.size - registers_at - word,
	};
	if (!count && !dump->signal)
		dump->signal = dump->threads[0].signal;
	return true;
}

static const char *text_at(struct cw_dump *dump, const uint8_t *bytes, size_t most)
{
	size_t length = strnlen((const char *)bytes, most);
	while (length && bytes[length - 1] == ' ')
		length--;
	return cw_arena_copy_bytes(&dump->private->arena, bytes, length);
}

static bool read_process(struct cw_dump *dump, struct note note)
{
	/* The width of user ids varies between processors, so count from the end. */
	enum { IDS = 16, PROGRAM = 16, ARGUMENTS = 80 };
	if (note.size < IDS + PROGRAM + ARGUMENTS)
		return false;
	uint64_t program_at = note.size - ARGUMENTS - PROGRAM;
	dump->pid = number_at(dump, note, program_at - IDS, 4);
	dump->program = text_at(dump, note.bytes + program_at, PROGRAM);
	dump->arguments = text_at(dump, note.bytes + program_at + PROGRAM, ARGUMENTS);
	return true;
}

bool cw_signal_has_address(int number, int code)
{
	return code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE);
}

static bool read_signal(struct cw_dump *dump, struct note note)
{
	uint64_t address_at = dump->word_size == 8 ? 16 : 12;
	if (note.size < address_at + dump->word_size)
		return false;
	if (dump->thread_count > 1)
		return true; /* gdb writes one for each thread, and the first is the one that stopped */
	dump->signal = (int)number_at(dump, note, 0, 4);
	dump->signal_code = (int)number_at(dump, note, 8, 4);
	dump->has_fault_address = cw_signal_has_address(dump->signal, dump->signal_code);
	dump->fault_address = number_at(dump, note, address_at, dump->word_size);
	return true;
}

static bool read_files(struct cw_dump *dump, struct note note)
{
	unsigned word = dump->word_size;
	if (note.size < 2 * word)
		return false;
	uint64_t count = number_at(dump, note, 0, word), page = number_at(dump, note, word, word);
	if (count > (note.size - 2 * word) / (3 * word) || count > CW_LIMIT_SEGMENTS)
		return false;
	uint64_t name_at = (2 + 3 * count) * word;
	const char *path = "";
	for (uint64_t i = 0; i < count; i++) {
		const char *name = (const char *)note.bytes + name_at, *end = memchr(name, 0, note.size - name_at);
		if (!end)
			return false;
		name_at += end - name + 1;
		if (strcmp(path, name) != 0)
			path = cw_arena_copy(&dump->private->arena, name);
		uint64_t at = (2 + 3 * i) * word;
		CW_PUSH(&dump->private->file_ranges,
			(struct cw_file_range){number_at(dump, note, at, word), number_at(dump, note, at + word, word),
					       number_at(dump, note, at + 2 * word, word) * page, path});
	}
	return true;
}

static bool read_note(struct cw_dump *dump, uint64_t type, struct note note)
{
	switch (type) {
	case NT_PRSTATUS:
		return read_status(dump, note);
	case NT_PRPSINFO:
		return read_process(dump, note);
	case NT_SIGINFO:
		return read_signal(dump, note);
	case NT_FILE:
		return read_files(dump, note);
	case NT_AUXV:
		dump->auxv = note.bytes;
		dump->auxv_size = note.size;
		return true;
	default:
		return true;
	}
}

void cw_core_read_notes(struct cw_dump *dump, const uint8_t *notes, uint64_t size)
{
	struct note all = {notes, size};
	for (uint64_t at = 0; at + 12 <= size;) {
		uint64_t name_size = number_at(dump, all, at, 4), body_size = number_at(dump, all, at + 4, 4);
		uint64_t body_at = at + 12 + CW_ALIGN_UP(name_size, 4);
		bool fits = body_at + body_size <= size;
		bool is_ours = fits && name_size == 5 && memcmp(notes + at + 12, "CORE", 5) == 0;
		if (!fits || (is_ours && !read_note(dump, number_at(dump, all, at + 8, 4),
						    (struct note){notes + body_at, body_size})))
			cw_damage_note(&dump->damage, "core notes",
				       &(struct cw_fault){CW_FAULT_CORRUPT, notes + at - dump->private->core->bytes,
							  "the note at this file offset"});
		if (!name_size && !body_size)
			return;
		at = body_at + CW_ALIGN_UP(body_size, 4);
	}
}

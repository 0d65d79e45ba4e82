/*
 * The notes of a Linux core, which fill_note_info in the kernel's fs/binfmt_elf.c writes. Their layouts depend only on
 * the word size; <sys/procfs.h> has those of elf_prstatus and elf_prpsinfo.
 */
#include <elf.h>
#include <signal.h>

#include "base/limits.h"
#include "dump/capture_notes.h"
#include "dump/private.h"

struct note {
	const uint8_t *bytes;
	uint64_t size;
};

static uint64_t number_at(const struct cw_dump *dump, struct note note, uint64_t offset, unsigned size)
{
	return cw_load(note.bytes + offset, size, dump->swapped);
}

/* elf_prstatus: three ints of siginfo, the signal, two signal masks, four ids, four times, the registers, a flag. */
static bool read_thread(struct cw_dump *dump, struct note note)
{
	enum { SIGNAL_AT = 12, MASKS_AT = 16, IDS_SIZE = 16 };
	uint64_t word = dump->word_size;
	uint64_t id_at = MASKS_AT + 2 * word;
	uint64_t registers_at = id_at + IDS_SIZE + 4 * (2 * word);

	if (note.size < registers_at + word || dump->thread_count == CW_LIMIT_THREADS)
		return false;

	struct cw_os_thread thread = {
		.id = number_at(dump, note, id_at, 4),
		.signal = (int)number_at(dump, note, SIGNAL_AT, 2),
		.registers = note.bytes + registers_at,
		.registers_size = note.size - registers_at - word,
	};
	if (!dump->thread_count && !dump->signal)
		dump->signal = thread.signal;

	dump->threads = cw_dump_grow_list(dump, dump->threads, dump->thread_count, &dump->private->thread_capacity,
					  sizeof thread);
	if (!dump->private->lacks_memory)
		dump->threads[dump->thread_count++] = thread;
	return true;
}

static const char *copy_trimmed(struct cw_dump *dump, const uint8_t *bytes, size_t most)
{
	size_t length = strnlen((const char *)bytes, most);

	while (length && bytes[length - 1] == ' ')
		length--;
	return cw_arena_copy_bytes(&dump->private->arena, bytes, length);
}

/* elf_prpsinfo ends with four ids, the program and its arguments. What precedes them varies between processors. */
static bool read_process(struct cw_dump *dump, struct note note)
{
	enum { IDS_SIZE = 16, PROGRAM_SIZE = 16, ARGUMENTS_SIZE = 80 };

	if (note.size < IDS_SIZE + PROGRAM_SIZE + ARGUMENTS_SIZE)
		return false;

	uint64_t program_at = note.size - ARGUMENTS_SIZE - PROGRAM_SIZE;
	dump->pid = number_at(dump, note, program_at - IDS_SIZE, 4);
	dump->program = copy_trimmed(dump, note.bytes + program_at, PROGRAM_SIZE);
	dump->arguments = copy_trimmed(dump, note.bytes + program_at + PROGRAM_SIZE, ARGUMENTS_SIZE);
	return true;
}

bool cw_signal_has_address(int number, int code)
{
	/* With SI_KERNEL, as for a general protection fault, the processor gave no address, and si_addr is 0. */
	bool is_from_kernel = code > 0 && code != SI_KERNEL;
	bool is_fault = number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE;

	return is_from_kernel && is_fault;
}

/* siginfo_t (<asm-generic/siginfo.h>): the number, an errno and the code, and then a union that is word-aligned. */
static bool read_signal(struct cw_dump *dump, struct note note)
{
	enum { NUMBER_AT = 0, CODE_AT = 8 };
	uint64_t address_at = CW_ALIGN_UP(CODE_AT + 4U, dump->word_size);

	if (note.size < address_at + 8)
		return false;
	/* gdb writes one for each thread, and the first is the one that stopped. */
	if (dump->thread_count > 1)
		return true;

	dump->signal = (int)number_at(dump, note, NUMBER_AT, 4);
	dump->signal_code = (int)number_at(dump, note, CODE_AT, 4);
	dump->has_fault_address = cw_signal_has_address(dump->signal, dump->signal_code);
	dump->fault_address = number_at(dump, note, address_at, dump->word_size);
	dump->has_signal_code = true;
	dump->sender_pid = number_at(dump, note, address_at, 4);
	dump->sender_uid = number_at(dump, note, address_at + 4, 4);
	return true;
}

void cw_core_add_file_range(struct cw_dump *dump, struct cw_file_range range)
{
	__auto_type ranges = &dump->private->file_ranges;

	ranges->items = cw_dump_grow_list(dump, ranges->items, ranges->count, &ranges->capacity, sizeof range);
	if (!dump->private->lacks_memory)
		ranges->items[ranges->count++] = range;
}

/* fill_files_note: a count and a page size; a start, an end and a page number for each mapping; then their paths. */
static bool read_files(struct cw_dump *dump, struct note note)
{
	enum { LONGEST_PATH = 1 << 16 };
	unsigned word = dump->word_size;
	uint64_t entries_at = 2 * word, entry_size = 3 * word;

	if (note.size < entries_at)
		return false;

	uint64_t count = number_at(dump, note, 0, word), page_size = number_at(dump, note, word, word);
	if (count > (note.size - entries_at) / entry_size || count > CW_LIMIT_SEGMENTS)
		return false;

	uint64_t path_at = entries_at + count * entry_size;
	const char *path = "";
	for (uint64_t i = 0; i < count; i++) {
		uint64_t entry = entries_at + i * entry_size;
		const char *own_path = (const char *)note.bytes + path_at;
		const char *end = memchr(own_path, 0, CW_MIN(note.size - path_at, LONGEST_PATH));

		if (!end)
			return false;
		path_at += end - own_path + 1;

		if (strcmp(path, own_path) != 0)
			path = cw_arena_copy(&dump->private->arena, own_path);
		cw_core_add_file_range(dump,
				       (struct cw_file_range){
					       .low = number_at(dump, note, entry, word),
					       .high = number_at(dump, note, entry + word, word),
					       .offset = number_at(dump, note, entry + 2 * word, word) * page_size,
					       .path = path,
				       });
	}
	return true;
}

/* These follow their thread's NT_PRSTATUS. The extended state starts as the plain one does. */
static bool read_vectors(struct cw_dump *dump, struct note note)
{
	struct cw_os_thread *thread = dump->thread_count ? &dump->threads[dump->thread_count - 1] : NULL;

	if (thread && note.size > thread->vectors_size) {
		thread->vectors = note.bytes;
		thread->vectors_size = note.size;
	}
	return true;
}

/* False if the note is too short for its type. */
static bool read_note(struct cw_dump *dump, uint64_t type, struct note note)
{
	switch (type) {
	case NT_PRSTATUS:
		return read_thread(dump, note);
	case NT_FPREGSET:
		return read_vectors(dump, note);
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

/* Each note is a header, its owner's name and a body, all padded to 4 bytes (gABI, "Note Section"). */
void cw_core_read_notes(struct cw_dump *dump, const uint8_t *notes, uint64_t size)
{
	static const char owner[] = "CORE", kernel[] = "LINUX", ours[] = CW_CAPTURE_NOTE_OWNER;
	struct note all = {notes, size};

	for (uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
		uint64_t name_size = number_at(dump, all, at + offsetof(Elf64_Nhdr, n_namesz), 4);
		uint64_t body_size = number_at(dump, all, at + offsetof(Elf64_Nhdr, n_descsz), 4);
		uint64_t type = number_at(dump, all, at + offsetof(Elf64_Nhdr, n_type), 4);
		uint64_t name_at = at + sizeof(Elf64_Nhdr), body_at = name_at + CW_ALIGN_UP(name_size, 4);

		bool is_sound = body_at + body_size <= size;
		if (is_sound && name_size == sizeof owner && memcmp(notes + name_at, owner, sizeof owner) == 0)
			is_sound = read_note(dump, type, (struct note){notes + body_at, body_size});
		else if (is_sound && (type == NT_X86_XSTATE || type == NT_PRXFPREG) && name_size == sizeof kernel)
			read_vectors(dump, (struct note){notes + body_at, body_size});
		else if (is_sound && name_size == sizeof ours && memcmp(notes + name_at, ours, sizeof ours) == 0)
			is_sound = cw_core_read_capture_note(dump, type, notes + body_at, body_size);

		if (!is_sound) {
			uint64_t offset = notes + at - dump->private->core->bytes;

			cw_damage_note(&dump->damage, "core notes",
				       &(struct cw_fault){CW_FAULT_CORRUPT, offset, "the note at this file offset"});
		}

		bool is_padding = !name_size && !body_size;
		if (is_padding)
			return;
		at = body_at + CW_ALIGN_UP(body_size, 4);
	}
}

bool cw_dump_auxv(const struct cw_dump *dump, uint64_t tag, uint64_t *value)
{
	struct note vector = {dump->auxv, dump->auxv_size};
	unsigned word = dump->word_size;

	for (size_t at = 0; at + 2 * word <= vector.size; at += 2 * word) {
		if (number_at(dump, vector, at, word) == tag) {
			*value = number_at(dump, vector, at + word, word);
			return true;
		}
	}
	return false;
}

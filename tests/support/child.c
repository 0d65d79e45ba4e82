#include "child.h"

#include <dirent.h>
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/procfs.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "recording.h"

enum { MOST_MAPPINGS = 8192, PAGES_AT_ONCE = 4096 };

#ifdef __x86_64__
enum { VECTOR_NOTE = NT_X86_XSTATE };
#else
enum { VECTOR_NOTE = NT_PRFPREG };
#endif

/* Bits of an entry in /proc/PID/pagemap. */
#define IS_PRESENT (UINT64_C(1) << 63)
#define IS_SWAPPED (UINT64_C(1) << 62)
#define IS_FROM_FILE (UINT64_C(1) << 61)

struct mapping {
	uint64_t low, high, offset;
	char permissions[5];
	char path[512]; /* empty unless a file is mapped */
};

static pid_t child, traced;
static long traced_notes_at;
static Elf64_Ehdr program;		       /* only as far as both classes agree */
static Elf64_Phdr segments[MOST_MAPPINGS + 1]; /* of the last core: the notes, and one for each mapping */
static struct mapping mappings[MOST_MAPPINGS];
static size_t mapping_count;
static char *mapped_core; /* the one that is kept up to date */
static size_t core_size;

bool is_child_narrow(void)
{
	if (!program.e_machine) {
		int file = open_about_child("exe");
		if (read(file, &program, sizeof program) != sizeof program)
			err(1, "reading the program");
		close(file);
	}
	return program.e_ident[EI_CLASS] == ELFCLASS32;
}

int open_about_child(const char *name)
{
	char path[64];
	snprintf(path, sizeof path, "/proc/%d/%s", child, name);
	int file = open(path, O_RDONLY);
	if (file < 0)
		err(1, "%s", path);
	return file;
}

static void read_mappings(void)
{
	FILE *maps = fdopen(open_about_child("maps"), "r");
	char line[PATH_MAX];
	for (mapping_count = 0; fgets(line, sizeof line, maps);) {
		if (mapping_count == MOST_MAPPINGS)
			errx(1, "too many mappings");
		if (strstr(line, "[v") && !strstr(line, "[vdso]"))
			continue; /* the kernel's own pages, which cannot be read */

		struct mapping *mapping = &mappings[mapping_count++];
		char *at = line;
		*mapping = (struct mapping){.low = strtoull(at, &at, 16)};
		mapping->high = strtoull(at + 1, &at, 16);
		memcpy(mapping->permissions, at + 1, 4);
		mapping->offset = strtoull(at + 6, &at, 16);

		const char *path = strchr(at, '/');
		if (path)
			snprintf(mapping->path, sizeof mapping->path, "%.*s", (int)strcspn(path, "\n"), path);
	}
	fclose(maps);
}

static void add_note(FILE *notes, unsigned type, const void *bytes, size_t size)
{
	static const char owners[][8] = {"CORE", "LINUX"}, padding[4];
	const char *owner = owners[type == NT_X86_XSTATE];
	fwrite(&(Elf64_Nhdr){.n_namesz = strlen(owner) + 1, .n_descsz = size, .n_type = type}, sizeof(Elf64_Nhdr), 1,
	       notes);
	fwrite(owner, sizeof *owners, 1, notes);
	fwrite(bytes, 1, size, notes);
	fwrite(padding, 1, -size % 4, notes);
}

static void add_registers(FILE *notes, pid_t thread)
{
	static char vectors[4 * PAGE];
	struct elf_prstatus status = {.pr_pid = thread};
	struct iovec general = {status.pr_reg, sizeof status.pr_reg}, extended = {vectors, sizeof vectors};

	if (ptrace(PTRACE_GETREGSET, thread, (void *)NT_PRSTATUS, &general))
		return;

	struct {
		uint32_t signals[6], id, ids_and_times[11], registers[17], has_floats;
	} narrow = {.id = thread};
	memcpy(narrow.registers, status.pr_reg, sizeof narrow.registers);
	if (is_child_narrow())
		add_note(notes, NT_PRSTATUS, &narrow, sizeof narrow);
	else
		add_note(notes, NT_PRSTATUS, &status, sizeof status);

	if (!ptrace(PTRACE_GETREGSET, thread, (void *)VECTOR_NOTE, &extended))
		add_note(notes, VECTOR_NOTE, vectors, extended.iov_len);
}

bool trace_thread(pid_t thread)
{
	if (ptrace(PTRACE_SEIZE, thread, NULL, NULL))
		return false;
	if (waitpid(thread, NULL, __WALL) != thread)
		err(1, "waiting for thread %d", thread);
	return true;
}

/* It may be traced already, or be exiting. One that is let go again returns to the stop that SIGSTOP put it in. */
static void add_thread(FILE *notes, pid_t thread)
{
	bool is_borrowed = trace_thread(thread);

	if (thread == traced)
		traced_notes_at = ftell(notes);
	add_registers(notes, thread);
	if (is_borrowed)
		ptrace(PTRACE_DETACH, thread, NULL, NULL);
}

static void add_threads(FILE *notes)
{
	DIR *tasks = fdopendir(open_about_child("task"));
	for (const struct dirent *task; (task = readdir(tasks));)
		if (task->d_name[0] != '.')
			add_thread(notes, (pid_t)strtol(task->d_name, NULL, 10));
	closedir(tasks);
	if (!ftell(notes))
		errx(77, "ptrace is not allowed here");
}

static void add_process(FILE *notes)
{
	struct elf_prpsinfo process = {.pr_pid = child, .pr_fname = "java", .pr_psargs = "java"};
	add_note(notes, NT_PRPSINFO, &process, sizeof process);

	char vector[PAGE];
	int file = open_about_child("auxv");
	ssize_t size = read(file, vector, sizeof vector);
	add_note(notes, NT_AUXV, vector, size > 0 ? size : 0);
	close(file);
}

/* The byte order is little-endian. */
static void add_words(FILE *note, const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		fwrite(&words[i], is_child_narrow() ? 4 : 8, 1, note);
}

static void add_files(FILE *notes)
{
	char *bytes;
	size_t size;
	FILE *note = open_memstream(&bytes, &size);
	uint64_t count = 0;
	for (size_t i = 0; i < mapping_count; i++)
		count += *mappings[i].path != 0;
	add_words(note, (uint64_t[]){count, PAGE}, 2);

	for (const struct mapping *mapping = mappings; mapping < mappings + mapping_count; mapping++)
		if (*mapping->path)
			add_words(note, (uint64_t[]){mapping->low, mapping->high, mapping->offset / PAGE}, 3);
	for (const struct mapping *mapping = mappings; mapping < mappings + mapping_count; mapping++)
		if (*mapping->path)
			fwrite(mapping->path, strlen(mapping->path) + 1, 1, note);

	fclose(note);
	add_note(notes, NT_FILE, bytes, size);
	free(bytes);
}

struct copier {
	int pagemap, memory, core;
	uint64_t entries[PAGES_AT_ONCE];
};

/* Returns how many entries it read. */
static size_t read_pagemap(struct copier *copier, uint64_t low, uint64_t high)
{
	size_t count = (high - low) / PAGE < PAGES_AT_ONCE ? (high - low) / PAGE : PAGES_AT_ONCE;
	if (pread(copier->pagemap, copier->entries, count * 8, (off_t)(low / PAGE * 8)) != (ssize_t)(count * 8))
		err(1, "pagemap");
	return count;
}

static bool differs_from_file(struct copier *copier, const struct mapping *mapping)
{
	for (uint64_t at = mapping->low; at < mapping->high;) {
		size_t count = read_pagemap(copier, at, mapping->high);
		for (size_t i = 0; i < count; i++)
			if ((copier->entries[i] & (IS_PRESENT | IS_SWAPPED)) && !(copier->entries[i] & IS_FROM_FILE))
				return true;
		at += count * PAGE;
	}
	return false;
}

static uint64_t bytes_to_save(struct copier *copier, const struct mapping *mapping)
{
	if (mapping->permissions[0] != 'r')
		return 0;
	bool is_shared_memory = mapping->permissions[1] == 'w' && mapping->permissions[3] == 's';
	if (!*mapping->path || is_shared_memory || differs_from_file(copier, mapping))
		return mapping->high - mapping->low;
	return mapping->offset ? 0 : PAGE; /* an ELF header tells which build the file must be */
}

static void copy_bytes(const struct copier *copier, uint64_t from, uint64_t size, uint64_t to)
{
	static char bytes[64 * PAGE];
	for (uint64_t done = 0; done < size; done += sizeof bytes) {
		size_t wanted = size - done < sizeof bytes ? size - done : sizeof bytes;
		ssize_t count = pread(copier->memory, bytes, wanted, (off_t)(from + done));
		if (count > 0 && pwrite(copier->core, bytes, count, (off_t)(to + done)) != count)
			err(1, "writing the core");
	}
}

static void copy_touched_pages(struct copier *copier, const Elf64_Phdr *segment)
{
	for (uint64_t done = 0; done < segment->p_filesz;) {
		size_t count = read_pagemap(copier, segment->p_vaddr + done, segment->p_vaddr + segment->p_filesz);
		for (size_t first = 0, end; first < count; first = end + 1) {
			for (end = first; end < count && (copier->entries[end] & (IS_PRESENT | IS_SWAPPED));)
				end++;
			uint64_t offset = done + first * PAGE;
			copy_bytes(copier, segment->p_vaddr + offset, (end - first) * PAGE, segment->p_offset + offset);
		}
		done += count * PAGE;
	}
}

static Elf64_Phdr save_mapping(struct copier *copier, const struct mapping *mapping, uint64_t offset)
{
	Elf64_Phdr segment = {
		.p_type = PT_LOAD,
		.p_flags = (mapping->permissions[0] == 'r' ? PF_R : 0) | (mapping->permissions[1] == 'w' ? PF_W : 0) |
			   (mapping->permissions[2] == 'x' ? PF_X : 0),
		.p_offset = offset,
		.p_vaddr = mapping->low,
		.p_filesz = bytes_to_save(copier, mapping),
		.p_memsz = mapping->high - mapping->low,
		.p_align = PAGE,
	};
	if (*mapping->path)
		copy_bytes(copier, segment.p_vaddr, segment.p_filesz, offset);
	else
		copy_touched_pages(copier, &segment);
	return segment;
}

/* The core is for the same processor as the program. */
static Elf64_Ehdr core_header(size_t segment_count)
{
	Elf64_Ehdr header = {.e_type = ET_CORE,
			     .e_machine = program.e_machine,
			     .e_version = EV_CURRENT,
			     .e_phoff = sizeof header,
			     .e_ehsize = sizeof header,
			     .e_phentsize = sizeof(Elf64_Phdr),
			     .e_phnum = segment_count};
	memcpy(header.e_ident, program.e_ident, EI_NIDENT);
	return header;
}

/* The 32-bit header and table are smaller, so they fit in the room of the others. */
static void narrow_front(int core, const Elf64_Ehdr *wide)
{
	static Elf32_Phdr table[MOST_MAPPINGS + 1];
	Elf32_Ehdr header = {.e_type = wide->e_type,
			     .e_machine = wide->e_machine,
			     .e_version = wide->e_version,
			     .e_phoff = sizeof header,
			     .e_ehsize = sizeof header,
			     .e_phentsize = sizeof *table,
			     .e_phnum = wide->e_phnum};
	memcpy(header.e_ident, wide->e_ident, EI_NIDENT);

	for (size_t i = 0; i < header.e_phnum; i++) {
		const Elf64_Phdr *from = &segments[i];
		table[i] = (Elf32_Phdr){from->p_type,	from->p_offset, from->p_vaddr, 0,
					from->p_filesz, from->p_memsz,	from->p_flags, from->p_align};
	}
	struct iovec front[] = {{&header, sizeof header}, {table, header.e_phnum * sizeof *table}};
	if (pwritev(core, front, 2, 0) < 0)
		err(1, "writing the core");
}

void write_core(const char *path)
{
	read_mappings();

	char *note_bytes;
	size_t note_size;
	FILE *notes = open_memstream(&note_bytes, &note_size);
	add_threads(notes);
	add_process(notes);
	add_files(notes);
	fclose(notes);

	struct copier copier = {.pagemap = open_about_child("pagemap"),
				.memory = open_about_child("mem"),
				.core = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600)};
	if (copier.core < 0)
		err(1, "%s", path);
	Elf64_Ehdr header = core_header(mapping_count + 1);
	size_t table_size = header.e_phnum * sizeof *segments;
	segments[0] = (Elf64_Phdr){.p_type = PT_NOTE, .p_offset = sizeof header + table_size, .p_filesz = note_size};
	uint64_t end = (segments[0].p_offset + note_size + PAGE - 1) / PAGE * PAGE;
	for (size_t i = 0; i < mapping_count; i++) {
		segments[i + 1] = save_mapping(&copier, &mappings[i], end);
		end += segments[i + 1].p_filesz;
	}

	struct iovec front[] = {{&header, sizeof header}, {segments, table_size}, {note_bytes, note_size}};
	if (writev(copier.core, front, 3) < 0 || ftruncate(copier.core, (off_t)end))
		err(1, "%s", path);
	if (is_child_narrow())
		narrow_front(copier.core, &header);
	free(note_bytes);
	close(copier.pagemap);
	close(copier.memory);
	close(copier.core);
}

/* Writing only what differs leaves the file's other pages clean. */
static void change_core(uint64_t offset, const char *bytes, size_t size)
{
	if (memcmp(mapped_core + offset, bytes, size) == 0)
		return;
	memcpy(mapped_core + offset, bytes, size);
	record(offset, bytes, size);
}

static void refresh_pages(uint64_t offset, uint64_t addr, size_t size)
{
	static char bytes[64 * PAGE];

	for (size_t done = 0; done < size; done += sizeof bytes) {
		size_t wanted = size - done < sizeof bytes ? size - done : sizeof bytes;
		// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process
		struct iovec local = {bytes, wanted}, remote = {(void *)(addr + done), wanted};
		ssize_t count = process_vm_readv(child, &local, 1, &remote, 1, 0);

		for (ssize_t at = 0; at < count; at += PAGE)
			change_core(offset + done + at, bytes + at, PAGE);
	}
}

static void refresh_segment(struct copier *copier, const Elf64_Phdr *segment)
{
	for (uint64_t done = 0; done < segment->p_filesz;) {
		size_t count = read_pagemap(copier, segment->p_vaddr + done, segment->p_vaddr + segment->p_filesz);
		for (size_t first = 0, end; first < count; first = end + 1) {
			for (end = first; end < count && (copier->entries[end] & (IS_PRESENT | IS_SWAPPED));)
				end++;
			uint64_t offset = done + first * PAGE;
			refresh_pages(segment->p_offset + offset, segment->p_vaddr + offset, (end - first) * PAGE);
		}
		done += count * PAGE;
	}
}

static bool has_same_mappings(void)
{
	size_t count = mapping_count;
	read_mappings();

	for (size_t i = 0; i < count && count == mapping_count; i++)
		if (mappings[i].low != segments[i + 1].p_vaddr ||
		    mappings[i].high - mappings[i].low != segments[i + 1].p_memsz)
			return false;
	return count == mapping_count;
}

/* Writes the whole core, and maps it. */
static void map_new_core(const char *path)
{
	if (mapped_core)
		munmap(mapped_core, core_size);
	unlink(path);
	write_core(path);

	int file = open(path, O_RDWR);
	core_size = (size_t)lseek(file, 0, SEEK_END);
	mapped_core = mmap(NULL, core_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (mapped_core == MAP_FAILED)
		err(1, "%s", path);

	record(RECORD_NEW_CORE, &(uint64_t){core_size}, sizeof(uint64_t));
	for (off_t data, hole = 0; (data = lseek(file, hole, SEEK_DATA)) >= 0;) {
		hole = lseek(file, data, SEEK_HOLE);
		record(data, mapped_core + data, hole - data);
	}
	close(file);
}

static void refresh_registers(void)
{
	char *note_bytes;
	size_t note_size;
	FILE *notes = open_memstream(&note_bytes, &note_size);
	add_registers(notes, traced);
	fclose(notes);
	change_core(segments[0].p_offset + traced_notes_at, note_bytes, note_size);
	free(note_bytes);
}

void refresh_core(const char *path, pid_t thread)
{
	traced = thread;
	if (!mapped_core || !has_same_mappings()) {
		map_new_core(path);
		return;
	}

	struct copier copier = {.pagemap = open_about_child("pagemap")};
	for (const Elf64_Phdr *segment = segments + 1; segment <= segments + mapping_count; segment++)
		if (segment->p_flags & PF_W)
			refresh_segment(&copier, segment);
	close(copier.pagemap);
	refresh_registers();
}

void refresh_pages_of_core(const uint64_t *pages, size_t count)
{
	for (size_t i = 0; i < count; i++)
		for (const Elf64_Phdr *segment = segments + 1; segment <= segments + mapping_count; segment++)
			if (pages[i] - segment->p_vaddr < segment->p_filesz)
				refresh_pages(segment->p_offset + pages[i] - segment->p_vaddr, pages[i], PAGE);
	refresh_registers();
}

static long milliseconds_used(void)
{
	clockid_t clock;
	struct timespec used;
	if (waitpid(child, NULL, WNOHANG) || clock_getcpuclockid(child, &clock) || clock_gettime(clock, &used))
		errx(1, "the program has ended");
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

/* Processor time measures how far the program gets, however busy the machine is. */
void run_for(long milliseconds)
{
	enum { MOST_NAPS = 5000 }; /* an idle program would never get there */
	long until = milliseconds_used() + milliseconds;
	kill(child, SIGCONT);
	for (int naps = 0; naps < MOST_NAPS && milliseconds_used() < until; naps++)
		usleep(1000);

	int status;
	kill(child, SIGSTOP);
	if (waitpid(child, &status, WUNTRACED) != child || !WIFSTOPPED(status))
		errx(1, "the program has ended");
}

pid_t start_child(char **arguments, int input, int output)
{
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(input, STDIN_FILENO);
		dup2(output, STDOUT_FILENO);
		execvp(arguments[0], arguments);
		err(1, "%s", arguments[0]);
	}
	return child;
}

void end_child(void)
{
	kill(child, SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0)
		continue;
}

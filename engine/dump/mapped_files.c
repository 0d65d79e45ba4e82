#include <errno.h>

#include "base/text.h"
#include "dump/elf_file.h"
#include "dump/elf_image.h"
#include "dump/private.h"

/* The kernel adds this to the path of a file that was deleted, or replaced by another. */
static char *copy_without_deleted_mark(const char *path)
{
	static const char mark[] = " (deleted)";
	char *copy = cw_copy(path);

	if (cw_ends_with(copy, mark))
		copy[strlen(copy) - strlen(mark)] = '\0';
	return copy;
}

/* Tries the places that the user gave: the archive that held the core, and the sysroot. */
static bool find_given_file(const struct cw_dump *dump, const char *path, cw_try_path *try_path, void *context)
{
	CW_SCOPED_MEMORY char *wanted = copy_without_deleted_mark(path);
	const char *sysroot = dump->settings->sysroot;

	CW_EACH (member, &dump->private->unpacked.members)
		if (strcmp(cw_base_name(member->name), cw_base_name(wanted)) == 0 && try_path(context, member->path))
			return true;

	/* Every tail of the path is tried, so that the sysroot may be a whole root, a JDK or a flat folder. */
	for (const char *tail = wanted; sysroot && tail && *tail; tail = strchr(tail + 1, '/')) {
		bool needs_slash = *tail != '/';
		int root_length = (int)strlen(sysroot) - cw_ends_with(sysroot, "/");
		CW_SCOPED_MEMORY char *candidate =
			cw_new_string("%.*s%s%s", root_length, sysroot, needs_slash ? "/" : "", tail);

		if (try_path(context, candidate))
			return true;
	}
	return false;
}

bool cw_dump_find_file(const struct cw_dump *dump, const char *path, cw_try_path *try_path, void *context)
{
	CW_SCOPED_MEMORY char *wanted = copy_without_deleted_mark(path);

	return find_given_file(dump, path, try_path, context) || cw_find_in_own_root(dump, wanted, try_path, context) ||
	       try_path(context, wanted);
}

struct search {
	const struct cw_dump *dump;
	struct cw_mapped_file *file;
	/* NULL if the candidate will do; else why not. */
	const char *(*object_to)(const struct search *search, const struct cw_mapping *candidate);
	const uint8_t *start; /* the bytes that the file starts with, where they are known */
	size_t start_size;
};

static const char *object_to_start(const struct search *search, const struct cw_mapping *candidate)
{
	bool is_same = candidate->size >= search->start_size &&
		       memcmp(candidate->bytes, search->start, search->start_size) == 0;

	return is_same ? NULL : "it is another file";
}

/* Of the ELF header, what follows e_phoff is passed over: stripping a file moves its section headers. */
static const char *object_to_first_page(const struct search *search, const struct cw_mapping *candidate)
{
	size_t header_size = CW_ELF_SIZE(search->dump, Ehdr);
	size_t fixed_size =
		search->dump->word_size == 8 ? offsetof(Elf64_Ehdr, e_shoff) : offsetof(Elf32_Ehdr, e_shoff);
	size_t page_size = CW_MIN(candidate->size, CW_PAGE_BYTES);

	if (page_size < CW_PAGE_BYTES / 2)
		return "it is cut short";

	bool is_same =
		memcmp(candidate->bytes, search->start, fixed_size) == 0 &&
		memcmp(candidate->bytes + header_size, search->start + header_size, page_size - header_size) == 0;
	return is_same ? NULL : "it is another build";
}

static bool maps_file_at(const struct search *search, uint64_t addr, uint64_t offset)
{
	const struct cw_segment *segment = cw_dump_segment_at(search->dump, addr);

	return segment && segment->path && strcmp(segment->path, search->file->path) == 0 &&
	       segment->path_offset + (addr - segment->low) == offset;
}

/* All that can be checked with no page in the core: that loading the candidate would give the process's mappings. */
static const char *object_to_layout(const struct search *search, const struct cw_mapping *candidate)
{
	CW_SCOPED_ELF Elf *elf = cw_elf_open(candidate);
	GElf_Phdr entry;
	uint64_t bias = 0;
	bool has_bias = false;

	for (int i = 0; gelf_getphdr(elf, i, &entry); i++) {
		if (entry.p_type != PT_LOAD || !entry.p_filesz)
			continue;
		if (!has_bias)
			bias = search->file->start->low - cw_page_of(entry.p_vaddr);
		has_bias = true;

		uint64_t addr = bias + entry.p_vaddr, last = entry.p_filesz - 1;
		bool is_mapped = maps_file_at(search, addr, entry.p_offset) &&
				 maps_file_at(search, addr + last, entry.p_offset + last);

		/* Code has permissions of its own, and so starts a mapping, on a page of up to p_align bytes. */
		uint64_t into_mapping = is_mapped ? addr - cw_dump_segment_at(search->dump, addr)->low : 0;
		bool is_misplaced = entry.p_flags & PF_X && into_mapping >= CW_MAX(entry.p_align, CW_PAGE_BYTES);
		if (!is_mapped || is_misplaced)
			return "it is another build, whose parts do not fit the process's mappings";
	}
	return has_bias ? NULL : "it is no program or library";
}

static void refuse(struct cw_mapped_file *file, const char *path, const struct cw_mapping *candidate, const char *why)
{
	if (file->refusal)
		return;

	CW_SCOPED_ELF Elf *elf = cw_elf_open(candidate);
	struct cw_build_id id = cw_elf_build_id(elf);
	file->refusal = cw_new_string("%s was refused: %s%s%s%s", path, why, *id.text ? " (build id " : "", id.text,
				      *id.text ? ")" : "");
}

static bool try_candidate(void *context, const char *path)
{
	const struct search *search = context;
	struct cw_mapped_file *file = search->file;
	struct cw_mapping *candidate = cw_mapping_open(path);

	if (!candidate) {
		if (errno == EACCES)
			refuse(file, path, NULL, "there is no permission to read it");
		return false;
	}

	const char *objection = search->object_to(search, candidate);
	if (objection) {
		refuse(file, path, candidate, objection);
		cw_mapping_destroy(candidate);
		return false;
	}

	file->mapping = candidate;
	file->found_at = cw_copy(path);
	free(file->refusal);
	file->refusal = NULL;
	return true;
}

/* What the loader relocated or the program wrote must come from the core, so only read-only parts are lent. */
static void find_constant_parts(struct cw_mapped_file *file)
{
	CW_SCOPED_ELF Elf *elf = cw_elf_open(file->mapping);
	uint64_t file_size = file->mapping->size;
	GElf_Phdr entry;

	for (int i = 0; gelf_getphdr(elf, i, &entry); i++) {
		bool is_constant = entry.p_type == PT_LOAD && !(entry.p_flags & PF_W);

		if (is_constant && entry.p_offset < file_size) {
			uint64_t size = CW_MIN(entry.p_filesz, file_size - entry.p_offset);

			CW_PUSH(&file->constant_parts, (struct cw_file_part){entry.p_offset, entry.p_offset + size});
		}
	}
}

static void find_library(const struct cw_dump *dump, struct cw_mapped_file *file)
{
	struct search search = {.dump = dump, .file = file};

	if (file->has_elf_header) {
		search.object_to = object_to_first_page;
		search.start = file->start->bytes;
		cw_dump_find_file(dump, file->path, try_candidate, &search);
	} else if (file->start && file->start->saved < CW_PAGE_BYTES) {
		search.object_to = object_to_layout;
		file->is_on_trust = find_given_file(dump, file->path, try_candidate, &search);
	}

	if (file->mapping)
		find_constant_parts(file);
}

static struct cw_mapped_file *record_of(const struct cw_dump *dump, const char *path)
{
	struct cw_mapped_file *file = cw_name_table_get(&dump->private->files, path);

	if (!file) {
		file = cw_alloc(1, sizeof *file);
		file->path = path;
		cw_name_table_put(&dump->private->files, path, file);
	}
	return file;
}

/* In one pass, since a process may map tens of thousands of files. */
static void find_starts(const struct cw_dump *dump)
{
	for (size_t i = 0; i < dump->segment_count; i++) {
		const struct cw_segment *segment = &dump->segments[i];

		if (!segment->path || segment->path_offset)
			continue;

		struct cw_mapped_file *file = record_of(dump, segment->path);
		if (!file->start || (file->start->saved < CW_PAGE_BYTES && segment->saved >= CW_PAGE_BYTES))
			file->start = segment;
	}
}

/* Called under the files' lock. */
static struct cw_mapped_file *searched_file(const struct cw_dump *dump, const char *path)
{
	if (!dump->private->files.count)
		find_starts(dump);

	struct cw_mapped_file *file = record_of(dump, path);
	if (!file->is_searched) {
		const struct cw_segment *start = file->start;

		file->is_searched = true;
		file->has_elf_header =
			start && start->saved >= CW_PAGE_BYTES && memcmp(start->bytes, ELFMAG, SELFMAG) == 0;
		find_library(dump, file);
	}
	return file;
}

const struct cw_mapped_file *cw_mapped_file(const struct cw_dump *dump, const char *path)
{
	pthread_mutex_lock(&dump->private->files_lock);
	struct cw_mapped_file *file = searched_file(dump, path);
	pthread_mutex_unlock(&dump->private->files_lock);

	return file;
}

void cw_mapped_file_vouch(const struct cw_dump *dump, const char *path, const uint8_t *start, size_t size)
{
	pthread_mutex_lock(&dump->private->files_lock);

	struct cw_mapped_file *file = searched_file(dump, path);
	struct search search = {
		.dump = dump, .file = file, .object_to = object_to_start, .start = start, .start_size = size};
	if (!file->mapping && cw_dump_find_file(dump, path, try_candidate, &search))
		CW_PUSH(&file->constant_parts, (struct cw_file_part){0, file->mapping->size});

	pthread_mutex_unlock(&dump->private->files_lock);
}

bool cw_mapped_file_window(const struct cw_dump *dump, const struct cw_segment *segment, uint64_t addr,
			   struct cw_window *window)
{
	const struct cw_mapped_file *file = cw_mapped_file(dump, segment->path);

	if (!file->mapping || segment->path_offset >= file->mapping->size)
		return false;

	/* Pages of a data file that the core meant to save may have been written to. */
	bool is_library = file->has_elf_header || file->is_on_trust;
	if (!is_library && addr - segment->low < segment->promised)
		return false;

	uint64_t offset = segment->path_offset + (addr - segment->low);
	uint64_t first_unsaved = segment->path_offset + segment->saved;
	uint64_t end = segment->path_offset + (segment->high - segment->low);
	CW_EACH (part, &file->constant_parts) {
		if (offset < part->low || offset >= CW_MIN(part->high, file->mapping->present))
			continue;

		uint64_t first = CW_MIN(offset, CW_MAX(part->low, first_unsaved));
		*window = (struct cw_window){
			.low = addr - (offset - first),
			.high = addr + (CW_MIN(part->high, end) - offset),
			.bytes = file->mapping->bytes + first,
		};
		return true;
	}
	return false;
}

void cw_mapped_files_close(struct cw_dump *dump)
{
	struct cw_name_table *files = &dump->private->files;

	for (size_t i = 0; i < files->capacity; i++) {
		struct cw_mapped_file *file = files->entries[i].value;

		if (!file)
			continue;
		cw_mapping_destroy(file->mapping);
		CW_VECTOR_DEINIT(&file->constant_parts);
		free(file->found_at);
		free(file->refusal);
		free(file);
	}
	cw_name_table_deinit(files);
}

#include <gelf.h>

#include "base/text.h"
#include "dump/private.h"

enum { FIRST_PAGE = 4096 };

static bool find_file(const struct cw_dump *dump, const char *path, bool must_be_given,
		      bool (*try_path)(void *context, const char *path), void *context)
{
	static const char deleted[] = " (deleted)";
	char *wanted = cw_copy(path);
	if (cw_ends_with(wanted, deleted))
		wanted[strlen(wanted) - strlen(deleted)] = '\0';
	bool is_found = false;
	CW_EACH (member, &dump->private->unpacked.members)
		is_found = is_found || (strcmp(cw_base_name(member->name), cw_base_name(wanted)) == 0 &&
					try_path(context, member->path));
	/* Every tail of the path is tried, so that the sysroot may be a whole root, a JDK or a flat folder. */
	const char *sysroot = dump->settings->sysroot;
	for (const char *tail = wanted; sysroot && tail && !is_found; tail = strchr(tail + 1, '/')) {
		char *candidate = cw_new_string("%s%s%s", sysroot, *tail == '/' ? "" : "/", tail);
		is_found = try_path(context, candidate);
		free(candidate);
		if (!*tail)
			break;
	}
	is_found = is_found || (!must_be_given && try_path(context, wanted));
	free(wanted);
	return is_found;
}

bool cw_dump_find_file(const struct cw_dump *dump, const char *path, bool (*try_path)(void *context, const char *path),
		       void *context)
{
	return find_file(dump, path, false, try_path, context);
}

struct search {
	struct cw_mapped_file *file;
	const uint8_t *start;
	size_t size;
};

static bool try_candidate(void *context, const char *path)
{
	struct search *search = context;
	struct cw_mapping *mapping = cw_mapping_open(path);
	if (!mapping)
		return false;
	free(search->file->found_at);
	search->file->found_at = cw_copy(path);
	if (memcmp(mapping->bytes, search->start, CW_MIN(search->size, mapping->size)) == 0 &&
	    mapping->size >= search->size / 2)
		search->file->mapping = mapping;
	else
		cw_mapping_destroy(mapping);
	return search->file->mapping;
}

/* What the loader relocated or the program wrote must come from the core, so only read-only parts are lent. */
static void find_constant_parts(struct cw_mapped_file *file)
{
	Elf *elf = elf_begin(file->mapping->descriptor, ELF_C_READ, NULL);
	GElf_Phdr entry;
	for (int i = 0; elf && gelf_getphdr(elf, i, &entry); i++)
		if (entry.p_type == PT_LOAD && !(entry.p_flags & PF_W) && entry.p_offset < file->mapping->size)
			CW_PUSH(&file->constant_parts,
				(struct cw_file_part){
					entry.p_offset,
					entry.p_offset + CW_MIN(entry.p_filesz, file->mapping->size - entry.p_offset)});
	elf_end(elf);
}

static void find_library(const struct cw_dump *dump, struct cw_mapped_file *file)
{
	for (size_t i = 0; i < dump->segment_count && !file->is_library; i++) {
		const struct cw_segment *segment = &dump->segments[i];
		if (!segment->path || segment->path_offset || segment->saved < FIRST_PAGE ||
		    strcmp(segment->path, file->path) != 0 || memcmp(segment->bytes, ELFMAG, SELFMAG) != 0)
			continue;
		file->is_library = true;
		if (cw_dump_find_file(dump, file->path, try_candidate,
				      &(struct search){file, segment->bytes, FIRST_PAGE}))
			find_constant_parts(file);
	}
}

static struct cw_mapped_file *file_named(const struct cw_dump *dump, const char *path)
{
	struct cw_mapped_file *file = cw_name_table_get(&dump->private->files, path);
	if (!file) {
		file = cw_alloc(1, sizeof *file);
		file->path = cw_copy(path);
		cw_name_table_put(&dump->private->files, file->path, file);
		find_library(dump, file);
	}
	return file;
}

const struct cw_mapped_file *cw_mapped_file(const struct cw_dump *dump, const char *path)
{
	pthread_mutex_lock(&dump->private->files_lock);
	struct cw_mapped_file *file = file_named(dump, path);
	pthread_mutex_unlock(&dump->private->files_lock);
	return file;
}

void cw_mapped_file_vouch(const struct cw_dump *dump, const char *path, const uint8_t *start, size_t size)
{
	pthread_mutex_lock(&dump->private->files_lock);
	struct cw_mapped_file *file = file_named(dump, path);
	if (!file->mapping && cw_dump_find_file(dump, path, try_candidate, &(struct search){file, start, size}))
		CW_PUSH(&file->constant_parts, (struct cw_file_part){0, file->mapping->size});
	pthread_mutex_unlock(&dump->private->files_lock);
}

bool cw_mapped_file_assume(const struct cw_dump *dump, const char *path)
{
	pthread_mutex_lock(&dump->private->files_lock);
	struct cw_mapped_file *file = file_named(dump, path);
	bool is_assumed = !file->is_library && find_file(dump, path, true, try_candidate,
							 &(struct search){file, (const uint8_t *)ELFMAG, SELFMAG});
	if (is_assumed) {
		file->is_library = true;
		find_constant_parts(file);
	}
	pthread_mutex_unlock(&dump->private->files_lock);
	return is_assumed;
}

bool cw_mapped_file_window(const struct cw_dump *dump, const struct cw_segment *segment, uint64_t addr,
			   struct cw_window *window)
{
	const struct cw_mapped_file *file = cw_mapped_file(dump, segment->path);
	if (!file->mapping || segment->path_offset >= file->mapping->size ||
	    (!file->is_library && addr - segment->low < segment->promised))
		return false;
	uint64_t offset = segment->path_offset + (addr - segment->low),
		 end = segment->path_offset + (segment->high - segment->low);
	CW_EACH (part, &file->constant_parts) {
		if (offset < part->low || offset >= CW_MIN(part->high, file->mapping->present))
			continue;
		uint64_t low = CW_MIN(offset, CW_MAX(part->low, segment->path_offset + segment->saved));
		*window = (struct cw_window){addr - (offset - low), addr + (CW_MIN(part->high, end) - offset),
					     file->mapping->bytes + low};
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
		free(file->path);
		free(file);
	}
	cw_name_table_deinit(files);
}

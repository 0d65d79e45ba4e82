/* The format of smaps is that of show_smap in Linux's fs/proc/task_mmu.c. */
#include "capture/mappings.h"

#include <elf.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "base/scope.h"
#include "base/table.h"

static const char *as_seen_from(const char *root, const char *path)
{
	bool is_below_root = cw_starts_with(path, root) && path[strlen(root)] == '/';
	return is_below_root ? path + strlen(root) : path;
}

static bool is_device(const char *path)
{
	return cw_starts_with(path, "/dev/") && !cw_starts_with(path, "/dev/zero") &&
	       !cw_starts_with(path, "/dev/shm/") && !cw_starts_with(path, "/dev/hugepages/");
}

/* "low-high rwxp offset major:minor inode   name" */
static void add_mapping(struct cw_live_mappings *mappings, char *line, const char *root)
{
	struct cw_live_mapping mapping = {.low = strtoull(line, &line, 16)};
	mapping.high = strtoull(line + 1, &line, 16);
	mapping.elf_flags = (line[1] == 'r' ? PF_R : 0) | (line[2] == 'w' ? PF_W : 0) | (line[3] == 'x' ? PF_X : 0);
	mapping.is_shared = line[4] == 's';
	mapping.offset = strtoull(line + strlen(" rwxp"), &line, 16);
	unsigned major = strtoul(line, &line, 16), minor = strtoul(line + 1, &line, 16);
	mapping.device = makedev(major, minor);
	mapping.inode = strtoull(line, &line, 10);

	const char *name = line + strspn(line, " ");
	if (*name && *name != '[')
		mapping.path = cw_arena_copy(&mappings->arena, as_seen_from(root, name));
	bool maps_zeroes = cw_starts_with(name, "/dev/zero") || cw_starts_with(name, "/anon_hugepage");
	mapping.is_anonymous = !mapping.is_shared && (!mapping.path || maps_zeroes);
	mapping.is_vdso = strcmp(name, "[vdso]") == 0;
	mapping.is_off_limits = is_device(name) || cw_starts_with(name, "[vvar") || strcmp(name, "[vsyscall]") == 0;
	CW_PUSH(&mappings->list, mapping);
}

static void add_detail(struct cw_live_mapping *mapping, const char *line)
{
	uint64_t bytes = strtoull(line + strcspn(line, " "), NULL, 10) * 1024;

	/* Rss leaves out the pages of hugetlbfs. */
	if (cw_starts_with(line, "Rss:") || strstr(line, "_Hugetlb:"))
		mapping->resident += bytes;
	else if (cw_starts_with(line, "Swap:"))
		mapping->swapped = bytes;
	else if (cw_starts_with(line, "Anonymous:"))
		mapping->written = bytes;
	else if (cw_starts_with(line, "VmFlags:") &&
		 (strstr(line, " dd") || strstr(line, " io") || strstr(line, " pf")))
		mapping->is_off_limits = true;
}

static uint64_t size_of(const struct cw_live_mapping *mapping)
{
	return mapping->high - mapping->low;
}

static bool has_own_pages(const struct cw_live_mapping *mapping)
{
	return !mapping->is_shared && mapping->written + mapping->swapped;
}

/* Libraries and CDS archives are run or relocated; OpenJ9 names a shared class cache as in C290M21F1A64P_name_G45L00.
 */
static bool shows_part_of_program(const struct cw_live_mapping *mapping)
{
	return mapping->elf_flags & PF_X || has_own_pages(mapping) || cw_ends_with(mapping->path, ".jsa") ||
	       fnmatch("C[0-9]*M*_G[0-9][0-9]*", cw_base_name(mapping->path), 0) == 0;
}

static enum cw_saving choose_saving(const struct cw_live_mapping *mapping, const struct cw_name_table *program)
{
	/* Some runtimes set aside terabytes, which no file system has room for even as a hole. */
	const uint64_t largest_hole = UINT64_C(256) << 30;
	bool is_accessible = mapping->elf_flags != 0, has_pages = mapping->resident + mapping->swapped;

	if (mapping->is_vdso)
		return CW_SAVE_WHOLE;
	if (mapping->is_off_limits)
		return CW_SAVE_NOTHING;
	if (mapping->is_anonymous)
		return has_pages || (is_accessible && size_of(mapping) <= largest_hole) ? CW_SAVE_TOUCHED
											: CW_SAVE_NOTHING;
	if (!is_accessible && !has_own_pages(mapping))
		return CW_SAVE_NOTHING;

	bool is_needed =
		!mapping->path || cw_maps_nameless_memory(mapping) || cw_name_table_get(program, mapping->path);
	return is_needed ? CW_SAVE_WHOLE : CW_SAVE_NOTHING;
}

static int smallest_first(const void *left, const void *right)
{
	const struct cw_live_mapping *const *a = left, *const *b = right;
	return CW_ORDER(size_of(*a), size_of(*b));
}

/* A database may map far more than the machine has memory, so data files share an allowance. */
static void choose_data_files(struct cw_live_mappings *mappings, bool saves_all)
{
	CW_SCOPED_MEMORY CW_VECTOR(struct cw_live_mapping *) files = {0};
	CW_EACH (mapping, &mappings->list)
		if (mapping->saving == CW_SAVE_NOTHING && !mapping->is_anonymous && !mapping->is_off_limits &&
		    mapping->elf_flags)
			CW_PUSH(&files, mapping);
	cw_sort(files.items, files.count, sizeof(struct cw_live_mapping *), smallest_first);

	uint64_t allowance = saves_all ? UINT64_MAX : 32 << 20;
	CW_EACH (file, &files) {
		if (size_of(*file) <= allowance) {
			allowance -= size_of(*file);
			(*file)->saving = CW_SAVE_WHOLE;
		} else {
			mappings->omitted_file_bytes += size_of(*file);
		}
	}
}

static int by_memory_shown(const struct cw_live_mapping *a, const struct cw_live_mapping *b)
{
	const uint64_t left[] = {a->device, a->inode, a->offset, size_of(a)};
	const uint64_t right[] = {b->device, b->inode, b->offset, size_of(b)};
	for (size_t i = 0; i < CW_COUNT(left); i++)
		if (left[i] != right[i])
			return CW_ORDER(left[i], right[i]);
	return strcmp(a->path, b->path);
}

static int views_together(const void *left, const void *right)
{
	const struct cw_live_mapping *const *a = left, *const *b = right;
	int order = by_memory_shown(*a, *b);
	return order ? order : CW_ORDER((*a)->low, (*b)->low);
}

/* ZGC of one generation maps its heap three times. The lowest view is copied, and the others refer to it. */
static void join_views(struct cw_live_mappings *mappings)
{
	CW_SCOPED_MEMORY CW_VECTOR(struct cw_live_mapping *) views = {0};
	CW_EACH (mapping, &mappings->list)
		if (mapping->saving == CW_SAVE_WHOLE && cw_maps_nameless_memory(mapping))
			CW_PUSH(&views, mapping);
	cw_sort(views.items, views.count, sizeof(struct cw_live_mapping *), views_together);

	struct cw_live_mapping *first = NULL;
	uint64_t uncounted = 0;
	CW_EACH (view, &views) {
		if (first && by_memory_shown(first, *view) == 0) {
			(*view)->original = first;
		} else {
			first = *view;
			uncounted = size_of(first);
		}

		/* Each view may have touched other pages, or the same ones. */
		uint64_t more = CW_MIN((*view)->resident + (*view)->swapped, uncounted);
		mappings->expected_bytes += more;
		uncounted -= more;
	}
}

static void choose(struct cw_live_mappings *mappings, bool saves_all_files)
{
	CW_SCOPED(cw_name_table_deinit) struct cw_name_table program = {0};
	CW_EACH (mapping, &mappings->list)
		if (mapping->path && shows_part_of_program(mapping))
			cw_name_table_put(&program, mapping->path, mapping);

	CW_EACH (mapping, &mappings->list)
		mapping->saving = choose_saving(mapping, &program);
	choose_data_files(mappings, saves_all_files);
	join_views(mappings);

	CW_EACH (mapping, &mappings->list) {
		mappings->resident += mapping->resident;
		if (mapping->saving == CW_SAVE_NOTHING)
			continue;

		if (mapping->saving == CW_SAVE_TOUCHED)
			mappings->expected_bytes += mapping->resident + mapping->swapped;
		else if (!cw_maps_nameless_memory(mapping))
			mappings->expected_bytes += size_of(mapping);
		mapping->saved = size_of(mapping);
	}
}

bool cw_live_mappings_read(struct cw_live_mappings *mappings, const struct cw_process *process, bool saves_all_files,
			   struct cw_error *error)
{
	CW_SCOPED(cw_text_deinit) struct cw_text smaps = {0};
	if (!cw_proc_read(process->witness, "smaps", &smaps))
		return cw_explain_refusal(process->pid, process->witness, errno, error);
	if (!smaps.length)
		return cw_error_set(error, CW_FAILED, "process %d has ended, and its memory is gone", process->pid);

	for (char *rest, *line = strtok_r(smaps.bytes, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		bool starts_mapping = line[strspn(line, "0123456789abcdef")] == '-';
		if (starts_mapping)
			add_mapping(mappings, line, process->root);
		else if (mappings->list.count)
			add_detail(&mappings->list.items[mappings->list.count - 1], line);
	}

	choose(mappings, saves_all_files);
	return true;
}

void cw_live_mappings_deinit(struct cw_live_mappings *mappings)
{
	CW_VECTOR_DEINIT(&mappings->list);
	cw_arena_deinit(&mappings->arena);
}

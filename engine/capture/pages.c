/* The bits of pagemap are in Linux's Documentation/admin-guide/mm/pagemap.rst. */
#include "capture/pages.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/scope.h"

#define IS_PRESENT (UINT64_C(1) << 63)
#define IS_SWAPPED (UINT64_C(1) << 62)
#define IS_GUARD (UINT64_C(1) << 58)
#define IS_EXCLUSIVE (UINT64_C(1) << 56)

/* A file that the process has open, and that has no name. */
struct nameless_file {
	uint64_t device, inode;
	int number;
};

struct survey {
	struct cw_live_pages *pages;
	const struct cw_process *process;
	int pagemap;
	uint64_t page_size;
	CW_VECTOR(struct nameless_file) files;
	bool has_listed_files;
	cw_resident_runs shared; /* of one mapping: present pages that others have too */
};

static void want(struct cw_live_pages *pages, struct cw_live_mapping *mapping, uint64_t low, uint64_t high)
{
	struct cw_page_run *last = pages->wanted.count ? &pages->wanted.items[pages->wanted.count - 1] : NULL;
	if (last && last->mapping == mapping && last->high == low)
		last->high = high;
	else
		CW_PUSH(&pages->wanted, (struct cw_page_run){low, high, mapping});
	pages->wanted_bytes += high - low;
}

static void add_page(cw_resident_runs *runs, uint64_t page, uint64_t size)
{
	if (runs->count && runs->items[runs->count - 1].high == page)
		runs->items[runs->count - 1].high += size;
	else
		CW_PUSH(runs, (struct cw_resident_run){page, page + size});
}

/*
 * A page that was only read is the kernel's one page of zeroes, which is present but not counted as resident. pagemap
 * shows it as it does a page shared with a forked child, so as many of those count as the kernel's total leaves room
 * for.
 */
static void count_shared_pages(struct survey *survey, uint64_t room)
{
	CW_EACH (run, &survey->shared) {
		uint64_t size = CW_MIN(run->high - run->low, room);
		if (size)
			CW_PUSH(&survey->pages->resident, (struct cw_resident_run){run->low, run->low + size});
		room -= size;
	}
	survey->shared.count = 0;
}

/* Returns how far it came, which is short of the mapping's end only if pagemap cannot be read. */
static uint64_t read_page_table(struct survey *survey, struct cw_live_mapping *mapping)
{
	uint64_t entries[4096], page = mapping->low, size = survey->page_size, exclusive = 0;
	while (page < mapping->high) {
		size_t count = CW_MIN(CW_COUNT(entries), (mapping->high - page) / size);
		ssize_t length = pread(survey->pagemap, entries, count * sizeof *entries,
				       (off_t)(page / size * sizeof *entries));
		if (length < (ssize_t)sizeof *entries)
			break;

		for (size_t i = 0; i < length / sizeof *entries; i++, page += size) {
			bool has_contents = entries[i] & (IS_PRESENT | IS_SWAPPED) && !(entries[i] & IS_GUARD);
			if (has_contents && mapping->saving == CW_SAVE_TOUCHED)
				want(survey->pages, mapping, page, page + size);

			if (entries[i] & IS_PRESENT && entries[i] & IS_EXCLUSIVE) {
				add_page(&survey->pages->resident, page, size);
				exclusive += size;
			} else if (entries[i] & IS_PRESENT) {
				add_page(&survey->shared, page, size);
			}
		}
	}

	count_shared_pages(survey, mapping->resident - CW_MIN(exclusive, mapping->resident));
	return page;
}

static void list_nameless_files(struct survey *survey)
{
	DIR *listing = fdopendir(cw_proc_open(survey->process->witness, "fd"));
	survey->has_listed_files = true;
	if (!listing)
		return;

	for (const struct dirent *entry; (entry = readdir(listing));) {
		/* By the link first: asking about a file on a server that is down would hang the pause. */
		char target[PATH_MAX] = "";
		struct stat status;
		bool is_nameless = readlinkat(dirfd(listing), entry->d_name, target, sizeof target - 1) > 0 &&
				   cw_ends_with(target, " (deleted)");
		if (is_nameless && fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
			CW_PUSH(&survey->files, (struct nameless_file){status.st_dev, status.st_ino,
								       (int)strtol(entry->d_name, NULL, 10)});
	}
	closedir(listing);
}

/* The first way needs a privilege, and the second that the process has kept the file open, as ZGC does. */
static int open_mapped_file(struct survey *survey, const struct cw_live_mapping *mapping)
{
	CW_SCOPED_MEMORY char *by_range = cw_new_string("map_files/%" PRIx64 "-%" PRIx64, mapping->low, mapping->high);
	int descriptor = cw_proc_open(survey->process->witness, by_range);
	if (descriptor >= 0)
		return descriptor;

	if (!survey->has_listed_files)
		list_nameless_files(survey);
	CW_EACH (file, &survey->files) {
		if (file->device == mapping->device && file->inode == mapping->inode) {
			CW_SCOPED_MEMORY char *by_number = cw_new_string("fd/%d", file->number);
			return cw_proc_open(survey->process->witness, by_number);
		}
	}
	return -1;
}

/* Reading a hole of shared memory would make the kernel fill it, at the process's cost. Its file knows the holes. */
static void want_shared_memory(struct survey *survey, struct cw_live_mapping *mapping)
{
	CW_SCOPED_DESCRIPTOR int file = open_mapped_file(survey, mapping);
	uint64_t at = mapping->offset, end = at + (mapping->high - mapping->low), shift = mapping->low - at;

	while (file >= 0 && at < end) {
		off_t data = lseek(file, (off_t)at, SEEK_DATA);
		if (data < 0 && errno == ENXIO)
			return;
		off_t hole = data < 0 ? -1 : lseek(file, data, SEEK_HOLE);
		if (hole <= data)
			break;

		uint64_t first = (uint64_t)data - (uint64_t)data % survey->page_size;
		at = CW_MIN(CW_ALIGN_UP((uint64_t)hole, survey->page_size), end);
		if (first < at)
			want(survey->pages, mapping, first + shift, at + shift);
	}

	if (at < end)
		want(survey->pages, mapping, at + shift, end + shift);
}

static void survey_mapping(struct survey *survey, struct cw_live_mapping *mapping)
{
	/* Some sandboxes have no pagemap, and their figures in smaps are not to be relied on either. */
	uint64_t reached = survey->pagemap < 0 ? mapping->low : mapping->high;
	if (survey->pagemap >= 0 && mapping->resident + mapping->swapped)
		reached = read_page_table(survey, mapping);
	if (reached < mapping->high)
		survey->pages->knows_resident = false;
	if (mapping->original)
		return;

	if (mapping->saving == CW_SAVE_TOUCHED && reached < mapping->high)
		want(survey->pages, mapping, reached, mapping->high);
	else if (mapping->saving == CW_SAVE_WHOLE && cw_maps_nameless_memory(mapping))
		want_shared_memory(survey, mapping);
	else if (mapping->saving == CW_SAVE_WHOLE)
		want(survey->pages, mapping, mapping->low, mapping->high);
}

void cw_live_pages_find(struct cw_live_pages *pages, const struct cw_process *process,
			struct cw_live_mappings *mappings)
{
	CW_SCOPED_DESCRIPTOR int pagemap = cw_proc_open(process->witness, "pagemap");
	struct survey survey = {pages, process, pagemap, .page_size = getpagesize()};

	pages->knows_resident = true;
	CW_EACH (mapping, &mappings->list)
		survey_mapping(&survey, mapping);
	CW_SORT_BY_FIRST(&pages->resident);

	CW_VECTOR_DEINIT(&survey.files);
	CW_VECTOR_DEINIT(&survey.shared);
}

void cw_live_pages_deinit(struct cw_live_pages *pages)
{
	CW_VECTOR_DEINIT(&pages->wanted);
	CW_VECTOR_DEINIT(&pages->resident);
}

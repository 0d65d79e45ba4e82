#include "dump/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"

/* The lock is on the folder itself. This file is written last, so it also marks the entry as whole. */
static const char source_file[] = "source";
static const char entries_folder[] = "entries";

/* Entries are flat. Returns the bytes that the files take. */
static uint64_t sweep(int folder, bool remove)
{
	uint64_t bytes = 0;
	if (remove)
		unlinkat(folder, source_file, 0);
	DIR *listing = fdopendir(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	for (struct dirent *file; listing && (file = readdir(listing));) {
		struct stat status;
		if (fstatat(folder, file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 || S_ISDIR(status.st_mode))
			continue;
		bytes += (uint64_t)status.st_blocks * 512;
		if (remove)
			unlinkat(folder, file->d_name, 0);
	}
	if (listing)
		closedir(listing);
	return bytes;
}

static int open_folder(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool is_whole(int folder)
{
	return faccessat(folder, source_file, F_OK, 0) == 0;
}

static bool mark_whole(const char *folder, const char *source, struct cw_error *error)
{
	char *path = cw_new_string("%s/%s", folder, source_file);
	struct cw_new_file file;
	bool is_marked = cw_new_file_open(&file, path, true, error) &&
			 (fputs(source, file.stream), cw_new_file_commit(&file, error));
	free(path);
	return is_marked;
}

static uint64_t cache_bound(void)
{
	const char *text = getenv("COREWALK_CACHE_LIMIT");
	uint64_t bound;
	return text && cw_parse_count(text, &bound) ? bound : CW_LIMIT_CACHE_BYTES;
}

static bool is_still_at(int folder, const char *path)
{
	struct stat held, named;
	return fstat(folder, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

/* Leaves the folder locked: shared if it is whole, and else exclusively. */
static bool lock_entry(struct cw_cache_entry *entry, struct cw_job *job, struct cw_error *error)
{
	while (cw_job_goes_on(job, error)) {
		bool is_made = mkdir(entry->path, 0700) == 0 || errno == EEXIST;
		entry->lock = is_made ? open_folder(entry->path) : -1;
		if (entry->lock < 0 && (!is_made || errno != ENOENT))
			return cw_error_set(error, CW_FAILED, "cannot use %s: %s", entry->path, strerror(errno));
		if (entry->lock < 0)
			continue;
		bool was_whole = is_whole(entry->lock);
		bool is_locked =
			flock(entry->lock, (was_whole ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0 || errno != EWOULDBLOCK;
		if (is_locked && is_still_at(entry->lock, entry->path) && is_whole(entry->lock) == was_whole)
			return true;
		close(entry->lock);
		entry->lock = -1;
		cw_job_stage(job, "waiting for another run to fill the cache", 0);
		usleep(20000);
	}
	return false;
}

bool cw_cache_hold(struct cw_cache_entry *entry, const char *key, const char *source, cw_cache_fill *fill,
		   void *context, struct cw_job *job, struct cw_error *error)
{
	static atomic_uint temporaries;
	*entry = (struct cw_cache_entry){.lock = -1};
	char *folder = cw_folder_make(CW_FOLDER_CACHE, entries_folder, error);
	if (!folder)
		return false;
	entry->path = key ? cw_new_string("%s/%s", folder, key)
			  : cw_new_string("%s/run-%d-%u", folder, (int)getpid(), temporaries++);
	free(folder);
	bool is_held = lock_entry(entry, job, error);
	if (is_held && is_whole(entry->lock)) {
		utimensat(entry->lock, source_file, NULL, 0);
	} else if (is_held) {
		sweep(entry->lock, true);
		cw_cache_trim(cache_bound());
		is_held = fill(context, entry->path, error) && (!key || mark_whole(entry->path, source, error));
		entry->is_temporary = !key || !is_held;
		if (!entry->is_temporary)
			flock(entry->lock, LOCK_SH);
		cw_cache_trim(cache_bound());
	}
	if (!is_held)
		cw_cache_release(entry);
	return is_held;
}

void cw_cache_release(struct cw_cache_entry *entry)
{
	if (!entry->path)
		return;
	if (entry->is_temporary) {
		sweep(entry->lock, true);
		rmdir(entry->path);
	}
	if (entry->lock >= 0)
		close(entry->lock);
	free(entry->path);
	*entry = (struct cw_cache_entry){0};
}

static int newest_first(const void *a, const void *b)
{
	return CW_ORDER(((const struct cw_cache_item *)b)->used, ((const struct cw_cache_item *)a)->used);
}

static struct cw_cache_item read_item(int folder, const char *path, struct cw_arena *arena)
{
	struct cw_cache_item item = {.path = path, .bytes = sweep(folder, false)};
	char source[4096];
	struct stat status;
	int file = openat(folder, source_file, O_RDONLY | O_CLOEXEC);
	ssize_t length = file < 0 ? -1 : read(file, source, sizeof source);
	if (length >= 0 && fstat(file, &status) == 0) {
		item.source = cw_arena_copy_bytes(arena, source, length);
		item.used = status.st_mtime;
	}
	if (file >= 0)
		close(file);
	return item;
}

void cw_cache_list(void (*visit)(void *context, const struct cw_cache_item *item), void *context)
{
	CW_VECTOR(struct cw_cache_item) items = {0};
	struct cw_arena arena = {0};
	char *root = cw_folder_path(CW_FOLDER_CACHE, entries_folder);
	DIR *listing = root ? opendir(root) : NULL;
	for (struct dirent *found; listing && (found = readdir(listing));) {
		const char *path = cw_arena_format(&arena, "%s/%s", root, found->d_name);
		int folder = found->d_name[0] == '.' ? -1 : open_folder(path);
		if (folder >= 0) {
			CW_PUSH(&items, read_item(folder, path, &arena));
			close(folder);
		}
	}
	cw_sort(items.items, items.count, sizeof *items.items, newest_first);
	CW_EACH (item, &items)
		visit(context, item);
	if (listing)
		closedir(listing);
	free(root);
	CW_VECTOR_DEINIT(&items);
	cw_arena_deinit(&arena);
}

struct trim {
	uint64_t bound, kept;
};

/* An entry with no source was left by a run that was killed, unless it is locked. */
static void trim_item(void *context, const struct cw_cache_item *item)
{
	struct trim *trim = context;
	int folder = item->source && trim->kept + item->bytes <= trim->bound ? -1 : open_folder(item->path);
	if (folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) == 0) {
		sweep(folder, true);
		rmdir(item->path);
	} else {
		trim->kept += item->bytes;
	}
	if (folder >= 0)
		close(folder);
}

uint64_t cw_cache_trim(uint64_t bound)
{
	struct trim trim = {.bound = bound};
	cw_cache_list(trim_item, &trim);
	return trim.kept;
}

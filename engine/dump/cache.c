#include "dump/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/scope.h"
#include "base/text.h"

/* The lock is on the folder itself. This file is written last, so it also marks the entry as whole. */
static const char source_file[] = "source";
static const char entries_folder[] = "entries";

static void close_listing(DIR **listing)
{
	if (*listing)
		closedir(*listing);
}

/* NULL at the end, and for no listing. */
static const char *next_name(DIR *listing)
{
	const struct dirent *found = listing ? readdir(listing) : NULL;

	return found ? found->d_name : NULL;
}

static DIR *list_folder(int folder)
{
	return fdopendir(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

/* Entries are flat. */
static uint64_t bytes_on_disk(int folder)
{
	enum { STAT_BLOCK_BYTES = 512 };
	CW_SCOPED(close_listing) DIR *listing = list_folder(folder);
	uint64_t bytes = 0;

	for (const char *name = next_name(listing); name; name = next_name(listing)) {
		struct stat status;

		if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISDIR(status.st_mode))
			bytes += (uint64_t)status.st_blocks * STAT_BLOCK_BYTES;
	}
	return bytes;
}

/* The mark goes first, so that a kill leaves nothing that passes for whole. */
static void empty_folder(int folder)
{
	unlinkat(folder, source_file, 0);

	CW_SCOPED(close_listing) DIR *listing = list_folder(folder);
	for (const char *name = next_name(listing); name; name = next_name(listing))
		unlinkat(folder, name, 0);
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
	CW_SCOPED_MEMORY char *path = cw_new_string("%s/%s", folder, source_file);
	struct cw_new_file file;

	if (!cw_new_file_open(&file, path, true, error))
		return false;

	fputs(source, file.stream);
	return cw_new_file_commit(&file, error);
}

static void trim_to_users_bound(void)
{
	const char *text = getenv("COREWALK_CACHE_LIMIT");
	uint64_t bound;

	cw_cache_trim(text && cw_parse_count(text, &bound) ? bound : CW_LIMIT_CACHE_BYTES);
}

static bool is_still_at(int folder, const char *path)
{
	struct stat held, named;

	return fstat(folder, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

/* Shared if the entry is whole, and else exclusive. Until the lock is had, another run may fill or remove it. */
static bool try_to_lock(int folder, const char *path)
{
	bool was_whole = is_whole(folder);

	/* Any other failure is that of a file system with no locks, which is still of use. */
	if (flock(folder, (was_whole ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return false;
	return is_still_at(folder, path) && is_whole(folder) == was_whole;
}

static bool lock_entry(struct cw_cache_entry *entry, struct cw_job *job, struct cw_error *error)
{
	enum { MICROSECONDS_BETWEEN_TRIES = 20000 };

	while (cw_job_goes_on(job, error)) {
		bool is_made = mkdir(entry->path, 0700) == 0 || errno == EEXIST;
		int folder = is_made ? open_folder(entry->path) : -1;
		bool was_just_removed = folder < 0 && is_made && errno == ENOENT;

		if (was_just_removed)
			continue;
		if (folder < 0)
			return cw_error_set(error, CW_FAILED, "cannot use %s: %s", entry->path, strerror(errno));
		if (try_to_lock(folder, entry->path)) {
			entry->lock = folder;
			return true;
		}

		close(folder);
		cw_job_stage(job, "waiting for another run to fill the cache", 0);
		usleep(MICROSECONDS_BETWEEN_TRIES);
	}
	return false;
}

/* To be freed; NULL on failure. */
static char *path_of_entry(const char *key, struct cw_error *error)
{
	static atomic_uint temporary_count;
	CW_SCOPED_MEMORY char *folder = cw_folder_make(CW_FOLDER_CACHE, entries_folder, error);

	if (!folder)
		return NULL;
	if (key)
		return cw_new_string("%s/%s", folder, key);
	return cw_new_string("%s/run-%d-%u", folder, (int)getpid(), temporary_count++);
}

bool cw_cache_hold(struct cw_cache_entry *entry, const char *key, const char *source, cw_cache_fill *fill,
		   void *context, struct cw_job *job, struct cw_error *error)
{
	*entry = (struct cw_cache_entry){.path = path_of_entry(key, error), .lock = -1};
	if (!entry->path || !lock_entry(entry, job, error)) {
		cw_cache_release(entry);
		return false;
	}

	/* The mark's time is that of the last use. */
	if (is_whole(entry->lock)) {
		utimensat(entry->lock, source_file, NULL, 0);
		return true;
	}

	empty_folder(entry->lock);
	trim_to_users_bound();
	bool is_filled = fill(context, entry->path, error);
	if (is_filled && key)
		is_filled = mark_whole(entry->path, source, error);

	entry->is_temporary = !key || !is_filled;
	if (!entry->is_temporary)
		flock(entry->lock, LOCK_SH);
	trim_to_users_bound();

	if (!is_filled)
		cw_cache_release(entry);
	return is_filled;
}

void cw_cache_release(struct cw_cache_entry *entry)
{
	if (!entry->path)
		return;

	if (entry->is_temporary) {
		empty_folder(entry->lock);
		rmdir(entry->path);
	}
	if (entry->lock >= 0)
		close(entry->lock);
	free(entry->path);
	*entry = (struct cw_cache_entry){0};
}

static int newest_first(const void *left, const void *right)
{
	const struct cw_cache_item *a = left, *b = right;

	return CW_ORDER(b->used, a->used);
}

static struct cw_cache_item read_item(int folder, const char *path, struct cw_arena *arena)
{
	struct cw_cache_item item = {.path = path, .bytes = bytes_on_disk(folder)};
	CW_SCOPED_DESCRIPTOR int mark = openat(folder, source_file, O_RDONLY | O_CLOEXEC);
	char source[4096];
	struct stat status;

	ssize_t length = mark < 0 ? -1 : read(mark, source, sizeof source);
	if (length >= 0 && fstat(mark, &status) == 0) {
		item.source = cw_arena_copy_bytes(arena, source, length);
		item.used = status.st_mtime;
	}
	return item;
}

void cw_cache_list(void (*visit)(void *context, const struct cw_cache_item *item), void *context)
{
	CW_SCOPED_MEMORY CW_VECTOR(struct cw_cache_item) items = {0};
	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	CW_SCOPED_MEMORY char *root = cw_folder_path(CW_FOLDER_CACHE, entries_folder);
	CW_SCOPED(close_listing) DIR *listing = root ? opendir(root) : NULL;

	for (const char *name = next_name(listing); name; name = next_name(listing)) {
		const char *path = cw_arena_format(&arena, "%s/%s", root, name);
		CW_SCOPED_DESCRIPTOR int folder = name[0] == '.' ? -1 : open_folder(path);

		if (folder >= 0)
			CW_PUSH(&items, read_item(folder, path, &arena));
	}

	cw_sort(items.items, items.count, sizeof *items.items, newest_first);
	CW_EACH (item, &items)
		visit(context, item);
}

static bool remove_unless_held(const char *path)
{
	CW_SCOPED_DESCRIPTOR int folder = open_folder(path);

	if (folder < 0 || flock(folder, LOCK_EX | LOCK_NB) != 0)
		return false;

	empty_folder(folder);
	rmdir(path);
	return true;
}

struct trim {
	uint64_t bound, kept;
};

/* An entry with no source was left by a run that was killed, unless it is locked. */
static void trim_item(void *context, const struct cw_cache_item *item)
{
	struct trim *trim = context;
	bool is_wanted = item->source && trim->kept + item->bytes <= trim->bound;

	if (is_wanted || !remove_unless_held(item->path))
		trim->kept += item->bytes;
}

uint64_t cw_cache_trim(uint64_t bound)
{
	struct trim trim = {.bound = bound};

	cw_cache_list(trim_item, &trim);
	return trim.kept;
}

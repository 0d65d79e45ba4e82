/* Each index is an entry of the cache, with one file: a header, and then the arrays. */
#include "dump/index_cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/alloc.h"
#include "base/files.h"
#include "dump/cache.h"

/* Raise it when the contents of any index change between releases. Each release has its own indexes anyway. */
enum { EDITION = 1 };
enum { ARRAY_ALIGNMENT = 64, HASHED_AT_ONCE = 2 << 20, LARGE_FILE = 64 << 20, SLOW_SECONDS = 1 };

struct cw_index_cache {
	int descriptor;
	uint64_t file_size;
	char *state; /* of the file when it was opened */
	char *path;
	uint64_t variant;
	unsigned workers;
};

struct header {
	uint64_t checksum;
	uint64_t sizes[CW_MOST_KEPT_ARRAYS];
};

/* No program can write to a file without changing its ctime. NULL if it is no regular file. */
static char *state_of(int descriptor, uint64_t *size)
{
	struct stat status;
	if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;

	*size = status.st_size;
	return cw_new_string("%jx-%jx-%jx-%jx.%lx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
			     (uintmax_t)status.st_size, (uintmax_t)status.st_ctime, status.st_ctim.tv_nsec);
}

struct cw_index_cache *cw_index_cache_create(int descriptor, const char *path, const char *variant, unsigned workers)
{
	uint64_t size;
	char *state = state_of(descriptor, &size);
	if (!state)
		return NULL;

	char *maker = cw_new_string("%s %d %zu %d %s", cw_version(), EDITION, sizeof(void *), __BYTE_ORDER__, variant);
	char *full_path = realpath(path, NULL);
	struct cw_index_cache *cache = cw_alloc(1, sizeof *cache);
	*cache = (struct cw_index_cache){.descriptor = descriptor,
					 .file_size = size,
					 .state = state,
					 .path = full_path ? full_path : cw_copy(path),
					 .variant = XXH3_64bits(maker, strlen(maker)),
					 .workers = workers};
	free(maker);
	return cache;
}

void cw_index_cache_destroy(struct cw_index_cache *cache)
{
	if (!cache)
		return;
	free(cache->state);
	free(cache->path);
	free(cache);
}

static char *key_of(const struct cw_index_cache *cache, const char *name)
{
	return cw_new_string("%s-%s-%" PRIx64, name, cache->state, cache->variant);
}

struct hashing {
	const struct cw_kept_array *array;
	uint64_t seed;
	_Atomic uint64_t sum;
};

static void hash_piece(void *context, unsigned worker, size_t piece)
{
	(void)worker;
	struct hashing *hashing = context;
	size_t start = piece * HASHED_AT_ONCE, size = CW_MIN(hashing->array->size - start, HASHED_AT_ONCE);
	hashing->sum += XXH3_64bits_withSeed((const char *)hashing->array->items + start, size, hashing->seed + piece);
}

/* It takes in the key, so that an index copied from another entry fails too. */
static uint64_t checksum_of(const struct cw_index_cache *cache, const char *key, const struct cw_kept_index *index)
{
	uint64_t checksum = XXH3_64bits(key, strlen(key));
	for (const struct cw_kept_array *array = index->arrays; array < index->arrays + CW_MOST_KEPT_ARRAYS; array++) {
		struct hashing hashing = {.array = array, .seed = checksum};
		cw_parallel(cache->workers, (array->size + HASHED_AT_ONCE - 1) / HASHED_AT_ONCE, hash_piece, &hashing,
			    NULL);
		checksum = XXH3_64bits_withSeed((uint64_t[]){hashing.sum, array->size}, 2 * sizeof(uint64_t), checksum);
	}
	return checksum;
}

static int open_arrays(const char *folder, int flags)
{
	char *path = cw_new_string("%s/arrays", folder);
	int descriptor = open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
	free(path);
	return descriptor;
}

static bool map_arrays(const char *folder, struct cw_kept_index *index)
{
	int descriptor = open_arrays(folder, O_RDONLY);
	if (descriptor < 0)
		return false;

	struct stat status;
	bool has_header = fstat(descriptor, &status) == 0 && (uint64_t)status.st_size >= sizeof(struct header);
	void *mapping = has_header ? mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, descriptor, 0) : MAP_FAILED;
	close(descriptor);
	if (mapping == MAP_FAILED)
		return false;
	index->mapping = mapping;
	index->mapping_size = status.st_size;

	const struct header *header = mapping;
	size_t end = sizeof *header;
	for (size_t i = 0; i < CW_MOST_KEPT_ARRAYS; i++) {
		size_t start = CW_ALIGN_UP(end, ARRAY_ALIGNMENT);
		if (start > index->mapping_size || header->sizes[i] > index->mapping_size - start)
			return false;
		index->arrays[i] = (struct cw_kept_array){.items = (char *)mapping + start, .size = header->sizes[i]};
		end = start + header->sizes[i];
	}
	return true;
}

static bool refuse_to_fill(void *context, const char *folder, struct cw_error *error)
{
	(void)context, (void)folder, (void)error;
	return false;
}

/* Looks first, so that a run which keeps nothing leaves the cache untouched. */
static bool hold_if_there(struct cw_cache_entry *entry, const char *key)
{
	char *name = cw_new_string("entries/%s/source", key), *path = cw_folder_path(CW_FOLDER_CACHE, name);
	bool is_there = path && access(path, F_OK) == 0;
	free(path);
	free(name);
	return is_there && cw_cache_hold(entry, key, "", refuse_to_fill, NULL, NULL, NULL);
}

static double seconds_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool load(const struct cw_index_cache *cache, const char *key, struct cw_kept_index *index)
{
	struct cw_cache_entry entry;
	if (!hold_if_there(&entry, key))
		return false;

	bool is_sound = map_arrays(entry.path, index) &&
			checksum_of(cache, key, index) == ((const struct header *)index->mapping)->checksum;

	/* A damaged one makes way for the next. The mapping of a sound one outlasts its removal by another run. */
	entry.is_temporary = !is_sound;
	cw_cache_release(&entry);
	return is_sound;
}

bool cw_index_cache_load(const struct cw_index_cache *cache, const char *name, struct cw_kept_index *index)
{
	if (!cache)
		return false;

	char *key = key_of(cache, name);
	bool is_loaded = load(cache, key, index);
	free(key);
	if (!is_loaded) {
		cw_kept_index_deinit(index);
		index->missed_at = seconds_now();
	}
	return is_loaded;
}

static bool write_at(int descriptor, const void *bytes, size_t size, size_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done));
		if (written <= 0)
			return false;
		done += written;
	}
	return true;
}

struct keeping {
	const struct cw_index_cache *cache;
	const char *key;
	const struct cw_kept_index *index;
};

/* It does not wait for the disk: after a crash, the checksum tells. */
static bool write_arrays(void *context, const char *folder, struct cw_error *error)
{
	(void)error;
	const struct keeping *keeping = context;
	int descriptor = open_arrays(folder, O_WRONLY | O_CREAT | O_EXCL);
	if (descriptor < 0)
		return false;

	struct header header = {.checksum = checksum_of(keeping->cache, keeping->key, keeping->index)};
	size_t end = sizeof header;
	bool is_written = true;
	for (size_t i = 0; is_written && i < CW_MOST_KEPT_ARRAYS; i++) {
		const struct cw_kept_array *array = &keeping->index->arrays[i];
		size_t start = CW_ALIGN_UP(end, ARRAY_ALIGNMENT);
		is_written = write_at(descriptor, array->items, array->size, start);
		header.sizes[i] = array->size;
		end = start + array->size;
	}

	is_written = is_written && ftruncate(descriptor, (off_t)end) == 0;
	is_written = is_written && write_at(descriptor, &header, sizeof header, 0);
	return close(descriptor) == 0 && is_written;
}

static bool has_changed(const struct cw_index_cache *cache)
{
	char *state = state_of(cache->descriptor, &(uint64_t){0});
	bool is_same = state && strcmp(state, cache->state) == 0;
	free(state);
	return !is_same;
}

void cw_index_cache_keep(const struct cw_index_cache *cache, const char *name, const struct cw_kept_index *index)
{
	if (!cache || has_changed(cache))
		return;

	/* A pass over a large file is quick only for as long as the system has it in memory. */
	if (cache->file_size < LARGE_FILE && seconds_now() - index->missed_at < SLOW_SECONDS)
		return;

	struct cw_cache_entry entry;
	char *key = key_of(cache, name), *source = cw_new_string("%s (%s)", cache->path, name);
	if (cw_cache_hold(&entry, key, source, write_arrays, &(struct keeping){cache, key, index}, NULL, NULL))
		cw_cache_release(&entry);
	free(source);
	free(key);
}

void cw_kept_index_deinit(struct cw_kept_index *index)
{
	if (index->mapping)
		munmap(index->mapping, index->mapping_size);
	*index = (struct cw_kept_index){0};
}

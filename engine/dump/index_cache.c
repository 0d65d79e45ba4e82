/* Each index is an entry of the cache, with one file: a header, and then the arrays. */
#include "dump/index_cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "dump/cache.h"
#include "dump/private.h"

/* For a build with no id: raise it when the contents of any index change between releases. */
enum { EDITION = 2 };
enum { ARRAY_ALIGNMENT = 64, BYTES_AT_ONCE = 2 << 20, LARGE_FILE = 64 << 20, SLOW_SECONDS = 1 };

struct cw_index_cache {
	const struct cw_dump *dump;
	char *state; /* of the file when it was opened */
	char *path;
	uint64_t variant;
};

struct header {
	uint64_t checksum;
	uint64_t sizes[CW_MOST_KEPT_ARRAYS];
};

/* No program can write to a file without changing its ctime. */
static char *state_from(const struct stat *status)
{
	return cw_new_string("%jx-%jx-%jx-%jx.%lx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino,
			     (uintmax_t)status->st_size, (uintmax_t)status->st_ctime, status->st_ctim.tv_nsec);
}

/* NULL if it is no regular file. */
static char *state_of(const struct cw_mapping *file)
{
	struct stat status;
	return fstat(file->descriptor, &status) == 0 && S_ISREG(status.st_mode) ? state_from(&status) : NULL;
}

static uint64_t hash_on(uint64_t hash, const char *text)
{
	return XXH3_64bits_withSeed(cw_or_empty(text), strlen(cw_or_empty(text)), hash + 1);
}

/* The notes of the program or library that holds this code have its build id. */
static int hash_own_notes(struct dl_phdr_info *object, size_t size, void *context)
{
	(void)size;
	uint64_t *hash = context, with_notes = *hash;
	bool is_own = false;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		uintptr_t start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr,
			  length = object->dlpi_phdr[i].p_memsz;
		if (object->dlpi_phdr[i].p_type == PT_NOTE)
			with_notes = XXH3_64bits_withSeed((const void *)start, length, with_notes);
		is_own |= object->dlpi_phdr[i].p_type == PT_LOAD && (uintptr_t)hash_own_notes - start < length;
	}
	*hash = is_own ? with_notes : *hash;
	return is_own;
}

struct cw_index_cache *cw_dump_index_cache(const struct cw_dump *dump, const char *variant)
{
	/* What came through a pipe is never seen again. */
	char *state = dump->private->unpacked.entry.is_temporary ? NULL : state_of(dump->private->core);
	if (!state)
		return NULL;

	struct stat donor;
	CW_SCOPED_MEMORY char *types =
		dump->settings->types && stat(dump->settings->types, &donor) == 0 ? state_from(&donor) : NULL;
	CW_SCOPED_MEMORY char *maker =
		cw_new_string("%s %d %zu %d %s", cw_version(), EDITION, sizeof(void *), __BYTE_ORDER__, variant);
	char *full_path = realpath(dump->path, NULL);

	struct cw_index_cache *cache = cw_alloc(1, sizeof *cache);
	*cache = (struct cw_index_cache){.dump = dump,
					 .state = state,
					 .path = full_path ? full_path : cw_copy(dump->path),
					 .variant = hash_on(hash_on(0, maker), types)};
	dl_iterate_phdr(hash_own_notes, &cache->variant);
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

/* Which of the process's files are at hand, and as what. */
static uint64_t hash_stand_ins(const struct cw_dump *dump, uint64_t hash)
{
	const char *previous = "";
	for (size_t i = 0; dump->is_core && i < dump->segment_count; i++) {
		const char *path = dump->segments[i].path;
		if (!path || strcmp(path, previous) == 0)
			continue;

		const struct cw_mapping *stand_in = cw_mapped_file(dump, path)->mapping;
		CW_SCOPED_MEMORY char *state = stand_in ? state_of(stand_in) : NULL;
		hash = hash_on(hash, state);
		previous = path;
	}
	return hash;
}

static char *key_of(const struct cw_index_cache *cache, const char *name)
{
	return cw_new_string("%s-%s-%" PRIx64, name, cache->state, hash_stand_ins(cache->dump, cache->variant));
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
	size_t start = piece * BYTES_AT_ONCE, size = CW_MIN(hashing->array->size - start, BYTES_AT_ONCE);
	hashing->sum += XXH3_64bits_withSeed((const char *)hashing->array->items + start, size, hashing->seed + piece);
}

/* It takes in the key, so that an index copied from another entry fails too. */
static uint64_t checksum_of(const struct cw_index_cache *cache, const char *key, const struct cw_kept_index *index)
{
	uint64_t checksum = XXH3_64bits(key, strlen(key));
	for (const struct cw_kept_array *array = index->arrays; array < index->arrays + CW_MOST_KEPT_ARRAYS; array++) {
		struct hashing hashing = {.array = array, .seed = checksum};
		cw_parallel(cache->dump->settings->workers, (array->size + BYTES_AT_ONCE - 1) / BYTES_AT_ONCE,
			    hash_piece, &hashing, index->job);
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
static bool hold_if_there(struct cw_cache_entry *entry, const char *key, struct cw_job *job)
{
	char *name = cw_new_string("entries/%s/source", key), *path = cw_folder_path(CW_FOLDER_CACHE, name);
	bool is_there = path && access(path, F_OK) == 0;
	free(path);
	free(name);
	return is_there && cw_cache_hold(entry, key, "", refuse_to_fill, NULL, job, NULL);
}

static double seconds_now(void)
{
	return (double)cw_nanoseconds_now() / 1e9;
}

static bool load(const struct cw_index_cache *cache, const char *key, struct cw_kept_index *index)
{
	struct cw_cache_entry entry;
	if (!hold_if_there(&entry, key, index->job))
		return false;

	bool is_sound = map_arrays(entry.path, index) &&
			checksum_of(cache, key, index) == ((const struct header *)index->mapping)->checksum;

	/* A damaged one makes way for the next. The mapping of a sound one outlasts its removal by another run. */
	entry.is_temporary = !is_sound && !cw_job_cancelled(index->job);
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
		struct cw_job *job = index->job;
		cw_kept_index_deinit(index);
		*index = (struct cw_kept_index){.missed_at = seconds_now(), .job = job};
	}
	return is_loaded;
}

static bool write_at(int descriptor, const void *bytes, size_t size, size_t offset, struct cw_job *job)
{
	for (size_t done = 0; done < size;) {
		/* The system has less to clear when whole large pages are written at once. */
		size_t piece = CW_MIN(size - done, BYTES_AT_ONCE - (offset + done) % BYTES_AT_ONCE);
		ssize_t written = pwrite(descriptor, (const char *)bytes + done, piece, (off_t)(offset + done));
		if (written <= 0 || cw_job_cancelled(job))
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
	struct cw_job *job = keeping->index->job;
	int descriptor = open_arrays(folder, O_WRONLY | O_CREAT | O_EXCL);
	if (descriptor < 0)
		return false;

	struct header header = {.checksum = checksum_of(keeping->cache, keeping->key, keeping->index)};
	size_t end = sizeof header;
	bool is_written = true;
	for (size_t i = 0; is_written && i < CW_MOST_KEPT_ARRAYS; i++) {
		const struct cw_kept_array *array = &keeping->index->arrays[i];
		size_t start = CW_ALIGN_UP(end, ARRAY_ALIGNMENT);
		is_written = write_at(descriptor, array->items, array->size, start, job);
		header.sizes[i] = array->size;
		end = start + array->size;
	}

	is_written = is_written && ftruncate(descriptor, (off_t)end) == 0;
	is_written = is_written && write_at(descriptor, &header, sizeof header, 0, job);
	return close(descriptor) == 0 && is_written;
}

static bool has_changed(const struct cw_index_cache *cache)
{
	char *state = state_of(cache->dump->private->core);
	bool is_same = state && strcmp(state, cache->state) == 0;
	free(state);
	return !is_same;
}

static bool is_worth_keeping(const struct cw_index_cache *cache, const struct cw_kept_index *index)
{
	if (index->is_costly || cache->dump->is_core)
		return index->is_costly;

	/* A pass over a large file is quick only for as long as the system has it in memory. */
	return cache->dump->file_size >= LARGE_FILE || seconds_now() - index->missed_at >= SLOW_SECONDS;
}

void cw_index_cache_keep(const struct cw_index_cache *cache, const char *name, const struct cw_kept_index *index)
{
	if (!cache || !is_worth_keeping(cache, index) || has_changed(cache))
		return;

	struct cw_cache_entry entry;
	char *key = key_of(cache, name), *source = cw_new_string("%s (%s)", cache->path, name);
	if (cw_cache_hold(&entry, key, source, write_arrays, &(struct keeping){cache, key, index}, index->job, NULL))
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

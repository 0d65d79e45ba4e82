#include "base/flat.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/files.h"
#include "base/scope.h"
#include "base/text.h"

/* Lies at the start of a mapping, in CW_FLAT_OVERHEAD bytes. */
struct header {
	size_t size;
	bool is_file;
};

enum {
	SMALL_BYTES = 128 << 10, /* not worth a look at the machine's figures, nor a file */
	LEFT_FOR_OTHERS = 64 << 20,
};

static const char refusal_start[] = "this needs about ";

/* UINT64_MAX if the file has no such line. */
static uint64_t figure_in(const char *path, const char *label, uint64_t unit)
{
	FILE *stream = fopen(path, "re");
	uint64_t figure = UINT64_MAX;
	char line[128], *end;
	while (stream && figure == UINT64_MAX && fgets(line, sizeof line, stream)) {
		if (!cw_starts_with(line, label))
			continue;
		figure = strtoull(line + strlen(label), &end, 10) * unit;
		figure = end == line + strlen(label) ? UINT64_MAX : figure;
	}

	if (stream)
		fclose(stream);
	return figure;
}

/* Where a version of control groups keeps its figures. */
struct accounts {
	const char *controllers, *folder, *limit, *used;
};

/* Each group above may have a limit too. In a container, only the top of the path is mounted. */
static uint64_t room_in_group(const char *mount, const struct accounts *accounts, char *group)
{
	uint64_t room = UINT64_MAX;
	for (char *end = strchrnul(group, '\n'); end; end = strrchr(group, '/')) {
		*end = '\0';
		char *limit_path = cw_new_string("%s%s%s/%s", mount, accounts->folder, group, accounts->limit),
		     *use_path = cw_new_string("%s%s%s/memory.stat", mount, accounts->folder, group);

		uint64_t limit = figure_in(limit_path, "", 1), used = figure_in(use_path, accounts->used, 1);
		if (limit != UINT64_MAX)
			room = CW_MIN(room, used == UINT64_MAX ? limit : limit - CW_MIN(used, limit));
		free(limit_path);
		free(use_path);
	}
	return room;
}

uint64_t cw_room_in_groups(const char *membership, const char *mount)
{
	static const struct accounts versions[] = {{"::", "", "memory.max", "anon "},
						   {"::", "", "memory.high", "anon "},
						   {":memory:", "/memory", "memory.limit_in_bytes", "total_rss "}};

	FILE *stream = fopen(membership, "re");
	uint64_t room = UINT64_MAX;
	for (char line[PATH_MAX]; stream && fgets(line, sizeof line, stream);) {
		char *rest = strchrnul(line, ':');
		for (const struct accounts *version = versions; version < versions + CW_COUNT(versions); version++) {
			uint64_t own = cw_starts_with(rest, version->controllers)
					       ? room_in_group(mount, version, rest + strlen(version->controllers))
					       : UINT64_MAX;
			room = CW_MIN(room, own);
		}
	}
	if (stream)
		fclose(stream);
	return room;
}

static uint64_t room_under_ulimit(void)
{
	struct rlimit data;
	if (getrlimit(RLIMIT_DATA, &data) != 0 || data.rlim_cur == RLIM_INFINITY)
		return UINT64_MAX;

	uint64_t used = figure_in("/proc/self/status", "VmData:", 1024);
	return used == UINT64_MAX ? data.rlim_cur : data.rlim_cur - CW_MIN(used, data.rlim_cur);
}

uint64_t cw_available_memory(void)
{
	uint64_t machine = figure_in("/proc/meminfo", "MemAvailable:", 1024);
	uint64_t group = cw_room_in_groups("/proc/self/cgroup", "/sys/fs/cgroup"), process = room_under_ulimit();
	return CW_MIN(CW_MIN(machine, group), process);
}

/* Some is left for the small allocations, which have nowhere else to go. */
static uint64_t spare_memory(void)
{
	uint64_t room = cw_available_memory();
	return room - CW_MIN(room / 4 * 3, LEFT_FOR_OTHERS);
}

/* A nameless file with all its room taken, so that writing through a mapping cannot fail later. -1 on failure. */
static int make_file(const char *folder, size_t size)
{
	char *path = cw_new_string("%s/index-XXXXXX", folder);
	int descriptor = mkostemp(path, O_CLOEXEC);
	if (descriptor >= 0)
		unlink(path);
	free(path);

	int problem = descriptor < 0 ? 0 : posix_fallocate(descriptor, 0, (off_t)size);
	if (!problem)
		return descriptor;
	close(descriptor);
	errno = problem;
	return -1;
}

/* These two give NULL on failure. */
static struct header *map_memory(size_t size)
{
	struct header *header = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (header == MAP_FAILED)
		return NULL;

	madvise(header, size, MADV_HUGEPAGE);
	*header = (struct header){.size = size};
	return header;
}

static struct header *map_file(size_t size, struct cw_error *problem)
{
	CW_SCOPED_MEMORY char *folder = cw_folder_make(CW_FOLDER_CACHE, "", problem);
	if (!folder)
		return NULL;

	CW_SCOPED_DESCRIPTOR int descriptor = make_file(folder, size);
	struct header *header =
		descriptor < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
	if (header == MAP_FAILED) {
		cw_error_set(problem, CW_FAILED, "%s: %s", folder, strerror(errno));
		return NULL;
	}

	madvise(header, size, MADV_HUGEPAGE);
	*header = (struct header){.size = size, .is_file = true};
	return header;
}

static struct header *header_of(void *block)
{
	return (struct header *)((char *)block - CW_FLAT_OVERHEAD);
}

void *cw_flat_alloc(size_t size, uint64_t whole_job, struct cw_error *error)
{
	size += CW_FLAT_OVERHEAD;
	whole_job = CW_MAX(whole_job, size);
	uint64_t spare = whole_job <= SMALL_BYTES ? whole_job : spare_memory();

	struct cw_error problem = {0};
	struct header *header = whole_job <= spare ? map_memory(size) : NULL;
	if (!header)
		header = map_file(size, &problem);
	/* The rest of the job may have its room already. */
	if (!header && size <= spare)
		header = map_memory(size);
	if (header)
		return (char *)header + CW_FLAT_OVERHEAD;

	cw_error_set(error, CW_FAILED, "%s%s, which neither memory nor the cache folder can give (%s)", refusal_start,
		     cw_figure_bytes(whole_job).text, problem.message);
	return NULL;
}

bool cw_flat_has_refused(const struct cw_error *error)
{
	return error && error->status == CW_FAILED && cw_starts_with(error->message, refusal_start);
}

void cw_flat_restate(struct cw_error *refusal, uint64_t whole_job)
{
	CW_SCOPED_MEMORY char *rest = cw_copy(strstr(refusal->message, ", which"));
	cw_error_set(refusal, CW_FAILED, "%s%s%s", refusal_start, cw_figure_bytes(whole_job).text, rest);
}

void cw_flat_free(void *block)
{
	if (block)
		munmap(header_of(block), header_of(block)->size);
}

/* Memory moves without being copied. */
static void *enlarge(void *block, size_t size, struct cw_error *error)
{
	struct header *header = block ? header_of(block) : NULL;
	bool can_move = header && !header->is_file && size <= spare_memory();
	struct header *moved = can_move ? mremap(header, header->size, size, MREMAP_MAYMOVE) : MAP_FAILED;
	if (moved != MAP_FAILED) {
		moved->size = size;
		return (char *)moved + CW_FLAT_OVERHEAD;
	}

	void *larger = cw_flat_alloc(size - CW_FLAT_OVERHEAD, size, error);
	if (larger && header) {
		memcpy(larger, block, header->size - CW_FLAT_OVERHEAD);
		cw_flat_free(block);
	}
	return larger;
}

bool cw_flat_grow(void *items_member, size_t count, size_t *capacity, size_t item_size, struct cw_error *error)
{
	/* The member is a pointer of some other type, so it is read and written as bytes. */
	void *items;
	memcpy(&items, items_member, sizeof items);
	size_t size = CW_ALIGN_UP(2 * count * item_size + CW_FLAT_OVERHEAD, SMALL_BYTES);
	items = enlarge(items, size, error);
	if (!items)
		return false;

	memcpy(items_member, &items, sizeof items);
	*capacity = (size - CW_FLAT_OVERHEAD) / item_size;
	return true;
}

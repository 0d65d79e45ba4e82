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
#include "base/text.h"

/* Holds the mapping's size, and keeps what follows aligned. */
enum { HEADER = 64 };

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

uint64_t cw_available_memory(void)
{
	struct rlimit data = {RLIM_INFINITY, RLIM_INFINITY};
	getrlimit(RLIMIT_DATA, &data);
	uint64_t machine = figure_in("/proc/meminfo", "MemAvailable:", 1024);
	uint64_t group = cw_room_in_groups("/proc/self/cgroup", "/sys/fs/cgroup");
	return CW_MIN(CW_MIN(machine, group), data.rlim_cur);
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

static void *map_file(size_t size, uint64_t whole_job, struct cw_error *error)
{
	char *folder = cw_folder_make(CW_FOLDER_CACHE, "", error);
	if (!folder)
		return MAP_FAILED;

	int descriptor = make_file(folder, size);
	void *block = descriptor < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
	if (block == MAP_FAILED)
		cw_error_set(error, CW_FAILED, "this needs about %s, which neither memory nor %s can give (%s)",
			     cw_figure_bytes(whole_job).text, folder, strerror(errno));

	if (descriptor >= 0)
		close(descriptor);
	free(folder);
	return block;
}

void *cw_flat_alloc(size_t size, uint64_t whole_job, struct cw_error *error)
{
	size += HEADER;
	void *block = MAP_FAILED;
	if (whole_job <= cw_available_memory())
		block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (block != MAP_FAILED)
		madvise(block, size, MADV_HUGEPAGE);
	else
		block = map_file(size, whole_job, error);
	if (block == MAP_FAILED)
		return NULL;

	*(size_t *)block = size;
	return (char *)block + HEADER;
}

void cw_flat_free(void *block)
{
	if (block)
		munmap((char *)block - HEADER, *(size_t *)((char *)block - HEADER));
}

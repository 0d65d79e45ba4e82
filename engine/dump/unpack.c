#include "dump/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "base/text.h"
#include "dump/extract.h"

struct packed_input {
	int descriptor;
	const char *name;
	struct cw_job *job;
};

static bool fill_entry(void *context, const char *folder, struct cw_error *error)
{
	const struct packed_input *input = context;

	return cw_extract(input->descriptor, input->name, folder, input->job, error);
}

/* It changes whenever the file does. A pipe has none. */
static const char *cache_key_of(int descriptor, struct cw_arena *arena)
{
	struct stat status;

	if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	return cw_arena_format(arena, "dump-%jx-%jx-%jx-%jx.%lx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
			       (uintmax_t)status.st_size, (uintmax_t)status.st_ctime, status.st_ctim.tv_nsec);
}

/* An archive within the archive has a number too, but is gone once its own files are out. */
static void add_member(struct cw_unpacked *unpacked, unsigned number, const char *name)
{
	const char *path = cw_arena_format(&unpacked->arena, "%s/%u", unpacked->entry.path, number);
	CW_SCOPED_DESCRIPTOR int file = open(path, O_RDONLY | O_CLOEXEC);

	if (file < 0)
		return;

	CW_PUSH(&unpacked->members, (struct cw_packed_file){
					    .name = cw_arena_copy(&unpacked->arena, name),
					    .path = path,
					    .kind = cw_file_kind(file),
				    });
}

static void read_index(struct cw_unpacked *unpacked)
{
	FILE *index = fopen(cw_arena_format(&unpacked->arena, "%s/index", unpacked->entry.path), "re");
	CW_SCOPED_MEMORY char *record = NULL;
	size_t capacity = 0;

	if (!index)
		return;

	if (getdelim(&record, &capacity, '\0', index) > 1)
		unpacked->problem = cw_arena_copy(&unpacked->arena, record);
	for (unsigned number = 0; getdelim(&record, &capacity, '\0', index) > 0; number++)
		add_member(unpacked, number, record);
	fclose(index);
}

/* The only file, or else one that was likely taken for a core. NULL if there is neither. */
static const struct cw_packed_file *telling_member(const struct cw_unpacked *unpacked)
{
	const struct cw_packed_file *telling = unpacked->members.count == 1 ? unpacked->members.items : NULL;

	CW_EACH (file, &unpacked->members)
		if (cw_file_kind_is_other_dump(file->kind))
			telling = file;
	return telling;
}

static void explain_no_core(const struct cw_unpacked *unpacked, const char *name, struct cw_error *error)
{
	const struct cw_packed_file *telling = telling_member(unpacked);
	/* libarchive keeps libzstd's default bound on the window, 128 MiB, and passes on its words. */
	bool has_long_window = unpacked->problem && strstr(unpacked->problem, "requires too much memory");

	if (has_long_window)
		cw_error_set(
			error, CW_FAILED,
			"%s was packed by `zstd --long` with a window over 128M: unpack it with `zstd -d --long=31 "
			"FILE`, or run `zstd -dc --long=31 FILE | corewalk -`",
			name);
	else if (unpacked->problem)
		cw_error_set(error, CW_FAILED, "cannot unpack a core from %s: %s", name, unpacked->problem);
	else if (telling)
		cw_error_set(error, CW_FAILED, "what %s holds is %s", name, cw_file_kind_words(telling->kind));
	else
		cw_error_set(error, CW_FAILED, "%s holds no ELF core among its %zu files", name,
			     unpacked->members.count);
}

static bool has_core(const struct cw_unpacked *unpacked)
{
	CW_EACH (file, &unpacked->members)
		if (file->kind == CW_FILE_CORE)
			return true;
	return false;
}

/* `wanted` is a core's whole name, or its last part if only one has that. */
static const struct cw_packed_file *choose_core(const struct cw_unpacked *unpacked, const char *name,
						const char *wanted, struct cw_error *error)
{
	CW_SCOPED(cw_text_deinit) struct cw_text cores = {0};
	const struct cw_packed_file *match = NULL, *exact = NULL;
	unsigned match_count = 0;

	/* A core says more than a heap dump that came with it, so that one is opened only by name. */
	bool takes_heap_files = wanted || !has_core(unpacked);
	CW_EACH (file, &unpacked->members) {
		if (file->kind != CW_FILE_CORE && !(takes_heap_files && cw_is_heap_file_kind(file->kind)))
			continue;

		cw_text_printf(&cores, "%s%s", cores.length ? ", " : "", file->name);
		if (wanted && strcmp(wanted, file->name) == 0)
			exact = file;
		if (!wanted || strcmp(cw_base_name(wanted), cw_base_name(file->name)) == 0) {
			match = file;
			match_count++;
		}
	}

	if (exact)
		return exact;
	if (match_count == 1)
		return match;

	if (!cores.length)
		explain_no_core(unpacked, name, error);
	else if (!match_count)
		cw_error_set(error, CW_FAILED, "%s holds no core named %s, but these: %s", name, wanted, cores.bytes);
	else
		cw_error_set(error, CW_USAGE, "%s holds several %s; choose one with --member: %s", name,
			     takes_heap_files ? "dumps" : "cores", cores.bytes);
	return NULL;
}

int cw_unpack(int descriptor, const char *name, const char *member, struct cw_unpacked *unpacked, struct cw_job *job,
	      struct cw_error *error)
{
	struct packed_input input = {
		.descriptor = descriptor,
		.name = strcmp(name, "-") == 0 ? "standard input" : name,
		.job = job,
	};
	const char *key = cache_key_of(descriptor, &unpacked->arena);
	CW_SCOPED_MEMORY char *full_path = realpath(name, NULL);

	if (!cw_cache_hold(&unpacked->entry, key, full_path ? full_path : input.name, fill_entry, &input, job, error))
		return -1;
	read_index(unpacked);

	const struct cw_packed_file *core = choose_core(unpacked, input.name, member, error);
	if (!core)
		return -1;

	int opened = open(core->path, O_RDONLY | O_CLOEXEC);
	if (opened < 0)
		cw_error_set(error, CW_FAILED, "cannot open %s: %s", core->path, strerror(errno));
	return opened;
}

void cw_unpacked_deinit(struct cw_unpacked *unpacked)
{
	cw_cache_release(&unpacked->entry);
	CW_VECTOR_DEINIT(&unpacked->members);
	cw_arena_deinit(&unpacked->arena);
}

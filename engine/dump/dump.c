/* Opening and closing a dump. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/file_places.h"
#include "base/limits.h"
#include "base/text.h"
#include "dump/kinds.h"
#include "dump/private.h"

static struct cw_dump *create(const char *path, const struct cw_settings *settings)
{
	struct cw_dump *dump = cw_alloc(1, sizeof *dump);

	dump->private = cw_alloc(1, sizeof *dump->private);
	pthread_mutex_init(&dump->private->files_lock, NULL);

	dump->path = cw_arena_copy(&dump->private->arena, path);
	dump->settings = settings;
	dump->program = dump->arguments = "";
	return dump;
}

void cw_dump_close(struct cw_dump *dump)
{
	if (!dump)
		return;

	struct cw_dump_private *private = dump->private;
	cw_mapped_files_close(dump);
	cw_mapping_destroy(private->core);
	cw_unpacked_deinit(&private->unpacked);
	pthread_mutex_destroy(&private->files_lock);
	free(private->stretches);
	CW_VECTOR_DEINIT(&private->file_ranges);
	CW_VECTOR_DEINIT(&private->captured.times);
	CW_VECTOR_DEINIT(&private->captured.resident);
	cw_arena_deinit(&private->arena);
	free(private);

	cw_damage_deinit(&dump->damage);
	free(dump->segments);
	free(dump->threads);
	free(dump);
}

void *cw_dump_grow_list(struct cw_dump *dump, void *items, size_t count, size_t *capacity, size_t item_size)
{
	if (count < *capacity || dump->private->lacks_memory)
		return items;

	size_t wanted = count + count / 2 + 8;
	void *grown = reallocarray(items, wanted, item_size);
	if (!grown) {
		dump->private->lacks_memory = true;
		return items;
	}

	*capacity = wanted;
	return grown;
}

/* The dump, or NULL after closing it if it was not read. */
static struct cw_dump *finish(struct cw_dump *dump, bool is_read, struct cw_error *error)
{
	struct cw_dump_private *private = dump->private;

	if (is_read && private->lacks_memory)
		is_read = cw_error_set(error, CW_FAILED, "not enough memory to list the mappings and threads of %s",
				       dump->path);
	if (!is_read) {
		cw_dump_close(dump);
		return NULL;
	}

	snprintf(private->identity, sizeof private->identity, "%" PRIu64 "-%08" PRIx32 "-%" PRIx64, dump->pid,
		 private->checksum, dump->promised_size);
	return dump;
}

/* A negative descriptor stands for the failure in errno. */
static bool map_core(struct cw_dump *dump, int descriptor, struct cw_error *error)
{
	struct cw_mapping *core = descriptor < 0 ? NULL : cw_mapping_create(descriptor);

	if (!core)
		return cw_error_set(error, CW_FAILED, "cannot read %s: %s", dump->path, strerror(errno));

	dump->private->core = core;
	dump->private->kind = cw_file_kind(descriptor);
	dump->file_size = dump->promised_size = core->size;
	return true;
}

static bool unpack_and_map(struct cw_dump *dump, int descriptor, struct cw_job *job, struct cw_error *error)
{
	struct cw_unpacked *unpacked = &dump->private->unpacked;
	CW_SCOPED_DESCRIPTOR int core = cw_unpack(descriptor, dump->path, dump->settings->member, unpacked, job, error);

	dump->packing_problem = unpacked->problem;
	return core >= 0 && map_core(dump, core, error);
}

static int open_path_or_input(const char *path)
{
	return strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
}

/* Maps the core itself, which is the file as it stands or one unpacked from it. */
static bool find_and_map_core(struct cw_dump *dump, struct cw_job *job, struct cw_error *error)
{
	CW_SCOPED_DESCRIPTOR int descriptor = open_path_or_input(dump->path);
	struct stat status;

	if (descriptor < 0 || fstat(descriptor, &status) != 0)
		return cw_error_set(error, CW_FAILED, "cannot open %s: %s", dump->path, strerror(errno));
	if (S_ISDIR(status.st_mode))
		return cw_error_set(error, CW_FAILED, "%s is a folder: name the core file in it", dump->path);
	if (isatty(descriptor))
		return cw_error_set(error, CW_USAGE, "%s is a terminal: pipe a core in, or name its file", dump->path);

	/* A pipe cannot be mapped, so even a bare core that comes through one goes by way of the cache. */
	enum cw_file_kind kind = S_ISREG(status.st_mode) ? cw_file_kind(descriptor) : CW_FILE_PACKED;
	if (kind == CW_FILE_CORE || cw_is_heap_file_kind(kind))
		return map_core(dump, descriptor, error);
	if (kind == CW_FILE_PACKED)
		return unpack_and_map(dump, descriptor, job, error);
	return cw_error_set(error, CW_FAILED, "%s is %s", dump->path, cw_file_kind_words(kind));
}

static void show_as_one_segment(struct cw_dump *dump, uint64_t base)
{
	dump->word_size = sizeof(void *);
	dump->names_all_files = dump->names_all_libraries = true;

	cw_segments_add(dump, (struct cw_segment){
				      .low = base,
				      .high = base + dump->file_size,
				      .bytes = dump->private->core->bytes,
				      .saved = dump->file_size,
				      .promised = dump->file_size,
				      .permissions = CW_READ,
				      .path = dump->path,
			      });
	cw_segments_index(dump);
}

/* Every kind is big-endian, and is told from others of its size by what it starts with, such as a time. */
static bool show_heap_file(struct cw_dump *dump, struct cw_error *error)
{
	enum { IDENTIFYING_BYTES = 4096 };
	if (dump->file_size > CW_LIMIT_HEAP_FILE_BYTES)
		return cw_error_set(error, CW_FAILED, "%s is larger than the limit of %s for a heap dump", dump->path,
				    cw_figure_bytes(CW_LIMIT_HEAP_FILE_BYTES).text);

	dump->big_endian = true;
	dump->swapped = __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__;
	dump->private->checksum = crc32(0, dump->private->core->bytes, CW_MIN(dump->file_size, IDENTIFYING_BYTES));
	show_as_one_segment(dump, CW_FILE_BASE);
	return true;
}

struct cw_dump *cw_dump_open(const char *path, const struct cw_settings *settings, struct cw_job *job,
			     struct cw_error *error)
{
	struct cw_dump *dump = create(path, settings);
	if (!find_and_map_core(dump, job, error))
		return finish(dump, false, error);

	dump->is_core = !cw_is_heap_file_kind(dump->private->kind);
	return finish(dump, dump->is_core ? cw_core_read(dump, error) : show_heap_file(dump, error), error);
}

struct cw_dump *cw_dump_open_plain(const char *path, uint64_t base, const struct cw_settings *settings,
				   struct cw_error *error)
{
	struct cw_dump *dump = create(path, settings);
	CW_SCOPED_DESCRIPTOR int descriptor = open(path, O_RDONLY | O_CLOEXEC);

	if (!map_core(dump, descriptor, error))
		return finish(dump, false, error);

	dump->big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
	show_as_one_segment(dump, base);
	return finish(dump, true, error);
}

enum cw_file_kind cw_dump_kind(const struct cw_dump *dump)
{
	return dump->private->kind;
}

const char *cw_dump_machine_name(const struct cw_dump *dump)
{
	switch (dump->machine) {
	case EM_X86_64:
		return "x86-64";
	case EM_386:
		return "x86";
	case EM_AARCH64:
		return "aarch64";
	case EM_ARM:
		return "arm";
	case EM_PPC64:
		return dump->big_endian ? "ppc64" : "ppc64le";
	case EM_PPC:
		return "ppc";
	case EM_S390:
		return dump->word_size == 8 ? "s390x" : "s390";
	case EM_RISCV:
		return "riscv";
	default:
		return "unknown processor";
	}
}

const char *cw_dump_identity(const struct cw_dump *dump)
{
	return dump->private->identity;
}

bool cw_dump_has_shrunk(const struct cw_dump *dump)
{
	cw_mapping_refresh(dump->private->core);
	return dump->private->core->present < dump->file_size;
}

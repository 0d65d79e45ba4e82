#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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

static bool follows(const struct cw_segment *before, const struct cw_segment *after)
{
	return after->saved && before->low + before->saved == after->low &&
	       before->bytes + before->saved == after->bytes;
}

static struct cw_dump *finish(struct cw_dump *dump, bool is_sound)
{
	if (!is_sound) {
		cw_dump_close(dump);
		return NULL;
	}
	const struct cw_segment *segments = dump->segments;
	size_t count = dump->segment_count;
	struct cw_run *runs = dump->private->runs = cw_alloc(count, sizeof *runs);
	for (size_t i = 0; i < count; i++)
		runs[i].low = i && follows(&segments[i - 1], &segments[i]) ? runs[i - 1].low : segments[i].low;
	for (size_t i = count; i--;)
		runs[i].high = i + 1 < count && follows(&segments[i], &segments[i + 1])
				       ? runs[i + 1].high
				       : segments[i].low + segments[i].saved;
	snprintf(dump->private->identity, sizeof dump->private->identity, "%" PRIu64 "-%08" PRIx32 "-%" PRIx64,
		 dump->pid, dump->private->checksum, dump->promised_size);
	return dump;
}

static bool map_core(struct cw_dump *dump, int descriptor, struct cw_error *error)
{
	struct cw_mapping *core = dump->private->core = descriptor < 0 ? NULL : cw_mapping_create(descriptor);
	if (!core)
		return cw_error_set(error, CW_FAILED, "cannot read %s: %s", dump->path, strerror(errno));
	dump->file_size = dump->promised_size = core->size;
	return true;
}

/* A descriptor of the core itself, which is the file as it stands or one unpacked from it. */
static int open_core(struct cw_dump *dump, struct cw_job *job, struct cw_error *error)
{
	int descriptor = strcmp(dump->path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
						      : open(dump->path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	if (descriptor < 0 || fstat(descriptor, &status) != 0)
		return cw_error_set(error, CW_FAILED, "cannot open %s: %s", dump->path, strerror(errno)), -1;
	enum cw_file_kind kind = S_ISREG(status.st_mode) ? cw_file_kind(descriptor) : CW_FILE_PACKED;
	if (kind == CW_FILE_CORE)
		return descriptor;

	int core = -1;
	if (S_ISDIR(status.st_mode))
		cw_error_set(error, CW_FAILED, "%s is a folder: name the core file in it", dump->path);
	else if (isatty(descriptor))
		cw_error_set(error, CW_USAGE, "%s is a terminal: pipe a core in, or name its file", dump->path);
	else if (kind == CW_FILE_PACKED)
		core = cw_unpack(descriptor, dump->path, dump->settings->member, &dump->private->unpacked, job, error);
	else
		cw_error_set(error, CW_FAILED, "%s is %s", dump->path, cw_file_kind_words(kind));
	close(descriptor);
	dump->packing_problem = dump->private->unpacked.problem;
	return core;
}

struct cw_dump *cw_dump_open(const char *path, const struct cw_settings *settings, struct cw_job *job,
			     struct cw_error *error)
{
	struct cw_dump *dump = create(path, settings);
	dump->is_core = true;
	int descriptor = open_core(dump, job, error);
	return finish(dump, descriptor >= 0 && map_core(dump, descriptor, error) && cw_core_read(dump, error));
}

struct cw_dump *cw_dump_open_plain(const char *path, uint64_t base, const struct cw_settings *settings,
				   struct cw_error *error)
{
	struct cw_dump *dump = create(path, settings);
	if (!map_core(dump, open(path, O_RDONLY | O_CLOEXEC), error))
		return finish(dump, false);
	dump->word_size = sizeof(void *);
	dump->big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
	dump->segment_count = 1;
	dump->segments = cw_alloc(1, sizeof *dump->segments);
	*dump->segments = (struct cw_segment){.low = base,
					      .high = base + dump->file_size,
					      .bytes = dump->private->core->bytes,
					      .saved = dump->file_size,
					      .promised = dump->file_size,
					      .permissions = CW_READ,
					      .path = dump->path};
	return finish(dump, true);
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
	free(private->runs);
	CW_VECTOR_DEINIT(&private->file_ranges);
	cw_arena_deinit(&private->arena);
	free(private);
	cw_damage_deinit(&dump->damage);
	free(dump->segments);
	free(dump->threads);
	free(dump);
}

const struct cw_segment *cw_dump_segment_from(const struct cw_dump *dump, uint64_t addr)
{
	size_t at = CW_FIRST_ABOVE(dump->segments, dump->segment_count, high, addr);
	return at < dump->segment_count ? &dump->segments[at] : NULL;
}

const struct cw_segment *cw_dump_segment_at(const struct cw_dump *dump, uint64_t addr)
{
	const struct cw_segment *segment = cw_dump_segment_from(dump, addr);
	return segment && segment->low <= addr ? segment : NULL;
}

bool cw_dump_auxv(const struct cw_dump *dump, uint64_t tag, uint64_t *value)
{
	size_t word = dump->word_size;
	for (size_t at = 0; at + 2 * word <= dump->auxv_size; at += 2 * word) {
		if (cw_load(dump->auxv + at, word, dump->swapped) == tag) {
			*value = cw_load(dump->auxv + at + word, word, dump->swapped);
			return true;
		}
	}
	return false;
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

bool cw_dump_next_data(const struct cw_dump *dump, uint64_t *low, uint64_t *high, uint64_t limit)
{
	const struct cw_mapping *core = dump->private->core;
	const struct cw_segment *end = dump->segments + dump->segment_count;
	for (const struct cw_segment *segment = cw_dump_segment_from(dump, *low);
	     segment && segment < end && segment->low < limit; segment++) {
		uint64_t first = CW_MAX(*low, segment->low) - segment->low + segment->core_offset;
		uint64_t last =
			CW_MIN(CW_MIN(segment->saved, limit - segment->low) + segment->core_offset, core->present);
		if (first >= last)
			continue;
		off_t data = lseek(core->descriptor, (off_t)first, SEEK_DATA);
		if (data < 0 && errno == ENXIO)
			continue;
		/* A file system that knows of no holes has data everywhere. */
		first = data < 0 ? first : (uint64_t)data;
		if (first >= last)
			continue;
		off_t hole = lseek(core->descriptor, (off_t)first, SEEK_HOLE);
		last = hole > (off_t)first ? CW_MIN(last, (uint64_t)hole) : last;
		*low = segment->low + (first - segment->core_offset);
		*high = segment->low + (last - segment->core_offset);
		return true;
	}
	return false;
}

void cw_dump_will_read(const struct cw_dump *dump, uint64_t low, uint64_t high)
{
#ifdef MADV_POPULATE_READ
	struct cw_window window;
	if (!cw_window_move(dump, &window, low, CW_IGNORE_FAULT))
		return;
	uintptr_t first = (uintptr_t)window.bytes + (low - window.low), page = first & ~(uintptr_t)(getpagesize() - 1);
	madvise((void *)page, first - page + (CW_MIN(high, window.high) - low), MADV_POPULATE_READ);
#else
	(void)dump, (void)low, (void)high;
#endif
}

bool cw_dump_has_shrunk(const struct cw_dump *dump)
{
	cw_mapping_refresh(dump->private->core);
	return dump->private->core->present < dump->file_size;
}

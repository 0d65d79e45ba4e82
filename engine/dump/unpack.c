#include "dump/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"

enum { BLOCK = 4096, CHUNK = 256 * BLOCK };

/* Files are numbered from 0. The index holds the problem, and then each one's name, all ended by NUL. */
struct unpacker {
	int descriptor;
	const char *name, *folder;
	struct cw_text names;
	char *problem;
	unsigned count;
	uint64_t bytes;
	uint8_t *chunk;
	struct cw_job *job;
	struct cw_error *error;
};

struct archive *cw_archive_create(void)
{
	static int (*const filters[])(struct archive *) = {
		archive_read_support_filter_zstd, archive_read_support_filter_gzip, archive_read_support_filter_xz,
		archive_read_support_filter_lz4, archive_read_support_filter_bzip2};
	struct archive *archive = archive_read_new(), *probe = archive_read_new();
	/* For a filter that it was built without, libarchive only warns, and would then run a program of that name. */
	for (size_t i = 0; i < CW_COUNT(filters); i++)
		if (filters[i](probe) == ARCHIVE_OK)
			filters[i](archive);
	archive_read_free(probe);
	archive_read_support_format_zip(archive);
	archive_read_support_format_tar(archive);
	archive_read_support_format_raw(archive);
	return archive;
}

static void note_problem(struct unpacker *unpacker, struct archive *archive)
{
	if (!unpacker->problem)
		unpacker->problem =
			cw_copy(archive_error_string(archive) ? archive_error_string(archive) : "it ends early");
}

static bool cannot_write(struct unpacker *unpacker)
{
	return cw_error_set(unpacker->error, CW_FAILED,
			    "cannot unpack %s into %s: %s; XDG_CACHE_HOME chooses another place", unpacker->name,
			    unpacker->folder, strerror(errno));
}

static bool is_blank(const uint8_t *bytes, size_t size)
{
	return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static bool write_sparsely(int file, const uint8_t *bytes, size_t size, uint64_t offset)
{
	for (size_t at = 0, end; at < size; at = end) {
		bool blank = is_blank(bytes + at, CW_MIN(BLOCK, size - at));
		for (end = CW_MIN(at + BLOCK, size);
		     end < size && is_blank(bytes + end, CW_MIN(BLOCK, size - end)) == blank;)
			end = CW_MIN(end + BLOCK, size);
		for (ssize_t written; !blank && at < end; at += written)
			if ((written = pwrite(file, bytes + at, end - at, (off_t)(offset + at))) < 0)
				return false;
	}
	return true;
}

static bool refuse_size(struct unpacker *unpacker)
{
	return cw_error_set(unpacker->error, CW_FAILED, "%s unpacks to more than the limit of %s", unpacker->name,
			    cw_figure_bytes(CW_LIMIT_UNPACKED_BYTES).text);
}

static bool write_entry(struct unpacker *unpacker, struct archive *archive, int file, bool is_outermost)
{
	uint64_t size = 0;
	la_ssize_t got;
	while ((got = archive_read_data(archive, unpacker->chunk, CHUNK)) > 0) {
		if ((unpacker->bytes += got) > CW_LIMIT_UNPACKED_BYTES)
			return refuse_size(unpacker);
		if (!write_sparsely(file, unpacker->chunk, got, size))
			return cannot_write(unpacker);
		size += got;
		if (unpacker->job && is_outermost)
			unpacker->job->done = archive_filter_bytes(archive, -1);
		if (!cw_job_goes_on(unpacker->job, unpacker->error))
			return false;
	}
	if (got < 0)
		note_problem(unpacker, archive);
	return ftruncate(file, (off_t)size) == 0 || cannot_write(unpacker);
}

static bool unpack_archive(struct unpacker *unpacker, int descriptor, const char *name, unsigned depth);

static bool unpack_entry(struct unpacker *unpacker, struct archive *archive, const char *name, unsigned depth)
{
	if (unpacker->count == CW_LIMIT_ARCHIVE_ENTRIES)
		return cw_error_set(unpacker->error, CW_FAILED, "%s holds more files than the limit of %d",
				    unpacker->name, CW_LIMIT_ARCHIVE_ENTRIES);
	char *path = cw_new_string("%s/%u", unpacker->folder, unpacker->count++);
	cw_text_add_bytes(&unpacker->names, name, strlen(name) + 1);
	int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	bool is_done = file < 0 ? cannot_write(unpacker) : write_entry(unpacker, archive, file, depth == 1);
	if (is_done && cw_file_kind(file) == CW_FILE_PACKED && !cw_ends_with(name, ".jar") &&
	    !cw_ends_with(name, "/src.zip")) {
		unlink(path);
		is_done = unpack_archive(unpacker, file, name, depth + 1);
	}
	if (file >= 0)
		close(file);
	free(path);
	return is_done;
}

static bool unpack_archive(struct unpacker *unpacker, int descriptor, const char *name, unsigned depth)
{
	if (depth > CW_LIMIT_ARCHIVE_NESTING)
		return cw_error_set(unpacker->error, CW_FAILED, "%s nests archives deeper than the limit of %d",
				    unpacker->name, CW_LIMIT_ARCHIVE_NESTING);
	struct archive *archive = cw_archive_create();
	struct archive_entry *entry;
	bool is_sound = true;
	int outcome = archive_read_open_fd(archive, descriptor, CHUNK);
	while (is_sound && outcome >= ARCHIVE_WARN &&
	       (outcome = archive_read_next_header(archive, &entry)) >= ARCHIVE_WARN && outcome != ARCHIVE_EOF) {
		const char *own_name = archive_entry_pathname(entry) ? archive_entry_pathname(entry)
								     : archive_entry_pathname_utf8(entry);
		if (archive_entry_size(entry) > (la_int64_t)CW_LIMIT_UNPACKED_BYTES)
			is_sound = refuse_size(unpacker);
		else if (archive_entry_filetype(entry) == AE_IFREG)
			is_sound = unpack_entry(
				unpacker, archive,
				archive_format(archive) == ARCHIVE_FORMAT_RAW || !own_name ? name : own_name, depth);
	}
	if (outcome < ARCHIVE_WARN)
		note_problem(unpacker, archive);
	archive_read_free(archive);
	return is_sound;
}

static bool fill(void *context, const char *folder, struct cw_error *error)
{
	struct unpacker *unpacker = context;
	struct stat status;
	unpacker->folder = folder;
	unpacker->error = error;
	unpacker->chunk = cw_alloc(CHUNK, 1);
	cw_job_stage(unpacker->job, "unpacking", fstat(unpacker->descriptor, &status) == 0 ? status.st_size : 0);
	char *path = cw_new_string("%s/index", folder);
	struct cw_new_file index;
	bool is_filled = unpack_archive(unpacker, unpacker->descriptor, cw_base_name(unpacker->name), 1) &&
			 cw_new_file_open(&index, path, true, error);
	if (is_filled) {
		fprintf(index.stream, "%s%c", unpacker->problem ? unpacker->problem : "", '\0');
		fwrite(cw_text_string(&unpacker->names), 1, unpacker->names.length, index.stream);
		is_filled = cw_new_file_commit(&index, error);
	}
	free(path);
	free(unpacker->chunk);
	free(unpacker->problem);
	cw_text_deinit(&unpacker->names);
	return is_filled;
}

static void read_index(struct cw_unpacked *unpacked)
{
	FILE *index = fopen(cw_arena_format(&unpacked->arena, "%s/index", unpacked->entry.path), "re");
	char *line = NULL;
	size_t capacity = 0;
	if (index && getdelim(&line, &capacity, '\0', index) > 1)
		unpacked->problem = cw_arena_copy(&unpacked->arena, line);
	for (unsigned number = 0; index && getdelim(&line, &capacity, '\0', index) > 0; number++) {
		const char *path = cw_arena_format(&unpacked->arena, "%s/%u", unpacked->entry.path, number);
		int file = open(path, O_RDONLY | O_CLOEXEC);
		if (file >= 0) {
			CW_PUSH(&unpacked->members, (struct cw_packed_file){cw_arena_copy(&unpacked->arena, line), path,
									    cw_file_kind(file)});
			close(file);
		}
	}
	free(line);
	if (index)
		fclose(index);
}

static void explain_no_core(const struct cw_unpacked *unpacked, const char *name, struct cw_error *error)
{
	const struct cw_packed_file *telling = unpacked->members.count == 1 ? unpacked->members.items : NULL;
	CW_EACH (file, &unpacked->members)
		if (file->kind >= CW_FILE_HPROF && file->kind != CW_FILE_CLASS)
			telling = file;
	/* libarchive keeps libzstd's default bound on the window, 128 MiB, and passes on its words. */
	if (unpacked->problem && strstr(unpacked->problem, "requires too much memory"))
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

static const struct cw_packed_file *choose_core(const struct cw_unpacked *unpacked, const char *name,
						const char *member, struct cw_error *error)
{
	const struct cw_packed_file *chosen = NULL, *exact = NULL;
	struct cw_text names = {0};
	unsigned matches = 0;
	CW_EACH (file, &unpacked->members) {
		if (file->kind != CW_FILE_CORE)
			continue;
		cw_text_printf(&names, "%s%s", names.length ? ", " : "", file->name);
		if (member && strcmp(member, file->name) == 0)
			exact = file;
		if (!member || strcmp(cw_base_name(member), cw_base_name(file->name)) == 0) {
			chosen = file;
			matches++;
		}
	}
	if (!names.length)
		explain_no_core(unpacked, name, error);
	else if (!matches)
		cw_error_set(error, CW_FAILED, "%s holds no core named %s, but these: %s", name, member, names.bytes);
	else if (matches > 1)
		cw_error_set(error, CW_USAGE, "%s holds several cores; choose one with --member: %s", name,
			     names.bytes);
	cw_text_deinit(&names);
	return exact ? exact : matches == 1 ? chosen : NULL;
}

int cw_unpack(int descriptor, const char *name, const char *member, struct cw_unpacked *unpacked, struct cw_job *job,
	      struct cw_error *error)
{
	struct stat status;
	const char *key = NULL;
	if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
		key = cw_arena_format(&unpacked->arena, "dump-%jx-%jx-%jx-%jx.%lx", (uintmax_t)status.st_dev,
				      (uintmax_t)status.st_ino, (uintmax_t)status.st_size, (uintmax_t)status.st_ctime,
				      status.st_ctim.tv_nsec);
	char *source = realpath(name, NULL);
	struct unpacker unpacker = {
		.descriptor = descriptor, .name = strcmp(name, "-") == 0 ? "standard input" : name, .job = job};
	bool is_held =
		cw_cache_hold(&unpacked->entry, key, source ? source : unpacker.name, fill, &unpacker, job, error);
	free(source);
	if (!is_held)
		return -1;
	read_index(unpacked);
	const struct cw_packed_file *core = choose_core(unpacked, unpacker.name, member, error);
	int opened = core ? open(core->path, O_RDONLY | O_CLOEXEC) : -1;
	if (core && opened < 0)
		cw_error_set(error, CW_FAILED, "cannot open %s: %s", core->path, strerror(errno));
	return opened;
}

void cw_unpacked_deinit(struct cw_unpacked *unpacked)
{
	cw_cache_release(&unpacked->entry);
	CW_VECTOR_DEINIT(&unpacked->members);
	cw_arena_deinit(&unpacked->arena);
}

#include "dump/extract.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/scope.h"
#include "base/text.h"
#include "dump/kinds.h"

enum { BLOCK_BYTES = 4096, CHUNK_BYTES = 256 * BLOCK_BYTES };

struct extractor {
	const char *name, *folder;
	struct cw_text names;
	char *problem;
	unsigned file_count;
	uint64_t bytes_written;
	uint8_t *chunk;
	struct cw_job *job;
	struct cw_error *error;
};

static void extractor_deinit(struct extractor *extractor)
{
	free(extractor->chunk);
	free(extractor->problem);
	cw_text_deinit(&extractor->names);
}

static void destroy_reader(struct archive **archive)
{
	archive_read_free(*archive);
}

/* For the filters and formats that are accepted. None of them runs another program. */
static struct archive *create_reader(void)
{
	static int (*const filters[])(struct archive *) = {
		archive_read_support_filter_zstd, archive_read_support_filter_gzip,  archive_read_support_filter_xz,
		archive_read_support_filter_lz4,  archive_read_support_filter_bzip2,
	};
	CW_SCOPED(destroy_reader) struct archive *probe = archive_read_new();
	struct archive *archive = archive_read_new();

	/* For a filter that it was built without, libarchive only warns, and would then run a program of that name. */
	for (size_t i = 0; i < CW_COUNT(filters); i++)
		if (filters[i](probe) == ARCHIVE_OK)
			filters[i](archive);

	archive_read_support_format_zip(archive);
	archive_read_support_format_tar(archive);
	archive_read_support_format_raw(archive);
	return archive;
}

bool cw_is_packed(const void *head, size_t size)
{
	CW_SCOPED(destroy_reader) struct archive *archive = create_reader();
	struct archive_entry *entry;

	/* Only a filter or a format that knew the file can fail on so short a piece of it. */
	if (archive_read_open_memory(archive, head, size) != ARCHIVE_OK || archive_filter_count(archive) > 1)
		return true;
	return archive_read_next_header(archive, &entry) < ARCHIVE_WARN ||
	       archive_format(archive) != ARCHIVE_FORMAT_RAW;
}

static void note_problem(struct extractor *extractor, struct archive *archive)
{
	const char *words = archive_error_string(archive);

	if (!extractor->problem)
		extractor->problem = cw_copy(words ? words : "it ends early");
}

static bool cannot_write(struct extractor *extractor)
{
	return cw_error_set(extractor->error, CW_FAILED,
			    "cannot unpack %s into %s: %s; XDG_CACHE_HOME chooses another place", extractor->name,
			    extractor->folder, strerror(errno));
}

static bool refuse_size(struct extractor *extractor)
{
	return cw_error_set(extractor->error, CW_FAILED, "%s unpacks to more than the limit of %s", extractor->name,
			    cw_figure_bytes(CW_LIMIT_UNPACKED_BYTES).text);
}

static bool is_block_blank(const uint8_t *bytes, size_t size, size_t at)
{
	return !bytes[at] && memcmp(bytes + at, bytes + at + 1, CW_MIN(BLOCK_BYTES, size - at) - 1) == 0;
}

static bool write_all(int file, const uint8_t *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = pwrite(file, bytes + done, size - done, (off_t)(offset + done));

		if (written < 0)
			return false;
		done += written;
	}
	return true;
}

/* Most of a core is zeroes, which are left as holes. */
static bool write_sparsely(int file, const uint8_t *bytes, size_t size, uint64_t offset)
{
	for (size_t start = 0, end; start < size; start = end) {
		bool is_blank = is_block_blank(bytes, size, start);

		end = start;
		do
			end = CW_MIN(end + BLOCK_BYTES, size);
		while (end < size && is_block_blank(bytes, size, end) == is_blank);

		if (!is_blank && !write_all(file, bytes + start, end - start, offset + start))
			return false;
	}
	return true;
}

static bool write_entry(struct extractor *extractor, struct archive *archive, int file, bool shows_progress)
{
	enum { BEFORE_ANY_FILTER = -1 };
	uint64_t file_size = 0;

	for (;;) {
		la_ssize_t size = archive_read_data(archive, extractor->chunk, CHUNK_BYTES);

		if (size < 0)
			note_problem(extractor, archive);
		if (size <= 0)
			break;

		extractor->bytes_written += size;
		if (extractor->bytes_written > CW_LIMIT_UNPACKED_BYTES)
			return refuse_size(extractor);
		if (!write_sparsely(file, extractor->chunk, size, file_size))
			return cannot_write(extractor);
		file_size += size;

		if (extractor->job && shows_progress)
			extractor->job->done = archive_filter_bytes(archive, BEFORE_ANY_FILTER);
		if (!cw_job_goes_on(extractor->job, extractor->error))
			return false;
	}

	return ftruncate(file, (off_t)file_size) == 0 || cannot_write(extractor);
}

static bool extract_archive(struct extractor *extractor, int descriptor, const char *name, unsigned depth);

static bool extract_entry(struct extractor *extractor, struct archive *archive, const char *name, unsigned depth)
{
	if (extractor->file_count == CW_LIMIT_ARCHIVE_ENTRIES)
		return cw_error_set(extractor->error, CW_FAILED, "%s holds more files than the limit of %d",
				    extractor->name, CW_LIMIT_ARCHIVE_ENTRIES);

	CW_SCOPED_MEMORY char *path = cw_new_string("%s/%u", extractor->folder, extractor->file_count++);
	cw_text_add_bytes(&extractor->names, name, strlen(name) + 1);

	CW_SCOPED_DESCRIPTOR int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file < 0)
		return cannot_write(extractor);
	if (!write_entry(extractor, archive, file, depth == 1))
		return false;

	/* A JDK that came with the core has many thousands of files in these, and no core among them. */
	bool holds_java = cw_ends_with(name, ".jar") || cw_ends_with(name, "/src.zip");
	if (holds_java || cw_file_kind(file) != CW_FILE_PACKED)
		return true;

	unlink(path);
	return extract_archive(extractor, file, name, depth + 1);
}

/* A file that is only compressed has no name inside, and goes by that of the whole. */
static const char *name_of_entry(struct archive *archive, struct archive_entry *entry, const char *archive_name)
{
	const char *name = archive_entry_pathname(entry);

	if (!name)
		name = archive_entry_pathname_utf8(entry);
	return name && archive_format(archive) != ARCHIVE_FORMAT_RAW ? name : archive_name;
}

static bool extract_archive(struct extractor *extractor, int descriptor, const char *name, unsigned depth)
{
	if (depth > CW_LIMIT_ARCHIVE_NESTING)
		return cw_error_set(extractor->error, CW_FAILED, "%s nests archives deeper than the limit of %d",
				    extractor->name, CW_LIMIT_ARCHIVE_NESTING);

	CW_SCOPED(destroy_reader) struct archive *archive = create_reader();
	struct archive_entry *entry;
	int outcome = archive_read_open_fd(archive, descriptor, CHUNK_BYTES);
	if (outcome >= ARCHIVE_WARN)
		outcome = archive_read_next_header(archive, &entry);

	for (; outcome >= ARCHIVE_WARN && outcome != ARCHIVE_EOF; outcome = archive_read_next_header(archive, &entry)) {
		if (archive_entry_size(entry) > (la_int64_t)CW_LIMIT_UNPACKED_BYTES)
			return refuse_size(extractor);
		if (archive_entry_filetype(entry) != AE_IFREG)
			continue;
		if (!extract_entry(extractor, archive, name_of_entry(archive, entry, name), depth))
			return false;
	}

	if (outcome < ARCHIVE_WARN)
		note_problem(extractor, archive);
	return true;
}

static bool write_index(const struct extractor *extractor)
{
	CW_SCOPED_MEMORY char *path = cw_new_string("%s/index", extractor->folder);
	struct cw_new_file index;

	if (!cw_new_file_open(&index, path, true, extractor->error))
		return false;

	fprintf(index.stream, "%s%c", cw_or_empty(extractor->problem), '\0');
	fwrite(cw_text_string(&extractor->names), 1, extractor->names.length, index.stream);
	return cw_new_file_commit(&index, extractor->error);
}

bool cw_extract(int descriptor, const char *name, const char *folder, struct cw_job *job, struct cw_error *error)
{
	CW_SCOPED(extractor_deinit)
	struct extractor extractor = {
		.name = name,
		.folder = folder,
		.chunk = cw_alloc(CHUNK_BYTES, 1),
		.job = job,
		.error = error,
	};
	struct stat status;

	cw_job_stage(job, "unpacking", fstat(descriptor, &status) == 0 ? status.st_size : 0);
	return extract_archive(&extractor, descriptor, cw_base_name(name), 1) && write_index(&extractor);
}

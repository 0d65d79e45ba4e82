/* The contents of an array of primitives, a string or a buffer, written to a file. */
#include "analyses/values/bytes.h"

#include "base/bytes.h"
#include "model/traits.h"
#include "pages/exports/exports.h"
#include "pages/tables.h"

enum { PIECE = 1 << 16 };

struct output {
	FILE *stream;
	uint64_t size;
	bool has_escapes; /* of surrogates without a partner, which UTF-8 cannot hold */
	struct cw_fault fault;
};

/* The commit reports a failure to write. */
static void put(struct output *output, const void *bytes, size_t size)
{
	fwrite(bytes, 1, size, output->stream);
	output->size += size;
}

static size_t count_backslashes(const struct cw_text *text)
{
	size_t count = 0;
	for (size_t i = 0; i < text->length; i++)
		count += text->bytes[i] == '\\';
	return count;
}

static void put_text(struct output *output, const struct cw_text *raw)
{
	CW_SCOPED(cw_text_deinit) struct cw_text utf8 = {0};

	cw_text_escape(&utf8, cw_text_string(raw), CW_ESCAPE_UNICODE);
	output->has_escapes |= count_backslashes(&utf8) != count_backslashes(raw);
	put(output, cw_text_string(&utf8), utf8.length);
}

/* Returns how many bytes it took: a pair of surrogates is not parted unless nothing follows. */
static size_t put_characters(struct output *output, const uint8_t *piece, size_t size, bool is_swapped, bool is_last)
{
	enum { SURROGATE_BITS = 0xfc00, HIGH_SURROGATE = 0xd800 };
	CW_SCOPED(cw_text_deinit) struct cw_text raw = {0};

	bool ends_within_pair = (cw_load(piece + size - 2, 2, is_swapped) & SURROGATE_BITS) == HIGH_SURROGATE;
	if (ends_within_pair && !is_last && size > 2)
		size -= 2;
	for (size_t at = 0; at < size; at += 2)
		cw_text_add_character(&raw, cw_load(piece + at, 2, is_swapped));
	put_text(output, &raw);
	return size;
}

/* Wider elements are big-endian, as Java writes them, whatever machine or kind of dump they come from. */
static void put_elements(struct output *output, struct cw_bytes *bytes, struct cw_job *job)
{
	unsigned element_size = cw_primitive_size(bytes->element);
	bool is_big_endian = bytes->is_swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	CW_SCOPED_MEMORY uint8_t *piece = cw_alloc(PIECE, 1);
	cw_job_stage(job, "writing", bytes->length);

	for (uint64_t offset = 0; offset < bytes->length && !cw_job_cancelled(job);) {
		size_t size = cw_bytes_read(bytes, offset, PIECE, piece, &output->fault);
		if (size < element_size)
			cw_fail(&output->fault, CW_FAULT_CORRUPT, bytes->array.addr, "fewer elements than its length");
		if (cw_failed(&output->fault))
			return;

		if (bytes->element == 'C') {
			size = put_characters(output, piece, size, bytes->is_swapped, offset + size == bytes->length);
		} else {
			if (!is_big_endian)
				cw_swap_each(piece, size / element_size, element_size);
			put(output, piece, size);
		}
		offset += size;
		cw_job_advance(job, size);
	}
}

static void put_string(struct output *output, struct cw_model *model, uint64_t addr)
{
	CW_SCOPED(cw_text_deinit) struct cw_text raw = {0};

	cw_string_read(model, addr, UINT64_MAX, &raw, &output->fault);
	put_text(output, &raw);
}

static bool is_string(const struct cw_class *class)
{
	return cw_class_extends(class, "java.lang.String") ||
	       cw_class_extends(class, "java.lang.AbstractStringBuilder") ||
	       cw_class_extends(class, "java.lang.StringBuilder") || cw_class_extends(class, "java.lang.StringBuffer");
}

bool cw_has_bytes_to_export(struct cw_model *model, const struct cw_object *object)
{
	struct cw_fault fault = {0};
	return is_string(object->class) || cw_bytes_open(model, object, &(struct cw_bytes){0}, &fault) ||
	       cw_failed(&fault);
}

/* Returns the descriptor letter of what it wrote, with 'C' for any text; 0, with the request's error, on failure. */
static char write_file(struct cw_request *request, const char *path, const struct cw_object *object,
		       struct output *output)
{
	struct cw_new_file file;
	if (!cw_request_new_file(request, path, &file))
		return 0;

	struct cw_bytes bytes = {.element = 'C'};
	output->stream = file.stream;
	if (is_string(object->class))
		put_string(output, request->model, object->addr);
	else if (cw_bytes_open(request->model, object, &bytes, &output->fault))
		put_elements(output, &bytes, request->job);

	if (cw_failed(&output->fault))
		cw_error_from_fault(request->error, "all of the contents, so no file is written", &output->fault);
	if (cw_failed(&output->fault) || !cw_job_goes_on(request->job, request->error)) {
		cw_new_file_abandon(&file);
		return 0;
	}
	return cw_new_file_commit(&file, request->error) ? bytes.element : 0;
}

static const char *encoding_of(char element)
{
	if (element == 'C')
		return "UTF-8";
	return cw_primitive_size(element) == 1 ? "bytes" : "big-endian";
}

struct cw_page *cw_export_bytes(struct cw_request *request, const char *path, const char *subject)
{
	static const struct cw_column columns[] = {{"file"}, {"bytes"}, {"class"}, {"encoding"}};
	struct cw_object object;
	if (!cw_needs_java(request, "objects") || !cw_argument_object(request, subject, &object))
		return NULL;
	if (!cw_model_has_values(request->model))
		return cw_request_fail(request, CW_FAILED, "%s holds no contents of arrays or strings",
				       cw_runtime_names(request->runtime).title);
	if (!cw_has_bytes_to_export(request->model, &object))
		return cw_request_fail(request, CW_FAILED,
				       "0x%" PRIx64 " is of class %s, and no array of primitives, string or buffer",
				       object.addr, object.class->name);

	struct output output = {0};
	char element = write_file(request, path, &object, &output);
	if (!element)
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "export");
	cw_page_has_written(page, path);
	if (output.has_escapes)
		cw_page_warn(page, "surrogates without a partner, which UTF-8 cannot hold, are written as escapes");

	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_NAME, path);
	cw_row_bytes(row, output.size);
	cw_row_text(row, CW_ROLE_TYPE, object.class->name);
	cw_row_text(row, CW_ROLE_PLAIN, encoding_of(element));
	return page;
}

#include "pages/format.h"

#include <jansson.h>

static bool is_script_column(const struct cw_page *page, unsigned column)
{
	return !(page->columns[column].flags & CW_COLUMN_SCREEN);
}

/* The next row for scripts from *index on, or NULL. Warns when it is the limit that ends them. */
static const struct cw_row *next_script_row(struct cw_page *page, uint64_t *index, uint64_t *rows_left)
{
	while (*index < cw_page_row_count(page)) {
		const struct cw_row *row = cw_page_row(page, (*index)++);
		if (!cw_row_is_for_script(row))
			continue;
		if (!*rows_left) {
			cw_page_warn(page, "--limit left rows out");
			break;
		}

		(*rows_left)--;
		return row;
	}
	return NULL;
}

/* A NULL row stands for the header. `line` is only room to work in. */
static void write_tsv_line(const struct cw_page *page, const struct cw_row *row, struct cw_text *line, FILE *stream)
{
	const char *separator = "";
	cw_text_truncate(line, 0);

	for (unsigned column = 0; column < page->column_count; column++) {
		if (!is_script_column(page, column))
			continue;
		cw_text_add(line, separator);
		separator = "\t";
		if (row)
			cw_cell_for_script(&row->cells[column], line);
		else
			cw_text_escape(line, page->columns[column].name, CW_ESCAPE_TSV);
	}

	cw_text_add(line, "\n");
	fwrite(line->bytes, 1, line->length, stream);
}

static void write_tsv(struct cw_page *page, uint64_t rows_left, FILE *stream)
{
	CW_SCOPED(cw_text_deinit) struct cw_text line = {0};
	write_tsv_line(page, NULL, &line, stream);

	uint64_t index = 0;
	while (!ferror(stream)) {
		const struct cw_row *row = next_script_row(page, &index, &rows_left);
		if (!row)
			break;
		write_tsv_line(page, row, &line, stream);
	}
}

static json_t *json_of_text(const char *raw, struct cw_text *scratch)
{
	cw_text_truncate(scratch, 0);
	cw_text_escape(scratch, raw, CW_ESCAPE_UNICODE);
	return json_stringn(cw_text_string(scratch), scratch->length);
}

static json_t *json_of_cell(const struct cw_cell *cell, struct cw_text *scratch)
{
	if (cell->kind == CW_CELL_EMPTY)
		return json_null();
	if (cell->kind == CW_CELL_TEXT)
		return json_of_text(cell->text, scratch);
	if (cell->kind == CW_CELL_BOOL)
		return json_boolean(cell->number);
	if (cell->kind == CW_CELL_REAL)
		return json_real(cell->real);

	/* Addresses go as text, since many readers of JSON round a number of 64 bits. */
	bool is_small_count = cell->kind != CW_CELL_ADDRESS && cell->number <= INT64_MAX;
	if (cell->kind == CW_CELL_INTEGER || is_small_count)
		return json_integer((json_int_t)cell->number);
	cw_text_truncate(scratch, 0);
	cw_cell_for_script(cell, scratch);
	return json_string(cw_text_string(scratch));
}

/* The encoder leaves DEL as it is, and JSON is often read on a terminal. */
static int write_encoded(const char *bytes, size_t length, void *stream)
{
	for (size_t i = 0; i < length; i++) {
		if (bytes[i] == 0x7f)
			fputs("\\u007f", stream);
		else
			fputc_unlocked(bytes[i], stream);
	}
	return 0;
}

/* It uses up the reference to `value`, as the functions of jansson that end in _new do. */
static void write_json_new(const char *before, json_t *value, FILE *stream)
{
	fputs(before, stream);
	json_dump_callback(value, write_encoded, stream, JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	json_decref(value);
}

static json_t *json_of_row(const struct cw_page *page, const struct cw_row *row, struct cw_text *scratch)
{
	json_t *object = json_object();
	for (unsigned column = 0; column < page->column_count; column++) {
		if (!is_script_column(page, column))
			continue;

		/* A column may be named for a field of the dump. */
		json_t *value = json_of_cell(&row->cells[column], scratch);
		cw_text_truncate(scratch, 0);
		cw_text_escape(scratch, page->columns[column].name, CW_ESCAPE_UNICODE);
		json_object_set_new(object, cw_text_string(scratch), value);
	}
	return object;
}

/* Row by row, so that memory does not grow with the page. */
static void write_json(struct cw_page *page, uint64_t rows_left, FILE *stream)
{
	CW_SCOPED(cw_text_deinit) struct cw_text scratch = {0};
	write_json_new("{\"command\":", json_of_text(page->command ? page->command : "", &scratch), stream);
	write_json_new(",\"title\":", json_of_text(page->title, &scratch), stream);

	fputs(",\"rows\":[", stream);
	uint64_t index = 0;
	for (const char *separator = ""; !ferror(stream); separator = ",") {
		const struct cw_row *row = next_script_row(page, &index, &rows_left);
		if (!row)
			break;
		write_json_new(separator, json_of_row(page, row, &scratch), stream);
	}

	json_t *warnings = json_array();
	CW_EACH (warning, &page->warnings)
		json_array_append_new(warnings, json_of_text(*warning, &scratch));
	write_json_new("],\"warnings\":", warnings, stream);
	fprintf(stream, ",\"complete\":%s}\n", page->is_partial ? "false" : "true");
}

void cw_error_write_json(const char *command, const struct cw_error *error, FILE *stream)
{
	CW_SCOPED(cw_text_deinit) struct cw_text scratch = {0};
	write_json_new("{\"command\":", json_of_text(command, &scratch), stream);
	write_json_new(",\"error\":", json_of_text(error->message, &scratch), stream);
	fputs(",\"rows\":[],\"warnings\":[],\"complete\":false}\n", stream);
}

bool cw_page_write(struct cw_page *page, const struct cw_print_options *options, FILE *stream)
{
	page->reader.is_script = options->format != CW_FORMAT_TEXT;
	uint64_t limit = page->limit ? page->limit : options->limit;
	if (!limit)
		limit = UINT64_MAX;

	if (options->format == CW_FORMAT_JSON)
		write_json(page, limit, stream);
	else if (options->format == CW_FORMAT_TSV)
		write_tsv(page, limit, stream);
	else
		cw_page_write_text(page, options->ascii, limit, stream);
	return fflush(stream) == 0 && !ferror(stream);
}

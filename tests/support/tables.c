/* Reference tables and commands' answers, as rows of text. */
#include "support/support.h"

static char **split_line(struct table *table, const char *line, size_t *count)
{
	*count = 1;
	for (const char *at = line; *at; at++)
		*count += *at == '\t';
	size_t wanted = CW_MAX(*count, table->column_count);
	char **cells = cw_arena_alloc(&table->arena, wanted, sizeof *cells);
	char *rest = cw_arena_copy_bytes(&table->arena, line, strcspn(line, "\n"));
	for (size_t i = 0; i < wanted; i++)
		cells[i] = rest ? strsep(&rest, "\t") : "";
	return cells;
}

static struct table parse(FILE *stream)
{
	struct table table = {0};
	CW_VECTOR(char **) rows = {0};
	char *line = NULL;
	size_t capacity = 0, count;
	if (getline(&line, &capacity, stream) > 0) {
		table.columns = split_line(&table, line, &count);
		table.column_count = count;
	}
	while (getline(&line, &capacity, stream) > 0)
		CW_PUSH(&rows, split_line(&table, line, &count));
	table.rows = rows.items;
	table.row_count = rows.count;
	free(line);
	fclose(stream);
	return table;
}

struct table table_read(const char *path)
{
	FILE *stream = fopen(path, "r");
	if (!stream)
		fail_msg("cannot read %s", path);
	return parse(stream);
}

static struct cw_page *__attribute__((format(printf, 3, 0)))
run_formatted(struct cw_session *session, struct cw_error *error, const char *command, va_list arguments)
{
	struct cw_text line = {0};
	cw_text_vprintf(&line, command, arguments);
	struct cw_page *page = cw_run(session, cw_text_string(&line), error);
	cw_text_deinit(&line);
	return page;
}

struct table table_run(struct cw_session *session, const char *command, ...)
{
	struct cw_error error;
	va_list arguments;
	va_start(arguments, command);
	struct cw_page *page = run_formatted(session, &error, command, arguments);
	va_end(arguments);
	if (!page)
		fail_msg("%s: %s", command, error.message);

	char *text;
	size_t length;
	FILE *stream = open_memstream(&text, &length);
	assert_true(cw_page_print(page, CW_FORMAT_TSV, stream));
	fclose(stream);
	struct table table = parse(fmemopen(text, length, "r"));
	table.status = cw_page_status(page);
	free(text);
	cw_page_destroy(page);
	return table;
}

struct cw_error error_of(struct cw_session *session, const char *command, ...)
{
	struct cw_error error = {0};
	va_list arguments;
	va_start(arguments, command);
	struct cw_page *page = run_formatted(session, &error, command, arguments);
	va_end(arguments);
	if (page)
		fail_msg("%s should have failed", page->command);
	return error;
}

static size_t column_named(const struct table *table, const char *column)
{
	size_t index = 0;
	while (index < table->column_count && strcmp(table->columns[index], column) != 0)
		index++;
	if (index == table->column_count)
		fail_msg("no column named %s", column);
	return index;
}

const char *table_get(const struct table *table, size_t row, const char *column)
{
	if (row >= table->row_count)
		fail_msg("no row %zu for the column %s: there are %zu", row, column, table->row_count);
	return table->rows[row][column_named(table, column)];
}

uint64_t table_number(const struct table *table, size_t row, const char *column)
{
	const char *text = table_get(table, row, column);
	char *end;
	uint64_t number = strtoull(text, &end, cw_starts_with(text, "0x") ? 16 : 10);
	if (end == text || *end)
		fail_msg("%s of row %zu is no number: \"%s\"", column, row, text);
	return number;
}

size_t table_find(const struct table *table, const char *column, const char *value)
{
	size_t row = 0, index = column_named(table, column);
	while (row < table->row_count && strcmp(table->rows[row][index], value) != 0)
		row++;
	return row;
}

const char *table_lookup(const struct table *table, const char *key_column, const char *key, const char *column)
{
	size_t row = table_find(table, key_column, key);
	if (row == table->row_count)
		fail_msg("no row whose %s is %s", key_column, key);
	return table_get(table, row, column);
}

void table_deinit(struct table *table)
{
	free(table->rows);
	cw_arena_deinit(&table->arena);
	*table = (struct table){0};
}

void assert_contains(const char *text, const char *part)
{
	if (!text || !strstr(text, part))
		fail_msg("\"%s\" lacks \"%s\"", text ? text : "(null)", part);
}

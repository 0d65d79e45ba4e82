/* What the cmocka tests share: real dumps, their reference tables, and pages as tables. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "pages/command.h"
#include "support/random.h"

/* Skips the running test, saying why. */
void skip_because(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));

/* Text that lives until the program ends. */
const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* A path in the source tree, and one in a folder that is removed when the program ends. */
const char *source_path(const char *relative);
const char *scratch_path(const char *name);

/*
 * Runs a script of tests/tools with its arguments, as one shell command, and gives the line that it prints. Status 77
 * skips the test, with that line as the reason; any other failure fails it.
 */
const char *tool_output(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A file of a stored OpenJ9 dump, unpacked: ("gencon", "core") or ("gencon", "objects.tsv"). Skips if absent. */
const char *stored_file(const char *dump, const char *file);
bool has_stored_file(const char *dump, const char *file);

/* Fails the test if it cannot be opened. The newest few stay open, so ask again in each test, and never close one. */
struct cw_session *session_of(const char *core);
struct cw_session *stored_session(const char *dump);

/* Rows of text, from a TSV file or from a command's TSV output. */
struct table {
	char **columns, ***rows;
	size_t column_count, row_count;
	enum cw_status status;
	struct cw_arena arena;
};
struct table table_read(const char *path);
/* Fails the test if the command fails. */
struct table table_run(struct cw_session *session, const char *command, ...) __attribute__((format(printf, 2, 3)));
/* Fails the test if there is no such row or column. */
const char *table_get(const struct table *table, size_t row, const char *column);
/* Decimal, or hexadecimal after 0x. */
uint64_t table_number(const struct table *table, size_t row, const char *column);
/* The first row with that value, or row_count. */
size_t table_find(const struct table *table, const char *column, const char *value);
/* `column` of the first row whose `key_column` is `key`; fails the test if there is none. */
const char *table_lookup(const struct table *table, const char *key_column, const char *key, const char *column);
void table_deinit(struct table *table);

/* The error of a command that must fail. */
struct cw_error error_of(struct cw_session *session, const char *command, ...) __attribute__((format(printf, 2, 3)));
void assert_contains(const char *text, const char *part);

#endif

#include "browser/row_pattern.h"

#include <string.h>

#include "pages/format.h"

static bool is_plain(char character)
{
	return character >= ' ' && character <= '~' && character != '*' && character != '?';
}

static char lower(char character)
{
	return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

static char *longest_piece(const char *text)
{
	const char *longest = text;
	size_t most = 0, length = 0;
	for (const char *at = text; *at; at++) {
		length = is_plain(*at) ? length + 1 : 0;
		if (length > most) {
			most = length;
			longest = at + 1 - length;
		}
	}

	char *piece = cw_alloc(most + 1, 1);
	for (size_t i = 0; i < most; i++)
		piece[i] = lower(longest[i]);
	return piece;
}

void row_pattern_init(struct row_pattern *pattern, const char *text)
{
	static const struct {
		enum cw_cell_kind kind;
		const char *characters;
	} numbers[] = {{CW_CELL_ADDRESS, "0123456789abcdefxil+"}, /* also "file+0x10" */
		       {CW_CELL_INTEGER, "0123456789-"},
		       {CW_CELL_COUNT, "0123456789,"},
		       {CW_CELL_BYTES, "0123456789.bkmgtpe"},
		       {CW_CELL_REAL, "0123456789.-e"}};

	*pattern = (struct row_pattern){.text = cw_copy(text), .piece = longest_piece(text)};
	pattern->is_only_piece = strlen(pattern->piece) == strlen(text);
	for (size_t i = 0; i < CW_COUNT(numbers); i++)
		if (pattern->piece[strspn(pattern->piece, numbers[i].characters)])
			pattern->ruled_out_kinds |= 1U << numbers[i].kind;
}

void row_pattern_deinit(struct row_pattern *pattern)
{
	free(pattern->text);
	free(pattern->piece);
}

/* strcasestr takes longer to prepare than this does to search a cell. */
static bool holds_piece(const char *text, const char *piece)
{
	enum { CASE_BIT = 'a' - 'A' };
	for (; *text; text++) {
		if ((*text | CASE_BIT) != (*piece | CASE_BIT))
			continue;

		size_t alike = 0;
		while (piece[alike] && lower(text[alike]) == piece[alike])
			alike++;
		if (!piece[alike])
			return true;
	}
	return false;
}

bool row_pattern_matches(const struct row_pattern *pattern, const struct cw_row *row, struct cw_text *spelling)
{
	const struct cw_page *page = row->page;
	for (unsigned i = 0; i < row->cell_count; i++) {
		bool is_shown = row->flags & CW_ROW_LINE ||
				(i < page->column_count && !(page->columns[i].flags & CW_COLUMN_SCRIPT));
		if (!is_shown || pattern->ruled_out_kinds >> row->cells[i].kind & 1)
			continue;

		cw_text_truncate(spelling, 0);
		cw_cell_for_screen(&row->cells[i], false, spelling);
		const char *text = cw_text_string(spelling);
		if (*pattern->piece && !holds_piece(text, pattern->piece))
			continue;
		if (pattern->is_only_piece || cw_name_matches(pattern->text, text))
			return true;
	}
	return false;
}

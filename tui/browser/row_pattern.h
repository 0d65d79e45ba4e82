/* What a filter or a search looks for. It matches as cw_name_matches does, but quickly enough for millions of rows. */
#ifndef TUI_BROWSER_ROW_PATTERN_H
#define TUI_BROWSER_ROW_PATTERN_H

#include "pages/page.h"

struct row_pattern {
	char *text;
	char *piece; /* its longest stretch of plain ASCII, in lower case, which every match must hold */
	bool is_only_piece;
	unsigned ruled_out_kinds; /* a bit for each kind of cell that cannot be spelled with that piece */
};

void row_pattern_init(struct row_pattern *pattern, const char *text);
void row_pattern_deinit(struct row_pattern *pattern);
/* Whether it matches a cell that the screen shows. `spelling` is only room to work in. */
bool row_pattern_matches(const struct row_pattern *pattern, const struct cw_row *row, struct cw_text *spelling);

#endif

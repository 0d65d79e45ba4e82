/* Pages as text, JSON and TSV. */
#ifndef CW_PAGES_FORMAT_H
#define CW_PAGES_FORMAT_H

#include "pages/page.h"

struct cw_print_options {
	enum cw_format format;
	bool ascii;
	uint64_t limit; /* of rows; 0 for none */
};

/* False on a write error, with errno set. Warnings are part of JSON only; the caller shows them otherwise. */
bool cw_page_write(struct cw_page *page, const struct cw_print_options *options, FILE *stream);

/* The line that stands for a failed command, so that each command still has one. */
void cw_error_write_json(const char *command, const struct cw_error *error, FILE *stream);
/* The text format alone, with at most `limit` rows of the table. */
void cw_page_write_text(struct cw_page *page, bool ascii, uint64_t limit, FILE *stream);

/* Appends a cell as people read it, escaped and safe for a terminal. */
void cw_cell_for_screen(const struct cw_cell *cell, bool ascii, struct cw_text *text);
/* Appends a cell as TSV spells it. */
void cw_cell_for_script(const struct cw_cell *cell, struct cw_text *text);

#endif

/* The cells of a query's answer, which the table of a class's instances has too. */
#ifndef CW_PAGES_QUERY_TERMS_H
#define CW_PAGES_QUERY_TERMS_H

#include "analyses/query/terms.h"
#include "pages/page.h"

/* Adds a cell. Whether a fault makes the page partial is for the caller to say. */
void cw_row_term(struct cw_row *row, const struct cw_term *term);
/* Aligns to the right each column that holds only numbers in the first rows. */
void cw_page_align_numbers(struct cw_page *page, struct cw_column *columns);

#endif

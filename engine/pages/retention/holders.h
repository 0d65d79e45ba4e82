/* Roots and edges in words and links, for the pages that say who holds what. */
#ifndef CW_PAGES_RETENTION_HOLDERS_H
#define CW_PAGES_RETENTION_HOLDERS_H

#include "model/edges.h"
#include "pages/tables.h"

/* Which root of its kind it is, as cw_root_describe() says. In the row's arena. */
const char *cw_root_words(struct cw_row *row, const struct cw_root *root);
/* Links to the slot that holds the root, and selects it. */
void cw_row_link_root(struct cw_row *row, const struct cw_root *root);
/* Adds a cell with "next", "[3]" or "referent (weak)". */
void cw_row_edge(struct cw_row *row, const struct cw_edge *edge);

#endif

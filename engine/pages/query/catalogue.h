/* The tables of a query: classes under the names that commands take, and pages. */
#ifndef CW_PAGES_QUERY_CATALOGUE_H
#define CW_PAGES_QUERY_CATALOGUE_H

#include "analyses/query/query.h"
#include "pages/command.h"

/* Starts as `{.request = ...}`. */
struct cw_page_catalogue {
	struct cw_request *request;
	CW_VECTOR(struct cw_page *) opened;
};
void cw_page_catalogue_deinit(struct cw_page_catalogue *pages);

struct cw_catalogue cw_catalogue_of(struct cw_page_catalogue *pages);
/* Passes on the warnings of the pages that were read. */
void cw_page_add_catalogue(struct cw_page *page, const struct cw_page_catalogue *pages);

#endif

/* What a page must say besides, if it rests on a comparison with the baseline. */
#ifndef CW_PAGES_RETENTION_GROWTH_H
#define CW_PAGES_RETENTION_GROWTH_H

#include "analyses/growth/growth.h"
#include "pages/page.h"

/* Doubts about the pair, and what could not be read of either dump. Call it once the session has opened its baseline.
 */
void cw_page_add_growth(struct cw_page *page, struct cw_comparison *comparison, const struct cw_growth *growth);

#endif

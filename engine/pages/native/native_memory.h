/* What `memory` and `maps` share, so that a row of the one is the sum of the other's. */
#ifndef CW_PAGES_NATIVE_NATIVE_MEMORY_H
#define CW_PAGES_NATIVE_NATIVE_MEMORY_H

#include "analyses/whatis/places.h"
#include "pages/command.h"

/* The direct buffers, or NULL. The page is told of whatever the walk of the heap missed. */
const struct cw_places *cw_page_take_buffers(struct cw_page *page, struct cw_request *request);
/* Makes the page partial if some memory may have been given to the wrong use. */
void cw_page_add_layout(struct cw_page *page);

#endif

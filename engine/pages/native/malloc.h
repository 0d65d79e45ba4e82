/* What the pages about malloc's blocks share. */
#ifndef CW_PAGES_NATIVE_MALLOC_H
#define CW_PAGES_NATIVE_MALLOC_H

#include "native/malloc/malloc.h"
#include "pages/command.h"

/* NULL, with the request's error set, unless the blocks could be walked. */
const struct cw_malloc *cw_request_malloc(struct cw_request *request);
/* Makes the page partial if the walk met flaws, and says if another allocator has blocks too. */
void cw_page_add_malloc(struct cw_page *page, const struct cw_malloc *malloc);

#endif

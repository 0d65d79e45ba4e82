/* What the pages about the owners of native memory share. */
#ifndef CW_PAGES_NATIVE_OFFHEAP_H
#define CW_PAGES_NATIVE_OFFHEAP_H

#include "analyses/offheap/offheap.h"
#include "pages/command.h"

/* Makes the page partial if an owner may have been missed. */
void cw_page_add_offheap(struct cw_page *page, const struct cw_offheap *offheap);

/* Whether the address lies in malloc's memory. Quick. */
bool cw_is_in_malloc(struct cw_runtime *runtime, uint64_t addr);
/* The page of `path` for such an address, which has these columns: address, name, via and preview. */
struct cw_page *cw_block_path_page(struct cw_request *request, uint64_t addr, const struct cw_column *columns,
				   unsigned column_count);

#endif

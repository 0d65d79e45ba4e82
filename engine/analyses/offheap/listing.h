/* Some of malloc's blocks, as a list with quick random access. It costs a count for each run. */
#ifndef CW_ANALYSES_OFFHEAP_LISTING_H
#define CW_ANALYSES_OFFHEAP_LISTING_H

#include "native/malloc/malloc.h"

/* The caller sets the first paragraph, which says what is listed, and leaves the rest zero. */
struct cw_block_list {
	const struct cw_malloc *malloc;
	enum cw_block_state state;
	uint64_t least, most;				       /* of the sizes */
	const struct cw_malloc_arena *arena;		       /* or NULL for any */
	bool (*is_wanted)(const void *context, uint64_t addr); /* or NULL for all */
	const void *context;

	uint64_t count;
	CW_VECTOR(struct cw_listed_run {
		uint64_t end; /* the count up to its end */
		const struct cw_malloc_run *run;
	}) runs;
};

/* False if cancelled, or out of memory. Release it either way. */
bool cw_block_list_fill(struct cw_block_list *list, struct cw_job *job, struct cw_error *error);
void cw_block_list_deinit(struct cw_block_list *list);
/* `index` is below the count. Its address is 0 only if the file has changed since. */
struct cw_block cw_block_list_get(const struct cw_block_list *list, uint64_t index);

#endif

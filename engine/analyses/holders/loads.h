/*
 * How many bytes have their path from a root (analyses/graph/paths.h) through each object. That is at least what it
 * retains. It differs where something less lasting holds a part too, as a frame does the table that it is filling.
 */
#ifndef CW_ANALYSES_HOLDERS_LOADS_H
#define CW_ANALYSES_HOLDERS_LOADS_H

#include "analyses/graph/paths.h"
#include "analyses/graph/sizes.h"

/* Only what a collection could not free counts: the strongly held, and what waits to be finalized. */
struct cw_loads {
	const struct cw_paths *paths;
	uint64_t total;
	struct cw_sizes bytes; /* by number */
	uint32_t *heaviest;    /* by number: of those that come after it, that with the most bytes; or CW_NO_OBJECT */

	/* Threads and the entries of their ThreadLocals. They bear their own loads, and add nothing to what holds them.
	 */
	CW_VECTOR(uint32_t) apart;
};

/* It takes a walk of the heap, and 8 bytes an object. False if cancelled or short of room. Release it either way. */
bool cw_loads_init(struct cw_loads *loads, const struct cw_paths *paths, struct cw_job *job, struct cw_error *error);
void cw_loads_deinit(struct cw_loads *loads);

#endif

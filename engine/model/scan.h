/*
 * The instances of some classes in the order of their `addr`, a batch at a time: the same objects that the inventory
 * lists. Where the source can, the first of them come before any inventory is taken, so a scan that is given up early
 * costs only what it has passed.
 */
#ifndef CW_MODEL_SCAN_H
#define CW_MODEL_SCAN_H

#include "model/inventory.h"

/* For one thread. The caller sets the first four members, and leaves the rest 0. */
struct cw_scan {
	struct cw_model *model;
	const bool *is_wanted; /* by cw_class.index; NULL for all */
	uint64_t low, high;    /* of the addresses that are yet to come */

	CW_VECTOR(struct cw_object) batch;
	uint64_t done, total; /* how far it is, in no particular unit */
	/* Once it has been needed. Whatever the scan could not read is then among its damage. */
	const struct cw_inventory *inventory;

	bool is_ahead;
	size_t next_chunk;
	uint64_t most_left;
};

enum cw_scan_step { CW_SCAN_BATCH, CW_SCAN_END, CW_SCAN_FAILED };
/* Fills `batch` with at least one object. It fails if cancelled, or if the objects cannot be listed. */
enum cw_scan_step cw_scan_next(struct cw_scan *scan, struct cw_job *job, struct cw_error *error);
void cw_scan_deinit(struct cw_scan *scan);

#endif

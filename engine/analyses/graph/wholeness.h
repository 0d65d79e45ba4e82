/*
 * Whether a walk of the graph saw every root and every reference, and if not, why. Whatever drops an edge or skips a
 * kind of root ends up here, and whatever calls an object dead asks here first.
 */
#ifndef CW_ANALYSES_GRAPH_WHOLENESS_H
#define CW_ANALYSES_GRAPH_WHOLENESS_H

#include "model/edges.h"
#include "model/inventory.h"

/* The reasons are the inventory's `unreliable`, and the log. Starts as `{0}`. */
struct cw_wholeness {
	const struct cw_inventory *inventory;
	struct cw_damage_log damage; /* the inventory's, then that of the roots and classes, then the walk's own */
};

/*
 * Takes in what was known before the walk. It borrows the inventory, and has a log of its own, which the caller
 * releases with cw_wholeness_deinit.
 */
void cw_wholeness_init(struct cw_wholeness *wholeness, const struct cw_inventory *inventory,
		       const struct cw_edges *edges);
void cw_wholeness_deinit(struct cw_wholeness *wholeness);

/* If so, what the walk did not reach is surely garbage. */
bool cw_graph_is_whole(const struct cw_wholeness *wholeness);
/* What to call an object that was not reached otherwise. */
#define CW_NOT_REACHED "not reached (the graph is partial)"

/* For a walk: a reference that leads to no object, met among those held as strongly as `strength`. */
void cw_wholeness_note_dangling(struct cw_wholeness *wholeness, const struct cw_target *target,
				enum cw_strength strength);
/* Whether a report of the log is one of those. */
bool cw_is_dangling_report(const struct cw_damage *report);
/* For a walk: what a reader failed to read, if anything. */
void cw_wholeness_note_fault(struct cw_wholeness *wholeness, const struct cw_fault *fault);

/* Whether an object that is held so strongly would outlast a collection. */
static inline bool cw_keeps_alive(enum cw_strength strength)
{
	return strength != CW_WEAK && strength != CW_PHANTOM;
}

#endif

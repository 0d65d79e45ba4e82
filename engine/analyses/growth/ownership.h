/*
 * A dominator tree, steadied for comparison. An object rises to the top of that tree whenever a frame happens to hold
 * it too, and what rose in one dump but not in the other would seem to have vanished here and appeared there. So such
 * objects are handed back to the field that holds them. The tree itself is not changed.
 */
#ifndef CW_ANALYSES_GROWTH_OWNERSHIP_H
#define CW_ANALYSES_GROWTH_OWNERSHIP_H

#include "analyses/graph/dominators.h"

struct cw_amendment {
	uint32_t owner;
	uint64_t weight;
	bool is_moved, is_settled;
};

struct cw_owned_tree {
	struct cw_model *model;
	const struct cw_dominators *tree;
	uint8_t *is_amended;	    /* a bit for each node */
	struct cw_table amendments; /* by node */
	struct cw_table roots;	    /* by object: its strong root; of several, that in the outermost frame */
	struct cw_arena arena;
};

/* With `reads_fields` false, as beside a dump that has none, only classes and what they hold directly are handed back.
 */
void cw_owned_tree_init(struct cw_owned_tree *ownership, const struct cw_dominators *tree, bool reads_fields);
void cw_owned_tree_deinit(struct cw_owned_tree *ownership);

/* Hands a node to an owner that refers to it, for good. False if it has been before, or if it owns that owner. */
bool cw_owned_tree_settle(struct cw_owned_tree *ownership, uint32_t node, uint32_t owner);

/*
 * The name of a program's own class says what an object is, wherever it lies; so does a thread's or a loader's. A map
 * is known only by who holds it.
 */
bool cw_needs_owner(struct cw_model *model, const struct cw_class *class);

/* NULL if the tree's own figures hold. */
static inline const struct cw_amendment *cw_amendment_of(const struct cw_owned_tree *ownership, uint32_t node)
{
	return cw_set_has_node(ownership->is_amended, node) ? cw_table_get(&ownership->amendments, node) : NULL;
}

static inline uint32_t cw_owner_of(const struct cw_owned_tree *ownership, uint32_t node)
{
	const struct cw_amendment *amendment = cw_amendment_of(ownership, node);
	return amendment ? amendment->owner : ownership->tree->idom[node];
}

/* The bytes of all that it owns, and its own. */
static inline uint64_t cw_weight_of(const struct cw_owned_tree *ownership, uint32_t node)
{
	const struct cw_amendment *amendment = cw_amendment_of(ownership, node);
	return amendment ? amendment->weight : cw_node_retains(ownership->tree, node);
}

static inline uint8_t *cw_node_set_create(const struct cw_dominators *tree)
{
	return cw_alloc(tree->count / 8 + 1, 1);
}

/* True if it was not there before. */
static inline bool cw_node_set_add(uint8_t *set, uint32_t node)
{
	bool is_new = !cw_set_has_node(set, node);
	set[node / 8] |= 1 << node % 8;
	return is_new;
}

#endif

/*
 * What is alive, and what each object keeps alive by itself. One object dominates another if every path from the roots
 * to the second leads through the first. A node is an object's place in the search; node 0, the top, is no object.
 *
 * A tree is shared, read-only, and lives as long as its model. Every `node` given is below its `count`, and every `job`
 * and `error` may be NULL. Functions that take no `error` cannot fail.
 */
#ifndef CW_ANALYSES_GRAPH_DOMINATORS_H
#define CW_ANALYSES_GRAPH_DOMINATORS_H

#include "analyses/graph/marks.h"
#include "analyses/graph/sizes.h"
#include "analyses/graph/wholeness.h"

struct cw_dominators {
	const struct cw_numbering *numbering;
	const struct cw_edges *edges;
	uint32_t *node_of; /* by number; CW_UNSEEN is set in that of garbage */
	uint32_t count;
	uint32_t *idom;		       /* by node, and always an earlier one */
	struct cw_sizes retained;      /* by node */
	uint32_t ends[CW_PHANTOM + 1]; /* nodes come in order of how strongly they are held */
	uint32_t sure_end; /* from here to ends[CW_STRONG], only roots that were read conservatively reach them */
	struct cw_tally *live, total_live; /* by class: what would outlive a collection */
	struct cw_wholeness wholeness;
	struct cw_kept_index *kept; /* if it came from the cache, the arrays lie in here */
};

/* Built on first use. NULL, with `error` set, if cancelled, or if there is no heap or no room. */
const struct cw_dominators *cw_dominators(struct cw_model *model, struct cw_job *job, struct cw_error *error);
/* NULL until someone has asked for it and it is ready. Never waits. */
const struct cw_dominators *cw_dominators_peek(struct cw_model *model);

/* 0 for garbage, and where no object starts. */
static inline uint32_t cw_node_at(const struct cw_dominators *tree, uint64_t addr)
{
	uint32_t number = cw_number_of(tree->numbering, addr);
	return number == CW_NO_OBJECT || tree->node_of[number] & CW_UNSEEN ? 0 : tree->node_of[number];
}
/* In bytes, with its own. That of the top counts the strongly held. */
static inline uint64_t cw_node_retains(const struct cw_dominators *tree, uint32_t node)
{
	return cw_size_at(tree->retained, node);
}
/* 0 for the top. It takes a pass over all objects. */
uint64_t cw_node_address(const struct cw_dominators *tree, uint32_t node);
/* That of the weakest edge on its strongest path from a root. */
enum cw_strength cw_node_strength(const struct cw_dominators *tree, uint32_t node);
/* Whether it would outlast a collection. */
bool cw_node_is_live(const struct cw_dominators *tree, uint32_t node);

typedef CW_VECTOR(struct cw_dominated {
	uint64_t retained;
	uint32_t number, node;
}) cw_dominated_list;
/*
 * Those that the node dominates directly and that retain `least` bytes or more, largest first; under the top, only the
 * strongly held. It takes a pass over all objects. The caller releases the list with CW_VECTOR_DEINIT.
 */
cw_dominated_list cw_dominated_by(const struct cw_dominators *tree, uint32_t node, uint64_t least);
/* A bit for each node, set for all that `node` retains; empty for the top. The caller releases it with free(). */
uint8_t *cw_retained_set(const struct cw_dominators *tree, uint32_t node);
static inline bool cw_set_has_node(const uint8_t *set, uint32_t node)
{
	return set[node / 8] >> node % 8 & 1;
}

/*
 * By cw_class.index: the bytes that its live instances retain, with none counted twice. Built on first use, and lives
 * as long as the model. It fails as cw_dominators does.
 */
const uint64_t *cw_retained_by_class(struct cw_model *model, struct cw_job *job, struct cw_error *error);

#endif

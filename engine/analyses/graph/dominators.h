/* What is alive, and what each object keeps alive by itself. A node is an object's place in the search; 0 is the top.
 */
#ifndef CW_ANALYSES_GRAPH_DOMINATORS_H
#define CW_ANALYSES_GRAPH_DOMINATORS_H

#include "analyses/graph/marks.h"
#include "analyses/graph/wholeness.h"

struct cw_dominators {
	const struct cw_numbering *numbering;
	const struct cw_edges *edges;
	uint32_t *node_of; /* by number; CW_UNSEEN is set in that of garbage */
	uint32_t count;
	uint32_t *idom;		       /* by node, and always an earlier one */
	uint64_t *retained;	       /* by node, in bytes; that of the top counts the strongly held */
	uint32_t ends[CW_PHANTOM + 1]; /* nodes come in order of how strongly they are held */
	uint32_t sure_end; /* from here to ends[CW_STRONG], only roots that were read conservatively reach them */
	struct cw_tally *live, total_live; /* by class: what would outlive a collection */
	struct cw_wholeness wholeness;
};

/* NULL if cancelled, or if there is no heap or no room. */
const struct cw_dominators *cw_dominators(struct cw_model *model, struct cw_job *job, struct cw_error *error);
const struct cw_dominators *cw_dominators_peek(struct cw_model *model);

/* 0 for garbage, and where no object starts. */
static inline uint32_t cw_node_at(const struct cw_dominators *tree, uint64_t addr)
{
	uint32_t number = cw_number_of(tree->numbering, addr);
	return number == CW_NO_OBJECT || tree->node_of[number] & CW_UNSEEN ? 0 : tree->node_of[number];
}
/* It takes a pass over all objects. */
uint64_t cw_node_address(const struct cw_dominators *tree, uint32_t node);
enum cw_strength cw_node_strength(const struct cw_dominators *tree, uint32_t node);
bool cw_node_is_live(const struct cw_dominators *tree, uint32_t node);

typedef CW_VECTOR(struct cw_dominated {
	uint64_t retained;
	uint32_t number, node;
}) cw_dominated_list;
/* Those that the node dominates directly and that retain `least` bytes or more, largest first. */
cw_dominated_list cw_dominated_by(const struct cw_dominators *tree, uint32_t node, uint64_t least);
/* A bit for each node, set for all that `node` retains. Release with free(). */
uint8_t *cw_retained_set(const struct cw_dominators *tree, uint32_t node);
/* By class: what its instances retain, with none counted twice. NULL on failure. */
const uint64_t *cw_retained_by_class(struct cw_model *model, struct cw_job *job, struct cw_error *error);

#endif

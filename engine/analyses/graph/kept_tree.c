#include "analyses/graph/kept_tree.h"

#include <string.h>

#include "analyses/graph/kept_answer.h"
#include "base/scope.h"
#include "model/traits.h"

enum { SHAPE, NODE_OF, IDOM, RETAINED_LOW, RETAINED_HIGH, LIVE, DANGLING };

static const char kept_name[] = "dominators";

struct shape {
	struct cw_tally total_live;
	uint64_t damage_count;
	uint32_t count, sure_end;
	uint32_t ends[CW_PHANTOM + 1];
};

bool cw_load_tree(struct cw_model *model, struct cw_dominators *tree, struct cw_job *job)
{
	tree->kept->job = job;
	if (!cw_index_cache_load(cw_model_index_cache(model), kept_name, tree->kept))
		return false;

	const struct cw_kept_array *arrays = tree->kept->arrays;
	const struct shape *shape = arrays[SHAPE].items;
	tree->count = shape->count;
	tree->sure_end = shape->sure_end;
	tree->total_live = shape->total_live;
	memcpy(tree->ends, shape->ends, sizeof tree->ends);
	tree->node_of = arrays[NODE_OF].items;
	tree->idom = arrays[IDOM].items;
	tree->retained.low = arrays[RETAINED_LOW].items;
	tree->retained.high = arrays[RETAINED_HIGH].size ? arrays[RETAINED_HIGH].items : NULL;
	tree->live = arrays[LIVE].items;

	const uint64_t *dangling = arrays[DANGLING].items;
	for (size_t i = 0; i < arrays[DANGLING].size / sizeof *dangling; i++)
		cw_wholeness_note_dangling(&tree->wholeness, &(struct cw_target){.addr = dangling[i]}, CW_STRONG);
	tree->wholeness.damage.count = shape->damage_count;
	return true;
}

void cw_keep_tree(struct cw_model *model, const struct cw_dominators *tree, struct cw_job *job)
{
	/* Reports hold pointers. Those from before the walk will be made again, and dangling references are mere
	 * numbers. */
	const struct cw_damage_log *damage = &tree->wholeness.damage;
	size_t known = tree->numbering->inventory->damage.reports.count + tree->edges->damage.reports.count;
	CW_SCOPED_MEMORY cw_addresses dangling = {0};
	for (size_t i = known; i < damage->reports.count; i++) {
		if (!cw_is_dangling_report(&damage->reports.items[i]))
			return;
		CW_PUSH(&dangling, damage->reports.items[i].fault.addr);
	}

	struct shape shape = {.total_live = tree->total_live,
			      .damage_count = damage->count,
			      .count = tree->count,
			      .sure_end = tree->sure_end};
	memcpy(shape.ends, tree->ends, sizeof shape.ends);

	struct cw_kept_index kept = {.missed_at = tree->kept->missed_at,
				     .is_costly = cw_graph_is_costly(tree->numbering->inventory, tree->edges),
				     .job = job};
	kept.arrays[SHAPE] = (struct cw_kept_array){&shape, sizeof shape};
	kept.arrays[NODE_OF] = (struct cw_kept_array){tree->node_of, tree->numbering->count * sizeof *tree->node_of};
	kept.arrays[IDOM] = (struct cw_kept_array){tree->idom, tree->count * sizeof *tree->idom};
	kept.arrays[RETAINED_LOW] = (struct cw_kept_array){tree->retained.low, tree->count * sizeof(uint32_t)};
	if (tree->retained.high)
		kept.arrays[RETAINED_HIGH] =
			(struct cw_kept_array){tree->retained.high, tree->count * sizeof(uint16_t)};
	kept.arrays[LIVE] = (struct cw_kept_array){tree->live, cw_classes(model)->count * sizeof *tree->live};
	kept.arrays[DANGLING] = (struct cw_kept_array){dangling.items, dangling.count * sizeof *dangling.items};
	cw_index_cache_keep(cw_model_index_cache(model), kept_name, &kept);
}

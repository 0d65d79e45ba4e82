/* Growth by class, from what the dominator trees have counted as live. */
#include "analyses/growth/stable_names.h"
#include "analyses/growth/views.h"
#include "base/scope.h"

static void add_classes(struct cw_growth_work *work, enum cw_side side, const struct cw_dominators *tree)
{
	CW_SCOPED(cw_arena_deinit) struct cw_arena names = {0};
	const struct cw_classes *classes = cw_classes(work->comparison->models[side]);

	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		if (!tree->live[i].count)
			continue;

		struct cw_growth_row *row = cw_growth_row_named(work, cw_stable_class_name(class->name, &names));
		bool has_most = tree->live[i].bytes > row->amount[side];
		if (side == CW_AFTER && has_most)
			row->addr = class->addr;
		row->amount[side] += tree->live[i].bytes;
		row->count[side] += tree->live[i].count;
		row->counted = "objects";
	}
	work->growth->total[side] = tree->total_live.bytes;
}

bool cw_compare_classes(struct cw_growth_work *work)
{
	const struct cw_dominators *trees[CW_SIDES];
	if (!cw_growth_trees(work, trees))
		return false;

	CW_EACH_SIDE (side)
		add_classes(work, side, trees[side]);
	return true;
}

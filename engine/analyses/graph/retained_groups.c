#include "analyses/graph/retained_groups.h"

#include "base/scope.h"

static int largest_first(const void *left, const void *right)
{
	const struct cw_retained_group *a = left, *b = right;
	if (a->retained != b->retained)
		return CW_ORDER(b->retained, a->retained);
	return CW_ORDER(a->class->index, b->class->index);
}

cw_retained_groups cw_group_dominated(const struct cw_dominators *tree, const struct cw_children *members,
				      struct cw_job *job)
{
	struct cw_model *model = tree->edges->model;
	size_t most = cw_classes(model)->count;
	CW_SCOPED_MEMORY struct cw_retained_group *by_index = cw_alloc(most, sizeof *by_index);

	for (size_t i = 0; i < members->count && !cw_job_cancelled(job); i++) {
		uint32_t number = members->numbers[i];
		struct cw_object object;
		if (!cw_object_at(model, cw_address_of(tree->numbering, number), &object, CW_IGNORE_FAULT))
			continue;

		struct cw_retained_group *group = &by_index[object.class->index];
		group->class = object.class;
		group->count++;
		group->size += object.size;
		group->retained += cw_node_retains(tree, tree->node_of[number]);
	}

	cw_retained_groups groups = {0};
	for (size_t i = 0; i < most; i++)
		if (by_index[i].count)
			CW_PUSH(&groups, by_index[i]);
	cw_sort(groups.items, groups.count, sizeof *groups.items, largest_first);
	return groups;
}

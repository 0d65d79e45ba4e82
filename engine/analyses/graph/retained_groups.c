#include "analyses/graph/retained_groups.h"

#include "base/scope.h"

/* From each loader's object to one of its classes. */
static struct cw_table index_loaders(const struct cw_classes *classes)
{
	struct cw_table loaders = {0};
	for (size_t i = 0; i < classes->count; i++)
		if (classes->list[i]->loader->object)
			cw_table_put(&loaders, classes->list[i]->loader->object, classes->list[i]);
	return loaders;
}

/* A class of the loader that the object counts for. */
static const struct cw_class *class_for_loader(struct cw_model *model, const struct cw_object *object,
					       const struct cw_table *loaders)
{
	const struct cw_class *defined = cw_table_get(loaders, object->addr);
	if (defined)
		return defined;

	const struct cw_class *mirrored = cw_class_mirrored_by(model, object->addr);
	return mirrored ? mirrored : object->class;
}

static int largest_first(const void *left, const void *right)
{
	const struct cw_retained_group *a = left, *b = right;
	if (a->retained != b->retained)
		return CW_ORDER(b->retained, a->retained);
	return CW_ORDER(a->class->index, b->class->index);
}

cw_retained_groups cw_group_dominated(const struct cw_dominators *tree, const cw_dominated_list *members,
				      bool by_loader)
{
	struct cw_model *model = tree->edges->model;
	const struct cw_classes *classes = cw_classes(model);
	size_t most = by_loader ? classes->loader_count : classes->count;
	CW_SCOPED_MEMORY struct cw_retained_group *by_index = cw_alloc(most, sizeof *by_index);
	CW_SCOPED(cw_table_deinit) struct cw_table loaders = by_loader ? index_loaders(classes) : (struct cw_table){0};

	CW_EACH (member, members) {
		struct cw_object object;
		if (!cw_object_at(model, cw_address_of(tree->numbering, member->number), &object, CW_IGNORE_FAULT))
			continue;

		const struct cw_class *class = by_loader ? class_for_loader(model, &object, &loaders) : object.class;
		struct cw_retained_group *group = &by_index[by_loader ? class->loader->index : class->index];
		group->class = class;
		group->count++;
		group->size += object.size;
		group->retained += member->retained;
	}

	cw_retained_groups groups = {0};
	for (size_t i = 0; i < most; i++)
		if (by_index[i].count)
			CW_PUSH(&groups, by_index[i]);
	cw_sort(groups.items, groups.count, sizeof *groups.items, largest_first);
	return groups;
}

#include "analyses/classes/listing.h"

#include "base/scope.h"

static int by_name(const void *left, const void *right)
{
	const struct cw_class *a = *(const struct cw_class *const *)left;
	const struct cw_class *b = *(const struct cw_class *const *)right;
	int order = strcmp(a->name, b->name);
	return order ? order : CW_ORDER(a->addr, b->addr);
}

struct cw_class_list cw_classes_matching(struct cw_model *model, const char *pattern, uint64_t loader,
					 struct cw_arena *arena)
{
	const struct cw_classes *all = cw_classes(model);
	struct cw_class_list found = {.items = cw_arena_alloc(arena, all->count, sizeof *found.items)};

	for (size_t i = 0; i < all->count; i++) {
		const struct cw_class *class = all->list[i];
		bool has_that_loader = !loader || class->loader->addr == loader || class->loader->object == loader;
		if (has_that_loader && !(class->flags & CW_CLASS_DORMANT) && cw_name_matches(pattern, class->name))
			found.items[found.count++] = class;
	}

	cw_sort(found.items, found.count, sizeof *found.items, by_name);
	return found;
}

const uint64_t *cw_count_classes_by_loader(struct cw_model *model, struct cw_arena *arena)
{
	const struct cw_classes *all = cw_classes(model);
	uint64_t *counts = cw_arena_alloc(arena, all->loader_count, sizeof *counts);

	for (size_t i = 0; i < all->count; i++)
		if (!(all->list[i]->flags & CW_CLASS_DORMANT))
			counts[all->list[i]->loader->index]++;
	return counts;
}

const struct cw_class *cw_class_by_any_address(struct cw_model *model, uint64_t addr)
{
	const struct cw_classes *all = cw_classes(model);
	const struct cw_class *class = cw_class_at(all, addr);
	if (class || !addr)
		return class;

	for (size_t i = 0; i < all->count; i++)
		if (all->list[i]->description == addr || all->list[i]->class_object == addr)
			return all->list[i];
	return NULL;
}

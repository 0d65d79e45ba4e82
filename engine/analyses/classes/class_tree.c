/* Each class gets a key that spells out its way down the tree, so that one sort puts them all in order. */
#include "analyses/classes/class_tree.h"

#include <inttypes.h>

#include "base/scope.h"
#include "model/objects.h"

enum { DEEPEST = 24 };

/* The first two sort before any letter of a name, and the last after. */
#define NEXT_LEVEL "\1"
#define END_OF_NAME "\2"
#define GOES_LAST "\xff"

/* Loaders of one class. */
struct kin {
	unsigned first, count; /* the index of the first of them that has a class */
};

struct entry {
	const struct cw_class *class;
	unsigned loader_rank, loader_index; /* 0 unless grouping by loader */
	struct kin kin;
	const char *key;
	unsigned depth;
};

static size_t package_length(const struct cw_class *class)
{
	return cw_short_class_name(class->name) - class->name;
}

static struct entry place_in_package(const struct cw_class *class, struct cw_arena *arena)
{
	const char *key =
		cw_arena_format(arena, "%.*s" NEXT_LEVEL "%s", (int)package_length(class), class->name, class->name);
	return (struct entry){.class = class, .key = key, .depth = 1};
}

static unsigned loader_rank(const struct cw_loader *loader)
{
	if (loader->role == CW_LOADER_APP)
		return 0;
	return loader->role == CW_LOADER_OTHER ? 1 : 2;
}

static struct entry place_under_super(const struct cw_class *class, bool by_loader, struct cw_arena *arena)
{
	/* The index keeps apart classes of one name. */
	bool is_generated = class->flags & (CW_CLASS_HIDDEN | CW_CLASS_ANONYMOUS);
	struct entry entry = {.class = class};
	entry.key = cw_arena_format(arena, "%s%s" END_OF_NAME "%" PRIx32, is_generated ? GOES_LAST : "", class->name,
				    class->index);
	if (by_loader) {
		entry.loader_rank = loader_rank(class->loader);
		entry.loader_index = class->loader->index;
		entry.depth = 1;
	}

	for (const struct cw_class *above = class->super; above && entry.depth < DEEPEST; above = above->super) {
		/* Within a loader, java.lang.Object would only add a level to everything. */
		if (by_loader && (above->loader != class->loader || !above->super))
			break;
		entry.key = cw_arena_format(arena, "%s" END_OF_NAME "%" PRIx32 NEXT_LEVEL "%s", above->name,
					    above->index, entry.key);
		entry.depth++;
	}
	return entry;
}

static int by_key(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	if (a->loader_rank != b->loader_rank)
		return CW_ORDER(a->loader_rank, b->loader_rank);
	if (a->kin.first != b->kin.first)
		return CW_ORDER(a->kin.first, b->kin.first);
	if (a->loader_index != b->loader_index)
		return CW_ORDER(a->loader_index, b->loader_index);
	return strcmp(a->key, b->key);
}

static uint64_t class_of_loader(struct cw_model *model, const struct cw_loader *loader)
{
	bool may_have_kin = loader->role == CW_LOADER_OTHER && loader->object;
	const struct cw_class *class = may_have_kin ? cw_object_class(model, loader->object) : NULL;
	return class ? class->addr : 0;
}

static void find_kin(struct cw_model *model, struct entry *entries, size_t count, struct cw_arena *arena)
{
	struct kin **by_loader = cw_arena_alloc(arena, cw_classes(model)->loader_count, sizeof *by_loader);
	CW_SCOPED(cw_table_deinit) struct cw_table by_class = {0};

	for (size_t i = 0; i < count; i++) {
		const struct cw_loader *loader = entries[i].class->loader;
		if (by_loader[loader->index])
			continue;

		uint64_t class = class_of_loader(model, loader);
		struct kin *kin = class ? cw_table_get(&by_class, class) : NULL;
		if (!kin)
			kin = cw_arena_clone(arena, &(struct kin){loader->index, 0}, 1, sizeof *kin);
		if (class)
			cw_table_put(&by_class, class, kin);
		kin->count++;
		by_loader[loader->index] = kin;
	}

	for (size_t i = 0; i < count; i++)
		entries[i].kin = *by_loader[entries[i].class->loader->index];
}

static bool share_group(const struct cw_class *a, const struct cw_class *b, enum cw_class_grouping grouping)
{
	if (grouping == CW_CLASSES_BY_LOADER)
		return a->loader == b->loader;
	return package_length(a) == package_length(b) && strncmp(a->name, b->name, package_length(a)) == 0;
}

static void sum_instances(cw_class_tree *tree, const struct cw_inventory *inventory)
{
	struct cw_class_node *way_down[DEEPEST + 2] = {0};
	CW_EACH (node, tree) {
		way_down[node->depth] = node;
		if (node->is_group)
			continue;

		for (unsigned depth = 0; depth <= node->depth; depth++)
			if (way_down[depth])
				way_down[depth]->instances += inventory->by_class[node->class->index].count;
	}
}

cw_class_tree cw_arrange_classes(struct cw_model *model, enum cw_class_grouping grouping, bool gathers_loaders,
				 const struct cw_inventory *inventory)
{
	const struct cw_classes *classes = cw_classes(model);
	CW_SCOPED(cw_arena_deinit) struct cw_arena keys = {0};
	CW_SCOPED_MEMORY CW_VECTOR(struct entry) entries = {0};
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		if (class->flags & CW_CLASS_DORMANT)
			continue;
		if (grouping == CW_CLASSES_BY_PACKAGE)
			CW_PUSH(&entries, place_in_package(class, &keys));
		else
			CW_PUSH(&entries, place_under_super(class, grouping == CW_CLASSES_BY_LOADER, &keys));
	}
	if (gathers_loaders && grouping == CW_CLASSES_BY_LOADER)
		find_kin(model, entries.items, entries.count, &keys);
	cw_sort(entries.items, entries.count, sizeof *entries.items, by_key);

	cw_class_tree tree = {0};
	const struct entry *previous = NULL;
	CW_EACH (entry, &entries) {
		const struct cw_class *class = entry->class;
		unsigned shift = entry->kin.count > 1;
		if (shift && !(previous && previous->kin.first == entry->kin.first))
			CW_PUSH(&tree, (struct cw_class_node){class, .is_group = true, .loaders = entry->kin.count});
		if (grouping != CW_CLASSES_BY_SUPER && !(previous && share_group(previous->class, class, grouping)))
			CW_PUSH(&tree, (struct cw_class_node){class, .is_group = true, .depth = shift});
		CW_PUSH(&tree, (struct cw_class_node){class, .depth = entry->depth + shift});
		previous = entry;
	}

	if (inventory)
		sum_instances(&tree, inventory);
	return tree;
}

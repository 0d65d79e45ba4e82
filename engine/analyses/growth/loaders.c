/*
 * Growth by the class of loader. An object counts for the loader of its class; but one of the bootstrap loader's, such
 * as a map or a string, counts for that of the nearest dominator that has another.
 */
#include "analyses/classes/footprint.h"
#include "analyses/growth/stable_names.h"
#include "analyses/growth/views.h"
#include "analyses/holders/holders.h"
#include "base/flat.h"
#include "base/scope.h"
#include "model/traits.h"

/* A mark is a loader's index plus 1; or 0 for the bootstrap loader. */
static uint32_t mark_of(const struct cw_loader *loader)
{
	return loader->role == CW_LOADER_BOOTSTRAP ? 0 : loader->index + 1;
}

struct marking {
	const struct cw_dominators *tree;
	uint32_t *marks; /* by node */
};

static void mark_objects(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	(void)worker;
	const struct marking *marking = context;
	for (size_t i = 0; i < count; i++) {
		uint32_t mark = mark_of(objects[i].class->loader), node = marking->tree->node_of[first + i];
		if (mark && !(node & CW_UNSEEN))
			marking->marks[node] = mark;
	}
}

static void mark_classes_and_loaders(const struct marking *marking, const struct cw_classes *classes)
{
	for (size_t i = 0; i < classes->count; i++)
		marking->marks[cw_node_at(marking->tree, classes->list[i]->class_object)] =
			mark_of(classes->list[i]->loader);
	for (size_t i = 0; i < classes->loader_count; i++)
		marking->marks[cw_node_at(marking->tree, classes->loaders[i]->object)] = mark_of(classes->loaders[i]);
	marking->marks[0] = 0;
}

/* By mark. NULL if cancelled or short of room. */
static uint64_t *share_out_heap(struct cw_growth_work *work, const struct cw_dominators *tree)
{
	const struct cw_classes *classes = cw_classes(tree->edges->model);
	size_t size = tree->count * sizeof(uint32_t);
	struct marking marking = {tree, cw_flat_alloc(size, size, work->error)};
	if (!marking.marks || !cw_walk_numbered(tree->numbering->inventory, mark_objects, &marking, "adding up loaders",
						work->job, work->error)) {
		cw_flat_free(marking.marks);
		return NULL;
	}
	mark_classes_and_loaders(&marking, classes);

	/* Where the mark changes, all that the node retains passes from one loader to the other. */
	uint64_t *bytes = cw_alloc(classes->loader_count + 1, sizeof *bytes);
	bytes[0] = tree->total_live.bytes;
	for (uint32_t node = 1; node < tree->count; node++) {
		uint32_t inherited = marking.marks[tree->idom[node]], own = marking.marks[node];
		if (!own) {
			marking.marks[node] = inherited;
		} else if (own != inherited && cw_node_is_live(tree, node)) {
			bytes[own] += cw_node_retains(tree, node);
			bytes[inherited] -= cw_node_retains(tree, node);
		}
	}
	cw_flat_free(marking.marks);
	return bytes;
}

bool cw_is_reflection_loader(const char *class_name)
{
	return cw_ends_with(class_name, ".reflect.DelegatingClassLoader");
}

static bool is_in_use(const struct cw_dominators *tree, const struct cw_loader *loader)
{
	if (loader->role != CW_LOADER_OTHER)
		return true;
	return !loader->is_dead && cw_node_is_live(tree, cw_node_at(tree, loader->object));
}

static const char *kind_of_loader(struct cw_model *model, const struct cw_loader *loader, struct cw_arena *arena)
{
	if (loader->role != CW_LOADER_OTHER)
		return cw_arena_format(arena, "%s loader", cw_loader_role_name(loader->role));

	const struct cw_class *class = cw_object_class(model, loader->object);
	return class ? cw_stable_class_name(class->name, arena) : "loaders that cannot be read";
}

/* For the detail of each row, by its place. */
typedef CW_VECTOR(struct estate { uint64_t classes[CW_SIDES], metadata[CW_SIDES]; }) estates;

static bool add_loaders(struct cw_growth_work *work, enum cw_side side, const struct cw_dominators *tree, estates *all)
{
	struct cw_model *model = work->comparison->models[side];
	const struct cw_classes *classes = cw_classes(model);
	CW_SCOPED_MEMORY uint64_t *heap_bytes = share_out_heap(work, tree);
	if (!heap_bytes)
		return false;

	CW_SCOPED_MEMORY uint64_t *class_counts = cw_alloc(classes->loader_count, sizeof *class_counts);
	for (size_t i = 0; i < classes->count; i++)
		class_counts[classes->list[i]->loader->index] += !(classes->list[i]->flags & CW_CLASS_ARRAY);

	/* A hidden class may have a record of its own, of a loader that is listed already. */
	CW_SCOPED(cw_table_deinit) struct cw_table counted = {0};
	CW_SCOPED(cw_arena_deinit) struct cw_arena names = {0};
	for (size_t i = 0; i < classes->loader_count; i++) {
		const struct cw_loader *loader = classes->loaders[i];
		if (!is_in_use(tree, loader))
			continue;

		struct cw_growth_row *row = cw_growth_row_named(work, kind_of_loader(model, loader, &names));
		if (all->count < work->growth->rows.count)
			CW_PUSH(all, (struct estate){0});
		struct estate *estate = &all->items[row - work->growth->rows.items];

		uint64_t metadata = 0;
		if (cw_are_both_cores(work->comparison) &&
		    !cw_loader_metadata(work->comparison->runtimes[side], loader, &metadata))
			work->growth->gap = "the metadata of some loaders could not be measured, and is left out";
		estate->metadata[side] += metadata;
		estate->classes[side] += class_counts[i];

		row->amount[side] += heap_bytes[mark_of(loader)];
		heap_bytes[mark_of(loader)] = 0;
		row->count[side] += cw_table_visit(&counted, loader->object + 1);
		row->counted = "loaders";
		if (side == CW_AFTER)
			row->addr = loader->object;
	}
	return true;
}

static void add_estate(struct cw_growth *growth, struct cw_growth_row *row, const struct estate *estate,
		       bool has_metadata)
{
	CW_EACH_SIDE (side) {
		row->amount[side] += has_metadata ? estate->metadata[side] : 0;
		growth->total[side] += row->amount[side];
	}

	CW_SCOPED(cw_text_deinit) struct cw_text detail = {0};
	cw_text_printf(&detail, "classes from %s to %s", cw_figure_count(estate->classes[CW_BEFORE]).text,
		       cw_figure_count(estate->classes[CW_AFTER]).text);
	if (has_metadata)
		cw_text_printf(&detail, ", their metadata from %s to %s",
			       cw_figure_bytes(estate->metadata[CW_BEFORE]).text,
			       cw_figure_bytes(estate->metadata[CW_AFTER]).text);
	if (cw_change(estate->classes))
		row->detail = cw_arena_copy(&growth->arena, detail.bytes);
}

/* Names who holds most of the loaders of each kind that has grown in number. */
static bool name_holders(struct cw_growth_work *work, const struct cw_dominators *tree)
{
	struct cw_model *model = work->comparison->models[CW_AFTER];
	const struct cw_classes *classes = cw_classes(model);
	CW_SCOPED(cw_scoped_namer) struct cw_namer *namer = NULL;
	CW_SCOPED(cw_arena_deinit) struct cw_arena names = {0};

	CW_EACH (row, &work->growth->rows) {
		if (cw_change(row->count) < 2 || cw_is_reflection_loader(row->name) || !cw_model_has_values(model))
			continue;
		namer = namer ? namer : cw_namer_create(model, work->job, work->error);
		if (!namer)
			return false;

		CW_SCOPED(cw_holder_tally_deinit) struct cw_holder_tally tally = {0};
		for (size_t i = 0; i < classes->loader_count; i++) {
			const struct cw_loader *loader = classes->loaders[i];
			if (is_in_use(tree, loader) && strcmp(kind_of_loader(model, loader, &names), row->name) == 0)
				cw_holder_tally_add(&tally, namer, loader->object, 1);
		}
		cw_name_main_holder(work, row, &tally, (uint64_t)cw_change(row->count));
	}
	return true;
}

bool cw_compare_loaders(struct cw_growth_work *work)
{
	const struct cw_dominators *trees[CW_SIDES];
	CW_SCOPED_MEMORY estates all = {0};
	if (!cw_growth_trees(work, trees) || !add_loaders(work, CW_BEFORE, trees[CW_BEFORE], &all) ||
	    !add_loaders(work, CW_AFTER, trees[CW_AFTER], &all))
		return false;

	for (size_t i = 0; i < all.count; i++)
		add_estate(work->growth, &work->growth->rows.items[i], &all.items[i],
			   cw_are_both_cores(work->comparison));
	return name_holders(work, trees[CW_AFTER]);
}

/* What is learnt once for the whole graph: the roots, a plan for each class, and what classes and loaders hold. */
#include "model/edges.h"

#include <string.h>

#include "model/source.h"

static uint64_t current(const struct cw_edges *edges, uint64_t object)
{
	return edges->model->source->edges.current(edges->model, object);
}

struct gathering {
	struct cw_edges *edges;
	struct cw_name_table holders; /* a crowd of threads has millions of roots with a few dozen names */
};

static void add_root(void *context, const struct cw_root *root)
{
	struct gathering *gathering = context;
	struct cw_edges *edges = gathering->edges;
	struct cw_root copy = *root;

	copy.holder = root->holder ? cw_name_table_get(&gathering->holders, root->holder) : NULL;
	if (root->holder && !copy.holder) {
		copy.holder = cw_arena_copy(&edges->arena, root->holder);
		cw_name_table_put(&gathering->holders, copy.holder, copy.holder);
	}
	CW_PUSH(&edges->roots, copy);
	edges->possible_roots += root->is_possible;
}

/* Of two paths of one length, that through a class's static says more than that through a frame. */
enum root_order { CLASS_ROOT, SURE_ROOT, POSSIBLE_ROOT, ROOT_ORDERS };

static unsigned rank_of(const struct cw_root *root)
{
	enum root_order order = root->kind == CW_ROOT_CLASS ? CLASS_ROOT : SURE_ROOT;
	return ROOT_ORDERS * root->strength + (root->is_possible ? POSSIBLE_ROOT : order);
}

/* Roots of one rank stay as the source gave them. Most have the same rank, so only the others need room to wait in. */
static void order_roots(struct cw_edges *edges)
{
	size_t counts[ROOT_ORDERS * (CW_PHANTOM + 1)] = {0}, next_place[CW_COUNT(counts)] = {0};
	unsigned commonest = 0;
	CW_EACH (root, &edges->roots)
		counts[rank_of(root)]++;
	for (unsigned rank = 1; rank < CW_COUNT(counts); rank++) {
		next_place[rank] = next_place[rank - 1] + counts[rank - 1];
		commonest = counts[rank] > counts[commonest] ? rank : commonest;
	}

	struct cw_root *roots = edges->roots.items;
	struct cw_root *others = cw_alloc(edges->roots.count - counts[commonest], sizeof *others);
	size_t kept = 0, other_count = 0;
	CW_EACH (root, &edges->roots)
		*(rank_of(root) == commonest ? &roots[kept++] : &others[other_count++]) = *root;

	if (kept)
		memmove(roots + next_place[commonest], roots, kept * sizeof *roots);
	for (size_t i = 0; i < other_count; i++)
		roots[next_place[rank_of(&others[i])]++] = others[i];
	free(others);
}

static void plan_fields(struct cw_edges *edges, struct cw_edge_plan *plan)
{
	const struct cw_layout *layout = cw_class_layout(edges->model, plan->class);
	struct cw_planned_field *planned = cw_arena_alloc(&edges->arena, layout->field_count, sizeof *planned);
	plan->fields = planned;

	for (size_t i = 0; i < layout->field_count; i++) {
		const struct cw_java_field *field = &layout->fields[i];
		if (!cw_is_reference(field->signature[0]) || field->flags & CW_FIELD_UNTRACED)
			continue;
		planned[plan->field_count++] = (struct cw_planned_field){
			.offset = field->offset,
			.size = field->size,
			.strength = field->flags & CW_FIELD_REFERENT ? plan->class->referent : CW_STRONG,
			.field = field,
		};
	}
	cw_damage_note(&edges->damage, "class", &layout->fault);
}

static void plan_class(struct cw_edges *edges, const struct cw_class *class, const struct cw_table *strongly_rooted)
{
	uint64_t class_object = current(edges, class->class_object);
	struct cw_edge_plan *plan = &edges->plans[class->index];
	*plan = (struct cw_edge_plan){
		.class = class,
		.is_array = class->element == 'L',
		.is_class_or_loader =
			cw_class_extends(class, "java.lang.Class") || cw_class_extends(class, "java.lang.ClassLoader"),
		.has_inner = edges->model->source->edges.has_inner(edges->model, class),
		.class_is_root = !class_object || cw_table_get(strongly_rooted, class_object),
	};
	bool has_unnamed = !class->element && !cw_model_has_values(edges->model);
	plan->is_special = plan->is_class_or_loader || plan->has_inner || !plan->class_is_root || has_unnamed;
	plan_fields(edges, plan);
}

/* The list of what a class's or loader's object holds; NULL if there is no such object. */
static cw_edge_list *held_by(struct cw_edges *edges, uint64_t object)
{
	object = current(edges, object);
	cw_edge_list *list = cw_table_get(&edges->held, object);
	if (list || !object)
		return list;

	list = cw_arena_alloc(&edges->arena, 1, sizeof *list);
	cw_table_put(&edges->held, object, list);
	return list;
}

static void add_edge(void *list, uint64_t target, uint64_t slot, enum cw_via via)
{
	if (list && target)
		CW_PUSH((cw_edge_list *)list, (struct cw_edge){.target = target, .slot = slot, .via = via});
}

static void add_statics(struct cw_edges *edges, const struct cw_class *class, cw_edge_list *list)
{
	const struct cw_layout *layout = cw_class_layout(edges->model, class);
	struct cw_fault fault = {0};

	for (size_t i = 0; i < layout->static_count; i++) {
		const struct cw_java_field *field = &layout->statics[i];
		bool has_storage = field->offset;
		if (!has_storage || !cw_is_reference(field->signature[0]))
			continue;
		struct cw_edge edge = {.target = cw_field_value(edges->model, 0, field, &fault),
				       .slot = cw_field_slot(edges->model, 0, field),
				       .field = field};
		if (edge.target)
			CW_PUSH(list, edge);
	}
	cw_damage_note(&edges->damage, "statics", &fault);
}

static void add_class_edges(struct cw_edges *edges, const struct cw_class *class)
{
	cw_edge_list *list = held_by(edges, class->class_object);
	if (!list || class->flags & CW_CLASS_OBSOLETE || class->loader->is_dead)
		return;

	add_statics(edges, class, list);
	if (class->super)
		add_edge(list, current(edges, class->super->class_object), 0, CW_VIA_SUPERCLASS);
	if (class->component)
		add_edge(list, current(edges, class->component->class_object), 0, CW_VIA_COMPONENT);
	add_edge(list, current(edges, class->loader->object), 0, CW_VIA_LOADER);
	edges->model->source->edges.of_class(edges->model, class, &(struct cw_edge_visitor){add_edge, list},
					     &edges->damage);

	/* A loader keeps its classes, but for those that can be unloaded without it. */
	if (!(class->flags & CW_CLASS_ANONYMOUS))
		add_edge(held_by(edges, class->loader->object), current(edges, class->class_object), 0,
			 CW_VIA_DEFINED_CLASS);
}

static void add_loader_edges(struct cw_edges *edges, const struct cw_loader *loader)
{
	cw_edge_list *list = held_by(edges, loader->object);
	if (list && !loader->is_dead)
		edges->model->source->edges.of_loader(edges->model, loader, &(struct cw_edge_visitor){add_edge, list},
						      &edges->damage);
}

static void add_classes(struct cw_edges *edges)
{
	const struct cw_classes *classes = cw_classes(edges->model);
	cw_damage_merge(&edges->damage, &classes->damage);

	/* A class that only a frame roots keeps the edges from its instances, since those may outlast the frame. */
	struct cw_table strongly_rooted = {0};
	CW_EACH (root, &edges->roots)
		if (root->strength == CW_STRONG && root->kind != CW_ROOT_STACK && root->kind != CW_ROOT_RUNNING_CLASS)
			cw_table_put(&strongly_rooted, root->target, root);

	edges->plans = cw_alloc(classes->count, sizeof *edges->plans);
	for (size_t i = 0; i < classes->count; i++) {
		plan_class(edges, classes->list[i], &strongly_rooted);
		add_class_edges(edges, classes->list[i]);
	}
	for (size_t i = 0; i < classes->loader_count; i++)
		add_loader_edges(edges, classes->loaders[i]);
	cw_table_deinit(&strongly_rooted);
}

static void destroy_edges(void *result)
{
	struct cw_edges *edges = result;
	for (size_t i = 0; i < edges->held.capacity; i++) {
		cw_edge_list *list = edges->held.entries[i].value;
		if (list)
			CW_VECTOR_DEINIT(list);
	}
	cw_table_deinit(&edges->held);
	free(edges->plans);
	CW_VECTOR_DEINIT(&edges->roots);
	cw_damage_deinit(&edges->damage);
	cw_arena_deinit(&edges->arena);
	free(edges);
}

static void *build_edges(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_edges *edges = cw_alloc(1, sizeof *edges);
	edges->model = owner;
	struct gathering gathering = {.edges = edges};
	bool has_roots =
		cw_roots_visit(owner, &(struct cw_root_visitor){add_root, &gathering}, &edges->damage, job, error);
	cw_name_table_deinit(&gathering.holders);
	if (!has_roots) {
		destroy_edges(edges);
		return NULL;
	}

	order_roots(edges);
	add_classes(edges);

	const struct cw_file_source *file = &edges->model->source->file;
	if (file->assume_roots && !file->assume_roots(edges, job, error)) {
		destroy_edges(edges);
		return NULL;
	}
	return edges;
}

const struct cw_edges *cw_edges(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_edges, destroy_edges};
	return cw_store_get(model->store, &recipe, job, error);
}

const struct cw_root *cw_root_of(const struct cw_edges *edges, uint64_t addr)
{
	CW_EACH (root, &edges->roots)
		if (root->target == addr)
			return root;
	return NULL;
}

#include "analyses/graph/edges.h"

#include <inttypes.h>

const char cw_dangling_reference[] = "a reference in use leads here, where no object starts";

static void plan_class(struct cw_edges *edges, const struct cw_class *class)
{
	struct cw_runtime *runtime = edges->runtime;
	const struct cw_layout *layout = cw_class_layout(runtime, class);
	struct cw_planned_field *fields = cw_arena_alloc(&edges->arena, layout->field_count, sizeof *fields);
	struct cw_edge_plan *plan = &edges->plans[class->index];
	*plan = (struct cw_edge_plan){
		.class = class,
		.fields = fields,
		.is_array = class->element == 'L',
		.has_more =
			cw_class_extends(class, "java.lang.Class") || cw_class_extends(class, "java.lang.ClassLoader"),
		.carries_frames = runtime->ops->roots->carries_frames(runtime, class),
	};
	for (const struct cw_java_field *field = layout->fields; field < layout->fields + layout->field_count; field++)
		if (cw_is_reference(field->signature[0]) && !(field->flags & CW_FIELD_UNTRACED))
			fields[plan->field_count++] = (struct cw_planned_field){
				field->offset, field->size,
				field->flags & CW_FIELD_REFERENT ? class->referent : CW_STRONG, field};
	cw_damage_note(&edges->damage, "class", &layout->fault);
}

/* NULL for an object of 0. */
static cw_edge_list *list_of(struct cw_edges *edges, uint64_t object)
{
	cw_edge_list *list = cw_table_get(&edges->more, object);
	if (!list && object)
		cw_table_put(&edges->more, object, list = cw_arena_alloc(&edges->arena, 1, sizeof *list));
	return list;
}

static void add_edge(void *list, uint64_t target, uint64_t slot, enum cw_via via)
{
	if (list && target)
		CW_PUSH((cw_edge_list *)list, (struct cw_edge){.target = target, .slot = slot, .via = via});
}

static uint64_t current(const struct cw_edges *edges, uint64_t object)
{
	return cw_decode_reference(&edges->runtime->types->encoding, object, 8);
}

static void add_class_edges(struct cw_edges *edges, const struct cw_class *class)
{
	struct cw_runtime *runtime = edges->runtime;
	const struct cw_layout *layout = cw_class_layout(runtime, class);
	cw_edge_list *list = list_of(edges, current(edges, class->class_object));
	struct cw_fault fault = {0};
	if (!list || class->flags & CW_CLASS_OBSOLETE || class->loader->is_dead)
		return;
	for (const struct cw_java_field *field = layout->statics; field < layout->statics + layout->static_count;
	     field++) {
		uint64_t target = field->offset && cw_is_reference(field->signature[0])
					  ? cw_field_value(runtime, 0, field, &fault)
					  : 0;
		if (target)
			CW_PUSH(list, (struct cw_edge){target, field->offset, CW_STRONG, field});
	}
	cw_damage_note(&edges->damage, "statics", &fault);
	add_edge(list, class->super ? current(edges, class->super->class_object) : 0, 0, CW_VIA_SUPERCLASS);
	add_edge(list, class->component ? current(edges, class->component->class_object) : 0, 0, CW_VIA_COMPONENT);
	add_edge(list, current(edges, class->loader->object), 0, CW_VIA_LOADER);
	runtime->ops->roots->class_edges(runtime, class, &(struct cw_edge_visitor){add_edge, list}, &edges->damage);
	if (!(class->flags & CW_CLASS_ANONYMOUS))
		add_edge(list_of(edges, current(edges, class->loader->object)), current(edges, class->class_object), 0,
			 CW_VIA_DEFINED_CLASS);
}

static void add_root(void *context, const struct cw_root *root)
{
	struct cw_edges *edges = context;
	struct cw_root copy = *root;
	copy.holder = root->holder ? cw_arena_copy(&edges->arena, root->holder) : NULL;
	CW_PUSH(&edges->roots, copy);
}

/* Of two paths of one length, that through a class's static says more than that through a frame. */
static unsigned rank_of(const struct cw_root *root)
{
	return 4 * root->strength + (root->is_possible ? 2 : root->kind != CW_ROOT_CLASS);
}

static void order_roots(struct cw_edges *edges)
{
	struct cw_root *given = edges->roots.items, *sorted = cw_alloc(edges->roots.count, sizeof *sorted);
	size_t places[4 * (CW_PHANTOM + 1) + 1] = {0};
	CW_EACH (root, &edges->roots)
		for (size_t later = rank_of(root) + 1; later < CW_COUNT(places); later++)
			places[later]++;
	CW_EACH (root, &edges->roots)
		sorted[places[rank_of(root)]++] = *root;
	edges->roots.items = sorted;
	free(given);
}

static void destroy_edges(void *result)
{
	struct cw_edges *edges = result;
	for (size_t i = 0; i < edges->more.capacity; i++)
		if (edges->more.entries[i].value)
			free(((cw_edge_list *)edges->more.entries[i].value)->items);
	cw_table_deinit(&edges->more);
	free(edges->plans);
	free(edges->roots.items);
	cw_damage_deinit(&edges->damage);
	cw_arena_deinit(&edges->arena);
	free(edges);
}

static void *build_edges(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_runtime *runtime = owner;
	struct cw_edges *edges = cw_alloc(1, sizeof *edges);
	edges->runtime = runtime;
	if (!cw_roots_visit(runtime, &(struct cw_root_visitor){add_root, edges}, &edges->damage, job, error)) {
		destroy_edges(edges);
		return NULL;
	}
	order_roots(edges);
	struct cw_table rooted = {0};
	CW_EACH (root, &edges->roots)
		if (root->strength == CW_STRONG)
			cw_table_put(&rooted, root->target, root);
	const struct cw_classes *classes = cw_classes(runtime);
	cw_damage_merge(&edges->damage, &classes->damage);
	edges->plans = cw_alloc(classes->count, sizeof *edges->plans);
	for (size_t i = 0; i < classes->count; i++) {
		uint64_t object = current(edges, classes->list[i]->class_object);
		plan_class(edges, classes->list[i]);
		edges->plans[i].class_is_root = !object || cw_table_get(&rooted, object);
		add_class_edges(edges, classes->list[i]);
	}
	for (size_t i = 0; i < classes->loader_count; i++) {
		cw_edge_list *list = list_of(edges, current(edges, classes->loaders[i]->object));
		if (list && !classes->loaders[i]->is_dead)
			runtime->ops->roots->loader_edges(runtime, classes->loaders[i],
							  &(struct cw_edge_visitor){add_edge, list}, &edges->damage);
	}
	cw_table_deinit(&rooted);
	return edges;
}

const struct cw_edges *cw_edges(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_edges, destroy_edges};
	return cw_store_get(runtime->store, &recipe, job, error);
}

struct relay {
	cw_edge_visit *visit;
	void *context;
};

static void relay_edge(void *context, uint64_t target, uint64_t slot, enum cw_via via)
{
	struct relay *relay = context;
	if (target)
		relay->visit(relay->context, &(struct cw_edge){.target = target, .slot = slot, .via = via});
}

void cw_edges_of_special(struct cw_edge_reader *reader, uint64_t addr, const struct cw_edge_plan *plan,
			 cw_edge_visit *visit, void *context)
{
	const struct cw_edges *edges = reader->edges;
	struct relay relay = {visit, context};
	if (!plan->class_is_root)
		relay_edge(&relay, current(edges, plan->class->class_object), 0, CW_VIA_CLASS);
	const cw_edge_list *more = plan->has_more ? cw_table_get(&edges->more, addr) : NULL;
	for (size_t i = 0; more && i < more->count; i++)
		visit(context, &more->items[i]);
	struct cw_object object;
	if (plan->carries_frames && cw_object_at(edges->runtime, addr, &object, &reader->fault)) {
		struct cw_damage_log damage = {0};
		edges->runtime->ops->roots->frame_edges(edges->runtime, &object,
							&(struct cw_edge_visitor){relay_edge, &relay}, &damage);
		if (damage.reports.count)
			cw_fail_like(&reader->fault, &damage.reports.items[0].fault);
		cw_damage_deinit(&damage);
	}
}

void cw_note_dangling(struct cw_damage_log *damage, uint64_t target)
{
	cw_damage_note(damage, "references", &(struct cw_fault){CW_FAULT_CORRUPT, target, cw_dangling_reference});
}

void cw_edge_name(const struct cw_edge *edge, struct cw_text *text)
{
	if (edge->field)
		cw_text_printf(text, "%s%s", edge->field->modifiers & CW_STATIC ? "static " : "", edge->field->name);
	else if (edge->via)
		cw_text_add(text, cw_via_name(edge->via));
	else
		cw_text_printf(text, "[%" PRIu64 "]", edge->index);
}

void cw_root_describe(struct cw_runtime *runtime, const struct cw_root *root, struct cw_text *text)
{
	const struct cw_threads *threads = root->thread ? cw_all_threads(runtime, NULL, NULL) : NULL;
	const struct cw_thread *thread = threads ? cw_thread_at(threads, root->thread) : NULL;
	cw_text_add(text, cw_or_empty(root->holder));
	if (thread)
		cw_text_printf(text, "%sthread %s", root->holder ? ", in " : "", thread->name);
	if (root->is_possible)
		cw_text_add(text, " (read conservatively)");
}

struct wanted_edge {
	uint64_t target;
	struct cw_edge best;
};

static void keep_best(void *context, const struct cw_edge *edge)
{
	struct wanted_edge *wanted = context;
	if (edge->target == wanted->target && (!wanted->best.target || edge->strength < wanted->best.strength))
		wanted->best = *edge;
}

bool cw_edge_between(const struct cw_edges *edges, uint64_t from, uint64_t to, struct cw_edge *edge)
{
	struct wanted_edge wanted = {to};
	const struct cw_class *class = cw_object_class(edges->runtime, from);
	if (class)
		cw_edges_of(&(struct cw_edge_reader){edges}, from, &edges->plans[class->index], keep_best, &wanted);
	*edge = wanted.best;
	return edge->target;
}

/* One pass over the tree, from the top down, gives each object a node of the chart. */
#include "analyses/chart/chart.h"

#include "base/flat.h"
#include "base/scope.h"

enum {
	/* An object stands alone if it has a tenth of what its dominator retains, and is no trifle in the whole. */
	LEAST_SHARE_OF_PARENT = 10,
	LEAST_SHARE_OF_ALL = 4096,
	/* A class's statics are known by name, so they need less. */
	LEAST_SHARE_OF_STATICS = 400,

	/* A class that comes up so often in so many steps belongs to a chain. */
	CHAIN_REPEATS = 3,
	CHAIN_STEPS = 10,
	DEEPEST = 64,
	/* Past this, trifles get no more nodes. */
	MOST_NODES = 1 << 18,
};

/* Neither is the index of any class. */
#define DEPTHS_KEY UINT32_MAX
#define OUTSIDE UINT32_MAX

/* What the pass keeps beside each node of the chart. */
struct draft {
	uint32_t largest; /* a node of the tree */
	bool stands_alone;
	uint32_t last_key, last_child; /* siblings tend to come together */
};

struct builder {
	const struct cw_dominators *tree;
	const struct cw_classes *classes;
	const struct cw_class *mirror;
	struct cw_chart *chart;
	uint32_t top;

	uint32_t *places; /* by node of the tree: its class's index, until the pass puts its node of the chart there */
	CW_VECTOR(struct draft) drafts;
	struct cw_table groups; /* by parent and class */
	struct cw_arena arena;
};

static struct cw_chart_node *node_at(const struct builder *builder, uint32_t index)
{
	return &builder->chart->nodes.items[index];
}

static uint64_t retained_by(const struct builder *builder, uint32_t member)
{
	return cw_node_retains(builder->tree, member);
}

static uint32_t add_node(struct builder *builder, uint32_t parent, enum cw_chart_kind kind,
			 const struct cw_class *class)
{
	uint32_t index = builder->chart->nodes.count;
	uint32_t depth = index ? node_at(builder, parent)->depth + 1 : 0;
	CW_PUSH(&builder->chart->nodes,
		(struct cw_chart_node){.kind = kind, .class = class, .parent = parent, .depth = depth});
	CW_PUSH(&builder->drafts, (struct draft){.stands_alone = !index});
	return index;
}

static uint64_t group_key(uint32_t parent, uint32_t key)
{
	return ((uint64_t)parent + 1) << 32 | key;
}

/* 0 if there is none yet. */
static uint32_t find_group(struct builder *builder, uint32_t parent, uint32_t key)
{
	struct draft *draft = &builder->drafts.items[parent];
	if (draft->last_child && draft->last_key == key)
		return draft->last_child;

	const uint32_t *group = cw_table_get(&builder->groups, group_key(parent, key));
	draft->last_key = key;
	draft->last_child = group ? *group : 0;
	return draft->last_child;
}

static uint32_t note_group(struct builder *builder, uint32_t parent, uint32_t key, uint32_t group)
{
	cw_table_put(&builder->groups, group_key(parent, key),
		     cw_arena_clone(&builder->arena, &group, 1, sizeof group));
	return group;
}

static uint32_t depths_under(struct builder *builder, uint32_t parent)
{
	uint32_t depths = find_group(builder, parent, DEPTHS_KEY);
	return depths ? depths
		      : note_group(builder, parent, DEPTHS_KEY, add_node(builder, parent, CW_CHART_DEPTHS, NULL));
}

static bool starts_depths(const struct builder *builder, uint32_t parent, const struct cw_class *class)
{
	unsigned repeats = 0;
	for (uint32_t above = parent, steps = 0; above && steps < CHAIN_STEPS; steps++) {
		repeats += node_at(builder, above)->class == class;
		above = node_at(builder, above)->parent;
	}
	return repeats >= CHAIN_REPEATS || node_at(builder, parent)->depth >= DEEPEST;
}

static bool is_trifle(const struct builder *builder, uint32_t member)
{
	return retained_by(builder, member) <= retained_by(builder, builder->top) / LEAST_SHARE_OF_ALL;
}

static bool stands_alone(const struct builder *builder, uint32_t member, uint32_t parent, const struct cw_class *class)
{
	const struct draft *above = &builder->drafts.items[parent];
	if (!above->stands_alone || is_trifle(builder, member))
		return false;
	if (class == builder->mirror &&
	    retained_by(builder, member) > retained_by(builder, builder->top) / LEAST_SHARE_OF_STATICS)
		return true;
	return retained_by(builder, member) > retained_by(builder, above->largest) / LEAST_SHARE_OF_PARENT;
}

/* The node for an object that is not of its dominator's class. */
static uint32_t child_for(struct builder *builder, uint32_t member, uint32_t parent, const struct cw_class *class)
{
	bool is_alone = stands_alone(builder, member, parent, class);
	uint32_t child = is_alone ? 0 : find_group(builder, parent, class->index);
	if (child)
		return child;

	bool has_no_room = builder->chart->nodes.count >= MOST_NODES && is_trifle(builder, member);
	if (has_no_room)
		return depths_under(builder, parent);

	bool is_deep = starts_depths(builder, parent, class);
	child = is_deep ? depths_under(builder, parent) : add_node(builder, parent, CW_CHART_OBJECTS, class);
	builder->drafts.items[child].stands_alone = is_alone && !is_deep;
	return is_alone ? child : note_group(builder, parent, class->index, child);
}

static void add_member(struct builder *builder, uint32_t index, uint32_t member, uint64_t bytes)
{
	struct cw_chart_node *node = node_at(builder, index);
	struct draft *draft = &builder->drafts.items[index];
	if (!node->count || retained_by(builder, member) > retained_by(builder, draft->largest))
		draft->largest = member;
	node->has_one_head = !node->count;
	node->count++;
	node->bytes += bytes;
}

/* An object in the depths counts for its class with all that it retains, until its children take theirs away. */
static uint32_t place_in_depths(struct builder *builder, uint32_t member, uint32_t depths, const struct cw_class *class)
{
	uint32_t index = find_group(builder, depths, class->index);
	if (!index && builder->chart->nodes.count >= MOST_NODES)
		return depths;

	if (!index)
		index = note_group(builder, depths, class->index, add_node(builder, depths, CW_CHART_CLASS, class));
	add_member(builder, index, member, retained_by(builder, member));
	return index;
}

static uint32_t place(struct builder *builder, uint32_t member, uint32_t parent, const struct cw_class *class)
{
	uint64_t bytes = retained_by(builder, member);
	struct cw_chart_node *above = node_at(builder, parent);
	if (above->kind == CW_CHART_CLASS || above->kind == CW_CHART_DEPTHS) {
		uint32_t depths = above->kind == CW_CHART_CLASS ? above->parent : parent;
		above->bytes -= depths == parent ? 0 : bytes;
		node_at(builder, depths)->count++;
		return place_in_depths(builder, member, depths, class);
	}

	if (above->class == class && !class->element && class != builder->mirror) {
		above->count++;
		above->is_linked = true;
		return parent;
	}

	uint32_t child = child_for(builder, member, parent, class);
	add_member(builder, child, member, bytes);
	return node_at(builder, child)->kind == CW_CHART_DEPTHS ? place_in_depths(builder, member, child, class)
								: child;
}

static bool place_all(struct builder *builder, struct cw_job *job, struct cw_error *error)
{
	enum { STRIDE = 1 << 16 };
	const struct cw_dominators *tree = builder->tree;
	uint32_t top = builder->top, end = top ? tree->count : tree->ends[CW_STRONG];
	uint32_t *places = builder->places;

	add_node(builder, 0, top ? CW_CHART_OBJECTS : CW_CHART_HEAP, top ? builder->classes->list[places[top]] : NULL);
	add_member(builder, 0, top, retained_by(builder, top));
	places[top] = 0;

	cw_job_stage(job, "drawing the chart", (end - top) / STRIDE);
	for (uint32_t member = top + 1; member < end; member++) {
		uint32_t dominator = tree->idom[member];
		bool is_inside = dominator >= top && places[dominator] != OUTSIDE;
		places[member] =
			is_inside ? place(builder, member, places[dominator], builder->classes->list[places[member]])
				  : OUTSIDE;

		if (member % STRIDE == 0) {
			cw_job_advance(job, 1);
			if (cw_job_cancelled(job))
				break;
		}
	}
	if (!top)
		node_at(builder, 0)->count = end - 1;
	return cw_job_goes_on(job, error);
}

static void note_classes(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	(void)worker;
	struct builder *builder = context;
	for (size_t i = 0; i < count; i++) {
		uint32_t member = builder->tree->node_of[first + i];
		if (!(member & CW_UNSEEN))
			builder->places[member] = objects[i].class->index;
	}
}

/* The tree cannot tell a node's address, so one pass over the objects finds all that are wanted. */
static void find_addresses(struct builder *builder)
{
	const struct cw_dominators *tree = builder->tree;
	CW_SCOPED_MEMORY uint8_t *is_wanted = cw_alloc(tree->count / 8 + 1, 1);
	CW_EACH (draft, &builder->drafts)
		is_wanted[draft->largest / 8] |= 1 << draft->largest % 8;

	for (uint32_t number = 0; number < tree->numbering->count; number++) {
		uint32_t member = tree->node_of[number];
		if (!(member & CW_UNSEEN) && cw_set_has_node(is_wanted, member))
			builder->places[member] = number;
	}

	for (size_t i = 0; i < builder->drafts.count; i++) {
		uint32_t member = builder->drafts.items[i].largest;
		node_at(builder, i)->largest = member ? cw_address_of(tree->numbering, builder->places[member]) : 0;
	}
}

struct sibling {
	uint64_t bytes;
	uint32_t parent, index;
};

static int by_parent_and_size(const void *left, const void *right)
{
	const struct sibling *a = left, *b = right;
	if (a->parent != b->parent)
		return CW_ORDER(a->parent, b->parent);
	return a->bytes != b->bytes ? CW_ORDER(b->bytes, a->bytes) : CW_ORDER(a->index, b->index);
}

static void list_children(struct cw_chart *chart)
{
	size_t count = chart->nodes.count - 1;
	CW_SCOPED_MEMORY struct sibling *all = cw_alloc(count, sizeof *all);
	for (uint32_t index = 1; index <= count; index++)
		all[index - 1] =
			(struct sibling){chart->nodes.items[index].bytes, chart->nodes.items[index].parent, index};
	cw_sort(all, count, sizeof *all, by_parent_and_size);

	chart->children = cw_alloc(count, sizeof *chart->children);
	for (uint32_t at = 0; at < count; at++) {
		struct cw_chart_node *parent = &chart->nodes.items[all[at].parent];
		if (!parent->child_count++)
			parent->first_child = at;
		chart->children[at] = all[at].index;
	}
}

/* So that the size of any tail of the children takes no time to find. */
static void add_up_tails(struct cw_chart *chart)
{
	CW_EACH (parent, &chart->nodes) {
		uint64_t tail = 0;
		for (uint32_t place = parent->child_count; place--;) {
			struct cw_chart_node *child = &chart->nodes.items[chart->children[parent->first_child + place]];
			tail += child->bytes;
			child->tail_bytes = tail;
		}
	}
}

static void builder_deinit(struct builder *builder)
{
	cw_chart_destroy(builder->chart);
	cw_flat_free(builder->places);
	CW_VECTOR_DEINIT(&builder->drafts);
	cw_table_deinit(&builder->groups);
	cw_arena_deinit(&builder->arena);
}

struct cw_chart *cw_chart_create(const struct cw_dominators *tree, uint32_t top, struct cw_job *job,
				 struct cw_error *error)
{
	struct cw_model *model = tree->edges->model;
	size_t size = tree->count * sizeof(uint32_t);
	CW_SCOPED(builder_deinit)
	struct builder builder = {
		.tree = tree,
		.classes = cw_classes(model),
		.mirror = cw_class_named(model, "java.lang.Class"),
		.chart = cw_alloc(1, sizeof *builder.chart),
		.top = top,
		.places = cw_flat_alloc(size, size, error),
	};
	builder.chart->tree = tree;
	builder.chart->held = retained_by(&builder, 0);
	if (!builder.places ||
	    !cw_walk_numbered(tree->numbering->inventory, note_classes, &builder, "reading classes", job, error) ||
	    !place_all(&builder, job, error))
		return NULL;

	find_addresses(&builder);
	list_children(builder.chart);
	add_up_tails(builder.chart);

	struct cw_chart *chart = builder.chart;
	builder.chart = NULL;
	return chart;
}

void cw_chart_destroy(struct cw_chart *chart)
{
	if (!chart)
		return;

	CW_VECTOR_DEINIT(&chart->nodes);
	free(chart->children);
	free(chart);
}

static void *build_whole(void *model, struct cw_job *job, struct cw_error *error)
{
	const struct cw_dominators *tree = cw_dominators(model, job, error);
	return tree ? cw_chart_create(tree, 0, job, error) : NULL;
}

static void destroy_whole(void *chart)
{
	cw_chart_destroy(chart);
}

const struct cw_chart *cw_chart(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_whole, destroy_whole};
	return cw_store_get(cw_model_store(model), &recipe, job, error);
}

uint64_t cw_chart_part_bytes(const struct cw_chart *chart, struct cw_chart_part part)
{
	if (!part.skipped)
		return chart->nodes.items[part.node].bytes;
	return chart->nodes.items[cw_chart_child(chart, part.node, part.skipped)].tail_bytes;
}

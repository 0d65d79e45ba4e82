#include "analyses/growth/ownership.h"

#include "analyses/holders/authors.h"
#include "base/scope.h"
#include "model/collections.h"

enum {
	TALLEST_MOVE = 256, /* a move amends each owner above it, so none is made at the end of a long chain */
	DEEPEST_FIELD = 6,
	SMALL_COLLECTION = 64,
	/* The search looks at this many objects, and this share of the heap, so that it costs little beside the tree.
	 */
	LEAST_BUDGET = 8192,
	BUDGET_SHARE = 512,
};

static struct cw_amendment *amend(struct cw_owned_tree *ownership, uint32_t node)
{
	if (!cw_node_set_add(ownership->is_amended, node))
		return cw_table_get(&ownership->amendments, node);

	struct cw_amendment *amendment = cw_arena_alloc(&ownership->arena, 1, sizeof *amendment);
	*amendment = (struct cw_amendment){ownership->tree->idom[node], cw_node_retains(ownership->tree, node)};
	cw_table_put(&ownership->amendments, node, amendment);
	return amendment;
}

static bool reaches_top_without(const struct cw_owned_tree *ownership, uint32_t from, uint32_t avoided)
{
	for (unsigned height = 0; from && from != avoided && height < TALLEST_MOVE; height++)
		from = cw_owner_of(ownership, from);
	return !from;
}

static bool move(struct cw_owned_tree *ownership, uint32_t node, uint32_t owner)
{
	uint32_t strong_end = ownership->tree->ends[CW_STRONG], old_owner = cw_owner_of(ownership, node);
	bool are_strong = node && node < strong_end && owner < strong_end;
	if (!are_strong || owner == old_owner || !reaches_top_without(ownership, owner, node) ||
	    !reaches_top_without(ownership, old_owner, node))
		return false;

	uint64_t weight = cw_weight_of(ownership, node);
	for (uint32_t above = old_owner; above; above = cw_owner_of(ownership, above))
		amend(ownership, above)->weight -= weight;
	for (uint32_t above = owner; above; above = cw_owner_of(ownership, above))
		amend(ownership, above)->weight += weight;

	struct cw_amendment *amendment = amend(ownership, node);
	amendment->owner = owner;
	amendment->is_moved = true;
	return true;
}

bool cw_owned_tree_settle(struct cw_owned_tree *ownership, uint32_t node, uint32_t owner)
{
	const struct cw_amendment *amendment = cw_amendment_of(ownership, node);
	if ((amendment && amendment->is_settled) || !move(ownership, node, owner))
		return false;

	amend(ownership, node)->is_settled = true;
	return true;
}

/* Kinds of dump differ in which classes they call roots. Here the JDK's loaders own none, and others own theirs. */
static void place_classes(struct cw_owned_tree *ownership)
{
	const struct cw_classes *classes = cw_classes(ownership->model);
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		uint32_t node = cw_node_at(ownership->tree, class->class_object);
		if (!node)
			continue;

		if (class->loader->role == CW_LOADER_OTHER && !cw_owner_of(ownership, node))
			move(ownership, node, cw_node_at(ownership->tree, class->loader->object));
		else if (class->loader->role != CW_LOADER_OTHER && !(class->flags & CW_CLASS_ANONYMOUS))
			move(ownership, node, 0);
	}
}

static void index_roots(struct cw_owned_tree *ownership)
{
	CW_EACH (root, &ownership->tree->edges->roots) {
		if (root->strength != CW_STRONG)
			continue;

		const struct cw_root *known = cw_table_get(&ownership->roots, root->target);
		if (!known ||
		    (root->kind == CW_ROOT_STACK && (known->kind != CW_ROOT_STACK || root->depth > known->depth)))
			cw_table_put(&ownership->roots, root->target, root);
	}
}

/* A search, breadth first, of the fields that lie near statics and roots. The first to meet an object gets it. */
struct search {
	struct cw_owned_tree *ownership;
	struct cw_edge_reader reader;
	uint8_t *is_met;
	CW_VECTOR(struct waiting {
		struct cw_object object;
		uint32_t node, depth;
	}) queue;
	struct waiting holder; /* whose edges are being read */
	uint64_t objects_left, items_left;
};

static bool is_of_jdk(const struct cw_class *class)
{
	return class->element || cw_author_of(class->name, NULL) == CW_BY_JDK;
}

bool cw_needs_owner(struct cw_model *model, const struct cw_class *class)
{
	if (!is_of_jdk(class))
		return cw_class_is_collection(model, class);
	return !cw_class_extends(class, "java.lang.Thread") && !cw_class_extends(class, "java.lang.ThreadGroup") &&
	       !cw_class_extends(class, "java.lang.ClassLoader");
}

/* Its class is NULL if it has been met before, or is a class itself. */
static struct waiting meet(struct search *search, uint64_t addr)
{
	struct cw_owned_tree *ownership = search->ownership;
	struct waiting met = {.node = cw_node_at(ownership->tree, addr), .depth = search->holder.depth + 1};
	bool is_new = met.node && cw_node_set_add(search->is_met, met.node) &&
		      cw_object_at(ownership->model, addr, &met.object, CW_IGNORE_FAULT);
	return is_new && strcmp(met.object.class->name, "java.lang.Class") != 0 ? met : (struct waiting){0};
}

static void queue(struct search *search, struct waiting met)
{
	if (met.depth <= DEEPEST_FIELD && search->ownership->tree->edges->plans[met.object.class->index].field_count)
		CW_PUSH(&search->queue, met);
}

static void see_field(void *context, const struct cw_edge *edge)
{
	struct search *search = context;
	bool is_static = !search->holder.depth;
	bool is_field = edge->field ? !is_static || edge->field->modifiers & CW_STATIC : edge->via == CW_VIA_SOME_FIELD;
	struct waiting met = is_field && edge->strength == CW_STRONG ? meet(search, edge->target) : (struct waiting){0};
	if (!met.object.class)
		return;

	bool is_shared = cw_owner_of(search->ownership, met.node) != search->holder.node;
	if (is_shared && (is_static || cw_needs_owner(search->ownership->model, met.object.class)))
		move(search->ownership, met.node, search->holder.node);
	queue(search, met);
}

/* A collection gets back the items that roots hold. Those that it shares with another collection are weighed apart. */
static void see_item(struct search *search, uint64_t addr, bool goes_on)
{
	struct cw_owned_tree *ownership = search->ownership;
	bool is_rooted = addr && cw_table_get(&ownership->roots, addr);
	struct waiting met = is_rooted || goes_on ? meet(search, addr) : (struct waiting){0};
	if (!met.object.class)
		return;

	if (is_rooted && cw_needs_owner(ownership->model, met.object.class))
		move(ownership, met.node, search->holder.node);
	queue(search, met);
}

static void see_collection(struct search *search, struct cw_collection *collection)
{
	/* An iterator may hold the array, and a frame the map inside a set. */
	struct cw_owned_tree *ownership = search->ownership;
	uint32_t inner = cw_node_at(ownership->tree, collection->object),
		 array = cw_node_at(ownership->tree, collection->array);
	if (inner && cw_node_set_add(search->is_met, inner) && !cw_owner_of(ownership, inner))
		move(ownership, inner, search->holder.node);
	if (array && cw_node_set_add(search->is_met, array) && !cw_owner_of(ownership, array))
		move(ownership, array, inner);

	if (collection->size > search->items_left)
		return;

	struct cw_item item;
	search->items_left -= collection->size;
	for (uint64_t i = 0; i < collection->size && cw_collection_pass(collection, i, &item, CW_IGNORE_FAULT); i++)
		see_item(search, item.value, collection->size <= SMALL_COLLECTION);
}

static void see_queued(struct search *search)
{
	for (size_t i = 0; i < search->queue.count && search->objects_left; i++, search->objects_left--) {
		search->holder = search->queue.items[i];
		CW_SCOPED(cw_collection_close) struct cw_collection collection;
		if (cw_collection_peek(search->ownership->model, search->holder.object.addr, &collection))
			see_collection(search, &collection);
		else
			cw_edges_of(&search->reader, &search->holder.object, see_field, search);
	}
	search->queue.count = 0;
}

static int by_name(const void *left, const void *right)
{
	const struct cw_class *const *a = left, *const *b = right;
	int order = strcmp((*a)->name, (*b)->name);
	return order ? order : CW_ORDER((*a)->index, (*b)->index);
}

static void see_statics(struct search *search, const struct cw_class *const *classes, size_t count, bool of_jdk)
{
	struct cw_owned_tree *ownership = search->ownership;
	for (size_t i = 0; i < count; i++) {
		if (is_of_jdk(classes[i]) != of_jdk)
			continue;

		search->holder = (struct waiting){.node = cw_node_at(ownership->tree, classes[i]->class_object)};
		if (search->holder.node &&
		    cw_object_at(ownership->model, classes[i]->class_object, &search->holder.object, CW_IGNORE_FAULT))
			cw_edges_of(&search->reader, &search->holder.object, see_field, search);
	}
}

/* Not the JDK's objects, lest an iterator get the map that it walks. */
static void queue_rooted_objects(struct search *search)
{
	struct cw_owned_tree *ownership = search->ownership;
	search->holder = (struct waiting){0};
	CW_EACH (root, &ownership->tree->edges->roots) {
		bool may_own = root->kind == CW_ROOT_STACK && root->strength == CW_STRONG;
		const struct cw_class *class = may_own ? cw_object_class(ownership->model, root->target) : NULL;
		struct waiting met = class && !is_of_jdk(class) ? meet(search, root->target) : (struct waiting){0};
		if (met.object.class)
			queue(search, met);
	}
}

void cw_owned_tree_init(struct cw_owned_tree *ownership, const struct cw_dominators *tree, bool reads_fields)
{
	*ownership = (struct cw_owned_tree){tree->edges->model, tree, .is_amended = cw_node_set_create(tree)};
	place_classes(ownership);
	index_roots(ownership);

	/* By name, so that of two statics that hold one object, the same gets it in both dumps. */
	const struct cw_classes *classes = cw_classes(ownership->model);
	CW_SCOPED_MEMORY const struct cw_class **sorted = cw_alloc(classes->count, sizeof *sorted);
	for (size_t i = 0; i < classes->count; i++)
		sorted[i] = classes->list[i];
	cw_sort(sorted, classes->count, sizeof *sorted, by_name);

	uint64_t budget = reads_fields ? LEAST_BUDGET + tree->count / BUDGET_SHARE : 0;
	struct search search = {.ownership = ownership,
				.reader.edges = tree->edges,
				.is_met = cw_node_set_create(tree),
				.objects_left = budget,
				.items_left = budget};
	see_statics(&search, sorted, classes->count, false);
	queue_rooted_objects(&search);
	see_queued(&search);
	see_statics(&search, sorted, classes->count, true);

	cw_edge_reader_deinit(&search.reader);
	CW_VECTOR_DEINIT(&search.queue);
	free(search.is_met);
}

void cw_owned_tree_deinit(struct cw_owned_tree *ownership)
{
	free(ownership->is_amended);
	cw_table_deinit(&ownership->amendments);
	cw_table_deinit(&ownership->roots);
	cw_arena_deinit(&ownership->arena);
}

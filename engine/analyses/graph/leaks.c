#include "analyses/graph/leaks.h"

#include <inttypes.h>

#include "analyses/graph/referrers.h"
#include "analyses/values/preview.h"
#include "base/scope.h"
#include "model/collections.h"

enum {
	LEAST_SHARE = 10, /* a suspect retains more than a tenth of the live heap */
	DEEPEST = 48,
	HOLDERS_NAMED = 2,
	HOLDERS_SEARCHED = 4, /* beyond the dominators, each costs a walk of the heap */
};

struct finder {
	struct cw_model *model;
	struct cw_leaks *leaks;
	uint64_t least_bytes;
	uint64_t above[DEEPEST]; /* the dominators of the object in hand, from the top */
	struct cw_job *job;
};

/* False, adding nothing, if no static holds it. */
static bool add_static_holder(const struct cw_edges *edges, uint64_t addr, struct cw_text *text)
{
	const struct cw_classes *classes = cw_classes(edges->model);
	for (size_t i = 0; i < classes->count; i++) {
		const cw_edge_list *held = cw_table_get(&edges->held, classes->list[i]->class_object);
		if (!held)
			continue;

		CW_EACH (edge, held) {
			if (edge->target == addr && edge->field) {
				cw_text_printf(text, "static %s.%s", classes->list[i]->name, edge->field->name);
				return true;
			}
		}
	}
	return false;
}

/* For one that nothing dominates: an object that refers to it, and would be as alive without it; or 0. */
static uint64_t outside_holder(struct finder *finder, uint64_t addr)
{
	CW_SCOPED_MEMORY cw_referrers referrers = {0};
	CW_SCOPED(cw_wholeness_deinit) struct cw_wholeness wholeness = {0};
	cw_find_referrers(finder->model, addr, addr + 1, &referrers, &wholeness, finder->job, NULL);

	const struct cw_dominators *tree = finder->leaks->tree;
	uint32_t own = cw_node_at(tree, addr);
	CW_SCOPED_MEMORY uint8_t *retained = cw_retained_set(tree, own);

	/* Taking the one that the search met first leads towards a root, and not round a cycle. */
	uint32_t earliest = tree->ends[cw_node_strength(tree, own)];
	uint64_t holder = 0;
	CW_EACH (referrer, &referrers) {
		uint32_t node = cw_node_at(tree, referrer->from);
		bool keeps_it = node && referrer->edge.strength == CW_STRONG && !cw_set_has_node(retained, node);
		if (keeps_it && node < earliest) {
			earliest = node;
			holder = referrer->from;
		}
	}
	return holder;
}

static const struct cw_root *strong_root_of(const struct cw_edges *edges, uint64_t addr)
{
	const struct cw_root *root = cw_root_of(edges, addr);
	return root && root->strength == CW_STRONG ? root : NULL;
}

/* The next object on the way up from one that has `depth` dominators, or 0. */
static uint64_t next_holder(struct finder *finder, uint64_t addr, unsigned depth, unsigned steps_taken)
{
	if (depth)
		return finder->above[depth - 1];
	if (steps_taken >= HOLDERS_SEARCHED)
		return 0;

	/* A frame that works on a map holds its table too, but the map says more. */
	bool root_says_enough =
		strong_root_of(finder->leaks->tree->edges, addr) && !cw_object_class(finder->model, addr)->element;
	return root_says_enough ? 0 : outside_holder(finder, addr);
}

/* Names the nearest holders, and then the static or root that it all hangs from. */
static void describe_holders(struct finder *finder, uint64_t addr, unsigned depth, struct cw_text *text)
{
	const struct cw_edges *edges = finder->leaks->tree->edges;
	for (unsigned step = 0;; step++) {
		if (add_static_holder(edges, addr, text))
			return;
		uint64_t holder = next_holder(finder, addr, depth, step);
		const struct cw_class *class = cw_object_class(finder->model, holder);
		if (!class)
			break;

		struct cw_edge edge;
		if (step < HOLDERS_NAMED && cw_edge_between(edges, holder, addr, &edge)) {
			cw_text_printf(text, "%s%s", cw_short_class_name(class->name), edge.field ? "." : " ");
			cw_edge_name(&edge, text);
			cw_text_add(text, ", under ");
		}
		addr = holder;
		if (depth)
			depth--;
	}

	const struct cw_root *root = depth ? NULL : strong_root_of(edges, addr);
	if (root) {
		cw_text_printf(text, "a root (%s) ", cw_root_kind_name(root->kind));
		cw_root_describe(finder->model, root, text);
	} else {
		cw_text_add(text, "several roots");
	}
}

static bool is_part_of_collection(struct cw_model *model, uint64_t part, uint64_t whole)
{
	struct cw_collection collection;
	if (!cw_collection_peek(model, whole, &collection))
		return false;

	bool is_part = collection.array == part || collection.object == part || collection.first_node == part;
	cw_collection_close(&collection);
	return is_part;
}

static void add_suspect(struct finder *finder, uint64_t addr, unsigned depth)
{
	/* People think of the map, not of its table. */
	while (depth && is_part_of_collection(finder->model, addr, finder->above[depth - 1]))
		addr = finder->above[--depth];

	CW_SCOPED(cw_text_deinit) struct cw_text holders = {0};
	describe_holders(finder, addr, depth, &holders);

	struct cw_leaks *leaks = finder->leaks;
	struct cw_suspect suspect = {
		.retained = leaks->tree->retained[cw_node_at(leaks->tree, addr)],
		.addr = addr,
		.instances = 1,
		.class = cw_object_class(finder->model, addr),
		.held_by = cw_arena_copy(&leaks->arena, holders.bytes),
	};
	CW_PUSH(&leaks->list, suspect);
}

/* Whether the bytes gather at this object, and not in the few `large` ones beneath it. */
static bool accumulates_here(struct finder *finder, const struct cw_dominated *at, const cw_dominated_list *large)
{
	const struct cw_numbering *numbering = finder->leaks->tree->numbering;
	uint64_t addr = cw_address_of(numbering, at->number);
	const struct cw_class *class = cw_object_class(finder->model, addr);

	uint64_t scattered = at->retained;
	CW_EACH (child, large) {
		/* The head of a linked list stands for it all. */
		bool has_same_class = cw_object_class(finder->model, cw_address_of(numbering, child->number)) == class;
		bool has_nearly_all = at->retained - child->retained < at->retained / 100;
		if (has_same_class && has_nearly_all)
			return true;
		scattered -= child->retained;
	}

	bool is_class_with_large_static = large->count && cw_class_mirrored_by(finder->model, addr);
	return !is_class_with_large_static && scattered >= CW_MAX(finder->least_bytes, at->retained / 2);
}

/* Goes down for as long as the bytes stay together. */
static void descend(struct finder *finder, const struct cw_dominated *at, unsigned depth)
{
	const struct cw_dominators *tree = finder->leaks->tree;
	uint64_t addr = cw_address_of(tree->numbering, at->number);
	if (!cw_object_class(finder->model, addr) || cw_job_cancelled(finder->job))
		return;

	CW_SCOPED_MEMORY cw_dominated_list large = cw_dominated_by(tree, at->node, finder->least_bytes);
	if (depth + 1 == DEEPEST || accumulates_here(finder, at, &large)) {
		add_suspect(finder, addr, depth);
		return;
	}

	finder->above[depth] = addr;
	CW_EACH (child, &large)
		descend(finder, child, depth + 1);
}

static void join_crowd(struct cw_suspect *crowd, const struct cw_class *class, uint64_t addr, uint64_t retained)
{
	/* They come largest first. */
	if (!crowd->instances)
		*crowd = (struct cw_suspect){.addr = addr, .class = class, .held_by = "several roots"};
	crowd->instances++;
	crowd->retained += retained;
}

static void search_top(struct finder *finder)
{
	const struct cw_dominators *tree = finder->leaks->tree;
	size_t class_count = cw_classes(finder->model)->count;
	CW_SCOPED_MEMORY struct cw_suspect *crowds = cw_alloc(class_count, sizeof *crowds);
	CW_SCOPED_MEMORY cw_dominated_list top = cw_dominated_by(tree, 0, 0);

	CW_EACH (each, &top) {
		uint64_t addr = cw_address_of(tree->numbering, each->number);
		const struct cw_class *class = cw_object_class(finder->model, addr);
		if (each->retained >= finder->least_bytes)
			descend(finder, each, 0);
		else if (class)
			join_crowd(&crowds[class->index], class, addr, each->retained);
	}

	for (size_t i = 0; i < class_count; i++)
		if (crowds[i].retained >= finder->least_bytes)
			CW_PUSH(&finder->leaks->list, crowds[i]);
}

static int largest_first(const void *left, const void *right)
{
	const struct cw_suspect *a = left, *b = right;
	return a->retained != b->retained ? CW_ORDER(b->retained, a->retained) : CW_ORDER(a->addr, b->addr);
}

static void destroy_leaks(void *result)
{
	struct cw_leaks *leaks = result;
	CW_VECTOR_DEINIT(&leaks->list);
	cw_arena_deinit(&leaks->arena);
	free(leaks);
}

static void *build_leaks(void *owner, struct cw_job *job, struct cw_error *error)
{
	const struct cw_dominators *tree = cw_dominators(owner, job, error);
	if (!tree)
		return NULL;

	struct cw_leaks *leaks = cw_alloc(1, sizeof *leaks);
	leaks->tree = tree;
	struct finder finder = {
		.model = owner, .leaks = leaks, .least_bytes = tree->retained[0] / LEAST_SHARE + 1, .job = job};
	cw_job_stage(job, "looking for leaks", 0);
	search_top(&finder);
	if (!cw_job_goes_on(job, error)) {
		destroy_leaks(leaks);
		return NULL;
	}

	cw_sort(leaks->list.items, leaks->list.count, sizeof *leaks->list.items, largest_first);
	return leaks;
}

const struct cw_leaks *cw_leaks(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_leaks, destroy_leaks};
	return cw_store_get(cw_model_store(model), &recipe, job, error);
}

void cw_suspect_describe(const struct cw_leaks *leaks, const struct cw_suspect *suspect, struct cw_text *text)
{
	if (suspect->instances > 1) {
		cw_text_printf(text, "%s instances of %s retain", cw_figure_count(suspect->instances).text,
			       suspect->class->name);
	} else {
		cw_object_preview(leaks->tree->edges->model, suspect->addr, text, CW_IGNORE_FAULT);
		cw_text_printf(text, " at 0x%" PRIx64 " retains", suspect->addr);
	}

	double percent = 100.0 * (double)suspect->retained / (double)leaks->tree->retained[0];
	cw_text_printf(text, " %s (%.0f%%), held by %s", cw_figure_bytes(suspect->retained).text, percent,
		       suspect->held_by);
}

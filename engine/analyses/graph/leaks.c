#include "analyses/graph/leaks.h"

#include <inttypes.h>

#include "analyses/graph/referrers.h"
#include "analyses/values/preview.h"
#include "model/collections.h"

enum { LEAST_SHARE = 10 /* a tenth */, DEEPEST = 48, HOLDERS_NAMED = 4 };

struct finder {
	struct cw_model *model;
	struct cw_leaks *leaks;
	uint64_t least;
	uint64_t above[DEEPEST]; /* the dominators of the object in hand */
	struct cw_job *job;
};

static bool add_static_holder(const struct cw_edges *edges, uint64_t addr, struct cw_text *text)
{
	const struct cw_classes *classes = cw_classes(edges->model);
	for (size_t i = 0; i < classes->count; i++) {
		const cw_edge_list *list = cw_table_get(&edges->held, classes->list[i]->class_object);
		for (size_t k = 0; list && k < list->count; k++) {
			if (list->items[k].target == addr && list->items[k].field) {
				cw_text_printf(text, "static %s.%s", classes->list[i]->name,
					       list->items[k].field->name);
				return true;
			}
		}
	}
	return false;
}

/* For one that nothing dominates: an object that refers to it, and would be as alive without it. */
static uint64_t outside_holder(struct finder *finder, uint64_t addr)
{
	const struct cw_dominators *tree = finder->leaks->tree;
	cw_referrers found = {0};
	struct cw_wholeness wholeness = {0};
	uint64_t holder = 0;
	uint32_t own = cw_node_at(tree, addr), earliest = tree->ends[cw_node_strength(tree, own)];
	uint8_t *retained = cw_retained_set(tree, own);
	cw_find_referrers(finder->model, addr, addr + 1, &found, &wholeness, finder->job, NULL);
	/* Taking the one that the search met first leads towards a root, and not round a cycle. */
	CW_EACH (referrer, &found) {
		uint32_t node = cw_node_at(tree, referrer->from);
		if (node && node < earliest && !referrer->edge.strength && !(retained[node / 8] >> node % 8 & 1)) {
			earliest = node;
			holder = referrer->from;
		}
	}
	free(retained);
	CW_VECTOR_DEINIT(&found);
	cw_wholeness_deinit(&wholeness);
	return holder;
}

static void add_holder(struct finder *finder, uint64_t addr, unsigned depth, unsigned named, struct cw_text *text)
{
	const struct cw_edges *edges = finder->leaks->tree->edges;
	if (add_static_holder(edges, addr, text))
		return;
	const struct cw_root *root = depth ? NULL : cw_root_of(edges, addr);
	bool is_rooted = root && !root->strength;
	/* A frame that works on a map holds its table too, but the map says more. */
	uint64_t holder = depth ? finder->above[depth - 1]
			  : named < HOLDERS_NAMED && (!is_rooted || cw_object_class(finder->model, addr)->element)
				  ? outside_holder(finder, addr)
				  : 0;
	const struct cw_class *class = cw_object_class(finder->model, holder);
	struct cw_edge edge;
	if (class && named < 2 && cw_edge_between(edges, holder, addr, &edge)) {
		cw_text_printf(text, "%s%s", cw_short_class_name(class->name), edge.field ? "." : " ");
		cw_edge_name(&edge, text);
		cw_text_add(text, ", under ");
	}
	if (class) {
		add_holder(finder, holder, depth ? depth - 1 : 0, named + 1, text);
	} else if (is_rooted) {
		cw_text_printf(text, "a root (%s) ", cw_root_kind_name(root->kind));
		cw_root_describe(finder->model, root, text);
	} else {
		cw_text_add(text, "several roots");
	}
}

static void add_suspect(struct finder *finder, uint64_t addr, unsigned depth)
{
	struct cw_model *model = finder->model;
	struct cw_leaks *leaks = finder->leaks;
	/* People think of the map, not of its table. */
	struct cw_collection owner;
	while (depth && cw_collection_open(model, finder->above[depth - 1], &owner) &&
	       (owner.array == addr || owner.object == addr || owner.next_node == addr))
		addr = finder->above[--depth];
	struct cw_text holder = {0};
	add_holder(finder, addr, depth, 0, &holder);
	CW_PUSH(&leaks->list,
		(struct cw_suspect){leaks->tree->retained[cw_node_at(leaks->tree, addr)], addr, 1,
				    cw_object_class(model, addr), cw_arena_copy(&leaks->arena, holder.bytes)});
	cw_text_deinit(&holder);
}

/* Goes down for as long as the bytes stay together. */
static void descend(struct finder *finder, struct cw_dominated at, unsigned depth)
{
	const struct cw_dominators *tree = finder->leaks->tree;
	uint64_t addr = cw_address_of(tree->numbering, at.number), explained = 0;
	const struct cw_class *class = cw_object_class(finder->model, addr);
	if (!class || cw_job_cancelled(finder->job))
		return;
	cw_dominated_list large = cw_dominated_by(tree, at.node, finder->least);
	bool is_list = depth + 1 == DEEPEST;
	CW_EACH (child, &large) {
		explained += child->retained;
		is_list = is_list ||
			  (cw_object_class(finder->model, cw_address_of(tree->numbering, child->number)) == class &&
			   at.retained - child->retained < at.retained / 100);
	}
	bool only_holds = cw_class_mirrored_by(finder->model, addr) && large.count;
	if (is_list || (!only_holds && at.retained - explained >= CW_MAX(finder->least, at.retained / 2))) {
		add_suspect(finder, addr, depth);
	} else {
		CW_EACH (child, &large) {
			finder->above[depth] = addr;
			descend(finder, *child, depth + 1);
		}
	}
	CW_VECTOR_DEINIT(&large);
}

static void search_top(struct finder *finder)
{
	const struct cw_dominators *tree = finder->leaks->tree;
	size_t class_count = cw_classes(finder->model)->count;
	struct cw_suspect *crowds = cw_alloc(class_count, sizeof *crowds);
	cw_dominated_list top = cw_dominated_by(tree, 0, 0);
	CW_EACH (each, &top) {
		uint64_t addr = cw_address_of(tree->numbering, each->number);
		const struct cw_class *class = cw_object_class(finder->model, addr);
		if (each->retained >= finder->least) {
			descend(finder, *each, 0);
		} else if (class) {
			struct cw_suspect *crowd = &crowds[class->index];
			*crowd = (struct cw_suspect){crowd->retained + each->retained, crowd->addr ? crowd->addr : addr,
						     crowd->instances + 1, class, "several roots"};
		}
	}
	for (size_t i = 0; i < class_count; i++)
		if (crowds[i].retained >= finder->least)
			CW_PUSH(&finder->leaks->list, crowds[i]);
	CW_VECTOR_DEINIT(&top);
	free(crowds);
}

static int by_retained(const void *left, const void *right)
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
	cw_job_stage(job, "looking for leaks", 0);
	search_top(&(struct finder){owner, leaks, tree->retained[0] / LEAST_SHARE + 1, .job = job});
	cw_sort(leaks->list.items, leaks->list.count, sizeof *leaks->list.items, by_retained);
	if (cw_job_goes_on(job, error))
		return leaks;
	destroy_leaks(leaks);
	return NULL;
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
	cw_text_printf(text, " %s (%.0f%%), held by %s", cw_figure_bytes(suspect->retained).text,
		       100.0 * (double)suspect->retained / (double)leaks->tree->retained[0], suspect->held_by);
}

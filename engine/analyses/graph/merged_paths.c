#include "analyses/graph/merged_paths.h"

#include <string.h>

#include "analyses/graph/unseen.h"
#include "base/flat.h"
#include "base/scope.h"

enum { BYTES_PER_OBJECT = 8, WORD_BITS = 64 };

struct node {
	struct cw_merged_branch branch;
	const char *class_name; /* shared */
	uint32_t index;
	unsigned level; /* 0 for the top, which stands for no branch */
	struct node *parent, *first_child, *next_sibling;
};

struct merger {
	const struct cw_paths *paths;
	struct cw_merged_paths *result;
	struct node top;
	CW_VECTOR(struct node *) nodes;

	uint32_t *marks;	      /* by number: its node's index; until it is placed, as in unseen.h */
	uint64_t *is_wanted;	      /* a bit for each number */
	CW_VECTOR(uint32_t) unplaced; /* of base/flat.h */

	const char **class_names; /* by cw_class.index: the shared one, or NULL until it is needed */
	struct cw_table by_key;
	struct cw_table shared_by_address; /* from any name to the one copy that stands for all like it */
	struct cw_name_table shared_names;
	struct cw_arena arena;
};

static const char *via_of(const struct cw_paths *paths, const struct node *parent, uint32_t number)
{
	/* Elements all count as one, and finding which it is would take a pass over the array. */
	if (parent->level && parent->branch.class->element)
		return "[]";

	uint64_t addr = cw_address_of(paths->numbering, number);
	const struct cw_root *root = parent->level ? NULL : cw_table_get(&paths->roots, addr);
	if (root)
		return cw_root_kind_name(root->kind);

	struct cw_edge edge = {0};
	if (parent->level)
		cw_edge_between(paths->edges, cw_address_of(paths->numbering, paths->before[number]), addr, &edge);

	if (edge.field)
		return edge.field->name;
	return edge.via == CW_VIA_MEMBER ? "[]" : cw_via_name(edge.via);
}

/* Each loader has its own copy of a class's names, and a hidden class has an address in its name besides. */
static const char *shared_name(struct merger *merger, const char *name)
{
	const char *shared = cw_table_get(&merger->shared_by_address, (uintptr_t)name);
	if (shared)
		return shared;

	const char *lambda = strstr(name, "$$Lambda");
	size_t length = lambda ? (size_t)(lambda - name) + strlen("$$Lambda") : strcspn(name, "/");
	shared = cw_name_table_get_bytes(&merger->shared_names, name, length);
	if (!shared) {
		shared = cw_arena_copy_bytes(&merger->arena, name, length);
		cw_name_table_put(&merger->shared_names, shared, shared);
	}
	cw_table_put(&merger->shared_by_address, (uintptr_t)name, shared);
	return shared;
}

static const char *shared_class_name(struct merger *merger, const struct cw_class *class)
{
	if (class && !merger->class_names[class->index])
		merger->class_names[class->index] = shared_name(merger, class->name);
	return class ? merger->class_names[class->index] : NULL;
}

/* Shared names are compared by their addresses. Never 0. */
static uint64_t key_of(const struct node *parent, const char *via, const char *class, const char *mirrored)
{
	const uint64_t spread = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t key = ((uintptr_t)parent * spread ^ (uintptr_t)via) * spread ^ (uintptr_t) class;
	return (key * spread ^ (uintptr_t)mirrored) | 1;
}

/* The node of an object that is held by one of `parent`'s. */
static struct node *node_under(struct merger *merger, struct node *parent, uint32_t number)
{
	const struct cw_paths *paths = merger->paths;
	const struct cw_edge_plan *plan = &paths->edges->plans[merger->marks[number] & ~CW_UNSEEN];
	const struct cw_class *class = plan->class, *mirrored = NULL;
	if (plan->is_class_or_loader)
		mirrored = cw_class_mirrored_by(paths->edges->model, cw_address_of(paths->numbering, number));

	/* A linked list is one branch, however long it is. */
	const char *class_name = shared_class_name(merger, class);
	if (!mirrored && parent->level > 1 && class_name == parent->class_name)
		return parent;
	if (parent->level == CW_MERGED_DEEPEST) {
		merger->result->is_too_deep = true;
		return parent;
	}

	/* A java.lang.Class goes by the class that it stands for, since it matters whose static it is. */
	const char *via = via_of(paths, parent, number);
	uint64_t key = key_of(parent, shared_name(merger, via), class_name, shared_class_name(merger, mirrored));
	struct node *node = cw_table_get(&merger->by_key, key);
	if (node)
		return node;
	if (merger->by_key.count == CW_MERGED_MOST_BRANCHES) {
		merger->result->is_too_wide = true;
		return parent;
	}

	node = cw_arena_alloc(&merger->arena, 1, sizeof *node);
	*node = (struct node){
		.branch = {.class = class,
			   .via = via,
			   .depth = parent->level,
			   .example = cw_address_of(paths->numbering, number)},
		.class_name = class_name,
		.index = merger->nodes.count,
		.level = parent->level + 1,
		.parent = parent,
		.next_sibling = parent->first_child,
	};
	parent->first_child = node;
	CW_PUSH(&merger->nodes, node);
	cw_table_put(&merger->by_key, key, node);
	return node;
}

/* False if there is no room. */
static bool merge(struct merger *merger, uint32_t number, struct cw_job *job, struct cw_error *error)
{
	/* Up, as far as the first object that an earlier path has placed. */
	for (; number != CW_FROM_ROOT && merger->marks[number] & CW_UNSEEN; number = merger->paths->before[number]) {
		if (cw_job_cancelled(job))
			return true;
		if (!CW_FLAT_PUSH(&merger->unplaced, error, number))
			return false;
	}

	struct node *node = number == CW_FROM_ROOT ? &merger->top : merger->nodes.items[merger->marks[number]];
	while (merger->unplaced.count) {
		if (cw_job_cancelled(job))
			return true;
		number = merger->unplaced.items[--merger->unplaced.count];
		node = node_under(merger, node, number);
		merger->marks[number] = node->index;
	}
	node->branch.instances++;
	return true;
}

/* Merging overwrites the classes in the marks, so the instances are picked out first. */
static void pick_instances(struct merger *merger, const struct cw_class *const *classes, size_t class_count,
			   struct cw_job *job)
{
	const struct cw_paths *paths = merger->paths;
	CW_SCOPED_MEMORY bool *is_chosen = cw_alloc(cw_classes(paths->edges->model)->count, sizeof *is_chosen);
	for (size_t i = 0; i < class_count; i++) {
		if (!is_chosen[classes[i]->index])
			merger->result->total += paths->numbering->inventory->by_class[classes[i]->index].count;
		is_chosen[classes[i]->index] = true;
	}

	for (uint32_t number = 0; number < paths->numbering->count; number++) {
		uint64_t bit = is_chosen[merger->marks[number] & ~CW_UNSEEN];
		merger->is_wanted[number / WORD_BITS] |= bit << number % WORD_BITS;
		if (number % UINT16_MAX == 0 && cw_job_cancelled(job))
			return;
	}
}

static bool merge_instances(struct merger *merger, bool takes_weak, struct cw_job *job, struct cw_error *error)
{
	const struct cw_paths *paths = merger->paths;
	cw_job_stage(job, "merging paths", merger->result->total);

	for (size_t word = 0; word <= paths->numbering->count / WORD_BITS && !cw_job_cancelled(job); word++) {
		for (uint64_t bits = merger->is_wanted[word]; bits; bits &= bits - 1) {
			uint32_t number = word * WORD_BITS + __builtin_ctzll(bits);
			bool is_held =
				cw_is_reached(paths, number) && (takes_weak || paths->strength[number] == CW_STRONG);
			if (is_held && !merge(merger, number, job, error))
				return false;
		}
		cw_job_advance(job, __builtin_popcountll(merger->is_wanted[word]));
	}

	/* Each node was made after its parent, and the top first. */
	for (size_t i = merger->nodes.count - 1; i; i--)
		merger->nodes.items[i]->parent->branch.instances += merger->nodes.items[i]->branch.instances;
	return true;
}

static int largest_first(const void *left, const void *right)
{
	const struct cw_merged_branch *a = &(*(const struct node *const *)left)->branch;
	const struct cw_merged_branch *b = &(*(const struct node *const *)right)->branch;
	return a->instances != b->instances ? CW_ORDER(b->instances, a->instances) : CW_ORDER(a->example, b->example);
}

static void list_beneath(const struct node *parent, struct cw_merged_paths *merged)
{
	CW_SCOPED_MEMORY CW_VECTOR(const struct node *) children = {0};
	for (const struct node *child = parent->first_child; child; child = child->next_sibling)
		CW_PUSH(&children, child);
	cw_sort(children.items, children.count, sizeof *children.items, largest_first);

	CW_EACH (child, &children) {
		CW_PUSH(&merged->branches, (*child)->branch);
		list_beneath(*child, merged);
	}
}

static void merger_deinit(struct merger *merger)
{
	CW_VECTOR_DEINIT(&merger->nodes);
	cw_flat_free(merger->marks);
	cw_flat_free(merger->is_wanted);
	free(merger->class_names);
	cw_table_deinit(&merger->by_key);
	cw_table_deinit(&merger->shared_by_address);
	cw_name_table_deinit(&merger->shared_names);
	CW_FLAT_DEINIT(&merger->unplaced);
	cw_arena_deinit(&merger->arena);
}

bool cw_merge_paths(struct cw_model *model, const struct cw_class *const *classes, size_t class_count, bool takes_weak,
		    struct cw_merged_paths *merged, struct cw_job *job, struct cw_error *error)
{
	const struct cw_paths *paths = cw_paths(model, job, error);
	if (!paths)
		return false;

	CW_SCOPED(merger_deinit) struct merger merger = {.paths = paths, .result = merged};
	CW_PUSH(&merger.nodes, &merger.top);
	merger.class_names = cw_alloc(cw_classes(model)->count, sizeof *merger.class_names);

	uint64_t count = paths->numbering->count, whole_job = BYTES_PER_OBJECT * count;
	merger.marks = cw_unseen_objects(paths->numbering, whole_job, job, error);
	if (merger.marks)
		merger.is_wanted = cw_flat_alloc((count / WORD_BITS + 1) * sizeof(uint64_t), whole_job, error);
	if (!merger.is_wanted)
		return false;

	pick_instances(&merger, classes, class_count, job);
	if (!merge_instances(&merger, takes_weak, job, error))
		return false;

	merged->held = merger.top.branch.instances;
	merged->wholeness = &paths->wholeness;
	list_beneath(&merger.top, merged);
	return true;
}

void cw_merged_paths_deinit(struct cw_merged_paths *merged)
{
	CW_VECTOR_DEINIT(&merged->branches);
}

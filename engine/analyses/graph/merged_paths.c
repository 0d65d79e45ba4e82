#include "analyses/graph/merged_paths.h"

#include <string.h>

#include "base/scope.h"

struct node {
	struct cw_merged_branch branch;
	unsigned level; /* 0 for the top, which stands for no branch */
	struct node *parent, *first_child, *next_sibling;
};

struct merger {
	const struct cw_paths *paths;
	struct cw_merged_paths *result;
	struct node top;
	struct cw_table by_number; /* the node of each object met, by its number + 1 */
	struct cw_table by_key;
	struct cw_table shared_by_address; /* from any name to the one copy that stands for all like it */
	struct cw_name_table shared_names;
	CW_VECTOR(uint32_t) unplaced;
	struct cw_arena arena;
};

static const char *via_of(const struct cw_paths *paths, const struct node *parent, uint32_t number, uint64_t addr)
{
	const struct cw_root *root = parent->level ? NULL : cw_table_get(&paths->roots, addr);
	if (root)
		return cw_root_kind_name(root->kind);

	/* Elements all count as one, and finding which it is would take a pass over the array. */
	struct cw_edge edge = {0};
	if (parent->branch.class && !parent->branch.class->element)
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
	return class ? shared_name(merger, class->name) : NULL;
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
	struct cw_model *model = merger->paths->edges->model;
	uint64_t addr = cw_address_of(merger->paths->numbering, number);
	const struct cw_class *class = cw_object_class(model, addr);

	/* A linked list is one branch, however long it is. */
	const struct cw_class *mirrored = cw_class_mirrored_by(model, addr);
	const char *class_name = shared_class_name(merger, class);
	if (!mirrored && parent->level > 1 && class_name == shared_class_name(merger, parent->branch.class))
		return parent;
	if (parent->level == CW_MERGED_DEEPEST) {
		merger->result->is_too_deep = true;
		return parent;
	}

	/* A java.lang.Class goes by the class that it stands for, since it matters whose static it is. */
	const char *via = via_of(merger->paths, parent, number, addr);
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
		.branch = {.class = class, .via = via, .depth = parent->level, .example = addr},
		.level = parent->level + 1,
		.parent = parent,
		.next_sibling = parent->first_child,
	};
	parent->first_child = node;
	cw_table_put(&merger->by_key, key, node);
	return node;
}

static void merge(struct merger *merger, uint32_t number)
{
	/* Up, as far as the first object that an earlier path has placed. */
	struct node *node = &merger->top;
	for (; number != CW_FROM_ROOT; number = merger->paths->before[number]) {
		struct node *placed = cw_table_get(&merger->by_number, number + 1);
		if (placed) {
			node = placed;
			break;
		}
		CW_PUSH(&merger->unplaced, number);
	}

	while (merger->unplaced.count) {
		number = merger->unplaced.items[--merger->unplaced.count];
		node = node_under(merger, node, number);
		cw_table_put(&merger->by_number, number + 1, node);
	}

	for (; node; node = node->parent)
		node->branch.instances++;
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
	cw_table_deinit(&merger->by_number);
	cw_table_deinit(&merger->by_key);
	cw_table_deinit(&merger->shared_by_address);
	cw_name_table_deinit(&merger->shared_names);
	CW_VECTOR_DEINIT(&merger->unplaced);
	cw_arena_deinit(&merger->arena);
}

bool cw_merge_paths(struct cw_model *model, const struct cw_class *const *classes, size_t class_count, bool takes_weak,
		    struct cw_merged_paths *merged, struct cw_job *job, struct cw_error *error)
{
	const struct cw_paths *paths = cw_paths(model, job, error);
	if (!paths)
		return false;
	struct cw_instances *instances =
		cw_instances_create(paths->numbering->inventory, classes, class_count, job, error);
	if (!instances)
		return false;

	CW_SCOPED(merger_deinit) struct merger merger = {.paths = paths, .result = merged};
	merged->total = cw_instances_count(instances);
	cw_job_stage(job, "merging paths", merged->total);
	for (uint64_t i = 0; i < merged->total && !cw_job_cancelled(job); i++) {
		uint32_t number = cw_number_of(paths->numbering, cw_instances_get(instances, i).addr);
		if (cw_is_reached(paths, number) && (takes_weak || paths->strength[number] == CW_STRONG))
			merge(&merger, number);
		cw_job_advance(job, 1);
	}
	cw_instances_destroy(instances);

	merged->held = merger.top.branch.instances;
	merged->wholeness = &paths->wholeness;
	list_beneath(&merger.top, merged);
	return true;
}

void cw_merged_paths_deinit(struct cw_merged_paths *merged)
{
	CW_VECTOR_DEINIT(&merged->branches);
}

/* Branching out from plain objects, and from the top of the tree. */
#include "analyses/growth/branches.h"
#include "analyses/growth/stable_names.h"
#include "analyses/holders/authors.h"
#include "base/scope.h"
#include "model/collections.h"
#include "model/traits.h"

/* The work on one side of one branch. */
struct sorter {
	struct cw_matching *matching;
	enum cw_side side;
	struct cw_owned_tree *ownership;
	struct cw_branch *branch;
	struct cw_branches *children;
	struct cw_table known; /* children by the address of their field or class, to spare looking up each name */

	struct cw_object holder; /* whose edges are being read */
	uint32_t holder_node;
	bool is_single;
	bool skips_inherited; /* the fields of the JDK's and of libraries' classes */
	uint64_t own_bytes;   /* of the members themselves */
};

static struct sorter sorter_for(struct cw_matching *matching, enum cw_side side, struct cw_branch *branch,
				struct cw_branches *children)
{
	return (struct sorter){matching, side, &matching->sides[side].ownership, branch, children};
}

static struct cw_branch *child_for(struct sorter *sorter, const void *subject, enum cw_joint joint, const char *label)
{
	struct cw_branch *child = cw_table_get(&sorter->known, (uintptr_t)subject);
	if (!child) {
		child = cw_branch_for(sorter->children, joint, label, "");
		cw_table_put(&sorter->known, (uintptr_t)subject, child);
	}
	return child;
}

/* The class that the object stands for, or NULL. */
static const struct cw_class *mirrored_by(struct sorter *sorter, const struct cw_object *object)
{
	bool may_be_class = sorter->ownership->tree->edges->plans[object->class->index].is_class_or_loader;
	return may_be_class ? cw_class_mirrored_by(sorter->ownership->model, object->addr) : NULL;
}

static struct cw_branch *child_by_class(struct sorter *sorter, const struct cw_object *object, enum cw_joint joint)
{
	const struct cw_class *mirrored = mirrored_by(sorter, object);
	const char *name = cw_matched_class_name(sorter->matching, sorter->side, mirrored ? mirrored : object->class);
	return mirrored ? cw_branch_for(sorter->children, CW_JOINT_STATICS, name, "")
			: child_for(sorter, object->class, joint, name);
}

static bool is_programs_own(const struct cw_class *class)
{
	return !class->element && cw_author_of(class->name, NULL) > CW_BY_LIBRARY;
}

static void sort_edge(void *context, const struct cw_edge *edge)
{
	struct sorter *sorter = context;
	if (sorter->skips_inherited && (!edge->field || !is_programs_own(edge->field->declared_in)))
		return;

	const struct cw_dominators *tree = sorter->ownership->tree;
	struct cw_member member = {edge->target, cw_node_at(tree, edge->target)};
	bool is_owned = member.node && cw_owner_of(sorter->ownership, member.node) == sorter->holder_node;
	bool may_be_evened_out = sorter->is_single && member.node && edge->strength == CW_STRONG;
	struct cw_object target;
	if ((!is_owned && !may_be_evened_out) || !cw_object_at(sorter->ownership->model, edge->target, &target,
							       &sorter->matching->sides[sorter->side].reader.fault))
		return;

	/* The links of a list or tree are one branch, however long it is. */
	bool is_class = mirrored_by(sorter, &target);
	if (target.class == sorter->holder.class && !is_class) {
		if (is_owned && cw_node_set_add(sorter->matching->sides[sorter->side].is_placed, member.node))
			sorter->matching->lacks_room |= !CW_TRY_PUSH(&sorter->branch->members[sorter->side], member);
		return;
	}

	bool has_name = edge->field && sorter->matching->has_names && !is_class;
	struct cw_branch *child = has_name ? child_for(sorter, edge->field, CW_JOINT_FIELD, edge->field->name)
					   : child_by_class(sorter, &target, CW_JOINT_UNNAMED);
	if (is_owned)
		cw_branch_add(sorter->matching, child, sorter->side, member);
	else if (has_name)
		child->borrowed[sorter->side] = member;
}

static void sort_fields(struct sorter *sorter)
{
	struct cw_edge_reader *reader = &sorter->matching->sides[sorter->side].reader;
	__typeof__(sorter->branch->members[0]) *members = &sorter->branch->members[sorter->side];
	sorter->is_single = members->count == 1;

	for (size_t i = 0; i < members->count && !cw_job_cancelled(sorter->matching->work->job); i++) {
		sorter->holder_node = members->items[i].node;
		if (!cw_object_at(sorter->ownership->model, members->items[i].addr, &sorter->holder, &reader->fault))
			continue;

		sorter->own_bytes += sorter->holder.size;
		cw_edges_of(reader, &sorter->holder, sort_edge, sorter);
		sorter->is_single = false;
	}
}

/* What has no class to tell it from others goes by the method or kind of root that holds it. Else NULL. */
static const char *holding_root(struct sorter *sorter, const struct cw_object *object)
{
	const struct cw_root *root = cw_table_get(&sorter->ownership->roots, object->addr);
	if (!root || !sorter->matching->has_names)
		return NULL;
	if (!object->class->element && !cw_class_is_collection(sorter->ownership->model, object->class))
		return NULL;

	/* A core and a heap dump have different words for the VM's own roots. */
	struct cw_model *const *models = sorter->matching->work->comparison->models;
	bool are_of_one_kind = cw_model_is_memory(models[CW_BEFORE]) == cw_model_is_memory(models[CW_AFTER]);
	if (root->kind != CW_ROOT_STACK || !root->holder)
		return are_of_one_kind ? cw_root_kind_name(root->kind) : NULL;

	struct cw_arena *arena = &sorter->children->arena;
	return cw_stable_class_name(cw_arena_copy_bytes(arena, root->holder, strcspn(root->holder, ",")), arena);
}

static struct cw_branch *child_of_top(struct sorter *sorter, const struct cw_object *object, uint32_t node)
{
	const struct cw_dominators *tree = sorter->ownership->tree;
	enum cw_strength strength = node < tree->ends[CW_STRONG] ? CW_STRONG : cw_node_strength(tree, node);
	const char *aspect = strength == CW_STRONG ? holding_root(sorter, object) : cw_strength_name(strength);
	if (!aspect)
		return child_by_class(sorter, object, CW_JOINT_SHARED);

	const char *name = cw_matched_class_name(sorter->matching, sorter->side, object->class);
	struct cw_branch *child = cw_branch_for(sorter->children, CW_JOINT_SHARED, name, aspect);
	if (strength != CW_STRONG)
		child->tenure = strength == CW_SOFT ? CW_TENURE_SOFT : CW_TENURE_FINALIZER;
	return child;
}

/* The live nodes that are in no branch yet, and whose owners are in the set; or, with no set, that have none. */
static uint8_t *find_unplaced(struct sorter *sorter, const uint8_t *owners)
{
	const struct cw_dominators *tree = sorter->ownership->tree;
	const uint8_t *is_placed = sorter->matching->sides[sorter->side].is_placed;
	uint8_t *found = cw_node_set_create(tree);

	for (uint32_t node = 1; node < tree->count; node++) {
		uint32_t owner = cw_owner_of(sorter->ownership, node);
		bool is_wanted = owners ? cw_set_has_node(owners, owner) : !owner;
		if (CW_RARELY(is_wanted) && !cw_set_has_node(is_placed, node) && cw_node_is_live(tree, node))
			cw_node_set_add(found, node);
	}
	return found;
}

/* The tree lists no children, and no edge leads to these, so it takes a pass over all objects. */
static void sort_shared(struct sorter *sorter, const uint8_t *owners)
{
	const struct cw_dominators *tree = sorter->ownership->tree;
	struct cw_fault *fault = &sorter->matching->sides[sorter->side].reader.fault;
	CW_SCOPED_MEMORY uint8_t *found = find_unplaced(sorter, owners);
	cw_table_deinit(&sorter->known);

	for (uint32_t number = 0; number < tree->numbering->count; number++) {
		uint32_t node = tree->node_of[number];
		if (node & CW_UNSEEN || !CW_RARELY(cw_set_has_node(found, node)))
			continue;

		struct cw_object object;
		if (cw_job_cancelled(sorter->matching->work->job))
			break;
		if (!cw_object_at(sorter->ownership->model, cw_address_of(tree->numbering, number), &object, fault))
			continue;

		struct cw_branch *child =
			owners ? child_by_class(sorter, &object, CW_JOINT_SHARED) : child_of_top(sorter, &object, node);
		cw_branch_add(sorter->matching, child, sorter->side, (struct cw_member){object.addr, node});
		if (owners && cw_weight_of(sorter->ownership, node) >= sorter->matching->least_bytes)
			CW_PUSH(&sorter->matching->sides[sorter->side].heavy_shared,
				(struct cw_member){object.addr, node});
	}
	cw_table_deinit(&sorter->known);
}

void cw_branch_out_top(struct cw_matching *matching, struct cw_branches *children)
{
	CW_EACH_SIDE (side) {
		struct sorter sorter = sorter_for(matching, side, NULL, children);
		sort_shared(&sorter, NULL);
	}
}

static void branch_out_shared(struct cw_matching *matching, struct cw_branch *branch, struct cw_branches *children)
{
	CW_EACH_SIDE (side) {
		struct sorter sorter = sorter_for(matching, side, branch, children);
		CW_SCOPED_MEMORY uint8_t *owners = cw_node_set_create(sorter.ownership->tree);
		CW_EACH (member, &branch->members[side])
			cw_node_set_add(owners, member->node);
		if (branch->members[side].count)
			sort_shared(&sorter, owners);
	}
}

/* As cw_changed_in_number, which cannot judge links, since the first weighs as much as them all. */
static bool has_changed_in_length(const struct cw_branch *branch, const size_t first_counts[CW_SIDES])
{
	enum { SHORTEST_CHAIN = 8 };
	enum cw_side more = cw_larger_side(branch->bytes);
	size_t count = branch->members[more].count, fewer = branch->members[cw_other_side(more)].count;
	if (count < first_counts[more] + SHORTEST_CHAIN || count <= fewer)
		return false;

	double typical = (double)branch->bytes[more] / (double)count;
	return 2 * typical * (double)(count - fewer) >= (double)cw_size_of_change(branch->bytes);
}

void cw_branch_out_added_fields(struct cw_matching *matching, struct cw_branch *branch, struct cw_branches *children)
{
	enum cw_side more = cw_larger_side(branch->bytes);
	const struct cw_class *class =
		cw_object_class(matching->sides[more].ownership.model, branch->heaviest[more].addr);
	if (!class || !is_programs_own(class))
		return;

	CW_EACH_SIDE (side) {
		struct sorter sorter = sorter_for(matching, side, branch, children);
		sorter.skips_inherited = true;
		sort_fields(&sorter);
		cw_table_deinit(&sorter.known);
	}
}

bool cw_branch_out_fields(struct cw_matching *matching, struct cw_branch *branch, struct cw_branches *children)
{
	size_t first_counts[CW_SIDES];
	uint64_t unplaced[CW_SIDES];
	CW_EACH_SIDE (side) {
		struct sorter sorter = sorter_for(matching, side, branch, children);
		first_counts[side] = branch->members[side].count;
		sort_fields(&sorter);
		cw_table_deinit(&sorter.known);

		unplaced[side] = branch->bytes[side] - CW_MIN(sorter.own_bytes, branch->bytes[side]);
		CW_EACH (child, &children->list)
			unplaced[side] -= CW_MIN((*child)->bytes[side], unplaced[side]);
	}
	if (has_changed_in_length(branch, first_counts))
		return false;

	CW_EACH (child, &children->list)
		cw_even_out(matching, branch, *child);

	/* A pass is worth it only for a good part of the change. */
	uint64_t unexplained = cw_size_of_change(unplaced);
	bool is_much = unexplained >= CW_MAX(matching->least_bytes, cw_size_of_change(branch->bytes) / 10);
	if (is_much && matching->tree_passes_left) {
		matching->tree_passes_left--;
		branch_out_shared(matching, branch, children);
	}
	return true;
}

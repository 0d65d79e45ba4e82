/*
 * Handing back what has risen to the top of one tree from deep inside a structure, as the page of a B-tree does while a
 * cursor is on it. Every lasting path to it leads through the owner that it has in the other dump, so it goes to the
 * object before it on its path. That takes a search for paths, which is why ownership.c does not do it for all.
 */
#include "analyses/graph/paths.h"
#include "analyses/growth/branches.h"
#include "base/scope.h"

enum { LONGEST_CLIMB = 32 };

struct lowering {
	struct cw_matching *matching;
	enum cw_side side;
	const struct cw_paths *paths;
	const struct cw_name_table *top; /* its branches, by class */
};

static bool is_one_object_in_both(const struct cw_matching *matching, const struct cw_branch *branch)
{
	return branch->members[CW_BEFORE].count == 1 && branch->members[CW_AFTER].count == 1 &&
	       CW_MIN(branch->bytes[CW_BEFORE], branch->bytes[CW_AFTER]) >= matching->least_bytes;
}

/* Threads, loaders and classes belong at the top, and so does what has its like there in the other dump. */
static bool may_have_risen(const struct lowering *lowering, uint32_t number)
{
	const struct cw_owned_tree *ownership = &lowering->matching->sides[lowering->side].ownership;
	const struct cw_class *class =
		cw_object_class(ownership->model, cw_address_of(lowering->paths->numbering, number));
	if (!class || lowering->paths->edges->plans[class->index].is_class_or_loader ||
	    cw_class_extends(class, "java.lang.Thread"))
		return false;
	if (cw_needs_owner(ownership->model, class))
		return true;

	const struct cw_branch *alike =
		cw_name_table_get(lowering->top, cw_matched_class_name(lowering->matching, lowering->side, class));
	uint64_t weight = cw_weight_of(ownership, ownership->tree->node_of[number]);
	return !alike || (!is_one_object_in_both(lowering->matching, alike) &&
			  2 * alike->bytes[cw_other_side(lowering->side)] < weight);
}

/* It goes on up the path, since whatever holds the object may have risen too. */
static void lower(struct lowering *lowering, uint32_t number)
{
	struct cw_owned_tree *ownership = &lowering->matching->sides[lowering->side].ownership;
	const uint32_t *node_of = ownership->tree->node_of;

	for (unsigned step = 0; step < LONGEST_CLIMB && cw_is_reached(lowering->paths, number); step++) {
		uint32_t before = lowering->paths->before[number];
		if (before == CW_FROM_ROOT || (node_of[number] | node_of[before]) & CW_UNSEEN)
			return;

		if (!cw_owner_of(ownership, node_of[number])) {
			if (!may_have_risen(lowering, number) ||
			    !cw_owned_tree_settle(ownership, node_of[number], node_of[before]))
				return;
			lowering->matching->has_moved = true;
		}
		number = before;
	}
}

static void lower_side(struct lowering *lowering, const struct cw_branches *top)
{
	const struct cw_matching *matching = lowering->matching;
	const struct cw_owned_tree *ownership = &matching->sides[lowering->side].ownership;

	CW_EACH (each, &top->list) {
		const struct cw_branch *branch = *each;
		if (branch->joint != CW_JOINT_SHARED || cw_size_of_change(branch->bytes) < matching->least_bytes)
			continue;

		CW_EACH (member, &branch->members[lowering->side])
			if (cw_weight_of(ownership, member->node) >= matching->least_bytes)
				lower(lowering, cw_number_of(ownership->tree->numbering, member->addr));
	}
}

void cw_lower_risen(struct cw_matching *matching, const struct cw_branches *top)
{
	CW_SCOPED(cw_name_table_deinit) struct cw_name_table by_class = {0};
	CW_EACH (branch, &top->list)
		if ((*branch)->joint == CW_JOINT_SHARED && (*branch)->tenure == CW_TENURE_LASTING)
			cw_name_table_put(&by_class, (*branch)->label, *branch);

	CW_EACH_SIDE (side) {
		const struct cw_paths *paths =
			cw_paths(matching->sides[side].ownership.model, matching->work->job, NULL);
		if (paths)
			lower_side(&(struct lowering){matching, side, paths, &by_class}, top);
	}
}

void cw_raise_shared(struct cw_matching *matching)
{
	CW_EACH_SIDE (side) {
		struct cw_owned_tree *ownership = &matching->sides[side].ownership;
		CW_EACH (member, &matching->sides[side].heavy_shared) {
			const struct cw_class *class = cw_object_class(ownership->model, member->addr);
			if (class && !cw_needs_owner(ownership->model, class) &&
			    !cw_class_mirrored_by(ownership->model, member->addr))
				matching->has_moved |= cw_owned_tree_settle(ownership, member->node, 0);
		}
	}
}

#include "analyses/growth/branches.h"

#include "analyses/growth/stable_names.h"
#include "base/scope.h"

void cw_branches_deinit(struct cw_branches *branches)
{
	CW_EACH (branch, &branches->list)
		CW_EACH_SIDE (side)
			CW_VECTOR_DEINIT(&(*branch)->members[side]);
	CW_VECTOR_DEINIT(&branches->list);
	cw_name_table_deinit(&branches->by_identity);
	cw_arena_deinit(&branches->arena);
}

const char *cw_matched_class_name(struct cw_matching *matching, enum cw_side side, const struct cw_class *class)
{
	const char **name = &matching->sides[side].class_names[class->index];
	if (!*name)
		*name = cw_stable_class_name(class->name, &matching->arena);
	return *name;
}

struct cw_branch *cw_branch_for(struct cw_branches *branches, enum cw_joint joint, const char *label,
				const char *aspect)
{
	CW_SCOPED(cw_text_deinit) struct cw_text identity = {0};
	cw_text_add_repeated(&identity, (char)('a' + joint), 1);
	cw_text_add(&identity, label);
	cw_text_add(&identity, "\n");
	cw_text_add(&identity, aspect);

	struct cw_branch *branch = cw_name_table_get(&branches->by_identity, identity.bytes);
	if (branch)
		return branch;

	branch = cw_arena_alloc(&branches->arena, 1, sizeof *branch);
	*branch = (struct cw_branch){.joint = joint, .label = cw_arena_copy(&branches->arena, label)};
	cw_name_table_put(&branches->by_identity, cw_arena_copy(&branches->arena, identity.bytes), branch);
	CW_PUSH(&branches->list, branch);
	return branch;
}

void cw_branch_add(struct cw_matching *matching, struct cw_branch *branch, enum cw_side side, struct cw_member member)
{
	const struct cw_owned_tree *ownership = &matching->sides[side].ownership;
	if (!cw_node_set_add(matching->sides[side].is_placed, member.node))
		return;

	uint64_t weight = cw_weight_of(ownership, member.node);
	if (!branch->heaviest[side].node || weight > cw_weight_of(ownership, branch->heaviest[side].node))
		branch->heaviest[side] = member;
	branch->bytes[side] += weight;
	matching->lacks_room |= !CW_TRY_PUSH(&branch->members[side], member);
}

bool cw_changed_in_number(const struct cw_matching *matching, const struct cw_branch *branch)
{
	enum cw_side more = cw_larger_side(branch->bytes);
	size_t count = branch->members[more].count, fewer = branch->members[cw_other_side(more)].count;
	if (count < fewer + 2)
		return false;

	/* One giant must not make the others seem large. */
	uint64_t heaviest = cw_weight_of(&matching->sides[more].ownership, branch->heaviest[more].node);
	double typical = (double)(branch->bytes[more] - CW_MIN(heaviest, branch->bytes[more])) / (double)(count - 1);
	return 2 * typical * (double)(count - fewer) >= (double)cw_size_of_change(branch->bytes);
}

static const char *class_name_at(struct cw_matching *matching, enum cw_side side, uint64_t addr)
{
	const struct cw_class *class = cw_object_class(matching->sides[side].ownership.model, addr);
	return class ? cw_matched_class_name(matching, side, class) : "";
}

void cw_even_out(struct cw_matching *matching, const struct cw_branch *branch, const struct cw_branch *child)
{
	enum cw_side owning = cw_larger_side(child->bytes), borrowing = cw_other_side(owning);
	struct cw_member borrowed = child->borrowed[borrowing];
	bool is_uneven = borrowed.node && !child->bytes[borrowing] && child->bytes[owning] >= matching->least_bytes;
	if (!is_uneven || branch->members[CW_BEFORE].count != 1 || branch->members[CW_AFTER].count != 1)
		return;

	const char *owned_class = class_name_at(matching, owning, child->heaviest[owning].addr);
	if (strcmp(owned_class, class_name_at(matching, borrowing, borrowed.addr)) == 0)
		matching->has_moved |= cw_owned_tree_settle(&matching->sides[borrowing].ownership, borrowed.node,
							    branch->heaviest[borrowing].node);
}

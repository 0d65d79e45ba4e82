#include "analyses/growth/gathering.h"

#include "base/scope.h"
#include "model/traits.h"

enum {
	/* A change is followed if it has this many bytes, and this share of the larger heap. */
	LEAST_BYTES = 16 << 10,
	LEAST_SHARE = 4096,
	DEEPEST = 48,
	FEW_MEMBERS = 4,
	TREE_PASSES = 12,
	MOST_ROUNDS = 4,
};

/* The way down to a branch. */
struct way {
	const char *name;
	unsigned depth;
	enum cw_tenure tenure;
	bool is_under_static;
	uint64_t map;
	size_t key_start; /* in `name` */
};

struct descent {
	struct cw_matching matching;
	struct cw_gatherings *found;
};

/* "Shop.carts", and for the JDK's own classes "HashMap", as in the names of holders. */
static struct way way_to(struct descent *descent, const struct way *above, const struct cw_branch *parent,
			 const struct cw_branch *branch)
{
	struct cw_arena *arena = &descent->found->arena;
	const char *class = cw_short_class_name(branch->label);
	struct way way = *above;
	way.depth++;
	way.tenure = CW_MAX(above->tenure, branch->tenure);

	switch (branch->joint) {
	case CW_JOINT_FIELD:
		way.name = cw_arena_format(arena, "%s.%s", above->name, branch->label);
		break;
	case CW_JOINT_KEY:
		way.name = cw_arena_format(arena, "%s[%s]", above->name, branch->label);
		way.key_start = way.map ? way.key_start : strlen(above->name);
		way.map = way.map ? way.map : parent->heaviest[CW_AFTER].addr;
		break;
	case CW_JOINT_ITEMS:
		way.name = cw_arena_format(arena, "%s[*]", above->name);
		break;
	case CW_JOINT_STATICS:
		way = (struct way){cw_arena_copy(arena, class), way.depth, way.tenure, .is_under_static = true};
		break;
	case CW_JOINT_UNNAMED:
	case CW_JOINT_SHARED:
		way.name = cw_arena_format(arena, "%s%s%s", above->name, above->depth ? " > " : "", class);
		way.is_under_static = above->is_under_static && !descent->matching.has_names;
		way.map = 0;
		break;
	}
	return way;
}

static void take_sample(struct descent *descent, const struct cw_branch *branch, struct cw_gathering *gathering)
{
	const struct cw_owned_tree *ownership = &descent->matching.sides[CW_AFTER].ownership;
	uint64_t step = branch->bytes[CW_AFTER] / CW_GATHERING_SAMPLE + 1, passed = step / 2;
	CW_EACH (member, &branch->members[CW_AFTER]) {
		passed += cw_weight_of(ownership, member->node);
		for (; passed >= step && gathering->sample_count < CW_GATHERING_SAMPLE; passed -= step)
			gathering->sample[gathering->sample_count++] = member->addr;
	}
}

static struct cw_growth_part part_of(struct descent *descent, const struct cw_branch *branch)
{
	size_t count = branch->members[CW_AFTER].count;
	uint32_t *nodes = cw_arena_alloc(&descent->matching.work->growth->arena, count, sizeof *nodes);
	for (size_t i = 0; i < count; i++)
		nodes[i] = branch->members[CW_AFTER].items[i].node;
	return (struct cw_growth_part){.nodes = nodes, .count = count};
}

static void count_things(struct descent *descent, const struct cw_branch *branch, struct cw_growth_row *row)
{
	struct cw_arena *arena = &descent->found->arena;
	CW_EACH_SIDE (side)
		row->count[side] = branch->has_entries ? branch->entries[side] : branch->members[side].count;

	enum cw_side more = cw_larger_side(branch->bytes);
	const struct cw_class *class =
		cw_object_class(descent->matching.sides[more].ownership.model, branch->heaviest[more].addr);
	if (branch->has_entries) {
		row->counted = "entries";
	} else if (class && CW_MAX(row->count[CW_BEFORE], row->count[CW_AFTER]) > 1) {
		const char *name = cw_matched_class_name(&descent->matching, more, class);
		row->counted = cw_arena_format(arena, "%s objects", cw_short_class_name(name));
	}

	if (branch->has_entries && branch->members[more].count > 1)
		row->detail = cw_arena_format(arena, "spread over %s collections",
					      cw_figure_count(branch->members[more].count).text);
	else if (branch->item_class && cw_change(branch->entries))
		row->detail = cw_arena_format(arena, "of class %s", cw_short_class_name(branch->item_class));
}

/* `taken` is what gatherings beneath it have; this one's bytes are added. */
static void gather(struct descent *descent, const struct way *way, const struct cw_branch *branch,
		   uint64_t taken[CW_SIDES])
{
	struct cw_gathering gathering = {
		.row = {.name = way->name, .addr = branch->heaviest[CW_AFTER].addr, .tenure = way->tenure},
		.is_under_static = way->is_under_static,
		.is_shared = branch->joint == CW_JOINT_SHARED,
		.is_remainder = taken[CW_BEFORE] || taken[CW_AFTER],
		.map = way->map,
		.from_key = way->map ? way->name + way->key_start : NULL,
	};
	CW_EACH_SIDE (side)
		gathering.row.amount[side] = branch->bytes[side] - CW_MIN(taken[side], branch->bytes[side]);
	if (cw_size_of_change(gathering.row.amount) < descent->matching.least_bytes)
		return;

	const char *shared_class = branch->shares_items ? branch->item_class : NULL;
	if (gathering.is_shared)
		shared_class = branch->has_entries ? NULL : branch->label;
	gathering.shared_class = shared_class ? cw_arena_copy(&descent->found->arena, shared_class) : NULL;

	count_things(descent, branch, &gathering.row);
	gathering.part = part_of(descent, branch);
	if (!way->is_under_static)
		take_sample(descent, branch, &gathering);
	CW_PUSH(&descent->found->list, gathering);
	CW_EACH_SIDE (side)
		taken[side] += gathering.row.amount[side];
}

/* In one object, what a field has gained may hide behind what another has lost. */
static bool is_worth_following(const struct cw_matching *matching, const struct cw_branch *branch)
{
	enum cw_side more = cw_larger_side(branch->bytes);
	bool may_hide_change = branch->members[more].count <= FEW_MEMBERS && cw_change(branch->bytes) &&
			       branch->bytes[more] >= matching->least_bytes;
	return may_hide_change || cw_size_of_change(branch->bytes) >= matching->least_bytes;
}

static bool is_text(const struct cw_matching *matching, const struct cw_branch *branch)
{
	enum cw_side more = cw_larger_side(branch->bytes);
	const struct cw_class *class =
		cw_object_class(matching->sides[more].ownership.model, branch->heaviest[more].addr);
	return cw_class_extends(class, "java.lang.String") ||
	       cw_class_extends(class, "java.lang.AbstractStringBuilder");
}

static bool branch_out(struct cw_matching *matching, struct cw_branch *branch, struct cw_branches *children)
{
	if (!cw_branch_out_items(matching, branch, children))
		return cw_branch_out_fields(matching, branch, children);

	cw_branch_out_added_fields(matching, branch, children);
	return true;
}

static void follow(struct descent *descent, const struct way *above, const struct cw_branch *parent,
		   struct cw_branch *branch, uint64_t taken_above[CW_SIDES])
{
	struct cw_matching *matching = &descent->matching;
	if (!is_worth_following(matching, branch) || matching->lacks_room || cw_job_cancelled(matching->work->job))
		return;

	/* More items, or more objects under a field of more objects, are the growth of what lies above. */
	bool changed_in_number = cw_changed_in_number(matching, branch);
	if (changed_in_number && branch->joint == CW_JOINT_ITEMS)
		return;

	struct way way = way_to(descent, above, parent, branch);
	uint64_t taken[CW_SIDES] = {0};
	CW_SCOPED(cw_branches_deinit) struct cw_branches children = {0};
	bool goes_on = !changed_in_number && way.depth < DEEPEST && !is_text(matching, branch);
	if (goes_on && branch_out(matching, branch, &children))
		CW_EACH (child, &children.list)
			follow(descent, &way, branch, *child, taken);

	gather(descent, &way, branch, taken);
	CW_EACH_SIDE (side)
		taken_above[side] += taken[side];
}

static void begin_round(struct cw_matching *matching, struct cw_branches *top)
{
	matching->tree_passes_left = TREE_PASSES;
	CW_EACH_SIDE (side) {
		matching->sides[side].heavy_shared.count = 0;
		free(matching->sides[side].is_placed);
		matching->sides[side].is_placed = cw_node_set_create(matching->sides[side].ownership.tree);
	}
	cw_branch_out_top(matching, top);
}

static void match_trees(struct descent *descent)
{
	for (unsigned round = 0; round < MOST_ROUNDS && (!round || descent->matching.has_moved); round++) {
		CW_SCOPED(cw_branches_deinit) struct cw_branches top = {0};
		descent->matching.has_moved = false;
		begin_round(&descent->matching, &top);

		descent->found->list.count = 0;
		CW_EACH (child, &top.list)
			follow(descent, &(struct way){.name = ""}, NULL, *child, (uint64_t[CW_SIDES]){0});
	}
}

/* The bytes that some gatherings have gained and others lost. What is matched wrongly adds to both. */
static uint64_t exchanged_bytes(const struct cw_gatherings *found, uint64_t *largest_change)
{
	uint64_t sums[CW_SIDES] = {0};
	*largest_change = 0;
	CW_EACH (gathering, &found->list) {
		uint64_t change = cw_size_of_change(gathering->row.amount);
		sums[cw_larger_side(gathering->row.amount)] += change;
		*largest_change = CW_MAX(*largest_change, change);
	}
	return CW_MIN(sums[CW_BEFORE], sums[CW_AFTER]);
}

/* Tries again if so much seems to have moved that it could hide the truth, and keeps the better of the two. */
static void mend_matching(struct descent *descent)
{
	enum { LEAST_EXCHANGE = 256 << 10, LEAST_EXCHANGE_SHARE = 10 };
	struct cw_gatherings *found = descent->found;
	uint64_t largest, exchanged = exchanged_bytes(found, &largest);
	if (exchanged < CW_MAX(LEAST_EXCHANGE, largest / LEAST_EXCHANGE_SHARE))
		return;

	struct cw_branches top = {0};
	descent->matching.has_moved = false;
	cw_raise_shared(&descent->matching);
	begin_round(&descent->matching, &top);
	cw_lower_risen(&descent->matching, &top);
	cw_branches_deinit(&top);
	if (!descent->matching.has_moved)
		return;

	__typeof__(found->list) first = found->list;
	found->list = (__typeof__(found->list)){0};
	match_trees(descent);
	if (exchanged_bytes(found, &largest) < exchanged) {
		CW_VECTOR_DEINIT(&first);
	} else {
		CW_VECTOR_DEINIT(&found->list);
		found->list = first;
	}
}

static void begin_side(struct cw_matched_side *side, const struct cw_dominators *tree, bool has_names)
{
	cw_owned_tree_init(&side->ownership, tree, has_names);
	side->reader.edges = tree->edges;
	side->class_names = cw_alloc(cw_classes(side->ownership.model)->count, sizeof *side->class_names);
}

static void keep_moves(const struct cw_owned_tree *ownership, struct cw_growth *growth)
{
	for (size_t i = 0; i < ownership->amendments.capacity; i++) {
		const struct cw_table_entry *entry = &ownership->amendments.entries[i];
		const struct cw_amendment *amendment = entry->value;
		if (entry->key && amendment->is_moved)
			CW_PUSH(&growth->moves, (struct cw_growth_move){entry->key, amendment->owner});
	}
}

static void end_side(struct cw_matched_side *side)
{
	cw_owned_tree_deinit(&side->ownership);
	cw_edge_reader_deinit(&side->reader);
	CW_VECTOR_DEINIT(&side->heavy_shared);
	free(side->is_placed);
	free(side->class_names);
}

bool cw_find_gatherings(struct cw_growth_work *work, const struct cw_dominators *const trees[CW_SIDES],
			struct cw_gatherings *found)
{
	struct cw_model *const *models = work->comparison->models;
	uint64_t larger_heap = CW_MAX(trees[CW_BEFORE]->total_live.bytes, trees[CW_AFTER]->total_live.bytes);
	struct descent descent = {
		.matching = {.work = work,
			     .has_names =
				     cw_model_has_values(models[CW_BEFORE]) && cw_model_has_values(models[CW_AFTER]),
			     .least_bytes = CW_MAX(LEAST_BYTES, larger_heap / LEAST_SHARE)},
		.found = found,
	};
	struct cw_matching *matching = &descent.matching;

	cw_job_stage(work->job, "matching holders", 0);
	CW_EACH_SIDE (side)
		begin_side(&matching->sides[side], trees[side], matching->has_names);
	match_trees(&descent);
	mend_matching(&descent);
	keep_moves(&matching->sides[CW_AFTER].ownership, work->growth);

	CW_EACH_SIDE (side) {
		cw_damage_note(&work->growth->damage[side], "holder", &matching->sides[side].reader.fault);
		end_side(&matching->sides[side]);
	}
	cw_arena_deinit(&matching->arena);
	return matching->lacks_room ? cw_error_no_memory(work->error, "the matching of holders")
				    : cw_job_goes_on(work->job, work->error);
}

void cw_gatherings_deinit(struct cw_gatherings *gatherings)
{
	CW_VECTOR_DEINIT(&gatherings->list);
	cw_arena_deinit(&gatherings->arena);
}

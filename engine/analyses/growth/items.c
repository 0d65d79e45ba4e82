/*
 * Branching out from collections and arrays. A key that has much of the change gets a branch, and the other items one
 * for each class. Listing a large collection costs as much as its dominators did, so it is put off while that can be.
 */
#include "analyses/growth/branches.h"
#include "analyses/growth/map_keys.h"
#include "base/scope.h"

enum {
	KEY_SHARE = 5, /* a key is named if it has a fifth of the change */
	FEW_ENTRIES = 2048,
	SAMPLE = 512,
	ENTRY_BYTES = 32,      /* roughly what a map spends on each */
	LOOKUP_BUDGET = 65536, /* entries, if each lookup had to go through them all */
	FEWEST_LOOKUPS = 2,
	DEEPEST_INSIDE = 48,
};

/* A value that its collection owns. */
struct entry {
	uint64_t key;
	struct cw_member value;
	uint64_t weight;
	const struct cw_class *class; /* of the value, once it is listed */
};
typedef CW_VECTOR(struct entry) entry_list;

struct lister {
	struct cw_matching *matching;
	enum cw_side side;
	struct cw_owned_tree *ownership;
	struct cw_fault *fault;

	uint32_t holder;       /* the node of the collection in hand */
	uint32_t first_inside; /* the earliest among it and its parts */
	entry_list entries;
	entry_list heavy; /* those of maps that may deserve a branch */
	uint64_t least_heavy;
};

struct items {
	struct cw_matching *matching;
	struct cw_branch *branch;
	struct cw_branches *children;
	struct lister listers[CW_SIDES];
	uint64_t rest[CW_SIDES]; /* the bytes that no key's branch has taken */
	bool is_map;
};

static void begin_holder(struct lister *lister, uint32_t node, const struct cw_collection *collection)
{
	lister->holder = lister->first_inside = node;
	const uint64_t parts[] = {collection ? collection->object : 0, collection ? collection->array : 0};
	for (size_t i = 0; i < CW_COUNT(parts); i++) {
		uint32_t part = cw_node_at(lister->ownership->tree, parts[i]);
		const struct cw_amendment *amendment = cw_amendment_of(lister->ownership, part);
		if (amendment && amendment->is_moved)
			lister->first_inside = CW_MIN(lister->first_inside, part);
	}
}

/* An item's dominator is either within the collection, or above it and so earlier in the search. */
static bool is_owned(const struct lister *lister, uint32_t node)
{
	const struct cw_amendment *amendment = cw_amendment_of(lister->ownership, node);
	if (!amendment || !amendment->is_moved)
		return node && lister->ownership->tree->idom[node] >= lister->first_inside;

	for (unsigned step = 0; node && node != lister->holder && step < DEEPEST_INSIDE; step++)
		node = cw_owner_of(lister->ownership, node);
	return node == lister->holder;
}

/* Its weight is 0 unless the holder owns it. */
static struct entry entry_for(const struct lister *lister, uint64_t key, uint64_t value)
{
	uint32_t node = cw_node_at(lister->ownership->tree, value);
	return (struct entry){key, {value, node}, is_owned(lister, node) ? cw_weight_of(lister->ownership, node) : 0};
}

static bool is_cancelled(const struct lister *lister)
{
	return cw_job_cancelled(lister->matching->work->job);
}

static void note_item(struct lister *lister, uint64_t key, uint64_t value)
{
	struct entry entry = entry_for(lister, key, value);
	entry.class = cw_object_class(lister->ownership->model, value);
	lister->matching->lacks_room |= !CW_TRY_PUSH(&lister->entries, entry);
	if (key && entry.weight >= lister->least_heavy)
		CW_PUSH(&lister->heavy, entry);
}

/* Both return how many items it has, and list the first `most`. */
static uint64_t list_array(struct lister *lister, const struct cw_object *array, uint64_t most)
{
	uint64_t elements[CW_ELEMENTS_AT_ONCE], filled = 0;
	struct cw_read_hint hint = {0};
	size_t count = CW_COUNT(elements);

	for (uint64_t first = 0; count == CW_COUNT(elements) && !is_cancelled(lister); first += count) {
		count = cw_read_elements(lister->ownership->model, &hint, array, first, count, elements, lister->fault);
		for (size_t i = 0; i < count; i++)
			if (elements[i] && filled++ < most)
				note_item(lister, 0, elements[i]);
	}
	return filled;
}

static uint64_t list_collection(struct lister *lister, struct cw_collection *collection, uint64_t most)
{
	/* A busy collection's size may be a few off, which is no damage. */
	struct cw_item item;
	struct cw_fault *fault = collection->has_rough_size ? CW_IGNORE_FAULT : lister->fault;
	cw_fail_like(lister->fault, &collection->fault);

	for (uint64_t i = 0; i < CW_MIN(collection->size, most) && !is_cancelled(lister); i++) {
		if (!cw_collection_pass(collection, i, &item, fault))
			break;
		if (item.value)
			note_item(lister, item.key, item.value);
	}
	return collection->size;
}

static uint64_t list_member(struct lister *lister, struct cw_member member, uint64_t most)
{
	struct cw_model *model = lister->ownership->model;
	CW_SCOPED(cw_collection_close) struct cw_collection collection;
	bool is_collection = cw_collection_open(model, member.addr, &collection);
	if (most)
		begin_holder(lister, member.node, is_collection ? &collection : NULL);
	if (is_collection)
		return list_collection(lister, &collection, most);

	struct cw_object object;
	bool is_array = cw_object_at(model, member.addr, &object, lister->fault) && object.class->element == 'L';
	return is_array ? list_array(lister, &object, most) : 0;
}

static uint64_t list_members(struct lister *lister, const struct cw_branch *branch, uint64_t most_of_each)
{
	uint64_t count = 0;
	lister->entries.count = lister->heavy.count = 0;
	CW_EACH (member, &branch->members[lister->side])
		if (!is_cancelled(lister))
			count += list_member(lister, *member, most_of_each);
	return count;
}

/* A search of a map's insides that follows only what is heavy. */
struct probe {
	struct lister *lister;
	cw_addresses next;
};

static void note_heavy_targets(void *context, const struct cw_target *targets, size_t count)
{
	struct probe *probe = context;
	const struct lister *lister = probe->lister;
	for (size_t i = 0; i < count; i++) {
		uint32_t node = cw_node_at(lister->ownership->tree, targets[i].addr);
		bool is_heavy = node && cw_weight_of(lister->ownership, node) >= lister->least_heavy;
		if (is_heavy && node != targets[i].tag && node != lister->holder && is_owned(lister, node))
			CW_PUSH(&probe->next, targets[i].addr);
	}
}

/* It finds the heavy entries of most kinds of map without listing the rest. Any that it misses are found by listing. */
static void probe_for_heavy_entries(struct lister *lister, struct cw_member map)
{
	struct cw_model *model = lister->ownership->model;
	struct cw_inspector inspector = cw_inspector_for(model);
	struct probe probe = {lister};
	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};
	begin_holder(lister, map.node, NULL);
	CW_PUSH(&probe.next, map.addr);

	for (size_t i = 0; i < CW_MIN(probe.next.count, DEEPEST_INSIDE); i++) {
		struct cw_object part = cw_inspect_object(&inspector, probe.next.items[i]);
		if (!part.class || !cw_table_visit(&seen, part.addr))
			continue;

		uint64_t key = part.class->element ? 0 : cw_inspect_or(&inspector, part.addr, "key", 0);
		uint64_t value = key ? cw_inspect_or(&inspector, part.addr, "value|val", 0) : 0;
		struct entry entry = entry_for(lister, key, value);
		struct cw_holder holder = {part.addr, part.class->index,
					   cw_node_at(lister->ownership->tree, part.addr)};
		if (entry.weight >= lister->least_heavy)
			CW_PUSH(&lister->heavy, entry);
		else
			cw_visit_targets(&lister->matching->sides[lister->side].reader, &holder, 1, note_heavy_targets,
					 &probe);
	}
	CW_VECTOR_DEINIT(&probe.next);
}

/* What the maps of one side have under a key. */
struct under_key {
	entry_list owned;
	struct cw_member borrowed;
	bool is_ambiguous;
};

static uint64_t gather_under_key(struct lister *lister, const struct cw_branch *branch, const struct cw_key *key,
				 struct under_key *under)
{
	uint64_t bytes = 0;
	CW_EACH (member, &branch->members[lister->side]) {
		CW_SCOPED(cw_collection_close) struct cw_collection map;
		uint64_t value = 0;
		if (!cw_collection_open(lister->ownership->model, member->addr, &map) || !map.is_map)
			continue;

		begin_holder(lister, member->node, &map);
		under->is_ambiguous |=
			cw_key_look_up(&map, key, &value, lister->matching->work->job, lister->fault) > 1;
		struct entry entry = entry_for(lister, 0, value);
		if (!entry.weight)
			under->borrowed = entry.value;
		else if (!cw_set_has_node(lister->matching->sides[lister->side].is_placed, entry.value.node))
			CW_PUSH(&under->owned, entry);
	}

	CW_EACH (entry, &under->owned)
		bytes += entry->weight;
	return bytes;
}

/* Where one key has gone and another has come, as with a bucket for each hour, neither has grown. */
static bool is_worth_a_branch(const struct items *items, const uint64_t bytes[CW_SIDES])
{
	uint64_t change = cw_size_of_change(bytes), whole = cw_size_of_change(items->branch->bytes);
	bool is_in_one_dump = !bytes[CW_BEFORE] || !bytes[CW_AFTER];
	if (change < items->listers[CW_AFTER].least_heavy)
		return false;
	return !is_in_one_dump ||
	       (cw_larger_side(bytes) == cw_larger_side(items->branch->bytes) && change <= 2 * whole);
}

static void try_key(struct items *items, enum cw_side side, uint64_t key_object)
{
	struct cw_key key = {0};
	if (!cw_key_read(items->listers[side].ownership->model, key_object, &key, &items->children->arena))
		return;

	struct under_key under[CW_SIDES] = {0};
	uint64_t bytes[CW_SIDES];
	CW_EACH_SIDE (each)
		bytes[each] = gather_under_key(&items->listers[each], items->branch, &key, &under[each]);

	bool is_clear = !under[CW_BEFORE].is_ambiguous && !under[CW_AFTER].is_ambiguous;
	bool is_borrowed = under[CW_BEFORE].borrowed.node || under[CW_AFTER].borrowed.node;
	if (is_clear && (is_borrowed ? cw_change(bytes) : is_worth_a_branch(items, bytes))) {
		struct cw_branch *child =
			cw_branch_for(items->children, CW_JOINT_KEY, key.label, cw_or_empty(key.wanted.text));
		CW_EACH_SIDE (each) {
			CW_EACH (entry, &under[each].owned)
				cw_branch_add(items->matching, child, each, entry->value);
			child->borrowed[each] = under[each].borrowed;
			items->rest[each] -= CW_MIN(bytes[each], items->rest[each]);
		}
		cw_even_out(items->matching, items->branch, child);
	}

	CW_EACH_SIDE (each)
		CW_VECTOR_DEINIT(&under[each].owned);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	return a->weight != b->weight ? CW_ORDER(b->weight, a->weight) : CW_ORDER(a->value.node, b->value.node);
}

static void try_heavy_keys(struct items *items)
{
	enum cw_side more = cw_larger_side(items->branch->bytes);
	struct lister *lister = &items->listers[more];
	cw_sort(lister->heavy.items, lister->heavy.count, sizeof *lister->heavy.items, heaviest_first);

	/* A value that weighs just as much in the other dump has hardly changed. */
	CW_SCOPED(cw_table_deinit) struct cw_table steady_weights = {0};
	CW_EACH (entry, &items->listers[cw_other_side(more)].heavy)
		cw_table_visit(&steady_weights, entry->weight);

	uint64_t lookups_left = FEWEST_LOOKUPS + LOOKUP_BUDGET / (items->branch->entries[more] + 1);
	CW_EACH (entry, &lister->heavy) {
		bool is_placed = cw_set_has_node(items->matching->sides[more].is_placed, entry->value.node);
		if (!lookups_left || is_placed || cw_table_get(&steady_weights, entry->weight))
			continue;
		lookups_left--;
		try_key(items, more, entry->key);
	}
}

/* Many small maps may each have grown under one key, as sessions do under the name of an attribute. */
static void try_common_key(struct items *items)
{
	enum cw_side more = cw_larger_side(items->branch->bytes);
	const struct entry *heaviest = NULL;
	CW_EACH (entry, &items->listers[more].entries)
		if (entry->key && (!heaviest || entry->weight > heaviest->weight))
			heaviest = entry;

	if (heaviest && items->branch->members[more].count > 1 && items->branch->entries[more] <= LOOKUP_BUDGET)
		try_key(items, more, heaviest->key);
}

/* Lists a few items of the larger side, names their class, and returns roughly what each adds. */
static double weigh_sample(struct items *items)
{
	enum cw_side more = cw_larger_side(items->branch->bytes);
	struct lister *lister = &items->listers[more];
	lister->entries.count = 0;
	list_member(lister, items->branch->heaviest[more], SAMPLE);
	lister->heavy.count = 0;

	uint64_t bytes = 0, owned = 0;
	CW_EACH (entry, &lister->entries) {
		owned += entry->weight != 0;
		bytes += entry->weight < lister->least_heavy ? entry->weight : 0;
		bytes += entry->key ? ENTRY_BYTES + entry_for(lister, 0, entry->key).weight : sizeof(uint32_t);
	}
	items->branch->shares_items = 2 * owned < lister->entries.count;
	return lister->entries.count ? (double)bytes / (double)lister->entries.count : 0;
}

/* Only if most of the sample are of one class. */
static void name_item_class(struct items *items)
{
	enum cw_side more = cw_larger_side(items->branch->bytes);
	struct lister *lister = &items->listers[more];
	const char *leader = NULL;
	size_t lead = 0, votes = 0;

	/* The first round finds the only class that can have a majority (Boyer and Moore), and the second counts it. */
	for (int round = 0; round < 2; round++) {
		CW_EACH (entry, &lister->entries) {
			const struct cw_class *class = entry->class;
			const char *name = class ? cw_matched_class_name(items->matching, more, class) : NULL;
			if (!round && !lead)
				leader = name;
			lead += name == leader ? 1 : -1;
			votes += round && name == leader;
		}
	}
	bool is_all_sampled = lister->entries.count >= items->branch->entries[more];
	bool is_mostly_new = items->branch->entries[more] >= 2 * items->branch->entries[cw_other_side(more)];
	if (votes == lister->entries.count || (2 * votes > lister->entries.count && is_all_sampled && is_mostly_new))
		items->branch->item_class = leader;
}

static bool is_rest_explained(const struct items *items, double bytes_each)
{
	double change = (double)cw_change(items->rest),
	       by_entries = bytes_each * (double)cw_change(items->branch->entries);
	return cw_size_of_change(items->rest) < items->matching->least_bytes || by_entries / change >= 0.5;
}

static void sort_by_class(struct items *items, enum cw_side side)
{
	struct lister *lister = &items->listers[side];
	const struct cw_class *last_class = NULL;
	struct cw_branch *child = NULL;

	CW_EACH (entry, &lister->entries) {
		const struct cw_class *class = entry->weight ? entry->class : NULL;
		if (!class)
			continue;
		if (class != last_class)
			child = cw_branch_for(items->children, CW_JOINT_ITEMS,
					      cw_matched_class_name(items->matching, side, class), "");
		last_class = class;
		cw_branch_add(items->matching, child, side, entry->value);
	}
}

static void branch_out(struct items *items)
{
	struct cw_branch *branch = items->branch;
	CW_EACH_SIDE (side)
		branch->entries[side] = list_members(&items->listers[side], branch, 0);
	branch->has_entries = true;
	double bytes_each = weigh_sample(items);
	name_item_class(items);

	if (CW_MAX(branch->entries[CW_BEFORE], branch->entries[CW_AFTER]) > FEW_ENTRIES) {
		CW_EACH_SIDE (side)
			if (items->is_map && branch->members[side].count == 1)
				probe_for_heavy_entries(&items->listers[side], branch->heaviest[side]);
		try_heavy_keys(items);
		if (is_rest_explained(items, bytes_each))
			return;
	}

	CW_EACH_SIDE (side)
		list_members(&items->listers[side], branch, UINT64_MAX);
	try_heavy_keys(items);
	try_common_key(items);
	CW_EACH_SIDE (side)
		sort_by_class(items, side);
}

bool cw_branch_out_items(struct cw_matching *matching, struct cw_branch *branch, struct cw_branches *children)
{
	enum cw_side more = cw_larger_side(branch->bytes);
	struct cw_model *model = matching->sides[more].ownership.model;
	const struct cw_class *class = cw_object_class(model, branch->heaviest[more].addr);
	if (!matching->has_names || !class)
		return false;

	CW_SCOPED(cw_collection_close) struct cw_collection heaviest;
	bool is_collection = cw_collection_peek(model, branch->heaviest[more].addr, &heaviest);
	if (!is_collection && class->element != 'L')
		return false;

	struct items items = {matching, branch, children, .is_map = is_collection && heaviest.is_map};
	CW_EACH_SIDE (side) {
		items.rest[side] = branch->bytes[side];
		items.listers[side] = (struct lister){
			matching, side, &matching->sides[side].ownership, &matching->sides[side].reader.fault,
			.least_heavy = CW_MAX(matching->least_bytes, cw_size_of_change(branch->bytes) / KEY_SHARE)};
	}
	branch_out(&items);

	CW_EACH_SIDE (side) {
		CW_VECTOR_DEINIT(&items.listers[side].entries);
		CW_VECTOR_DEINIT(&items.listers[side].heavy);
	}
	return true;
}

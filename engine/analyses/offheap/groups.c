/* Claims, summed by kind and holder; and the blocks that have none, by size and C++ class. */
#include "analyses/offheap/claims.h"
#include "analyses/offheap/samples.h"
#include "base/scope.h"
#include "native/modules.h"

enum { WORTH_A_GROUP = 256 << 10, MOST_UNOWNED_GROUPS = 25 };

/* Returns its number, from 1. */
static uint32_t add_group(struct cw_offheap *offheap, struct cw_offheap_group group)
{
	CW_PUSH(&offheap->groups, group);
	return offheap->groups.count;
}

static bool is_dead(enum cw_offheap_kind kind)
{
	return kind == CW_OFFHEAP_DEAD_BUFFER || kind == CW_OFFHEAP_DEAD_MAPPING || kind == CW_OFFHEAP_DEAD_ZLIB;
}

static bool is_empty(const struct cw_claim *claim)
{
	return !claim->bytes && !claim->block_count;
}

static void group_by_holder(struct cw_search *search, enum cw_offheap_kind kind)
{
	struct cw_offheap *offheap = search->offheap;
	CW_SCOPED(cw_holder_tally_deinit) struct cw_holder_tally tally = {0};
	size_t first = offheap->groups.count;

	CW_EACH (claim, &search->ownership->claims) {
		if (claim->kind != kind || !claim->object || is_empty(claim))
			continue;

		size_t index = cw_holder_tally_add(&tally, search->namer, claim->object, claim->bytes);
		if (first + index == offheap->groups.count)
			add_group(offheap, (struct cw_offheap_group){kind});
		claim->group = first + index + 1;

		const struct cw_holder_sum *sum = &tally.list.items[index];
		struct cw_offheap_group *group = &offheap->groups.items[first + index];
		*group = (struct cw_offheap_group){kind, sum->count, sum->bytes, .example = sum->example,
						   .what = sum->example == claim->object ? claim->what : group->what};
	}

	/* The words come only when the tally has been sorted. */
	CW_SCOPED(cw_table_deinit) struct cw_table words = {0};
	cw_holder_tally_finish(&tally);
	CW_EACH (sum, &tally.list)
		cw_table_put(&words, sum->example, sum->words);
	for (size_t i = first; i < offheap->groups.count; i++)
		offheap->groups.items[i].held_by =
			cw_arena_copy(&offheap->arena, cw_table_get(&words, offheap->groups.items[i].example));
}

/* For all claims that have no Java object to name, or only a dead one. */
static void group_by_name(struct cw_search *search, enum cw_offheap_kind kind)
{
	struct cw_offheap *offheap = search->offheap;
	CW_SCOPED(cw_name_table_deinit) struct cw_name_table groups = {0};
	CW_SCOPED_MEMORY cw_addresses largest = {0};
	size_t first = offheap->groups.count;

	CW_EACH (claim, &search->ownership->claims) {
		if (claim->kind != kind || claim->group || is_empty(claim))
			continue;

		const char *held_by =
			claim->small_held_by && claim->bytes < WORTH_A_GROUP ? claim->small_held_by : claim->held_by;
		claim->group = (uintptr_t)cw_name_table_get(&groups, cw_or_empty(held_by));
		if (!claim->group) {
			const char *what = is_dead(kind) ? "garbage that awaits its cleaner" : claim->what;
			claim->group =
				add_group(offheap, (struct cw_offheap_group){kind, .held_by = held_by, .what = what});
			cw_name_table_put(&groups, cw_or_empty(held_by), (void *)(uintptr_t)claim->group);
			CW_PUSH(&largest, 0);
		}

		struct cw_offheap_group *group = &offheap->groups.items[claim->group - 1];
		group->count += claim->object ? 1 : claim->block_count;
		group->bytes += claim->bytes;
		if (claim->bytes >= largest.items[claim->group - 1 - first]) {
			largest.items[claim->group - 1 - first] = claim->bytes;
			group->example = claim->object ? claim->object : claim->addr;
		}
	}
}

/* The block's vtable, or 0. `known` has, for each first word that pointed into a module, whether it is one. */
static uint64_t vtable_of(struct cw_search *search, const struct cw_owned_block *block, struct cw_table *known)
{
	static const bool yes = true, no = false;
	const struct cw_dump *dump = search->runtime->dump;
	uint64_t word = cw_window_uint(dump, &search->window, block->addr, dump->word_size, CW_IGNORE_FAULT);
	const bool *is_vtable = word ? cw_table_get(known, word) : &no;
	if (is_vtable)
		return *is_vtable ? word : 0;

	const struct cw_segment *segment = cw_dump_segment_at(dump, word);
	if (!segment || !segment->path || word % dump->word_size)
		return 0;

	CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
	is_vtable = cw_name_vtable(search->runtime, word, &name) ? &yes : &no;
	cw_table_put(known, word, is_vtable);
	return *is_vtable ? word : 0;
}

/* Returns whether any of them is a C++ object with a vtable. */
static bool claim_unowned(struct cw_search *search)
{
	bool has_objects = false;
	CW_SCOPED(cw_table_deinit) struct cw_table vtables = {0};
	CW_SCOPED(cw_table_deinit) struct cw_table claims = {0};

	for (uint32_t i = 0; i < search->index->count && !search->lacks_memory; i++) {
		struct cw_owned_block *block = &search->index->blocks[i];
		if (block->claim)
			continue;

		/* Addresses leave their top bits free, and a C++ object is seldom too large for those. */
		uint64_t vtable = vtable_of(search, block, &vtables);
		has_objects |= vtable != 0;
		uint64_t key = vtable ? vtable ^ (uint64_t)block->units << 47 : block->units;
		uint32_t claim = (uintptr_t)cw_table_get(&claims, key);
		if (!claim) {
			claim = cw_add_claim(search, (struct cw_claim){CW_OFFHEAP_UNOWNED});
			cw_table_put(&claims, key, (void *)(uintptr_t)claim);
		}
		cw_take_block(search, claim, block, 0);

		/* The first of a leak are often not like the rest. */
		struct cw_claim *owner = cw_claim_at(search, claim);
		if (!(owner->block_count & (owner->block_count - 1)))
			owner->addr = block->addr;
	}
	return has_objects;
}

static int larger_claim_first(const void *left, const void *right)
{
	const struct cw_claim *a = *(struct cw_claim *const *)left, *b = *(struct cw_claim *const *)right;
	return a->bytes != b->bytes ? CW_ORDER(b->bytes, a->bytes) : CW_ORDER(a->addr, b->addr);
}

/* The class of the unowned C++ objects that point to a claim's blocks, found by Boyer and Moore's majority vote. */
struct whole {
	uint64_t vtable;
	uint64_t lead; /* over all other classes */
};

static void vote(struct whole *whole, uint64_t vtable)
{
	if (!whole->lead)
		whole->vtable = vtable;
	whole->lead += whole->vtable == vtable ? 1 : -1;
}

/* Most of a leaked object's bytes are often in its vectors and strings, which have no vtable. `wholes` is by claim. */
static void find_wholes(struct cw_search *search, struct whole *wholes)
{
	enum { MOST_BYTES = 512 };
	CW_SCOPED(cw_table_deinit) struct cw_table vtables = {0};
	const struct cw_dump *dump = search->runtime->dump;

	for (uint32_t i = 0; i < search->index->count; i++) {
		const struct cw_owned_block *block = &search->index->blocks[i];
		bool is_unowned = cw_claim_at(search, block->claim)->kind == CW_OFFHEAP_UNOWNED;
		uint64_t vtable = is_unowned ? vtable_of(search, block, &vtables) : 0;

		for (uint64_t at = dump->word_size;
		     vtable && at < CW_MIN(cw_owned_size(search->index, block), MOST_BYTES); at += dump->word_size) {
			uint64_t word = cw_window_uint(dump, &search->window, block->addr + at, dump->word_size,
						       CW_IGNORE_FAULT);
			const struct cw_owned_block *part = cw_block_holding(search->index, word);
			if (part && part->addr == word && part->claim != block->claim)
				vote(&wholes[part->claim], vtable);
		}
	}
}

static struct cw_offheap_group unowned_group(struct cw_search *search, const struct cw_claim *claim,
					     const struct whole *whole)
{
	CW_SCOPED(cw_text_deinit) struct cw_text what = {0};
	cw_text_printf(&what, "%s bytes%s", cw_figure_count(claim->largest).text,
		       claim->block_count > 1 ? " each" : "");
	if (whole->lead > claim->block_count / 2) {
		cw_text_add(&what, ", part of a lost ");
		cw_name_vtable(search->runtime, whole->vtable, &what);
	}
	cw_text_add(&what, ": ");
	cw_sample_block(search->runtime, &(struct cw_block){claim->addr, claim->largest}, &what);

	return (struct cw_offheap_group){
		CW_OFFHEAP_UNOWNED,
		.what = cw_arena_copy(&search->offheap->arena, what.bytes),
		.example = claim->addr,
		.block_size = claim->largest,
	};
}

static void group_unowned(struct cw_search *search, bool has_objects)
{
	struct cw_offheap *offheap = search->offheap;
	CW_SCOPED_MEMORY CW_VECTOR(struct cw_claim *) claims = {0};
	CW_EACH (claim, &search->ownership->claims)
		if (claim->kind == CW_OFFHEAP_UNOWNED && !is_empty(claim))
			CW_PUSH(&claims, claim);
	cw_sort(claims.items, claims.count, sizeof *claims.items, larger_claim_first);

	CW_SCOPED_MEMORY struct whole *wholes = cw_alloc(search->ownership->claims.count, sizeof *wholes);
	if (has_objects)
		find_wholes(search, wholes);

	uint32_t number = 0;
	for (size_t i = 0; i < claims.count; i++) {
		struct cw_claim *claim = claims.items[i];
		const struct whole *whole = &wholes[claim - search->ownership->claims.items];
		if (claim->what)
			claim->group = add_group(offheap, (struct cw_offheap_group){claim->kind, .what = claim->what,
										    .example = claim->addr});
		else if (i < MOST_UNOWNED_GROUPS)
			claim->group = add_group(offheap, unowned_group(search, claim, whole));
		else
			claim->group = number =
				number ? number
				       : add_group(offheap,
						   (struct cw_offheap_group){claim->kind, .what = "of other sizes",
									     .example = claim->addr});

		offheap->groups.items[claim->group - 1].count += claim->block_count;
		offheap->groups.items[claim->group - 1].bytes += claim->bytes;
	}
}

struct ranked {
	struct cw_offheap_group group;
	uint32_t number;
};

static int larger_group_first(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	return a->group.bytes != b->group.bytes ? CW_ORDER(b->group.bytes, a->group.bytes)
						: CW_ORDER(a->number, b->number);
}

static void sort_groups(struct cw_search *search)
{
	struct cw_offheap *offheap = search->offheap;
	size_t count = offheap->groups.count;
	CW_SCOPED_MEMORY struct ranked *ranked = cw_alloc(count, sizeof *ranked);
	for (size_t i = 0; i < count; i++)
		ranked[i] = (struct ranked){offheap->groups.items[i], i + 1};
	cw_sort(ranked, count, sizeof *ranked, larger_group_first);

	CW_SCOPED_MEMORY uint32_t *new_numbers = cw_alloc(count + 1, sizeof *new_numbers);
	for (size_t i = 0; i < count; i++) {
		offheap->groups.items[i] = ranked[i].group;
		new_numbers[ranked[i].number] = i + 1;
	}
	CW_EACH (claim, &search->ownership->claims)
		claim->group = new_numbers[claim->group];
}

/* Nothing marks Netty's blocks, so this needs its counter to account for most of what is unowned. */
static void blame_netty(struct cw_offheap *offheap)
{
	enum { LEAST_SHARE = 100 };
	if (!offheap->netty_unowned || offheap->netty_unowned < offheap->bytes[CW_OFFHEAP_UNOWNED] / 2)
		return;

	uint64_t left = offheap->netty_unowned;
	CW_EACH (group, &offheap->groups) {
		if (group->kind != CW_OFFHEAP_UNOWNED || left <= offheap->netty_unowned / LEAST_SHARE)
			continue;
		group->held_by = "probably Netty, by PlatformDependent.DIRECT_MEMORY_COUNTER";
		left -= CW_MIN(left, group->bytes);
	}
}

void cw_form_groups(struct cw_search *search)
{
	struct cw_offheap *offheap = search->offheap;
	bool has_objects = claim_unowned(search);
	for (enum cw_offheap_kind kind = 0; kind < CW_OFFHEAP_UNOWNED; kind++) {
		if (cw_is_owned_by_java(kind) && !is_dead(kind))
			group_by_holder(search, kind);
		group_by_name(search, kind);
	}
	group_unowned(search, has_objects);
	sort_groups(search);

	CW_EACH (group, &offheap->groups) {
		offheap->bytes[group->kind] += group->bytes;
		if (group->kind != CW_OFFHEAP_MAPPED_BUFFER && group->kind != CW_OFFHEAP_DEAD_MAPPING)
			offheap->anonymous_bytes += group->bytes;
	}
	blame_netty(offheap);
}

/* Growth by holder: the gatherings, under the names that the other pages give their holders. */
#include "analyses/holders/holders.h"

#include "analyses/growth/gathering.h"
#include "base/scope.h"
#include "model/traits.h"

static bool are_close(uint64_t one, uint64_t other)
{
	return CW_MAX(one, other) - CW_MIN(one, other) <= CW_MAX(one, other) / 20;
}

/* Whether it has as many items of their class, that it does not own, as there are such objects in each dump. */
static bool lists_them_all(const struct cw_gathering *collection, const struct cw_gathering *shared)
{
	return !collection->is_shared && collection->is_under_static && collection->shared_class &&
	       strcmp(collection->shared_class, shared->shared_class) == 0 &&
	       are_close(collection->row.count[CW_BEFORE], shared->row.count[CW_BEFORE]) &&
	       are_close(collection->row.count[CW_AFTER], shared->row.count[CW_AFTER]);
}

/* Objects that several collections share go to the one of those that has grown most by itself. */
static void give_shared_to_collections(struct cw_gatherings *gatherings)
{
	CW_EACH (shared, &gatherings->list) {
		if (!shared->is_shared || !shared->shared_class)
			continue;

		const struct cw_gathering *best = NULL;
		CW_EACH (each, &gatherings->list)
			if (lists_them_all(each, shared) &&
			    (!best || cw_size_of_change(each->row.amount) > cw_size_of_change(best->row.amount)))
				best = each;
		if (!best)
			continue;

		shared->row.name = best->row.name;
		shared->is_remainder = best->is_remainder;
		shared->is_under_static = true;
	}
}

/* The way down from a static is a name already. Any other takes a search for paths, which a trifle is not worth. */
static bool needs_paths(const struct cw_growth_work *work, const struct cw_gatherings *gatherings)
{
	enum { LEAST_SHARE = 20 };
	int64_t largest = 0, largest_unnamed = 0;
	CW_EACH (gathering, &gatherings->list) {
		int64_t change = cw_change(gathering->row.amount);
		largest = CW_MAX(largest, change);
		if (!gathering->is_under_static)
			largest_unnamed = CW_MAX(largest_unnamed, change);
	}
	return largest_unnamed > largest / LEAST_SHARE && cw_model_has_values(work->comparison->models[CW_AFTER]);
}

static bool counts_entries(const struct cw_growth_row *row)
{
	return row->counted && strcmp(row->counted, "entries") == 0 && cw_change(row->count);
}

static enum cw_tenure tenure_of(enum cw_holder_kind kind)
{
	if (kind == CW_HELD_BY_FRAME)
		return CW_TENURE_FRAME;
	return kind == CW_HELD_BY_FINALIZER ? CW_TENURE_FINALIZER : CW_TENURE_LASTING;
}

/* A holder's words may be fields, followed by the frame or thread that those hang from. This is the length of the
 * first. */
static int length_of_fields(const char *words)
{
	const char *anchor = strstr(words, ", under ");
	return (int)(anchor ? (size_t)(anchor - words) : strlen(words));
}

static void name_by_map(struct cw_namer *namer, struct cw_gathering *gathering, struct cw_arena *arena)
{
	const struct cw_holder_name *map = cw_holder_of(namer, gathering->map);
	int length = length_of_fields(map->words);
	bool has_fields = strcspn(map->words, " ") >= (size_t)length;

	gathering->row.name = has_fields ? cw_arena_format(arena, "%.*s%s%s", length, map->words, gathering->from_key,
							   map->words + length)
					 : cw_arena_format(arena, "%s, under %s", gathering->from_key, map->words);
	gathering->row.tenure = CW_MAX(gathering->row.tenure, tenure_of(map->kind));
}

/* The sample cannot tell on how many threads. NULL where the words are only a thread's name. */
static const char *words_for(const struct cw_holder_sum *sum, struct cw_arena *arena)
{
	if (sum->threads <= 1)
		return cw_arena_copy(arena, sum->words);
	return *sum->name->on_any_thread ? cw_arena_format(arena, "%s on several threads", sum->name->on_any_thread)
					 : NULL;
}

static void name_by_sample(struct cw_namer *namer, struct cw_gathering *gathering, struct cw_arena *arena)
{
	CW_SCOPED(cw_holder_tally_deinit) struct cw_holder_tally tally = {0};
	for (unsigned i = 0; i < gathering->sample_count; i++)
		cw_holder_tally_add(&tally, namer, gathering->sample[i], 1);
	cw_holder_tally_finish(&tally);

	struct cw_growth_row *row = &gathering->row;
	const struct cw_holder_sum *first = tally.list.items;
	const char *words = first && first->kind != CW_HELD_BY_NOTHING ? words_for(first, arena) : NULL;
	if (!words)
		return;

	/* The other holders' part may all have been there before, but it may also be all of the growth. */
	double others = 1 - (double)first->count / gathering->sample_count;
	if (2 * others * (double)row->amount[CW_AFTER] > (double)cw_size_of_change(row->amount)) {
		if (gathering->is_shared)
			row->name = cw_arena_format(arena, "%s objects with various holders", row->name);
		return;
	}

	uint64_t named = cw_named_object(namer, first->example);
	row->tenure = CW_MAX(row->tenure, tenure_of(first->kind));

	/* The words for a library's map also stand for the lists inside it, whose entries are not the map's. */
	bool lies_inside = named != first->example && (!gathering->is_shared || counts_entries(row));
	int length = length_of_fields(words);
	if (lies_inside && strncmp(row->name, words, length) == 0) {
		row->name = cw_arena_format(arena, "%s%s", row->name, words + length);
		return;
	}

	const char *relation = others >= 0.05 ? "mostly held by" : lies_inside ? "under" : NULL;
	row->name = relation ? cw_arena_format(arena, "%s, %s %s", row->name, relation, words) : words;
	row->addr = named && !lies_inside ? named : first->example;
}

static bool name_gatherings(struct cw_growth_work *work, struct cw_gatherings *gatherings)
{
	CW_SCOPED(cw_scoped_namer)
	struct cw_namer *namer = cw_namer_create(work->comparison->models[CW_AFTER], work->job, work->error);
	if (!namer)
		return false;

	CW_EACH (gathering, &gatherings->list) {
		if (gathering->is_under_static || cw_job_cancelled(work->job))
			continue;
		if (gathering->map)
			name_by_map(namer, gathering, &gatherings->arena);
		else
			name_by_sample(namer, gathering, &gatherings->arena);
	}
	return true;
}

void cw_name_main_holder(struct cw_growth_work *work, struct cw_growth_row *row, struct cw_holder_tally *tally,
			 uint64_t growth)
{
	cw_holder_tally_finish(tally);
	uint64_t all = 0;
	CW_EACH (sum, &tally->list)
		all += sum->bytes;

	const struct cw_holder_sum *first = tally->list.items;
	if (!first || 2 * (all - first->bytes) > growth)
		return;
	row->holder = cw_arena_copy(&work->growth->arena, first->words);
	row->addr = first->example;
}

static const char *copy_or_null(struct cw_arena *arena, const char *text)
{
	return text ? cw_arena_copy(arena, text) : NULL;
}

/* Gatherings of one name are one row: a list, say, and the items that it shares with a map. */
static void add_row(struct cw_growth_work *work, const struct cw_gathering *gathering, struct cw_arena *scratch)
{
	const struct cw_growth_row *part = &gathering->row;
	struct cw_arena *arena = &work->growth->arena;
	bool is_rest = gathering->is_remainder && gathering->is_under_static;
	struct cw_growth_row *row = cw_growth_row_named(
		work, is_rest ? cw_arena_format(scratch, "the rest of %s", part->name) : part->name);
	CW_PUSH(&work->growth->parts, (struct cw_growth_part){row->name, gathering->part.nodes, gathering->part.count});

	bool is_larger = cw_size_of_change(part->amount) > cw_size_of_change(row->amount);
	bool says_more = counts_entries(part) != counts_entries(row) ? counts_entries(part) : is_larger;
	bool counts_alike = counts_entries(part) && counts_entries(row) && !gathering->is_shared;
	CW_EACH_SIDE (side) {
		row->amount[side] += part->amount[side];
		if (counts_alike || says_more)
			row->count[side] = part->count[side] + (counts_alike ? row->count[side] : 0);
	}

	if (is_larger)
		row->tenure = part->tenure;
	if (says_more) {
		row->counted = copy_or_null(arena, part->counted);
		row->detail = part->tenure == CW_TENURE_SOFT ? "held softly" : copy_or_null(arena, part->detail);
		row->addr = part->addr;
	}
}

static void add_remainder(struct cw_growth_work *work)
{
	uint64_t left[CW_SIDES];
	CW_EACH_SIDE (side) {
		left[side] = work->growth->total[side];
		CW_EACH (row, &work->growth->rows)
			left[side] -= CW_MIN(left[side], row->amount[side]);
	}

	struct cw_growth_row *row = cw_growth_row_named(work, "everything else");
	memcpy(row->amount, left, sizeof left);
	row->is_aside = true;
}

bool cw_compare_holders(struct cw_growth_work *work)
{
	const struct cw_dominators *trees[CW_SIDES];
	CW_SCOPED(cw_gatherings_deinit) struct cw_gatherings gatherings = {0};
	if (!cw_growth_trees(work, trees) || !cw_find_gatherings(work, trees, &gatherings))
		return false;
	give_shared_to_collections(&gatherings);
	if (needs_paths(work, &gatherings) && !name_gatherings(work, &gatherings))
		return false;

	/* Shared ones come last, since their counts must not be added to those of a collection that they are part of.
	 */
	for (int is_shared = 0; is_shared <= 1; is_shared++)
		CW_EACH (gathering, &gatherings.list)
			if (gathering->is_shared == is_shared)
				add_row(work, gathering, &gatherings.arena);
	CW_EACH_SIDE (side)
		work->growth->total[side] = trees[side]->total_live.bytes;
	add_remainder(work);
	return true;
}

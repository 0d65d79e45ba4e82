/*
 * The one pass over the heap's entries, on all cores. New VMs write small segments, each of which is a piece of work.
 * A large one is cut where an entry seems to start; if the walk before such a guess does not end at it, the whole pass
 * is made again without any.
 */
#include "base/limits.h"
#include "heapfile/hprof/contents.h"

enum {
	PIECE_SIZE = 4 << 20,
	GUESS_WITHIN = 256 << 10,
	STRETCH_SIZE = 1 << 20,
	ENTRIES_TO_TRUST = 4,
	READ_AHEAD = 1024
};
enum { KEPT_TOTALS, KEPT_TALLIES, KEPT_LENGTHS, KEPT_STRETCHES, KEPT_NOTABLE, KEPT_FLAWS };

static const char kept_name[] = "survey";

struct piece {
	uint64_t start, end;
	const struct cw_hprof_segment *segment;
};

struct pass {
	const struct cw_hprof_contents *contents;
	CW_VECTOR(struct piece) pieces;
	struct cw_hprof_survey *surveys; /* by worker */
	atomic_bool has_wrong_guess;
	struct cw_job *job;
};

/* Whether the entry bears the id of a known class, which stray bytes hardly ever do. */
static bool names_known_class(const struct cw_hprof_contents *contents, uint64_t at, uint64_t limit)
{
	const struct cw_hprof_bytes *bytes = &contents->bytes;
	uint8_t tag = bytes->start[at];
	if (tag == CW_HPROF_CLASS && at + 1 + bytes->id_size <= limit)
		return cw_table_get(&contents->class_by_id, cw_hprof_load(bytes->start + at + 1, bytes->id_size));

	struct cw_hprof_entry entry;
	return (tag == CW_HPROF_INSTANCE || tag == CW_HPROF_OBJECT_ARRAY) &&
	       cw_hprof_read_object(bytes->start, bytes->id_size, at, limit, &entry) &&
	       cw_hprof_class_of(contents, &entry);
}

static bool is_start_of_entries(const struct cw_hprof_contents *contents, uint64_t at, uint64_t limit)
{
	if (!names_known_class(contents, at, limit))
		return false;

	struct cw_hprof_entry entry;
	for (unsigned i = 0; i < ENTRIES_TO_TRUST && at < limit; i++, at = entry.end)
		if (!cw_hprof_read_entry(&contents->bytes, at, limit, &entry))
			return false;
	return true;
}

/* The first such place in [at, end), or `end`. */
static uint64_t find_entries(const struct cw_hprof_contents *contents, uint64_t at, uint64_t end, uint64_t limit)
{
	while (at < end && !is_start_of_entries(contents, at, limit))
		at++;
	return at;
}

static void cut_segment(struct pass *pass, const struct cw_hprof_segment *segment, bool may_guess)
{
	uint64_t start = segment->start;
	for (uint64_t near = start + PIECE_SIZE; may_guess && near + GUESS_WITHIN < segment->end; near += PIECE_SIZE) {
		uint64_t guess = find_entries(pass->contents, near, near + GUESS_WITHIN, segment->end);
		if (guess == near + GUESS_WITHIN)
			continue;
		CW_PUSH(&pass->pieces, (struct piece){start, guess, segment});
		start = guess;
	}
	CW_PUSH(&pass->pieces, (struct piece){start, segment->end, segment});
}

static void note_flaw(struct cw_hprof_survey *survey, uint64_t start, uint64_t end, enum cw_hprof_flaw_kind kind)
{
	survey->totals.flaws++;
	survey->totals.flawed_bytes += end - start;
	if (survey->flaws.count < CW_LIMIT_DAMAGE_REPORTS)
		CW_PUSH(&survey->flaws, (struct cw_hprof_flaw){.start = start, .size = end - start, .kind = kind});
}

/* A distance of 0, or one that has wrapped around, changes nothing. */
CW_HOT void narrow_gap(uint32_t *gap, uint64_t distance)
{
	if (CW_RARELY(distance - 1 < (uint32_t)(*gap - 1)))
		*gap = distance;
}

static struct cw_hprof_lengths *lengths_for(struct cw_hprof_survey *survey, struct cw_hprof_tally *tally)
{
	if (!tally->lengths) {
		CW_PUSH(&survey->lengths, (struct cw_hprof_lengths){0});
		tally->lengths = survey->lengths.count;
	}
	return &survey->lengths.items[tally->lengths - 1];
}

/* The object before this one in the file. */
struct neighbour {
	uint64_t id;
	uint32_t *gap;
};

CW_HOT void count_object(struct cw_hprof_survey *survey, struct cw_hprof_tally *tally,
			 const struct cw_hprof_entry *entry, struct neighbour *last)
{
	narrow_gap(last->gap, entry->id - last->id);
	if (CW_RARELY(entry->id - 1 < tally->first - 1))
		tally->first = entry->id;
	tally->count++;

	uint32_t *gap = &tally->gap;
	if (entry->tag != CW_HPROF_INSTANCE) {
		struct cw_hprof_lengths *lengths = CW_RARELY(!tally->lengths)
							   ? lengths_for(survey, tally)
							   : &survey->lengths.items[tally->lengths - 1];
		lengths->sum += entry->length;
		lengths->empty += !entry->length;
		lengths->counts[entry->length % CW_WIDEST_ALIGNMENT]++;
		if (entry->length < CW_WIDEST_ALIGNMENT)
			gap = &lengths->gaps[entry->length];
	}

	/* ZGC and Shenandoah give objects in the order of a search, so the one before may be the next in memory. */
	narrow_gap(gap, last->id - entry->id);
	*last = (struct neighbour){entry->id, gap};
}

/* Walks on until `stretch->end` or beyond, and stops early at what is no entry. Sets the end to where it got. */
CW_HOT void walk_stretch(const struct cw_hprof_contents *contents, unsigned id_size, struct cw_hprof_survey *survey,
			 struct cw_hprof_stretch *stretch, uint64_t limit)
{
	const uint8_t *start = contents->bytes.start;
	struct cw_hprof_tally *tallies = survey->tallies.items;
	uint32_t no_gap = 0;
	struct neighbour last = {.gap = &no_gap};
	uint64_t at = stretch->start, end = stretch->end, count = 0, id_bits = 0;

	while (at < end) {
		struct cw_hprof_entry entry, other;
		__builtin_prefetch(start + at + READ_AHEAD);
		if (CW_RARELY(!cw_hprof_read_object(start, id_size, at, limit, &entry))) {
			if (!cw_hprof_read_entry(&contents->bytes, at, limit, &other))
				break;
			survey->lacks_memory |= !CW_TRY_PUSH(&survey->notable, at);
			at = other.end;
			continue;
		}

		const struct cw_hprof_class *class = cw_hprof_class_of(contents, &entry);
		if (CW_RARELY(!class)) {
			note_flaw(survey, at, entry.end, CW_HPROF_NO_CLASS);
		} else {
			if (CW_RARELY(class->is_stack_chunk))
				survey->lacks_memory |= !CW_TRY_PUSH(&survey->notable, at);
			count_object(survey, &tallies[cw_hprof_class_index(contents, class)], &entry, &last);
			id_bits |= entry.id;
			count++;
		}
		at = entry.end;
	}

	survey->totals.id_bits |= id_bits;
	stretch->end = at;
	stretch->count = count;
}

/* Returns where entries start again. */
static uint64_t pass_damage(const struct pass *pass, struct cw_hprof_survey *survey, const struct piece *piece,
			    uint64_t at)
{
	uint64_t next = find_entries(pass->contents, at + 1, piece->end, piece->segment->end);

	/* That the last entry of a cut-off file is unfinished is no news. */
	bool is_at_cut = piece->segment->is_cut && next == piece->segment->end;
	if (!is_at_cut)
		note_flaw(survey, at, next, CW_HPROF_NO_ENTRY);
	return next;
}

static void start_survey(const struct cw_hprof_contents *contents, struct cw_hprof_survey *survey)
{
	size_t array_classes = 0;
	CW_EACH (class, &contents->classes)
		array_classes += class->element != '\0';

	survey->tallies.items = cw_alloc(contents->classes.count, sizeof *survey->tallies.items);
	survey->tallies.count = survey->tallies.capacity = contents->classes.count;
	/* They must not move while a walk points into them. What is never touched takes no memory. */
	CW_RESERVE(&survey->lengths, array_classes + 1);
}

static void walk_piece(void *context, unsigned worker, size_t index)
{
	struct pass *pass = context;
	const struct cw_hprof_contents *contents = pass->contents;
	const struct piece *piece = &pass->pieces.items[index];
	struct cw_hprof_survey *survey = &pass->surveys[worker];
	if (!survey->tallies.items)
		start_survey(contents, survey);

	uint64_t at = piece->start;
	if (piece->segment->starts_lost && at == piece->segment->start)
		at = pass_damage(pass, survey, piece, at);

	while (at < piece->end && !pass->has_wrong_guess && !cw_job_cancelled(pass->job)) {
		uint64_t wanted_end = piece->end - at < UINT64_C(2) * STRETCH_SIZE ? piece->end : at + STRETCH_SIZE;
		struct cw_hprof_stretch stretch = {.start = at, .end = wanted_end};
		if (contents->bytes.id_size == 8)
			walk_stretch(contents, 8, survey, &stretch, piece->segment->end);
		else
			walk_stretch(contents, 4, survey, &stretch, piece->segment->end);

		if (stretch.end > stretch.start)
			CW_PUSH(&survey->stretches, stretch);
		at = stretch.end < wanted_end ? pass_damage(pass, survey, piece, stretch.end) : stretch.end;
		cw_job_advance(pass->job, at - stretch.start);
	}
	if (at > piece->end)
		pass->has_wrong_guess = true;
}

static void merge_tally(struct cw_hprof_survey *sum, struct cw_hprof_tally *total, const struct cw_hprof_survey *part,
			const struct cw_hprof_tally *tally)
{
	if (!total->count || tally->first < total->first)
		total->first = tally->first;
	total->count += tally->count;
	narrow_gap(&total->gap, tally->gap);
	if (!tally->lengths)
		return;

	struct cw_hprof_lengths *all = lengths_for(sum, total);
	const struct cw_hprof_lengths *some = &part->lengths.items[tally->lengths - 1];
	all->sum += some->sum;
	all->empty += some->empty;
	for (size_t i = 0; i < CW_WIDEST_ALIGNMENT; i++) {
		all->counts[i] += some->counts[i];
		narrow_gap(&all->gaps[i], some->gaps[i]);
	}
}

static void merge_survey(struct cw_hprof_survey *sum, const struct cw_hprof_survey *part)
{
	sum->lacks_memory |= part->lacks_memory;
	sum->totals.id_bits |= part->totals.id_bits;
	sum->totals.flaws += part->totals.flaws;
	sum->totals.flawed_bytes += part->totals.flawed_bytes;

	for (size_t i = 0; i < part->tallies.count; i++)
		if (part->tallies.items[i].count)
			merge_tally(sum, &sum->tallies.items[i], part, &part->tallies.items[i]);
	CW_EACH (stretch, &part->stretches)
		CW_PUSH(&sum->stretches, *stretch);
	CW_EACH (at, &part->notable)
		sum->lacks_memory |= !CW_TRY_PUSH(&sum->notable, *at);
	CW_EACH (flaw, &part->flaws)
		CW_PUSH(&sum->flaws, *flaw);
}

void cw_hprof_survey_deinit(struct cw_hprof_survey *survey)
{
	CW_VECTOR_DEINIT(&survey->tallies);
	CW_VECTOR_DEINIT(&survey->lengths);
	CW_VECTOR_DEINIT(&survey->stretches);
	CW_VECTOR_DEINIT(&survey->notable);
	CW_VECTOR_DEINIT(&survey->flaws);
	survey->totals = (struct cw_hprof_survey_totals){0};
}

/* False if a guess was wrong. */
static bool make_pass(struct cw_hprof_contents *contents, bool may_guess, struct cw_job *job)
{
	unsigned workers = contents->file->model->workers;
	struct pass pass = {.contents = contents, .surveys = cw_alloc(workers, sizeof *pass.surveys), .job = job};
	uint64_t size = 0;
	CW_EACH (segment, &contents->segments) {
		cut_segment(&pass, segment, may_guess);
		size += segment->end - segment->start;
	}

	cw_job_stage(job, "counting objects", size);
	cw_parallel(workers, pass.pieces.count, walk_piece, &pass, job);

	struct cw_hprof_survey *survey = &contents->survey;
	cw_hprof_survey_deinit(survey);
	start_survey(contents, survey);
	for (unsigned i = 0; i < workers; i++) {
		merge_survey(survey, &pass.surveys[i]);
		cw_hprof_survey_deinit(&pass.surveys[i]);
	}
	CW_SORT_BY_FIRST(&survey->stretches);
	CW_SORT_BY_FIRST(&survey->notable);
	CW_SORT_BY_FIRST(&survey->flaws);
	survey->flaws.count = CW_MIN(survey->flaws.count, CW_LIMIT_DAMAGE_REPORTS);

	free(pass.surveys);
	CW_VECTOR_DEINIT(&pass.pieces);
	return !pass.has_wrong_guess;
}

bool cw_hprof_take_survey(struct cw_hprof_contents *contents, struct cw_job *job)
{
	struct cw_hprof_survey *survey = &contents->survey;
	struct cw_kept_index kept = {0};
	if (cw_index_cache_load(contents->file->cache, kept_name, &kept)) {
		survey->totals = *(const struct cw_hprof_survey_totals *)kept.arrays[KEPT_TOTALS].items;
		CW_COPY_KEPT(&survey->tallies, kept.arrays[KEPT_TALLIES]);
		CW_COPY_KEPT(&survey->lengths, kept.arrays[KEPT_LENGTHS]);
		CW_COPY_KEPT(&survey->stretches, kept.arrays[KEPT_STRETCHES]);
		CW_COPY_KEPT(&survey->notable, kept.arrays[KEPT_NOTABLE]);
		CW_COPY_KEPT(&survey->flaws, kept.arrays[KEPT_FLAWS]);
		cw_kept_index_deinit(&kept);

		/* Otherwise the file has changed since it was opened. */
		if (survey->tallies.count == contents->classes.count)
			return true;
	}

	if (!make_pass(contents, true, job))
		make_pass(contents, false, job);
	if (cw_job_cancelled(job))
		return false;
	if (survey->lacks_memory) {
		cw_hprof_note_no_memory(contents);
		return true;
	}

	kept.arrays[KEPT_TOTALS] = (struct cw_kept_array){&survey->totals, sizeof survey->totals};
	kept.arrays[KEPT_TALLIES] = CW_KEPT_VECTOR(&survey->tallies);
	kept.arrays[KEPT_LENGTHS] = CW_KEPT_VECTOR(&survey->lengths);
	kept.arrays[KEPT_STRETCHES] = CW_KEPT_VECTOR(&survey->stretches);
	kept.arrays[KEPT_NOTABLE] = CW_KEPT_VECTOR(&survey->notable);
	kept.arrays[KEPT_FLAWS] = CW_KEPT_VECTOR(&survey->flaws);
	cw_index_cache_keep(contents->file->cache, kept_name, &kept);
	return true;
}

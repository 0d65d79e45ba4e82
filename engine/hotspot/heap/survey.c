/*
 * A look over the heap of a VM that was collecting, before its objects are counted.
 *
 * An evacuation copies live objects into buffers (gc/shared/plab.hpp), whose unused ends hold stale bytes that may pass
 * for objects. No exported structure leads to those buffers. But each old copy names its new place, so the new copies
 * can be listed, and what lies between them is an unused end unless it is a sound row of objects.
 *
 * A full collection marks, plans where each object will go, rewrites every reference, and then slides the objects
 * there. Its heap is whole only until it plans.
 */
#include "hotspot/heap/heap.h"

enum { BATCH = 128 };

enum role { UNTOUCHED, SOURCE, DESTINATION };

struct copy {
	uint64_t low, high;
};

struct survey {
	struct cw_heap *heap;
	struct cw_hs_heap *walker;
	struct cw_job *job;
	enum role *roles; /* of each region */
	CW_VECTOR(struct copy) copies;
	struct cw_table *shortened_arrays;
	CW_VECTOR(struct cw_heap_gap) gaps;
};

/* Returns whether to go on. */
typedef bool forwarded_visit(struct survey *survey, const struct cw_object *object, uint64_t mark);

/* Visits the objects whose marks have the forwarded bits. False if the walk ends before the region does. */
static bool each_forwarded(struct survey *survey, const struct cw_region *region, forwarded_visit *visit)
{
	const struct cw_hs *hs = survey->walker->hs;
	struct cw_heap_cursor cursor = {
		.region = region, .at = region->low, .limit = region->walkable_high, .wants_old_copies = true};
	struct cw_object objects[BATCH];
	struct cw_window window = {0};

	while (cursor.at < cursor.limit && !cw_failed(&cursor.fault) && !cw_job_cancelled(survey->job)) {
		size_t count = cw_hs_walk_heap(survey->heap, &cursor, objects, BATCH);
		for (const struct cw_object *object = objects; object < objects + count; object++) {
			uint64_t mark = cw_window_uint(hs->dump, &window, object->addr, hs->word, CW_IGNORE_FAULT);
			if (cw_hs_is_forwarded(hs, object->addr, mark) && !visit(survey, object, mark))
				return false;
		}
	}
	cw_job_advance(survey->job, region->walkable_high - region->low);
	return !cw_failed(&cursor.fault);
}

/* Serial's marking sets the two bits alone. Planning puts the new place above them: gc/shared/fullGCForwarding.hpp. */
static bool is_only_marked(struct survey *survey, const struct cw_object *object, uint64_t mark)
{
	(void)object;
	unsigned class_shift = survey->walker->hs->klass_in_mark;
	uint64_t below_class = class_shift ? mark & ((UINT64_C(1) << class_shift) - 1) : mark;
	return below_class == CW_HS_FORWARDED;
}

static bool is_before_planning(struct survey *survey)
{
	/* Up to JDK 22, Parallel plans in tables of its own: gc/parallel/psParallelCompact.hpp. */
	if (survey->walker->hs->collector == CW_HS_PARALLEL)
		return false;

	CW_EACH (region, &survey->heap->regions)
		if (!each_forwarded(survey, region, is_only_marked))
			return false;
	return true;
}

static enum role *role_of(const struct survey *survey, const struct cw_region *region)
{
	return &survey->roles[region - survey->heap->regions.items];
}

static uint64_t length_in_header(const struct cw_hs *hs, uint64_t array)
{
	return cw_read_uint(hs->dump, array + hs->header_size, 4, CW_IGNORE_FAULT);
}

static bool add_copy(struct survey *survey, const struct cw_object *old, uint64_t mark)
{
	const struct cw_hs *hs = survey->walker->hs;
	uint64_t copy = cw_hs_copy_of(hs, old->addr, mark);
	if (!copy)
		return true;
	CW_PUSH(&survey->copies, (struct copy){copy, copy + old->span});

	/*
	 * Threads share the work on a long array of references, and count their progress in the length of one copy. In
	 * G1 up to JDK 21 that is the new one: gc/shared/partialArrayTaskStepper.inline.hpp.
	 */
	if (old->class->element == 'L' && length_in_header(hs, copy) < length_in_header(hs, old->addr))
		// NOLINTNEXTLINE(performance-no-int-to-ptr): the table only stores it
		cw_table_put(survey->shortened_arrays, copy, (void *)(uintptr_t)old->addr);
	return true;
}

static void mark_destinations(struct survey *survey, size_t first_copy)
{
	for (size_t i = first_copy; i < survey->copies.count; i++) {
		const struct cw_region *region = cw_heap_region_at(survey->heap, survey->copies.items[i].low);
		if (region && *role_of(survey, region) == UNTOUCHED)
			*role_of(survey, region) = DESTINATION;
	}
}

/*
 * G1 may empty old regions too, from JDK 21 on even those of the CDS archive, and their tag does not say so. One that
 * it is filling has an unsound end.
 */
static void find_old_sources(struct survey *survey)
{
	CW_EACH (region, &survey->heap->regions) {
		bool is_old = region->space == CW_SPACE_TENURED || region->space == CW_SPACE_ARCHIVE;
		if (!is_old || *role_of(survey, region) != UNTOUCHED)
			continue;

		size_t before = survey->copies.count;
		if (!each_forwarded(survey, region, add_copy))
			survey->copies.count = before;
		if (survey->copies.count > before)
			*role_of(survey, region) = SOURCE;
		mark_destinations(survey, before);
	}
}

static void find_copies(struct survey *survey)
{
	CW_EACH (region, &survey->heap->regions) {
		if (region->walk_flags & CW_HS_COPIED_FROM) {
			*role_of(survey, region) = SOURCE;
			each_forwarded(survey, region, add_copy);
		}
	}
	mark_destinations(survey, 0);

	if (survey->walker->hs->collector == CW_HS_G1)
		find_old_sources(survey);
	CW_SORT_BY_FIRST(&survey->copies);
}

static void add_gap(struct survey *survey, uint64_t low, uint64_t high)
{
	if (low < high)
		CW_PUSH(&survey->gaps,
			(struct cw_heap_gap){.low = low, .high = high, .what = "unused part of a collector's buffer"});
}

/* Below its first copy, a region holds what was there before, and perhaps a buffer with no finished copy. */
static void judge_start(struct survey *survey, const struct cw_region *region, uint64_t first_copy)
{
	const struct cw_heap *heap = survey->heap;
	uint64_t end = cw_hs_sound_up_to(heap, region, region->low, first_copy);
	if (end == first_copy)
		return;

	/* A survivor region was empty. Elsewhere, a fault that sound objects follow is damage, for the census to
	 * report. */
	if (region->space == CW_SPACE_SURVIVOR || end == region->low)
		add_gap(survey, region->low, first_copy);
	else if (cw_hs_sound_from(heap, region, end, first_copy) == first_copy)
		add_gap(survey, end, first_copy);
}

/*
 * Whether [low, high), which follows a copy, holds objects. It does where the buffer has been closed with a filler,
 * where the old copies have already been freed, and where Shenandoah has handed the rest of the region to the program.
 */
static bool holds_objects(const struct survey *survey, const struct cw_region *region, uint64_t low, uint64_t high)
{
	struct cw_object first = {0};
	bool starts_with_header = cw_hs_object_at(survey->heap, low, &first, CW_IGNORE_FAULT);
	if (!starts_with_header && !cw_hs_holds_value(&survey->walker->buffers.starts, low))
		return false;

	/* Serial has no buffers. Its last copy may be whole before the old one names it. */
	bool is_alone_at_top = high == region->walkable_high && first.span == high - low;
	if (is_alone_at_top && survey->walker->hs->collector == CW_HS_SERIAL)
		return false;

	/* All of it is newer than the last unloading, so what looks like an orphan is stale. */
	struct cw_region without_orphans = *region;
	without_orphans.walk_flags &= ~CW_HS_MAY_HOLD_ORPHANS;
	return cw_hs_sound_up_to(survey->heap, &without_orphans, low, high) == high;
}

static void find_unused_ends(struct survey *survey, const struct cw_region *region)
{
	const struct copy *copies = survey->copies.items;
	size_t count = survey->copies.count, next = CW_FIRST_ABOVE(copies, count, low, region->low - 1);
	uint64_t top = region->walkable_high;
	judge_start(survey, region, next < count ? CW_MIN(copies[next].low, top) : top);

	for (; next < count && copies[next].low < top; next++) {
		uint64_t following = next + 1 < count ? CW_MIN(copies[next + 1].low, top) : top;
		if (copies[next].high < following && !holds_objects(survey, region, copies[next].high, following))
			add_gap(survey, copies[next].high, following);
	}
}

static void survey_evacuation(struct survey *survey)
{
	struct cw_heap *heap = survey->heap;
	survey->roles = cw_alloc(heap->regions.count, sizeof *survey->roles);
	survey->shortened_arrays = cw_alloc(1, sizeof *survey->shortened_arrays);
	find_copies(survey);

	CW_EACH (region, &heap->regions) {
		bool may_have_buffers = region->walk_kind == CW_HS_LINEAR && *role_of(survey, region) != SOURCE;
		if (may_have_buffers && region->contains_objects && !cw_job_cancelled(survey->job))
			find_unused_ends(survey, region);
	}
	CW_EACH (gap, &survey->gaps)
		CW_PUSH(&heap->gaps, *gap);

	/* A survey that was cancelled is made again, and other threads may by then be reading the first whole table. */
	if (cw_job_cancelled(survey->job) || survey->walker->shortened_arrays) {
		cw_table_deinit(survey->shortened_arrays);
		free(survey->shortened_arrays);
	} else {
		survey->walker->shortened_arrays = survey->shortened_arrays;
	}
	CW_VECTOR_DEINIT(&survey->gaps);
	CW_VECTOR_DEINIT(&survey->copies);
	free(survey->roles);
}

void cw_hs_survey(struct cw_heap *heap, struct cw_job *job)
{
	struct survey survey = {.heap = heap, .walker = heap->walker, .job = job};
	enum cw_hs_pause pause = survey.walker->hs->pause;
	cw_hs_look_at_hands(heap);
	if (!pause && !survey.walker->is_evacuating)
		return;

	cw_job_stage(job, "following the collector", cw_heap_extent(heap));
	if (survey.walker->is_evacuating)
		survey_evacuation(&survey);
	else if (!is_before_planning(&survey))
		heap->unreliable = "a full collection was moving objects, so some may be missed or counted twice";

	if (pause == CW_HS_UNKNOWN_PAUSE)
		heap->unreliable = "the collector may have been moving objects, so some may be missed or counted twice";
}

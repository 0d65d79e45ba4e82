#include "analyses/holders/makeup.h"

#include "analyses/holders/namer.h"
#include "base/flat.h"
#include "base/scope.h"

struct class_count {
	bool is_judged, is_entry;
	struct cw_makeup_part all, as_entry, finalized;
};

/* One array may put nearly all objects in waiting. */
struct __attribute__((packed)) pending {
	uint64_t addr;
	bool is_in_entry, follows_entry;
};

struct survey {
	struct cw_namer *namer;
	struct class_count *classes;	   /* by cw_class.index */
	uint8_t *seen, *leads_on;	   /* a bit for each number; the second is set where a path goes on */
	CW_VECTOR(struct pending) pending; /* of base/flat.h */
	struct cw_error problem;
	uint64_t bytes_in_entries;
	struct pending next; /* what those after the object in hand are */
};

static bool has_bit(const uint8_t *bits, uint32_t number)
{
	return bits[number / 8] >> number % 8 & 1;
}

static void set_bit(uint8_t *bits, uint32_t number)
{
	bits[number / 8] |= 1 << number % 8;
}

/* In a dense graph most paths end at once, and the many edges of their last objects need not be read. */
static bool make_bitmaps(struct survey *survey, struct cw_error *error)
{
	enum { CHECK_EVERY = 1 << 16 };
	const struct cw_paths *paths = survey->namer->paths;
	size_t size = paths->numbering->count / 8 + 1;
	survey->seen = cw_flat_alloc(2 * size, 2 * size, error);
	if (!survey->seen)
		return false;

	survey->leads_on = survey->seen + size;
	for (uint32_t number = 0; number < paths->numbering->count; number++) {
		if (number % CHECK_EVERY == 0 && cw_job_cancelled(survey->namer->job))
			break;
		if (paths->before[number] < CW_FROM_ROOT)
			set_bit(survey->leads_on, paths->before[number]);
	}
	return true;
}

static void add_to(struct cw_makeup_part *part, const struct cw_object *object)
{
	if (part->count < CW_SAMPLES)
		part->samples[part->count] = object->addr;
	part->class = object->class;
	part->count++;
	part->bytes += object->size;
}

/* A target's tag is its holder's number. */
static void see_targets(struct survey *survey, const struct cw_target *targets, size_t count)
{
	const struct cw_paths *paths = survey->namer->paths;
	for (const struct cw_target *target = targets; target < targets + count; target++) {
		uint32_t number = cw_number_of(paths->numbering, target->addr);
		bool follows = number != CW_NO_OBJECT && !has_bit(survey->seen, number) &&
			       paths->before[number] == target->tag;
		if (!follows || (paths->strength[number] != CW_STRONG && paths->strength[number] != CW_FINAL))
			continue;

		survey->next.addr = target->addr;
		set_bit(survey->seen, number);
		(void)CW_FLAT_PUSH(&survey->pending, &survey->problem, survey->next);
	}
}

static bool awaits_finalize(const struct cw_paths *paths, uint32_t number, uint64_t addr)
{
	const struct cw_root *root = paths->before[number] == CW_FROM_ROOT ? cw_table_get(&paths->roots, addr) : NULL;
	if (root)
		return root->kind == CW_ROOT_FINALIZABLE || root->kind == CW_ROOT_UNFINALIZED;
	return paths->strength[number] == CW_FINAL && paths->strength[paths->before[number]] != CW_FINAL;
}

static bool goes_on(const struct survey *survey)
{
	return !survey->problem.status && !cw_job_cancelled(survey->namer->job);
}

static void count_object(struct survey *survey, struct cw_edge_reader *reader, struct pending at)
{
	struct cw_model *model = survey->namer->model;
	const struct cw_paths *paths = survey->namer->paths;
	struct cw_object object;
	if (!cw_object_at(model, at.addr, &object, CW_IGNORE_FAULT))
		return;

	struct class_count *count = &survey->classes[object.class->index];
	if (!count->is_judged) {
		count->is_judged = true;
		count->is_entry = cw_class_field(model, object.class, CW_ENTRY_KEY) &&
				  cw_class_field(model, object.class, "value|val|v|valueReference");
	}

	/* From one entry to the next is along a bucket or a tree. To anything else is into the key or the value. */
	uint32_t number = cw_number_of(paths->numbering, at.addr);
	bool is_in_entry = at.is_in_entry || (at.follows_entry && !count->is_entry);
	add_to(&count->all, &object);
	survey->bytes_in_entries += count->is_entry || is_in_entry ? object.size : 0;
	if (count->is_entry && !is_in_entry)
		add_to(&count->as_entry, &object);
	if (awaits_finalize(paths, number, at.addr))
		add_to(&count->finalized, &object);

	survey->next = (struct pending){.is_in_entry = is_in_entry, .follows_entry = count->is_entry};
	struct cw_holder holder = {at.addr, object.class->index, number};
	for (bool is_done = !has_bit(survey->leads_on, number); !is_done && goes_on(survey);) {
		reader->targets.count = 0;
		is_done = cw_read_targets(reader, &holder, 1);
		see_targets(survey, reader->targets.items, reader->targets.count);
	}
}

static void keep_if_more_numerous(struct cw_makeup_part *best, const struct cw_makeup_part *part)
{
	if (part->count > best->count)
		*best = *part;
}

static struct cw_makeup sum_up(struct survey *survey)
{
	struct cw_makeup makeup = {.bytes_in_entries = survey->bytes_in_entries};
	for (size_t i = 0; i < cw_classes(survey->namer->model)->count; i++) {
		const struct class_count *count = &survey->classes[i];
		if (!count->all.count)
			continue;

		makeup.objects += count->all.count;
		makeup.bytes += count->all.bytes;
		if (count->all.bytes > makeup.heaviest.bytes)
			makeup.heaviest = count->all;
		if (!count->all.class->element && cw_role_of(survey->namer, count->all.class)->author > CW_BY_LIBRARY)
			keep_if_more_numerous(&makeup.own, &count->all);
		keep_if_more_numerous(&makeup.entries, &count->as_entry);
		keep_if_more_numerous(&makeup.finalized, &count->finalized);
	}
	return makeup;
}

bool cw_hoard_makeup(struct cw_namer *namer, const struct cw_hoards *hoards, const struct cw_hoard *hoard,
		     struct cw_makeup *makeup, struct cw_error *error)
{
	const struct cw_numbering *numbering = namer->paths->numbering;
	CW_SCOPED_MEMORY struct class_count *classes = cw_alloc(cw_classes(namer->model)->count, sizeof *classes);
	CW_SCOPED(cw_edge_reader_deinit) struct cw_edge_reader reader = {.edges = namer->paths->edges};
	struct survey survey = {.namer = namer, .classes = classes};
	if (!make_bitmaps(&survey, error))
		return false;

	/* It ends where another hoard begins. */
	CW_EACH (each, &hoards->list) {
		CW_EACH (hoarder, &each->hoarders) {
			set_bit(survey.seen, cw_number_of(numbering, hoarder->addr));
			if (each == hoard)
				(void)CW_FLAT_PUSH(&survey.pending, &survey.problem,
						   (struct pending){.addr = hoarder->addr});
		}
	}

	while (survey.pending.count && goes_on(&survey))
		count_object(&survey, &reader, survey.pending.items[--survey.pending.count]);
	CW_FLAT_DEINIT(&survey.pending);
	cw_flat_free(survey.seen);

	*makeup = sum_up(&survey);
	if (survey.problem.status)
		return cw_error_set(error, survey.problem.status, "%s", survey.problem.message);
	return cw_job_goes_on(namer->job, error);
}

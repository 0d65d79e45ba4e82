/* The order of the steps: two walks over the live objects, the grouping of duplicates, and then the tails. */
#include "analyses/waste/survey.h"
#include "base/flat.h"
#include "base/scope.h"
#include "model/collections.h"
#include "model/traits.h"

const char *const cw_waste_kind_names[CW_WASTE_KINDS + 1] = {
	[CW_DUPLICATE_STRINGS] = "duplicate-strings",
	[CW_DUPLICATE_ARRAYS] = "duplicate-arrays",
	[CW_EMPTY_COLLECTIONS] = "empty-collections",
	[CW_SPARSE_COLLECTIONS] = "sparse-collections",
	[CW_BOXES] = "boxes",
	[CW_ZERO_TAILS] = "zero-tails",
};

static void take(const struct cw_waste_survey *survey, uint64_t addr)
{
	uint32_t number = cw_number_of(survey->paths->numbering, addr);
	if (number != CW_NO_OBJECT)
		cw_waste_mark(survey, number, CW_MARK_TAKEN);
}

/* The boxes that valueOf() hands out cost the program nothing. */
static void plan_boxes(struct cw_waste_survey *survey)
{
	static const char *const names[] = {"Boolean", "Byte", "Character", "Short",
					    "Integer", "Long", "Float",	    "Double"};
	struct cw_model *model = survey->model;

	for (size_t i = 0; i < CW_COUNT(names); i++) {
		const struct cw_class *class =
			cw_class_named(model, cw_arena_format(&survey->arena, "java.lang.%s", names[i]));
		if (class)
			survey->plans[class->index].role = CW_PLAN_BOX;

		const char *cache_class = cw_arena_format(&survey->arena, "java.lang.%s$%sCache", names[i], names[i]);
		uint64_t cache = cw_static_get(model, cache_class, "cache", CW_IGNORE_FAULT);
		struct cw_fault fault = {0};
		for (uint64_t left = cw_array_length(model, cache, &fault); left && !cw_failed(&fault); left--)
			take(survey, cw_array_get(model, cache, left - 1, &fault));
	}
	take(survey, cw_static_get(model, "java.lang.Boolean", "TRUE", CW_IGNORE_FAULT));
	take(survey, cw_static_get(model, "java.lang.Boolean", "FALSE", CW_IGNORE_FAULT));
}

static void plan_strings(struct cw_waste_survey *survey)
{
	static const char *const names[CW_COUNT(survey->string_fields)] = {"value", "coder", "offset", "count"};
	const struct cw_class *class = cw_class_named(survey->model, "java.lang.String");
	if (!cw_class_field(survey->model, class, names[0])) {
		cw_fail(&survey->result->fault, CW_FAULT_NO_FIELD, 0, "java.lang.String.value");
		return;
	}

	survey->plans[class->index].role = CW_PLAN_STRING;
	for (size_t i = 0; i < CW_COUNT(names); i++) {
		const struct cw_java_field *field = cw_class_field(survey->model, class, names[i]);
		if (field)
			survey->string_fields[survey->string_field_count++] = field;
	}
}

static void make_plans(struct cw_waste_survey *survey)
{
	const struct cw_classes *classes = cw_classes(survey->model);
	const struct cw_tally *instances = survey->paths->numbering->inventory->by_class;
	survey->plans = cw_arena_alloc(&survey->arena, classes->count, sizeof *survey->plans);

	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		if (class->element && class->element != 'L')
			survey->plans[i].role = CW_PLAN_ARRAY;
		else if (instances[i].count && cw_class_is_collection(survey->model, class))
			survey->plans[i].role = CW_PLAN_COLLECTION;
	}
	plan_strings(survey);
	plan_boxes(survey);
	cw_waste_plan_holders(survey);
}

/* Inlined into each walk, with its step. */
CW_HOT void visit_live(const struct cw_waste_survey *survey, unsigned worker, uint32_t first,
		       const struct cw_object *objects, size_t count, void (*step)(const struct cw_waste_visit *visit))
{
	for (size_t i = 0; i < count; i++)
		if (cw_waste_is_live(survey, first + i))
			step(&(struct cw_waste_visit){.survey = survey,
						      .worker = &survey->workers[worker],
						      .object = &objects[i],
						      .number = first + i});
}

static void learn_of(const struct cw_waste_visit *visit)
{
	const struct cw_waste_plan *plan = &visit->survey->plans[visit->object->class->index];

	visit->worker->live_bytes += visit->object->size;
	if (plan->role == CW_PLAN_STRING)
		cw_waste_key_string(visit);
	if (plan->field_count)
		cw_waste_note_held(visit);
}

static void judge(const struct cw_waste_visit *visit)
{
	unsigned role = visit->survey->plans[visit->object->class->index].role;
	unsigned marks = cw_waste_marks(visit->survey, visit->number);

	if (role == CW_PLAN_ARRAY && !(marks & CW_MARK_TAKEN))
		cw_waste_key_array(visit);
	else if (role == CW_PLAN_BOX && !(marks & CW_MARK_TAKEN))
		cw_waste_tally(visit, CW_BOXES, visit->object->size);
	else if (role == CW_PLAN_COLLECTION && !(marks & CW_MARK_WRAPPED))
		cw_waste_judge_collection(visit);
}

static void learn_of_batch(void *survey, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	visit_live(survey, worker, first, objects, count, learn_of);
}

static void judge_batch(void *survey, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	visit_live(survey, worker, first, objects, count, judge);
}

/* Few objects have a tail, so they are found by their marks and not by another walk. */
static void judge_tails(void *context, unsigned worker, size_t chunk_index)
{
	const struct cw_waste_survey *survey = context;
	const struct cw_numbering *numbering = survey->paths->numbering;
	const struct cw_chunk *chunk = &numbering->inventory->chunks.items[chunk_index];
	struct cw_object array;
	struct cw_waste_visit visit = {.survey = survey, .worker = &survey->workers[worker], .object = &array};

	for (uint32_t number = chunk->first; number < chunk->first + chunk->count; number++) {
		if ((cw_waste_marks(survey, number) & (CW_MARK_HAS_TAIL | CW_MARK_COPY)) != CW_MARK_HAS_TAIL)
			continue;
		visit.number = number;
		if (cw_object_at(survey->model, cw_address_of(numbering, number), &array, &visit.worker->fault))
			cw_waste_judge_tail(&visit);
	}
}

static void gather(struct cw_waste_survey *survey)
{
	struct cw_waste *waste = survey->result;
	cw_waste_gather_tallies(survey);
	cw_waste_trim(waste);
	cw_waste_name_duplicates(survey);

	for (unsigned i = 0; i < cw_model_workers(survey->model); i++) {
		waste->live_bytes += survey->workers[i].live_bytes;
		waste->odd_collections += survey->workers[i].odd_collections;
		cw_fail_like(&waste->fault, &survey->workers[i].fault);
	}
}

static bool run_survey(struct cw_waste_survey *survey, struct cw_job *job, struct cw_error *error)
{
	const struct cw_numbering *numbering = survey->paths->numbering;
	size_t size = numbering->count * (sizeof *survey->keys + sizeof *survey->holders + sizeof *survey->marks);
	survey->keys = cw_flat_alloc(size, size, error);
	if (!survey->keys)
		return false;
	survey->holders = (_Atomic uint32_t *)(survey->keys + numbering->count);
	survey->marks = (_Atomic uint8_t *)(survey->holders + numbering->count);
	make_plans(survey);

	const struct cw_inventory *inventory = numbering->inventory;
	if (!cw_walk_numbered(inventory, learn_of_batch, survey, "reading strings", job, error))
		return false;
	cw_waste_note_roots(survey);

	if (!cw_walk_numbered(inventory, judge_batch, survey, "reading arrays and collections", job, error) ||
	    !cw_waste_find_duplicates(survey, job, error))
		return false;
	if (!cw_parallel(cw_model_workers(survey->model), inventory->chunks.count, judge_tails, survey, job))
		return cw_job_goes_on(job, error);

	gather(survey);
	return true;
}

static void survey_deinit(struct cw_waste_survey *survey)
{
	for (unsigned i = 0; i < cw_model_workers(survey->model); i++) {
		cw_table_deinit(&survey->workers[i].findings);
		cw_table_deinit(&survey->workers[i].long_keys);
		cw_arena_deinit(&survey->workers[i].arena);
	}
	free(survey->workers);
	cw_flat_free(survey->keys);
	CW_VECTOR_DEINIT(&survey->holder_names);
	cw_name_table_deinit(&survey->holders_by_name);
	cw_arena_deinit(&survey->arena);
}

static void destroy_waste(void *result)
{
	struct cw_waste *waste = result;
	CW_VECTOR_DEINIT(&waste->findings);
	cw_arena_deinit(&waste->arena);
	free(waste);
}

static void *build_waste(void *owner, struct cw_job *job, struct cw_error *error)
{
	if (!cw_model_has_values(owner)) {
		cw_error_set(error, CW_FAILED, "waste cannot be found in a dump that has no fields or values");
		return NULL;
	}
	const struct cw_paths *paths = cw_paths(owner, job, error);
	if (!paths)
		return NULL;

	struct cw_waste *waste = cw_alloc(1, sizeof *waste);
	waste->wholeness = &paths->wholeness;
	CW_SCOPED(survey_deinit) struct cw_waste_survey survey = {.model = owner, .paths = paths, .result = waste};
	survey.workers = cw_alloc(cw_model_workers(owner), sizeof *survey.workers);
	if (run_survey(&survey, job, error))
		return waste;

	destroy_waste(waste);
	return NULL;
}

const struct cw_waste *cw_waste(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_waste, destroy_waste};
	return cw_store_get(cw_model_store(model), &recipe, job, error);
}

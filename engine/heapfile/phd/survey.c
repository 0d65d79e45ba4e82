/*
 * The passes over the records. The first must run from start to end on one core. It counts, and leaves marks, from
 * which the second can list the objects on all cores, and any one be read later.
 */
#include "base/limits.h"
#include "heapfile/phd/contents.h"

enum { MARK_RECORDS = 64, MARKS_AT_ONCE = 1024 };
enum { KEPT_OUTCOME, KEPT_MARKS, KEPT_KINDS, KEPT_CLASSES };

static const char kept_name[] = "survey";

struct pass {
	const struct cw_phd *phd;
	struct cw_phd_survey *survey;
	struct cw_table kind_by_key; /* 1 more than its index */
	struct cw_job *job;
	struct cw_error *error;
};

CW_COLD size_t add_kind(struct pass *pass, uint64_t key)
{
	CW_PUSH(&pass->survey->kinds, (struct cw_phd_kind){.key = key, .least_gap = UINT64_MAX});
	cw_table_put(&pass->kind_by_key, key, (void *)(uintptr_t)pass->survey->kinds.count);
	return pass->survey->kinds.count;
}

/* Counts the records of one mark, and leaves the cursor after them. */
static void walk_mark(struct pass *pass, struct cw_phd_cursor *place, uint64_t limit, struct cw_phd_mark *mark)
{
	const struct cw_phd_bytes bytes = pass->phd->bytes;
	struct cw_phd_survey *survey = pass->survey;
	struct cw_phd_cursor cursor = *place;
	struct cw_phd_record record;
	uint64_t no_gap = 0, *last_gap = &no_gap;
	int64_t gap_bits = 0;

	uint32_t count = 0;
	for (; count < MARK_RECORDS && cursor.at < limit; count++) {
		uint64_t at = cursor.at;
		if (CW_RARELY(!cw_phd_step(&bytes, &cursor, &record)))
			break;
		gap_bits |= record.gap;
		if (CW_RARELY((uint64_t)record.gap < *last_gap))
			*last_gap = record.gap;

		if (CW_RARELY(record.shape == CW_PHD_IS_CLASS)) {
			CW_PUSH(&survey->classes, (struct cw_phd_class_place){at, cursor.addr});
			last_gap = &no_gap;
			continue;
		}

		uint64_t key = cw_phd_key(record.shape, record.class);
		size_t number = (uintptr_t)cw_table_get(&pass->kind_by_key, key);
		if (CW_RARELY(!number))
			number = add_kind(pass, key);
		struct cw_phd_kind *kind = &survey->kinds.items[number - 1];
		kind->count++;
		if (record.shape != CW_PHD_IS_INSTANCE)
			kind->array_bytes += cw_phd_array_size(&survey->outcome.layout, &record);
		last_gap = &kind->least_gap;
	}

	*mark = (struct cw_phd_mark){.cursor = *place, .count = count, .goes_back = gap_bits < 0};
	*place = cursor;
}

/* Each kind may need two classes made up for it: an array's, and its component's. */
static bool has_too_many_classes(const struct cw_phd_survey *survey)
{
	return survey->classes.count + 2 * survey->kinds.count >= CW_LIMIT_CLASSES;
}

/* Counts until `limit`, the end of the records, or damage. */
static bool walk(struct pass *pass, struct cw_phd_cursor *cursor, uint64_t limit)
{
	struct cw_phd_survey *survey = pass->survey;
	struct cw_phd_mark mark = {.count = MARK_RECORDS};
	while (mark.count == MARK_RECORDS) {
		walk_mark(pass, cursor, limit, &mark);
		if (mark.count && !CW_TRY_PUSH(&survey->marks, mark))
			return cw_error_no_memory(pass->error, "the index of the file");
		if (has_too_many_classes(survey))
			return cw_error_set(pass->error, CW_FAILED, "the file names more classes than the limit, %s",
					    cw_figure_count(CW_LIMIT_CLASSES).text);

		if (survey->marks.count % MARKS_AT_ONCE || !pass->job)
			continue;
		pass->job->done = cursor->at;
		if (!cw_job_goes_on(pass->job, pass->error))
			return false;
	}
	survey->outcome.end = cursor->at;
	return true;
}

/* A transfer in blocks may have padded the file. */
bool cw_phd_is_end(const struct cw_phd_bytes *bytes, uint64_t at)
{
	if (at >= bytes->size || bytes->start[at] != CW_PHD_END)
		return false;
	for (at++; at < bytes->size; at++)
		if (bytes->start[at])
			return false;
	return true;
}

static void clear_survey(struct cw_phd_survey *survey)
{
	CW_VECTOR_DEINIT(&survey->marks);
	CW_VECTOR_DEINIT(&survey->kinds);
	CW_VECTOR_DEINIT(&survey->classes);
}

/* The objects cannot be put right, since nothing says where they slipped. The classes, which come last, can. */
static bool walk_with_slip(struct pass *pass, uint64_t slip)
{
	struct cw_phd_survey *survey = pass->survey;
	uint64_t first_class = survey->classes.items[0].at;
	clear_survey(survey);
	cw_table_deinit(&pass->kind_by_key);
	pass->kind_by_key = (struct cw_table){0};
	survey->outcome.has_slipped = true;

	struct cw_phd_cursor cursor = {.at = pass->phd->first_record};
	if (!walk(pass, &cursor, first_class))
		return false;
	cursor.addr += slip;
	return walk(pass, &cursor, UINT64_MAX);
}

static bool walk_file(struct pass *pass)
{
	const struct cw_phd_bytes *bytes = &pass->phd->bytes;
	struct cw_phd_survey *survey = pass->survey;
	struct cw_phd_cursor cursor = {.at = pass->phd->first_record};
	cw_job_stage(pass->job, "counting objects", bytes->size);
	if (!walk(pass, &cursor, UINT64_MAX))
		return false;

	uint64_t slip = 0, stop = cursor.at;
	if (cw_phd_find_slip(bytes, survey->classes.items, survey->classes.count, &slip) && slip)
		return walk_with_slip(pass, slip);
	if (cw_phd_is_end(bytes, stop) || !cw_phd_resume(bytes, &survey->outcome.layout, stop, &cursor, pass->job))
		return cw_job_goes_on(pass->job, pass->error);

	survey->outcome.lost_from = stop;
	survey->outcome.lost_to = cursor.at;
	return walk(pass, &cursor, UINT64_MAX);
}

static bool take_survey(struct cw_heap_file *file, struct cw_phd_survey *survey, struct cw_job *job,
			struct cw_error *error)
{
	struct cw_kept_index kept = {0};
	if (cw_index_cache_load(file->cache, kept_name, &kept)) {
		survey->outcome = *(const struct cw_phd_outcome *)kept.arrays[KEPT_OUTCOME].items;
		CW_COPY_KEPT(&survey->marks, kept.arrays[KEPT_MARKS]);
		CW_COPY_KEPT(&survey->kinds, kept.arrays[KEPT_KINDS]);
		CW_COPY_KEPT(&survey->classes, kept.arrays[KEPT_CLASSES]);
		cw_kept_index_deinit(&kept);
		return true;
	}

	struct pass pass = {.phd = file->state, .survey = survey, .job = job, .error = error};
	survey->outcome.layout = file->chosen_layout.header ? file->chosen_layout : cw_phd_infer_layout(pass.phd);
	bool is_done = walk_file(&pass);
	cw_table_deinit(&pass.kind_by_key);
	if (!is_done)
		return false;

	kept.arrays[KEPT_OUTCOME] = (struct cw_kept_array){&survey->outcome, sizeof survey->outcome};
	kept.arrays[KEPT_MARKS] = CW_KEPT_VECTOR(&survey->marks);
	kept.arrays[KEPT_KINDS] = CW_KEPT_VECTOR(&survey->kinds);
	kept.arrays[KEPT_CLASSES] = CW_KEPT_VECTOR(&survey->classes);
	cw_index_cache_keep(file->cache, kept_name, &kept);
	return true;
}

static void destroy_survey(void *survey)
{
	clear_survey(survey);
	free(survey);
}

static void *build_survey(void *owner, struct cw_job *job, struct cw_error *error)
{
	const struct cw_model *model = owner;
	struct cw_phd_survey *survey = cw_alloc(1, sizeof *survey);
	if (!take_survey(model->state, survey, job, error)) {
		destroy_survey(survey);
		return NULL;
	}
	cw_phd_of(model)->survey = survey;
	return survey;
}

const struct cw_phd_survey *cw_phd_survey(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_survey, destroy_survey};
	return cw_store_get(model->store, &recipe, job, error);
}

static void note_loss(struct cw_damage_log *damage, uint64_t from, uint64_t to, const char *what)
{
	cw_damage_add(damage, (struct cw_damage){.where = "heap",
						 .fault = {CW_FAULT_CORRUPT, CW_FILE_BASE + from, what},
						 .low = CW_FILE_BASE + from,
						 .skipped = to - from});
}

void cw_phd_note_damage(const struct cw_phd *phd, struct cw_damage_log *damage)
{
	const struct cw_phd_outcome *outcome = &phd->survey->outcome;
	if (outcome->has_slipped)
		note_loss(damage, phd->first_record, phd->first_record,
			  "a record is damaged, and the addresses of all objects after it are wrong");
	if (outcome->lost_to)
		note_loss(damage, outcome->lost_from, outcome->lost_to, "no sound record starts here");
	if (!cw_phd_is_end(&phd->bytes, outcome->end))
		note_loss(damage, outcome->end, phd->bytes.size, "the file is cut off or damaged from here on");
}

const struct cw_phd_mark *cw_phd_mark_before(const struct cw_phd_survey *survey, uint64_t at)
{
	size_t after = CW_FIRST_ABOVE(survey->marks.items, survey->marks.count, cursor.at, at);
	return after ? &survey->marks.items[after - 1] : NULL;
}

struct listing {
	const struct cw_phd *phd;
	uint64_t *names, *offsets;
	uint64_t *firsts; /* by piece: where its objects go in those two */
	struct cw_job *job;
};

static void list_piece(void *context, unsigned worker, size_t piece)
{
	(void)worker;
	const struct listing *listing = context;
	const struct cw_phd_bytes bytes = listing->phd->bytes;
	const struct cw_phd_survey *survey = listing->phd->survey;
	uint64_t *name = listing->names + listing->firsts[piece], *offset = listing->offsets + listing->firsts[piece];

	for (size_t i = piece * MARKS_AT_ONCE; i < CW_MIN((piece + 1) * MARKS_AT_ONCE, survey->marks.count); i++) {
		struct cw_phd_cursor cursor = survey->marks.items[i].cursor;
		for (uint32_t left = survey->marks.items[i].count; left; left--) {
			struct cw_phd_record record;
			*offset++ = cursor.at;
			cw_phd_step(&bytes, &cursor, &record);
			*name++ = cursor.addr;
		}
	}
	cw_job_advance(listing->job, 1);
}

bool cw_phd_list(struct cw_heap_file *file, uint64_t *names, uint64_t *offsets, struct cw_job *job)
{
	const struct cw_phd *phd = file->state;
	size_t pieces = phd->survey->marks.count / MARKS_AT_ONCE + 1;
	struct listing listing = {.phd = phd,
				  .names = names,
				  .offsets = offsets,
				  .firsts = cw_alloc(pieces, sizeof(uint64_t)),
				  .job = job};

	uint64_t count = 0;
	for (size_t i = 0; i < phd->survey->marks.count; i++) {
		if (i % MARKS_AT_ONCE == 0)
			listing.firsts[i / MARKS_AT_ONCE] = count;
		count += phd->survey->marks.items[i].count;
	}

	cw_job_stage(job, "indexing objects", pieces);
	bool is_done = cw_parallel(file->model->workers, pieces, list_piece, &listing, job);
	free(listing.firsts);
	return is_done;
}

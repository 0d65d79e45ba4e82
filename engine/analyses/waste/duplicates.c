/* Objects with equal keys. Those have 64 bits, so contents are never compared: a false match is too unlikely. */
#include "analyses/waste/survey.h"
#include "base/flat.h"
#include "base/scope.h"

/* A slot of the table is free, or has the number after that of a key's first object, or a group's index. */
#define IS_GROUP UINT32_C(0x80000000)
enum { NUMBERS_AT_ONCE = 1 << 16, LOOK_AHEAD = 16 };

struct group {
	uint32_t first, count;
	uint32_t arrays; /* that its strings have between them */
};

struct grouping {
	const struct cw_waste_survey *survey;
	uint32_t *slots;
	uint64_t mask;
	CW_VECTOR(struct group) groups;
};

static void grouping_deinit(struct grouping *grouping)
{
	cw_flat_free(grouping->slots);
	CW_VECTOR_DEINIT(&grouping->groups);
}

/* A key's lowest bit is not random. */
static uint64_t home_of(const struct grouping *grouping, uint64_t key)
{
	return key >> 1 & grouping->mask;
}

static uint32_t first_in(const struct grouping *grouping, uint32_t slot)
{
	return slot & IS_GROUP ? grouping->groups.items[slot & ~IS_GROUP].first : slot - 1;
}

static void join(const struct cw_waste_survey *survey, struct group *group, uint32_t number)
{
	unsigned marks = cw_waste_marks(survey, number);

	group->count++;
	group->arrays += (marks & CW_MARK_OWNS_ARRAY) != 0;
	if (marks & CW_MARK_HAS_TAIL && number != group->first)
		cw_waste_mark(survey, number, CW_MARK_COPY);
}

/* False if there is no memory. */
static bool add_object(struct grouping *grouping, uint32_t number)
{
	const uint64_t *keys = grouping->survey->keys;
	uint64_t at = home_of(grouping, keys[number]);
	while (grouping->slots[at] && keys[first_in(grouping, grouping->slots[at])] != keys[number])
		at = (at + 1) & grouping->mask;

	uint32_t *slot = &grouping->slots[at];
	if (!*slot) {
		*slot = number + 1;
		return true;
	}

	if (!(*slot & IS_GROUP)) {
		struct group group = {.first = *slot - 1};
		join(grouping->survey, &group, group.first);
		*slot = IS_GROUP | grouping->groups.count;
		if (!CW_TRY_PUSH(&grouping->groups, group))
			return false;
	}
	join(grouping->survey, &grouping->groups.items[*slot & ~IS_GROUP], number);
	return true;
}

static void offer_group(struct cw_waste_survey *survey, const struct group *group)
{
	struct cw_fault *fault = &survey->workers[0].fault;
	struct cw_object first, array;
	if (!cw_object_at(survey->model, cw_address_of(survey->paths->numbering, group->first), &first, fault))
		return;

	struct cw_waste_finding finding = {
		.kind = first.class->element ? CW_DUPLICATE_ARRAYS : CW_DUPLICATE_STRINGS,
		.class = first.class,
		.count = group->count,
		.wasted = (group->count - 1) * first.size,
		.example = first.addr,
	};
	if (group->arrays > 1) {
		uint64_t value = cw_field_value(survey->model, first.addr, survey->string_fields[0], fault);
		if (cw_object_at(survey->model, value, &array, fault))
			finding.wasted += (group->arrays - 1) * array.size;
	}
	cw_waste_offer(survey->result, finding);
}

bool cw_waste_find_duplicates(struct cw_waste_survey *survey, struct cw_job *job, struct cw_error *error)
{
	const uint64_t *keys = survey->keys;
	uint32_t count = survey->paths->numbering->count;
	uint64_t key_count = 0;
	for (uint32_t number = 0; number < count; number++) {
		if (number % NUMBERS_AT_ONCE == 0 && !cw_job_goes_on(job, error))
			return false;
		key_count += keys[number] != 0;
	}

	/* At most half full. */
	uint64_t slot_count = 2;
	while (slot_count < 2 * key_count)
		slot_count *= 2;
	CW_SCOPED(grouping_deinit) struct grouping grouping = {.survey = survey, .mask = slot_count - 1};
	grouping.slots = cw_flat_alloc(slot_count * sizeof *grouping.slots, slot_count * sizeof *grouping.slots, error);
	if (!grouping.slots)
		return false;

	cw_job_stage(job, "grouping duplicates", count / NUMBERS_AT_ONCE + 1);
	for (uint32_t number = 0; number < count; number++) {
		if (number % NUMBERS_AT_ONCE == 0) {
			cw_job_advance(job, 1);
			if (!cw_job_goes_on(job, error))
				return false;
		}
		if (count - number > LOOK_AHEAD)
			__builtin_prefetch(&grouping.slots[home_of(&grouping, keys[number + LOOK_AHEAD])]);
		if (keys[number] && !add_object(&grouping, number))
			return cw_error_no_memory(error, "so many duplicates");
	}

	CW_EACH (group, &grouping.groups)
		if (!cw_job_cancelled(job))
			offer_group(survey, group);
	return cw_job_goes_on(job, error);
}

/* How many of one finding's objects each holder has. */
struct poll {
	struct cw_waste_finding *finding;
	struct cw_table votes; /* by holder + 1 */
	uint32_t leader, leading_votes;
};

static void vote(struct poll *poll, uint32_t holder, struct cw_arena *arena)
{
	uint32_t *votes = cw_table_get(&poll->votes, holder + UINT64_C(1));
	if (!votes) {
		votes = cw_arena_alloc(arena, 1, sizeof *votes);
		cw_table_put(&poll->votes, holder + UINT64_C(1), votes);
	}

	if (++*votes > poll->leading_votes) {
		poll->leader = holder;
		poll->leading_votes = *votes;
	}
}

void cw_waste_name_duplicates(struct cw_waste_survey *survey)
{
	const struct cw_numbering *numbering = survey->paths->numbering;
	CW_SCOPED(cw_table_deinit) struct cw_table polls = {0}; /* by key */

	CW_EACH (finding, &survey->result->findings)
		if (cw_is_duplication(finding->kind))
			cw_table_put(&polls, survey->keys[cw_number_of(numbering, finding->example)],
				     cw_arena_clone(&survey->arena, &(struct poll){.finding = finding}, 1,
						    sizeof(struct poll)));

	for (uint32_t number = 0; number < numbering->count; number++) {
		struct poll *poll = survey->keys[number] ? cw_table_get(&polls, survey->keys[number]) : NULL;
		if (poll)
			vote(poll, cw_waste_holder_of(survey, number), &survey->arena);
	}

	for (size_t i = 0; i < polls.capacity; i++) {
		struct poll *poll = polls.entries[i].value;
		if (!poll)
			continue;
		poll->finding->held_by =
			cw_arena_copy(&survey->result->arena, survey->holder_names.items[poll->leader]);
		cw_table_deinit(&poll->votes);
	}
}

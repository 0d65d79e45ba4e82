/* What the steps of the search for waste share. waste.c has their order. */
#ifndef CW_ANALYSES_WASTE_SURVEY_H
#define CW_ANALYSES_WASTE_SURVEY_H

#include <string.h>

#include "analyses/graph/paths.h"
#include "analyses/waste/waste.h"

/* What is learnt of an object. Two threads may set those of one object at once. */
enum cw_waste_mark {
	CW_MARK_TAKEN = 1 << 0,	     /* a String's array, or a cached box: not to be judged by itself */
	CW_MARK_OWNS_ARRAY = 1 << 1, /* the one String that its array is counted with */
	CW_MARK_WRAPPED = 1 << 2,    /* it is in a field of a collection of the libraries */
	CW_MARK_HAS_TAIL = 1 << 3,
	CW_MARK_COPY = 1 << 4, /* equal to an object before it */
};

/* What to do with the instances of a class. */
struct cw_waste_plan {
	enum { CW_PLAN_NONE, CW_PLAN_STRING, CW_PLAN_ARRAY, CW_PLAN_BOX, CW_PLAN_COLLECTION } role;
	bool is_library_collection;

	/* The reference fields that tell a holder: each one's, or 0 if that is to be sought further up. */
	const struct cw_java_field **fields;
	uint32_t *holders;
	uint32_t field_count;
};

enum { CW_WASTE_PIECE = 1 << 15 };

/* One thread's state. */
struct cw_waste_worker {
	struct cw_table findings;  /* by kind, class and holder */
	struct cw_table long_keys; /* of the long arrays of strings, by address */
	struct cw_arena arena;
	uint64_t live_bytes, odd_collections;
	struct cw_fault fault;
	struct cw_read_hint hint;
	uint64_t piece[CW_WASTE_PIECE / sizeof(uint64_t)];
};

struct cw_waste_survey {
	struct cw_model *model;
	const struct cw_paths *paths;
	struct cw_waste *result;
	struct cw_waste_plan *plans; /* by cw_class.index */
	struct cw_waste_worker *workers;
	struct cw_arena arena;

	/* A String's `value`, and then whatever else decides what it says. */
	const struct cw_java_field *string_fields[4];
	size_t string_field_count;

	/* By number. */
	uint64_t *keys; /* a hash of what may have duplicates; else 0 */
	_Atomic uint32_t *holders;
	_Atomic uint8_t *marks;

	CW_VECTOR(const char *) holder_names; /* holder 0 is none */
	struct cw_name_table holders_by_name;
};

static inline bool cw_waste_is_live(const struct cw_waste_survey *survey, uint32_t number)
{
	return cw_is_reached(survey->paths, number) && cw_keeps_alive(survey->paths->strength[number]);
}

static inline unsigned cw_waste_marks(const struct cw_waste_survey *survey, uint32_t number)
{
	return atomic_load_explicit(&survey->marks[number], memory_order_relaxed);
}

/* Returns the marks that it had. */
static inline unsigned cw_waste_mark(const struct cw_waste_survey *survey, uint32_t number, enum cw_waste_mark mark)
{
	return atomic_fetch_or_explicit(&survey->marks[number], mark, memory_order_relaxed);
}

/* An object being looked at, and by whom. */
struct cw_waste_visit {
	const struct cw_waste_survey *survey;
	struct cw_waste_worker *worker;
	const struct cw_object *object;
	uint32_t number;
};

/* tallies.c: adds the object to the finding for its class and holder; and gathers those of all workers. */
void cw_waste_tally(const struct cw_waste_visit *visit, enum cw_waste_kind kind, uint64_t wasted);
void cw_waste_gather_tallies(struct cw_waste_survey *survey);
/* Adds a finding to the totals, and to the list if it may be among the largest. */
void cw_waste_offer(struct cw_waste *waste, struct cw_waste_finding finding);
/* Leaves only the largest of each kind. */
void cw_waste_trim(struct cw_waste *waste);

/* holders.c. The first fills in the plans' fields, and notes what classes and loaders hold. Roots come last. */
void cw_waste_plan_holders(struct cw_waste_survey *survey);
void cw_waste_note_held(const struct cw_waste_visit *visit);
void cw_waste_note_roots(struct cw_waste_survey *survey);
/* Of a live object, after those three. An index into `holder_names`. */
uint32_t cw_waste_holder_of(const struct cw_waste_survey *survey, uint32_t number);

/* contents.c. Strings come first, since they take their arrays; and tails last, since copies have none. */
void cw_waste_key_string(const struct cw_waste_visit *visit);
void cw_waste_key_array(const struct cw_waste_visit *visit);
void cw_waste_judge_tail(const struct cw_waste_visit *visit);

/* collections.c */
void cw_waste_judge_collection(const struct cw_waste_visit *visit);

/* duplicates.c. The first offers a finding for each key that repeats; the second names the holders of those kept. */
bool cw_waste_find_duplicates(struct cw_waste_survey *survey, struct cw_job *job, struct cw_error *error);
void cw_waste_name_duplicates(struct cw_waste_survey *survey);

#endif

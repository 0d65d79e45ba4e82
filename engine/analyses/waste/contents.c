/* What strings and arrays of primitives hold: a key by which equal ones meet, and the zeros at their ends. */
#include <xxhash.h>

#include "analyses/waste/survey.h"

/* Fewer zeros than this are likely to be data. */
enum { SHORTEST_TAIL = 32, ALIGNMENT = 8 };

struct contents {
	uint64_t key;  /* never 0 */
	uint64_t size; /* in bytes */
	uint64_t used; /* up to the last byte that is not zero */
};

static size_t without_zeros(const uint64_t *piece, size_t size)
{
	const uint8_t *bytes = (const uint8_t *)piece;

	while (size % sizeof *piece && !bytes[size - 1])
		size--;
	while (size && size % sizeof *piece == 0 && !piece[size / sizeof *piece - 1])
		size -= sizeof *piece;
	while (size && !bytes[size - 1])
		size--;
	return size;
}

/* False, with the worker's fault set, if not all of it can be read. */
static bool read_contents(const struct cw_waste_visit *visit, const struct cw_object *array, uint64_t seed,
			  struct contents *contents)
{
	struct cw_waste_worker *worker = visit->worker;
	unsigned element_size = cw_element_size(array->class->element);
	size_t most = CW_WASTE_PIECE / element_size;
	struct cw_fault fault = {0};
	*contents = (struct contents){.key = seed};

	for (size_t count = most; count == most;) {
		count = cw_read_elements(visit->survey->model, &worker->hint, array, contents->size / element_size,
					 most, worker->piece, &fault);
		size_t size = count * element_size, used = without_zeros(worker->piece, size);
		if (used)
			contents->used = contents->size + used;
		contents->size += size;

		/* Zeros add nothing that their count does not say. */
		const uint64_t parts[] = {contents->key, size, XXH3_64bits(worker->piece, used)};
		contents->key = XXH3_64bits(parts, sizeof parts);
	}

	contents->key += !contents->key;
	return !cw_failed(&fault) || cw_fail_like(&worker->fault, &fault);
}

/* Any number of strings may share one array, so a long one is read only once by each thread. 0 on a fault. */
static uint64_t key_of_shared(const struct cw_waste_visit *visit, const struct cw_object *array)
{
	struct cw_waste_worker *worker = visit->worker;
	bool is_long = array->size > CW_WASTE_PIECE;
	const uint64_t *known = is_long ? cw_table_get(&worker->long_keys, array->addr) : NULL;
	if (known)
		return *known;

	struct contents contents;
	if (!read_contents(visit, array, 0, &contents))
		return 0;
	if (is_long)
		cw_table_put(&worker->long_keys, array->addr,
			     cw_arena_clone(&worker->arena, &contents.key, 1, sizeof contents.key));
	return contents.key;
}

void cw_waste_key_string(const struct cw_waste_visit *visit)
{
	const struct cw_waste_survey *survey = visit->survey;
	struct cw_waste_worker *worker = visit->worker;
	uint64_t values[CW_COUNT(survey->string_fields)];
	cw_read_fields(survey->model, &worker->hint, visit->object->addr, survey->string_fields,
		       survey->string_field_count, values, &worker->fault);

	/* One that is being made has no array yet. */
	uint32_t number = cw_number_of(survey->paths->numbering, values[0]);
	struct cw_object array;
	if (number == CW_NO_OBJECT || !cw_object_at(survey->model, values[0], &array, &worker->fault))
		return;
	if (survey->plans[array.class->index].role != CW_PLAN_ARRAY)
		return;

	if (!(cw_waste_mark(survey, number, CW_MARK_TAKEN) & CW_MARK_TAKEN))
		cw_waste_mark(survey, visit->number, CW_MARK_OWNS_ARRAY);

	uint64_t array_key = key_of_shared(visit, &array);
	if (array_key) {
		values[0] = array_key;
		survey->keys[visit->number] = XXH3_64bits(values, survey->string_field_count * sizeof *values) | 1;
	}
}

static uint64_t tail_of(const struct contents *contents)
{
	uint64_t kept = CW_ALIGN_UP(contents->used, ALIGNMENT);
	uint64_t tail = contents->size > kept ? (contents->size - kept) / ALIGNMENT * ALIGNMENT : 0;
	return tail >= SHORTEST_TAIL ? tail : 0;
}

/* HotSpot locks an empty int[] while it initialises a class, and keeps it in a field of the Class or beside its
 * statics. */
static bool is_class_lock(const struct cw_waste_visit *visit)
{
	const char *holder = visit->survey->holder_names.items[cw_waste_holder_of(visit->survey, visit->number)];
	return cw_starts_with(holder, "java.lang.Class.") || strstr(holder, "init_lock");
}

/* A buffer that was never written to is unused, not a duplicate of every other. */
void cw_waste_key_array(const struct cw_waste_visit *visit)
{
	struct contents contents;
	if (!read_contents(visit, visit->object, visit->object->class->element, &contents))
		return;
	if (!contents.size && is_class_lock(visit))
		return;

	uint64_t tail = tail_of(&contents);
	if (tail && !contents.used) {
		cw_waste_tally(visit, CW_ZERO_TAILS, tail);
		return;
	}

	visit->survey->keys[visit->number] = contents.key;
	if (tail)
		cw_waste_mark(visit->survey, visit->number, CW_MARK_HAS_TAIL);
}

void cw_waste_judge_tail(const struct cw_waste_visit *visit)
{
	struct contents contents;
	if (read_contents(visit, visit->object, 0, &contents))
		cw_waste_tally(visit, CW_ZERO_TAILS, tail_of(&contents));
}

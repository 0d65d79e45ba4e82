#include "analyses/holders/loads.h"

#include <string.h>

#include "base/flat.h"

/* Until the heaviest are chosen, their array counts the objects after each one that have yet to add their loads. */
#define IS_APART UINT32_C(0x80000000)
#define IS_DONE UINT32_C(0x7fffffff)

enum { BYTES_PER_OBJECT = 10, CHECK_EVERY = 1 << 16 };

struct weighing {
	struct cw_loads *loads;
	const struct cw_class *thread_local_entry;
};

static bool counts(const struct cw_paths *paths, uint32_t number)
{
	return cw_is_reached(paths, number) &&
	       (paths->strength[number] == CW_STRONG || paths->strength[number] == CW_FINAL);
}

static void note_sizes(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	(void)worker;
	const struct weighing *weighing = context;
	struct cw_loads *loads = weighing->loads;
	for (size_t i = 0; i < count; i++) {
		if (!counts(loads->paths, first + i))
			continue;
		cw_size_set(loads->bytes, first + i, objects[i].size);
		if (objects[i].class == weighing->thread_local_entry)
			loads->heaviest[first + i] = IS_APART;
	}
}

static void set_threads_apart(struct cw_loads *loads)
{
	CW_EACH (thread, &cw_threads_so_far(loads->paths->edges->model)->list) {
		uint32_t number = cw_number_of(loads->paths->numbering, thread->object);
		if (counts(loads->paths, number))
			loads->heaviest[number] = IS_APART;
	}
}

/* The object that takes its load; CW_NO_OBJECT if none does. */
static uint32_t bearer_of(const struct cw_loads *loads, uint32_t number)
{
	uint32_t before = loads->paths->before[number];
	return before >= CW_FROM_ROOT || loads->heaviest[number] & IS_APART ? CW_NO_OBJECT : before;
}

static bool goes_on(uint32_t step, const struct cw_job *job)
{
	return step % CHECK_EVERY || !cw_job_cancelled(job);
}

static void count_borne(struct cw_loads *loads, struct cw_job *job)
{
	for (uint32_t number = 0; number < loads->paths->numbering->count && goes_on(number, job); number++) {
		loads->total += cw_size_at(loads->bytes, number);
		uint32_t bearer = bearer_of(loads, number);
		if (bearer != CW_NO_OBJECT)
			loads->heaviest[bearer]++;
		else if (loads->heaviest[number] & IS_APART && loads->paths->before[number] != CW_FROM_ROOT)
			CW_PUSH(&loads->apart, number);
	}
}

/* From the ends of the paths upwards: an object passes its load on when the last of those after it has. */
static void add_up(struct cw_loads *loads, struct cw_job *job)
{
	uint32_t *waiting = loads->heaviest, steps = 0;
	for (uint32_t first = 0; first < loads->paths->numbering->count && goes_on(first, job); first++) {
		for (uint32_t number = first; !waiting[number];) {
			if (!goes_on(++steps, job))
				return;
			uint32_t bearer = bearer_of(loads, number);
			waiting[number] = IS_DONE;
			if (bearer == CW_NO_OBJECT)
				break;
			cw_size_add(loads->bytes, bearer, cw_size_at(loads->bytes, number));
			waiting[bearer]--;
			number = bearer;
		}
	}
}

static void choose_heaviest(struct cw_loads *loads, struct cw_job *job)
{
	uint32_t count = loads->paths->numbering->count;
	for (uint32_t first = 0; first < count && goes_on(first, job); first += CHECK_EVERY)
		memset(loads->heaviest + first, 0xff, CW_MIN(count - first, CHECK_EVERY) * sizeof *loads->heaviest);

	size_t next_apart = 0;
	for (uint32_t number = 0; number < count && goes_on(number, job); number++) {
		bool is_apart = next_apart < loads->apart.count && loads->apart.items[next_apart] == number;
		uint32_t before = loads->paths->before[number];
		uint64_t bytes = cw_size_at(loads->bytes, number);
		next_apart += is_apart;
		if (is_apart || before >= CW_FROM_ROOT || !bytes)
			continue;

		uint32_t rival = loads->heaviest[before];
		if (rival == CW_NO_OBJECT || bytes > cw_size_at(loads->bytes, rival))
			loads->heaviest[before] = number;
	}
}

bool cw_loads_init(struct cw_loads *loads, const struct cw_paths *paths, struct cw_job *job, struct cw_error *error)
{
	uint64_t count = paths->numbering->count, whole_job = BYTES_PER_OBJECT * count;
	*loads = (struct cw_loads){.paths = paths};
	if (cw_sizes_init(&loads->bytes, count, paths->numbering->inventory->total.bytes, whole_job, error))
		loads->heaviest = cw_flat_alloc(count * sizeof *loads->heaviest, whole_job, error);
	if (!loads->heaviest)
		return false;

	struct weighing weighing = {loads,
				    cw_class_named(paths->edges->model, "java.lang.ThreadLocal$ThreadLocalMap$Entry")};
	if (!cw_walk_numbered(paths->numbering->inventory, note_sizes, &weighing, "weighing paths", job, error))
		return false;

	set_threads_apart(loads);
	count_borne(loads, job);
	add_up(loads, job);
	choose_heaviest(loads, job);
	return cw_job_goes_on(job, error);
}

void cw_loads_deinit(struct cw_loads *loads)
{
	cw_sizes_deinit(&loads->bytes);
	cw_flat_free(loads->heaviest);
	CW_VECTOR_DEINIT(&loads->apart);
}

#include "analyses/graph/sharers.h"

#include <string.h>

struct search {
	const struct cw_paths *paths;
	struct cw_sharers *each;
	size_t count;
	uint64_t low, span; /* of their addresses */
	pthread_mutex_t lock;
	struct cw_job *job;
};

static void add_sharer(struct cw_sharers *sharers, uint32_t number)
{
	size_t place = sharers->count;
	while (place && sharers->numbers[place - 1] > number)
		place--;
	if (place == CW_MOST_SHARERS || (place && sharers->numbers[place - 1] == number))
		return;

	sharers->count = CW_MIN(sharers->count + 1, CW_MOST_SHARERS);
	memmove(sharers->numbers + place + 1, sharers->numbers + place, (sharers->count - 1 - place) * sizeof number);
	sharers->numbers[place] = number;
}

/* A target's tag is its holder's number. */
static void look_at(struct search *search, const struct cw_target *target)
{
	const struct cw_paths *paths = search->paths;
	for (struct cw_sharers *sharers = search->each; sharers < search->each + search->count; sharers++) {
		if (sharers->addr != target->addr || target->strength != CW_STRONG ||
		    paths->strength[target->tag] > paths->strength[cw_number_of(paths->numbering, target->addr)])
			continue;
		pthread_mutex_lock(&search->lock);
		add_sharer(sharers, target->tag);
		pthread_mutex_unlock(&search->lock);
	}
}

static void read_objects(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	enum { HOLDERS_AT_ONCE = 256 };
	(void)worker;
	struct search *search = context;
	const uint64_t low = search->low, span = search->span;
	struct cw_edge_reader reader = {.edges = search->paths->edges};

	for (size_t i = 0; i < count;) {
		struct cw_holder holders[HOLDERS_AT_ONCE];
		size_t found = 0;
		for (; i < count && found < HOLDERS_AT_ONCE; i++) {
			holders[found] = (struct cw_holder){objects[i].addr, objects[i].class->index, first + i};
			found += cw_is_reached(search->paths, first + i) &&
				 cw_plan_has_edges(&reader.edges->plans[objects[i].class->index]);
		}

		for (size_t done = 0; done < found && !cw_job_cancelled(search->job);) {
			reader.targets.count = 0;
			done += cw_read_targets(&reader, holders + done, found - done);
			CW_EACH (target, &reader.targets)
				if (CW_RARELY(target->addr - low <= span))
					look_at(search, target);
		}
	}
	cw_edge_reader_deinit(&reader);
}

bool cw_find_sharers(const struct cw_paths *paths, struct cw_sharers *each, size_t count, struct cw_job *job,
		     struct cw_error *error)
{
	uint64_t low = UINT64_MAX, high = 0;
	for (size_t i = 0; i < count; i++) {
		low = each[i].addr ? CW_MIN(low, each[i].addr) : low;
		high = CW_MAX(high, each[i].addr);
	}

	struct search search = {paths, each, count, low, high - low, PTHREAD_MUTEX_INITIALIZER, job};
	return !high || cw_walk_numbered(paths->numbering->inventory, read_objects, &search,
					 "looking for other holders", job, error);
}

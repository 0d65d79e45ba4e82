#include "base/store.h"

#include <pthread.h>
#include <time.h>

#include "base/alloc.h"

enum { NANOSECONDS = 1000000000, NAP_NANOSECONDS = NANOSECONDS / 50, BUCKET_BITS = 8 };

struct entry {
	const struct cw_recipe *recipe;
	struct entry *older;	       /* in its bucket */
	struct entry *finished_before; /* in the order built, so that a result outlives those made from it */
	_Atomic(void *) result;
	bool is_building;
	struct cw_job *builder_job;
};

struct cw_store {
	void *owner;
	_Atomic(struct entry *) buckets[1 << BUCKET_BITS]; /* some results are asked for once for each object */
	struct entry *last_finished;
	pthread_mutex_t lock;
	pthread_cond_t changed;
};

struct cw_store *cw_store_create(void *owner)
{
	struct cw_store *store = cw_alloc(1, sizeof *store);
	store->owner = owner;
	pthread_mutex_init(&store->lock, NULL);
	pthread_cond_init(&store->changed, NULL);
	return store;
}

void cw_store_destroy(struct cw_store *store)
{
	if (!store)
		return;
	for (struct entry *entry = store->last_finished; entry; entry = entry->finished_before)
		if (entry->recipe->destroy)
			entry->recipe->destroy(entry->result);

	for (size_t i = 0; i < CW_COUNT(store->buckets); i++) {
		for (struct entry *entry = store->buckets[i], *older; entry; entry = older) {
			older = entry->older;
			free(entry);
		}
	}

	pthread_cond_destroy(&store->changed);
	pthread_mutex_destroy(&store->lock);
	free(store);
}

CW_HOT _Atomic(struct entry *) *bucket_of(struct cw_store *store, const struct cw_recipe *recipe)
{
	return &store->buckets[(uintptr_t)recipe * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS)];
}

CW_HOT struct entry *find_entry(struct cw_store *store, const struct cw_recipe *recipe)
{
	struct entry *entry = *bucket_of(store, recipe);
	while (entry && entry->recipe != recipe)
		entry = entry->older;
	return entry;
}

void *cw_store_peek(struct cw_store *store, const struct cw_recipe *recipe)
{
	struct entry *entry = find_entry(store, recipe);
	return entry ? entry->result : NULL;
}

/* Wakes now and then to pass on the builder's progress, and so that the caller can see its own cancellation. */
static void wait_a_little(struct cw_store *store, const struct entry *entry, struct cw_job *job)
{
	if (job && entry->builder_job && entry->builder_job != job) {
		job->total = entry->builder_job->total;
		job->done = entry->builder_job->done;
		job->stage = entry->builder_job->stage;
	}

	struct timespec until;
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_nsec += NAP_NANOSECONDS;
	until.tv_sec += until.tv_nsec / NANOSECONDS;
	until.tv_nsec %= NANOSECONDS;
	pthread_cond_timedwait(&store->changed, &store->lock, &until);
}

/* Called with the lock held, which it gives up while it works. */
static void build(struct cw_store *store, struct entry *entry, struct cw_job *job, struct cw_error *error)
{
	entry->is_building = true;
	entry->builder_job = job;
	pthread_mutex_unlock(&store->lock);

	struct cw_error failure = {.status = CW_FAILED};
	void *result = entry->recipe->build(store->owner, job, &failure);
	if (!result && cw_job_goes_on(job, error) && error)
		*error = failure;

	pthread_mutex_lock(&store->lock);
	entry->is_building = false;
	entry->builder_job = NULL;
	if (result) {
		entry->finished_before = store->last_finished;
		store->last_finished = entry;
		entry->result = result;
	}
	pthread_cond_broadcast(&store->changed);
}

CW_COLD void *build_or_await(struct cw_store *store, const struct cw_recipe *recipe, struct cw_job *job,
			     struct cw_error *error)
{
	pthread_mutex_lock(&store->lock);
	struct entry *entry = find_entry(store, recipe);
	if (!entry) {
		entry = cw_alloc(1, sizeof *entry);
		entry->recipe = recipe;
		entry->older = *bucket_of(store, recipe);
		*bucket_of(store, recipe) = entry;
	}

	while (entry->is_building && cw_job_goes_on(job, error))
		wait_a_little(store, entry, job);
	if (!entry->result && cw_job_goes_on(job, error))
		build(store, entry, job, error);
	pthread_mutex_unlock(&store->lock);
	return entry->result;
}

void *cw_store_get(struct cw_store *store, const struct cw_recipe *recipe, struct cw_job *job, struct cw_error *error)
{
	const struct entry *entry = find_entry(store, recipe);
	void *result = entry ? entry->result : NULL;
	return result ? result : build_or_await(store, recipe, job, error);
}

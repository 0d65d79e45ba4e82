/* Results that are built on first use and then shared, read-only, between threads: class lists, indexes, the census. */
#ifndef CW_BASE_STORE_H
#define CW_BASE_STORE_H

#include "base/job.h"

/* Define one, static, for each kind of result. Its address is the key. */
struct cw_recipe {
	/* Returns NULL and fills `error` on failure. `owner` is the store's. It may get other results. */
	void *(*build)(void *owner, struct cw_job *job, struct cw_error *error);
	void (*destroy)(void *result);
};

struct cw_store;
/* Never NULL. `owner` is borrowed, for the recipes. The caller destroys the store, once no thread is using it. */
struct cw_store *cw_store_create(void *owner);
/* Destroys the results, newest first. */
void cw_store_destroy(struct cw_store *store);

/*
 * Builds the result, or waits for the thread that is building it and mirrors its progress. The store owns it.
 * A failure gives NULL and is not remembered, since a want of room may pass: so a recipe that can never work must find
 * that out quickly. `job` and `error` may be NULL. Getting a finished result takes no lock.
 */
void *cw_store_get(struct cw_store *store, const struct cw_recipe *recipe, struct cw_job *job, struct cw_error *error);
/* The result if it is ready, else NULL. Never waits. */
void *cw_store_peek(struct cw_store *store, const struct cw_recipe *recipe);

#endif

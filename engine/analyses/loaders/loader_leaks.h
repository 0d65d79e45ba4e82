/*
 * Class loaders that the program has no more use for, but that cannot be unloaded. No dump records what is of use. The
 * signs are that a container has stopped the loader; or that it is one of many copies, and closed, or held only through
 * its instances or by a thread. A loader that a field holds itself is taken to be wanted.
 */
#ifndef CW_ANALYSES_LOADERS_LOADER_LEAKS_H
#define CW_ANALYSES_LOADERS_LOADER_LEAKS_H

#include "analyses/loaders/pins.h"

/* The loaders of one class that one holder pins. */
struct cw_loader_leak {
	const struct cw_loader_record *example;
	uint64_t count, classes;
	const char *pin; /* raw text */
	CW_VECTOR(const struct cw_loader *) loaders;
};

/* Starts as `{0}`. */
struct cw_loader_leaks {
	CW_VECTOR(struct cw_loader_leak) list; /* those with the most classes first */
	const struct cw_wholeness *wholeness;  /* NULL if no loader was suspect enough to search the heap for */
	struct cw_arena arena;
};

/* False if cancelled, or if the paths cannot be had. */
bool cw_find_loader_leaks(struct cw_model *model, struct cw_loader_leaks *leaks, struct cw_job *job,
			  struct cw_error *error);
void cw_loader_leaks_deinit(struct cw_loader_leaks *leaks);

/* Appends "7,298 JobLoaders, each with its own Job, are pinned by ThreadLocal Job.current on thread "main"". */
void cw_loader_leak_describe(const struct cw_loader_leak *leak, struct cw_text *text);

#endif

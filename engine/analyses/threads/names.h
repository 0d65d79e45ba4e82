/* Threads by what users call them. */
#ifndef CW_ANALYSES_THREADS_NAMES_H
#define CW_ANALYSES_THREADS_NAMES_H

#include "model/threads.h"

/*
 * By address, OS id, name or part of a name. It walks the heap for virtual threads unless a listed one has that whole
 * name. The thread is the model's. NULL if cancelled, or if none or several match; `error` then offers choices.
 */
const struct cw_thread *cw_lookup_thread(struct cw_model *model, const char *text, struct cw_job *job,
					 struct cw_error *error);

#endif

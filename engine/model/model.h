/*
 * The heap model: a Java program's classes, objects, roots and threads, whatever kind of dump they come from.
 *
 * An object, class or thread goes by its `addr`: where it lay in the VM, as far as the dump tells. To the model that is
 * a name. Nothing is read at it, and nothing is computed from it but order. A `slot` is where the dump itself stores a
 * value, for a hex view to show; it is 0 where that is nowhere.
 *
 * A model belongs to its session, and may be used from several threads at once. What its functions return by const
 * pointer is built on first use, shared, and lives as long as the model. Text is raw (base/text.h), and faults are
 * sticky (base/fault.h).
 */
#ifndef CW_MODEL_MODEL_H
#define CW_MODEL_MODEL_H

#include "base/damage.h"
#include "base/store.h"
#include "base/table.h"
#include "base/text.h"

struct cw_model;

/* What a source remembers from one read to the next, so that neighbours need no search. Starts as `{0}`. */
struct cw_read_hint {
	uint64_t low, high;
	const uint8_t *bytes;
};

/* False for the core of a process with no JVM, or whose JVM cannot be read: it has threads, and nothing else. */
bool cw_model_has_java(const struct cw_model *model);
/* The same as a demand: false, saying in `error` that the dump has no `subject`, and why. */
bool cw_model_needs_java(struct cw_model *model, const char *subject, struct cw_error *error);
/* How many threads long work may use. Each `worker` that a callback is given is below this. */
unsigned cw_model_workers(const struct cw_model *model);
/* Where an analysis keeps what it builds once. Its recipes get the model as their owner. */
struct cw_store *cw_model_store(const struct cw_model *model);

#endif

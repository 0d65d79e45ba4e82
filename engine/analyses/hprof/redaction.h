/* What a redacted export keeps of the primitives, all others being zero. docs/heap-dumps.md lists the same. */
#ifndef CW_ANALYSES_HPROF_REDACTION_H
#define CW_ANALYSES_HPROF_REDACTION_H

#include "model/numbering.h"
#include "model/threads.h"

struct cw_redaction {
	const struct cw_numbering *numbering;
	struct cw_table thread_parts; /* the threads' objects, their names, and what holds their states */
	struct cw_table name_parts;   /* from an array to the parts of it that are threads' names */
	struct cw_arena arena;
};
void cw_redaction_init(struct cw_redaction *redaction, const struct cw_numbering *numbering,
		       const struct cw_threads *threads);
void cw_redaction_deinit(struct cw_redaction *redaction);

/* A stale reference, or a stack slot that only looks like one, may be any data at all: so 0 unless it is an object. */
static inline uint64_t cw_redacted_reference(const struct cw_redaction *redaction, uint64_t target)
{
	return cw_number_of(redaction->numbering, target) == CW_NO_OBJECT ? 0 : target;
}

/* These change values that have been read into those that may be written. */
uint64_t cw_redacted_static(const struct cw_redaction *redaction, const struct cw_java_field *field, uint64_t value);
void cw_redact_fields(const struct cw_redaction *redaction, const struct cw_object *object,
		      const struct cw_java_field *const *fields, size_t count, uint64_t *values);
void cw_redact_elements(const struct cw_redaction *redaction, const struct cw_object *array, uint64_t first,
			size_t count, void *elements);
/* If so, its elements need not be read. */
bool cw_is_wholly_redacted(const struct cw_redaction *redaction, const struct cw_object *array);

#endif

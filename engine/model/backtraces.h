/* The stack trace that a VM records in a Throwable, for the class library to decode if it is ever asked for. */
#ifndef CW_MODEL_BACKTRACES_H
#define CW_MODEL_BACKTRACES_H

#include "model/inspector.h"
#include "model/threads.h"

/* One frame as it was recorded. */
struct cw_trace_entry {
	uint64_t pc; /* OpenJ9 records only this: a place in bytecode or in compiled code */

	const struct cw_class *class; /* HotSpot records these */
	uint16_t method_number, class_version, bytecode_index;
};

/* Visits the entries, innermost first, until `visit` returns false. Faults go to the inspector. False if
 * the dump has no record that can be read, as in heap dumps from before JDK 8. */
typedef bool cw_trace_visit(void *context, const struct cw_trace_entry *entry);
bool cw_backtrace_each(struct cw_inspector *inspector, uint64_t throwable, cw_trace_visit *visit, void *context);

/*
 * Adds the entry's frames, with files and lines: several where calls were inlined, and a broken one where it cannot be
 * read. False if this kind of dump lacks the methods that entries refer to.
 */
bool cw_trace_entry_frames(struct cw_model *model, const struct cw_trace_entry *entry, struct cw_stack *stack);

#endif

/*
 * What a process ran out of. The VM may have recorded that as the dump's cause. But most shortages trigger no dump, so
 * any other is searched for errors that were thrown, and for limits that are reached.
 */
#ifndef CW_ANALYSES_LIMITS_SHORTAGE_H
#define CW_ANALYSES_LIMITS_SHORTAGE_H

#include "analyses/limits/buffer_holders.h"
#include "analyses/limits/errors.h"
#include "analyses/limits/gauges.h"
#include "analyses/values/throwables.h"

/* The strongest first. */
enum cw_shortage_sign {
	CW_SIGN_RECORDED, /* the dump was written because of it */
	CW_SIGN_THROWN,	  /* an error was thrown, and nothing says that the shortage is over */
	CW_SIGN_AT_LIMIT, /* with no error to show for it */
	CW_SIGN_EARLIER,  /* an error was thrown, though there is room now */
};

/* What became of a thrown error. The more telling come later. */
enum cw_error_fate {
	CW_ERROR_UNSEEN,
	CW_ERROR_DROPPED,  /* the program caught it, and let it go */
	CW_ERROR_IN_FRAME, /* in a slot that may be left over from a handler that ended long ago */
	CW_ERROR_PRINTED,
	CW_ERROR_KEPT,
	CW_ERROR_OUTLIVED_THREAD, /* it was printed, and its thread has ended, perhaps of it */
	CW_ERROR_ENDED_THREAD,
};

/* Its text lives as long as the list. */
struct cw_shortage {
	enum cw_lack lack;
	enum cw_shortage_sign sign;
	bool is_inferred; /* the dump does not say outright that it was this that ran out */
	struct cw_gauge gauge;

	bool is_one_request;	      /* that failed with much room left: whoever holds the rest is innocent */
	struct cw_allocation refused; /* if it is known */
	uint64_t large_object_slack;  /* what the heap loses by giving whole regions to large objects */

	enum cw_error_fate fate;
	struct cw_throwable_chain error;     /* empty if none was found */
	const char *keeper;		     /* of the error, or NULL */
	const char *thread_name;	     /* on which it was thrown, or NULL */
	const struct cw_trace_frame *frames; /* of the error or of the dump's thread, innermost first */
	size_t frame_count;

	struct cw_buffer_holders buffers; /* for direct memory, if the heap may be walked */
};

/* The caller fills in the first paragraph, and leaves the rest zero. */
struct cw_shortages {
	struct cw_runtime *runtime;
	const struct cw_cause *cause;
	const struct cw_thread *thread; /* that caused the dump, or NULL */
	const struct cw_stack *stack;	/* of that thread */
	bool may_walk_heap;
	struct cw_damage_log *damage;
	struct cw_job *job;

	CW_VECTOR(struct cw_shortage) list; /* by their signs */
	struct cw_gauges gauges;
	struct cw_namer *namer; /* once it has been needed */
	struct cw_arena arena;
};

/* It cannot fail. If cancelled, or if the heap cannot be walked, it finds what it can without. */
void cw_find_shortages(struct cw_shortages *shortages);
void cw_shortages_deinit(struct cw_shortages *shortages);

#endif

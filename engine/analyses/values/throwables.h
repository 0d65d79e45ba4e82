/* Exceptions and errors: each with its stack trace and its causes, and all those of a heap in groups. */
#ifndef CW_ANALYSES_VALUES_THROWABLES_H
#define CW_ANALYSES_VALUES_THROWABLES_H

#include "model/objects.h"

struct cw_trace_frame {
	const char *class_name, *method_name, *file; /* any may be NULL, where the dump does not say */
	int line;				     /* below 1 if unknown */
	bool is_native, is_compiled;
	const struct cw_class *class; /* NULL in a trace that the program has filled in */
	uint64_t method;	      /* J9Method or Method; or 0 */
	struct cw_fault fault;	      /* why nothing is known of the frame */
};

struct cw_throwable {
	struct cw_object object;
	const char *message; /* detailMessage; NULL if there is none */
	bool is_message_cut;
	CW_VECTOR(struct cw_trace_frame) frames; /* innermost first */
	bool lacks_methods;			 /* this kind of dump has at most the frames' classes */
	struct cw_fault fault;			 /* why the message or some frames are missing */

	unsigned cause;	    /* how many causes lead to it, from the first throwable or from a suppressed one */
	unsigned nesting;   /* within how many suppressed ones it lies, itself included */
	bool is_suppressed; /* by the nearest one before it that has less nesting */
	bool is_repeat;	    /* it has been listed before, and has no frames here */
};

/* In the order of printStackTrace(). Starts as `{0}`. */
struct cw_throwable_chain {
	CW_VECTOR(struct cw_throwable) list;
	bool is_cut; /* at CW_LIMIT_CAUSES */
	struct cw_arena arena;
};
void cw_throwable_chain_read(struct cw_model *model, const struct cw_object *first, struct cw_throwable_chain *chain);
void cw_throwable_chain_deinit(struct cw_throwable_chain *chain);

/* Those of one class and message that were made in one place. */
struct cw_throwable_group {
	const struct cw_class *class;
	const char *message; /* NULL if they have none */
	const char *where;   /* "Class.method": the first frame outside the JDK, or else the first. NULL if none */
	uint64_t count, example;
	struct cw_fault fault;
};

/* Largest first. Starts as `{0}`. */
struct cw_throwable_groups {
	CW_VECTOR(struct cw_throwable_group) list;
	bool lacks_methods;
	struct cw_arena arena;
};
struct cw_inventory;
/* False if cancelled, or short of memory. */
bool cw_throwable_groups_find(const struct cw_inventory *inventory, struct cw_throwable_groups *groups,
			      struct cw_job *job, struct cw_error *error);
void cw_throwable_groups_deinit(struct cw_throwable_groups *groups);

#endif

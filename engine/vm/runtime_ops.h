/* A runtime from within: what each VM implements, and how it is found. */
#ifndef CW_VM_RUNTIME_OPS_H
#define CW_VM_RUNTIME_OPS_H

#include "model/source.h"
#include "vm/runtime.h"

/* A part is NULL where the runtime has no such thing; the functions that use it then say so. */
struct cw_runtime_ops {
	const char *name;  /* for scripts: "openj9", "hotspot" or "native" */
	const char *title; /* for people */

	/* False, with the reason, if this runtime has no such list. */
	bool (*facts)(struct cw_runtime *runtime, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		      struct cw_error *error);

	const struct cw_class_ops *classes;   /* vm/classes.h */
	const struct cw_heap_ops *heap;	      /* vm/heap_ops.h */
	const struct cw_anatomy_ops *anatomy; /* vm/anatomy_ops.h */
	const struct cw_thread_ops *threads;  /* vm/threads.h */
	const struct cw_root_ops *roots;      /* vm/roots.h */
	const struct cw_memory_ops *memory;   /* vm/extent_ops.h */
	const struct cw_record_ops *records;  /* vm/records.h */
	const struct cw_limit_ops *limits;    /* vm/limits.h */
};

/* For the session. The runtime has no `ops` until something attaches, and cw_runtime_settle follows that. */
void cw_runtime_init(struct cw_runtime *runtime, const struct cw_dump *dump, unsigned workers);
void cw_runtime_settle(struct cw_runtime *runtime);
void cw_runtime_deinit(struct cw_runtime *runtime);

enum cw_attach {
	CW_ATTACH_ABSENT, /* no sign of this VM; `why` says what was looked for */
	CW_ATTACH_LOST,	  /* it is there, but cannot be read; `why` says what is missing and how to supply it */
	CW_ATTACH_DONE,	  /* `ops`, `vm`, the types and the encoding are set */
};
/* How each VM is found. It must be quick, whatever the size of the heap: the first screen waits for it. */
typedef enum cw_attach cw_attach_vm(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *why);

/* Adds `references`: full, or how they are compressed. */
void cw_facts_add_encoding(struct cw_facts *facts, const struct cw_runtime *runtime);
/* Adds "KEY=VALUE" strings from a null-terminated row of pointers. */
void cw_facts_add_environment(struct cw_facts *facts, const struct cw_dump *dump, uint64_t pointers);

#endif

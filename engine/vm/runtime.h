/*
 * What ran in the process: OpenJ9, HotSpot, or no JVM. Everything above this layer sees only these interfaces and never
 * asks which VM it has. A runtime may be used from several threads at once.
 */
#ifndef CW_VM_RUNTIME_H
#define CW_VM_RUNTIME_H

#include "model/source.h"
#include "pointers/pointer.h"
#include "vm/encoding.h"

struct cw_runtime;

/* Adds `references`: full, or how they are compressed. */
void cw_facts_add_encoding(struct cw_facts *facts, const struct cw_runtime *runtime);
/* Adds "KEY=VALUE" strings from a null-terminated row of pointers. */
void cw_facts_add_environment(struct cw_facts *facts, const struct cw_dump *dump, uint64_t pointers);

/* A part is NULL where the runtime has no such thing; the functions that use it then say so. */
struct cw_runtime_ops {
	const char *name;  /* for scripts: "openj9", "hotspot" or "native" */
	const char *title; /* for people */

	/* False, with the reason, if this runtime has no such list. */
	bool (*facts)(struct cw_runtime *runtime, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		      struct cw_error *error);

	const struct cw_class_ops *classes;   /* vm/classes.h */
	const struct cw_heap_ops *heap;	      /* vm/heap.h */
	const struct cw_anatomy_ops *anatomy; /* vm/anatomy_ops.h */
	const struct cw_thread_ops *threads;  /* vm/threads.h */
	const struct cw_root_ops *roots;      /* vm/roots.h */
	const struct cw_memory_ops *memory;   /* vm/extents.h */
};

struct cw_runtime {
	const struct cw_runtime_ops *ops;
	void *vm; /* the implementation's own state */
	void (*destroy_vm)(void *vm);
	const struct cw_dump *dump;
	struct cw_types *types;
	struct cw_encoding encoding;
	struct cw_model *model; /* the same program, with no word of memory */
	struct cw_store *store; /* its recipes get this runtime as their owner */
	unsigned workers;
	/* With no JVM: what was looked for, and what stood in the way. Empty otherwise. */
	struct cw_text no_vm_reason;
	/* There are signs of a JVM that could not be read, so that every answer about Java is partial or missing. */
	bool vm_is_lost;
	/* What was wrong with the VM's type data or main structures, though it could be opened. */
	struct cw_damage_log damage;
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

/* For a missing part of `ops`: says that the dump has no `subject`, and why. Returns false. */
bool cw_runtime_lacks(const struct cw_runtime *runtime, const char *subject, struct cw_error *error);

#endif

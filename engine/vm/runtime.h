/*
 * What ran in the process, as memory: OpenJ9, HotSpot, or no JVM. Nothing above this layer asks which VM it has. A
 * runtime belongs to its session, is read-only to its callers, and may be used from several threads at once.
 */
#ifndef CW_VM_RUNTIME_H
#define CW_VM_RUNTIME_H

#include "model/edges.h"
#include "model/numbering.h"
#include "model/traits.h"
#include "pointers/pointer.h"
#include "vm/encoding.h"

struct cw_runtime {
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

	/* The implementation's own. */
	const struct cw_runtime_ops *ops;
	void *vm;
	void (*destroy_vm)(void *vm);
};

/* All static text. */
struct cw_runtime_names {
	const char *name;  /* for scripts: "openj9", "hotspot", "native", "hprof" or "phd" */
	const char *title; /* for people */
	/* The VM's structures for a class and for its description; NULL where the dump holds no VM's memory. */
	const char *class_type, *description_type;
};
struct cw_runtime_names cw_runtime_names(const struct cw_runtime *runtime);
/* Whether the dump holds a Java heap as memory, with regions and headers. A heap file does not. */
bool cw_runtime_has_heap(const struct cw_runtime *runtime);

/* Says in `error` that the dump has no `subject`, and why. Returns false. */
bool cw_runtime_lacks(const struct cw_runtime *runtime, const char *subject, struct cw_error *error);

#endif

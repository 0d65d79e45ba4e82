/* What keeps objects alive besides their fields and elements. A class is its java.lang.Class object here. */
#ifndef CW_VM_ROOTS_H
#define CW_VM_ROOTS_H

#include "vm/heap.h"
#include "vm/threads.h"

enum cw_root_kind {
	CW_ROOT_CLASS,
	CW_ROOT_CLASS_LOADER,
	CW_ROOT_RUNNING_CLASS,
	CW_ROOT_STACK,
	CW_ROOT_THREAD,
	CW_ROOT_JNI_LOCAL,
	CW_ROOT_JNI_GLOBAL,
	CW_ROOT_JNI_WEAK_GLOBAL,
	CW_ROOT_MONITOR,
	CW_ROOT_FINALIZABLE,
	CW_ROOT_UNFINALIZED,
	CW_ROOT_STRING_TABLE,
	CW_ROOT_COMPILED_CODE,
	CW_ROOT_VM_GLOBAL,
	CW_ROOT_VM_WEAK,
	CW_ROOT_VM_HANDLE,
};
/* As scripts see it: "thread", "jni-global", "class-loader" and so on. */
const char *cw_root_kind_name(enum cw_root_kind kind);

/* How one object holds another, where that is by no field or element. */
enum cw_via {
	CW_VIA_MEMBER, /* a field or an element after all */
	CW_VIA_CLASS,
	CW_VIA_SUPERCLASS,
	CW_VIA_COMPONENT,
	CW_VIA_ARRAY_CLASS,
	CW_VIA_INTERFACE,
	CW_VIA_LOADER,
	CW_VIA_DEFINED_CLASS,
	CW_VIA_CLASS_SEEN,
	CW_VIA_LOADER_HANDLE,
	CW_VIA_MODULE,
	CW_VIA_CONSTANT_POOL,
	CW_VIA_CALL_SITE,
	CW_VIA_COMPILED_CODE,
	CW_VIA_FRAME,
	CW_VIA_POSSIBLE_FRAME, /* a slot that had to be read conservatively, and may be no reference at all */
};
/* "<constant pool>" and the like. */
const char *cw_via_name(enum cw_via via);

/* Text is raw, and lives only for the call. */
struct cw_root {
	uint64_t target; /* an object; never 0 */
	uint64_t slot;	 /* where the reference is stored, or 0 */
	enum cw_root_kind kind;
	enum cw_strength strength;
	bool is_possible;   /* read conservatively: it may be no reference at all */
	uint64_t thread;    /* the `addr` of the thread that holds it, or 0 */
	const char *holder; /* which one of that kind, in words; may be NULL */
	uint32_t depth;	    /* of a frame, counting Java frames */
};

struct cw_root_visitor {
	void (*visit)(void *context, const struct cw_root *root);
	void *context;
};

/* A reference that the VM holds on an object's behalf. */
struct cw_edge_visitor {
	void (*visit)(void *context, uint64_t target, uint64_t slot, enum cw_via via);
	void *context;
};

/* For `frame_edges`: reports the references in the stack's slots, and frees it. `damage` may be NULL. */
void cw_stack_report_edges(struct cw_stack *stack, const struct cw_edge_visitor *visitor, struct cw_damage_log *damage);

/* Every root of the VM and of its threads' frames, those of virtual threads too. False if cancelled. */
bool cw_roots_visit(struct cw_runtime *runtime, const struct cw_root_visitor *visitor, struct cw_damage_log *damage,
		    struct cw_job *job, struct cw_error *error);
const char *cw_strength_name(enum cw_strength strength);

struct cw_root_ops {
	/* Every root but the slots of stack frames, which cw_thread_stack() gives. */
	void (*roots)(struct cw_runtime *runtime, const struct cw_root_visitor *visitor, struct cw_damage_log *damage);
	/*
	 * What a class holds besides its statics, superclass and loader: constant pool entries, call sites, interfaces,
	 * its array class, a lock for its initialisation.
	 */
	void (*class_edges)(struct cw_runtime *runtime, const struct cw_class *class,
			    const struct cw_edge_visitor *visitor, struct cw_damage_log *damage);
	/* What a loader's object holds besides its fields and the classes that it defined: modules, handles. */
	void (*loader_edges)(struct cw_runtime *runtime, const struct cw_loader *loader,
			     const struct cw_edge_visitor *visitor, struct cw_damage_log *damage);
	/* Whether instances of the class carry frames, as a continuation or a stack chunk does; and what those hold. */
	bool (*carries_frames)(struct cw_runtime *runtime, const struct cw_class *class);
	void (*frame_edges)(struct cw_runtime *runtime, const struct cw_object *object,
			    const struct cw_edge_visitor *visitor, struct cw_damage_log *damage);
};

#endif

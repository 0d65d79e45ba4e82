/* What keeps objects alive besides their fields and elements. A class is its java.lang.Class object here. */
#ifndef CW_VM_ROOTS_H
#define CW_VM_ROOTS_H

#include "vm/heap.h"
#include "vm/threads.h"

/* Text is raw, and lives only for the call. */
struct cw_root {
	uint64_t target;  /* an object; never 0 */
	uint64_t slot;	  /* where the reference is stored, or 0 */
	const char *kind; /* static: "thread", "jni-global", "jni-local", "class-loader", "string-table" and so on */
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

/* A reference that the VM holds on an object's behalf. `via` is static text, such as "<constant pool>". */
struct cw_edge_visitor {
	void (*visit)(void *context, uint64_t target, uint64_t slot, const char *via);
	void *context;
};

/* The `via` of a slot that had to be read conservatively, and may be no reference at all. */
#define CW_VIA_POSSIBLE "<frame, possibly>"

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

/* How a VM lists, for the model, what keeps objects alive besides their fields and elements. */
#ifndef CW_VM_ROOTS_H
#define CW_VM_ROOTS_H

#include "vm/heap_ops.h"
#include "vm/threads.h"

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

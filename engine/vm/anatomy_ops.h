/* What each VM implements behind vm/anatomy.h. */
#ifndef CW_VM_ANATOMY_OPS_H
#define CW_VM_ANATOMY_OPS_H

#include "vm/anatomy.h"
#include "vm/classes.h"
#include "vm/slot_list.h"

struct cw_class_builder;

struct cw_anatomy_ops {
	void (*walk)(struct cw_runtime *runtime, const struct cw_class *class, enum cw_class_part part,
		     struct cw_slots *slots, struct cw_fault *fault);
	/* Appends the addresses of a class's own methods. */
	void (*methods)(struct cw_runtime *runtime, const struct cw_class *class, cw_addresses *methods,
			struct cw_fault *fault);
	bool (*method)(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena, struct cw_method *method,
		       struct cw_fault *fault);
	/* `wanted` is a set of cw_method_table. */
	void (*tables)(struct cw_runtime *runtime, const struct cw_method *method, unsigned wanted,
		       struct cw_method_tables *tables);
	/* "Zoo.java", in the arena; NULL if the class does not say. */
	const char *(*source_file)(struct cw_runtime *runtime, const struct cw_class *class, struct cw_arena *arena);
	/* Fills in the builder (vm/classfile/builder.h) for its class, which is no array or primitive type. */
	void (*rebuild)(struct cw_class_builder *builder);
	const struct cw_dialect *dialect; /* vm/bytecode.h */
	const char *method_type;	  /* in the VM's type data, for links */
};

#endif

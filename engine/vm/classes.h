/* How a VM lists its classes for the model. */
#ifndef CW_VM_CLASSES_H
#define CW_VM_CLASSES_H

#include "vm/runtime_ops.h"

struct cw_class_ops {
	/* Adds every loader and class, and links `super` and `component`. An array left nameless is named for it. */
	void (*load)(struct cw_runtime *runtime, struct cw_classes *classes);
	/* Adds what `class` itself declares or the VM adds to it. A class with no superclass adds the header. */
	void (*fields)(struct cw_runtime *runtime, const struct cw_class *class, struct cw_layout_builder *builder);
	/* The J9Class or Klass that a java.lang.Class object stands for; 0 if none. */
	uint64_t (*mirrored)(struct cw_runtime *runtime, uint64_t class_object, struct cw_fault *fault);
	/* As in cw_class_source. */
	void (*interfaces)(struct cw_runtime *runtime, const struct cw_class *class, cw_addresses *found,
			   struct cw_damage_log *damage);
	/* Names in the VM's type data, for links. */
	const char *class_type, *description_type, *loader_type;
};

#endif

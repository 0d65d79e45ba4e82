/* The loaded classes as a tree, with their instances summed up it. */
#ifndef CW_ANALYSES_CLASSES_CLASS_TREE_H
#define CW_ANALYSES_CLASSES_CLASS_TREE_H

#include "model/inventory.h"

enum cw_class_grouping {
	CW_CLASSES_BY_LOADER, /* the program's own loaders first; within one, beneath their superclasses */
	CW_CLASSES_BY_PACKAGE,
	CW_CLASSES_BY_SUPER, /* with no groups */
};

struct cw_class_node {
	const struct cw_class *class; /* of a group, its first */
	bool is_group;		      /* a loader or a package */
	unsigned loaders;	      /* if not 0, it gathers so many loaders of one class, which are its groups */
	unsigned depth;
	uint64_t instances; /* its own and those of all beneath it */
};
typedef CW_VECTOR(struct cw_class_node) cw_class_tree;

/* Each node comes before those beneath it. With no `inventory` the counts are 0. The caller releases the vector. */
cw_class_tree cw_arrange_classes(struct cw_model *model, enum cw_class_grouping grouping, bool gathers_loaders,
				 const struct cw_inventory *inventory);

#endif

/* Choosing among the loaded classes. Dormant ones, which were never loaded, count only where that is said. */
#ifndef CW_ANALYSES_CLASSES_LISTING_H
#define CW_ANALYSES_CLASSES_LISTING_H

#include "model/classes.h"

/* A list in an arena. The classes are the model's. */
struct cw_class_list {
	const struct cw_class **items;
	size_t count;
};

/* By name. `pattern` is as for cw_name_matches, and `loader` is a loader's `addr` or object, or 0 for any. */
struct cw_class_list cw_classes_matching(struct cw_model *model, const char *pattern, uint64_t loader,
					 struct cw_arena *arena);
/* How many classes each loader has defined, by cw_loader.index. In the arena. */
const uint64_t *cw_count_classes_by_loader(struct cw_model *model, struct cw_arena *arena);
/* By the `addr` of the class, of its description or of its java.lang.Class object; NULL if there is none. */
const struct cw_class *cw_class_by_any_address(struct cw_model *model, uint64_t addr);

#endif

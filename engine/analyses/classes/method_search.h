/* Methods by the names that users type. */
#ifndef CW_ANALYSES_CLASSES_METHOD_SEARCH_H
#define CW_ANALYSES_CLASSES_METHOD_SEARCH_H

#include "vm/anatomy.h"

/* Start as `{.runtime = ...}`. The methods' text lives as long as the search. */
struct cw_method_search {
	struct cw_runtime *runtime;
	CW_VECTOR(struct cw_method) found;
	struct cw_damage_log damage;
	struct cw_arena arena;
};
void cw_method_search_deinit(struct cw_method_search *search);

/* Adds the class's own methods that match: a name, with or without its signature or wildcards; NULL for all. */
void cw_search_methods(struct cw_method_search *search, const struct cw_class *class, const char *pattern);
/* The same in each class whose name matches `class_pattern`. */
void cw_search_methods_everywhere(struct cw_method_search *search, const struct cw_classes *classes,
				  const char *class_pattern, const char *pattern);

struct cw_qualified_name {
	const char *class; /* "*" if none was given */
	const char *method;
};
/* Splits CLASS.NAME, CLASS#NAME or CLASS::NAME, each perhaps with a signature. The parts lie in `text` or the arena. */
struct cw_qualified_name cw_split_method_name(const char *text, struct cw_arena *arena);

#endif

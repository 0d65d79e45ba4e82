/*
 * Reads objects by the names of their fields, as cw_object_get() does, but quickly enough for millions: what a name
 * means in a class is worked out once, and remembered by the name's address. So every name must be a literal.
 */
#ifndef CW_MODEL_INSPECTOR_H
#define CW_MODEL_INSPECTOR_H

#include "model/objects.h"

/* For one thread at a time. It owns nothing, and may be copied. */
struct cw_inspector {
	struct cw_model *model;
	struct cw_fault fault; /* of every read */

	/* Names in this object mean what they do in that class, whatever fields of its own a subclass hides them by. */
	struct cw_object subject;
	const struct cw_class *subject_as;

	struct cw_object recent;
	struct cw_read_hint hint;
	struct cw_answers *answers;
};

struct cw_inspector cw_inspector_for(struct cw_model *model);

/* Its class is NULL on a fault. */
struct cw_object cw_inspect_object(struct cw_inspector *inspector, uint64_t addr);
/* By a path, as for cw_object_get(). */
uint64_t cw_inspect(struct cw_inspector *inspector, uint64_t addr, const char *path);
/* NULL, with no fault, if the object has no such field. */
const struct cw_java_field *cw_inspect_field(struct cw_inspector *inspector, uint64_t addr, const char *name);
/* For a field that only some releases have. */
uint64_t cw_inspect_or(struct cw_inspector *inspector, uint64_t addr, const char *name, uint64_t otherwise);
/* A static of `class` or a superclass; 0, with no fault, if there is none. */
uint64_t cw_inspect_static(struct cw_inspector *inspector, const struct cw_class *class, const char *name);

/* These take an array that cw_inspect_object() gave, even one that it failed on. */
uint64_t cw_inspect_length(struct cw_inspector *inspector, const struct cw_object *array);
uint64_t cw_inspect_element(struct cw_inspector *inspector, const struct cw_object *array, uint64_t index);

/* A row of some table, and the class, or the superclass, that it is for. */
struct cw_match {
	const void *row; /* NULL if there is none */
	const struct cw_class *class;
	unsigned traits; /* anything else that the matcher has found out */
};
typedef struct cw_match cw_matcher(struct cw_model *model, const struct cw_class *class);
/* What `matcher` says of the class, which it is asked only once or so. */
struct cw_match cw_inspect_match(struct cw_inspector *inspector, const struct cw_class *class, cw_matcher *matcher);

/* For one read: cw_object_get(), by the fields of that class even where a subclass has others of the same names. */
uint64_t cw_inherited_get(struct cw_model *model, uint64_t addr, const char *class_name, const char *path,
			  struct cw_fault *fault);

/* 8, 11, 17 and so on, by the class library. Anything older is 8. */
unsigned cw_java_release(struct cw_model *model);

#endif

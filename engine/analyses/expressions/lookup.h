/* Classes and types by the names that users type. A failure offers near names. */
#ifndef CW_ANALYSES_EXPRESSIONS_LOOKUP_H
#define CW_ANALYSES_EXPRESSIONS_LOOKUP_H

#include "vm/runtime.h"

/* A name or pattern that is dotted, has slashes or is a descriptor, as Class.getTypeName spells it. In the arena. */
const char *cw_as_type_name(const char *name, struct cw_arena *arena);

/*
 * The classes of that name: dotted, with slashes, a descriptor, or else in another letter case or without its package,
 * where that is not ambiguous. In the arena; NULL if there is none. `error` may be NULL, which is quicker.
 */
const struct cw_class **cw_lookup_classes(struct cw_model *model, const char *name, struct cw_arena *arena,
					  size_t *count, struct cw_error *error);
/* The only one of those; several are an error that lists their addresses. */
const struct cw_class *cw_lookup_only_class(const struct cw_class *const *classes, size_t count,
					    struct cw_error *error);

/* As C spells it, with any "struct", "const", stars and array bounds. `error` may be NULL. */
const struct cw_type *cw_lookup_type(struct cw_runtime *runtime, const char *name, struct cw_job *job,
				     struct cw_error *error);
const struct cw_field *cw_lookup_field(const struct cw_type *type, const char *name, struct cw_job *job,
				       struct cw_error *error);

/* Sorted, each once: the VM's own, or those of the debug information. The caller releases the vector, but not the
 * names. */
typedef CW_VECTOR(const char *) cw_type_names;
cw_type_names cw_type_names_matching(const struct cw_types *types, const char *pattern, bool from_dwarf,
				     struct cw_job *job);

#endif

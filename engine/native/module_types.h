/* One module's DWARF entries, turned into types and variables as they are asked for. */
#ifndef CW_NATIVE_MODULE_TYPES_H
#define CW_NATIVE_MODULE_TYPES_H

#include "native/dwarf_index.h"

struct cw_module_types {
	struct cw_types *types;
	struct cw_module *module;
	struct cw_dwarf_index index;
	bool is_indexed;
	struct cw_table by_offset;
	struct cw_name_table variables;
};

void cw_module_types_deinit(struct cw_module_types *known);

/* These need the index, and take the locks themselves. Each gives NULL or false if the module defines no such name. */
const struct cw_type *cw_module_types_find(struct cw_module_types *known, const char *name);
const struct cw_field *cw_module_types_find_variable(struct cw_module_types *known, const char *name);
bool cw_module_types_find_constant(struct cw_module_types *known, const char *name, int64_t *value);

/* The type that an entry describes. Without the index, it has no scope, and a bare declaration stays one. */
const struct cw_type *cw_module_types_at(struct cw_module_types *known, uint64_t offset);

/* Whether the type, or what it is made of, can be found again by its name. One that is local to a function cannot. */
bool cw_dwarf_type_has_name(const struct cw_type *type);

#endif

/* DWARF as a source of types, variables and constants. Nothing is read until a name is asked for. */
#ifndef CW_NATIVE_DWARF_TYPES_H
#define CW_NATIVE_DWARF_TYPES_H

#include "native/modules.h"

/* Lets the runtime's types fall back on the DWARF of its modules. */
void cw_dwarf_add_type_source(struct cw_runtime *runtime);
/* A type from one module's DWARF, which must outlive the runtime's use of it. NULL if there is none. */
const struct cw_type *cw_dwarf_module_type(struct cw_runtime *runtime, struct cw_module *module, const char *name,
					   struct cw_job *job);

/*
 * The type that one of its entries describes; void if there is none. `is_quick` does without the module's index, at the
 * cost of the structures that other units define. A job that is cancelled has the same effect.
 */
const struct cw_type *cw_dwarf_type_at(struct cw_runtime *runtime, struct cw_module *module, uint64_t offset,
				       bool is_quick, struct cw_job *job);

#endif

/* The names in a module's DWARF. The index is kept in the user's cache, by build id. */
#ifndef CW_NATIVE_DWARF_INDEX_H
#define CW_NATIVE_DWARF_INDEX_H

#include "native/modules.h"

enum cw_dwarf_name { CW_DWARF_TYPE = 'T', CW_DWARF_VARIABLE = 'V', CW_DWARF_CONSTANT = 'C' };

/* Starts as `{0}`. */
struct cw_dwarf_index {
	struct cw_name_table offsets; /* a key is the kind's letter and then the qualified name */
	struct cw_table names;	      /* keys of nested and namespaced types, by offset */
	struct cw_arena arena;
};

/* Call it with the module's lock held. False if cancelled. A module with no DWARF has an empty index. */
bool cw_dwarf_index_load(struct cw_dwarf_index *index, struct cw_module *module, struct cw_job *job);
void cw_dwarf_index_deinit(struct cw_dwarf_index *index);
/* The offset of the entry that defines it, or 0. */
uint64_t cw_dwarf_index_find(const struct cw_dwarf_index *index, enum cw_dwarf_name kind, const char *name);

#endif

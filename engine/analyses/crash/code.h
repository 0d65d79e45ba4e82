/* Which function, compiled method or stub an address is in. Text is raw, and in the arena. */
#ifndef CW_ANALYSES_CRASH_CODE_H
#define CW_ANALYSES_CRASH_CODE_H

#include "native/dwarf_calls.h"
#include "native/modules.h"
#include "vm/machine_code.h"
#include "vm/runtime.h"

/* Of kind CW_CODE_UNKNOWN, with no text, outside both the libraries and the VM's own code. */
struct cw_machine_code cw_code_holding(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena);
/* "parse+0x1c" or "Shop.total+0x40"; NULL for unknown code. */
const char *cw_code_address_name(const struct cw_machine_code *code, uint64_t addr, struct cw_arena *arena);
/* Where the instruction came from, by DWARF, which this loads. `file` is NULL if there is no telling. */
struct cw_source_place cw_code_source(struct cw_runtime *runtime, uint64_t instruction, struct cw_arena *arena);
/* Where the module has its slots for the functions of other libraries (DT_PLTGOT), or 0. */
uint64_t cw_linkage_table(const struct cw_module *module);
/* The function of another library whose address the dynamic linker puts at `slot`, or NULL. */
const char *cw_imported_name(struct cw_runtime *runtime, uint64_t slot, struct cw_arena *arena);

#endif

/* The `code` of x86-64's cw_processor. */
#ifndef CW_VM_X86_OPERATIONS_H
#define CW_VM_X86_OPERATIONS_H

#include "vm/processor.h"

bool cw_x86_examine(const struct cw_dump *dump, uint64_t pc, const struct cw_registers *registers,
		    struct cw_operation *operation);
struct cw_trap cw_x86_last_trap(const struct cw_dump *dump, uint64_t context);
bool cw_x86_is_address(uint64_t number);

#endif

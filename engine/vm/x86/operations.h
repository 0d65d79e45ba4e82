/* The `code` of both x86 processors. */
#ifndef CW_VM_X86_OPERATIONS_H
#define CW_VM_X86_OPERATIONS_H

#include "vm/processor.h"

bool cw_x86_examine(const struct cw_dump *dump, uint64_t pc, const struct cw_registers *registers,
		    struct cw_operation *operation);
/* From the addresses of REG_ERR, REG_TRAPNO and REG_CR2 in a signal's context. */
struct cw_trap cw_x86_trap(const struct cw_dump *dump, uint64_t error_at, uint64_t vector_at, uint64_t address_at);
bool cw_x86_is_address(uint64_t number);

#endif

/* The `code` operations of 64-bit ARM that explain one instruction. */
#ifndef CW_VM_AARCH64_OPERATIONS_H
#define CW_VM_AARCH64_OPERATIONS_H

#include "vm/processor.h"

bool cw_aarch64_examine(const struct cw_dump *dump, uint64_t pc, const struct cw_registers *registers,
			struct cw_operation *operation);
bool cw_aarch64_follows_call(const struct cw_dump *dump, uint64_t addr);

#endif

/* The `code` operations of 64-bit POWER, and the numbers of its registers. */
#ifndef CW_VM_PPC64_OPERATIONS_H
#define CW_VM_PPC64_OPERATIONS_H

#include "vm/processor.h"

enum { CW_PPC_SP = 1, CW_PPC_FP = 31, CW_PPC_PC, CW_PPC_LINK, CW_PPC_COUNT };

bool cw_ppc64_examine(const struct cw_dump *dump, uint64_t pc, const struct cw_registers *registers,
		      struct cw_operation *operation);
bool cw_ppc64_follows_call(const struct cw_dump *dump, uint64_t addr);

#endif

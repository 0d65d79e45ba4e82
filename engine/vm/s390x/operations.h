/* The `code` operations of IBM Z, and the numbers of its registers. */
#ifndef CW_VM_S390X_OPERATIONS_H
#define CW_VM_S390X_OPERATIONS_H

#include "vm/processor.h"

enum { CW_S390_FP = 11, CW_S390_LINK = 14, CW_S390_SP, CW_S390_PC };

bool cw_s390x_examine(const struct cw_dump *dump, uint64_t pc, const struct cw_registers *registers,
		      struct cw_operation *operation);
bool cw_s390x_follows_call(const struct cw_dump *dump, uint64_t addr);

#endif

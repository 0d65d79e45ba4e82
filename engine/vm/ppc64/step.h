/* POWER's part of vm/lookahead.h. */
#ifndef CW_VM_PPC64_STEP_H
#define CW_VM_PPC64_STEP_H

#include "vm/lookahead.h"

bool cw_ppc64_step(struct cw_paths *paths, struct cw_future *future);

#endif

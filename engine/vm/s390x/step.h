/* IBM Z's part of vm/lookahead.h. */
#ifndef CW_VM_S390X_STEP_H
#define CW_VM_S390X_STEP_H

#include "vm/lookahead.h"

bool cw_s390x_step(struct cw_paths *paths, struct cw_future *future);

#endif

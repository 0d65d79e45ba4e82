/* This VM's side of vm/limits.h. */
#ifndef CW_OPENJ9_LIMITS_H
#define CW_OPENJ9_LIMITS_H

#include "vm/limits.h"

extern const struct cw_limit_ops cw_j9_limit_ops;

#endif

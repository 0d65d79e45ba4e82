/* This VM's side of vm/limits.h. */
#ifndef CW_HOTSPOT_LIMITS_H
#define CW_HOTSPOT_LIMITS_H

#include "vm/limits.h"

extern const struct cw_limit_ops cw_hs_limit_ops;

#endif

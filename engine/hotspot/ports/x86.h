/* What the two files of the port to x86 share. */
#ifndef CW_HOTSPOT_PORTS_X86_H
#define CW_HOTSPOT_PORTS_X86_H

#include "hotspot/ports/linked.h"

bool cw_hs_x86_find_top(const struct cw_hs_area *area, const struct cw_registers *registers, struct cw_hs_top *top);

#endif

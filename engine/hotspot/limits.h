/* This VM's side of vm/limits.h, and how it gives up when it runs out. */
#ifndef CW_HOTSPOT_LIMITS_H
#define CW_HOTSPOT_LIMITS_H

#include "hotspot/hotspot.h"
#include "vm/limits.h"

extern const struct cw_limit_ops cw_hs_limit_ops;

/*
 * limits.c: where the frames of the VM's own code, above the thread's last Java frame, hold its address; innermost
 * first. Some are members of C++ objects on its stack. Release the list with CW_VECTOR_DEINIT.
 */
cw_addresses cw_hs_own_address_in_vm_frames(const struct cw_hs *hs, const struct cw_thread *thread);

/* exhaustion.c: true, with the cause, if the VM was running the user's command for a want of memory. */
bool cw_hs_find_exhaustion_command(const struct cw_hs *hs, struct cw_cause *cause);

#endif

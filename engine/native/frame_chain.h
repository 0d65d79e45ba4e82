/* Unwinding with no rules, by the link from each frame to the next that some calling conventions ask for. */
#ifndef CW_NATIVE_FRAME_CHAIN_H
#define CW_NATIVE_FRAME_CHAIN_H

#include "native/modules.h"
#include "vm/processor.h"

/* The registers of the caller, as far as the built frame whose link is at `frame` tells them. */
struct cw_registers cw_leave_frame(const struct cw_dump *dump, uint64_t frame);

enum cw_chain_step { CW_CHAIN_LEADS_ON, CW_CHAIN_ENDS, CW_CHAIN_BREAKS };

/* From a function of `module`. One that `was_running` need not have built a frame. */
enum cw_chain_step cw_follow_chain(struct cw_module *module, const struct cw_registers *registers, bool was_running,
				   struct cw_registers *caller);

#endif

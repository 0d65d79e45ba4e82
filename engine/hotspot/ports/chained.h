/*
 * The frames of ppc64 and of s390x, which took its shapes from ppc64. As in C, each frame starts with the address of
 * its caller's: the back chain. The return address into a frame lies a little above that, put there by its callee. A
 * position's `fp` is the end of the frame, and the start of its caller's.
 */
#ifndef CW_HOTSPOT_PORTS_CHAINED_H
#define CW_HOTSPOT_PORTS_CHAINED_H

#include "hotspot/ports/port.h"
#include "vm/lookahead.h"

/* What the two differ in. */
struct cw_hs_chained_shape {
	/* In bytes from the start of a frame: the return address into it, as Java's code and as C's keeps it. */
	unsigned return_at, c_return_at;
	unsigned saved_sp_at; /* where C keeps the stack pointer instead of a back chain; else 0 */

	/* In words from the end of an interpreted frame. */
	struct {
		int operands, top_sp, sender_sp;
	} state;
	/* In bytes: the registers that an entry frame may have between its end and its JavaCallWrapper's address. */
	unsigned entry_saves;

	/* The interpreter's. */
	struct {
		unsigned bytecode, operands, locals, sender_sp;
	} registers;

	/* Where the stack pointer moves before the chain follows: what is about to be stored there, or 0. May be NULL.
	 */
	uint64_t (*pending_chain)(const struct cw_future *future);
};

extern const struct cw_hs_frame_ops cw_hs_chained_frames;

/* chained_running.c: for cw_hs_port. */
bool cw_hs_chained_find_top(const struct cw_hs_area *area, const struct cw_registers *registers, struct cw_hs_top *top);

#endif

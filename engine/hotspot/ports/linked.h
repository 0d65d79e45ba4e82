/*
 * The frames of x86 and of aarch64, which took its shapes from x86. Below each frame lie the return address into it and
 * then the frame pointer that it had, saved by its callee: the link.
 */
#ifndef CW_HOTSPOT_PORTS_LINKED_H
#define CW_HOTSPOT_PORTS_LINKED_H

#include "hotspot/ports/port.h"

/* What the two differ in. Places are in words from the frame pointer. */
struct cw_hs_linked_shape {
	int call_wrapper;	 /* of an entry frame */
	int lowest_cache;	 /* of an interpreted frame's constant pool cache: it has moved down since JDK 8 */
	unsigned flagless_words; /* a `frame` of more words than these ends with a flag; 0 if none does */

	/* By their DWARF numbers. */
	struct {
		unsigned bytecode;    /* the interpreter's place in its method */
		unsigned sender_sp;   /* the caller's stack pointer, as an interpreted method is entered; or 0 */
		unsigned throwing_pc; /* the return address that an exception passes to a handler */
	} registers;
};

extern const struct cw_hs_frame_ops cw_hs_linked_frames;
/* linked_running.c */
bool cw_hs_linked_find_top(const struct cw_hs_area *area, const struct cw_registers *registers, struct cw_hs_top *top);

/* Whether the interpreter is still pushing the fixed part of the frame at `fp`. */
bool cw_hs_is_unbuilt(const struct cw_hs_area *area, uint64_t fp, uint64_t sp);

#endif

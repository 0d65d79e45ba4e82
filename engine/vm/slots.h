/* How any walker reports what each byte of a thing is. Class pages, `whatis` and the hex pane all listen to it. */
#ifndef CW_VM_SLOTS_H
#define CW_VM_SLOTS_H

#include "base/fault.h"

struct cw_type; /* types/types.h */

enum cw_slot_kind {
	CW_SLOT_SECTION, /* a named stretch, which holds the slots that follow it */
	CW_SLOT_VALUE,
	CW_SLOT_PADDING, /* bytes that no other slot explains */
};

/* What the bytes are for; the hex pane colours by it. */
enum cw_slot_role {
	CW_SLOT_ROLE_NONE,
	CW_SLOT_ROLE_HEADER,
	CW_SLOT_ROLE_REFERENCE, /* to a Java object */
	CW_SLOT_ROLE_POINTER,
	CW_SLOT_ROLE_PRIMITIVE,
	CW_SLOT_ROLE_TEXT,
	CW_SLOT_ROLE_CODE,
	CW_SLOT_ROLE_PADDING,
	CW_SLOT_ROLE_FREE,
};

/*
 * The walker owns a slot and its text, and both live only for the visitor's call: copy what you keep. The text is raw,
 * as the dump had it, so escape it before it reaches a terminal. `target_type` lives as long as the session.
 */
struct cw_slot {
	uint64_t low, high; /* its bytes, of which there is at least one */
	enum cw_slot_kind kind;
	enum cw_slot_role role;
	unsigned depth;			   /* what a section holds follows it, one deeper */
	const char *name;		   /* never NULL */
	const char *type, *value;	   /* as they are shown; may be NULL */
	uint64_t target;		   /* where it leads, or 0 */
	const struct cw_type *target_type; /* may be NULL */
	struct cw_fault fault;		   /* set if the value could not be read; `value` is then NULL */
};

/* It is called on the thread that asked for the walk, and only until that returns. */
struct cw_slot_visitor {
	void (*visit)(void *context, const struct cw_slot *slot);
	void *context;
	bool wants_values;  /* if not, the walker may leave `value` and `target` out, to be quick */
	bool wants_outline; /* only which bytes are covered: slots that add none may be left out */
};

#endif

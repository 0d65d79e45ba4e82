/* How any walker reports what each byte of a thing is. Class pages, `whatis` and the hex pane all listen to it. */
#ifndef CW_RUNTIME_SLOTS_H
#define CW_RUNTIME_SLOTS_H

#include "pointers/pointer.h"

enum cw_slot_kind { CW_SLOT_SECTION, CW_SLOT_VALUE, CW_SLOT_PADDING };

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

/* Its text is raw, and lives only for the call. */
struct cw_slot {
	uint64_t low, high;
	enum cw_slot_kind kind;
	enum cw_slot_role role;
	unsigned depth; /* what a section holds follows it, one deeper */
	const char *name;
	const char *type, *value;	   /* may be NULL */
	uint64_t target;		   /* where it leads, or 0 */
	const struct cw_type *target_type; /* may be NULL */
	struct cw_fault fault;		   /* why there is no value */
};

struct cw_slot_visitor {
	void (*visit)(void *context, const struct cw_slot *slot);
	void *context;
	bool wants_values; /* if not, the walker may leave `value` and `target` out, to be quick */
};

#endif

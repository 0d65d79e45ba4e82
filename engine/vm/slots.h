/* How any walker reports what each byte of a thing is. Class pages, `whatis` and the hex pane all listen to it. */
#ifndef CW_VM_SLOTS_H
#define CW_VM_SLOTS_H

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
	bool wants_values;  /* if not, the walker may leave `value` and `target` out, to be quick */
	bool wants_outline; /* only which bytes are covered: slots that add none may be left out */
};

/* Gathers slots and sections in any order. Start as `{.types = ..., .wants_values = ...}`. */
struct cw_slots {
	const struct cw_types *types;
	bool wants_values;
	uint64_t tiled_low, tiled_high; /* gaps in here are padding, as are those inside any section */
	const char *gap_name;		/* in place of "padding", where the type data leaves members out */
	CW_VECTOR(struct cw_slot) list;
	struct cw_arena arena;
};

/* Names are borrowed; this makes one that lasts. */
const char *cw_slots_text(struct cw_slots *slots, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* An empty section is dropped. `value` may be NULL. Of two with the same bounds, the first holds the second. */
void cw_slots_section(struct cw_slots *slots, uint64_t low, uint64_t high, const char *name, const char *value);
/* For a section whose end is known only when what it holds has been added. Closing takes what opening returned. */
size_t cw_slots_open_section(struct cw_slots *slots, uint64_t low, const char *name);
void cw_slots_close_section(struct cw_slots *slots, size_t section, uint64_t high);
/* Each of these returns the new slot, which the caller may amend until the next is added. */
struct cw_slot *cw_slots_add(struct cw_slots *slots, uint64_t low, uint64_t size, enum cw_slot_role role,
			     const char *name);
struct cw_slot *cw_slots_number(struct cw_slots *slots, uint64_t addr, unsigned size, const char *name);
/* Shown as the first few in hexadecimal. */
struct cw_slot *cw_slots_bytes(struct cw_slots *slots, uint64_t addr, uint64_t size, enum cw_slot_role role,
			       const char *name);
/* `field` may be NULL. */
struct cw_slot *cw_slots_typed(struct cw_slots *slots, struct cw_ptr ptr, const struct cw_field *field,
			       const char *name);
/* A word that points at a structure of the named type. */
struct cw_slot *cw_slots_pointer(struct cw_slots *slots, uint64_t addr, const char *type, const char *name);
/* A slot for each member that overlaps [low, high), going into nested structures and arrays. */
void cw_slots_members(struct cw_slots *slots, struct cw_ptr ptr, uint64_t low, uint64_t high);
void cw_slots_structure(struct cw_slots *slots, struct cw_ptr ptr);

/* Reports them by address, nested, with padding filled in and overlapping slots left out. Then frees them. */
void cw_slots_report(struct cw_slots *slots, const struct cw_slot_visitor *visitor);

#endif

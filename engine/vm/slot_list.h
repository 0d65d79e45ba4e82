/* How a walker gathers slots, in any order, before they are reported. */
#ifndef CW_VM_SLOT_LIST_H
#define CW_VM_SLOT_LIST_H

#include "pointers/pointer.h"
#include "vm/slots.h"

/* Start as `{.types = ..., .wants_values = ...}`. */
struct cw_slots {
	const struct cw_types *types;
	bool wants_values;
	uint64_t tiled_low, tiled_high; /* gaps in here are padding, as are those inside any section */
	const char *gap_name;		/* in place of "padding", where the type data leaves members out */
	CW_VECTOR(struct cw_slot) list;
	struct cw_arena arena;
};
void cw_slots_deinit(struct cw_slots *slots);

/* Names and values are borrowed; this makes text that lasts as long as the list. */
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

/*
 * slot_order.c. Reports them by address, nested, with padding filled in. Of slots that overlap, the lowest is kept, or
 * else the first that was added. After that, the list is good only for its deinit.
 */
void cw_slots_report(struct cw_slots *slots, const struct cw_slot_visitor *visitor);

#endif

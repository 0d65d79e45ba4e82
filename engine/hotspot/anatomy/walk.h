/* What the two walks over a class's slots share. */
#ifndef CW_HOTSPOT_ANATOMY_WALK_H
#define CW_HOTSPOT_ANATOMY_WALK_H

#include "hotspot/anatomy/anatomy.h"

/* The VM appends entries of its own to those of the class file. */
enum { CW_HS_MOST_CONSTANTS = 1 << 17 };

struct cw_hs_class_walk {
	const struct cw_hs *hs;
	const struct cw_class *class;
	struct cw_ptr klass; /* typed as the kind of Klass that it is */
	struct cw_slots *slots;
	struct cw_fault *fault;
	uint64_t text_bytes;
};

/* False, with a fault, past the limits: damaged indexes can make every entry lead to the longest text or tables. */
bool cw_hs_walk_has_room(struct cw_hs_class_walk *walk);
/* Counts `text`, which may be NULL, towards those limits, and returns it. */
const char *cw_hs_walk_counted(struct cw_hs_class_walk *walk, const char *text);

/* A section, with a slot for each member. `value` may be NULL. */
void cw_hs_walk_structure(struct cw_hs_class_walk *walk, struct cw_ptr structure, const char *name, const char *value);
/* Opens a section for the Array<T> that `member` points to, with its length, and gives its elements. */
struct cw_cursor cw_hs_walk_array(struct cw_hs_class_walk *walk, struct cw_ptr member, unsigned element_size,
				  const char *name);
/* Such a section, with its elements as one slot. */
void cw_hs_walk_plain_array(struct cw_hs_class_walk *walk, struct cw_ptr member, unsigned element_size,
			    const char *name);

/* Each adds the word at `addr`, with the name of what it points to. */
typedef void cw_hs_walk_pointer(struct cw_hs_class_walk *walk, uint64_t addr, const char *name);
cw_hs_walk_pointer cw_hs_walk_method_pointer, cw_hs_walk_class_pointer;
/* A section for an array of such pointers. */
void cw_hs_walk_pointers(struct cw_hs_class_walk *walk, struct cw_ptr member, const char *name, cw_hs_walk_pointer *add,
			 const char *element_name);

/* klass_slots.c and description_slots.c */
void cw_hs_walk_klass(struct cw_hs_class_walk *walk);
void cw_hs_walk_description(struct cw_hs_class_walk *walk);

#endif

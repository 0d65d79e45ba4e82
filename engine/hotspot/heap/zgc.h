/*
 * ZGC moves objects while the program runs, and repairs each reference only when it is next loaded. So a reference has
 * a colour, which tells whether it may be stale, and each page that was emptied leaves a table of where its objects
 * went. Upstream's files are in gc/z/; those of the single-generation ZGC are in gc/x/ in JDK 21 to 23.
 */
#ifndef CW_HOTSPOT_HEAP_ZGC_H
#define CW_HOTSPOT_HEAP_ZGC_H

#include "hotspot/threads/code.h"
#include "vm/threads.h"

/* In an entry of JDK 11's page table: zPageTableEntry.hpp. */
enum { CW_HS_Z_RELOCATING_BIT = 1 };

/* zgc_references.c: fills in `hs->z`, and has the encoding strip colours and follow the tables. */
void cw_hs_z_learn_colours(struct cw_hs *hs, struct cw_fault *fault);

/* The single-generation ZGC maps its heap once for each colour. This gives an address in the view that regions use. */
uint64_t cw_hs_z_in_current_view(const struct cw_hs *hs, uint64_t addr);

enum cw_hs_z_relocation {
	CW_HS_Z_SETTLED,
	CW_HS_Z_EMPTYING, /* objects are being copied to other pages; the old copies bear no mark */
	CW_HS_Z_IN_PLACE, /* for lack of another page, they are being slid down within it */
	CW_HS_Z_EMPTIED,  /* just now: what is there may be the old page, full of old copies, or its successor */
};
/* What is happening to the page at `addr`. */
enum cw_hs_z_relocation cw_hs_z_relocation_at(const struct cw_hs *hs, uint64_t addr);
/* Where an object of a page that is being emptied has been copied to, or 0. */
uint64_t cw_hs_z_copy_of(const struct cw_hs *hs, uint64_t object);

/*
 * Threads, stack chunks and compiled code hold plain addresses, and keep one colour for many of them. This gives where
 * the object is now. A colour of 0, which the functions below give under other collectors, changes nothing.
 */
uint64_t cw_hs_z_current_address(const struct cw_hs *hs, uint64_t addr, uint64_t colour);
/* Like cw_hs_oop_at, for a slot that may hold a plain address of that colour. */
uint64_t cw_hs_z_oop_at(const struct cw_hs *hs, uint64_t slot, uint64_t colour, struct cw_fault *fault);
/* Whether an object may be at `addr`, or under ZGC may have been. */
bool cw_hs_is_heap_address(const struct cw_hs *hs, uint64_t addr);
/* Whether this is a colour that references were once stored with. */
bool cw_hs_z_is_colour(const struct cw_hs *hs, uint64_t value);

/* zgc_roots.c. That of what a JavaThread holds outside its frames, such as handles and its lock stack. */
uint64_t cw_hs_z_thread_colour(const struct cw_hs *hs, uint64_t thread, struct cw_fault *fault);
/* That of a compiled method's constants; 0 if it cannot be found. */
uint64_t cw_hs_z_code_colour(const struct cw_hs *hs, const struct cw_hs_blob *blob);
/* These bring a stack's slots up to date: those that lie on the stack of `owner`, and those just added from a chunk. */
void cw_hs_z_update_stack(const struct cw_hs *hs, const struct cw_thread *owner, struct cw_stack *stack);
void cw_hs_z_update_chunk(const struct cw_hs *hs, const struct cw_object *chunk, struct cw_stack *stack,
			  size_t first_slot);

#endif

/*
 * What the files of the ROM class walker share. Its counterpart in the VM is runtime/util/romclasswalk.c. Sections have
 * the names that jdmpview gives them.
 */
#ifndef CW_OPENJ9_ANATOMY_ROM_WALKER_H
#define CW_OPENJ9_ANATOMY_ROM_WALKER_H

#include "openj9/anatomy/rom.h"

struct cw_j9_rom_walker {
	const struct cw_j9 *j9;
	struct cw_ptr rom;
	struct cw_slots *slots; /* it tiles the ROM class */
	struct cw_fault *fault;
	cw_addresses strings, pairs; /* the J9UTF8s and J9ROMNameAndSignatures that were pointed at */
	uint64_t text_bytes;	     /* decoded so far: wild pointers could make any amount of it */
};

/* rom_strings.c. Each of the first three adds a self-relative pointer; the last two, what that points at as well. */
struct cw_slot *cw_j9_rom_pointer(struct cw_j9_rom_walker *walker, uint64_t srp, const char *name, const char *type);
/* Returns the text, if values are wanted; else "". */
const char *cw_j9_rom_string(struct cw_j9_rom_walker *walker, uint64_t srp, const char *name);
void cw_j9_rom_pair(struct cw_j9_rom_walker *walker, uint64_t srp, const char *name);
/* A name and signature that lie at `addr` itself. Returns them joined, if values are wanted; else NULL. */
const char *cw_j9_rom_inline_pair(struct cw_j9_rom_walker *walker, uint64_t addr, const char *separator);
/* These come last, when every pointer has been seen. The class's own strings end by `limit`. */
void cw_j9_rom_pair_section(struct cw_j9_rom_walker *walker);
void cw_j9_rom_string_section(struct cw_j9_rom_walker *walker, uint64_t limit);

/* rom_class.c. Adds a block, unless `addr` is 0, and returns its end. */
uint64_t cw_j9_rom_block(struct cw_j9_rom_walker *walker, uint64_t addr, const char *name);

/* rom_methods.c, and rom_stack_maps.c for one method's StackMapTable. */
void cw_j9_rom_methods(struct cw_j9_rom_walker *walker);
void cw_j9_rom_stack_map(struct cw_j9_rom_walker *walker, uint64_t addr);

/* Packed bytes, with what they mean. `value` may be NULL. */
static inline void cw_j9_rom_packed(struct cw_j9_rom_walker *walker, uint64_t low, uint64_t high, const char *name,
				    const char *value)
{
	cw_slots_add(walker->slots, low, high - low, CW_SLOT_ROLE_PRIMITIVE, name)->value = value;
}

#endif

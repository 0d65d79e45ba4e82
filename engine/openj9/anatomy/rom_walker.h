/* What the files of the ROM class walker share. */
#ifndef CW_OPENJ9_ANATOMY_ROM_WALKER_H
#define CW_OPENJ9_ANATOMY_ROM_WALKER_H

#include "openj9/anatomy/rom.h"

struct cw_j9_rom_walker {
	const struct cw_j9 *j9;
	struct cw_ptr rom;
	struct cw_slots *slots;
	struct cw_fault *fault;
	cw_addresses strings, pairs;
	uint64_t text_bytes; /* decoded so far: wild pointers could make any amount of it */
};

/* Adds a self-relative pointer, and what it points at. Returns the text, if values are wanted. */
const char *cw_j9_rom_string(struct cw_j9_rom_walker *walker, uint64_t srp, const char *name);
/* A name and signature that lie at `addr` itself. Returns them joined. */
const char *cw_j9_rom_inline_pair(struct cw_j9_rom_walker *walker, uint64_t addr, const char *separator);
/* Does nothing if `addr` is 0. Returns the block's end. */
uint64_t cw_j9_rom_block(struct cw_j9_rom_walker *walker, uint64_t addr, const char *name);
void cw_j9_rom_methods(struct cw_j9_rom_walker *walker);

#endif

/* What whatis loads on first use, a module's symbols and a thread's frames, and which threads may wait for that. */
#ifndef CW_ANALYSES_WHATIS_PATIENCE_H
#define CW_ANALYSES_WHATIS_PATIENCE_H

#include "analyses/whatis/places.h"
#include "native/modules.h"
#include "vm/threads.h"

/*
 * From now on the calling thread says less rather than load anything, and sets `*missed` to the address that it
 * happened at. cw_whatis of that address, on another thread, does the loading. NULL lets this one wait again.
 */
void cw_whatis_never_wait(uint64_t *missed);

/* Each gives NULL if it would have to wait. `addr` lies in the module, or in the place, which is a stack. */
const struct cw_symbols *cw_whatis_symbols(struct cw_module *module, uint64_t addr);
const struct cw_stack *cw_whatis_stack(struct cw_runtime *runtime, const struct cw_place *place, uint64_t addr);

#endif

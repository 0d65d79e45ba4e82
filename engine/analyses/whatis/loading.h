/* What whatis loads on first use: a module's symbols, and a thread's frames. */
#ifndef CW_ANALYSES_WHATIS_LOADING_H
#define CW_ANALYSES_WHATIS_LOADING_H

#include "analyses/whatis/whatis.h"
#include "native/modules.h"

/*
 * Both results live as long as the runtime. With a `deferral`, one that is not loaded yet is NULL, and `addr` is noted.
 * `addr` lies in the module, or in the place, which is a stack.
 */
const struct cw_symbols *cw_whatis_symbols(struct cw_module *module, uint64_t addr, struct cw_deferral *deferral);
const struct cw_stack *cw_whatis_stack(struct cw_runtime *runtime, const struct cw_place *place, uint64_t addr,
				       struct cw_deferral *deferral);

#endif

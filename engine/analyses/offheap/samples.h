/* What a malloc block seems to hold, by its first bytes. Text is raw. */
#ifndef CW_ANALYSES_OFFHEAP_SAMPLES_H
#define CW_ANALYSES_OFFHEAP_SAMPLES_H

#include "native/malloc/malloc.h"

/* Appends the C++ class whose vtable lies there. False, adding nothing, if none does. */
bool cw_name_vtable(struct cw_runtime *runtime, uint64_t addr, struct cw_text *text);
/* Appends its C++ class, its text, the library that it points into, or else its first bytes. */
void cw_sample_block(struct cw_runtime *runtime, const struct cw_block *block, struct cw_text *text);

#endif

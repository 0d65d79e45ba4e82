/* Memory outside the heap that an object knows by its address, as a direct buffer does. */
#ifndef CW_MODEL_OUTSIDE_H
#define CW_MODEL_OUTSIDE_H

#include "model/model.h"

/* Copies it. Only a core has any. */
bool cw_read_outside_heap(struct cw_model *model, uint64_t addr, void *out, size_t size, struct cw_fault *fault);
/* The order in which the VM stored numbers there. */
bool cw_model_is_big_endian(const struct cw_model *model);

#endif

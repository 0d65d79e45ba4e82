/* Where kinds of dump differ. A core is memory; a heap file (HPROF, PHD) is a list of records. */
#ifndef CW_MODEL_TRAITS_H
#define CW_MODEL_TRAITS_H

#include "model/model.h"

/* Whether objects lie in the dump as they did in the VM. If not, a field's `offset` only orders the fields. */
bool cw_model_is_memory(const struct cw_model *model);

/* A heap file must be read through before anything is known of it. Each stage includes those before it. */
enum cw_readiness {
	CW_READY_OPEN,
	CW_READY_COUNTED, /* the classes, and the inventory's totals */
	CW_READY_INDEXED, /* objects can be found, and so everything else */
};
/*
 * Any question gets the model as far as it needs, but with no progress and no way to cancel; this has both. False if
 * cancelled, or short of room. A core is always ready.
 */
bool cw_model_prepare(struct cw_model *model, enum cw_readiness wanted, struct cw_job *job, struct cw_error *error);
/* Never waits. */
bool cw_model_is_ready(struct cw_model *model, enum cw_readiness wanted);

/* False where the dump has the object but not its instance fields, as HPROF has a class's java.lang.Class. */
bool cw_object_has_fields(struct cw_model *model, uint64_t addr);
/* Whether a reference to `addr`, where the dump has no object, may be to one that its writer leaves out by design. */
bool cw_model_may_omit(struct cw_model *model, uint64_t addr);
/* Static text on the holders that this kind of dump never records, to go with the word "garbage"; NULL for a core. */
const char *cw_model_unrecorded_holders(const struct cw_model *model);
/* Static text on which roots are assumed, for any answer that rests on them; NULL if the dump records its own. */
const char *cw_model_root_assumption(const struct cw_model *model);
/* False if the dump has no fields, elements or threads, but only sizes and references (model/unnamed.h). */
bool cw_model_has_values(const struct cw_model *model);

/* For the engine's own analyses: where they may keep arrays for later runs (dump/index_cache.h). NULL if nowhere. */
const struct cw_index_cache *cw_model_index_cache(const struct cw_model *model);

#endif

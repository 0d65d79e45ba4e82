/*
 * A dump with no values (model/traits.h), as PHD is, has for each object only a list of what it refers to. Nulls are
 * left out, so nothing tells which field or element holds each one. Classes then have no fields and no statics.
 * These functions keep nothing. One that fails records why in `fault`, and gives a count that may be short.
 */
#ifndef CW_MODEL_UNNAMED_H
#define CW_MODEL_UNNAMED_H

#include "model/edges.h"

/* Those of a class's object include what its statics refer to. */
uint64_t cw_unnamed_count(struct cw_model *model, uint64_t addr, struct cw_fault *fault);
/* Gives up to `most` from `first` on, in the order of their fields or elements, and returns how many. */
size_t cw_read_unnamed(struct cw_model *model, const struct cw_object *object, uint64_t first, size_t most,
		       struct cw_edge *edges, struct cw_fault *fault);

#endif

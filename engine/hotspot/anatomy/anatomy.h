/* Constant pools and methods. */
#ifndef CW_HOTSPOT_ANATOMY_ANATOMY_H
#define CW_HOTSPOT_ANATOMY_ANATOMY_H

#include "hotspot/hotspot.h"
#include "vm/bytecode.h"

extern const struct cw_dialect cw_hs_dialect;

/* Sets `constant` and `descriptor`, or `fault`. Returns the entry's kind, as javap names it. */
const char *cw_hs_constant(const struct cw_hs *hs, uint64_t pool, uint64_t index, struct cw_instruction *into,
			   struct cw_arena *arena);

/* What follows a ConstMethod. A table that is absent is empty. */
struct cw_hs_method_parts {
	struct cw_ptr constant;
	uint64_t pool;
	struct cw_hs_span {
		uint64_t low, high;
	} code, lines, locals, handlers, exceptions, parameters, signature, annotations, whole;
};
struct cw_hs_method_parts cw_hs_method_parts(const struct cw_hs *hs, uint64_t method, struct cw_fault *fault);
/* Appends the lines, and returns where their table ends. */
uint64_t cw_hs_read_lines(const struct cw_hs *hs, struct cw_hs_span lines, struct cw_method_tables *tables);

void cw_hs_list_methods(struct cw_runtime *runtime, const struct cw_class *class, cw_addresses *methods,
			struct cw_fault *fault);
void cw_hs_walk_class(struct cw_runtime *runtime, const struct cw_class *class, enum cw_class_part part,
		      struct cw_slots *slots, struct cw_fault *fault);

#endif

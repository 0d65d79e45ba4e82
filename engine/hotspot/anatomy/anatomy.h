/* Constant pools, methods, and the walk over a class's slots. */
#ifndef CW_HOTSPOT_ANATOMY_ANATOMY_H
#define CW_HOTSPOT_ANATOMY_ANATOMY_H

#include "hotspot/hotspot.h"
#include "vm/anatomy_ops.h"
#include "vm/bytecode.h"

/* dialect.c: the instructions that the VM puts in place of the class file's. */
extern const struct cw_dialect cw_hs_dialect;

/*
 * constants.c. Sets `constant` and `descriptor`, or `fault`. Returns the entry's kind as javap names it; NULL if
 * unused.
 */
const char *cw_hs_constant(const struct cw_hs *hs, uint64_t pool, uint64_t index, struct cw_instruction *into,
			   struct cw_arena *arena);
enum { CW_HS_UTF8_TAG = 1 };

/* methods.c */
struct cw_hs_span {
	uint64_t low, high;
};

/* On a method, on its parameters and on its types; and a default value. */
enum { CW_HS_ANNOTATION_KINDS = 4 };

/* A ConstMethod and what follows it, in order of address. A table that is absent is empty; none includes its count. */
struct cw_hs_method_parts {
	struct cw_ptr header;
	uint64_t pool;
	struct cw_hs_span whole;
	struct cw_hs_span code, lines, locals, handlers, exceptions, parameters, signature, annotations;
	uint64_t annotation_slots[CW_HS_ANNOTATION_KINDS]; /* where the pointer to each kind lies, or 0 */
	bool is_overpass; /* made by the VM, to throw where default methods clash or are missing */
};
/* All zero on a fault. */
struct cw_hs_method_parts cw_hs_method_parts(const struct cw_hs *hs, uint64_t method, struct cw_fault *fault);
/* Appends the lines, and returns where their table ends. */
uint64_t cw_hs_read_lines(const struct cw_hs *hs, struct cw_hs_span lines, struct cw_method_tables *tables);
void cw_hs_list_methods(struct cw_runtime *runtime, const struct cw_class *class, cw_addresses *methods,
			struct cw_fault *fault);

/* rebuild.c */
void cw_hs_rebuild(struct cw_class_builder *builder);

/* walk.c */
void cw_hs_walk_class(struct cw_runtime *runtime, const struct cw_class *class, enum cw_class_part part,
		      struct cw_slots *slots, struct cw_fault *fault);

#endif

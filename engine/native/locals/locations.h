/* Following DWARF's description of where a value is (DWARF 5, 2.6), in one frame of a dump. */
#ifndef CW_NATIVE_LOCALS_LOCATIONS_H
#define CW_NATIVE_LOCALS_LOCATIONS_H

#include "base/scope.h"
#include "native/activations.h"
#include "native/dwarf_variables.h"
#include "native/locals/locals.h"

/* One variable's search, which may lead through the frames of its callers. */
struct cw_tracing {
	struct cw_activations *activations;
	unsigned expressions; /* run so far, to bound it */
	enum cw_absence absence;
	struct cw_fault fault; /* of CW_UNREADABLE */
};

/* Fills in the address, the register and the bits of a local of `size` bytes, or else its absence. */
void cw_locate(struct cw_activations *activations, const struct cw_activation *activation,
	       const struct cw_dwarf_expression *location, uint64_t size, struct cw_local *local);
/* The number that an expression computes, or that the register which it names holds. False if the tracing has failed.
 */
bool cw_compute(struct cw_tracing *tracing, const struct cw_activation *activation,
		const struct cw_dwarf_expression *expression, uint64_t *value);
/* Whether the expression does nothing but name a register. */
bool cw_names_register(const struct cw_dwarf_expression *expression, uint64_t *number);

/* entry_values.c. An argument goes by the entry that declares it, or if that is 0, by the register that passed it. */
struct cw_wanted_argument {
	uint64_t entry, register_number;
};
/* What the caller passed, where it can be proved. False, with the tracing's absence set, otherwise. */
bool cw_entry_value(struct cw_tracing *tracing, const struct cw_activation *callee, struct cw_wanted_argument wanted,
		    uint64_t *value);

/*
 * frame_size.c: how far the stack pointer is below where Clang's prologue leaves it; in an unfinished frame, negative.
 * False if that is not known.
 */
bool cw_stack_pointer_shift(struct cw_activations *activations, const struct cw_activation *activation, int64_t *shift);

/* Keeps the first reason. Returns false. */
static inline bool cw_tracing_fail(struct cw_tracing *tracing, enum cw_absence absence)
{
	if (!tracing->absence)
		tracing->absence = absence;
	return false;
}

/* The module's DWARF, which may be NULL, for the rest of the scope. The types' lock must not be taken meanwhile. */
struct cw_held_dwarf {
	struct cw_module *module;
	struct cw_dwarf *dwarf;
};

static inline struct cw_held_dwarf cw_hold_dwarf(struct cw_module *module)
{
	pthread_mutex_lock(&module->lock);
	return (struct cw_held_dwarf){module, cw_module_debug_info(module, NULL)};
}

static inline void cw_release_dwarf(struct cw_held_dwarf *held)
{
	pthread_mutex_unlock(&held->module->lock);
}

#define CW_HOLD_DWARF(name, module) CW_SCOPED(cw_release_dwarf) struct cw_held_dwarf name = cw_hold_dwarf(module)

#endif

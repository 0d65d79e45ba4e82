/* The DWARF expressions that call frame information may hold (DWARF 5, 2.5 and 6.4.2). */
#ifndef CW_NATIVE_CFI_EXPRESSION_H
#define CW_NATIVE_CFI_EXPRESSION_H

#include "native/dwarf_calls.h"
#include "vm/processor.h"

/* The frame that is being unwound. */
struct cw_cfi_context {
	const struct cw_dump *dump;
	const struct cw_registers *registers;
	uint64_t bias;	/* of its module */
	uint64_t frame; /* the canonical frame address, once `has_frame` */
	bool has_frame;
};

/* Faults if the register's value is not known in this frame. */
uint64_t cw_cfi_register(const struct cw_cfi_context *context, uint64_t number, struct cw_fault *fault);
/* Runs the rule's expression, on a stack that starts with the frame if that is known. */
uint64_t cw_cfi_evaluate(const struct cw_cfi_context *context, const struct cw_unwind_rule *rule,
			 struct cw_fault *fault);

#endif

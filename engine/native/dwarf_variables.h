/* What DWARF says of a function's variables and calls. It goes on from dwarf_calls.h, under the same rules. */
#ifndef CW_NATIVE_DWARF_VARIABLES_H
#define CW_NATIVE_DWARF_VARIABLES_H

#include "base/alloc.h"
#include "native/dwarf_calls.h"

/* Where something is, or how to compute it (DWARF 5, 2.5 and 2.6). One of no bytes says that it is nowhere. */
struct cw_dwarf_expression {
	const uint8_t *bytes;
	uint64_t size;
	uint64_t entry;	   /* that has it */
	uint64_t unit;	   /* where that entry's unit starts: operands that name other entries count from there */
	bool is_from_list; /* the compiler tracked it, and vouches for it at this very instruction */
	bool is_damaged;
};

/* An entry of .debug_addr, for an operand of the expression. 0 if there is none. */
uint64_t cw_dwarf_indexed_address(struct cw_dwarf *dwarf, const struct cw_dwarf_expression *expression, uint64_t index);

struct cw_dwarf_variable {
	const char *name;
	uint64_t declaration; /* the entry that names it */
	uint64_t type;
	unsigned line; /* of the declaration, or 0 */
	bool is_argument;
	bool is_shadowed; /* by one of the same name in an inner block */
	struct cw_dwarf_expression location;
	/* Its value, if it is a constant. A number is widened, and has its lowest byte first. */
	const uint8_t *constant;
	uint64_t constant_size;
	bool is_number;
};

/* Those of one function that are in scope: its arguments, and then its locals, from the outermost block inwards. */
struct cw_dwarf_variables {
	const struct cw_dwarf_variable *list;
	size_t count;
};

struct cw_dwarf_frame {
	struct cw_dwarf_expression base;
	const struct cw_dwarf_variables *functions; /* one for each of cw_dwarf_places, in the same order */
	size_t function_count;			    /* 0 if no function is known to hold the instruction */
};
/* Never NULL. */
const struct cw_dwarf_frame *cw_dwarf_frame(struct cw_dwarf *dwarf, uint64_t pc);
/* Whether the function has yet to set up its frame and store its arguments there. */
bool cw_dwarf_is_in_prologue(struct cw_dwarf *dwarf, uint64_t pc);
/* Appends a type as the source spells it, with its typedefs and qualifiers. False if it is of a kind that has no such
 * name. */
bool cw_dwarf_spell_type(struct cw_dwarf *dwarf, uint64_t type, struct cw_text *text);

/* What a caller passed (DWARF 5, 3.4.2). */
struct cw_dwarf_passed {
	struct cw_dwarf_expression place; /* where the callee finds it */
	uint64_t parameter;		  /* or else the callee's entry for an argument that is no longer passed */
	struct cw_dwarf_expression value; /* in the caller's frame */
};

/* DWARF 5, 3.4.1. */
struct cw_dwarf_call {
	uint64_t return_pc;
	bool is_tail_call;
	/* The callee, in one of three ways, or in none. */
	uint64_t function;
	const char *symbol;
	struct cw_dwarf_expression target;

	const struct cw_dwarf_passed *passed;
	size_t passed_count;
};

struct cw_dwarf_function {
	uint64_t entry, unit;
	bool lists_all_tail_calls;
	const struct cw_dwarf_call *calls; /* those of what was inlined into it too */
	size_t call_count;
};
/* By an instruction of its, and by its entry. There is one of these for each function; NULL for none. */
const struct cw_dwarf_function *cw_dwarf_function_holding(struct cw_dwarf *dwarf, uint64_t pc);
const struct cw_dwarf_function *cw_dwarf_function(struct cw_dwarf *dwarf, uint64_t offset);

#endif

/* Machine code as a list of instructions, with what they refer to. Text is raw. */
#ifndef CW_ANALYSES_CRASH_DISASSEMBLY_H
#define CW_ANALYSES_CRASH_DISASSEMBLY_H

#include "analyses/crash/code.h"
#include "vm/processor.h"

enum { CW_MOST_INSTRUCTIONS = 10000 };

struct cw_machine_instruction {
	uint64_t addr;
	unsigned size;
	const char *bytes;	     /* in hexadecimal */
	const char *name, *operands; /* the name is NULL for bytes that are no instruction that Capstone knows */

	uint64_t target; /* what it calls, jumps to or uses, where that needs no registers; or 0 */
	bool is_target_code;
	const char *target_name; /* or NULL */
	const char *source;	 /* "parser.c:12", or NULL */
};

/* The caller fills in the first paragraph, and leaves the rest zero. */
struct cw_disassembly {
	uint64_t addr;		/* an instruction starts here */
	size_t before, after;	/* how many are wanted before it, and from it on; fewer come at the code's bounds */
	bool is_return_address; /* the code meant is that before `addr` */

	struct cw_machine_code code;
	CW_VECTOR(struct cw_machine_instruction) list;
	enum {
		CW_START_SOUND,	  /* decoded from the start of the code, or from `addr` */
		CW_START_GUESSED, /* those before `addr` are a reading that ends there, and there may be others */
		CW_START_AMID,	  /* the same, although read from its start the code has no instruction at `addr` */
	} start;
	bool has_more;	       /* the code goes on past the list */
	struct cw_fault fault; /* why the list stops early */
	struct cw_arena arena;
};

/* False, with the reason, if there is not even one instruction. Release the disassembly in either case. */
bool cw_disassemble(struct cw_runtime *runtime, struct cw_disassembly *disassembly, struct cw_job *job,
		    struct cw_error *error);
void cw_disassembly_deinit(struct cw_disassembly *disassembly);

#endif

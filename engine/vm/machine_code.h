/* A stretch of machine code that has one purpose, and starts with an instruction. */
#ifndef CW_VM_MACHINE_CODE_H
#define CW_VM_MACHINE_CODE_H

#include <stdint.h>

struct cw_machine_code {
	enum {
		CW_CODE_UNKNOWN,
		CW_CODE_FUNCTION, /* of the program or a library */
		CW_CODE_COMPILED, /* from a Java method */
		CW_CODE_INTERPRETER,
		CW_CODE_STUB, /* any other that the VM generated */
	} kind;
	uint64_t low, high; /* both 0 if they are not known */
	const char *name;   /* raw text */
	const char *origin; /* "libc.so.6", "compiled by C2, tier 4" or "interpreter" */
};

#endif

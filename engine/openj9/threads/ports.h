/*
 * All that OpenJ9's stacks owe to the processor. The interpreter's frames are the same on each. So is the outline of a
 * compiled one (compiled.h): where a call leaves its return address in a register, the callee stores it just where
 * x86's call would have pushed it.
 *
 * Registers go by the JIT's numbers here (util/jitregs.c), and a set of them has a bit for each.
 */
#ifndef CW_OPENJ9_THREADS_PORTS_H
#define CW_OPENJ9_THREADS_PORTS_H

#include "openj9/openj9.h"

enum { CW_J9_MOST_REGISTERS = 32 };

/* How a compiled method's frame may stand between two instructions, and where its return address then is. */
enum cw_j9_stance {
	CW_J9_WHOLE = 1 << 0,	      /* at the top of the frame */
	CW_J9_WHOLE_LINKED = 1 << 1,  /* in the link register: it has not been stored, and in a leaf never is */
	CW_J9_ONLY_RETURN = 1 << 2,   /* at the stack pointer, with no frame below it */
	CW_J9_ABSENT = 1 << 3,	      /* just below the stack pointer, which is the caller's */
	CW_J9_ABSENT_LINKED = 1 << 4, /* in the link register, and the stack pointer is the caller's */
};

/* Where a compiled method keeps those of its caller's registers that it uses: a word for each, lowest number first. */
struct cw_j9_saves {
	uint32_t registers;
	uint64_t bytes_below_bp;
};

struct cw_j9_port {
	unsigned machine, word;
	bool is_tested; /* on real cores. If not, each run of compiled frames is tried before it is believed */

	unsigned register_count;
	const char *const *register_names;
	const char *j2i_prefix; /* J9SFJ2IFrame has a member of this and the number; if NULL, of "jit_" and the name */
	uint32_t preserved;

	/* The names of these two in vm/processor.h; `link` is NULL where calls push their return address. */
	const char *java_sp, *link;
	unsigned stances;
	unsigned red_zone; /* how many bytes C may use below its stack pointer */

	struct cw_j9_saves (*saves)(struct cw_ptr metadata, struct cw_fault *fault);
	bool callee_pops_arguments;

	bool maps_count_down;		 /* the lowest bit of a map stands for the last register */
	uint32_t map_points_into_arrays; /* the bit that says so, which stands for no register */
	uint64_t unloaded_bits;		 /* all are set in the place of an inlined method whose class has gone */

	/* How many words the glue has pushed between a compiled frame and a resolve frame, by what is being resolved.
	 */
	struct {
		unsigned direct_call, virtual_call, recompilation, data;
		unsigned data_registers_at, data_register_count; /* the last has pushed registers, from that word on */
	} glue;
};

/* NULL if compiled frames cannot be walked on the dump's processor. */
const struct cw_j9_port *cw_j9_port_of(const struct cw_dump *dump);

#endif

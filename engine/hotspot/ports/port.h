/*
 * What HotSpot does in its own way on each processor, as in its folders under cpu/. Each has a file here that fills in
 * this table, and a line in ports.c. No file outside this folder knows which it is working for.
 */
#ifndef CW_HOTSPOT_PORTS_PORT_H
#define CW_HOTSPOT_PORTS_PORT_H

#include "hotspot/threads/frame.h"

enum { CW_HS_MOST_MARKED = 3 };

/* Where frames lie. threads/frame.c tells their kinds, checks what these give, and bears out chains of them. */
struct cw_hs_frame_ops {
	/*
	 * Given the frame's kind, position and blob, fills in its `interpreted` or its `wrapper`, and `machine_fp`. For
	 * a compiled frame `high` is set already, and for the others it is left to this.
	 */
	void (*read)(const struct cw_hs_area *area, struct cw_hs_frame *frame, struct cw_fault *fault);
	/* Of any frame but an entry or an upcall; its `pc` is 0 past the last frame of a chunk. */
	struct cw_hs_position (*caller_of)(const struct cw_hs_area *area, const struct cw_hs_frame *frame,
					   struct cw_fault *fault);
	/* The frame that a JavaFrameAnchor names, whose `sp` and `pc` have been read. The second may be 0. */
	struct cw_hs_position (*anchored)(const struct cw_hs_area *area, struct cw_ptr anchor, uint64_t sp, uint64_t pc,
					  struct cw_fault *fault);
	/* As cw_hs_described. */
	struct cw_hs_position (*described)(const struct cw_hs_area *area, uint64_t frame, uint64_t size,
					   struct cw_fault *fault);
	/* The top frame of a chunk. NULL where HotSpot has no continuations. */
	struct cw_hs_position (*frozen)(const struct cw_hs_area *area, uint64_t sp, uint64_t pc,
					struct cw_fault *fault);
	/*
	 * For a search up the stack from `low`: the frames that the word at `addr` may be a sign of, likeliest first.
	 * `fp` is the frame pointer of what ran at `low`, or 0. Returns how many.
	 */
	size_t (*marked_by)(const struct cw_hs_area *area, uint64_t low, uint64_t addr, uint64_t fp,
			    struct cw_hs_position positions[CW_HS_MOST_MARKED]);
};

/* A reference that is an operand of an instruction, or in a table. */
struct cw_hs_constant {
	uint64_t slot;
	unsigned size;
};

/* A libjvm.so that is laid out as if it were loaded at 0. */
struct cw_hs_image {
	uint8_t *bytes;
	uint64_t size;
	uint64_t data; /* where the writable part starts */
	bool swapped;
};
/* library_image.c: sets the 64 bits at `at`, if they are data and still zero. */
void cw_hs_image_fill_blank(struct cw_hs_image *image, uint64_t at, uint64_t value);

struct cw_hs_port {
	unsigned machine; /* as ELF numbers it */

	const struct cw_hs_frame_ops *frames;	   /* NULL if stacks cannot be walked */
	const struct cw_hs_linked_shape *linked;   /* for the operations of linked.h, if those are its */
	const struct cw_hs_chained_shape *chained; /* or of chained.h */
	unsigned stack_alignment;		   /* of compiled frames, in bytes */
	unsigned red_zone;	/* how many bytes below the stack pointer running code may keep references in */
	bool keeps_old_returns; /* a frame holds the return address into it, which stays there after the call */
	/* As cw_hs_find_top, with `top` cleared. With none, the top of a running thread is a gap. */
	bool (*find_top)(const struct cw_hs_area *area, const struct cw_registers *registers, struct cw_hs_top *top);

	/* Compiled code numbers each four bytes of a register as a VMReg. */
	struct {
		unsigned fp_number; /* of the one that a position's `fp_saved_at` holds */
		uint64_t arguments; /* a bit for each that passes an integer or a reference to a Java method */
		unsigned argument_count;
		unsigned arguments_at; /* in bytes past the end of a frame: the first of those that had no register */
	} registers;

	/* Only where references in code are not all in the method's table too (mustIterateImmediateOopsInCode). */
	struct {
		unsigned format_bits, format_bits_from_21; /* of a relocation */
		bool (*locate)(const struct cw_hs *hs, uint64_t pc, unsigned format, struct cw_hs_constant *operand);
	} operands;

	/* The references of the generational ZGC: gc/z/zAddress_*.hpp. */
	struct {
		bool shifts_by_colour; /* the address starts above the remapped bit, and not above all the colours */
		bool inverts_remapped; /* of the four remapped bits, the one that counts is clear */
		/* What the method's entry barrier compares with (ZNMethod::color); 0 if that is not found. */
		uint64_t (*code_colour)(const struct cw_hs_blob *blob);
	} z;

	/* Makes the stores by which the library's constructors fill in vmStructs, since JDK 17. May be NULL. */
	void (*replay_stores)(struct cw_hs_image *image);
};

extern const struct cw_hs_port cw_hs_x86_64, cw_hs_i386, cw_hs_aarch64, cw_hs_ppc64, cw_hs_s390x;

/* Never NULL: a processor that has no port gets one with no operations. */
const struct cw_hs_port *cw_hs_port_for(unsigned machine);

#endif

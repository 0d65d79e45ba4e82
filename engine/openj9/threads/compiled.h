/*
 * One frame of a compiled method. Nothing in it says what it is. The pc finds the method's metadata, a
 * J9JITExceptionTable (metadata.c), and that gives the frame's size, which is the same at every call. On every
 * processor (createPrologue in compiler/x/codegen/X86PrivateLinkage.cpp and its kin):
 *
 *           arguments, the first one highest     in the caller's frame; from bp + parmBaseOffset
 *   bp ->   return address                       the caller's pc; the caller's sp is the next word up
 *           temporaries that may be references   from bp + localBaseOffset; objects that never escape lie here too
 *           other temporaries
 *           the caller's preserved registers     those that the method uses
 *   sp ->   arguments for its own calls          sp = bp - totalFrameSize words
 *
 * The metadata leads to an atlas, with a map for each stretch of code (maps.c). The map for the pc has a bit for each
 * argument, temporary and register that holds a reference there (compiled_slots.c). It also has a "place": a bytecode
 * index, and the inlined call that it lies in, if any. That call has a place in its own caller, and so on outwards, so
 * one frame on the stack may stand for many Java frames (compiled.c).
 */
#ifndef CW_OPENJ9_THREADS_COMPILED_H
#define CW_OPENJ9_THREADS_COMPILED_H

#include "openj9/threads/walker.h"

/* What an atlas says about one pc. */
struct cw_j9_stack_map {
	struct cw_ptr atlas; /* J9JITStackAtlas; null if the method has none */
	uint64_t slot_bytes; /* the size of a set of slot bits, the same throughout the atlas */
	uint64_t place;	     /* a TR_ByteCodeInfo, or 0 */

	uint64_t full_map;	/* the start of the map that the next two are from, or 0 */
	uint64_t slot_bits;	/* where they lie: the arguments' and then the temporaries', lowest address first */
	uint32_t register_bits; /* by the JIT's numbers */
};

struct cw_j9_compiled_frame {
	struct cw_ptr metadata; /* J9JITExceptionTable */
	uint64_t pc, sp, bp;
	struct cw_j9_stack_map map;
	struct cw_ptr decompilation; /* its J9JITDecompilationInfo, if it is to go on in the interpreter */
};

/* compiled.c: adds the inlined methods, and last the compiled one, which has the frame's memory and slots. */
struct cw_frame *cw_j9_add_compiled_methods(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame);

/* maps.c */

/* `pc` is a return address: the map is that of the instruction before it. */
struct cw_j9_stack_map cw_j9_stack_map_at(const struct cw_j9 *j9, struct cw_ptr metadata, uint64_t pc,
					  struct cw_fault *fault);
/* A TR_InlinedCallSite. */
struct cw_ptr cw_j9_inlined_call(const struct cw_j9_compiled_frame *frame, uint64_t index);
uint64_t cw_j9_inlined_call_count(const struct cw_j9_compiled_frame *frame, struct cw_fault *fault);
/* The J9Method that the call leads to; 0 if its class has been unloaded. */
uint64_t cw_j9_inlined_method(const struct cw_j9 *j9, struct cw_ptr call, struct cw_fault *fault);

/* compiled_slots.c. Each adds to the newest frame. */

/* For a frame that stands at a call, where its map holds. */
void cw_j9_add_mapped_slots(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame);
/* For a method that stopped to check for room on the stack: it has only its arguments. */
void cw_j9_add_unbuilt_slots(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame);
/* For a frame that may have stopped at any instruction. */
void cw_j9_add_running_slots(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame,
			     const struct cw_registers *live);
/* The arguments of a call that has not reached its callee. */
void cw_j9_add_pending_arguments(struct cw_j9_walker *walker, const struct cw_j9_compiled_frame *frame);

#endif

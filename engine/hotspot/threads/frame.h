/*
 * Frames as they lie in a HotSpot stack: what kind each is, and where its caller's starts. Nothing here adds to a
 * cw_stack, so a chain of frames can be tried before it is believed. ports/ has what differs between processors.
 */
#ifndef CW_HOTSPOT_THREADS_FRAME_H
#define CW_HOTSPOT_THREADS_FRAME_H

#include "base/scope.h"
#include "hotspot/threads/code.h"
#include "vm/processor.h"

/* A thread's stack or a chunk, and what tells its frames apart. */
struct cw_hs_area {
	const struct cw_hs *hs;
	const struct cw_processor *processor;
	uint64_t low, high;
	uint64_t thread;  /* the JavaThread; 0 for a chunk */
	uint64_t mounted; /* the virtual thread that it carries, or 0 */
	uint64_t interpreter, interpreter_size, call_stub_return;
	struct cw_arena *arena; /* for the names of blobs */
	struct cw_memo *memo;
};
/* Fills in all but the bounds and the threads. */
bool cw_hs_area_init(struct cw_hs_area *area, const struct cw_hs *hs, struct cw_arena *arena, struct cw_fault *fault);

static inline bool cw_hs_is_interpreted(const struct cw_hs_area *area, uint64_t pc)
{
	return pc - area->interpreter < area->interpreter_size;
}

static inline bool cw_hs_is_chunk(const struct cw_hs_area *area)
{
	return !area->thread;
}

/* Where a frame stands. `pc` is 0 past the last. */
struct cw_hs_position {
	uint64_t pc, fp, sp;
	uint64_t own_sp;      /* `sp` before an adapter or an interpreted callee made room for its locals */
	uint64_t fp_saved_at; /* where the callee put `fp`, which in compiled code may hold a reference; or 0 */
};

enum cw_hs_frame_kind {
	CW_HS_INTERPRETED,
	CW_HS_COMPILED,	      /* a method, or a stub of the VM's whose blob gives the size of its frame */
	CW_HS_STUB,	      /* any other stub: it keeps a frame pointer */
	CW_HS_ENTRY,	      /* where the VM called Java */
	CW_HS_UPCALL,	      /* where foreign code did */
	CW_HS_RETURN_BARRIER, /* the rest of a mounted virtual thread is still frozen in its chunks */
};

struct cw_hs_frame {
	enum cw_hs_frame_kind kind;
	struct cw_hs_position at; /* for a frame that waits to be deoptimised, with the pc at which it was */
	uint64_t high;		  /* the end of its memory */
	struct cw_hs_blob blob;	  /* unless it is interpreted or an entry */
	struct cw_ptr anchor;	  /* of an entry or an upcall: the JavaFrameAnchor of the Java frames before it */
	uint64_t wrapper;	  /* of an entry: its JavaCallWrapper */
	uint64_t machine_fp;	  /* of an entry or an upcall: from where the C frames above it are unwound */

	struct {
		uint64_t method, bytecode;
		uint64_t locals;		      /* the first; they run downwards */
		uint64_t monitors_low, monitors_high; /* its operands lie below */
		uint64_t last_sp;		      /* the lowest operand during a call of Java; else 0 */
		uint64_t operands_low; /* the lowest at any time, if they do not reach down to `sp`; else 0 */
		uint64_t result;       /* where a native method's waits */
		bool is_sound;	       /* its method and its constant pool cache belong together */
	} interpreted;
};

bool cw_hs_frame_at(const struct cw_hs_area *area, struct cw_hs_position position, struct cw_hs_frame *frame,
		    struct cw_fault *fault);
struct cw_hs_position cw_hs_caller_of(const struct cw_hs_area *area, const struct cw_hs_frame *frame,
				      struct cw_fault *fault);
/* The last Java frame before a thread left for the VM or native code. It must lie above `floor`. */
struct cw_hs_position cw_hs_anchored(const struct cw_hs_area *area, struct cw_ptr anchor, uint64_t floor,
				     struct cw_fault *fault);
/* The top frame of a chunk. */
struct cw_hs_position cw_hs_frozen(const struct cw_hs_area *area, uint64_t sp, uint64_t pc, struct cw_fault *fault);
/* What a `frame` of the VM's own describes, given its size. */
struct cw_hs_position cw_hs_described(const struct cw_hs_area *area, uint64_t frame, uint64_t size,
				      struct cw_fault *fault);
/* The members of a JavaCallWrapper. */
struct cw_ptr cw_hs_wrapper_anchor(const struct cw_hs_area *area, uint64_t wrapper);
uint64_t cw_hs_wrapper_handles(const struct cw_hs_area *area, uint64_t wrapper, struct cw_fault *fault);
bool cw_hs_is_own_wrapper(const struct cw_hs_area *area, uint64_t wrapper);

/* For ports. Chunks, and from JDK 21 on more and more slots of stacks, count pointers into a frame in words from `fp`.
 */
uint64_t cw_hs_pointer_in_frame(const struct cw_hs_area *area, uint64_t fp, uint64_t addr, struct cw_fault *fault);
/* The constant pool cache of a Method. A damaged one gives 0 and no fault, as its frame still leads to its caller. */
uint64_t cw_hs_cache_of(const struct cw_hs_area *area, uint64_t method, struct cw_fault *fault);
bool cw_hs_fail_outside(uint64_t addr, struct cw_fault *fault);

/* Whether that is a frame at a call, as are all its callers up to where the VM or foreign code called Java. */
bool cw_hs_is_borne_out(const struct cw_hs_area *area, struct cw_hs_position position);
/* The same for a frame that an anchor names, which need not be at a call. */
bool cw_hs_has_sound_callers(const struct cw_hs_area *area, struct cw_hs_position position);
/* The lowest frame at or above `low` that is borne out. `fp` is the frame pointer of what ran there, or 0. */
struct cw_hs_position cw_hs_first_borne_out(const struct cw_hs_area *area, uint64_t low, uint64_t fp);
/* The lowest JavaCallWrapper of this thread in [low, high) whose anchor is sound, or 0. */
uint64_t cw_hs_find_wrapper(const struct cw_hs_area *area, uint64_t low, uint64_t high);

/* The top of a stack whose thread stopped between two safepoints. */
struct cw_hs_top {
	/* The compiled method that was running, perhaps beneath stubs and C functions; else its `blob.method` is 0. */
	struct cw_hs_frame compiled;
	bool is_built; /* that frame is whole: it is in neither prologue nor epilogue */

	struct cw_hs_position next; /* that method's caller; or with none, the first frame */
	bool next_is_running;	    /* it is interpreted, and perhaps amid a bytecode */
	uint64_t bytecode;	    /* then, what its register for the bytecode holds, if that is still to be trusted */
};
/* False if no reading of the top is borne out. */
bool cw_hs_find_top(const struct cw_hs_area *area, const struct cw_registers *registers, struct cw_hs_top *top);

#endif

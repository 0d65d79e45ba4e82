/* What the files that turn HotSpot's frames into those of a cw_stack share. stack.c drives them. */
#ifndef CW_HOTSPOT_THREADS_WALKER_H
#define CW_HOTSPOT_THREADS_WALKER_H

#include "hotspot/ports/port.h"
#include "vm/frame_patterns.h"

/* The method of jdk.internal.vm.Continuation whose frame parts a virtual thread's frames from its carrier's. */
#define CW_HS_CONTINUATION_ENTRY "enterSpecial"
#define CW_HS_FRAMES_IN_TRANSIT "they are being copied to or from the heap"

/* What the frame that has just been added knows of its caller. */
struct cw_hs_callee {
	uint64_t locals_end;	 /* the lowest word that is still the caller's own; 0 unless it was interpreted */
	unsigned argument_slots; /* of a compiled one */
	bool leaves_arguments;	 /* a stub that has yet to find the method: no map says what it was passed */
	CW_VECTOR(struct cw_hs_saved_register {
		uint32_t number; /* a VMReg */
		uint64_t addr;
	})
	saved;
	uint64_t stub_pc, stub_sp; /* if those two alone decide what is `saved`; else 0 */
};

struct cw_hs_walker {
	const struct cw_hs *hs;
	struct cw_hs_area area;
	struct cw_stack *stack;
	struct cw_hs_position next; /* the frame to add */
	struct cw_hs_callee callee; /* of that frame */
	struct cw_fault fault;

	/* What a thread that was running holds outside all maps. It goes with the first frame that is added. */
	struct cw_hs_loose {
		const struct cw_thread *thread; /* NULL if there is nothing, or no more */
		struct cw_registers registers;
		uint64_t low; /* where its stack is to be read from; 0 if only its registers are */
	} loose;
};

/* Forgets the last callee, for the next to fill in. */
void cw_hs_forget_callee(struct cw_hs_walker *walker);
/* Adds the JNI local references of a chain of JNIHandleBlocks to the newest frame. */
void cw_hs_add_handles(struct cw_hs_walker *walker, uint64_t block);

/* interpreted.c. A running frame is amid a bytecode, which is `bytecode` if that lies in its method. */
void cw_hs_add_interpreted(struct cw_hs_walker *walker, const struct cw_hs_frame *frame);
void cw_hs_add_running_interpreted(struct cw_hs_walker *walker, const struct cw_hs_frame *frame, uint64_t bytecode);

/* compiled.c: adds a frame for each method that was inlined, and one for the blob. */
void cw_hs_add_compiled(struct cw_hs_walker *walker, const struct cw_hs_frame *frame);
void cw_hs_add_running_compiled(struct cw_hs_walker *walker, const struct cw_hs_frame *frame, bool is_built);
/* Where the frame's register is kept, by VMReg; 0 if nowhere. */
uint64_t cw_hs_register_address(const struct cw_hs_walker *walker, const struct cw_hs_frame *frame, uint64_t number);
/* Where a narrow reference lies in the register that is saved at `addr`. */
uint64_t cw_hs_narrow_in_register(const struct cw_hs *hs, uint64_t addr);

/* scope_values.c: the values that the scopes of one compiled frame describe. */
struct cw_hs_values {
	struct cw_hs_walker *walker;
	const struct cw_hs_frame *frame;
	struct cw_hs_scopes scopes;
	CW_VECTOR(struct cw_hs_removed_object {
		uint32_t id;
		struct cw_frame_slot slot; /* what a local that names it holds */
	})
	removed;
};
/* `objects` is that of the frame's place. */
void cw_hs_values_init(struct cw_hs_values *values, struct cw_hs_walker *walker, const struct cw_hs_frame *frame,
		       uint64_t objects);
void cw_hs_values_deinit(struct cw_hs_values *values);
/* Adds the list at `offset` to the newest frame. `tables` names locals. */
void cw_hs_add_values(struct cw_hs_values *values, uint64_t offset, enum cw_frame_slot_kind kind,
		      const struct cw_method_tables *tables);

/* running.c: adds what lies above the first frame that the VM's tables describe, and sets `next` to that. */
void cw_hs_start_walk(struct cw_hs_walker *walker, const struct cw_thread *thread);
/* Adds what is loose, in the stack below `high`, to the newest frame. */
void cw_hs_add_loose(struct cw_hs_walker *walker, uint64_t high);
/* Marks what lies between `low` and the first frame that is borne out as a gap, and sets `next` to that frame. */
void cw_hs_skip_gap(struct cw_hs_walker *walker, uint64_t low, const char *why);

/* unpacking.c: if the thread is replacing a compiled frame with interpreted ones, adds those and sets `next`. */
bool cw_hs_add_unpacking(struct cw_hs_walker *walker);

#endif

/* How a VM lists its threads and walks their stacks for the model. */
#ifndef CW_VM_THREADS_H
#define CW_VM_THREADS_H

#include "vm/anatomy_ops.h"
#include "vm/frame_maps.h"

struct cw_machine_code;
struct cw_trace_entry;
struct cw_thread_ops {
	/* Adds the threads that the VM lists, with their monitor waits. Never walks the heap. */
	void (*load)(struct cw_runtime *runtime, struct cw_threads *threads);
	/* Adds virtual threads that `load` could not; NULL if it adds them all. May walk the heap. */
	bool (*load_unlisted)(struct cw_runtime *runtime, struct cw_threads *threads, struct cw_job *job,
			      struct cw_error *error);
	/* Java and internal frames. */
	void (*stack)(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack);
	/* Adds the monitors that are held or waited for, by cw_threads_so_far(). Never walks the heap. */
	void (*locks)(struct cw_runtime *runtime, struct cw_locks *locks);
	/* Never walks the heap. */
	void (*cause)(struct cw_runtime *runtime, struct cw_cause *cause);
	/* False if `pc` is in no code that the VM generated. Text goes in the arena. */
	bool (*code_at)(struct cw_runtime *runtime, uint64_t pc, struct cw_arena *arena, struct cw_machine_code *code);
	/* Adds the frames that one entry of a Throwable's backtrace stands for. */
	void (*traced_frames)(struct cw_runtime *runtime, const struct cw_trace_entry *entry, struct cw_stack *stack);
	const char *thread_type, *monitor_type; /* in the VM's type data, for links */
};

#endif

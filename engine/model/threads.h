/* Threads, their stacks and locks, and why the dump was written. Text is raw. */
#ifndef CW_MODEL_THREADS_H
#define CW_MODEL_THREADS_H

#include "model/classes.h"
#include "model/facts.h"

enum cw_thread_state {
	CW_THREAD_UNKNOWN,
	CW_THREAD_NEW,
	CW_THREAD_RUNNABLE,
	CW_THREAD_BLOCKED,
	CW_THREAD_WAITING,
	CW_THREAD_SLEEPING,
	CW_THREAD_PARKED,
	CW_THREAD_ENDED,
};

/* JVMTI's bits, which java.lang.Thread's status has too. */
enum cw_state_bit {
	CW_STATE_ALIVE = 0x1,
	CW_STATE_ENDED = 0x2,
	CW_STATE_RUNNABLE = 0x4,
	CW_STATE_UNTIMED = 0x10,
	CW_STATE_TIMED = 0x20,
	CW_STATE_SLEEPING = 0x40,
	CW_STATE_WAITING = 0x80,
	CW_STATE_IN_WAIT = 0x100,
	CW_STATE_PARKED = 0x200,
	CW_STATE_BLOCKED = 0x400,
};

enum cw_wait {
	CW_WAIT_NONE,
	CW_WAIT_MONITOR,    /* to enter an object's monitor */
	CW_WAIT_NOTIFY,	    /* in Object.wait: its owner, if any, is not what it waits for */
	CW_WAIT_PARK,	    /* with a park blocker, which may have an exclusive owner */
	CW_WAIT_CLASS_INIT, /* for another thread to finish the static initialiser of the class `wait_name` */
	CW_WAIT_VM_MONITOR, /* to enter one of the VM's own; `wait_name` says which */
};

struct cw_thread {
	/* J9VMThread or JavaThread. A virtual thread has neither, so it goes by its java.lang.Thread's address. */
	uint64_t addr;
	const char *name; /* never NULL */
	uint64_t object;
	uint64_t os_id; /* 0 if it has none */
	enum cw_thread_state state;
	bool is_timed, is_daemon, is_virtual;
	uint32_t jvmti_state;
	uint64_t partner; /* the `addr` of a mounted virtual thread's carrier, or of the one that a carrier carries */

	enum cw_wait wait;
	uint64_t blocked_on; /* an object, or 0 */
	const char *wait_name;
	uint64_t held_by; /* the `addr` of the thread that holds it, or 0 */

	uint64_t stack_low, stack_high;		      /* its Java stack; 0 if unknown, or if it lies in the heap */
	uint64_t native_stack_low, native_stack_high; /* the same range where the VM uses one stack for both */
	uint64_t context;			      /* the ucontext_t of a signal that stopped it, or 0 */
	struct cw_fault fault;
};

struct cw_threads {
	CW_VECTOR(struct cw_thread) list;
	struct cw_table by_address; /* and by object; filled in after `load` */
	struct cw_damage_log damage;
	struct cw_arena arena;
	uint64_t empty_name; /* while it is loaded: the String that threads with no name share */
};

enum cw_frame_kind {
	CW_FRAME_INTERPRETED,
	CW_FRAME_COMPILED,
	CW_FRAME_NATIVE_METHOD, /* a Java method declared native */
	CW_FRAME_INTERNAL,	/* the VM's own glue: it has no Java depth, but may hold references */
	CW_FRAME_MACHINE,	/* C or C++ code, from the unwinder */
	CW_FRAME_BROKEN,	/* could not be decoded; `fault` says why */
};

enum cw_frame_slot_kind { CW_FRAME_LOCAL, CW_FRAME_OPERAND, CW_FRAME_REGISTER, CW_FRAME_MONITOR, CW_FRAME_OTHER };

enum cw_frame_value {
	CW_VALUE_PRIMITIVE,
	CW_VALUE_REFERENCE,
	CW_VALUE_POSSIBLE_REFERENCE, /* the VM's rules could not be applied, and it looks like one */
	CW_VALUE_UNTYPED,	     /* dead, unused or unknown */
	CW_VALUE_ELIMINATED,	     /* an object that the compiler never allocated; `remark` describes it */
};

struct cw_frame_slot {
	uint64_t addr; /* 0 if it is in no memory, as a constant or a live register */
	unsigned size;
	enum cw_frame_slot_kind kind;
	enum cw_frame_value holds;
	bool is_of_pattern;    /* `name` lives as long as the model, and only this slot of frames like this has it */
	const char *name;      /* "mine", "local 2", "rbx"; never NULL */
	const char *signature; /* from debug information, or NULL */
	uint64_t value;	       /* a reference is decoded */
	struct cw_fault fault;
	const char *remark; /* what `value` cannot say, or NULL */
};

struct cw_frame {
	enum cw_frame_kind kind;
	bool is_inlined;	 /* into the next frame, which holds the stack memory */
	bool is_compiled;	 /* also a native method that compiled code called directly */
	bool is_hidden;		 /* the VM leaves it out of stack traces */
	bool is_warning;	 /* no frame, but a remark in `label` on those that follow */
	bool is_gap;		 /* a warning that Java frames may be missing here; what they hold is not */
	bool has_sought_line;	 /* `file` and `line` are as they will stay */
	struct cw_method method; /* addr is 0 unless it is a Java frame */
	const char *label;	 /* for any other: the symbol, or the VM's word for the frame */
	const char *module;	 /* of a machine frame */
	const char *file;
	int line, bytecode_index; /* -1 if unknown */
	uint64_t pc;
	uint64_t machine_fp;	       /* where C code called Java: the frame pointer from which unwinding goes on */
	uint64_t low, high;	       /* the stack memory that it covers */
	size_t first_slot, slot_count; /* in cw_stack.slots */
	struct cw_fault fault;
};

/* Starts as `{0}`. */
struct cw_stack {
	CW_VECTOR(struct cw_frame) frames;     /* innermost first */
	CW_VECTOR(struct cw_frame_slot) slots; /* of all the frames, in their order */
	bool wants_slots;
	bool may_walk_heap;	 /* to find the objects that untyped slots point into the middle of */
	bool skips_native_lines; /* and inlined functions: they cost the loading of DWARF */
	bool narrow_references;	 /* while walking frames in which the collector has compressed every reference */
	bool skips_remarks;	 /* on eliminated objects, which cost a reading of their fields */
	bool rests_on_values;	 /* while walking: which slots the frame has depends on what they hold */
	struct cw_damage_log damage;
	struct cw_arena arena;
};
void cw_stack_deinit(struct cw_stack *stack);
static inline bool cw_frame_is_java(const struct cw_frame *frame)
{
	return frame->kind <= CW_FRAME_NATIVE_METHOD;
}

enum cw_lock_kind {
	CW_LOCK_NONE,
	CW_LOCK_FLAT,	    /* recorded in the object's lock word */
	CW_LOCK_INFLATED,   /* with a monitor of the VM's */
	CW_LOCK_STACK,	    /* recorded on the owner's stack */
	CW_LOCK_BIASED,	    /* reserved for its owner, whose frames show that it is held */
	CW_LOCK_MONITOR,    /* an object's, known only from those that wait for it */
	CW_LOCK_CONCURRENT, /* of java.util.concurrent */
	CW_LOCK_CLASS_INIT,
	CW_LOCK_VM,
	CW_LOCK_POSSIBLY_HELD, /* reserved for its owner, whose running frame does not tell if it is held */
};
/* Static text: "flat", "inflated", "class initialisation" and so on. */
const char *cw_lock_kind_name(enum cw_lock_kind kind);

struct cw_lock {
	uint64_t object;  /* 0 for one of the VM's own */
	uint64_t monitor; /* the VM's structure, or 0 */
	enum cw_lock_kind kind;
	const char *name; /* of one of the VM's own */
	uint64_t owner;	  /* a thread's `addr`, or 0 */
	uint64_t entries; /* how many times the owner has entered; 0 if unknown */
};

/* Starts as `{0}`. */
struct cw_locks {
	CW_VECTOR(struct cw_lock) list;
	struct cw_damage_log damage;
	struct cw_arena arena;
	struct cw_job *job; /* may be set beforehand; once it is cancelled, the list is of no use */
};

/*
 * Adds the monitors that the VM knows to be held or waited for. Never walks the heap. The caller owns `locks` and the
 * text in it; what could not be read is in its `damage`.
 */
void cw_model_locks(struct cw_model *model, struct cw_locks *locks);
void cw_locks_deinit(struct cw_locks *locks);

enum cw_reason { CW_REASON_UNKNOWN, CW_REASON_CRASH, CW_REASON_OUT_OF_MEMORY, CW_REASON_REQUESTED };

/* Starts as `{0}`; release with cw_facts_deinit(&cause.evidence). */
struct cw_cause {
	enum cw_reason reason;
	bool is_guess;	    /* inferred from signs, not recorded by the VM */
	const char *detail; /* such as "Java heap space", or how it was requested */
	uint64_t thread;    /* a thread's `addr`, or 0 */
	int signal;	    /* the real one, or 0 */
	bool has_fault_address;
	uint64_t fault_address, fault_pc;

	struct cw_facts evidence;

	bool has_signal_code;
	int signal_code; /* si_code */
	bool has_sender; /* a process sent the signal, perhaps to itself */
	uint32_t sender_pid, sender_uid;
	uint64_t context;    /* the ucontext_t of the signal, if a handler ran; else 0 */
	uint64_t os_thread;  /* the id of the thread, if it is none that the VM lists; else 0 */
	const char *message; /* why the VM itself gave up, in its own words; or NULL */
	const char *source;  /* the file and line of the VM's source that said so; or NULL */
};

/*
 * Fills in what the dump records of why it was written; where nothing does, `reason` stays unknown. Never walks the
 * heap.
 */
void cw_model_cause(struct cw_model *model, struct cw_cause *cause);

/*
 * The threads that can be had at once, with owners of java.util.concurrent locks filled in. Never NULL: what could not
 * be read is in its `damage`. This list and those below are shared, read-only, and live as long as the model.
 */
const struct cw_threads *cw_threads(struct cw_model *model);
/* Those and every virtual thread, which may take a heap walk. NULL, with `error` set, if that fails or is cancelled. */
const struct cw_threads *cw_all_threads(struct cw_model *model, struct cw_job *job, struct cw_error *error);
/* Whether those two are the same. */
bool cw_threads_are_all_listed(struct cw_model *model);
/* All of them if someone has asked for those already, else the ones that can be had at once. */
const struct cw_threads *cw_threads_so_far(struct cw_model *model);
/* By its `addr` or its object; NULL if there is none. */
const struct cw_thread *cw_thread_at(const struct cw_threads *threads, uint64_t addr);
/* Static text: "runnable", "parked" and so on. */
const char *cw_thread_state_name(const struct cw_thread *thread);
/*
 * Java and internal frames, with file names and the names of locals filled in. The caller owns `stack` and the text in
 * it, and releases it with cw_stack_deinit. What could not be read is in its `damage`, or in a frame's or slot's
 * `fault`.
 */
void cw_thread_stack(struct cw_model *model, const struct cw_thread *thread, bool with_slots, struct cw_stack *stack);

#endif

/*
 * Looking ahead in machine code. Neither VM records how its frames stand between two safepoints, but the code itself
 * must find its way back to its caller. So we follow it from where a thread stopped, and keep track of the few
 * instructions that move the stack. Calls are stepped over, and both ways of each branch are tried.
 *
 * What an instruction does is known to `cw_processor.code.step`.
 */
#ifndef CW_VM_LOOKAHEAD_H
#define CW_VM_LOOKAHEAD_H

#include "vm/processor.h"

/* What the paths of one search share. Release with cw_lookahead_deinit. */
struct cw_lookahead {
	const struct cw_dump *dump;
	unsigned budget; /* how many more instructions may be followed */
	CW_VECTOR(struct cw_pending_write {
		uint64_t addr, value;
		bool is_known;
	})
	writes;
};
void cw_lookahead_deinit(struct cw_lookahead *lookahead);

/* The thread as it would be at some later instruction. A plain value, valid while the path that led to it is. */
struct cw_future {
	struct cw_lookahead *lookahead;
	struct cw_registers registers;
	size_t write_count; /* how many of the lookahead's writes it has made */
};

/* Both give 0 for what cannot be foreseen. */
uint64_t cw_future_register(const struct cw_future *future, unsigned number);
uint64_t cw_future_word(const struct cw_future *future, uint64_t addr);
/* Whether the path that leads to it has stored that word. */
bool cw_future_has_stored(const struct cw_future *future, uint64_t addr);
void cw_future_set_register(struct cw_future *future, unsigned number, uint64_t value);

/* An instruction that tells how the stack stands. */
struct cw_landmark {
	enum {
		CW_AT_CALL,	      /* `target` is where it will return to */
		CW_AT_RETURN,	      /* to `target`, which has been popped */
		CW_AT_JUMP,	      /* through a register or a pointer, to `target` */
		CW_AT_TABLE_JUMP,     /* through a table, as a switch or an interpreter does */
		CW_AT_FRAME_SETUP,    /* the frame pointer is about to take the stack pointer's value */
		CW_AT_FRAME_TEARDOWN, /* the frame at the frame pointer is about to be popped */
	} kind;
	uint64_t pc;
	uint64_t target; /* 0 if it cannot be foreseen */
};

enum cw_next_step {
	CW_GO_ON,   /* along this path, unless it has left by a return or a jump */
	CW_GIVE_UP, /* this path only */
	CW_FOUND,
};
typedef enum cw_next_step cw_visit_landmark(void *context, const struct cw_future *future,
					    const struct cw_landmark *landmark);

/* Visits the landmarks that can be reached from `start`. True once one is CW_FOUND. `visit` may look further ahead. */
bool cw_look_ahead(const struct cw_future *start, cw_visit_landmark *visit, void *context);

/* Whether the instruction before `addr` is a call, as it is before a return address. */
bool cw_follows_call(const struct cw_dump *dump, uint64_t addr);

/* The rest is for each processor's `step`. */

struct cw_foreseen {
	uint64_t bits; /* 0 unless it is known */
	bool is_known;
};

static inline struct cw_foreseen cw_known(uint64_t bits)
{
	return (struct cw_foreseen){.bits = bits, .is_known = true};
}

static inline struct cw_foreseen cw_foreseen_plus(struct cw_foreseen base, uint64_t offset)
{
	return base.is_known ? cw_known(base.bits + offset) : base;
}

struct cw_foreseen cw_future_get(const struct cw_future *future, unsigned number);
void cw_future_set(struct cw_future *future, unsigned number, struct cw_foreseen content);
/* Of whole words. A store to an address that is not known is lost. */
struct cw_foreseen cw_future_load(const struct cw_future *future, struct cw_foreseen addr);
void cw_future_store(struct cw_future *future, struct cw_foreseen addr, struct cw_foreseen content);

/* Whether the path is to go on past the landmark. */
bool cw_paths_visit(struct cw_paths *paths, const struct cw_future *future, struct cw_landmark landmark);
/* Has the path from `target` tried later. */
void cw_paths_branch(struct cw_paths *paths, const struct cw_future *future, uint64_t target);

#endif

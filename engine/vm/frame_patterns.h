/*
 * Thousands of threads stand at the same few places. What a walker makes of a frame is therefore kept as a pattern, and
 * for the next frame like it only the values of its slots are read.
 */
#ifndef CW_VM_FRAME_PATTERNS_H
#define CW_VM_FRAME_PATTERNS_H

#include "base/memo.h"
#include "vm/frames.h"

/* One memo for a dump's stack walkers. The first word of each key is one of these. */
struct cw_memo *cw_stack_memo(struct cw_runtime *runtime);
enum cw_stack_memo_key {
	CW_MEMO_PATTERN,
	CW_MEMO_CODE,
	CW_MEMO_CONSTANT_CACHE,
	CW_MEMO_SAVED_REGISTERS,
	CW_MEMO_METHOD,
	CW_MEMO_LINE
};

enum { CW_MOST_PATTERN_WORDS = 16 };

/* The work on one frame of a VM's stack, which may be several of a cw_stack. */
struct cw_pattern_search {
	struct cw_runtime *runtime;
	struct cw_memo *memo;
	struct cw_stack *stack;
	uint64_t base; /* any address that moves with the frame */

	uint64_t key[CW_MOST_PATTERN_WORDS];
	size_t key_words;
	size_t first_frame, first_slot;
	uint64_t damage_count;
};

/* The key must then be given all that the walker will go by, other than the VM's unchanging tables. */
static inline void cw_pattern_begin(struct cw_pattern_search *search, struct cw_runtime *runtime, struct cw_memo *memo,
				    struct cw_stack *stack, uint64_t base)
{
	search->runtime = runtime;
	search->memo = memo;
	search->stack = stack;
	search->base = base;
	search->key[0] =
		CW_MEMO_PATTERN | stack->wants_slots << 8 | stack->narrow_references << 9 | stack->skips_remarks << 10;
	search->key_words = 1;
}

static inline void cw_pattern_add_word(struct cw_pattern_search *search, uint64_t word)
{
	search->key[search->key_words++] = word;
}

/* An address that moves with the frame, or 0. */
static inline void cw_pattern_add_place(struct cw_pattern_search *search, uint64_t addr)
{
	cw_pattern_add_word(search, addr ? addr - search->base : UINT64_C(1) << 63);
}

/* Adds the frames and their slots. If it gives false, the walker adds them itself and calls cw_pattern_keep. */
bool cw_pattern_recall(struct cw_pattern_search *search);
/* It keeps nothing that was damaged, or that depends on what the slots hold. */
void cw_pattern_keep(const struct cw_pattern_search *search);

#endif

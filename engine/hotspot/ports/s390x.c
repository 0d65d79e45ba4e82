/* HotSpot on IBM Z: cpu/s390. It has neither ZGC nor continuations. */
#include <elf.h>

#include "hotspot/ports/chained.h"

enum { WORD = 8 };

/* After it has moved the stack pointer, HotSpot's code goes on with `stg rN, 0(r15)` (MacroAssembler::push_frame). */
static uint64_t pending_chain(const struct cw_future *future)
{
	enum { STORE_START = 0xe300f000, SOURCE_SHIFT = 20, STORE_END = 0x0024 };
	const struct cw_dump *dump = future->lookahead->dump;
	uint64_t pc = cw_future_register(future, cw_processor_of(dump)->pc);

	uint32_t start = cw_read_uint(dump, pc, 4, CW_IGNORE_FAULT);
	unsigned source = start >> SOURCE_SHIFT & 15;
	bool is_store = start == (STORE_START | source << SOURCE_SHIFT) &&
			cw_read_uint(dump, pc + 4, 2, CW_IGNORE_FAULT) == STORE_END;
	return is_store ? cw_future_register(future, source) : 0;
}

static const struct cw_hs_chained_shape shape = {
	.return_at = WORD,
	.c_return_at = 14 * WORD,
	.saved_sp_at = 15 * WORD,
	.state = {.operands = -6, .top_sp = -4, .sender_sp = -5},
	.registers = {.bytecode = 13, .operands = 7, .locals = 12, .sender_sp = 10},
	.pending_chain = pending_chain,
};

const struct cw_hs_port cw_hs_s390x = {
	.machine = EM_S390,
	.frames = &cw_hs_chained_frames,
	.chained = &shape,
	.stack_alignment = 8,
	.keeps_old_returns = true,
	.find_top = cw_hs_chained_find_top,
	/* r2 to r6. The others start 32 bytes up, and in later releases 16. */
	.registers = {.arguments = 0x1550, .argument_count = 5, .arguments_at = 4 * WORD},
};

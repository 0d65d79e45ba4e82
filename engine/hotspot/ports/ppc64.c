/* HotSpot on POWER: cpu/ppc. */
#include <elf.h>

#include "hotspot/ports/chained.h"

enum { WORD = 8, INSTRUCTION_SIZE = 4 };

static const struct cw_hs_chained_shape shape = {
	.return_at = 2 * WORD,
	.c_return_at = 2 * WORD,
	.state = {.operands = -7, .top_sp = -5, .sender_sp = -4},
	.entry_saves = 36 * WORD, /* r14 to r31, and f14 to f31 */
	.registers = {.bytecode = 14, .operands = 15, .locals = 18, .sender_sp = 21},
};

static uint32_t instruction_at(const struct cw_hs *hs, uint64_t pc)
{
	return cw_read_uint(hs->dump, pc, INSTRUCTION_SIZE, CW_IGNORE_FAULT);
}

/*
 * The entry barrier ends where the frame is complete. It has `mtctr`, and then loads its number with `lis` and `ori`:
 * BarrierSetAssembler::nmethod_entry_barrier, in gc/shared/barrierSetAssembler_ppc.cpp.
 */
static uint64_t code_colour(const struct cw_hs_blob *blob)
{
	enum { MTCTR = 0x7c0903a6, SOURCE_BITS = 31 << 21, OPCODE_SHIFT = 26, ORI = 24, MOST_BACK = 8 };
	uint64_t complete = blob->code + cw_ptr_get(blob->header, "_frame_complete_offset", CW_IGNORE_FAULT);

	for (uint64_t back = 1; back <= MOST_BACK; back++) {
		uint64_t pc = complete - back * INSTRUCTION_SIZE;
		uint32_t low_half = instruction_at(blob->hs, pc + UINT64_C(2) * INSTRUCTION_SIZE);

		if ((instruction_at(blob->hs, pc) & ~SOURCE_BITS) == MTCTR && low_half >> OPCODE_SHIFT == ORI)
			return low_half & UINT16_MAX;
	}
	return 0;
}

const struct cw_hs_port cw_hs_ppc64 = {
	.machine = EM_PPC64,
	.frames = &cw_hs_chained_frames,
	.chained = &shape,
	.stack_alignment = 16,
	.red_zone = 512, /* all that the kernel leaves alone */
	.keeps_old_returns = true,
	.find_top = cw_hs_chained_find_top,
	/* r3 to r10 */
	.registers = {.arguments = 0x155540, .argument_count = 8, .arguments_at = 4 * WORD},
	.z = {.code_colour = code_colour},
};

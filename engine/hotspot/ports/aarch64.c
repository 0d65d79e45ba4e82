/* HotSpot on aarch64: see cpu/aarch64. */
#include "hotspot/ports/linked.h"

#include <elf.h>

#include "vm/aarch64/effects.h"

/*
 * The entry barrier, just before the frame is complete, starts by loading the colour from among the method's
 * instructions: gc/shared/barrierSetNMethod_aarch64.cpp.
 */
static uint64_t code_colour(const struct cw_hs_blob *blob)
{
	enum { FURTHEST_BACK = 24 * CW_A64_SIZE, COLOUR_SIZE = 4, SCRATCH = 8 };
	const struct cw_dump *dump = blob->hs->dump;
	uint64_t complete = cw_hs_frame_complete(blob);

	for (uint64_t pc = CW_MAX(blob->code, complete - FURTHEST_BACK); pc < complete; pc += CW_A64_SIZE) {
		struct cw_a64_instruction load;
		bool is_literal = cw_a64_decode(dump, pc, &load) && load.kind == CW_A64_LOAD && load.is_address;
		if (is_literal && load.size == COLOUR_SIZE && load.result == SCRATCH)
			return cw_read_uint(dump, load.right.constant, COLOUR_SIZE, CW_IGNORE_FAULT) & UINT16_MAX;
	}
	return 0;
}

/* Where the library is taken to lie, so that no address passes for a small constant. */
#define CODE_BASE (UINT64_C(1) << 40)

static void replay_store(struct cw_hs_image *image, const struct cw_registers *registers,
			 const struct cw_a64_instruction *store)
{
	struct cw_foreseen at = cw_a64_address(registers, store);
	if (!at.is_known || store->is_vector || store->size != sizeof(uint64_t))
		return;

	for (uint64_t i = 0; i < store->count; i++) {
		unsigned source = i ? store->second : store->result;
		if (source != CW_A64_ZERO && cw_has_register(registers, source) &&
		    registers->values[source] <= INT32_MAX)
			cw_hs_image_fill_blank(image, at.bits - CODE_BASE + i * store->size, registers->values[source]);
	}
}

/* A constant and its address each come by way of a register, so all the code is followed, a straight run at a time. */
static void replay_stores(struct cw_hs_image *image)
{
	struct cw_registers registers = {0};

	for (uint64_t at = 0; at + CW_A64_SIZE <= image->data; at += CW_A64_SIZE) {
		uint32_t word = cw_load(image->bytes + at, CW_A64_SIZE, image->swapped);
		struct cw_a64_instruction instruction = cw_a64_decode_word(word, CODE_BASE + at);

		if (instruction.kind == CW_A64_STORE)
			replay_store(image, &registers, &instruction);
		cw_a64_follow(&registers, &instruction);
		if (instruction.kind >= CW_A64_JUMP)
			registers.known &= instruction.kind == CW_A64_CALL ? cw_aarch64.c.preserved : 0;
	}
}

const struct cw_hs_port cw_hs_aarch64 = {
	.machine = EM_AARCH64,

	.frames = &cw_hs_linked_frames,
	.linked =
		&(const struct cw_hs_linked_shape){
			.call_wrapper = -8,
			.lowest_cache = -7,
			.flagless_words = 6,
			.registers = {.bytecode = 22, .throwing_pc = 3}, /* the sender's has moved, from x13 to x19 */
		},
	.stack_alignment = 16,
	.find_top = cw_hs_linked_find_top,

	/* Each register has two VMRegs (vmreg_aarch64.inline.hpp). The arguments are in x0 to x7. */
	.registers = {.fp_number = 2 * CW_A64_FP, .arguments = 0x5555, .argument_count = 8},

	.z = {.inverts_remapped = true, .code_colour = code_colour},
	.replay_stores = replay_stores,
};

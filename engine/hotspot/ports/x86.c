/* HotSpot on x86: see cpu/x86. */
#include "hotspot/ports/linked.h"

#include <elf.h>

#include "vm/x86/decode.h"

/* The reference is the instruction's last bytes, or in 32-bit code may be its displacement (Assembler::locate_operand).
 */
static bool locate_operand(const struct cw_hs *hs, uint64_t pc, unsigned format, struct cw_hs_constant *operand)
{
	enum { DISPLACEMENT_FORMAT = 1, NARROW_OOP_FORMAT = 3 }; /* Assembler::WhichOperand */
	struct cw_x86_instruction instruction;
	if (!cw_x86_decode(hs->dump, pc, &instruction))
		return false;

	operand->size = format == NARROW_OOP_FORMAT ? 4 : hs->word;
	bool is_displacement = hs->word == 4 && format == DISPLACEMENT_FORMAT;
	operand->slot = is_displacement ? instruction.displacement_at : instruction.next - operand->size;
	return true;
}

/* `cmpl $colour, disp8(%r15)`, just before the frame is complete: gc/shared/barrierSetNMethod_x86.cpp. */
static uint64_t code_colour(const struct cw_hs_blob *blob)
{
	enum { FURTHEST_BACK = 32, COLOUR_AT = 4, INSTRUCTION_SIZE = 8 };
	static const uint8_t compare[] = {0x41, 0x81, 0x7f};
	const struct cw_dump *dump = blob->hs->dump;

	uint64_t complete = cw_hs_frame_complete(blob);
	for (uint64_t back = INSTRUCTION_SIZE; back <= FURTHEST_BACK; back++) {
		const uint8_t *bytes = cw_read_in_place(dump, complete - back, INSTRUCTION_SIZE, CW_IGNORE_FAULT);
		if (bytes && memcmp(bytes, compare, sizeof compare) == 0)
			return cw_load(bytes + COLOUR_AT, 4, dump->swapped) & UINT16_MAX;
	}
	return 0;
}

/* `movq $constant, distance(%rip)`: an opcode, and then the distance from its end and the constant, in 32 bits each. */
static void replay_stores(struct cw_hs_image *image)
{
	static const uint8_t opcode[] = {0x48, 0xc7, 0x05};
	enum { DISTANCE_AT = sizeof opcode, CONSTANT_AT = DISTANCE_AT + 4, LENGTH = CONSTANT_AT + 4 };
	const uint8_t *end = image->bytes + image->data - CW_MIN(image->data, LENGTH);

	for (const uint8_t *at = image->bytes; at < end; at++) {
		at = memmem(at, end - at, opcode, sizeof opcode);
		if (!at)
			return;

		int64_t distance = cw_sign_extend(cw_load(at + DISTANCE_AT, 4, image->swapped), 32);
		cw_hs_image_fill_blank(image, at + LENGTH - image->bytes + distance,
				       cw_load(at + CONSTANT_AT, 4, image->swapped));
	}
}

/* Each register has two VMRegs, in the order in which instructions number them (vmreg_x86.inline.hpp). */
#define VMREG(number) (2 * (number))
#define VMREG_BIT(number) (UINT64_C(1) << VMREG(number))
enum { RCX = 1, RDX = 2, RBP = 5, RSI = 6, RDI = 7, R8 = 8, R9 = 9 };

const struct cw_hs_port cw_hs_x86_64 = {
	.machine = EM_X86_64,

	.frames = &cw_hs_linked_frames,
	.linked =
		&(const struct cw_hs_linked_shape){
			.call_wrapper = -6,
			.lowest_cache = -6,
			.registers = {.bytecode = 13, .sender_sp = 13, .throwing_pc = 1}, /* r13 and rdx */
		},
	.stack_alignment = 16,
	.find_top = cw_hs_linked_find_top,

	/* The arguments are j_rarg0 to j_rarg5, of assembler_x86.hpp. */
	.registers =
		{
			.fp_number = VMREG(RBP),
			.arguments = VMREG_BIT(RSI) | VMREG_BIT(RDX) | VMREG_BIT(RCX) | VMREG_BIT(R8) | VMREG_BIT(R9) |
				     VMREG_BIT(RDI),
			.argument_count = 6,
		},

	.operands = {.format_bits = 2, .format_bits_from_21 = 3, .locate = locate_operand},
	.z = {.shifts_by_colour = true, .code_colour = code_colour},
	.replay_stores = replay_stores,
};

/* Here each register has one VMReg. The arguments are those of java_calling_convention, in sharedRuntime_x86_32.cpp. */
const struct cw_hs_port cw_hs_i386 = {
	.machine = EM_386,

	.frames = &cw_hs_linked_frames,
	.linked =
		&(const struct cw_hs_linked_shape){
			.call_wrapper = 2,
			.lowest_cache = -6,
			.registers = {.bytecode = 6, .sender_sp = 6, .throwing_pc = 2}, /* esi and edx */
		},
	.stack_alignment = 4, /* a stub's frame takes in the arguments that it has pushed */
	.find_top = cw_hs_linked_find_top,

	.registers = {.fp_number = RBP, .arguments = 1 << RCX | 1 << RDX, .argument_count = 2},
	.operands = {.format_bits = 1, .format_bits_from_21 = 1, .locate = locate_operand},
};

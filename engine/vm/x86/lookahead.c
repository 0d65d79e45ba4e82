/* The paths through x86-64 code. */
#include "vm/x86/effects.h"

enum { PC = 16, SP = 7 }; /* by DWARF number */

enum flow { PLAIN, BRANCH, JUMP, CALL, RETURN, INDIRECT_JUMP };

static enum flow flow_of(const struct cw_x86_instruction *instruction)
{
	enum { CALL_OPERAND = 2, JUMP_TO_OPERAND = 4 };

	if (instruction->map != CW_X86_ONE_BYTE) {
		bool is_long_branch = instruction->map == CW_X86_0F && (instruction->opcode & 0xf0) == 0x80;
		return is_long_branch ? BRANCH : PLAIN;
	}

	switch (instruction->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return BRANCH;
	case 0xc2 ... 0xc3:
		return RETURN;
	case 0xe8:
		return CALL;
	case 0xe9:
	case 0xeb:
		return JUMP;
	case 0xff:
		if (instruction->extension == CALL_OPERAND)
			return CALL;
		return instruction->extension == JUMP_TO_OPERAND ? INDIRECT_JUMP : PLAIN;
	default:
		return PLAIN;
	}
}

static bool is_opcode(const struct cw_x86_instruction *instruction, uint8_t opcode)
{
	return instruction->map == CW_X86_ONE_BYTE && instruction->opcode == opcode;
}

/* `mov rbp, rsp`, which can be spelled in two ways. */
static bool sets_up_frame(const struct cw_x86_instruction *instruction)
{
	if (is_opcode(instruction, 0x89))
		return instruction->rm == CW_RBP && instruction->reg == CW_RSP;
	return is_opcode(instruction, 0x8b) && instruction->reg == CW_RBP && instruction->rm == CW_RSP;
}

static bool step_plainly(struct cw_paths *paths, struct cw_future *future, const struct cw_x86_instruction *instruction)
{
	bool goes_on = true;
	struct cw_landmark landmark = {.pc = instruction->pc};

	bool is_leave = is_opcode(instruction, 0xc9);
	if (is_leave || sets_up_frame(instruction)) {
		landmark.kind = is_leave ? CW_AT_FRAME_TEARDOWN : CW_AT_FRAME_SETUP;
		goes_on = cw_paths_visit(paths, future, landmark);
	}

	cw_x86_apply(future, instruction);
	return goes_on;
}

static bool step_over_call(struct cw_paths *paths, struct cw_future *future,
			   const struct cw_x86_instruction *instruction)
{
	/* A call of the next instruction is a way to push its address. */
	if (is_opcode(instruction, 0xe8) && !instruction->immediate) {
		cw_x86_push(future, cw_known(instruction->next));
		return true;
	}

	struct cw_landmark landmark = {.kind = CW_AT_CALL, .pc = instruction->pc, .target = instruction->next};
	bool goes_on = cw_paths_visit(paths, future, landmark);
	cw_x86_step_over_call(future);
	return goes_on;
}

/* A return or an indirect jump, with which a path ends. */
static void leave(struct cw_paths *paths, struct cw_future *future, const struct cw_x86_instruction *instruction)
{
	struct cw_landmark landmark = {.pc = instruction->pc};

	if (flow_of(instruction) == RETURN) {
		landmark.kind = CW_AT_RETURN;
		landmark.target = cw_x86_pop(future).bits;
		future->registers.values[SP] += (uint16_t)instruction->immediate;
	} else if (instruction->index != CW_NO_REGISTER) {
		landmark.kind = CW_AT_TABLE_JUMP;
	} else {
		landmark.kind = CW_AT_JUMP;
		landmark.target = cw_x86_operand(future, instruction).bits;
	}
	cw_paths_visit(paths, future, landmark);
}

/* A trap does not decode. */
bool cw_x86_step(struct cw_paths *paths, struct cw_future *future)
{
	struct cw_x86_instruction instruction;
	if (!cw_x86_decode(future->lookahead->dump, cw_future_register(future, PC), &instruction))
		return false;

	uint64_t target = instruction.next + (uint64_t)instruction.immediate;
	cw_future_set_register(future, PC, instruction.next);

	switch (flow_of(&instruction)) {
	case PLAIN:
		return step_plainly(paths, future, &instruction);
	case CALL:
		return step_over_call(paths, future, &instruction);
	case JUMP:
		cw_future_set_register(future, PC, target);
		return true;
	case BRANCH:
		cw_paths_branch(paths, future, target);
		return true;
	default:
		leave(paths, future, &instruction);
		return false;
	}
}

bool cw_x86_follows_call(const struct cw_dump *dump, uint64_t addr)
{
	enum { SHORTEST_CALL = 2, LONGEST_CALL = 7 };

	for (unsigned size = SHORTEST_CALL; size <= LONGEST_CALL; size++) {
		struct cw_x86_instruction call;
		if (!cw_x86_decode(dump, addr - size, &call) || call.next != addr || flow_of(&call) != CALL)
			continue;
		if (cw_dump_segment_at(dump, call.next + (uint64_t)call.immediate))
			return true;
	}
	return false;
}

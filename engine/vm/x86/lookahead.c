/* The paths through x86 code. */
#include "vm/x86/effects.h"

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

/* A move between registers can be spelled in two ways. */
static bool is_move(const struct cw_x86_instruction *instruction, unsigned to, unsigned from)
{
	if (is_opcode(instruction, 0x89))
		return instruction->rm == to && instruction->reg == from;
	return is_opcode(instruction, 0x8b) && instruction->reg == to && instruction->rm == from;
}

static bool step_plainly(struct cw_paths *paths, struct cw_future *future, const struct cw_x86_instruction *instruction)
{
	bool goes_on = true;
	struct cw_landmark landmark = {.pc = instruction->pc};

	/* HotSpot's 32-bit code spells `leave` out. */
	bool is_leave =
		is_opcode(instruction, 0xc9) || (instruction->word == 4 && is_move(instruction, CW_RSP, CW_RBP));
	if (is_leave || is_move(instruction, CW_RBP, CW_RSP)) {
		landmark.kind = is_leave ? CW_AT_FRAME_TEARDOWN : CW_AT_FRAME_SETUP;
		goes_on = cw_paths_visit(paths, future, landmark);
	}

	cw_x86_apply(future, instruction);
	return goes_on;
}

/* 32-bit libraries learn where they lie from a function that only says `mov REGISTER, [esp]` and returns. */
static bool fetches_return_address(const struct cw_dump *dump, uint64_t function, unsigned *reg)
{
	struct cw_x86_instruction first, second;
	if (!cw_x86_decode(dump, function, &first) || !is_opcode(&first, 0x8b) || first.base != CW_RSP ||
	    first.index != CW_NO_REGISTER || first.displacement)
		return false;

	*reg = first.reg;
	return cw_x86_decode(dump, first.next, &second) && is_opcode(&second, 0xc3);
}

static bool step_over_call(struct cw_paths *paths, struct cw_future *future,
			   const struct cw_x86_instruction *instruction)
{
	/* A call of the next instruction is a way to push its address. */
	if (is_opcode(instruction, 0xe8) && !instruction->immediate) {
		cw_x86_push(future, cw_known(instruction->next));
		return true;
	}

	unsigned reg;
	if (instruction->word == 4 && is_opcode(instruction, 0xe8) &&
	    fetches_return_address(future->lookahead->dump, cw_x86_target(instruction), &reg)) {
		cw_x86_set(future, reg, cw_known(instruction->next));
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
		cw_x86_set(future, CW_RSP,
			   cw_foreseen_plus(cw_x86_get(future, CW_RSP), (uint16_t)instruction->immediate));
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
	unsigned pc = (future->lookahead->dump->word_size == 8 ? &cw_x86_64 : &cw_i386)->pc;
	struct cw_x86_instruction instruction;
	if (!cw_x86_decode(future->lookahead->dump, cw_future_register(future, pc), &instruction))
		return false;

	uint64_t target = cw_x86_target(&instruction);
	cw_future_set_register(future, pc, instruction.next);

	switch (flow_of(&instruction)) {
	case PLAIN:
		return step_plainly(paths, future, &instruction);
	case CALL:
		return step_over_call(paths, future, &instruction);
	case JUMP:
		cw_future_set_register(future, pc, target);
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
		if (cw_dump_segment_at(dump, cw_x86_target(&call)))
			return true;
	}
	return false;
}

/* The paths through aarch64 code. */
#include "vm/aarch64/effects.h"

static bool is_addition(const struct cw_a64_instruction *instruction, unsigned result, unsigned left)
{
	return instruction->kind == CW_A64_ADD && instruction->result == result && instruction->left == left;
}

static bool step_plainly(struct cw_paths *paths, struct cw_future *future, const struct cw_a64_instruction *instruction,
			 uint64_t pc)
{
	/* A bare record, which only keeps the link register across a call, is no frame. */
	bool pops_frame = is_addition(instruction, CW_A64_SP, CW_A64_FP) && !instruction->right.constant &&
			  cw_future_register(future, CW_A64_SP) != cw_future_register(future, CW_A64_FP);
	bool goes_on = !pops_frame ||
		       cw_paths_visit(paths, future, (struct cw_landmark){.kind = CW_AT_FRAME_TEARDOWN, .pc = pc});

	cw_a64_apply(future, instruction);
	return goes_on;
}

static bool step_over_call(struct cw_paths *paths, struct cw_future *future, uint64_t pc)
{
	struct cw_landmark landmark = {.kind = CW_AT_CALL, .pc = pc, .target = pc + CW_A64_SIZE};
	bool goes_on = cw_paths_visit(paths, future, landmark);

	future->registers.known &= cw_aarch64.c.preserved;
	return goes_on;
}

enum origin { FROM_ELSEWHERE, FROM_CONSTANT, FROM_TABLE };

/* A jump has no operand in memory and a short reach, so the instruction before it tells what sort it is. */
static enum origin origin_of_target(const struct cw_dump *dump, const struct cw_a64_instruction *jump, uint64_t pc)
{
	struct cw_a64_instruction before;
	if (jump->left == CW_A64_ZERO)
		return FROM_CONSTANT;
	if (!cw_a64_decode(dump, pc - CW_A64_SIZE, &before) || before.result != jump->left)
		return FROM_ELSEWHERE;

	bool has_index = before.right.reg != CW_A64_ZERO;
	if (has_index)
		return before.kind == CW_A64_LOAD || before.kind == CW_A64_ADD ? FROM_TABLE : FROM_ELSEWHERE;

	bool ends_constant = before.kind == CW_A64_INSERT || is_addition(&before, jump->left, jump->left);
	return ends_constant || before.is_address ? FROM_CONSTANT : FROM_ELSEWHERE;
}

static bool jump(struct cw_paths *paths, struct cw_future *future, const struct cw_a64_instruction *instruction,
		 struct cw_landmark landmark)
{
	enum origin origin = origin_of_target(future->lookahead->dump, instruction, landmark.pc);
	if (origin == FROM_CONSTANT && landmark.target) {
		cw_future_set_register(future, CW_A64_PC, landmark.target);
		return true;
	}

	landmark.kind = origin == FROM_TABLE ? CW_AT_TABLE_JUMP : CW_AT_JUMP;
	cw_paths_visit(paths, future, landmark);
	return false;
}

bool cw_a64_step(struct cw_paths *paths, struct cw_future *future)
{
	const struct cw_dump *dump = future->lookahead->dump;
	uint64_t pc = cw_future_register(future, CW_A64_PC);
	struct cw_a64_instruction instruction;
	if (!cw_a64_decode(dump, pc, &instruction))
		return false;

	uint64_t target = cw_without_signature(dump, cw_a64_address(&future->registers, &instruction).bits);
	cw_future_set_register(future, CW_A64_PC, pc + CW_A64_SIZE);

	switch (instruction.kind) {
	case CW_A64_BRANCH:
		cw_paths_branch(paths, future, target);
		return true;
	case CW_A64_JUMP:
		return jump(paths, future, &instruction, (struct cw_landmark){.pc = pc, .target = target});
	case CW_A64_CALL:
		return step_over_call(paths, future, pc);
	case CW_A64_RETURN:
		cw_paths_visit(paths, future, (struct cw_landmark){.kind = CW_AT_RETURN, .pc = pc, .target = target});
		return false;
	case CW_A64_TRAP:
		return false;
	default:
		return step_plainly(paths, future, &instruction, pc);
	}
}

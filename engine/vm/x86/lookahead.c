/* The paths through x86-64 code. */
#include "vm/x86/effects.h"

enum { PC = 16, SP = 7 }; /* by DWARF number */
enum { MOST_INSTRUCTIONS = 8192 };

enum flow { PLAIN, BRANCH, JUMP, CALL, RETURN, INDIRECT_JUMP };

struct search {
	cw_visit_landmark *visit;
	void *context;
	CW_VECTOR(struct cw_future) branches; /* not taken yet */
	struct cw_table seen;
};

void cw_lookahead_deinit(struct cw_lookahead *lookahead)
{
	CW_VECTOR_DEINIT(&lookahead->writes);
}

uint64_t cw_future_register(const struct cw_future *future, unsigned number)
{
	return future->registers.known >> number & 1 ? future->registers.values[number] : 0;
}

void cw_future_set_register(struct cw_future *future, unsigned number, uint64_t value)
{
	future->registers.values[number] = value;
	future->registers.known |= UINT64_C(1) << number;
}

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

static enum cw_next_step step_plainly(struct search *search, struct cw_future *future,
				      const struct cw_x86_instruction *instruction)
{
	enum cw_next_step verdict = CW_GO_ON;
	struct cw_landmark landmark = {.pc = instruction->pc};

	bool is_leave = is_opcode(instruction, 0xc9);
	if (is_leave || sets_up_frame(instruction)) {
		landmark.kind = is_leave ? CW_AT_FRAME_TEARDOWN : CW_AT_FRAME_SETUP;
		verdict = search->visit(search->context, future, &landmark);
	}

	cw_x86_apply(future, instruction);
	return verdict;
}

static enum cw_next_step step_over_call(struct search *search, struct cw_future *future,
					const struct cw_x86_instruction *instruction)
{
	/* A call of the next instruction is a way to push its address. */
	if (is_opcode(instruction, 0xe8) && !instruction->immediate) {
		cw_x86_push(future, (struct cw_x86_value){.bits = instruction->next, .is_known = true});
		return CW_GO_ON;
	}

	struct cw_landmark landmark = {.kind = CW_AT_CALL, .pc = instruction->pc, .target = instruction->next};
	enum cw_next_step verdict = search->visit(search->context, future, &landmark);
	cw_x86_step_over_call(future);
	return verdict;
}

/* A return or an indirect jump, with which a path ends. */
static enum cw_next_step leave(struct search *search, struct cw_future *future,
			       const struct cw_x86_instruction *instruction)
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
	return search->visit(search->context, future, &landmark) == CW_FOUND ? CW_FOUND : CW_GIVE_UP;
}

static enum cw_next_step step(struct search *search, struct cw_future *future,
			      const struct cw_x86_instruction *instruction)
{
	uint64_t target = instruction->next + (uint64_t)instruction->immediate;
	cw_future_set_register(future, PC, instruction->next);

	switch (flow_of(instruction)) {
	case PLAIN:
		return step_plainly(search, future, instruction);
	case CALL:
		return step_over_call(search, future, instruction);
	case JUMP:
		cw_future_set_register(future, PC, target);
		return CW_GO_ON;
	case BRANCH:
		CW_PUSH(&search->branches, *future);
		cw_future_set_register(&search->branches.items[search->branches.count - 1], PC, target);
		return CW_GO_ON;
	default:
		return leave(search, future, instruction);
	}
}

/* A path also ends where it meets another, and at a trap, which does not decode. */
static bool follow_path(struct search *search, struct cw_future future)
{
	struct cw_lookahead *lookahead = future.lookahead;
	enum cw_next_step verdict = CW_GO_ON;

	while (verdict == CW_GO_ON && lookahead->budget && search->seen.count < MOST_INSTRUCTIONS) {
		struct cw_x86_instruction instruction;
		uint64_t pc = cw_future_register(&future, PC);
		if (!pc || !cw_table_visit(&search->seen, pc) || !cw_x86_decode(lookahead->dump, pc, &instruction))
			return false;

		lookahead->budget--;
		verdict = step(search, &future, &instruction);
	}
	return verdict == CW_FOUND;
}

bool cw_look_ahead(const struct cw_future *start, cw_visit_landmark *visit, void *context)
{
	struct search search = {.visit = visit, .context = context};

	/* The newest branch comes first, so that the writes made before it are still in place. */
	bool is_found = follow_path(&search, *start);
	while (!is_found && search.branches.count)
		is_found = follow_path(&search, search.branches.items[--search.branches.count]);

	CW_VECTOR_DEINIT(&search.branches);
	cw_table_deinit(&search.seen);
	return is_found;
}

bool cw_follows_call(const struct cw_dump *dump, uint64_t addr)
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

/* What one instruction of aarch64 does, as far as that explains a fault or names a target. */
#include "vm/aarch64/operations.h"

#include "vm/aarch64/effects.h"

/* No instruction holds a whole address. The few before it build one: `adrp` and `add`, or `movz` and `movk`. */
struct prelude {
	struct cw_registers registers;
	uint8_t loaded; /* the register that was last loaded from a known slot, if it is still so; else CW_A64_ZERO */
	uint64_t slot;
};

static struct prelude follow_prelude(const struct cw_dump *dump, uint64_t pc)
{
	enum { LONGEST = 8 * CW_A64_SIZE };
	struct prelude prelude = {.loaded = CW_A64_ZERO};

	for (uint64_t at = pc - LONGEST; at != pc; at += CW_A64_SIZE) {
		struct cw_a64_instruction before;
		if (!cw_a64_decode(dump, at, &before) || before.kind >= CW_A64_JUMP) {
			prelude = (struct prelude){.loaded = CW_A64_ZERO};
			continue;
		}

		struct cw_foreseen slot = cw_a64_address(&prelude.registers, &before);
		if (before.kind == CW_A64_LOAD && slot.is_known) {
			prelude.loaded = before.result;
			prelude.slot = slot.bits;
		} else if (before.result == prelude.loaded || before.second == prelude.loaded) {
			prelude.loaded = CW_A64_ZERO;
		}
		cw_a64_follow(&prelude.registers, &before);
	}
	return prelude;
}

static void examine_access(const struct cw_registers *registers, const struct cw_a64_instruction *instruction,
			   struct cw_operation *operation)
{
	struct cw_foreseen address = cw_a64_address(registers, instruction);
	if (!address.is_known)
		return;

	operation->has_address = true;
	operation->address = address.bits;
	if (instruction->kind != CW_A64_EXCHANGE)
		operation->access = instruction->kind == CW_A64_LOAD ? CW_ACCESS_READ : CW_ACCESS_WRITE;
	if (instruction->left != CW_A64_ZERO) {
		operation->base_register = cw_aarch64.registers[instruction->left].name;
		operation->base = registers->values[instruction->left];
	}
}

static void examine_branch(const struct cw_dump *dump, const struct prelude *prelude,
			   const struct cw_a64_instruction *instruction, struct cw_operation *operation)
{
	operation->kind = CW_DOES_JUMP;
	if (instruction->kind == CW_A64_CALL || instruction->kind == CW_A64_RETURN)
		operation->kind = instruction->kind == CW_A64_CALL ? CW_DOES_CALL : CW_DOES_RETURN;
	operation->target = cw_without_signature(dump, cw_a64_address(&prelude->registers, instruction).bits);

	/* A call of another library loads its target from a slot, which then counts as the operand. */
	if (!operation->target && instruction->left != CW_A64_ZERO && instruction->left == prelude->loaded) {
		operation->has_address = true;
		operation->address = prelude->slot;
		operation->target = cw_read_word(dump, prelude->slot, CW_IGNORE_FAULT);
	}
}

/* Only the last instruction that builds a constant has it. */
static uint64_t constant_of(const struct cw_dump *dump, struct cw_registers registers,
			    const struct cw_a64_instruction *instruction, uint64_t next_pc)
{
	enum { PAGE = 4096 };
	struct cw_a64_instruction next;
	bool is_page = instruction->is_address && instruction->right.constant % PAGE == 0;
	bool goes_on =
		cw_a64_decode(dump, next_pc, &next) && next.kind == CW_A64_INSERT && next.result == instruction->result;
	if (is_page || goes_on || instruction->result == CW_A64_ZERO)
		return 0;

	cw_a64_follow(&registers, instruction);
	return cw_has_register(&registers, instruction->result) ? registers.values[instruction->result] : 0;
}

bool cw_aarch64_examine(const struct cw_dump *dump, uint64_t pc, const struct cw_registers *registers,
			struct cw_operation *operation)
{
	struct cw_a64_instruction instruction;
	*operation = (struct cw_operation){0};
	if (!cw_a64_decode(dump, pc, &instruction))
		return false;

	bool has_registers = registers && registers->known;
	struct prelude prelude = has_registers ? (struct prelude){*registers, CW_A64_ZERO} : follow_prelude(dump, pc);
	operation->next = pc + CW_A64_SIZE;

	if (instruction.kind == CW_A64_TRAP)
		operation->kind = CW_DOES_TRAP;
	else if (instruction.kind >= CW_A64_BRANCH)
		examine_branch(dump, &prelude, &instruction, operation);
	else if (instruction.kind >= CW_A64_LOAD)
		examine_access(&prelude.registers, &instruction, operation);
	else
		operation->constant = constant_of(dump, prelude.registers, &instruction, operation->next);
	return true;
}

bool cw_aarch64_follows_call(const struct cw_dump *dump, uint64_t addr)
{
	struct cw_a64_instruction before;

	return cw_a64_decode(dump, addr - CW_A64_SIZE, &before) && before.kind == CW_A64_CALL;
}

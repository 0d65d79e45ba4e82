#include "vm/aarch64/effects.h"

enum { WORD = 8 };

typedef struct cw_foreseen value;
static const value unknown = {0};

static value get(const struct cw_registers *registers, unsigned reg)
{
	if (reg == CW_A64_ZERO)
		return cw_known(0);
	return cw_has_register(registers, reg) ? cw_known(registers->values[reg]) : unknown;
}

static void set(struct cw_future *future, unsigned reg, value content)
{
	if (reg != CW_A64_ZERO)
		cw_future_set(future, reg, content);
}

static uint64_t cut(uint64_t bits, unsigned count, bool is_signed)
{
	return is_signed ? (uint64_t)cw_sign_extend(bits, count) : bits & UINT64_MAX >> (64 - count);
}

static value operand(const struct cw_registers *registers, const struct cw_a64_operand *right)
{
	value source = get(registers, right->reg);
	uint64_t bits = cut(source.bits, right->bits, right->is_signed || right->shift == CW_A64_RIGHT_SIGNED);
	if (!source.is_known)
		return unknown;

	if (right->shift == CW_A64_LEFT)
		bits <<= right->amount;
	else if (right->shift == CW_A64_RIGHT)
		bits >>= right->amount;
	else if (right->shift == CW_A64_RIGHT_SIGNED)
		bits = (uint64_t)((int64_t)bits >> right->amount);
	else
		bits = bits >> right->amount | bits << ((right->bits - right->amount) & 63);
	return cw_known(bits + right->constant);
}

static value sum(const struct cw_registers *registers, const struct cw_a64_instruction *instruction)
{
	value right = operand(registers, &instruction->right);
	return right.is_known ? cw_foreseen_plus(get(registers, instruction->left), right.bits) : unknown;
}

value cw_a64_address(const struct cw_registers *registers, const struct cw_a64_instruction *instruction)
{
	return instruction->base == CW_A64_MOVES_AFTER ? get(registers, instruction->left)
						       : sum(registers, instruction);
}

static value compute(const struct cw_registers *registers, const struct cw_a64_instruction *instruction)
{
	value left = get(registers, instruction->left), right = operand(registers, &instruction->right);
	if (!left.is_known || !right.is_known)
		return unknown;

	switch (instruction->kind) {
	case CW_A64_ADD:
		return cw_known(left.bits + right.bits);
	case CW_A64_SUBTRACT:
		return cw_known(left.bits - right.bits);
	case CW_A64_AND:
		return cw_known(left.bits & right.bits);
	case CW_A64_OR:
		return cw_known(left.bits | right.bits);
	case CW_A64_INSERT:
		return cw_known((left.bits & ~instruction->mask) | right.bits);
	case CW_A64_EXTRACT:
		return cw_known(right.bits & instruction->mask);
	default:
		return unknown;
	}
}

static void set_result(struct cw_future *future, const struct cw_a64_instruction *instruction, unsigned reg,
		       value result)
{
	if (!instruction->is_wide)
		result.bits &= UINT32_MAX;
	set(future, reg, result);
}

/* The future keeps whole words. So a part is taken from the word around it, and a store of one makes that unknown. */
static value load(const struct cw_future *future, const struct cw_a64_instruction *instruction, value addr)
{
	unsigned offset = addr.bits % WORD;
	if (!addr.is_known || instruction->kind != CW_A64_LOAD || offset + instruction->size > WORD)
		return unknown;

	value word = cw_future_load(future, cw_known(addr.bits - offset));
	word.bits = cut(word.bits >> 8 * offset, 8 * instruction->size, instruction->is_signed);
	return word;
}

static void store(struct cw_future *future, const struct cw_a64_instruction *instruction, value addr, unsigned reg)
{
	unsigned offset = addr.bits % WORD;
	bool is_plain =
		instruction->kind == CW_A64_STORE && !instruction->is_vector && instruction->size == WORD && !offset;

	for (unsigned done = 0; done < offset + instruction->size; done += WORD)
		cw_future_store(future, cw_foreseen_plus(addr, (uint64_t)done - offset),
				is_plain ? get(&future->registers, reg) : unknown);
}

static void transfer(struct cw_future *future, const struct cw_a64_instruction *instruction)
{
	value addr = cw_a64_address(&future->registers, instruction);
	value moved_base = sum(&future->registers, instruction);

	if (instruction->kind != CW_A64_LOAD)
		for (uint64_t i = 0; i < instruction->count; i++)
			store(future, instruction, cw_foreseen_plus(addr, i * instruction->size),
			      i ? instruction->second : instruction->result);

	if (instruction->kind != CW_A64_STORE && !instruction->is_vector) {
		set_result(future, instruction, instruction->result, load(future, instruction, addr));
		if (instruction->second != CW_A64_ZERO)
			set(future, instruction->second,
			    load(future, instruction, cw_foreseen_plus(addr, instruction->size)));
	}

	set(future, instruction->status, unknown);
	if (instruction->base != CW_A64_STAYS)
		set(future, instruction->left, moved_base);
}

void cw_a64_apply(struct cw_future *future, const struct cw_a64_instruction *instruction)
{
	if (instruction->kind >= CW_A64_LOAD && instruction->kind <= CW_A64_EXCHANGE)
		transfer(future, instruction);
	else
		set_result(future, instruction, instruction->result, compute(&future->registers, instruction));
}

static void put(struct cw_registers *registers, unsigned reg, value content)
{
	if (reg == CW_A64_ZERO)
		return;

	cw_set_register(registers, reg, content.bits);
	if (!content.is_known)
		registers->known &= ~(UINT64_C(1) << reg);
}

void cw_a64_follow(struct cw_registers *registers, const struct cw_a64_instruction *instruction)
{
	value result = compute(registers, instruction), moved_base = sum(registers, instruction);
	if (!instruction->is_wide)
		result.bits &= UINT32_MAX;

	if (instruction->kind != CW_A64_STORE) {
		put(registers, instruction->result, result);
		put(registers, instruction->second, unknown);
	}
	put(registers, instruction->status, unknown);
	if (instruction->base != CW_A64_STAYS)
		put(registers, instruction->left, moved_base);
}

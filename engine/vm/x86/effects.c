#include "vm/x86/effects.h"

/* The eight operations that share a pattern of opcodes, in the order of those. */
enum arithmetic { ADD, OR, ADC, SBB, AND, SUB, XOR, CMP };

typedef struct cw_foreseen value;
static const value unknown = {0};

static unsigned word_size(const struct cw_future *future)
{
	return future->lookahead->dump->word_size;
}

static value wrapped(const struct cw_future *future, value content)
{
	content.bits = cw_x86_wrapped(word_size(future), content.bits);
	return content;
}

value cw_x86_get(const struct cw_future *future, unsigned reg)
{
	return cw_future_get(future, cw_x86_dwarf_number(word_size(future), reg));
}

void cw_x86_set(struct cw_future *future, unsigned reg, value content)
{
	cw_future_set(future, cw_x86_dwarf_number(word_size(future), reg), wrapped(future, content));
}

static value address(const struct cw_future *future, const struct cw_x86_instruction *instruction)
{
	value base = instruction->base == CW_NO_REGISTER ? cw_known(0) : cw_x86_get(future, instruction->base);
	value index = instruction->index == CW_NO_REGISTER ? cw_known(0) : cw_x86_get(future, instruction->index);

	if (!index.is_known || instruction->is_thread_local)
		return unknown;
	uint64_t offset = index.bits * instruction->scale + (uint64_t)instruction->displacement;
	return wrapped(future, cw_foreseen_plus(base, offset));
}

value cw_x86_operand(const struct cw_future *future, const struct cw_x86_instruction *instruction)
{
	if (instruction->rm != CW_NO_REGISTER)
		return cw_x86_get(future, instruction->rm);
	return cw_future_load(future, address(future, instruction));
}

static void set_operand(struct cw_future *future, const struct cw_x86_instruction *instruction, value content)
{
	if (instruction->rm != CW_NO_REGISTER)
		cw_x86_set(future, instruction->rm, content);
	else
		cw_future_store(future, address(future, instruction), wrapped(future, content));
}

/* A result of 32 bits clears the rest of its register. */
static void set_result(struct cw_future *future, const struct cw_x86_instruction *instruction, unsigned reg,
		       value result)
{
	if (!instruction->is_wide)
		result.bits &= UINT32_MAX;
	cw_x86_set(future, reg, instruction->is_short && !instruction->is_wide ? unknown : result);
}

static void set_operand_result(struct cw_future *future, const struct cw_x86_instruction *instruction, value result)
{
	bool fills_word = instruction->word == 8 ? instruction->is_wide : !instruction->is_short;

	if (instruction->rm != CW_NO_REGISTER)
		set_result(future, instruction, instruction->rm, result);
	else
		set_operand(future, instruction, fills_word ? result : unknown);
}

void cw_x86_push(struct cw_future *future, value content)
{
	value sp = cw_foreseen_plus(cw_x86_get(future, CW_RSP), -(uint64_t)word_size(future));

	cw_x86_set(future, CW_RSP, sp);
	cw_future_store(future, sp, wrapped(future, content));
}

value cw_x86_pop(struct cw_future *future)
{
	value sp = cw_x86_get(future, CW_RSP);

	cw_x86_set(future, CW_RSP, cw_foreseen_plus(sp, word_size(future)));
	return cw_future_load(future, sp);
}

/* `registers` has a bit for each. */
static void forget(struct cw_future *future, unsigned registers)
{
	for (unsigned reg = 0; reg < CW_X86_REGISTERS; reg++)
		if (registers >> reg & 1)
			cw_x86_set(future, reg, unknown);
}

void cw_x86_step_over_call(struct cw_future *future)
{
	enum { R8_TO_R11 = 0xf00 };
	forget(future, 1 << CW_RAX | 1 << CW_RCX | 1 << CW_RDX);
	if (word_size(future) == 8)
		forget(future, 1 << CW_RSI | 1 << CW_RDI | R8_TO_R11);
}

/* pusha and popa, of 32-bit code. The stack pointer has a place among the others, but is not taken from there. */
static void push_all(struct cw_future *future)
{
	value sp = cw_x86_get(future, CW_RSP);

	for (unsigned reg = CW_RAX; reg <= CW_RDI; reg++)
		cw_x86_push(future, reg == CW_RSP ? sp : cw_x86_get(future, reg));
}

static void pop_all(struct cw_future *future)
{
	for (unsigned reg = CW_RDI + 1; reg--;) {
		value content = cw_x86_pop(future);
		if (reg != CW_RSP)
			cw_x86_set(future, reg, content);
	}
}

static value calculate(enum arithmetic operation, value left, value right)
{
	if (!left.is_known || !right.is_known)
		return unknown;

	switch (operation) {
	case ADD:
		return cw_known(left.bits + right.bits);
	case SUB:
		return cw_known(left.bits - right.bits);
	case AND:
		return cw_known(left.bits & right.bits);
	default:
		return unknown;
	}
}

/* Opcodes 00 to 3D: the operation is in the high bits, and the kinds of its operands in the low three. */
static void apply_arithmetic(struct cw_future *future, const struct cw_x86_instruction *instruction)
{
	enum { BYTE_TO_OPERAND, TO_OPERAND, BYTE_TO_REGISTER, TO_REGISTER };
	enum arithmetic operation = instruction->opcode >> 3;
	if (operation == CMP)
		return;

	value reg = cw_x86_get(future, instruction->reg);
	switch (instruction->opcode & 7) {
	case BYTE_TO_OPERAND:
		set_operand(future, instruction, unknown);
		break;
	case TO_OPERAND:
		set_operand_result(future, instruction, calculate(operation, cw_x86_operand(future, instruction), reg));
		break;
	case BYTE_TO_REGISTER:
		cw_x86_set(future, instruction->reg, unknown);
		break;
	case TO_REGISTER:
		set_result(future, instruction, instruction->reg,
			   calculate(operation, reg, cw_x86_operand(future, instruction)));
		break;
	default:
		cw_x86_set(future, CW_RAX, unknown);
	}
}

/* Returns false for an instruction that is none of the plain moves and sums with which code keeps its stack. */
static bool apply_plain(struct cw_future *future, const struct cw_x86_instruction *instruction)
{
	enum { PUSH_OPERAND = 6 };
	value immediate = cw_known((uint64_t)instruction->immediate);

	switch (instruction->opcode) {
	case 0x00 ... 0x3d:
		apply_arithmetic(future, instruction);
		return true;
	case 0x40 ... 0x4f: /* inc, then dec */
		set_result(future, instruction, instruction->opcode_register,
			   calculate(instruction->opcode & 8 ? SUB : ADD,
				     cw_x86_get(future, instruction->opcode_register), cw_known(1)));
		return true;
	case 0x50 ... 0x57:
		cw_x86_push(future, cw_x86_get(future, instruction->opcode_register));
		return true;
	case 0x58 ... 0x5f:
		cw_x86_set(future, instruction->opcode_register, cw_x86_pop(future));
		return true;
	case 0x60:
		push_all(future);
		return true;
	case 0x61:
		pop_all(future);
		return true;
	case 0x68:
	case 0x6a:
		cw_x86_push(future, immediate);
		return true;
	case 0x81:
	case 0x83:
		if (instruction->extension != CMP)
			set_operand_result(
				future, instruction,
				calculate(instruction->extension, cw_x86_operand(future, instruction), immediate));
		return true;
	case 0x89: /* mov, from a register */
		set_operand_result(future, instruction, cw_x86_get(future, instruction->reg));
		return true;
	case 0x8b: /* mov, to a register */
		set_result(future, instruction, instruction->reg, cw_x86_operand(future, instruction));
		return true;
	case 0x8d: /* lea */
		set_result(future, instruction, instruction->reg, address(future, instruction));
		return true;
	case 0x8f:
		set_operand(future, instruction, cw_x86_pop(future));
		return true;
	case 0x9c: /* pushf */
		cw_x86_push(future, unknown);
		return true;
	case 0x9d: /* popf */
		cw_x86_pop(future);
		return true;
	case 0xb8 ... 0xbf:
		set_result(future, instruction, instruction->opcode_register, immediate);
		return true;
	case 0xc7:
		set_operand_result(future, instruction, immediate);
		return true;
	case 0xc9: /* leave */
		cw_x86_set(future, CW_RSP, cw_x86_get(future, CW_RBP));
		cw_x86_set(future, CW_RBP, cw_x86_pop(future));
		return true;
	case 0xff:
		if (instruction->extension != PUSH_OPERAND)
			return false;
		cw_x86_push(future, cw_x86_operand(future, instruction));
		return true;
	default:
		return false;
	}
}

/* The rest only spoil what they write to. */
struct damage {
	bool operand;
	unsigned registers; /* a bit for each */
};

static struct damage damage_of_one_byte(const struct cw_x86_instruction *instruction)
{
	enum { LAST_TEST = 1, LAST_NEGATION = 3 };

	switch (instruction->opcode) {
	case 0x63: /* movsxd, imul, mov */
	case 0x69:
	case 0x6b:
	case 0x8a:
		return (struct damage){.registers = 1U << instruction->reg};
	case 0x80:
		return (struct damage){.operand = instruction->extension != CMP};
	case 0x86 ... 0x87: /* xchg */
		return (struct damage){.operand = true, .registers = 1U << instruction->reg};
	case 0x88: /* mov, shifts, inc, dec */
	case 0xc0 ... 0xc1:
	case 0xc6:
	case 0xd0 ... 0xd3:
	case 0xfe ... 0xff:
		return (struct damage){.operand = true};
	case 0x90 ... 0x97: /* xchg with rax, which with itself is nop */
		if (instruction->opcode_register == CW_RAX)
			return (struct damage){0};
		return (struct damage){.registers = 1U << CW_RAX | 1U << instruction->opcode_register};
	case 0x98: /* cdqe, mov from an address */
	case 0xa0 ... 0xa1:
		return (struct damage){.registers = 1 << CW_RAX};
	case 0xa2 ... 0xa3: /* mov to an address */
		return (struct damage){.operand = true};
	case 0x99: /* cqo */
		return (struct damage){.registers = 1 << CW_RDX};
	case 0xa4 ... 0xa7: /* on strings */
	case 0xaa ... 0xaf:
		return (struct damage){.registers = 1 << CW_RAX | 1 << CW_RCX | 1 << CW_RSI | 1 << CW_RDI};
	case 0xb0 ... 0xb7:
		return (struct damage){.registers = 1U << instruction->opcode_register};
	case 0xf6 ... 0xf7: /* test, then not and neg, then mul and div */
		if (instruction->extension > LAST_NEGATION)
			return (struct damage){.registers = 1 << CW_RAX | 1 << CW_RDX};
		return (struct damage){.operand = instruction->extension > LAST_TEST};
	default:
		return (struct damage){0};
	}
}

static struct damage damage_of_two_bytes(const struct cw_x86_instruction *instruction)
{
	enum { BIT_TEST = 4 };

	switch (instruction->opcode) {
	case 0x05: /* syscall, rdtsc, cpuid */
	case 0x31:
	case 0xa2:
		return (struct damage){.registers = 1 << CW_RAX | 1 << CW_RCX | 1 << CW_RDX | 1 << CW_RBX};
	case 0x2c ... 0x2d: /* from a vector; imul, movzx, movsx, counts of bits */
	case 0x50:
	case 0xaf:
	case 0xb6 ... 0xb8:
	case 0xbc ... 0xbf:
	case 0xc5:
	case 0xd7:
		return (struct damage){.registers = 1U << instruction->reg};
	case 0x40 ... 0x4f: /* cmov, or with VEX the logic of masks */
		return (struct damage){.registers = instruction->is_vector ? 0 : 1U << instruction->reg};
	case 0x7e: /* movq from a vector, or with F3 between two */
		return (struct damage){.operand = !instruction->repeats};
	case 0x90 ... 0x9f: /* setcc, or with VEX moves of masks */
		if (instruction->is_vector)
			return (struct damage){.registers = instruction->opcode == 0x93 ? 1U << instruction->reg : 0};
		return (struct damage){.operand = true};
	case 0xa4 ... 0xa5: /* double shifts, changes of one bit */
	case 0xab ... 0xad:
	case 0xb3:
	case 0xbb:
		return (struct damage){.operand = true};
	case 0xb0 ... 0xb1: /* cmpxchg */
		return (struct damage){.operand = true, .registers = 1 << CW_RAX};
	case 0xba:
		return (struct damage){.operand = instruction->extension != BIT_TEST};
	case 0xc0 ... 0xc1: /* xadd */
		return (struct damage){.operand = true, .registers = 1U << instruction->reg};
	case 0xc8 ... 0xcf: /* bswap */
		return (struct damage){.registers = 1U << instruction->opcode_register};
	default:
		return (struct damage){0};
	}
}

static struct damage damage_of(const struct cw_x86_instruction *instruction)
{
	if (instruction->map == CW_X86_ONE_BYTE)
		return damage_of_one_byte(instruction);
	if (instruction->map == CW_X86_0F)
		return damage_of_two_bytes(instruction);

	/* The other maps are for vectors, but for crc32 and BMI in their last row, and for taking an element out. */
	bool is_in_last_row = instruction->opcode >= 0xf0;
	bool extracts = instruction->map == CW_X86_0F3A && instruction->opcode >= 0x14 && instruction->opcode <= 0x17;
	return (struct damage){.operand = extracts, .registers = is_in_last_row ? 1U << instruction->reg : 0};
}

void cw_x86_apply(struct cw_future *future, const struct cw_x86_instruction *instruction)
{
	if (instruction->map == CW_X86_ONE_BYTE && apply_plain(future, instruction))
		return;

	struct damage damage = damage_of(instruction);
	if (damage.operand)
		set_operand(future, instruction, unknown);
	forget(future, damage.registers);
}

/*
 * The paths through POWER code (Power ISA, book I). Only branches, and the instructions with which frames are pushed
 * and popped, are followed. What another one changes is set again before it bears on where the code returns to.
 */
#include "vm/ppc64/step.h"

#include "vm/ppc64/operations.h"

enum { SP = CW_PPC_SP, PC = CW_PPC_PC, LINK = CW_PPC_LINK, COUNT = CW_PPC_COUNT };
enum { INSTRUCTION_SIZE = 4 };

enum opcode {
	ILLEGAL = 0,
	PREFIX = 1,
	ADDI = 14,
	ADDIS = 15,
	BC = 16,
	B = 18,
	BRANCH_TO_REGISTER = 19,
	ORI = 24,
	ORIS = 25,
	ROTATE = 30,
	EXTENDED = 31,
	LD = 58,
	STD = 62,
};
enum extension {
	TW = 4,
	BCLR = 16,
	LDX = 21,
	SUBF = 40,
	TD = 68,
	NEG = 104,
	STDUX = 181,
	ADD = 266,
	MFSPR = 339,
	OR = 444,
	MTSPR = 467,
	BCCTR = 528,
};

struct instruction {
	uint64_t pc, next;
	uint32_t bits;
	unsigned t, a, b, extension; /* the fields, whether it has them or not */
	int64_t immediate;
};

typedef struct cw_foreseen value;
static const value unknown = {0};

static value sum(value left, value right)
{
	return right.is_known ? cw_foreseen_plus(left, right.bits) : unknown;
}

static value negated(value number)
{
	return number.is_known ? cw_known(-number.bits) : unknown;
}

static value with_bits(value number, uint64_t bits)
{
	return number.is_known ? cw_known(number.bits | bits) : unknown;
}

/* As a base, r0 stands for zero. */
static value base_of(const struct cw_future *future, const struct instruction *instruction)
{
	return instruction->a ? cw_future_get(future, instruction->a) : cw_known(0);
}

/* The two halves of its number are exchanged. 0 for any but the link and count registers. */
static unsigned special_register(const struct instruction *instruction)
{
	enum { SPR_LINK = 8, SPR_COUNT = 9 };
	unsigned number = instruction->b << 5 | instruction->a;

	if (number == SPR_LINK)
		return LINK;
	return number == SPR_COUNT ? COUNT : 0;
}

/* Of the rotations, `rldicr` builds addresses and aligns the stack. */
static value rotated(const struct cw_future *future, const struct instruction *instruction)
{
	enum { RLDICR = 1 };
	value source = cw_future_get(future, instruction->t);
	if (!source.is_known || (instruction->bits >> 2 & 7) != RLDICR)
		return unknown;

	unsigned shift = instruction->b | (instruction->bits & 2) << 4;
	unsigned last_kept = (instruction->bits >> 6 & 31) | (instruction->bits & 32);
	uint64_t turned = shift ? source.bits << shift | source.bits >> (64 - shift) : source.bits;
	return cw_known(turned & UINT64_MAX << (63 - last_kept));
}

static void store_and_update(struct cw_future *future, const struct instruction *instruction, value addr)
{
	cw_future_store(future, addr, cw_future_get(future, instruction->t));
	cw_future_set(future, instruction->a, addr);
}

static void apply_extended(struct cw_future *future, const struct instruction *instruction)
{
	value t = cw_future_get(future, instruction->t);
	value a = cw_future_get(future, instruction->a);
	value b = cw_future_get(future, instruction->b);
	unsigned special = special_register(instruction);

	switch (instruction->extension) {
	case OR:
		cw_future_set(future, instruction->a, b.is_known ? with_bits(t, b.bits) : unknown);
		break;
	case ADD:
		cw_future_set(future, instruction->t, sum(a, b));
		break;
	case SUBF:
		cw_future_set(future, instruction->t, sum(b, negated(a)));
		break;
	case NEG:
		cw_future_set(future, instruction->t, negated(a));
		break;
	case LDX:
		cw_future_set(future, instruction->t, cw_future_load(future, sum(base_of(future, instruction), b)));
		break;
	case STDUX:
		store_and_update(future, instruction, sum(a, b));
		break;
	case MFSPR:
		cw_future_set(future, instruction->t, special ? cw_future_get(future, special) : unknown);
		break;
	case MTSPR:
		if (special)
			cw_future_set(future, special, t);
		break;
	default:
		break;
	}
}

/* The low two bits of the displacement choose among the forms. */
static void apply_doubleword(struct cw_future *future, const struct instruction *instruction, bool is_store)
{
	enum { PLAIN, WITH_UPDATE };
	unsigned form = instruction->bits & 3;
	value addr = cw_foreseen_plus(base_of(future, instruction), (uint64_t)instruction->immediate - form);

	if (!is_store)
		cw_future_set(future, instruction->t, form <= WITH_UPDATE ? cw_future_load(future, addr) : unknown);
	else if (form <= WITH_UPDATE)
		cw_future_store(future, addr, cw_future_get(future, instruction->t));
	if (form == WITH_UPDATE)
		cw_future_set(future, instruction->a, addr);
}

static void apply(struct cw_future *future, const struct instruction *instruction, enum opcode opcode)
{
	uint64_t immediate = (uint64_t)instruction->immediate;

	switch (opcode) {
	case ADDI:
	case ADDIS:
		cw_future_set(future, instruction->t,
			      cw_foreseen_plus(base_of(future, instruction), immediate << (opcode == ADDIS ? 16 : 0)));
		break;
	case ORI:
	case ORIS:
		cw_future_set(future, instruction->a,
			      with_bits(cw_future_get(future, instruction->t), (immediate & UINT16_MAX)
										       << (opcode == ORIS ? 16 : 0)));
		break;
	case ROTATE:
		cw_future_set(future, instruction->a, rotated(future, instruction));
		break;
	case EXTENDED:
		apply_extended(future, instruction);
		break;
	case LD:
	case STD:
		apply_doubleword(future, instruction, opcode == STD);
		break;
	default:
		break;
	}
}

static bool step_over_call(struct cw_paths *paths, struct cw_future *future, const struct instruction *instruction)
{
	enum { LAST_VOLATILE = 12 };
	struct cw_landmark call = {.kind = CW_AT_CALL, .pc = instruction->pc, .target = instruction->next};
	bool goes_on = cw_paths_visit(paths, future, call);

	for (unsigned number = 0; number <= LAST_VOLATILE; number++)
		if (number != SP)
			cw_future_set(future, number, unknown);
	cw_future_set(future, LINK, unknown);
	cw_future_set(future, COUNT, unknown);
	return goes_on;
}

static bool sets_link(const struct instruction *instruction)
{
	return instruction->bits & 1;
}

/* Its first field says that neither a condition nor the count is tested. */
static bool is_always_taken(const struct instruction *instruction)
{
	enum { ALWAYS = 0x14 };
	return (instruction->t & ALWAYS) == ALWAYS;
}

static bool branch_by(struct cw_paths *paths, struct cw_future *future, const struct instruction *instruction,
		      unsigned distance_bits, bool is_always)
{
	uint64_t target = instruction->pc + (uint64_t)cw_sign_extend(instruction->bits & ~3U, distance_bits);

	/* A call of the next instruction is a way to learn its address. */
	if (sets_link(instruction) && target != instruction->next)
		return step_over_call(paths, future, instruction);

	if (sets_link(instruction))
		cw_future_set_register(future, LINK, target);
	else if (is_always)
		cw_future_set_register(future, PC, target);
	else
		cw_paths_branch(paths, future, target);
	return true;
}

static bool branch_to_register(struct cw_paths *paths, struct cw_future *future, const struct instruction *instruction)
{
	bool is_return = instruction->extension == BCLR;
	if (!is_return && instruction->extension != BCCTR)
		return true;
	if (sets_link(instruction))
		return step_over_call(paths, future, instruction);

	struct cw_landmark landmark = {.kind = is_return ? CW_AT_RETURN : CW_AT_JUMP,
				       .pc = instruction->pc,
				       .target = cw_future_register(future, is_return ? LINK : COUNT)};
	return cw_paths_visit(paths, future, landmark) && !is_always_taken(instruction);
}

static bool always_traps(const struct instruction *instruction, enum opcode opcode)
{
	enum { ON_ANY_CONDITION = 31 };
	bool is_trap = opcode == EXTENDED && (instruction->extension == TW || instruction->extension == TD);

	return opcode == ILLEGAL || (is_trap && instruction->t == ON_ANY_CONDITION);
}

bool cw_ppc64_step(struct cw_paths *paths, struct cw_future *future)
{
	uint64_t pc = cw_future_register(future, PC);
	uint32_t bits = cw_read_uint(future->lookahead->dump, pc, INSTRUCTION_SIZE, CW_IGNORE_FAULT);
	enum opcode opcode = bits >> 26;
	struct instruction instruction = {
		.pc = pc,
		.next = pc + (opcode == PREFIX ? 2 * INSTRUCTION_SIZE : INSTRUCTION_SIZE),
		.bits = bits,
		.t = bits >> 21 & 31,
		.a = bits >> 16 & 31,
		.b = bits >> 11 & 31,
		.extension = bits >> 1 & 1023,
		.immediate = (int16_t)bits,
	};
	if (always_traps(&instruction, opcode))
		return false;
	cw_future_set_register(future, PC, instruction.next);

	switch (opcode) {
	case B:
		return branch_by(paths, future, &instruction, 26, true);
	case BC:
		return branch_by(paths, future, &instruction, 16, is_always_taken(&instruction));
	case BRANCH_TO_REGISTER:
		return branch_to_register(paths, future, &instruction);
	default:
		apply(future, &instruction, opcode);
		return true;
	}
}

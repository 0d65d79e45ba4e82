/*
 * The paths through z/Architecture code (Principles of Operation). Only branches, and the instructions with which
 * frames are pushed and popped, are followed. What another one changes is set again before it bears on where the code
 * returns to.
 */
#include "vm/s390x/step.h"

#include "vm/s390x/operations.h"

enum { LINK = CW_S390_LINK, PC = CW_S390_PC, GENERAL_REGISTERS = 16, WORD = 8 };
/* A function that calls nothing may keep registers in the floating-point ones, which only a future has numbers for. */
enum { FIRST_FLOAT = PC + 1 };

/* The first byte, and then the rest of the opcode from wherever its format has that. */
enum opcode {
	ILLEGAL = 0x0000,
	BCR = 0x0700,
	BASR = 0x0d00,
	LA = 0x4100,
	BC = 0x4700,
	BRXH = 0x8400,
	BRXLE = 0x8500,
	BRC = 0xa704,
	BRAS = 0xa705,
	BRCT = 0xa706,
	BRCTG = 0xa707,
	LGHI = 0xa709,
	AGHI = 0xa70b,
	LDGR = 0xb3c1,
	LGDR = 0xb3cd,
	LTGR = 0xb902,
	LGR = 0xb904,
	AGR = 0xb908,
	SGR = 0xb909,
	LARL = 0xc000,
	BRCL = 0xc004,
	BRASL = 0xc005,
	AGFI = 0xc208,
	LTG = 0xe302,
	LG = 0xe304,
	STG = 0xe324,
	LAY = 0xe371,
	LMG = 0xeb04,
	STMG = 0xeb24,
	BRXHG = 0xec44,
	BRXLG = 0xec45,
	CGRJ = 0xec64,
	CLGRJ = 0xec65,
	CRJ = 0xec76,
	CLRJ = 0xec77,
	CGIJ = 0xec7c,
	CLIJ = 0xec7f, /* and the two between */
	AGHIK = 0xecd9,
};

struct instruction {
	uint64_t pc, next;
	uint8_t bytes[6];
	enum opcode opcode;
	unsigned first, second; /* the halves of the byte that names its registers */
};

typedef struct cw_foreseen value;
static const value unknown = {0};

static bool decode(const struct cw_dump *dump, uint64_t pc, struct instruction *instruction)
{
	static const uint8_t lengths[] = {2, 4, 4, 6};
	uint8_t *bytes = instruction->bytes;
	*instruction = (struct instruction){.pc = pc};
	if (!cw_read(dump, pc, bytes, 1, CW_IGNORE_FAULT))
		return false;
	instruction->next = pc + lengths[bytes[0] >> 6];
	if (!cw_read(dump, pc, bytes, instruction->next - pc, CW_IGNORE_FAULT))
		return false;

	unsigned rest = 0;
	uint8_t registers = bytes[1];
	if (bytes[0] == 0xa7 || bytes[0] == 0xc0 || bytes[0] == 0xc2) {
		rest = bytes[1] & 15;
	} else if (bytes[0] == 0xe3 || bytes[0] == 0xeb || bytes[0] == 0xec) {
		rest = bytes[5];
	} else if (bytes[0] == 0xb3 || bytes[0] == 0xb9) {
		rest = bytes[1];
		registers = bytes[3];
	}

	instruction->opcode = bytes[0] << 8 | rest;
	instruction->first = registers >> 4;
	instruction->second = registers & 15;
	return instruction->opcode != ILLEGAL;
}

/* The signed number of `size` bytes that follows the registers. */
static uint64_t immediate(const struct instruction *instruction, unsigned size)
{
	uint64_t bits = 0;

	for (unsigned i = 0; i < size; i++)
		bits = bits << 8 | instruction->bytes[2 + i];
	return (uint64_t)cw_sign_extend(bits, 8 * size);
}

/* Distances count halfwords. */
static uint64_t relative(const struct instruction *instruction, unsigned size)
{
	return instruction->pc + 2 * immediate(instruction, size);
}

/* In an address, r0 stands for zero. */
static value address_part(const struct cw_future *future, unsigned number)
{
	return number ? cw_future_get(future, number) : cw_known(0);
}

/* An instruction of six bytes has a signed byte more of displacement; in a shorter one, that is left 0. */
static value address(const struct cw_future *future, const struct instruction *instruction, bool has_index)
{
	const uint8_t *bytes = instruction->bytes;
	int64_t displacement = cw_sign_extend((uint64_t)bytes[4] << 12 | (bytes[2] & 15U) << 8 | bytes[3], 20);
	value index = address_part(future, has_index ? instruction->second : 0);

	if (!index.is_known)
		return unknown;
	return cw_foreseen_plus(address_part(future, bytes[2] >> 4), index.bits + (uint64_t)displacement);
}

/* The registers run from the first to the second, and round past r15. */
static void move_multiple(struct cw_future *future, const struct instruction *instruction)
{
	value addr = address(future, instruction, false);

	for (unsigned number = instruction->first;; number = (number + 1) % GENERAL_REGISTERS) {
		if (instruction->opcode == STMG)
			cw_future_store(future, addr, cw_future_get(future, number));
		else
			cw_future_set(future, number, cw_future_load(future, addr));

		addr = cw_foreseen_plus(addr, WORD);
		if (number == instruction->second)
			return;
	}
}

/* What the first register holds afterwards. */
static value result_of(const struct cw_future *future, const struct instruction *instruction)
{
	value first = cw_future_get(future, instruction->first);
	value second = cw_future_get(future, instruction->second);

	switch (instruction->opcode) {
	case LA:
	case LAY:
		return address(future, instruction, true);
	case LG:
	case LTG:
		return cw_future_load(future, address(future, instruction, true));
	case LARL:
		return cw_known(relative(instruction, 4));
	case LGHI:
		return cw_known(immediate(instruction, 2));
	case AGHI:
		return cw_foreseen_plus(first, immediate(instruction, 2));
	case AGFI:
		return cw_foreseen_plus(first, immediate(instruction, 4));
	case AGHIK:
		return cw_foreseen_plus(second, immediate(instruction, 2));
	case LGR:
	case LTGR:
		return second;
	case LGDR:
		return cw_future_get(future, FIRST_FLOAT + instruction->second);
	case AGR:
		return second.is_known ? cw_foreseen_plus(first, second.bits) : unknown;
	case SGR:
		return second.is_known ? cw_foreseen_plus(first, -second.bits) : unknown;
	default:
		return first;
	}
}

static void apply(struct cw_future *future, const struct instruction *instruction)
{
	if (instruction->opcode == STG)
		cw_future_store(future, address(future, instruction, true), cw_future_get(future, instruction->first));
	else if (instruction->opcode == LMG || instruction->opcode == STMG)
		move_multiple(future, instruction);
	else if (instruction->opcode == LDGR)
		cw_future_set(future, FIRST_FLOAT + instruction->first, cw_future_get(future, instruction->second));
	else
		cw_future_set(future, instruction->first, result_of(future, instruction));
}

/* A call of the next instruction is a way to learn its address. */
static bool call(struct cw_paths *paths, struct cw_future *future, const struct instruction *instruction,
		 bool is_of_next)
{
	enum { LAST_VOLATILE = 5 };
	if (is_of_next) {
		cw_future_set_register(future, instruction->first, instruction->next);
		return true;
	}

	struct cw_landmark landmark = {.kind = CW_AT_CALL, .pc = instruction->pc, .target = instruction->next};
	bool goes_on = cw_paths_visit(paths, future, landmark);
	for (unsigned number = 0; number <= LAST_VOLATILE; number++)
		cw_future_set(future, number, unknown);
	cw_future_set(future, LINK, unknown);
	return goes_on;
}

/* The mask of a branch has a bit for each of the four condition codes. */
enum { NEVER = 0, ALWAYS = 15 };

static bool branch_by(struct cw_paths *paths, struct cw_future *future, unsigned mask, uint64_t target)
{
	if (mask == ALWAYS)
		cw_future_set_register(future, PC, target);
	else if (mask != NEVER)
		cw_paths_branch(paths, future, target);
	return true;
}

static bool branch_to(struct cw_paths *paths, struct cw_future *future, const struct instruction *instruction,
		      value target)
{
	if (instruction->first == NEVER)
		return true;

	bool is_return = instruction->opcode == BCR && instruction->second == LINK;
	struct cw_landmark landmark = {
		.kind = is_return ? CW_AT_RETURN : CW_AT_JUMP, .pc = instruction->pc, .target = target.bits};
	return cw_paths_visit(paths, future, landmark) && instruction->first != ALWAYS;
}

bool cw_s390x_step(struct cw_paths *paths, struct cw_future *future)
{
	struct instruction instruction;
	if (!decode(future->lookahead->dump, cw_future_register(future, PC), &instruction))
		return false;
	cw_future_set_register(future, PC, instruction.next);

	switch (instruction.opcode) {
	case BCR: /* to r0, it only serialises */
		return !instruction.second ||
		       branch_to(paths, future, &instruction, cw_future_get(future, instruction.second));
	case BC:
		return branch_to(paths, future, &instruction, address(future, &instruction, true));
	case BASR:
		return call(paths, future, &instruction, !instruction.second);
	case BRAS:
		return call(paths, future, &instruction, relative(&instruction, 2) == instruction.next);
	case BRASL:
		return call(paths, future, &instruction, relative(&instruction, 4) == instruction.next);
	case BRC:
		return branch_by(paths, future, instruction.first, relative(&instruction, 2));
	case BRCL:
		return branch_by(paths, future, instruction.first, relative(&instruction, 4));
	case BRXH:
	case BRXLE:
	case BRCT:
	case BRCTG:
	case BRXHG:
	case BRXLG:
	case CGRJ:
	case CLGRJ:
	case CRJ:
	case CLRJ:
	case CGIJ ... CLIJ:
		cw_paths_branch(paths, future, relative(&instruction, 2));
		return true;
	default:
		apply(future, &instruction);
		return true;
	}
}

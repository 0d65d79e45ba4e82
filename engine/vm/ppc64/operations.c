/* What an instruction of 64-bit POWER was doing when it faulted. Opcodes and forms are as in book I of the Power ISA.
 */
#include "vm/ppc64/operations.h"

enum { PREFIX = 1, TRAP_DOUBLEWORD = 2, TRAP_WORD = 3, BRANCH_IF = 16, BRANCH = 18, FORM_XL = 19, FORM_X = 31 };
enum { TO_LINK = 16, TO_COUNT = 528 }; /* of form XL */
enum { LINKS = 1, IS_ABSOLUTE = 2 };

struct examination {
	const struct cw_registers *registers; /* or NULL */
	uint64_t pc;
	uint32_t word;
	struct cw_operation *operation;
};

static unsigned primary_of(uint32_t word)
{
	return word >> 26;
}

static unsigned extended_of(uint32_t word)
{
	return word >> 1 & 0x3ff;
}

static bool is_branch(uint32_t word)
{
	bool is_indirect = extended_of(word) == TO_LINK || extended_of(word) == TO_COUNT;

	return primary_of(word) == BRANCH || primary_of(word) == BRANCH_IF ||
	       (primary_of(word) == FORM_XL && is_indirect);
}

static void examine_branch(const struct examination *examination)
{
	struct cw_operation *operation = examination->operation;
	uint32_t word = examination->word;

	operation->kind = word & LINKS ? CW_DOES_CALL : CW_DOES_JUMP;
	if (primary_of(word) != FORM_XL) {
		unsigned width = primary_of(word) == BRANCH ? 26 : 16;
		operation->target = (word & IS_ABSOLUTE ? 0 : examination->pc) + cw_sign_extend(word & ~3U, width);
		return;
	}

	unsigned through = extended_of(word) == TO_LINK ? CW_PPC_LINK : CW_PPC_COUNT;
	if (through == CW_PPC_LINK && !(word & LINKS))
		operation->kind = CW_DOES_RETURN;
	if (cw_has_register(examination->registers, through))
		operation->target = examination->registers->values[through] & ~UINT64_C(3);
}

/* The address is the register RA, of which the first reads as 0, plus `offset`. */
static void set_operand(const struct examination *examination, uint64_t offset, enum cw_access access)
{
	struct cw_operation *operation = examination->operation;
	unsigned base = examination->word >> 16 & 31;
	if (base && !cw_has_register(examination->registers, base))
		return;

	operation->base = base ? examination->registers->values[base] : 0;
	operation->base_register = base ? cw_ppc64.registers[base].name : NULL;
	operation->has_address = true;
	operation->address = operation->base + offset;
	operation->access = access;
}

static bool is_among(unsigned number, const uint16_t *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (list[i] == number)
			return true;
	return false;
}

static void examine_indexed(const struct examination *examination)
{
	enum { TRAP_WORD_X = 4, TRAP_DOUBLEWORD_X = 68 };
	/* Integers, with and without update; reserved and byte-reversed ones; floating point; vectors. */
	static const uint16_t loads[] = {21, 23,  53,  55,  87,	 119, 279, 311, 341, 343, 373, 375, 20,
					 52, 84,  116, 532, 534, 790, 535, 567, 599, 631, 855, 887, 12,
					 76, 103, 268, 269, 332, 359, 524, 588, 780, 812, 844, 876};
	static const uint16_t stores[] = {149, 151, 181, 183, 215, 247, 407, 439, 150,	214, 694,
					  726, 660, 662, 918, 663, 695, 727, 759, 983,	140, 231,
					  396, 397, 487, 652, 716, 908, 940, 972, 1004, 1014};
	const struct cw_registers *registers = examination->registers;
	struct cw_operation *operation = examination->operation;
	unsigned extended = extended_of(examination->word), index = examination->word >> 11 & 31;
	bool is_store = is_among(extended, stores, CW_COUNT(stores));

	if (extended == TRAP_WORD_X || extended == TRAP_DOUBLEWORD_X)
		operation->kind = CW_DOES_TRAP;
	if (!cw_has_register(registers, index) || !(is_store || is_among(extended, loads, CW_COUNT(loads))))
		return;

	set_operand(examination, registers->values[index], is_store ? CW_ACCESS_WRITE : CW_ACCESS_READ);
	if (operation->has_address && !operation->base_register) {
		operation->base_register = cw_ppc64.registers[index].name;
		operation->base = registers->values[index];
	}
}

static void examine_word(const struct examination *examination)
{
	enum { VECTOR_MASK = 7, LOAD_VECTOR = 1, STORE_VECTOR = 5 };
	uint32_t word = examination->word;
	uint64_t displacement = cw_sign_extend(word, 16);
	bool is_vector = (word & VECTOR_MASK) == LOAD_VECTOR || (word & VECTOR_MASK) == STORE_VECTOR;

	switch (primary_of(word)) {
	case TRAP_DOUBLEWORD:
	case TRAP_WORD:
		examination->operation->kind = CW_DOES_TRAP;
		break;
	case FORM_X:
		examine_indexed(examination);
		break;
	case 32 ... 35:
	case 40 ... 43:
	case 46:
	case 48 ... 51:
		set_operand(examination, displacement, CW_ACCESS_READ);
		break;
	case 36 ... 39:
	case 44 ... 45:
	case 47:
	case 52 ... 55:
		set_operand(examination, displacement, CW_ACCESS_WRITE);
		break;
	case 56 ... 58: /* in these and the rest, the lowest bits are more of the opcode */
		set_operand(examination, displacement & ~UINT64_C(3), CW_ACCESS_READ);
		break;
	case 61:
		set_operand(examination, displacement & ~(uint64_t)(is_vector ? 15 : 3),
			    (word & VECTOR_MASK) == LOAD_VECTOR ? CW_ACCESS_READ : CW_ACCESS_WRITE);
		break;
	case 62:
		set_operand(examination, displacement & ~UINT64_C(3), CW_ACCESS_WRITE);
		break;
	default:
		if (is_branch(word))
			examine_branch(examination);
	}
}

bool cw_ppc64_examine(const struct cw_dump *dump, uint64_t pc, const struct cw_registers *registers,
		      struct cw_operation *operation)
{
	struct cw_fault fault = {0};
	struct examination examination = {registers, pc, cw_read_uint(dump, pc, 4, &fault), operation};

	*operation = (struct cw_operation){0};
	if (cw_failed(&fault) || !primary_of(examination.word))
		return false;

	operation->next = pc + (primary_of(examination.word) == PREFIX ? 8 : 4);
	examine_word(&examination);
	return true;
}

bool cw_ppc64_follows_call(const struct cw_dump *dump, uint64_t addr)
{
	uint32_t word = cw_read_uint(dump, addr - 4, 4, CW_IGNORE_FAULT);

	return addr % 4 == 0 && is_branch(word) && word & LINKS;
}

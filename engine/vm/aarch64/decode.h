/* The instructions of aarch64, as far as they bear on the general registers, on memory and on where the code goes. */
#ifndef CW_VM_AARCH64_DECODE_H
#define CW_VM_AARCH64_DECODE_H

#include "dump/reader.h"

enum { CW_A64_SIZE = 4 };

/* As cw_aarch64 numbers them. An instruction's 31 is one of two, by its place. */
enum { CW_A64_FP = 29, CW_A64_LINK = 30, CW_A64_SP = 31, CW_A64_PC = 32, CW_A64_ZERO };

enum cw_a64_kind {
	CW_A64_OTHER, /* whatever it does, it changes no general register but `result` */

	/* `result` from `left` and `right` */
	CW_A64_ADD,
	CW_A64_SUBTRACT,
	CW_A64_AND,
	CW_A64_OR,
	CW_A64_INSERT,	/* `right`, in place of the bits of `left` that `mask` has */
	CW_A64_EXTRACT, /* the bits of `right` that `mask` has */

	/* `result` and `second`, at `left` plus `right` */
	CW_A64_LOAD,
	CW_A64_STORE,
	CW_A64_EXCHANGE, /* an atomic one, of which we foresee neither side */

	/* to `left` plus `right` */
	CW_A64_BRANCH, /* on a condition */
	CW_A64_JUMP,
	CW_A64_CALL,
	CW_A64_RETURN,
	CW_A64_TRAP,
};

/* A constant; or a register, cut to `bits` and then shifted. */
struct cw_a64_operand {
	uint64_t constant;
	uint8_t reg, bits, amount;
	bool is_signed;
	enum { CW_A64_LEFT, CW_A64_RIGHT, CW_A64_RIGHT_SIGNED, CW_A64_ROTATE } shift;
};

/* Where it has no such register, it has CW_A64_ZERO. Distances from the pc are given as addresses. */
struct cw_a64_instruction {
	enum cw_a64_kind kind;
	uint8_t result, left;
	struct cw_a64_operand right;
	uint64_t mask;
	bool is_wide;	 /* its result has 64 bits, and not 32 */
	bool is_address; /* the constant is a distance from the pc */

	uint8_t second;	      /* of a pair */
	uint8_t status;	      /* that an exclusive store or a comparison overwrites */
	unsigned size, count; /* the bytes for each register, and how many of those there are */
	bool is_signed;	      /* a load that extends the sign */
	bool is_vector;	      /* its registers are no general ones */
	bool must_be_aligned;
	enum { CW_A64_STAYS, CW_A64_MOVES_BEFORE, CW_A64_MOVES_AFTER } base;
};

struct cw_a64_instruction cw_a64_decode_word(uint32_t word, uint64_t pc);
/* False if there is none to read. */
bool cw_a64_decode(const struct cw_dump *dump, uint64_t pc, struct cw_a64_instruction *instruction);

#endif

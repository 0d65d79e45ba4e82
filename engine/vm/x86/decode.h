/* Splits an x86 instruction into its parts, as in volume 2, chapter 2 of Intel's manual. It gives them no meaning. */
#ifndef CW_VM_X86_DECODE_H
#define CW_VM_X86_DECODE_H

#include "dump/reader.h"

/* Registers, as instructions number them. */
enum { CW_RAX, CW_RCX, CW_RDX, CW_RBX, CW_RSP, CW_RBP, CW_RSI, CW_RDI, CW_X86_REGISTERS = 16, CW_NO_REGISTER = 0xff };

enum cw_x86_map { CW_X86_ONE_BYTE, CW_X86_0F, CW_X86_0F38, CW_X86_0F3A };

struct cw_x86_instruction {
	uint64_t pc, next;
	uint8_t word; /* 8 in 64-bit code, and 4 in 32-bit code */
	enum cw_x86_map map;
	uint8_t opcode;
	bool is_vector;	      /* VEX or EVEX */
	bool is_wide;	      /* REX.W */
	bool is_short;	      /* prefix 66 */
	bool repeats;	      /* prefix F3 */
	bool is_thread_local; /* prefix FS or GS */

	uint8_t opcode_register; /* for those that name one in the opcode's low bits */
	uint8_t extension;	 /* the middle of the ModRM byte, for those that take it as more of the opcode */
	uint8_t reg;		 /* the same bits, as a register */

	/* The other operand of the ModRM byte: the register `rm` or, if that is CW_NO_REGISTER, memory. */
	bool has_memory;
	uint8_t rm, base, index, scale;
	int64_t displacement; /* a whole address if there is no base and no index */
	uint64_t displacement_at;

	int64_t immediate;
};

/* Sums wrap around at the size of a word. */
static inline uint64_t cw_x86_wrapped(unsigned word, uint64_t sum)
{
	return word == 8 ? sum : (uint32_t)sum;
}

/* Of a call or a jump that gives its distance. */
static inline uint64_t cw_x86_target(const struct cw_x86_instruction *instruction)
{
	return cw_x86_wrapped(instruction->word, instruction->next + (uint64_t)instruction->immediate);
}

/* The two psABIs differ in the first eight. */
static inline unsigned cw_x86_dwarf_number(unsigned word, unsigned reg)
{
	static const uint8_t wide[] = {0, 2, 1, 3, 7, 6, 4, 5};
	return word == 8 && reg < CW_COUNT(wide) ? wide[reg] : reg;
}

/* False if the bytes are unreadable, or no instruction that is known here. */
bool cw_x86_decode(const struct cw_dump *dump, uint64_t pc, struct cw_x86_instruction *instruction);

#endif

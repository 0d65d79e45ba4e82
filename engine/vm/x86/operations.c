/* What an x86 instruction was doing when it faulted. Opcodes are as in volume 2, appendix A of Intel's manual. */
#include "vm/x86/operations.h"

#include <signal.h>

#include "vm/x86/decode.h"

struct examination {
	const struct cw_dump *dump;
	const struct cw_registers *registers; /* or NULL */
	struct cw_x86_instruction instruction;
	struct cw_operation *operation;
};

/* CW_NO_REGISTER reads as 0. */
static bool read_register(const struct examination *examination, uint8_t number, uint64_t *value)
{
	const struct cw_registers *registers = examination->registers;
	*value = 0;
	if (number == CW_NO_REGISTER)
		return true;

	unsigned dwarf_number = cw_x86_dwarf_number(examination->instruction.word, number);
	if (!cw_has_register(registers, dwarf_number))
		return false;

	*value = registers->values[dwarf_number];
	return true;
}

/* Only moves and comparisons are told apart: the rest may both read and write. */
static enum cw_access access_of(const struct cw_x86_instruction *instruction)
{
	enum { COMPARE = 7 };
	uint8_t opcode = instruction->opcode;

	if (instruction->map == CW_X86_0F) {
		static const uint8_t stores[] = {0x11, 0x13, 0x17, 0x29, 0x2b, 0x7f, 0xd6, 0xe7};
		static const uint8_t loads[] = {0x10, 0x28, 0x58, 0x59, 0x5c, 0x5e, 0x6e,
						0x6f, 0x74, 0xaf, 0xb6, 0xb7, 0xbe, 0xbf};
		if (memchr(stores, opcode, sizeof stores))
			return CW_ACCESS_WRITE;
		return memchr(loads, opcode, sizeof loads) ? CW_ACCESS_READ : CW_ACCESS_UNKNOWN;
	}
	if (instruction->map != CW_X86_ONE_BYTE)
		return CW_ACCESS_UNKNOWN;

	switch (opcode) {
	case 0x00 ... 0x37: /* arithmetic, of which bit 1 says that the result goes to a register */
		return opcode & 2 ? CW_ACCESS_READ : CW_ACCESS_UNKNOWN;
	case 0x80 ... 0x83:
		return instruction->extension == COMPARE ? CW_ACCESS_READ : CW_ACCESS_UNKNOWN;
	case 0x38 ... 0x3b:
	case 0x63:
	case 0x84 ... 0x85:
	case 0x8a ... 0x8b:
	case 0xa0 ... 0xa1:
		return CW_ACCESS_READ;
	case 0x88 ... 0x89:
	case 0xa2 ... 0xa3:
	case 0xc6 ... 0xc7:
		return CW_ACCESS_WRITE;
	default:
		return CW_ACCESS_UNKNOWN;
	}
}

/* movaps, movntps, movdqa and movntdq. */
static bool is_aligned_move(const struct cw_x86_instruction *instruction)
{
	uint8_t opcode = instruction->opcode;
	bool is_integer_move = opcode == 0x6f || opcode == 0x7f || opcode == 0xe7;

	return instruction->map == CW_X86_0F &&
	       (opcode == 0x28 || opcode == 0x29 || opcode == 0x2b || (is_integer_move && instruction->is_short));
}

static void examine_memory(const struct examination *examination)
{
	enum { LONG_NOP = 0x1f, VECTOR_SIZE = 16 };
	const struct cw_x86_instruction *instruction = &examination->instruction;
	struct cw_operation *operation = examination->operation;
	bool is_nop = instruction->map == CW_X86_0F && instruction->opcode == LONG_NOP;
	uint64_t index;

	if (!instruction->has_memory || instruction->is_thread_local || is_nop ||
	    !read_register(examination, instruction->base, &operation->base) ||
	    !read_register(examination, instruction->index, &index))
		return;

	operation->has_address = true;
	operation->address = cw_x86_wrapped(instruction->word, operation->base + index * instruction->scale +
								       (uint64_t)instruction->displacement);
	operation->access = access_of(instruction);
	operation->needs_alignment = is_aligned_move(instruction) ? VECTOR_SIZE : 0;
	if (instruction->base != CW_NO_REGISTER)
		operation->base_register =
			cw_processor_of(examination->dump)
				->registers[cw_x86_dwarf_number(instruction->word, instruction->base)]
				.name;
}

/* The operand that is a register or memory. */
static bool read_operand(const struct examination *examination, unsigned size, uint64_t *value)
{
	struct cw_fault fault = {0};

	if (!examination->instruction.has_memory) {
		bool is_known = read_register(examination, examination->instruction.rm, value);
		*value &= UINT64_MAX >> (64 - 8 * size);
		return is_known;
	}
	if (!examination->operation->has_address)
		return false;

	*value = cw_read_uint(examination->dump, examination->operation->address, size, &fault);
	return !cw_failed(&fault);
}

static void examine_division(const struct examination *examination)
{
	const struct cw_x86_instruction *instruction = &examination->instruction;
	struct cw_operation *operation = examination->operation;
	unsigned narrow_size = instruction->is_short ? 2 : 4;

	operation->kind = CW_DOES_DIVIDE;
	operation->access = CW_ACCESS_READ;

	/* Of those that divide by a byte, some take it from the middle of a register. */
	if (instruction->opcode & 1)
		operation->has_divisor =
			read_operand(examination, instruction->is_wide ? 8 : narrow_size, &operation->divisor);
}

static void examine_indirection(const struct examination *examination)
{
	enum { CALL = 2, JUMP = 4 };
	struct cw_operation *operation = examination->operation;
	unsigned extension = examination->instruction.extension;
	if (extension != CALL && extension != JUMP)
		return;

	operation->kind = extension == CALL ? CW_DOES_CALL : CW_DOES_JUMP;
	operation->access = CW_ACCESS_READ;
	read_operand(examination, examination->instruction.word, &operation->target);
}

static void examine_one_byte(const struct examination *examination)
{
	enum { FIRST_DIVISION = 6 };
	const struct cw_x86_instruction *instruction = &examination->instruction;
	struct cw_operation *operation = examination->operation;
	uint64_t sp;

	switch (instruction->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case 0xe8 ... 0xe9:
	case 0xeb:
		operation->kind = instruction->opcode == 0xe8 ? CW_DOES_CALL : CW_DOES_JUMP;
		operation->target = cw_x86_target(instruction);
		break;
	case 0xb8 ... 0xbf:
		operation->constant = instruction->is_wide ? instruction->immediate : (uint32_t)instruction->immediate;
		break;
	case 0x68: /* push, and mov to memory: only in 32-bit code can they take any address */
	case 0xc7:
		operation->constant = instruction->word == 4 ? (uint32_t)instruction->immediate : 0;
		break;
	case 0xc2 ... 0xc3:
		operation->kind = CW_DOES_RETURN;
		if (read_register(examination, CW_RSP, &sp))
			operation->target = cw_read_word(examination->dump, sp, CW_IGNORE_FAULT);
		break;
	case 0xf6 ... 0xf7:
		if (instruction->extension >= FIRST_DIVISION)
			examine_division(examination);
		break;
	case 0xff:
		examine_indirection(examination);
		break;
	default:
		break;
	}
}

/* int3, hlt and ud2. The decoder takes none of them, since a path through the code ends there. */
static unsigned size_of_trap(const struct cw_dump *dump, uint64_t pc)
{
	uint64_t first = cw_read_uint(dump, pc, 1, CW_IGNORE_FAULT);

	if (first == 0xcc || first == 0xf4)
		return 1;
	return first == 0x0f && cw_read_uint(dump, pc + 1, 1, CW_IGNORE_FAULT) == 0x0b ? 2 : 0;
}

bool cw_x86_examine(const struct cw_dump *dump, uint64_t pc, const struct cw_registers *registers,
		    struct cw_operation *operation)
{
	unsigned trap_size = size_of_trap(dump, pc);
	if (trap_size) {
		*operation = (struct cw_operation){.kind = CW_DOES_TRAP, .next = pc + trap_size};
		return true;
	}

	struct examination examination = {.dump = dump, .registers = registers, .operation = operation};
	const struct cw_x86_instruction *instruction = &examination.instruction;
	*operation = (struct cw_operation){0};
	if (!cw_x86_decode(dump, pc, &examination.instruction))
		return false;

	operation->next = instruction->next;
	examine_memory(&examination);

	bool is_long_branch = instruction->map == CW_X86_0F && (instruction->opcode & 0xf0) == 0x80;
	if (is_long_branch) {
		operation->kind = CW_DOES_JUMP;
		operation->target = cw_x86_target(instruction);
	} else if (instruction->map == CW_X86_ONE_BYTE) {
		examine_one_byte(&examination);
	}
	return true;
}

/* Vectors and error bits are in volume 3, chapter 6. */
struct cw_trap cw_x86_trap(const struct cw_dump *dump, uint64_t error_at, uint64_t vector_at, uint64_t address_at)
{
	enum { INVALID_OPCODE = 6, GENERAL_PROTECTION = 13, PAGE_FAULT = 14 };
	enum { WAS_WRITE = 1 << 1, WAS_FETCH = 1 << 4 };
	struct cw_fault fault = {0};
	uint64_t error = cw_read_word(dump, error_at, &fault);
	uint64_t vector = cw_read_word(dump, vector_at, &fault);
	uint64_t address = cw_read_word(dump, address_at, &fault);

	/* A division error is vector 0, which a thread that never faulted has too. */
	if (vector == INVALID_OPCODE || vector == GENERAL_PROTECTION)
		return (struct cw_trap){.signal = vector == INVALID_OPCODE ? SIGILL : SIGSEGV};
	if (vector != PAGE_FAULT || cw_failed(&fault))
		return (struct cw_trap){0};

	enum cw_access access = error & WAS_WRITE ? CW_ACCESS_WRITE : CW_ACCESS_READ;
	return (struct cw_trap){.signal = SIGSEGV,
				.has_address = true,
				.address = address,
				.access = error & WAS_FETCH ? CW_ACCESS_EXECUTE : access};
}

/* The upper 17 bits must be alike. With five levels of page tables fewer must, but a process has to ask for those. */
bool cw_x86_is_address(uint64_t number)
{
	return cw_sign_extend(number, 48) == (int64_t)number;
}

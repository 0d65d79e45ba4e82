/* What an instruction of 64-bit ARM does. Its classes are those of "A64 Instruction Set Encoding" in Arm's manual. */
#include "vm/aarch64/operations.h"

enum { SIZE = 4, LINK = 30, SP_OR_ZERO = 31 };

struct instruction {
	const struct cw_dump *dump;
	const struct cw_registers *registers; /* or NULL */
	uint64_t pc;
	uint32_t word; /* 0 if it is unreadable */
};

static struct instruction instruction_at(const struct cw_dump *dump, uint64_t pc)
{
	return (struct instruction){.dump = dump, .pc = pc, .word = cw_read_uint(dump, pc, SIZE, CW_IGNORE_FAULT)};
}

static unsigned field(const struct instruction *instruction, unsigned lowest, unsigned width)
{
	return instruction->word >> lowest & ((1U << width) - 1);
}

static uint64_t signed_field(const struct instruction *instruction, unsigned lowest, unsigned width)
{
	return cw_sign_extend(field(instruction, lowest, width), width);
}

static bool matches(const struct instruction *instruction, uint32_t mask, uint32_t bits)
{
	return (instruction->word & mask) == bits;
}

static unsigned result_register(const struct instruction *instruction)
{
	return field(instruction, 0, 5);
}

static unsigned base_register(const struct instruction *instruction)
{
	return field(instruction, 5, 5);
}

static bool is_access(const struct instruction *instruction)
{
	return matches(instruction, 0x0a000000, 0x08000000);
}

static bool is_direct_branch(const struct instruction *instruction)
{
	return matches(instruction, 0x7c000000, 0x14000000);
}

static bool is_register_branch(const struct instruction *instruction)
{
	return matches(instruction, 0xfe1f0000, 0xd61f0000);
}

static bool is_movk(const struct instruction *instruction)
{
	return matches(instruction, 0xff800000, 0xf2800000);
}

/* It errs towards yes: a store of the register counts too. */
static bool may_change(const struct instruction *instruction, unsigned number)
{
	bool is_pair = matches(instruction, 0x1a000000, 0x08000000);
	bool has_plain_offset = matches(instruction, 0x3b000000, 0x39000000);

	if (is_access(instruction) && !has_plain_offset && base_register(instruction) == number)
		return true;
	return result_register(instruction) == number || (is_pair && field(instruction, 10, 5) == number);
}

/* Moves back to the nearby instruction that last wrote the register. False if a call or a jump comes first. */
static bool back_to_writer(struct instruction *instruction, unsigned number)
{
	enum { FARTHEST = 8 };

	for (unsigned i = 0; i < FARTHEST && number != SP_OR_ZERO; i++) {
		*instruction = instruction_at(instruction->dump, instruction->pc - SIZE);
		if (!instruction->word || is_direct_branch(instruction) || is_register_branch(instruction))
			return false;
		if (may_change(instruction, number))
			return true;
	}
	return false;
}

/* No instruction holds a whole address. It is built by `adrp` and `add`, or by `movz` and up to three `movk`. */
static bool constant_built_by(struct instruction instruction, uint64_t *value)
{
	enum { MOST_STEPS = 4, PAGE_BITS = 12 };
	uint64_t added = 0, inserted = 0, kept = UINT64_MAX;

	for (unsigned i = 0; i < MOST_STEPS; i++) {
		unsigned shift = 16 * field(&instruction, 21, 2), source = result_register(&instruction);
		uint64_t piece = (uint64_t)field(&instruction, 5, 16) << shift;

		if (matches(&instruction, 0x1f000000, 0x10000000)) {
			unsigned scale = field(&instruction, 31, 1) ? PAGE_BITS : 0;
			uint64_t distance = signed_field(&instruction, 5, 19) << 2 | field(&instruction, 29, 2);
			*value = (((((instruction.pc >> scale) + distance) << scale) & kept) | inserted) + added;
			return true;
		}
		if (matches(&instruction, 0xff800000, 0xd2800000)) {
			*value = ((piece & kept) | inserted) + added;
			return true;
		}

		if (is_movk(&instruction)) {
			inserted |= piece & kept;
			kept &= ~(UINT64_C(0xffff) << shift);
		} else if (matches(&instruction, 0xffc00000, 0x91000000) && i == 0) {
			added = field(&instruction, 10, 12);
			source = base_register(&instruction);
		} else {
			return false;
		}
		if (!back_to_writer(&instruction, source))
			return false;
	}
	return false;
}

/* From the thread's registers, or else from the instructions just before. Number 31 is the stack pointer. */
static bool read_register(const struct instruction *instruction, unsigned number, uint64_t *value)
{
	struct instruction writer = *instruction;

	if (!cw_has_register(instruction->registers, number))
		return back_to_writer(&writer, number) && constant_built_by(writer, value);
	*value = instruction->registers->values[number];
	return true;
}

static void set_operand(const struct instruction *instruction, unsigned base, uint64_t offset, enum cw_access access,
			struct cw_operation *operation)
{
	if (!read_register(instruction, base, &operation->base))
		return;

	operation->has_address = true;
	operation->address = operation->base + offset;
	operation->base_register = cw_aarch64.registers[base].name;
	operation->access = access;
}

static bool read_index(const struct instruction *instruction, unsigned scale, uint64_t *index)
{
	unsigned number = field(instruction, 16, 5);
	bool is_wide = field(instruction, 13, 1), is_signed = field(instruction, 15, 1);

	*index = 0;
	if (number != SP_OR_ZERO && !read_register(instruction, number, index))
		return false;

	if (!is_wide)
		*index = is_signed ? (uint64_t)cw_sign_extend(*index, 32) : (uint32_t)*index;
	*index <<= field(instruction, 12, 1) ? scale : 0;
	return true;
}

static void examine_single_access(const struct instruction *instruction, struct cw_operation *operation)
{
	enum { ATOMIC = 0, AFTER = 1, INDEXED = 2 };
	unsigned size = field(instruction, 30, 2), code = field(instruction, 22, 2), form = field(instruction, 10, 2);
	unsigned base = base_register(instruction);
	bool is_vector = field(instruction, 26, 1);
	unsigned scale = is_vector && code & 2 ? 4 : size;
	enum cw_access access = (is_vector ? code & 1 : code) ? CW_ACCESS_READ : CW_ACCESS_WRITE;
	uint64_t index;

	if (field(instruction, 24, 1))
		set_operand(instruction, base, (uint64_t)field(instruction, 10, 12) << scale, access, operation);
	else if (!field(instruction, 21, 1))
		set_operand(instruction, base, form == AFTER ? 0 : signed_field(instruction, 12, 9), access, operation);
	else if (form == ATOMIC)
		set_operand(instruction, base, 0, CW_ACCESS_UNKNOWN, operation);
	else if (form == INDEXED && read_index(instruction, scale, &index))
		set_operand(instruction, base, index, access, operation);
}

static void examine_access(const struct instruction *instruction, struct cw_operation *operation)
{
	enum { AFTER = 1 };
	enum cw_access access = field(instruction, 22, 1) ? CW_ACCESS_READ : CW_ACCESS_WRITE;
	unsigned base = base_register(instruction);

	if (matches(instruction, 0x3a000000, 0x38000000)) {
		examine_single_access(instruction, operation);
	} else if (matches(instruction, 0x3a000000, 0x28000000)) { /* a pair */
		unsigned scale =
			2 + (field(instruction, 26, 1) ? field(instruction, 30, 2) : field(instruction, 31, 1));
		uint64_t offset = field(instruction, 23, 2) == AFTER ? 0 : signed_field(instruction, 15, 7) << scale;
		set_operand(instruction, base, offset, access, operation);
	} else if (matches(instruction, 0x3b000000, 0x18000000)) { /* a literal */
		operation->has_address = true;
		operation->address = instruction->pc + SIZE * signed_field(instruction, 5, 19);
		operation->access = CW_ACCESS_READ;
	} else if (matches(instruction, 0x3f000000, 0x08000000)) { /* exclusive, ordered, or compare and swap */
		set_operand(instruction, base, 0, field(instruction, 21, 1) ? CW_ACCESS_UNKNOWN : access, operation);
	} else if (matches(instruction, 0xbe000000, 0x0c000000)) { /* structures of vectors */
		set_operand(instruction, base, 0, access, operation);
	}
}

static void examine_register_branch(const struct instruction *instruction, struct cw_operation *operation)
{
	enum { CALL = 1, RETURN = 2 };
	unsigned code = field(instruction, 21, 3), through = base_register(instruction);

	operation->kind = code == CALL ? CW_DOES_CALL : code == RETURN ? CW_DOES_RETURN : CW_DOES_JUMP;
	if (code == RETURN && through == SP_OR_ZERO)
		through = LINK; /* `retaa` and `retab` */
	if (read_register(instruction, through, &operation->target)) {
		operation->target = cw_without_signature(instruction->dump, operation->target);
		return;
	}

	/* A call of another library loads its target from a slot, which then counts as the operand. */
	struct instruction load = *instruction;
	if (!back_to_writer(&load, through) || !matches(&load, 0xffc00000, 0xf9400000))
		return;
	examine_single_access(&load, operation);
	if (operation->has_address)
		operation->target = cw_read_word(instruction->dump, operation->address, CW_IGNORE_FAULT);
}

/* The last instruction that builds a constant is the one to have it. */
static void examine_constant(const struct instruction *instruction, struct cw_operation *operation)
{
	struct instruction next = instruction_at(instruction->dump, instruction->pc + SIZE);
	bool is_page = matches(instruction, 0x9f000000, 0x90000000);
	bool is_continued = is_movk(&next) && result_register(&next) == result_register(instruction);

	if (!is_page && !is_continued)
		constant_built_by(*instruction, &operation->constant);
}

static void set_branch(const struct instruction *instruction, unsigned lowest, unsigned width, bool is_call,
		       struct cw_operation *operation)
{
	operation->kind = is_call ? CW_DOES_CALL : CW_DOES_JUMP;
	operation->target = instruction->pc + SIZE * signed_field(instruction, lowest, width);
}

/* `udf`, `brk`, `hlt`, and `dcps1`, with which HotSpot stops. */
static bool is_trap(const struct instruction *instruction)
{
	return matches(instruction, 0xffff0000, 0) || matches(instruction, 0xffe0001f, 0xd4200000) ||
	       matches(instruction, 0xffe0001f, 0xd4400000) || matches(instruction, 0xffe0001f, 0xd4a00001);
}

bool cw_aarch64_examine(const struct cw_dump *dump, uint64_t pc, const struct cw_registers *registers,
			struct cw_operation *operation)
{
	*operation = (struct cw_operation){0};
	if (pc % SIZE || !cw_readable(dump, pc, SIZE, CW_IGNORE_FAULT))
		return false;

	struct instruction instruction = instruction_at(dump, pc);
	instruction.registers = registers;
	operation->next = pc + SIZE;

	if (is_trap(&instruction))
		operation->kind = CW_DOES_TRAP;
	else if (is_access(&instruction))
		examine_access(&instruction, operation);
	else if (is_direct_branch(&instruction))
		set_branch(&instruction, 0, 26, field(&instruction, 31, 1), operation);
	else if (matches(&instruction, 0xff000000, 0x54000000) || matches(&instruction, 0x7e000000, 0x34000000))
		set_branch(&instruction, 5, 19, false, operation); /* on the flags, or on a register being zero */
	else if (matches(&instruction, 0x7e000000, 0x36000000))
		set_branch(&instruction, 5, 14, false, operation); /* on one bit */
	else if (is_register_branch(&instruction))
		examine_register_branch(&instruction, operation);
	else if (matches(&instruction, 0xffffffe0, 0xd50b7420)) /* `dc zva`, with which memset clears */
		set_operand(&instruction, result_register(&instruction), 0, CW_ACCESS_WRITE, operation);
	else
		examine_constant(&instruction, operation);
	return true;
}

bool cw_aarch64_follows_call(const struct cw_dump *dump, uint64_t addr)
{
	struct instruction before = instruction_at(dump, addr - SIZE);

	return addr % SIZE == 0 &&
	       (matches(&before, 0xfc000000, 0x94000000) || matches(&before, 0xfeff0000, 0xd63f0000));
}

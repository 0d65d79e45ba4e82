/* What an instruction of IBM Z was doing when it faulted. Opcodes and formats are as in its Principles of Operation. */
#include "vm/s390x/operations.h"

struct examination {
	const struct cw_dump *dump;
	const struct cw_registers *registers; /* or NULL */
	uint64_t pc;
	uint64_t bits; /* its six bytes, with zeroes for those that it lacks */
	struct cw_operation *operation;
};

/* As the manual numbers bits, from the left. */
static uint64_t field(const struct examination *examination, unsigned from, unsigned width)
{
	return examination->bits >> (48 - from - width) & ((UINT64_C(1) << width) - 1);
}

static uint64_t relative(const struct examination *examination, unsigned width)
{
	return examination->pc + 2 * (uint64_t)cw_sign_extend(field(examination, 16, width), width);
}

/* In an address, the first register reads as 0. */
static bool read_part(const struct examination *examination, unsigned number, uint64_t *value)
{
	bool is_known = cw_has_register(examination->registers, number);

	*value = number && is_known ? examination->registers->values[number] : 0;
	return !number || is_known;
}

enum form { PLAIN = 0, INDEXED = 1, LONG = 2 };

/* The base register is at the bit `at`, and the displacement follows. */
static void set_operand(const struct examination *examination, unsigned at, unsigned form, enum cw_access access)
{
	struct cw_operation *operation = examination->operation;
	unsigned base = field(examination, at, 4), index = form & INDEXED ? field(examination, 12, 4) : 0;
	uint64_t displacement = field(examination, at + 4, 12), index_value;

	if (form & LONG)
		displacement = cw_sign_extend(field(examination, 32, 8) << 12 | displacement, 20);
	if (!base) {
		base = index;
		index = 0;
	}

	operation->has_address =
		read_part(examination, base, &operation->base) && read_part(examination, index, &index_value);
	if (!operation->has_address)
		return;
	operation->address = operation->base + index_value + displacement;
	operation->base_register = base ? cw_s390x.registers[base].name : NULL;
	operation->access = access;
}

/* Of two operands, the first if it could not be used, and else the second. */
static void examine_both(const struct examination *examination, enum cw_access first_access)
{
	const struct cw_operation *operation = examination->operation;

	set_operand(examination, 16, PLAIN, first_access);
	const struct cw_segment *first = cw_dump_segment_at(examination->dump, operation->address);
	if (first && first->permissions & (first_access == CW_ACCESS_READ ? CW_READ : CW_WRITE))
		set_operand(examination, 32, PLAIN, CW_ACCESS_READ);
}

#define IS_AMONG(byte, ...) memchr((const uint8_t[]){__VA_ARGS__}, (int)(byte), sizeof((const uint8_t[]){__VA_ARGS__}))

/* Formats RXY and RSY, whose opcodes end in their last byte. */
static void examine_long(const struct examination *examination)
{
	enum { RXY = 0xe3 };
	unsigned last = field(examination, 40, 8);

	if (field(examination, 0, 8) == RXY) {
		bool is_store = IS_AMONG(last, 0x24, 0x2f, 0x3e, 0x3f, 0x50, 0x70, 0x72, 0x8e, 0xc3, 0xc7, 0xcb);
		bool is_only_address = IS_AMONG(last, 0x36, 0x46, 0x47, 0x71, 0x75);
		if (!is_only_address)
			set_operand(examination, 16, INDEXED | LONG, is_store ? CW_ACCESS_WRITE : CW_ACCESS_READ);
	} else if (IS_AMONG(last, 0x24, 0x52, 0x90, 0xe3, 0xf3)) {
		set_operand(examination, 16, LONG, CW_ACCESS_WRITE);
	} else if (IS_AMONG(last, 0x04, 0x51, 0x55, 0x81, 0x98, 0xe2, 0xf2)) {
		set_operand(examination, 16, LONG, CW_ACCESS_READ);
	} else if (IS_AMONG(last, 0x14, 0x30, 0x54, 0x56, 0x57, 0x6a, 0x6e, 0x7a, 0x7e, 0xe4, 0xe6, 0xe8, 0xf4, 0xf6,
			    0xf8)) {
		set_operand(examination, 16, LONG, CW_ACCESS_UNKNOWN); /* it reads, and then writes */
	}
}

static void examine_division(const struct examination *examination, unsigned number, bool is_wide)
{
	struct cw_operation *operation = examination->operation;

	operation->kind = CW_DOES_DIVIDE;
	operation->has_divisor = cw_has_register(examination->registers, number);
	if (operation->has_divisor)
		operation->divisor = examination->registers->values[number] & (is_wide ? UINT64_MAX : UINT32_MAX);
}

static void examine_divisor_in_memory(const struct examination *examination)
{
	struct cw_operation *operation = examination->operation;
	unsigned last = field(examination, 40, 8);
	struct cw_fault fault = {0};
	if (!IS_AMONG(last, 0x0d, 0x1d, 0x87, 0x97))
		return;

	operation->kind = CW_DOES_DIVIDE;
	operation->divisor = cw_read_uint(examination->dump, operation->address, last & 0x10 ? 4 : 8, &fault);
	operation->has_divisor = operation->has_address && !cw_failed(&fault);
}

static void set_branch(const struct examination *examination, bool is_call, uint64_t target)
{
	examination->operation->kind = is_call ? CW_DOES_CALL : CW_DOES_JUMP;
	examination->operation->target = target;

	/* Compilers stop a program by a jump into the middle of that same jump. */
	if (!is_call && target == examination->pc + 2)
		*examination->operation = (struct cw_operation){examination->operation->next, CW_DOES_TRAP};
}

/* An entry of the table of linkage is `larl %r1, slot`, `lg %r1, 0(%r1)` and `br %r1`. The slot counts as the operand.
 */
static void examine_linkage(const struct examination *examination)
{
	const struct cw_dump *dump = examination->dump;
	uint64_t start = examination->pc - 12;
	if (cw_read_uint(dump, start, 2, CW_IGNORE_FAULT) != 0xc010 ||
	    cw_read_uint(dump, start + 6, 8, CW_IGNORE_FAULT) != UINT64_C(0xe3101000000407f1))
		return;

	examination->operation->has_address = true;
	examination->operation->address = start + 2 * (uint64_t)cw_read_int(dump, start + 2, 4, CW_IGNORE_FAULT);
}

/* `bcr` and `basr`, neither of which branches if its register is the first. */
static void examine_register_branch(const struct examination *examination, bool is_call)
{
	unsigned mask = field(examination, 8, 4), through = field(examination, 12, 4);
	if (!through || (!is_call && !mask))
		return;

	examination->operation->kind = through == CW_S390_LINK ? CW_DOES_RETURN : CW_DOES_JUMP;
	if (is_call)
		examination->operation->kind = CW_DOES_CALL;
	if (!read_part(examination, through, &examination->operation->target))
		examine_linkage(examination);
}

/* Formats RI and RIL, whose opcodes end in their fourth half-byte. */
static void examine_relative(const struct examination *examination)
{
	enum { SHORT = 0xa7, FAR = 0xc0, MOVE = 0xc4 };
	enum { ADDRESS = 0, JUMP = 4, CALL = 5, LAST_LOOP = 7 };
	struct cw_operation *operation = examination->operation;
	unsigned first = field(examination, 0, 8), rest = field(examination, 12, 4);
	uint64_t target = relative(examination, first == SHORT ? 16 : 32);

	if (first != SHORT && first != FAR) {
		operation->has_address = true;
		operation->address = target;
		operation->access = first == MOVE && IS_AMONG(rest, 7, 11, 15) ? CW_ACCESS_WRITE : CW_ACCESS_READ;
	} else if (first == FAR && rest == ADDRESS) {
		operation->constant = target;
	} else if (rest >= JUMP && rest <= (first == SHORT ? LAST_LOOP : CALL)) {
		set_branch(examination, rest == CALL, target);
	}
}

static void examine_bits(const struct examination *examination)
{
	unsigned first = field(examination, 0, 8), second = field(examination, 8, 8), last = field(examination, 40, 8);

	switch (first) {
	case 0x00: /* no instruction, but what that jump leads to */
		examination->operation->kind = second == 1 ? CW_DOES_TRAP : CW_DOES_OTHER;
		break;
	case 0x07:
	case 0x0d:
		examine_register_branch(examination, first == 0x0d);
		break;
	case 0x1d:
		examine_division(examination, second & 15, false);
		break;
	case 0x40:
	case 0x42:
	case 0x50:
	case 0x60:
	case 0x70:
		set_operand(examination, 16, INDEXED, CW_ACCESS_WRITE);
		break;
	case 0x43:
	case 0x48 ... 0x4c:
	case 0x54 ... 0x5f:
	case 0x68:
	case 0x71:
	case 0x78:
		set_operand(examination, 16, INDEXED, CW_ACCESS_READ);
		break;
	case 0x90:
	case 0x92:
		set_operand(examination, 16, PLAIN, CW_ACCESS_WRITE);
		break;
	case 0x91:
	case 0x95:
	case 0x98:
	case 0xbf:
		set_operand(examination, 16, PLAIN, CW_ACCESS_READ);
		break;
	case 0x94:
	case 0x96 ... 0x97:
	case 0xba:
		set_operand(examination, 16, PLAIN, CW_ACCESS_UNKNOWN);
		break;
	case 0xa7:
	case 0xc0:
	case 0xc4:
	case 0xc6:
		examine_relative(examination);
		break;
	case 0xb9:
		if (IS_AMONG(second, 0x0d, 0x1d, 0x87, 0x97))
			examine_division(examination, field(examination, 28, 4), !(second & 0x10));
		break;
	case 0xd2:
	case 0xd4 ... 0xd7:
		examine_both(examination, first == 0xd5 ? CW_ACCESS_READ : CW_ACCESS_WRITE);
		break;
	case 0xe3:
		examine_long(examination);
		examine_divisor_in_memory(examination);
		break;
	case 0xe5: /* moves and comparisons of a constant */
		if (second >= 0x44 && second <= 0x5d)
			set_operand(examination, 16, PLAIN, second < 0x50 ? CW_ACCESS_WRITE : CW_ACCESS_READ);
		break;
	case 0xe7: /* vectors */
		if (last <= 0x0e)
			set_operand(examination, 16, INDEXED, last < 0x08 ? CW_ACCESS_READ : CW_ACCESS_WRITE);
		else if (IS_AMONG(last, 0x36, 0x37, 0x3e, 0x3f))
			set_operand(examination, 16, PLAIN, last < 0x38 ? CW_ACCESS_READ : CW_ACCESS_WRITE);
		break;
	case 0xeb:
		examine_long(examination);
		break;
	case 0xec: /* compare and branch */
		if (IS_AMONG(last, 0x44, 0x45, 0x64, 0x65, 0x76, 0x77, 0x7c, 0x7d, 0x7e, 0x7f))
			set_branch(examination, false, relative(examination, 16));
		break;
	case 0xed: /* floating point */
		if (last >= 0x64 && last <= 0x67)
			set_operand(examination, 16, INDEXED | LONG, last < 0x66 ? CW_ACCESS_READ : CW_ACCESS_WRITE);
		else if (last < 0x10 || (last > 0x12 && last < 0x40))
			set_operand(examination, 16, INDEXED, CW_ACCESS_READ);
		break;
	default:
		break;
	}
}

bool cw_s390x_examine(const struct cw_dump *dump, uint64_t pc, const struct cw_registers *registers,
		      struct cw_operation *operation)
{
	static const uint8_t halfwords_by_first_bits[] = {1, 2, 2, 3};
	struct examination examination = {.dump = dump, .registers = registers, .pc = pc, .operation = operation};
	struct cw_fault fault = {0};

	unsigned halfwords = halfwords_by_first_bits[cw_read_uint(dump, pc, 1, &fault) >> 6];
	for (unsigned i = 0; i < halfwords; i++)
		examination.bits |= cw_read_uint(dump, pc + 2 * i, 2, &fault) << (32 - 16 * i);

	*operation = (struct cw_operation){0};
	if (cw_failed(&fault))
		return false;

	operation->next = pc + 2 * halfwords;
	examine_bits(&examination);
	return true;
}

bool cw_s390x_follows_call(const struct cw_dump *dump, uint64_t addr)
{
	struct cw_operation operation;

	for (unsigned size = 2; size <= cw_s390x.code.longest && addr % 2 == 0; size += 2)
		if (cw_s390x_examine(dump, addr - size, NULL, &operation) && operation.kind == CW_DOES_CALL &&
		    operation.next == addr)
			return true;
	return false;
}

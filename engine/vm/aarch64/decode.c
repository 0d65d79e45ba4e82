/* The groups and their fields are those of "A64 instruction set encoding", in Arm's architecture reference manual. */
#include "vm/aarch64/decode.h"

typedef struct cw_a64_instruction instruction;

static uint32_t field(uint32_t word, unsigned lowest, unsigned count)
{
	return word >> lowest & ((1U << count) - 1);
}

static uint64_t signed_field(uint32_t word, unsigned lowest, unsigned count)
{
	return (uint64_t)cw_sign_extend(field(word, lowest, count), count);
}

static bool bit(uint32_t word, unsigned number)
{
	return word >> number & 1;
}

static uint64_t ones(unsigned count)
{
	return UINT64_MAX >> (64 - count);
}

/* The places of registers. */
enum { RD = 0, RN = 5, RT2 = 10, RM = 16 };

static uint8_t register_or_sp(uint32_t word, unsigned place)
{
	return field(word, place, 5);
}

static uint8_t register_or_zero(uint32_t word, unsigned place)
{
	return register_or_sp(word, place) == CW_A64_SP ? CW_A64_ZERO : register_or_sp(word, place);
}

static struct cw_a64_operand shifted(uint8_t reg, unsigned shift, unsigned amount, bool is_wide)
{
	return (struct cw_a64_operand){.reg = reg, .bits = is_wide ? 64 : 32, .shift = shift, .amount = amount};
}

static struct cw_a64_operand extended(uint32_t word, unsigned amount)
{
	return (struct cw_a64_operand){.reg = register_or_zero(word, RM),
				       .bits = 8 << field(word, 13, 2),
				       .is_signed = bit(word, 15),
				       .amount = amount};
}

/* A run of ones, turned within an element, which is repeated: the manual's DecodeBitMasks. 0 if it is not allowed. */
static uint64_t bit_pattern(uint32_t word)
{
	unsigned sizes = bit(word, 22) << 6 | (~field(word, 10, 6) & 0x3f);
	if (sizes < 2)
		return 0;

	unsigned size = 1U << (31 - __builtin_clz(sizes));
	unsigned turn = field(word, 16, 6) % size;
	uint64_t run = ones(field(word, 10, 6) % size + 1);
	uint64_t pattern = (run >> turn | run << (size - turn) % size) & ones(size);

	for (; size < 64; size *= 2)
		pattern |= pattern << size;
	return pattern;
}

static void decode_wide_move(uint32_t word, instruction *decoded)
{
	enum { INVERTED = 0, KEEPING = 3 };
	unsigned shift = 16 * field(word, 21, 2), variant = field(word, 29, 2);
	uint64_t value = (uint64_t)field(word, 5, 16) << shift;

	decoded->kind = variant == KEEPING ? CW_A64_INSERT : CW_A64_OR;
	decoded->left = variant == KEEPING ? decoded->result : CW_A64_ZERO;
	decoded->right.constant = variant == INVERTED ? ~value : value;
	decoded->mask = ones(16) << shift;
}

/* Only the unsigned one, which also spells the shifts by a constant. */
static void decode_bit_field(uint32_t word, instruction *decoded)
{
	enum { UNSIGNED = 2 };
	unsigned size = decoded->is_wide ? 64 : 32, turn = field(word, 16, 6), last = field(word, 10, 6);
	if (field(word, 29, 2) != UNSIGNED || turn >= size)
		return;

	decoded->kind = CW_A64_EXTRACT;
	decoded->right = shifted(register_or_zero(word, RN), CW_A64_ROTATE, turn, decoded->is_wide);
	decoded->mask = last >= turn ? ones(last - turn + 1) : ones(last + 1) << (size - turn);
}

static const enum cw_a64_kind logical_kinds[] = {CW_A64_AND, CW_A64_OR, CW_A64_OTHER, CW_A64_AND};

/* What sets the flags has the zero register where the others have the stack pointer. */
static void decode_addition(uint32_t word, instruction *decoded)
{
	decoded->kind = bit(word, 30) ? CW_A64_SUBTRACT : CW_A64_ADD;
	decoded->left = register_or_sp(word, RN);
	if (!bit(word, 29))
		decoded->result = register_or_sp(word, RD);
}

static void decode_with_constant(uint32_t word, uint64_t pc, instruction *decoded)
{
	enum { PAGE_SHIFT = 12, SETS_FLAGS = 3 };
	uint64_t distance = signed_field(word, 5, 19) << 2 | field(word, 29, 2);
	decoded->result = register_or_zero(word, RD);

	switch (field(word, 23, 3)) {
	case 0 ... 1:
		decoded->kind = CW_A64_OR;
		decoded->right.constant = bit(word, 31) ? ((pc >> PAGE_SHIFT) + distance) << PAGE_SHIFT : pc + distance;
		decoded->is_wide = decoded->is_address = true;
		break;
	case 2:
		decode_addition(word, decoded);
		decoded->right.constant = field(word, 10, 12) << (bit(word, 22) ? 12 : 0);
		break;
	case 4:
		decoded->kind = logical_kinds[field(word, 29, 2)];
		decoded->left = register_or_zero(word, RN);
		decoded->right.constant = bit_pattern(word);
		if (field(word, 29, 2) != SETS_FLAGS)
			decoded->result = register_or_sp(word, RD);
		break;
	case 5:
		decode_wide_move(word, decoded);
		break;
	case 6:
		decode_bit_field(word, decoded);
		break;
	default:
		break;
	}
}

static void decode_with_registers(uint32_t word, instruction *decoded)
{
	/* A return address is the same to us, signed or not. Conditional comparisons have flags in place of a result.
	 */
	bool is_authentication = (word & 0xffff8000) == 0xdac10000;
	bool sets_only_flags = (word & 0x1fe00000) == 0x1a400000;
	if (is_authentication || sets_only_flags)
		return;

	decoded->result = register_or_zero(word, RD);
	if (bit(word, 28))
		return;

	if (bit(word, 24) && bit(word, 21)) {
		decode_addition(word, decoded);
		decoded->right = extended(word, field(word, 10, 3));
		return;
	}

	decoded->left = register_or_zero(word, RN);
	decoded->right = shifted(register_or_zero(word, RM), field(word, 22, 2), field(word, 10, 6), decoded->is_wide);
	if (bit(word, 24))
		decoded->kind = bit(word, 30) ? CW_A64_SUBTRACT : CW_A64_ADD;
	else if (!bit(word, 21))
		decoded->kind = logical_kinds[field(word, 29, 2)];
}

static void decode_to_register(uint32_t word, instruction *decoded)
{
	static const enum cw_a64_kind kinds[] = {CW_A64_JUMP, CW_A64_CALL, CW_A64_RETURN, CW_A64_TRAP};
	bool authenticates = bit(word, 11);

	decoded->kind = bit(word, 23) ? CW_A64_TRAP : kinds[field(word, 21, 2)];
	decoded->left = decoded->kind == CW_A64_RETURN && authenticates ? CW_A64_LINK : register_or_zero(word, RN);
}

static void decode_control(uint32_t word, uint64_t pc, instruction *decoded)
{
	bool is_system_call = (word & 0xffe0001f) == 0xd4000001;

	if ((word & 0x7c000000) == 0x14000000) {
		decoded->kind = bit(word, 31) ? CW_A64_CALL : CW_A64_JUMP;
		decoded->right.constant = pc + signed_field(word, 0, 26) * CW_A64_SIZE;
	} else if ((word & 0x7c000000) == 0x34000000 || (word & 0xff000000) == 0x54000000) {
		bool tests_bit = bit(word, 25);
		decoded->kind = CW_A64_BRANCH;
		decoded->right.constant = pc + signed_field(word, 5, tests_bit ? 14 : 19) * CW_A64_SIZE;
	} else if ((word & 0xfe000000) == 0xd6000000) {
		decode_to_register(word, decoded);
	} else if (is_system_call) {
		decoded->result = 0;
	} else if ((word & 0xff000000) == 0xd4000000) {
		decoded->kind = CW_A64_TRAP;
	} else if ((word & 0xffe00000) == 0xd5200000) {
		decoded->result = register_or_zero(word, RD); /* from a system register */
	}
}

static void decode_literal(uint32_t word, uint64_t pc, instruction *decoded)
{
	enum { SIGNED_WORD = 2, PREFETCH = 3 };
	unsigned variant = field(word, 30, 2);

	decoded->kind = CW_A64_LOAD;
	decoded->left = CW_A64_ZERO;
	decoded->right.constant = pc + signed_field(word, 5, 19) * CW_A64_SIZE;
	decoded->is_address = true;
	decoded->is_signed = !decoded->is_vector && variant == SIGNED_WORD;
	decoded->size = decoded->is_signed ? 4 : 4 << variant;
	if (variant == PREFETCH)
		decoded->kind = CW_A64_OTHER, decoded->result = CW_A64_ZERO;
}

/* Pairs and single registers spell it alike, in different places. */
static void decode_base(unsigned mode, instruction *decoded)
{
	enum { AFTER = 1, BEFORE = 3 };

	if (mode == AFTER)
		decoded->base = CW_A64_MOVES_AFTER;
	else if (mode == BEFORE)
		decoded->base = CW_A64_MOVES_BEFORE;
}

static void decode_pair(uint32_t word, instruction *decoded)
{
	unsigned variant = field(word, 30, 2);

	decoded->second = decoded->is_vector ? CW_A64_ZERO : register_or_zero(word, RT2);
	decoded->count = 2;
	decoded->size = 4 << (decoded->is_vector ? variant : variant / 2);
	decoded->is_signed = !decoded->is_vector && variant == 1;
	decoded->right.constant = signed_field(word, 15, 7) * decoded->size;
	decode_base(field(word, 23, 2), decoded);
}

static void decode_single(uint32_t word, instruction *decoded)
{
	enum { ATOMIC = 0, BY_REGISTER = 2, VECTOR_SIZE = 16 };
	bool is_ordered = !bit(word, 29);

	if (bit(word, 23) && decoded->is_vector) {
		decoded->size = VECTOR_SIZE;
	} else if (bit(word, 23)) {
		decoded->kind = CW_A64_LOAD;
		decoded->is_signed = true;
		decoded->is_wide = !bit(word, 22);
	}

	if (bit(word, 24) && !is_ordered) {
		decoded->right.constant = (uint64_t)field(word, 10, 12) * decoded->size;
	} else if (!bit(word, 21)) {
		decoded->right.constant = signed_field(word, 12, 9);
		decode_base(field(word, 10, 2), decoded);
	} else if (field(word, 10, 2) == BY_REGISTER) {
		decoded->right = extended(word, bit(word, 12) ? __builtin_ctz(decoded->size) : 0);
	} else {
		decoded->kind = field(word, 10, 2) == ATOMIC ? CW_A64_EXCHANGE : CW_A64_OTHER;
		decoded->must_be_aligned = true;
		return;
	}

	bool is_prefetch = decoded->is_signed && decoded->size == sizeof(uint64_t);
	if (is_prefetch)
		decoded->kind = CW_A64_OTHER, decoded->result = CW_A64_ZERO;
}

static void decode_exclusive(uint32_t word, instruction *decoded)
{
	bool is_exclusive = !bit(word, 23), is_pair_or_comparison = bit(word, 21);
	decoded->must_be_aligned = true;

	if (is_pair_or_comparison || (is_exclusive && decoded->kind == CW_A64_STORE))
		decoded->status = register_or_zero(word, RM);
	if (is_pair_or_comparison) {
		decoded->kind = CW_A64_EXCHANGE;
		decoded->second = register_or_zero(word, RT2);
	}
}

/* ld1, st4 and their kin. HotSpot saves the vector registers with them, and moves the stack pointer as it goes. */
static void decode_structures(uint32_t word, instruction *decoded)
{
	static const uint8_t counts[16] = {[0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
	bool is_one_lane = bit(word, 24), moves_base = bit(word, 23);

	decoded->size = bit(word, 30) ? 16 : 8;
	decoded->count = counts[field(word, 12, 4)];
	if (is_one_lane) {
		decoded->size = decoded->count = 1;
		decoded->status = moves_base ? decoded->left : CW_A64_ZERO;
	} else if (moves_base) {
		decoded->base = CW_A64_MOVES_AFTER;
		decoded->right = shifted(register_or_zero(word, RM), CW_A64_LEFT, 0, true);
		if (decoded->right.reg == CW_A64_ZERO)
			decoded->right.constant = (uint64_t)decoded->size * decoded->count;
	}
}

static void decode_memory(uint32_t word, uint64_t pc, instruction *decoded)
{
	decoded->kind = bit(word, 22) ? CW_A64_LOAD : CW_A64_STORE;
	decoded->is_vector = bit(word, 26);
	decoded->is_wide = true;
	decoded->result = decoded->is_vector ? CW_A64_ZERO : register_or_zero(word, RD);
	decoded->left = register_or_sp(word, RN);
	decoded->size = 1U << field(word, 30, 2);
	decoded->count = 1;

	if ((word & 0x3b000000) == 0x18000000)
		decode_literal(word, pc, decoded);
	else if ((word & 0x3a000000) == 0x28000000)
		decode_pair(word, decoded);
	else if ((word & 0x3a000000) == 0x38000000 || (word & 0x3f200c00) == 0x19000000)
		decode_single(word, decoded);
	else if ((word & 0x3f000000) == 0x08000000)
		decode_exclusive(word, decoded);
	else if ((word & 0xbe000000) == 0x0c000000)
		decode_structures(word, decoded);
	else
		decoded->kind = CW_A64_OTHER;
}

/* Of the vector unit's, only conversions, moves and the counts of the scalable vectors have a general result. */
static void decode_vector(uint32_t word, instruction *decoded)
{
	enum { FROM_INTEGER = 1, MOVE_IN = 7 };
	bool is_conversion = (word & 0x5f20fc00) == 0x1e200000;
	bool converts_out = is_conversion && field(word, 17, 2) != FROM_INTEGER && field(word, 16, 3) != MOVE_IN;
	bool moves_lane_out = (word & 0xbfe0ec00) == 0x0e002c00;
	bool counts_lanes = (word & 0xff20e000) == 0x0420e000;
	bool adds_length = (word & 0xff20f000) == 0x04205000;

	if (converts_out || moves_lane_out || counts_lanes)
		decoded->result = register_or_zero(word, RD);
	else if (adds_length)
		decoded->result = register_or_sp(word, RD);
}

struct cw_a64_instruction cw_a64_decode_word(uint32_t word, uint64_t pc)
{
	instruction decoded = {.result = CW_A64_ZERO,
			       .left = CW_A64_ZERO,
			       .right = {.reg = CW_A64_ZERO, .bits = 64},
			       .second = CW_A64_ZERO,
			       .status = CW_A64_ZERO,
			       .is_wide = bit(word, 31)};
	unsigned group = field(word, 25, 4);

	if ((group & 0xe) == 0x8)
		decode_with_constant(word, pc, &decoded);
	else if ((group & 0xe) == 0xa)
		decode_control(word, pc, &decoded);
	else if ((group & 0x5) == 0x4)
		decode_memory(word, pc, &decoded);
	else if ((group & 0x7) == 0x5)
		decode_with_registers(word, &decoded);
	else if ((group & 0x7) == 0x7 || group == 0x2)
		decode_vector(word, &decoded);
	else
		decoded.kind = CW_A64_TRAP;
	return decoded;
}

bool cw_a64_decode(const struct cw_dump *dump, uint64_t pc, struct cw_a64_instruction *decoded)
{
	struct cw_fault fault = {0};

	*decoded = cw_a64_decode_word(cw_read_uint(dump, pc, CW_A64_SIZE, &fault), pc);
	return pc % CW_A64_SIZE == 0 && !cw_failed(&fault);
}

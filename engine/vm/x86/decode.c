#include "vm/x86/decode.h"

enum { LONGEST_INSTRUCTION = 15 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

/*
 * What follows each opcode, in rows of sixteen as in appendix A of the manual:
 *
 *	.  nothing		m  a ModRM byte			x  not an instruction, or not known here
 *	b  one byte		B  a ModRM byte and one byte	q  an operand of up to eight bytes
 *	w  two bytes		Z  a ModRM byte and a `z`	a  an address
 *	d  four bytes		z  an operand of up to four	t  a ModRM byte, and an operand if it is a `test`
 */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
				     "mmmmbzxxmmmmbzxx"
				     "mmmmbzxxmmmmbzxx"
				     "mmmmbzxxmmmmbzxx"
				     "xxxxxxxxxxxxxxxx"
				     "................"
				     "xxxmxxxxzZbB...."
				     "bbbbbbbbbbbbbbbb"
				     "BZxBmmmmmmmmmmmm"
				     "..........x....."
				     "aaaa....bz......"
				     "bbbbbbbbqqqqqqqq"
				     "BBw.xxBZx.xxxxxx"
				     "mmmmxxx.mmmmmmmm"
				     "bbbbxxxxddxbxxxx"
				     "xxxxx.tt......mm";

static const char two_byte_forms[] = "mmmmx.xxxxxxxmxx"
				     "mmmmmmmmmmmmmmmm"
				     "xxxxxxxxmmmmmmmm"
				     "x.xxxxxxxxxxxxxx"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "BBBBmmm.mmmmmmmm"
				     "dddddddddddddddd"
				     "mmmmmmmmmmmmmmmm"
				     "xx.mBmxxxxxmBmmm"
				     "mmmmmmmmmxBmmmmm"
				     "mmBmBBBm........"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmx";

struct decoder {
	struct cw_cursor code;
	struct cw_x86_instruction *instruction;
	unsigned rex;
};

static uint8_t next_byte(struct decoder *decoder)
{
	return (uint8_t)cw_cursor_uint(&decoder->code, 1);
}

static int64_t next_signed(struct decoder *decoder, unsigned size)
{
	return size ? cw_sign_extend(cw_cursor_uint(&decoder->code, size), 8 * size) : 0;
}

/* A register of three bits, and the fourth from a bit of REX. */
static uint8_t widened(const struct decoder *decoder, unsigned bits, unsigned rex_bit)
{
	return (uint8_t)((bits & 7) | (decoder->rex & rex_bit ? 8 : 0));
}

/* Returns the first byte that is no prefix. */
static uint8_t read_prefixes(struct decoder *decoder)
{
	static const uint8_t prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3};
	struct cw_x86_instruction *instruction = decoder->instruction;

	for (;;) {
		uint8_t byte = next_byte(decoder);
		bool is_rex = instruction->word == 8 && (byte & 0xf0) == 0x40;
		if (!is_rex && !memchr(prefixes, byte, sizeof prefixes))
			return byte;

		decoder->rex = is_rex ? byte : 0;
		instruction->is_short |= byte == 0x66;
		instruction->repeats |= byte == 0xf3;
		instruction->is_thread_local |= byte == 0x64 || byte == 0x65;
	}
}

/* VEX and EVEX hold the bits of REX, most of them inverted, and the map. Returns the map's number. */
static unsigned read_vector_prefix(struct decoder *decoder, uint8_t escape)
{
	enum { SHORT_VEX = 0xc5, EVEX = 0x62, IMPLIES_F3 = 2 };
	unsigned first = next_byte(decoder);
	unsigned second = escape == SHORT_VEX ? first : next_byte(decoder);

	decoder->instruction->is_vector = true;
	decoder->instruction->repeats = (second & 3) == IMPLIES_F3;
	decoder->rex = ~first >> 5 & (REX_R | REX_X | REX_B);
	if (decoder->instruction->word == 4)
		decoder->rex = 0;
	if (escape == SHORT_VEX) {
		decoder->rex &= REX_R;
		return CW_X86_0F;
	}

	if (escape == EVEX)
		next_byte(decoder);
	return first & 7;
}

/* 32-bit code has inc and dec in place of REX, and has pusha and popa. */
static bool is_only_narrow(uint8_t opcode)
{
	return (opcode & 0xf0) == 0x40 || opcode == 0x60 || opcode == 0x61;
}

/* Returns the letter for what follows the opcode. */
static char read_opcode(struct decoder *decoder)
{
	struct cw_x86_instruction *instruction = decoder->instruction;
	uint8_t byte = read_prefixes(decoder);
	unsigned map = CW_X86_ONE_BYTE;

	if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
		map = read_vector_prefix(decoder, byte);
		byte = next_byte(decoder);
	} else if (byte == 0x0f) {
		map = CW_X86_0F;
		byte = next_byte(decoder);
		if (byte == 0x38 || byte == 0x3a) {
			map = byte == 0x38 ? CW_X86_0F38 : CW_X86_0F3A;
			byte = next_byte(decoder);
		}
	}

	instruction->map = map & 3;
	instruction->opcode = byte;
	instruction->opcode_register = widened(decoder, byte, REX_B);
	instruction->is_wide = decoder->rex & REX_W;

	switch (map) {
	case CW_X86_ONE_BYTE:
		if (instruction->word == 4 && is_only_narrow(byte))
			return '.';
		return one_byte_forms[byte];
	case CW_X86_0F:
		return two_byte_forms[byte];
	case CW_X86_0F38:
		return 'm';
	case CW_X86_0F3A:
		return 'B';
	default:
		return 'x';
	}
}

/* Returns whether the displacement counts from the next instruction. */
static bool read_operands(struct decoder *decoder)
{
	enum { NO_DISPLACEMENT, BYTE_DISPLACEMENT, LONG_DISPLACEMENT, IN_REGISTER };
	struct cw_x86_instruction *instruction = decoder->instruction;
	uint8_t modrm = next_byte(decoder);
	unsigned mode = modrm >> 6;
	unsigned base = modrm & 7;

	instruction->extension = modrm >> 3 & 7;
	instruction->reg = widened(decoder, instruction->extension, REX_R);
	if (mode == IN_REGISTER) {
		instruction->rm = widened(decoder, base, REX_B);
		return false;
	}

	instruction->has_memory = true;
	bool has_sib = base == CW_RSP;
	if (has_sib) {
		uint8_t sib = next_byte(decoder);
		uint8_t index = widened(decoder, sib >> 3, REX_X);
		instruction->index = index == CW_RSP ? CW_NO_REGISTER : index;
		instruction->scale = 1U << (sib >> 6);
		base = sib & 7;
	}

	bool has_base = mode != NO_DISPLACEMENT || base != CW_RBP;
	if (has_base)
		instruction->base = widened(decoder, base, REX_B);
	instruction->displacement_at = decoder->code.at;
	if (mode != NO_DISPLACEMENT || !has_base)
		instruction->displacement = next_signed(decoder, mode == BYTE_DISPLACEMENT ? 1 : 4);
	return !has_base && !has_sib && instruction->word == 8;
}

static void read_address(struct decoder *decoder)
{
	decoder->instruction->has_memory = true;
	decoder->instruction->displacement_at = decoder->code.at;
	decoder->instruction->displacement = next_signed(decoder, decoder->instruction->word);
}

static unsigned immediate_size(const struct cw_x86_instruction *instruction, char form)
{
	unsigned operand = instruction->is_short && !instruction->is_wide ? 2 : 4;

	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'd':
		return 4;
	case 'z':
	case 'Z':
		return operand;
	case 'q':
		return instruction->is_wide ? 8 : operand;
	case 't':
		if (instruction->extension > 1)
			return 0;
		return instruction->opcode & 1 ? operand : 1;
	default:
		return 0;
	}
}

bool cw_x86_decode(const struct cw_dump *dump, uint64_t pc, struct cw_x86_instruction *instruction)
{
	struct decoder decoder = {.code = cw_cursor_at(dump, pc, LONGEST_INSTRUCTION), .instruction = instruction};
	*instruction = (struct cw_x86_instruction){.pc = pc,
						   .word = dump->word_size,
						   .rm = CW_NO_REGISTER,
						   .base = CW_NO_REGISTER,
						   .index = CW_NO_REGISTER};

	char form = read_opcode(&decoder);
	bool has_modrm = strchr("mBZt", form);
	bool is_relative = has_modrm && read_operands(&decoder);
	if (form == 'a')
		read_address(&decoder);
	instruction->immediate = next_signed(&decoder, immediate_size(instruction, form));

	instruction->next = decoder.code.at;
	if (is_relative)
		instruction->displacement = (int64_t)(instruction->next + (uint64_t)instruction->displacement);
	return form != 'x' && !cw_failed(&decoder.code.fault);
}

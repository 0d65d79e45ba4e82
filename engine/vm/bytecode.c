/* Decoding bytecode. The forms of instructions are those of chapter 6 of the Java Virtual Machine Specification. */
#include "vm/bytecode.h"

#include "vm/anatomy_ops.h"

struct decoder {
	struct cw_runtime *runtime;
	const struct cw_dialect *dialect;
	const struct cw_method *method;
	struct cw_cursor cursor;
	struct cw_arena *arena;
};

static uint32_t read_unsigned(struct decoder *decoder, unsigned size)
{
	if (decoder->dialect->native_order)
		return cw_cursor_uint(&decoder->cursor, size);
	return cw_cursor_big_endian(&decoder->cursor, size);
}

static int32_t read_signed(struct decoder *decoder, unsigned size)
{
	return (int32_t)cw_sign_extend(read_unsigned(decoder, size), 8 * size);
}

/* A branch counts from its own opcode. */
static uint32_t read_target(struct decoder *decoder, const struct cw_instruction *instruction, unsigned size)
{
	return instruction->pc + (uint32_t)read_signed(decoder, size);
}

/* After padding to four bytes comes the default. Then a table has its first and last key, and a lookup a count. */
static void decode_switch(struct decoder *decoder, struct cw_instruction *instruction)
{
	enum { FIELD_SIZE = 4 };
	bool is_table = instruction->operands == CW_OPERANDS_TABLE;

	cw_cursor_skip(&decoder->cursor, FIELD_SIZE - 1 - instruction->pc % FIELD_SIZE);
	instruction->target = read_target(decoder, instruction, FIELD_SIZE);

	int64_t first_key = is_table ? read_signed(decoder, FIELD_SIZE) : 0;
	int64_t count = read_signed(decoder, FIELD_SIZE);
	if (is_table)
		count = count - first_key + 1;
	if (count < 0 || (uint64_t)count > decoder->method->code_size / FIELD_SIZE) {
		cw_fail(&decoder->cursor.fault, CW_FAULT_CORRUPT, decoder->cursor.at,
			"a switch with impossibly many cases");
		return;
	}

	struct cw_case *cases = cw_arena_alloc(decoder->arena, count, sizeof *cases);
	for (int64_t i = 0; i < count; i++) {
		cases[i].key = is_table ? (int32_t)(first_key + i) : read_signed(decoder, FIELD_SIZE);
		cases[i].target = read_target(decoder, instruction, FIELD_SIZE);
	}
	instruction->cases = cases;
	instruction->case_count = count;
}

static bool is_wide(enum cw_operands operands)
{
	return operands == CW_OPERANDS_WIDE_LOCAL || operands == CW_OPERANDS_WIDE_INCREMENT;
}

static void decode_local(struct decoder *decoder, struct cw_instruction *instruction)
{
	unsigned size = is_wide(instruction->operands) ? 2 : 1;

	instruction->local = (int32_t)read_unsigned(decoder, size);
	if (instruction->opcode == CW_OP_IINC)
		instruction->number = read_signed(decoder, size);

	/* A wide form of the VM's own has a filler in place of the prefix. */
	if (is_wide(instruction->operands) && instruction->raw != CW_OP_WIDE)
		cw_cursor_skip(&decoder->cursor, 1);
}

/* The local that an opcode such as aload_2 names by itself, or -1. */
static int32_t implied_local(uint8_t opcode)
{
	enum { LOCALS_PER_TYPE = 4 };

	if (opcode >= CW_OP_ILOAD_0 && opcode <= CW_OP_ALOAD_3)
		return (opcode - CW_OP_ILOAD_0) % LOCALS_PER_TYPE;
	if (opcode >= CW_OP_ISTORE_0 && opcode <= CW_OP_ASTORE_3)
		return (opcode - CW_OP_ISTORE_0) % LOCALS_PER_TYPE;
	return -1;
}

/* An index into the constant pool is only passed over: each VM rewrites those in its own way, and resolves them. */
static void decode_operands(struct decoder *decoder, struct cw_instruction *instruction)
{
	switch (instruction->operands) {
	case CW_OPERANDS_BYTE:
	case CW_OPERANDS_ELEMENT_TYPE:
		instruction->number = read_signed(decoder, 1);
		break;
	case CW_OPERANDS_SHORT:
		instruction->number = read_signed(decoder, 2);
		break;

	case CW_OPERANDS_LOCAL:
	case CW_OPERANDS_WIDE_LOCAL:
	case CW_OPERANDS_INCREMENT:
	case CW_OPERANDS_WIDE_INCREMENT:
		decode_local(decoder, instruction);
		break;

	case CW_OPERANDS_SHORT_CONSTANT:
		cw_cursor_skip(&decoder->cursor, 1);
		break;
	case CW_OPERANDS_CONSTANT:
		cw_cursor_skip(&decoder->cursor, 2);
		break;
	case CW_OPERANDS_LONG_CALL:
		cw_cursor_skip(&decoder->cursor, 4);
		break;
	case CW_OPERANDS_DIMENSIONS:
		cw_cursor_skip(&decoder->cursor, 2);
		instruction->number = (int32_t)read_unsigned(decoder, 1);
		break;

	case CW_OPERANDS_BRANCH:
		instruction->target = read_target(decoder, instruction, 2);
		break;
	case CW_OPERANDS_WIDE_BRANCH:
		instruction->target = read_target(decoder, instruction, 4);
		break;
	case CW_OPERANDS_TABLE:
	case CW_OPERANDS_LOOKUP:
		decode_switch(decoder, instruction);
		break;

	default:
		instruction->local = implied_local(instruction->opcode);
	}
}

/* A VM may return by the size of the value alone, but the signature says which standard instruction that was. */
static uint8_t return_opcode(const char *signature)
{
	static const char in_opcode_order[] = "IJFDLV";
	const char *arguments_end = strrchr(signature, ')');
	if (!arguments_end || !arguments_end[1])
		return CW_OP_IRETURN;

	char result = arguments_end[1];
	const char *letter = strchr(in_opcode_order, cw_is_reference(result) ? 'L' : result);
	return CW_OP_IRETURN + (letter ? letter - in_opcode_order : 0);
}

/* Sets which standard instruction it stands for, and the form of its operands. False if there is none. */
static bool decode_opcode(struct decoder *decoder, struct cw_instruction *instruction)
{
	uint8_t place = instruction->raw;
	if (place >= CW_OP_COUNT && decoder->dialect->renumber)
		place = decoder->dialect->renumber(decoder->runtime, place);

	const struct cw_rewrite *rewrite = &decoder->dialect->rewrites[place];
	bool has_wide_prefix = !rewrite->name && instruction->raw == CW_OP_WIDE;

	instruction->rewritten = rewrite->name;
	instruction->opcode = rewrite->name ? rewrite->opcode : instruction->raw;
	if (has_wide_prefix)
		instruction->opcode = cw_cursor_uint(&decoder->cursor, 1);
	if (instruction->opcode >= CW_OP_COUNT)
		return false;
	if (rewrite->name && instruction->opcode == CW_OP_RETURN)
		instruction->opcode = return_opcode(decoder->method->signature);

	if (has_wide_prefix)
		instruction->operands =
			instruction->opcode == CW_OP_IINC ? CW_OPERANDS_WIDE_INCREMENT : CW_OPERANDS_WIDE_LOCAL;
	else if (rewrite->operands != CW_OPERANDS_USUAL)
		instruction->operands = rewrite->operands;
	else
		instruction->operands = cw_standard_instructions[instruction->opcode].operands;
	return true;
}

static struct cw_instruction decode(struct decoder *decoder)
{
	uint64_t start = decoder->cursor.at;
	struct cw_instruction instruction = {.pc = start - decoder->method->code, .local = -1, .target = -1};

	instruction.raw = cw_cursor_uint(&decoder->cursor, 1);
	if (!decode_opcode(decoder, &instruction)) {
		cw_fail(&decoder->cursor.fault, CW_FAULT_UNSUPPORTED, start,
			"a breakpoint, or an opcode that is not known");
		return instruction;
	}

	instruction.name = cw_standard_instructions[instruction.opcode].name;
	if (is_wide(instruction.operands))
		instruction.name = cw_arena_format(decoder->arena, "%s_w", instruction.name);

	decode_operands(decoder, &instruction);
	instruction.length = decoder->cursor.at - start;
	return instruction;
}

static bool names_constant(enum cw_operands operands)
{
	return operands == CW_OPERANDS_SHORT_CONSTANT || operands == CW_OPERANDS_CONSTANT ||
	       operands == CW_OPERANDS_LONG_CALL || operands == CW_OPERANDS_DIMENSIONS;
}

void cw_code_decode(struct cw_runtime *runtime, const struct cw_method *method, struct cw_code *code)
{
	struct decoder decoder = {
		.runtime = runtime,
		.dialect = runtime->ops->anatomy->dialect,
		.method = method,
		.cursor = cw_cursor_at(runtime->dump, method->code, method->code_size),
		.arena = &code->arena,
	};

	while (decoder.cursor.at < decoder.cursor.end) {
		struct cw_instruction instruction = decode(&decoder);
		if (cw_failed(&decoder.cursor.fault))
			break;

		if (names_constant(instruction.operands))
			decoder.dialect->resolve(runtime, method, &instruction, &code->arena);
		CW_PUSH(&code->list, instruction);
	}
	code->fault = decoder.cursor.fault;
}

void cw_code_deinit(struct cw_code *code)
{
	CW_VECTOR_DEINIT(&code->list);
	cw_arena_deinit(&code->arena);
}

static int compare_pc(const void *key, const void *item)
{
	const struct cw_instruction *instruction = item;
	uint64_t pc = *(const uint64_t *)key;

	if (pc < instruction->pc)
		return -1;
	return pc - instruction->pc < instruction->length ? 0 : 1;
}

const struct cw_instruction *cw_code_at(const struct cw_code *code, uint64_t pc)
{
	if (!code->list.count)
		return NULL;
	return bsearch(&pc, code->list.items, code->list.count, sizeof *code->list.items, compare_pc);
}

#include "vm/bytecode.h"

#include <inttypes.h>

#include "vm/anatomy_ops.h"

struct decoder {
	const struct cw_dialect *dialect;
	const struct cw_method *method;
	struct cw_cursor cursor;
	struct cw_arena *arena;
};

static int32_t operand(struct decoder *decoder, unsigned size, bool is_signed)
{
	uint64_t value = decoder->dialect->native_order ? cw_cursor_uint(&decoder->cursor, size)
							: cw_cursor_big_endian(&decoder->cursor, size);
	return (int32_t)(is_signed ? cw_sign_extend(value, 8 * size) : (int64_t)value);
}

static void decode_switch(struct decoder *decoder, struct cw_instruction *instruction)
{
	bool is_table = instruction->operands == CW_OPERANDS_TABLE;
	cw_cursor_skip(&decoder->cursor, 3 - instruction->pc % 4);
	instruction->target = (uint32_t)(instruction->pc + operand(decoder, 4, true));
	int64_t first = operand(decoder, 4, true), count = is_table ? operand(decoder, 4, true) - first + 1 : first;
	if (count < 0 || (uint64_t)count > decoder->method->code_size / 4) {
		cw_fail(&decoder->cursor.fault, CW_FAULT_CORRUPT, decoder->cursor.at,
			"a switch with impossibly many cases");
		return;
	}
	struct cw_case *cases = cw_arena_alloc(decoder->arena, count, sizeof *cases);
	for (int64_t i = 0; i < count; i++) {
		cases[i].key = is_table ? (int32_t)(first + i) : operand(decoder, 4, true);
		cases[i].target = instruction->pc + operand(decoder, 4, true);
	}
	instruction->cases = cases;
	instruction->case_count = count;
}

static void decode_operands(struct decoder *decoder, struct cw_instruction *instruction)
{
	enum cw_operands form = instruction->operands;
	unsigned width = form == CW_OPERANDS_WIDE_LOCAL || form == CW_OPERANDS_WIDE_INCREMENT ? 2 : 1;
	switch (form) {
	case CW_OPERANDS_BYTE:
	case CW_OPERANDS_ELEMENT_TYPE:
	case CW_OPERANDS_SHORT:
		instruction->number = operand(decoder, form == CW_OPERANDS_SHORT ? 2 : 1, true);
		break;
	case CW_OPERANDS_LOCAL:
	case CW_OPERANDS_WIDE_LOCAL:
	case CW_OPERANDS_INCREMENT:
	case CW_OPERANDS_WIDE_INCREMENT:
		instruction->local = operand(decoder, width, false);
		instruction->number = instruction->opcode == CW_OP_IINC ? operand(decoder, width, true) : 0;
		/* A wide form of the VM's own has a filler in place of the prefix. */
		cw_cursor_skip(&decoder->cursor, width == 2 && instruction->raw != CW_OP_WIDE);
		break;
	case CW_OPERANDS_SHORT_CONSTANT:
	case CW_OPERANDS_CONSTANT:
	case CW_OPERANDS_LONG_CALL:
	case CW_OPERANDS_DIMENSIONS:
		cw_cursor_skip(&decoder->cursor, form == CW_OPERANDS_SHORT_CONSTANT ? 1
						 : form == CW_OPERANDS_LONG_CALL    ? 4
										    : 2);
		instruction->number = form == CW_OPERANDS_DIMENSIONS ? operand(decoder, 1, false) : 0;
		break;
	case CW_OPERANDS_BRANCH:
	case CW_OPERANDS_WIDE_BRANCH:
		instruction->target =
			(uint32_t)(instruction->pc + operand(decoder, form == CW_OPERANDS_BRANCH ? 2 : 4, true));
		break;
	case CW_OPERANDS_TABLE:
	case CW_OPERANDS_LOOKUP:
		decode_switch(decoder, instruction);
		break;
	default:
		if (instruction->opcode >= CW_OP_ILOAD_0 && instruction->opcode < CW_OP_ILOAD_0 + 20)
			instruction->local = (instruction->opcode - CW_OP_ILOAD_0) % 4;
		else if (instruction->opcode >= CW_OP_ISTORE_0 && instruction->opcode < CW_OP_ISTORE_0 + 20)
			instruction->local = (instruction->opcode - CW_OP_ISTORE_0) % 4;
	}
}

/* A VM may return by the size of the value alone, but the signature says which standard instruction that was. */
static uint8_t return_opcode(const char *signature)
{
	static const char letters[] = "IJFDLV";
	const char *result = strrchr(signature, ')');
	const char *letter = result && result[1] ? strchr(letters, result[1] == '[' ? 'L' : result[1]) : NULL;
	return CW_OP_IRETURN + (letter ? letter - letters : 0);
}

static struct cw_instruction decode(struct decoder *decoder)
{
	uint64_t start = decoder->cursor.at;
	struct cw_instruction instruction = {.pc = start - decoder->method->code,
					     .raw = cw_cursor_uint(&decoder->cursor, 1),
					     .local = -1,
					     .target = -1};
	const struct cw_rewrite *rewrite = &decoder->dialect->rewrites[instruction.raw];
	bool is_wide = !rewrite->name && instruction.raw == CW_OP_WIDE;
	instruction.opcode = rewrite->name ? rewrite->opcode
			     : is_wide	   ? cw_cursor_uint(&decoder->cursor, 1)
					   : instruction.raw;
	if (instruction.opcode >= CW_OP_COUNT) {
		cw_fail(&decoder->cursor.fault, CW_FAULT_UNSUPPORTED, start,
			"a breakpoint, or an opcode that is not known");
		return instruction;
	}
	if (rewrite->name && instruction.opcode == CW_OP_RETURN)
		instruction.opcode = return_opcode(decoder->method->signature);
	const struct cw_standard_instruction *standard = &cw_standard_instructions[instruction.opcode];
	instruction.operands = rewrite->operands ? rewrite->operands : standard->operands;
	if (is_wide)
		instruction.operands =
			instruction.opcode == CW_OP_IINC ? CW_OPERANDS_WIDE_INCREMENT : CW_OPERANDS_WIDE_LOCAL;
	is_wide = instruction.operands == CW_OPERANDS_WIDE_INCREMENT || instruction.operands == CW_OPERANDS_WIDE_LOCAL;
	instruction.name = is_wide ? cw_arena_format(decoder->arena, "%s_w", standard->name) : standard->name;
	instruction.rewritten = rewrite->name;
	decode_operands(decoder, &instruction);
	instruction.length = decoder->cursor.at - start;
	return instruction;
}

void cw_code_decode(struct cw_runtime *runtime, const struct cw_method *method, struct cw_code *code)
{
	struct decoder decoder = {runtime->ops->anatomy->dialect, method,
				  cw_cursor_at(runtime->dump, method->code, method->code_size), &code->arena};
	while (decoder.cursor.at < decoder.cursor.end) {
		struct cw_instruction instruction = decode(&decoder);
		if (cw_failed(&decoder.cursor.fault))
			break;
		if (instruction.operands >= CW_OPERANDS_SHORT_CONSTANT &&
		    instruction.operands <= CW_OPERANDS_DIMENSIONS)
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
	return pc < instruction->pc ? -1 : pc - instruction->pc >= instruction->length;
}

const struct cw_instruction *cw_code_at(const struct cw_code *code, uint64_t pc)
{
	return code->list.count ? bsearch(&pc, code->list.items, code->list.count, sizeof *code->list.items, compare_pc)
				: NULL;
}

static void add_local(const struct cw_instruction *instruction, const struct cw_method_tables *tables,
		      struct cw_text *text)
{
	/* A variable's scope starts after the store that first sets it. */
	const struct cw_local_variable *local =
		cw_local_at(tables, instruction->local, instruction->pc + instruction->length);
	local = local ? local : cw_local_at(tables, instruction->local, instruction->pc);
	bool is_spelled = instruction->operands != CW_OPERANDS_NONE;
	if (is_spelled)
		cw_text_printf(text, "%" PRId32, instruction->local);
	if (instruction->opcode == CW_OP_IINC)
		cw_text_printf(text, ", %" PRId32, instruction->number);
	if (local)
		cw_text_printf(text, "%s(%s)", is_spelled ? " " : "", local->name);
}

void cw_instruction_operands(const struct cw_instruction *instruction, const struct cw_method_tables *tables,
			     struct cw_text *text)
{
	static const char *const elements[] = {"boolean", "char", "float", "double", "byte", "short", "int", "long"};
	uint32_t element = (uint32_t)instruction->number - 4;
	if (instruction->local >= 0)
		add_local(instruction, tables, text);
	else if (cw_failed(&instruction->fault))
		cw_text_printf(text, "unreadable: %s", cw_fault_words(&instruction->fault).text);
	else if (instruction->constant)
		cw_text_add(text, instruction->constant);
	else if (instruction->operands == CW_OPERANDS_ELEMENT_TYPE && element < CW_COUNT(elements))
		cw_text_add(text, elements[element]);
	else if (instruction->operands == CW_OPERANDS_BYTE || instruction->operands == CW_OPERANDS_SHORT)
		cw_text_printf(text, "%" PRId32, instruction->number);
	if (instruction->operands == CW_OPERANDS_DIMENSIONS)
		cw_text_printf(text, ", %" PRId32, instruction->number);
	for (size_t i = 0; i < instruction->case_count; i++)
		cw_text_printf(text, "%" PRId32 ": %" PRIu32 ", ", instruction->cases[i].key,
			       instruction->cases[i].target);
	if (instruction->target >= 0)
		cw_text_printf(text, "%s%" PRId64, instruction->cases ? "default: " : "", instruction->target);
}

void cw_instruction_set_class(struct cw_instruction *instruction, const char *internal_name, struct cw_arena *arena)
{
	struct cw_text name = {0};
	cw_type_name_from_internal(&name, cw_or_empty(internal_name));
	instruction->constant = cw_arena_copy(arena, cw_text_string(&name));
	instruction->descriptor = "L";
	cw_text_deinit(&name);
}

void cw_instruction_set_member(struct cw_instruction *instruction, const char *owner, const char *name,
			       const char *descriptor, struct cw_arena *arena)
{
	cw_instruction_set_class(instruction, owner, arena);
	instruction->constant = cw_arena_format(arena, "%s%s%s:%s", instruction->constant, owner ? "." : "",
						cw_or_empty(name), cw_or_empty(descriptor));
	instruction->descriptor = descriptor;
}

void cw_instruction_set_string(struct cw_instruction *instruction, const char *text, struct cw_arena *arena)
{
	instruction->constant = cw_arena_format(arena, "\"%s\"", cw_or_empty(text));
	instruction->descriptor = "L";
}

void cw_instruction_set_number(struct cw_instruction *instruction, const char *descriptor, uint64_t bits,
			       struct cw_arena *arena)
{
	unsigned size = cw_primitive_size(*descriptor);
	if (*descriptor == 'F' || *descriptor == 'D')
		instruction->constant =
			cw_arena_copy(arena, cw_figure_real(cw_real_from_bits(bits, size), size == 4).text);
	else
		instruction->constant = cw_arena_format(arena, "%" PRId64, cw_sign_extend(bits, 8 * size));
	instruction->descriptor = descriptor;
}

/* The operands of bytecode instructions in words, spelled as javap does. */
#include <inttypes.h>

#include "base/scope.h"
#include "pointers/pointer.h"
#include "vm/bytecode.h"

static void add_local(const struct cw_instruction *instruction, const struct cw_method_tables *tables,
		      struct cw_text *text)
{
	/* A variable's scope starts after the store that first sets it. */
	const struct cw_local_variable *local =
		cw_local_at(tables, instruction->local, instruction->pc + instruction->length);
	if (!local)
		local = cw_local_at(tables, instruction->local, instruction->pc);

	bool is_in_opcode = instruction->operands == CW_OPERANDS_NONE;
	if (!is_in_opcode)
		cw_text_printf(text, "%" PRId32, instruction->local);
	if (instruction->opcode == CW_OP_IINC)
		cw_text_printf(text, ", %" PRId32, instruction->number);
	if (local)
		cw_text_printf(text, "%s(%s)", is_in_opcode ? "" : " ", local->name);
}

/* See the table of `atype` under newarray in the Java Virtual Machine Specification. */
static void add_element_type(int32_t code, struct cw_text *text)
{
	enum { FIRST_CODE = 4 };
	static const char *const names[] = {"boolean", "char", "float", "double", "byte", "short", "int", "long"};

	uint32_t index = (uint32_t)code - FIRST_CODE;
	if (index < CW_COUNT(names))
		cw_text_add(text, names[index]);
}

static void add_targets(const struct cw_instruction *instruction, struct cw_text *text)
{
	for (size_t i = 0; i < instruction->case_count; i++)
		cw_text_printf(text, "%" PRId32 ": %" PRIu32 ", ", instruction->cases[i].key,
			       instruction->cases[i].target);

	if (instruction->target >= 0)
		cw_text_printf(text, "%s%" PRId64, instruction->cases ? "default: " : "", instruction->target);
}

void cw_instruction_operands(const struct cw_instruction *instruction, const struct cw_method_tables *tables,
			     struct cw_text *text)
{
	if (instruction->local >= 0)
		add_local(instruction, tables, text);
	else if (cw_failed(&instruction->fault))
		cw_text_printf(text, "unreadable: %s", cw_fault_words(&instruction->fault).text);
	else if (instruction->constant)
		cw_text_add(text, instruction->constant);
	else if (instruction->operands == CW_OPERANDS_ELEMENT_TYPE)
		add_element_type(instruction->number, text);
	else if (instruction->operands == CW_OPERANDS_BYTE || instruction->operands == CW_OPERANDS_SHORT)
		cw_text_printf(text, "%" PRId32, instruction->number);

	if (instruction->operands == CW_OPERANDS_DIMENSIONS)
		cw_text_printf(text, ", %" PRId32, instruction->number);
	add_targets(instruction, text);
}

void cw_instruction_set_class(struct cw_instruction *instruction, const char *internal_name, struct cw_arena *arena)
{
	CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
	cw_type_name_from_internal(&name, cw_or_empty(internal_name));

	instruction->constant = cw_arena_copy(arena, cw_text_string(&name));
	instruction->descriptor = "L";
}

void cw_instruction_set_member(struct cw_instruction *instruction, const char *owner, const char *name,
			       const char *descriptor, struct cw_arena *arena)
{
	cw_instruction_set_class(instruction, owner, arena);
	const char *owner_name = instruction->constant;

	instruction->constant = cw_arena_format(arena, "%s%s%s:%s", owner_name, owner ? "." : "", cw_or_empty(name),
						cw_or_empty(descriptor));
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
	bool is_real = *descriptor == 'F' || *descriptor == 'D';

	if (is_real)
		instruction->constant =
			cw_arena_copy(arena, cw_figure_real(cw_real_from_bits(bits, size), size == 4).text);
	else
		instruction->constant = cw_arena_format(arena, "%" PRId64, cw_sign_extend(bits, 8 * size));
	instruction->descriptor = descriptor;
}

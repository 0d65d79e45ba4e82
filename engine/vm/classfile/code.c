/* A method's Code attribute: the instructions that vm/bytecode.h decodes, encoded as a class file has them. */
#include "vm/classfile/builder.h"

void cw_code_attribute_init(struct cw_class_builder *builder, const struct cw_method *method,
			    struct cw_code_attribute *attribute)
{
	*attribute = (struct cw_code_attribute){0};
	if (cw_builder_spend(builder, method->code_size))
		cw_code_decode(builder->runtime, method, &attribute->code);
}

void cw_code_attribute_deinit(struct cw_code_attribute *attribute)
{
	cw_code_deinit(&attribute->code);
	cw_rows_deinit(&attribute->handlers);
	cw_rows_deinit(&attribute->locals);
	cw_rows_deinit(&attribute->local_types);
	cw_text_deinit(&attribute->stack_map);
	cw_rows_deinit(&attribute->attributes);
}

/* The receiver counts too. */
static unsigned argument_slots(const char *descriptor)
{
	CW_SCOPED(cw_text_deinit) struct cw_text unused = {0};
	unsigned slots = 1;

	for (const char *at = descriptor + (*descriptor == '('); *at && *at != ')';) {
		slots += *at == 'J' || *at == 'D' ? 2 : 1;
		at = cw_type_name_from_descriptor(&unused, at);
	}
	return slots;
}

static void put_switch(struct cw_text *out, const struct cw_instruction *instruction)
{
	bool is_table = instruction->operands == CW_OPERANDS_TABLE;
	const struct cw_case *cases = instruction->cases;

	cw_put(out, 0, 3 - instruction->pc % 4);
	cw_put(out, instruction->target - instruction->pc, 4);
	if (is_table && instruction->case_count) {
		cw_put(out, cases[0].key, 4);
		cw_put(out, cases[instruction->case_count - 1].key, 4);
	} else {
		cw_put(out, instruction->case_count, 4);
	}

	for (size_t i = 0; i < instruction->case_count; i++) {
		if (!is_table)
			cw_put(out, cases[i].key, 4);
		cw_put(out, cases[i].target - instruction->pc, 4);
	}
}

static void put_operands(struct cw_text *out, const struct cw_instruction *instruction, unsigned local_size)
{
	switch (instruction->operands) {
	case CW_OPERANDS_BYTE:
	case CW_OPERANDS_ELEMENT_TYPE:
		cw_put(out, instruction->number, 1);
		break;
	case CW_OPERANDS_SHORT:
		cw_put(out, instruction->number, 2);
		break;

	case CW_OPERANDS_LOCAL:
	case CW_OPERANDS_WIDE_LOCAL:
		cw_put(out, instruction->local, local_size);
		break;
	case CW_OPERANDS_INCREMENT:
	case CW_OPERANDS_WIDE_INCREMENT:
		cw_put(out, instruction->local, local_size);
		cw_put(out, instruction->number, local_size);
		break;

	case CW_OPERANDS_SHORT_CONSTANT:
		cw_put(out, instruction->index, 1);
		break;
	case CW_OPERANDS_CONSTANT:
		cw_put(out, instruction->index, 2);
		break;
	case CW_OPERANDS_DIMENSIONS:
		cw_put(out, instruction->index, 2);
		cw_put(out, instruction->number, 1);
		break;
	case CW_OPERANDS_LONG_CALL: {
		bool counts_arguments = instruction->opcode == CW_OP_INVOKEINTERFACE;
		cw_put(out, instruction->index, 2);
		cw_put(out, counts_arguments ? argument_slots(cw_or_empty(instruction->descriptor)) : 0, 1);
		cw_put(out, 0, 1);
		break;
	}

	case CW_OPERANDS_BRANCH:
		cw_put(out, instruction->target - instruction->pc, 2);
		break;
	case CW_OPERANDS_WIDE_BRANCH:
		cw_put(out, instruction->target - instruction->pc, 4);
		break;
	case CW_OPERANDS_TABLE:
	case CW_OPERANDS_LOOKUP:
		put_switch(out, instruction);
		break;

	default:
		break;
	}
}

/* Both VMs keep the length of each instruction, so every place in the code stays what it was. */
static void put_instructions(struct cw_text *out, const struct cw_method *method, const struct cw_code *code,
			     struct cw_fault *fault)
{
	cw_fail_like(fault, &code->fault);

	CW_EACH (instruction, &code->list) {
		bool is_wide = instruction->operands == CW_OPERANDS_WIDE_LOCAL ||
			       instruction->operands == CW_OPERANDS_WIDE_INCREMENT;
		if (is_wide)
			cw_put(out, CW_OP_WIDE, 1);
		cw_put(out, instruction->opcode, 1);
		put_operands(out, instruction, is_wide ? 2 : 1);

		cw_fail_like(fault, &instruction->fault);
		bool index_fits =
			instruction->operands != CW_OPERANDS_SHORT_CONSTANT || instruction->index <= UINT8_MAX;
		if (!index_fits || out->length != instruction->pc + instruction->length || out->length > UINT16_MAX)
			cw_fail(fault, CW_FAULT_CORRUPT, method->code + instruction->pc,
				"an instruction that no class file could hold");
	}
}

/* From Java 7 on, wherever control can arrive other than from the instruction before. */
static bool needs_stack_map(const struct cw_class_builder *builder, const struct cw_code_attribute *attribute)
{
	enum { JAVA_7 = 51 };
	bool has_jumps = attribute->handlers.count;

	CW_EACH (instruction, &attribute->code.list)
		has_jumps |= instruction->target >= 0;
	return has_jumps && builder->major_version >= JAVA_7;
}

static void add_lines(struct cw_class_builder *builder, const struct cw_method *method, struct cw_rows *attributes)
{
	CW_SCOPED(cw_method_tables_deinit) struct cw_method_tables tables = {0};
	CW_SCOPED_ROWS lines = {0};

	cw_method_tables_read(builder->runtime, method, CW_TABLE_LINES, &tables);
	CW_EACH (line, &tables.lines)
		CW_ADD_ROW(&lines, line->pc, line->line);
	if (!cw_builder_lacks(builder, "a method's line numbers", &tables.fault))
		cw_attribute_add_rows(builder, attributes, "LineNumberTable", &lines);
}

/* `throw null`, with no handlers and no attributes, which is sound in any method. */
static void put_stand_in(struct cw_text *contents, const struct cw_method *method)
{
	enum { ACONST_NULL = 1 };

	cw_put(contents, 1, 2);
	cw_put(contents, method->local_slots, 2);
	cw_put(contents, 2, 4);
	cw_put(contents, ACONST_NULL, 1);
	cw_put(contents, CW_OP_ATHROW, 1);
	cw_put(contents, 0, 4);
}

void cw_attribute_add_code(struct cw_class_builder *builder, struct cw_rows *attributes, const struct cw_method *method,
			   struct cw_code_attribute *attribute)
{
	CW_SCOPED(cw_text_deinit) struct cw_text instructions = {0};
	CW_SCOPED(cw_text_deinit) struct cw_text contents = {0};

	put_instructions(&instructions, method, &attribute->code, &attribute->fault);
	if (cw_builder_lacks(builder, "a method's code, which now only throws", &attribute->fault)) {
		put_stand_in(&contents, method);
		cw_attribute_add(builder, attributes, "Code", &contents);
		return;
	}

	add_lines(builder, method, &attribute->attributes);
	cw_attribute_add_rows(builder, &attribute->attributes, "LocalVariableTable", &attribute->locals);
	cw_attribute_add_rows(builder, &attribute->attributes, "LocalVariableTypeTable", &attribute->local_types);
	cw_attribute_add(builder, &attribute->attributes, "StackMapTable", &attribute->stack_map);
	if (!attribute->stack_map.length && needs_stack_map(builder, attribute))
		builder->result->losses.stack_maps++;

	cw_put(&contents, method->stack_slots, 2);
	cw_put(&contents, method->local_slots, 2);
	cw_put(&contents, instructions.length, 4);
	cw_text_add_bytes(&contents, cw_text_string(&instructions), instructions.length);
	cw_put_rows(&contents, &attribute->handlers);
	cw_put_rows(&contents, &attribute->attributes);
	cw_attribute_add(builder, attributes, "Code", &contents);
}

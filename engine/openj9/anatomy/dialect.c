/* How OpenJ9's bytecode differs from that of a class file. */
#include "openj9/anatomy/rom.h"

enum { INVOKE_INTERFACE_2 = 231, INVOKE_STATIC_SPLIT = 234, INVOKE_SPECIAL_SPLIT = 235 };

/* invokeinterface2 is followed by a spare byte, and then by the invokeinterface that has the index. */
static uint64_t read_index(const struct cw_j9 *j9, const struct cw_method *method, struct cw_instruction *instruction)
{
	uint64_t operand = method->code + instruction->pc + (instruction->raw == INVOKE_INTERFACE_2 ? 3 : 1);
	unsigned size = instruction->operands == CW_OPERANDS_SHORT_CONSTANT ? 1 : 2;
	return cw_read_uint(j9->dump, operand, size, &instruction->fault);
}

/* An entry that several kinds of call share is reached through a table for this kind. NULL for other instructions. */
static const char *split_table_of(const struct cw_instruction *instruction)
{
	if (instruction->raw == INVOKE_STATIC_SPLIT)
		return "staticSplitMethodRefIndexes";
	return instruction->raw == INVOKE_SPECIAL_SPLIT ? "specialSplitMethodRefIndexes" : NULL;
}

static void resolve(struct cw_runtime *runtime, const struct cw_method *method, struct cw_instruction *instruction,
		    struct cw_arena *arena)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_fault *fault = &instruction->fault;

	/* A method that was redefined while it ran still has the constants of its own version of the class. */
	struct cw_ptr rom_class = cw_ptr_follow(cw_j9_class_of_method(j9, method->addr), "romClass");
	uint64_t index = read_index(j9, method, instruction);
	const char *split_table = split_table_of(instruction);
	if (split_table)
		index = cw_read_uint(j9->dump, cw_ptr_get(rom_class, split_table, fault) + 2 * index, 2, fault);

	instruction->index = index;
	if (instruction->opcode == CW_OP_INVOKEDYNAMIC)
		cw_j9_call_site(j9, rom_class, index, instruction, arena);
	else
		cw_j9_constant(j9, rom_class, index, instruction, arena);
}

/* The numbers are those of runtime/oti/bcnames.h, which the type data does not carry. */
const struct cw_dialect cw_j9_dialect = {
	.native_order = true,
	.resolve = resolve,
	.rewrites =
		{
			[172] = {"return0", CW_OP_RETURN},
			[173] = {"return1", CW_OP_RETURN},
			[174] = {"return2", CW_OP_RETURN},
			[175] = {"syncReturn0", CW_OP_RETURN},
			[176] = {"syncReturn1", CW_OP_RETURN},
			[177] = {"syncReturn2", CW_OP_RETURN},
			[213] = {"iincw", CW_OP_IINC, CW_OPERANDS_WIDE_INCREMENT},
			[215] = {"aload0getfield", CW_OP_ALOAD_0},
			[216] = {"newdup", CW_OP_NEW},
			[217] = {"iloadw", CW_OP_ILOAD, CW_OPERANDS_WIDE_LOCAL},
			[218] = {"lloadw", CW_OP_ILOAD + 1, CW_OPERANDS_WIDE_LOCAL},
			[219] = {"floadw", CW_OP_ILOAD + 2, CW_OPERANDS_WIDE_LOCAL},
			[220] = {"dloadw", CW_OP_ILOAD + 3, CW_OPERANDS_WIDE_LOCAL},
			[221] = {"aloadw", CW_OP_ALOAD, CW_OPERANDS_WIDE_LOCAL},
			[222] = {"istorew", CW_OP_ISTORE, CW_OPERANDS_WIDE_LOCAL},
			[223] = {"lstorew", CW_OP_ISTORE + 1, CW_OPERANDS_WIDE_LOCAL},
			[224] = {"fstorew", CW_OP_ISTORE + 2, CW_OPERANDS_WIDE_LOCAL},
			[225] = {"dstorew", CW_OP_ISTORE + 3, CW_OPERANDS_WIDE_LOCAL},
			[226] = {"astorew", CW_OP_ASTORE, CW_OPERANDS_WIDE_LOCAL},
			[228] = {"returnFromConstructor", CW_OP_RETURN},
			[229] = {"genericReturn", CW_OP_RETURN},
			[INVOKE_INTERFACE_2] = {"invokeinterface2", CW_OP_INVOKEINTERFACE},
			[232] = {"invokehandle", CW_OP_INVOKEVIRTUAL},
			[233] = {"invokehandlegeneric", CW_OP_INVOKEVIRTUAL},
			[INVOKE_STATIC_SPLIT] = {"invokestaticsplit", CW_OP_INVOKESTATIC},
			[INVOKE_SPECIAL_SPLIT] = {"invokespecialsplit", CW_OP_INVOKESPECIAL},
			[236] = {"returnC", CW_OP_RETURN},
			[237] = {"returnS", CW_OP_RETURN},
			[238] = {"returnB", CW_OP_RETURN},
			[239] = {"returnZ", CW_OP_RETURN},
			[249] = {"ldc2dw", CW_OP_LDC2_W},
		},
};

/* The constant pool of a ROM class, and the bytecode that refers to it. */
#include "openj9/anatomy/rom.h"

const char *cw_j9_constant_type(const struct cw_j9 *j9, struct cw_ptr rom_class, uint64_t index, struct cw_fault *fault)
{
	static const char prefix[] = "J9CPTYPE_";
	uint64_t shapes =
		cw_read_uint(j9->dump, cw_ptr_get(rom_class, "cpShapeDescription", fault) + index / 4 * 4, 4, fault);
	int64_t shape = (int64_t)(shapes >> 8 * (index % 4) & UINT8_MAX);
	const struct cw_type *names = cw_types_find(j9->types, "J9ConstantPool");
	for (size_t i = 0; names && i < names->constant_count; i++)
		if (names->constants[i].value == shape && cw_starts_with(names->constants[i].name, prefix))
			return names->constants[i].name + strlen(prefix);
	cw_fail(fault, CW_FAULT_NO_CONSTANT, 0, "J9CPTYPE_ of a constant pool entry");
	return "UNUSED";
}

uint64_t cw_j9_optional_slot(struct cw_ptr rom_class, uint64_t flag, struct cw_fault *fault)
{
	uint64_t flags = cw_ptr_get(rom_class, "optionalFlags", fault);
	return flags & flag ? cw_ptr_get(rom_class, "optionalInfo", fault) +
				      4 * (uint64_t)__builtin_popcountll(flags & (flag - 1))
			    : 0;
}

static const char *text_via(const struct cw_j9 *j9, uint64_t srp, struct cw_arena *arena, struct cw_fault *fault)
{
	return cw_j9_utf8(j9, cw_j9_srp(j9, srp, fault), arena, fault);
}

static void set_member(const struct cw_j9 *j9, const char *owner, uint64_t srp, struct cw_instruction *into,
		       struct cw_arena *arena)
{
	uint64_t pair = cw_j9_srp(j9, srp, &into->fault);
	cw_instruction_set_member(into, owner, text_via(j9, pair, arena, &into->fault),
				  text_via(j9, pair + 4, arena, &into->fault), arena);
}

void cw_j9_constant(const struct cw_j9 *j9, struct cw_ptr rom_class, uint64_t index, struct cw_instruction *into,
		    struct cw_arena *arena)
{
	struct cw_fault *fault = &into->fault;
	uint64_t pool = cw_ptr_add(rom_class, 1).addr, entry = pool + index * CW_J9_CONSTANT_SIZE;
	const char *type = cw_j9_constant_type(j9, rom_class, index, fault);
	bool is_handle = strcmp(type, "METHODHANDLE") == 0;
	if (is_handle)
		entry = pool + cw_read_uint(j9->dump, entry, 4, fault) * CW_J9_CONSTANT_SIZE;
	if (index >= cw_ptr_get(rom_class, "romConstantPoolCount", fault))
		cw_fail(fault, CW_FAULT_CORRUPT, entry, "an index past the constant pool");
	else if (strcmp(type, "CLASS") == 0)
		cw_instruction_set_class(into, text_via(j9, entry, arena, fault), arena);
	else if (strcmp(type, "STRING") == 0 || strcmp(type, "METHOD_TYPE") == 0 ||
		 strcmp(type, "ANNOTATION_UTF8") == 0)
		cw_instruction_set_string(into, text_via(j9, entry, arena, fault), arena);
	else if (strcmp(type, "INT") == 0 || strcmp(type, "FLOAT") == 0)
		cw_instruction_set_number(into, *type == 'I' ? "I" : "F", cw_read_uint(j9->dump, entry, 4, fault),
					  arena);
	else if (strcmp(type, "LONG") == 0 || strcmp(type, "DOUBLE") == 0)
		cw_instruction_set_number(into, *type == 'L' ? "J" : "D", cw_read_uint(j9->dump, entry, 8, fault),
					  arena);
	else if (strcmp(type, "CONSTANT_DYNAMIC") == 0)
		set_member(j9, NULL, entry, into, arena);
	else if (!cw_starts_with(type, "UNUSED"))
		set_member(j9,
			   text_via(j9, pool + cw_read_uint(j9->dump, entry, 4, fault) * CW_J9_CONSTANT_SIZE, arena,
				    fault),
			   entry + 4, into, arena);
	if (is_handle)
		into->descriptor = "L";
}

enum { INVOKE_INTERFACE_2 = 231, INVOKE_STATIC_SPLIT = 234, INVOKE_SPECIAL_SPLIT = 235 };

static void resolve(struct cw_runtime *runtime, const struct cw_method *method, struct cw_instruction *instruction,
		    struct cw_arena *arena)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_fault *fault = &instruction->fault;
	struct cw_ptr rom_class = cw_j9_ptr(j9, "J9ROMClass", method->class->description);
	uint64_t index = cw_read_uint(j9->dump,
				      method->code + instruction->pc + (instruction->raw == INVOKE_INTERFACE_2 ? 3 : 1),
				      instruction->operands == CW_OPERANDS_SHORT_CONSTANT ? 1 : 2, fault);
	if (instruction->raw == INVOKE_STATIC_SPLIT || instruction->raw == INVOKE_SPECIAL_SPLIT) {
		const char *table = instruction->raw == INVOKE_STATIC_SPLIT ? "staticSplitMethodRefIndexes"
									    : "specialSplitMethodRefIndexes";
		index = cw_read_uint(j9->dump, cw_ptr_get(rom_class, table, fault) + 2 * index, 2, fault);
	}
	if (instruction->opcode == CW_OP_INVOKEDYNAMIC)
		set_member(j9, NULL, cw_ptr_get(rom_class, "callSiteData", fault) + 4 * index, instruction, arena);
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

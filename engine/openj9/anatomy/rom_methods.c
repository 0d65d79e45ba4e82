/* Every slot of a ROM class's methods. */
#include <inttypes.h>

#include "openj9/anatomy/rom_walker.h"

static void add_exceptions(struct cw_j9_rom_walker *walker, uint64_t addr)
{
	static const char *const parts[] = {"startPC", "endPC", "handlerPC", "exceptionClassIndex"};
	uint64_t catches = cw_read_uint(walker->j9->dump, addr, 2, walker->fault),
		 throws = cw_read_uint(walker->j9->dump, addr + 2, 2, walker->fault);
	cw_slots_section(walker->slots, addr, addr + 4 + 16 * catches + 4 * throws, "exceptionInfo", NULL);
	cw_slots_number(walker->slots, addr, 2, "catchCount");
	cw_slots_number(walker->slots, addr + 2, 2, "throwCount");
	for (uint64_t i = 0; i < 4 * catches; i++)
		cw_slots_number(walker->slots, addr += 4, 4, parts[i % 4]);
	while (throws--)
		cw_j9_rom_string(walker, addr += 4, "throwsName");
}

/* Adds the bytes from `start` up to the cursor. */
static void add_entry(struct cw_j9_rom_walker *walker, uint64_t start, uint64_t end, const char *name,
		      const char *value)
{
	struct cw_slot *slot = cw_slots_add(walker->slots, start, end - start, CW_SLOT_ROLE_PRIMITIVE, name);
	slot->value = value;
}

static void add_variables(struct cw_j9_rom_walker *walker, const struct cw_j9_debug *debug)
{
	struct cw_slots *slots = walker->slots;
	struct cw_cursor cursor = cw_cursor_at(walker->j9->dump, debug->variables, UINT32_MAX);
	struct cw_j9_variable variable = {0};
	for (uint64_t i = 0; i < debug->variable_count && !cw_failed(&cursor.fault) && !cw_failed(walker->fault); i++) {
		uint64_t start = cursor.at;
		cw_j9_next_variable(&cursor, &variable);
		add_entry(walker, start, variable.names, "variable",
			  slots->wants_values
				  ? cw_slots_text(slots, "slot %" PRId32 ", pc %" PRId32 ", length %" PRId32,
						  variable.slot, variable.start, variable.length)
				  : NULL);
		cw_j9_rom_inline_pair(walker, variable.names, " ");
		if (variable.has_generic)
			cw_j9_rom_string(walker, variable.names + 8, "genericSignature");
	}
	cw_slots_section(slots, debug->variables, cursor.at, "variableInfo", NULL);
	cw_fail_like(walker->fault, &cursor.fault);
}

static void add_debug(struct cw_j9_rom_walker *walker, const struct cw_j9_rom_method *method, const char *title)
{
	struct cw_slots *slots = walker->slots;
	struct cw_j9_debug debug = cw_j9_debug_at(walker->j9, method->debug, walker->fault);
	if (method->debug == method->debug_slot) {
		cw_slots_section(slots, method->debug,
				 method->debug + cw_read_uint(walker->j9->dump, method->debug, 4, walker->fault) - 1,
				 "methodDebugInfo Inline", NULL);
		cw_slots_number(slots, method->debug, 4, "sizeOfDebugInfo");
	} else {
		cw_slots_typed(slots,
			       cw_ptr_to(cw_type_relative_to(cw_types_find(slots->types, "J9MethodDebugInfo|void"), 4),
					 method->debug_slot),
			       NULL, "debugInfo");
		cw_slots_section(slots, method->debug, debug.lines + debug.lines_size, "methodDebugInfo out of line",
				 title);
	}
	struct cw_ptr header = cw_j9_ptr(walker->j9, "J9MethodDebugInfo", method->debug);
	cw_slots_structure(slots, header);
	if (debug.lines > cw_ptr_add(header, 1).addr)
		cw_slots_number(slots, debug.lines - 4, 4, "lineNumberTableSize");
	struct cw_cursor cursor = cw_cursor_at(walker->j9->dump, debug.lines, debug.lines_size);
	struct cw_line line = {0};
	for (uint64_t i = 0, start; i < debug.line_count && !cw_failed(&cursor.fault); i++) {
		start = cursor.at;
		cw_j9_next_line(&cursor, &line);
		add_entry(walker, start, cursor.at, "line",
			  slots->wants_values
				  ? cw_slots_text(slots, "pc %" PRIu32 ": line %" PRIu32, line.pc, line.line)
				  : NULL);
	}
	cw_fail_like(walker->fault, &cursor.fault);
	add_variables(walker, &debug);
}

/* Stack maps stay big-endian, as in the class file. */
static uint64_t add_big_endian(struct cw_j9_rom_walker *walker, struct cw_cursor *cursor, unsigned size,
			       const char *name)
{
	uint64_t start = cursor->at, value = cw_cursor_big_endian(cursor, size);
	add_entry(walker, start, cursor->at, name,
		  walker->slots->wants_values ? cw_slots_text(walker->slots, "%" PRIu64, value) : NULL);
	return value;
}

static void add_verification_types(struct cw_j9_rom_walker *walker, struct cw_cursor *cursor, uint64_t count,
				   const char *name)
{
	enum { OBJECT = 7, UNINITIALIZED = 8 };
	static const char *const types[] = {"top",
					    "int",
					    "float",
					    "double",
					    "long",
					    "null",
					    "uninitialized this",
					    "object",
					    "uninitialized",
					    "int array",
					    "float array",
					    "double array",
					    "long array",
					    "short array",
					    "byte array",
					    "char array",
					    "boolean array"};
	while (count-- && !cw_failed(&cursor->fault)) {
		uint64_t type = cw_cursor_uint(cursor, 1);
		if (type >= CW_COUNT(types))
			cw_fail(&cursor->fault, CW_FAULT_CORRUPT, cursor->at - 1, "an unknown verification type");
		else
			add_entry(walker, cursor->at - 1, cursor->at, name, types[type]);
		if (type >= OBJECT)
			add_big_endian(walker, cursor, 2,
				       type == OBJECT	       ? "classIndex"
				       : type == UNINITIALIZED ? "newOffset"
							       : "extraDimensions");
	}
}

static void add_frame(struct cw_j9_rom_walker *walker, struct cw_cursor *cursor)
{
	enum { ONE_ITEM = 64, RESERVED = 128, EARLY_LARVAL = 246, ONE_ITEM_EXTENDED, SAME_EXTENDED = 251, FULL = 255 };
	uint64_t start = cursor->at, kind = add_big_endian(walker, cursor, 1, "frameType");
	const char *name = kind < ONE_ITEM	       ? "same"
			   : kind < RESERVED	       ? "same locals, one operand"
			   : kind == EARLY_LARVAL      ? "early larval"
			   : kind == ONE_ITEM_EXTENDED ? "same locals, one operand, extended"
			   : kind < SAME_EXTENDED      ? "chop"
			   : kind == SAME_EXTENDED     ? "same, extended"
			   : kind < FULL	       ? "append"
						       : "full";
	if (kind >= RESERVED && kind <= EARLY_LARVAL)
		cw_fail(&cursor->fault, CW_FAULT_UNSUPPORTED, start,
			"a stack map frame of a reserved kind, or for value types");
	if (kind >= RESERVED)
		add_big_endian(walker, cursor, 2, "offsetDelta");
	if ((kind >= ONE_ITEM && kind < RESERVED) || kind == ONE_ITEM_EXTENDED) {
		add_verification_types(walker, cursor, 1, "operand");
	} else if (kind == FULL) {
		add_verification_types(walker, cursor, add_big_endian(walker, cursor, 2, "localCount"), "local");
		add_verification_types(walker, cursor, add_big_endian(walker, cursor, 2, "operandCount"), "operand");
	} else if (kind > SAME_EXTENDED) {
		add_verification_types(walker, cursor, kind - SAME_EXTENDED, "local");
	}
	cw_slots_section(walker->slots, start, cursor->at, "frame", name);
}

static void add_stack_map(struct cw_j9_rom_walker *walker, uint64_t addr)
{
	struct cw_cursor cursor =
		cw_cursor_at(walker->j9->dump, addr, cw_read_uint(walker->j9->dump, addr, 4, walker->fault));
	cw_slots_section(walker->slots, addr, cursor.end, "stackMap", NULL);
	cw_slots_number(walker->slots, addr, 4, "stackMapSize");
	cw_cursor_skip(&cursor, 4);
	for (uint64_t count = add_big_endian(walker, &cursor, 2, "frameCount"); count-- && !cw_failed(&cursor.fault);)
		add_frame(walker, &cursor);
	cw_fail_like(walker->fault, &cursor.fault);
}

static void add_parameters(struct cw_j9_rom_walker *walker, uint64_t addr, uint64_t end)
{
	cw_slots_section(walker->slots, addr, end, "Method Parameters", NULL);
	cw_slots_number(walker->slots, addr, 1, "parameterCount");
	for (uint64_t count = cw_read_uint(walker->j9->dump, addr++, 1, walker->fault); count--; addr += 6) {
		cw_j9_rom_string(walker, addr, "parameterName");
		cw_slots_number(walker->slots, addr + 4, 2, "parameterFlags");
	}
}

static void add_method(struct cw_j9_rom_walker *walker, const struct cw_j9_rom_method *method, const char *title)
{
	static const char *const blocks[CW_J9_METHOD_BLOCKS] = {"methodAnnotation", "parameterAnnotations",
								"defaultAnnotation", "methodTypeAnnotations",
								"codeTypeAnnotations"};
	struct cw_slots *slots = walker->slots;
	cw_slots_section(slots, method->addr, method->end, "method", title);
	cw_slots_structure(slots, cw_j9_ptr(walker->j9, "J9ROMMethod", method->addr));
	cw_slots_section(slots, method->code, method->code + CW_ALIGN_UP(method->code_size, 4), "methodBytecodes",
			 NULL);
	cw_slots_bytes(slots, method->code, method->code_size, CW_SLOT_ROLE_CODE,
		       method->modifiers & CW_NATIVE ? "nativeSignature" : "bytecodes");
	if (method->extended_modifiers)
		cw_slots_number(slots, method->extended_modifiers, 4, "extendedModifiers");
	if (method->signature)
		cw_j9_rom_string(walker, method->signature, "genericSignature");
	if (method->exceptions)
		add_exceptions(walker, method->exceptions);
	for (size_t i = 0; i < CW_J9_METHOD_BLOCKS; i++)
		cw_j9_rom_block(walker, method->annotations[i], blocks[i]);
	if (method->debug)
		add_debug(walker, method, title);
	if (method->stack_map)
		add_stack_map(walker, method->stack_map);
	if (method->parameters)
		add_parameters(walker, method->parameters, method->end);
}

void cw_j9_rom_methods(struct cw_j9_rom_walker *walker)
{
	uint64_t first = cw_ptr_get(walker->rom, "romMethods", walker->fault), at = first;
	size_t section = walker->slots->list.count;
	cw_slots_section(walker->slots, first, first, "methods", NULL);
	for (uint64_t count = cw_ptr_get(walker->rom, "romMethodCount", walker->fault);
	     count-- && !cw_failed(walker->fault);) {
		struct cw_j9_rom_method method = cw_j9_rom_method_at(walker->j9, at, walker->fault);
		if (method.end > walker->slots->tiled_high || method.end <= at) {
			cw_fail(walker->fault, CW_FAULT_CORRUPT, at, "a method that runs past its class");
			break;
		}
		add_method(walker, &method, cw_j9_rom_inline_pair(walker, at, ""));
		at = method.end;
	}
	walker->slots->list.items[section].high = at;
}

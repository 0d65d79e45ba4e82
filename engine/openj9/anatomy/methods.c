/* Methods, and the tables that follow their bytecode. */
#include "openj9/anatomy/rom.h"

/* Returns where the part starts, and moves `end` past it. */
static uint64_t take(struct cw_j9_rom_method *method, uint64_t size)
{
	method->end += size;
	return method->end - size;
}

struct cw_j9_rom_method cw_j9_rom_method_at(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault)
{
	static const char *const blocks[CW_J9_METHOD_BLOCKS] = {
		"J9AccMethodHasMethodAnnotations", "J9AccMethodHasParameterAnnotations",
		"J9AccMethodHasDefaultAnnotation", "CFR_METHOD_EXT_HAS_METHOD_TYPE_ANNOTATIONS",
		"CFR_METHOD_EXT_HAS_CODE_TYPE_ANNOTATIONS"};
	struct cw_ptr header = cw_j9_ptr(j9, "J9ROMMethod", addr);
	struct cw_j9_rom_method method = {.addr = addr,
					  .end = addr + cw_ptr_target_size(header),
					  .modifiers = cw_ptr_get(header, "modifiers", fault)};
	method.code_size =
		cw_ptr_get(header, "bytecodeSizeLow", fault) + (cw_ptr_get(header, "bytecodeSizeHigh", fault) << 16);
	method.code = take(&method, CW_ALIGN_UP(method.code_size, 4));
	if (method.modifiers & cw_j9_flag(j9, "J9AccMethodHasExtendedModifiers"))
		method.extended_modifiers = take(&method, 4);
	uint64_t extended = method.extended_modifiers ? cw_read_uint(j9->dump, method.extended_modifiers, 4, fault) : 0;
	if (method.modifiers & cw_types_constant(j9->types, "J9AccMethodHasGenericSignature", fault))
		method.signature = take(&method, 4);
	if (method.modifiers & cw_types_constant(j9->types, "J9AccMethodHasExceptionInfo", fault))
		method.exceptions = take(&method, 4 + 16 * cw_read_uint(j9->dump, method.end, 2, fault) +
							  4 * cw_read_uint(j9->dump, method.end + 2, 2, fault));
	for (size_t i = 0; i < CW_J9_METHOD_BLOCKS; i++)
		if ((blocks[i][0] == 'J' ? method.modifiers : extended) & cw_j9_flag(j9, blocks[i]))
			method.annotations[i] = take(&method, cw_j9_block_end(j9, method.end, fault) - method.end);
	if (method.modifiers & cw_types_constant(j9->types, "J9AccMethodHasDebugInfo", fault)) {
		uint64_t word = cw_read_uint(j9->dump, method.end, 4, fault);
		method.debug_slot = take(&method, word & 1 ? word - 1 : 4);
		method.debug = word & 1 ? method.debug_slot : cw_j9_srp(j9, method.debug_slot, fault);
	}
	if (method.modifiers & cw_types_constant(j9->types, "J9AccMethodHasStackMap", fault))
		method.stack_map = take(&method, cw_read_uint(j9->dump, method.end, 4, fault));
	if (method.modifiers & cw_j9_flag(j9, "J9AccMethodHasMethodParameters"))
		method.parameters = take(&method, CW_ALIGN_UP(1 + 6 * cw_read_uint(j9->dump, method.end, 1, fault), 4));
	return method;
}

static struct cw_j9_rom_method rom_method_of(const struct cw_j9 *j9, const struct cw_method *method,
					     struct cw_fault *fault)
{
	return cw_j9_rom_method_at(j9, method->code - cw_types_size_of(j9->types, "J9ROMMethod", fault), fault);
}

struct cw_j9_debug cw_j9_debug_at(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault)
{
	struct cw_ptr header = cw_j9_ptr(j9, "J9MethodDebugInfo", addr);
	uint64_t packed = cw_ptr_get(header, "lineNumberCount", fault);
	struct cw_j9_debug debug = {
		.lines = addr + cw_ptr_target_size(header) + (packed & 1 ? 4 : 0),
		.lines_size = packed & 1 ? (uint32_t)cw_ptr_int_at(cw_ptr_add(header, 1), 0, fault) : packed >> 16,
		.line_count = CW_MIN((packed & 1 ? packed : packed & UINT16_MAX) >> 1, UINT16_MAX),
		.variable_count = CW_MIN(cw_ptr_get(header, "varInfoCount", fault), UINT16_MAX),
	};
	debug.variables =
		cw_ptr_int_at(header, 0, fault) & 1 ? debug.lines + debug.lines_size : cw_j9_srp(j9, addr, fault);
	return debug;
}

static int32_t signed_bits(uint64_t value, unsigned low, unsigned count)
{
	return (int32_t)cw_sign_extend(value >> low, count);
}

void cw_j9_next_line(struct cw_cursor *cursor, struct cw_line *line)
{
	uint64_t value = cw_cursor_uint(cursor, 1);
	if (value < 0x80) {
		line->pc += value >> 2;
		line->line += value & 3;
	} else if (value < 0xc0) {
		value = value << 8 | cw_cursor_uint(cursor, 1);
		line->pc += value >> 9 & 0x1f;
		line->line += signed_bits(value, 0, 9);
	} else if (value < 0xe0) {
		value = value << 16 | cw_cursor_uint(cursor, 2);
		line->pc += value >> 14 & 0x7f;
		line->line += signed_bits(value, 0, 14);
	} else {
		line->pc += cw_cursor_uint(cursor, 2);
		line->line += cw_cursor_uint(cursor, 2);
	}
	line->pc &= UINT16_MAX;
	line->line &= UINT16_MAX;
}

void cw_j9_next_variable(struct cw_cursor *cursor, struct cw_j9_variable *variable)
{
	enum { HAS_GENERIC = 0x10000 };
	uint64_t value = cw_cursor_uint(cursor, 1);
	uint32_t slot, start = 0, length;
	if (value < 0x80) {
		slot = value >> 6;
		length = signed_bits(value, 0, 6);
	} else if (value < 0xc0) {
		slot = value >> 5 & 1;
		start = signed_bits(value, 0, 5);
		length = signed_bits(cw_cursor_uint(cursor, 1), 0, 8);
	} else if (value < 0xe0) {
		value = value << 16 | cw_cursor_uint(cursor, 2);
		slot = value >> 20 & 1;
		start = signed_bits(value, 11, 9);
		length = signed_bits(value, 0, 11);
	} else if (value < 0xf0) {
		slot = value >> 2 & 3;
		length = signed_bits(value << 16 | cw_cursor_uint(cursor, 2), 0, 18);
		start = signed_bits(cw_cursor_uint(cursor, 2), 0, 16);
	} else {
		slot = cw_cursor_uint(cursor, 4);
		start = cw_cursor_uint(cursor, 4);
		length = cw_cursor_uint(cursor, 4);
	}
	length += variable->length;
	*variable = (struct cw_j9_variable){variable->slot + slot, variable->start + start, length & ~HAS_GENERIC,
					    cursor->at, length & HAS_GENERIC};
	cw_cursor_skip(cursor, variable->has_generic ? 12 : 8);
}

static void read_debug_tables(const struct cw_j9 *j9, uint64_t addr, unsigned wanted, struct cw_method_tables *tables)
{
	struct cw_j9_debug debug = cw_j9_debug_at(j9, addr, &tables->fault);
	struct cw_cursor cursor = cw_cursor_at(j9->dump, debug.lines, debug.lines_size);
	struct cw_line line = {0};
	for (uint64_t i = 0; wanted & CW_TABLE_LINES && i < debug.line_count &&
			     (cw_j9_next_line(&cursor, &line), !cw_failed(&cursor.fault));
	     i++)
		CW_PUSH(&tables->lines, line);
	cw_fail_like(&tables->fault, &cursor.fault);

	cursor = cw_cursor_at(j9->dump, debug.variables, UINT32_MAX);
	struct cw_j9_variable variable = {0};
	for (uint64_t i = 0; wanted & CW_TABLE_LOCALS && i < debug.variable_count && !cw_failed(&cursor.fault); i++) {
		cw_j9_next_variable(&cursor, &variable);
		const char *name =
			cw_j9_utf8(j9, cw_j9_srp(j9, variable.names, &cursor.fault), &tables->arena, &cursor.fault);
		const char *signature =
			cw_j9_utf8(j9, cw_j9_srp(j9, variable.names + 4, &cursor.fault), &tables->arena, &cursor.fault);
		if (!cw_failed(&cursor.fault))
			CW_PUSH(&tables->locals, (struct cw_local_variable){name, signature, variable.slot,
									    variable.start, variable.length});
	}
	cw_fail_like(&tables->fault, &cursor.fault);
}

static void read_tables(struct cw_runtime *runtime, const struct cw_method *method, unsigned wanted,
			struct cw_method_tables *tables)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_j9_rom_method rom = rom_method_of(j9, method, &tables->fault);
	if (rom.debug && wanted & (CW_TABLE_LINES | CW_TABLE_LOCALS))
		read_debug_tables(j9, rom.debug, wanted, tables);
	uint64_t count = rom.exceptions && wanted & CW_TABLE_HANDLERS
				 ? cw_read_uint(j9->dump, rom.exceptions, 2, &tables->fault)
				 : 0;
	for (uint64_t at = rom.exceptions + 4; count-- && !cw_failed(&tables->fault); at += 16)
		CW_PUSH(&tables->handlers, (struct cw_handler){cw_read_uint(j9->dump, at, 4, &tables->fault),
							       cw_read_uint(j9->dump, at + 4, 4, &tables->fault),
							       cw_read_uint(j9->dump, at + 8, 4, &tables->fault)});
}

static bool read_method(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena, struct cw_method *method,
			struct cw_fault *fault)
{
	enum { STATUS_BITS = 0xf };
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_ptr ram = cw_j9_ptr(j9, "J9Method", addr);
	method->class = cw_class_at(
		cw_classes(runtime->model),
		cw_ptr_get(cw_ptr_untag_mask(cw_ptr_follow(ram, "constantPool"), STATUS_BITS), "ramClass", fault));
	if (!method->class)
		return cw_fail(fault, CW_FAULT_CORRUPT, addr, "a method of no known class");
	method->code = cw_ptr_get(ram, "bytecodes", fault);
	struct cw_ptr rom = cw_ptr_subtract(cw_j9_ptr(j9, "J9ROMMethod", method->code), 1);
	method->name = cw_j9_utf8(j9, cw_ptr_get(rom, "nameAndSignature->name", fault), arena, fault);
	method->signature = cw_j9_utf8(j9, cw_ptr_get(rom, "nameAndSignature->signature", fault), arena, fault);
	method->modifiers = cw_ptr_get(rom, "modifiers", fault) & UINT16_MAX;
	method->argument_slots = (uint8_t)cw_ptr_get(rom, "argCount", fault);
	method->local_slots = method->argument_slots + (uint16_t)cw_ptr_get(rom, "tempCount", fault);
	method->stack_slots = (uint16_t)cw_ptr_get(rom, "maxStack", fault);
	if (!(method->modifiers & (CW_NATIVE | CW_ABSTRACT)))
		method->code_size = (uint16_t)cw_ptr_get(rom, "bytecodeSizeLow", fault) +
				    ((uint8_t)cw_ptr_get(rom, "bytecodeSizeHigh", fault) << 16);
	return !cw_failed(fault);
}

static void list_methods(struct cw_runtime *runtime, const struct cw_class *class, cw_addresses *methods,
			 struct cw_fault *fault)
{
	struct cw_ptr ram = cw_j9_ptr(runtime->vm, "J9Class", class->addr), first = cw_ptr_follow(ram, "ramMethods");
	uint64_t count = class->flags & CW_CLASS_ARRAY
				 ? 0
				 : CW_MIN(cw_ptr_get(ram, "romClass->romMethodCount", fault), UINT16_MAX);
	for (uint64_t i = 0; i < count && cw_ptr_check(first, fault); i++)
		CW_PUSH(methods, cw_ptr_add(first, (int64_t)i).addr);
}

static const char *source_file(struct cw_runtime *runtime, const struct cw_class *class, struct cw_arena *arena)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_fault fault = {0};
	uint64_t slot = cw_j9_optional_slot(cw_j9_ptr(j9, "J9ROMClass", class->description),
					    cw_j9_flag(j9, "J9_ROMCLASS_OPTINFO_SOURCE_FILE_NAME"), &fault);
	return cw_j9_utf8(j9, cw_j9_srp(j9, slot, &fault), arena, &fault);
}

static void walk(struct cw_runtime *runtime, const struct cw_class *class, enum cw_class_part part,
		 struct cw_slots *slots, struct cw_fault *fault)
{
	(part == CW_CLASS_RAM ? cw_j9_walk_ram_class : cw_j9_walk_rom_class)(runtime->vm, class, slots, fault);
}

const struct cw_anatomy_ops cw_j9_anatomy_ops = {walk,	      list_methods,   read_method, read_tables,
						 source_file, &cw_j9_dialect, "J9Method"};

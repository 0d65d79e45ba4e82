/* Methods, and the parts that follow their bytecode. */
#include "openj9/anatomy/ram.h"

struct cw_j9_exceptions cw_j9_exceptions_at(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault)
{
	struct cw_j9_exceptions exceptions = {.handlers = addr + CW_J9_EXCEPTION_INFO_SIZE};
	exceptions.handler_count = cw_read_uint(j9->dump, addr, 2, fault);
	exceptions.thrown_count = cw_read_uint(j9->dump, addr + 2, 2, fault);
	exceptions.thrown = exceptions.handlers + exceptions.handler_count * CW_J9_HANDLER_SIZE;
	exceptions.end = exceptions.thrown + exceptions.thrown_count * CW_J9_SRP_SIZE;
	return exceptions;
}

/* A method whose end is being found, part by part. */
struct method_reader {
	const struct cw_j9 *j9;
	struct cw_j9_rom_method method;
	struct cw_fault *fault;
};

/* Both return where the next part starts, and move the method's end past it. */
static uint64_t take_until(struct method_reader *reader, uint64_t end)
{
	uint64_t start = reader->method.end;
	reader->method.end = end;
	return start;
}

static uint64_t take(struct method_reader *reader, uint64_t size)
{
	return take_until(reader, reader->method.end + size);
}

/* The number that the next part starts with. */
static uint64_t peek(struct method_reader *reader, unsigned size)
{
	return cw_read_uint(reader->j9->dump, reader->method.end, size, reader->fault);
}

static bool has_flag(struct method_reader *reader, uint64_t modifiers, const char *flag)
{
	return modifiers && modifiers & cw_types_constant(reader->j9->types, flag, reader->fault);
}

static bool has_part(struct method_reader *reader, const char *flag)
{
	return has_flag(reader, reader->method.modifiers, flag);
}

static void take_annotations(struct method_reader *reader, uint64_t extended_modifiers)
{
	static const struct {
		const char *flag;
		bool is_extended;
	} kinds[CW_J9_METHOD_ANNOTATION_KINDS] = {
		[CW_J9_ON_METHOD] = {"J9AccMethodHasMethodAnnotations"},
		[CW_J9_ON_PARAMETERS] = {"J9AccMethodHasParameterAnnotations"},
		[CW_J9_DEFAULT_VALUE] = {"J9AccMethodHasDefaultAnnotation"},
		[CW_J9_ON_METHOD_TYPES] = {"CFR_METHOD_EXT_HAS_METHOD_TYPE_ANNOTATIONS", .is_extended = true},
		[CW_J9_ON_CODE_TYPES] = {"CFR_METHOD_EXT_HAS_CODE_TYPE_ANNOTATIONS", .is_extended = true},
	};
	struct cw_j9_rom_method *method = &reader->method;
	for (size_t i = 0; i < CW_COUNT(kinds); i++)
		if (has_flag(reader, kinds[i].is_extended ? extended_modifiers : method->modifiers, kinds[i].flag))
			method->annotations[i] =
				take_until(reader, cw_j9_block_end(reader->j9, method->end, reader->fault));
}

/* With its low bit set, the first word is the size of information that lies right here. Otherwise it points at it. */
static void take_debug_info(struct method_reader *reader)
{
	struct cw_j9_rom_method *method = &reader->method;
	uint64_t word = peek(reader, 4);
	if (word & 1) {
		method->debug_slot = take(reader, word - 1);
		method->debug = method->debug_slot;
	} else {
		method->debug_slot = take(reader, CW_J9_SRP_SIZE);
		method->debug = cw_j9_srp(reader->j9, method->debug_slot, reader->fault);
	}
}

static uint64_t bytecode_size(struct cw_ptr rom_method, struct cw_fault *fault)
{
	uint16_t low = cw_ptr_get(rom_method, "bytecodeSizeLow", fault);
	uint8_t high = cw_ptr_get(rom_method, "bytecodeSizeHigh", fault);
	return (uint64_t)high << 16 | low;
}

/* nextROMMethod in runtime/util/mthutil.c */
struct cw_j9_rom_method cw_j9_rom_method_at(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault)
{
	struct cw_ptr header = cw_j9_ptr(j9, "J9ROMMethod", addr);
	struct method_reader reader = {
		.j9 = j9, .method = {.addr = addr, .end = addr + cw_ptr_target_size(header)}, .fault = fault};
	struct cw_j9_rom_method *method = &reader.method;
	method->modifiers = cw_ptr_get(header, "modifiers", fault);
	method->code_size = bytecode_size(header, fault);
	method->code = take(&reader, CW_ALIGN_UP(method->code_size, 4));

	uint64_t extended_modifiers = 0;
	if (has_part(&reader, "J9AccMethodHasExtendedModifiers")) {
		extended_modifiers = peek(&reader, 4);
		method->extended_modifiers = take(&reader, 4);
	}
	if (has_part(&reader, "J9AccMethodHasGenericSignature"))
		method->signature = take(&reader, CW_J9_SRP_SIZE);
	if (has_part(&reader, "J9AccMethodHasExceptionInfo"))
		method->exceptions = take_until(&reader, cw_j9_exceptions_at(j9, method->end, fault).end);
	take_annotations(&reader, extended_modifiers);
	if (has_part(&reader, "J9AccMethodHasDebugInfo"))
		take_debug_info(&reader);
	if (has_part(&reader, "J9AccMethodHasStackMap"))
		method->stack_map = take(&reader, peek(&reader, 4));
	if (has_part(&reader, "J9AccMethodHasMethodParameters"))
		method->parameters = take(&reader, CW_ALIGN_UP(1 + CW_J9_PARAMETER_SIZE * peek(&reader, 1), 4));
	return *method;
}

/* It lies just before the bytecode (J9_ROM_METHOD_FROM_RAM_METHOD in runtime/oti/rommeth.h). */
static struct cw_ptr rom_method_of(const struct cw_j9 *j9, const struct cw_method *method)
{
	return cw_ptr_subtract(cw_j9_ptr(j9, "J9ROMMethod", method->code), 1);
}

static void read_handlers(const struct cw_j9 *j9, uint64_t addr, struct cw_method_tables *tables)
{
	struct cw_j9_exceptions exceptions = cw_j9_exceptions_at(j9, addr, &tables->fault);
	for (uint64_t i = 0; i < exceptions.handler_count && !cw_failed(&tables->fault); i++) {
		uint64_t at = exceptions.handlers + i * CW_J9_HANDLER_SIZE;
		struct cw_handler handler;
		handler.start = cw_read_uint(j9->dump, at, 4, &tables->fault);
		handler.end = cw_read_uint(j9->dump, at + 4, 4, &tables->fault);
		handler.target = cw_read_uint(j9->dump, at + 8, 4, &tables->fault);
		CW_PUSH(&tables->handlers, handler);
	}
}

static void read_tables(struct cw_runtime *runtime, const struct cw_method *method, unsigned wanted,
			struct cw_method_tables *tables)
{
	const struct cw_j9 *j9 = runtime->vm;
	uint64_t addr = cw_ptr_address(rom_method_of(j9, method), &tables->fault);
	struct cw_j9_rom_method rom = cw_j9_rom_method_at(j9, addr, &tables->fault);

	if (rom.debug && wanted & (CW_TABLE_LINES | CW_TABLE_LOCALS))
		cw_j9_read_debug_tables(j9, rom.debug, wanted, tables);
	if (rom.exceptions && wanted & CW_TABLE_HANDLERS)
		read_handlers(j9, rom.exceptions, tables);
}

/* J9_CLASS_FROM_METHOD in runtime/oti/j9cp.h */
struct cw_ptr cw_j9_class_of_method(const struct cw_j9 *j9, uint64_t method)
{
	enum { STATUS_BITS = 0xf };
	struct cw_ptr tagged_pool = cw_ptr_follow(cw_j9_ptr(j9, "J9Method", method), "constantPool");
	return cw_ptr_follow(cw_ptr_untag_mask(tagged_pool, STATUS_BITS), "ramClass");
}

static bool read_method(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena, struct cw_method *method,
			struct cw_fault *fault)
{
	const struct cw_j9 *j9 = runtime->vm;
	method->class = cw_class_at(cw_classes(runtime->model), cw_ptr_address(cw_j9_class_of_method(j9, addr), fault));
	if (!method->class)
		return cw_fail(fault, CW_FAULT_CORRUPT, addr, "a method of no known class");

	method->code = cw_ptr_get(cw_j9_ptr(j9, "J9Method", addr), "bytecodes", fault);
	struct cw_ptr rom = rom_method_of(j9, method);
	method->name = cw_j9_utf8(j9, cw_ptr_get(rom, "nameAndSignature->name", fault), arena, fault);
	method->signature = cw_j9_utf8(j9, cw_ptr_get(rom, "nameAndSignature->signature", fault), arena, fault);
	method->modifiers = cw_ptr_get(rom, "modifiers", fault) & UINT16_MAX;

	method->argument_slots = (uint8_t)cw_ptr_get(rom, "argCount", fault);
	method->local_slots = method->argument_slots + (uint16_t)cw_ptr_get(rom, "tempCount", fault);
	method->stack_slots = (uint16_t)cw_ptr_get(rom, "maxStack", fault);

	/* A native method keeps its signature where the bytecode would be. */
	if (!(method->modifiers & (CW_NATIVE | CW_ABSTRACT)))
		method->code_size = bytecode_size(rom, fault);
	return !cw_failed(fault);
}

static void list_methods(struct cw_runtime *runtime, const struct cw_class *class, cw_addresses *methods,
			 struct cw_fault *fault)
{
	if (class->flags & CW_CLASS_ARRAY)
		return;

	struct cw_ptr ram = cw_j9_ptr(runtime->vm, "J9Class", class->addr);
	struct cw_ptr first = cw_ptr_follow(ram, "ramMethods");
	uint64_t count = cw_ptr_get(ram, "romClass->romMethodCount", fault);
	for (uint64_t i = 0; i < CW_MIN(count, UINT16_MAX) && cw_ptr_check(first, fault); i++)
		CW_PUSH(methods, cw_ptr_add(first, (int64_t)i).addr);
}

static const char *source_file(struct cw_runtime *runtime, const struct cw_class *class, struct cw_arena *arena)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_fault fault = {0};
	uint64_t flag = cw_types_constant(j9->types, "J9_ROMCLASS_OPTINFO_SOURCE_FILE_NAME", &fault);
	uint64_t slot = cw_j9_optional_slot(cw_j9_ptr(j9, "J9ROMClass", class->description), flag, &fault);
	return slot ? cw_j9_text_via(j9, slot, arena, &fault) : NULL;
}

static void walk(struct cw_runtime *runtime, const struct cw_class *class, enum cw_class_part part,
		 struct cw_slots *slots, struct cw_fault *fault)
{
	if (part == CW_CLASS_RAM)
		cw_j9_walk_ram_class(runtime->vm, class, slots, fault);
	else
		cw_j9_walk_rom_class(runtime->vm, class, slots, fault);
}

const struct cw_anatomy_ops cw_j9_anatomy_ops = {
	.walk = walk,
	.methods = list_methods,
	.method = read_method,
	.tables = read_tables,
	.source_file = source_file,
	.rebuild = cw_j9_rebuild,
	.dialect = &cw_j9_dialect,
	.method_type = "J9Method",
};

/* Every slot of a ROM class's methods. */
#include <inttypes.h>

#include "openj9/anatomy/rom_walker.h"
#include "types/builder.h"

/* allSlotsInExceptionInfoDo */
static void add_exceptions(struct cw_j9_rom_walker *walker, uint64_t addr)
{
	static const char *const handler_parts[] = {"startPC", "endPC", "handlerPC", "exceptionClassIndex"};
	struct cw_j9_exceptions exceptions = cw_j9_exceptions_at(walker->j9, addr, walker->fault);
	cw_slots_section(walker->slots, addr, exceptions.end, "exceptionInfo", NULL);
	cw_slots_number(walker->slots, addr, 2, "catchCount");
	cw_slots_number(walker->slots, addr + 2, 2, "throwCount");

	for (uint64_t handler = exceptions.handlers; handler < exceptions.thrown; handler += CW_J9_HANDLER_SIZE)
		for (size_t i = 0; i < CW_COUNT(handler_parts); i++)
			cw_slots_number(walker->slots, handler + 4 * i, 4, handler_parts[i]);
	for (uint64_t i = 0; i < exceptions.thrown_count; i++)
		cw_j9_rom_string(walker, exceptions.thrown + i * CW_J9_SRP_SIZE, "throwsName");
}

static void add_lines(struct cw_j9_rom_walker *walker, const struct cw_j9_debug *debug)
{
	struct cw_slots *slots = walker->slots;
	struct cw_cursor cursor = cw_cursor_at(walker->j9->dump, debug->lines, debug->lines_size);
	struct cw_line line = {0};

	for (uint64_t i = 0; i < debug->line_count && !cw_failed(&cursor.fault); i++) {
		uint64_t start = cursor.at;
		cw_j9_next_line(&cursor, &line);
		const char *text = NULL;
		if (slots->wants_values)
			text = cw_slots_text(slots, "pc %" PRIu32 ": line %" PRIu32, line.pc, line.line);
		cw_j9_rom_packed(walker, start, cursor.at, "line", text);
	}
	cw_fail_like(walker->fault, &cursor.fault);
}

static void add_variable(struct cw_j9_rom_walker *walker, uint64_t start, const struct cw_j9_variable *variable)
{
	const char *text = NULL;
	if (walker->slots->wants_values)
		text = cw_slots_text(walker->slots, "slot %" PRId32 ", pc %" PRId32 ", length %" PRId32, variable->slot,
				     variable->start, variable->length);
	cw_j9_rom_packed(walker, start, variable->names, "variable", text);

	cw_j9_rom_inline_pair(walker, variable->names, " ");
	if (variable->has_generic)
		cw_j9_rom_string(walker, variable->names + 8, "genericSignature");
}

static void add_variables(struct cw_j9_rom_walker *walker, const struct cw_j9_debug *debug)
{
	struct cw_cursor cursor = cw_cursor_at(walker->j9->dump, debug->variables, UINT32_MAX);
	struct cw_j9_variable variable = {0};
	for (uint64_t i = 0; i < debug->variable_count && !cw_failed(&cursor.fault) && !cw_failed(walker->fault); i++) {
		uint64_t start = cursor.at;
		cw_j9_next_variable(&cursor, &variable);
		add_variable(walker, start, &variable);
	}

	cw_slots_section(walker->slots, debug->variables, cursor.at, "variableInfo", NULL);
	cw_fail_like(walker->fault, &cursor.fault);
}

/* allSlotsInMethodDebugInfoDo. It lies apart from the class when that is in a shared cache. */
static void add_debug(struct cw_j9_rom_walker *walker, const struct cw_j9_rom_method *method, const char *title)
{
	struct cw_slots *slots = walker->slots;
	struct cw_j9_debug debug = cw_j9_debug_at(walker->j9, method->debug, walker->fault);
	if (method->debug == method->debug_slot) {
		uint64_t tagged_size = cw_read_uint(walker->j9->dump, method->debug, 4, walker->fault);
		cw_slots_section(slots, method->debug, method->debug + tagged_size - 1, "methodDebugInfo Inline", NULL);
		cw_slots_number(slots, method->debug, 4, "sizeOfDebugInfo");
	} else {
		const struct cw_type *target = cw_types_find(slots->types, "J9MethodDebugInfo|void");
		struct cw_ptr pointer = cw_ptr_to(cw_type_relative_to(target, CW_J9_SRP_SIZE), method->debug_slot);
		cw_slots_typed(slots, pointer, NULL, "debugInfo");
		cw_slots_section(slots, method->debug, debug.lines + debug.lines_size, "methodDebugInfo out of line",
				 title);
	}

	struct cw_ptr header = cw_j9_ptr(walker->j9, "J9MethodDebugInfo", method->debug);
	cw_slots_structure(slots, header);
	bool has_size_word = debug.lines > cw_ptr_add(header, 1).addr;
	if (has_size_word)
		cw_slots_number(slots, debug.lines - 4, 4, "lineNumberTableSize");

	add_lines(walker, &debug);
	add_variables(walker, &debug);
}

/* allSlotsInMethodParametersDataDo */
static void add_parameters(struct cw_j9_rom_walker *walker, uint64_t addr, uint64_t end)
{
	uint64_t count = cw_read_uint(walker->j9->dump, addr, 1, walker->fault);
	cw_slots_section(walker->slots, addr, end, "Method Parameters", NULL);
	cw_slots_number(walker->slots, addr, 1, "parameterCount");

	for (uint64_t i = 0; i < count; i++) {
		uint64_t parameter = addr + 1 + i * CW_J9_PARAMETER_SIZE;
		cw_j9_rom_string(walker, parameter, "parameterName");
		cw_slots_number(walker->slots, parameter + CW_J9_SRP_SIZE, 2, "parameterFlags");
	}
}

static void add_method(struct cw_j9_rom_walker *walker, const struct cw_j9_rom_method *method)
{
	static const char *const annotation_names[CW_J9_METHOD_ANNOTATION_KINDS] = {
		[CW_J9_ON_METHOD] = "methodAnnotation",	       [CW_J9_ON_PARAMETERS] = "parameterAnnotations",
		[CW_J9_DEFAULT_VALUE] = "defaultAnnotation",   [CW_J9_ON_METHOD_TYPES] = "methodTypeAnnotations",
		[CW_J9_ON_CODE_TYPES] = "codeTypeAnnotations",
	};
	struct cw_slots *slots = walker->slots;
	const char *title = cw_j9_rom_inline_pair(walker, method->addr, "");
	cw_slots_section(slots, method->addr, method->end, "method", title);
	cw_slots_structure(slots, cw_j9_ptr(walker->j9, "J9ROMMethod", method->addr));

	const char *code_name = method->modifiers & CW_NATIVE ? "nativeSignature" : "bytecodes";
	cw_slots_section(slots, method->code, method->code + CW_ALIGN_UP(method->code_size, 4), "methodBytecodes",
			 NULL);
	cw_slots_bytes(slots, method->code, method->code_size, CW_SLOT_ROLE_CODE, code_name);

	if (method->extended_modifiers)
		cw_slots_number(slots, method->extended_modifiers, 4, "extendedModifiers");
	if (method->signature)
		cw_j9_rom_string(walker, method->signature, "genericSignature");
	if (method->exceptions)
		add_exceptions(walker, method->exceptions);
	for (size_t i = 0; i < CW_COUNT(annotation_names); i++)
		cw_j9_rom_block(walker, method->annotations[i], annotation_names[i]);
	if (method->debug)
		add_debug(walker, method, title);
	if (method->stack_map)
		cw_j9_rom_stack_map(walker, method->stack_map);
	if (method->parameters)
		add_parameters(walker, method->parameters, method->end);
}

void cw_j9_rom_methods(struct cw_j9_rom_walker *walker)
{
	uint64_t at = cw_ptr_get(walker->rom, "romMethods", walker->fault);
	uint64_t count = cw_ptr_get(walker->rom, "romMethodCount", walker->fault);

	size_t section = cw_slots_open_section(walker->slots, at, "methods");
	for (uint64_t i = 0; i < count && !cw_failed(walker->fault); i++) {
		struct cw_j9_rom_method method = cw_j9_rom_method_at(walker->j9, at, walker->fault);
		if (method.end > walker->slots->tiled_high || method.end <= at) {
			cw_fail(walker->fault, CW_FAULT_CORRUPT, at, "a method that runs past its class");
			break;
		}
		add_method(walker, &method);
		at = method.end;
	}
	cw_slots_close_section(walker->slots, section, at);
}

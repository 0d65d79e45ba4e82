/* Methods, and the tables that lie behind their bytecode. */
#include "hotspot/anatomy/anatomy.h"

static bool has_part(const struct cw_hs *hs, uint64_t flags, const char *part)
{
	char names[128];
	snprintf(names, sizeof names, "ConstMethodFlags::_misc_has_%s|ConstMethod::_has_%s", part, part);
	return flags & cw_types_constant_or(hs->types, names, 0);
}

/* The tables are stacked downwards from the end, each under its count. */
static struct cw_hs_span take_table(const struct cw_hs *hs, uint64_t *end, bool is_there, const char *element,
				    struct cw_fault *fault)
{
	if (!is_there)
		return (struct cw_hs_span){*end, *end};
	uint64_t high = *end - 2;
	*end = high - cw_read_uint(hs->dump, high, 2, fault) * cw_types_size_of(hs->types, element, fault);
	return (struct cw_hs_span){*end, high};
}

struct cw_hs_method_parts cw_hs_method_parts(const struct cw_hs *hs, uint64_t method, struct cw_fault *fault)
{
	static const char *const annotations[] = {"method_annotations", "parameter_annotations", "type_annotations",
						  "default_annotations"};
	struct cw_ptr constant = cw_ptr_follow(cw_hs_ptr(hs, "Method", method), "_constMethod");
	struct cw_hs_method_parts parts = {constant, cw_ptr_get(constant, "_constants", fault)};
	uint64_t flags = cw_ptr_get(constant, "_flags._flags|_flags", fault), start = cw_ptr_add(constant, 1).addr;
	uint64_t end = constant.addr + cw_ptr_get(constant, "_constMethod_size", fault) * hs->word;
	parts.whole = (struct cw_hs_span){constant.addr, end};
	parts.code = (struct cw_hs_span){start, start + cw_ptr_get(constant, "_code_size", fault)};
	for (size_t i = 0; i < CW_COUNT(annotations); i++)
		end -= has_part(hs, flags, annotations[i]) ? hs->word : 0;
	parts.annotations = (struct cw_hs_span){end, parts.whole.high};
	end -= has_part(hs, flags, "generic_signature") ? 2 : 0;
	parts.signature = (struct cw_hs_span){end, parts.annotations.low};
	parts.parameters =
		take_table(hs, &end, has_part(hs, flags, "method_parameters"), "MethodParametersElement", fault);
	parts.exceptions =
		take_table(hs, &end, has_part(hs, flags, "checked_exceptions"), "CheckedExceptionElement", fault);
	parts.handlers = take_table(hs, &end, has_part(hs, flags, "exception_table"), "ExceptionTableElement", fault);
	parts.locals =
		take_table(hs, &end, has_part(hs, flags, "localvariable_table"), "LocalVariableTableElement", fault);
	parts.lines =
		(struct cw_hs_span){parts.code.high, has_part(hs, flags, "linenumber_table") ? end : parts.code.high};
	if (end < parts.code.high || end > parts.whole.high || parts.whole.high - parts.whole.low > 1 << 22)
		cw_fail(fault, CW_FAULT_CORRUPT, constant.addr, "a method whose tables do not fit it");
	return cw_failed(fault) ? (struct cw_hs_method_parts){0} : parts;
}

uint64_t cw_hs_read_lines(const struct cw_hs *hs, struct cw_hs_span lines, struct cw_method_tables *tables)
{
	enum { ESCAPE = 0xff };
	struct cw_cursor cursor = cw_cursor_at(hs->dump, lines.low, lines.high - lines.low);
	struct cw_line line = {0};
	for (uint64_t step; lines.low < lines.high && (step = cw_cursor_uint(&cursor, 1));) {
		line.pc += step == ESCAPE ? (uint32_t)cw_hs_stream_signed(hs, &cursor) : step >> 3;
		line.line += step == ESCAPE ? (uint32_t)cw_hs_stream_signed(hs, &cursor) : step & 7;
		CW_PUSH(&tables->lines, line);
	}
	cw_fail_like(&tables->fault, &cursor.fault);
	return cursor.at;
}

static void read_tables(struct cw_runtime *runtime, const struct cw_method *method, unsigned wanted,
			struct cw_method_tables *tables)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_fault *fault = &tables->fault;
	struct cw_hs_method_parts parts = cw_hs_method_parts(hs, method->addr, fault);
	if (wanted & CW_TABLE_LINES)
		cw_hs_read_lines(hs, parts.lines, tables);
	for (struct cw_ptr at = cw_hs_ptr(hs, "LocalVariableTableElement", parts.locals.low);
	     wanted & CW_TABLE_LOCALS && at.addr < parts.locals.high && !cw_failed(fault); at = cw_ptr_add(at, 1)) {
		struct cw_local_variable local = {
			cw_hs_pool_text(hs, parts.pool, cw_ptr_get(at, "name_cp_index", fault), &tables->arena, fault),
			cw_hs_pool_text(hs, parts.pool, cw_ptr_get(at, "descriptor_cp_index", fault), &tables->arena,
					fault),
			cw_ptr_get(at, "slot", fault), cw_ptr_get(at, "start_bci", fault),
			cw_ptr_get(at, "length", fault)};
		if (!cw_failed(fault))
			CW_PUSH(&tables->locals, local);
	}
	for (struct cw_ptr at = cw_hs_ptr(hs, "ExceptionTableElement", parts.handlers.low);
	     wanted & CW_TABLE_HANDLERS && at.addr < parts.handlers.high && !cw_failed(fault); at = cw_ptr_add(at, 1))
		CW_PUSH(&tables->handlers,
			(struct cw_handler){cw_ptr_get(at, "start_pc", fault), cw_ptr_get(at, "end_pc", fault),
					    cw_ptr_get(at, "handler_pc", fault)});
}

static bool read_method(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena, struct cw_method *method,
			struct cw_fault *fault)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_ptr own = cw_hs_ptr(hs, "Method", addr), constant = cw_ptr_follow(own, "_constMethod"),
		      pool = cw_ptr_follow(constant, "_constants");
	method->class = cw_class_at(cw_classes(runtime->model), cw_ptr_get(pool, "_pool_holder", fault));
	if (!method->class)
		return cw_fail(fault, CW_FAULT_CORRUPT, addr, "a method of no known class");
	method->name = cw_hs_pool_text(hs, pool.addr, cw_ptr_get(constant, "_name_index", fault), arena, fault);
	method->signature =
		cw_hs_pool_text(hs, pool.addr, cw_ptr_get(constant, "_signature_index", fault), arena, fault);
	method->modifiers = cw_ptr_get(own, "_access_flags", fault) & UINT16_MAX;
	method->code = cw_ptr_add(constant, 1).addr;
	method->code_size = cw_ptr_get(constant, "_code_size", fault) & UINT16_MAX;
	method->argument_slots = cw_ptr_get(constant, "_size_of_parameters", fault) & UINT16_MAX;
	method->local_slots = cw_ptr_get(constant, "_max_locals", fault) & UINT16_MAX;
	method->stack_slots = cw_ptr_get(constant, "_max_stack", fault) & UINT16_MAX;
	return !cw_failed(fault);
}

void cw_hs_list_methods(struct cw_runtime *runtime, const struct cw_class *class, cw_addresses *methods,
			struct cw_fault *fault)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_cursor cursor = cw_hs_array(
		hs, class->element ? 0 : cw_ptr_get(cw_hs_ptr(hs, "InstanceKlass", class->addr), "_methods", fault),
		hs->word, fault);
	if (cursor.end - cursor.at > (uint64_t)UINT16_MAX * hs->word)
		cw_fail(&cursor.fault, CW_FAULT_CORRUPT, cursor.at, "more methods than a class can have");
	while (cursor.at < cursor.end && !cw_failed(&cursor.fault))
		CW_PUSH(methods, cw_cursor_uint(&cursor, hs->word));
	cw_fail_like(fault, &cursor.fault);
}

static const char *source_file(struct cw_runtime *runtime, const struct cw_class *class, struct cw_arena *arena)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_ptr pool = cw_hs_ptr(hs, "ConstantPool", class->description);
	uint64_t index = cw_ptr_get(
		cw_ptr_has(pool, "_source_file_name_index") ? pool : cw_hs_ptr(hs, "InstanceKlass", class->addr),
		"_source_file_name_index", CW_IGNORE_FAULT);
	return index ? cw_hs_pool_text(hs, class->description, index, arena, CW_IGNORE_FAULT) : NULL;
}

const struct cw_anatomy_ops cw_hs_anatomy_ops = {cw_hs_walk_class, cw_hs_list_methods, read_method, read_tables,
						 source_file,	   &cw_hs_dialect,     "Method"};

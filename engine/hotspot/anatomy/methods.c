/* Methods, and the tables that lie behind their bytecode (oops/constMethod.hpp and constMethod.cpp). */
#include "hotspot/anatomy/anatomy.h"

/* JDK 21 moved the flags into a class of their own. */
#define HAS(part) "ConstMethodFlags::_misc_has_" part "|ConstMethod::_has_" part

/* Takes the optional parts off the end of a ConstMethod, where they are stacked downwards. */
struct tail {
	const struct cw_hs *hs;
	uint64_t flags;
	uint64_t end; /* of what is left */
	struct cw_fault *fault;
};

static bool has_part(const struct tail *tail, const char *flag)
{
	return tail->flags & cw_types_constant(tail->hs->types, flag, tail->fault);
}

static struct cw_hs_span take_bytes(struct tail *tail, uint64_t size)
{
	struct cw_hs_span span = {.low = tail->end - size, .high = tail->end};

	tail->end = span.low;
	return span;
}

/* One pointer for each kind that the method has (ConstMethod::last_u2_element). */
static struct cw_hs_span take_annotations(struct tail *tail, uint64_t *slots)
{
	static const char *const kinds[CW_HS_ANNOTATION_KINDS] = {
		HAS("method_annotations"),
		HAS("parameter_annotations"),
		HAS("type_annotations"),
		HAS("default_annotations"),
	};
	uint64_t end = tail->end;

	for (size_t i = 0; i < CW_COUNT(kinds); i++)
		if (has_part(tail, kinds[i]))
			slots[i] = take_bytes(tail, tail->hs->word).low;
	return (struct cw_hs_span){.low = tail->end, .high = end};
}

/* A table lies under its count. */
static struct cw_hs_span take_table(struct tail *tail, const char *flag, const char *element_type)
{
	if (!has_part(tail, flag))
		return take_bytes(tail, 0);

	uint64_t count = cw_read_uint(tail->hs->dump, take_bytes(tail, 2).low, 2, tail->fault);
	return take_bytes(tail, count * cw_types_size_of(tail->hs->types, element_type, tail->fault));
}

struct cw_hs_method_parts cw_hs_method_parts(const struct cw_hs *hs, uint64_t method, struct cw_fault *fault)
{
	enum { LARGEST_METHOD = 1 << 22 };
	enum { OVERPASS = 0x40 }; /* the flag is not exported */
	struct cw_ptr header = cw_ptr_follow(cw_hs_ptr(hs, "Method", method), "_constMethod");
	struct cw_hs_method_parts parts = {.header = header, .pool = cw_ptr_get(header, "_constants", fault)};
	uint64_t flags = cw_ptr_get(header, "_flags._flags|_flags", fault);
	parts.is_overpass = flags & OVERPASS;

	uint64_t size = cw_ptr_get(header, "_constMethod_size", fault) * hs->word;
	uint64_t code = cw_ptr_add(header, 1).addr;
	parts.whole = (struct cw_hs_span){.low = header.addr, .high = header.addr + size};
	parts.code = (struct cw_hs_span){.low = code, .high = code + cw_ptr_get(header, "_code_size", fault)};

	struct tail tail = {.hs = hs, .flags = flags, .end = parts.whole.high, .fault = fault};
	parts.annotations = take_annotations(&tail, parts.annotation_slots);
	parts.signature = take_bytes(&tail, has_part(&tail, HAS("generic_signature")) ? 2 : 0);
	parts.parameters = take_table(&tail, HAS("method_parameters"), "MethodParametersElement");
	parts.exceptions = take_table(&tail, HAS("checked_exceptions"), "CheckedExceptionElement");
	parts.handlers = take_table(&tail, HAS("exception_table"), "ExceptionTableElement");
	parts.locals = take_table(&tail, HAS("localvariable_table"), "LocalVariableTableElement");

	/* The lines follow the code, and mark their own end. */
	bool has_lines = has_part(&tail, HAS("linenumber_table"));
	parts.lines = (struct cw_hs_span){.low = parts.code.high, .high = has_lines ? tail.end : parts.code.high};

	bool tables_fit = tail.end >= parts.code.high && tail.end <= parts.whole.high;
	if (!tables_fit || size > LARGEST_METHOD)
		cw_fail(fault, CW_FAULT_CORRUPT, header.addr, "a method whose tables do not fit it");
	return cw_failed(fault) ? (struct cw_hs_method_parts){0} : parts;
}

/* Each byte steps on both the bytecode index and the line (CompressedLineNumberReadStream, in oops/method.hpp). */
uint64_t cw_hs_read_lines(const struct cw_hs *hs, struct cw_hs_span lines, struct cw_method_tables *tables)
{
	enum { END = 0, LONG_STEP = 0xff, LINE_BITS = 3, LINE_MASK = (1 << LINE_BITS) - 1 };
	if (lines.low >= lines.high)
		return lines.low;

	struct cw_cursor cursor = cw_cursor_at(hs->dump, lines.low, lines.high - lines.low);
	struct cw_line line = {0};
	for (uint64_t step = cw_cursor_uint(&cursor, 1); step != END; step = cw_cursor_uint(&cursor, 1)) {
		if (step == LONG_STEP) {
			line.pc += (uint32_t)cw_hs_stream_signed(hs, &cursor);
			line.line += (uint32_t)cw_hs_stream_signed(hs, &cursor);
		} else {
			line.pc += step >> LINE_BITS;
			line.line += step & LINE_MASK;
		}
		CW_PUSH(&tables->lines, line);
	}

	cw_fail_like(&tables->fault, &cursor.fault);
	return cursor.at;
}

/* The text that a member names by its index in the pool. */
static const char *text_of(const struct cw_hs *hs, uint64_t pool, struct cw_ptr owner, const char *member,
			   struct cw_arena *arena, struct cw_fault *fault)
{
	return cw_hs_pool_text(hs, pool, cw_ptr_get(owner, member, fault), arena, fault);
}

static void read_locals(const struct cw_hs *hs, const struct cw_hs_method_parts *parts, struct cw_method_tables *tables)
{
	struct cw_fault *fault = &tables->fault;
	struct cw_ptr row = cw_hs_ptr(hs, "LocalVariableTableElement", parts->locals.low);

	for (; row.addr < parts->locals.high && !cw_failed(fault); row = cw_ptr_add(row, 1)) {
		struct cw_local_variable local = {
			.name = text_of(hs, parts->pool, row, "name_cp_index", &tables->arena, fault),
			.signature = text_of(hs, parts->pool, row, "descriptor_cp_index", &tables->arena, fault),
			.slot = cw_ptr_get(row, "slot", fault),
			.start = cw_ptr_get(row, "start_bci", fault),
			.length = cw_ptr_get(row, "length", fault),
		};
		if (!cw_failed(fault))
			CW_PUSH(&tables->locals, local);
	}
}

static void read_handlers(const struct cw_hs *hs, struct cw_hs_span handlers, struct cw_method_tables *tables)
{
	struct cw_fault *fault = &tables->fault;
	struct cw_ptr row = cw_hs_ptr(hs, "ExceptionTableElement", handlers.low);

	for (; row.addr < handlers.high && !cw_failed(fault); row = cw_ptr_add(row, 1)) {
		struct cw_handler handler = {
			.start = cw_ptr_get(row, "start_pc", fault),
			.end = cw_ptr_get(row, "end_pc", fault),
			.target = cw_ptr_get(row, "handler_pc", fault),
		};
		CW_PUSH(&tables->handlers, handler);
	}
}

/* It moved from the class to its pool after JDK 11. */
static struct cw_ptr source_file_index(const struct cw_hs *hs, const struct cw_class *class)
{
	struct cw_ptr pool = cw_hs_ptr(hs, "ConstantPool", class->description);
	bool is_in_pool = cw_ptr_has(pool, "_source_file_name_index");

	return cw_ptr_member(is_in_pool ? pool : cw_hs_ptr(hs, "InstanceKlass", class->addr),
			     "_source_file_name_index");
}

static void read_tables(struct cw_runtime *runtime, const struct cw_method *method, unsigned wanted,
			struct cw_method_tables *tables)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_hs_method_parts parts = cw_hs_method_parts(hs, method->addr, &tables->fault);

	if (wanted & CW_TABLE_LINES)
		cw_hs_read_lines(hs, parts.lines, tables);
	if (wanted & CW_TABLE_LOCALS)
		read_locals(hs, &parts, tables);
	if (wanted & CW_TABLE_HANDLERS)
		read_handlers(hs, parts.handlers, tables);

	/* Lines are shown with their file, and source_file() has no way to say why it gives none. */
	if (wanted & CW_TABLE_LINES)
		cw_ptr_check(source_file_index(hs, method->class), &tables->fault);
}

static const char *source_file(struct cw_runtime *runtime, const struct cw_class *class, struct cw_arena *arena)
{
	const struct cw_hs *hs = runtime->vm;
	uint64_t index = cw_ptr_value(source_file_index(hs, class), CW_IGNORE_FAULT);

	return index ? cw_hs_pool_text(hs, class->description, index, arena, CW_IGNORE_FAULT) : NULL;
}

/* By way of the method's own pool: after a redefinition, one that is still running has the old one. */
static bool read_method(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena, struct cw_method *method,
			struct cw_fault *fault)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_ptr own = cw_hs_ptr(hs, "Method", addr);
	struct cw_ptr header = cw_ptr_follow(own, "_constMethod");
	struct cw_ptr pool = cw_ptr_follow(header, "_constants");

	method->class = cw_class_at(cw_classes(runtime->model), cw_ptr_get(pool, "_pool_holder", fault));
	if (!method->class)
		return cw_fail(fault, CW_FAULT_CORRUPT, addr, "a method of no known class");

	method->name = text_of(hs, pool.addr, header, "_name_index", arena, fault);
	method->signature = text_of(hs, pool.addr, header, "_signature_index", arena, fault);
	method->modifiers = cw_ptr_get(own, "_access_flags", fault) & UINT16_MAX;

	method->code = cw_ptr_add(header, 1).addr;
	method->code_size = cw_ptr_get(header, "_code_size", fault) & UINT16_MAX;
	method->argument_slots = cw_ptr_get(header, "_size_of_parameters", fault) & UINT16_MAX;
	method->local_slots = cw_ptr_get(header, "_max_locals", fault) & UINT16_MAX;
	method->stack_slots = cw_ptr_get(header, "_max_stack", fault) & UINT16_MAX;
	return !cw_failed(fault);
}

void cw_hs_list_methods(struct cw_runtime *runtime, const struct cw_class *class, cw_addresses *methods,
			struct cw_fault *fault)
{
	const struct cw_hs *hs = runtime->vm;
	if (class->element)
		return;

	uint64_t array = cw_ptr_get(cw_hs_ptr(hs, "InstanceKlass", class->addr), "_methods", fault);
	struct cw_cursor cursor = cw_hs_array(hs, array, hs->word, fault);
	if ((cursor.end - cursor.at) / hs->word > UINT16_MAX)
		cw_fail(&cursor.fault, CW_FAULT_CORRUPT, cursor.at, "more methods than a class can have");

	while (cursor.at < cursor.end && !cw_failed(&cursor.fault))
		CW_PUSH(methods, cw_cursor_uint(&cursor, hs->word));
	cw_fail_like(fault, &cursor.fault);
}

const struct cw_anatomy_ops cw_hs_anatomy_ops = {
	.walk = cw_hs_walk_class,
	.methods = cw_hs_list_methods,
	.method = read_method,
	.tables = read_tables,
	.source_file = source_file,
	.rebuild = cw_hs_rebuild,
	.dialect = &cw_hs_dialect,
	.method_type = "Method",
};

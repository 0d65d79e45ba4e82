/* The fields and methods of a class file. */
#include "openj9/anatomy/rebuild.h"

/* A number lies in the field itself. A string is an index into the pool. */
static uint16_t constant_value(const struct cw_j9_rebuild *rebuild, const struct cw_j9_rom_field *field, char type)
{
	static const char wide_or_real[] = "FJD"; /* in the order of their tags */
	if (!field->value || !type)
		return 0;

	uint64_t bits = cw_read_uint(rebuild->j9->dump, field->value, field->value_size, rebuild->fault);
	if (cw_is_reference(type))
		return cw_j9_file_index(rebuild, bits, rebuild->fault);

	const char *letter = strchr(wide_or_real, type);
	enum cw_pool_tag tag = letter ? CW_POOL_FLOAT + (letter - wide_or_real) : CW_POOL_INTEGER;
	return cw_pool_add(rebuild->builder, (struct cw_pool_entry){.tag = tag, .bits = bits});
}

static void add_field(const struct cw_j9_rebuild *rebuild, const struct cw_j9_rom_field *field)
{
	struct cw_class_builder *builder = rebuild->builder;
	const char *name = cw_j9_file_text(rebuild, field->addr);
	const char *descriptor = cw_or_empty(cw_j9_file_text(rebuild, field->addr + CW_J9_SRP_SIZE));

	CW_SCOPED_ROWS attributes = {0};
	cw_attribute_add_index(builder, &attributes, "ConstantValue", constant_value(rebuild, field, descriptor[0]));
	cw_attribute_add_index(builder, &attributes, "Signature", cw_j9_file_utf8(rebuild, field->signature));
	cw_j9_rebuild_annotations(rebuild, &attributes, CW_ON_DECLARATION, field->annotations);
	cw_j9_rebuild_annotations(rebuild, &attributes, CW_ON_TYPES, field->type_annotations);
	cw_builder_add_field(builder, field->modifiers, name, descriptor, &attributes);
}

void cw_j9_rebuild_fields(const struct cw_j9_rebuild *rebuild)
{
	uint64_t at = cw_ptr_get(rebuild->rom, "romFields", rebuild->fault);
	uint64_t count = cw_ptr_count(rebuild->rom, "romFieldCount", UINT16_MAX, rebuild->fault);

	for (uint64_t i = 0; i < count && !cw_failed(rebuild->fault); i++) {
		struct cw_j9_rom_field field = cw_j9_rom_field_at(rebuild->j9, at, rebuild->fault);
		add_field(rebuild, &field);
		at = field.end;
	}
}

/* The methods of a class, and which of them javac calls with invokevirtual though they cannot be overridden. */
struct methods {
	CW_VECTOR(struct cw_method) list;
	struct cw_name_table bound_early; /* by name and descriptor */
};

static void methods_deinit(struct methods *methods)
{
	CW_VECTOR_DEINIT(&methods->list);
	cw_name_table_deinit(&methods->bound_early);
}

static void read_methods(const struct cw_j9_rebuild *rebuild, struct methods *methods)
{
	enum { PRIVATE = 0x2, FINAL = 0x10, JAVA_11 = 55 };
	struct cw_class_builder *builder = rebuild->builder;
	CW_SCOPED_MEMORY cw_addresses addresses = {0};
	cw_class_methods(builder->runtime, builder->class, &addresses, rebuild->fault);

	CW_EACH (addr, &addresses) {
		struct cw_method method;
		struct cw_fault fault = {0};
		cw_method_at(builder->runtime, *addr, &builder->arena, &method, &fault);
		if (cw_builder_lacks(builder, "a method", &fault))
			continue;
		if (!cw_builder_spend(builder, strlen(method.name) + strlen(method.signature)))
			return;
		CW_PUSH(&methods->list, method);

		bool is_private = method.modifiers & PRIVATE;
		bool is_called_virtually = is_private ? builder->major_version >= JAVA_11 : method.modifiers & FINAL;
		if (is_called_virtually && method.name[0] != '<')
			cw_name_table_put(&methods->bound_early,
					  cw_arena_format(&builder->arena, "%s%s", method.name, method.signature),
					  methods);
	}
}

/*
 * The VM turns invokevirtual into invokespecial for Object's final methods, and for a class's own private and final
 * ones (shouldConvertInvokeVirtualToInvokeSpecialForMethodRef, in runtime/bcutil/ClassFileOracle.cpp). Either
 * instruction calls the same method, but other verifiers allow only the first on an object of another class.
 */
static bool was_virtual(const struct cw_class_builder *builder, const struct methods *methods, uint16_t index)
{
	static const char *const final_in_object[] = {
		"getClass()Ljava/lang/Class;", "notify()V", "notifyAll()V", "wait()V", "wait(J)V", "wait(JI)V",
	};
	struct cw_pool_entry target = cw_pool_at(builder, index);
	if (target.tag != CW_POOL_METHOD)
		return false;

	struct cw_pool_entry pair = cw_pool_at(builder, target.second);
	CW_SCOPED_MEMORY char *method = cw_new_string("%s%s", cw_or_empty(cw_pool_at(builder, pair.first).text),
						      cw_or_empty(cw_pool_at(builder, pair.second).text));
	for (size_t i = 0; i < CW_COUNT(final_in_object); i++)
		if (strcmp(method, final_in_object[i]) == 0)
			return true;

	bool is_own = strcmp(cw_or_empty(cw_pool_at(builder, target.first).text), builder->result->name) == 0;
	return is_own && cw_name_table_get(&methods->bound_early, method);
}

/* The names and types of all sites come first, and then the number of each one's bootstrap method. */
static uint16_t call_site(const struct cw_j9_rebuild *rebuild, uint64_t site, struct cw_fault *fault)
{
	uint64_t sites = cw_ptr_get(rebuild->rom, "callSiteData", fault);
	uint64_t count = cw_ptr_get(rebuild->rom, "callSiteCount", fault);
	if (site >= count)
		return cw_fail(fault, CW_FAULT_CORRUPT, sites, "an index past the call sites");

	struct cw_pool_entry entry = {
		.tag = CW_POOL_INVOKE_DYNAMIC,
		.first = cw_read_uint(rebuild->j9->dump, sites + count * CW_J9_SRP_SIZE + 2 * site, 2, fault),
		.second = cw_j9_file_name_and_type(rebuild, sites + site * CW_J9_SRP_SIZE),
	};
	return cw_pool_add(rebuild->builder, entry);
}

static void amend_instructions(const struct cw_j9_rebuild *rebuild, const struct methods *methods, struct cw_code *code)
{
	CW_EACH (instruction, &code->list) {
		if (instruction->opcode == CW_OP_INVOKEDYNAMIC)
			instruction->index = call_site(rebuild, instruction->index, &instruction->fault);
		else if (instruction->index)
			instruction->index = cw_j9_file_index(rebuild, instruction->index, &instruction->fault);

		if (instruction->opcode == CW_OP_INVOKESPECIAL &&
		    was_virtual(rebuild->builder, methods, instruction->index))
			instruction->opcode = CW_OP_INVOKEVIRTUAL;
	}
}

/* A J9ExceptionHandler has the file's four numbers, in four bytes each. */
static void copy_handlers(const struct cw_j9_rebuild *rebuild, const struct cw_j9_exceptions *exceptions,
			  struct cw_code_attribute *code)
{
	struct cw_cursor cursor =
		cw_cursor_at(rebuild->j9->dump, exceptions->handlers, exceptions->thrown - exceptions->handlers);

	while (cursor.at < cursor.end && !cw_failed(&cursor.fault)) {
		uint16_t start = cw_cursor_uint(&cursor, 4);
		uint16_t end = cw_cursor_uint(&cursor, 4);
		uint16_t target = cw_cursor_uint(&cursor, 4);
		uint64_t class = cw_cursor_uint(&cursor, 4);
		CW_ADD_ROW(&code->handlers, start, end, target,
			   class ? cw_j9_file_index(rebuild, class, &code->fault) : 0);
	}
	cw_fail_like(&code->fault, &cursor.fault);
}

/* They lie apart from a class that is in a shared cache, so they may be all that a core lacks. */
static void copy_locals(const struct cw_j9_rebuild *rebuild, uint64_t addr, struct cw_code_attribute *code)
{
	struct cw_fault fault = {0};
	struct cw_j9_debug debug = cw_j9_debug_at(rebuild->j9, addr, &fault);
	struct cw_cursor cursor = cw_cursor_at(rebuild->j9->dump, debug.variables, UINT32_MAX);
	struct cw_j9_rebuild optional = *rebuild;
	optional.fault = &cursor.fault;

	struct cw_j9_variable variable = {0};
	for (uint64_t i = 0; i < debug.variable_count && !cw_failed(rebuild->fault); i++) {
		cw_j9_next_variable(&cursor, &variable);
		uint16_t name = cw_j9_file_utf8(&optional, variable.names);
		uint16_t descriptor = cw_j9_file_utf8(&optional, variable.names + CW_J9_SRP_SIZE);
		uint16_t signature = variable.has_generic
					     ? cw_j9_file_utf8(&optional, variable.names + 2 * (uint64_t)CW_J9_SRP_SIZE)
					     : 0;
		if (cw_failed(&cursor.fault))
			break;

		CW_ADD_ROW(&code->locals, variable.start, variable.length, name, descriptor, variable.slot);
		if (signature)
			CW_ADD_ROW(&code->local_types, variable.start, variable.length, name, signature, variable.slot);
	}
	cw_fail_like(&fault, &cursor.fault);
	cw_builder_lacks(rebuild->builder, "a method's local variables", &fault);
}

static void add_code(const struct cw_j9_rebuild *rebuild, const struct methods *methods, const struct cw_method *method,
		     const struct cw_j9_rom_method *rom, struct cw_rows *attributes)
{
	CW_SCOPED(cw_code_attribute_deinit) struct cw_code_attribute code;
	cw_code_attribute_init(rebuild->builder, method, &code);
	amend_instructions(rebuild, methods, &code.code);

	if (rom->exceptions) {
		struct cw_j9_exceptions exceptions = cw_j9_exceptions_at(rebuild->j9, rom->exceptions, &code.fault);
		copy_handlers(rebuild, &exceptions, &code);
	}
	if (rom->debug)
		copy_locals(rebuild, rom->debug, &code);
	if (rom->stack_map)
		cw_j9_rebuild_stack_map(rebuild, rom->stack_map, &code);
	cw_j9_rebuild_annotations(rebuild, &code.attributes, CW_ON_TYPES, rom->annotations[CW_J9_ON_CODE_TYPES]);
	cw_attribute_add_code(rebuild->builder, attributes, method, &code);
}

static void add_declaration(const struct cw_j9_rebuild *rebuild, const struct cw_j9_rom_method *rom,
			    struct cw_rows *attributes)
{
	struct cw_class_builder *builder = rebuild->builder;
	const struct cw_dump *dump = rebuild->j9->dump;

	CW_SCOPED_ROWS thrown = {0};
	if (rom->exceptions) {
		struct cw_j9_exceptions exceptions = cw_j9_exceptions_at(rebuild->j9, rom->exceptions, rebuild->fault);
		cw_j9_file_classes(rebuild, exceptions.thrown, exceptions.thrown_count, &thrown);
	}
	cw_attribute_add_rows(builder, attributes, "Exceptions", &thrown);

	CW_SCOPED_ROWS parameters = {0};
	uint64_t count = rom->parameters ? cw_read_uint(dump, rom->parameters, 1, rebuild->fault) : 0;
	for (uint64_t i = 0; i < count; i++) {
		uint64_t at = rom->parameters + 1 + i * CW_J9_PARAMETER_SIZE;
		CW_ADD_ROW(&parameters, cw_j9_file_utf8(rebuild, at),
			   cw_read_uint(dump, at + CW_J9_SRP_SIZE, 2, rebuild->fault));
	}
	cw_attribute_add_parameters(builder, attributes, &parameters);

	cw_attribute_add_index(builder, attributes, "Signature", cw_j9_file_utf8(rebuild, rom->signature));
	cw_j9_rebuild_annotations(rebuild, attributes, CW_ON_DECLARATION, rom->annotations[CW_J9_ON_METHOD]);
	cw_j9_rebuild_annotations(rebuild, attributes, CW_ON_PARAMETERS, rom->annotations[CW_J9_ON_PARAMETERS]);
	cw_j9_rebuild_annotations(rebuild, attributes, CW_ON_TYPES, rom->annotations[CW_J9_ON_METHOD_TYPES]);
	cw_j9_rebuild_annotations(rebuild, attributes, CW_DEFAULT_VALUE, rom->annotations[CW_J9_DEFAULT_VALUE]);
}

void cw_j9_rebuild_methods(const struct cw_j9_rebuild *rebuild)
{
	CW_SCOPED(methods_deinit) struct methods methods = {0};
	read_methods(rebuild, &methods);

	CW_EACH (method, &methods.list) {
		struct cw_ptr header = cw_ptr_subtract(cw_j9_ptr(rebuild->j9, "J9ROMMethod", method->code), 1);
		struct cw_j9_rom_method rom = cw_j9_rom_method_at(rebuild->j9, header.addr, rebuild->fault);
		if (cw_failed(rebuild->fault))
			return;

		CW_SCOPED_ROWS attributes = {0};
		if (!(method->modifiers & (CW_NATIVE | CW_ABSTRACT)))
			add_code(rebuild, &methods, method, &rom, &attributes);
		add_declaration(rebuild, &rom, &attributes);
		cw_builder_add_method(rebuild->builder, method, &attributes);
	}
}

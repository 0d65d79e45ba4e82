/* Every slot of what came from a class file: its constant pool, fields and methods. */
#include <inttypes.h>

#include "hotspot/anatomy/walk.h"

static void add_symbol(struct cw_hs_class_walk *walk, uint64_t symbol, const char *text)
{
	const struct cw_hs *hs = walk->hs;
	uint64_t body = symbol + hs->symbol_body_at;
	uint64_t length = cw_read_uint(hs->dump, symbol + hs->symbol_length_at, 2, walk->fault);

	cw_slots_section(walk->slots, symbol, body + length, "symbol", text);
	cw_slots_number(walk->slots, symbol + hs->symbol_length_at, 2, "length");
	cw_slots_add(walk->slots, body, length, CW_SLOT_ROLE_TEXT, "text")->value = text;
}

/* A Utf8 entry points to a Symbol, which classes share. */
static void add_constant(struct cw_hs_class_walk *walk, uint64_t pool, uint64_t index, bool is_utf8)
{
	const struct cw_hs *hs = walk->hs;
	struct cw_instruction constant = {0};
	const char *name = "constant";
	if (walk->slots->wants_values) {
		const char *kind = cw_hs_constant(hs, pool, index, &constant, &walk->slots->arena);
		name = cw_slots_text(walk->slots, "#%" PRIu64 " %s", index, kind ? kind : "unused");
	}

	uint64_t addr = pool + hs->pool_size + index * hs->word;
	enum cw_slot_role role = is_utf8 ? CW_SLOT_ROLE_POINTER : CW_SLOT_ROLE_PRIMITIVE;
	struct cw_slot *slot = cw_slots_add(walk->slots, addr, hs->word, role, name);
	slot->value = cw_hs_walk_counted(walk, constant.constant);
	slot->fault = constant.fault;

	slot->target = is_utf8 ? cw_read_word(hs->dump, addr, walk->fault) : 0;
	if (slot->target)
		add_symbol(walk, slot->target, constant.constant);
}

/*
 * One array had both the entries and their offsets, until JDK 26 and updates of 25 parted them (oops/bsmAttribute.hpp).
 */
static void add_bootstrap_methods(struct cw_hs_class_walk *walk, struct cw_ptr pool)
{
	if (cw_ptr_has(pool, "_operands")) {
		cw_hs_walk_plain_array(walk, cw_ptr_member(pool, "_operands"), 2, "bootstrap methods");
		return;
	}

	struct cw_ptr entries = cw_ptr_member(pool, "_bsm_entries|_operands");
	cw_hs_walk_plain_array(walk, cw_ptr_member(entries, "_offsets"), 4, "bootstrap method offsets");
	cw_hs_walk_plain_array(walk, cw_ptr_member(entries, "_bootstrap_methods"), 2, "bootstrap methods");
}

static void add_pool(struct cw_hs_class_walk *walk)
{
	const struct cw_hs *hs = walk->hs;
	struct cw_ptr pool = cw_hs_ptr(hs, "ConstantPool", walk->class->description);
	uint64_t count = cw_ptr_count(pool, "_length", CW_HS_MOST_CONSTANTS, walk->fault);

	struct cw_cursor tags = cw_hs_walk_array(walk, cw_ptr_member(pool, "_tags"), 1, "constant pool tags");
	cw_slots_bytes(walk->slots, tags.at, tags.end - tags.at, CW_SLOT_ROLE_PRIMITIVE, "data");

	cw_slots_section(walk->slots, pool.addr, pool.addr + hs->pool_size + count * hs->word, "constant pool", NULL);
	cw_hs_walk_structure(walk, pool, "header", NULL);
	for (uint64_t i = 0; i < count && !cw_failed(&tags.fault) && cw_hs_walk_has_room(walk); i++)
		add_constant(walk, pool.addr, i, cw_cursor_uint(&tags, 1) == CW_HS_UTF8_TAG);
	cw_fail_like(walk->fault, &tags.fault);

	add_bootstrap_methods(walk, pool);
}

static void add_field(void *context, const struct cw_hs_field *found)
{
	struct cw_slots *slots = context;
	const struct cw_java_field *field = &found->field;
	const char *value = field->modifiers & CW_STATIC
				    ? cw_slots_text(slots, "%s, static at 0x%" PRIx64, field->signature, field->offset)
				    : cw_slots_text(slots, "%s, at offset %" PRIu64, field->signature, field->offset);

	cw_slots_add(slots, found->low, found->high - found->low, CW_SLOT_ROLE_PRIMITIVE, field->name)->value = value;
}

static void add_fields(struct cw_hs_class_walk *walk)
{
	unsigned element_size = cw_hs_has_field_streams(walk->hs) ? 1 : 2;

	cw_hs_walk_array(walk, cw_ptr_member(walk->klass, "_fieldinfo_stream|_fields"), element_size, "fields");
	cw_hs_each_field(walk->hs, walk->class, &walk->slots->arena, add_field, walk->slots, walk->fault);
}

/* Its count lies above it. */
static void add_table(struct cw_hs_class_walk *walk, struct cw_hs_span table, const char *element_type,
		      const char *name)
{
	if (table.low == table.high)
		return;
	cw_slots_section(walk->slots, table.low, table.high + 2, name, NULL);
	cw_slots_number(walk->slots, table.high, 2, "count");
	if (!walk->slots->wants_values)
		return;

	struct cw_ptr row = cw_hs_ptr(walk->hs, element_type, table.low);
	for (; row.type && row.addr < table.high && cw_hs_walk_has_room(walk); row = cw_ptr_add(row, 1))
		cw_slots_structure(walk->slots, row);
}

static void add_method_body(struct cw_hs_class_walk *walk, const struct cw_hs_method_parts *parts, const char *title)
{
	struct cw_slots *slots = walk->slots;
	CW_SCOPED(cw_method_tables_deinit) struct cw_method_tables lines = {0};
	uint64_t lines_end = cw_hs_read_lines(walk->hs, parts->lines, &lines);

	cw_slots_section(slots, parts->whole.low, parts->whole.high, "method body", title);
	cw_hs_walk_structure(walk, parts->header, "header", NULL);
	cw_slots_bytes(slots, parts->code.low, parts->code.high - parts->code.low, CW_SLOT_ROLE_CODE, "bytecodes");
	cw_slots_bytes(slots, parts->lines.low, lines_end - parts->lines.low, CW_SLOT_ROLE_PRIMITIVE, "line table");

	add_table(walk, parts->locals, "LocalVariableTableElement", "local variables");
	add_table(walk, parts->handlers, "ExceptionTableElement", "exception table");
	add_table(walk, parts->exceptions, "CheckedExceptionElement", "checked exceptions");
	add_table(walk, parts->parameters, "MethodParametersElement", "parameters");

	if (parts->signature.low < parts->signature.high)
		cw_slots_number(slots, parts->signature.low, 2, "generic signature");
	for (uint64_t at = parts->annotations.low; at < parts->annotations.high; at += walk->hs->word)
		cw_slots_pointer(slots, at, "Array<u1>", "annotations");
}

static void add_method(struct cw_hs_class_walk *walk, uint64_t addr)
{
	struct cw_fault fault = {0};
	struct cw_method method;
	struct cw_hs_method_parts parts = cw_hs_method_parts(walk->hs, addr, &fault);
	if (cw_failed(&fault) || !cw_method_at(walk->hs->runtime, addr, &walk->slots->arena, &method, &fault)) {
		cw_fail_like(walk->fault, &fault);
		return;
	}

	const char *title = cw_hs_walk_counted(walk, cw_slots_text(walk->slots, "%s%s", method.name, method.signature));
	cw_hs_walk_structure(walk, cw_hs_ptr(walk->hs, "Method", addr), "method", title);
	add_method_body(walk, &parts, title);
	cw_hs_walk_plain_array(walk, cw_ptr_member(parts.header, "_stackmap_data"), 1, "stack map");
}

static void add_methods(struct cw_hs_class_walk *walk)
{
	CW_SCOPED_MEMORY cw_addresses methods = {0};

	cw_hs_walk_pointers(walk, cw_ptr_member(walk->klass, "_methods"), "methods", cw_hs_walk_method_pointer,
			    "method");
	cw_hs_list_methods(walk->hs->runtime, walk->class, &methods, walk->fault);
	CW_EACH (method, &methods)
		if (cw_hs_walk_has_room(walk))
			add_method(walk, *method);
}

void cw_hs_walk_description(struct cw_hs_class_walk *walk)
{
	add_pool(walk);
	add_fields(walk);

	cw_hs_walk_plain_array(walk, cw_ptr_member(walk->klass, "_inner_classes"), 2, "inner classes");
	if (cw_hs_should_have(walk->hs, "InstanceKlass", "_nest_members", CW_HS_FROM(25)))
		cw_hs_walk_plain_array(walk, cw_ptr_member(walk->klass, "_nest_members"), 2, "nest members");

	add_methods(walk);
}

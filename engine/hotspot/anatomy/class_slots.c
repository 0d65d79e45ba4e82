/* Every slot of a Klass, and of what came from its class file. */
#include <inttypes.h>

#include "base/limits.h"
#include "hotspot/anatomy/anatomy.h"

/* The VM appends entries of its own to those of the class file. */
enum { MOST_CONSTANTS = 1 << 17 };

struct walk {
	const struct cw_hs *hs;
	const struct cw_class *class;
	struct cw_ptr klass;
	struct cw_slots *slots;
	struct cw_fault *fault;
	uint64_t text_bytes;
};

/* Damaged indexes can make every entry lead to the longest text, and every method to the longest tables. */
static bool has_room(struct walk *walk)
{
	return (walk->text_bytes <= CW_LIMIT_CLASS_TEXT_BYTES && walk->slots->list.count <= CW_LIMIT_CLASS_SLOTS) ||
	       cw_fail(walk->fault, CW_FAULT_CORRUPT, walk->klass.addr, "a class that is larger than the limit");
}

static const char *counted(struct walk *walk, const char *text)
{
	walk->text_bytes += strlen(cw_or_empty(text));
	return text;
}

static void add_structure(struct walk *walk, struct cw_ptr ptr, const char *name, const char *value)
{
	if (!cw_ptr_address(ptr, walk->fault))
		return;
	cw_slots_section(walk->slots, ptr.addr, ptr.addr + ptr.type->size, name, value);
	cw_slots_structure(walk->slots, ptr);
}

static void add_method_pointer(struct walk *walk, uint64_t at, const char *name)
{
	struct cw_slot *slot = cw_slots_pointer(walk->slots, at, "Method", name);
	struct cw_method method;
	if (slot->target && has_room(walk) &&
	    cw_method_at(walk->hs->runtime, slot->target, &walk->slots->arena, &method, CW_IGNORE_FAULT))
		slot->value = counted(
			walk, cw_slots_text(walk->slots, "%s.%s%s", method.class->name, method.name, method.signature));
}

static void add_class_pointer(struct walk *walk, uint64_t at, const char *name)
{
	struct cw_slot *slot = cw_slots_pointer(walk->slots, at, "Klass", name);
	const struct cw_class *class = cw_class_at(cw_classes(walk->hs->runtime->model), slot->target);
	slot->value = class ? class->name : slot->value;
}

/* Opens a section for an Array<T>, with its length, and gives its elements. */
static struct cw_cursor add_array(struct walk *walk, struct cw_ptr owner, const char *member, unsigned element_size,
				  const char *name)
{
	uint64_t array = cw_ptr_has(owner, member) ? cw_ptr_get(owner, member, walk->fault) : 0;
	struct cw_cursor elements = cw_hs_array(walk->hs, array, element_size, walk->fault);
	if (elements.at < elements.end) {
		cw_slots_section(walk->slots, array, elements.end, name, NULL);
		cw_slots_number(walk->slots, array, 4, "length");
	}
	return elements;
}

/* An Array<T> of pointers, of which a class file can give no more than it can count. */
static void add_pointers(struct walk *walk, struct cw_ptr owner, const char *member, const char *name,
			 void (*add)(struct walk *walk, uint64_t at, const char *name), const char *element)
{
	unsigned word = walk->hs->word;
	struct cw_cursor row = add_array(walk, owner, member, word, name);
	for (uint64_t left = cw_checked_count((row.end - row.at) / word, UINT16_MAX, row.at, walk->fault); left;
	     left--, row.at += word)
		add(walk, row.at, element);
}

static void add_bytes(struct walk *walk, struct cw_ptr owner, const char *member, unsigned element_size,
		      const char *name)
{
	struct cw_cursor elements = add_array(walk, owner, member, element_size, name);
	cw_slots_bytes(walk->slots, elements.at, elements.end - elements.at, CW_SLOT_ROLE_PRIMITIVE, "data");
}

static uint64_t table_size(struct walk *walk, const char *member)
{
	enum { MOST_WORDS = 1 << 18 };
	return walk->hs->word * cw_ptr_count(walk->klass, member, MOST_WORDS, walk->fault);
}

/* Pairs of an interface and the offset of its methods, ended by a null one; then the methods. */
static void add_itable(struct walk *walk, uint64_t at, uint64_t end)
{
	unsigned word = walk->hs->word;
	cw_slots_section(walk->slots, at, end, "itable", NULL);
	for (bool has_more = true; has_more && at + 2 * word <= end; at += 2 * word) {
		has_more = cw_read_word(walk->hs->dump, at, walk->fault);
		add_class_pointer(walk, at, "interface");
		cw_slots_number(walk->slots, at + word, 4, "offset");
	}
	for (; at < end; at += word)
		add_method_pointer(walk, at, "method");
}

static void walk_klass(struct walk *walk)
{
	unsigned word = walk->hs->word;
	add_structure(walk, walk->klass, "header", cw_ptr_type_name(walk->klass));
	/* Every kind of Klass has its vtable where an InstanceKlass has it. */
	uint64_t start = walk->klass.addr + cw_types_size_of(walk->hs->types, "InstanceKlass", walk->fault), at = start;
	uint64_t end = start + table_size(walk, "_vtable_len");
	cw_slots_section(walk->slots, at, end, "vtable", NULL);
	for (; at < end; at += word)
		add_method_pointer(walk, at, cw_slots_text(walk->slots, "[%" PRIu64 "]", (at - start) / word));
	if (walk->class->element)
		return;
	add_itable(walk, at, end += table_size(walk, "_itable_len"));
	at = end;
	cw_slots_section(walk->slots, at, end += table_size(walk, "_nonstatic_oop_map_size"), "oop maps", NULL);
	for (; at < end; at += 8) {
		cw_slots_number(walk->slots, at, 4, "offset");
		cw_slots_number(walk->slots, at + 4, 4, "count");
	}
	add_pointers(walk, walk->klass, "_local_interfaces", "interfaces", add_class_pointer, "interface");
	struct cw_ptr pool = cw_ptr_follow(walk->klass, "_constants"), cache = cw_ptr_follow(pool, "_cache");
	add_pointers(walk, pool, "_resolved_klasses", "resolved classes", add_class_pointer, "class");
	struct cw_ptr entries = cw_ptr_cast(cw_ptr_add(cache, 1), "ConstantPoolCacheEntry");
	if (cw_ptr_is_set(cache) && entries.type) {
		uint64_t count = cw_ptr_count(cache, "_length", MOST_CONSTANTS, walk->fault);
		cw_slots_section(walk->slots, entries.addr, cw_ptr_add(entries, (int64_t)count).addr, "cache entries",
				 NULL);
		for (uint64_t i = 0; i < count; i++)
			cw_slots_bytes(walk->slots, cw_ptr_add(entries, (int64_t)i).addr, entries.type->size,
				       CW_SLOT_ROLE_PRIMITIVE, cw_slots_text(walk->slots, "[%" PRIu64 "]", i));
	}
	if (cw_ptr_is_set(cache))
		add_structure(walk, cache, "constant pool cache", NULL);
}

static void add_symbol(struct walk *walk, uint64_t symbol, const char *text)
{
	const struct cw_hs *hs = walk->hs;
	uint64_t body = symbol + hs->symbol_body_at,
		 length = cw_read_uint(hs->dump, symbol + hs->symbol_length_at, 2, walk->fault);
	cw_slots_section(walk->slots, symbol, body + length, "symbol", text);
	cw_slots_number(walk->slots, symbol + hs->symbol_length_at, 2, "length");
	cw_slots_add(walk->slots, body, length, CW_SLOT_ROLE_TEXT, "text")->value = text;
}

static void add_pool(struct walk *walk, struct cw_ptr pool)
{
	const struct cw_hs *hs = walk->hs;
	uint64_t count = cw_ptr_count(pool, "_length", MOST_CONSTANTS, walk->fault), first = pool.addr + hs->pool_size;
	struct cw_cursor tags = add_array(walk, pool, "_tags", 1, "constant pool tags");
	cw_slots_bytes(walk->slots, tags.at, tags.end - tags.at, CW_SLOT_ROLE_PRIMITIVE, "data");
	cw_slots_section(walk->slots, pool.addr, first + count * hs->word, "constant pool", NULL);
	add_structure(walk, pool, "header", NULL);
	for (uint64_t i = 0; i < count && !cw_failed(&tags.fault) && has_room(walk); i++) {
		struct cw_instruction constant = {0};
		bool is_text = cw_cursor_uint(&tags, 1) == 1;
		const char *kind = walk->slots->wants_values
					   ? cw_hs_constant(hs, pool.addr, i, &constant, &walk->slots->arena)
					   : "";
		struct cw_slot *slot =
			cw_slots_add(walk->slots, first + i * hs->word, hs->word,
				     is_text ? CW_SLOT_ROLE_POINTER : CW_SLOT_ROLE_PRIMITIVE,
				     *kind ? cw_slots_text(walk->slots, "#%" PRIu64 " %s", i, kind) : "constant");
		slot->value = counted(walk, constant.constant);
		slot->fault = constant.fault;
		if (is_text && (slot->target = cw_read_word(hs->dump, slot->low, walk->fault)))
			add_symbol(walk, slot->target, constant.constant);
	}
	cw_fail_like(walk->fault, &tags.fault);
	add_bytes(walk, pool, "_operands", 2, "bootstrap methods");
}

static void add_field(void *context, const struct cw_hs_field *found)
{
	struct walk *walk = context;
	const struct cw_java_field *field = &found->field;
	cw_slots_add(walk->slots, found->low, found->high - found->low, CW_SLOT_ROLE_PRIMITIVE, field->name)->value =
		cw_slots_text(walk->slots,
			      field->modifiers & CW_STATIC ? "%s, static at 0x%" PRIx64 : "%s, at offset %" PRIu64,
			      field->signature, field->offset);
}

static void add_table(struct walk *walk, struct cw_hs_span span, const char *element, const char *name)
{
	struct cw_ptr at = cw_hs_ptr(walk->hs, element, span.low);
	if (span.low == span.high)
		return;
	cw_slots_section(walk->slots, span.low, span.high + 2, name, NULL);
	cw_slots_number(walk->slots, span.high, 2, "count");
	for (; walk->slots->wants_values && at.type && at.addr < span.high && has_room(walk); at = cw_ptr_add(at, 1))
		cw_slots_structure(walk->slots, at);
}

static void add_method(struct walk *walk, uint64_t addr)
{
	struct cw_slots *slots = walk->slots;
	struct cw_fault fault = {0};
	struct cw_method method;
	struct cw_method_tables lines = {0};
	struct cw_hs_method_parts parts = cw_hs_method_parts(walk->hs, addr, &fault);
	if (cw_failed(&fault) || !cw_method_at(walk->hs->runtime, addr, &slots->arena, &method, &fault)) {
		cw_fail_like(walk->fault, &fault);
		return;
	}
	const char *title = counted(walk, cw_slots_text(slots, "%s%s", method.name, method.signature));
	add_structure(walk, cw_hs_ptr(walk->hs, "Method", addr), "method", title);
	cw_slots_section(slots, parts.whole.low, parts.whole.high, "method body", title);
	add_structure(walk, parts.constant, "header", NULL);
	cw_slots_bytes(slots, parts.code.low, parts.code.high - parts.code.low, CW_SLOT_ROLE_CODE, "bytecodes");
	cw_slots_bytes(slots, parts.lines.low, cw_hs_read_lines(walk->hs, parts.lines, &lines) - parts.lines.low,
		       CW_SLOT_ROLE_PRIMITIVE, "line table");
	add_table(walk, parts.locals, "LocalVariableTableElement", "local variables");
	add_table(walk, parts.handlers, "ExceptionTableElement", "exception table");
	add_table(walk, parts.exceptions, "CheckedExceptionElement", "checked exceptions");
	add_table(walk, parts.parameters, "MethodParametersElement", "parameters");
	if (parts.signature.low < parts.signature.high)
		cw_slots_number(slots, parts.signature.low, 2, "generic signature");
	for (uint64_t at = parts.annotations.low; at < parts.annotations.high; at += walk->hs->word)
		cw_slots_pointer(slots, at, "Array<u1>", "annotations");
	add_bytes(walk, parts.constant, "_stackmap_data", 1, "stack map");
	cw_method_tables_deinit(&lines);
}

static void walk_description(struct walk *walk)
{
	cw_addresses methods = {0};
	bool is_stream = cw_ptr_has(walk->klass, "_fieldinfo_stream");
	add_pool(walk, cw_hs_ptr(walk->hs, "ConstantPool", walk->class->description));
	add_array(walk, walk->klass, "_fieldinfo_stream|_fields", is_stream ? 1 : 2, "fields");
	cw_hs_each_field(walk->hs, walk->class, &walk->slots->arena, add_field, walk, walk->fault);
	add_bytes(walk, walk->klass, "_inner_classes", 2, "inner classes");
	add_bytes(walk, walk->klass, "_nest_members", 2, "nest members");
	add_pointers(walk, walk->klass, "_methods", "methods", add_method_pointer, "method");
	cw_hs_list_methods(walk->hs->runtime, walk->class, &methods, walk->fault);
	CW_EACH (method, &methods)
		if (has_room(walk))
			add_method(walk, *method);
	CW_VECTOR_DEINIT(&methods);
}

void cw_hs_walk_class(struct cw_runtime *runtime, const struct cw_class *class, enum cw_class_part part,
		      struct cw_slots *slots, struct cw_fault *fault)
{
	const char *type = !class->element	   ? "InstanceKlass"
			   : class->element == 'L' ? "ObjArrayKlass"
						   : "TypeArrayKlass";
	struct walk walk = {runtime->vm, class, cw_hs_ptr(runtime->vm, type, class->addr), slots, fault};
	slots->gap_name = "(not in the type data)";
	if (part == CW_CLASS_RAM)
		walk_klass(&walk);
	else if (!class->element)
		walk_description(&walk);
}

/* Every slot of a RAM class. Sections have the names that jdmpview gives them. */
#include <inttypes.h>

#include "openj9/anatomy/ram.h"

struct walker {
	const struct cw_j9 *j9;
	const struct cw_class *class;
	struct cw_ptr ram, rom;
	struct cw_slots *slots;
	struct cw_fault *fault;
};

static const char *method_name(struct walker *walker, uint64_t addr)
{
	struct cw_method method;
	if (!walker->slots->wants_values ||
	    !cw_method_at(walker->j9->runtime, addr, &walker->slots->arena, &method, CW_IGNORE_FAULT))
		return NULL;
	return cw_slots_text(walker->slots, "%s.%s%s", method.class->name, method.name, method.signature);
}

/* A row of words. Those that point at a method or a class show its name. */
static void add_pointers(struct walker *walker, uint64_t first, uint64_t count, const char *type, const char *name)
{
	for (uint64_t i = 0; first && i < count; i++) {
		uint64_t addr = first + i * walker->j9->word;
		struct cw_slot *slot =
			strcmp(type, "j9object_t") == 0
				? cw_slots_typed(walker->slots, cw_j9_ptr(walker->j9, type, addr), NULL, name)
				: cw_slots_pointer(walker->slots, addr, type, name);
		const struct cw_class *class = cw_class_at(cw_classes(walker->j9->runtime->model), slot->target);
		const char *value = class			    ? class->name
				    : strcmp(type, "J9Method") == 0 ? method_name(walker, slot->target)
								    : NULL;
		slot->value = value ? value : slot->value;
	}
}

static void add_table(struct walker *walker, const char *member, uint64_t count, const char *type, const char *section,
		      const char *name)
{
	uint64_t first = count && cw_ptr_has(walker->ram, member) ? cw_ptr_get(walker->ram, member, walker->fault) : 0;
	if (first)
		cw_slots_section(walker->slots, first, first + count * walker->j9->word, section, NULL);
	add_pointers(walker, first, count, type, name);
}

static void add_vtables(struct walker *walker)
{
	struct cw_ptr header = cw_ptr_cast(cw_ptr_add(walker->ram, 1), "J9VTableHeader");
	if (!cw_ptr_check(header, walker->fault))
		return;
	uint64_t count = cw_j9_count(header, "size", walker->fault),
		 size = header.type->size + count * walker->j9->word;
	cw_slots_section(walker->slots, header.addr, header.addr + size, "vTable", NULL);
	cw_slots_structure(walker->slots, header);
	add_pointers(walker, cw_ptr_add(header, 1).addr, count, "J9Method", "method");
	if (!cw_ptr_get(walker->j9->vm, "jitConfig", walker->fault))
		return;
	/* It mirrors the interpreter's, less the word that holds the size. */
	uint64_t low = walker->ram.addr - size + walker->j9->word;
	cw_slots_section(walker->slots, low, walker->ram.addr, "jitVTables", NULL);
	add_pointers(walker, low, size / walker->j9->word - 1, "void", "compiledEntry");
}

static void add_methods(struct walker *walker)
{
	uint64_t count = cw_j9_count(walker->rom, "romMethodCount", walker->fault);
	struct cw_ptr first = cw_ptr_follow(walker->ram, "ramMethods");
	if (!count || !cw_ptr_nonnull_address(first, walker->fault))
		return;
	if (cw_ptr_get(walker->j9->vm, "runtimeFlags", walker->fault) &
	    cw_j9_flag(walker->j9, "J9_RUNTIME_EXTENDED_METHOD_BLOCK")) {
		cw_slots_section(walker->slots, first.addr - CW_ALIGN_UP(count, walker->j9->word), first.addr,
				 "Extended method block", NULL);
		for (uint64_t i = 1; i <= count; i++)
			cw_slots_number(walker->slots, first.addr - i, 1, "methodFlags");
	}
	cw_slots_section(walker->slots, first.addr, cw_ptr_add(first, (int64_t)count).addr, "RAM methods", NULL);
	for (struct cw_ptr method = first; count--; method = cw_ptr_add(method, 1)) {
		cw_slots_section(walker->slots, method.addr, cw_ptr_add(method, 1).addr, "J9Method",
				 method_name(walker, method.addr));
		cw_slots_structure(walker->slots, method);
	}
}

struct cw_ptr cw_j9_ram_constant(const struct cw_j9 *j9, struct cw_ptr ram_class, uint64_t index,
				 struct cw_fault *fault)
{
	static const char *const structures[][2] = {
		{"CLASS", "J9RAMClassRef"},
		{"STRING", "J9RAMStringRef"},
		{"ANNOTATION_UTF8", "J9RAMStringRef"},
		{"FIELD", "J9RAMFieldRef"},
		{"INTERFACE_METHOD", "J9RAMInterfaceMethodRef"},
		{"METHOD_TYPE", "J9RAMMethodTypeRef"},
		{"METHODHANDLE", "J9RAMMethodHandleRef"},
		{"CONSTANT_DYNAMIC", "J9RAMConstantDynamicRef"},
	};
	const char *type = cw_j9_constant_type(j9, cw_ptr_follow(ram_class, "romClass"), index, fault);
	const char *structure = !index				? "J9ConstantPool"
				: cw_ends_with(type, "_METHOD") ? "J9RAMMethodRef"
								: "J9RAMConstantPoolItem";
	for (size_t i = 0; i < CW_COUNT(structures); i++)
		if (strcmp(structures[i][0], type) == 0)
			structure = structures[i][1];
	return cw_j9_ptr(j9, structure, cw_ptr_get(ram_class, "ramConstantPool", fault) + index * 2 * j9->word);
}

static void add_constant_pool(struct walker *walker)
{
	struct cw_slots *slots = walker->slots;
	uint64_t count = cw_j9_count(walker->rom, "ramConstantPoolCount", walker->fault),
		 first = cw_ptr_get(walker->ram, "ramConstantPool", walker->fault);
	uint64_t size = 2 * (uint64_t)walker->j9->word;
	cw_slots_section(slots, first, first + count * size, "Constant Pool", NULL);
	for (uint64_t i = 0; i < count && !cw_failed(walker->fault); i++) {
		struct cw_ptr entry = cw_j9_ram_constant(walker->j9, walker->ram, i, walker->fault);
		struct cw_instruction constant = {0};
		if (slots->wants_values)
			cw_j9_constant(walker->j9, walker->rom, i, &constant, &slots->arena);
		cw_slots_section(slots, first + i * size, first + (i + 1) * size, cw_ptr_type_name(entry),
				 slots->wants_values
					 ? cw_slots_text(slots, "#%" PRIu64 " %s", i, cw_or_empty(constant.constant))
					 : NULL);
		cw_slots_structure(slots, entry);
	}
}

static void add_statics(struct walker *walker)
{
	const struct cw_layout *layout = cw_class_layout(walker->j9->runtime->model, walker->class);
	uint64_t low = UINT64_MAX, high = 0;
	for (const struct cw_java_field *field = layout->statics;
	     field < layout->statics + layout->static_count && field->offset; field++) {
		if (cw_is_reference(field->signature[0]))
			add_pointers(walker, field->offset, 1, "j9object_t", field->name);
		else
			cw_slots_number(walker->slots, field->offset, field->size, field->name);
		low = CW_MIN(low, field->offset);
		high = CW_MAX(high, field->offset + CW_MAX(field->size, walker->j9->word));
	}
	if (high)
		cw_slots_section(walker->slots, low, high, "Ram static", NULL);
}

static void add_description(struct walker *walker, const char *member, const char *section)
{
	uint64_t first = cw_ptr_has(walker->ram, member) ? cw_ptr_get(walker->ram, member, walker->fault) : 0,
		 bits = 8 * (uint64_t)walker->j9->word;
	if (!first || first & 1 || !walker->class->instance_size)
		return;
	uint64_t count =
		CW_MIN((walker->class->instance_size / walker->j9->reference_size - 1 + bits - 1) / bits, UINT16_MAX);
	cw_slots_section(walker->slots, first, first + count * walker->j9->word, section, NULL);
	for (uint64_t i = 0; i < count; i++)
		cw_slots_number(walker->slots, first + i * walker->j9->word, walker->j9->word, "referenceBits");
}

/* An interface keeps the count of its own methods that have slots; its table also has slots for those it inherits. */
static uint64_t itable_slots(struct walker *walker, struct cw_ptr interface)
{
	uint64_t count = 0;
	CW_WALK (list, cw_ptr_cast(cw_ptr_follow(interface, "iTable"), "J9ITable"), "next", NULL, NULL)
		count += cw_j9_count(cw_ptr_follow(list.node, "interfaceClass"), "totalInstanceSize", walker->fault);
	return CW_MIN(count, UINT16_MAX);
}

static void add_itables(struct walker *walker)
{
	const struct cw_class *class = walker->class;
	uint64_t inherited =
		class->super ? cw_ptr_get(cw_j9_ptr(walker->j9, "J9Class", class->super->addr), "iTable", walker->fault)
			     : 0;
	/* All arrays share the first one's. */
	if (class->flags & CW_CLASS_ARRAY &&
	    class->addr != cw_ptr_get(walker->j9->vm, "booleanArrayClass", walker->fault))
		return;
	CW_WALK (list, cw_ptr_cast(cw_ptr_follow(walker->ram, "iTable"), "J9ITable"), "next", NULL, NULL) {
		if (list.node.addr == inherited || list.count > UINT8_MAX)
			break;
		struct cw_ptr interface = cw_ptr_follow(list.node, "interfaceClass");
		const struct cw_class *named = cw_class_at(cw_classes(walker->j9->runtime->model), interface.addr);
		uint64_t count = class->flags & CW_CLASS_INTERFACE || !named ? 0 : itable_slots(walker, interface),
			 first = cw_ptr_add(list.node, 1).addr;
		cw_slots_section(walker->slots, list.node.addr, first + count * walker->j9->word, "iTable",
				 named ? named->name : NULL);
		cw_slots_structure(walker->slots, list.node);
		for (uint64_t i = 0; i < count; i++)
			cw_slots_number(walker->slots, first + i * walker->j9->word, walker->j9->word, "vTableOffset");
	}
}

const struct cw_j9_object_table cw_j9_object_tables[CW_J9_OBJECT_TABLES] = {
	{"callSites", "callSiteCount"},
	{"invokeCache", "invokeCacheCount"},
	{"methodTypes", "methodTypeCount"},
	{"varHandleMethodTypes", "varHandleMethodTypeCount"},
};

void cw_j9_walk_ram_class(const struct cw_j9 *j9, const struct cw_class *class, struct cw_slots *slots,
			  struct cw_fault *fault)
{
	bool is_array = class->flags & CW_CLASS_ARRAY;
	struct walker walker = {j9,
				class,
				cw_j9_ptr(j9, is_array ? "J9ArrayClass" : "J9Class", class->addr),
				cw_j9_ptr(j9, "J9ROMClass", class->description),
				slots,
				fault};
	cw_slots_section(slots, class->addr, class->addr + cw_ptr_target_size(walker.ram), "ramHeader", NULL);
	cw_slots_structure(slots, walker.ram);
	add_vtables(&walker);
	uint64_t depth = cw_ptr_get(walker.ram, "classDepthAndFlags", fault) & cw_j9_flag(j9, "J9AccClassDepthMask") &
			 UINT16_MAX;
	add_table(&walker, "superclasses", depth, "J9Class", "Superclasses", "superclass");
	add_itables(&walker);
	if (is_array)
		return;
	add_methods(&walker);
	add_constant_pool(&walker);
	add_statics(&walker);
	add_description(&walker, "instanceDescription", "InstanceDescription");
	add_description(&walker, "instanceLeafDescription", "InstanceLeafDescription");
	add_table(&walker, "staticSplitMethodTable", cw_j9_count(walker.rom, "staticSplitMethodRefCount", walker.fault),
		  "J9Method", "StaticSplitTable", "method");
	add_table(&walker, "specialSplitMethodTable",
		  cw_j9_count(walker.rom, "specialSplitMethodRefCount", walker.fault), "J9Method", "SpecialSplitTable",
		  "method");
	for (const struct cw_j9_object_table *table = cw_j9_object_tables;
	     table < cw_j9_object_tables + CW_J9_OBJECT_TABLES; table++)
		add_table(&walker, table->member, cw_j9_count(walker.rom, table->count, walker.fault), "j9object_t",
			  table->member, "object");
}

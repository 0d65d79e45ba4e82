/*
 * Every slot of a RAM class. Its fragments lie apart, wherever internalCreateRAMClassFromROMClassImpl in
 * runtime/vm/createramclass.cpp found room. Sections have the names that jdmpview gives them.
 */
#include <inttypes.h>

#include "openj9/anatomy/ram.h"

struct walker {
	const struct cw_j9 *j9;
	const struct cw_class *class;
	struct cw_ptr ram, rom;
	struct cw_slots *slots;
	struct cw_fault *fault;
};

/* What a word points at. */
enum target { TO_OBJECT, TO_CLASS, TO_METHOD, TO_CODE };

static uint64_t count_of(struct walker *walker, struct cw_ptr owner, const char *member)
{
	return cw_ptr_count(owner, member, UINT16_MAX, walker->fault);
}

/* NULL if it is not wanted, or is no method. */
static const char *method_name(struct walker *walker, uint64_t addr)
{
	struct cw_method method;
	if (!walker->slots->wants_values ||
	    !cw_method_at(walker->j9->runtime, addr, &walker->slots->arena, &method, CW_IGNORE_FAULT))
		return NULL;
	return cw_slots_text(walker->slots, "%s.%s%s", method.class->name, method.name, method.signature);
}

/* One that points at a method or a class shows its name. */
static void add_pointer(struct walker *walker, uint64_t addr, enum target target, const char *name)
{
	static const char *const types[] = {[TO_CLASS] = "J9Class", [TO_METHOD] = "J9Method", [TO_CODE] = "void"};
	if (target == TO_OBJECT) {
		cw_slots_typed(walker->slots, cw_j9_ptr(walker->j9, "j9object_t", addr), NULL, name);
		return;
	}

	struct cw_slot *slot = cw_slots_pointer(walker->slots, addr, types[target], name);
	const struct cw_class *class = cw_class_at(cw_classes(walker->j9->runtime->model), slot->target);
	const char *method = target == TO_METHOD ? method_name(walker, slot->target) : NULL;
	if (class)
		slot->value = class->name;
	else if (method)
		slot->value = method;
}

static void add_pointers(struct walker *walker, uint64_t first, uint64_t count, enum target target, const char *name)
{
	for (uint64_t i = 0; i < count; i++)
		add_pointer(walker, first + i * walker->j9->word, target, name);
}

static void add_numbers(struct walker *walker, uint64_t first, uint64_t count, const char *name)
{
	for (uint64_t i = 0; i < count; i++)
		cw_slots_number(walker->slots, first + i * walker->j9->word, walker->j9->word, name);
}

/* The row of words that a member of the class points at. */
static void add_table(struct walker *walker, const char *member, uint64_t count, enum target target,
		      const char *section, const char *name)
{
	uint64_t first = count ? cw_ptr_get(walker->ram, member, walker->fault) : 0;
	if (!first)
		return;
	cw_slots_section(walker->slots, first, first + count * walker->j9->word, section, NULL);
	add_pointers(walker, first, count, target, name);
}

static void add_superclasses(struct walker *walker)
{
	uint16_t depth = cw_ptr_get(walker->ram, "classDepthAndFlags", walker->fault) &
			 cw_types_constant(walker->j9->types, "J9AccClassDepthMask", walker->fault);
	add_table(walker, "superclasses", depth, TO_CLASS, "Superclasses", "superclass");
}

/* The interpreter's follows the J9Class, and the JIT's runs down before it (JIT_VTABLE_START_ADDRESS,
 * runtime/oti/j9.h). */
static void add_vtables(struct walker *walker)
{
	unsigned word = walker->j9->word;
	struct cw_ptr header = cw_ptr_cast(cw_ptr_add(walker->ram, 1), "J9VTableHeader");
	if (!cw_ptr_check(header, walker->fault))
		return;

	uint64_t count = count_of(walker, header, "size");
	uint64_t size = header.type->size + count * word;
	cw_slots_section(walker->slots, header.addr, header.addr + size, "vTable", NULL);
	cw_slots_structure(walker->slots, header);
	add_pointers(walker, cw_ptr_add(header, 1).addr, count, TO_METHOD, "method");
	if (!cw_ptr_get(walker->j9->vm, "jitConfig", walker->fault))
		return;

	/* It mirrors the interpreter's, less the word that holds the size. */
	uint64_t jit_size = size > word ? size - word : 0;
	uint64_t low = walker->ram.addr - jit_size;
	cw_slots_section(walker->slots, low, walker->ram.addr, "jitVTables", NULL);
	add_pointers(walker, low, jit_size / word, TO_CODE, "compiledEntry");
}

/* A byte for each method, counting down from the first (runtime/util/extendedmethodblockaccess.c). */
static void add_method_flags(struct walker *walker, uint64_t first_method, uint64_t count)
{
	const struct cw_j9 *j9 = walker->j9;
	bool has_flags = cw_ptr_get(j9->vm, "runtimeFlags", walker->fault) &
			 cw_types_constant(j9->types, "J9_RUNTIME_EXTENDED_METHOD_BLOCK", walker->fault);
	if (!has_flags)
		return;

	uint64_t low = first_method - CW_ALIGN_UP(count, j9->word);
	cw_slots_section(walker->slots, low, first_method, "Extended method block", NULL);
	for (uint64_t i = 1; i <= count; i++)
		cw_slots_number(walker->slots, first_method - i, 1, "methodFlags");
}

static void add_methods(struct walker *walker)
{
	uint64_t count = count_of(walker, walker->rom, "romMethodCount");
	struct cw_ptr first = cw_ptr_follow(walker->ram, "ramMethods");
	if (!count || !cw_ptr_nonnull_address(first, walker->fault))
		return;

	add_method_flags(walker, first.addr, count);
	cw_slots_section(walker->slots, first.addr, cw_ptr_add(first, (int64_t)count).addr, "RAM methods", NULL);
	for (uint64_t i = 0; i < count; i++) {
		struct cw_ptr method = cw_ptr_add(first, (int64_t)i);
		const char *name = method_name(walker, method.addr);
		cw_slots_section(walker->slots, method.addr, cw_ptr_add(method, 1).addr, "J9Method", name);
		cw_slots_structure(walker->slots, method);
	}
}

static uint64_t ram_constant_size(const struct cw_j9 *j9)
{
	return 2 * (uint64_t)j9->word;
}

static const char *ram_structure_of(enum cw_j9_constant_kind kind)
{
	switch (kind) {
	case CW_J9_CLASS:
		return "J9RAMClassRef";
	case CW_J9_STRING:
		return "J9RAMStringRef";
	case CW_J9_FIELD:
		return "J9RAMFieldRef";
	case CW_J9_METHOD:
		return "J9RAMMethodRef";
	case CW_J9_INTERFACE_METHOD:
		return "J9RAMInterfaceMethodRef";
	case CW_J9_METHOD_TYPE:
		return "J9RAMMethodTypeRef";
	case CW_J9_METHOD_HANDLE:
		return "J9RAMMethodHandleRef";
	case CW_J9_DYNAMIC:
		return "J9RAMConstantDynamicRef";
	default:
		return "J9RAMConstantPoolItem";
	}
}

struct cw_ptr cw_j9_ram_constant(const struct cw_j9 *j9, struct cw_ptr ram_class, uint64_t index,
				 struct cw_fault *fault)
{
	struct cw_j9_constant_type type = cw_j9_constant_type(j9, cw_ptr_follow(ram_class, "romClass"), index, fault);
	uint64_t addr = cw_ptr_get(ram_class, "ramConstantPool", fault) + index * ram_constant_size(j9);

	/* A class file has no entry 0, so the pool's own header lies there. */
	return cw_j9_ptr(j9, index ? ram_structure_of(type.kind) : "J9ConstantPool", addr);
}

/* NULL if it is not wanted. */
static const char *constant_title(struct walker *walker, uint64_t index)
{
	if (!walker->slots->wants_values)
		return NULL;
	struct cw_instruction constant = {0};
	cw_j9_constant(walker->j9, walker->rom, index, &constant, &walker->slots->arena);
	return cw_slots_text(walker->slots, "#%" PRIu64 " %s", index, cw_or_empty(constant.constant));
}

static void add_constant_pool(struct walker *walker)
{
	uint64_t count = count_of(walker, walker->rom, "ramConstantPoolCount");
	uint64_t first = cw_ptr_get(walker->ram, "ramConstantPool", walker->fault);
	uint64_t size = ram_constant_size(walker->j9);
	cw_slots_section(walker->slots, first, first + count * size, "Constant Pool", NULL);

	for (uint64_t i = 0; i < count && !cw_failed(walker->fault); i++) {
		struct cw_ptr entry = cw_j9_ram_constant(walker->j9, walker->ram, i, walker->fault);
		uint64_t low = first + i * size;
		cw_slots_section(walker->slots, low, low + size, cw_ptr_type_name(entry), constant_title(walker, i));
		cw_slots_structure(walker->slots, entry);
	}
}

static void add_statics(struct walker *walker)
{
	const struct cw_layout *layout = cw_class_layout(walker->j9->runtime->model, walker->class);
	uint64_t low = UINT64_MAX;
	uint64_t high = 0;

	for (size_t i = 0; i < layout->static_count && layout->statics[i].offset; i++) {
		const struct cw_java_field *field = &layout->statics[i];
		if (cw_is_reference(field->signature[0]))
			add_pointer(walker, field->offset, TO_OBJECT, field->name);
		else
			cw_slots_number(walker->slots, field->offset, field->size, field->name);
		low = CW_MIN(low, field->offset);
		high = CW_MAX(high, field->offset + CW_MAX(field->size, walker->j9->word));
	}
	if (high)
		cw_slots_section(walker->slots, low, high, "Ram static", NULL);
}

/* A bit for each slot of an instance. A short row lies in the member itself, tagged (runtime/vm/description.c). */
static void add_description(struct walker *walker, const char *member, const char *section)
{
	uint64_t first = cw_ptr_get(walker->ram, member, walker->fault);
	if (!first || first & 1 || !walker->class->instance_size)
		return;

	uint64_t word_bits = 8 * (uint64_t)walker->j9->word;
	uint64_t bits = walker->class->instance_size / walker->j9->reference_size - 1;
	uint64_t count = CW_MIN((bits + word_bits - 1) / word_bits, UINT16_MAX);
	cw_slots_section(walker->slots, first, first + count * walker->j9->word, section, NULL);
	add_numbers(walker, first, count, "referenceBits");
}

static struct cw_ptr first_itable(struct cw_ptr class)
{
	return cw_ptr_cast(cw_ptr_follow(class, "iTable"), "J9ITable");
}

/*
 * A table has slots for the methods of its interface, and of all that this extends. An interface keeps the count of
 * its own in place of an instance size (J9INTERFACECLASS_ITABLEMETHODCOUNT in runtime/oti/j9nonbuilder.h).
 */
static uint64_t itable_slots(struct walker *walker, struct cw_ptr interface)
{
	uint64_t count = 0;
	CW_WALK (list, first_itable(interface), "next", NULL, NULL)
		count += count_of(walker, cw_ptr_follow(list.node, "interfaceClass"), "totalInstanceSize");
	return CW_MIN(count, UINT16_MAX);
}

static void add_itable(struct walker *walker, struct cw_ptr table)
{
	struct cw_ptr interface = cw_ptr_follow(table, "interfaceClass");
	const struct cw_class *known = cw_class_at(cw_classes(walker->j9->runtime->model), interface.addr);

	/* Those of an interface only list what it extends. */
	bool has_slots = known && !(walker->class->flags & CW_CLASS_INTERFACE);
	uint64_t count = has_slots ? itable_slots(walker, interface) : 0;
	uint64_t first = cw_ptr_add(table, 1).addr;

	cw_slots_section(walker->slots, table.addr, first + count * walker->j9->word, "iTable",
			 known ? known->name : NULL);
	cw_slots_structure(walker->slots, table);
	add_numbers(walker, first, count, "vTableOffset");
}

static void add_itables(struct walker *walker)
{
	const struct cw_j9 *j9 = walker->j9;
	const struct cw_class *class = walker->class;

	/* All arrays share the first one's. */
	if (class->flags & CW_CLASS_ARRAY && class->addr != cw_ptr_get(j9->vm, "booleanArrayClass", walker->fault))
		return;

	/* The list goes on into the superclass's. */
	uint64_t inherited = 0;
	if (class->super)
		inherited = cw_ptr_get(cw_j9_ptr(j9, "J9Class", class->super->addr), "iTable", walker->fault);
	CW_WALK (list, first_itable(walker->ram), "next", NULL, NULL) {
		if (list.node.addr == inherited || list.count > UINT8_MAX)
			break;
		add_itable(walker, list.node);
	}
}

const struct cw_j9_object_table cw_j9_object_tables[CW_J9_OBJECT_TABLES] = {
	{"callSites", "callSiteCount"},
	{"invokeCache", "invokeCacheCount"},
	{"methodTypes", "methodTypeCount"},
	{"varHandleMethodTypes", "varHandleMethodTypeCount"},
};

static void add_call_tables(struct walker *walker)
{
	add_table(walker, "staticSplitMethodTable", count_of(walker, walker->rom, "staticSplitMethodRefCount"),
		  TO_METHOD, "StaticSplitTable", "method");
	add_table(walker, "specialSplitMethodTable", count_of(walker, walker->rom, "specialSplitMethodRefCount"),
		  TO_METHOD, "SpecialSplitTable", "method");

	for (size_t i = 0; i < CW_J9_OBJECT_TABLES; i++) {
		const struct cw_j9_object_table *table = &cw_j9_object_tables[i];
		bool is_in_use = cw_ptr_has(walker->rom, table->count) ||
				 (cw_ptr_has(walker->ram, table->member) &&
				  cw_ptr_get(walker->ram, table->member, walker->fault));
		if (is_in_use)
			add_table(walker, table->member, count_of(walker, walker->rom, table->count), TO_OBJECT,
				  table->member, "object");
	}
}

void cw_j9_walk_ram_class(const struct cw_j9 *j9, const struct cw_class *class, struct cw_slots *slots,
			  struct cw_fault *fault)
{
	bool is_array = class->flags & CW_CLASS_ARRAY;
	struct walker walker = {
		.j9 = j9,
		.class = class,
		.ram = cw_j9_ptr(j9, is_array ? "J9ArrayClass" : "J9Class", class->addr),
		.rom = cw_j9_ptr(j9, "J9ROMClass", class->description),
		.slots = slots,
		.fault = fault,
	};

	cw_slots_section(slots, class->addr, class->addr + cw_ptr_target_size(walker.ram), "ramHeader", NULL);
	cw_slots_structure(slots, walker.ram);
	add_vtables(&walker);
	add_superclasses(&walker);
	add_itables(&walker);
	if (is_array)
		return;

	add_methods(&walker);
	add_constant_pool(&walker);
	add_statics(&walker);
	add_description(&walker, "instanceDescription", "InstanceDescription");
	if (cw_j9_flag(j9, "J9VM_GC_LEAF_BITS") || cw_ptr_has(walker.ram, "instanceLeafDescription"))
		add_description(&walker, "instanceLeafDescription", "InstanceLeafDescription");
	add_call_tables(&walker);
}

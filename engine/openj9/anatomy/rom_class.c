/* Every slot of a ROM class, but for its methods and its text. */
#include <inttypes.h>

#include "openj9/anatomy/rom_walker.h"

static uint64_t count_of(struct cw_j9_rom_walker *walker, const char *member)
{
	return cw_ptr_count(walker->rom, member, UINT16_MAX, walker->fault);
}

uint64_t cw_j9_rom_block(struct cw_j9_rom_walker *walker, uint64_t addr, const char *name)
{
	if (!addr)
		return 0;

	uint64_t end = cw_j9_block_end(walker->j9, addr, walker->fault);
	uint64_t length = cw_read_uint(walker->j9->dump, addr, 4, walker->fault);
	cw_slots_section(walker->slots, addr, end, name, NULL);
	cw_slots_number(walker->slots, addr, 4, "length");
	cw_slots_bytes(walker->slots, addr + 4, length, CW_SLOT_ROLE_PRIMITIVE, "data");
	return end;
}

static void add_numbers(struct cw_j9_rom_walker *walker, uint64_t first, uint64_t count, unsigned size,
			const char *name)
{
	for (uint64_t i = 0; i < count; i++)
		cw_slots_number(walker->slots, first + i * size, size, name);
}

static void add_class_names(struct cw_j9_rom_walker *walker, uint64_t first, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		cw_j9_rom_string(walker, first + i * CW_J9_SRP_SIZE, "className");
}

static void add_header_name(struct cw_j9_rom_walker *walker, struct cw_ptr header, const char *member)
{
	uint64_t srp = cw_ptr_address(cw_ptr_member(header, member), walker->fault);
	if (srp)
		cw_j9_rom_string(walker, srp, member);
}

static void add_header(struct cw_j9_rom_walker *walker, bool is_array)
{
	static const char *const names[] = {"className", "superclassName", "outerClassName"};
	struct cw_ptr header = is_array ? cw_ptr_cast(walker->rom, "J9ROMArrayClass") : walker->rom;
	cw_slots_section(walker->slots, header.addr, header.addr + cw_ptr_target_size(header), "romHeader", NULL);

	/* These go first, so that they win over the same members as plain pointers. */
	for (size_t i = 0; i < CW_COUNT(names); i++)
		add_header_name(walker, header, names[i]);
	if (cw_ptr_has(header, "nestHost")) /* from Java 11 */
		add_header_name(walker, header, "nestHost");
	cw_slots_structure(walker->slots, header);
}

/* allSlotsInConstantPoolDo. `text` is the entry's value. */
static void add_constant_halves(struct cw_j9_rom_walker *walker, uint64_t entry, enum cw_j9_constant_kind kind,
				const char *text)
{
	struct cw_slots *slots = walker->slots;
	switch (kind) {
	case CW_J9_LONG:
	case CW_J9_DOUBLE:
		cw_slots_number(slots, entry, 8, "value")->value = text;
		return;
	case CW_J9_FIELD:
	case CW_J9_METHOD:
	case CW_J9_INTERFACE_METHOD:
		cw_slots_number(slots, entry, 4, "classRefCPIndex");
		cw_j9_rom_pair(walker, entry + 4, "nameAndSignature");
		return;
	case CW_J9_DYNAMIC:
		cw_j9_rom_pair(walker, entry, "nameAndSignature");
		break;
	case CW_J9_CLASS:
	case CW_J9_STRING:
	case CW_J9_METHOD_TYPE:
		cw_j9_rom_string(walker, entry, "utf8");
		break;
	default:
		cw_slots_number(slots, entry, 4, "value");
	}
	cw_slots_number(slots, entry + 4, 4, "tag");
}

static void add_constant(struct cw_j9_rom_walker *walker, uint64_t index)
{
	struct cw_slots *slots = walker->slots;
	struct cw_j9_constant_type type = cw_j9_constant_type(walker->j9, walker->rom, index, walker->fault);
	struct cw_instruction constant = {0};
	const char *title = NULL;
	if (slots->wants_values) {
		cw_j9_constant(walker->j9, walker->rom, index, &constant, &slots->arena);
		const char *text = cw_failed(&constant.fault) ? "?" : cw_or_empty(constant.constant);
		title = cw_slots_text(slots, "#%" PRIu64 " %s %s", index, type.name, text);
	}

	uint64_t entry = cw_j9_constant_address(walker->rom, index);
	cw_slots_section(slots, entry, entry + CW_J9_CONSTANT_SIZE, "constant", title);
	add_constant_halves(walker, entry, type.kind, constant.constant);
}

static void add_constant_pool(struct cw_j9_rom_walker *walker)
{
	uint64_t count = count_of(walker, "romConstantPoolCount");
	cw_slots_section(walker->slots, cw_j9_constant_address(walker->rom, 0),
			 cw_j9_constant_address(walker->rom, count), "constantPool", NULL);
	for (uint64_t i = 0; i < count && !cw_failed(walker->fault); i++)
		add_constant(walker, i);

	uint64_t shapes = cw_ptr_get(walker->rom, "cpShapeDescription", walker->fault);
	uint64_t words = (count + 3) / 4;
	cw_slots_section(walker->slots, shapes, shapes + 4 * words, "cpShapeDescription", NULL);
	add_numbers(walker, shapes, words, 4, "shapes");
}

/* Returns its end. */
static uint64_t add_field(struct cw_j9_rom_walker *walker, uint64_t addr)
{
	struct cw_j9_rom_field field = cw_j9_rom_field_at(walker->j9, addr, walker->fault);
	cw_slots_section(walker->slots, addr, field.end, "field", cw_j9_rom_inline_pair(walker, addr, " "));
	cw_slots_number(walker->slots, addr + 8, 4, "modifiers");

	if (field.value)
		cw_slots_number(walker->slots, field.value, field.value_size, "initialValue");
	if (field.signature)
		cw_j9_rom_string(walker, field.signature, "genericSignature");
	cw_j9_rom_block(walker, field.annotations, "fieldAnnotation");
	cw_j9_rom_block(walker, field.type_annotations, "fieldTypeAnnotations");
	return field.end;
}

static void add_fields(struct cw_j9_rom_walker *walker)
{
	uint64_t at = cw_ptr_get(walker->rom, "romFields", walker->fault);
	uint64_t count = count_of(walker, "romFieldCount");

	size_t section = cw_slots_open_section(walker->slots, at, "fields");
	for (uint64_t i = 0; i < count && !cw_failed(walker->fault); i++)
		at = add_field(walker, at);
	cw_slots_close_section(walker->slots, section, at);
}

/* A row that one member of the header counts, and another points at. */
struct table {
	const char *count, *first, *section;
	bool holds_names; /* else indexes into the constant pool */
	bool is_optional; /* only some releases, or Java versions, have it */
};

static void add_table(struct cw_j9_rom_walker *walker, const struct table *table)
{
	if (table->is_optional && !cw_ptr_has(walker->rom, table->count) && !cw_ptr_has(walker->rom, table->first))
		return;

	uint64_t count = count_of(walker, table->count);
	uint64_t first = count ? cw_ptr_get(walker->rom, table->first, walker->fault) : 0;
	unsigned size = table->holds_names ? CW_J9_SRP_SIZE : 2;
	cw_slots_section(walker->slots, first, first + count * size, table->section, NULL);
	if (table->holds_names)
		add_class_names(walker, first, count);
	else
		add_numbers(walker, first, count, size, "cpIndex");
}

static void add_tables(struct cw_j9_rom_walker *walker)
{
	static const struct table tables[] = {
		{"interfaceCount", "interfaces", "interfacesSRPs", .holds_names = true},
		{"innerClassCount", "innerClasses", "innerClassesSRPs", .holds_names = true},
		{"enclosedInnerClassCount", "enclosedInnerClasses", "enclosedInnerClassesSRPs", .holds_names = true,
		 .is_optional = true},
		{"nestMemberCount", "nestMembers", "nestMembersSRPs", .holds_names = true, .is_optional = true},
		{"varHandleMethodTypeCount", "varHandleMethodTypeLookupTable", "varHandleMethodTypeLookupTable",
		 .is_optional = true},
		{"staticSplitMethodRefCount", "staticSplitMethodRefIndexes", "staticSplitMethodRefIndexes"},
		{"specialSplitMethodRefCount", "specialSplitMethodRefIndexes", "specialSplitMethodRefIndexes"},
	};
	for (size_t i = 0; i < CW_COUNT(tables); i++)
		add_table(walker, &tables[i]);
}

/* Returns its end. */
static uint64_t add_bootstrap_method(struct cw_j9_rom_walker *walker, uint64_t addr)
{
	uint64_t argument_count = cw_read_uint(walker->j9->dump, addr + 2, 2, walker->fault);
	uint64_t end = addr + 4 + 2 * argument_count;
	cw_slots_section(walker->slots, addr, end, "bootstrapMethod", NULL);
	cw_slots_number(walker->slots, addr, 2, "methodHandleCPIndex");
	cw_slots_number(walker->slots, addr + 2, 2, "argumentCount");
	add_numbers(walker, addr + 4, argument_count, 2, "argumentCPIndex");
	return end;
}

/* allSlotsInCallSiteDataDo: the name and type of each site, then each one's bootstrap method, then those methods. */
static void add_call_sites(struct cw_j9_rom_walker *walker)
{
	uint64_t site_count = count_of(walker, "callSiteCount");
	uint64_t method_count = count_of(walker, "bsmCount");
	uint64_t names = cw_ptr_get(walker->rom, "callSiteData", walker->fault);
	uint64_t indexes = names + site_count * CW_J9_SRP_SIZE;

	size_t section = cw_slots_open_section(walker->slots, names, "callSiteData");
	for (uint64_t i = 0; i < site_count; i++)
		cw_j9_rom_pair(walker, names + i * CW_J9_SRP_SIZE, "callSite");
	add_numbers(walker, indexes, site_count, 2, "bootstrapMethodIndex");

	uint64_t at = indexes + 2 * site_count;
	for (uint64_t i = 0; i < method_count && !cw_failed(walker->fault) && at < walker->slots->tiled_high; i++)
		at = add_bootstrap_method(walker, at);
	cw_slots_close_section(walker->slots, section, at);
}

/* allSlotsInRecordComponentDo. Returns its end. */
static uint64_t add_record_component(struct cw_j9_rom_walker *walker, uint64_t addr)
{
	const struct cw_types *types = walker->j9->types;
	const char *title = cw_j9_rom_inline_pair(walker, addr, " ");
	uint64_t flags = cw_read_uint(walker->j9->dump, addr + 8, 4, walker->fault);
	cw_slots_number(walker->slots, addr + 8, 4, "attributeFlags");

	uint64_t at = addr + 12;
	if (flags & cw_types_constant(types, "J9RecordComponentFlagHasGenericSignature", walker->fault)) {
		cw_j9_rom_string(walker, at, "genericSignature");
		at += CW_J9_SRP_SIZE;
	}
	if (flags & cw_types_constant(types, "J9RecordComponentFlagHasAnnotations", walker->fault))
		at = cw_j9_rom_block(walker, at, "recordComponentAnnotation");
	if (flags & cw_types_constant(types, "J9RecordComponentFlagHasTypeAnnotations", walker->fault))
		at = cw_j9_rom_block(walker, at, "recordComponentTypeAnnotations");

	cw_slots_section(walker->slots, addr, at, "recordComponent", title);
	return at;
}

static void add_record(struct cw_j9_rom_walker *walker, uint64_t addr)
{
	uint16_t count = cw_read_uint(walker->j9->dump, addr, 4, walker->fault);
	size_t section = cw_slots_open_section(walker->slots, addr, "recordComponents");
	cw_slots_number(walker->slots, addr, 4, "count");

	uint64_t at = addr + 4;
	for (unsigned i = 0; i < count && !cw_failed(walker->fault); i++)
		at = add_record_component(walker, at);
	cw_slots_close_section(walker->slots, section, at);
}

static void add_enclosing_method(struct cw_j9_rom_walker *walker, uint64_t addr)
{
	cw_slots_section(walker->slots, addr, addr + 4 + CW_J9_SRP_SIZE, "enclosingObject", NULL);
	cw_slots_number(walker->slots, addr, 4, "classRefCPIndex");
	cw_j9_rom_pair(walker, addr + 4, "nameAndSignature");
}

static void add_permitted_subclasses(struct cw_j9_rom_walker *walker, uint64_t addr)
{
	uint64_t count = (uint16_t)cw_read_uint(walker->j9->dump, addr, 4, walker->fault);
	cw_slots_section(walker->slots, addr, addr + 4 + count * CW_J9_SRP_SIZE, "permittedSubclass", NULL);
	cw_slots_number(walker->slots, addr, 4, "count");
	add_class_names(walker, addr + 4, count);
}

/* allSlotsInOptionalInfoDo */
static const struct optional_part {
	const char *flag, *name;
	enum { TEXT, BLOCK, ENCLOSING_METHOD, RECORD, PERMITTED_SUBCLASSES, NOTHING } target;
} optional_parts[] = {
	{"J9_ROMCLASS_OPTINFO_SOURCE_FILE_NAME", "sourceFileName", TEXT},
	{"J9_ROMCLASS_OPTINFO_GENERIC_SIGNATURE", "genericSignature", TEXT},
	{"J9_ROMCLASS_OPTINFO_SIMPLE_NAME", "simpleName", TEXT},
	{"J9_ROMCLASS_OPTINFO_VERIFY_EXCLUDE", "verifyExclude", NOTHING},
	{"J9_ROMCLASS_OPTINFO_SOURCE_DEBUG_EXTENSION", "sourceDebugExtension", BLOCK},
	{"J9_ROMCLASS_OPTINFO_CLASS_ANNOTATION_INFO", "classAnnotations", BLOCK},
	{"J9_ROMCLASS_OPTINFO_TYPE_ANNOTATION_INFO", "classTypeAnnotations", BLOCK},
	{"J9_ROMCLASS_OPTINFO_ENCLOSING_METHOD", "enclosingMethod", ENCLOSING_METHOD},
	{"J9_ROMCLASS_OPTINFO_RECORD_ATTRIBUTE", "record", RECORD},
	{"J9_ROMCLASS_OPTINFO_PERMITTEDSUBCLASSES_ATTRIBUTE", "permittedSubclasses", PERMITTED_SUBCLASSES},
};

static void add_optional_part(struct cw_j9_rom_walker *walker, const struct optional_part *part, uint64_t slot)
{
	if (part->target == TEXT) {
		cw_j9_rom_string(walker, slot, part->name);
		return;
	}

	uint64_t addr = cw_j9_rom_pointer(walker, slot, part->name, "SRP")->target;
	if (!addr)
		return;
	if (part->target == BLOCK)
		cw_j9_rom_block(walker, addr, part->name);
	else if (part->target == ENCLOSING_METHOD)
		add_enclosing_method(walker, addr);
	else if (part->target == RECORD)
		add_record(walker, addr);
	else if (part->target == PERMITTED_SUBCLASSES)
		add_permitted_subclasses(walker, addr);
}

static void add_optional_info(struct cw_j9_rom_walker *walker)
{
	uint64_t first = cw_ptr_get(walker->rom, "optionalInfo", walker->fault);
	uint64_t unexplained = cw_ptr_get(walker->rom, "optionalFlags", walker->fault);
	uint64_t count = __builtin_popcountll(unexplained);
	cw_slots_section(walker->slots, first, first + count * CW_J9_SRP_SIZE, "optionalInfo", NULL);

	struct cw_fault missing = {0};
	for (const struct optional_part *part = optional_parts; part < optional_parts + CW_COUNT(optional_parts);
	     part++) {
		uint64_t flag = cw_types_constant(walker->j9->types, part->flag, &missing);
		uint64_t slot = cw_j9_optional_slot(walker->rom, flag, walker->fault);
		if (slot)
			add_optional_part(walker, part, slot);
		unexplained &= ~flag;
	}

	/* Older releases rightly lack some flags, but then no class has them. */
	if (unexplained) {
		cw_fail_like(walker->fault, &missing);
		cw_fail(walker->fault, CW_FAULT_UNSUPPORTED, first, "an optional part of a class that is not known");
	}
}

/* The VM's built-in ROM classes lie in two blocks, each with one tail of text (runtime/vm/romclasses.c). */
static void note_built_in_names(struct cw_j9_rom_walker *walker, const struct cw_class *class)
{
	/* That of arrays follows their interfaces. */
	if (class->flags & CW_CLASS_ARRAY) {
		uint64_t interfaces = cw_ptr_get(walker->rom, "interfaces", walker->fault);
		CW_PUSH(&walker->strings, interfaces + count_of(walker, "interfaceCount") * CW_J9_SRP_SIZE);
	}

	/* That of the primitive types follows the last one's header, whose size includes it. */
	uint64_t header_end = cw_ptr_add(walker->rom, 1).addr;
	if (class->flags & CW_CLASS_PRIMITIVE && header_end < walker->slots->tiled_high)
		CW_PUSH(&walker->strings, header_end);
}

/* What agents retransform from: the class file, the ROM class itself, or another's. Returns where the strings end. */
static uint64_t add_intermediate_data(struct cw_j9_rom_walker *walker)
{
	struct cw_slots *slots = walker->slots;
	uint64_t data = cw_ptr_get(walker->rom, "intermediateClassData", walker->fault);
	uint64_t length = cw_ptr_get(walker->rom, "intermediateClassDataLength", walker->fault);
	bool is_a_part = length && data > slots->tiled_low && data + length <= slots->tiled_high;
	if (!is_a_part)
		return slots->tiled_high;

	cw_slots_section(slots, data, data + length, "intermediateClassData", NULL);
	cw_slots_bytes(slots, data, length, CW_SLOT_ROLE_PRIMITIVE, "data");
	return data;
}

static void walker_deinit(struct cw_j9_rom_walker *walker)
{
	CW_VECTOR_DEINIT(&walker->strings);
	CW_VECTOR_DEINIT(&walker->pairs);
}

void cw_j9_walk_rom_class(const struct cw_j9 *j9, const struct cw_class *class, struct cw_slots *slots,
			  struct cw_fault *fault)
{
	bool is_array = class->flags & CW_CLASS_ARRAY;
	struct cw_j9_rom_walker walker = {
		.j9 = j9, .rom = cw_j9_ptr(j9, "J9ROMClass", class->description), .slots = slots, .fault = fault};
	uint64_t size = cw_ptr_get(walker.rom, "romSize", fault);
	if (cw_failed(fault) || !cw_readable(j9->dump, class->description, size, fault))
		return;
	slots->tiled_low = class->description;
	slots->tiled_high = class->description + size;

	add_header(&walker, is_array);
	add_constant_pool(&walker);
	add_fields(&walker);
	add_tables(&walker);
	if (!is_array)
		cw_j9_rom_methods(&walker);
	add_call_sites(&walker);
	add_optional_info(&walker);

	note_built_in_names(&walker, class);
	cw_j9_rom_pair_section(&walker);
	cw_j9_rom_string_section(&walker, add_intermediate_data(&walker));
	walker_deinit(&walker);
}

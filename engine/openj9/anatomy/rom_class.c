/* Every slot of a ROM class but those of its methods. Sections have the names that jdmpview gives them. */
#include "openj9/anatomy/rom_walker.h"

#include <inttypes.h>

#include "base/limits.h"

static struct cw_slot *add_srp(struct cw_j9_rom_walker *walker, uint64_t srp, const char *name, const char *type)
{
	struct cw_slot *slot = cw_slots_add(walker->slots, srp, 4, CW_SLOT_ROLE_POINTER, name);
	slot->type = type;
	slot->target = cw_j9_srp(walker->j9, srp, &slot->fault);
	slot->value = !slot->target		    ? "null"
		      : walker->slots->wants_values ? cw_slots_text(walker->slots, "0x%" PRIx64, slot->target)
						    : NULL;
	cw_fail_like(walker->fault, &slot->fault);
	return slot;
}

static void decode_utf8(struct cw_j9_rom_walker *walker, struct cw_slot *slot, uint64_t addr)
{
	if (!walker->slots->wants_values)
		return;
	if (walker->text_bytes > CW_LIMIT_CLASS_TEXT_BYTES) {
		cw_fail(&slot->fault, CW_FAULT_CORRUPT, walker->rom.addr, "a class with more text than the limit");
		cw_fail_like(walker->fault, &slot->fault);
		return;
	}
	slot->value = cw_j9_utf8(walker->j9, addr, &walker->slots->arena, &slot->fault);
	walker->text_bytes += cw_read_uint(walker->j9->dump, addr, 2, CW_IGNORE_FAULT);
}

const char *cw_j9_rom_string(struct cw_j9_rom_walker *walker, uint64_t srp, const char *name)
{
	struct cw_slot *slot = add_srp(walker, srp, name, "SRP(J9UTF8)");
	if (slot->target) {
		CW_PUSH(&walker->strings, slot->target);
		decode_utf8(walker, slot, slot->target);
	}
	return cw_or_empty(slot->value);
}

const char *cw_j9_rom_inline_pair(struct cw_j9_rom_walker *walker, uint64_t addr, const char *separator)
{
	const char *name = cw_j9_rom_string(walker, addr, "name"),
		   *signature = cw_j9_rom_string(walker, addr + 4, "signature");
	return *name ? cw_slots_text(walker->slots, "%s%s%s", name, separator, signature) : NULL;
}

static void add_pair_pointer(struct cw_j9_rom_walker *walker, uint64_t srp, const char *name)
{
	size_t index = walker->slots->list.count;
	uint64_t pair = add_srp(walker, srp, name, "SRP(J9ROMNameAndSignature)")->target;
	if (!pair)
		return;
	CW_PUSH(&walker->pairs, pair);
	const char *value = cw_j9_rom_inline_pair(walker, pair, ":");
	walker->slots->list.items[index].value = value;
}

uint64_t cw_j9_rom_block(struct cw_j9_rom_walker *walker, uint64_t addr, const char *name)
{
	if (!addr)
		return 0;
	uint64_t end = cw_j9_block_end(walker->j9, addr, walker->fault);
	cw_slots_section(walker->slots, addr, end, name, NULL);
	cw_slots_number(walker->slots, addr, 4, "length");
	cw_slots_bytes(walker->slots, addr + 4, cw_read_uint(walker->j9->dump, addr, 4, walker->fault),
		       CW_SLOT_ROLE_PRIMITIVE, "data");
	return end;
}

static void add_header(struct cw_j9_rom_walker *walker, bool is_array)
{
	struct cw_ptr header = is_array ? cw_ptr_cast(walker->rom, "J9ROMArrayClass") : walker->rom;
	cw_slots_section(walker->slots, header.addr, header.addr + cw_ptr_target_size(header), "romHeader", NULL);
	static const char *const strings[] = {"className", "superclassName", "outerClassName", "nestHost"};
	for (size_t i = 0; i < CW_COUNT(strings); i++)
		if (cw_ptr_has(header, strings[i]))
			cw_j9_rom_string(walker, cw_ptr_member(header, strings[i]).addr, strings[i]);
	cw_slots_structure(walker->slots, header);
}

static void add_constant(struct cw_j9_rom_walker *walker, uint64_t index)
{
	struct cw_slots *slots = walker->slots;
	uint64_t entry = cw_ptr_add(walker->rom, 1).addr + index * CW_J9_CONSTANT_SIZE;
	const char *type = cw_j9_constant_type(walker->j9, walker->rom, index, walker->fault);
	struct cw_instruction constant = {0};
	if (slots->wants_values)
		cw_j9_constant(walker->j9, walker->rom, index, &constant, &slots->arena);
	cw_slots_section(slots, entry, entry + CW_J9_CONSTANT_SIZE, "constant",
			 slots->wants_values
				 ? cw_slots_text(slots, "#%" PRIu64 " %s %s", index, type,
						 cw_failed(&constant.fault) ? "?" : cw_or_empty(constant.constant))
				 : NULL);
	if (strcmp(type, "LONG") == 0 || strcmp(type, "DOUBLE") == 0) {
		cw_slots_number(slots, entry, 8, "value")->value = constant.constant;
	} else if (strcmp(type, "FIELD") == 0 || cw_ends_with(type, "_METHOD")) {
		cw_slots_number(slots, entry, 4, "classRefCPIndex");
		add_pair_pointer(walker, entry + 4, "nameAndSignature");
	} else {
		if (strcmp(type, "CONSTANT_DYNAMIC") == 0)
			add_pair_pointer(walker, entry, "nameAndSignature");
		else if (strcmp(type, "CLASS") == 0 || strcmp(type, "STRING") == 0 ||
			 strcmp(type, "METHOD_TYPE") == 0 || strcmp(type, "ANNOTATION_UTF8") == 0)
			cw_j9_rom_string(walker, entry, "utf8");
		else
			cw_slots_number(slots, entry, 4, "value");
		cw_slots_number(slots, entry + 4, 4, "tag");
	}
}

static void add_row(struct cw_j9_rom_walker *walker, uint64_t first, uint64_t count, unsigned size, const char *section,
		    const char *name)
{
	cw_slots_section(walker->slots, first, first + count * size, section, NULL);
	for (uint64_t i = 0; i < count; i++)
		cw_slots_number(walker->slots, first + i * size, size, name);
}

static void add_constant_pool(struct cw_j9_rom_walker *walker)
{
	uint64_t count = cw_j9_count(walker->rom, "romConstantPoolCount", walker->fault),
		 pool = cw_ptr_add(walker->rom, 1).addr;
	cw_slots_section(walker->slots, pool, pool + count * CW_J9_CONSTANT_SIZE, "constantPool", NULL);
	for (uint64_t i = 0; i < count && !cw_failed(walker->fault); i++)
		add_constant(walker, i);
	add_row(walker, cw_ptr_get(walker->rom, "cpShapeDescription", walker->fault), (count + 3) / 4, 4,
		"cpShapeDescription", "shapes");
}

static void add_fields(struct cw_j9_rom_walker *walker)
{
	uint64_t first = cw_ptr_get(walker->rom, "romFields", walker->fault), at = first;
	size_t section = walker->slots->list.count;
	cw_slots_section(walker->slots, first, first, "fields", NULL);
	for (uint64_t count = cw_j9_count(walker->rom, "romFieldCount", walker->fault);
	     count-- && !cw_failed(walker->fault);) {
		struct cw_j9_rom_field field = cw_j9_rom_field_at(walker->j9, at, walker->fault);
		cw_slots_section(walker->slots, at, field.end, "field", cw_j9_rom_inline_pair(walker, at, " "));
		cw_slots_number(walker->slots, at + 8, 4, "modifiers");
		if (field.value)
			cw_slots_number(walker->slots, field.value, field.value_size, "initialValue");
		if (field.signature)
			cw_j9_rom_string(walker, field.signature, "genericSignature");
		cw_j9_rom_block(walker, field.annotations, "fieldAnnotation");
		cw_j9_rom_block(walker, field.type_annotations, "fieldTypeAnnotations");
		at = field.end;
	}
	walker->slots->list.items[section].high = at;
}

static void add_tables(struct cw_j9_rom_walker *walker)
{
	static const struct {
		const char *count, *table, *section;
		bool holds_names;
	} tables[] = {
		{"interfaceCount", "interfaces", "interfacesSRPs", true},
		{"innerClassCount", "innerClasses", "innerClassesSRPs", true},
		{"enclosedInnerClassCount", "enclosedInnerClasses", "enclosedInnerClassesSRPs", true},
		{"nestMemberCount", "nestMembers", "nestMembersSRPs", true},
		{"varHandleMethodTypeCount", "varHandleMethodTypeLookupTable", "varHandleMethodTypeLookupTable", false},
		{"staticSplitMethodRefCount", "staticSplitMethodRefIndexes", "staticSplitMethodRefIndexes", false},
		{"specialSplitMethodRefCount", "specialSplitMethodRefIndexes", "specialSplitMethodRefIndexes", false},
	};
	for (size_t i = 0; i < CW_COUNT(tables); i++) {
		uint64_t count = cw_j9_count(walker->rom, tables[i].count, walker->fault),
			 first = count ? cw_ptr_get(walker->rom, tables[i].table, walker->fault) : 0;
		if (!tables[i].holds_names) {
			add_row(walker, first, count, 2, tables[i].section, "cpIndex");
			continue;
		}
		cw_slots_section(walker->slots, first, first + 4 * count, tables[i].section, NULL);
		for (uint64_t j = 0; j < count; j++)
			cw_j9_rom_string(walker, first + 4 * j, "className");
	}
}

static void add_call_sites(struct cw_j9_rom_walker *walker)
{
	uint64_t sites = cw_j9_count(walker->rom, "callSiteCount", walker->fault),
		 methods = cw_j9_count(walker->rom, "bsmCount", walker->fault);
	uint64_t first = cw_ptr_get(walker->rom, "callSiteData", walker->fault), at = first + 6 * sites;
	size_t section = walker->slots->list.count;
	cw_slots_section(walker->slots, first, first, "callSiteData", NULL);
	for (uint64_t i = 0; i < sites; i++) {
		add_pair_pointer(walker, first + 4 * i, "callSite");
		cw_slots_number(walker->slots, first + 4 * sites + 2 * i, 2, "bootstrapMethodIndex");
	}
	while (methods-- && !cw_failed(walker->fault) && at < walker->slots->tiled_high) {
		uint64_t arguments = cw_read_uint(walker->j9->dump, at + 2, 2, walker->fault);
		cw_slots_section(walker->slots, at, at + 4 + 2 * arguments, "bootstrapMethod", NULL);
		cw_slots_number(walker->slots, at, 2, "methodHandleCPIndex");
		cw_slots_number(walker->slots, at + 2, 2, "argumentCount");
		for (at += 4; arguments--; at += 2)
			cw_slots_number(walker->slots, at, 2, "argumentCPIndex");
	}
	walker->slots->list.items[section].high = at;
}

static void add_record(struct cw_j9_rom_walker *walker, uint64_t addr)
{
	const struct cw_j9 *j9 = walker->j9;
	uint64_t at = addr + 4;
	size_t section = walker->slots->list.count;
	cw_slots_section(walker->slots, addr, addr, "recordComponents", NULL);
	cw_slots_number(walker->slots, addr, 4, "count");
	for (uint64_t count = (uint16_t)cw_read_uint(j9->dump, addr, 4, walker->fault);
	     count-- && !cw_failed(walker->fault);) {
		uint64_t start = at, flags = cw_read_uint(j9->dump, at + 8, 4, walker->fault);
		const char *title = cw_j9_rom_inline_pair(walker, at, " ");
		cw_slots_number(walker->slots, at + 8, 4, "attributeFlags");
		at += 12;
		if (flags & cw_j9_flag(j9, "J9RecordComponentFlagHasGenericSignature"))
			cw_j9_rom_string(walker, (at += 4) - 4, "genericSignature");
		if (flags & cw_j9_flag(j9, "J9RecordComponentFlagHasAnnotations"))
			at = cw_j9_rom_block(walker, at, "recordComponentAnnotation");
		if (flags & cw_j9_flag(j9, "J9RecordComponentFlagHasTypeAnnotations"))
			at = cw_j9_rom_block(walker, at, "recordComponentTypeAnnotations");
		cw_slots_section(walker->slots, start, at, "recordComponent", title);
	}
	walker->slots->list.items[section].high = at;
}

/* Adds the optional slot, and returns what it points at. */
static uint64_t optional_part(struct cw_j9_rom_walker *walker, const char *flag, const char *name)
{
	uint64_t slot = cw_j9_optional_slot(walker->rom, cw_j9_flag(walker->j9, flag), walker->fault);
	return slot ? add_srp(walker, slot, name, "SRP")->target : 0;
}

static void add_optional_info(struct cw_j9_rom_walker *walker)
{
	static const char *const strings[][2] = {{"J9_ROMCLASS_OPTINFO_SOURCE_FILE_NAME", "sourceFileName"},
						 {"J9_ROMCLASS_OPTINFO_GENERIC_SIGNATURE", "genericSignature"},
						 {"J9_ROMCLASS_OPTINFO_SIMPLE_NAME", "simpleName"}};
	struct cw_slots *slots = walker->slots;
	uint64_t at = cw_ptr_get(walker->rom, "optionalInfo", walker->fault);
	cw_slots_section(
		slots, at,
		at + 4 * (uint64_t)__builtin_popcountll(cw_ptr_get(walker->rom, "optionalFlags", walker->fault)),
		"optionalInfo", NULL);
	for (size_t i = 0; i < CW_COUNT(strings); i++)
		if ((at = cw_j9_optional_slot(walker->rom, cw_j9_flag(walker->j9, strings[i][0]), walker->fault)))
			cw_j9_rom_string(walker, at, strings[i][1]);
	optional_part(walker, "J9_ROMCLASS_OPTINFO_VERIFY_EXCLUDE", "verifyExclude");
	cw_j9_rom_block(walker,
			optional_part(walker, "J9_ROMCLASS_OPTINFO_SOURCE_DEBUG_EXTENSION", "sourceDebugExtension"),
			"sourceDebugExtension");
	cw_j9_rom_block(walker, optional_part(walker, "J9_ROMCLASS_OPTINFO_CLASS_ANNOTATION_INFO", "classAnnotations"),
			"classAnnotations");
	cw_j9_rom_block(walker,
			optional_part(walker, "J9_ROMCLASS_OPTINFO_TYPE_ANNOTATION_INFO", "classTypeAnnotations"),
			"classTypeAnnotations");
	if ((at = optional_part(walker, "J9_ROMCLASS_OPTINFO_ENCLOSING_METHOD", "enclosingMethod"))) {
		cw_slots_section(slots, at, at + 8, "enclosingObject", NULL);
		cw_slots_number(slots, at, 4, "classRefCPIndex");
		add_pair_pointer(walker, at + 4, "nameAndSignature");
	}
	if ((at = optional_part(walker, "J9_ROMCLASS_OPTINFO_RECORD_ATTRIBUTE", "record")))
		add_record(walker, at);
	if ((at = optional_part(walker, "J9_ROMCLASS_OPTINFO_PERMITTEDSUBCLASSES_ATTRIBUTE", "permittedSubclasses"))) {
		uint64_t count = (uint16_t)cw_read_uint(walker->j9->dump, at, 4, walker->fault);
		cw_slots_section(slots, at, at + 4 + 4 * count, "permittedSubclass", NULL);
		cw_slots_number(slots, at, 4, "count");
		while (count--)
			cw_j9_rom_string(walker, at += 4, "className");
	}
}

static bool is_inside(const struct cw_j9_rom_walker *walker, uint64_t addr)
{
	return addr >= walker->slots->tiled_low && addr < walker->slots->tiled_high;
}

static uint64_t add_utf8(struct cw_j9_rom_walker *walker, uint64_t addr)
{
	uint64_t length = cw_read_uint(walker->j9->dump, addr, 2, walker->fault);
	struct cw_slot *slot = cw_slots_add(walker->slots, addr, CW_ALIGN_UP(2 + length, 2), CW_SLOT_ROLE_TEXT,
					    is_inside(walker, addr) ? "utf8" : "shared utf8");
	slot->type = "J9UTF8";
	decode_utf8(walker, slot, addr);
	return slot->high;
}

/* Those inside lie together. Some have no pointer to them, such as the name that a hidden class first had. */
static void add_strings(struct cw_j9_rom_walker *walker, uint64_t limit)
{
	uint64_t low = UINT64_MAX, high = 0;
	CW_SORT_BY_FIRST(&walker->strings);
	CW_EACH (string, &walker->strings) {
		if (string > walker->strings.items && string[-1] == *string)
			continue;
		if (!is_inside(walker, *string)) {
			add_utf8(walker, *string);
			continue;
		}
		while (high && high < *string && !cw_failed(walker->fault))
			high = add_utf8(walker, high);
		low = CW_MIN(low, *string);
		high = add_utf8(walker, *string);
	}
	for (uint64_t length; high && high + 2 <= limit &&
			      (length = cw_read_uint(walker->j9->dump, high, 2, walker->fault)) &&
			      high + 2 + length <= limit;)
		high = add_utf8(walker, high);
	if (high)
		cw_slots_section(walker->slots, low, high, "UTF8", NULL);
}

static void add_pair_section(struct cw_j9_rom_walker *walker)
{
	uint64_t low = UINT64_MAX, high = 0;
	CW_EACH (pair, &walker->pairs) {
		low = is_inside(walker, *pair) ? CW_MIN(low, *pair) : low;
		high = is_inside(walker, *pair) ? CW_MAX(high, *pair + 8) : high;
	}
	if (high)
		cw_slots_section(walker->slots, low, high, "cpNamesAndSignaturesSRPs", NULL);
}

void cw_j9_walk_rom_class(const struct cw_j9 *j9, const struct cw_class *class, struct cw_slots *slots,
			  struct cw_fault *fault)
{
	struct cw_j9_rom_walker walker = {j9, cw_j9_ptr(j9, "J9ROMClass", class->description), slots, fault};
	uint64_t size = cw_ptr_get(walker.rom, "romSize", fault);
	if (cw_failed(fault) || !cw_readable(j9->dump, class->description, size, fault))
		return;
	slots->tiled_low = class->description;
	slots->tiled_high = class->description + size;
	add_header(&walker, class->flags & CW_CLASS_ARRAY);
	add_constant_pool(&walker);
	add_fields(&walker);
	add_tables(&walker);
	/* The ROM classes of all arrays share one tail: their interfaces, and then the name of each. */
	if (class->flags & CW_CLASS_ARRAY)
		CW_PUSH(&walker.strings, cw_ptr_get(walker.rom, "interfaces", fault) +
						 4 * cw_ptr_get(walker.rom, "interfaceCount", fault));
	else
		cw_j9_rom_methods(&walker);
	/* So do those of the primitive types, whose last has all their names after its header. */
	if (class->flags & CW_CLASS_PRIMITIVE && is_inside(&walker, cw_ptr_add(walker.rom, 1).addr))
		CW_PUSH(&walker.strings, cw_ptr_add(walker.rom, 1).addr);
	add_call_sites(&walker);
	add_optional_info(&walker);
	add_pair_section(&walker);
	/* It may be the class file, the ROM class itself, or another class's. */
	uint64_t data = cw_ptr_get(walker.rom, "intermediateClassData", fault),
		 length = cw_ptr_get(walker.rom, "intermediateClassDataLength", fault);
	bool has_data = length && data > class->description && data + length <= slots->tiled_high;
	if (has_data) {
		cw_slots_section(slots, data, data + length, "intermediateClassData", NULL);
		cw_slots_bytes(slots, data, length, CW_SLOT_ROLE_PRIMITIVE, "data");
	}
	add_strings(&walker, has_data ? data : slots->tiled_high);
	CW_VECTOR_DEINIT(&walker.strings);
	CW_VECTOR_DEINIT(&walker.pairs);
}

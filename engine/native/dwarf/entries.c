/* The entries of .debug_info. */
#include "base/bytes.h"
#include "base/limits.h"
#include "native/dwarf/private.h"

uint64_t cw_dwarf_offset(Dwarf_Die entry)
{
	Dwarf_Off offset = 0;

	dwarf_dieoffset(entry, &offset, NULL);
	return offset;
}

Dwarf_Attribute cw_dwarf_attribute(Dwarf_Die entry, unsigned name)
{
	Dwarf_Attribute attribute;

	return entry && dwarf_attr(entry, name, &attribute, NULL) == DW_DLV_OK ? attribute : NULL;
}

void cw_dwarf_release_attribute(Dwarf_Attribute *attribute)
{
	if (*attribute)
		dwarf_dealloc_attribute(*attribute);
}

bool cw_dwarf_has(Dwarf_Die entry, unsigned name)
{
	Dwarf_Bool is_there = false;

	return dwarf_hasattr(entry, name, &is_there, NULL) == DW_DLV_OK && is_there;
}

unsigned cw_dwarf_tag(Dwarf_Die entry)
{
	Dwarf_Half tag = 0;

	dwarf_tag(entry, &tag, NULL);
	return tag;
}

unsigned cw_dwarf_form(Dwarf_Attribute attribute)
{
	Dwarf_Half form = 0;

	dwarf_whatform(attribute, &form, NULL);
	return form;
}

bool cw_dwarf_number(Dwarf_Attribute attribute, uint64_t *number)
{
	unsigned form = cw_dwarf_form(attribute);
	bool is_signed = form == DW_FORM_sdata || form == DW_FORM_implicit_const;
	Dwarf_Unsigned plain = 0;
	Dwarf_Signed with_sign = 0;

	int outcome =
		is_signed ? dwarf_formsdata(attribute, &with_sign, NULL) : dwarf_formudata(attribute, &plain, NULL);
	if (outcome != DW_DLV_OK)
		return false;

	*number = is_signed ? (uint64_t)with_sign : plain;
	return true;
}

/* libdwarf knows the size of a reference into a supplementary file, and where it is, but does not read it. */
static uint64_t read_supplementary_reference(struct cw_dwarf *dwarf, Dwarf_Die entry, Dwarf_Attribute attribute)
{
	unsigned size = cw_dwarf_form(attribute) == DW_FORM_ref_sup4 ? 4 : 8;
	Dwarf_Off at;

	const Elf_Data *raw = cw_dwarf_section(dwarf, ".debug_info", &dwarf->raw_entries);
	if (!raw || dwarf_attr_offset(entry, attribute, &at, NULL) != DW_DLV_OK || at + size > raw->d_size)
		return 0;

	return cw_load((const uint8_t *)raw->d_buf + at, size, cw_dwarf_is_swapped(dwarf)) | CW_IN_SHARED_FILE;
}

/* DWARF 5 (7.3.6) has forms for what lies in a supplementary file; before it, dwz used one of GNU's. */
static uint64_t reference_of(struct cw_dwarf *dwarf, Dwarf_Die entry, Dwarf_Attribute attribute)
{
	unsigned form = cw_dwarf_form(attribute);
	Dwarf_Off offset;

	if (form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8)
		return read_supplementary_reference(dwarf, entry, attribute);
	if (dwarf_global_formref(attribute, &offset, NULL) != DW_DLV_OK)
		return 0;
	return offset | (form == DW_FORM_GNU_ref_alt ? CW_IN_SHARED_FILE : dwarf->offset_mark);
}

uint64_t cw_dwarf_reference(struct cw_dwarf *file, Dwarf_Die entry, unsigned name)
{
	CW_SCOPED_ATTRIBUTE Dwarf_Attribute attribute = cw_dwarf_attribute(entry, name);

	return attribute ? reference_of(file, entry, attribute) : 0;
}

/* For a string in a shared file that is missing, libdwarf would make up a name. */
static const char *text_of(const struct cw_dwarf *dwarf, Dwarf_Attribute attribute)
{
	unsigned form = cw_dwarf_form(attribute);
	bool is_lost = (form == DW_FORM_GNU_strp_alt || form == DW_FORM_strp_sup) && !dwarf->shared;
	char *text;

	return !is_lost && dwarf_formstring(attribute, &text, NULL) == DW_DLV_OK ? text : NULL;
}

/* A global's location is one operation: an address, or an LEB128 index into .debug_addr (DWARF 5, 2.5.1.1). */
static uint64_t address_of(Dwarf_Die entry, Dwarf_Attribute attribute)
{
	Dwarf_Unsigned length;
	Dwarf_Ptr data;

	if (dwarf_formexprloc(attribute, &length, &data, NULL) != DW_DLV_OK || length < 2 ||
	    length > 1 + sizeof(uint64_t))
		return 0;

	const uint8_t *bytes = data;
	unsigned bits = bytes[0] == DW_OP_addr ? 8 : 7;
	uint64_t operand = 0;
	for (size_t i = length - 1; i > 0; i--)
		operand = operand << bits | (bytes[i] & ((1U << bits) - 1));

	Dwarf_Addr address;
	if (bytes[0] == DW_OP_addrx && dwarf_debug_addr_index_to_addr(entry, operand, &address, NULL) == DW_DLV_OK)
		return address;
	return bytes[0] == DW_OP_addr ? operand : 0;
}

static void read_attribute(struct cw_dwarf *dwarf, Dwarf_Die entry, Dwarf_Attribute attribute, struct cw_die *die)
{
	Dwarf_Half name = 0;

	dwarf_whatattr(attribute, &name, NULL);
	switch (name) {
	case DW_AT_name:
		die->name = text_of(dwarf, attribute);
		break;
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		die->linkage_name = text_of(dwarf, attribute);
		break;
	case DW_AT_type:
		die->type = reference_of(dwarf, entry, attribute);
		break;
	case DW_AT_specification:
	case DW_AT_abstract_origin:
	case DW_AT_import:
		die->origin = reference_of(dwarf, entry, attribute);
		break;
	case DW_AT_byte_size:
		cw_dwarf_number(attribute, &die->size);
		break;
	case DW_AT_encoding:
		cw_dwarf_number(attribute, &die->encoding);
		break;
	case DW_AT_count:
		cw_dwarf_number(attribute, &die->count);
		break;
	case DW_AT_upper_bound:
		if (cw_dwarf_number(attribute, &die->count))
			die->count++;
		break;
	case DW_AT_data_member_location:
		die->is_computed = !cw_dwarf_number(attribute, &die->member_offset);
		break;
	case DW_AT_bit_size:
		cw_dwarf_number(attribute, &die->bit_size);
		break;
	case DW_AT_data_bit_offset:
		cw_dwarf_number(attribute, &die->bit_offset);
		break;
	case DW_AT_bit_offset:
		die->has_old_bit_offset = cw_dwarf_number(attribute, &die->old_bit_offset);
		break;
	case DW_AT_const_value:
		die->has_value = cw_dwarf_number(attribute, (uint64_t *)&die->value);
		break;
	case DW_AT_location:
		die->address = address_of(entry, attribute);
		break;
	case DW_AT_call_file:
		cw_dwarf_number(attribute, &die->call_file);
		break;
	case DW_AT_call_line:
		cw_dwarf_number(attribute, &die->call_line);
		break;
	case DW_AT_decl_line:
		cw_dwarf_number(attribute, &die->line);
		break;
	case DW_AT_artificial:
		die->is_artificial = true;
		break;
	case DW_AT_declaration:
		die->is_declaration = true;
		break;
	default:
		break;
	}
}

void cw_dwarf_read_entry(struct cw_dwarf *dwarf, Dwarf_Die entry, struct cw_die *die)
{
	Dwarf_Attribute *attributes;
	Dwarf_Signed count;

	*die = (struct cw_die){.offset = cw_dwarf_offset(entry) | dwarf->offset_mark, .tag = cw_dwarf_tag(entry)};

	/* C++'s `using` declarations are many, and define nothing. */
	if (die->tag == DW_TAG_imported_declaration || dwarf_attrlist(entry, &attributes, &count, NULL) != DW_DLV_OK)
		return;

	for (Dwarf_Signed i = 0; i < count; i++) {
		read_attribute(dwarf, entry, attributes[i], die);
		dwarf_dealloc_attribute(attributes[i]);
	}
	dwarf_dealloc(dwarf->debug, attributes, DW_DLA_LIST);
}

struct cw_dwarf *cw_dwarf_file_holding(struct cw_dwarf *dwarf, uint64_t offset)
{
	return offset & CW_IN_SHARED_FILE ? dwarf->shared : dwarf;
}

Dwarf_Die cw_dwarf_die_at(struct cw_dwarf *dwarf, uint64_t offset)
{
	struct cw_dwarf *file = cw_dwarf_file_holding(dwarf, offset);
	Dwarf_Die entry;

	if (!file || !offset)
		return NULL;
	return dwarf_offdie_b(file->debug, offset & ~CW_IN_SHARED_FILE, true, &entry, NULL) == DW_DLV_OK ? entry : NULL;
}

Dwarf_Die cw_dwarf_first_child(Dwarf_Die parent)
{
	Dwarf_Die child;

	return parent && dwarf_child(parent, &child, NULL) == DW_DLV_OK ? child : NULL;
}

/* With no entry, the first of the unit whose header was read last. */
static Dwarf_Die sibling_of(struct cw_dwarf *dwarf, Dwarf_Die entry)
{
	Dwarf_Die sibling;

	return dwarf_siblingof_b(dwarf->debug, entry, true, &sibling, NULL) == DW_DLV_OK ? sibling : NULL;
}

Dwarf_Die cw_dwarf_step(struct cw_dwarf *dwarf, Dwarf_Die entry)
{
	Dwarf_Die sibling = sibling_of(dwarf, entry);

	dwarf_dealloc_die(entry);
	return sibling;
}

void cw_dwarf_release(Dwarf_Die *entry)
{
	if (*entry)
		dwarf_dealloc_die(*entry);
}

bool cw_dwarf_entry(struct cw_dwarf *dwarf, uint64_t offset, struct cw_die *die)
{
	CW_SCOPED_DIE Dwarf_Die entry = cw_dwarf_die_at(dwarf, offset);

	if (entry)
		cw_dwarf_read_entry(cw_dwarf_file_holding(dwarf, offset), entry, die);
	return entry;
}

static void visit_children(struct cw_dwarf *file, Dwarf_Die parent, unsigned depth, cw_die_visit *visit, void *context)
{
	if (depth >= CW_LIMIT_TYPE_DEPTH)
		return;

	for (Dwarf_Die child = cw_dwarf_first_child(parent); child; child = cw_dwarf_step(file, child)) {
		struct cw_die die;

		if (cw_dwarf_tag(child) == DW_TAG_subprogram)
			continue;

		cw_dwarf_read_entry(file, child, &die);
		if (visit(context, &die, depth))
			visit_children(file, child, depth + 1, visit, context);
	}
}

void cw_dwarf_children(struct cw_dwarf *dwarf, uint64_t offset, cw_die_visit *visit, void *context)
{
	CW_SCOPED_DIE Dwarf_Die parent = cw_dwarf_die_at(dwarf, offset);

	visit_children(cw_dwarf_file_holding(dwarf, offset), parent, 0, visit, context);
}

static bool enter_next_unit(struct cw_dwarf *dwarf)
{
	Dwarf_Unsigned length, type_offset, next;
	Dwarf_Half version, address_size, offset_size, extension_size, kind;
	Dwarf_Off abbreviations;
	Dwarf_Sig8 signature;

	return dwarf_next_cu_header_d(dwarf->debug, true, &length, &version, &abbreviations, &address_size,
				      &offset_size, &extension_size, &signature, &type_offset, &next, &kind,
				      NULL) == DW_DLV_OK;
}

const cw_addresses *cw_dwarf_units(struct cw_dwarf *dwarf)
{
	if (dwarf->units.count)
		return &dwarf->units;

	while (enter_next_unit(dwarf)) {
		CW_SCOPED_DIE Dwarf_Die unit = sibling_of(dwarf, NULL);
		Dwarf_Off offset;

		if (unit && dwarf_dieoffset(unit, &offset, NULL) == DW_DLV_OK)
			CW_PUSH(&dwarf->units, offset);
	}
	return &dwarf->units;
}

/* The shared file serves other programs too, whose names may clash, so only the units that are imported count. */
struct walk {
	cw_die_visit *visit;
	void *context;
	cw_addresses imported;
	struct cw_table is_imported;
};

static void walk_deinit(struct walk *walk)
{
	CW_VECTOR_DEINIT(&walk->imported);
	cw_table_deinit(&walk->is_imported);
}

static bool visit_or_import(void *context, const struct cw_die *die, unsigned depth)
{
	struct walk *walk = context;

	if (die->tag != DW_TAG_imported_unit)
		return walk->visit(walk->context, die, depth);

	if (die->origin & CW_IN_SHARED_FILE && cw_table_visit(&walk->is_imported, die->origin))
		CW_PUSH(&walk->imported, die->origin);
	return false;
}

bool cw_dwarf_walk(struct cw_dwarf *dwarf, cw_die_visit *visit, void *context, struct cw_job *job)
{
	CW_SCOPED(walk_deinit) struct walk walk = {.visit = visit, .context = context};
	const cw_addresses *units = cw_dwarf_units(dwarf);

	cw_job_stage(job, "indexing DWARF", units->count);
	for (size_t i = 0; i < units->count && !cw_job_cancelled(job); i++) {
		cw_dwarf_children(dwarf, units->items[i], visit_or_import, &walk);
		cw_job_advance(job, 1);
	}

	/* These may import more. */
	for (size_t i = 0; i < walk.imported.count && !cw_job_cancelled(job); i++)
		cw_dwarf_children(dwarf, walk.imported.items[i], visit_or_import, &walk);
	return !cw_job_cancelled(job);
}

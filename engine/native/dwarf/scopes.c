/* From an instruction to the unit, the function, the inlined calls and the blocks that hold it. */
#include "native/dwarf/private.h"

/* The search for one instruction, within one unit. */
struct locator {
	struct cw_dwarf *dwarf;
	uint64_t pc;
	Dwarf_Addr base;     /* of the unit's range lists */
	cw_addresses scopes; /* outermost first */
	bool is_thorough;    /* also look inside classes and other functions */
};

static void locator_deinit(struct locator *locator)
{
	CW_VECTOR_DEINIT(&locator->scopes);
}

static bool is_between(const struct locator *locator, uint64_t low, uint64_t high)
{
	return locator->pc >= low && locator->pc < high;
}

/* .debug_ranges (DWARF 4, 2.17.3). */
static bool is_in_old_ranges(const struct locator *locator, Dwarf_Die entry, Dwarf_Off offset)
{
	Dwarf_Debug debug = locator->dwarf->debug;
	Dwarf_Ranges *ranges;
	Dwarf_Signed count;

	if (dwarf_get_ranges_b(debug, offset, entry, &(Dwarf_Off){0}, &ranges, &count, &(Dwarf_Unsigned){0}, NULL) !=
	    DW_DLV_OK)
		return false;

	Dwarf_Addr base = locator->base;
	bool is_inside = false;
	for (const Dwarf_Ranges *range = ranges; range < ranges + count && !is_inside; range++) {
		if (range->dwr_type == DW_RANGES_ADDRESS_SELECTION)
			base = range->dwr_addr2;
		else
			is_inside = is_between(locator, base + range->dwr_addr1, base + range->dwr_addr2);
	}

	dwarf_dealloc_ranges(debug, ranges, count);
	return is_inside;
}

/* .debug_rnglists (DWARF 5, 2.17.3). `which` is an offset or an index, as the attribute's form says. */
static bool is_in_range_list(const struct locator *locator, Dwarf_Attribute attribute, uint64_t which)
{
	Dwarf_Rnglists_Head head;
	Dwarf_Unsigned count;

	if (dwarf_rnglists_get_rle_head(attribute, cw_dwarf_form(attribute), which, &head, &count, &(Dwarf_Unsigned){0},
					NULL) != DW_DLV_OK)
		return false;

	Dwarf_Addr base = locator->base;
	bool is_inside = false;
	for (Dwarf_Unsigned i = 0; i < count && !is_inside; i++) {
		Dwarf_Unsigned first, second, low, high;
		Dwarf_Bool lacks_addresses = false;
		unsigned length, kind;
		int outcome = dwarf_get_rnglists_entry_fields_a(head, i, &length, &kind, &first, &second,
								&lacks_addresses, &low, &high, NULL);

		if (outcome != DW_DLV_OK || lacks_addresses)
			break;

		if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx)
			base = low;
		else if (kind == DW_RLE_offset_pair)
			is_inside = is_between(locator, base + first, base + second);
		else if (kind != DW_RLE_end_of_list)
			is_inside = is_between(locator, low, high);
	}

	dwarf_dealloc_rnglists_head(head);
	return is_inside;
}

/* DW_AT_high_pc is an address, or else a size (DWARF 5, 2.17.2). */
bool cw_dwarf_single_range(Dwarf_Die entry, uint64_t *low, uint64_t *high)
{
	Dwarf_Addr start, end;
	Dwarf_Half form;
	enum Dwarf_Form_Class class;

	if (dwarf_lowpc(entry, &start, NULL) != DW_DLV_OK ||
	    dwarf_highpc_b(entry, &end, &form, &class, NULL) != DW_DLV_OK)
		return false;

	*low = start;
	*high = class == DW_FORM_CLASS_CONSTANT ? start + end : end;
	return true;
}

/* A function that the linker left out keeps its entry, at address 0. */
static bool is_in_single_range(const struct locator *locator, Dwarf_Die entry)
{
	uint64_t low, high;

	return cw_dwarf_single_range(entry, &low, &high) && low && is_between(locator, low, high);
}

uint64_t cw_dwarf_list_of(Dwarf_Attribute attribute)
{
	Dwarf_Off offset;
	uint64_t index = 0;

	if (cw_dwarf_form(attribute) == DW_FORM_sec_offset)
		return dwarf_global_formref(attribute, &offset, NULL) == DW_DLV_OK ? offset : 0;

	cw_dwarf_number(attribute, &index);
	return index;
}

static bool holds_pc(const struct locator *locator, Dwarf_Die entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Half version = 0, offset_size;

	if (dwarf_attr(entry, DW_AT_ranges, &attribute, NULL) != DW_DLV_OK)
		return is_in_single_range(locator, entry);

	uint64_t which = cw_dwarf_list_of(attribute);
	dwarf_get_version_of_die(entry, &version, &offset_size);
	bool is_inside =
		version < 5 ? is_in_old_ranges(locator, entry, which) : is_in_range_list(locator, attribute, which);

	dwarf_dealloc_attribute(attribute);
	return is_inside;
}

static Dwarf_Die enter_unit(struct locator *locator, uint64_t offset)
{
	Dwarf_Die unit = cw_dwarf_die_at(locator->dwarf, offset);

	if (!unit || dwarf_lowpc(unit, &locator->base, NULL) != DW_DLV_OK)
		locator->base = 0;
	return unit;
}

/* By .debug_aranges; 0 if that does not say. */
static uint64_t listed_unit(struct cw_dwarf *dwarf, uint64_t pc)
{
	Dwarf_Arange range;
	Dwarf_Off offset;

	if (!dwarf->are_ranges_loaded)
		dwarf_get_aranges(dwarf->debug, &dwarf->ranges, &dwarf->range_count, NULL);
	dwarf->are_ranges_loaded = true;

	if (!dwarf->ranges || dwarf_get_arange(dwarf->ranges, dwarf->range_count, pc, &range, NULL) != DW_DLV_OK)
		return 0;
	return dwarf_get_cu_die_offset(range, &offset, NULL) == DW_DLV_OK ? offset : 0;
}

static Dwarf_Die unit_holding(struct locator *locator)
{
	uint64_t listed = listed_unit(locator->dwarf, locator->pc);

	if (listed)
		return enter_unit(locator, listed);

	/* Clang leaves its units out of that table. */
	const cw_addresses *units = cw_dwarf_units(locator->dwarf);
	CW_EACH (offset, units) {
		Dwarf_Die unit = enter_unit(locator, *offset);

		if (unit && holds_pc(locator, unit))
			return unit;
		cw_dwarf_release(&unit);
	}
	return NULL;
}

static bool may_hide_functions(unsigned tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* True once the code that holds the instruction has been found. */
static bool find_scopes(struct locator *locator, Dwarf_Die parent, unsigned depth)
{
	CW_SCOPED_DIE Dwarf_Die child = depth < CW_DEEPEST_SCOPE ? cw_dwarf_first_child(parent) : NULL;

	for (; child; child = cw_dwarf_step(locator->dwarf, child)) {
		unsigned tag = cw_dwarf_tag(child);
		bool has_code = locator->scopes.count ? tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block
						      : tag == DW_TAG_subprogram;

		if (has_code && holds_pc(locator, child)) {
			CW_PUSH(&locator->scopes, cw_dwarf_offset(child));
			find_scopes(locator, child, depth + 1);
			return true;
		}

		bool may_be_inside = tag == DW_TAG_namespace || (locator->is_thorough && may_hide_functions(tag));
		if (!locator->scopes.count && may_be_inside && find_scopes(locator, child, depth + 1))
			return true;
	}
	return false;
}

const struct cw_scopes *cw_dwarf_scopes(struct cw_dwarf *dwarf, uint64_t pc)
{
	struct cw_scopes *scopes = cw_table_get(&dwarf->scopes, pc + 1);

	if (scopes)
		return scopes;

	CW_SCOPED(locator_deinit) struct locator locator = {.dwarf = dwarf, .pc = pc};
	CW_SCOPED_DIE Dwarf_Die unit = unit_holding(&locator);

	/* gcc puts a lambda, or a method of a local class, inside the function that defines it. */
	if (!find_scopes(&locator, unit, 0)) {
		locator.is_thorough = true;
		find_scopes(&locator, unit, 0);
	}

	scopes = cw_arena_alloc(&dwarf->arena, 1, sizeof *scopes);
	*scopes = (struct cw_scopes){
		.unit = unit ? cw_dwarf_offset(unit) : 0,
		.entries = cw_arena_clone(&dwarf->arena, locator.scopes.items, locator.scopes.count, sizeof(uint64_t)),
		.count = locator.scopes.count,
	};
	cw_table_put(&dwarf->scopes, pc + 1, scopes);
	return scopes;
}

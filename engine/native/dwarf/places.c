/* From an instruction to its file and line, and to the calls that were inlined there. */
#include "native/dwarf/private.h"

struct inlined_call {
	const char *callee;
	uint64_t file, line;
};

/* The search for one instruction, within one unit. */
struct locator {
	struct cw_dwarf *dwarf;
	uint64_t pc;
	Dwarf_Addr base;		      /* of the unit's range lists */
	CW_VECTOR(struct inlined_call) calls; /* outermost first */
};

static void locator_deinit(struct locator *locator)
{
	CW_VECTOR_DEINIT(&locator->calls);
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
static bool is_in_single_range(const struct locator *locator, Dwarf_Die entry)
{
	Dwarf_Addr low, high;
	Dwarf_Half form;
	enum Dwarf_Form_Class class;

	if (dwarf_lowpc(entry, &low, NULL) != DW_DLV_OK ||
	    dwarf_highpc_b(entry, &high, &form, &class, NULL) != DW_DLV_OK)
		return false;
	return is_between(locator, low, class == DW_FORM_CLASS_CONSTANT ? low + high : high);
}

static uint64_t range_list_of(Dwarf_Attribute attribute)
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

	uint64_t which = range_list_of(attribute);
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

/* The name is on the abstract copy of the function, or on the declaration of that. */
static void add_call(struct locator *locator, Dwarf_Die entry)
{
	enum { MOST_ORIGINS = 4 };
	struct cw_die die;

	cw_dwarf_read_entry(locator->dwarf, entry, &die);
	struct inlined_call call = {.callee = "an inlined function", .file = die.call_file, .line = die.call_line};

	for (int i = 0; i < MOST_ORIGINS && !die.linkage_name; i++) {
		if (!cw_dwarf_entry(locator->dwarf, die.origin, &die))
			break;
		if (die.linkage_name || die.name)
			call.callee = die.linkage_name ? die.linkage_name : die.name;
	}
	CW_PUSH(&locator->calls, call);
}

/* True once the code that holds the instruction has been found. */
static bool find_calls(struct locator *locator, Dwarf_Die parent, unsigned depth)
{
	enum { DEEPEST = 512 };
	CW_SCOPED_DIE Dwarf_Die child = depth < DEEPEST ? cw_dwarf_first_child(parent) : NULL;

	for (; child; child = cw_dwarf_step(locator->dwarf, child)) {
		unsigned tag = cw_dwarf_tag(child);
		bool has_code =
			tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block;

		if (has_code && holds_pc(locator, child)) {
			if (tag == DW_TAG_inlined_subroutine)
				add_call(locator, child);
			find_calls(locator, child, depth + 1);
			return true;
		}
		if (tag == DW_TAG_namespace && find_calls(locator, child, depth + 1))
			return true;
	}
	return false;
}

/* A row covers the addresses up to the next (DWARF 5, 6.2). Of several for one address, the last statement counts. */
static Dwarf_Line line_holding(Dwarf_Line *lines, Dwarf_Signed count, uint64_t pc)
{
	Dwarf_Line current = NULL;
	Dwarf_Addr start = 0;

	for (Dwarf_Signed i = 0; i < count; i++) {
		Dwarf_Addr addr = 0;
		Dwarf_Bool ends_sequence = false, is_statement = false;

		dwarf_lineaddr(lines[i], &addr, NULL);
		dwarf_lineendsequence(lines[i], &ends_sequence, NULL);
		dwarf_linebeginstatement(lines[i], &is_statement, NULL);
		if (current && start <= pc && pc < addr)
			return current;

		if (ends_sequence)
			current = NULL;
		else if (is_statement || !current || addr != start)
			current = lines[i];
		start = addr;
	}
	return NULL;
}

static int line_or_unknown(uint64_t number)
{
	return number ? (int)number : -1;
}

static void place_instruction(const struct locator *locator, Dwarf_Line_Context table, struct cw_source_place *place)
{
	struct cw_dwarf *dwarf = locator->dwarf;
	Dwarf_Line *lines = NULL;
	Dwarf_Signed count = 0;
	Dwarf_Unsigned number;
	char *path;

	dwarf_srclines_from_linecontext(table, &lines, &count, NULL);
	Dwarf_Line line = line_holding(lines, count, locator->pc);
	if (!line || dwarf_lineno(line, &number, NULL) != DW_DLV_OK || dwarf_linesrc(line, &path, NULL) != DW_DLV_OK)
		return;

	place->file = cw_arena_copy(&dwarf->arena, cw_base_name(path));
	place->line = line_or_unknown(number);
	dwarf_dealloc(dwarf->debug, path, DW_DLA_STRING);
}

/* Each place but the first is where the function before it was called. */
static void place_calls(const struct locator *locator, Dwarf_Die unit, unsigned first_file,
			struct cw_source_place *places)
{
	struct cw_dwarf *dwarf = locator->dwarf;
	char **paths;
	Dwarf_Signed path_count;

	if (!locator->calls.count || dwarf_srcfiles(unit, &paths, &path_count, NULL) != DW_DLV_OK)
		return;

	for (size_t i = 0; i < locator->calls.count; i++) {
		const struct inlined_call *call = &locator->calls.items[i];
		struct cw_source_place *place = &places[locator->calls.count - i];
		uint64_t index = call->file - first_file;

		if (index < (uint64_t)path_count)
			place->file = cw_arena_copy(&dwarf->arena, cw_base_name(paths[index]));
		place->line = line_or_unknown(call->line);
	}

	for (Dwarf_Signed i = 0; i < path_count; i++)
		dwarf_dealloc(dwarf->debug, paths[i], DW_DLA_STRING);
	dwarf_dealloc(dwarf->debug, paths, DW_DLA_LIST);
}

static void add_files_and_lines(const struct locator *locator, Dwarf_Die unit, struct cw_source_place *places)
{
	Dwarf_Unsigned version;
	Dwarf_Small table_count;
	Dwarf_Line_Context table;

	if (dwarf_srclines_b(unit, &version, &table_count, &table, NULL) != DW_DLV_OK)
		return;
	place_instruction(locator, table, places);
	dwarf_srclines_dealloc_b(table);

	/* Files count from 0 since DWARF 5 (6.2.4). */
	place_calls(locator, unit, version < 5 ? 1 : 0, places);
}

const struct cw_source_place *cw_dwarf_places(struct cw_dwarf *dwarf, uint64_t pc)
{
	struct cw_source_place *places = cw_table_get(&dwarf->places, pc + 1);

	if (places)
		return places;

	CW_SCOPED(locator_deinit) struct locator locator = {.dwarf = dwarf, .pc = pc};
	CW_SCOPED_DIE Dwarf_Die unit = unit_holding(&locator);
	find_calls(&locator, unit, 0);

	size_t count = locator.calls.count;
	places = cw_arena_alloc(&dwarf->arena, count + 1, sizeof *places);
	for (size_t i = 0; i < count; i++)
		places[i] = (struct cw_source_place){.inlined = locator.calls.items[count - 1 - i].callee, .line = -1};
	places[count].line = -1;
	if (unit)
		add_files_and_lines(&locator, unit, places);

	cw_table_put(&dwarf->places, pc + 1, places);
	return places;
}

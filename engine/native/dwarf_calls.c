/* Builds against libdwarf 20210528 and against the API of 0.9 and later. */
#include "native/dwarf_calls.h"

#include <dwarf.h>
#include <fcntl.h>
#include <libdwarf.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/limits.h"
#include "base/table.h"

struct cw_dwarf {
	int descriptor;
	Dwarf_Debug debug;
	Dwarf_Cie *cies;
	Dwarf_Fde *fdes;
	Dwarf_Arange *ranges;
	Dwarf_Signed cie_count, fde_count, range_count;
	bool tried_frames, tried_ranges;
	cw_addresses units;	/* filled when first needed */
	struct cw_table places; /* by pc: deep stacks and many threads ask for the same few */
	struct cw_arena arena;
};

/* With a handler in place, a failing call returns its status; without one, libdwarf aborts. */
static void ignore_error(Dwarf_Error error, Dwarf_Ptr dwarf)
{
	dwarf_dealloc_error(((struct cw_dwarf *)dwarf)->debug, error);
}

#ifdef DW_LIBDWARF_VERSION_MAJOR
#define OPEN_ARGUMENTS DW_GROUPNUMBER_ANY
#define finish(debug) dwarf_finish(debug)
#define free_frames dwarf_dealloc_fde_cie_list
#define free_ranges dwarf_dealloc_ranges
#define rule_of_register dwarf_get_fde_info_for_reg3_c
#define rule_of_frame dwarf_get_fde_info_for_cfa_reg3_c
typedef Dwarf_Unsigned rule_number;
typedef Dwarf_Block rule_block;
#else
#define OPEN_ARGUMENTS DW_DLC_READ, DW_GROUPNUMBER_ANY
#define finish(debug) dwarf_finish(debug, NULL)
#define free_frames dwarf_fde_cie_list_dealloc
#define free_ranges dwarf_ranges_dealloc
#define rule_of_register dwarf_get_fde_info_for_reg3_b
#define rule_of_frame dwarf_get_fde_info_for_cfa_reg3_b
typedef Dwarf_Signed rule_number;
typedef Dwarf_Ptr rule_block;
#endif

struct cw_dwarf *cw_dwarf_open(const char *path)
{
	int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (descriptor < 0)
		return NULL;
	struct cw_dwarf *dwarf = cw_alloc(1, sizeof *dwarf);
	Dwarf_Error error = NULL;
	dwarf->descriptor = descriptor;
	if (dwarf_init_b(descriptor, OPEN_ARGUMENTS, ignore_error, dwarf, &dwarf->debug, &error) == DW_DLV_OK)
		return dwarf;
	if (error)
		dwarf_dealloc_error(NULL, error);
	close(descriptor);
	free(dwarf);
	return NULL;
}

void cw_dwarf_close(struct cw_dwarf *dwarf)
{
	if (!dwarf)
		return;
	if (dwarf->fdes)
		free_frames(dwarf->debug, dwarf->cies, dwarf->cie_count, dwarf->fdes, dwarf->fde_count);
	finish(dwarf->debug);
	CW_VECTOR_DEINIT(&dwarf->units);
	cw_table_deinit(&dwarf->places);
	cw_arena_deinit(&dwarf->arena);
	close(dwarf->descriptor);
	free(dwarf);
}

static bool number_of(Dwarf_Attribute attribute, uint64_t *number)
{
	Dwarf_Half form = 0;
	Dwarf_Unsigned plain;
	Dwarf_Signed with_sign;
	dwarf_whatform(attribute, &form, NULL);
	if (form == DW_FORM_sdata || form == DW_FORM_implicit_const)
		return dwarf_formsdata(attribute, &with_sign, NULL) == DW_DLV_OK && (*number = with_sign, true);
	return dwarf_formudata(attribute, &plain, NULL) == DW_DLV_OK && (*number = plain, true);
}

static uint64_t reference_of(Dwarf_Attribute attribute)
{
	Dwarf_Off offset;
	Dwarf_Half form = 0;
	/* An offset into dwz's shared file would name some other entry here. */
	dwarf_whatform(attribute, &form, NULL);
	return form != DW_FORM_GNU_ref_alt && dwarf_global_formref(attribute, &offset, NULL) == DW_DLV_OK ? offset : 0;
}

static const char *text_of(Dwarf_Attribute attribute)
{
	char *text;
	return dwarf_formstring(attribute, &text, NULL) == DW_DLV_OK ? text : NULL;
}

static uint64_t address_of(Dwarf_Die entry, Dwarf_Attribute attribute)
{
	Dwarf_Unsigned length;
	Dwarf_Ptr data;
	Dwarf_Addr address = 0;
	if (dwarf_formexprloc(attribute, &length, &data, NULL) != DW_DLV_OK || length < 2 || length > 9)
		return 0;
	const uint8_t *bytes = data;
	for (size_t i = 1; i < length; i++)
		address |= bytes[0] == DW_OP_addr ? (uint64_t)bytes[i] << 8 * (i - 1)
						  : (uint64_t)(bytes[i] & 0x7f) << 7 * (i - 1);
	if (bytes[0] == DW_OP_addrx && dwarf_debug_addr_index_to_addr(entry, address, &address, NULL) == DW_DLV_OK)
		return address;
	return bytes[0] == DW_OP_addr ? address : 0;
}

static void read_attribute(Dwarf_Die entry, Dwarf_Attribute attribute, struct cw_die *die)
{
	Dwarf_Half name = 0;
	dwarf_whatattr(attribute, &name, NULL);
	switch (name) {
	case DW_AT_name:
		die->name = text_of(attribute);
		break;
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		die->linkage_name = text_of(attribute);
		break;
	case DW_AT_type:
		die->type = reference_of(attribute);
		break;
	case DW_AT_specification:
	case DW_AT_abstract_origin:
		die->origin = reference_of(attribute);
		break;
	case DW_AT_byte_size:
		number_of(attribute, &die->size);
		break;
	case DW_AT_encoding:
		number_of(attribute, &die->encoding);
		break;
	case DW_AT_count:
	case DW_AT_upper_bound:
		die->count = number_of(attribute, &die->count) ? die->count + (name == DW_AT_upper_bound) : 0;
		break;
	case DW_AT_data_member_location:
		die->is_computed = !number_of(attribute, &die->member_offset);
		break;
	case DW_AT_bit_size:
		number_of(attribute, &die->bit_size);
		break;
	case DW_AT_data_bit_offset:
		number_of(attribute, &die->bit_offset);
		break;
	case DW_AT_bit_offset:
		die->has_old_bit_offset = number_of(attribute, &die->old_bit_offset);
		break;
	case DW_AT_const_value:
		die->has_value = number_of(attribute, (uint64_t *)&die->value);
		break;
	case DW_AT_location:
		die->address = address_of(entry, attribute);
		break;
	case DW_AT_call_file:
		number_of(attribute, &die->call_file);
		break;
	case DW_AT_call_line:
		number_of(attribute, &die->call_line);
		break;
	case DW_AT_declaration:
		die->is_declaration = true;
		break;
	default:
		break;
	}
}

static void read_entry(struct cw_dwarf *dwarf, Dwarf_Die entry, struct cw_die *die)
{
	Dwarf_Half tag = 0;
	Dwarf_Off offset = 0;
	Dwarf_Attribute *attributes;
	Dwarf_Signed count;
	dwarf_tag(entry, &tag, NULL);
	dwarf_dieoffset(entry, &offset, NULL);
	*die = (struct cw_die){.offset = offset, .tag = tag};
	if (tag == DW_TAG_imported_declaration || dwarf_attrlist(entry, &attributes, &count, NULL) != DW_DLV_OK)
		return;
	for (Dwarf_Signed i = 0; i < count; i++) {
		read_attribute(entry, attributes[i], die);
		dwarf_dealloc_attribute(attributes[i]);
	}
	dwarf_dealloc(dwarf->debug, attributes, DW_DLA_LIST);
}

static Dwarf_Die entry_at(struct cw_dwarf *dwarf, uint64_t offset)
{
	Dwarf_Die entry;
	return offset && dwarf_offdie_b(dwarf->debug, offset, true, &entry, NULL) == DW_DLV_OK ? entry : NULL;
}

bool cw_dwarf_entry(struct cw_dwarf *dwarf, uint64_t offset, struct cw_die *die)
{
	Dwarf_Die entry = entry_at(dwarf, offset);
	if (!entry)
		return false;
	read_entry(dwarf, entry, die);
	dwarf_dealloc_die(entry);
	return true;
}

/* Takes over `parent`, which may be NULL. */
static void visit_children(struct cw_dwarf *dwarf, Dwarf_Die parent, unsigned depth, cw_die_visit *visit, void *context)
{
	Dwarf_Die child = NULL, next;
	if (!parent)
		return;
	if (depth < CW_LIMIT_TYPE_DEPTH)
		dwarf_child(parent, &child, NULL);
	dwarf_dealloc_die(parent);
	for (; child; child = next) {
		struct cw_die die;
		Dwarf_Half tag = 0;
		dwarf_tag(child, &tag, NULL);
		if (tag != DW_TAG_subprogram)
			read_entry(dwarf, child, &die);
		if (dwarf_siblingof_b(dwarf->debug, child, true, &next, NULL) != DW_DLV_OK)
			next = NULL;
		if (tag != DW_TAG_subprogram && visit(context, &die, depth))
			visit_children(dwarf, child, depth + 1, visit, context);
		else
			dwarf_dealloc_die(child);
	}
}

void cw_dwarf_children(struct cw_dwarf *dwarf, uint64_t offset, cw_die_visit *visit, void *context)
{
	visit_children(dwarf, entry_at(dwarf, offset), 0, visit, context);
}

static const cw_addresses *units_of(struct cw_dwarf *dwarf)
{
	Dwarf_Unsigned length, type_offset, next;
	Dwarf_Half version, address_size, offset_size, extension_size, kind;
	Dwarf_Off abbreviations, offset;
	Dwarf_Sig8 signature;
	Dwarf_Die unit;
	if (dwarf->units.count)
		return &dwarf->units;
	while (dwarf_next_cu_header_d(dwarf->debug, true, &length, &version, &abbreviations, &address_size,
				      &offset_size, &extension_size, &signature, &type_offset, &next, &kind,
				      NULL) == DW_DLV_OK) {
		if (dwarf_siblingof_b(dwarf->debug, NULL, true, &unit, NULL) != DW_DLV_OK)
			continue;
		if (dwarf_dieoffset(unit, &offset, NULL) == DW_DLV_OK)
			CW_PUSH(&dwarf->units, offset);
		dwarf_dealloc_die(unit);
	}
	return &dwarf->units;
}

bool cw_dwarf_walk(struct cw_dwarf *dwarf, cw_die_visit *visit, void *context, struct cw_job *job)
{
	const cw_addresses *units = units_of(dwarf);
	cw_job_stage(job, "indexing DWARF", units->count);
	for (size_t i = 0; i < units->count && !cw_job_cancelled(job); i++) {
		cw_dwarf_children(dwarf, units->items[i], visit, context);
		cw_job_advance(job, 1);
	}
	return !cw_job_cancelled(job);
}

/* The search for one instruction, within one unit. */
struct locator {
	struct cw_dwarf *dwarf;
	uint64_t pc;
	Dwarf_Addr base; /* of the unit's range lists */
	CW_VECTOR(struct call {
		const char *callee;
		uint64_t file, line;
	}) calls; /* the inlined ones, outermost first */
};

static bool in_old_ranges(const struct locator *locator, Dwarf_Die entry, Dwarf_Off offset)
{
	Dwarf_Ranges *ranges;
	Dwarf_Signed count;
	Dwarf_Addr base = locator->base;
	bool is_inside = false;
	if (dwarf_get_ranges_b(locator->dwarf->debug, offset, entry, &(Dwarf_Off){0}, &ranges, &count,
			       &(Dwarf_Unsigned){0}, NULL) != DW_DLV_OK)
		return false;
	for (const Dwarf_Ranges *range = ranges; range < ranges + count; range++) {
		if (range->dwr_type == DW_RANGES_ADDRESS_SELECTION)
			base = range->dwr_addr2;
		else
			is_inside |= locator->pc >= base + range->dwr_addr1 && locator->pc < base + range->dwr_addr2;
	}
	free_ranges(locator->dwarf->debug, ranges, count);
	return is_inside;
}

static bool in_range_list(const struct locator *locator, Dwarf_Attribute attribute, Dwarf_Half form, uint64_t which)
{
	Dwarf_Rnglists_Head head;
	Dwarf_Unsigned count, first, second, low, high;
	Dwarf_Addr base = locator->base;
	Dwarf_Bool lacks_addresses = false;
	unsigned length, kind;
	bool is_inside = false;
	if (dwarf_rnglists_get_rle_head(attribute, form, which, &head, &count, &(Dwarf_Unsigned){0}, NULL) != DW_DLV_OK)
		return false;
	for (Dwarf_Unsigned i = 0;
	     i < count && !is_inside &&
	     dwarf_get_rnglists_entry_fields_a(head, i, &length, &kind, &first, &second, &lacks_addresses, &low, &high,
					       NULL) == DW_DLV_OK &&
	     !lacks_addresses;
	     i++) {
		if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx)
			base = low;
		else if (kind == DW_RLE_offset_pair)
			is_inside = locator->pc >= base + first && locator->pc < base + second;
		else if (kind != DW_RLE_end_of_list)
			is_inside = locator->pc >= low && locator->pc < high;
	}
	dwarf_dealloc_rnglists_head(head);
	return is_inside;
}

static bool holds_pc(const struct locator *locator, Dwarf_Die entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Half form = 0, version = 0, offset_size;
	if (dwarf_attr(entry, DW_AT_ranges, &attribute, NULL) != DW_DLV_OK) {
		Dwarf_Addr low, high;
		enum Dwarf_Form_Class class;
		return dwarf_lowpc(entry, &low, NULL) == DW_DLV_OK &&
		       dwarf_highpc_b(entry, &high, &form, &class, NULL) == DW_DLV_OK && locator->pc >= low &&
		       locator->pc < (class == DW_FORM_CLASS_CONSTANT ? low + high : high);
	}
	uint64_t which = 0;
	dwarf_whatform(attribute, &form, NULL);
	dwarf_get_version_of_die(entry, &version, &offset_size);
	if (form == DW_FORM_sec_offset)
		which = reference_of(attribute);
	else
		number_of(attribute, &which);
	bool is_inside =
		version < 5 ? in_old_ranges(locator, entry, which) : in_range_list(locator, attribute, form, which);
	dwarf_dealloc_attribute(attribute);
	return is_inside;
}

static Dwarf_Die enter_unit(struct locator *locator, uint64_t offset)
{
	Dwarf_Die unit = entry_at(locator->dwarf, offset);
	if (!unit || dwarf_lowpc(unit, &locator->base, NULL) != DW_DLV_OK)
		locator->base = 0;
	return unit;
}

static Dwarf_Die unit_holding(struct locator *locator)
{
	struct cw_dwarf *dwarf = locator->dwarf;
	Dwarf_Arange range;
	Dwarf_Off offset;
	if (!dwarf->tried_ranges)
		dwarf_get_aranges(dwarf->debug, &dwarf->ranges, &dwarf->range_count, NULL);
	dwarf->tried_ranges = true;
	if (dwarf->ranges &&
	    dwarf_get_arange(dwarf->ranges, dwarf->range_count, locator->pc, &range, NULL) == DW_DLV_OK &&
	    dwarf_get_cu_die_offset(range, &offset, NULL) == DW_DLV_OK)
		return enter_unit(locator, offset);
	/* Clang leaves its units out of that table. */
	const cw_addresses *units = units_of(dwarf);
	CW_EACH (each, units) {
		Dwarf_Die unit = enter_unit(locator, *each);
		if (unit && holds_pc(locator, unit))
			return unit;
		if (unit)
			dwarf_dealloc_die(unit);
	}
	return NULL;
}

/* The name is on the abstract copy of the function, or on the declaration of that. */
static void add_call(struct locator *locator, Dwarf_Die entry)
{
	enum { MOST_ORIGINS = 4 };
	struct cw_die die;
	read_entry(locator->dwarf, entry, &die);
	struct call call = {NULL, die.call_file, die.call_line};
	for (int left = MOST_ORIGINS; left && !die.linkage_name && cw_dwarf_entry(locator->dwarf, die.origin, &die);
	     left--)
		if (die.linkage_name || die.name)
			call.callee = die.linkage_name ? die.linkage_name : die.name;
	call.callee = call.callee ? call.callee : "an inlined function";
	CW_PUSH(&locator->calls, call);
}

/* True once the code that holds the instruction has been found. */
static bool find_calls(struct locator *locator, Dwarf_Die parent, unsigned depth)
{
	enum { DEEPEST = 512 };
	Dwarf_Die child = NULL, next;
	bool is_found = false;
	if (depth < DEEPEST)
		dwarf_child(parent, &child, NULL);
	for (; child; child = next) {
		Dwarf_Half tag = 0;
		dwarf_tag(child, &tag, NULL);
		if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    holds_pc(locator, child)) {
			if (tag == DW_TAG_inlined_subroutine)
				add_call(locator, child);
			find_calls(locator, child, depth + 1);
			is_found = true;
		} else if (tag == DW_TAG_namespace) {
			is_found = find_calls(locator, child, depth + 1);
		}
		if (is_found || dwarf_siblingof_b(locator->dwarf->debug, child, true, &next, NULL) != DW_DLV_OK)
			next = NULL;
		dwarf_dealloc_die(child);
	}
	return is_found;
}

/* Of several rows for one address, the last statement counts. */
static Dwarf_Line line_holding(Dwarf_Line *lines, Dwarf_Signed count, uint64_t pc)
{
	Dwarf_Line open = NULL;
	Dwarf_Addr start = 0;
	for (Dwarf_Signed i = 0; i < count; i++) {
		Dwarf_Addr addr = 0;
		Dwarf_Bool ends = false, is_statement = false;
		dwarf_lineaddr(lines[i], &addr, NULL);
		dwarf_lineendsequence(lines[i], &ends, NULL);
		dwarf_linebeginstatement(lines[i], &is_statement, NULL);
		if (open && start <= pc && pc < addr)
			return open;
		if (ends || is_statement || !open || addr != start)
			open = ends ? NULL : lines[i];
		start = addr;
	}
	return NULL;
}

/* Each place is where the function before it was called; the line table has only the first. */
static void fill_places(const struct locator *locator, Dwarf_Die unit, struct cw_source_place *places)
{
	struct cw_dwarf *dwarf = locator->dwarf;
	Dwarf_Unsigned version, number;
	Dwarf_Small tables;
	Dwarf_Line_Context context;
	Dwarf_Line *lines = NULL;
	Dwarf_Signed count = 0;
	char *path, **paths;
	if (dwarf_srclines_b(unit, &version, &tables, &context, NULL) != DW_DLV_OK)
		return;
	dwarf_srclines_from_linecontext(context, &lines, &count, NULL);
	Dwarf_Line line = line_holding(lines, count, locator->pc);
	if (line && dwarf_lineno(line, &number, NULL) == DW_DLV_OK && dwarf_linesrc(line, &path, NULL) == DW_DLV_OK) {
		places->file = cw_arena_copy(&dwarf->arena, cw_base_name(path));
		places->line = number ? (int)number : -1;
		dwarf_dealloc(dwarf->debug, path, DW_DLA_STRING);
	}
	dwarf_srclines_dealloc_b(context);
	if (!locator->calls.count || dwarf_srcfiles(unit, &paths, &count, NULL) != DW_DLV_OK)
		return;
	CW_EACH (call, &locator->calls) {
		struct cw_source_place *caller = &places[locator->calls.count - (call - locator->calls.items)];
		uint64_t index = call->file - (version < 5); /* before DWARF 5, files count from 1 */
		caller->file =
			index < (uint64_t)count ? cw_arena_copy(&dwarf->arena, cw_base_name(paths[index])) : NULL;
		caller->line = call->line ? (int)call->line : -1;
	}
	while (count--)
		dwarf_dealloc(dwarf->debug, paths[count], DW_DLA_STRING);
	dwarf_dealloc(dwarf->debug, paths, DW_DLA_LIST);
}

const struct cw_source_place *cw_dwarf_places(struct cw_dwarf *dwarf, uint64_t pc)
{
	struct cw_source_place *places = cw_table_get(&dwarf->places, pc + 1);
	if (places)
		return places;
	struct locator locator = {dwarf, pc};
	Dwarf_Die unit = unit_holding(&locator);
	if (unit)
		find_calls(&locator, unit, 0);
	size_t count = locator.calls.count;
	places = cw_arena_alloc(&dwarf->arena, count + 1, sizeof *places);
	for (size_t i = 0; i <= count; i++)
		places[i] = (struct cw_source_place){i < count ? locator.calls.items[count - 1 - i].callee : NULL, NULL,
						     -1};
	if (unit) {
		fill_places(&locator, unit, places);
		dwarf_dealloc_die(unit);
	}
	CW_VECTOR_DEINIT(&locator.calls);
	cw_table_put(&dwarf->places, pc + 1, places);
	return places;
}

/* A column of -1 is the frame's own address. */
static bool read_rule(Dwarf_Fde fde, int column, uint64_t pc, struct cw_unwind_rule *rule)
{
	Dwarf_Small kind;
	rule_number has_offset, from;
	Dwarf_Signed offset;
	rule_block block;
	Dwarf_Addr row, next_row;
	Dwarf_Bool has_more;
	if ((column < 0 ? rule_of_frame(fde, pc, &kind, &has_offset, &from, &offset, &block, &row, &has_more, &next_row,
					NULL)
			: rule_of_register(fde, column, pc, &kind, &has_offset, &from, &offset, &block, &row, &has_more,
					   &next_row, NULL)) != DW_DLV_OK)
		return false;
	*rule = (struct cw_unwind_rule){CW_RULE_REGISTER, from, has_offset ? offset : 0};
	if (kind != DW_EXPR_OFFSET)
		rule->kind = CW_RULE_EXPRESSION;
	else if (from == DW_FRAME_SAME_VAL || from == DW_FRAME_UNDEFINED_VAL)
		rule->kind = from == DW_FRAME_SAME_VAL ? CW_RULE_SAME : CW_RULE_UNDEFINED;
	else if (column >= 0 && has_offset)
		rule->kind = CW_RULE_SAVED;
	return true;
}

bool cw_dwarf_unwind_rules(struct cw_dwarf *dwarf, uint64_t pc, struct cw_unwind_rule *frame,
			   struct cw_unwind_rule *registers, unsigned count)
{
	Dwarf_Fde fde;
	Dwarf_Addr low, high;
	if (!dwarf->tried_frames) {
		dwarf->tried_frames = true;
		dwarf_set_frame_rule_initial_value(dwarf->debug, DW_FRAME_SAME_VAL);
		dwarf_get_fde_list_eh(dwarf->debug, &dwarf->cies, &dwarf->cie_count, &dwarf->fdes, &dwarf->fde_count,
				      NULL);
	}
	bool is_read = dwarf->fdes && dwarf_get_fde_at_pc(dwarf->fdes, pc, &fde, &low, &high, NULL) == DW_DLV_OK &&
		       read_rule(fde, -1, pc, frame);
	for (unsigned i = 0; is_read && i < count; i++)
		is_read = read_rule(fde, (int)i, pc, &registers[i]);
	return is_read;
}

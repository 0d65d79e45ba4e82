/* Builds against libdwarf 20210528 and against the API of 0.9 and later. */
#include "native/dwarf_calls.h"

#include <dwarf.h>
#include <fcntl.h>
#include <libdwarf.h>
#include <string.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/memory.h"

struct cw_dwarf {
	int descriptor;
	Dwarf_Debug debug;
	Dwarf_Cie *cies;
	Dwarf_Fde *fdes;
	Dwarf_Arange *ranges;
	Dwarf_Signed cie_count, fde_count, range_count;
	bool tried_frames, tried_ranges;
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
#define rule_of_register dwarf_get_fde_info_for_reg3_c
#define rule_of_frame dwarf_get_fde_info_for_cfa_reg3_c
typedef Dwarf_Unsigned rule_number;
typedef Dwarf_Block rule_block;
#else
#define OPEN_ARGUMENTS DW_DLC_READ, DW_GROUPNUMBER_ANY
#define finish(debug) dwarf_finish(debug, NULL)
#define free_frames dwarf_fde_cie_list_dealloc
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
	if (tag == DW_TAG_subprogram || tag == DW_TAG_imported_declaration ||
	    dwarf_attrlist(entry, &attributes, &count, NULL) != DW_DLV_OK)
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
		read_entry(dwarf, child, &die);
		if (dwarf_siblingof_b(dwarf->debug, child, true, &next, NULL) != DW_DLV_OK)
			next = NULL;
		if (die.tag != DW_TAG_subprogram && visit(context, &die, depth))
			visit_children(dwarf, child, depth + 1, visit, context);
		else
			dwarf_dealloc_die(child);
	}
}

void cw_dwarf_children(struct cw_dwarf *dwarf, uint64_t offset, cw_die_visit *visit, void *context)
{
	visit_children(dwarf, entry_at(dwarf, offset), 0, visit, context);
}

bool cw_dwarf_walk(struct cw_dwarf *dwarf, cw_die_visit *visit, void *context, struct cw_job *job)
{
	CW_VECTOR(Dwarf_Die) units = {0};
	Dwarf_Unsigned length, type_offset, next;
	Dwarf_Half version, address_size, offset_size, extension_size, kind;
	Dwarf_Off abbreviations;
	Dwarf_Sig8 signature;
	Dwarf_Die unit;
	while (dwarf_next_cu_header_d(dwarf->debug, true, &length, &version, &abbreviations, &address_size,
				      &offset_size, &extension_size, &signature, &type_offset, &next, &kind,
				      NULL) == DW_DLV_OK)
		if (dwarf_siblingof_b(dwarf->debug, NULL, true, &unit, NULL) == DW_DLV_OK)
			CW_PUSH(&units, unit);
	cw_job_stage(job, "indexing DWARF", units.count);
	CW_EACH (each, &units) {
		visit_children(dwarf, *each, cw_job_cancelled(job) ? CW_LIMIT_TYPE_DEPTH : 0, visit, context);
		cw_job_advance(job, 1);
	}
	free(units.items);
	return !cw_job_cancelled(job);
}

static Dwarf_Die unit_holding(struct cw_dwarf *dwarf, uint64_t pc)
{
	Dwarf_Arange range;
	Dwarf_Off offset;
	if (!dwarf->tried_ranges)
		dwarf_get_aranges(dwarf->debug, &dwarf->ranges, &dwarf->range_count, NULL);
	dwarf->tried_ranges = true;
	return dwarf->ranges && dwarf_get_arange(dwarf->ranges, dwarf->range_count, pc, &range, NULL) == DW_DLV_OK &&
			       dwarf_get_cu_die_offset(range, &offset, NULL) == DW_DLV_OK
		       ? entry_at(dwarf, offset)
		       : NULL;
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

int cw_dwarf_line(struct cw_dwarf *dwarf, uint64_t pc, struct cw_text *file)
{
	Dwarf_Die unit = unit_holding(dwarf, pc);
	Dwarf_Unsigned version, number = 0;
	Dwarf_Small tables;
	Dwarf_Line_Context context;
	if (unit && dwarf_srclines_b(unit, &version, &tables, &context, NULL) == DW_DLV_OK) {
		Dwarf_Line *lines = NULL;
		Dwarf_Signed count = 0;
		char *path;
		dwarf_srclines_from_linecontext(context, &lines, &count, NULL);
		Dwarf_Line line = line_holding(lines, count, pc);
		if (line && dwarf_lineno(line, &number, NULL) == DW_DLV_OK &&
		    dwarf_linesrc(line, &path, NULL) == DW_DLV_OK) {
			cw_text_add(file, cw_base_name(path));
			dwarf_dealloc(dwarf->debug, path, DW_DLA_STRING);
		}
		dwarf_srclines_dealloc_b(context);
	}
	if (unit)
		dwarf_dealloc_die(unit);
	return number ? (int)number : -1;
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

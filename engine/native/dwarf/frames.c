/* Call frame information: .debug_frame (DWARF 5, 6.4), and .eh_frame, its variant (Linux Standard Base, Core, 10.6). */
#include "native/dwarf/private.h"

/* libdwarf refuses a rule for any higher number, and its own limit leaves out the vector registers of most processors.
 */
enum { COLUMN_COUNT = 128 };

static const struct cw_frame_table *table_of(struct cw_dwarf *dwarf, enum cw_frame_section section)
{
	struct cw_frame_table *table = &dwarf->frames[section];

	if (table->is_loaded)
		return table;

	__auto_type load = section == CW_EH_FRAME ? dwarf_get_fde_list_eh : dwarf_get_fde_list;
	dwarf_set_frame_rule_initial_value(dwarf->debug, DW_FRAME_SAME_VAL);
	dwarf_set_frame_rule_table_size(dwarf->debug, COLUMN_COUNT);
	if (load(dwarf->debug, &table->cies, &table->cie_count, &table->fdes, &table->fde_count, NULL) != DW_DLV_OK)
		table->fdes = NULL;
	table->is_loaded = true;
	return table;
}

bool cw_dwarf_has_frames(struct cw_dwarf *dwarf, enum cw_frame_section section)
{
	return table_of(dwarf, section)->fdes;
}

/* A rule as libdwarf gives it. */
struct raw_rule {
	Dwarf_Small type;
	uint64_t from;
	bool has_offset;
	Dwarf_Signed offset;
	const uint8_t *expression;
	uint64_t expression_size;
	uint64_t next_pc;
};

enum { FRAME_COLUMN = -1 };

#if CW_HAS_NEW_LIBDWARF
#define get_register_rule dwarf_get_fde_info_for_reg3_c
#define get_frame_rule dwarf_get_fde_info_for_cfa_reg3_c
typedef Dwarf_Unsigned rule_number;
typedef Dwarf_Block rule_block;
#else
#define get_register_rule dwarf_get_fde_info_for_reg3_b
#define get_frame_rule dwarf_get_fde_info_for_cfa_reg3_b
typedef Dwarf_Signed rule_number;
typedef Dwarf_Ptr rule_block;
#endif

static bool read_raw_rule(Dwarf_Fde fde, int column, uint64_t pc, struct raw_rule *raw)
{
	rule_number has_offset, from;
	rule_block block = {0};
	Dwarf_Addr row, next_row = 0;
	Dwarf_Bool has_more = false;
	int outcome;

	*raw = (struct raw_rule){0};
	if (column == FRAME_COLUMN)
		outcome = get_frame_rule(fde, pc, &raw->type, &has_offset, &from, &raw->offset, &block, &row, &has_more,
					 &next_row, NULL);
	else
		outcome = get_register_rule(fde, column, pc, &raw->type, &has_offset, &from, &raw->offset, &block, &row,
					    &has_more, &next_row, NULL);
	if (outcome != DW_DLV_OK)
		return false;

	raw->next_pc = has_more && next_row > pc ? next_row : 0;
	raw->from = from;
	raw->has_offset = has_offset;
#if CW_HAS_NEW_LIBDWARF
	raw->expression = block.bl_data;
	raw->expression_size = block.bl_len;
#else
	raw->expression = block;
	raw->expression_size = raw->offset;
#endif
	return true;
}

static struct cw_unwind_rule rule_from(const struct raw_rule *raw, bool is_for_frame)
{
	if (raw->type == DW_EXPR_EXPRESSION || raw->type == DW_EXPR_VAL_EXPRESSION)
		return (struct cw_unwind_rule){
			.kind = CW_RULE_EXPRESSION,
			.is_address = raw->type == DW_EXPR_EXPRESSION && !is_for_frame,
			.expression = raw->expression,
			.expression_size = raw->expression_size,
		};
	if (raw->type == DW_EXPR_VAL_OFFSET)
		return (struct cw_unwind_rule){.kind = CW_RULE_FRAME, .offset = raw->offset};

	if (raw->from == DW_FRAME_SAME_VAL)
		return (struct cw_unwind_rule){.kind = CW_RULE_SAME};
	if (raw->from == DW_FRAME_UNDEFINED_VAL)
		return (struct cw_unwind_rule){.kind = CW_RULE_UNDEFINED};

	if (raw->has_offset && !is_for_frame)
		return (struct cw_unwind_rule){.kind = CW_RULE_FRAME, .is_address = true, .offset = raw->offset};
	return (struct cw_unwind_rule){
		.kind = CW_RULE_REGISTER,
		.from = raw->from,
		.offset = raw->has_offset ? raw->offset : 0,
	};
}

/* The assembler's .cfi_signal_frame puts an S in the augmentation string. */
static bool read_common_part(Dwarf_Fde fde, Dwarf_Half *return_column, bool *is_signal_frame)
{
	Dwarf_Cie cie;
	Dwarf_Unsigned size, code_factor, instruction_size;
	Dwarf_Small version;
	Dwarf_Signed data_factor;
	Dwarf_Half offset_size;
	Dwarf_Small *instructions;
	char *augmentation = NULL;

	if (dwarf_get_cie_of_fde(fde, &cie, NULL) != DW_DLV_OK ||
	    dwarf_get_cie_info_b(cie, &size, &version, &augmentation, &code_factor, &data_factor, return_column,
				 (void *)&instructions, &instruction_size, &offset_size, NULL) != DW_DLV_OK)
		return false;

	*is_signal_frame = augmentation && strchr(augmentation, 'S');
	return true;
}

bool cw_dwarf_unwind_row(struct cw_dwarf *dwarf, enum cw_frame_section section, uint64_t pc, unsigned register_count,
			 struct cw_unwind_row *row)
{
	const struct cw_frame_table *table = table_of(dwarf, section);
	Dwarf_Fde fde;
	Dwarf_Addr low, high;
	struct raw_rule raw;

	if (!table->fdes || dwarf_get_fde_at_pc(table->fdes, pc, &fde, &low, &high, NULL) != DW_DLV_OK)
		return false;

	for (unsigned i = 0; i < register_count; i++) {
		if (!read_raw_rule(fde, (int)i, pc, &raw))
			return false;
		row->registers[i] = rule_from(&raw, false);
	}

	Dwarf_Half return_column;
	if (!read_common_part(fde, &return_column, &row->is_signal_frame) ||
	    !read_raw_rule(fde, return_column, pc, &raw))
		return false;
	row->return_address = rule_from(&raw, false);

	if (!read_raw_rule(fde, FRAME_COLUMN, pc, &raw))
		return false;
	row->frame = rule_from(&raw, true);
	row->function_pc = low;
	row->next_pc = raw.next_pc <= high ? raw.next_pc : 0;
	return true;
}

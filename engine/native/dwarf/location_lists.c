/*
 * The location that holds at one instruction. libdwarf gives expressions only taken apart, and refuses a whole list for
 * one operation that it does not know, so the lists are read here.
 */
#include "native/byte_reader.h"
#include "native/dwarf/private.h"

struct list {
	struct cw_byte_reader reader;
	Dwarf_Die entry;
	unsigned address_size;
	uint64_t base; /* of its offsets */
};

static uint64_t indexed_address(Dwarf_Die entry, uint64_t index)
{
	Dwarf_Addr addr;

	return entry && dwarf_debug_addr_index_to_addr(entry, index, &addr, NULL) == DW_DLV_OK ? addr : 0;
}

uint64_t cw_dwarf_indexed_address(struct cw_dwarf *dwarf, const struct cw_dwarf_expression *expression, uint64_t index)
{
	CW_SCOPED_DIE Dwarf_Die entry = cw_dwarf_die_at(dwarf, expression->entry);

	return indexed_address(entry, index);
}

static uint64_t next_address(struct list *list)
{
	return cw_bytes_number(&list->reader, list->address_size);
}

static uint64_t next_number(struct list *list)
{
	return cw_bytes_leb128(&list->reader, false);
}

static uint64_t next_indexed_address(struct list *list)
{
	return indexed_address(list->entry, next_number(list));
}

/* One entry of a list. Those that only set the base hold no instruction. */
struct range {
	uint64_t low, high;
	const uint8_t *bytes;
	uint64_t size;
};

/* .debug_loc (DWARF 4, 2.6.2). False at the end. */
static bool next_old_range(struct list *list, struct range *range)
{
	uint64_t largest_address = UINT64_MAX >> (64 - 8 * list->address_size);
	uint64_t first = next_address(list), second = next_address(list);

	*range = (struct range){0};
	if (first == largest_address) {
		list->base = second;
		return true;
	}
	if (!first && !second)
		return false;

	*range = (struct range){list->base + first, list->base + second, .size = cw_bytes_number(&list->reader, 2)};
	range->bytes = cw_bytes_take(&list->reader, range->size);
	return true;
}

/* .debug_loclists (DWARF 5, 2.6.2 and 7.7.3). False at the end. */
static bool next_range(struct list *list, struct range *range)
{
	unsigned kind = cw_bytes_number(&list->reader, 1);

	*range = (struct range){0};
	switch (kind) {
	case DW_LLE_end_of_list:
		return false;
	case DW_LLE_base_addressx:
	case DW_LLE_base_address:
		list->base = kind == DW_LLE_base_address ? next_address(list) : next_indexed_address(list);
		return true;
	case DW_LLE_startx_endx:
	case DW_LLE_startx_length:
		range->low = next_indexed_address(list);
		range->high = kind == DW_LLE_startx_endx ? next_indexed_address(list) : range->low + next_number(list);
		break;
	case DW_LLE_offset_pair:
		range->low = list->base + next_number(list);
		range->high = list->base + next_number(list);
		break;
	case DW_LLE_start_end:
	case DW_LLE_start_length:
		range->low = next_address(list);
		range->high = kind == DW_LLE_start_end ? next_address(list) : range->low + next_number(list);
		break;
	default:
		list->reader.has_failed = true;
		return false;
	}

	range->size = next_number(list);
	range->bytes = cw_bytes_take(&list->reader, range->size);
	return true;
}

/* An index picks one of the offsets that lie at the unit's DW_AT_loclists_base, and count from there. */
static void seek_indexed_list(struct list *list, Dwarf_Die unit, uint64_t index, unsigned offset_size)
{
	CW_SCOPED_ATTRIBUTE Dwarf_Attribute attribute = cw_dwarf_attribute(unit, DW_AT_loclists_base);
	uint64_t offsets = attribute ? cw_dwarf_list_of(attribute) : 0;

	list->reader.has_failed = !offsets;
	list->reader.at = offsets + index * offset_size;
	list->reader.at = offsets + cw_bytes_number(&list->reader, offset_size);
}

static Dwarf_Die unit_of(struct cw_dwarf *file, Dwarf_Die entry)
{
	Dwarf_Off offset = 0;
	Dwarf_Die unit;

	dwarf_CU_dieoffset_given_die(entry, &offset, NULL);
	return dwarf_offdie_b(file->debug, offset, true, &unit, NULL) == DW_DLV_OK ? unit : NULL;
}

static void search_list(struct cw_dwarf *file, Dwarf_Die entry, Dwarf_Attribute attribute, uint64_t pc,
			struct cw_dwarf_expression *expression)
{
	Dwarf_Half version = 0, offset_size = 0, address_size = 0;
	Dwarf_Addr base;

	dwarf_get_version_of_die(entry, &version, &offset_size);
	dwarf_get_die_address_size(entry, &address_size, NULL);
	bool is_old = version < 5;
	const Elf_Data *raw =
		cw_dwarf_section(file, is_old ? ".debug_loc" : ".debug_loclists", &file->raw_lists[!is_old]);
	CW_SCOPED_DIE Dwarf_Die unit = unit_of(file, entry);

	expression->is_from_list = true;
	expression->is_damaged = !raw || !unit || (address_size != 4 && address_size != 8);
	if (expression->is_damaged)
		return;

	struct list list = {
		.reader = {raw->d_buf, raw->d_size, cw_dwarf_list_of(attribute), cw_dwarf_is_swapped(file)},
		.entry = entry,
		.address_size = address_size,
		.base = dwarf_lowpc(unit, &base, NULL) == DW_DLV_OK ? base : 0,
	};
	if (cw_dwarf_form(attribute) == DW_FORM_loclistx)
		seek_indexed_list(&list, unit, list.reader.at, offset_size == 8 ? 8 : 4);

	struct range range;
	while ((is_old ? next_old_range(&list, &range) : next_range(&list, &range)) && !list.reader.has_failed) {
		if (pc >= range.low && pc < range.high) {
			expression->bytes = range.bytes;
			expression->size = range.size;
			return;
		}
	}
	expression->is_damaged = list.reader.has_failed;
}

/* Before DWARF 4, an expression had the form of a block. */
static bool read_single(struct cw_dwarf *file, Dwarf_Attribute attribute, struct cw_dwarf_expression *expression)
{
	Dwarf_Unsigned size;
	Dwarf_Ptr bytes;
	Dwarf_Block *block;

	if (cw_dwarf_form(attribute) == DW_FORM_exprloc) {
		expression->is_damaged = dwarf_formexprloc(attribute, &size, &bytes, NULL) != DW_DLV_OK;
		expression->bytes = expression->is_damaged ? NULL : bytes;
		expression->size = expression->is_damaged ? 0 : size;
		return true;
	}
	if (dwarf_formblock(attribute, &block, NULL) != DW_DLV_OK)
		return false;

	expression->bytes = block->bl_data;
	expression->size = block->bl_len;
	dwarf_dealloc(file->debug, block, DW_DLA_BLOCK);
	return true;
}

bool cw_dwarf_expression(struct cw_dwarf *file, Dwarf_Die entry, unsigned name, uint64_t pc,
			 struct cw_dwarf_expression *expression)
{
	CW_SCOPED_ATTRIBUTE Dwarf_Attribute attribute = cw_dwarf_attribute(entry, name);
	Dwarf_Off unit = 0, unit_size;

	if (!attribute)
		return false;

	dwarf_die_CU_offset_range(entry, &unit, &unit_size, NULL);
	*expression = (struct cw_dwarf_expression){
		.entry = cw_dwarf_offset(entry) | file->offset_mark,
		.unit = unit | file->offset_mark,
	};
	if (!read_single(file, attribute, expression))
		search_list(file, entry, attribute, pc, expression);
	return true;
}

#include "pointers/list.h"

#include "base/limits.h"

bool cw_list_next(struct cw_list *list)
{
	struct cw_fault fault = {0};
	if (list->count)
		list->node = cw_ptr_cast_to(cw_ptr_load(cw_ptr_member(list->node, list->link)), list->node.type);
	else
		list->first = list->node.addr;
	uint64_t addr = cw_ptr_address(list->node, &fault);
	if (addr && list->count && list->is_ring && addr == list->first)
		return false;
	if (addr && !cw_table_visit(&list->seen, addr))
		cw_fail(&fault, CW_FAULT_CORRUPT, addr, "the list loops");
	else if (addr && list->count++ == CW_LIMIT_LIST_ITEMS)
		cw_fail(&fault, CW_FAULT_CORRUPT, addr, "the list is longer than the limit");
	else if (addr)
		cw_readable(list->node.type->types->dump, addr, 1, &fault);
	else if (list->is_ring && list->count)
		cw_fail(&fault, CW_FAULT_NULL, 0, list->link);
	return !cw_damage_note(list->log, list->where, &fault) && addr;
}

void cw_list_deinit(struct cw_list *list)
{
	cw_table_deinit(&list->seen);
}

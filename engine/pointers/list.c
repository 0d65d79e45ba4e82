#include "pointers/list.h"

#include "base/limits.h"

/* False at the end of the list, which may be for a fault. */
static bool enter_node(struct cw_list *list, struct cw_fault *fault)
{
	uint64_t addr = cw_ptr_address(list->node, fault);
	bool is_past_first = list->count > 0;

	if (!addr) {
		bool is_ring_broken = list->is_ring && is_past_first;

		return is_ring_broken ? cw_fail(fault, CW_FAULT_NULL, 0, list->link) : false;
	}

	if (list->is_ring && is_past_first && addr == list->first)
		return false;
	if (!cw_table_visit(&list->seen, addr))
		return cw_fail(fault, CW_FAULT_CORRUPT, addr, "the list loops");

	list->count++;
	if (list->count > CW_LIMIT_LIST_ITEMS)
		return cw_fail(fault, CW_FAULT_CORRUPT, addr, "the list is longer than the limit");
	return cw_readable(list->node.type->types->dump, addr, 1, fault);
}

bool cw_list_next(struct cw_list *list)
{
	struct cw_fault fault = {0};

	/* The link may be declared as a pointer to a base class, or to void. */
	if (list->count)
		list->node = cw_ptr_cast_to(cw_ptr_load(cw_ptr_member(list->node, list->link)), list->node.type);
	else
		list->first = list->node.addr;

	bool has_node = enter_node(list, &fault);
	cw_damage_note(list->log, list->where, &fault);
	return has_node;
}

void cw_list_deinit(struct cw_list *list)
{
	cw_table_deinit(&list->seen);
}

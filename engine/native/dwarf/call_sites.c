/* The calls that a function makes (DWARF 5, 3.4). Before that standard, GNU had other names for the same things. */
#include "native/dwarf/private.h"

struct gathering {
	struct cw_dwarf *dwarf;
	CW_VECTOR(struct cw_dwarf_call) calls;
};

static bool has_either(Dwarf_Die entry, unsigned standard, unsigned gnu)
{
	return cw_dwarf_has(entry, standard) || cw_dwarf_has(entry, gnu);
}

static uint64_t either_reference(struct cw_dwarf *dwarf, Dwarf_Die entry, unsigned standard, unsigned gnu)
{
	return cw_dwarf_reference(dwarf, entry, cw_dwarf_has(entry, standard) ? standard : gnu);
}

static struct cw_dwarf_expression either_expression(struct cw_dwarf *dwarf, Dwarf_Die entry, unsigned standard,
						    unsigned gnu)
{
	struct cw_dwarf_expression expression = {0};

	cw_dwarf_expression(dwarf, entry, cw_dwarf_has(entry, standard) ? standard : gnu, 0, &expression);
	return expression;
}

static uint64_t return_pc_of(Dwarf_Die site)
{
	unsigned name = cw_dwarf_has(site, DW_AT_call_return_pc) ? DW_AT_call_return_pc : DW_AT_low_pc;
	CW_SCOPED_ATTRIBUTE Dwarf_Attribute attribute = cw_dwarf_attribute(site, name);
	Dwarf_Addr addr;

	return attribute && dwarf_formaddr(attribute, &addr, NULL) == DW_DLV_OK ? addr : 0;
}

/* An entry with no code of its own is a declaration, or the abstract form of a function, and only has a name to go by.
 */
static void read_callee(struct cw_dwarf *dwarf, uint64_t origin, struct cw_dwarf_call *call)
{
	enum { MOST_ORIGINS = 4 };
	CW_SCOPED_DIE Dwarf_Die callee = cw_dwarf_die_at(dwarf, origin);
	struct cw_die die = {.origin = origin};

	if (!callee || cw_dwarf_tag(callee) != DW_TAG_subprogram)
		return;
	if (has_either(callee, DW_AT_low_pc, DW_AT_ranges)) {
		call->function = origin;
		return;
	}

	for (int i = 0; i < MOST_ORIGINS && !die.linkage_name && cw_dwarf_entry(dwarf, die.origin, &die); i++)
		if (die.linkage_name || die.name)
			call->symbol = die.linkage_name ? die.linkage_name : die.name;
}

static void read_passed(struct cw_dwarf *dwarf, Dwarf_Die site, struct cw_dwarf_call *call)
{
	CW_SCOPED_MEMORY CW_VECTOR(struct cw_dwarf_passed) list = {0};

	for (Dwarf_Die child = cw_dwarf_first_child(site); child; child = cw_dwarf_step(dwarf, child)) {
		struct cw_dwarf_passed passed = {
			.parameter = either_reference(dwarf, child, DW_AT_call_parameter, DW_AT_abstract_origin),
			.value = either_expression(dwarf, child, DW_AT_call_value, DW_AT_GNU_call_site_value),
		};

		cw_dwarf_expression(dwarf, child, DW_AT_location, 0, &passed.place);
		if (passed.value.size)
			CW_PUSH(&list, passed);
	}

	call->passed = cw_arena_clone(&dwarf->arena, list.items, list.count, sizeof *list.items);
	call->passed_count = list.count;
}

static void add_call(struct gathering *gathering, Dwarf_Die site)
{
	struct cw_dwarf *dwarf = gathering->dwarf;
	struct cw_dwarf_call call = {
		.return_pc = return_pc_of(site),
		.is_tail_call = has_either(site, DW_AT_call_tail_call, DW_AT_GNU_tail_call),
		.target = either_expression(dwarf, site, DW_AT_call_target, DW_AT_GNU_call_site_target),
	};

	read_callee(dwarf, either_reference(dwarf, site, DW_AT_call_origin, DW_AT_abstract_origin), &call);
	read_passed(dwarf, site, &call);
	CW_PUSH(&gathering->calls, call);
}

static void add_calls(struct gathering *gathering, Dwarf_Die scope, unsigned depth)
{
	Dwarf_Die child = depth < CW_DEEPEST_SCOPE ? cw_dwarf_first_child(scope) : NULL;

	for (; child; child = cw_dwarf_step(gathering->dwarf, child)) {
		unsigned tag = cw_dwarf_tag(child);

		if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
			add_call(gathering, child);
		else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
			add_calls(gathering, child, depth + 1);
	}
}

const struct cw_dwarf_function *cw_dwarf_function(struct cw_dwarf *dwarf, uint64_t offset)
{
	struct cw_dwarf_function *function = offset ? cw_table_get(&dwarf->functions, offset) : NULL;
	CW_SCOPED_DIE Dwarf_Die entry = function || offset & CW_IN_SHARED_FILE ? NULL : cw_dwarf_die_at(dwarf, offset);
	Dwarf_Off unit = 0;

	if (!entry)
		return function;

	struct gathering gathering = {.dwarf = dwarf};
	add_calls(&gathering, entry, 0);
	dwarf_CU_dieoffset_given_die(entry, &unit, NULL);

	function = cw_arena_alloc(&dwarf->arena, 1, sizeof *function);
	*function = (struct cw_dwarf_function){
		.entry = offset,
		.unit = unit,
		.lists_all_tail_calls = has_either(entry, DW_AT_call_all_calls, DW_AT_GNU_all_call_sites) ||
					has_either(entry, DW_AT_call_all_tail_calls, DW_AT_GNU_all_tail_call_sites),
		.calls = cw_arena_clone(&dwarf->arena, gathering.calls.items, gathering.calls.count,
					sizeof *function->calls),
		.call_count = gathering.calls.count,
	};
	CW_VECTOR_DEINIT(&gathering.calls);

	cw_table_put(&dwarf->functions, offset, function);
	return function;
}

const struct cw_dwarf_function *cw_dwarf_function_holding(struct cw_dwarf *dwarf, uint64_t pc)
{
	const struct cw_scopes *scopes = cw_dwarf_scopes(dwarf, pc);

	return scopes->count ? cw_dwarf_function(dwarf, scopes->entries[0]) : NULL;
}

/*
 * An argument that a function has overwritten, from what was passed to it (DWARF 5, 2.5.1.7 and 3.4). A tail call
 * leaves no frame, and may have passed something else. So the caller's callee must be known, and from that there must
 * be exactly one way to the function: by being it, or by tail calls, all of which are known.
 */
#include "native/locals/locations.h"

/* Of several static functions with one name, a call can mean only that of its own unit. NULL if it is not clear. */
static const struct cw_dwarf_function *function_named(const struct cw_held_dwarf *held, const char *name, uint64_t unit)
{
	const struct cw_dwarf_function *last = NULL;
	size_t count = 0;

	CW_EACH (symbol, &cw_module_symbols(held->module)->list) {
		if (!symbol->is_function || strcmp(symbol->name, name) != 0)
			continue;

		const struct cw_dwarf_function *function =
			cw_dwarf_function_holding(held->dwarf, symbol->low - held->module->bias);
		if (function && function->unit == unit)
			return function;
		count += !count || function != last;
		last = function;
	}
	return count == 1 ? last : NULL;
}

/* Of a direct call within the module. */
static const struct cw_dwarf_function *callee_of(struct cw_activations *activations, const struct cw_held_dwarf *held,
						 const struct cw_dwarf_function *caller,
						 const struct cw_dwarf_call *call)
{
	static const struct cw_dwarf_function unknown;

	if (!call->symbol)
		return cw_dwarf_function(held->dwarf, call->function);

	const struct cw_dwarf_function *callee = cw_table_get(&activations->callees, (uintptr_t)call);
	if (!callee) {
		callee = function_named(held, call->symbol, caller->unit);
		cw_table_put(&activations->callees, (uintptr_t)call, callee ? callee : &unknown);
	}
	return callee == &unknown ? NULL : callee;
}

enum { LONGEST_CHAIN = 8, MOST_VISITS = 256 };

/* The calls that led from a caller's frame to a function: the first is the caller's, and the others are tail calls. */
struct chain {
	const struct cw_dwarf_call *calls[LONGEST_CHAIN];
	size_t length;
};

struct search {
	struct cw_activations *activations;
	const struct cw_held_dwarf *held;
	const struct cw_dwarf_function *goal;
	struct chain so_far, found;
	unsigned visits;
};

/* False once there is any doubt: a second way to the goal, a callee that is not known, or a loop, which has no end. */
static bool follow_tail_calls(struct search *search, const struct cw_dwarf_function *function)
{
	if (!function || !function->lists_all_tail_calls || search->visits++ == MOST_VISITS)
		return false;
	if (function == search->goal && search->found.length)
		return false;
	if (function == search->goal)
		search->found = search->so_far;

	for (size_t i = 0; i < function->call_count; i++) {
		const struct cw_dwarf_call *call = &function->calls[i];

		if (!call->is_tail_call)
			continue;
		if (search->so_far.length == LONGEST_CHAIN)
			return false;

		search->so_far.calls[search->so_far.length++] = call;
		if (!follow_tail_calls(search, callee_of(search->activations, search->held, function, call)))
			return false;
		search->so_far.length--;
	}
	return true;
}

struct site {
	const struct cw_activation *caller;
	const struct cw_dwarf_function *function;
	const struct cw_dwarf_call *call; /* NULL if DWARF does not describe it */
};

static struct site site_of(const struct cw_activations *activations, const struct cw_activation *callee)
{
	const struct cw_activation *caller = callee + 1;
	const struct cw_processor *processor = cw_processor_of(callee->module->dump);

	if (caller == activations->list.items + activations->list.count || caller->was_interrupted ||
	    caller->registers.values[processor->sp] + processor->c.frame_bias != callee->frame)
		return (struct site){0};

	CW_HOLD_DWARF(held, caller->module);
	const struct cw_dwarf_function *function =
		held.dwarf ? cw_dwarf_function_holding(held.dwarf, caller->pc) : NULL;
	for (size_t i = 0; function && i < function->call_count; i++)
		if (function->calls[i].return_pc == caller->pc + 1 && !function->calls[i].is_tail_call)
			return (struct site){caller, function, &function->calls[i]};
	return (struct site){0};
}

/* False if it cannot be proved. */
static bool find_chain(struct cw_tracing *tracing, const struct site *site, const struct cw_activation *callee,
		       struct chain *chain)
{
	const struct cw_dwarf_call *call = site->call;
	struct cw_module *module = callee->module;
	bool is_indirect = !call->function && !call->symbol;
	uint64_t target = 0;

	if (is_indirect && !cw_compute(tracing, site->caller, &call->target, &target))
		return false;

	CW_HOLD_DWARF(held, module);
	const struct cw_dwarf_function *called = NULL;
	if (is_indirect && target >= module->low && target < module->high)
		called = cw_dwarf_function_holding(held.dwarf, target - module->bias);
	else if (!is_indirect && site->caller->module == module)
		called = callee_of(tracing->activations, &held, site->function, call);
	else if (call->symbol)
		called = function_named(&held, call->symbol, 0);

	struct search search = {
		.activations = tracing->activations,
		.held = &held,
		.goal = cw_dwarf_function_holding(held.dwarf, callee->pc),
		.so_far = {.calls = {call}, .length = 1},
	};
	bool is_sure = follow_tail_calls(&search, called);
	*chain = search.found;
	return is_sure && chain->length;
}

static bool compute_passed(struct cw_tracing *tracing, const struct cw_activation *callee,
			   struct cw_wanted_argument wanted, uint64_t *value)
{
	const struct cw_dwarf_call *call = callee->entered_by;
	bool is_in_one_file = callee->entered_from->module == callee->module;

	for (size_t i = 0; i < call->passed_count; i++) {
		const struct cw_dwarf_passed *passed = &call->passed[i];
		uint64_t number;
		bool is_wanted =
			wanted.entry ? is_in_one_file && passed->parameter == wanted.entry
				     : cw_names_register(&passed->place, &number) && number == wanted.register_number;

		if (is_wanted)
			return cw_compute(tracing, callee->entered_from, &passed->value, value);
	}
	return false;
}

/* Each function of the chain gets a stand-in for its frame, with nothing in it but where it was entered from. */
static bool trace_to_caller(struct cw_tracing *tracing, const struct cw_activation *callee,
			    struct cw_wanted_argument wanted, uint64_t *value)
{
	struct site site = site_of(tracing->activations, callee);
	struct cw_activation stand_ins[LONGEST_CHAIN];
	struct chain chain;

	if (!site.call || !find_chain(tracing, &site, callee, &chain))
		return false;

	for (size_t i = 0; i < chain.length; i++)
		stand_ins[i] = (struct cw_activation){
			.module = callee->module,
			.entered_by = chain.calls[i],
			.entered_from = i ? &stand_ins[i - 1] : site.caller,
		};
	return compute_passed(tracing, &stand_ins[chain.length - 1], wanted, value);
}

bool cw_entry_value(struct cw_tracing *tracing, const struct cw_activation *callee, struct cw_wanted_argument wanted,
		    uint64_t *value)
{
	if (callee->entered_by ? compute_passed(tracing, callee, wanted, value)
			       : trace_to_caller(tracing, callee, wanted, value))
		return true;

	/* Whatever stood in the way in another frame, this is what it means here. */
	tracing->absence = CW_NO_ENTRY_VALUE;
	return false;
}

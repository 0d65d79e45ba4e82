/*
 * The constants of compiled code (nmethod::oops_do, in code/nmethod.cpp). They are weak roots: the collector discards
 * code whose constants have died, unless a thread is in it.
 */
#include "hotspot/heap/zgc.h"
#include "hotspot/roots/scanner.h"
#include "hotspot/threads/stack.h"

struct code_scanner {
	struct cw_hs_scanner *scanner;
	cw_addresses running; /* the pc of each compiled frame, sorted */
};

static bool is_running(const struct code_scanner *code, const struct cw_hs_blob *blob)
{
	const cw_addresses *pcs = &code->running;
	size_t above = cw_first_above(pcs->items, pcs->count, sizeof *pcs->items, 0, blob->header.addr);

	return above < pcs->count && pcs->items[above] < blob->end;
}

static void list_table(const struct cw_hs *hs, const struct cw_hs_blob *blob, cw_hs_constants *constants,
		       struct cw_fault *fault)
{
	enum { MOST_CONSTANTS = 1 << 16 };
	struct cw_hs_scopes scopes = cw_hs_scopes_of(blob, fault);
	uint64_t count = (scopes.oops_end - scopes.oops) / hs->word;

	count = cw_checked_count(count, MOST_CONSTANTS, blob->header.addr, fault);
	for (uint64_t i = 0; i < count && !cw_failed(fault); i++)
		CW_PUSH(constants, (struct cw_hs_constant){.slot = scopes.oops + i * hs->word, .size = hs->word});
}

static uint64_t value_of(const struct cw_hs *hs, struct cw_hs_constant constant, uint64_t colour,
			 struct cw_fault *fault)
{
	if (constant.size < hs->word)
		return cw_java_value_at(hs->runtime, constant.slot, 'L', constant.size, fault);
	return cw_hs_z_oop_at(hs, constant.slot, colour, fault);
}

static void scan_blob(void *context, const struct cw_hs_blob *blob, struct cw_fault *fault)
{
	enum { IN_USE = 0 }; /* the states of an nmethod, in code/nmethod.hpp */
	struct code_scanner *code = context;
	const struct cw_hs *hs = code->scanner->hs;
	if (!blob->method)
		return;

	bool is_held = is_running(code, blob);
	if (!is_held && cw_ptr_get(blob->header, "_state", fault) != IN_USE)
		return;

	/* Code that is still being installed may have anything there. It is not running, so nothing is lost. */
	CW_SCOPED_MEMORY cw_hs_constants constants = {0};
	struct cw_fault operand_fault = {0};
	list_table(hs, blob, &constants, fault);
	cw_hs_list_operands(hs, blob, &constants, &operand_fault);
	bool may_be_unfinished = operand_fault.kind == CW_FAULT_CORRUPT || operand_fault.kind == CW_FAULT_UNSUPPORTED;
	if (is_held || !may_be_unfinished)
		cw_fail_like(fault, &operand_fault);

	/* ZGC brings the constants up to date only when the code is next entered. */
	uint64_t colour = cw_hs_z_code_colour(hs, blob);
	code->scanner->pattern = (struct cw_root){
		.kind = CW_ROOT_COMPILED_CODE,
		.strength = is_held ? CW_STRONG : CW_WEAK,
		.is_possible = hs->collector == CW_HS_OLD_Z || (hs->collector == CW_HS_Z && !colour),
	};

	CW_EACH (constant, &constants) {
		uint64_t object = value_of(hs, *constant, colour, fault);

		/*
		 * A slot that is not in use holds Universe::non_oop_word, and code may outlast its constants a while.
		 */
		bool is_in_heap = cw_heap_region_at(cw_heap(hs->runtime), object);
		if (is_in_heap && (is_held || cw_object_class(hs->runtime->model, object)))
			cw_hs_report_object(code->scanner, object, constant->slot);
	}
}

static void list_running_code(struct cw_runtime *runtime, cw_addresses *pcs)
{
	CW_EACH (thread, &cw_threads(runtime->model)->list) {
		CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
		cw_hs_walk_stack(runtime, thread, &stack);
		CW_EACH (frame, &stack.frames)
			if (frame->is_compiled && frame->pc)
				CW_PUSH(pcs, frame->pc);
	}
	CW_SORT_BY_FIRST(pcs);
}

void cw_hs_scan_code(struct cw_hs_scanner *scanner)
{
	struct code_scanner code = {.scanner = scanner};
	struct cw_fault fault = {0};

	list_running_code(scanner->hs->runtime, &code.running);
	cw_hs_each_blob(scanner->hs, scan_blob, &code, &fault);
	cw_damage_note(scanner->damage, "code cache", &fault);
	CW_VECTOR_DEINIT(&code.running);
}

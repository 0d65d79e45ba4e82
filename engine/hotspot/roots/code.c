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

static void scan_blob(void *context, const struct cw_hs_blob *blob, struct cw_fault *fault)
{
	enum { IN_USE = 0, MOST_CONSTANTS = 1 << 16 }; /* the states of an nmethod, in code/nmethod.hpp */
	struct code_scanner *code = context;
	const struct cw_hs *hs = code->scanner->hs;
	if (!blob->method)
		return;

	bool is_held = is_running(code, blob);
	if (!is_held && cw_ptr_get(blob->header, "_state", fault) != IN_USE)
		return;

	/* ZGC brings the constants up to date only when the code is next entered. */
	uint64_t colour = cw_hs_z_code_colour(hs, blob);
	bool may_be_stale = hs->collector == CW_HS_Z || hs->collector == CW_HS_OLD_Z;
	code->scanner->pattern = (struct cw_root){
		.kind = CW_ROOT_COMPILED_CODE,
		.strength = is_held ? CW_STRONG : CW_WEAK,
		.is_possible = may_be_stale,
	};

	struct cw_hs_scopes scopes = cw_hs_scopes_of(blob, fault);
	uint64_t count = (scopes.oops_end - scopes.oops) / hs->word;
	count = cw_checked_count(count, MOST_CONSTANTS, blob->header.addr, fault);
	for (uint64_t i = 0; i < count && !cw_failed(fault); i++) {
		uint64_t slot = scopes.oops + i * hs->word;
		uint64_t constant = cw_hs_z_oop_at(hs, slot, colour, fault);

		/* A slot that is not in use holds Universe::non_oop_word. */
		if (cw_heap_region_at(cw_heap(hs->runtime), constant))
			cw_hs_report_object(code->scanner, constant, slot);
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

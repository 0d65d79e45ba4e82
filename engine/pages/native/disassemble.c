/* Machine code, at an address or around the fault. */
#include <signal.h>

#include "analyses/crash/disassembly.h"
#include "analyses/crash/site.h"
#include "pages/tables.h"

enum { BEFORE_THE_FAULT = 16, FROM_THE_FAULT = 12 };

/* The instruction that stopped the process: the one at `pc`, or the call that ends there. */
struct stop {
	uint64_t pc;
	bool is_after_call;
	const char *words;
};

static struct stop find_stop(struct cw_request *request, const struct cw_verdict *verdict)
{
	const struct cw_cause *cause = &verdict->cause;
	if (cause->reason != CW_REASON_CRASH)
		return (struct stop){0};

	/* After an abort or a call of nowhere, the pc says less than the call that led to it. */
	const struct cw_frame *own = cw_crash_site(verdict).own;
	bool is_astray =
		cause->has_fault_address && cause->fault_address == cause->fault_pc && cause->signal == SIGSEGV;
	bool has_faulted = cause->signal && cause->signal != SIGABRT && !is_astray;
	if (!has_faulted && own && own != verdict->top_frame && own->pc)
		return (struct stop){own->pc, true, is_astray ? "the call that went astray" : "the call that aborted"};

	const char *signal = cw_arena_copy(&request->arena, cw_signal_name(cause->signal).text);
	if (cause->has_fault_address && cause->fault_address != cause->fault_pc)
		signal = cw_arena_format(&request->arena, "%s at 0x%" PRIx64, signal, cause->fault_address);
	return (struct stop){cause->fault_pc, false, cw_arena_format(&request->arena, "the fault: %s", signal)};
}

static bool is_stop(const struct stop *stop, const struct cw_machine_instruction *instruction)
{
	return stop->pc && stop->pc == instruction->addr + (stop->is_after_call ? instruction->size : 0);
}

static void add_what(struct cw_row *row, const struct cw_machine_instruction *instruction, const struct stop *stop)
{
	const char *name = instruction->target_name;

	if (is_stop(stop, instruction))
		cw_row_printf(row, CW_ROLE_FAULT, "%s%s%s", cw_or_empty(name), name ? "; " : "", stop->words);
	else
		cw_row_text(row, CW_ROLE_NAME, name);
}

static void add_instruction(struct cw_page *page, const struct cw_machine_instruction *instruction,
			    const struct stop *stop, bool starts_source_line)
{
	struct cw_row *row = cw_page_add_row(page);
	bool is_marked = is_stop(stop, instruction);
	row->selection = (struct cw_selection){.addr = instruction->addr, .length = instruction->size};

	cw_row_text(row, CW_ROLE_FAULT, is_marked ? "=>" : NULL);
	cw_row_address(row, instruction->addr);
	cw_row_text(row, CW_ROLE_DIM, instruction->bytes);
	cw_row_text(row, instruction->name ? CW_ROLE_PLAIN : CW_ROLE_GUESS,
		    instruction->name ? instruction->name : "(unknown)");
	cw_row_text(row, CW_ROLE_PLAIN, instruction->operands);
	add_what(row, instruction, stop);
	cw_row_text(row, CW_ROLE_DIM, starts_source_line ? instruction->source : NULL);

	cw_row_bool(row, is_marked);
	if (instruction->target)
		cw_row_address(row, instruction->target);
	else
		cw_row_skip(row);
	cw_row_text(row, CW_ROLE_PLAIN, instruction->source);

	if (instruction->is_target_code)
		cw_row_link(row, "disassemble 0x%" PRIx64, instruction->target);
	else
		cw_row_link_address(row, instruction->target, NULL);
}

static void add_remarks(struct cw_page *page, const struct cw_disassembly *disassembly)
{
	if (disassembly->start == CW_START_GUESSED)
		cw_page_warn(page,
			     "the start of this code is unknown, so the instructions before 0x%" PRIx64 " are a guess",
			     disassembly->addr);
	if (disassembly->start == CW_START_AMID)
		cw_page_warn(page,
			     "read from its start, this code has no instruction at 0x%" PRIx64
			     ": that is amid one, or after data, and any shown before it are a guess",
			     disassembly->addr);
	if (cw_failed(&disassembly->fault))
		cw_page_warn_partial(page, "the code stops early: %s", cw_fault_words(&disassembly->fault).text);

	if (!disassembly->has_more || !disassembly->list.count)
		return;
	const struct cw_machine_instruction *last = &disassembly->list.items[disassembly->list.count - 1];
	uint64_t next = last->addr + last->size;
	cw_row_link(cw_page_add_line(page, CW_ROLE_DIM, "It goes on at 0x%" PRIx64 ".", next), "disassemble 0x%" PRIx64,
		    next);
}

static struct cw_page *make_page(struct cw_request *request, const struct cw_disassembly *disassembly,
				 const struct stop *stop)
{
	static const struct cw_column columns[] = {{"", CW_COLUMN_SCREEN},
						   {"address"},
						   {"bytes", CW_COLUMN_OPTIONAL},
						   {"instruction"},
						   {"operands"},
						   {"what"},
						   {"line", CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
						   {"fault", CW_COLUMN_SCRIPT},
						   {"target", CW_COLUMN_SCRIPT},
						   {"source", CW_COLUMN_SCRIPT}};
	const struct cw_machine_code *code = &disassembly->code;
	struct cw_page *page = CW_PAGE(request, columns, "%s", code->name ? code->name : "code");
	page->screen.hides_header = true;
	if (code->name)
		cw_page_add_line(page, CW_ROLE_HEADING, "%s (%s)", code->name, code->origin);
	else
		cw_page_add_line(page, CW_ROLE_GUESS, "No library or code of the JVM's is known to lie here.");

	const char *source = "";
	CW_EACH (instruction, &disassembly->list) {
		if (instruction->addr + (disassembly->is_return_address ? instruction->size : 0) == disassembly->addr)
			page->screen.first_selected = page->rows.count;
		add_instruction(page, instruction, stop, strcmp(source, cw_or_empty(instruction->source)) != 0);
		source = cw_or_empty(instruction->source);
	}
	add_remarks(page, disassembly);
	return page;
}

static struct cw_page *run_disassemble(struct cw_request *request)
{
	CW_SCOPED(cw_disassembly_deinit) struct cw_disassembly disassembly = {.after = CW_MOST_INSTRUCTIONS};
	const char *place = request->arguments[0];
	if (place && !cw_argument_address(request, place, &disassembly.addr))
		return NULL;

	CW_SCOPED(cw_verdict_deinit) struct cw_verdict verdict;
	cw_verdict_init(&verdict, request->runtime);
	struct stop stop = find_stop(request, &verdict);
	if (!place && !stop.pc)
		return cw_request_fail(request, CW_FAILED,
				       "this dump records no faulting instruction; give an address");

	if (!place) {
		disassembly.addr = stop.pc;
		disassembly.is_return_address = stop.is_after_call;
	}
	if (request->is_browsing || cw_request_option(request, "whole")) {
		disassembly.before = CW_MOST_INSTRUCTIONS;
	} else if (!place) {
		disassembly.before = BEFORE_THE_FAULT;
		disassembly.after = FROM_THE_FAULT;
	}

	if (!cw_disassemble(request->runtime, &disassembly, request->job, request->error))
		return NULL;
	return make_page(request, &disassembly, &stop);
}

const struct cw_command cw_disassembly_commands[] = {
	{"disassemble", "[ADDR] [--whole]", "Show machine code, at an address or around the fault", run_disassemble,
	 CW_SUBJECT_EXPRESSION},
	{0},
};

/* A thread's registers. */
#include "analyses/whatis/whatis.h"
#include "pages/threads/frames.h"
#include "vm/processor.h"

static void add_register(struct cw_page *page, const struct cw_thread *thread, const struct cw_registers *registers,
			 unsigned number)
{
	const struct cw_dump *dump = page->session->dump;
	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_NAME, cw_processor_of(dump)->registers[number].name);

	bool is_known = registers->known >> number & 1;
	if (!is_known) {
		cw_row_fault(row, &(struct cw_fault){.kind = CW_FAULT_NOT_SAVED, .addr = thread->context});
		return;
	}

	uint64_t value = registers->values[number];
	cw_row_address(row, value);
	cw_row_target(row, value);
	if (cw_dump_segment_at(dump, value))
		cw_row_link_address(row, value, NULL);
}

struct cw_page *cw_run_registers(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"register"}, {"value", CW_COLUMN_VALUE}, {"what"}};
	const struct cw_dump *dump = request->session->dump;
	const struct cw_thread *thread = cw_argument_thread(request, request->arguments[0]);
	if (!thread)
		return NULL;

	const struct cw_processor *processor = cw_processor_of(dump);
	struct cw_registers registers;
	if (!processor)
		return cw_request_fail(request, CW_FAILED, "the registers of %s are not known to corewalk",
				       cw_dump_machine_name(dump));
	if (!cw_thread_registers(dump, thread, true, &registers))
		return cw_request_fail(request, CW_FAILED, "the core has no registers for thread %s", thread->name);
	cw_whatis_prepare_if_quick(request->runtime, request->job);

	struct cw_page *page = CW_PAGE(request, columns, "registers");
	page->screen.other_view = cw_arena_format(&page->arena, "stack 0x%" PRIx64, thread->addr);
	cw_page_add_line(page, CW_ROLE_HEADING, "%s, %s", thread->name,
			 thread->context ? "at the fault" : "when the core was written");
	for (unsigned i = 0; i < processor->register_count; i++)
		add_register(page, thread, &registers, i);
	return page;
}

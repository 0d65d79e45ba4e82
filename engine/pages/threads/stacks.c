/* Stacks, their slots, and registers. */
#include "analyses/values/preview.h"
#include "analyses/whatis/whatis.h"
#include "native/native.h"
#include "pages/threads/frames.h"
#include "vm/processor.h"

static void add_heading(struct cw_request *request, struct cw_page *page, const struct cw_thread *thread)
{
	struct cw_runtime *runtime = &page->session->runtime;
	if (page->rows.count)
		cw_page_add_line(page, CW_ROLE_PLAIN, "%s", "");
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_HEADING, "%s", thread->name);
	if (thread->state)
		cw_row_printf(row, CW_ROLE_DIM, "  %s%s, 0x%" PRIx64, thread->is_virtual ? "virtual, " : "",
			      cw_thread_state_name(thread), thread->addr);
	if (thread->state && thread->os_id)
		cw_row_printf(row, CW_ROLE_DIM, ", OS id %" PRIu64, thread->os_id);
	cw_row_link_object(row, thread->object);
	const struct cw_threads *threads = cw_threads(runtime->model);
	if (thread->held_by && !cw_thread_at(threads, thread->held_by))
		threads = cw_request_threads(request, NULL);
	if (cw_failed(&thread->fault))
		cw_row_fault(cw_page_add_line(page, CW_ROLE_DIM, "part of its state is "), &thread->fault);
	if (thread->wait != CW_WAIT_NONE) {
		cw_row_wait(row = cw_page_add_line(page, CW_ROLE_DIM, "waits for "), thread);
		cw_row_link_object(row, thread->blocked_on);
	}
	if (thread->held_by) {
		cw_row_thread(row = cw_page_add_line(page, CW_ROLE_DIM, "which is held by "), threads, thread->held_by);
		cw_row_link(row, "stack 0x%" PRIx64, thread->held_by);
	}
	if (thread->partner) {
		cw_row_thread(
			row = cw_page_add_line(page, CW_ROLE_DIM, thread->is_virtual ? "is mounted on " : "carries "),
			threads, thread->partner);
		cw_row_link(row, "stack 0x%" PRIx64, thread->partner);
	}
}

static void add_frame(struct cw_page *page, const struct cw_thread *thread, const struct cw_frame *frame, int64_t depth)
{
	bool is_java = cw_frame_is_java(frame);
	struct cw_row *row = cw_page_add_row(page);
	cw_row_address(row, thread->addr);
	if (is_java)
		cw_row_integer(row, depth);
	else
		cw_row_skip(row);
	cw_row_text(row, CW_ROLE_TYPE, is_java ? frame->method.class->name : frame->module);
	cw_row_text(row, CW_ROLE_NAME, is_java ? frame->method.name : cw_frame_title(frame, row->arena));
	cw_row_text(row, CW_ROLE_DIM, is_java ? frame->method.signature : NULL);
	cw_row_integer(row, frame->line);
	cw_row_bool(row, frame->is_compiled);
	cw_row_bool(row, frame->is_inlined);
	cw_row_bool(row, frame->is_hidden);
	cw_row_text(row, CW_ROLE_PLAIN, frame->file);
	cw_row_address(row, frame->pc);
	cw_row_text(row,
		    frame->kind == CW_FRAME_BROKEN ? CW_ROLE_FAULT
		    : frame->is_hidden		   ? CW_ROLE_DIM
		    : is_java			   ? CW_ROLE_TYPE
						   : CW_ROLE_PLAIN,
		    cw_frame_title(frame, row->arena));
	cw_row_text(row, CW_ROLE_DIM, cw_frame_place(frame, row->arena));
	row->selection = (struct cw_selection){frame->low, frame->high - frame->low,
					       .class = is_java ? frame->method.class->addr : 0};
	if (is_java)
		cw_row_link(row, "slots 0x%" PRIx64 " --frame %" PRId64, thread->addr, depth);
	else
		cw_row_link_address(row, frame->pc, NULL);
}

static void add_stack(struct cw_request *request, struct cw_page *page, const struct cw_thread *thread,
		      bool with_native)
{
	struct cw_stack stack = {0};
	int64_t depth = 0;
	cw_thread_stack(request->model, thread, false, &stack);
	if (with_native)
		cw_stack_add_machine_frames(request->runtime, thread, &stack);
	add_heading(request, page, thread);
	if (!page->screen.first_selected && stack.frames.count)
		page->screen.first_selected = page->rows.count;
	CW_EACH (frame, &stack.frames) {
		if (frame->is_warning) {
			cw_page_add_line(page, CW_ROLE_GUESS, "%s", frame->label);
			if (frame->is_gap)
				cw_page_warn_partial(page, "%s", frame->label);
			else
				cw_page_warn(page, "%s", frame->label);
		} else if (frame->kind != CW_FRAME_INTERNAL) {
			add_frame(page, thread, frame, depth);
		}
		depth += cw_frame_is_java(frame);
	}
	cw_page_add_damage(page, &stack.damage);
	cw_stack_deinit(&stack);
}

/* Those that the VM does not list, such as the collector's. */
static void add_other_stacks(struct cw_request *request, struct cw_page *page, const struct cw_threads *threads)
{
	const struct cw_dump *dump = request->session->dump;
	struct cw_table listed = {0};
	CW_EACH (thread, &threads->list)
		cw_table_put(&listed, thread->os_id + 1, thread);
	for (size_t i = 0; i < dump->thread_count; i++) {
		struct cw_thread thread = cw_process_thread(dump, &dump->threads[i], &request->arena);
		if (!cw_table_get(&listed, thread.os_id + 1))
			add_stack(request, page, &thread, true);
	}
	cw_table_deinit(&listed);
}

static struct cw_page *run_stack(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"thread", CW_COLUMN_SCRIPT},
						   {"depth", CW_COLUMN_RIGHT},
						   {"class", CW_COLUMN_SCRIPT},
						   {"method", CW_COLUMN_SCRIPT},
						   {"signature", CW_COLUMN_SCRIPT},
						   {"line", CW_COLUMN_SCRIPT},
						   {"compiled", CW_COLUMN_SCRIPT},
						   {"inlined", CW_COLUMN_SCRIPT},
						   {"hidden", CW_COLUMN_SCRIPT},
						   {"file", CW_COLUMN_SCRIPT},
						   {"pc", CW_COLUMN_SCRIPT},
						   {"frame", CW_COLUMN_SCREEN},
						   {"place", CW_COLUMN_SCREEN | CW_COLUMN_PLACE}};
	struct cw_runtime *runtime = request->runtime;
	const struct cw_thread *only =
		request->arguments[0] ? cw_argument_thread(request, request->arguments[0]) : NULL;
	if (request->arguments[0] && !only)
		return NULL;
	bool with_native = cw_request_option(request, "native") || !runtime->ops->classes;
	struct cw_page *page = CW_PAGE(request, columns, "%s", only ? only->name : "stacks");
	page->screen.hides_header = true;
	if (runtime->vm_is_lost)
		cw_page_warn_partial(page, "there are no Java frames: %s", runtime->no_vm_reason.bytes);
	if (only) {
		page->screen.other_view =
			cw_arena_format(&page->arena, "%s 0x%" PRIx64 "%s", with_native ? "registers" : "stack",
					only->addr, with_native ? "" : " --native");
		add_stack(request, page, only, with_native);
		return page;
	}
	const struct cw_threads *threads = cw_threads_for(request, page, true);
	cw_job_stage(request->job, "reading stacks", threads->list.count);
	for (size_t i = 0; i < threads->list.count && !cw_job_cancelled(request->job);
	     i++, cw_job_advance(request->job, 1))
		add_stack(request, page, &threads->list.items[i], with_native);
	if (cw_job_cancelled(request->job))
		cw_page_warn_partial(page, "reading the stacks was cancelled");
	else if (with_native)
		add_other_stacks(request, page, threads);
	return page;
}

static void add_primitive(struct cw_row *row, const struct cw_frame_slot *slot)
{
	struct cw_text text = {0};
	if (slot->holds != CW_VALUE_PRIMITIVE || !slot->signature || cw_is_reference(slot->signature[0])) {
		cw_row_printf(row, slot->holds == CW_VALUE_UNTYPED ? CW_ROLE_DIM : CW_ROLE_NUMBER, "0x%" PRIx64,
			      slot->value);
		return;
	}
	cw_java_value_text(slot->signature[0],
			   cw_decode_value(&row->page->session->runtime, slot->value, slot->signature[0], slot->size),
			   &text);
	cw_row_text(row, CW_ROLE_NUMBER, text.bytes);
	cw_text_deinit(&text);
}

static void add_slot(struct cw_page *page, const struct cw_frame *frame, const struct cw_frame_slot *slot,
		     int64_t depth)
{
	static const char *const places[] = {"local", "operand", "register", "monitor", "other"};
	static const char *const kinds[] = {"primitive", "reference", "possible-reference", "untyped", "eliminated"};
	bool is_reference = slot->holds == CW_VALUE_REFERENCE || slot->holds == CW_VALUE_POSSIBLE_REFERENCE;
	struct cw_row *row = cw_page_add_row(page);
	row->depth = 1;
	if (cw_frame_is_java(frame))
		cw_row_integer(row, depth);
	else
		cw_row_skip(row);
	cw_row_text(row, CW_ROLE_NAME, slot->name);
	cw_row_address(row, slot->addr);
	cw_row_text(row, slot->holds == CW_VALUE_POSSIBLE_REFERENCE ? CW_ROLE_GUESS : CW_ROLE_DIM, kinds[slot->holds]);
	cw_row_text(row, CW_ROLE_DIM, places[slot->kind]);
	row->selection = (struct cw_selection){slot->addr, slot->size};
	if (cw_failed(&slot->fault)) {
		cw_row_fault(row, &slot->fault);
	} else if (slot->holds == CW_VALUE_ELIMINATED) {
		cw_row_skip(row);
		cw_row_text(row, CW_ROLE_DIM, slot->remark);
	} else if (!is_reference) {
		add_primitive(row, slot);
	} else {
		cw_row_address(row, slot->value);
		cw_row_preview(row, slot->value);
		cw_row_link_object(row, slot->value);
		row->unfold = row->link;
	}
	if (slot->holds == CW_VALUE_POSSIBLE_REFERENCE)
		cw_page_warn(page,
			     "some slots could not be typed, and are shown as references because they look like one");
}

static struct cw_page *run_slots(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"depth", CW_COLUMN_SCRIPT},
						   {"name", CW_COLUMN_TREE},
						   {"address", CW_COLUMN_OPTIONAL},
						   {"kind", CW_COLUMN_OPTIONAL},
						   {"place", CW_COLUMN_SCRIPT},
						   {"value", CW_COLUMN_VALUE},
						   {"preview"}};
	const struct cw_thread *thread =
		cw_needs_java(request, "Java frames") ? cw_argument_thread(request, request->arguments[0]) : NULL;
	const char *chosen_text = cw_request_option(request, "frame");
	struct cw_stack stack = {0};
	uint64_t chosen = 0, depth = 0;
	if (!thread || (chosen_text && !cw_argument_count(request, chosen_text, &chosen)))
		return NULL;
	struct cw_page *page = CW_PAGE(request, columns, "slots");
	page->screen.hides_header = true;
	page->screen.if_empty = "No Java frames.";
	cw_thread_stack(request->model, thread, true, &stack);
	CW_EACH (frame, &stack.frames) {
		bool is_java = cw_frame_is_java(frame);
		if (frame->kind == CW_FRAME_INTERNAL && !frame->slot_count && !frame->is_warning)
			continue;
		if (frame->is_gap)
			cw_page_warn_partial(page, "%s", frame->label);
		if (is_java && depth == chosen)
			page->screen.first_selected = page->rows.count;
		struct cw_row *row = cw_page_add_line(page, CW_ROLE_DIM, is_java ? "%" PRIu64 " " : "", depth);
		cw_row_text(row, frame->kind == CW_FRAME_BROKEN ? CW_ROLE_FAULT : CW_ROLE_HEADING,
			    cw_frame_title(frame, row->arena));
		cw_row_printf(row, CW_ROLE_DIM, "  %s", cw_frame_place(frame, row->arena));
		row->selection = (struct cw_selection){frame->low, frame->high - frame->low,
						       .class = is_java ? frame->method.class->addr : 0};
		if (is_java)
			cw_row_link(row, "bytecode 0x%" PRIx64 " --at 0x%" PRIx64, frame->method.addr,
				    frame->method.code + frame->bytecode_index);
		for (size_t i = 0; i < frame->slot_count; i++)
			add_slot(page, frame, &stack.slots.items[frame->first_slot + i], (int64_t)depth);
		depth += is_java;
	}
	cw_page_add_damage(page, &stack.damage);
	cw_stack_deinit(&stack);
	if (!chosen_text || chosen < depth)
		return page;
	cw_page_destroy(page);
	return cw_request_fail(request, CW_USAGE,
			       "there is no frame %" PRIu64 ": thread %s has %" PRIu64 " Java frames, counted from 0",
			       chosen, thread->name, depth);
}

static struct cw_page *run_registers(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"register"}, {"value", CW_COLUMN_VALUE}, {"what"}};
	const struct cw_dump *dump = request->session->dump;
	const struct cw_processor *processor = cw_processor_of(dump);
	const struct cw_thread *thread = cw_argument_thread(request, request->arguments[0]);
	struct cw_registers registers;
	if (!thread)
		return NULL;
	if (!cw_thread_registers(dump, thread, true, &registers))
		return cw_request_fail(request, CW_FAILED,
				       processor ? "the core has no registers for thread %s"
						 : "the registers of %s are not known to corewalk",
				       processor ? thread->name : cw_dump_machine_name(dump));
	cw_whatis_prepare_if_quick(request->runtime, request->job);
	struct cw_page *page = CW_PAGE(request, columns, "registers");
	page->screen.other_view = cw_arena_format(&page->arena, "stack 0x%" PRIx64, thread->addr);
	cw_page_add_line(page, CW_ROLE_HEADING, "%s, %s", thread->name,
			 thread->context ? "at the fault" : "when the core was written");
	for (unsigned i = 0; i < processor->register_count; i++) {
		struct cw_row *row = cw_page_add_row(page);
		cw_row_text(row, CW_ROLE_NAME, processor->registers[i].name);
		if (!(registers.known >> i & 1)) {
			cw_row_fault(row, &(struct cw_fault){CW_FAULT_NOT_SAVED, thread->context});
			continue;
		}
		cw_row_address(row, registers.values[i]);
		cw_row_target(row, registers.values[i]);
		if (cw_dump_segment_at(dump, registers.values[i]))
			cw_row_link_address(row, registers.values[i], NULL);
	}
	return page;
}

const struct cw_command cw_stack_commands[] = {
	{"stack", "[THREAD...] [--native]", "Show one thread's frames, or every thread's", run_stack,
	 CW_SUBJECT_THREAD},
	{"slots", "THREAD... [--frame N]", "Show the locals and operands of a thread's frames", run_slots,
	 CW_SUBJECT_THREAD},
	{"registers", "THREAD...", "Show a thread's registers", run_registers, CW_SUBJECT_THREAD},
	{0},
};

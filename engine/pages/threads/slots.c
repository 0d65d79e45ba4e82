/* The locals and operands of a thread's frames. */
#include "analyses/values/preview.h"
#include "base/scope.h"
#include "pages/threads/frames.h"
#include "vm/processor.h"

/* Without the name of its type, a primitive can only be shown as bits. */
static void add_bits(struct cw_row *row, const struct cw_frame_slot *slot)
{
	bool is_typed = slot->holds == CW_VALUE_PRIMITIVE && slot->signature && !cw_is_reference(slot->signature[0]);
	if (!is_typed) {
		cw_row_printf(row, slot->holds == CW_VALUE_UNTYPED ? CW_ROLE_DIM : CW_ROLE_NUMBER, "0x%" PRIx64,
			      slot->value);
		return;
	}

	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	char type = slot->signature[0];
	cw_java_value_text(type, cw_decode_value(&row->page->session->runtime, slot->value, type, slot->size), &text);
	cw_row_text(row, CW_ROLE_NUMBER, text.bytes);
}

static void add_value(struct cw_row *row, const struct cw_frame_slot *slot)
{
	if (cw_failed(&slot->fault)) {
		cw_row_fault(row, &slot->fault);
		return;
	}

	switch (slot->holds) {
	case CW_VALUE_REFERENCE:
	case CW_VALUE_POSSIBLE_REFERENCE:
		cw_row_address(row, slot->value);
		cw_row_preview(row, slot->value);
		cw_row_link_object(row, slot->value);
		row->unfold = row->link;
		break;
	case CW_VALUE_ELIMINATED:
		cw_row_skip(row);
		cw_row_text(row, CW_ROLE_DIM, slot->remark);
		break;
	default:
		add_bits(row, slot);
	}
}

static void add_slot(struct cw_page *page, const struct cw_frame *frame, const struct cw_frame_slot *slot,
		     uint64_t depth)
{
	static const char *const places[] = {
		[CW_FRAME_LOCAL] = "local",	[CW_FRAME_OPERAND] = "operand", [CW_FRAME_REGISTER] = "register",
		[CW_FRAME_MONITOR] = "monitor", [CW_FRAME_OTHER] = "other",
	};
	static const char *const kinds[] = {
		[CW_VALUE_PRIMITIVE] = "primitive",
		[CW_VALUE_REFERENCE] = "reference",
		[CW_VALUE_POSSIBLE_REFERENCE] = "possible-reference",
		[CW_VALUE_UNTYPED] = "untyped",
		[CW_VALUE_ELIMINATED] = "eliminated",
	};
	bool is_guess = slot->holds == CW_VALUE_POSSIBLE_REFERENCE;

	struct cw_row *row = cw_page_add_row(page);
	row->depth = 1;
	row->selection = (struct cw_selection){slot->addr, slot->size};

	if (cw_frame_is_java(frame))
		cw_row_integer(row, (int64_t)depth);
	else
		cw_row_skip(row);
	cw_row_text(row, CW_ROLE_NAME, slot->name);
	cw_row_address(row, slot->addr);
	cw_row_text(row, is_guess ? CW_ROLE_GUESS : CW_ROLE_DIM, kinds[slot->holds]);
	cw_row_text(row, CW_ROLE_DIM, places[slot->kind]);
	add_value(row, slot);

	if (is_guess)
		cw_page_warn(page,
			     "some slots could not be typed, and are shown as references because they look like one");
}

static void add_frame_line(struct cw_page *page, const struct cw_frame *frame, uint64_t depth)
{
	bool is_java = cw_frame_is_java(frame);
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_DIM, is_java ? "%" PRIu64 " " : "", depth);

	cw_row_text(row, frame->kind == CW_FRAME_BROKEN ? CW_ROLE_FAULT : CW_ROLE_HEADING,
		    cw_frame_title(frame, row->arena));
	cw_row_printf(row, CW_ROLE_DIM, "  %s", cw_frame_place(frame, row->arena));

	row->selection = cw_frame_selection(frame);
	if (is_java)
		cw_row_link(row, "bytecode 0x%" PRIx64 " --at 0x%" PRIx64, frame->method.addr,
			    frame->method.code + frame->bytecode_index);
	if (frame->is_gap)
		cw_page_warn_partial(page, "%s", frame->label);
}

/* Selects the Java frame at depth `chosen`. Returns how many Java frames there are. */
static uint64_t add_frames(struct cw_page *page, const struct cw_stack *stack, uint64_t chosen)
{
	uint64_t depth = 0;

	CW_EACH (frame, &stack->frames) {
		bool is_empty_glue = frame->kind == CW_FRAME_INTERNAL && !frame->slot_count && !frame->is_warning;
		if (is_empty_glue)
			continue;

		if (cw_frame_is_java(frame) && depth == chosen)
			page->screen.first_selected = page->rows.count;
		add_frame_line(page, frame, depth);
		for (size_t i = 0; i < frame->slot_count; i++)
			add_slot(page, frame, &stack->slots.items[frame->first_slot + i], depth);
		depth += cw_frame_is_java(frame);
	}
	return depth;
}

struct cw_page *cw_run_slots(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"depth", CW_COLUMN_SCRIPT},
						   {"name", CW_COLUMN_TREE},
						   {"address", CW_COLUMN_OPTIONAL},
						   {"kind", CW_COLUMN_OPTIONAL},
						   {"place", CW_COLUMN_SCRIPT},
						   {"value", CW_COLUMN_VALUE},
						   {"preview"}};
	if (!cw_needs_java(request, "Java frames"))
		return NULL;

	const struct cw_thread *thread = cw_argument_thread(request, request->arguments[0]);
	const char *chosen_text = cw_request_option(request, "frame");
	uint64_t chosen = 0;
	if (!thread || (chosen_text && !cw_argument_count(request, chosen_text, &chosen)))
		return NULL;

	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(request->model, thread, true, &stack);

	struct cw_page *page = CW_PAGE(request, columns, "slots");
	page->screen.hides_header = true;
	page->screen.if_empty = "No Java frames.";
	uint64_t count = add_frames(page, &stack, chosen);
	cw_page_add_damage(page, &stack.damage);
	if (!chosen_text || chosen < count)
		return page;

	cw_page_destroy(page);
	return cw_request_fail(request, CW_USAGE,
			       "there is no frame %" PRIu64 ": thread %s has %" PRIu64 " Java frames, counted from 0",
			       chosen, thread->name, count);
}

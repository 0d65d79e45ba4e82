/* The locals and operands of a thread's frames. */
#include "analyses/values/preview.h"
#include "analyses/whatis/whatis.h"
#include "base/scope.h"
#include "pages/threads/c_locals.h"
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
		     uint64_t depth, bool is_browsing)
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
	bool is_plain_to_see = is_browsing && (slot->holds == CW_VALUE_PRIMITIVE || slot->holds == CW_VALUE_REFERENCE);

	struct cw_row *row = cw_page_add_row(page);
	row->depth = 1;
	row->selection = (struct cw_selection){slot->addr, slot->size};

	if (cw_frame_is_java(frame))
		cw_row_integer(row, (int64_t)depth);
	else
		cw_row_skip(row);
	cw_row_text(row, CW_ROLE_NAME, slot->name);
	cw_row_address(row, slot->addr);
	cw_row_text(row, CW_ROLE_DIM, kinds[slot->holds]);
	cw_row_text(row, is_guess ? CW_ROLE_GUESS : CW_ROLE_DIM, is_plain_to_see ? NULL : kinds[slot->holds]);
	cw_row_text(row, CW_ROLE_DIM, places[slot->kind]);
	add_value(row, slot);

	if (is_guess)
		cw_page_warn(page,
			     "some slots could not be typed, and are shown as references because they look like one");
}

/* The names of C++ templates run to hundreds of characters, and would leave no room for the values. */
static void add_short_type(struct cw_row *row, const char *name)
{
	enum { LONGEST = 28 };
	const char *open = strchr(name, '<'), *close = strrchr(name, '>');

	if (strlen(name) > LONGEST && open && close > open)
		cw_row_printf(row, CW_ROLE_TYPE, "%.*s<...%s", (int)(open - name), name, close);
	else
		cw_row_text(row, CW_ROLE_TYPE, name);
}

static void add_c_local(struct cw_page *page, const struct cw_frame *frame, uint64_t number,
			const struct cw_local *local)
{
	struct cw_row *row = cw_page_add_row(page);
	row->depth = 1;
	if (local->addr)
		row->selection = (struct cw_selection){local->addr, CW_MAX(local->type->size, 1)};

	cw_row_skip(row);
	cw_row_text(row, local->is_shadowed ? CW_ROLE_DIM : CW_ROLE_NAME, local->name);
	if (local->addr)
		cw_row_address(row, local->addr);
	else
		cw_row_skip(row);
	cw_row_text(row, CW_ROLE_DIM, local->absence ? "absent" : "native");
	add_short_type(row, local->type_name);
	cw_row_text(row, CW_ROLE_DIM, local->is_argument ? "argument" : "local");
	cw_row_c_value(row, local);
	cw_row_text(row, CW_ROLE_TYPE, local->type_name);
	cw_row_text(row, CW_ROLE_NAME, frame->label);
	cw_row_integer(row, (int64_t)number);

	cw_row_hint(row, "%s of type %s%s%s%s", local->is_argument ? "An argument" : "A local", local->type_name,
		    local->register_name ? ", in " : "", cw_or_empty(local->register_name),
		    local->is_shadowed ? ", shadowed by one in an inner block" : "");
}

static void add_frame_line(struct cw_page *page, const struct cw_frame *frame, uint64_t depth)
{
	bool is_java = cw_frame_is_java(frame);
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_DIM, is_java ? "%" PRIu64 " " : "", depth);

	row->flags |= CW_ROW_HANGING;
	cw_row_text(row, frame->kind == CW_FRAME_BROKEN ? CW_ROLE_FAULT : CW_ROLE_HEADING,
		    cw_frame_title(frame, row->arena));
	cw_row_printf(row, CW_ROLE_DIM, "  %s", cw_frame_place(frame, row->arena));

	row->selection = cw_frame_selection(frame);
	if (is_java)
		cw_row_link(row, "bytecode 0x%" PRIx64 " --at 0x%" PRIx64, frame->method.addr,
			    frame->method.code + frame->bytecode_index);
	else if (frame->kind == CW_FRAME_MACHINE)
		cw_row_link_address(row, frame->pc, NULL);
	if (frame->is_gap)
		cw_page_warn_partial(page, "%s", frame->label);
}

/* The frames of one kind that have been listed, and the one that the cursor should start on. */
struct tally {
	uint64_t count, chosen;
	bool is_asked_for;
};

struct listing {
	struct cw_request *request;
	struct cw_page *page;
	struct cw_stack stack;
	struct cw_activations activations;
	bool wants_all_native;
	struct tally java, native;
	bool lacks_dwarf;
};

static void listing_deinit(struct listing *listing)
{
	cw_activations_deinit(&listing->activations);
	cw_stack_deinit(&listing->stack);
}

static void count_frame(struct listing *listing, struct tally *tally)
{
	if (tally->count++ == tally->chosen && tally->is_asked_for)
		listing->page->screen.first_selected = listing->page->rows.count;
}

static void add_vm_frame(struct listing *listing, const struct cw_frame *frame)
{
	uint64_t depth = listing->java.count;
	bool is_empty_glue = frame->kind == CW_FRAME_INTERNAL && !frame->slot_count && !frame->is_warning;

	if (is_empty_glue)
		return;
	if (cw_frame_is_java(frame))
		count_frame(listing, &listing->java);

	add_frame_line(listing->page, frame, depth);
	for (size_t i = 0; i < frame->slot_count; i++)
		add_slot(listing->page, frame, &listing->stack.slots.items[frame->first_slot + i], depth,
			 listing->request->is_browsing);
}

static void add_machine_frame(struct listing *listing, const struct cw_stack *stack, size_t index)
{
	const struct cw_frame *frame = &stack->frames.items[index];
	CW_SCOPED(cw_locals_deinit) struct cw_locals locals = {0};

	cw_frame_locals(&listing->activations, stack, index, listing->request->job, &locals);
	if (locals.list.count)
		cw_whatis_prepare_if_quick(listing->request->runtime, listing->request->job);
	else if (!listing->wants_all_native)
		return;

	if (!frame->is_warning)
		count_frame(listing, &listing->native);
	add_frame_line(listing->page, frame, 0);
	CW_EACH (local, &locals.list)
		add_c_local(listing->page, frame, locals.frame_number, local);
	listing->lacks_dwarf |= frame->module && !locals.is_described;
}

/* Unasked, only the C code that a thread crashed in is shown. The JVM's own is left out, as its types take long to
 * load. */
static void add_crashed_frames(struct listing *listing, const struct cw_thread *thread)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack top = {0};

	cw_stack_add_activations(listing->request->runtime, thread, &top, &listing->activations);
	for (size_t i = 0; i < top.frames.count && !cw_job_cancelled(listing->request->job); i++)
		if (strcmp(cw_or_empty(top.frames.items[i].module), "libjvm.so") != 0)
			add_machine_frame(listing, &top, i);
}

static void add_frames(struct listing *listing, const struct cw_thread *thread)
{
	struct cw_request *request = listing->request;
	struct cw_stack *stack = &listing->stack;

	cw_thread_stack(request->model, thread, true, stack);
	if (listing->wants_all_native)
		cw_stack_add_activations(request->runtime, thread, stack, &listing->activations);
	else if (thread->context)
		add_crashed_frames(listing, thread);

	for (size_t i = 0; i < stack->frames.count && !cw_job_cancelled(request->job); i++) {
		if (stack->frames.items[i].kind == CW_FRAME_MACHINE)
			add_machine_frame(listing, stack, i);
		else
			add_vm_frame(listing, &stack->frames.items[i]);
	}

	cw_page_add_damage(listing->page, &stack->damage);
	if (listing->lacks_dwarf)
		cw_page_add_line(listing->page, CW_ROLE_DIM,
				 "Some native frames have no DWARF here, so their variables are not known.");
}

static bool read_choice(struct cw_request *request, const char *option, struct tally *tally)
{
	const char *text = cw_request_option(request, option);

	tally->is_asked_for = text;
	return !text || cw_argument_count(request, text, &tally->chosen);
}

static bool has_chosen(struct cw_request *request, const struct cw_thread *thread, const struct tally *tally,
		       const char *kind)
{
	return !tally->is_asked_for || tally->chosen < tally->count ||
	       cw_request_fail(request, CW_USAGE,
			       "there is no frame %" PRIu64 ": thread %s has %" PRIu64 " %s frames, counted from 0",
			       tally->chosen, thread->name, tally->count, kind);
}

struct cw_page *cw_run_slots(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"depth", CW_COLUMN_SCRIPT},
						   {"name", CW_COLUMN_TREE},
						   {"address", CW_COLUMN_OPTIONAL},
						   {"kind", CW_COLUMN_SCRIPT},
						   {"holds", CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
						   {"place", CW_COLUMN_SCRIPT},
						   {"value", CW_COLUMN_VALUE},
						   {"preview"},
						   {"type", CW_COLUMN_SCRIPT},
						   {"function", CW_COLUMN_SCRIPT},
						   {"native_frame", CW_COLUMN_SCRIPT}};
	CW_SCOPED(listing_deinit) struct listing listing = {.request = request};
	const struct cw_thread *thread = cw_argument_thread(request, request->arguments[0]);
	if (!thread || !read_choice(request, "frame", &listing.java) ||
	    !read_choice(request, "native-frame", &listing.native))
		return NULL;

	if (listing.native.is_asked_for && !cw_model_is_memory(request->model))
		return cw_request_fail(request, CW_FAILED, "`slots --native-frame` needs a core");

	struct cw_page *page = listing.page =
		CW_PAGE(request, columns, "%s", request->is_browsing ? "locals" : "slots");
	bool has_java = cw_model_has_java(request->model);
	listing.wants_all_native = cw_request_option(request, "native") || listing.native.is_asked_for || !has_java;
	page->screen.hides_header = true;
	page->screen.if_empty = "No Java frames.";
	if (has_java && cw_model_is_memory(request->model))
		page->screen.other_view = cw_arena_format(&page->arena, "slots 0x%" PRIx64 "%s", thread->addr,
							  listing.wants_all_native ? "" : " --native");
	if (request->runtime->vm_is_lost)
		cw_page_warn_partial(page, "there are no Java frames: %s", request->runtime->no_vm_reason.bytes);

	add_frames(&listing, thread);
	if (cw_job_cancelled(request->job) || (has_chosen(request, thread, &listing.java, "Java") &&
					       has_chosen(request, thread, &listing.native, "native")))
		return cw_request_finish(request, page);

	cw_page_destroy(page);
	return NULL;
}

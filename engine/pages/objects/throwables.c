/* The exceptions in the heap, and one of them as printStackTrace() would show it. */
#include "analyses/values/throwables.h"

#include "base/limits.h"
#include "pages/tables.h"

static void warn_of_missing_methods(struct cw_page *page)
{
	cw_page_warn_partial(page,
			     "methods and lines need a core: a heap dump has at most the classes of a stack trace, "
			     "unless the program had asked for it");
}

static void add_group(struct cw_page *page, const struct cw_throwable_group *group)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_count(row, group->count);
	cw_row_text(row, CW_ROLE_TYPE, group->class->name);
	if (cw_failed(&group->fault) && !group->where)
		cw_row_fault(row, &group->fault);
	else
		cw_row_text(row, CW_ROLE_TYPE, group->where);
	cw_row_address(row, group->example);
	cw_row_text(row, CW_ROLE_STRING, group->message);
	cw_page_add_fault(page, &group->fault);

	cw_row_link_object(row, group->example);
	cw_row_link(row, "throwable 0x%" PRIx64, group->example);
}

static struct cw_page *run_throwables(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"count", CW_COLUMN_RIGHT}, {"class"}, {"where"}, {"address", CW_COLUMN_OPTIONAL}, {"message"}};
	if (!cw_needs_java(request, "heap"))
		return NULL;

	const struct cw_inventory *inventory = cw_inventory(request->model, request->job, request->error);
	CW_SCOPED(cw_throwable_groups_deinit) struct cw_throwable_groups groups = {0};
	if (!inventory || !cw_throwable_groups_find(inventory, &groups, request->job, request->error))
		return NULL;

	const char *pattern = request->arguments[0];
	struct cw_page *page = CW_PAGE(request, columns, "throwables");
	page->screen.if_empty = pattern ? "No exception or error matches" : "The heap holds no exception or error";
	CW_EACH (group, &groups.list)
		if (!pattern || cw_name_matches(pattern, group->class->name) ||
		    cw_name_matches(pattern, cw_or_empty(group->message)))
			add_group(page, group);

	if (page->rows.count)
		cw_page_add_line(page, CW_ROLE_DIM,
				 "Those with no place have no trace here. The VM makes some in advance, never thrown.");
	if (groups.lacks_methods)
		warn_of_missing_methods(page);
	cw_page_add_inventory(page, inventory);
	return page;
}

static const struct cw_column trace_columns[] = {
	{"cause", CW_COLUMN_SCRIPT},	  {"exception", CW_COLUMN_SCRIPT}, {"message", CW_COLUMN_SCRIPT},
	{"depth", CW_COLUMN_SCRIPT},	  {"class", CW_COLUMN_SCRIPT},	   {"method", CW_COLUMN_SCRIPT},
	{"line", CW_COLUMN_SCRIPT},	  {"file", CW_COLUMN_SCRIPT},	   {"address", CW_COLUMN_SCRIPT},
	{"suppressed", CW_COLUMN_SCRIPT},
};

enum { INDENT = 4 };

/* `frame` is NULL for a throwable that has none, which still gets a row. */
static void add_script_row(struct cw_page *page, const struct cw_throwable *throwable,
			   const struct cw_trace_frame *frame)
{
	struct cw_row *row = cw_page_add_row(page);
	row->flags = CW_ROW_SCRIPT;
	cw_row_integer(row, throwable->cause);
	cw_row_text(row, CW_ROLE_TYPE, throwable->object.class->name);

	/* Every frame repeats the message, which may be long, so its rows share one copy. */
	bool is_first = !frame || frame == throwable->frames.items;
	cw_row_text(row, CW_ROLE_STRING, is_first ? throwable->message : NULL);
	if (!is_first)
		*cw_row_last_cell(row) = page->rows.items[page->rows.count - 2]->cells[row->cell_count - 1];

	if (frame)
		cw_row_integer(row, frame - throwable->frames.items);
	else
		cw_row_skip(row);
	cw_row_text(row, CW_ROLE_TYPE, frame ? frame->class_name : NULL);
	cw_row_text(row, CW_ROLE_NAME, frame ? frame->method_name : NULL);
	if (frame && frame->line > 0)
		cw_row_integer(row, frame->line);
	else
		cw_row_skip(row);
	cw_row_text(row, CW_ROLE_PLAIN, frame ? frame->file : NULL);
	cw_row_address(row, throwable->object.addr);
	cw_row_integer(row, throwable->nesting);
}

static void add_title(struct cw_page *page, const struct cw_throwable *throwable)
{
	const char *relation = throwable->is_suppressed ? "Suppressed: " : "";
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_DIM, "%*s%s", (int)throwable->nesting * INDENT, "",
					      throwable->cause ? "Caused by: " : relation);
	cw_row_text(row, CW_ROLE_HEADING, throwable->object.class->name);
	if (throwable->message)
		cw_row_printf(row, CW_ROLE_STRING, ": %s%s", throwable->message,
			      throwable->is_message_cut ? "..." : "");
	if (throwable->is_repeat)
		cw_row_text(row, CW_ROLE_DIM, " (shown above)");
	cw_row_link_object(row, throwable->object.addr);
}

static void add_place(struct cw_row *row, const struct cw_trace_frame *frame)
{
	if (frame->is_native)
		cw_row_text(row, CW_ROLE_DIM, "(Native Method)");
	else if (!frame->file)
		cw_row_text(row, CW_ROLE_DIM, "(Unknown Source)");
	else if (frame->line > 0)
		cw_row_printf(row, CW_ROLE_DIM, "(%s:%d)", frame->file, frame->line);
	else
		cw_row_printf(row, CW_ROLE_DIM, "(%s)", frame->file);
}

static void add_frame_line(struct cw_page *page, const struct cw_throwable *throwable,
			   const struct cw_trace_frame *frame)
{
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_DIM, "%*sat ", (int)(throwable->nesting + 1) * INDENT, "");
	row->flags |= CW_ROW_HANGING;
	if (cw_failed(&frame->fault)) {
		cw_row_fault(row, &frame->fault);
		return;
	}

	cw_row_printf(row, CW_ROLE_PLAIN, "%s.%s", cw_or_empty(frame->class_name),
		      frame->method_name ? frame->method_name : "?");
	if (frame->method_name)
		add_place(row, frame);

	const struct cw_class *class = frame->class;
	if (!class && frame->class_name)
		class = cw_class_named(page->session->model, frame->class_name);
	if (class)
		cw_row_link_class(row, class);
	if (frame->method && !frame->is_native)
		cw_row_link(row, "bytecode 0x%" PRIx64, frame->method);
}

static void add_throwable(struct cw_page *page, const struct cw_throwable *throwable)
{
	add_title(page, throwable);
	CW_EACH (frame, &throwable->frames)
		add_frame_line(page, throwable, frame);

	int indent = (int)(throwable->nesting + 1) * INDENT;
	if (cw_failed(&throwable->fault))
		cw_row_fault(cw_page_add_line(page, CW_ROLE_DIM, "%*s", indent, ""), &throwable->fault);
	else if (!throwable->frames.count && !throwable->is_repeat && !throwable->lacks_methods)
		cw_page_add_line(page, CW_ROLE_DIM, "%*s(it recorded no stack trace)", indent, "");

	CW_EACH (frame, &throwable->frames)
		add_script_row(page, throwable, frame);
	if (!throwable->frames.count)
		add_script_row(page, throwable, NULL);

	if (throwable->is_message_cut)
		cw_page_warn_partial(page, "a message is cut; `string 0x%" PRIx64 ".detailMessage` gives all of it",
				     throwable->object.addr);
	if (throwable->lacks_methods)
		warn_of_missing_methods(page);
}

static struct cw_page *run_throwable(struct cw_request *request)
{
	struct cw_object object;
	if (!cw_argument_object(request, request->arguments[0], &object))
		return NULL;
	if (!cw_class_extends(object.class, "java.lang.Throwable"))
		return cw_request_fail(request, CW_FAILED, "a %s is no exception or error; `throwables` lists them",
				       object.class->name);

	CW_SCOPED(cw_throwable_chain_deinit) struct cw_throwable_chain chain = {0};
	cw_throwable_chain_read(request->model, &object, &chain);

	struct cw_page *page =
		CW_PAGE(request, trace_columns, "%s 0x%" PRIx64, cw_short_class_name(object.class->name), object.addr);
	page->selection = cw_object_selection(&object);
	page->screen.hides_header = true;
	page->screen.other_view = cw_arena_format(&page->arena, "object 0x%" PRIx64, object.addr);
	CW_EACH (throwable, &chain.list)
		add_throwable(page, throwable);

	if (chain.is_cut)
		cw_page_warn_partial(page, "it has more causes than the limit of %d, or they nest too deeply",
				     CW_LIMIT_CAUSES);
	return page;
}

const struct cw_command cw_throwable_commands[] = {
	{"throwables", "[PATTERN]", "Group the exceptions in the heap by class, message and place", run_throwables,
	 CW_SUBJECT_CLASS, CW_EFFECT_INDEX},
	{"throwable", "ADDR...", "Show an exception's stack trace and causes", run_throwable, CW_SUBJECT_EXPRESSION},
	{0},
};

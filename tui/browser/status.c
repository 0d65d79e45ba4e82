#include "browser/status.h"

#include "base/scope.h"
#include "browser/shorten.h"
#include "browser/state.h"

void status_deinit(struct status *status)
{
	cw_text_deinit(&status->message);
}

void status_clear(struct status *status)
{
	cw_text_truncate(&status->message, 0);
}

__attribute__((format(printf, 3, 0))) static void set_message(struct status *status, bool is_complaint,
							      const char *format, va_list arguments)
{
	status_clear(status);
	cw_text_vprintf(&status->message, format, arguments);
	status->is_complaint = is_complaint;
}

void status_say(struct status *status, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	set_message(status, false, format, arguments);
	va_end(arguments);
}

void status_complain(struct status *status, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	set_message(status, true, format, arguments);
	va_end(arguments);
}

void status_tell_error(struct status *status, const struct cw_error *error)
{
	if (error->status == CW_CANCELLED)
		status_say(status, "Cancelled.");
	else
		status_complain(status, "%s", error->message);
}

struct activity {
	const char *stage; /* NULL if there is nothing to tell */
	uint64_t done, total;
};

static struct activity foremost_activity(const struct browser *browser)
{
	const struct view *list = browser_list(browser);
	if (list && view_is_busy(list)) {
		struct view_progress progress = view_progress(list);
		return (struct activity){progress.stage, progress.done, progress.total};
	}

	const struct task *task = tasks_foremost(&browser->tasks);
	if (!task)
		return (struct activity){0};

	struct activity activity = {task->job.stage, task->job.done, task->job.total};
	if (!activity.stage && task->kind->opens_page)
		activity.stage = "reading";
	return activity;
}

/* How far the work has come, or else the cursor. Returns where the text starts. */
static int draw_progress(struct browser *browser, int y)
{
	const struct view *list = browser_list(browser);
	struct activity activity = foremost_activity(browser);
	char text[128] = "";
	if (activity.stage && activity.total)
		snprintf(text, sizeof text, " %s %.0f%%, Ctrl-C cancels ", activity.stage,
			 100.0 * (double)CW_MIN(activity.done, activity.total) / (double)activity.total);
	else if (activity.stage)
		snprintf(text, sizeof text, " %s, Ctrl-C cancels ", activity.stage);
	else if (list && view_count(list) > list->drawn.lines.count)
		snprintf(text, sizeof text, " %s of %s ", cw_figure_count(list->cursor + 1).text,
			 cw_figure_count(view_count(list)).text);

	int x = CW_MAX(browser->canvas.width - (int)strlen(text), 0);
	canvas_text(&browser->canvas, x, y, browser->canvas.width, activity.stage ? CW_ROLE_GUESS : CW_ROLE_DIM, text);
	return x;
}

/* A message that is too long for its line covers the foot of the panes. */
static void draw_message(const struct status *status, struct canvas *canvas, int last_y)
{
	enum { TALLEST = 4 };
	CW_SCOPED(cw_text_deinit) struct cw_text safe = {0};
	cw_text_escape(&safe, status->message.bytes, canvas->ascii ? CW_ESCAPE_ASCII : CW_ESCAPE_SCREEN);

	int room = canvas->width - 2;
	int rows = CW_MIN((cw_text_width(safe.bytes) - 1) / room + 1, TALLEST);
	int first_y = last_y + 1 - rows;
	canvas_fill(canvas, (struct area){0, first_y, canvas->width, rows}, CW_ROLE_PLAIN, " ");

	const char *rest = safe.bytes;
	for (int y = first_y; y <= last_y; y++) {
		size_t length = y < last_y ? text_fitting(rest, room) : strlen(rest);
		CW_SCOPED_MEMORY char *piece = cw_new_string("%.*s", (int)length, rest);
		canvas_text(canvas, 1, y, room, status->is_complaint ? CW_ROLE_WARNING : CW_ROLE_GOOD, piece);
		rest += length;
	}
}

void status_draw(struct browser *browser, int y)
{
	int room = draw_progress(browser, y) - 2;

	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	panes[browser->focus]->describe_cursor(browser, &text);
	draw_shortened(&browser->canvas, 1, y, room, CW_ROLE_DIM, cw_text_string(&text));

	if (browser->status.message.length)
		draw_message(&browser->status, &browser->canvas, y);
}

#include "browser/clipboard.h"

#include "base/scope.h"
#include "browser/state.h"
#include "pages/format.h"
#include "vm/objects.h"

enum { MOST_COPIED = 1 << 16 };

static void cut_and_tell(struct browser *browser)
{
	struct cw_text *copied = &browser->clipboard;
	bool is_cut = copied->length >= MOST_COPIED;
	cw_text_truncate(copied, text_fitting(cw_text_string(copied), MOST_COPIED));
	status_say(&browser->status, "Sent to the clipboard%s: %.60s", is_cut ? ", cut at 64K" : "",
		   cw_text_string(copied));
}

static void copy_raw_text(struct browser *browser, const char *raw)
{
	cw_text_truncate(&browser->clipboard, 0);
	cw_text_escape(&browser->clipboard, raw, CW_ESCAPE_SCREEN);
	cut_and_tell(browser);
}

static void copy_string(struct browser *browser, uint64_t string)
{
	CW_SCOPED(cw_text_deinit) struct cw_text raw = {0};
	struct cw_fault fault = {0};
	cw_string_read(browser->runtime->model, string, MOST_COPIED, &raw, &fault);

	if (cw_failed(&fault))
		status_complain(&browser->status, "Nothing was copied: the string is unreadable (%s).",
				cw_fault_words(&fault).text);
	else
		copy_raw_text(browser, cw_text_string(&raw));
}

static void add_row_value(const struct cw_page *page, const struct cw_row *row, struct cw_text *text)
{
	if (row_is_prose(row)) {
		for (unsigned i = 0; i < row->cell_count; i++)
			cw_cell_for_screen(&row->cells[i], false, text);
		return;
	}

	for (unsigned i = 0; i < page->column_count; i++)
		if (page->columns[i].flags & CW_COLUMN_VALUE)
			cw_cell_for_script(&row->cells[i], text);
	if (text->length)
		return;

	for (unsigned i = 0; i < row->cell_count; i++) {
		if (!column_is_for_screen(page, i) || row->cells[i].kind == CW_CELL_BAR)
			continue;
		cw_text_add(text, text->length ? "  " : "");
		cw_cell_for_screen(&row->cells[i], false, text);
	}
}

void clipboard_copy_value(struct browser *browser)
{
	const struct cw_selection *selection = &browser->selection;
	struct view *list = browser_list(browser);
	struct line line = list ? view_line(list, list->cursor) : (struct line){0};
	uint64_t subject = selection->target ? selection->target : selection->addr;
	cw_text_truncate(&browser->clipboard, 0);

	if (line.row && cw_object_is(browser->runtime->model, subject, "java.lang.String")) {
		copy_string(browser, subject);
		return;
	}

	if (line.row)
		add_row_value(line.view->page, line.row, &browser->clipboard);
	else
		cw_text_printf(&browser->clipboard, "0x%" PRIx64, selection->addr);
	cut_and_tell(browser);
}

void clipboard_copy_command(struct browser *browser)
{
	const struct step *step = trail_step(&browser->trail);
	if (step)
		copy_raw_text(browser, step->command);
	else
		clipboard_copy_value(browser);
}

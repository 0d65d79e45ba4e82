/* Fitting a view's lines into a pane: scrolling, the header, the cursor and numbered links. */
#include <limits.h>

#include "base/scope.h"
#include "browser/painter.h"
#include "pages/format.h"

enum { ROWS_MEASURED = 400, SUPPLIED_ROWS_MEASURED = 20, PROSE_WIDTH = 76, NO_HEADER = INT_MAX };

static void measure_line(struct painter *painter, const struct line *line)
{
	painter_measure(painter, line);
	painter->root->has_previews |= row_has_preview(line->row);
}

static void measure_lines(struct painter *painter, uint64_t first, int count)
{
	for (int i = 0; i < count; i++) {
		struct line line = view_line(painter->root, first + i);
		if (!line.row)
			break;
		measure_line(painter, &line);
	}
}

static void measure_first_rows(struct painter *painter)
{
	struct view *view = painter->root;
	if (view->is_measured)
		return;
	view->is_measured = true;

	for (uint64_t i = 0; i < CW_MIN(view->page->rows.count, ROWS_MEASURED); i++) {
		const struct cw_row *row = view->page->rows.items[i];
		if (cw_row_is_for_screen(row))
			measure_line(painter,
				     &(struct line){.view = view, .index = i, .row = row, .indent = row->depth});
	}
	if (view->page->supply.count)
		measure_lines(painter, view->cursor, SUPPLIED_ROWS_MEASURED);
	view->columns.is_settled = true;
}

int view_needed_width(struct view *view, struct canvas *canvas)
{
	CW_SCOPED(painter_deinit) struct painter painter = {.root = view, .canvas = canvas};
	measure_first_rows(&painter);
	return CW_MAX(columns_needed_width(&view->columns, view->page), PROSE_WIDTH) + 2 + LINK_WIDTH;
}

static int height_of(struct painter *painter, uint64_t number)
{
	struct line line = view_line(painter->root, number);
	return line.row ? painter_draw(painter, &line, 0, 0) : 1;
}

int view_needed_height(struct view *view, struct canvas *canvas, struct area area)
{
	CW_SCOPED(painter_deinit) struct painter painter = {.root = view, .canvas = canvas, .area = area};
	uint64_t count = view_count(view);
	if (count >= (uint64_t)area.height)
		return area.height;

	painter.area.width -= 2 + LINK_WIDTH;
	measure_first_rows(&painter);
	measure_lines(&painter, 0, (int)count);
	painter_fit(&painter);

	int height = !view->page->screen.hides_header;
	for (uint64_t number = 0; number < count; number++)
		height += height_of(&painter, number);
	return CW_MIN(height, area.height);
}

/* The first line that can be at the top with the cursor still in sight. */
static uint64_t earliest_top(struct painter *painter)
{
	uint64_t top = painter->root->cursor;
	for (int used = height_of(painter, top); top; top--) {
		used += height_of(painter, top - 1);
		if (used > painter->area.height)
			break;
	}
	return top;
}

static void scroll_to_cursor(struct painter *painter)
{
	struct view *view = painter->root;
	uint64_t height = painter->area.height;
	uint64_t count = view_count(view);
	uint64_t earliest = earliest_top(painter);
	uint64_t latest = CW_MIN(count - CW_MIN(count, height), view->cursor);

	bool is_out_of_sight = view->top > view->cursor || view->top < earliest;
	if (view->needs_centring && is_out_of_sight)
		view->top = view->cursor - CW_MIN(view->cursor, height / 2);
	view->needs_centring = false;
	view->top = CW_MAX(CW_MIN(view->top, latest), earliest);
}

/* A glance at a part of a page, such as one frame's locals, starts at that part's heading. */
static void scroll(struct painter *painter, bool is_glance)
{
	struct view *view = painter->root;
	const struct cw_row *row = is_glance ? view_line(view, view->cursor).row : NULL;
	if (row && row_is_prose(row) && view->page->screen.first_selected)
		view->top = view->cursor;
	else
		scroll_to_cursor(painter);
}

static int y_of(const struct view *view, size_t pane_row)
{
	int y = view->drawn.first_y + (int)pane_row;
	return y >= view->drawn.header_y ? y + 1 : y;
}

void view_click(struct view *view, int y)
{
	for (size_t i = 0; i < view->drawn.lines.count; i++)
		if (y_of(view, i) == y)
			view->cursor = view->drawn.lines.items[i];
}

static void draw_line(struct painter *painter, const struct line *line, uint64_t number, bool numbers_links)
{
	struct view *view = painter->root;
	struct area area = painter->area;
	int y = y_of(view, view->drawn.lines.count);
	int rows_left = area.height - (int)view->drawn.lines.count;

	int rows = painter_draw(painter, line, y, rows_left);
	if (number == view->cursor)
		view->drawn.is_cursor_cut = painter->has_cut;
	for (int i = 0; i < CW_MIN(rows, rows_left); i++)
		CW_PUSH(&view->drawn.lines, number);

	if (numbers_links && line->row->link && view->drawn.links.count < MOST_LINKS) {
		CW_PUSH(&view->drawn.links, number);
		canvas_raw(painter->canvas, area.x + area.width + 1, y, LINK_WIDTH, ROLE_LINK, "[%zu]",
			   view->drawn.links.count);
	}
}

static void draw_lines(struct painter *painter, bool has_header, bool numbers_links)
{
	struct view *view = painter->root;
	view->drawn.lines.count = view->drawn.links.count = 0;
	view->drawn.is_cursor_cut = false;
	view->drawn.first_y = painter->area.y;
	view->drawn.header_y = NO_HEADER;

	for (uint64_t number = view->top; (int)view->drawn.lines.count < painter->area.height; number++) {
		struct line line = view_line(view, number);
		if (!line.row)
			break;

		/* The columns' names go beneath any sentences that come first. */
		bool is_first_of_table = view->drawn.header_y == NO_HEADER && !row_is_prose(line.row);
		if (has_header && is_first_of_table) {
			view->drawn.header_y = y_of(view, view->drawn.lines.count);
			painter_draw_header(painter, view->drawn.header_y);
		}
		draw_line(painter, &line, number, numbers_links);
	}
}

static void draw_cursor_and_matches(const struct view *view, struct canvas *canvas, struct area area, bool is_focused)
{
	bool needs_pointer = is_focused;
	for (size_t i = 0; i < view->drawn.lines.count; i++) {
		int y = y_of(view, i);
		if (view->drawn.lines.items[i] == view->cursor) {
			if (needs_pointer)
				canvas_text(canvas, area.x, y, 1, ROLE_FOCUS, canvas_pick(canvas, "›", ">"));
			needs_pointer = false;
			canvas_highlight(canvas, area.x, y, area.width,
					 is_focused ? ROLE_SELECTION : ROLE_OTHER_SELECTION);
		}
		canvas_mark_matches(canvas, area.x, y, area.width, cw_or_empty(view->search.pattern.text));
	}
}

/* In the margin beside the header. */
static void mark_columns_beyond(const struct painter *painter)
{
	struct view *view = painter->root;
	int count = columns_count_beyond(&view->columns, view->page, &painter->fit);
	view->columns.has_more = count;
	if (count)
		canvas_raw(painter->canvas, painter->area.x + painter->area.width + 1, view->drawn.header_y, LINK_WIDTH,
			   ROLE_KEY, ">%d", count);
}

static void say_why_it_is_empty(const struct view *view, struct canvas *canvas, struct area area)
{
	CW_SCOPED(cw_text_deinit) struct cw_text why = {0};
	if (view->is_arranging && view->sort_column != UNSORTED) {
		cw_text_add(&why, "Sorting by ");
		column_add_heading(&view->page->columns[view->sort_column], &why);
		cw_text_add(&why, "...");
	} else if (view->is_arranging) {
		cw_text_add(&why, "Looking...");
	} else {
		cw_text_add(&why, view->filter ? "No row matches; Esc shows them all."
					       : cw_or_empty(view->page->screen.if_empty));
	}
	canvas_raw(canvas, area.x, area.y, area.width, CW_ROLE_DIM, "%s", why.bytes);
}

void view_draw(struct view *view, struct canvas *canvas, struct area area, struct view_style style)
{
	struct area inner = {area.x + 1, area.y, area.width - 2, area.height};
	CW_SCOPED(painter_deinit) struct painter painter = {.root = view, .canvas = canvas, .area = inner};
	if (style.has_link_margin)
		painter.area.width -= LINK_WIDTH;
	view->columns.room = painter.area.width;

	/* The lines may have become fewer since the cursor was placed. */
	view_move(view, 0);
	measure_first_rows(&painter);

	bool has_table = view->page->supply.count || !columns_are_empty(&view->columns);
	bool has_header = has_table && !view->page->screen.hides_header && area.height > 2;
	painter.area.height -= has_header;
	bool is_glance = style.is_preview && !style.is_focused;
	painter_fit(&painter);
	scroll(&painter, is_glance);

	/* Rows that come into sight may widen a column, which changes what wraps. */
	measure_lines(&painter, view->top, painter.area.height);
	if (painter_fit(&painter))
		scroll(&painter, is_glance);

	draw_lines(&painter, has_header, style.has_link_margin && style.is_focused);
	if (!is_glance)
		draw_cursor_and_matches(view, canvas, area, style.is_focused);
	if (style.has_link_margin && view->drawn.header_y != NO_HEADER)
		mark_columns_beyond(&painter);
	if (!view->drawn.lines.count)
		say_why_it_is_empty(view, canvas, inner);
}

/* Fitting a view's rows into a pane. */
#include <limits.h>

#include "browser/view.h"
#include "pages/format.h"

enum { GAP = 2, NARROWEST = 6, ROOMY = 26, DEEPEST_INDENT = 12, ROWS_MEASURED = 400, TALLEST_PROSE = 12 };

struct painter {
	struct view *root;
	struct canvas *canvas;
	struct area area;
	struct cw_text text;
};

static bool is_drawn(const struct cw_page *page, unsigned column)
{
	return column < CW_MIN(page->column_count, MOST_COLUMNS) && !(page->columns[column].flags & CW_COLUMN_SCRIPT);
}

static const char *spell(struct painter *painter, const struct cw_cell *cell)
{
	cw_text_truncate(&painter->text, 0);
	cw_cell_for_screen(cell, painter->canvas->ascii, &painter->text);
	return cw_text_string(&painter->text);
}

static int indent_of(const struct line *line)
{
	return 2 * (int)CW_MIN(line->indent, DEEPEST_INDENT);
}

/* A nested page shares the columns of the outer one where it has the same. */
static struct view *layout_of(const struct painter *painter, const struct line *line)
{
	return line->view->page->columns == painter->root->page->columns ? painter->root : line->view;
}

static void measure(struct painter *painter, const struct line *line)
{
	struct view *layout = layout_of(painter, line);
	const struct cw_page *page = layout->page;
	for (unsigned i = 0; !(line->row->flags & CW_ROW_LINE) && i < line->row->cell_count; i++) {
		const struct cw_cell *cell = &line->row->cells[i];
		if (!is_drawn(page, i) || cell->kind == CW_CELL_EMPTY)
			continue;
		int width = cw_text_width(spell(painter, cell));
		if (page->columns[i].flags & CW_COLUMN_TREE)
			width += 2 + (layout == painter->root ? indent_of(line) : 0);
		if (width && !page->screen.hides_header && layout == painter->root)
			width = CW_MAX(width, (int)strlen(page->columns[i].name) +
						      (page->columns[i].flags & CW_COLUMN_TREE ? 2 : 0));
		layout->widths[i] = CW_MAX(layout->widths[i], width);
		layout->is_rigid[i] = layout->is_rigid[i] || cell->kind != CW_CELL_TEXT ||
				      (cell->role == CW_ROLE_ADDRESS && width <= 18);
		layout->is_numeric[i] =
			layout->is_numeric[i] || cell->kind == CW_CELL_COUNT || cell->kind == CW_CELL_BYTES;
	}
}

static int total_width(const struct view *view, const int *widths, int cap)
{
	int total = -GAP;
	for (int i = 0; i < MOST_COLUMNS; i++)
		total += !widths[i]
				 ? 0
				 : GAP + (view->is_rigid[i] && widths[i] <= ROOMY ? widths[i] : CW_MIN(widths[i], cap));
	return total;
}

/* Optional columns go first, from the right; then the widest texts are cut. Numbers and addresses stay whole. */
static void fit(const struct view *view, int room, int *widths)
{
	memcpy(widths, view->widths, sizeof view->widths);
	for (int i = MOST_COLUMNS; i-- && total_width(view, widths, ROOMY) > room;)
		if (widths[i] && view->page->columns[i].flags & CW_COLUMN_OPTIONAL &&
		    !(view->page->columns[i].flags & CW_COLUMN_TREE))
			widths[i] = 0;
	int cap = room;
	while (cap > NARROWEST && total_width(view, widths, cap) > room)
		cap--;
	for (int i = 0; i < MOST_COLUMNS; i++)
		widths[i] = view->is_rigid[i] && widths[i] <= ROOMY ? widths[i] : CW_MIN(widths[i], cap);
}

/* java.util.concurrent.Foo becomes j.u.c.Foo, and then Foo. */
static void shorten_packages(struct cw_text *text, int room)
{
	for (int pass = 0; pass < 2; pass++) {
		for (char *part = text->bytes;
		     part && *part >= 'a' && *part <= 'z' && cw_text_width(text->bytes) > room;) {
			size_t length = strspn(part, "abcdefghijklmnopqrstuvwxyz0123456789_");
			if (part[length] != '.')
				break;
			char *kept = pass ? part : part + 1, *rest = part + length + pass;
			memmove(kept, rest, strlen(rest) + 1);
			cw_text_truncate(text, text->length - (rest - kept));
			part = pass ? part : kept + 1;
		}
	}
}

/* The address in a hidden class's name says least of all. */
static void shorten_hidden_name(struct cw_text *text, int room)
{
	char *address = text->bytes && cw_text_width(text->bytes) > room ? strstr(text->bytes, "/0x") : NULL;
	if (!address)
		return;
	size_t length = 3 + strspn(address + 3, "0123456789abcdef");
	memmove(address, address + length, strlen(address + length) + 1);
	cw_text_truncate(text, text->length - length);
}

/* Of "Name.java:155", the end says most. */
static void shorten_place(struct cw_text *text, int room, const char *mark)
{
	const char *colon = text->bytes ? strrchr(text->bytes, ':') : NULL;
	int tail = colon ? cw_text_width(colon) : room;
	if (tail + 2 > room || cw_text_width(text->bytes) <= room)
		return;
	char *end = cw_copy(colon);
	cw_text_truncate(text, text_fitting(text->bytes, room - tail - 1));
	cw_text_printf(text, "%s%s", mark, end);
	free(end);
}

static const char *fold_mark(const struct canvas *canvas, const struct line *line)
{
	return line->fold == FOLDED	? canvas_pick(canvas, "▸ ", "+ ")
	       : line->fold == UNFOLDED ? canvas_pick(canvas, "▾ ", "- ")
					: "  ";
}

static void draw_cells(struct painter *painter, const struct line *line, int y)
{
	const struct view *layout = layout_of(painter, line);
	int widths[MOST_COLUMNS], shift = layout == painter->root ? 0 : indent_of(line) + 2,
				  x = painter->area.x + shift;
	int end = painter->area.x + painter->area.width;
	fit(layout, painter->area.width - shift, widths);
	for (unsigned i = 0; i < MOST_COLUMNS; x += widths[i] ? widths[i] + GAP : 0, i++) {
		if (!widths[i])
			continue;
		const struct cw_cell *cell = &line->row->cells[i];
		int at = x, room = CW_MIN(widths[i], end - x);
		if (layout->page->columns[i].flags & CW_COLUMN_TREE) {
			at += CW_MIN(shift ? 0 : indent_of(line), CW_MAX(room - NARROWEST - 2, 0));
			at += canvas_text(painter->canvas, at, y, room, CW_ROLE_DIM, fold_mark(painter->canvas, line));
		}
		/* A text may run on into the empty cells after it. */
		unsigned next = i + 1;
		while (next < line->row->cell_count && next < MOST_COLUMNS &&
		       (!widths[next] || line->row->cells[next].kind == CW_CELL_EMPTY))
			next++;
		room = (next >= line->row->cell_count && cell->kind == CW_CELL_TEXT && !layout->is_numeric[i] ? end - x
													      : room) -
		       (at - x);
		spell(painter, cell);
		shorten_hidden_name(&painter->text, cell->role == CW_ROLE_STRING ? INT_MAX : room);
		if (cell->role == CW_ROLE_TYPE)
			shorten_packages(&painter->text, room);
		if (layout->page->columns[i].flags & CW_COLUMN_PLACE)
			shorten_place(&painter->text, room, canvas_pick(painter->canvas, "…", "~"));
		int width = cw_text_width(cw_text_string(&painter->text));
		if (layout->is_numeric[i] || layout->page->columns[i].flags & CW_COLUMN_RIGHT)
			at += CW_MAX(widths[i] - width, 0);
		if (cell->kind == CW_CELL_TEXT || at + width <= end)
			canvas_text(painter->canvas, at, y, CW_MIN(room, end - at), cell->role,
				    cw_text_string(&painter->text));
	}
}

static void draw_header(struct painter *painter, int y)
{
	const struct view *view = painter->root;
	int widths[MOST_COLUMNS], x = painter->area.x;
	fit(view, painter->area.width, widths);
	for (int i = 0; i < MOST_COLUMNS; x += widths[i] ? widths[i] + GAP : 0, i++) {
		const struct cw_column *column = widths[i] ? &view->page->columns[i] : NULL;
		if (!column)
			continue;
		int shift = view->is_numeric[i] || column->flags & CW_COLUMN_RIGHT
				    ? CW_MAX(widths[i] - (int)strlen(column->name), 0)
			    : column->flags & CW_COLUMN_TREE ? 2
							     : 0;
		canvas_text(painter->canvas, x + shift, y,
			    CW_MIN(widths[i], painter->area.x + painter->area.width - x) - shift,
			    i == view->sort_column ? ROLE_FOCUS : CW_ROLE_DIM, column->name);
	}
}

/* Wraps at spaces, and returns how many rows it takes. Only those below `end_y` are drawn. */
static int draw_prose(struct painter *painter, const struct line *line, int y, int end_y)
{
	int left = painter->area.x + CW_MIN(indent_of(line), painter->area.width / 2),
	    end = painter->area.x + painter->area.width, x = left, rows = 1;
	if (line->fold)
		x += y < end_y ? canvas_text(painter->canvas, x, y, 2, CW_ROLE_DIM, fold_mark(painter->canvas, line))
			       : 2;
	for (unsigned i = 0; i < line->row->cell_count; i++) {
		spell(painter, &line->row->cells[i]);
		for (char *rest = painter->text.bytes; rest && *rest;) {
			size_t fitting = text_fitting(rest, end - x), taken = fitting;
			bool is_last = rows == TALLEST_PROSE || line->row->cells[i].kind == CW_CELL_BAR;
			while (rest[fitting] && taken && rest[taken] != ' ')
				taken--;
			taken = is_last ? strlen(rest)
				: taken || (x > left && text_fitting(rest, end - left) >= strcspn(rest, " ")) ? taken
													      : fitting;
			char after = rest[taken];
			rest[taken] = '\0';
			x += y + rows - 1 < end_y ? canvas_text(painter->canvas, x, y + rows - 1, end - x,
								line->row->cells[i].role, rest)
						  : cw_text_width(rest);
			rest[taken] = after;
			rest += taken + (after == ' ');
			if (*rest) {
				rows++;
				x = left;
			}
		}
		if (!i && line->row->flags & CW_ROW_HANGING && x - left < painter->area.width / 2)
			left = x;
	}
	return rows;
}

static int height_of(struct painter *painter, uint64_t number)
{
	struct line line = view_line(painter->root, number);
	return line.row && line.row->flags & CW_ROW_LINE ? draw_prose(painter, &line, 0, 0) : 1;
}

static void scroll_to_cursor(struct painter *painter)
{
	struct view *view = painter->root;
	uint64_t height = painter->area.height, count = view_count(view), lowest = view->cursor;
	for (int used = height_of(painter, lowest); lowest && (used += height_of(painter, lowest - 1)) <= (int)height;)
		lowest--;
	if (view->needs_centring && (view->top > view->cursor || view->top < lowest))
		view->top = view->cursor - CW_MIN(view->cursor, height / 2);
	view->needs_centring = false;
	view->top = CW_MAX(CW_MIN(CW_MIN(view->top, count - CW_MIN(count, height)), view->cursor), lowest);
}

static int y_of(const struct view *view, size_t drawn)
{
	int y = view->drawn.first_y + (int)drawn;
	return y + (y >= view->drawn.header_y);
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
	int y = y_of(view, view->drawn.lines.count), rows = 1;
	if (line->row->flags & CW_ROW_LINE)
		rows = draw_prose(painter, line, y, y + area.height - (int)view->drawn.lines.count);
	else
		draw_cells(painter, line, y);
	if (numbers_links && line->row->link && view->drawn.links.count < MOST_LINKS) {
		CW_PUSH(&view->drawn.links, number);
		canvas_raw(painter->canvas, area.x + area.width + 1, y, LINK_WIDTH, ROLE_LINK, "[%zu]",
			   view->drawn.links.count);
	}
	while (rows-- && (int)view->drawn.lines.count < area.height)
		CW_PUSH(&view->drawn.lines, number);
}

void view_draw(struct view *view, struct canvas *canvas, struct area area, struct view_style style)
{
	bool is_focused = style.is_focused, numbers_links = style.has_link_margin;
	struct painter painter = {
		view, canvas, {area.x + 1, area.y, area.width - 2 - (numbers_links ? LINK_WIDTH : 0), area.height}};
	bool is_new = total_width(view, view->widths, 1) < 0;
	view_move(view, 0);
	for (uint64_t i = 0; is_new && i < CW_MIN(view->page->rows.count, ROWS_MEASURED); i++)
		if (cw_row_is_for_screen(view->page->rows.items[i]))
			measure(&painter,
				&(struct line){view, i, view->page->rows.items[i], view->page->rows.items[i]->depth});
	bool has_header = !view->page->screen.hides_header && area.height > 2 &&
			  (view->page->supply.count || total_width(view, view->widths, 1) > 0);
	painter.area.height -= has_header;
	scroll_to_cursor(&painter);
	struct line line;
	for (int i = 0; i < painter.area.height && (line = view_line(view, view->top + i)).row; i++)
		measure(&painter, &line);
	view->drawn.lines.count = view->drawn.links.count = 0;
	view->drawn.first_y = area.y;
	view->drawn.header_y = INT_MAX;
	for (uint64_t i = view->top;
	     (int)view->drawn.lines.count < painter.area.height && (line = view_line(view, i)).row; i++) {
		/* The columns' names go beneath any sentences that come first. */
		if (has_header && view->drawn.header_y == INT_MAX && !(line.row->flags & CW_ROW_LINE))
			draw_header(&painter, view->drawn.header_y = area.y + (int)view->drawn.lines.count);
		draw_line(&painter, &line, i, numbers_links && is_focused);
	}
	for (size_t i = 0; i < view->drawn.lines.count; i++) {
		int y = y_of(view, i);
		if (view->drawn.lines.items[i] == view->cursor)
			canvas_highlight(canvas, area.x, y, area.width,
					 is_focused ? ROLE_SELECTION : ROLE_OTHER_SELECTION);
		if (view->drawn.lines.items[i] == view->cursor && is_focused &&
		    (!i || view->drawn.lines.items[i - 1] != view->cursor)) {
			canvas_text(canvas, area.x, y, 1, ROLE_FOCUS, canvas_pick(canvas, "›", ">"));
			canvas_highlight(canvas, area.x, y, 1, ROLE_SELECTION);
		}
		canvas_mark_matches(canvas, area.x, y, area.width, cw_or_empty(view->search.text));
	}
	if (!view->drawn.lines.count)
		canvas_raw(canvas, painter.area.x, painter.area.y, area.width - 2, CW_ROLE_DIM, "%s",
			   view->is_arranging ? "Looking..."
			   : view->filter     ? "No row matches; Esc shows them all."
					      : cw_or_empty(view->page->screen.if_empty));
	cw_text_deinit(&painter.text);
}

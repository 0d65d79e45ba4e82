#include "browser/painter.h"

#include "browser/paragraph.h"
#include "browser/shorten.h"
#include "pages/format.h"

enum { FOLD_MARK_WIDTH = 2, INDENT_WIDTH = 2, DEEPEST_INDENT = 12, SECOND_LINE_INDENT = 4 };
enum { TALLEST_PROSE = 12, TALLEST_NAME = 8, TALLEST_SECOND_LINE = 4, LONGEST_KEY = 64 };

void painter_deinit(struct painter *painter)
{
	cw_text_deinit(&painter->text);
}

static const char *spell(struct painter *painter, const struct cw_cell *cell)
{
	cw_text_truncate(&painter->text, 0);
	cw_cell_for_screen(cell, painter->canvas->ascii, &painter->text);
	return cw_text_string(&painter->text);
}

static const char *spell_heading(struct painter *painter, const struct cw_column *column)
{
	CW_SCOPED(cw_text_deinit) struct cw_text raw = {0};
	column_add_heading(column, &raw);
	return spell(painter, &(struct cw_cell){.kind = CW_CELL_TEXT, .text = cw_text_string(&raw)});
}

static int width_at_hand(const struct painter *painter)
{
	return cw_text_width(cw_text_string(&painter->text));
}

/* In such a pane, as the class tree mostly is, every column that is saved keeps some names on one line. */
static bool is_cramped(const struct painter *painter)
{
	enum { CRAMPED_WIDTH = 40 };
	return painter->area.width > 0 && painter->area.width < CRAMPED_WIDTH;
}

static int indent_of(const struct painter *painter, const struct line *line)
{
	return (is_cramped(painter) ? 1 : INDENT_WIDTH) * (int)CW_MIN(line->indent, DEEPEST_INDENT);
}

static const char *fold_mark(const struct canvas *canvas, const struct line *line)
{
	if (line->fold == LEAF)
		return "  ";
	return line->fold == FOLDED ? canvas_pick(canvas, "▸ ", "+ ") : canvas_pick(canvas, "▾ ", "- ");
}

/* The view in whose columns the line stands. A nested page shares those of the outer one where it has the same. */
static struct view *table_of(const struct painter *painter, const struct line *line)
{
	return line->view->page->columns == painter->root->page->columns ? painter->root : line->view;
}

static bool is_right_aligned(const struct view *table, unsigned column)
{
	return table->columns.is_numeric[column] || table->page->columns[column].flags & CW_COLUMN_RIGHT;
}

/* How many bytes at the start of the cell's text are a name, which is wrapped rather than cut. */
static size_t name_length(const struct cw_column *column, const struct cw_cell *cell, const char *text)
{
	if (cell->role == CW_ROLE_NAME || column->flags & CW_COLUMN_MAIN)
		return strlen(text);
	return cell->role == CW_ROLE_TYPE && *text != '"' ? strcspn(text, " ") : 0;
}

static struct cell_widths widths_of(struct painter *painter, const struct cw_column *column, const struct cw_cell *cell)
{
	struct cw_text *text = &painter->text;
	int whole = cw_text_width(spell(painter, cell));
	if (cell->kind != CW_CELL_TEXT || !whole)
		return (struct cell_widths){whole, whole};

	shorten_names(text, cell->role);
	struct cell_widths widths = {whole, width_at_hand(painter)};

	size_t name = name_length(column, cell, cw_text_string(text));
	if (column->flags & CW_COLUMN_PLACE)
		shorten_place(text);
	else
		cw_text_truncate(text, name ? CW_MIN(name + strlen(" ~"), text->length) : 0);
	widths.least = width_at_hand(painter);

	/* A key or a message that tells the rows apart is no name, but the others give way to it all the same. */
	if (!name && column_is_main(column))
		widths.least = CW_MIN(widths.brief, LONGEST_KEY);
	return widths;
}

/* A line of prose that heads some rows of the table, and loses its packages when they do. */
static bool is_table_heading(const struct cw_row *row)
{
	return row->flags & CW_ROW_HANGING && row->cell_count > 1 && row->cells[1].role == CW_ROLE_HEADING;
}

static void measure_heading(struct painter *painter, const struct line *line)
{
	int width = FOLD_MARK_WIDTH;
	for (unsigned i = 0; i < line->row->cell_count; i++)
		width += cw_text_width(spell(painter, &line->row->cells[i]));

	int *widest = &painter->root->columns.widest_heading;
	*widest = CW_MAX(*widest, width);
}

void painter_measure(struct painter *painter, const struct line *line)
{
	struct view *table = table_of(painter, line);
	const struct cw_page *page = table->page;
	bool is_root = table == painter->root;
	if (row_is_prose(line->row)) {
		if (is_table_heading(line->row))
			measure_heading(painter, line);
		return;
	}

	for (unsigned i = 0; i < CW_MIN(line->row->cell_count, MOST_COLUMNS); i++) {
		const struct cw_column *column = &page->columns[i];
		const struct cw_cell *cell = &line->row->cells[i];
		if (!column_is_for_screen(page, i) || cell->kind == CW_CELL_EMPTY)
			continue;

		struct cell_widths widths = widths_of(painter, column, cell);
		int mark = column->flags & CW_COLUMN_TREE ? FOLD_MARK_WIDTH : 0;
		int margin = mark + (mark && is_root ? indent_of(painter, line) : 0);
		widths = (struct cell_widths){widths.whole + margin, widths.brief + margin, widths.least + margin};

		bool is_first_of_column = widths.whole && !table->columns.widths[i];
		if (is_first_of_column && is_root && !page->screen.hides_header) {
			int heading = mark + cw_text_width(spell_heading(painter, column));
			columns_note_cell(&table->columns, i, cell, (struct cell_widths){heading, heading, heading});
		}
		columns_note_cell(&table->columns, i, cell, widths);
		if (is_root && column_is_main(column))
			columns_note_main_width(&table->columns, widths.least);
	}
}

bool painter_fit(struct painter *painter)
{
	struct fit before = painter->fit;
	columns_fit(&painter->root->columns, painter->root->page, painter->area.width, &painter->fit);
	return memcmp(before.widths, painter->fit.widths, sizeof before.widths) != 0 ||
	       before.is_brief != painter->fit.is_brief;
}

void painter_draw_header(struct painter *painter, int y)
{
	const struct view *table = painter->root;
	int x = painter->area.x;
	for (int i = 0; i < painter->fit.count; i++) {
		int width = painter->fit.widths[i];
		if (!width)
			continue;

		const struct cw_column *column = &table->page->columns[i];
		const char *heading = spell_heading(painter, column);
		int shift = 0;
		if (is_right_aligned(table, i))
			shift = CW_MAX(width - cw_text_width(heading), 0);
		else if (column->flags & CW_COLUMN_TREE)
			shift = FOLD_MARK_WIDTH;

		canvas_text(painter->canvas, x + shift, y, width - shift,
			    i == table->sort_column ? ROLE_FOCUS : CW_ROLE_DIM, heading);
		x += width + COLUMN_GAP;
	}
}

/* A row of cells that is being drawn, or only measured. */
struct strip {
	const struct line *line;
	const struct view *table;
	const struct fit *fit;
	int y, most_rows;
};

/* A text may run on into the empty cells after it, and up to a number. Returns how far beyond its column. */
static int room_to_run_on(struct painter *painter, const struct strip *strip, int column, int column_end)
{
	const struct cw_row *row = strip->line->row;
	int extra = 0;
	for (int next = column + 1; next < strip->fit->count; next++) {
		int width = strip->fit->widths[next];
		if (width && row->cells[next].kind != CW_CELL_EMPTY) {
			if (is_right_aligned(strip->table, next))
				extra += CW_MAX(width - cw_text_width(spell(painter, &row->cells[next])), 0);
			return extra + (is_cramped(painter) ? COLUMN_GAP - 1 : 0);
		}
		extra += width ? width + COLUMN_GAP : 0;
	}
	return painter->area.x + painter->area.width - column_end;
}

/* Draws the text at hand, and returns how many rows it takes. */
static int draw_wrapped_name(struct painter *painter, const struct strip *strip, unsigned role, int x, int room)
{
	struct canvas *canvas = painter->canvas;
	CW_SCOPED(cw_text_deinit) struct cw_text rest = {0};
	int row = 0;
	for (const char *at = painter->text.bytes; *at; row++) {
		int mark = row ? 1 : 0;
		bool is_last = row + 1 == TALLEST_NAME;
		size_t length = is_last ? strlen(at) : name_break(at, room - mark);
		cw_text_truncate(&rest, 0);
		cw_text_add_bytes(&rest, at, length);
		at += length;

		painter->has_cut |= is_last && cw_text_width(rest.bytes) > room - mark;
		if (row >= strip->most_rows)
			continue;
		canvas_text(canvas, x, strip->y + row, mark, CW_ROLE_DIM, canvas_pick(canvas, "↳", "`"));
		canvas_text(canvas, x + mark, strip->y + row, room - mark, role, rest.bytes);
	}
	return row;
}

/* Returns how many rows it takes. */
static int draw_cell(struct painter *painter, const struct strip *strip, int index, int x)
{
	const struct cw_column *column = &strip->table->page->columns[index];
	const struct cw_cell *cell = &strip->line->row->cells[index];
	struct cw_text *text = &painter->text;
	int end = x + strip->fit->widths[index];

	if (column->flags & CW_COLUMN_TREE) {
		/* The indent gives way to a text that would be left too little. */
		int indent = strip->table == painter->root ? indent_of(painter, strip->line) : 0;
		int kept = CW_MIN(strip->table->columns.widths[index] - indent, NARROWEST_COLUMN + FOLD_MARK_WIDTH);
		x += CW_MIN(indent, CW_MAX(end - x - kept, 0));
		if (strip->most_rows)
			canvas_text(painter->canvas, x, strip->y, end - x, CW_ROLE_DIM,
				    fold_mark(painter->canvas, strip->line));
		x += FOLD_MARK_WIDTH;
	}

	bool is_text = cell->kind == CW_CELL_TEXT;
	bool runs_on = is_text && !is_right_aligned(strip->table, index);
	int room = end - x + (runs_on ? room_to_run_on(painter, strip, index, end) : 0);

	spell(painter, cell);
	if (is_text && strip->fit->is_brief)
		shorten_names(text, cell->role);
	if (column->flags & CW_COLUMN_PLACE && strip->fit->has_bare_places)
		shorten_place(text);

	int width = width_at_hand(painter);
	if (width > room) {
		size_t name = is_text ? name_length(column, cell, text->bytes) : 0;
		bool is_shortened = is_text && shorten_at_word(text, room, name, painter->canvas);
		if (name && !is_shortened && room > FOLD_MARK_WIDTH) {
			/* Only the name is worth further rows. */
			painter->has_cut |= name < text->length;
			if (name < text->length)
				shorten_after(text, name + 1, painter->canvas);
			return draw_wrapped_name(painter, strip, cell->role, x, room);
		}
		painter->has_cut = true;
	} else if (is_right_aligned(strip->table, index)) {
		x += room - width;
	}

	/* Half of a number would mislead. */
	if (strip->most_rows && (is_text || width <= room))
		canvas_text(painter->canvas, x, strip->y, room, cell->role, cw_text_string(text));
	return 1;
}

/* Each cell follows its column's name. Returns how many rows they take. */
static int draw_second_line(struct painter *painter, const struct strip *strip, int left, int first_row)
{
	struct paragraph paragraph = {.canvas = painter->canvas,
				      .left = left,
				      .right = painter->area.x + painter->area.width,
				      .top = strip->y + first_row,
				      .most_rows = strip->most_rows - first_row,
				      .tallest = TALLEST_SECOND_LINE,
				      .x = left};

	bool is_empty = true;
	for (int i = strip->fit->first_below; i < strip->fit->count; i++) {
		const struct cw_column *column = &strip->table->page->columns[i];
		const struct cw_cell *cell = &strip->line->row->cells[i];
		if (!(column->flags & CW_COLUMN_BELOW) || !*spell(painter, cell))
			continue;

		shorten_names(&painter->text, cell->role);
		int width = width_at_hand(painter);
		width += cw_text_width(spell_heading(painter, column)) + 1;
		paragraph.x += is_empty ? 0 : COLUMN_GAP;
		paragraph_make_room(&paragraph, width);
		paragraph_add_unbroken(&paragraph, CW_ROLE_DIM, painter->text.bytes);
		paragraph.x++;

		spell(painter, cell);
		shorten_names(&painter->text, cell->role);
		paragraph_add(&paragraph, cell->role, &painter->text);
		is_empty = false;
	}

	painter->has_cut |= paragraph.row + 1 == TALLEST_SECOND_LINE;
	return is_empty ? 0 : paragraph.row + 1;
}

static int draw_cells(struct painter *painter, const struct line *line, int y, int most_rows)
{
	struct strip strip = {line, table_of(painter, line), &painter->fit, y, most_rows};

	/* A table with columns of its own is indented as a whole. */
	struct fit own_fit;
	int x = painter->area.x;
	if (strip.table != painter->root) {
		int shift = CW_MIN(indent_of(painter, line) + FOLD_MARK_WIDTH, painter->area.width / 3);
		columns_fit(&strip.table->columns, strip.table->page, painter->area.width - shift, &own_fit);
		strip.fit = &own_fit;
		x += shift;
	}

	int rows = 1, main_x = x;
	for (int i = 0; i < strip.fit->count; i++) {
		if (!strip.fit->widths[i])
			continue;
		if (column_is_main(&strip.table->page->columns[i]))
			main_x = x + indent_of(painter, line);
		int taken = draw_cell(painter, &strip, i, x);
		rows = CW_MAX(rows, taken);
		x += strip.fit->widths[i] + COLUMN_GAP;
	}

	int left = CW_MIN(main_x + SECOND_LINE_INDENT, painter->area.x + painter->area.width / 3);
	return rows + draw_second_line(painter, &strip, left, rows);
}

static int draw_prose(struct painter *painter, const struct line *line, int y, int most_rows)
{
	struct area area = painter->area;
	int left = area.x + CW_MIN(indent_of(painter, line), area.width / 2);
	struct paragraph paragraph = {.canvas = painter->canvas,
				      .left = left,
				      .right = area.x + area.width,
				      .top = y,
				      .most_rows = most_rows,
				      .tallest = CW_MAX(TALLEST_PROSE, area.height),
				      .x = left};
	bool is_heading = is_table_heading(line->row);
	if (line->fold != LEAF || is_heading)
		paragraph_add_unbroken(&paragraph, CW_ROLE_DIM, fold_mark(painter->canvas, line));

	for (unsigned i = 0; i < line->row->cell_count; i++) {
		const struct cw_cell *cell = &line->row->cells[i];
		const char *text = spell(painter, cell);
		if (cell->kind == CW_CELL_BAR) {
			paragraph_make_room(&paragraph, CW_BAR_WIDTH);
			paragraph_add_unbroken(&paragraph, cell->role, text);
		} else {
			if (is_heading && painter->fit.is_brief)
				shorten_names(&painter->text, CW_ROLE_TYPE);
			paragraph_add(&paragraph, cell->role, &painter->text);
		}

		bool is_hanging_label = i == 0 && line->row->flags & CW_ROW_HANGING;
		if (is_hanging_label && paragraph.x - paragraph.left < area.width / 2)
			paragraph.left = paragraph.x;
	}

	painter->has_cut = paragraph.row + 1 == paragraph.tallest;
	return paragraph.row + 1;
}

int painter_draw(struct painter *painter, const struct line *line, int y, int most_rows)
{
	painter->has_cut = false;
	return row_is_prose(line->row) ? draw_prose(painter, line, y, most_rows)
				       : draw_cells(painter, line, y, most_rows);
}

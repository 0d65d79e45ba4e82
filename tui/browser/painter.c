#include "browser/painter.h"

#include "browser/shorten.h"
#include "pages/format.h"

enum { FOLD_MARK_WIDTH = 2, INDENT_WIDTH = 2, DEEPEST_INDENT = 12, TALLEST_PROSE = 12 };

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

static int indent_of(const struct line *line)
{
	return INDENT_WIDTH * (int)CW_MIN(line->indent, DEEPEST_INDENT);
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

void painter_measure(struct painter *painter, const struct line *line)
{
	struct view *table = table_of(painter, line);
	const struct cw_page *page = table->page;
	bool is_root = table == painter->root;
	if (row_is_prose(line->row))
		return;

	for (unsigned i = 0; i < CW_MIN(line->row->cell_count, MOST_COLUMNS); i++) {
		const struct cw_cell *cell = &line->row->cells[i];
		if (!column_is_for_screen(page, i) || cell->kind == CW_CELL_EMPTY)
			continue;

		int width = cw_text_width(spell(painter, cell));
		int header_width = (int)strlen(page->columns[i].name);
		if (page->columns[i].flags & CW_COLUMN_TREE) {
			width += FOLD_MARK_WIDTH + (is_root ? indent_of(line) : 0);
			header_width += FOLD_MARK_WIDTH;
		}
		if (width && is_root && !page->screen.hides_header)
			width = CW_MAX(width, header_width);
		columns_note_cell(&table->columns, i, cell, width);
	}
}

void painter_draw_header(struct painter *painter, int y)
{
	const struct view *table = painter->root;
	int widths[MOST_COLUMNS];
	columns_fit(&table->columns, table->page, painter->area.width, widths);

	int x = painter->area.x;
	int end = x + painter->area.width;
	for (int i = 0; i < MOST_COLUMNS; i++) {
		if (!widths[i])
			continue;

		const struct cw_column *column = &table->page->columns[i];
		int shift = 0;
		if (is_right_aligned(table, i))
			shift = CW_MAX(widths[i] - (int)strlen(column->name), 0);
		else if (column->flags & CW_COLUMN_TREE)
			shift = FOLD_MARK_WIDTH;

		canvas_raw(painter->canvas, x + shift, y, CW_MIN(widths[i], end - x) - shift,
			   i == table->sort_column ? ROLE_FOCUS : CW_ROLE_DIM, "%s", column->name);
		x += widths[i] + COLUMN_GAP;
	}
}

static const char *spell_within(struct painter *painter, const struct cw_column *column, const struct cw_cell *cell,
				int room)
{
	spell(painter, cell);
	if (cell->role != CW_ROLE_STRING)
		shorten_hidden_name(&painter->text, room);
	if (cell->role == CW_ROLE_TYPE)
		shorten_packages(&painter->text, room);
	if (column->flags & CW_COLUMN_PLACE)
		shorten_place(&painter->text, room, canvas_pick(painter->canvas, "…", "~"));
	return cw_text_string(&painter->text);
}

static bool is_last_filled(const struct cw_row *row, const int *widths, unsigned column)
{
	for (unsigned next = column + 1; next < row->cell_count; next++)
		if (next == MOST_COLUMNS || (widths[next] && row->cells[next].kind != CW_CELL_EMPTY))
			return false;
	return true;
}

static void draw_cell(struct painter *painter, const struct line *line, const int *widths, unsigned index, int x, int y)
{
	const struct view *table = table_of(painter, line);
	const struct cw_column *column = &table->page->columns[index];
	const struct cw_cell *cell = &line->row->cells[index];
	int end = painter->area.x + painter->area.width;
	int right = CW_MIN(x + widths[index], end);

	if (column->flags & CW_COLUMN_TREE) {
		int room = right - x;
		int indent = table == painter->root ? indent_of(line) : 0;
		x += CW_MIN(indent, CW_MAX(room - NARROWEST_COLUMN - FOLD_MARK_WIDTH, 0));
		x += canvas_text(painter->canvas, x, y, room, CW_ROLE_DIM, fold_mark(painter->canvas, line));
	}

	/* A text may run on into the empty cells after it. */
	bool is_text = cell->kind == CW_CELL_TEXT;
	bool runs_on = is_text && !table->columns.is_numeric[index] && is_last_filled(line->row, widths, index);
	int room = (runs_on ? end : right) - x;
	const char *text = spell_within(painter, column, cell, room);
	int width = cw_text_width(text);
	if (is_right_aligned(table, index))
		x += CW_MAX(widths[index] - width, 0);

	/* Half of a number would mislead. */
	if (is_text || x + width <= end)
		canvas_text(painter->canvas, x, y, CW_MIN(room, end - x), cell->role, text);
}

void painter_draw_cells(struct painter *painter, const struct line *line, int y)
{
	/* A table with columns of its own is indented as a whole. */
	const struct view *table = table_of(painter, line);
	int shift = table == painter->root ? 0 : indent_of(line) + FOLD_MARK_WIDTH;
	int widths[MOST_COLUMNS];
	columns_fit(&table->columns, table->page, painter->area.width - shift, widths);

	int x = painter->area.x + shift;
	for (unsigned i = 0; i < MOST_COLUMNS; i++) {
		if (!widths[i])
			continue;
		draw_cell(painter, line, widths, i, x, y);
		x += widths[i] + COLUMN_GAP;
	}
}

struct paragraph {
	struct canvas *canvas;
	int left, right, top, most_rows;
	int x, row; /* where the next word goes */
};

/* Beyond the rows that are drawn, it only moves on. */
static void add_words(struct paragraph *paragraph, unsigned role, const char *words)
{
	if (paragraph->row < paragraph->most_rows)
		paragraph->x += canvas_text(paragraph->canvas, paragraph->x, paragraph->top + paragraph->row,
					    paragraph->right - paragraph->x, role, words);
	else
		paragraph->x += cw_text_width(words);
}

/* A word is broken only if it would not fit on a row of its own either. */
static size_t bytes_for_this_row(const struct paragraph *paragraph, const char *text)
{
	size_t fitting = text_fitting(text, paragraph->right - paragraph->x);
	if (!text[fitting])
		return fitting;

	size_t space = fitting;
	while (space && text[space] != ' ')
		space--;
	if (space)
		return space;

	bool has_room_below = paragraph->x > paragraph->left &&
			      text_fitting(text, paragraph->right - paragraph->left) >= strcspn(text, " ");
	return has_room_below ? 0 : fitting;
}

static void add_wrapped(struct paragraph *paragraph, const struct cw_cell *cell, char *text)
{
	while (*text) {
		bool may_wrap = paragraph->row + 1 < TALLEST_PROSE && cell->kind != CW_CELL_BAR;
		size_t length = may_wrap ? bytes_for_this_row(paragraph, text) : strlen(text);
		char next = text[length];
		text[length] = '\0';
		add_words(paragraph, cell->role, text);
		text[length] = next;

		text += length + (next == ' ');
		if (*text) {
			paragraph->row++;
			paragraph->x = paragraph->left;
		}
	}
}

int painter_draw_prose(struct painter *painter, const struct line *line, int y, int most_rows)
{
	struct area area = painter->area;
	int left = area.x + CW_MIN(indent_of(line), area.width / 2);
	struct paragraph paragraph = {.canvas = painter->canvas,
				      .left = left,
				      .right = area.x + area.width,
				      .top = y,
				      .most_rows = most_rows,
				      .x = left};
	if (line->fold != LEAF)
		add_words(&paragraph, CW_ROLE_DIM, fold_mark(painter->canvas, line));

	for (unsigned i = 0; i < line->row->cell_count; i++) {
		spell(painter, &line->row->cells[i]);
		if (painter->text.length)
			add_wrapped(&paragraph, &line->row->cells[i], painter->text.bytes);

		bool is_hanging_label = i == 0 && line->row->flags & CW_ROW_HANGING;
		if (is_hanging_label && paragraph.x - paragraph.left < area.width / 2)
			paragraph.left = paragraph.x;
	}
	return paragraph.row + 1;
}

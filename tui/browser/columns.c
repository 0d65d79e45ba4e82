#include "browser/columns.h"

/* A text is legible at the first width, and worth more than an optional column up to the second. */
enum { LEGIBLE = 26, ROOMY = 40, NARROWEST_NAME = 20, MANY_COLUMNS = 12, WIDEST_ADDRESS = 18 };

void columns_note_cell(struct columns *columns, unsigned column, const struct cw_cell *cell, struct cell_widths widths)
{
	columns->widths[column] = CW_MAX(columns->widths[column], widths.whole);
	columns->brief[column] = CW_MAX(columns->brief[column], widths.brief);
	columns->least[column] = CW_MAX(columns->least[column], CW_MIN(widths.least, LONGEST_NAME));

	bool is_address = cell->role == CW_ROLE_ADDRESS && widths.whole <= WIDEST_ADDRESS;
	columns->is_rigid[column] |= cell->kind != CW_CELL_TEXT || is_address;
	columns->is_numeric[column] |= cell->kind == CW_CELL_COUNT || cell->kind == CW_CELL_BYTES;
}

void columns_note_main_width(struct columns *columns, int width)
{
	if (columns->is_settled)
		return;
	columns->main_widths[CW_MIN(width, LONGEST_NAME)]++;
	columns->main_count++;
}

void columns_forget_widths(struct columns *columns)
{
	*columns = (struct columns){.last_passed = columns->last_passed, .room = columns->room};
}

bool columns_are_empty(const struct columns *columns)
{
	for (int i = 0; i < MOST_COLUMNS; i++)
		if (columns->widths[i])
			return false;
	return true;
}

void column_add_heading(const struct cw_column *column, struct cw_text *text)
{
	bool is_verbatim = column->heading || column->flags & CW_COLUMN_VERBATIM;
	for (const char *at = column->heading ? column->heading : column->name; *at; at++)
		cw_text_add_bytes(text, *at == '_' && !is_verbatim ? " " : at, 1);
}

/* A table on its way to fitting. */
struct fitter {
	const struct columns *columns;
	const struct cw_page *page;
	struct fit *fit;
	int text_cap, name_cap, main_cap;
	bool favours_values; /* over the few longest of the names that they stand beside */
};

static int width_of(const struct fitter *fitter, int column)
{
	const struct columns *columns = fitter->columns;
	const struct cw_column *about = &fitter->page->columns[column];
	int width = fitter->fit->is_brief ? columns->brief[column] : columns->widths[column];

	if (columns->is_rigid[column] && width <= LEGIBLE)
		return width;
	if (about->flags & CW_COLUMN_PLACE)
		return fitter->fit->has_bare_places ? CW_MIN(columns->least[column], LEGIBLE) : width;
	if (about->flags & CW_COLUMN_BELOW && fitter->text_cap >= ROOMY)
		return width;

	int for_name = CW_MIN(columns->least[column], column_is_main(about) ? fitter->main_cap : fitter->name_cap);
	if (fitter->favours_values && column_is_main(about))
		return CW_MIN(width, for_name);
	return CW_MIN(width, CW_MAX(for_name, fitter->text_cap));
}

static bool is_optional(const struct cw_column *column)
{
	return column->flags & CW_COLUMN_OPTIONAL && !column_is_main(column);
}

static int total_width(const struct fitter *fitter, bool with_optional)
{
	int total = -COLUMN_GAP;
	for (int i = 0; i < fitter->fit->count; i++)
		if (fitter->fit->widths[i] && (with_optional || !is_optional(&fitter->page->columns[i])))
			total += COLUMN_GAP + width_of(fitter, i);
	return total;
}

static bool stays_while_scrolling(const struct cw_page *page, int column)
{
	return !column || column_is_main(&page->columns[column]);
}

static struct fitter start_fitting(const struct columns *columns, const struct cw_page *page, int last_passed,
				   struct fit *fit)
{
	*fit = (struct fit){.count = (int)CW_MIN(page->column_count, MOST_COLUMNS), .is_brief = true};
	for (int i = 0; i < fit->count; i++)
		if (i > last_passed || stays_while_scrolling(page, i))
			fit->widths[i] = columns->widths[i];
	return (struct fitter){columns, page, fit, ROOMY, LONGEST_NAME, LONGEST_NAME};
}

int columns_needed_width(const struct columns *columns, const struct cw_page *page)
{
	struct fit fit;
	struct fitter fitter = start_fitting(columns, page, 0, &fit);
	return CW_MAX(total_width(&fitter, false), 0);
}

static void leave_columns_out(struct fitter *fitter, int room)
{
	struct fit *fit = fitter->fit;
	const struct cw_column *about = fitter->page->columns;

	fit->first_below = MOST_COLUMNS;
	for (int i = fit->count - 1; i >= 0 && total_width(fitter, false) > room; i--) {
		if (about[i].flags & CW_COLUMN_BELOW && fit->widths[i]) {
			fit->widths[i] = 0;
			fit->first_below = i;
		}
	}

	bool is_crowded = fit->first_below != MOST_COLUMNS;
	for (int i = fit->count - 1; i >= 0 && (is_crowded || total_width(fitter, true) > room); i--)
		if (is_optional(&about[i]))
			fit->widths[i] = 0;
	fit->has_bare_places = total_width(fitter, true) > room;
}

static void lower_cap(struct fitter *fitter, int *cap, int lowest, int room)
{
	while (*cap > lowest && total_width(fitter, true) > room)
		(*cap)--;
}

/* What nine rows of ten need in the main column. */
static int usual_main_width(const struct columns *columns)
{
	int width = LONGEST_NAME;
	for (unsigned wider = 0; width > LEGIBLE; width--) {
		wider += columns->main_widths[width];
		if (wider * 10 > columns->main_count)
			break;
	}
	return width;
}

static bool has_values(const struct cw_page *page)
{
	for (unsigned i = 0; i < page->column_count; i++)
		if (page->columns[i].flags & CW_COLUMN_VALUE && !column_is_main(&page->columns[i]))
			return true;
	return false;
}

static void narrow_columns(struct fitter *fitter, int room)
{
	fitter->text_cap = CW_MAX(room, ROOMY);
	fitter->fit->is_brief = false;
	fitter->fit->is_brief = total_width(fitter, true) > room || fitter->columns->widest_heading > room ||
				fitter->fit->first_below != MOST_COLUMNS;

	/* One long name of a field is better wrapped than all values cut. */
	fitter->favours_values = fitter->fit->is_brief && has_values(fitter->page);
	if (fitter->favours_values) {
		lower_cap(fitter, &fitter->text_cap, ROOMY, room);
		lower_cap(fitter, &fitter->main_cap, usual_main_width(fitter->columns), room);
	}

	/* A table with many columns must be scrolled anyway, and its texts may as well be legible. */
	int shown = 0;
	for (int i = 0; i < fitter->fit->count; i++)
		shown += fitter->columns->widths[i] > 0;
	lower_cap(fitter, &fitter->text_cap, shown > MANY_COLUMNS ? LEGIBLE : NARROWEST_COLUMN, room);
	if (shown > MANY_COLUMNS)
		return;

	lower_cap(fitter, &fitter->name_cap, NARROWEST_NAME, room);
	lower_cap(fitter, &fitter->main_cap, NARROWEST_COLUMN, room);
}

/* Of the column that the edge runs through, only a text keeps a part. */
static void clip_to_room(const struct fitter *fitter, int room)
{
	struct fit *fit = fitter->fit;
	fit->first_beyond = MOST_COLUMNS;

	for (int i = 0, x = 0; i < fit->count; i++) {
		if (!fit->widths[i])
			continue;
		int width = width_of(fitter, i), left = room - x;
		x += width + COLUMN_GAP;

		bool can_be_clipped =
			!fitter->columns->is_rigid[i] && left >= CW_MAX(fitter->columns->least[i], NARROWEST_COLUMN);
		if (width > left) {
			fit->first_beyond = CW_MIN(fit->first_beyond, i);
			width = can_be_clipped || left == room ? CW_MAX(left, 0) : 0;
		}
		fit->widths[i] = width;
	}
}

void columns_fit(const struct columns *columns, const struct cw_page *page, int room, struct fit *fit)
{
	struct fitter fitter = start_fitting(columns, page, columns->last_passed, fit);
	leave_columns_out(&fitter, room);
	narrow_columns(&fitter, room);
	clip_to_room(&fitter, room);
}

int columns_count_beyond(const struct columns *columns, const struct cw_page *page, const struct fit *fit)
{
	/* Optional ones come back once there is room, so those at the end count too. */
	int first = fit->count;
	while (first > 0 && !fit->widths[first - 1])
		first--;

	int count = (int)page->column_count - fit->count;
	for (int i = CW_MIN(first, fit->first_beyond); i < fit->count; i++)
		count += columns->widths[i] && !(page->columns[i].flags & CW_COLUMN_BELOW);
	return count;
}

/* The next that is drawn at all and may be scrolled away, that way; or 0. */
static int neighbour(const struct columns *columns, const struct cw_page *page, int column, int step)
{
	for (column += step; column > 0 && column < MOST_COLUMNS; column += step)
		if (columns->widths[column] && !stays_while_scrolling(page, column))
			return column;
	return 0;
}

bool columns_scroll(struct columns *columns, const struct cw_page *page, bool is_backward)
{
	int passed = neighbour(columns, page, columns->last_passed, is_backward ? -1 : 1);
	bool can_move = is_backward ? columns->last_passed > 0 : passed && neighbour(columns, page, passed, 1);
	if (can_move)
		columns->last_passed = passed;
	return can_move;
}

static bool is_beyond(const struct columns *columns, const struct cw_page *page, int column)
{
	struct fit fit;
	columns_fit(columns, page, columns->room, &fit);
	return column >= fit.first_beyond;
}

void columns_reveal(struct columns *columns, const struct cw_page *page, int column)
{
	if (column <= columns->last_passed)
		columns->last_passed = 0;

	bool can_move = columns->room > 0;
	while (can_move && is_beyond(columns, page, column) &&
	       neighbour(columns, page, columns->last_passed, 1) < column)
		can_move = columns_scroll(columns, page, false);
}

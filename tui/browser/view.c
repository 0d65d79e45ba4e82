#include "base/scope.h"
#include "browser/view_parts.h"
#include "pages/format.h"

unsigned view_hidden_flags(const struct view *view)
{
	/* Beneath another page's row, headings and headers only get in the way. */
	return CW_ROW_SCRIPT | (view->is_nested ? CW_ROW_LINE | CW_ROW_SCREEN : 0);
}

bool view_shows_row(const struct view *view, const struct cw_row *row)
{
	return !(row->flags & view_hidden_flags(view));
}

static uint64_t own_count(const struct view *view)
{
	return view->order.count + (view->is_flat ? 0 : view->page->supply.count);
}

uint64_t view_count(const struct view *view)
{
	uint64_t count = own_count(view);
	CW_EACH (nest, &view->nests)
		count += view_count(nest->view);
	return count;
}

/* Its own count if the row is not shown. */
static uint64_t position_of(const struct view *view, uint64_t index)
{
	if (!view->is_flat && index >= view->page->rows.count)
		return view->order.count + index - view->page->rows.count;

	for (size_t i = 0; i < view->order.count; i++)
		if (view->order.items[i] == index)
			return i;
	return own_count(view);
}

static int by_position(const void *a, const void *b)
{
	return CW_ORDER(((const struct nest *)a)->position, ((const struct nest *)b)->position);
}

void view_place_nests(struct view *view)
{
	size_t kept = 0;
	CW_EACH (nest, &view->nests) {
		nest->position = nest->view ? position_of(view, nest->row) : UINT64_MAX;
		if (nest->position < own_count(view))
			view->nests.items[kept++] = *nest;
		else
			view_destroy(nest->view);
	}

	view->nests.count = kept;
	cw_sort(view->nests.items, kept, sizeof *view->nests.items, by_position);
}

static void list_unfolded_rows(struct view *view)
{
	const struct cw_page *page = view->page;
	unsigned deepest_shown = UINT32_MAX;
	for (size_t i = 0; i < page->rows.count; i++) {
		const struct cw_row *row = page->rows.items[i];
		if (row->depth > deepest_shown || !view_shows_row(view, row))
			continue;
		deepest_shown = view->is_folded[i] ? row->depth : UINT32_MAX;
		CW_PUSH(&view->order, i);
	}
}

void view_arrange(struct view *view)
{
	CW_VECTOR_DEINIT(&view->order);
	view_end_arranging(view);

	view->is_flat = view->filter || view->sort_column != UNSORTED;
	view->is_arranging = view->is_flat;
	if (!view->is_flat)
		list_unfolded_rows(view);
	view_place_nests(view);
}

static void adopt_page(struct view *view, struct cw_page *page)
{
	static uint64_t serials;

	/* Work that was started for an earlier page counts its rows differently. */
	view->serial = ++serials;
	view->page = page;
	view_forget_matches(view);

	view->is_folded = cw_alloc(page->rows.count, sizeof *view->is_folded);
	for (size_t i = 0; i < page->rows.count; i++)
		view->is_folded[i] = page->rows.items[i]->flags & CW_ROW_FOLDED;
}

/* The one that the page suggests, unless that is a mere remark and a row soon after it leads somewhere. */
static uint64_t row_to_start_on(const struct cw_page *page)
{
	enum { ROWS_TRIED = 8 };
	uint64_t suggested = page->screen.first_selected;

	unsigned tried = 0;
	for (uint64_t i = suggested; i < page->rows.count && tried < ROWS_TRIED; i++) {
		const struct cw_row *row = page->rows.items[i];
		if (!cw_row_is_for_screen(row))
			continue;
		if (!row_is_prose(row) || row->link || row->selection.addr)
			return i;
		tried++;
	}
	return tried < ROWS_TRIED && page->supply.count ? CW_MAX(page->rows.count, suggested) : suggested;
}

static struct view *create(struct cw_page *page, bool is_nested)
{
	struct view *view = cw_alloc(1, sizeof *view);
	*view = (struct view){.is_nested = is_nested, .sort_column = UNSORTED};
	adopt_page(view, page);
	view_reveal(view, row_to_start_on(page));
	return view;
}

struct view *view_create(struct cw_page *page)
{
	return create(page, false);
}

void view_destroy(struct view *view)
{
	if (!view)
		return;

	CW_EACH (nest, &view->nests)
		view_destroy(nest->view);
	view_end_arranging(view);
	view_forget_matches(view);
	cw_page_destroy(view->page);
	CW_VECTOR_DEINIT(&view->nests);
	CW_VECTOR_DEINIT(&view->order);
	CW_VECTOR_DEINIT(&view->drawn.lines);
	CW_VECTOR_DEINIT(&view->drawn.links);
	free(view->is_folded);
	free(view->filter);
	row_pattern_deinit(&view->search.pattern);
	free(view);
}

/* It stays in the list until view_place_nests. */
static void close_nest(struct nest *nest)
{
	view_destroy(nest->view);
	nest->view = NULL;
}

static void move_to_nearest_link(struct view *view, const char *link)
{
	uint64_t start = view->cursor;
	uint64_t nearest = UINT64_MAX;
	for (size_t i = 0; i < view->order.count; i++) {
		const struct cw_row *row = view->page->rows.items[view->order.items[i]];
		uint64_t distance = i > start ? i - start : start - i;
		if (distance < nearest && strcmp(cw_or_empty(row->link), link) == 0) {
			nearest = distance;
			view->cursor = i;
		}
	}
}

static const struct cw_row *suggested_row(const struct cw_page *page)
{
	uint64_t index = page->screen.first_selected;
	return index && index < page->rows.count ? page->rows.items[index] : NULL;
}

void view_replace_page(struct view *view, struct cw_page *page)
{
	struct cw_page *old = view->page;
	CW_SCOPED_MEMORY bool *was_folded = view->is_folded;
	const struct cw_row *row = view_line(view, view->cursor).row;

	/* A finding may lead elsewhere once it is complete, and the cursor stays with it. */
	if (row && row == suggested_row(old) && suggested_row(page))
		row = suggested_row(page);
	CW_SCOPED_MEMORY char *link = row && row->link ? cw_copy(row->link) : NULL;

	/* With as many rows, they are taken to be the same rows. Otherwise only a link tells where the user was. */
	bool has_same_rows = old->rows.count == page->rows.count;
	adopt_page(view, page);
	if (has_same_rows) {
		memcpy(view->is_folded, was_folded, page->rows.count);
	} else {
		CW_EACH (nest, &view->nests)
			close_nest(nest);
	}

	columns_forget_widths(&view->columns);
	view->is_measured = false;
	view_arrange(view);
	if (link && !has_same_rows)
		move_to_nearest_link(view, link);
	cw_page_destroy(old);
}

struct view *view_find(struct view *view, uint64_t serial)
{
	if (!view || view->serial == serial)
		return view;

	CW_EACH (nest, &view->nests) {
		struct view *found = view_find(nest->view, serial);
		if (found)
			return found;
	}
	return NULL;
}

static void add_warning(warning_list *warnings, const char *warning)
{
	CW_EACH (known, warnings)
		if (strcmp(*known, warning) == 0)
			return;
	CW_PUSH(warnings, warning);
}

bool view_warnings(const struct view *view, warning_list *warnings)
{
	CW_EACH (warning, &view->page->warnings)
		add_warning(warnings, *warning);

	bool is_partial = view->page->is_partial;
	CW_EACH (nest, &view->nests)
		is_partial |= view_warnings(nest->view, warnings);
	return is_partial;
}

static uint64_t index_at(const struct view *view, uint64_t position)
{
	bool is_listed = position < view->order.count;
	return is_listed ? view->order.items[position] : view->page->rows.count + position - view->order.count;
}

static struct line own_line(struct view *view, uint64_t position, bool has_nest)
{
	struct cw_page *page = view->page;
	if (position >= own_count(view))
		return (struct line){.view = view};

	uint64_t index = index_at(view, position);
	const struct cw_row *row = cw_page_row(page, index);
	struct line line = {.view = view, .index = index, .row = row, .indent = view->is_flat ? 0 : row->depth};

	bool has_children = index + 1 < page->rows.count && page->rows.items[index + 1]->depth > row->depth;
	if (has_children && !view->is_flat)
		line.fold = view->is_folded[index] ? FOLDED : UNFOLDED;
	else if (row->unfold)
		line.fold = has_nest ? UNFOLDED : FOLDED;
	return line;
}

/* 0 for a supplied row. */
static unsigned stored_depth(const struct cw_page *page, uint64_t index)
{
	return index < page->rows.count ? page->rows.items[index]->depth : 0;
}

struct line view_line(struct view *view, uint64_t number)
{
	CW_EACH (nest, &view->nests) {
		if (number <= nest->position)
			return own_line(view, number, number == nest->position);

		uint64_t inner = view_count(nest->view);
		if (number - nest->position <= inner) {
			unsigned indent = view->is_flat ? 0 : stored_depth(view->page, nest->row);
			struct line line = view_line(nest->view, number - nest->position - 1);
			line.indent += indent + 1;
			return line;
		}
		number -= inner;
	}
	return own_line(view, number, false);
}

struct line view_locate(struct view *view, uint64_t number)
{
	CW_EACH (nest, &view->nests) {
		if (number <= nest->position)
			break;

		uint64_t inner = view_count(nest->view);
		if (number - nest->position <= inner)
			return view_locate(nest->view, number - nest->position - 1);
		number -= inner;
	}
	return number < own_count(view) ? (struct line){.view = view, .index = index_at(view, number)}
					: (struct line){0};
}

static uint64_t line_at(const struct view *view, uint64_t position)
{
	uint64_t number = position;
	CW_EACH (nest, &view->nests)
		number += nest->position < position ? view_count(nest->view) : 0;
	return number;
}

uint64_t view_parent(const struct view *view, uint64_t number)
{
	uint64_t position = number;
	CW_EACH (nest, &view->nests) {
		if (position <= nest->position)
			break;

		uint64_t inner = view_count(nest->view);
		if (position - nest->position <= inner) {
			uint64_t inside = view_parent(nest->view, position - nest->position - 1);
			return line_at(view, nest->position) + (inside == NO_LINE ? 0 : inside + 1);
		}
		position -= inner;
	}

	if (view->is_flat || position >= view->order.count)
		return NO_LINE;

	struct cw_row *const *rows = view->page->rows.items;
	unsigned depth = rows[view->order.items[position]]->depth;
	while (depth && position--)
		if (rows[view->order.items[position]]->depth < depth)
			return line_at(view, position);
	return NO_LINE;
}

static bool is_blank(const struct cw_row *row)
{
	return row && row_is_prose(row) && row->cell_count == 1 && !*row->cells->text;
}

void view_move(struct view *view, int64_t lines)
{
	uint64_t count = view_count(view);
	uint64_t last = count ? count - 1 : 0;
	uint64_t at = CW_MIN(view->cursor, last);
	view->cursor = lines < 0 ? at - CW_MIN((uint64_t)-lines, at) : CW_MIN(at + lines, last);

	bool can_go_on = lines && view->cursor > 0 && view->cursor < last;
	if (can_go_on && is_blank(view_line(view, view->cursor).row))
		view->cursor += lines < 0 ? -1 : 1;
}

void view_set_folded(struct view *view, uint64_t index, bool is_folded)
{
	if (index < view->page->rows.count)
		view->is_folded[index] = is_folded;
	CW_EACH (nest, &view->nests)
		if (nest->row == index)
			close_nest(nest);

	if (view->is_flat)
		view_place_nests(view);
	else
		view_arrange(view);
}

void view_add_nest(struct view *view, uint64_t index, struct cw_page *page)
{
	view_set_folded(view, index, false);
	CW_PUSH(&view->nests, (struct nest){.row = index, .view = create(page, true)});
	view_place_nests(view);
}

void view_reveal(struct view *view, uint64_t index)
{
	const struct cw_page *page = view->page;
	unsigned depth = stored_depth(page, index);
	for (uint64_t at = index; depth && at--;) {
		if (page->rows.items[at]->depth < depth) {
			depth = page->rows.items[at]->depth;
			view->is_folded[at] = false;
		}
	}
	if (!view->is_flat)
		view_arrange(view);

	uint64_t position = position_of(view, index);
	if (position >= own_count(view))
		return;
	view->cursor = line_at(view, position);
	view->needs_centring = true;
}

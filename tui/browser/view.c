#include "browser/view.h"

#include <time.h>

#include "pages/format.h"

enum { TURN_MICROSECONDS = 10000, STEPS_BETWEEN_CLOCKS = 256, MOST_SORTED = 20000000 };

static int64_t microseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

static bool is_shown(const struct view *view, const struct cw_row *row)
{
	/* Beneath another page's row, headings and headers only get in the way. */
	return cw_row_is_for_screen(row) && !(view->is_nested && row->flags & (CW_ROW_LINE | CW_ROW_SCREEN));
}

static uint64_t own_count(const struct view *view)
{
	return view->order.count + (view->is_complete ? 0 : view->page->supply.count);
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
	if (!view->is_complete && index >= view->page->rows.count)
		return view->order.count + index - view->page->rows.count;
	for (size_t i = 0; i < view->order.count; i++)
		if (view->order.items[i].row == index)
			return i;
	return own_count(view);
}

static int by_position(const void *a, const void *b)
{
	return CW_ORDER(((const struct nest *)a)->position, ((const struct nest *)b)->position);
}

static void place_nests(struct view *view)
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

static void arrange(struct view *view)
{
	const struct cw_page *page = view->page;
	view->order.count = view->next_to_arrange = 0;
	view->is_arranging = view->is_complete = view->filter || view->sort_column >= 0;
	cw_arena_deinit(&view->keys);
	sorter_reset(&view->sorter);
	unsigned hidden_below = UINT32_MAX;
	for (size_t i = 0; !view->is_arranging && i < page->rows.count; i++) {
		const struct cw_row *row = page->rows.items[i];
		if (row->depth > hidden_below || !is_shown(view, row))
			continue;
		hidden_below = view->is_folded[i] ? row->depth : UINT32_MAX;
		CW_PUSH(&view->order, (struct shown){i});
	}
	place_nests(view);
}

static void adopt_page(struct view *view, struct cw_page *page)
{
	static uint64_t serials;
	/* Work that was started for an earlier page counts its rows differently. */
	view->serial = ++serials;
	view->page = page;
	view->is_folded = cw_alloc(page->rows.count, sizeof *view->is_folded);
	for (size_t i = 0; i < page->rows.count; i++)
		view->is_folded[i] = page->rows.items[i]->flags & CW_ROW_FOLDED;
}

static struct view *create(struct cw_page *page, bool is_nested)
{
	struct view *view = cw_alloc(1, sizeof *view);
	*view = (struct view){.is_nested = is_nested, .sort_column = -1};
	adopt_page(view, page);
	uint64_t first = page->screen.first_selected;
	const struct cw_row *top = page->rows.count ? page->rows.items[0] : NULL;
	/* A heading that leads nowhere is no place to start. */
	if (!first && top && top->flags & CW_ROW_LINE && !top->link && !top->selection.addr &&
	    !page->screen.hides_header)
		first = 1;
	view_reveal(view, first);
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
	cw_page_destroy(view->page);
	cw_arena_deinit(&view->keys);
	sorter_reset(&view->sorter);
	CW_VECTOR_DEINIT(&view->nests);
	CW_VECTOR_DEINIT(&view->order);
	CW_VECTOR_DEINIT(&view->drawn.lines);
	CW_VECTOR_DEINIT(&view->drawn.links);
	free(view->is_folded);
	free(view->filter);
	free(view->search.text);
	free(view);
}

void view_replace_page(struct view *view, struct cw_page *page)
{
	struct cw_page *old = view->page;
	bool *was_folded = view->is_folded, is_alike = old->rows.count == page->rows.count;
	struct line line = view_line(view, view->cursor);
	char *link = line.row && line.row->link && !is_alike ? cw_copy(line.row->link) : NULL;
	adopt_page(view, page);
	if (is_alike)
		memcpy(view->is_folded, was_folded, page->rows.count);
	CW_EACH (nest, &view->nests) {
		if (!is_alike) {
			view_destroy(nest->view);
			nest->view = NULL;
		}
	}
	memset(view->widths, 0, sizeof view->widths);
	arrange(view);
	uint64_t nearest = UINT64_MAX, was = view->cursor;
	for (size_t i = 0; link && i < view->order.count; i++) {
		uint64_t distance = i > was ? i - was : was - i;
		if (distance < nearest &&
		    strcmp(cw_or_empty(page->rows.items[view->order.items[i].row]->link), link) == 0) {
			nearest = distance;
			view->cursor = i;
		}
	}
	free(link);
	free(was_folded);
	cw_page_destroy(old);
}

struct view *view_find(struct view *view, uint64_t serial)
{
	struct view *found = view && view->serial == serial ? view : NULL;
	for (size_t i = 0; view && !found && i < view->nests.count; i++)
		found = view_find(view->nests.items[i].view, serial);
	return found;
}

bool view_warnings(const struct view *view, warning_list *warnings)
{
	bool is_partial = view->page->is_partial;
	CW_EACH (warning, &view->page->warnings) {
		bool is_new = true;
		CW_EACH (known, warnings)
			is_new = is_new && strcmp(*known, *warning) != 0;
		if (is_new)
			CW_PUSH(warnings, *warning);
	}
	CW_EACH (nest, &view->nests)
		is_partial = view_warnings(nest->view, warnings) || is_partial;
	return is_partial;
}

static struct line own_line(struct view *view, uint64_t position, bool has_nest)
{
	struct cw_page *page = view->page;
	if (position >= own_count(view))
		return (struct line){view};
	struct line line = {view, position < view->order.count ? view->order.items[position].row
							       : page->rows.count + position - view->order.count};
	line.row = cw_page_row(page, line.index);
	if (!view->is_complete && line.index + 1 < page->rows.count &&
	    page->rows.items[line.index + 1]->depth > line.row->depth)
		line.fold = view->is_folded[line.index] ? FOLDED : UNFOLDED;
	else if (line.row->unfold)
		line.fold = has_nest ? UNFOLDED : FOLDED;
	line.indent = view->is_complete ? 0 : line.row->depth;
	return line;
}

struct line view_line(struct view *view, uint64_t number)
{
	CW_EACH (nest, &view->nests) {
		if (number <= nest->position)
			return own_line(view, number, number == nest->position);
		uint64_t inner = view_count(nest->view);
		if (number - nest->position <= inner) {
			unsigned indent = nest->row < view->page->rows.count && !view->is_complete
						  ? view->page->rows.items[nest->row]->depth
						  : 0;
			struct line line = view_line(nest->view, number - nest->position - 1);
			line.indent += indent + 1;
			return line;
		}
		number -= inner;
	}
	return own_line(view, number, false);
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
			return line_at(view, nest->position) + (inside == UINT64_MAX ? 0 : inside + 1);
		}
		position -= inner;
	}
	if (view->is_complete || position >= view->order.count)
		return UINT64_MAX;
	struct cw_row *const *rows = view->page->rows.items;
	for (unsigned depth = rows[view->order.items[position].row]->depth; depth && position--;)
		if (rows[view->order.items[position].row]->depth < depth)
			return line_at(view, position);
	return UINT64_MAX;
}

void view_move(struct view *view, int64_t lines)
{
	uint64_t count = view_count(view), at = CW_MIN(view->cursor, count - !!count);
	view->cursor = lines < 0 ? at - CW_MIN((uint64_t)-lines, at) : CW_MIN(at + lines, count - !!count);
	const struct cw_row *row = view_line(view, view->cursor).row;
	bool is_blank = row && row->flags & CW_ROW_LINE && row->cell_count == 1 && !*row->cells->text;
	if (is_blank && lines && view->cursor && view->cursor + 1 < count)
		view->cursor += lines < 0 ? -1 : 1;
}

void view_set_folded(struct view *view, uint64_t index, bool is_folded)
{
	if (index < view->page->rows.count)
		view->is_folded[index] = is_folded;
	CW_EACH (nest, &view->nests) {
		if (nest->row == index) {
			view_destroy(nest->view);
			nest->view = NULL;
		}
	}
	(view->is_complete ? place_nests : arrange)(view);
}

void view_add_nest(struct view *view, uint64_t index, struct cw_page *page)
{
	view_set_folded(view, index, false);
	CW_PUSH(&view->nests, (struct nest){index, 0, create(page, true)});
	place_nests(view);
}

void view_reveal(struct view *view, uint64_t index)
{
	const struct cw_page *page = view->page;
	for (uint64_t at = index, depth = index < page->rows.count ? page->rows.items[index]->depth : 0;
	     depth && at--;) {
		if (page->rows.items[at]->depth < depth) {
			depth = page->rows.items[at]->depth;
			view->is_folded[at] = false;
		}
	}
	if (!view->is_complete)
		arrange(view);
	uint64_t position = position_of(view, index);
	if (position >= own_count(view))
		return;
	view->cursor = line_at(view, position);
	view->needs_centring = true;
}

void view_set_filter(struct view *view, const char *filter)
{
	struct line line = view_line(view, view->cursor);
	free(view->filter);
	view->filter = *filter ? cw_copy(filter) : NULL;
	view->cursor = view->top = 0;
	arrange(view);
	if (!view->is_complete && line.row && line.view == view)
		view_reveal(view, line.index);
}

bool view_sort_by_next(struct view *view)
{
	const struct cw_page *page = view->page;
	if (cw_page_row_count(page) > MOST_SORTED)
		return false;
	do
		view->sort_column++;
	while (view->sort_column < (int)page->column_count &&
	       (!view->widths[view->sort_column] || page->columns[view->sort_column].flags & CW_COLUMN_BAR));
	if (view->sort_column == (int)page->column_count)
		view->sort_column = -1;
	view->cursor = view->top = 0;
	arrange(view);
	return true;
}

static bool matches(const struct cw_page *page, const struct cw_row *row, const char *pattern)
{
	struct cw_text text = {0};
	bool is_match = false;
	for (unsigned i = 0; i < row->cell_count && !is_match; i++) {
		if (!(row->flags & CW_ROW_LINE) &&
		    (i >= page->column_count || page->columns[i].flags & CW_COLUMN_SCRIPT))
			continue;
		cw_text_truncate(&text, 0);
		cw_cell_for_screen(&row->cells[i], false, &text);
		is_match = cw_name_matches(pattern, cw_text_string(&text));
	}
	cw_text_deinit(&text);
	return is_match;
}

static void arrange_some(struct view *view, int64_t deadline)
{
	struct cw_page *page = view->page;
	while (view->next_to_arrange < cw_page_row_count(page) && microseconds() < deadline) {
		struct shown shown = {view->next_to_arrange++};
		const struct cw_row *row = cw_page_row(page, shown.row);
		if (!is_shown(view, row) ||
		    (view->filter ? !matches(page, row, view->filter) : row->flags & CW_ROW_LINE))
			continue;
		const struct cw_cell *cell = &row->cells[CW_MAX(view->sort_column, 0)];
		/* Counts and sizes come largest first. */
		if (view->sort_column >= 0 && cell->kind == CW_CELL_TEXT)
			shown.text = cw_arena_copy(&view->keys, cell->text);
		else
			shown.number = cell->kind == CW_CELL_COUNT || cell->kind == CW_CELL_BYTES ? ~cell->number
				       : cell->kind == CW_CELL_INTEGER ? cell->number ^ UINT64_C(1) << 63
								       : cell->number;
		CW_PUSH(&view->order, shown);
	}
	view->is_arranging = view->next_to_arrange < cw_page_row_count(page);
	if (view->is_arranging || view->sort_column < 0)
		return;
	for (unsigned steps = 1; (view->is_arranging = sorter_step(&view->sorter, &view->order)); steps++)
		if (steps % STEPS_BETWEEN_CLOCKS == 0 && microseconds() >= deadline)
			break;
	place_nests(view);
}

void view_start_search(struct view *view, const char *text, uint64_t from, int step)
{
	char *copy = cw_copy(text);
	free(view->search.text);
	view->search.text = copy;
	view->search.line = from;
	view->search.step = step;
	view->search.left = *copy ? view_count(view) : 0;
}

/* What is folded away is searched last, and then shown. */
static bool reveal_match(struct view *view)
{
	const struct cw_page *page = view->page;
	for (size_t i = 0, next = 0; !view->is_complete && i < page->rows.count; i++) {
		if (next < view->order.count && view->order.items[next].row == i) {
			next++;
		} else if (is_shown(view, page->rows.items[i]) &&
			   matches(page, page->rows.items[i], view->search.text)) {
			view_reveal(view, i);
			return true;
		}
	}
	return false;
}

static enum view_work search_some(struct view *view, int64_t deadline)
{
	uint64_t count = view_count(view);
	for (; count && view->search.left && microseconds() < deadline; view->search.left--) {
		uint64_t number = view->search.line % count;
		struct line line = view_line(view, number);
		view->search.line = number + count + view->search.step;
		if (line.row && matches(line.view->page, line.row, view->search.text)) {
			bool has_wrapped = view->search.left < count && number <= view->cursor && view->search.step > 0;
			view->search.left = 0;
			if (!has_wrapped || !reveal_match(view))
				view->cursor = number;
			view->needs_centring = true;
			return VIEW_IDLE;
		}
	}
	view->search.left = count ? view->search.left : 0;
	return view->search.left ? VIEW_BUSY : reveal_match(view) ? VIEW_IDLE : VIEW_NOT_FOUND;
}

enum view_work view_work(struct view *view)
{
	int64_t deadline = microseconds() + TURN_MICROSECONDS;
	if (!view->is_arranging)
		return view->search.left ? search_some(view, deadline) : VIEW_IDLE;
	arrange_some(view, deadline);
	return view->is_arranging || view->search.left ? VIEW_BUSY : VIEW_IDLE;
}

uint64_t view_rows_done(const struct view *view)
{
	uint64_t total = cw_page_row_count(view->page);
	return view->is_arranging ? view->next_to_arrange : total - CW_MIN(view->search.left, total);
}

void view_stop_work(struct view *view)
{
	view->search.left = 0;
	if (!view->is_arranging)
		return;
	view->sort_column = -1;
	view_set_filter(view, "");
}

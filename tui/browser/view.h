/*
 * A page as the user has arranged it: cursor, folds, pages unfolded in place (nests), filter and order.
 * A row has an *index* in its page, a *position* among the rows that its view shows, and a *line* number, which counts
 * the rows of nests too.
 */
#ifndef TUI_BROWSER_VIEW_H
#define TUI_BROWSER_VIEW_H

#include "browser/canvas.h"
#include "browser/columns.h"
#include "browser/page_kinds.h"
#include "browser/row_scan.h"

enum { MOST_LINKS = 9, LINK_WIDTH = 4 };
#define NO_LINE UINT64_MAX

struct search {
	struct row_pattern pattern;
	uint64_t line, left; /* the next line to try, and how many remain */
	int step;	     /* 1 or -1 */
	uint64_t tried;
};

struct view {
	struct cw_page *page;
	uint64_t serial;      /* by which finished work finds it again */
	uint64_t cursor, top; /* in lines */
	bool is_nested, needs_centring;
	bool is_followed_up; /* its page's `follow_up` has been started */

	/* The rows shown: the stored ones, which all supplied rows then follow; or, if it is flat, both kinds. */
	row_list order;
	bool is_flat;	 /* filtered or sorted, so that rows have no depth */
	bool *is_folded; /* for each stored row */
	CW_VECTOR(struct nest {
		uint64_t row, position;
		struct view *view;
	}) nests; /* by position */

	char *filter;
	int sort_column; /* UNSORTED for the page's own order */

	/* Work that goes on between keys. */
	bool is_arranging;
	bool is_newly_sorted;	    /* the user has yet to be told that the rows are in order */
	struct row_scan *arranging; /* finds the rows to show */
	uint64_t batches_listed;    /* of those, if they are not to be sorted */
	struct merge *merge;	    /* if they are */
	struct row_scan *searching; /* finds its own matches, for a search that has gone far; kept for the next */
	struct search search;

	/* From its first rows, and from those that have been in sight since. */
	struct columns columns;
	bool is_measured, has_previews;

	/* As last drawn, for clicks and numbered links. */
	struct {
		CW_VECTOR(uint64_t) lines; /* the line on each row of the pane */
		CW_VECTOR(uint64_t) links; /* the line of each numbered link */
		int first_y, header_y; /* the header interrupts the lines; without one, `header_y` lies below them */
		bool is_cursor_cut;
	} drawn;
};

/* One line of a view. `row` lasts until the next is asked for. */
struct line {
	struct view *view;
	uint64_t index; /* of the row in that view's page */
	const struct cw_row *row;
	unsigned indent;
	enum { LEAF, FOLDED, UNFOLDED } fold;
};

/* Takes over the page. */
struct view *view_create(struct cw_page *page);
void view_destroy(struct view *view);
/* Puts a fuller page in place of the view's own, and keeps the user's place. */
void view_replace_page(struct view *view, struct cw_page *page);
/* Among the view, which may be NULL, and its nests. */
struct view *view_find(struct view *view, uint64_t serial);

typedef CW_VECTOR(const char *) warning_list;
/* Appends those of its page and of the pages unfolded in it, each once. Returns whether any of them is partial. */
bool view_warnings(const struct view *view, warning_list *warnings);

uint64_t view_count(const struct view *view);
/* Its `row` is NULL past the end. */
struct line view_line(struct view *view, uint64_t number);
/* The line under which this one is indented; NO_LINE if there is none. */
uint64_t view_parent(const struct view *view, uint64_t number);
void view_move(struct view *view, int64_t lines);

/* Hides or shows the deeper rows after a stored one, or drops a page that was unfolded beneath it. */
void view_set_folded(struct view *view, uint64_t index, bool is_folded);
void view_add_nest(struct view *view, uint64_t index, struct cw_page *page);
/* Moves the cursor to a stored row, unfolding what hides it. */
void view_reveal(struct view *view, uint64_t index);

/* view_work.c */
void view_set_filter(struct view *view, const char *filter);
/* False if the page has too many rows. */
bool view_sort_by_next(struct view *view);
void view_start_search(struct view *view, const char *text, uint64_t from, int step);
/* Does a few milliseconds of what is pending. */
enum view_work { VIEW_IDLE, VIEW_BUSY, VIEW_SORTED, VIEW_NOT_FOUND, VIEW_LACKS_MEMORY };
enum view_work view_work(struct view *view);
void view_stop_work(struct view *view);

struct view_progress {
	const char *stage;
	uint64_t done, total;
};
/* Of a view that is busy. */
struct view_progress view_progress(const struct view *view);

static inline bool view_is_busy(const struct view *view)
{
	return view->is_arranging || view->search.left;
}

static inline bool view_has_search(const struct view *view)
{
	return view->search.pattern.text && *view->search.pattern.text;
}

static inline bool row_is_prose(const struct cw_row *row)
{
	return row->flags & CW_ROW_LINE;
}

/* The command that previews the row, which may be NULL; or NULL. */
static inline const char *row_preview(const struct cw_row *row)
{
	return row && preview_kind_of(row->link) != PREVIEW_NEVER ? row->link : NULL;
}

/* Where its link is not fit to run unasked, a row that stands for an object is previewed by that object's fields. */
static inline bool row_has_preview(const struct cw_row *row)
{
	return row_preview(row) || (row && row->link && row->selection.object);
}

static inline bool column_is_for_screen(const struct cw_page *page, unsigned column)
{
	return column < page->column_count && !(page->columns[column].flags & CW_COLUMN_SCRIPT);
}

struct view_style {
	bool is_focused;
	bool has_link_margin; /* where links are numbered while it has the focus */
	bool is_preview; /* it shows no cursor until it has the focus, and starts at the heading that is selected */
};

/* view_draw.c */
/* The width in which it loses nothing that matters. Sets `has_previews`. */
int view_needed_width(struct view *view, struct canvas *canvas);
/* The rows that it takes in a pane of that size, with its header; at most the pane's. */
int view_needed_height(struct view *view, struct canvas *canvas, struct area area);
void view_click(struct view *view, int y);
void view_draw(struct view *view, struct canvas *canvas, struct area area, struct view_style style);

#endif

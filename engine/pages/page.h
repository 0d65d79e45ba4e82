/*
 * A page: the answer to one command, as a table of typed cells and links. The browser and the text, JSON and TSV
 * formats only render pages. Text in a page is raw (base/text.h); the renderer escapes it.
 *
 * "Screen" means the browser and the text format; "script" means JSON, TSV and the public API.
 */
#ifndef CW_PAGES_PAGE_H
#define CW_PAGES_PAGE_H

#include "base/scope.h"
#include "model/inventory.h"
#include "session/session.h"

/* What a cell means; a theme gives each a look. */
enum cw_role {
	CW_ROLE_PLAIN,
	CW_ROLE_DIM,
	CW_ROLE_HEADING,
	CW_ROLE_NAME,
	CW_ROLE_TYPE, /* a class or type name: packages may be shortened to fit */
	CW_ROLE_ADDRESS,
	CW_ROLE_NUMBER,
	CW_ROLE_STRING,
	CW_ROLE_NULL,
	CW_ROLE_GOOD,
	CW_ROLE_GUESS,
	CW_ROLE_WARNING,
	CW_ROLE_FAULT,
	CW_ROLE_BAR,
	CW_ROLE_COUNT,
};

enum cw_cell_kind {
	CW_CELL_EMPTY, /* "" in TSV, null in JSON */
	CW_CELL_TEXT,
	CW_CELL_ADDRESS,
	CW_CELL_INTEGER, /* signed */
	CW_CELL_COUNT,	 /* on screen, with separators */
	CW_CELL_BYTES,	 /* on screen, as 1.5M */
	CW_CELL_BOOL,
	CW_CELL_REAL, /* finite */
	CW_CELL_BAR,  /* `number` is a share of CW_BAR_FULL; for screen-only columns */
};
enum { CW_BAR_FULL = 10000, CW_BAR_WIDTH = 10 };

struct cw_cell {
	enum cw_cell_kind kind;
	enum cw_role role;
	union {
		const char *text;
		uint64_t number;
		double real;
	};
};

enum cw_column_flag {
	CW_COLUMN_SCREEN = 1 << 0, /* shown on screen only */
	CW_COLUMN_SCRIPT = 1 << 1, /* given to scripts only */
	CW_COLUMN_RIGHT = 1 << 2,
	CW_COLUMN_TREE = 1 << 3,      /* indented by the row's depth, and bears the fold mark */
	CW_COLUMN_OPTIONAL = 1 << 4,  /* the first to go when a pane is narrow */
	CW_COLUMN_PLACE = 1 << 5,     /* a file and a line: the file is left out when a pane is narrow */
	CW_COLUMN_VALUE = 1 << 6,     /* what the row comes down to: copying the row takes this cell alone */
	CW_COLUMN_BAR = 1 << 7,	      /* it only draws another column, so it is not worth sorting by */
	CW_COLUMN_MAIN = 1 << 8,      /* it tells the rows apart, as a tree's column does: the last to be narrowed */
	CW_COLUMN_BELOW = 1 << 9,     /* words, which go on a line beneath the row when a pane is narrow */
	CW_COLUMN_VERBATIM = 1 << 10, /* named by the program or the user, so its underscores are not spaces */
};

struct cw_column {
	const char *name;
	unsigned flags;
	const char *heading; /* what the browser calls it, where the name is jargon; or NULL */
};

/* The memory that a row stands for, which the other panes then show. All zero for none. */
struct cw_selection {
	uint64_t addr, length;
	uint64_t object; /* the Java object that it is or lies in */
	uint64_t class;	 /* the J9Class or Klass that it is, or is an instance of */
	uint64_t target; /* where the value there points: the subject of "referrers" and "path", if not 0 */
};

enum cw_row_flag {
	CW_ROW_SCREEN = 1 << 0,
	CW_ROW_SCRIPT = 1 << 1,
	CW_ROW_LINE = 1 << 2,	 /* its cells run on as one line of prose, wrapped, outside the columns; screen only */
	CW_ROW_HANGING = 1 << 3, /* such a line wraps beneath its second cell */
	CW_ROW_FOLDED = 1 << 4,	 /* the browser starts with the deeper rows that follow it hidden */
};

struct cw_row {
	struct cw_cell *cells; /* one for each column; those never added are empty */
	unsigned cell_count;
	unsigned flags;
	unsigned depth;
	const char *link;   /* the command that Enter runs, or NULL */
	const char *unfold; /* a command whose rows can be shown in place beneath this one, or NULL */
	const char *hint;   /* for the status line, or NULL */
	struct cw_selection selection;
	struct cw_page *page;
	struct cw_arena *arena; /* for anything that must live as long as the row */
};

/* Rows that are made on demand and follow the stored ones, so that a million cost one screenful. */
struct cw_row_supply {
	/* Outside the browser it may grow when the last row is filled, so a reader asks again after each row. */
	uint64_t count;
	/* Must be quick for any index, and quickest for the next one. */
	void (*fill)(void *data, uint64_t index, struct cw_row *row);
	void (*destroy)(void *data); /* may be NULL */
	void *data;
	/* The row that stands for an address, or `count`. May be NULL. */
	uint64_t (*locate)(void *data, uint64_t addr);

	/* With either of these, several threads can fill rows at once: see cw_page_twin. */
	bool is_shareable; /* `fill` changes nothing in `data`, and defers nothing */
	void *(*copy)(const void *data, struct cw_page *twin); /* gives `data` for the twin, which will destroy it */
};

/* What a page suggests to a screen. None of it is part of the answer, and scripts never see it. */
struct cw_screen_hints {
	bool hides_header;	 /* the columns need no names */
	const char *if_empty;	 /* shown when there are no rows */
	uint64_t first_selected; /* the row that the cursor starts on */
	const char *other_view;	 /* a command for the same subject, raw or as a value; or NULL */
	/* A slower command that says more. The browser runs it in the background and then shows it instead. */
	const char *follow_up;
};

/* The side of whoever reads the rows. It sets the first two before reading, since supplied rows heed them. */
struct cw_page_reader {
	bool is_script;		      /* so that a row may leave out what only a screen shows */
	struct cw_deferral *deferral; /* set by a reader that must not wait (analyses/whatis/whatis.h) */

	/* While it only looks through rows, as for a sort: they then have no links, and may lack these cells. */
	bool is_skimming;
	uint64_t skipped_columns; /* a bit for each of the first 64 */

	struct cw_row row; /* the supplied row that was last asked for */
	struct cw_arena arena;
};

/* For one thread at a time. It must be destroyed before its session is closed. */
struct cw_page {
	struct cw_session *session;
	const char *command;	       /* that gives this page again */
	const char *title;	       /* short: it is also the breadcrumb */
	struct cw_selection selection; /* the page's own subject */

	const struct cw_column *columns;
	unsigned column_count;
	CW_VECTOR(struct cw_row *) rows;
	struct cw_row_supply supply;
	uint64_t limit; /* how many rows the command asked to have printed; 0 for all */

	bool is_partial; /* exit status 3 */
	CW_VECTOR(const char *) warnings;
	const char *outcome; /* what the command stored, in words, for a user who does not see the page; or NULL */
	bool has_written;    /* a file, so that its command must not be run again unasked */

	struct cw_screen_hints screen;
	struct cw_page_reader reader;
	struct cw_page_iterator *iterator; /* of corewalk.h, made on first use; only public.c knows it */
	struct cw_arena arena;
};

/* `columns` must outlive the page. */
struct cw_page *cw_page_create(struct cw_session *session, const struct cw_column *columns, unsigned column_count,
			       const char *title, ...) __attribute__((format(printf, 4, 5), returns_nonnull));
/* One for each column, and enough for a line of prose in several roles. */
unsigned cw_page_cells_per_row(const struct cw_page *page);
/* Rows keep their addresses. */
struct cw_row *cw_page_add_row(struct cw_page *page) __attribute__((returns_nonnull));
/* A CW_ROW_LINE row: a heading, a sentence, or with "%s", "" a blank line. */
struct cw_row *cw_page_add_line(struct cw_page *page, enum cw_role role, const char *format, ...)
	__attribute__((format(printf, 3, 4), returns_nonnull));

/* Copies `size` bytes into the page, where they live as long as it does: for the `data` of a supply. */
void *cw_page_keep(struct cw_page *page, const void *data, size_t size) __attribute__((returns_nonnull));

/* A remark that leaves the answer complete. Repeats are dropped. */
void cw_page_warn(struct cw_page *page, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* A warning that also makes the answer partial. */
void cw_page_warn_partial(struct cw_page *page, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Makes the page partial, with a warning for each of the first reports, if the log has any. */
void cw_page_add_damage(struct cw_page *page, const struct cw_damage_log *damage);

/* For a command that wrote a file. */
void cw_page_has_written(struct cw_page *page, const char *path);

/* Starts the cursor on the row that stands most narrowly for the address. */
void cw_page_select(struct cw_page *page, uint64_t addr);
/* Says what a walk of the heap could not do, and makes the page partial if so. */
void cw_page_add_inventory(struct cw_page *page, const struct cw_inventory *inventory);
/* The same where the inventory may be NULL: yet to come, or failed for the reason in `why`. */
void cw_page_add_counts(struct cw_page *page, const struct cw_inventory *inventory, const struct cw_error *why);
/* The same for a walk of the references too. */
struct cw_wholeness;
void cw_page_add_graph(struct cw_page *page, const struct cw_wholeness *wholeness);
/* Says what a search of all saved bytes missed: what was cut off, and what follows `limit` matches if it stopped. */
void cw_page_add_scan(struct cw_page *page, bool has_stopped, uint64_t limit);
/* For a value that could not be read. Makes the page partial, unless the bytes belong to a file never saved. */
void cw_page_add_fault(struct cw_page *page, const struct cw_fault *fault);

/* Stored rows and then supplied ones, for screen and script alike. */
uint64_t cw_page_row_count(const struct cw_page *page);
/* A supplied row is valid until the next call. */
const struct cw_row *cw_page_row(struct cw_page *page, uint64_t index);

/*
 * A page with the same supplied rows and no stored ones, for another thread to read; or NULL if the supply allows none.
 * It must be destroyed before the page.
 */
struct cw_page *cw_page_twin(const struct cw_page *page);
/* Passes on what reading `other` has brought to light. */
void cw_page_add_warnings_of(struct cw_page *page, const struct cw_page *other);

/* False if the reader will not look at the next cell, so that a costly one can be skipped. */
static inline bool cw_row_wants_cell(const struct cw_row *row)
{
	const struct cw_page_reader *reader = &row->page->reader;
	bool may_skip = reader->is_skimming && row->cell_count < 64 && !(row->flags & CW_ROW_LINE);
	return !may_skip || !(reader->skipped_columns >> row->cell_count & 1);
}

/* Each of these adds the row's next cell. Text is copied; NULL gives an empty cell. */
void cw_row_skip(struct cw_row *row);
void cw_row_text(struct cw_row *row, enum cw_role role, const char *text);
void cw_row_printf(struct cw_row *row, enum cw_role role, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void cw_row_address(struct cw_row *row, uint64_t addr);
void cw_row_integer(struct cw_row *row, int64_t value);
void cw_row_real(struct cw_row *row, double value);
void cw_row_count(struct cw_row *row, uint64_t count);
void cw_row_bytes(struct cw_row *row, uint64_t bytes);
void cw_row_bool(struct cw_row *row, bool value);
void cw_row_bar(struct cw_row *row, uint64_t part, uint64_t whole);
/* "unreadable: 0xe7f00010 not saved", with cw_page_add_fault. */
void cw_row_fault(struct cw_row *row, const struct cw_fault *fault);
/* The cell that was just added, to amend. */
static inline struct cw_cell *cw_row_last_cell(struct cw_row *row)
{
	return &row->cells[row->cell_count - 1];
}

/* Quote any name that a command holds with cw_quoted(). */
void cw_row_link(struct cw_row *row, const char *command, ...) __attribute__((format(printf, 2, 3)));
void cw_row_hint(struct cw_row *row, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* One argument of a command, in quotes if it needs them. */
const char *cw_quoted(struct cw_arena *arena, const char *argument);

static inline bool cw_row_is_for_screen(const struct cw_row *row)
{
	return !(row->flags & CW_ROW_SCRIPT);
}

static inline bool cw_row_is_for_script(const struct cw_row *row)
{
	return !(row->flags & (CW_ROW_SCREEN | CW_ROW_LINE));
}

#endif

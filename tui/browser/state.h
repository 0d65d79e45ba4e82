/* The browser's whole state, and what its parts offer one another. Nothing here knows ncurses. */
#ifndef TUI_BROWSER_STATE_H
#define TUI_BROWSER_STATE_H

#include <inttypes.h>
#include <pthread.h>

#include "analyses/map/map.h"
#include "analyses/whatis/hex_lines.h"
#include "browser/browser.h"
#include "browser/keys.h"
#include "browser/view.h"
#include "pages/command.h"

enum task_kind { TASK_PAGE, TASK_TREE, TASK_FULLER, TASK_NEST, TASK_QUIET, TASK_MAP, TASK_INDEX, TASK_EXPLAIN };

/* Work on a thread of its own. The main thread reads the results only once `is_done`. */
struct task {
	enum task_kind kind;
	char *command;
	uint64_t serial, row; /* the view that it is for, and its row; or for a page, the step of the trail to refill */
	struct cw_map_view map_view;
	uint64_t addr;	  /* to explain */
	bool is_unwanted; /* the user has moved on */
	bool has_delayed_quit;
	enum cw_effect effect;
	enum pane focus; /* when it was asked for */

	struct browser *browser;
	pthread_t thread;
	struct cw_job job;
	atomic_bool is_done;
	struct cw_page *page;
	struct cw_map *map;
	struct cw_error error;
};

struct step {
	char *command, *title;
	struct view *view; /* NULL once it is far behind: the command then gives it again */
	uint64_t cursor;
	bool is_replayable;
};

enum prompt_kind {
	PROMPT_NONE,
	PROMPT_COMMAND,
	PROMPT_GO,
	PROMPT_SEARCH,
	PROMPT_FILTER,
	PROMPT_MARK,
	PROMPT_TYPE,
	PROMPT_KINDS
};

struct prompt {
	enum prompt_kind kind;
	struct cw_text text;
	size_t at;
	uint64_t start_line;
	CW_VECTOR(char *) history[PROMPT_KINDS], offers;
	size_t recalled, offer_start, next_offer;
};

struct browser {
	struct cw_session *session;
	struct cw_runtime *runtime;
	struct theme theme;
	struct bindings bindings;
	struct canvas canvas;
	bool uses_mouse, is_zoomed, is_quitting;

	enum pane focus;
	struct area areas[PANE_COUNT]; /* inside the borders; empty for one that is hidden */
	bool is_pinned[PANE_COUNT];
	CW_VECTOR(struct hot_spot {
		struct area area;
		bool is_tab;
		size_t target; /* a pane, or a step of the trail */
	}) hot_spots;

	struct cw_selection selection;
	struct view *tree;
	CW_VECTOR(struct step) trail;
	size_t step;

	struct {
		struct cw_hex bytes;
		uint64_t top, cursor;
		uint64_t marked, marked_length; /* the selection's bytes */
		unsigned group, per_line;
		bool is_stale;
		cw_addresses links;
	} hex;
	struct {
		struct cw_map *drawn;
		struct cw_map_view wanted, asked;
		uint64_t cursor;
		int cells_x, cells_y;
	} map;

	CW_VECTOR(struct task *) tasks;
	struct task *held;		/* a page that came while a prompt was open */
	bool is_interrupted;		/* the browser's own work was cancelled, and is to be started again */
	struct cw_deferral unexplained; /* what drawing could not explain without waiting */
	int wake_up;			/* an eventfd that finished tasks write to */
	struct prompt prompt;
	struct cw_text identity, message, clipboard;
	bool is_complaint;
};

/* state.c */
struct browser *browser_create(struct cw_session *session, const struct browser_options *options,
			       struct cw_error *error);
void browser_destroy(struct browser *browser);
/* The inspector's view, and that of the focused pane; each NULL if there is none yet. */
struct view *browser_page(const struct browser *browser);
struct view *browser_list(const struct browser *browser);
void browser_say(struct browser *browser, bool is_complaint, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* The focused pane writes the selection, and the others follow it. */
void browser_select(struct browser *browser, struct cw_selection selection);
void browser_select_cursor(struct browser *browser);
/* Unless a file is being written: then it says so, once. */
void browser_quit(struct browser *browser);
/* Does a little of what needs no thread. True if there is more. */
bool browser_work(struct browser *browser);

/* settings.c */
bool browser_load_settings(struct browser *browser, const struct browser_options *options, struct cw_error *error);
bool browser_set_theme(struct browser *browser, const char *name, struct cw_error *error);

/* tasks.c */
void tasks_start(struct browser *browser, struct task wanted, const char *command);
/* Takes in finished work, waiting up to that long for the work that the user is waiting on. */
void tasks_collect(struct browser *browser, int milliseconds);
/* Drops the results to come of that kind, and cancels what would leave nothing else behind. */
void tasks_supersede(struct browser *browser, enum task_kind kind);
/* Starts whatever work the panes still lack, and ends that for pages which were left. */
void tasks_resume(struct browser *browser);
/* Loads what `unexplained` needs. */
void tasks_explain(struct browser *browser);
/* Cancels what the user is waiting on; if there is none, everything. */
void tasks_interrupt(struct browser *browser);
void tasks_cancel(struct browser *browser);
/* Waits until all have ended. */
void tasks_finish(struct browser *browser);

/* trail.c */
void trail_open(struct browser *browser, const char *command, ...) __attribute__((format(printf, 2, 3)));
void trail_push(struct browser *browser, struct cw_page *page, bool is_replayable, enum pane focus);
void trail_go(struct browser *browser, size_t step);
void trail_save(struct browser *browser, const char *path, bool may_replace);

/* actions.c, prompt.c, help.c and screen.c */
void browser_press(struct browser *browser, struct press press);
void prompt_open(struct browser *browser, enum prompt_kind kind);
void prompt_press(struct browser *browser, int key);
void prompt_draw(struct browser *browser, int y);
void prompt_deinit(struct prompt *prompt);
void help_open(struct browser *browser);
void help_open_warnings(struct browser *browser);
void help_draw_hints(struct browser *browser, int y);
void browser_draw(struct browser *browser, int width, int height);

/* hex_pane.c and map_pane.c. A move is an action such as DO_UP, DO_PAGE_DOWN or DO_LAST. */
void hex_draw(struct browser *browser, struct area area);
void hex_move(struct browser *browser, enum action move);
void hex_click(struct browser *browser, int x, int y);
/* Where the word under the cursor points, or 0. */
uint64_t hex_target(struct browser *browser);
void map_draw(struct browser *browser, struct area area);
void map_move(struct browser *browser, enum action move);
void map_click(struct browser *browser, int x, int y);
void map_follow(struct browser *browser);
void map_zoom(struct browser *browser, int steps);

#endif

/* The pages that led to this one, and the opening of new ones. */
#ifndef TUI_BROWSER_TRAIL_H
#define TUI_BROWSER_TRAIL_H

#include "browser/pane.h"

struct step {
	char *command, *title;
	struct view *view; /* NULL once it is far behind: the command then gives it again */
	uint64_t cursor;   /* where it was by then */
	bool is_replayable;
};

struct trail {
	CW_VECTOR(struct step) steps;
	size_t current;
};

void trail_deinit(struct trail *trail);

/* Each is NULL if there is none yet. */
const struct step *trail_step(const struct trail *trail);
struct view *trail_view(const struct trail *trail);
struct view *trail_find_view(const struct trail *trail, uint64_t serial);

/* Starts a command, whose page will be the next step. It takes the place of any that is still awaited. */
void trail_open(struct browser *browser, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Takes over a page that was made without running its command. */
void trail_add(struct browser *browser, struct cw_page *page);
/* Takes over a page that no command can give again, such as the help. */
void trail_show(struct browser *browser, struct cw_page *page);
void trail_go(struct browser *browser, size_t step);

/* True, once for each, if a page that was asked for is still writing its file. */
bool trail_warn_of_unfinished_file(struct browser *browser);
void trail_save(struct browser *browser, const char *path, bool may_replace);

#endif

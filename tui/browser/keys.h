/* Keys, and the one table of what they do. Help, hints and the user's bindings are all made from it. */
#ifndef TUI_BROWSER_KEYS_H
#define TUI_BROWSER_KEYS_H

#include "base/table.h"
#include "base/text.h"

#define PRESS_CONTROL(capital) ((capital) - '@')

/* A key is a code point, or one of these. */
enum {
	PRESS_CANCEL = PRESS_CONTROL('C'),
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 27,
	PRESS_BACKSPACE = 127,
	PRESS_UP = 0x200000,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_DELETE,
	PRESS_CLICK,
	PRESS_DOUBLE_CLICK,
	PRESS_WHEEL_UP,
	PRESS_WHEEL_DOWN,
	PRESS_DRAG,   /* the mouse has moved with its button down, or let go */
	PRESS_REDRAW, /* the terminal was resized, or sent what the browser has no use for */
};

struct press {
	int key;
	int x, y; /* of the mouse */
};

enum action {
	DO_FOLLOW,
	DO_BACK,
	DO_FORWARD,
	DO_UP,
	DO_DOWN,
	DO_LEFT,
	DO_RIGHT,
	DO_FOLD,
	DO_PAGE_UP,
	DO_PAGE_DOWN,
	DO_FIRST,
	DO_LAST,
	DO_GO,
	DO_COMMAND,
	DO_SEARCH,
	DO_NEXT,
	DO_PREVIOUS,
	DO_FILTER,
	DO_SORT,
	DO_SCROLL_LEFT,
	DO_SCROLL_RIGHT,
	DO_FULL_ROW,
	DO_OTHER_VIEW,
	DO_REFERRERS,
	DO_PATH,
	DO_RETAINED,
	DO_WHATIS,
	DO_AS_TYPE,
	DO_SUMMARY,
	DO_THREADS,
	DO_HISTOGRAM,
	DO_DOMINATORS,
	DO_CHART,
	DO_MAP,
	DO_WARNINGS,
	DO_NEXT_PANE,
	DO_PREVIOUS_PANE,
	DO_ZOOM,
	DO_GROW,
	DO_SHRINK,
	DO_HIDE,
	DO_PREVIEW,
	DO_PIN,
	DO_CLOSER,
	DO_FURTHER,
	DO_OVERLAY,
	DO_PREVIOUS_OVERLAY,
	DO_GROUP,
	DO_MARK,
	DO_MARKS,
	DO_COPY,
	DO_COPY_COMMAND,
	DO_EXPORT,
	DO_HELP,
	DO_CLOSE,
	DO_CANCEL,
	DO_QUIT,
	ACTION_COUNT,
};

static inline bool move_is_backward(enum action move)
{
	return move == DO_UP || move == DO_LEFT || move == DO_PAGE_UP || move == DO_FIRST;
}

enum pane { PANE_TREE, PANE_INSPECTOR, PANE_PREVIEW, PANE_MAP, PANE_HEX, PANE_COUNT };

struct browser;
struct action_entry {
	void (*run)(struct browser *browser, enum action action);
	const char *name, *keys, *help;
	unsigned panes; /* a bit for each in which it acts; 0 for all */
};
extern const struct action_entry actions[ACTION_COUNT]; /* in actions.c */
bool action_works_in(enum action action, enum pane pane);

enum { MOST_KEYS = 4 };
struct bindings {
	int keys[ACTION_COUNT][MOST_KEYS];
};

void bindings_reset(struct bindings *bindings);
/* `keys` is names such as "j Down Ctrl-N". They leave any other action. False if a name is unknown. */
bool bindings_set(struct bindings *bindings, const char *action, const char *keys);
/* ACTION_COUNT if the key does nothing. */
enum action bindings_find(const struct bindings *bindings, int key);
/* 0 if there is none. */
int key_named(const char *name);
void key_spell(int key, struct cw_text *text);

#endif

#include "browser/keys.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

enum { LISTS = 1 << PANE_TREE | 1 << PANE_INSPECTOR, MAP = 1 << PANE_MAP, HEX = 1 << PANE_HEX };

const struct action_entry actions[ACTION_COUNT] = {
	[DO_FOLLOW] = {"follow", "Enter", "Follow the selected link; 1 to 9 follow a numbered one"},
	[DO_BACK] = {"back", "[ Backspace", "Go back"},
	[DO_FORWARD] = {"forward", "]", "Go forward"},
	[DO_UP] = {"up", "Up k", "Move up"},
	[DO_DOWN] = {"down", "Down j", "Move down"},
	[DO_LEFT] = {"left", "Left h", "Fold, or move left"},
	[DO_RIGHT] = {"right", "Right l", "Unfold in place, or move right"},
	[DO_FOLD] = {"fold", "Space", "Fold or unfold", LISTS},
	[DO_PAGE_UP] = {"page-up", "PgUp Ctrl-B", "Move a screen up"},
	[DO_PAGE_DOWN] = {"page-down", "PgDn Ctrl-F", "Move a screen down"},
	[DO_FIRST] = {"first", "g Home", "Move to the start"},
	[DO_LAST] = {"last", "G End", "Move to the end"},
	[DO_GO] = {"go", "@", "Go to an address, class, thread, symbol or expression"},
	[DO_COMMAND] = {"command", ":", "Type a command; Tab completes, and Up recalls"},
	[DO_SEARCH] = {"search", "/", "Search this pane; :find searches the dump", LISTS},
	[DO_NEXT] = {"next", "n", "Find the next match", LISTS},
	[DO_PREVIOUS] = {"previous", "N", "Find the previous match", LISTS},
	[DO_FILTER] = {"filter", "\\", "Show only the rows that match", LISTS},
	[DO_SORT] = {"sort", "s", "Sort by the next column", LISTS},
	[DO_OTHER_VIEW] = {"view", "v", "Switch view: raw fields, native frames, grouping", LISTS},
	[DO_REFERRERS] = {"referrers", "x", "Show who points to the selection"},
	[DO_PATH] = {"path", "r", "Show why it is alive: a path from a root"},
	[DO_RETAINED] = {"retained", "d", "Show what it retains"},
	[DO_WHATIS] = {"whatis", "i", "Show what holds the selected byte"},
	[DO_AS_TYPE] = {"type", "t", "Read the selected address as a type"},
	[DO_SUMMARY] = {"summary", "S", "Open the summary"},
	[DO_THREADS] = {"threads", "T", "Open the threads"},
	[DO_HISTOGRAM] = {"histogram", "H", "Open the histogram"},
	[DO_DOMINATORS] = {"dominators", "D", "Open the dominator tree"},
	[DO_WARNINGS] = {"warnings", "!", "List this page's warnings"},
	[DO_NEXT_PANE] = {"next-pane", "Tab", "Move to the next pane"},
	[DO_PREVIOUS_PANE] = {"previous-pane", "Shift-Tab", "Move to the previous pane"},
	[DO_ZOOM] = {"zoom", "z", "Give the pane the whole screen, or take it back"},
	[DO_PIN] = {"pin", "p", "Stop the pane following the selection", 1 << PANE_TREE | MAP | HEX},
	[DO_CLOSER] = {"closer", "+ =", "Zoom the map in"},
	[DO_FURTHER] = {"further", "-", "Zoom the map out"},
	[DO_OVERLAY] = {"overlay", "o", "Show the map's next overlay"},
	[DO_GROUP] = {"group", "w", "Group the hex pane by 1, 2, 4 or 8 bytes"},
	[DO_MARK] = {"mark", "m", "Mark this place"},
	[DO_MARKS] = {"marks", "'", "List the marks"},
	[DO_COPY] = {"copy", "y", "Copy the selected value"},
	[DO_COPY_COMMAND] = {"copy-command", "Y", "Copy the page's command"},
	[DO_HELP] = {"help", "?", "Show this help"},
	[DO_CLOSE] = {"close", "Esc", "Close the prompt, filter or help"},
	[DO_CANCEL] = {"cancel", "Ctrl-C", "Cancel long work"},
	[DO_QUIT] = {"quit", "q", "Quit"},
};

static const struct {
	const char *name;
	int key;
} names[] = {{"Enter", PRESS_ENTER},	{"Tab", PRESS_TAB},	{"Shift-Tab", PRESS_BACK_TAB},
	     {"Esc", PRESS_ESCAPE},	{"Space", ' '},		{"Backspace", PRESS_BACKSPACE},
	     {"Delete", PRESS_DELETE},	{"Up", PRESS_UP},	{"Down", PRESS_DOWN},
	     {"Left", PRESS_LEFT},	{"Right", PRESS_RIGHT}, {"PgUp", PRESS_PAGE_UP},
	     {"PgDn", PRESS_PAGE_DOWN}, {"Home", PRESS_HOME},	{"End", PRESS_END}};

int key_named(const char *name)
{
	for (size_t i = 0; i < CW_COUNT(names); i++)
		if (strcasecmp(names[i].name, name) == 0)
			return names[i].key;
	if (strncasecmp(name, "Ctrl-", 5) == 0 && isalpha((uint8_t)name[5]) && !name[6])
		return toupper((uint8_t)name[5]) - '@';
	return name[0] > 0 && !name[1] ? name[0] : 0;
}

void key_spell(int key, struct cw_text *text)
{
	for (size_t i = 0; i < CW_COUNT(names); i++) {
		if (names[i].key == key) {
			cw_text_add(text, names[i].name);
			return;
		}
	}
	cw_text_printf(text, key < ' ' ? "Ctrl-%c" : "%c", key < ' ' ? key + '@' : key);
}

bool bindings_set(struct bindings *bindings, const char *action, const char *keys)
{
	size_t place = 0, count = 0;
	int chosen[MOST_KEYS] = {0};
	while (place < ACTION_COUNT && strcasecmp(actions[place].name, action) != 0)
		place++;
	char *copy = cw_copy(keys), *rest;
	bool is_sound = place < ACTION_COUNT;
	for (char *name = strtok_r(copy, " \t", &rest); name && is_sound; name = strtok_r(NULL, " \t", &rest))
		is_sound = count < MOST_KEYS && (chosen[count++] = key_named(name));
	free(copy);
	if (!is_sound)
		return false;
	for (size_t other = 0; other < (size_t)ACTION_COUNT * MOST_KEYS; other++)
		for (size_t i = 0; i < count; i++)
			if (bindings->keys[other / MOST_KEYS][other % MOST_KEYS] == chosen[i])
				bindings->keys[other / MOST_KEYS][other % MOST_KEYS] = 0;
	memcpy(bindings->keys[place], chosen, sizeof chosen);
	return true;
}

void bindings_reset(struct bindings *bindings)
{
	*bindings = (struct bindings){0};
	for (size_t i = 0; i < ACTION_COUNT; i++)
		bindings_set(bindings, actions[i].name, actions[i].keys);
}

enum action bindings_find(const struct bindings *bindings, int key)
{
	size_t place = 0;
	while (place < (size_t)ACTION_COUNT * MOST_KEYS &&
	       (!key || bindings->keys[place / MOST_KEYS][place % MOST_KEYS] != key))
		place++;
	return place / MOST_KEYS;
}

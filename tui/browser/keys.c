#include "browser/keys.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/scope.h"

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
		return PRESS_CONTROL(toupper((uint8_t)name[5]));

	bool is_one_ascii_character = name[0] > 0 && !name[1];
	return is_one_ascii_character ? name[0] : 0;
}

void key_spell(int key, struct cw_text *text)
{
	for (size_t i = 0; i < CW_COUNT(names); i++) {
		if (names[i].key == key) {
			cw_text_add(text, names[i].name);
			return;
		}
	}

	if (key < ' ')
		cw_text_printf(text, "Ctrl-%c", key + '@');
	else
		cw_text_printf(text, "%c", key);
}

static bool parse_keys(const char *text, int keys[MOST_KEYS])
{
	CW_SCOPED_MEMORY char *copy = cw_copy(text);
	size_t count = 0;
	for (char *rest, *name = strtok_r(copy, " \t", &rest); name; name = strtok_r(NULL, " \t", &rest)) {
		int key = key_named(name);
		if (!key || count == MOST_KEYS)
			return false;
		keys[count++] = key;
	}
	return true;
}

static void unbind(struct bindings *bindings, int key)
{
	for (enum action action = 0; action < ACTION_COUNT; action++)
		for (size_t i = 0; i < MOST_KEYS; i++)
			if (bindings->keys[action][i] == key)
				bindings->keys[action][i] = 0;
}

bool bindings_set(struct bindings *bindings, const char *action, const char *keys)
{
	enum action named = 0;
	while (named < ACTION_COUNT && strcasecmp(actions[named].name, action) != 0)
		named++;
	int chosen[MOST_KEYS] = {0};
	if (named == ACTION_COUNT || !parse_keys(keys, chosen))
		return false;

	for (size_t i = 0; i < MOST_KEYS && chosen[i]; i++)
		unbind(bindings, chosen[i]);
	memcpy(bindings->keys[named], chosen, sizeof chosen);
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
	for (enum action action = 0; key && action < ACTION_COUNT; action++)
		for (size_t i = 0; i < MOST_KEYS; i++)
			if (bindings->keys[action][i] == key)
				return action;
	return ACTION_COUNT;
}

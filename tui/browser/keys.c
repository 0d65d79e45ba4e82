#include "browser/keys.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"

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

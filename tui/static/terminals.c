/* Descriptions of the usual terminals, for a machine with no terminal database or one that lacks the user's. */
#include <curses.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "wrap.h"

WRAP(newterm);

/* The first serves for any unknown type, since today's emulators all follow xterm. */
static const struct terminal {
	const char *type, *description;
} terminals[] = {
#include "built_in_terminals.h"
};

static const struct terminal *closest_to(const char *type)
{
	for (size_t i = 0; type && i < CW_COUNT(terminals); i++)
		if (strcmp(terminals[i].type, type) == 0)
			return &terminals[i];
	return terminals;
}

SCREEN *our_newterm(const char *type, FILE *output, FILE *input)
{
	SCREEN *screen = real_newterm(type, output, input);
	if (screen)
		return screen;

	const struct terminal *terminal = closest_to(type ? type : getenv("TERM"));
	setenv("TERMINFO", terminal->description, true);
	return real_newterm(terminal->type, output, input);
}

/*
 * keys CORE WIDTHxHEIGHT SCRIPT [ascii]: feeds a key script through the browser's own dispatcher, waits for all work
 * after each key, and prints the screen. <Enter> and the like name keys; <Roles> adds a letter for each cell's role;
 * <Random N SEED> presses N keys at changing sizes without waiting. From <Hurry> to <Wait>, no finished work is taken
 * in, so that the keys meet it as if it were slow. <Show> prints the screen so far, and <Size W H> changes its size.
 * <Click X Y> and <Drag X Y> use the mouse. <Theme> prints the looks of all roles.
 */
#include <locale.h>

#include "base/scope.h"
#include "browser/input.h"
#include "browser/screen.h"
#include "browser/state.h"
#include "support/random.h"

static int width, height;

static void settle(struct browser *browser)
{
	do {
		tasks_finish(&browser->tasks);
		while (browser_work(browser))
			continue;
		screen_draw(browser, width, height);
	} while (browser->tasks.running.count);
}

static int random_key(const struct browser *browser, uint64_t kind, uint64_t choice)
{
	if (kind < 4)
		return PRESS_ENTER;
	if (kind < 6)
		return '1' + (int)(choice % 9);
	if (kind < 8)
		return PRESS_CLICK + (int)(choice % 4);
	return browser->settings.bindings.keys[choice % DO_QUIT][0];
}

static void press_at_random(struct browser *browser, uint64_t count, uint64_t seed)
{
	static const char *const typed[] = {"Zoo$Order", "Zoo.samples",	       "threads", "hex 0",
					    "slots hot", "romclass Zoo",       "roots",	  "objects",
					    "vm",	 "0xfffffffffffffff8", "é日"};
	while (count--) {
		uint64_t kind = random_next(&seed) % 20, choice = random_next(&seed);
		struct press press = {random_key(browser, kind, choice), (int)(random_next(&seed) % (width + 1)),
				      (int)(random_next(&seed) % (height + 1))};
		if (kind == 19) {
			width = 1 + (int)(choice % 220);
			height = 1 + (int)(choice / 220 % 70);
		}
		if (prompt_is_open(&browser->prompt) && choice % 2) {
			struct line_editor *editor = &browser->prompt.editor;
			line_editor_replace(editor, editor->text.length, editor->text.length,
					    typed[choice / 2 % CW_COUNT(typed)]);
			press.key = choice % 3 ? PRESS_ENTER : PRESS_TAB;
		}
		input_press(browser, press);
		browser->is_quitting = false;
		browser_work(browser);
		tasks_collect(&browser->tasks, 20);
		screen_draw(browser, width, height);
	}
	width = 80;
	height = 24;
	tasks_cancel(&browser->tasks);
}

static void print_line(const struct glyph *glyphs, int count)
{
	CW_SCOPED(cw_text_deinit) struct cw_text line = {0};
	for (const struct glyph *glyph = glyphs; glyph < glyphs + count; glyph++) {
		if (glyph->character)
			cw_text_add_character(&line, glyph->character);
		if (glyph->accent)
			cw_text_add_character(&line, glyph->accent);
	}

	while (line.length && line.bytes[line.length - 1] == ' ')
		cw_text_truncate(&line, line.length - 1);
	puts(cw_text_string(&line));
}

static void print_screen(const struct canvas *canvas, bool with_roles)
{
	for (int y = 0; y < canvas->height; y++)
		print_line(&canvas->glyphs[y * canvas->width], canvas->width);

	for (int i = 0; with_roles && i < canvas->width * canvas->height; i++) {
		const struct glyph *glyph = &canvas->glyphs[i];
		putchar('0' + (glyph->highlight ? glyph->highlight : glyph->role));
		if ((i + 1) % canvas->width == 0)
			putchar('\n');
	}
}

/* False if the name is none of those that take two numbers. */
static bool use_place(struct browser *browser, const char *name)
{
	char *rest = strchr(name, ' ');
	if (!rest)
		return false;
	int x = (int)strtol(rest, &rest, 10);
	int y = (int)strtol(rest, NULL, 10);

	if (cw_starts_with(name, "Size ")) {
		width = x;
		height = y;
	} else if (cw_starts_with(name, "Click ") || cw_starts_with(name, "Drag ")) {
		input_press(browser, (struct press){*name == 'C' ? PRESS_CLICK : PRESS_DRAG, x, y});
	} else {
		return false;
	}
	return true;
}

static void print_theme(const struct theme *theme)
{
	for (unsigned role = 0; role < ROLE_COUNT; role++) {
		printf("%s =", role_name(role));
		for (const struct look *look = theme->looks[role]; look < theme->looks[role] + PALETTE_COUNT; look++)
			printf(" %d on %d with %u;", look->foreground, look->background, look->attributes);
		putchar('\n');
	}
}

int main(int count, char **arguments)
{
	struct cw_error error = {CW_USAGE, "usage: keys CORE WIDTHxHEIGHT SCRIPT [ascii]"};
	setlocale(LC_CTYPE, "C.UTF-8");
	struct cw_session *session = count > 3 ? cw_open(arguments[1], NULL, &error) : NULL;
	struct browser *browser =
		session ? browser_create(session, &(struct browser_options){.ascii = count > 4}, &error) : NULL;
	if (!browser) {
		fprintf(stderr, "%s\n", error.message);
		return 1;
	}
	char *rest;
	width = (int)strtol(arguments[2], &rest, 10);
	height = (int)strtol(rest + 1, NULL, 10);
	bool hurries = cw_starts_with(arguments[3], "<Hurry>");
	for (char *script = arguments[3];;) {
		if (hurries)
			screen_draw(browser, width, height);
		else
			settle(browser);
		if (!script || !*script)
			break;
		char *name = *script == '<' ? (script++, strsep(&script, ">")) : NULL;
		uint64_t presses =
			name && cw_starts_with(name, "Random ") ? strtoull(name + strlen("Random "), &rest, 10) : 0;
		if (presses)
			press_at_random(browser, presses, strtoull(rest, NULL, 10));
		else if (name && (strcmp(name, "Hurry") == 0 || strcmp(name, "Wait") == 0))
			hurries = *name == 'H';
		else if (name && strcmp(name, "Roles") == 0)
			print_screen(&browser->canvas, true);
		else if (name && strcmp(name, "Show") == 0)
			print_screen(&browser->canvas, false);
		else if (name && strcmp(name, "Theme") == 0)
			print_theme(&browser->settings.theme);
		else if (!name || !use_place(browser, name))
			input_press(browser, (struct press){name ? key_named(name) : *script++});
	}
	print_screen(&browser->canvas, false);
	browser_destroy(browser);
	cw_close(session);
	return 0;
}

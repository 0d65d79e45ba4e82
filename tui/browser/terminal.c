#include "browser/terminal.h"

#include <curses.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"

#include "browser/colours.h"

static SCREEN *screen;
static struct termios modes;
/* What curses has been given. Giving it a row again is about half the cost of a key press. */
static struct {
	struct canvas canvas;
	struct theme theme;
} shown;
/* Made beforehand, since a signal handler may not call curses. */
static char farewell[256];
static const int fatal_signals[] = {SIGHUP, SIGINT,  SIGQUIT, SIGILL,  SIGABRT,
				    SIGFPE, SIGSEGV, SIGPIPE, SIGTERM, SIGXCPU};

static void restore(void)
{
	if (*farewell && write(STDOUT_FILENO, farewell, strlen(farewell)) >= 0)
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	*farewell = '\0';
}

static void die_of(int number)
{
	restore();
	signal(number, SIG_DFL);
	raise(number);
}

static void prepare_farewell(void)
{
	static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
	static const char mouse_off[] = "\033[?1006;1000l";

	strcpy(farewell, mouse_off);
	for (size_t i = 0; i < CW_COUNT(capabilities); i++) {
		const char *sequence = tigetstr(capabilities[i]);
		if (sequence && strlen(farewell) + strlen(sequence) < sizeof farewell)
			memcpy(farewell + strlen(farewell), sequence, strlen(sequence) + 1);
	}

	for (size_t i = 0; i < CW_COUNT(fatal_signals); i++)
		signal(fatal_signals[i], die_of);
	atexit(restore);
}

bool terminal_start(bool uses_mouse, struct cw_error *error)
{
	enum { ESCAPE_DELAY = 25 };
	tcgetattr(STDIN_FILENO, &modes);
	screen = newterm(NULL, stdout, stdin);
	if (!screen || !tigetstr("cup")) {
		if (screen)
			endwin();
		return cw_error_set(error, CW_FAILED,
				    "the terminal type \"%s\" cannot show the browser: set TERM, or give a command",
				    cw_or_empty(getenv("TERM")));
	}
	prepare_farewell();

	raw();
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	if (!getenv("ESCDELAY"))
		set_escdelay(ESCAPE_DELAY);

	if (has_colors()) {
		start_color();
		use_default_colors();
	}

	mouseinterval(0);
	if (uses_mouse)
		mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
	return true;
}

void terminal_stop(void)
{
	*farewell = '\0';
	endwin();
	delscreen(screen);
	canvas_deinit(&shown.canvas);
	shown.canvas = (struct canvas){0};
}

void terminal_size(int *width, int *height)
{
	getmaxyx(stdscr, *height, *width);
}

bool terminal_has_few_colours(void)
{
	/* Half blocks can take a pair for any two shades. Past 256 colours, the numbers are no palette but RGB. */
	enum { PAIRS_FOR_SHADES = 4096 };
	return !has_colors() || COLORS != 256 || COLOR_PAIRS < PAIRS_FOR_SHADES;
}

static int colour_of(const struct theme *theme, struct paint paint)
{
	struct look look = theme->looks[paint.role][PALETTE_256];
	int colour = look.background != DEFAULT_COLOUR ? look.background : look.foreground;
	return colour_faded(colour, paint.fade, theme->is_for_light_background);
}

static struct look painted_look(const struct theme *theme, const struct glyph *glyph)
{
	struct look look = {colour_of(theme, (struct paint){glyph->role, glyph->fade}), DEFAULT_COLOUR};
	if (glyph->paper.role)
		look.background = colour_of(theme, glyph->paper);
	if (glyph->role == CW_ROLE_PLAIN && look.background != DEFAULT_COLOUR)
		look.foreground = colour_for_text_on(look.background);
	return look;
}

static bool look_alike(const struct glyph *one, const struct glyph *other)
{
	return one->role == other->role && one->highlight == other->highlight && one->fade == other->fade &&
	       one->is_painted == other->is_painted && one->paper.role == other->paper.role &&
	       one->paper.fade == other->paper.fade;
}

static struct look look_of(const struct theme *theme, const struct glyph *glyph)
{
	enum palette palette = COLORS < 256 ? PALETTE_8 : PALETTE_256;
	struct look look = glyph->is_painted ? painted_look(theme, glyph) : theme->looks[glyph->role][palette];
	if (!glyph->highlight)
		return look;

	/* Reversed, the text's own colours would make a patchwork of the highlight. */
	struct look over = theme->looks[glyph->highlight][palette];
	if (over.foreground != DEFAULT_COLOUR || over.attributes & REVERSE)
		look.foreground = over.foreground;
	look.background = over.background;
	look.attributes |= over.attributes;
	return look;
}

static void use_look(struct look look)
{
	static const attr_t attributes[] = {A_BOLD, A_DIM, A_ITALIC, A_UNDERLINE, A_REVERSE};
	attr_t chosen = 0;
	for (size_t i = 0; i < CW_COUNT(attributes); i++)
		if (look.attributes & 1U << i)
			chosen |= attributes[i];

	int foreground = look.foreground < COLORS ? look.foreground : DEFAULT_COLOUR;
	int background = look.background < COLORS ? look.background : DEFAULT_COLOUR;
	bool is_coloured = has_colors() && (foreground != DEFAULT_COLOUR || background != DEFAULT_COLOUR);
	int pair = is_coloured ? alloc_pair(foreground, background) : 0;
	attr_set(chosen, (short)CW_MAX(pair, 0), NULL);
}

static bool has_changed(const struct canvas *canvas, int y)
{
	for (int i = y * canvas->width; i < (y + 1) * canvas->width; i++) {
		const struct glyph *now = &canvas->glyphs[i], *before = &shown.canvas.glyphs[i];
		if (now->character != before->character || now->accent != before->accent || !look_alike(now, before))
			return true;
	}
	return false;
}

static void show_row(const struct canvas *canvas, const struct theme *theme, int y)
{
	const struct glyph *last = NULL;
	for (int x = 0; x < canvas->width; x++) {
		const struct glyph *glyph = &canvas->glyphs[y * canvas->width + x];
		shown.canvas.glyphs[y * canvas->width + x] = *glyph;
		if (!glyph->character)
			continue;

		if (!last || !look_alike(last, glyph))
			use_look(look_of(theme, glyph));
		last = glyph;
		mvaddnwstr(y, x, ((wchar_t[]){glyph->character, glyph->accent, 0}), glyph->accent ? 2 : 1);
	}
}

void terminal_show(const struct canvas *canvas, const struct theme *theme)
{
	bool is_all_new = shown.canvas.width != canvas->width || shown.canvas.height != canvas->height ||
			  memcmp(shown.theme.looks, theme->looks, sizeof theme->looks) != 0;
	if (is_all_new) {
		canvas_reset(&shown.canvas, canvas->width, canvas->height);
		shown.theme = *theme;
	}
	for (int y = 0; y < canvas->height; y++)
		if (is_all_new || has_changed(canvas, y))
			show_row(canvas, theme, y);

	curs_set(canvas->cursor_x >= 0);
	move(CW_MAX(canvas->cursor_y, 0), CW_MAX(canvas->cursor_x, 0));
	refresh();
}

int64_t terminal_milliseconds(void)
{
	return (int64_t)(cw_nanoseconds_now() / 1000000);
}

static bool completes_double_click(const MEVENT *click)
{
	enum { DOUBLE_CLICK_MILLISECONDS = 400 };
	static MEVENT last;
	static int64_t last_time;

	int64_t time = terminal_milliseconds();
	bool is_double = time - last_time < DOUBLE_CLICK_MILLISECONDS && click->x == last.x && click->y == last.y;

	last = *click;
	last_time = is_double ? 0 : time;
	return is_double;
}

/* The rest of a drag that came in one packet with its start. */
static struct press after_click;

static struct press read_mouse(void)
{
	/* A press and its release that come in one packet are one key, and the release is handed out first. */
	MEVENT event = {0};
	struct press drag = {PRESS_REDRAW};
	while (!(event.bstate & (BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED))) {
		if (getmouse(&event) != OK)
			return drag;
		if (drag.key != PRESS_DRAG)
			drag = (struct press){PRESS_DRAG, event.x, event.y};
	}
	after_click = drag;

	struct press press = {.x = event.x, .y = event.y};
	if (event.bstate & BUTTON1_PRESSED)
		press.key = completes_double_click(&event) ? PRESS_DOUBLE_CLICK : PRESS_CLICK;
	else
		press.key = event.bstate & BUTTON4_PRESSED ? PRESS_WHEEL_UP : PRESS_WHEEL_DOWN;
	return press;
}

static int key_of_function(int code)
{
	static const struct {
		int code, key;
	} keys[] = {{KEY_UP, PRESS_UP},
		    {KEY_DOWN, PRESS_DOWN},
		    {KEY_LEFT, PRESS_LEFT},
		    {KEY_RIGHT, PRESS_RIGHT},
		    {KEY_PPAGE, PRESS_PAGE_UP},
		    {KEY_NPAGE, PRESS_PAGE_DOWN},
		    {KEY_HOME, PRESS_HOME},
		    {KEY_END, PRESS_END},
		    {KEY_BTAB, PRESS_BACK_TAB},
		    {KEY_DC, PRESS_DELETE},
		    {KEY_BACKSPACE, PRESS_BACKSPACE},
		    {KEY_ENTER, PRESS_ENTER}};

	for (size_t i = 0; i < CW_COUNT(keys); i++)
		if (keys[i].code == code)
			return keys[i].key;
	return PRESS_REDRAW;
}

/* In raw mode, the keys that are about the terminal itself are left to the program. */
static int take_character(int character)
{
	switch (character) {
	case PRESS_CONTROL('Z'):
		raise(SIGTSTP);
		return PRESS_REDRAW;
	case PRESS_CONTROL('L'):
		clearok(stdscr, true);
		return PRESS_REDRAW;
	case '\r':
		return PRESS_ENTER;
	case '\b':
		return PRESS_BACKSPACE;
	default:
		return character;
	}
}

bool terminal_read(struct press *press)
{
	*press = after_click;
	after_click.key = 0;
	if (press->key == PRESS_DRAG)
		return true;

	wint_t code;
	int kind = get_wch(&code);
	if (kind == ERR)
		return false;

	/* Even if the size is the same again by now, curses has lost what did not fit meanwhile. */
	if (kind == KEY_CODE_YES && code == KEY_RESIZE)
		shown.canvas.width = 0;

	if (kind != KEY_CODE_YES)
		*press = (struct press){take_character((int)code)};
	else if (code == KEY_MOUSE)
		*press = read_mouse();
	else
		*press = (struct press){key_of_function((int)code)};
	return true;
}

void terminal_copy(const char *text)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	fputs("\033]52;c;", stdout);
	for (size_t at = 0, length = strlen(text); at < length; at += 3) {
		uint32_t bits = 0;
		for (size_t i = 0; i < 3; i++)
			bits = bits << 8 | (at + i < length ? (uint8_t)text[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			putchar(at + i <= length ? digits[bits >> (18 - 6 * i) & 63] : '=');
	}
	fputs("\a", stdout);
	fflush(stdout);
}

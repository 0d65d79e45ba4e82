#include "browser/terminal.h"

#include <curses.h>
#include <signal.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

static SCREEN *screen;
static struct termios modes;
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
	strcpy(farewell, "\033[?1006;1000l");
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
}

void terminal_size(int *width, int *height)
{
	getmaxyx(stdscr, *height, *width);
}

static void use_look(const struct theme *theme, const struct glyph *glyph)
{
	static const attr_t attributes[] = {A_BOLD, A_DIM, A_ITALIC, A_UNDERLINE, A_REVERSE};
	struct look look = theme->looks[glyph->role][COLORS < 256], over = theme->looks[glyph->highlight][COLORS < 256];
	if (glyph->highlight) {
		look.foreground = over.foreground == DEFAULT_COLOUR && !(over.attributes & REVERSE) ? look.foreground
												    : over.foreground;
		look.background = over.background;
		look.attributes |= over.attributes;
	}
	attr_t chosen = 0;
	for (size_t i = 0; i < CW_COUNT(attributes); i++)
		chosen |= look.attributes >> i & 1 ? attributes[i] : 0;
	int foreground = look.foreground < COLORS ? look.foreground : DEFAULT_COLOUR,
	    background = look.background < COLORS ? look.background : DEFAULT_COLOUR;
	int pair = has_colors() && (foreground >= 0 || background >= 0) ? CW_MAX(alloc_pair(foreground, background), 0)
									: 0;
	attr_set(chosen, (short)pair, NULL);
}

void terminal_show(const struct canvas *canvas, const struct theme *theme)
{
	const struct glyph *last = NULL;
	for (int i = 0; i < canvas->width * canvas->height; i++) {
		const struct glyph *glyph = &canvas->glyphs[i];
		if (!glyph->character)
			continue;
		if (!last || last->role != glyph->role || last->highlight != glyph->highlight)
			use_look(theme, glyph);
		last = glyph;
		mvaddnwstr(i / canvas->width, i % canvas->width, ((wchar_t[]){glyph->character, glyph->accent, 0}),
			   glyph->accent ? 2 : 1);
	}
	curs_set(canvas->cursor_x >= 0);
	move(CW_MAX(canvas->cursor_y, 0), CW_MAX(canvas->cursor_x, 0));
	refresh();
}

static struct press read_mouse(void)
{
	enum { DOUBLE_CLICK_MILLISECONDS = 400 };
	static MEVENT last;
	static int64_t last_time;
	MEVENT event = {0};
	struct timespec now;
	/* A press and its release that come in one packet are one key, and the release is handed out first. */
	while (!(event.bstate & (BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED)))
		if (getmouse(&event) != OK)
			return (struct press){PRESS_REDRAW};
	if (!(event.bstate & BUTTON1_PRESSED))
		return (struct press){event.bstate & BUTTON4_PRESSED ? PRESS_WHEEL_UP : PRESS_WHEEL_DOWN, event.x,
				      event.y};
	clock_gettime(CLOCK_MONOTONIC, &now);
	int64_t time = now.tv_sec * 1000 + now.tv_nsec / 1000000;
	bool is_double = time - last_time < DOUBLE_CLICK_MILLISECONDS && event.x == last.x && event.y == last.y;
	last = event;
	last_time = is_double ? 0 : time;
	return (struct press){is_double ? PRESS_DOUBLE_CLICK : PRESS_CLICK, event.x, event.y};
}

bool terminal_read(struct press *press)
{
	enum { CTRL_L = 12, CTRL_Z = 26 };
	static const int codes[][2] = {{KEY_UP, PRESS_UP},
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
	wint_t code;
	int kind = get_wch(&code);
	if (kind == ERR)
		return false;
	/* What the browser has no use for only makes it draw again. */
	*press = kind == KEY_CODE_YES && code == KEY_MOUSE ? read_mouse() : (struct press){PRESS_REDRAW};
	for (size_t i = 0; kind == KEY_CODE_YES && i < CW_COUNT(codes); i++)
		if ((int)code == codes[i][0])
			press->key = codes[i][1];
	if (kind == OK && code == CTRL_Z)
		raise(SIGTSTP);
	else if (kind == OK && code == CTRL_L)
		clearok(stdscr, true);
	else if (kind == OK)
		press->key = code == '\r' ? PRESS_ENTER : code == '\b' ? PRESS_BACKSPACE : (int)code;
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

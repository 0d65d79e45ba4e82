/* The loop: draw, wait for a key or for finished work, and act. */
#include <poll.h>
#include <unistd.h>

#include "browser/input.h"
#include "browser/screen.h"
#include "browser/state.h"
#include "browser/terminal.h"

/* Most pages take less than the first, and keys typed ahead then meet the page that they were meant for. */
enum { QUICK_PAGE_MILLISECONDS = 100, PROGRESS_MILLISECONDS = 100, FOR_EVER = -1 };

static void draw(struct browser *browser)
{
	int width, height;
	terminal_size(&width, &height);
	screen_draw(browser, width, height);
}

static void show(struct browser *browser)
{
	draw(browser);
	terminal_show(&browser->canvas, &browser->settings.theme);

	if (browser->clipboard.length)
		terminal_copy(browser->clipboard.bytes);
	cw_text_truncate(&browser->clipboard, 0);
}

/* False if none was waiting. */
static bool take_keys(struct browser *browser)
{
	struct press press;
	bool has_acted = false;
	while (!browser->is_quitting && terminal_read(&press)) {
		size_t were_running = browser->tasks.running.count;
		/* Numbered links and clicks refer to what is drawn, even if it is never shown. */
		if (has_acted && !prompt_is_open(&browser->prompt))
			draw(browser);

		input_press(browser, press);
		browser_work(browser);
		bool has_started_task = browser->tasks.running.count > were_running;
		tasks_collect(&browser->tasks, has_started_task ? QUICK_PAGE_MILLISECONDS : 0);
		has_acted = true;
	}
	return has_acted;
}

static void wait_for_key_or_task(struct browser *browser, int milliseconds)
{
	struct pollfd sources[] = {{STDIN_FILENO, POLLIN}, {browser->tasks.wake_up, POLLIN}};
	poll(sources, CW_COUNT(sources), milliseconds);

	bool has_lost_terminal = sources[0].revents & (POLLHUP | POLLERR | POLLNVAL);
	if (has_lost_terminal)
		browser->is_quitting = true;
}

static void run(struct browser *browser)
{
	tasks_collect(&browser->tasks, QUICK_PAGE_MILLISECONDS);
	while (!browser->is_quitting) {
		bool has_more_work = browser_work(browser);
		show(browser);
		if (take_keys(browser))
			continue;

		int longest_wait = browser->tasks.running.count ? PROGRESS_MILLISECONDS : FOR_EVER;
		wait_for_key_or_task(browser, has_more_work ? 0 : longest_wait);
		tasks_collect(&browser->tasks, 0);
		take_keys(browser);
	}
}

bool browser_run(struct cw_session *session, const struct browser_options *options, struct cw_error *error)
{
	struct browser *browser = browser_create(session, options, error);
	if (!browser)
		return false;

	bool is_started = terminal_start(browser->settings.uses_mouse, error);
	if (is_started) {
		browser->canvas.has_few_colours = terminal_has_few_colours();
		run(browser);
		terminal_stop();

		/* A task may be held up by a slow disk. It has nothing to save, but nothing can be freed beneath it. */
		if (!tasks_end_soon(&browser->tasks))
			_exit(CW_OK);
	}
	browser_destroy(browser);
	return is_started;
}

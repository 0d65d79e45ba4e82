/* The loop: draw, wait for a key or for finished work, and act. */
#include <poll.h>
#include <unistd.h>

#include "browser/state.h"
#include "browser/terminal.h"

/* Most pages take less than the first, and keys typed ahead then meet the page that they were meant for. */
enum { QUICK_PAGE_MILLISECONDS = 100, PROGRESS_MILLISECONDS = 100 };

static void draw(struct browser *browser)
{
	int width, height;
	terminal_size(&width, &height);
	browser_draw(browser, width, height);
}

static bool take_keys(struct browser *browser)
{
	struct press press;
	bool has_acted = false;
	while (!browser->is_quitting && terminal_read(&press)) {
		size_t running = browser->tasks.count;
		/* Numbered links and clicks refer to what is drawn, even if it is never shown. */
		if (has_acted && !browser->prompt.kind)
			draw(browser);
		browser_press(browser, press);
		browser_work(browser);
		tasks_collect(browser, browser->tasks.count > running ? QUICK_PAGE_MILLISECONDS : 0);
		has_acted = true;
	}
	return has_acted;
}

static void run(struct browser *browser)
{
	tasks_collect(browser, QUICK_PAGE_MILLISECONDS);
	while (!browser->is_quitting) {
		bool has_more = browser_work(browser);
		draw(browser);
		terminal_show(&browser->canvas, &browser->theme);
		if (browser->clipboard.length)
			terminal_copy(browser->clipboard.bytes);
		cw_text_truncate(&browser->clipboard, 0);
		if (take_keys(browser))
			continue;
		struct pollfd sources[] = {{STDIN_FILENO, POLLIN}, {browser->wake_up, POLLIN}};
		poll(sources, CW_COUNT(sources), has_more ? 0 : browser->tasks.count ? PROGRESS_MILLISECONDS : -1);
		browser->is_quitting = sources[0].revents & (POLLHUP | POLLERR | POLLNVAL);
		tasks_collect(browser, 0);
		take_keys(browser);
	}
}

bool browser_run(struct cw_session *session, const struct browser_options *options, struct cw_error *error)
{
	struct browser *browser = browser_create(session, options, error);
	if (!browser)
		return false;
	bool is_started = terminal_start(browser->uses_mouse, error);
	if (is_started) {
		run(browser);
		terminal_stop();
	}
	browser->is_quitting = true;
	browser_destroy(browser);
	return is_started;
}

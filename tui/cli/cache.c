#include "cli/cache.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/messages.h"
#include "dump/cache.h"

bool cache_is_meant(const struct options *options)
{
	if (!options->dump || strcmp(options->dump, "cache") != 0)
		return false;

	/* A dump may have that name. */
	struct stat status;
	return stat(options->dump, &status) != 0 || !S_ISREG(status.st_mode);
}

static void add_item(void *page, const struct cw_cache_item *item)
{
	struct cw_row *row = cw_page_add_row(page);
	struct tm parts;
	char used[32];
	strftime(used, sizeof used, "%Y-%m-%d %H:%M", localtime_r(&item->used, &parts));

	cw_row_bytes(row, item->bytes);
	cw_row_text(row, CW_ROLE_PLAIN, used);
	cw_row_text(row, CW_ROLE_NAME, item->source ? item->source : "(unfinished)");
	cw_row_text(row, CW_ROLE_DIM, item->path);
}

enum cw_status cache_run(const struct options *options)
{
	static const struct cw_column columns[] = {{"bytes"}, {"used"}, {"source"}, {"path"}};

	bool clears = options->command && strcasecmp(options->command, "clear") == 0;
	if (options->command && !clears && strcasecmp(options->command, "list") != 0) {
		say("usage: corewalk cache [list|clear]");
		return CW_USAGE;
	}

	uint64_t left = clears ? cw_cache_trim(0) : 0;
	if (left)
		say("warning: %s stays, which a running corewalk is using", cw_figure_bytes(left).text);

	struct cw_page *page = cw_page_create(NULL, columns, CW_COUNT(columns), "cache");
	page->command = page->title;
	page->screen.if_empty = "The cache is empty.";
	cw_cache_list(add_item, page);
	bool is_written = cw_page_write(page, &options->print, stdout);
	if (!is_written)
		say("cannot write the output: %s", strerror(errno));
	cw_page_destroy(page);

	if (!is_written)
		return CW_FAILED;
	return left ? CW_PARTIAL : CW_OK;
}

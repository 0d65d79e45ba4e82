#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "browser/settings.h"
#include "cli/batch.h"
#include "cli/cache.h"
#include "cli/capture.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "session/baseline.h"

static struct cw_session *open_session(const struct options *options, struct cw_error *error)
{
	struct progress progress;
	struct cw_session *session =
		cw_session_open(options->dump, &options->settings, progress_begin(&progress), error);
	progress_end(&progress);

	if (session && options->baseline && !cw_session_set_baseline(session, options->baseline, error)) {
		cw_close(session);
		return NULL;
	}
	return session;
}

static bool wants_browser(const struct options *options)
{
	if (options->command || options->command_file || options->output_file || options->has_format)
		return false;

	/* After a core that came on standard input, the keys come from the terminal itself. */
	return isatty(STDOUT_FILENO) && (isatty(STDIN_FILENO) || options_dump_is_piped(options));
}

static bool attach_keyboard(struct cw_error *error)
{
	if (isatty(STDIN_FILENO) || freopen("/dev/tty", "r", stdin))
		return true;
	return cw_error_set(error, CW_FAILED, "there is no terminal to read keys from: give a command");
}

static enum cw_status browse(const struct options *options)
{
	struct cw_error error;
	struct cw_session *session = open_session(options, &error);
	if (!session)
		return say_error(&error);

	bool has_run = attach_keyboard(&error) && browser_run(session, &options->browser, &error);
	cw_close(session);
	return has_run ? CW_OK : say_error(&error);
}

static enum cw_status run_batch(const struct options *options)
{
	struct cw_error error;
	struct batch batch;
	struct cw_session *session = batch_open(&batch, options, &error) ? open_session(options, &error) : NULL;
	if (!session)
		return batch_close(&batch, say_error(&error), false);

	enum cw_status status = batch_run(&batch, session);
	cw_close(session);

	/* A lone command that failed has nothing to put in place of an older file. */
	bool keeps_output = batch.input || status == CW_OK || status == CW_PARTIAL;
	return batch_close(&batch, status, keeps_output);
}

static enum cw_status describe_program(const struct options *options)
{
	if (options->wants_help)
		options_print_help(stdout);
	else
		printf("corewalk %s\n", cw_version());

	if (fflush(stdout) == 0 && !ferror(stdout))
		return CW_OK;
	say("cannot write the output: %s", strerror(errno));
	return CW_FAILED;
}

static enum cw_status open_dump(const struct options *options)
{
	return wants_browser(options) ? browse(options) : run_batch(options);
}

static bool check_theme(const struct options *options, struct cw_error *error)
{
	struct settings settings;
	struct status complaints = {0};
	bool is_sound = settings_load(&settings, &options->browser, &complaints, error);
	status_deinit(&complaints);
	return is_sound;
}

static enum cw_status open_process(struct options *options)
{
	struct cw_error error;
	if (wants_browser(options) && !check_theme(options, &error))
		return say_error(&error);

	struct cw_cache_entry entry;
	enum cw_status capture = capture_into_cache(options, &entry);
	if (capture != CW_OK && capture != CW_PARTIAL)
		return capture;

	enum cw_status status = open_dump(options);
	cw_cache_release(&entry);
	return status == CW_OK ? capture : status;
}

static enum cw_status run(struct options *options)
{
	if (options->wants_help || options->wants_version)
		return describe_program(options);
	if (cache_is_meant(options))
		return cache_run(options);
	if (options->capture_file)
		return capture_run(options);
	return options->pid ? open_process(options) : open_dump(options);
}

static void suit_the_locale(struct options *options)
{
	if (strcmp(nl_langinfo(CODESET), "UTF-8") == 0)
		return;

	/* Files and pipes get UTF-8 in any locale, so their columns are measured in it. */
	if (isatty(STDOUT_FILENO))
		options->browser.ascii = options->print.ascii = true;
	else
		setlocale(LC_CTYPE, "C.UTF-8");
}

int main(int count, char **arguments)
{
	/* Only the character set: numbers are spelled one way everywhere. */
	setlocale(LC_CTYPE, "");
	/* A write past `ulimit -f` should fail like any other, and be told. */
	signal(SIGXFSZ, SIG_IGN);

	struct options options = {0};
	struct cw_error error;
	bool is_sound = options_parse(&options, arguments + (count > 0), &error);
	suit_the_locale(&options);

	enum cw_status status = is_sound ? run(&options) : say_error(&error);
	options_deinit(&options);
	return (int)status;
}

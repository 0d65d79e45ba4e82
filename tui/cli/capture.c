#include "cli/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>

#include "base/scope.h"
#include "capture/capture.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "pages/outputs.h"
#include "pages/usage.h"
#include "vm/upheaval.h"

static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static const int stopping_signals[] = {SIGTSTP, SIGTTIN, SIGTTOU};

static struct progress progress;
static volatile sig_atomic_t ending_signal;

static void cancel(int number)
{
	ending_signal = number;
	progress.job.cancel = true;
}

/* If memory runs out, the kernel should end us, and not the process that we came to look at. */
static void offer_ourselves_first(void)
{
	CW_SCOPED_DESCRIPTOR int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
	if (score >= 0)
		dprintf(score, "1000");
}

/* Were we stopped, by Ctrl-Z say, the process would stay paused. A signal to end waits until we have tidied up. */
static bool capture_undisturbed(const struct cw_capture_request *request, struct cw_capture_report *report,
				struct cw_error *error)
{
	struct sigaction on_end[CW_COUNT(ending_signals)], on_stop[CW_COUNT(stopping_signals)];
	struct cw_job *job = progress_begin(&progress);
	for (size_t i = 0; i < CW_COUNT(ending_signals); i++)
		if (sigaction(ending_signals[i], NULL, &on_end[i]) == 0 && on_end[i].sa_handler != SIG_IGN)
			signal(ending_signals[i], cancel);
	for (size_t i = 0; i < CW_COUNT(stopping_signals); i++)
		sigaction(stopping_signals[i], &(struct sigaction){.sa_handler = SIG_IGN}, &on_stop[i]);

	offer_ourselves_first();
	bool is_written = cw_capture(request, report, job, error);
	progress_end(&progress);

	for (size_t i = 0; i < CW_COUNT(ending_signals); i++)
		sigaction(ending_signals[i], &on_end[i], NULL);
	for (size_t i = 0; i < CW_COUNT(stopping_signals); i++)
		sigaction(stopping_signals[i], &on_stop[i], NULL);
	return is_written;
}

static void end_if_told_to(void)
{
	if (ending_signal)
		raise(ending_signal);
}

static struct cw_capture_request request_of(const struct options *options, const char *path)
{
	return (struct cw_capture_request){
		.pid = options->pid,
		.path = path,
		.may_replace = options->overwrite,
		.saves_all_files = options->saves_all_files,
		.workers = options->settings.workers ? options->settings.workers : cw_processor_count(),
	};
}

static uint64_t pause_in_milliseconds(const struct cw_capture_report *report)
{
	return (report->pause_nanoseconds + 999999) / 1000000;
}

/* To be freed. */
static char *describe(const struct cw_capture_report *report, const char *path)
{
	return cw_new_string("Paused process %d (%s) for %" PRIu64
			     " ms. Wrote %s: %s on disk, for %s resident and %s thread%s.",
			     report->pid, report->name, pause_in_milliseconds(report), path,
			     cw_figure_bytes(report->disk_bytes).text, cw_figure_bytes(report->resident_bytes).text,
			     cw_figure_count(report->threads).text, report->threads == 1 ? "" : "s");
}

static void warn_of_what_is_missing(struct cw_page *page, const struct cw_capture_report *report)
{
	/* A JVM maps its own modules, of which no answer needs a byte. */
	enum { WORTH_TELLING = 256 << 20 };
	if (report->omitted_file_bytes >= WORTH_TELLING)
		cw_page_warn(page, "%s of mapped data files is left out; --all-files keeps it",
			     cw_figure_bytes(report->omitted_file_bytes).text);

	if (report->unstopped_threads)
		cw_page_warn_partial(page,
				     "the core lacks the registers of %" PRIu64
				     " of the threads, which were stuck in the kernel",
				     report->unstopped_threads);
	if (report->unreadable_bytes)
		cw_page_warn_partial(page, "the core lacks %s of memory that the kernel would not let us read",
				     cw_figure_bytes(report->unreadable_bytes).text);
}

static struct cw_page *page_of(const struct cw_capture_report *report, const char *path)
{
	static const struct cw_column columns[] = {
		{"file", CW_COLUMN_SCRIPT},	{"pid", CW_COLUMN_SCRIPT},   {"name", CW_COLUMN_SCRIPT},
		{"pause_ms", CW_COLUMN_SCRIPT}, {"bytes", CW_COLUMN_SCRIPT}, {"resident", CW_COLUMN_SCRIPT},
		{"threads", CW_COLUMN_SCRIPT},
	};
	CW_SCOPED_MEMORY char *sentence = describe(report, path);
	struct cw_page *page = cw_page_create(NULL, columns, CW_COUNT(columns), "capture");
	page->command = page->title;
	cw_page_add_line(page, CW_ROLE_PLAIN, "%s", sentence);

	struct cw_row *row = cw_page_add_row(page);
	row->flags |= CW_ROW_SCRIPT;
	cw_row_text(row, CW_ROLE_PLAIN, path);
	cw_row_integer(row, report->pid);
	cw_row_text(row, CW_ROLE_PLAIN, report->name);
	cw_row_count(row, pause_in_milliseconds(report));
	cw_row_bytes(row, report->disk_bytes);
	cw_row_bytes(row, report->resident_bytes);
	cw_row_count(row, report->threads);

	warn_of_what_is_missing(page, report);
	return page;
}

/* The user may restart the JVM next, so this is the last chance of a better core. */
static void warn_of_bad_moment(struct cw_page *page, const struct options *options)
{
	struct progress looking;
	struct cw_job *job = progress_begin(&looking);
	struct cw_session *session =
		cw_session_open(options->capture_file, &options->settings, job, &(struct cw_error){0});
	const char *upheaval = session ? cw_heap_upheaval(cw_session_runtime(session), job) : NULL;
	progress_end(&looking);

	if (upheaval)
		cw_page_warn_partial(page, "%s; capture again for a better moment", upheaval);
	if (session)
		cw_close(session);
}

/* Destroys the page. */
static enum cw_status tell_warnings(struct cw_page *page)
{
	CW_EACH (warning, &page->warnings)
		say("warning: %s", *warning);

	enum cw_status status = cw_page_status(page);
	cw_page_destroy(page);
	return status;
}

static bool may_write(const struct options *options, const char *path, struct cw_error *error)
{
	struct cw_inputs inputs = {NULL, &options->settings, options->command_file, options->baseline};
	struct cw_new_file trial;
	if (!cw_output_open(&trial, path, options->overwrite, &inputs, error))
		return false;

	cw_new_file_abandon(&trial);
	return true;
}

enum cw_status capture_run(const struct options *options)
{
	struct cw_error error;
	bool is_taken = access(options->capture_file, F_OK) == 0;
	if (is_taken && !may_write(options, options->capture_file, &error))
		return say_error(&error);

	struct cw_capture_request request = request_of(options, options->capture_file);
	struct cw_capture_report report;
	bool is_written = capture_undisturbed(&request, &report, &error);
	end_if_told_to();
	if (!is_written)
		return say_error(&error);

	struct cw_page *page = page_of(&report, request.path);
	warn_of_bad_moment(page, options);
	bool is_printed = cw_page_write(page, &options->print, stdout);
	if (!is_printed)
		say("cannot write the output: %s", strerror(errno));

	enum cw_status status = tell_warnings(page);
	return is_printed ? status : CW_FAILED;
}

struct filling {
	struct options *options;
	struct cw_capture_report report;
};

static bool fill_entry(void *context, const char *folder, struct cw_error *error)
{
	struct filling *filling = context;
	struct options *options = filling->options;
	options->dump = cw_arena_format(&options->arena, "%s/core.%d", folder, options->pid);

	struct cw_capture_request request = request_of(options, options->dump);
	return capture_undisturbed(&request, &filling->report, error);
}

static bool may_read(const char *path, struct cw_error *error)
{
	return !path || access(path, R_OK) == 0 ||
	       cw_error_set(error, CW_FAILED, "cannot read %s: %s", path, strerror(errno));
}

/* A slip of the finger should not cost the process a pause. */
static bool check_what_follows(const struct options *options, struct cw_error *error)
{
	bool makes_output = options->output_file && !options->append;
	return (!options->command || cw_command_check(options->command, error)) &&
	       may_read(options->command_file, error) && may_read(options->baseline, error) &&
	       (!makes_output || may_write(options, options->output_file, error));
}

enum cw_status capture_into_cache(struct options *options, struct cw_cache_entry *entry)
{
	struct cw_error error;
	if (!check_what_follows(options, &error))
		return say_error(&error);

	/* No two runs share a key, so each captures anew. */
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	CW_SCOPED_MEMORY char *key = cw_new_string("capture-%jd-%ld", (intmax_t)now.tv_sec, now.tv_nsec);
	CW_SCOPED_MEMORY char *source = cw_new_string("process %d", options->pid);

	struct filling filling = {options};
	bool is_held = cw_cache_hold(entry, key, source, fill_entry, &filling, NULL, &error);
	end_if_told_to();
	if (!is_held)
		return say_error(&error);

	CW_SCOPED_MEMORY char *sentence = describe(&filling.report, options->dump);
	say("%s", sentence);
	return tell_warnings(page_of(&filling.report, options->dump));
}

#include "cli/batch.h"

#include <errno.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/scope.h"
#include "browser/lines.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "pages/command.h"
#include "pages/outputs.h"

static const char *command_file_of(const struct batch *batch)
{
	return batch->input == stdin ? "/dev/stdin" : batch->options->command_file;
}

static bool open_output(struct batch *batch, struct cw_error *error)
{
	const struct options *options = batch->options;
	const char *path = options->output_file;
	struct cw_inputs inputs = {options->dump, &options->settings, command_file_of(batch), options->baseline};

	if (options->append) {
		if (!cw_output_is_allowed(path, &inputs, error))
			return false;
		batch->output = fopen(path, "ae");
		if (!batch->output)
			return cw_error_set(error, CW_FAILED, "cannot write %s: %s", path, strerror(errno));
		return true;
	}

	bool is_open = cw_output_open(&batch->new_file, path, options->overwrite, &inputs, error);
	batch->output = batch->new_file.stream;
	return is_open;
}

bool batch_open(struct batch *batch, const struct options *options, struct cw_error *error)
{
	*batch = (struct batch){.options = options, .output = stdout};

	bool is_piped_script = !options->command && !isatty(STDIN_FILENO) && !options_dump_is_piped(options);
	if (options->command_file) {
		batch->input = fopen(options->command_file, "re");
		if (!batch->input)
			return cw_error_set(error, CW_FAILED, "cannot read %s: %s", options->command_file,
					    strerror(errno));
	} else if (is_piped_script) {
		batch->input = stdin;
	}

	return !options->output_file || open_output(batch, error);
}

static enum cw_status worse(enum cw_status a, enum cw_status b)
{
	static const int rank[] = {[CW_OK] = 0, [CW_PARTIAL] = 1, [CW_FAILED] = 2, [CW_USAGE] = 3, [CW_CANCELLED] = 2};
	return rank[b] > rank[a] ? b : a;
}

/* `number` is that of its line in a script, or 0. */
static enum cw_status run_command(struct batch *batch, struct cw_session *session, const char *line, unsigned number)
{
	const struct cw_print_options *print = &batch->options->print;
	struct cw_error error = {.status = CW_FAILED};
	struct progress progress;
	struct cw_page *page = cw_command_run(session, line, false, progress_begin(&progress), &error);
	progress_end(&progress);
	if (!page) {
		if (number && print->format == CW_FORMAT_JSON)
			cw_error_write_json(line, &error, batch->output);
		fflush(batch->output);
		if (number)
			cw_error_set(&error, error.status, "line %u: %s", number, error.message);
		return say_error(&error);
	}

	bool is_written = cw_page_write(page, print, batch->output);
	if (!is_written)
		say("cannot write the output: %s", strerror(errno));
	CW_EACH (warning, &page->warnings)
		say("warning: %s", *warning);

	enum cw_status status = is_written ? cw_page_status(page) : CW_FAILED;
	cw_page_destroy(page);
	return status;
}

/* NULL for a blank line or a comment. */
static const char *command_in(struct cw_text *line)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	while (line->length && strchr(" \t", line->bytes[line->length - 1]))
		cw_text_truncate(line, line->length - 1);

	const char *command = cw_text_string(line);
	if (cw_starts_with(command, byte_order_mark))
		command += strlen(byte_order_mark);
	command += strspn(command, " \t");

	bool is_comment = *command == '#' || cw_starts_with(command, "//");
	return *command && !is_comment ? command : NULL;
}

static void echo(const struct batch *batch, const char *command, bool is_first)
{
	CW_SCOPED_MEMORY char *safe = cw_printable(command);
	if (batch->options->print.format == CW_FORMAT_TEXT)
		fprintf(batch->output, "%s> %s\n", is_first ? "" : "\n", safe);
}

/* Tells why the script could not be read to its end, if it could not. */
static enum cw_status check_reading(FILE *input, enum line_outcome outcome, unsigned number)
{
	if (outcome == LINE_TOO_LONG)
		say("line %u is longer than the limit of %d bytes", number, CW_LIMIT_COMMAND_BYTES);
	else if (outcome == LINE_NOT_TEXT)
		say("line %u holds a NUL byte: commands must be saved as UTF-8, not UTF-16", number);
	else if (ferror(input))
		say("cannot read the commands: %s", strerror(errno));
	else
		return CW_OK;
	return ferror(input) ? CW_FAILED : CW_USAGE;
}

static enum cw_status run_lines(struct batch *batch, struct cw_session *session)
{
	CW_SCOPED(cw_text_deinit) struct cw_text line = {0};
	enum cw_status status = CW_OK;
	enum line_outcome outcome;
	unsigned number = 1, commands = 0;
	for (;; number++) {
		outcome = line_read(batch->input, &line);
		if (outcome != LINE_READ || ferror(batch->output))
			break;

		const char *command = command_in(&line);
		if (!command)
			continue;
		if (strcasecmp(command, "quit") == 0 || strcasecmp(command, "exit") == 0)
			break;

		echo(batch, command, commands == 0);
		status = worse(status, run_command(batch, session, command, number));
		commands++;
	}

	enum cw_status reading = check_reading(batch->input, outcome, number);
	if (reading != CW_OK)
		return reading;

	/* Such as /dev/null, from a job that gave no command. */
	bool is_empty_input = batch->input == stdin && number == 1 && !commands;
	return is_empty_input ? run_command(batch, session, "summary", 0) : status;
}

enum cw_status batch_run(struct batch *batch, struct cw_session *session)
{
	cw_session_inputs(session)->commands = command_file_of(batch);
	if (batch->input)
		return run_lines(batch, session);
	return run_command(batch, session, batch->options->command ? batch->options->command : "summary", 0);
}

enum cw_status batch_close(struct batch *batch, enum cw_status status, bool keep_output)
{
	struct cw_error error;
	if (batch->input && batch->input != stdin)
		fclose(batch->input);

	if (batch->new_file.stream && !keep_output)
		cw_new_file_abandon(&batch->new_file);
	else if (batch->new_file.stream && !cw_new_file_commit(&batch->new_file, &error))
		return say_error(&error);
	else if (batch->output && batch->options->append && batch->output != stdout)
		fclose(batch->output);
	return status;
}

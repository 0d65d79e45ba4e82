/* Files, tools and dumps for tests. */
#include <ftw.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/support.h"

enum { SKIP_STATUS = 77 };

static struct cw_arena lasting;
static char scratch[] = "/tmp/corewalk-test-XXXXXX";
static pid_t scratch_owner;
static struct {
	const char *core;
	struct cw_session *session;
} open_sessions[4];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

static void leave(void)
{
	if (getpid() != scratch_owner)
		return;
	for (size_t i = 0; i < CW_COUNT(open_sessions); i++)
		cw_close(open_sessions[i].session);
	nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	cw_arena_deinit(&lasting);
}

/* No test may touch the user's own cache, marks or settings. */
static void __attribute__((constructor)) arrive(void)
{
	if (!mkdtemp(scratch))
		abort();
	scratch_owner = getpid();
	atexit(leave);
	setenv("XDG_CACHE_HOME", scratch_path("cache"), true);
	setenv("XDG_STATE_HOME", scratch_path("state"), true);
	setenv("XDG_CONFIG_HOME", scratch_path("config"), true);
	unsetenv("DEBUGINFOD_URLS");
}

void skip_because(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	print_message("skipped: %s\n", cw_arena_vformat(&lasting, format, arguments));
	va_end(arguments);
	skip();
	abort();
}

const char *text_of(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *text = cw_arena_vformat(&lasting, format, arguments);
	va_end(arguments);
	return text;
}

const char *source_path(const char *relative)
{
	const char *root = getenv("COREWALK_SOURCE");
	return text_of("%s/%s", root ? root : ".", relative);
}

const char *scratch_path(const char *name)
{
	return text_of("%s/%s", scratch, name);
}

static int run_tool(const char *command, const char **line)
{
	FILE *pipe = popen(text_of("\"${COREWALK_SOURCE:-.}\"/tests/tools/%s", command), "r");
	assert_non_null(pipe);
	char last[4096] = "";
	while (fgets(last, sizeof last, pipe))
		last[strcspn(last, "\n")] = '\0';
	*line = text_of("%s", last);
	int status = pclose(pipe);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

const char *tool_output(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *line, *command = cw_arena_vformat(&lasting, format, arguments);
	va_end(arguments);
	int status = run_tool(command, &line);
	if (status == SKIP_STATUS)
		skip_because("%s", line);
	if (status != 0)
		fail_msg("%s ended with status %d: %s", command, status, line);
	return line;
}

const char *stored_file(const char *dump, const char *file)
{
	return tool_output("stored %s %s", dump, file);
}

bool has_stored_file(const char *dump, const char *file)
{
	const char *line;
	return run_tool(text_of("stored %s %s", dump, file), &line) == 0;
}

struct cw_session *session_of(const char *core)
{
	size_t at = 0, last = CW_COUNT(open_sessions) - 1;
	while (at < last && !(open_sessions[at].core && strcmp(open_sessions[at].core, core) == 0))
		at++;
	struct cw_session *session = open_sessions[at].session;
	if (!session || strcmp(open_sessions[at].core, core) != 0) {
		struct cw_error error;
		struct cw_session *fresh = cw_open(core, NULL, &error);
		if (!fresh)
			fail_msg("%s", error.message);
		cw_close(session);
		session = fresh;
	}
	memmove(open_sessions + 1, open_sessions, at * sizeof *open_sessions);
	open_sessions[0].core = text_of("%s", core);
	open_sessions[0].session = session;
	return session;
}

struct cw_session *stored_session(const char *dump)
{
	return session_of(stored_file(dump, "core"));
}

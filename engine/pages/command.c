#include "pages/command.h"

#include "base/limits.h"
#include "pages/aliases.h"
#include "pages/heap_files.h"
#include "pages/tables.h"
#include "pages/usage.h"
#include "vm/heap.h"
#include "vm/upheaval.h"

#define LIST_TABLE(name) name,
static const struct cw_command *const tables[] = {CW_COMMAND_TABLES(LIST_TABLE)};

const struct cw_command *cw_command_at(size_t index)
{
	size_t passed = 0;
	for (size_t i = 0; i < CW_COUNT(tables); i++)
		for (const struct cw_command *command = tables[i]; command->name; command++, passed++)
			if (passed == index)
				return command;
	return NULL;
}

const struct cw_command *cw_command_named(const char *name)
{
	for (size_t i = 0; i < CW_COUNT(tables); i++)
		for (const struct cw_command *command = tables[i]; command->name; command++)
			if (strcasecmp(command->name, name) == 0)
				return command;
	return NULL;
}

const char *cw_request_option(const struct cw_request *request, const char *name)
{
	/* The last one given wins. */
	const char *value = NULL;
	CW_EACH (option, &request->options)
		if (strcasecmp(option->name, name) == 0)
			value = option->value;
	return value;
}

void *cw_request_fail(struct cw_request *request, enum cw_status status, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	cw_error_set(request->error, status, "%s", cw_arena_vformat(&request->arena, format, arguments));
	va_end(arguments);
	return NULL;
}

struct cw_page *cw_request_finish(struct cw_request *request, struct cw_page *page)
{
	if (cw_job_goes_on(request->job, request->error))
		return page;

	cw_page_destroy(page);
	return NULL;
}

bool cw_command_takes(const char *line, const char *option)
{
	CW_SCOPED_MEMORY char *name = cw_new_string("%.*s", (int)strcspn(line, " \t"), line);
	const struct cw_command *command = cw_command_named(name);
	return command && cw_option_form(command, option) != CW_OPTION_UNKNOWN;
}

static bool has_option(const struct cw_words *words, const char *option, struct cw_arena *arena)
{
	CW_EACH (word, &words->list) {
		const char *name = cw_option_name(word, arena);
		if (name && strcasecmp(name, option) == 0)
			return true;
	}
	return false;
}

enum cw_effect cw_command_effect(const char *line)
{
	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	CW_SCOPED(cw_words_deinit) struct cw_words words = {0};
	if (!cw_words_split(line, &arena, &words, NULL) || !words.list.count)
		return CW_EFFECT_NONE;

	const struct cw_command *command = cw_command_named(words.list.items[0].text);
	if (!command) {
		const struct cw_alias *alias = cw_alias_named(&words, &(size_t){0});
		return alias && alias->command ? cw_command_effect(alias->command) : CW_EFFECT_NONE;
	}

	bool names_file = command->file_option && has_option(&words, command->file_option, &arena);
	return names_file ? CW_EFFECT_FILE : command->effect;
}

static struct cw_page *refuse_unknown(struct cw_request *request, const char *name)
{
	struct cw_near_names near = {.wanted = name};
	for (size_t i = 0; cw_command_at(i); i++)
		cw_near_names_offer(&near, cw_command_at(i)->name);

	return cw_request_fail(request, CW_USAGE, "no command named %s%s", name,
			       near.count ? cw_near_names_words(&near).text : "; `help` lists them");
}

static bool follows_references(struct cw_request *request, const struct cw_command *command)
{
	static const char others[] = " registers regions region flags environment cds events counters check ramclass "
				     "romclass footprint methods bytecode coverage hex disassemble find type offsetof "
				     "sizeof types maps modules symbols memory allocations malloc marks mark unmark "
				     "help aliases ";
	return !strstr(others, cw_arena_format(&request->arena, " %s ", command->name));
}

/* It goes first, since it is the likely cause of the other warnings. */
static void warn_of_upheaval(struct cw_page *page, const char *upheaval)
{
	__typeof__(page->warnings) others = page->warnings;
	page->warnings = (__typeof__(others)){0};

	cw_page_warn_partial(page, "%s", upheaval);
	cw_page_warn(page, "at such a moment, a reference may lead to the wrong object or to none");
	CW_EACH (other, &others)
		cw_page_warn(page, "%s", *other);
	CW_VECTOR_DEINIT(&others);
}

/* A compaction updates references before it moves the objects, so one may lead to a sound but quite other object. */
static struct cw_page *run_on_core(struct cw_request *request, const struct cw_command *command)
{
	/* The browser's first screen waits for no walk. The full summary, which follows it, does. */
	bool is_first_screen =
		request->is_browsing && strcmp(command->name, "summary") == 0 && !cw_request_option(request, "full");
	struct cw_page *page = command->run(request);
	if (!page || is_first_screen || !follows_references(request, command) || !cw_heap(request->runtime)->collection)
		return page;

	const char *upheaval = cw_heap_upheaval(request->runtime, request->job);
	if (upheaval)
		warn_of_upheaval(page, upheaval);
	return cw_request_finish(request, page);
}

/* It sees to the options that every command takes. */
static struct cw_page *run_parsed(struct cw_request *request, const struct cw_command *command)
{
	const char *limit = cw_request_option(request, "limit");
	if (limit && (!cw_parse_count(limit, &request->limit) || !request->limit))
		return cw_request_fail(request, CW_USAGE, "--limit takes a number above 0, not %s", limit);

	const char *at = cw_request_option(request, "at");
	uint64_t selected = 0;
	if (at && !cw_parse_address(at, &selected))
		return cw_request_fail(request, CW_USAGE, "--at takes an address, not %s", at);

	bool is_core = cw_model_is_memory(request->model);
	struct cw_page *page = is_core ? run_on_core(request, command) : cw_run_on_heap_file(request, command);
	if (!page)
		return NULL;

	if (limit)
		page->limit = request->limit;
	if (at)
		cw_page_select(page, selected);
	if (cw_dump_has_shrunk(request->session->dump))
		cw_page_warn_partial(page, "the file has shrunk since it was opened");
	return page;
}

static bool is_shell_sign(const struct cw_word *word)
{
	return !word->is_quoted &&
	       (strcmp(word->text, "|") == 0 || strcmp(word->text, ">") == 0 || strcmp(word->text, ">>") == 0);
}

/* Other tools have pipes and redirection, which must not pass for arguments. To `print` they are operators. */
static bool check_for_shell_signs(struct cw_request *request, const struct cw_words *words)
{
	if (strcasecmp(words->list.items[0].text, "print") == 0)
		return true;

	for (size_t i = 1; i < words->list.count; i++)
		if (is_shell_sign(&words->list.items[i]))
			return cw_error_set(request->error, CW_USAGE,
					    "%s is not supported here; use the shell's, -outfile, or the \\ key",
					    words->list.items[i].text);
	return true;
}

static bool split_line(struct cw_request *request, const char *line, struct cw_words *words)
{
	if (!cw_words_split(line, &request->arena, words, request->error))
		return false;
	if (!words->list.count)
		return cw_error_set(request->error, CW_USAGE, "no command was given");
	return check_for_shell_signs(request, words);
}

static bool check_line(struct cw_request *request, const char *line)
{
	CW_SCOPED(cw_words_deinit) struct cw_words words = {0};
	if (!split_line(request, line, &words))
		return false;

	const char *name = words.list.items[0].text;
	const struct cw_command *command = cw_command_named(name);
	if (command)
		return cw_parse_arguments(request, command, &words);
	return cw_alias_is_meant(&words, &request->arena) || refuse_unknown(request, name);
}

bool cw_command_check(const char *line, struct cw_error *error)
{
	struct cw_request request = {.error = error};
	bool is_sound = check_line(&request, line);

	CW_VECTOR_DEINIT(&request.options);
	cw_arena_deinit(&request.arena);
	return is_sound;
}

static struct cw_page *run_line(struct cw_request *request, const char *line)
{
	CW_SCOPED(cw_words_deinit) struct cw_words words = {0};
	if (!split_line(request, line, &words))
		return NULL;

	const char *name = words.list.items[0].text;
	const struct cw_command *command = cw_command_named(name);
	if (command)
		return cw_parse_arguments(request, command, &words) ? run_parsed(request, command) : NULL;

	struct cw_page *page;
	return cw_alias_run(request, &words, &page) ? page : refuse_unknown(request, name);
}

struct cw_page *cw_command_run(struct cw_session *session, const char *line, bool is_browsing, struct cw_job *job,
			       struct cw_error *error)
{
	if (strnlen(line, CW_LIMIT_COMMAND_BYTES + 1) > CW_LIMIT_COMMAND_BYTES) {
		cw_error_set(error, CW_USAGE, "the command is longer than the limit of %d bytes",
			     CW_LIMIT_COMMAND_BYTES);
		return NULL;
	}

	struct cw_request request = {
		.session = session,
		.model = session->model,
		.runtime = &session->runtime,
		.job = job,
		.error = error,
		.is_browsing = is_browsing,
	};
	struct cw_page *page = run_line(&request, line);
	if (page && !page->command)
		page->command = cw_arena_copy(&page->arena, line + strspn(line, " \t"));

	CW_VECTOR_DEINIT(&request.options);
	cw_arena_deinit(&request.arena);
	return page;
}

struct cw_page *cw_request_forward(struct cw_request *request, const char *line, ...)
{
	va_list arguments;
	va_start(arguments, line);
	const char *command = cw_arena_vformat(&request->arena, line, arguments);
	va_end(arguments);

	return cw_command_run(request->session, command, request->is_browsing, request->job, request->error);
}

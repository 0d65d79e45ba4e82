#include "pages/command.h"

#include "base/limits.h"
#include "pages/aliases.h"
#include "pages/tables.h"

const struct cw_command *cw_command_at(size_t index)
{
	const struct cw_command *const groups[] = {
		cw_summary_commands,  cw_thread_commands, cw_stack_commands,	   cw_lock_commands,
		cw_class_commands,    cw_tree_commands,	  cw_instance_commands,	   cw_object_commands,
		cw_region_commands,   cw_fact_commands,	  cw_histogram_commands,   cw_root_commands,
		cw_referrer_commands, cw_path_commands,	  cw_merged_path_commands, cw_dominator_commands,
		cw_leak_commands,     cw_check_commands,  cw_export_commands,	   cw_class_walk_commands,
		cw_method_commands,   cw_whatis_commands, cw_hex_commands,	   cw_find_commands,
		cw_print_commands,    cw_type_commands,	  cw_mapping_commands,	   cw_native_memory_commands,
		cw_map_commands,      cw_mark_commands,	  cw_help_commands,
	};
	for (size_t i = 0; i < CW_COUNT(groups); i++)
		for (const struct cw_command *command = groups[i]; command->name; command++)
			if (index-- == 0)
				return command;
	return NULL;
}

const struct cw_command *cw_command_named(const char *name)
{
	const struct cw_command *command;
	for (size_t i = 0; (command = cw_command_at(i)) && strcasecmp(command->name, name) != 0; i++)
		continue;
	return command;
}

const char *cw_request_option(const struct cw_request *request, const char *name)
{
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

/* What a usage line says of the arguments that are not options. */
struct arity {
	unsigned least, most;
	bool last_takes_rest, last_is_command;
};

static struct arity arity_of(const char *usage)
{
	struct arity arity = {0};
	for (const char *at = usage; *(at += strspn(at, " "));) {
		if (cw_starts_with(at, "[--")) {
			at += strcspn(at, "]");
			at += *at != '\0';
			continue;
		}
		size_t length = strcspn(at, " ");
		arity.least += *at != '[';
		arity.most++;
		arity.last_takes_rest = memmem(at, length, "...", 3) != NULL;
		arity.last_is_command = cw_starts_with(at, "COMMAND...");
		at += length;
	}
	return arity;
}

enum option_form { OPTION_UNKNOWN, OPTION_FLAG, OPTION_WITH_VALUE };

static enum option_form form_of(const char *usage, const char *name)
{
	if (strcasecmp(name, "limit") == 0 || strcasecmp(name, "at") == 0)
		return OPTION_WITH_VALUE;
	size_t length = strlen(name);
	for (const char *at = usage; (at = strstr(at, "[--")); at++)
		if (strncasecmp(at + 3, name, length) == 0 && (at[3 + length] == ']' || at[3 + length] == ' '))
			return at[3 + length] == ']' ? OPTION_FLAG : OPTION_WITH_VALUE;
	return OPTION_UNKNOWN;
}

bool cw_command_takes(const char *line, const char *option)
{
	char *name = cw_new_string("%.*s", (int)strcspn(line, " \t"), line);
	const struct cw_command *command = cw_command_named(name);
	free(name);
	return command && form_of(command->usage, option) != OPTION_UNKNOWN;
}

static enum cw_effect effect_of(const struct cw_words *words, struct cw_arena *arena)
{
	const struct cw_command *command = cw_command_named(words->list.items->text);
	if (!command) {
		const struct cw_alias *alias = cw_alias_named(words, &(size_t){0});
		return alias ? cw_command_effect(alias->command) : CW_EFFECT_NONE;
	}
	CW_EACH (word, &words->list)
		if (command->file_option && cw_starts_with(word->text, "--") &&
		    strcasecmp(command->file_option,
			       cw_arena_copy_bytes(arena, word->text + 2, strcspn(word->text + 2, "="))) == 0)
			return CW_EFFECT_FILE;
	return command->effect;
}

enum cw_effect cw_command_effect(const char *line)
{
	struct cw_arena arena = {0};
	struct cw_words words = {0};
	enum cw_effect effect = cw_words_split(line, &arena, &words, NULL) && words.list.count
					? effect_of(&words, &arena)
					: CW_EFFECT_NONE;
	CW_VECTOR_DEINIT(&words.list);
	cw_arena_deinit(&arena);
	return effect;
}

static bool misuse(struct cw_request *request, const struct cw_command *command, const char *problem, const char *word)
{
	return cw_error_set(request->error, CW_USAGE, "%s%s; usage: %s%s%s", problem, word, command->name,
			    *command->usage ? " " : "", command->usage);
}

/* Takes the option at *index, and its value. */
static bool take_option(struct cw_request *request, const struct cw_command *command, const struct cw_words *words,
			size_t *index)
{
	const char *word = words->list.items[*index].text, *equals = strchr(word, '=');
	const char *name = cw_arena_copy_bytes(&request->arena, word + 2, strcspn(word + 2, "="));
	const char *value = equals ? equals + 1 : "";
	enum option_form form = form_of(command->usage, name);
	if (form == OPTION_UNKNOWN)
		return misuse(request, command, "no option --", name);
	if (form == OPTION_FLAG && equals)
		return misuse(request, command, "no value is taken by --", name);
	if (form == OPTION_WITH_VALUE && !equals) {
		if (++*index == words->list.count)
			return misuse(request, command, "a value must follow --", name);
		value = words->list.items[*index].text;
	}
	CW_PUSH(&request->options, (struct cw_option_value){name, value});
	return true;
}

static bool take_arguments(struct cw_request *request, const struct cw_command *command, const struct cw_words *words)
{
	struct arity arity = arity_of(command->usage);
	request->arguments = cw_arena_alloc(&request->arena, arity.most + 1, sizeof *request->arguments);
	struct cw_text rest = {0};
	bool is_sound = true;
	for (size_t i = 1; is_sound && i < words->list.count; i++) {
		const struct cw_word *word = &words->list.items[i];
		if (!word->is_quoted && cw_starts_with(word->text, "--") && word->text[2]) {
			is_sound = take_option(request, command, words, &i);
		} else if (arity.last_is_command && request->argument_count + 1 == arity.most) {
			request->arguments[request->argument_count++] =
				i + 1 == words->list.count ? word->text : word->source;
			break;
		} else if (request->argument_count < arity.most) {
			request->arguments[request->argument_count++] = word->text;
		} else if (arity.last_takes_rest) {
			cw_text_printf(&rest, " %s", word->text);
		} else {
			is_sound = misuse(request, command, "one argument too many: ", word->text);
		}
	}
	if (rest.length) {
		const char **last = &request->arguments[arity.most - 1];
		*last = cw_arena_format(&request->arena, "%s%s", *last, rest.bytes);
	}
	cw_text_deinit(&rest);
	return is_sound &&
	       (request->argument_count >= arity.least || misuse(request, command, "an argument is missing", ""));
}

static const struct cw_command *find_command(struct cw_request *request, const char *name)
{
	const struct cw_command *command = cw_command_named(name);
	if (command)
		return command;
	struct cw_near_names near = {.wanted = name};
	for (size_t i = 0; (command = cw_command_at(i)); i++)
		cw_near_names_offer(&near, command->name);
	return cw_request_fail(request, CW_USAGE, "no command named %s%s", name,
			       near.count ? cw_near_names_words(&near).text : "; `help` lists them");
}

static struct cw_page *run_words(struct cw_request *request, struct cw_words *words)
{
	if (!words->list.count)
		return cw_request_fail(request, CW_USAGE, "no command was given");
	struct cw_page *aliased;
	if (cw_alias_run(request, words, &aliased))
		return aliased;
	const struct cw_command *command = find_command(request, words->list.items[0].text);
	if (!command || !take_arguments(request, command, words))
		return NULL;
	const char *limit_text = cw_request_option(request, "limit");
	uint64_t limit = 0;
	if (limit_text && (!cw_parse_count(limit_text, &limit) || !limit))
		return cw_request_fail(request, CW_USAGE, "--limit takes a number above 0, not %s", limit_text);
	const char *at = cw_request_option(request, "at");
	uint64_t addr = 0;
	if (at && !cw_parse_address(at, &addr))
		return cw_request_fail(request, CW_USAGE, "--at takes an address, not %s", at);
	struct cw_page *page = command->run(request);
	if (page && limit)
		page->limit = limit;
	if (page && at)
		cw_page_select(page, addr);
	if (page && cw_dump_has_shrunk(request->session->dump))
		cw_page_warn_partial(page, "the file has shrunk since it was opened");
	return page;
}

struct cw_page *cw_command_run(struct cw_session *session, const char *line, bool is_browsing, struct cw_job *job,
			       struct cw_error *error)
{
	if (strnlen(line, CW_LIMIT_COMMAND_BYTES + 1) > CW_LIMIT_COMMAND_BYTES) {
		cw_error_set(error, CW_USAGE, "the command is longer than the limit of %d bytes",
			     CW_LIMIT_COMMAND_BYTES);
		return NULL;
	}
	struct cw_request request = {.session = session,
				     .model = session->model,
				     .runtime = &session->runtime,
				     .job = job,
				     .error = error,
				     .is_browsing = is_browsing};
	struct cw_words words = {0};
	struct cw_page *page = cw_words_split(line, &request.arena, &words, error) ? run_words(&request, &words) : NULL;
	if (page && !page->command)
		page->command = cw_arena_copy(&page->arena, line + strspn(line, " \t"));
	CW_VECTOR_DEINIT(&words.list);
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

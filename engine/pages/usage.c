#include "pages/usage.h"

/* What a usage line says of the arguments that are not options. */
struct arity {
	unsigned least, most;
	bool last_takes_rest, last_is_command;
};

static struct arity arity_of(const char *usage)
{
	struct arity arity = {0};
	for (const char *at = usage; *at; at += strspn(at, " ")) {
		if (cw_starts_with(at, "[--")) {
			at += strcspn(at, "]");
			at += strspn(at, "]");
			continue;
		}

		size_t length = strcspn(at, " ");
		if (*at != '[')
			arity.least++;
		arity.most++;
		arity.last_takes_rest = memmem(at, length, "...", strlen("...")) != NULL;
		arity.last_is_command = cw_starts_with(at, "COMMAND...");
		at += length;
	}
	return arity;
}

enum cw_option_form cw_option_form(const struct cw_command *command, const char *name)
{
	if (strcasecmp(name, "limit") == 0 || strcasecmp(name, "at") == 0)
		return CW_OPTION_WITH_VALUE;

	size_t length = strlen(name);
	for (const char *at = strstr(command->usage, "[--"); at; at = strstr(at + 1, "[--")) {
		const char *listed = at + strlen("[--");
		if (strncasecmp(listed, name, length) != 0)
			continue;
		if (listed[length] == ']')
			return CW_OPTION_FLAG;
		if (listed[length] == ' ')
			return CW_OPTION_WITH_VALUE;
	}
	return CW_OPTION_UNKNOWN;
}

const char *cw_option_name(const struct cw_word *word, struct cw_arena *arena)
{
	if (word->is_quoted || !cw_starts_with(word->text, "--") || strcmp(word->text, "--") == 0)
		return NULL;

	const char *name = word->text + strlen("--");
	return cw_arena_copy_bytes(arena, name, strcspn(name, "="));
}

struct parser {
	struct cw_request *request;
	const struct cw_command *command;
	struct arity arity;
	const struct cw_word *next, *end;
	struct cw_text rest; /* the words beyond the last argument, if that takes them */
};

static bool misuse(struct parser *parser, const char *problem, const char *word)
{
	const struct cw_command *command = parser->command;
	return cw_error_set(parser->request->error, CW_USAGE, "%s%s; usage: %s%s%s", problem, word, command->name,
			    *command->usage ? " " : "", command->usage);
}

static bool take_option(struct parser *parser, const struct cw_word *word, const char *name)
{
	const char *equals = strchr(word->text, '=');
	enum cw_option_form form = cw_option_form(parser->command, name);
	if (form == CW_OPTION_UNKNOWN)
		return misuse(parser, "no option --", name);
	if (form == CW_OPTION_FLAG && equals)
		return misuse(parser, "no value is taken by --", name);

	const char *value = equals ? equals + 1 : "";
	if (form == CW_OPTION_WITH_VALUE && !equals) {
		if (parser->next == parser->end)
			return misuse(parser, "a value must follow --", name);
		value = parser->next->text;
		parser->next++;
	}
	CW_PUSH(&parser->request->options, (struct cw_option_value){name, value});
	return true;
}

static bool take_argument(struct parser *parser, const struct cw_word *word)
{
	struct cw_request *request = parser->request;
	const struct arity *arity = &parser->arity;

	if (arity->last_is_command && request->argument_count + 1 == arity->most) {
		/* A command in one pair of quotes loses them; any other stays as it was typed. */
		request->arguments[request->argument_count++] = parser->next == parser->end ? word->text : word->source;
		parser->next = parser->end;
	} else if (request->argument_count < arity->most) {
		request->arguments[request->argument_count++] = word->text;
	} else if (arity->last_takes_rest) {
		cw_text_printf(&parser->rest, " %s", word->text);
	} else {
		return misuse(parser, "one argument too many: ", word->text);
	}
	return true;
}

static void parser_deinit(struct parser *parser)
{
	cw_text_deinit(&parser->rest);
}

bool cw_parse_arguments(struct cw_request *request, const struct cw_command *command, const struct cw_words *words)
{
	CW_SCOPED(parser_deinit)
	struct parser parser = {
		.request = request,
		.command = command,
		.arity = arity_of(command->usage),
		.next = words->list.items + 1,
		.end = words->list.items + words->list.count,
	};
	request->arguments = cw_arena_alloc(&request->arena, parser.arity.most + 1, sizeof *request->arguments);

	while (parser.next < parser.end) {
		const struct cw_word *word = parser.next++;
		const char *option = cw_option_name(word, &request->arena);
		bool is_taken = option ? take_option(&parser, word, option) : take_argument(&parser, word);
		if (!is_taken)
			return false;
	}
	if (request->argument_count < parser.arity.least)
		return misuse(&parser, "an argument is missing", "");

	if (parser.rest.length) {
		const char **last = &request->arguments[parser.arity.most - 1];
		*last = cw_arena_format(&request->arena, "%s%s", *last, parser.rest.bytes);
	}
	return true;
}

/* What may follow what has been typed of a command. */
#include "analyses/expressions/expression.h"
#include "pages/arguments.h"
#include "pages/query/catalogue.h"

struct offers {
	struct cw_session *session;
	const char *typed;
	void (*offer)(void *context, const char *word);
	void *context;
	struct cw_arena arena;
};

static bool starts_as_typed(const char *word, const char *typed)
{
	return strncasecmp(word, typed, strlen(typed)) == 0;
}

static void consider(struct offers *offers, const char *word)
{
	if (starts_as_typed(word, offers->typed))
		offers->offer(offers->context, word);
}

static void offer_commands(struct offers *offers)
{
	for (size_t i = 0; cw_command_at(i); i++)
		consider(offers, cw_command_at(i)->name);
}

static void offer_options(struct offers *offers, const struct cw_command *command)
{
	for (const char *at = strstr(command->usage, "--"); at; at = strstr(at + strlen("--"), "--"))
		consider(offers, cw_arena_copy_bytes(&offers->arena, at, strcspn(at, " ]")));
}

/* By their full names, or else without their packages. Returns whether there was any. */
static bool offer_classes(struct offers *offers)
{
	const struct cw_classes *classes = cw_classes(offers->session->model);
	bool has_offered = false;

	for (size_t i = 0; i < classes->count; i++) {
		const char *name = classes->list[i]->name;
		if (!starts_as_typed(name, offers->typed))
			name = cw_short_class_name(name);
		if (starts_as_typed(name, offers->typed)) {
			offers->offer(offers->context, name);
			has_offered = true;
		}
	}
	return has_offered;
}

static void offer_types(struct offers *offers)
{
	size_t count;
	const struct cw_type *const *types = cw_types_list(offers->session->runtime.types, &count);
	for (size_t i = 0; i < count; i++)
		consider(offers, types[i]->name);
}

static void offer_threads(struct offers *offers)
{
	CW_EACH (thread, &cw_threads(offers->session->model)->list)
		consider(offers, thread->name);
}

static void offer_statics(struct offers *offers, const struct cw_class *class)
{
	const struct cw_layout *layout = cw_class_layout(offers->session->model, class);
	for (size_t i = 0; i < layout->static_count; i++)
		consider(offers, layout->statics[i].name);
}

static void offer_fields(struct offers *offers, uint64_t object)
{
	const struct cw_class *class = cw_object_class(offers->session->model, object);
	if (!class)
		return;

	const struct cw_layout *layout = cw_class_layout(offers->session->model, class);
	for (size_t i = 0; i < layout->field_count; i++)
		if (!(layout->fields[i].flags & CW_FIELD_HEADER))
			consider(offers, layout->fields[i].name);
}

static void offer_native_members(struct offers *offers, const struct cw_type *type)
{
	size_t count;
	CW_SCOPED_MEMORY const struct cw_field **members = cw_type_members(type->target ? type->target : type, &count);
	for (size_t i = 0; i < count; i++)
		consider(offers, members[i]->name);
}

static void offer_members(struct offers *offers, const char *expression)
{
	/* Already cancelled, so that no index is built. The call then counts as failed, but it leaves its value. */
	struct cw_job job = {.cancel = true};
	struct cw_value value;
	cw_evaluate(&offers->session->runtime, expression, &offers->arena, &job, &value, NULL);

	if (value.kind == CW_VALUE_IS_JAVA)
		offer_fields(offers, value.bits);
	else if (value.kind == CW_VALUE_IS_CLASS)
		offer_statics(offers, value.class);
	else if (value.type)
		offer_native_members(offers, value.type);
}

/* Leaves `typed` at the part that the offers replace. */
static void offer_in_expression(struct offers *offers)
{
	/* Dots may as well be those of a package. */
	if (offer_classes(offers))
		return;

	const char *word = offers->typed;
	size_t stem = strlen(word);
	while (stem && !strchr(".>(", word[stem - 1]))
		stem--;
	if (!stem)
		return;

	offers->typed = word + stem;
	char sign = word[stem - 1];
	size_t sign_length = sign == '>' && stem > 1 ? strlen("->") : 1;
	if (sign == '(')
		offer_types(offers);
	else
		offer_members(offers, cw_arena_copy_bytes(&offers->arena, word, stem - sign_length));
}

/* Leaves `typed` at the part that the offers replace. */
static void offer_in_statement(struct offers *offers, const char *statement)
{
	struct cw_request request = {.session = offers->session, .model = offers->session->model};
	struct cw_page_catalogue pages = {.request = &request};
	struct cw_catalogue catalogue = cw_catalogue_of(&pages);

	offers->typed =
		statement + cw_query_complete(request.model, statement, &catalogue, offers->offer, offers->context);
	cw_arena_deinit(&request.arena);
}

static void offer_argument(struct offers *offers, const struct cw_command *command)
{
	if (offers->typed[0] == '-')
		offer_options(offers, command);
	else if (command->subject == CW_SUBJECT_CLASS)
		offer_classes(offers);
	else if (command->subject == CW_SUBJECT_TYPE)
		offer_types(offers);
	else if (command->subject == CW_SUBJECT_THREAD)
		offer_threads(offers);
	else if (command->subject == CW_SUBJECT_EXPRESSION)
		offer_in_expression(offers);
}

size_t cw_command_complete(struct cw_session *session, const char *line, void (*offer)(void *context, const char *word),
			   void *context)
{
	const char *last_space = strrchr(line, ' ');
	struct offers offers = {
		.session = session, .typed = last_space ? last_space + 1 : line, .offer = offer, .context = context};
	const struct cw_command *command =
		cw_command_named(cw_arena_copy_bytes(&offers.arena, line, strcspn(line, " ")));

	bool can_offer_arguments = command && cw_model_is_ready(session->model, CW_READY_INDEXED);
	if (!last_space)
		offer_commands(&offers);
	else if (can_offer_arguments && command->subject == CW_SUBJECT_SQL)
		offer_in_statement(&offers, strchr(line, ' '));
	else if (can_offer_arguments)
		offer_argument(&offers, command);

	cw_arena_deinit(&offers.arena);
	return offers.typed - line;
}

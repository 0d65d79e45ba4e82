#include "analyses/expressions/expression.h"
#include "analyses/expressions/lookup.h"
#include "pages/arguments.h"

struct offers {
	const char *typed;
	void (*offer)(void *context, const char *word);
	void *context;
	struct cw_arena arena;
};

static bool consider(struct offers *offers, const char *word)
{
	bool is_match = strncasecmp(word, offers->typed, strlen(offers->typed)) == 0;
	if (is_match)
		offers->offer(offers->context, word);
	return is_match;
}

static void offer_classes(struct cw_runtime *runtime, struct offers *offers)
{
	const struct cw_classes *classes = cw_classes(runtime->model);
	for (size_t i = 0; i < classes->count; i++)
		if (!consider(offers, classes->list[i]->name) && *offers->typed)
			consider(offers, cw_short_class_name(classes->list[i]->name));
}

static void offer_types(const struct cw_runtime *runtime, struct offers *offers)
{
	size_t count;
	const struct cw_type *const *types = cw_types_list(runtime->types, &count);
	for (size_t i = 0; i < count; i++)
		consider(offers, types[i]->name);
}

static void offer_members(struct cw_runtime *runtime, const char *expression, struct offers *offers)
{
	struct cw_value value;
	/* Already cancelled, so that no index is built. */
	struct cw_job job = {.cancel = true};
	cw_evaluate(runtime, expression, &offers->arena, &job, &value, NULL);
	const struct cw_class *class =
		value.kind == CW_VALUE_IS_JAVA ? cw_object_class(runtime->model, value.bits) : value.class;
	const struct cw_layout *layout = class ? cw_class_layout(runtime->model, class) : NULL;
	for (size_t i = 0; layout && i < (value.class ? layout->static_count : layout->field_count); i++)
		if (value.class || !(layout->fields[i].flags & CW_FIELD_HEADER))
			consider(offers, (value.class ? layout->statics : layout->fields)[i].name);
	size_t count = 0;
	const struct cw_field **members =
		value.type ? cw_type_members(value.type->target ? value.type->target : value.type, &count) : NULL;
	for (size_t i = 0; i < count; i++)
		consider(offers, members[i]->name);
	free(members);
}

static void count_offer(void *count, const char *word)
{
	*(size_t *)count += word != NULL;
}

static const char *offer_in_expression(struct cw_runtime *runtime, const char *word, struct offers *offers)
{
	const char *member = word + strlen(word);
	size_t classes = 0;
	while (member > word && !strchr(".>(", member[-1]))
		member--;
	offer_classes(runtime, &(struct offers){word, count_offer, &classes});
	if (classes || member == word) {
		offer_classes(runtime, offers);
		return word;
	}
	offers->typed = member;
	if (member[-1] == '(')
		offer_types(runtime, offers);
	else
		offer_members(runtime,
			      cw_arena_copy_bytes(&offers->arena, word,
						  member - word - (member[-1] == '>' && member - word > 1 ? 2 : 1)),
			      offers);
	return member;
}

size_t cw_command_complete(struct cw_session *session, const char *line, void (*offer)(void *context, const char *word),
			   void *context)
{
	const char *word = strrchr(line, ' ') ? strrchr(line, ' ') + 1 : line;
	struct offers offers = {word, offer, context};
	struct cw_runtime *runtime = &session->runtime;
	const struct cw_command *command =
		cw_command_named(cw_arena_copy_bytes(&offers.arena, line, strcspn(line, " ")));
	if (word == line) {
		for (size_t i = 0; (command = cw_command_at(i)); i++)
			consider(&offers, command->name);
	} else if (command && word[0] == '-') {
		for (const char *at = command->usage; (at = strstr(at, "--")); at += 2)
			consider(&offers, cw_arena_copy_bytes(&offers.arena, at, strcspn(at, " ]")));
	} else if (command && command->subject == CW_SUBJECT_CLASS) {
		offer_classes(runtime, &offers);
	} else if (command && command->subject == CW_SUBJECT_TYPE) {
		offer_types(runtime, &offers);
	} else if (command && command->subject == CW_SUBJECT_THREAD) {
		CW_EACH (thread, &cw_threads(runtime->model)->list)
			consider(&offers, thread->name);
	} else if (command && command->subject == CW_SUBJECT_EXPRESSION) {
		word = offer_in_expression(runtime, word, &offers);
	}
	cw_arena_deinit(&offers.arena);
	return word - line;
}

/* What may follow what has been typed of a statement. */
#include "analyses/query/class_table.h"
#include "analyses/query/running.h"

struct offers {
	struct cw_model *model;
	const struct cw_catalogue *catalogue;
	struct cw_tokens tokens; /* those before the one being typed */
	const char *typed;
	bool is_quoted;
	void (*offer)(void *context, const char *word);
	void *context;
	struct cw_arena arena;
};

static bool starts_as_typed(const struct offers *offers, const char *word)
{
	return strncasecmp(word, offers->typed, strlen(offers->typed)) == 0;
}

static void consider_word(struct offers *offers, const char *word, const char *ending)
{
	if (!offers->is_quoted && starts_as_typed(offers, word))
		offers->offer(offers->context, cw_arena_format(&offers->arena, "%s%s", word, ending));
}

static void consider_name(struct offers *offers, const char *name, bool needs_quotes)
{
	if (!starts_as_typed(offers, name))
		return;
	needs_quotes = needs_quotes || offers->is_quoted || !cw_is_plain_word(name);
	offers->offer(offers->context, needs_quotes ? cw_quoted_name(&offers->arena, name) : name);
}

static void offer_tables(struct offers *offers)
{
	const struct cw_catalogue *catalogue = offers->catalogue;
	for (size_t i = 0; catalogue->listed_name(catalogue->context, i); i++)
		consider_name(offers, catalogue->listed_name(catalogue->context, i), false);
	consider_word(offers, "items", "(");
	consider_word(offers, "referrers", "(");
	consider_word(offers, "references_of", "(");

	/* A class may be named as a keyword is, like Order. */
	const struct cw_classes *classes = cw_classes(offers->model);
	for (size_t i = 0; i < classes->count && (*offers->typed || offers->is_quoted); i++) {
		const char *name = classes->list[i]->name, *dollar = strrchr(name, '$');
		if (!starts_as_typed(offers, name))
			name = cw_short_class_name(name);
		if (!starts_as_typed(offers, name) && dollar)
			name = dollar + 1;
		if (!(classes->list[i]->flags & CW_CLASS_DORMANT))
			consider_name(offers, name, true);
	}
}

/* Calls `use` with each class that the statement has named as a table. */
static void for_each_table(struct offers *offers, void (*use)(struct offers *, const struct cw_class *, const char *),
			   const char *argument)
{
	for (size_t i = 0; i < offers->tokens.count; i++) {
		const char *name = offers->tokens.items[i].text;
		if (!cw_token_is_name(&offers->tokens.items[i]) || !cw_is_place_of_table(offers->tokens, i))
			continue;

		size_t count;
		name = cw_arena_copy_bytes(&offers->arena, name, strlen(name) - cw_ends_with(name, "+"));
		const struct cw_class **classes =
			offers->catalogue->classes(offers->catalogue->context, name, &count, &(struct cw_error){0});
		if (classes)
			use(offers, classes[0], argument);
	}
}

static void offer_columns(struct offers *offers, const struct cw_class *class, const char *unused)
{
	(void)unused;
	CW_SCOPED(cw_class_table_deinit) struct cw_class_table table;
	cw_class_table_init(&table, offers->model, &class, 1, false);

	bool knows_keywords = cw_sqlite_load(NULL);
	CW_EACH (column, &table.columns)
		consider_name(offers, column->name,
			      knows_keywords && cw_sqlite.keyword_check(column->name, (int)strlen(column->name)));
}

/* The fields that may follow a path, by the types that its own are declared to have. */
static void offer_fields(struct offers *offers, const struct cw_class *class, const char *path)
{
	for (const char *dot = strchr(path, '.'); dot && class; path = dot + 1, dot = strchr(path, '.')) {
		const char *name = cw_arena_copy_bytes(&offers->arena, path, dot - path);
		const struct cw_java_field *field = cw_class_field(offers->model, class, name);
		CW_SCOPED(cw_text_deinit) struct cw_text type = {0};
		if (field)
			cw_type_name_from_descriptor(&type, field->signature);
		class = cw_class_named(offers->model, cw_text_string(&type));
	}

	const struct cw_layout *layout = class ? cw_class_layout(offers->model, class) : NULL;
	for (size_t i = 0; layout && i < layout->field_count; i++)
		if (!(layout->fields[i].flags & CW_FIELD_HIDDEN))
			consider_word(offers, layout->fields[i].name, "");
}

static void offer_terms(struct offers *offers)
{
	static const char *const keywords[] = {"SELECT", "DISTINCT", "FROM",  "JOIN", "WHERE", "GROUP BY",
					       "HAVING", "ORDER BY", "LIMIT", "DESC", "WITH"};
	consider_name(offers, "this", false);
	for_each_table(offers, offer_columns, NULL);

	bool follows_table = offers->tokens.count && cw_token_is(&offers->tokens.items[offers->tokens.count - 1], ".");
	for (size_t i = 0; !follows_table && cw_function_name(i); i++)
		consider_word(offers, cw_function_name(i), "(");
	for (size_t i = 0; !follows_table && i < CW_COUNT(keywords); i++)
		consider_word(offers, keywords[i], "");
}

/* The first token of the name that ends with `last`. That of a class may have dots, and no quotes yet. */
static const struct cw_token *start_of_name(struct cw_tokens tokens, const struct cw_token *last)
{
	const struct cw_token *first = last;
	while (first > tokens.items && first[-1].end == first->start &&
	       (first[-1].kind == CW_TOKEN_WORD || cw_token_is(&first[-1], ".")))
		first--;
	bool is_table = first->kind == CW_TOKEN_WORD && cw_is_place_of_table(tokens, first - tokens.items);
	return is_table && (last->kind == CW_TOKEN_WORD || cw_token_is(last, ".")) ? first : last;
}

size_t cw_query_complete(struct cw_model *model, const char *statement, const struct cw_catalogue *catalogue,
			 void (*offer)(void *context, const char *word), void *context)
{
	struct offers offers = {
		.model = model, .catalogue = catalogue, .typed = "", .offer = offer, .context = context};
	offers.tokens = cw_tokens_of(statement, &offers.arena);
	size_t start = strlen(statement);

	const struct cw_token *last = offers.tokens.count ? &offers.tokens.items[offers.tokens.count - 1] : NULL;
	const struct cw_token *first = last && last->end == start ? start_of_name(offers.tokens, last) : NULL;
	bool is_typing = first && (first->kind == CW_TOKEN_WORD || first->is_open);
	if (is_typing) {
		offers.tokens.count = first - offers.tokens.items;
		offers.is_quoted = first->kind == CW_TOKEN_QUOTED_NAME;
		offers.typed = first->is_open ? first->text : statement + first->start;
		start = first->start;
	}

	if (is_typing && first->kind == CW_TOKEN_STRING) {
		const char *path = offers.typed, *dot = strrchr(path, '.');
		offers.typed = dot ? dot + 1 : path;
		start = first->end - strlen(offers.typed);
		if (offers.tokens.count && cw_token_is(first - 1, ","))
			for_each_table(&offers, offer_fields, path);
	} else if (cw_is_place_of_table(offers.tokens, offers.tokens.count)) {
		offer_tables(&offers);
	} else {
		offer_terms(&offers);
	}

	cw_arena_deinit(&offers.arena);
	return start;
}

/* What tells one instance from another, in a line. */
#include <string.h>
#include <strings.h>

#include "analyses/values/preview.h"
#include "analyses/values/speller.h"
#include "model/collections.h"
#include "model/traits.h"

enum { MOST_WEIGHED = 48, MOST_FIELDS = 5, MOST_CHARACTERS = 60, NAMES_REMEMBERED = 32 };

/* How much a field says, by what it holds. One whose name suggests an identity or a state gets more. */
enum worth { WORTHLESS, DEFAULT_VALUE, FLAG, SOME_NUMBER, SOME_VALUE, FOR_ITS_NAME };

struct candidate {
	const struct cw_java_field *field;
	uint64_t value;
	struct cw_object target; /* of a reference */
	unsigned worth;
};

static bool has_telling_name(const char *name)
{
	static const char *const endings[] = {"Id",   "Name", "Key", "State", "Status", "Type",
					      "Kind", "Path", "Url", "Uri",   "Title",	"Message"};
	for (size_t i = 0; i < CW_COUNT(endings); i++)
		if (strcasecmp(name, endings[i]) == 0 || cw_ends_with(name, endings[i]))
			return true;
	return false;
}

/* Its traits are a bit for each of the first fields whose name is telling. */
static struct cw_match match_telling_names(struct cw_model *model, const struct cw_class *class)
{
	const struct cw_layout *layout = cw_class_layout(model, class);
	struct cw_match match = {.row = layout};
	for (size_t i = 0; i < CW_MIN(layout->field_count, NAMES_REMEMBERED); i++)
		match.traits |= (unsigned)has_telling_name(layout->fields[i].name) << i;
	return match;
}

/* Whatever its name. */
static enum worth weigh(struct cw_inspector *inspector, struct candidate *candidate)
{
	char descriptor = candidate->field->signature[0];
	if (!cw_is_reference(descriptor)) {
		enum worth if_set = descriptor == 'Z' ? FLAG : SOME_NUMBER;
		return candidate->value ? if_set : DEFAULT_VALUE;
	}

	bool is_object = candidate->value &&
			 cw_object_at(inspector->model, candidate->value, &candidate->target, CW_IGNORE_FAULT);
	return is_object && cw_class_has_value(inspector->model, candidate->target.class) ? SOME_VALUE : WORTHLESS;
}

static size_t gather_candidates(struct cw_inspector *inspector, const struct cw_object *object,
				struct candidate *candidates)
{
	struct cw_match names = cw_inspect_match(inspector, object->class, match_telling_names);
	const struct cw_layout *layout = names.row;
	size_t count = 0;
	for (size_t i = 0; i < layout->field_count && count < MOST_WEIGHED; i++) {
		struct candidate *candidate = &candidates[count];
		candidate->field = &layout->fields[i];
		if (candidate->field->flags & CW_FIELD_HIDDEN)
			continue;

		struct cw_fault fault = {0};
		cw_read_fields(inspector->model, &inspector->hint, object->addr, &candidate->field, 1,
			       &candidate->value, &fault);
		enum worth worth = cw_failed(&fault) ? WORTHLESS : weigh(inspector, candidate);
		if (!worth)
			continue;

		bool is_telling =
			i < NAMES_REMEMBERED ? names.traits >> i & 1 : has_telling_name(candidate->field->name);
		candidate->worth = worth + (is_telling ? FOR_ITS_NAME : 0);
		count++;
	}
	return count;
}

static bool is_among_best(const struct candidate *candidates, size_t count, size_t index)
{
	size_t better = 0;
	for (size_t i = 0; i < count; i++) {
		bool wins_tie = candidates[i].worth == candidates[index].worth && i < index;
		better += candidates[i].worth > candidates[index].worth || wins_tie;
	}
	return better < MOST_FIELDS;
}

static void add_field_value(struct cw_model *model, const struct candidate *candidate, struct cw_text *text)
{
	char descriptor = candidate->field->signature[0];
	if (!cw_is_reference(descriptor)) {
		cw_java_value_words(descriptor, candidate->value, text);
		return;
	}

	struct cw_fault fault = {0};
	const struct cw_object *target = &candidate->target;
	size_t start = text->length;
	const char *quote = strcmp(target->class->name, "java.lang.String") == 0 ? "\"" : "";
	cw_text_add(text, quote);
	bool is_spelled = cw_preview_spelled(model, target, MOST_CHARACTERS, text, &fault);
	cw_text_add(text, is_spelled ? quote : cw_short_class_name(target->class->name));

	if (cw_failed(&fault)) {
		cw_text_truncate(text, start);
		cw_text_add(text, "unreadable");
	}
}

/* Those with telling names come first; otherwise they keep their order, so that rows of instances line up. */
static void add_telling_fields(struct cw_inspector *inspector, const struct cw_object *object, struct cw_text *text)
{
	struct candidate candidates[MOST_WEIGHED];
	size_t count = gather_candidates(inspector, object, candidates);
	const char *separator = "  ";

	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < count; i++) {
			bool is_its_round = (candidates[i].worth > FOR_ITS_NAME) == (round == 0);
			if (!is_its_round || !is_among_best(candidates, count, i))
				continue;

			cw_text_add(text, separator);
			cw_text_add(text, candidates[i].field->name);
			cw_text_add(text, "=");
			add_field_value(inspector->model, &candidates[i], text);
			separator = ", ";
		}
	}
}

/* A row of class names would tell nothing. */
static bool starts_with_value(struct cw_model *model, uint64_t addr)
{
	CW_SCOPED(cw_collection_close) struct cw_collection collection;
	if (!cw_collection_peek(model, addr, &collection) || collection.is_reversed || collection.first)
		return true;

	struct cw_item first = {0};
	struct cw_inspector inspector = cw_inspector_for(model);
	cw_collection_pass(&collection, 0, &first, CW_IGNORE_FAULT);
	const struct cw_class *class = cw_object_class(model, collection.is_map ? first.key : first.value);
	return cw_inspect_match(&inspector, class, cw_match_value_reader).row;
}

/* They are an extra: one that cannot be read shows on the collection's own page. */
static void add_first_items(struct cw_model *model, const struct cw_object *object, struct cw_text *text)
{
	size_t start = text->length;
	struct cw_fault fault = {0};
	cw_text_add(text, "  ");

	bool is_spelled = cw_preview_spelled(model, object, MOST_CHARACTERS, text, &fault);
	bool is_empty = text->length <= start + strlen("  []");
	if (!is_spelled || is_empty || cw_failed(&fault))
		cw_text_truncate(text, start);
}

enum cw_preview cw_object_glance(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
				 struct cw_fault *why)
{
	size_t start = text->length;
	enum cw_preview kind = cw_preview_of(model, object, text, why);
	bool has_shown_elements = object->class->element && object->class->element != 'L';
	if (kind != CW_PREVIEW_OBJECT || has_shown_elements || !cw_model_has_values(model))
		return kind;

	struct cw_inspector inspector = cw_inspector_for(model);
	const struct cw_value_reader *reader = cw_inspect_match(&inspector, object->class, cw_match_value_reader).row;
	bool has_items = reader && (reader->spell == cw_spell_collection || reader->spell == cw_spell_array_field);
	if (has_items && starts_with_value(model, object->addr))
		add_first_items(model, object, text);

	bool is_only_class_name = strcmp(text->bytes + start, cw_short_class_name(object->class->name)) == 0;
	if (is_only_class_name && cw_object_has_fields(model, object->addr))
		add_telling_fields(&inspector, object, text);
	return kind;
}

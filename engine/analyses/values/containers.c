/* Objects that are spelled by what they hold: collections, arrays, holders and records. */
#include "analyses/values/speller.h"
#include "model/collections.h"
#include "model/declared.h"
#include "model/traits.h"

static void close_with(struct cw_speller *speller, const char *bracket)
{
	if (!speller->is_cut)
		cw_spell_add(speller, bracket);
}

static void add_member(struct cw_speller *speller, const struct cw_collection *collection, uint64_t member)
{
	/* A wrapper leaves toString() to the collection within, so either may be the one that meets itself. */
	bool is_itself = member == speller->nesting->addr || (member == collection->object && !collection->shows_keys);
	if (is_itself)
		cw_spell_add(speller, collection->is_map ? "(this Map)" : "(this Collection)");
	else
		cw_spell_reference(speller, member);
}

void cw_spell_collection(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	struct cw_fault *fault = &speller->inspector.fault;
	CW_SCOPED(cw_collection_close) struct cw_collection collection;
	bool is_preview = speller->audience == CW_FOR_PREVIEW;
	if (!(is_preview ? cw_collection_peek : cw_collection_open)(speller->inspector.model, addr, &collection)) {
		cw_spell_decline(speller, addr);
		return;
	}

	/* A reversed view can be read only from the far end. */
	enum { MOST_READ_FOR_PREVIEW = 10000 };
	if (is_preview && (collection.is_reversed ? collection.size : 0) + collection.first > MOST_READ_FOR_PREVIEW)
		cw_spell_decline(speller, addr);
	if (!is_preview || collection.size < MOST_READ_FOR_PREVIEW)
		cw_collection_settle(&collection);
	cw_fail_like(fault, &collection.fault);

	bool has_braces = collection.is_map && !collection.is_entry_set;
	cw_spell_add(speller, has_braces ? "{" : "[");
	struct cw_item item;
	for (uint64_t i = 0; i < collection.size && cw_speller_goes_on(speller); i++) {
		if (!cw_collection_pass(&collection, i, &item, fault))
			return;

		cw_spell_add(speller, i ? ", " : "");
		if (collection.is_map) {
			add_member(speller, &collection, item.key);
			cw_spell_add(speller, "=");
		}
		add_member(speller, &collection, item.value);
	}
	close_with(speller, has_braces ? "}" : "]");
}

/* As Arrays.deepToString does: an array's own toString() says nothing. */
void cw_spell_array(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	struct cw_object array = cw_inspect_object(&speller->inspector, addr);
	uint64_t length = cw_inspect_length(&speller->inspector, &array);

	cw_spell_add(speller, "[");
	for (uint64_t i = 0; i < length && cw_speller_goes_on(speller); i++) {
		uint64_t element = cw_inspect_element(&speller->inspector, &array, i);
		if (cw_failed(&speller->inspector.fault))
			return;

		cw_spell_add(speller, i ? ", " : "");
		cw_spell_value(speller, array.class->element, element);
	}
	close_with(speller, "]");
}

void cw_spell_array_field(struct cw_speller *speller, uint64_t addr, const char *field)
{
	cw_spell_array(speller, cw_spell_get(speller, addr, field), NULL);
}

void cw_spell_held(struct cw_speller *speller, uint64_t addr, const char *field)
{
	cw_spell_reference(speller, cw_spell_get(speller, addr, field));
}

void cw_spell_optional(struct cw_speller *speller, uint64_t addr, const char *field)
{
	uint64_t held = cw_spell_get(speller, addr, field);
	if (!held) {
		cw_spell_add(speller, "Optional.empty");
		return;
	}

	cw_spell_add(speller, "Optional[");
	cw_spell_reference(speller, held);
	close_with(speller, "]");
}

void cw_spell_entry(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	uint64_t key = cw_spell_get(speller, addr, "key"), value = cw_spell_get(speller, addr, "value");
	cw_spell_reference(speller, key);
	if (!cw_speller_goes_on(speller))
		return;

	cw_spell_add(speller, "=");
	cw_spell_reference(speller, value);
}

/* Class.getSimpleName, by how javac names nested and local classes. */
static const char *simple_name(const struct cw_class *class)
{
	const char *name = cw_short_class_name(class->name);
	const char *dollar = strrchr(name, '$');
	return dollar ? dollar + 1 + strspn(dollar + 1, "0123456789") : name;
}

void cw_spell_record(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	struct cw_inspector *inspector = &speller->inspector;
	const struct cw_class *class = inspector->subject.class;
	const struct cw_java_field *const *components = cw_class_declared_fields(inspector->model, class);
	cw_fail_like(&inspector->fault, &cw_class_layout(inspector->model, class)->fault);

	cw_text_printf(speller->text, "%s[", simple_name(class));
	for (size_t i = 0; components[i] && cw_speller_goes_on(speller); i++) {
		uint64_t value = cw_field_value(inspector->model, addr, components[i], &inspector->fault);
		if (cw_failed(&inspector->fault))
			return;

		cw_text_printf(speller->text, "%s%s=", i ? ", " : "", components[i]->name);
		cw_spell_value(speller, components[i]->signature[0], value);
	}
	close_with(speller, "]");
}

/* A heap file does not say which classes are interfaces. */
void cw_spell_class(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	struct cw_model *model = speller->inspector.model;
	const struct cw_class *class = cw_class_mirrored_by(model, addr);
	bool may_be_interface = class && !cw_model_is_memory(model) && class->super && !class->super->super &&
				!cw_class_declared_fields(model, class)[0];
	if (!class || class->flags & (CW_CLASS_ARRAY | CW_CLASS_PRIMITIVE)) {
		cw_spell_decline(speller, addr);
		return;
	}

	const char *kind = class->flags & CW_CLASS_INTERFACE ? "interface " : "class ";
	cw_text_printf(speller->text, "%s%s", may_be_interface ? "" : kind, class->name);
}

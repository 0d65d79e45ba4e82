#include "analyses/values/value.h"

#include "analyses/values/speller.h"

static const struct cw_value_reader *reader_of(struct cw_inspector *inspector, const struct cw_class *class)
{
	return cw_inspect_match(inspector, class, cw_match_value_reader).row;
}

bool cw_class_has_value(struct cw_model *model, const struct cw_class *class)
{
	struct cw_inspector inspector = cw_inspector_for(model);
	const struct cw_value_reader *reader = reader_of(&inspector, class);
	return reader && reader->nature != CW_NATURE_COMPOUND;
}

static struct cw_datum read_datum(struct cw_speller *speller, struct cw_object object)
{
	enum { MOST_HOLDERS = 8 };
	struct cw_inspector *inspector = &speller->inspector;
	const struct cw_value_reader *reader = reader_of(inspector, object.class);

	for (unsigned i = 0; i < MOST_HOLDERS && reader && reader->nature == CW_NATURE_HOLDER; i++) {
		uint64_t held = cw_spell_get(speller, object.addr, reader->field);
		if (!held)
			return (struct cw_datum){CW_DATUM_NULL};
		object = cw_inspect_object(inspector, held);
		reader = reader_of(inspector, object.class);
	}

	if (!reader || reader->nature == CW_NATURE_COMPOUND || reader->nature == CW_NATURE_HOLDER)
		return (struct cw_datum){0};
	inspector->recent = object;
	if (reader->number)
		return reader->number(speller, object.addr, reader->field);

	bool is_whole = cw_spell_known(speller, &object) && !speller->is_cut;
	return (struct cw_datum){is_whole ? CW_DATUM_TEXT : CW_DATUM_NONE};
}

struct cw_datum cw_object_value(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
				struct cw_fault *fault)
{
	size_t start = text->length;
	struct cw_speller speller = cw_speller_for(model, CW_FOR_QUERY, UINT32_MAX, text);
	struct cw_datum datum = read_datum(&speller, *object);

	/* An unknown layout is no damage. */
	const struct cw_fault *own = &speller.inspector.fault;
	if (cw_failed(own))
		datum = (struct cw_datum){0};
	if (cw_failed(own) && own->kind != CW_FAULT_NO_FIELD)
		cw_fail_like(fault, own);

	if (datum.kind != CW_DATUM_TEXT && text->length > start)
		cw_text_truncate(text, start);
	return datum;
}

enum cw_spelling cw_object_to_string(struct cw_model *model, const struct cw_object *object, uint64_t most,
				     struct cw_text *text, struct cw_fault *fault)
{
	return cw_object_to_long_string(model, object, most, text, NULL, fault);
}

enum cw_spelling cw_object_to_long_string(struct cw_model *model, const struct cw_object *object, uint64_t most,
					  struct cw_text *text, const struct cw_job *job, struct cw_fault *fault)
{
	struct cw_speller speller = cw_speller_for(model, CW_FOR_STRING, most, text);
	speller.job = job;
	if (!cw_spell_known(&speller, object))
		return CW_SPELLING_NONE;

	cw_fail_like(fault, &speller.inspector.fault);
	return speller.is_cut || cw_failed(&speller.inspector.fault) ? CW_SPELLING_CUT : CW_SPELLING_WHOLE;
}

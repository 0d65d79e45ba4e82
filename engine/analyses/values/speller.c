#include "analyses/values/speller.h"

#include <inttypes.h>

#include "analyses/values/preview.h"
#include "base/bytes.h"
#include "base/limits.h"
#include "model/string_storage.h"

struct cw_speller cw_speller_for(struct cw_model *model, enum cw_audience audience, uint64_t most, struct cw_text *text)
{
	return (struct cw_speller){
		.inspector = cw_inspector_for(model),
		.audience = audience,
		.text = text,
		.end = text->length + CW_MIN(most, UINT64_MAX - text->length),
	};
}

uint64_t cw_speller_room(const struct cw_speller *speller)
{
	return speller->end - CW_MIN(speller->end, speller->text->length);
}

bool cw_speller_goes_on(struct cw_speller *speller)
{
	if (!cw_speller_room(speller) || cw_failed(&speller->inspector.fault) || cw_job_cancelled(speller->job))
		speller->is_cut = true;
	return !speller->is_cut;
}

void cw_spell_decline(struct cw_speller *speller, uint64_t addr)
{
	cw_fail(&speller->inspector.fault, CW_FAULT_NO_FIELD, addr, "a known layout");
}

void cw_spell_string(struct cw_speller *speller, uint64_t addr)
{
	struct cw_inspector *inspector = &speller->inspector;
	struct cw_object string = cw_inspect_object(inspector, addr);
	uint64_t room = cw_speller_room(speller);
	if (string.class &&
	    cw_string_read_object(inspector->model, &string, room, speller->text, &inspector->fault) > room)
		speller->is_cut = true;
}

void cw_spell_value(struct cw_speller *speller, char descriptor, uint64_t value)
{
	if (cw_is_reference(descriptor)) {
		cw_spell_reference(speller, value);
	} else if (descriptor == 'Z') {
		cw_spell_add(speller, value ? "true" : "false");
	} else if (descriptor == 'C') {
		cw_text_add_character(speller->text, value);
	} else if (descriptor == 'F' || descriptor == 'D') {
		double real = cw_real_from_bits(value, cw_primitive_size(descriptor));
		cw_spell_real(speller->text, real, descriptor == 'F', cw_java_release(speller->inspector.model));
	} else {
		cw_java_value_text(descriptor, value, speller->text);
	}
}

bool cw_spell_known(struct cw_speller *speller, const struct cw_object *object)
{
	struct cw_inspector *inspector = &speller->inspector;
	struct cw_match match = cw_inspect_match(inspector, object->class, cw_match_value_reader);
	const struct cw_value_reader *reader = match.row;
	if (!reader || cw_failed(&inspector->fault))
		return false;

	/* Objects that share their parts can make text without end, and far more slowly than its length suggests. */
	enum { BYTES_FOR_AN_OPENING = 64, AMPLE_ROOM = 1 << 20 };
	if (reader->nature == CW_NATURE_COMPOUND && cw_speller_room(speller) > AMPLE_ROOM)
		speller->end -= BYTES_FOR_AN_OPENING;

	const struct cw_nesting *outer = speller->nesting;
	struct cw_nesting nesting = {object->addr, .depth = outer ? outer->depth + 1 : 0, .outer = outer};
	size_t start = speller->text->length;
	bool was_cut = speller->is_cut;

	inspector->subject = *object;
	inspector->subject_as = match.class;
	speller->nesting = &nesting;
	reader->spell(speller, object->addr, reader->field);
	speller->nesting = outer;

	/* An object that is still being constructed has nulls. A string has no raw fields worth falling back to. */
	enum cw_fault_kind fault = inspector->fault.kind;
	bool is_unknown = fault == CW_FAULT_NO_FIELD || fault == CW_FAULT_NULL;
	if (!is_unknown || reader->nature == CW_NATURE_STRING)
		return true;

	cw_text_truncate(speller->text, start);
	inspector->fault = (struct cw_fault){0};
	speller->is_cut = was_cut;
	return false;
}

static bool is_being_spelled(const struct cw_speller *speller, uint64_t addr)
{
	const struct cw_nesting *nesting = speller->nesting;
	while (nesting && nesting->addr != addr)
		nesting = nesting->outer;
	return nesting;
}

void cw_spell_reference(struct cw_speller *speller, uint64_t addr)
{
	if (!addr) {
		cw_spell_add(speller, "null");
		return;
	}

	struct cw_object object = cw_inspect_object(&speller->inspector, addr);
	if (!object.class)
		return;

	/* Java would overflow its stack on a cycle. */
	bool is_too_deep = speller->nesting && speller->nesting->depth >= CW_LIMIT_VALUE_DEPTH;
	if (!is_too_deep && !is_being_spelled(speller, addr) && cw_spell_known(speller, &object))
		return;

	bool is_preview = speller->audience == CW_FOR_PREVIEW;
	cw_spell_add(speller, is_preview ? cw_short_class_name(object.class->name) : object.class->name);
	if (!is_preview)
		cw_text_printf(speller->text, "@0x%" PRIx64, addr);
}

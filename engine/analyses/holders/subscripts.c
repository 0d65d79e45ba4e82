#include "analyses/holders/subscripts.h"

#include <inttypes.h>
#include <string.h>

#include "analyses/holders/namer.h"
#include "analyses/values/preview.h"
#include "base/scope.h"
#include "model/collections.h"
#include "model/traits.h"

enum { LONGEST_KEY = 40, MOST_WRAPPER_STEPS = 8, MOST_SUBSCRIPTS = 8 };

static const char any_item[] = "[*]";

bool cw_key_words(struct cw_model *model, uint64_t key, struct cw_text *text)
{
	CW_SCOPED(cw_text_deinit) struct cw_text preview = {0};
	enum cw_preview kind = cw_object_preview(model, key, &preview, CW_IGNORE_FAULT);
	const struct cw_class *class = cw_object_class(model, key);
	bool is_only_class = class && strcmp(cw_short_class_name(class->name), cw_text_string(&preview)) == 0;
	if (kind == CW_PREVIEW_UNREADABLE || is_only_class)
		return false;

	if (preview.length > LONGEST_KEY) {
		size_t length = LONGEST_KEY - strlen("...\"");
		while (length && (preview.bytes[length] & 0xc0) == 0x80)
			length--;
		cw_text_truncate(&preview, length);
		cw_text_add(&preview, kind == CW_PREVIEW_STRING ? "...\"" : "...");
	}
	cw_text_add(text, cw_text_string(&preview));
	return true;
}

static uint32_t number_of(const struct cw_namer *namer, uint64_t addr)
{
	return cw_number_of(namer->paths->numbering, addr);
}

static bool is_named(struct cw_namer *namer, uint64_t addr)
{
	return cw_label_of(namer, number_of(namer, addr)).passage == CW_PASSED_NOTHING;
}

/* The one before it on its path, but 0 at the object that the words stand for. */
static uint64_t before_inside(struct cw_namer *namer, uint64_t addr)
{
	return is_named(namer, addr) ? 0 : cw_path_before(namer->paths, addr);
}

/* The collection that has the items, of which the object is a wrapper or which it is itself; or 0. */
static uint64_t innermost_of(struct cw_model *model, uint64_t addr)
{
	struct cw_collection collection;
	if (!cw_collection_peek(model, addr, &collection))
		return 0;
	cw_collection_close(&collection);
	return collection.object;
}

uint64_t cw_collection_around(struct cw_namer *namer, uint64_t addr)
{
	uint64_t innermost = 0;
	while (addr && !(innermost = innermost_of(namer->model, addr)))
		addr = before_inside(namer, addr);

	uint64_t outermost = addr;
	for (unsigned steps = 0; addr && steps < MOST_WRAPPER_STEPS; steps++, addr = before_inside(namer, addr))
		if (innermost_of(namer->model, addr) == innermost)
			outermost = addr;
	return outermost;
}

static bool add_item_subscript(struct cw_model *model, uint64_t whole, uint64_t value, struct cw_text *text)
{
	struct cw_collection collection;
	if (!cw_collection_open(model, whole, &collection))
		return false;

	struct cw_item item = {0};
	uint64_t index = 0;
	while (index < collection.size && cw_collection_pass(&collection, index, &item, CW_IGNORE_FAULT) &&
	       item.value != value)
		index++;
	cw_collection_close(&collection);
	if (item.value != value)
		return false;

	cw_text_add(text, "[");
	if (!collection.is_map)
		cw_text_printf(text, "%" PRIu64, index);
	else if (!cw_key_words(model, item.key, text))
		cw_text_add(text, "*");
	cw_text_add(text, "]");
	return true;
}

/* Those that lead to an object from the one that its holder's words stand for. */
static void add_subscripts(struct cw_namer *namer, uint64_t addr, unsigned depth, struct cw_text *text)
{
	uint64_t before = before_inside(namer, addr);
	if (!before)
		return;

	CW_SCOPED(cw_text_deinit) struct cw_text last = {0};
	uint64_t whole = cw_collection_around(namer, before);
	struct cw_edge edge;
	if (!whole || !add_item_subscript(namer->model, whole, addr, &last)) {
		bool is_element = cw_edge_between(namer->paths->edges, before, addr, &edge) &&
				  edge.via == CW_VIA_MEMBER && !edge.field;
		whole = is_element ? before : 0;
		if (is_element)
			cw_text_printf(&last, "[%" PRIu64 "]", edge.index);
	}

	size_t start = text->length;
	if (whole && depth < MOST_SUBSCRIPTS)
		add_subscripts(namer, whole, depth + 1, text);
	else
		cw_text_add(text, any_item);

	/* An index into a library's own array would mean nothing to the reader. */
	if (!cw_ends_with(cw_text_string(text) + start, any_item))
		cw_text_add(text, cw_text_string(&last));
}

/* Whether the object is one of several inside what the words stand for, and not just what a wrapper wraps. */
static bool is_an_item(struct cw_namer *namer, uint64_t addr)
{
	for (uint64_t before = before_inside(namer, addr); before; before = before_inside(namer, before)) {
		const struct cw_class *class = cw_object_class(namer->model, before);
		if (class && (class->element || cw_class_is_collection(namer->model, class)))
			return true;
	}
	return false;
}

/* The fields of an object's label, and then the way from the last of them to the object. */
static void add_fields(struct cw_namer *namer, uint64_t addr, struct cw_text *text)
{
	struct cw_labelled labelled = cw_label_of(namer, number_of(namer, addr));
	uint64_t named = cw_named_object(namer, addr);
	if (labelled.label->field_count > 1) {
		add_fields(namer, cw_path_before(namer->paths, named), text);
		cw_text_add(text, strrchr(labelled.label->fields, '.'));
	} else {
		cw_text_add(text, labelled.label->fields);
	}

	if (labelled.passage == CW_PASSED_COLLECTIONS && is_an_item(namer, addr))
		add_subscripts(namer, addr, 0, text);
}

void cw_holder_spell(struct cw_namer *namer, uint64_t addr, struct cw_text *text)
{
	const struct cw_holder_name *name = cw_holder_of(namer, addr);
	const struct cw_label *label = name->class ? cw_label_of(namer, number_of(namer, addr)).label : NULL;
	if (!label || !cw_model_has_values(namer->model)) {
		cw_text_add(text, name->words);
		return;
	}

	add_fields(namer, addr, text);
	cw_text_add(text, name->words + strlen(label->fields));
}

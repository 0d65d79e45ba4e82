#include "analyses/holders/contents.h"

#include <string.h>

#include "analyses/holders/makeup.h"
#include "analyses/holders/namer.h"
#include "analyses/holders/subscripts.h"
#include "analyses/values/preview.h"
#include "base/scope.h"
#include "model/collections.h"

enum { ITEMS_LOOKED_AT = 64, MOST_TASK_WRAPPERS = 4, ROOM_FOR_KEYS = 48, LEAST_ENTRIES = 16 };

struct describer {
	struct cw_namer *namer;
	struct cw_model *model;
	struct cw_text *text;
	struct cw_contents result;
};

/* A lambda's class is called Main$$Lambda/0x00007f and the like. */
static void add_class_words(const struct cw_class *class, const char *noun_for_lambda, struct cw_text *text)
{
	const char *name = cw_short_class_name(class->name), *lambda = strstr(name, "$$Lambda");
	if (lambda)
		cw_text_printf(text, "%s of %.*s", noun_for_lambda, (int)(lambda - name), name);
	else
		cw_text_add(text, name);
}

/* As many as fit in a few words; or else their class. */
static void add_keys(struct describer *describer, const uint64_t *keys, size_t count)
{
	CW_SCOPED(cw_text_deinit) struct cw_text list = {0}, last = {0};
	for (size_t i = 0; i < count && list.length + 2 * last.length < ROOM_FOR_KEYS; i++) {
		CW_SCOPED(cw_text_deinit) struct cw_text next = {0};
		if (!cw_key_words(describer->model, keys[i], &next) || strcmp(next.bytes, cw_text_string(&last)) == 0)
			break;
		cw_text_printf(&list, "%s%s", list.length ? ", " : "", cw_text_string(&last));
		cw_text_truncate(&last, 0);
		cw_text_add(&last, next.bytes);
	}

	const struct cw_class *class = count ? cw_object_class(describer->model, keys[0]) : NULL;
	if (last.length) {
		cw_text_printf(describer->text, ", with keys such as %s%s%s", cw_text_string(&list),
			       list.length ? " and " : "", last.bytes);
	} else if (class) {
		cw_text_add(describer->text, ", with keys of class ");
		add_class_words(class, "lambda", describer->text);
	}
}

/* What was submitted, inside the futures and adapters of java.util.concurrent. */
static uint64_t task_inside(struct cw_model *model, uint64_t task)
{
	for (unsigned i = 0; i < MOST_TASK_WRAPPERS; i++) {
		const struct cw_class *class = cw_object_class(model, task);
		bool is_wrapper = class && cw_starts_with(class->name, "java.util.concurrent.");
		uint64_t inner =
			is_wrapper ? cw_object_get(model, task, "callable|task|fn|runnable", CW_IGNORE_FAULT) : 0;
		if (!inner)
			break;
		task = inner;
	}
	return task;
}

static const struct cw_class *commonest_class(struct cw_model *model, const uint64_t *objects, size_t count)
{
	const struct cw_class *classes[ITEMS_LOOKED_AT], *commonest = NULL;
	size_t most = 0;
	for (size_t i = 0; i < count; i++) {
		classes[i] = cw_object_class(model, objects[i]);
		size_t so_far = 0;
		for (size_t j = 0; j <= i; j++)
			so_far += classes[j] == classes[i];
		if (classes[i] && so_far > most) {
			most = so_far;
			commonest = classes[i];
		}
	}
	return commonest;
}

static void add_samples(struct describer *describer, struct cw_collection *collection, bool are_tasks)
{
	uint64_t keys[ITEMS_LOOKED_AT], values[ITEMS_LOOKED_AT];
	size_t count = 0;
	for (struct cw_item item; count < CW_MIN(collection->size, ITEMS_LOOKED_AT) &&
				  cw_collection_pass(collection, count, &item, CW_IGNORE_FAULT);
	     count++) {
		keys[count] = item.key;
		values[count] = are_tasks ? task_inside(describer->model, item.value) : item.value;
	}
	if (!count)
		return;

	describer->result.sample = values[count - 1];
	const struct cw_class *class = commonest_class(describer->model, values, count);
	if (collection->is_map) {
		add_keys(describer, keys, CW_MIN(count, CW_SAMPLES));
	} else if (class) {
		cw_text_add(describer->text, ", such as ");
		add_class_words(class, "a lambda", describer->text);
	}
}

/* Says where a collection lies that is deep in a library, unless that is a mere part of a larger one. */
static void add_place(struct describer *describer, uint64_t owner, uint64_t collection)
{
	const struct cw_class *class = cw_object_class(describer->model, owner);
	struct cw_edge edge;
	bool is_field =
		class && cw_edge_between(describer->namer->paths->edges, owner, collection, &edge) && edge.field;
	bool is_known_part = is_field && cw_role_of(describer->namer, class)->author <= CW_BY_LIBRARY;
	if (is_known_part && !cw_role_of(describer->namer, class)->only_contains && !strchr(edge.field->name, '$'))
		cw_text_printf(describer->text, " in %s.%s", cw_short_class_name(class->name), edge.field->name);
}

/* `total` is the size of this collection and its siblings together. */
static void add_collection(struct describer *describer, uint64_t addr, uint64_t total, size_t siblings)
{
	struct cw_collection collection;
	if (!cw_collection_open(describer->model, addr, &collection))
		return;

	uint64_t owner = cw_path_before(describer->namer->paths, addr);
	bool are_tasks = cw_object_has(describer->model, owner, "workQueue");
	const char *noun = are_tasks ? "queued tasks" : collection.is_map ? "entries" : "items";
	cw_text_printf(describer->text, "%s %s", cw_figure_count(total).text, noun);

	if (siblings > 1)
		cw_text_printf(describer->text, " in %s %s", cw_figure_count(siblings).text,
			       collection.is_map ? "maps" : "collections");
	else if (!are_tasks && cw_named_object(describer->namer, addr) != addr)
		add_place(describer, owner, addr);

	describer->result.entries = total;
	add_samples(describer, &collection, are_tasks);
	cw_collection_close(&collection);
}

static uint64_t size_of(struct cw_model *model, uint64_t addr)
{
	struct cw_collection collection;
	if (!cw_collection_open(model, addr, &collection))
		return 0;
	cw_collection_settle(&collection);
	cw_collection_close(&collection);
	return collection.size;
}

static bool add_collections(struct describer *describer, const struct cw_hoard *hoard)
{
	uint64_t first = cw_collection_around(describer->namer, hoard->hoarders.items[0].spot), total = 0;
	if (!first)
		return false;

	size_t siblings = 0;
	CW_EACH (hoarder, &hoard->hoarders) {
		uint64_t collection = cw_collection_around(describer->namer, hoarder->spot);
		siblings += collection != 0;
		total += collection ? size_of(describer->model, collection) : 0;
	}

	/* One item is no crowd: the bytes spread out somewhere inside it. */
	if (total <= 1)
		return false;

	describer->result.focus = first;
	add_collection(describer, first, total, siblings);
	return true;
}

static void add_part(struct describer *describer, const char *before, const struct cw_makeup_part *part)
{
	cw_text_printf(describer->text, "%s%s ", before, cw_figure_count(part->count).text);
	add_class_words(part->class, part->count == 1 ? "lambda" : "lambdas", describer->text);
}

static void add_entries(struct describer *describer, const struct cw_makeup_part *entries)
{
	uint64_t keys[CW_SAMPLES];
	const struct cw_java_field *key = cw_class_field(describer->model, entries->class, CW_ENTRY_KEY);
	for (size_t i = 0; i < CW_SAMPLES; i++)
		keys[i] = cw_field_value(describer->model, entries->samples[i], key, CW_IGNORE_FAULT);

	describer->result.entries = entries->count;
	cw_text_printf(describer->text, "%s entries", cw_figure_count(entries->count).text);
	if (cw_is_reference(key->signature[0]))
		add_keys(describer, keys, CW_SAMPLES);
}

/* Most things have some small map among their parts, which does not make a map of them. */
static bool is_made_of_entries(const struct cw_makeup *makeup, const struct cw_hoard *hoard)
{
	bool has_enough = makeup->entries.count >= LEAST_ENTRIES * hoard->hoarders.count;
	return has_enough && makeup->bytes_in_entries > makeup->bytes / 2 && hoard->name->kind != CW_HELD_BY_ROOT;
}

/* The text in a large array would push the rest of the finding off the screen. */
static void add_short_preview(struct describer *describer, uint64_t addr)
{
	enum { ROOM_FOR_TEXT = 40, CONTINUATION_MASK = 0xc0, CONTINUATION = 0x80 };
	CW_SCOPED(cw_text_deinit) struct cw_text preview = {0};
	cw_object_preview(describer->model, addr, &preview, CW_IGNORE_FAULT);

	size_t end = strcspn(cw_text_string(&preview), "\"") + ROOM_FOR_TEXT;
	if (end + strlen("...\"") < preview.length) {
		while (end && (preview.bytes[end] & CONTINUATION_MASK) == CONTINUATION)
			end--;
		cw_text_truncate(&preview, end);
		cw_text_add(&preview, "...\"");
	}
	cw_text_add(describer->text, cw_text_string(&preview));
}

static void add_classes(struct describer *describer, const struct cw_makeup *makeup)
{
	if (makeup->heaviest.count == 1) {
		cw_text_add(describer->text, makeup->objects > 1 ? "mostly one " : "");
		add_short_preview(describer, makeup->heaviest.samples[0]);
	} else if (makeup->heaviest.count) {
		bool is_most = makeup->heaviest.bytes > makeup->bytes / 2;
		add_part(describer, is_most ? "mostly " : "many things, among them ", &makeup->heaviest);
	}

	if (makeup->own.count > 1 && makeup->own.class != makeup->heaviest.class)
		add_part(describer, ", with ", &makeup->own);
}

static void add_makeup(struct describer *describer, const struct cw_makeup *makeup, const struct cw_hoard *hoard)
{
	describer->result.sample = makeup->heaviest.samples[0];
	if (hoard->name->kind == CW_HELD_BY_FINALIZER && makeup->finalized.count) {
		add_part(describer, "", &makeup->finalized);
		cw_text_add(describer->text, " are unreachable, but wait for finalize()");
	} else if (is_made_of_entries(makeup, hoard)) {
		add_entries(describer, &makeup->entries);
	} else {
		add_classes(describer, makeup);
	}
}

bool cw_hoard_contents(struct cw_namer *namer, const struct cw_hoards *hoards, const struct cw_hoard *hoard,
		       struct cw_contents *contents, struct cw_text *text, struct cw_error *error)
{
	struct describer describer = {namer, namer->model, text, .result.focus = hoard->hoarders.items[0].addr};
	bool is_miscellany = hoard->name->kind == CW_HELD_BY_FINALIZER ||
			     (hoard->name->kind == CW_HELD_BY_ROOT && hoard->hoarders.count > 1);
	if (is_miscellany || !add_collections(&describer, hoard)) {
		struct cw_makeup makeup;
		if (!cw_hoard_makeup(namer, hoards, hoard, &makeup, error))
			return false;
		add_makeup(&describer, &makeup, hoard);
	}
	*contents = describer.result;
	return true;
}

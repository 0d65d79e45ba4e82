#include "analyses/values/keys.h"

#include <string.h>

#include "analyses/values/value.h"
#include "base/scope.h"

enum likeness { UNLIKE, ALIKE, EXACT };

struct search {
	struct cw_model *model;
	struct cw_wanted_key wanted;
	const struct cw_class *class; /* that a key must have; or NULL */
	struct cw_text spelled;	      /* of the key in hand */
};

static bool is_spelled_as_wanted(struct search *search, const struct cw_object *key, struct cw_fault *fault)
{
	cw_text_truncate(&search->spelled, 0);
	uint64_t most = strlen(search->wanted.text) + 1;
	return cw_object_to_string(search->model, key, most, &search->spelled, fault) == CW_SPELLING_WHOLE &&
	       strcmp(cw_text_string(&search->spelled), search->wanted.text) == 0;
}

static enum likeness compare_key(struct search *search, uint64_t addr, struct cw_fault *fault)
{
	const struct cw_wanted_key *wanted = &search->wanted;
	if (wanted->is_object && addr == wanted->object)
		return EXACT;
	if (wanted->is_number && addr && addr == (uint64_t)wanted->number)
		return ALIKE;

	struct cw_object key;
	if (!addr || !cw_object_at(search->model, addr, &key, fault) || (search->class && key.class != search->class))
		return UNLIKE;

	if (wanted->is_number) {
		cw_text_truncate(&search->spelled, 0);
		struct cw_datum datum = cw_object_value(search->model, &key, &search->spelled, fault);
		return datum.kind == CW_DATUM_INTEGER && datum.integer == wanted->number ? ALIKE : UNLIKE;
	}

	if (!wanted->text || !is_spelled_as_wanted(search, &key, fault))
		return UNLIKE;
	return strcmp(key.class->name, "java.lang.String") == 0 ? EXACT : ALIKE;
}

/* A String's raw text has a character beyond 16 bits as two surrogates, where typed text has it in UTF-8. */
static void add_as_java_text(struct cw_text *text, const char *typed)
{
	enum { LONG_LEAD = 0xf0, FIRST_BEYOND = 0x10000, HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00 };
	cw_text_add(text, "");
	for (const uint8_t *at = (const uint8_t *)typed; *at;) {
		if (*at < LONG_LEAD || strnlen((const char *)at, 4) < 4) {
			cw_text_add_bytes(text, at++, 1);
			continue;
		}

		uint32_t point = (at[0] & 7) << 18 | (at[1] & 63) << 12 | (at[2] & 63) << 6 | (at[3] & 63);
		cw_text_add_character(text, HIGH_SURROGATE + ((point - FIRST_BEYOND) >> 10 & 1023));
		cw_text_add_character(text, LOW_SURROGATE + (point & 1023));
		at += 4;
	}
}

/* An object with a value is looked for by that, as equals() would. */
static void describe_wanted(struct search *search, struct cw_text *text, struct cw_fault *fault)
{
	enum { LONGEST_KEY = 1 << 20 };
	struct cw_wanted_key *wanted = &search->wanted;
	struct cw_object object;

	if (wanted->text) {
		add_as_java_text(text, wanted->text);
		wanted->text = text->bytes;
	} else if (wanted->object && cw_object_at(search->model, wanted->object, &object, fault)) {
		bool is_spelled =
			!(object.class->flags & CW_CLASS_ARRAY) &&
			cw_object_to_string(search->model, &object, LONGEST_KEY, text, fault) == CW_SPELLING_WHOLE;
		search->class = object.class;
		wanted->text = is_spelled ? cw_text_string(text) : NULL;
	}
}

struct matches {
	struct cw_item *first_two;
	uint64_t count;
	bool is_exact;
};

static void consider(struct search *search, const struct cw_item *item, struct matches *matches, struct cw_fault *fault)
{
	enum likeness likeness = matches->is_exact ? UNLIKE : compare_key(search, item->key, fault);
	if (likeness == EXACT)
		*matches = (struct matches){matches->first_two, .is_exact = true};
	if (likeness != UNLIKE && matches->count < 2)
		matches->first_two[matches->count] = *item;
	matches->count += likeness != UNLIKE;
}

/* Right for a String in ASCII, and for a box that is not negative. A wrong guess only misses the short cut. */
static bool guess_hash(const struct cw_wanted_key *wanted, uint32_t *hash)
{
	*hash = (uint32_t)wanted->number ^ (uint32_t)((uint64_t)wanted->number >> 32);
	for (const char *at = cw_or_empty(wanted->text); *at; at++)
		*hash = 31 * *hash + (uint8_t)*at;
	return wanted->text || (wanted->is_number && wanted->number >= 0);
}

/* Text that only some other value is spelled as is no answer yet, since a String elsewhere would beat it. */
static bool find_in_bucket(struct search *search, const struct cw_collection *map, struct matches *matches)
{
	enum { MOST_IN_BUCKET = 64 };
	struct cw_item items[MOST_IN_BUCKET];
	uint32_t hash;
	size_t count = guess_hash(&search->wanted, &hash) ? cw_map_bucket(map, hash, items, MOST_IN_BUCKET) : 0;

	for (size_t i = 0; i < count; i++)
		consider(search, &items[i], matches, CW_IGNORE_FAULT);
	return matches->is_exact || (matches->count && search->wanted.is_number);
}

uint64_t cw_map_find(struct cw_collection *map, const struct cw_wanted_key *wanted, struct cw_item found[2],
		     struct cw_job *job, struct cw_fault *fault)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	struct search search = {.model = map->model, .wanted = *wanted};
	struct matches matches = {found};
	describe_wanted(&search, &text, fault);

	if (!find_in_bucket(&search, map, &matches)) {
		matches.count = 0;
		cw_collection_settle(map);
		cw_fail_like(fault, &map->fault);

		struct cw_item item;
		for (uint64_t i = 0; i < map->size && !matches.is_exact && !cw_job_cancelled(job); i++) {
			if (!cw_collection_pass(map, i, &item, fault))
				break;
			consider(&search, &item, &matches, fault);
		}
	}

	cw_text_deinit(&search.spelled);
	return matches.count;
}

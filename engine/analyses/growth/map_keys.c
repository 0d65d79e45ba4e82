#include "analyses/growth/map_keys.h"

#include "analyses/values/preview.h"
#include "analyses/values/value.h"
#include "base/scope.h"

enum { LONGEST_KEY = 4096, LONGEST_KEY_SHOWN = 80 };

static const char *glance_at(struct cw_model *model, uint64_t addr, struct cw_text *text)
{
	struct cw_object object;
	cw_text_truncate(text, 0);
	if (cw_object_at(model, addr, &object, CW_IGNORE_FAULT))
		cw_object_glance(model, &object, text, CW_IGNORE_FAULT);
	return cw_text_string(text);
}

bool cw_key_read(struct cw_model *model, uint64_t addr, struct cw_key *key, struct cw_arena *arena)
{
	struct cw_object object;
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	if (!cw_object_at(model, addr, &object, CW_IGNORE_FAULT) || object.class->element)
		return false;

	if (cw_object_to_string(model, &object, LONGEST_KEY, &text, CW_IGNORE_FAULT) != CW_SPELLING_WHOLE ||
	    strstr(cw_text_string(&text), "@0x")) {
		key->glance = cw_arena_copy(arena, glance_at(model, addr, &text));
		const char *fields = strstr(key->glance, "  ");
		if (fields)
			key->label = cw_arena_format(arena, "%.*s(%s)", (int)(fields - key->glance), key->glance,
						     fields + 2);
		return fields;
	}

	const char *spelled = cw_arena_copy(arena, cw_text_string(&text));
	const char *quote = strcmp(object.class->name, "java.lang.String") == 0 ? "\"" : "";
	cw_text_truncate(&text, 0);
	cw_preview_spelled(model, &object, LONGEST_KEY_SHOWN, &text, CW_IGNORE_FAULT);
	key->label = cw_arena_format(arena, "%s%s%s", quote, cw_text_string(&text), quote);

	struct cw_datum datum = cw_object_value(model, &object, &text, CW_IGNORE_FAULT);
	bool is_number = datum.kind == CW_DATUM_INTEGER && cw_class_extends(object.class, "java.lang.Number");
	key->wanted = (struct cw_wanted_key){is_number ? NULL : spelled, is_number, is_number ? datum.integer : 0};
	return true;
}

uint64_t cw_key_look_up(struct cw_collection *map, const struct cw_key *key, uint64_t *value, struct cw_job *job,
			struct cw_fault *fault)
{
	struct cw_item found[2] = {0};
	if (!key->glance) {
		uint64_t count = cw_map_find(map, &key->wanted, found, job, fault);
		*value = found[0].value;
		return count;
	}

	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	uint64_t count = 0;
	for (uint64_t i = 0; i < map->size && !cw_job_cancelled(job); i++) {
		if (!cw_collection_pass(map, i, found, CW_IGNORE_FAULT))
			break;
		if (strcmp(glance_at(map->model, found->key, &text), key->glance) == 0) {
			*value = found->value;
			count++;
		}
	}
	return count;
}

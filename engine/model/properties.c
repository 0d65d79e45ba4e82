#include "model/properties.h"

#include <string.h>

#include "base/scope.h"
#include "model/collections.h"
#include "model/traits.h"

static int by_key(const void *a, const void *b)
{
	return strcmp(((const struct cw_fact *)a)->key, ((const struct cw_fact *)b)->key);
}

/* A program can put any object there, and for one that is no string we show its class. */
static void add_property(struct cw_model *model, const struct cw_item *item, struct cw_facts *facts)
{
	struct cw_fault fault = {0};
	const struct cw_class *class = cw_object_class(model, item->value);
	bool is_other_object = class && strcmp(class->name, "java.lang.String") != 0;

	/* A Properties holds no null. JDK 5 wrote one for each string in its permanent generation. */
	if (!cw_model_is_memory(model) && (!item->key || !item->value))
		cw_fail(&fault, CW_FAULT_UNSUPPORTED, 0, "the file's writer left this string out");

	const char *key = cw_string_copy(model, item->key, &facts->arena, &fault);
	const char *value = is_other_object ? class->name : cw_string_copy(model, item->value, &facts->arena, &fault);
	cw_facts_add(facts, key ? key : "?", &fault, "%s", cw_or_empty(value))->addr = item->value;
}

void cw_add_system_properties(struct cw_model *model, struct cw_facts *facts)
{
	struct cw_fault fault = {0};
	uint64_t addr = cw_static_get(model, "java.lang.System", "props|systemProperties", &fault);

	CW_SCOPED(cw_collection_close) struct cw_collection properties;
	if (!cw_collection_open(model, addr, &properties))
		cw_fail(&fault, CW_FAULT_CORRUPT, addr, "no Properties object");
	cw_fail_like(&fault, &properties.fault);

	struct cw_item item;
	for (uint64_t i = 0; i < properties.size && cw_collection_get(&properties, i, &item, &fault); i++)
		add_property(model, &item, facts);
	cw_sort(facts->list.items, facts->list.count, sizeof *facts->list.items, by_key);
	cw_damage_note(&facts->damage, "system properties", &fault);
}

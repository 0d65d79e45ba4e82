#include "model/facts.h"

#include <string.h>

#include "model/source.h"

bool cw_model_facts(struct cw_model *model, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		    struct cw_error *error)
{
	return model->source->facts(model, list, facts, job, error);
}

struct cw_fact *cw_facts_add(struct cw_facts *facts, const char *key, const struct cw_fault *fault, const char *format,
			     ...)
{
	struct cw_fact fact = {.key = cw_arena_copy(&facts->arena, key)};

	va_list arguments;
	va_start(arguments, format);
	if (fault && cw_failed(fault))
		fact.fault = *fault;
	else
		fact.value = cw_arena_vformat(&facts->arena, format, arguments);
	va_end(arguments);

	CW_PUSH(&facts->list, fact);
	return &facts->list.items[facts->list.count - 1];
}

const char *cw_facts_value(const struct cw_facts *facts, const char *key)
{
	CW_EACH (fact, &facts->list)
		if (strcmp(fact->key, key) == 0)
			return fact->value;
	return NULL;
}

void cw_facts_deinit(struct cw_facts *facts)
{
	CW_VECTOR_DEINIT(&facts->list);
	cw_arena_deinit(&facts->arena);
	cw_damage_deinit(&facts->damage);
	*facts = (struct cw_facts){0};
}

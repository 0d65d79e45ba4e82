#include "runtime/runtime.h"

void cw_facts_deinit(struct cw_facts *facts)
{
	free(facts->list.items);
	cw_arena_deinit(&facts->arena);
	cw_damage_deinit(&facts->damage);
	*facts = (struct cw_facts){0};
}

bool cw_runtime_lacks(const struct cw_runtime *runtime, const char *subject, struct cw_error *error)
{
	if (runtime->no_vm_reason.length)
		return cw_error_set(error, CW_FAILED, "no %s: %s", subject, cw_text_string(&runtime->no_vm_reason));
	return cw_error_set(error, CW_FAILED, "this dump (%s) has no %s", runtime->ops->title, subject);
}

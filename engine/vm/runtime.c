#include "vm/runtime.h"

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

void cw_facts_add_encoding(struct cw_facts *facts, const struct cw_types *types)
{
	if (types->encoding.reference_size == types->dump->word_size)
		cw_facts_add(facts, "references", NULL, "full");
	else if (types->encoding.reference_shift)
		cw_facts_add(facts, "references", NULL, "compressed, shifted by %u", types->encoding.reference_shift);
	else
		cw_facts_add(facts, "references", NULL, "compressed");
}

void cw_facts_add_environment(struct cw_facts *facts, const struct cw_dump *dump, uint64_t pointers)
{
	enum { MOST_VARIABLES = 1 << 16, LONGEST_VARIABLE = 1 << 17 /* the kernel's MAX_ARG_STRLEN */ };
	struct cw_cursor cursor = cw_cursor_at(dump, pointers, (uint64_t)MOST_VARIABLES * dump->word_size);
	for (uint64_t addr; (addr = cw_cursor_uint(&cursor, dump->word_size));) {
		char *entry = cw_read_string(dump, addr, LONGEST_VARIABLE, &facts->arena, &cursor.fault);
		const char *name = entry ? strsep(&entry, "=") : NULL;
		if (name)
			cw_facts_add(facts, name, NULL, "%s", entry ? entry : "")->addr = addr;
	}
	cw_damage_note(&facts->damage, "environment", &cursor.fault);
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

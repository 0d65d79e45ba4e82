#include "analyses/classes/method_search.h"

#include <string.h>

#include "analyses/expressions/lookup.h"
#include "base/scope.h"

void cw_method_search_deinit(struct cw_method_search *search)
{
	CW_VECTOR_DEINIT(&search->found);
	cw_damage_deinit(&search->damage);
	cw_arena_deinit(&search->arena);
}

static bool matches(const struct cw_method *method, const char *pattern, struct cw_arena *arena)
{
	if (!pattern || strcmp(pattern, method->name) == 0)
		return true;

	/* A signature may be given in part, as far as it takes to tell the methods apart. */
	const char *whole = cw_arena_format(arena, "%s%s", method->name, method->signature);
	if (strchr(pattern, '(') && cw_starts_with(whole, pattern))
		return true;
	return strchr(pattern, '*') && (cw_name_matches(pattern, method->name) || cw_name_matches(pattern, whole));
}

void cw_search_methods(struct cw_method_search *search, const struct cw_class *class, const char *pattern)
{
	struct cw_fault fault = {0};
	CW_SCOPED_MEMORY cw_addresses all = {0};
	cw_class_methods(search->runtime, class, &all, &fault);

	CW_EACH (addr, &all) {
		struct cw_method method;
		bool is_readable = cw_method_at(search->runtime, *addr, &search->arena, &method, &fault);
		if (is_readable && matches(&method, pattern, &search->arena))
			CW_PUSH(&search->found, method);
	}
	cw_damage_note(&search->damage, "methods", &fault);
}

void cw_search_methods_everywhere(struct cw_method_search *search, const struct cw_classes *classes,
				  const char *class_pattern, const char *pattern)
{
	const char *dotted = cw_as_type_name(class_pattern, &search->arena);
	for (size_t i = 0; i < classes->count; i++)
		if (cw_name_matches(dotted, classes->list[i]->name))
			cw_search_methods(search, classes->list[i], pattern);
}

struct cw_qualified_name cw_split_method_name(const char *text, struct cw_arena *arena)
{
	size_t start = strcspn(text, "(");
	while (start && !strchr(".#:", text[start - 1]))
		start--;
	if (!start)
		return (struct cw_qualified_name){.class = "*", .method = text};

	size_t separator = start > 1 && text[start - 2] == ':' ? 2 : 1;
	return (struct cw_qualified_name){.class = cw_arena_copy_bytes(arena, text, start - separator),
					  .method = text + start};
}

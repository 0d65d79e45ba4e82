#include "pages/arguments.h"

#include <inttypes.h>

#include "analyses/expressions/expression.h"
#include "analyses/expressions/lookup.h"

bool cw_argument_address(struct cw_request *request, const char *text, uint64_t *addr)
{
	struct cw_value value;
	return cw_parse_address(text, addr) ||
	       (cw_evaluate(request->runtime, text, &request->arena, request->job, &value, request->error) &&
		cw_value_address(&value, addr, request->error));
}

bool cw_argument_count(struct cw_request *request, const char *text, uint64_t *count)
{
	return cw_parse_count(text, count) ||
	       cw_error_set(request->error, CW_USAGE, "%s is not a count, such as 256, 0x100 or 4K", text);
}

/* By the address of the class, of its description or of its java.lang.Class object. */
static const struct cw_class *class_by_address(struct cw_runtime *runtime, uint64_t addr)
{
	const struct cw_classes *all = cw_classes(runtime);
	const struct cw_class *class = cw_class_at(all, addr);
	for (size_t i = 0; !class && addr && i < all->count; i++)
		if (all->list[i]->description == addr || all->list[i]->class_object == addr)
			class = all->list[i];
	return class;
}

const struct cw_class **cw_argument_classes(struct cw_request *request, const char *text, size_t *count)
{
	uint64_t addr;
	bool is_address = cw_parse_address(text, &addr);
	const struct cw_class *class = is_address ? class_by_address(request->runtime, addr) : NULL;
	if (class) {
		*count = 1;
		return cw_arena_clone(&request->arena, &class, 1, sizeof class);
	}
	/* "Face" and "Cafe" are names, though they read as hexadecimal. */
	if (is_address && strchr("0123456789", text[0]) && request->runtime->ops->classes)
		return cw_request_fail(request, CW_FAILED, "no class at 0x%" PRIx64, addr);
	return cw_lookup_classes(request->runtime, text, &request->arena, count, request->error);
}

const struct cw_class *cw_argument_class(struct cw_request *request, const char *text)
{
	size_t count;
	const struct cw_class **classes = cw_argument_classes(request, text, &count);
	return classes ? cw_lookup_only_class(classes, count, request->error) : NULL;
}

const struct cw_type *cw_argument_type(struct cw_request *request, const char *text)
{
	return cw_lookup_type(request->runtime, text, request->job, request->error);
}

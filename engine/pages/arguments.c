#include "pages/arguments.h"

#include <inttypes.h>

#include "analyses/expressions/expression.h"
#include "analyses/expressions/lookup.h"
#include "pages/outputs.h"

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

static const struct cw_thread *thread_among(const struct cw_threads *threads, const char *text, size_t *partial)
{
	uint64_t number;
	const struct cw_thread *found = cw_parse_address(text, &number) ? cw_thread_at(threads, number) : NULL,
			       *near = NULL;
	bool is_number = cw_parse_count(text, &number) && number;
	*partial = 0;
	CW_EACH (thread, &threads->list) {
		if (!found && (strcmp(thread->name, text) == 0 || (is_number && thread->os_id == number)))
			found = thread;
		if (cw_name_matches(text, thread->name) && (!(*partial)++ || strcasecmp(thread->name, text) == 0))
			near = thread;
	}
	return found ? found : *partial == 1 || (near && strcasecmp(near->name, text) == 0) ? near : NULL;
}

const struct cw_thread *cw_argument_thread(struct cw_request *request, const char *text)
{
	size_t partial;
	const struct cw_threads *threads = cw_threads(request->runtime);
	const struct cw_thread *thread = thread_among(threads, text, &partial);
	if (thread && (!partial || strcasecmp(thread->name, text) == 0))
		return thread;
	if (!(threads = cw_all_threads(request->runtime, request->job, request->error)))
		return NULL;
	if ((thread = thread_among(threads, text, &partial)))
		return thread;
	struct cw_near_names near = {.wanted = text};
	CW_EACH (each, &threads->list)
		cw_near_names_offer(&near, each->name);
	return cw_request_fail(request, CW_FAILED, partial ? "several threads match %s%s" : "no thread named %s%s",
			       text, cw_near_names_words(&near).text);
}

bool cw_argument_object(struct cw_request *request, const char *text, struct cw_object *object)
{
	uint64_t addr;
	struct cw_fault fault = {0};
	if (!cw_needs_java(request, "objects") || !cw_argument_address(request, text, &addr))
		return false;
	const struct cw_class *class = cw_class_at(cw_classes(request->runtime), addr);
	return cw_object_at(request->runtime, class ? class->class_object : addr, object, &fault) ||
	       cw_error_set(request->error, CW_FAILED, "no object at 0x%" PRIx64 " (%s); `whatis` says what is there",
			    addr, cw_fault_words(&fault).text);
}

int cw_option_choice(struct cw_request *request, const char *option, const char *const *words)
{
	const char *value = cw_request_option(request, option), *all = "";
	for (int i = 0; words[i]; i++) {
		if (!value || strcasecmp(value, words[i]) == 0)
			return i;
		all = cw_arena_format(&request->arena, "%s%s%s", all, !i ? "" : words[i + 1] ? ", " : " or ", words[i]);
	}
	cw_request_fail(request, CW_USAGE, "--%s takes %s, not %s", option, all, value);
	return -1;
}

bool cw_option_range(struct cw_request *request, uint64_t *low, uint64_t *high)
{
	const char *from = cw_request_option(request, "from"), *to = cw_request_option(request, "to");
	return (!from || cw_argument_address(request, from, low)) && (!to || cw_argument_address(request, to, high));
}

bool cw_request_new_file(struct cw_request *request, const char *path, struct cw_new_file *file)
{
	return cw_output_open(file, path, cw_request_option(request, "overwrite"), cw_session_inputs(request->session),
			      request->error);
}

bool cw_needs_java(struct cw_request *request, const char *subject)
{
	return request->runtime->ops->classes || cw_runtime_lacks(request->runtime, subject, request->error);
}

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
	const struct cw_classes *all = cw_classes(runtime->model);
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
	return cw_lookup_classes(request->model, text, &request->arena, count, request->error);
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

const struct cw_threads *cw_request_threads(struct cw_request *request, struct cw_error *why)
{
	const struct cw_threads *threads = cw_all_threads(request->model, request->job, why);
	return threads ? threads : cw_threads(request->model);
}

enum likeness { UNLIKE, IN_PART, IN_ANY_CASE, EXACT };

/* Those that match best. */
struct thread_matches {
	enum likeness likeness;
	size_t count;
	const struct cw_thread *first[6];
};

static struct thread_matches match_threads(const struct cw_threads *threads, const char *text)
{
	uint64_t number;
	const struct cw_thread *numbered = cw_parse_address(text, &number) ? cw_thread_at(threads, number) : NULL;
	bool is_id = cw_parse_count(text, &number) && number;
	struct thread_matches matches = {0};
	CW_EACH (thread, &threads->list) {
		if (!numbered && is_id && thread->os_id == number)
			numbered = thread;
		enum likeness likeness = strcmp(thread->name, text) == 0       ? EXACT
					 : strcasecmp(thread->name, text) == 0 ? IN_ANY_CASE
					 : cw_name_matches(text, thread->name) ? IN_PART
									       : UNLIKE;
		if (likeness > matches.likeness)
			matches = (struct thread_matches){likeness};
		if (likeness && likeness == matches.likeness && matches.count++ < CW_COUNT(matches.first))
			matches.first[matches.count - 1] = thread;
	}
	return numbered ? (struct thread_matches){EXACT, 1, {numbered}} : matches;
}

static void *refuse_several(struct cw_request *request, const char *text, const struct thread_matches *matches)
{
	const char *choices = "";
	for (size_t i = 0; i < CW_MIN(matches->count, CW_COUNT(matches->first)); i++)
		choices = cw_arena_format(&request->arena, "%s%s0x%" PRIx64 " %.60s", choices, i ? ", " : "",
					  matches->first[i]->addr, matches->first[i]->name);
	return cw_request_fail(request, CW_FAILED, "%zu threads match %s; give the address of one: %s%s",
			       matches->count, text, choices, matches->count > CW_COUNT(matches->first) ? ", ..." : "");
}

const struct cw_thread *cw_argument_thread(struct cw_request *request, const char *text)
{
	struct cw_error why = {0};
	const struct cw_threads *threads = cw_threads(request->model);
	struct thread_matches matches = match_threads(threads, text);
	/* A whole name is not worth a walk of the heap. */
	if (matches.likeness <= IN_PART)
		matches = match_threads(threads = cw_request_threads(request, &why), text);
	if (!cw_job_goes_on(request->job, request->error))
		return NULL;
	if (matches.count)
		return matches.count == 1 ? matches.first[0] : refuse_several(request, text, &matches);
	struct cw_near_names near = {.wanted = text};
	CW_EACH (each, &threads->list)
		cw_near_names_offer(&near, each->name);
	return cw_request_fail(request, CW_FAILED, "no thread named %s%s%s", text,
			       why.status ? " among those that could be listed" : "", cw_near_names_words(&near).text);
}

bool cw_argument_object(struct cw_request *request, const char *text, struct cw_object *object)
{
	uint64_t addr;
	struct cw_fault fault = {0};
	if (!cw_needs_java(request, "objects") || !cw_argument_address(request, text, &addr))
		return false;
	const struct cw_class *class = cw_class_at(cw_classes(request->model), addr);
	return cw_object_at(request->model, class ? class->class_object : addr, object, &fault) ||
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

#include "pages/arguments.h"

#include <inttypes.h>

#include "analyses/classes/listing.h"
#include "analyses/expressions/expression.h"
#include "analyses/expressions/lookup.h"
#include "analyses/threads/names.h"
#include "analyses/verdict/verdict.h"
#include "base/file_places.h"
#include "pages/outputs.h"

bool cw_needs_java(struct cw_request *request, const char *subject)
{
	return cw_model_needs_java(request->model, subject, request->error);
}

bool cw_argument_address(struct cw_request *request, const char *text, uint64_t *addr)
{
	if (cw_parse_address(text, addr))
		return true;
	if (!cw_model_is_memory(request->model) && cw_parse_file_place(text, addr))
		return true;

	struct cw_value value;
	return cw_evaluate(request->runtime, text, &request->arena, request->job, &value, request->error) &&
	       cw_value_address(&value, addr, request->error);
}

bool cw_argument_count(struct cw_request *request, const char *text, uint64_t *count)
{
	if (cw_parse_count(text, count))
		return true;
	return cw_error_set(request->error, CW_USAGE, "%s is not a count, such as 256, 0x100 or 4K", text);
}

const struct cw_class **cw_argument_classes(struct cw_request *request, const char *text, size_t *count)
{
	uint64_t addr;
	if (cw_parse_address(text, &addr)) {
		const struct cw_class *class = cw_class_by_any_address(request->model, addr);
		if (class) {
			*count = 1;
			return cw_arena_clone(&request->arena, &class, 1, sizeof class);
		}

		/* "Face" and "Cafe" are names, though they read as hexadecimal. */
		bool may_be_name = text[0] < '0' || text[0] > '9';
		if (!may_be_name && cw_model_has_java(request->model))
			return cw_request_fail(request, CW_FAILED, "no class at 0x%" PRIx64, addr);
	}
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

const struct cw_inventory *cw_request_counts(struct cw_request *request, struct cw_error *why)
{
	bool may_wait = !request->is_browsing || cw_request_option(request, "count");
	return may_wait ? cw_inventory(request->model, request->job, why) : cw_inventory_peek(request->model);
}

const struct cw_thread *cw_argument_thread(struct cw_request *request, const char *text)
{
	struct cw_error why = {0};
	const struct cw_thread *thread = cw_lookup_thread(request->model, text, request->job, &why);

	/* One that the VM does not list, such as the collector's, has only its OS id. */
	uint64_t os_id;
	if (!thread && cw_model_is_memory(request->model) && cw_parse_count(text, &os_id))
		thread = cw_unlisted_thread(request->runtime, os_id, &request->arena);

	if (!thread)
		cw_error_set(request->error, why.status, "%s", why.message);
	return thread;
}

bool cw_argument_object(struct cw_request *request, const char *text, struct cw_object *object)
{
	uint64_t addr;
	if (!cw_needs_java(request, "objects") || !cw_argument_address(request, text, &addr))
		return false;

	struct cw_fault fault = {0};
	const struct cw_class *class = cw_class_at(cw_classes(request->model), addr);
	if (cw_object_at(request->model, class ? class->class_object : addr, object, &fault))
		return true;
	return cw_error_set(request->error, CW_FAILED, "no object at 0x%" PRIx64 " (%s); `whatis` says what is there",
			    addr, cw_fault_words(&fault).text);
}

int cw_option_choice(struct cw_request *request, const char *option, const char *const *words)
{
	const char *value = cw_request_option(request, option);
	for (int i = 0; words[i]; i++)
		if (!value || strcasecmp(value, words[i]) == 0)
			return i;

	CW_SCOPED(cw_text_deinit) struct cw_text choices = {0};
	for (int i = 0; words[i]; i++) {
		if (i)
			cw_text_add(&choices, words[i + 1] ? ", " : " or ");
		cw_text_add(&choices, words[i]);
	}
	cw_request_fail(request, CW_USAGE, "--%s takes %s, not %s", option, cw_text_string(&choices), value);
	return -1;
}

bool cw_option_address(struct cw_request *request, const char *option, uint64_t *addr)
{
	const char *text = cw_request_option(request, option);
	return !text || cw_argument_address(request, text, addr);
}

bool cw_option_range(struct cw_request *request, uint64_t *low, uint64_t *high)
{
	return cw_option_address(request, "from", low) && cw_option_address(request, "to", high);
}

bool cw_request_new_file(struct cw_request *request, const char *path, struct cw_new_file *file)
{
	bool may_replace = cw_request_option(request, "overwrite");
	return cw_output_open(file, path, may_replace, cw_session_inputs(request->session), request->error);
}

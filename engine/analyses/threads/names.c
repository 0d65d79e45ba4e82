#include "analyses/threads/names.h"

#include <inttypes.h>

#include "base/scope.h"

enum { MOST_LISTED = 6 };

/* From the worst to the best. */
enum likeness { UNLIKE, IN_PART, IN_ANY_CASE, EXACT };

/* Those that match best. */
struct matches {
	enum likeness likeness;
	size_t count;
	const struct cw_thread *first[MOST_LISTED];
};

static const struct cw_thread *thread_by_number(const struct cw_threads *threads, const char *text)
{
	uint64_t number;
	if (cw_parse_address(text, &number) && cw_thread_at(threads, number))
		return cw_thread_at(threads, number);
	if (!cw_parse_count(text, &number) || !number)
		return NULL;

	CW_EACH (thread, &threads->list)
		if (thread->os_id == number)
			return thread;
	return NULL;
}

static enum likeness likeness_of(const char *name, const char *text)
{
	if (strcmp(name, text) == 0)
		return EXACT;
	if (strcasecmp(name, text) == 0)
		return IN_ANY_CASE;
	return cw_name_matches(text, name) ? IN_PART : UNLIKE;
}

static struct matches match_threads(const struct cw_threads *threads, const char *text)
{
	const struct cw_thread *numbered = thread_by_number(threads, text);
	if (numbered)
		return (struct matches){.likeness = EXACT, .count = 1, .first = {numbered}};

	struct matches best = {0};
	CW_EACH (thread, &threads->list) {
		enum likeness likeness = likeness_of(thread->name, text);
		if (likeness == UNLIKE || likeness < best.likeness)
			continue;

		if (likeness > best.likeness)
			best = (struct matches){.likeness = likeness};
		if (best.count < MOST_LISTED)
			best.first[best.count] = thread;
		best.count++;
	}
	return best;
}

static void explain_several(const char *text, const struct matches *matches, struct cw_error *error)
{
	CW_SCOPED(cw_text_deinit) struct cw_text choices = {0};
	for (size_t i = 0; i < CW_MIN(matches->count, MOST_LISTED); i++)
		cw_text_printf(&choices, "%s0x%" PRIx64 " %.60s", i ? ", " : "", matches->first[i]->addr,
			       matches->first[i]->name);
	if (matches->count > MOST_LISTED)
		cw_text_add(&choices, ", ...");

	cw_error_set(error, CW_FAILED, "%zu threads match %s; give the address of one: %s", matches->count, text,
		     choices.bytes);
}

static void explain_none(const char *text, const struct cw_threads *threads, bool are_all, struct cw_error *error)
{
	struct cw_near_names near = {.wanted = text};
	CW_EACH (thread, &threads->list)
		cw_near_names_offer(&near, thread->name);

	cw_error_set(error, CW_FAILED, "no thread named %s%s%s", text,
		     are_all ? "" : " among those that could be listed", cw_near_names_words(&near).text);
}

const struct cw_thread *cw_lookup_thread(struct cw_model *model, const char *text, struct cw_job *job,
					 struct cw_error *error)
{
	const struct cw_threads *listed = cw_threads(model);
	struct matches matches = match_threads(listed, text);

	bool is_whole_name = matches.likeness > IN_PART;
	const struct cw_threads *all = is_whole_name ? NULL : cw_all_threads(model, job, NULL);
	if (all)
		matches = match_threads(all, text);
	if (!cw_job_goes_on(job, error))
		return NULL;

	if (matches.count == 1)
		return matches.first[0];
	if (matches.count)
		explain_several(text, &matches, error);
	else
		explain_none(text, all ? all : listed, all, error);
	return NULL;
}

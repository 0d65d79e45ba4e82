#include "session/baseline.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "analyses/growth/growth.h"

/* Both of these are results in the store of the session's runtime. */
struct choice {
	char *path;
};

struct baseline {
	struct cw_session *session;
	struct cw_comparison *comparison;
};

static void *create_choice(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)owner, (void)job, (void)error;
	return cw_alloc(1, sizeof(struct choice));
}

static void destroy_choice(void *result)
{
	struct choice *choice = result;
	free(choice->path);
	free(choice);
}

static struct choice *choice_of(struct cw_runtime *runtime)
{
	static const struct cw_recipe recipe = {create_choice, destroy_choice};
	return cw_store_get(runtime->store, &recipe, NULL, NULL);
}

bool cw_session_set_baseline(struct cw_session *session, const char *path, struct cw_error *error)
{
	struct choice *choice = choice_of(&session->runtime);
	if (choice->path)
		return cw_error_set(error, CW_USAGE, "the baseline is %s already", choice->path);
	if (strcmp(path, "-") == 0)
		return cw_error_set(error, CW_USAGE, "the baseline must be a file, and not standard input");
	if (access(path, R_OK) != 0)
		return cw_error_set(error, CW_FAILED, "cannot read the baseline %s: %s", path, strerror(errno));

	choice->path = cw_copy(path);
	return true;
}

const char *cw_session_baseline_path(struct cw_session *session)
{
	return choice_of(&session->runtime)->path;
}

static void *open_baseline(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_runtime *runtime = owner;
	const char *path = choice_of(runtime)->path;
	if (!path) {
		cw_error_set(error, CW_USAGE,
			     "there is nothing to compare with: name an earlier dump with --baseline DUMP");
		return NULL;
	}

	struct cw_settings settings = *runtime->dump->settings;
	settings.member = settings.layout = NULL;
	struct cw_error why = {.status = CW_FAILED};
	struct cw_session *session = cw_session_open(path, &settings, job, &why);
	if (!session || !cw_model_prepare(session->model, CW_READY_INDEXED, job, &why)) {
		cw_close(session);
		cw_error_set(error, why.status, "baseline: %s", why.message);
		return NULL;
	}

	struct baseline *baseline = cw_alloc(1, sizeof *baseline);
	*baseline = (struct baseline){session, cw_comparison_create(&session->runtime, runtime)};
	return baseline;
}

static void close_baseline(void *result)
{
	struct baseline *baseline = result;
	cw_comparison_destroy(baseline->comparison);
	cw_close(baseline->session);
	free(baseline);
}

static const struct cw_recipe baseline_recipe = {open_baseline, close_baseline};

struct cw_session *cw_session_baseline(struct cw_session *session, struct cw_job *job, struct cw_error *error)
{
	const struct baseline *baseline = cw_store_get(session->runtime.store, &baseline_recipe, job, error);
	return baseline ? baseline->session : NULL;
}

struct cw_comparison *cw_session_comparison(struct cw_session *session, struct cw_job *job, struct cw_error *error)
{
	const struct baseline *baseline = cw_store_get(session->runtime.store, &baseline_recipe, job, error);
	return baseline && cw_model_prepare(session->model, CW_READY_INDEXED, job, error) ? baseline->comparison : NULL;
}

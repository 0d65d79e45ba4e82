#include "pages/outputs.h"

#include <sys/stat.h>
#include <unistd.h>

#include "session/baseline.h"

static void *build_inputs(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	const struct cw_runtime *runtime = owner;
	const struct cw_dump *dump = runtime->dump;

	struct cw_inputs *inputs = cw_alloc(1, sizeof *inputs);
	*inputs = (struct cw_inputs){.dump = dump->path, .settings = dump->settings};
	return inputs;
}

struct cw_inputs *cw_session_inputs(struct cw_session *session)
{
	static const struct cw_recipe recipe = {build_inputs, free};
	struct cw_inputs *inputs = cw_store_get(session->runtime.store, &recipe, NULL, NULL);
	inputs->baseline = cw_session_baseline_path(session);
	return inputs;
}

bool cw_output_is_allowed(const char *path, const struct cw_inputs *inputs, struct cw_error *error)
{
	/* A device, such as /dev/null, loses nothing by being both. */
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return true;

	const char *const paths[] = {inputs->dump, inputs->settings->types, inputs->settings->libjvm, inputs->commands,
				     inputs->baseline};
	for (size_t i = 0; i < CW_COUNT(paths); i++)
		if (cw_is_same_file(path, paths[i]))
			return cw_error_set(error, CW_FAILED, "%s is an input, and will not be written to", path);
	return true;
}

bool cw_output_open(struct cw_new_file *file, const char *path, bool may_replace, const struct cw_inputs *inputs,
		    struct cw_error *error)
{
	if (!cw_output_is_allowed(path, inputs, error))
		return false;

	struct stat status;
	if (!may_replace && stat(path, &status) == 0)
		return cw_error_set(error, CW_FAILED, "%s %s", path,
				    S_ISREG(status.st_mode) ? "exists already; --overwrite replaces it"
							    : "is not a regular file");
	return cw_new_file_open(file, path, may_replace, error);
}

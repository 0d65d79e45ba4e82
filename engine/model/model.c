#include "model/source.h"

struct cw_model *cw_model_create(const struct cw_source *source, void *state, unsigned workers)
{
	struct cw_model *model = cw_alloc(1, sizeof *model);
	*model = (struct cw_model){.source = source, .state = state, .workers = workers};
	model->store = cw_store_create(model);
	return model;
}

void cw_model_destroy(struct cw_model *model)
{
	if (!model)
		return;
	cw_store_destroy(model->store);
	free(model);
}

bool cw_model_has_java(const struct cw_model *model)
{
	return model->has_java;
}

bool cw_model_needs_java(struct cw_model *model, const char *subject, struct cw_error *error)
{
	return model->has_java || model->source->lacks(model, subject, error);
}

unsigned cw_model_workers(const struct cw_model *model)
{
	return model->workers;
}

struct cw_store *cw_model_store(const struct cw_model *model)
{
	return model->store;
}

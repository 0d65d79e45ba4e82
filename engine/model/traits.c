#include "model/traits.h"

#include "model/source.h"
#include "model/unnamed.h"

bool cw_model_is_memory(const struct cw_model *model)
{
	return !model->source->file.prepare;
}

bool cw_model_prepare(struct cw_model *model, enum cw_readiness wanted, struct cw_job *job, struct cw_error *error)
{
	return cw_model_is_memory(model) || model->source->file.prepare(model, wanted, job, error);
}

bool cw_model_is_ready(struct cw_model *model, enum cw_readiness wanted)
{
	return cw_model_is_memory(model) || model->source->file.readiness(model) >= wanted;
}

bool cw_object_has_fields(struct cw_model *model, uint64_t addr)
{
	return cw_model_is_memory(model) || model->source->file.has_fields(model, addr);
}

bool cw_model_may_omit(struct cw_model *model, uint64_t addr)
{
	return !cw_model_is_memory(model) && model->source->file.may_omit(model, addr);
}

const char *cw_model_unrecorded_holders(const struct cw_model *model)
{
	return model->source->file.unrecorded_holders;
}

const char *cw_model_root_assumption(const struct cw_model *model)
{
	return model->source->file.root_assumption;
}

bool cw_model_has_values(const struct cw_model *model)
{
	return !model->source->file.read_unnamed;
}

uint64_t cw_unnamed_count(struct cw_model *model, uint64_t addr, struct cw_fault *fault)
{
	return model->source->file.unnamed_count(model, addr, fault);
}

size_t cw_read_unnamed(struct cw_model *model, const struct cw_object *object, uint64_t first, size_t most,
		       struct cw_edge *edges, struct cw_fault *fault)
{
	return model->source->file.read_unnamed(model, object, first, most, edges, fault);
}

const struct cw_index_cache *cw_model_index_cache(const struct cw_model *model)
{
	return model->index_cache;
}

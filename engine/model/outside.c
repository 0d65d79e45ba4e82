#include "model/outside.h"

#include "model/source.h"

bool cw_read_outside_heap(struct cw_model *model, uint64_t addr, void *out, size_t size, struct cw_fault *fault)
{
	if (!model->source->objects.read_outside)
		return cw_fail(fault, CW_FAULT_UNSUPPORTED, addr, "its contents lie outside the heap, and need a core");
	return model->source->objects.read_outside(model, addr, out, size, fault);
}

bool cw_model_is_big_endian(const struct cw_model *model)
{
	return model->is_big_endian;
}

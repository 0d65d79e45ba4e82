/* The fields are those of java/nio/Direct-X-Buffer.java.template and MappedByteBuffer.java. */
#include "analyses/limits/buffers.h"

#include "base/scope.h"
#include "model/inspector.h"
#include "model/scan.h"
#include "model/traits.h"

/* A buffer keeps its address when its memory is freed; but its cleaner then leaves the list, and links to itself. */
static bool has_run(struct cw_model *model, uint64_t cleaner)
{
	/* One that is yet to run is held strongly, so one that the collector has taken has run. */
	struct cw_fault fault = {0};
	uint64_t next = cw_object_get(model, cleaner, "next", &fault);
	return next == cleaner || fault.kind == CW_FAULT_CORRUPT;
}

bool cw_is_buffer_freed(struct cw_model *model, uint64_t buffer)
{
	uint64_t cleaner = cw_object_get(model, buffer, "cleaner", CW_IGNORE_FAULT);
	return cleaner && has_run(model, cleaner);
}

/* False if it has no memory of its own, or on a fault. */
static bool read_buffer(struct cw_inspector *inspector, uint64_t object, struct cw_direct_buffer *buffer)
{
	bool is_view = cw_inspect_or(inspector, object, "att|viewedBuffer", 0) ||
		       cw_inspect_or(inspector, object, "segment", 0);
	uint64_t cleaner = cw_inspect(inspector, object, "cleaner");
	if (is_view || (cleaner && has_run(inspector->model, cleaner)))
		return false;

	*buffer = (struct cw_direct_buffer){
		.object = object,
		.address = cw_inspect(inspector, object, "address"),
		.capacity = (uint32_t)cw_inspect(inspector, object, "capacity"),
		.kind = cleaner ? CW_BUFFER_ALLOCATED : CW_BUFFER_WRAPPED,
	};
	if (cw_inspect_or(inspector, object, "fd|isAMappedBuffer", 0))
		buffer->kind = CW_BUFFER_MAPPED;
	return buffer->address && !cw_failed(&inspector->fault);
}

static bool add_buffers(struct cw_scan *scan, struct cw_direct_buffers *buffers, struct cw_job *job,
			struct cw_error *error)
{
	struct cw_inspector inspector = cw_inspector_for(scan->model);
	enum cw_scan_step step;
	while ((step = cw_scan_next(scan, job, error)) == CW_SCAN_BATCH) {
		CW_EACH (object, &scan->batch) {
			struct cw_direct_buffer buffer;
			inspector.fault = (struct cw_fault){0};
			if (read_buffer(&inspector, object->addr, &buffer) && !CW_TRY_PUSH(&buffers->list, buffer))
				return cw_error_no_memory(error, "the list of direct buffers");
			cw_damage_note(&buffers->damage, "direct buffer", &inspector.fault);
		}
	}
	return step == CW_SCAN_END;
}

static void destroy_buffers(void *result)
{
	struct cw_direct_buffers *buffers = result;
	CW_VECTOR_DEINIT(&buffers->list);
	cw_damage_deinit(&buffers->damage);
	free(buffers);
}

static void *build_buffers(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_model *model = owner;
	const struct cw_inventory *inventory = cw_inventory(model, job, error);
	if (!inventory)
		return NULL;

	/* A file that is mapped for reading gets the subclass. */
	static const char *const names[] = {"java.nio.DirectByteBuffer", "java.nio.DirectByteBufferR"};
	CW_SCOPED_MEMORY bool *is_wanted = cw_alloc(cw_classes(model)->count, sizeof *is_wanted);
	for (size_t i = 0; i < CW_COUNT(names); i++) {
		const struct cw_class *class = cw_class_named(model, names[i]);
		if (class)
			is_wanted[class->index] = cw_model_has_values(model);
	}

	struct cw_direct_buffers *buffers = cw_alloc(1, sizeof *buffers);
	CW_SCOPED(cw_scan_deinit) struct cw_scan scan = {.model = model, .is_wanted = is_wanted, .high = UINT64_MAX};
	cw_damage_merge(&buffers->damage, &inventory->damage);
	cw_job_stage(job, "finding buffers", 0);
	if (add_buffers(&scan, buffers, job, error))
		return buffers;

	destroy_buffers(buffers);
	return NULL;
}

const struct cw_direct_buffers *cw_direct_buffers(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_buffers, destroy_buffers};
	return cw_store_get(cw_model_store(model), &recipe, job, error);
}

const struct cw_direct_buffer *cw_direct_buffer_at(const struct cw_direct_buffers *buffers, uint64_t object)
{
	size_t above = CW_FIRST_ABOVE(buffers->list.items, buffers->list.count, object, object);
	return above && buffers->list.items[above - 1].object == object ? &buffers->list.items[above - 1] : NULL;
}

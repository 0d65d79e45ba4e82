#include "heapfile/heap_file.h"

#include "dump/index_cache.h"
#include "heapfile/index.h"

enum { CHUNK_OBJECTS = 1 << 15, BATCH_OBJECTS = 256 };

static bool list_facts(struct cw_runtime *runtime, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		       struct cw_error *error)
{
	return cw_model_facts(runtime->model, list, facts, job, error);
}

static void destroy_file(void *vm)
{
	struct cw_heap_file *file = vm;
	if (file->state)
		file->format->close(file->state);
	cw_index_cache_destroy(file->cache);
	free(file);
}

bool cw_heap_file_attach(struct cw_runtime *runtime, const struct cw_heap_format *format, struct cw_error *error)
{
	const struct cw_dump *dump = runtime->dump;
	struct cw_heap_file *file = cw_alloc(1, sizeof *file);
	*file = (struct cw_heap_file){
		.format = format,
		.model = cw_model_create(format->source, file, runtime->workers),
		.dump = dump,
		.cache = cw_dump_index_cache(dump, cw_or_empty(dump->settings->layout)),
		.bytes = cw_read_in_place(dump, CW_FILE_BASE, dump->file_size, CW_IGNORE_FAULT),
		.size = dump->file_size,
		.runtime_ops = {.name = format->name, .title = format->title, .facts = list_facts},
	};
	file->model->has_java = true;
	file->model->index_cache = file->cache;

	cw_model_destroy(runtime->model);
	runtime->model = file->model;
	runtime->ops = &file->runtime_ops;
	runtime->vm = file;
	runtime->destroy_vm = destroy_file;

	if (!file->bytes)
		return cw_error_set(error, CW_FAILED, "%s shrank while it was being opened", dump->path);
	if (dump->settings->layout && !cw_object_layout_parse(dump->settings->layout, &file->chosen_layout, error))
		return false;
	return format->open(file, error);
}

struct cw_heap_file *cw_heap_file_of(const struct cw_runtime *runtime)
{
	return cw_model_is_memory(runtime->model) ? NULL : runtime->vm;
}

void cw_heap_file_describe(const struct cw_heap_file *file, struct cw_facts *facts)
{
	file->format->describe(file, facts);
}

bool cw_heap_file_has_addresses(const struct cw_heap_file *file)
{
	return file->has_addresses;
}

bool cw_heap_file_lacks(struct cw_model *model, const char *subject, struct cw_error *error)
{
	const struct cw_heap_file *file = model->state;
	return cw_error_set(error, CW_FAILED, "this needs a core: the %s format has no %s", file->format->title,
			    subject);
}

bool cw_heap_file_prepare(struct cw_model *model, enum cw_readiness wanted, struct cw_job *job, struct cw_error *error)
{
	if (wanted == CW_READY_INDEXED)
		return cw_heap_file_numbering(model, job, error);
	return wanted == CW_READY_OPEN || cw_inventory(model, job, error);
}

enum cw_readiness cw_heap_file_readiness(struct cw_model *model)
{
	const struct cw_heap_file *file = model->state;
	if (file->index)
		return CW_READY_INDEXED;
	return cw_inventory_peek(model) ? CW_READY_COUNTED : CW_READY_OPEN;
}

void cw_heap_file_add_chunks(struct cw_inventory *inventory)
{
	for (uint64_t first = 0; first < inventory->total.count; first += CHUNK_OBJECTS)
		CW_PUSH(&inventory->chunks,
			(struct cw_chunk){.first = first,
					  .count = CW_MIN(inventory->total.count - first, CHUNK_OBJECTS),
					  .high = UINT64_MAX});
}

void cw_heap_file_walk(const struct cw_inventory *inventory, size_t chunk, cw_object_batch *visit, void *context)
{
	struct cw_heap_file *file = inventory->model->state;
	const struct cw_record_index *index = cw_record_index(file, CW_IGNORE_FAULT);
	if (!index)
		return;

	/* Records that repeat a name were counted, but have no number. */
	const struct cw_chunk *run = &inventory->chunks.items[chunk];
	uint64_t end = CW_MIN(run->first + run->count, index->numbering.count);
	for (uint64_t first = run->first; first < end; first += BATCH_OBJECTS) {
		struct cw_object objects[BATCH_OBJECTS];
		size_t count = CW_MIN(end - first, BATCH_OBJECTS);
		file->format->read_objects(file, first, count, objects);
		visit(context, objects, count);
	}
}

/* CW_NO_OBJECT if none holds the address. */
static uint32_t find_holder(struct cw_heap_file *file, const struct cw_record_index *index, uint64_t addr,
			    struct cw_object *object)
{
	uint32_t count = cw_numbers_up_to(&index->numbering, addr);
	if (!count)
		return CW_NO_OBJECT;

	file->format->read_objects(file, count - 1, 1, object);
	return addr - object->addr < object->span ? count - 1 : CW_NO_OBJECT;
}

bool cw_heap_file_object_holding(const struct cw_inventory *inventory, uint64_t addr, struct cw_object *object)
{
	struct cw_heap_file *file = inventory->model->state;
	const struct cw_record_index *index = cw_record_index(file, CW_IGNORE_FAULT);
	return index && find_holder(file, index, addr, object) != CW_NO_OBJECT;
}

bool cw_heap_file_record_of(struct cw_heap_file *file, uint64_t addr, uint64_t *low, uint64_t *high)
{
	const struct cw_record_index *index = file->index;
	uint32_t number = index ? find_holder(file, index, addr, &(struct cw_object){0}) : CW_NO_OBJECT;
	if (number == CW_NO_OBJECT)
		return false;

	uint64_t offset = cw_record_offset(index, number);
	*low = CW_FILE_BASE + offset;
	*high = CW_FILE_BASE + file->format->record_end(file, offset);
	return true;
}

void cw_heap_file_slots(struct cw_heap_file *file, uint64_t low, uint64_t high, const struct cw_slot_visitor *visitor)
{
	low = CW_MAX(low, CW_FILE_BASE);
	high = CW_MIN(high, CW_FILE_BASE + file->size);
	if (file->index && low < high)
		file->format->slots(file, low - CW_FILE_BASE, high - CW_FILE_BASE, visitor);
}

/* The JDK's own loaders are never unloaded (ClassLoaderData::is_builtin_class_loader_data), nor so their classes. */
bool cw_is_permanent_class(const struct cw_class *class)
{
	return class && class->class_object && class->loader->role;
}

void cw_heap_file_visit_permanent(struct cw_model *model, const struct cw_root_visitor *visitor)
{
	const struct cw_classes *classes = cw_classes(model);
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		struct cw_root root = {.target = class->class_object, .kind = CW_ROOT_CLASS, .holder = class->name};
		if (cw_is_permanent_class(class))
			visitor->visit(visitor->context, &root);
	}

	for (size_t i = 0; i < classes->loader_count; i++) {
		const struct cw_loader *loader = classes->loaders[i];
		struct cw_root root = {.target = loader->object,
				       .kind = CW_ROOT_CLASS_LOADER,
				       .holder = cw_loader_role_name(loader->role)};
		if (loader->role && loader->object)
			visitor->visit(visitor->context, &root);
	}
}

uint64_t cw_heap_file_mirrored(struct cw_model *model, uint64_t class_object, struct cw_fault *fault)
{
	(void)fault;
	const struct cw_class *class = cw_class_at(cw_classes(model), class_object);
	return class ? class->class_object : 0;
}

/*
 * HotSpot writes no object for a class that lies in its archive and was never loaded, nor until JDK 7 for its own
 * structures in the permanent generation; nor OpenJ9 for a class that was redefined or is dying (writeClassRecord). Yet
 * they write the references to them. Such an object leaves a hole.
 */
bool cw_heap_file_may_omit(struct cw_model *model, uint64_t addr)
{
	const struct cw_inventory *inventory = cw_inventory(model, NULL, NULL);
	return !inventory->damage.count && addr % 8 == 0 &&
	       !cw_inventory_object_holding(inventory, addr, &(struct cw_object){0});
}

void cw_heap_file_loader_edges(struct cw_model *model, const struct cw_loader *loader,
			       const struct cw_edge_visitor *visitor, struct cw_damage_log *damage)
{
	(void)model, (void)loader, (void)visitor, (void)damage;
}

bool cw_heap_file_has_inner(struct cw_model *model, const struct cw_class *class)
{
	(void)model, (void)class;
	return false;
}

uint64_t cw_heap_file_current(struct cw_model *model, uint64_t object)
{
	(void)model;
	return object;
}

void cw_heap_file_locks(struct cw_model *model, struct cw_locks *locks)
{
	(void)model, (void)locks;
}

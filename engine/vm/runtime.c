#include "vm/runtime.h"

#include "dump/index_cache.h"
#include "types/builder.h"
#include "vm/classes.h"
#include "vm/source.h"

static unsigned slot_size(const void *context, enum cw_packed_slot slot)
{
	const struct cw_encoding *encoding = &((const struct cw_runtime *)context)->encoding;
	if (slot == CW_PACKED_REFERENCE)
		return encoding->reference_size;
	return slot == CW_PACKED_CLASS ? encoding->class_size : encoding->monitor_size;
}

static uint64_t decode_slot(const void *context, enum cw_packed_slot slot, uint64_t raw, unsigned size)
{
	const struct cw_runtime *runtime = context;
	if (slot == CW_PACKED_MONITOR)
		return raw;

	/* Four bytes are a whole pointer on a 32-bit machine. */
	unsigned packed_size = size < runtime->dump->word_size ? size : 8;
	if (slot == CW_PACKED_REFERENCE)
		return cw_decode_reference(&runtime->encoding, raw, packed_size);
	return cw_decode_class(&runtime->encoding, raw, packed_size);
}

void cw_runtime_init(struct cw_runtime *runtime, const struct cw_dump *dump, unsigned workers)
{
	*runtime = (struct cw_runtime){.dump = dump, .workers = workers};
	runtime->store = cw_store_create(runtime);

	runtime->types = cw_types_create(dump);
	cw_types_set_slot_decoder(
		runtime->types, (struct cw_slot_decoder){.size = slot_size, .decode = decode_slot, .context = runtime});

	runtime->model = cw_model_create(&cw_vm_source, runtime, workers);
	runtime->model->is_big_endian = dump->big_endian;
}

static void *build_cache(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	const struct cw_runtime *runtime = owner;
	return cw_dump_index_cache(runtime->dump, "");
}

static void destroy_cache(void *cache)
{
	cw_index_cache_destroy(cache);
}

void cw_runtime_settle(struct cw_runtime *runtime)
{
	static const struct cw_recipe cache = {build_cache, destroy_cache};
	runtime->model->has_java = runtime->ops->classes;
	runtime->model->index_cache = cw_store_get(runtime->store, &cache, NULL, NULL);
}

void cw_runtime_deinit(struct cw_runtime *runtime)
{
	cw_store_destroy(runtime->store);
	cw_model_destroy(runtime->model);
	if (runtime->vm)
		runtime->destroy_vm(runtime->vm);
	cw_types_destroy(runtime->types);
	cw_text_deinit(&runtime->no_vm_reason);
	cw_damage_deinit(&runtime->damage);
}

void cw_facts_add_encoding(struct cw_facts *facts, const struct cw_runtime *runtime)
{
	if (runtime->encoding.reference_size == runtime->dump->word_size)
		cw_facts_add(facts, "references", NULL, "full");
	else if (runtime->encoding.reference_shift)
		cw_facts_add(facts, "references", NULL, "compressed, shifted by %u", runtime->encoding.reference_shift);
	else
		cw_facts_add(facts, "references", NULL, "compressed");
}

void cw_facts_add_environment(struct cw_facts *facts, const struct cw_dump *dump, uint64_t pointers)
{
	enum { MOST_VARIABLES = 1 << 16, LONGEST_VARIABLE = 1 << 17 /* the kernel's MAX_ARG_STRLEN */ };
	struct cw_cursor cursor = cw_cursor_at(dump, pointers, (uint64_t)MOST_VARIABLES * dump->word_size);
	for (uint64_t addr; (addr = cw_cursor_uint(&cursor, dump->word_size));) {
		char *entry = cw_read_string(dump, addr, LONGEST_VARIABLE, &facts->arena, &cursor.fault);
		const char *name = entry ? strsep(&entry, "=") : NULL;
		if (name)
			cw_facts_add(facts, name, NULL, "%s", entry ? entry : "")->addr = addr;
	}
	cw_damage_note(&facts->damage, "environment", &cursor.fault);
}

struct cw_runtime_names cw_runtime_names(const struct cw_runtime *runtime)
{
	const struct cw_class_ops *classes = runtime->ops->classes;
	return (struct cw_runtime_names){
		.name = runtime->ops->name,
		.title = runtime->ops->title,
		.class_type = classes ? classes->class_type : NULL,
		.description_type = classes ? classes->description_type : NULL,
	};
}

bool cw_runtime_has_heap(const struct cw_runtime *runtime)
{
	return runtime->ops->heap;
}

bool cw_runtime_lacks(const struct cw_runtime *runtime, const char *subject, struct cw_error *error)
{
	if (runtime->no_vm_reason.length)
		return cw_error_set(error, CW_FAILED, "no %s: %s", subject, cw_text_string(&runtime->no_vm_reason));
	return cw_error_set(error, CW_FAILED, "this dump (%s) has no %s", runtime->ops->title, subject);
}

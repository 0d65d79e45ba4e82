/* Looking a name up in each module in turn. */
#include "native/dwarf_types.h"

#include "base/scope.h"
#include "native/module_types.h"
#include "types/builder.h"

struct registry {
	pthread_mutex_t lock;
	struct cw_table
		by_module; /* struct cw_module_types: by the module's address, and plus one for those with no index */
};

static void *build_registry(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)owner, (void)job, (void)error;
	struct registry *registry = cw_alloc(1, sizeof *registry);

	pthread_mutex_init(&registry->lock, NULL);
	return registry;
}

static void destroy_registry(void *result)
{
	struct registry *registry = result;

	for (size_t i = 0; i < registry->by_module.capacity; i++) {
		struct cw_module_types *known = registry->by_module.entries[i].value;

		if (known)
			cw_module_types_deinit(known);
		free(known);
	}
	cw_table_deinit(&registry->by_module);
	pthread_mutex_destroy(&registry->lock);
	free(registry);
}

static struct cw_module_types *registered_types(struct cw_runtime *runtime, struct cw_module *module, bool has_no_index)
{
	static const struct cw_recipe recipe = {.build = build_registry, .destroy = destroy_registry};
	struct registry *registry = cw_store_get(runtime->store, &recipe, NULL, NULL);
	uint64_t key = (uintptr_t)module + has_no_index;

	pthread_mutex_lock(&registry->lock);
	struct cw_module_types *known = cw_table_get(&registry->by_module, key);
	if (!known) {
		known = cw_alloc(1, sizeof *known);
		*known = (struct cw_module_types){.types = runtime->types, .module = module};
		cw_table_put(&registry->by_module, key, known);
	}
	pthread_mutex_unlock(&registry->lock);

	return known;
}

/* NULL if cancelled. */
static struct cw_module_types *indexed_types(struct cw_runtime *runtime, struct cw_module *module, struct cw_job *job)
{
	struct cw_module_types *known = registered_types(runtime, module, false);

	/* First, so that nobody has to wait for the index to name an address. */
	cw_module_symbols(module);

	pthread_mutex_lock(&module->lock);
	if (!known->is_indexed)
		known->is_indexed = cw_dwarf_index_load(&known->index, module, job);
	bool is_indexed = known->is_indexed;
	pthread_mutex_unlock(&module->lock);

	return is_indexed ? known : NULL;
}

const struct cw_type *cw_dwarf_module_type(struct cw_runtime *runtime, struct cw_module *module, const char *name,
					   struct cw_job *job)
{
	struct cw_module_types *known = indexed_types(runtime, module, job);

	return known ? cw_module_types_find(known, name) : NULL;
}

const struct cw_type *cw_dwarf_type_at(struct cw_runtime *runtime, struct cw_module *module, uint64_t offset,
				       bool is_quick, struct cw_job *job)
{
	struct cw_module_types *known = is_quick ? NULL : indexed_types(runtime, module, job);

	return cw_module_types_at(known ? known : registered_types(runtime, module, true), offset);
}

typedef CW_VECTOR(struct cw_module *) module_list;

/* The JVM comes first, and then the rest by address, which starts with the program. The caller releases the list. */
static module_list search_order(struct cw_runtime *runtime)
{
	const struct cw_modules *modules = cw_modules(runtime);
	struct cw_module *jvm = cw_module_named(runtime, "libjvm.so");
	module_list order = {0};

	if (jvm)
		CW_PUSH(&order, jvm);
	CW_EACH (module, &modules->list)
		if (*module != jvm)
			CW_PUSH(&order, *module);
	return order;
}

static const struct cw_type *find_type(void *runtime, const char *name, struct cw_job *job)
{
	CW_SCOPED_MEMORY module_list modules = search_order(runtime);

	CW_EACH (module, &modules) {
		const struct cw_type *type = cw_dwarf_module_type(runtime, *module, name, job);

		if (type)
			return type;
	}
	return NULL;
}

static const struct cw_field *untyped_variable(struct cw_types *types, const struct cw_symbol *symbol)
{
	struct cw_field variable = {
		.name = symbol->name,
		.type = cw_types_find(types, "void"),
		.offset = symbol->low,
		.is_static = true,
	};

	cw_types_lock(types);
	const struct cw_field *kept = cw_arena_clone(cw_types_arena(types), &variable, 1, sizeof variable);
	cw_types_unlock(types);

	return kept;
}

/* Symbols say which module has it, so that no other is indexed. */
static const struct cw_field *find_variable(void *data, const char *name, struct cw_job *job)
{
	struct cw_runtime *runtime = data;
	CW_SCOPED_MEMORY module_list modules = search_order(runtime);

	CW_EACH (module, &modules) {
		const struct cw_symbol *symbol = cw_module_symbol_named(*module, name);

		if (!symbol)
			continue;

		struct cw_module_types *known = symbol->is_function ? NULL : indexed_types(runtime, *module, job);
		const struct cw_field *variable = known ? cw_module_types_find_variable(known, name) : NULL;
		return variable ? variable : untyped_variable(runtime->types, symbol);
	}
	return NULL;
}

static bool find_constant(void *runtime, const char *name, int64_t *value, struct cw_job *job)
{
	CW_SCOPED_MEMORY module_list modules = search_order(runtime);

	CW_EACH (module, &modules) {
		struct cw_module_types *known = indexed_types(runtime, *module, job);

		if (known && cw_module_types_find_constant(known, name, value))
			return true;
	}
	return false;
}

static void each_type_name(void *runtime, void (*visit)(void *context, const char *name), void *context,
			   struct cw_job *job)
{
	CW_SCOPED_MEMORY module_list modules = search_order(runtime);

	CW_EACH (module, &modules) {
		struct cw_module_types *known = indexed_types(runtime, *module, job);

		for (size_t i = 0; known && i < known->index.offsets.capacity; i++) {
			const char *key = known->index.offsets.entries[i].name;

			if (key && key[0] == CW_DWARF_TYPE)
				visit(context, key + 1);
		}
	}
}

void cw_dwarf_add_type_source(struct cw_runtime *runtime)
{
	cw_types_set_debug_source(runtime->types, (struct cw_type_source){
							  .find_type = find_type,
							  .find_variable = find_variable,
							  .find_constant = find_constant,
							  .each_type_name = each_type_name,
							  .data = runtime,
						  });
}

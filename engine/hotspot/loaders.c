#include "hotspot/loaders.h"

/* A table takes no key of 0, which is the bootstrap loader's object. */
static uint64_t loader_key(uint64_t addr)
{
	return addr | 1;
}

static enum cw_loader_role role_of(const struct cw_hs *hs, uint64_t loader_object)
{
	static const struct {
		const char *class_name;
		enum cw_loader_role role;
	} builtin[] = {
		{"jdk/internal/loader/ClassLoaders$AppClassLoader", CW_LOADER_APP},
		{"jdk/internal/loader/ClassLoaders$PlatformClassLoader", CW_LOADER_PLATFORM},
		{"sun/misc/Launcher$AppClassLoader", CW_LOADER_APP},
		{"sun/misc/Launcher$ExtClassLoader", CW_LOADER_PLATFORM},
	};
	if (!loader_object)
		return CW_LOADER_BOOTSTRAP;

	CW_SCOPED(cw_arena_deinit) struct cw_arena scratch = {0};
	uint64_t klass = cw_hs_klass_of(hs, loader_object, CW_IGNORE_FAULT);
	uint64_t symbol = cw_ptr_get(cw_hs_ptr(hs, "Klass", klass), "_name", CW_IGNORE_FAULT);
	const char *name = cw_hs_symbol(hs, symbol, &scratch, CW_IGNORE_FAULT);
	for (size_t i = 0; name && i < CW_COUNT(builtin); i++)
		if (strcmp(name, builtin[i].class_name) == 0)
			return builtin[i].role;
	return CW_LOADER_OTHER;
}

/*
 * A concurrent collector clears the weak `_holder` of a dead ClassLoaderData some time before it takes that off the
 * list, and may reuse the memory of its objects in between. The member is not exported: from JDK 11 on it precedes
 * `_class_loader` (ClassLoaderData::is_alive, in classfile/classLoaderData.cpp).
 */
bool cw_hs_is_being_unloaded(const struct cw_hs *hs, uint64_t loader_data)
{
	struct cw_fault fault = {0};
	struct cw_ptr class_loader = cw_ptr_member(cw_hs_ptr(hs, "ClassLoaderData", loader_data), "_class_loader");
	if (!loader_data || !cw_hs_lists_classes_by_loader(hs))
		return false;

	uint64_t holder_slot = cw_ptr_word_at(class_loader, -(int64_t)hs->word, &fault);
	return holder_slot && !cw_hs_oop_at(hs, holder_slot, &fault) && !cw_failed(&fault);
}

static const struct cw_loader *add_loader(struct cw_hs_loaders *loaders, uint64_t loader_data)
{
	const struct cw_hs *hs = loaders->hs;
	struct cw_fault fault = {0};
	uint64_t object =
		cw_hs_oop(hs, cw_ptr_member(cw_hs_ptr(hs, "ClassLoaderData", loader_data), "_class_loader"), &fault);
	if (cw_damage_note(&loaders->classes->damage, "class loader", &fault))
		return cw_classes_add_loader(loaders->classes, loader_data);

	/* A class that can be unloaded by itself has data of its own, which is younger than that of its loader. */
	const struct cw_loader *known = cw_table_get(&loaders->by_object, loader_key(object));
	if (known)
		return known;

	struct cw_loader *loader = cw_classes_add_loader(loaders->classes, loader_data);
	loader->is_dead = cw_hs_is_being_unloaded(hs, loader_data);
	if (!loader->is_dead) {
		loader->object = object;
		loader->role = role_of(hs, object);
		cw_table_put(&loaders->by_object, loader_key(object), loader);
	}
	return loader;
}

const struct cw_loader *cw_hs_loader_of(struct cw_hs_loaders *loaders, uint64_t loader_data)
{
	const struct cw_loader *loader = cw_table_get(&loaders->by_data, loader_key(loader_data));

	if (!loader) {
		loader = add_loader(loaders, loader_data);
		cw_table_put(&loaders->by_data, loader_key(loader_data), loader);
	}
	return loader;
}

const struct cw_loader *cw_hs_bootstrap_loader(struct cw_hs_loaders *loaders)
{
	const struct cw_loader *known = cw_table_get(&loaders->by_object, loader_key(0));
	return known ? known : cw_classes_add_loader(loaders->classes, 0);
}

void cw_hs_loaders_deinit(struct cw_hs_loaders *loaders)
{
	cw_table_deinit(&loaders->by_data);
	cw_table_deinit(&loaders->by_object);
}

/* The list of classes. */
#include "model/classes.h"

#include <inttypes.h>
#include <string.h>

#include "base/limits.h"
#include "model/source.h"

/* An array has 255 dimensions at most, and then its element class. */
enum { DEEPEST_ARRAY = 256 };

struct cw_loader *cw_classes_add_loader(struct cw_classes *classes, uint64_t addr)
{
	struct cw_loader *loader = cw_arena_alloc(&classes->arena, 1, sizeof *loader);
	*loader = (struct cw_loader){.addr = addr, .index = classes->loader_count};
	classes->loaders =
		cw_vector_grow(classes->loaders, classes->loader_count, &classes->loader_capacity, sizeof loader);
	return classes->loaders[classes->loader_count++] = loader;
}

struct cw_class *cw_classes_add(struct cw_classes *classes, uint64_t addr, const struct cw_loader *loader)
{
	if (!addr || cw_class_at(classes, addr))
		return NULL;
	if (classes->count == CW_LIMIT_CLASSES) {
		cw_damage_note(&classes->damage, "class list",
			       &(struct cw_fault){CW_FAULT_UNSUPPORTED, addr, "more classes than the limit"});
		return NULL;
	}

	struct cw_class *class = cw_arena_alloc(&classes->arena, 1, sizeof *class);
	class->addr = addr;
	class->index = classes->count;
	class->loader = loader;

	cw_table_put(&classes->by_address, addr, class);
	classes->list = cw_vector_grow(classes->list, classes->count, &classes->capacity, sizeof class);
	return classes->list[classes->count++] = class;
}

/* Everything above may then follow `super` and `component` to their ends. */
static void cut_loops(struct cw_class *class)
{
	unsigned depth = 0;
	for (const struct cw_class *above = class; above && depth < CW_LIMIT_CLASS_DEPTH; above = above->super)
		depth++;
	if (depth == CW_LIMIT_CLASS_DEPTH) {
		class->super = NULL;
		cw_fail(&class->fault, CW_FAULT_CORRUPT, class->addr, "superclasses that loop, or nest past the limit");
	}

	depth = 0;
	for (const struct cw_class *inner = class; inner && depth <= DEEPEST_ARRAY; inner = inner->component)
		depth++;
	if (depth > DEEPEST_ARRAY)
		class->component = NULL;
}

static void name_class(struct cw_classes *classes, struct cw_class *class)
{
	if (class->name)
		return;
	if (class->component) {
		name_class(classes, classes->list[class->component->index]);
		class->name = cw_arena_format(&classes->arena, "%s[]", class->component->name);
	} else {
		class->name = cw_arena_format(&classes->arena, "<class 0x%" PRIx64 ">", class->addr);
	}
}

/* Of several classes with one name, the bootstrap loader's wins it, and any that is in use beats an obsolete one. */
static void offer_name(struct cw_classes *classes, const struct cw_class *class)
{
	const struct cw_class *rival = cw_name_table_get(&classes->by_name, class->name);
	bool is_in_use = !(class->flags & (CW_CLASS_OBSOLETE | CW_CLASS_DORMANT));
	bool beats_rival =
		rival && is_in_use && (class->loader->role == CW_LOADER_BOOTSTRAP || rival->flags & CW_CLASS_OBSOLETE);
	if (!rival || beats_rival)
		cw_name_table_put(&classes->by_name, class->name, class);
}

static void *build_classes(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	struct cw_model *model = owner;
	struct cw_classes *classes = cw_alloc(1, sizeof *classes);
	pthread_mutex_init(&classes->layout_lock, NULL);
	model->source->classes.load(model, classes);

	for (size_t i = 0; i < classes->count; i++)
		cut_loops(classes->list[i]);

	for (size_t i = 0; i < classes->count; i++) {
		struct cw_class *class = classes->list[i];
		name_class(classes, class);
		offer_name(classes, class);
		cw_damage_note(&classes->damage, "class", &class->fault);
	}
	return classes;
}

static void destroy_classes(void *result)
{
	struct cw_classes *classes = result;
	free(classes->list);
	free(classes->loaders);
	cw_table_deinit(&classes->by_address);
	cw_name_table_deinit(&classes->by_name);
	cw_damage_deinit(&classes->damage);
	cw_arena_deinit(&classes->arena);
	pthread_mutex_destroy(&classes->layout_lock);
	free(classes);
}

const struct cw_classes *cw_classes(struct cw_model *model)
{
	static const struct cw_recipe recipe = {build_classes, destroy_classes};
	return cw_store_get(model->store, &recipe, NULL, NULL);
}

const struct cw_class *cw_class_named(struct cw_model *model, const char *name)
{
	return cw_name_table_get(&cw_classes(model)->by_name, name);
}

const struct cw_class *cw_class_mirrored_by(struct cw_model *model, uint64_t class_object)
{
	return cw_class_at(cw_classes(model), model->source->classes.mirrored(model, class_object, CW_IGNORE_FAULT));
}

bool cw_class_extends(const struct cw_class *class, const char *name)
{
	while (class && strcmp(class->name, name) != 0)
		class = class->super;
	return class;
}

const char *cw_loader_role_name(enum cw_loader_role role)
{
	static const char *const names[] = {[CW_LOADER_OTHER] = NULL,
					    [CW_LOADER_BOOTSTRAP] = "bootstrap",
					    [CW_LOADER_PLATFORM] = "platform",
					    [CW_LOADER_APP] = "app"};
	return names[role];
}

const char *cw_method_title(const struct cw_method *method, struct cw_arena *arena)
{
	return cw_arena_format(arena, "%s.%s", method->class->name, method->name);
}

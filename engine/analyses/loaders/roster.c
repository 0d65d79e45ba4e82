#include "analyses/loaders/roster.h"

#include <string.h>
#include <xxhash.h>

#include "base/scope.h"
#include "model/collections.h"
#include "model/inspector.h"
#include "model/traits.h"

/* The fields are those of WebappClassLoaderBase.java, and the states those of LifecycleState.java. */
static const char tomcat_loader[] = "org.apache.catalina.loader.WebappClassLoaderBase";

static enum cw_loader_state tomcat_state(struct cw_model *model, uint64_t object, struct cw_arena *arena)
{
	struct cw_fault fault = {0};
	uint64_t name = cw_inherited_get(model, object, tomcat_loader, "state->name", &fault);
	const char *state = name ? cw_string_copy(model, name, arena, &fault) : NULL;
	if (!state || cw_failed(&fault))
		return CW_LOADER_STATE_UNKNOWN;
	return strcmp(state, "STOPPED") == 0 || strcmp(state, "DESTROYED") == 0 ? CW_LOADER_STOPPED : CW_LOADER_STARTED;
}

static const char *first_path(struct cw_model *model, uint64_t urls, struct cw_arena *arena)
{
	struct cw_collection list;
	if (!cw_collection_open(model, urls, &list))
		return NULL;

	struct cw_item first;
	struct cw_fault fault = {0};
	bool has_one = list.size && cw_collection_pass(&list, 0, &first, &fault);
	cw_collection_close(&list);
	uint64_t path = has_one ? cw_object_get(model, first.value, "path", &fault) : 0;
	return path ? cw_string_copy(model, path, arena, &fault) : NULL;
}

static void read_object(struct cw_model *model, struct cw_loader_record *record, struct cw_arena *arena)
{
	const char *url_loader = "java.net.URLClassLoader";
	uint64_t object = record->loader->object, urls = 0;
	record->class = cw_object_class(model, object);
	if (!cw_model_has_values(model))
		return;

	if (cw_class_extends(record->class, tomcat_loader)) {
		urls = cw_inherited_get(model, object, tomcat_loader, "localRepositories", CW_IGNORE_FAULT);
		record->state = tomcat_state(model, object, arena);
	} else if (cw_class_extends(record->class, url_loader)) {
		urls = cw_inherited_get(model, object, url_loader, "ucp->path", CW_IGNORE_FAULT);
		if (cw_inherited_get(model, object, url_loader, "ucp->closed", CW_IGNORE_FAULT))
			record->state = CW_LOADER_CLOSED;
	}
	record->source = urls ? first_path(model, urls, arena) : NULL;
}

/* Arrays and lambdas come and go with their use, and a redefined class is one class. */
static bool is_from_a_class_file(const struct cw_class *class)
{
	unsigned others = CW_CLASS_ARRAY | CW_CLASS_PRIMITIVE | CW_CLASS_HIDDEN | CW_CLASS_ANONYMOUS |
			  CW_CLASS_OBSOLETE | CW_CLASS_DORMANT;
	return !(class->flags & others) && !strstr(class->name, "$$Lambda");
}

static uint64_t hash_of(const char *text)
{
	return XXH3_64bits(cw_or_empty(text), strlen(cw_or_empty(text)));
}

/* An outer class says more than an inner one. The rest is to give one answer from any kind of dump. */
static bool is_better_example(const struct cw_class *class, const struct cw_class *example)
{
	if (!example)
		return true;
	bool is_inner = strchr(class->name, '$'), example_is_inner = strchr(example->name, '$');
	return is_inner != example_is_inner ? example_is_inner : strcmp(class->name, example->name) < 0;
}

static struct cw_name_table find_duplicate_names(const struct cw_classes *classes)
{
	CW_SCOPED(cw_name_table_deinit) struct cw_name_table first_loaders = {0};
	struct cw_name_table duplicates = {0};
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		if (!is_from_a_class_file(class))
			continue;

		const struct cw_loader *first = cw_name_table_get(&first_loaders, class->name);
		if (!first)
			cw_name_table_put(&first_loaders, class->name, class->loader);
		else if (first != class->loader)
			cw_name_table_put(&duplicates, class->name, class);
	}
	return duplicates;
}

/* Also sums the hashes of each loader's names, which does not depend on their order. */
static void count_classes(struct cw_loader_roster *roster, const struct cw_classes *classes, uint64_t *hashes)
{
	CW_SCOPED(cw_name_table_deinit) struct cw_name_table duplicates = find_duplicate_names(classes);
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		struct cw_loader_record *record = &roster->records[class->loader->index];
		record->classes += !(class->flags & CW_CLASS_DORMANT);
		if (!is_from_a_class_file(class))
			continue;

		bool is_duplicate = cw_name_table_get(&duplicates, class->name);
		bool is_first_duplicate = is_duplicate && !record->duplicates;
		bool is_eligible = is_duplicate || !record->duplicates;
		if (is_first_duplicate || (is_eligible && is_better_example(class, record->example)))
			record->example = class;
		record->duplicates += is_duplicate;
		hashes[class->loader->index] += hash_of(class->name);
	}
}

static void find_copies(struct cw_loader_roster *roster, const uint64_t *hashes)
{
	CW_SCOPED(cw_table_deinit) struct cw_table originals = {0};
	for (size_t i = 0; i < roster->count; i++) {
		struct cw_loader_record *record = &roster->records[i], *original = record;
		if (record->class && record->example && record->loader->role == CW_LOADER_OTHER) {
			uint64_t key = (hashes[i] + 3 * hash_of(record->class->name) + 5 * hash_of(record->source)) | 1;
			original = cw_table_get(&originals, key) ?: record;
			cw_table_put(&originals, key, original);
		}
		record->original = original->loader->index;
		original->copies++;
	}

	for (size_t i = 0; i < roster->count; i++)
		roster->records[i].copies = roster->records[roster->records[i].original].copies;
}

static void *build_roster(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	const struct cw_classes *classes = cw_classes(owner);
	struct cw_loader_roster *roster = cw_alloc(1, sizeof *roster);
	roster->count = classes->loader_count;
	roster->class_of_mirrors = cw_class_named(owner, "java.lang.Class");
	roster->records = cw_arena_alloc(&roster->arena, roster->count, sizeof *roster->records);

	for (size_t i = 0; i < roster->count; i++) {
		const struct cw_loader *loader = roster->records[i].loader = classes->loaders[i];
		read_object(owner, &roster->records[i], &roster->arena);
		if (loader->object && !cw_table_get(&roster->by_object, loader->object))
			cw_table_put(&roster->by_object, loader->object, loader);
	}

	CW_SCOPED_MEMORY uint64_t *hashes = cw_alloc(roster->count, sizeof *hashes);
	count_classes(roster, classes, hashes);
	find_copies(roster, hashes);
	return roster;
}

static void destroy_roster(void *result)
{
	struct cw_loader_roster *roster = result;
	cw_table_deinit(&roster->by_object);
	cw_arena_deinit(&roster->arena);
	free(roster);
}

const struct cw_loader_roster *cw_loader_roster(struct cw_model *model)
{
	static const struct cw_recipe recipe = {build_roster, destroy_roster};
	return cw_store_get(cw_model_store(model), &recipe, NULL, NULL);
}

const struct cw_loader *cw_loader_of_object(struct cw_model *model, const struct cw_loader_roster *roster,
					    const struct cw_object *object)
{
	const struct cw_loader *itself = cw_table_get(&roster->by_object, object->addr);
	if (itself)
		return itself;

	bool is_mirror = object->class == roster->class_of_mirrors;
	const struct cw_class *mirrored = is_mirror ? cw_class_mirrored_by(model, object->addr) : NULL;
	return (mirrored ? mirrored : object->class)->loader;
}

#include "analyses/loaders/groups.h"

#include <string.h>

#include "analyses/classes/footprint.h"
#include "analyses/loaders/shares.h"
#include "base/scope.h"

const char *cw_loader_group_name(const struct cw_loader_record *record)
{
	if (record->loader->role == CW_LOADER_BOOTSTRAP)
		return cw_loader_role_name(CW_LOADER_BOOTSTRAP);
	if (record->class)
		return record->class->name;
	return record->loader->is_dead ? "(being unloaded)" : "(no readable object)";
}

static int largest_first(const void *left, const void *right)
{
	const struct cw_loader_group *a = left, *b = right;
	if (a->metadata != b->metadata)
		return CW_ORDER(b->metadata, a->metadata);
	return a->classes != b->classes ? CW_ORDER(b->classes, a->classes) : strcmp(a->name, b->name);
}

static void join(struct cw_loader_group *group, const struct cw_loader_record *record, struct cw_runtime *runtime)
{
	if (!group->example || record->classes > group->example->classes)
		group->example = record;
	group->count++;
	group->classes += record->classes;
	group->duplicates += record->duplicates;

	uint64_t bytes = 0;
	group->has_metadata &= cw_loader_metadata(runtime, record->loader, &bytes);
	group->metadata += bytes;
}

void cw_group_loaders(struct cw_model *model, struct cw_runtime *runtime, struct cw_loader_groups *groups)
{
	const struct cw_loader_roster *roster = cw_loader_roster(model);
	CW_SCOPED(cw_name_table_deinit) struct cw_name_table by_name = {0};

	/* There is room for all, so none moves. */
	CW_RESERVE(&groups->list, roster->count);
	for (size_t i = 0; i < roster->count; i++) {
		const char *name = cw_loader_group_name(&roster->records[i]);
		struct cw_loader_group *group = cw_name_table_get(&by_name, name);
		if (!group) {
			group = &groups->list.items[groups->list.count++];
			*group = (struct cw_loader_group){.name = name, .has_metadata = true};
			cw_name_table_put(&by_name, name, group);
		}
		join(group, &roster->records[i], runtime);
	}
	cw_sort(groups->list.items, groups->list.count, sizeof *groups->list.items, largest_first);
}

static void weigh(struct cw_loader_groups *groups, struct cw_loader_group *group, struct cw_namer *namer,
		  const struct cw_loader_share *shares)
{
	const struct cw_paths *paths = cw_namer_paths(namer);
	const struct cw_loader_roster *roster = cw_loader_roster(paths->edges->model);
	CW_SCOPED(cw_holder_tally_deinit) struct cw_holder_tally pins = {0};

	for (size_t i = 0; i < roster->count; i++) {
		if (strcmp(cw_loader_group_name(&roster->records[i]), group->name) != 0)
			continue;
		group->retained += shares[i].retained;

		uint64_t through = cw_pinned_through(paths, roster->records[i].loader);
		if (through)
			cw_holder_tally_add(&pins, namer, through, 1);
		group->pinned += through != 0;
	}

	cw_holder_tally_finish(&pins);
	struct cw_object example;
	if (!pins.list.count ||
	    !cw_object_at(paths->edges->model, pins.list.items[0].example, &example, CW_IGNORE_FAULT))
		return;
	group->held_by = cw_arena_copy(&groups->arena, pins.list.items[0].words);
	group->held_by_it = pins.list.items[0].count;
	group->held_object = cw_loader_of_object(paths->edges->model, roster, &example)->object;
}

bool cw_weigh_loader_groups(struct cw_model *model, struct cw_loader_groups *groups, struct cw_job *job,
			    struct cw_error *error)
{
	const struct cw_dominators *tree = cw_dominators(model, job, error);
	CW_SCOPED_MEMORY struct cw_loader_share *shares = tree ? cw_loader_shares(tree, 0, job, error) : NULL;
	CW_SCOPED(cw_scoped_namer) struct cw_namer *namer = shares ? cw_namer_create(model, job, error) : NULL;
	if (!namer)
		return false;

	groups->wholeness = &tree->wholeness;
	for (size_t i = 0; i < groups->list.count && !cw_job_cancelled(job); i++)
		weigh(groups, &groups->list.items[i], namer, shares);
	return cw_job_goes_on(job, error);
}

/* A name without its numbers, which may be hexadecimal. */
static void add_stem(const char *name, struct cw_text *stem)
{
	while (*name) {
		size_t hexadecimal = strspn(name, "0123456789abcdefx");
		size_t length = hexadecimal ? hexadecimal : 1;
		if (strcspn(name, "0123456789") >= length)
			cw_text_add_bytes(stem, name, length);
		name += length;
	}
}

struct cw_class_family cw_commonest_classes(struct cw_model *model, const struct cw_loader_group *group)
{
	const struct cw_classes *classes = cw_classes(model);
	const struct cw_loader_roster *roster = cw_loader_roster(model);
	CW_SCOPED(cw_name_table_deinit) struct cw_name_table by_stem = {0};
	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	CW_SCOPED(cw_text_deinit) struct cw_text stem = {0};
	struct cw_class_family commonest = {0};

	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		if (strcmp(cw_loader_group_name(&roster->records[class->loader->index]), group->name) != 0)
			continue;

		cw_text_truncate(&stem, 0);
		add_stem(class->name, &stem);
		struct cw_class_family *family = cw_name_table_get(&by_stem, cw_text_string(&stem));
		if (!family) {
			family = cw_arena_clone(&arena, &(struct cw_class_family){class}, 1, sizeof *family);
			cw_name_table_put(&by_stem, cw_arena_copy(&arena, cw_text_string(&stem)), family);
		}
		if (++family->count > commonest.count)
			commonest = *family;
	}
	return commonest;
}

void cw_loader_groups_deinit(struct cw_loader_groups *groups)
{
	CW_VECTOR_DEINIT(&groups->list);
	cw_arena_deinit(&groups->arena);
}

/* Who filled the heap or Metaspace, and the loaders that leak though neither is full yet. */
#include <inttypes.h>
#include <string.h>

#include "analyses/classes/footprint.h"
#include "analyses/graph/leaks.h"
#include "analyses/loaders/groups.h"
#include "analyses/loaders/loader_leaks.h"
#include "analyses/loaders/shares.h"
#include "analyses/verdict/detectors.h"
#include "base/scope.h"
#include "model/traits.h"

enum { LEAKS_REPORTED = 3 };

static const char *leak_words(struct cw_inquiry *inquiry, const struct cw_loader_leak *leak)
{
	CW_SCOPED(cw_text_deinit) struct cw_text words = {0};
	cw_loader_leak_describe(leak, &words);
	return cw_inquiry_text(inquiry, "%s", words.bytes);
}

static const char *path_link(struct cw_inquiry *inquiry, uint64_t object)
{
	return cw_inquiry_text(inquiry, "path 0x%" PRIx64, object);
}

static void add_loader_evidence(struct cw_inquiry *inquiry, struct cw_finding *finding,
				const struct cw_loader_leak *leak)
{
	uint64_t metadata = 0, bytes = 0;
	bool has_metadata = true;
	CW_EACH (loader, &leak->loaders) {
		has_metadata = has_metadata && cw_loader_metadata(inquiry->runtime, *loader, &bytes);
		metadata += bytes;
	}

	const char *size =
		has_metadata ? cw_inquiry_text(inquiry, ", in %s of metadata", cw_figure_bytes(metadata).text) : "";
	cw_report_evidence(inquiry, finding, "loaders --group", "%s %s cannot be unloaded%s",
			   cw_figure_count(leak->classes).text, leak->classes == 1 ? "class" : "classes", size);
}

static void blame_leak(struct cw_inquiry *inquiry, const struct cw_loader_leak *leak)
{
	cw_report_culprit(inquiry, path_link(inquiry, leak->example->loader->object), "%s", leak_words(inquiry, leak));
	add_loader_evidence(inquiry, inquiry->shortage, leak);
}

/* A suspect in a leaked loader would name one of its statics, which is no fault. NULL unless it has half the heap. */
static const struct cw_loader_leak *leak_that_fills_heap(struct cw_inquiry *inquiry, const struct cw_leaks *suspects,
							 const struct cw_loader_leaks *leaks, uint64_t *bytes)
{
	const struct cw_dominators *tree = leaks->list.count ? cw_dominators(inquiry->model, inquiry->job, NULL) : NULL;
	CW_SCOPED_MEMORY struct cw_loader_share *shares = tree ? cw_loader_shares(tree, 0, inquiry->job, NULL) : NULL;
	if (!shares)
		return NULL;

	CW_EACH (leak, &leaks->list) {
		*bytes = 0;
		CW_EACH (loader, &leak->loaders)
			*bytes += shares[(*loader)->index].retained;
		if (*bytes > suspects->total / 2)
			return leak;
	}
	return NULL;
}

static void add_suspect(struct cw_inquiry *inquiry, const struct cw_leaks *suspects, size_t index, bool is_culprit)
{
	CW_SCOPED(cw_text_deinit) struct cw_text words = {0};
	cw_suspect_blame(suspects, &suspects->list.items[index], &words);
	const char *link = cw_inquiry_text(inquiry, "object 0x%" PRIx64, suspects->list.items[index].addr);

	if (is_culprit)
		cw_report_culprit(inquiry, link, "%s", words.bytes);
	else
		cw_report_evidence(inquiry, inquiry->shortage, link, "%s", words.bytes);
}

/*
 * The VM collects before it gives up, so what no root of a heap file reaches is held by one that the file lacks. JDK 21
 * leaves out the frames of unmounted virtual threads. False, with nothing said, unless that is most of the heap.
 */
static bool blame_missing_root(struct cw_inquiry *inquiry)
{
	const struct cw_dominators *tree =
		cw_model_is_memory(inquiry->model) ? NULL : cw_dominators(inquiry->model, inquiry->job, NULL);
	if (!tree)
		return false;

	const struct cw_inventory *inventory = tree->numbering->inventory;
	uint64_t unreached = inventory->total.bytes - tree->total_live.bytes;
	if (unreached <= inventory->total.bytes / 2)
		return false;

	const struct cw_classes *classes = cw_classes(inquiry->model);
	size_t heaviest = 0;
	for (size_t i = 0; i < classes->count; i++)
		if (inventory->by_class[i].bytes - tree->live[i].bytes >
		    inventory->by_class[heaviest].bytes - tree->live[heaviest].bytes)
			heaviest = i;

	bool has_virtual_threads = cw_class_named(inquiry->model, "java.lang.VirtualThread");
	cw_report_culprit(inquiry, "histogram", "no root that this file records reaches %s of it, such as %s %s%s",
			  cw_figure_bytes(unreached).text,
			  cw_figure_count(inventory->by_class[heaviest].count - tree->live[heaviest].count).text,
			  classes->list[heaviest]->name, has_virtual_threads ? "; a virtual thread's frame may" : "");
	return true;
}

/* These two return the leak that they have blamed, if any. */
static const struct cw_loader_leak *blame_for_heap(struct cw_inquiry *inquiry, const struct cw_loader_leaks *leaks)
{
	/* The summary says so itself if there are no suspects, or why they cannot be had. */
	const struct cw_leaks *suspects = cw_leaks(inquiry->model, inquiry->job, NULL);
	if (!suspects)
		return NULL;
	cw_damage_merge(&inquiry->damage, &suspects->wholeness->damage);

	if (blame_missing_root(inquiry))
		return NULL;

	uint64_t bytes;
	const struct cw_loader_leak *leak = leak_that_fills_heap(inquiry, suspects, leaks, &bytes);
	if (leak) {
		blame_leak(inquiry, leak);
		cw_report_evidence(inquiry, inquiry->shortage, "dominators --by loader",
				   "their objects take %s of the heap", cw_figure_bytes(bytes).text);
	}

	for (size_t i = 0; i < CW_MIN(suspects->list.count, LEAKS_REPORTED); i++)
		add_suspect(inquiry, suspects, i, !i && !leak);
	return leak;
}

static void blame_group(struct cw_inquiry *inquiry, const struct cw_loader_group *group)
{
	const struct cw_loader *loader = group->example->loader;
	const char *name = cw_short_class_name(group->name);
	CW_SCOPED(cw_text_deinit) struct cw_text words = {0};

	if (loader->role != CW_LOADER_OTHER)
		cw_text_printf(&words, "the %s loader has", cw_loader_role_name(loader->role));
	else if (group->count > 1)
		cw_text_printf(&words, "%s %ss have", cw_figure_count(group->count).text, name);
	else
		cw_text_printf(&words, "one %s has", name);
	cw_text_printf(&words, " defined %s classes", cw_figure_count(group->classes).text);

	struct cw_class_family family = cw_commonest_classes(inquiry->model, group);
	if (family.count > 1 && family.count >= group->classes / 4)
		cw_text_printf(&words, ", %s of them like %s",
			       family.count == group->classes ? "all" : cw_figure_count(family.count).text,
			       family.example->name);
	if (group->held_by)
		cw_text_printf(&words, ", and %s held by %s", group->count > 1 ? "are" : "is", group->held_by);
	cw_report_culprit(inquiry, "loaders --group", "%s", words.bytes);
}

/* The bootstrap loader has many classes in any program, so it is blamed only if it has twice as many as the next. */
static const struct cw_loader_group *largest_group(const struct cw_loader_groups *groups)
{
	const struct cw_loader_group *first = groups->list.items;
	bool is_bootstrap = first->example->loader->role == CW_LOADER_BOOTSTRAP;
	return is_bootstrap && groups->list.count > 1 && first[1].classes > first->classes / 2 ? &first[1] : first;
}

static const struct cw_loader_leak *blame_for_metaspace(struct cw_inquiry *inquiry, const struct cw_loader_leaks *leaks)
{
	CW_SCOPED(cw_loader_groups_deinit) struct cw_loader_groups groups = {0};
	cw_group_loaders(inquiry->model, inquiry->runtime, &groups);
	if (!groups.list.count)
		return NULL;

	/* A small leak beside something else that has defined far more is not the cause. */
	const struct cw_loader_group *largest = largest_group(&groups);
	const struct cw_loader_leak *leak = leaks->list.count ? &leaks->list.items[0] : NULL;
	bool is_in_largest = leak && strcmp(cw_loader_group_name(leak->example), largest->name) == 0;
	if (leak && (is_in_largest || largest->example->loader->role == CW_LOADER_BOOTSTRAP)) {
		blame_leak(inquiry, leak);
		return leak;
	}

	if (cw_weigh_loader_groups(inquiry->model, &groups, inquiry->job, NULL))
		cw_damage_merge(&inquiry->damage, &groups.wholeness->damage);
	blame_group(inquiry, largest);
	return NULL;
}

void cw_detect_culprits(struct cw_inquiry *inquiry)
{
	CW_SCOPED(cw_loader_leaks_deinit) struct cw_loader_leaks leaks = {0};
	cw_find_loader_leaks(inquiry->model, &leaks, inquiry->job, NULL);
	if (leaks.wholeness)
		cw_damage_merge(&inquiry->damage, &leaks.wholeness->damage);

	const struct cw_loader_leak *blamed = NULL;
	if (inquiry->shortage && inquiry->exhausted == CW_RESOURCE_HEAP)
		blamed = blame_for_heap(inquiry, &leaks);
	else if (inquiry->shortage && inquiry->exhausted == CW_RESOURCE_METASPACE)
		blamed = blame_for_metaspace(inquiry, &leaks);

	for (size_t i = 0; i < CW_MIN(leaks.list.count, LEAKS_REPORTED); i++) {
		const struct cw_loader_leak *leak = &leaks.list.items[i];
		if (leak == blamed)
			continue;
		const char *link = path_link(inquiry, leak->example->loader->object);
		add_loader_evidence(inquiry,
				    cw_report(inquiry, CW_RANK_LEAK, CW_LIKELY, link, "%s", leak_words(inquiry, leak)),
				    leak);
	}
}

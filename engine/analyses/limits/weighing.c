/* How much of each resource is in use, and how much of that a collection would not free. */
#include "analyses/limits/weighing.h"

#include "analyses/graph/dominators.h"
#include "vm/accounts.h"
#include "vm/heap.h"

const struct cw_inventory *cw_shortages_inventory(struct cw_shortages *shortages)
{
	return shortages->may_walk_heap ? cw_inventory(shortages->runtime->model, shortages->job, NULL) : NULL;
}

struct cw_namer *cw_shortages_namer(struct cw_shortages *shortages)
{
	if (shortages->namer || !shortages->may_walk_heap)
		return shortages->namer;

	shortages->namer = cw_namer_create(shortages->runtime->model, shortages->job, NULL);
	if (shortages->namer)
		cw_damage_merge(shortages->damage, &cw_namer_paths(shortages->namer)->wholeness.damage);
	return shortages->namer;
}

/* An object of just over half a region has it all to itself, so such a heap may be full when half of it is in use. */
static uint64_t large_object_slack(struct cw_runtime *runtime, const struct cw_inventory *inventory)
{
	uint64_t regions = 0, objects = 0;
	if (!cw_runtime_has_heap(runtime))
		return 0;

	CW_EACH (region, &cw_heap(runtime)->regions) {
		struct cw_object object;
		if (region->space != CW_SPACE_LARGE)
			continue;
		regions += region->high - region->low;
		if (cw_inventory_object_holding(inventory, region->low, &object) && object.addr == region->low)
			objects += object.span;
	}
	return objects && regions > objects ? regions - objects : 0;
}

static uint64_t weigh_heap(struct cw_shortages *shortages, struct cw_shortage *shortage, unsigned least_percent)
{
	struct cw_gauge *gauge = &shortage->gauge;
	const struct cw_inventory *inventory = cw_shortages_inventory(shortages);
	gauge->limit = shortages->gauges.vm.heap;
	if (!inventory)
		return 0;

	/* The VM collects before it gives up. */
	gauge->used = inventory->total.bytes;
	uint64_t slack = shortage->large_object_slack = large_object_slack(shortages->runtime, inventory);
	if (shortage->sign == CW_SIGN_RECORDED)
		return gauge->used + slack;
	if (!cw_gauge_reaches((struct cw_gauge){gauge->used + slack, gauge->limit}, least_percent))
		return 0;

	const struct cw_dominators *tree = cw_dominators(shortages->runtime->model, shortages->job, NULL);
	if (!tree)
		return 0;

	/* Large objects that are garbage take their slack with them. */
	double live_share = (double)cw_node_retains(tree, 0) / (double)CW_MAX(gauge->used, 1);
	gauge->used = cw_node_retains(tree, 0);
	return gauge->used + (uint64_t)((double)slack * CW_MIN(live_share, 1));
}

/*
 * With no error, only what the last collection left in use counts: the rest may be free, or of dead loaders. An error
 * shows that what is committed was of no use.
 */
static uint64_t weigh_metadata(struct cw_shortages *shortages, struct cw_shortage *shortage)
{
	bool is_class_space = shortage->lack == CW_LACK_CLASS_SPACE;
	struct cw_metadata_limit space =
		is_class_space ? shortages->gauges.vm.class_space : shortages->gauges.vm.metaspace;
	shortage->gauge = (struct cw_gauge){space.committed, space.limit};
	if (shortage->fate == CW_ERROR_UNSEEN)
		return space.used;

	/* Those figures are from counters, which the VM may not keep, and a core may lack. */
	const struct cw_metadata *walked = space.committed ? NULL : cw_metadata(shortages->runtime);
	if (walked && !walked->damage.count)
		shortage->gauge.used = is_class_space ? walked->class_space.committed : walked->committed;
	return shortage->gauge.used;
}

/*
 * Buffers that are garbage count until a collection, so a healthy process may reach the limit again and again. But one
 * whose newest buffer has outlasted a collection has stopped making them. Cleaners are listed newest first.
 */
static bool newest_buffer_has_lasted(struct cw_runtime *runtime)
{
	struct cw_model *model = runtime->model;
	uint64_t cleaner = cw_static_get(model, "jdk.internal.ref.Cleaner", "first", CW_IGNORE_FAULT);
	cleaner = cleaner ? cleaner : cw_static_get(model, "sun.misc.Cleaner", "first", CW_IGNORE_FAULT);
	uint64_t buffer = cw_object_get(model, cleaner, "referent", CW_IGNORE_FAULT);

	const struct cw_region *region =
		cw_runtime_has_heap(runtime) ? cw_heap_region_at(cw_heap(runtime), buffer) : NULL;
	return region && region->space == CW_SPACE_TENURED;
}

static uint64_t weigh_buffers(struct cw_shortages *shortages, struct cw_shortage *shortage, unsigned least_percent)
{
	bool is_netty = shortage->lack == CW_LACK_NETTY_MEMORY;
	struct cw_gauge gauge = shortage->gauge = is_netty ? shortages->gauges.netty : shortages->gauges.direct;
	if (!cw_gauge_reaches(gauge, least_percent))
		return 0;

	struct cw_namer *namer = cw_shortages_namer(shortages);
	struct cw_buffer_holders *buffers = &shortage->buffers;
	enum cw_buffer_kind kind = is_netty ? CW_BUFFER_WRAPPED : CW_BUFFER_ALLOCATED;
	if (!namer || !cw_find_buffer_holders(shortages->runtime->model, namer, kind, buffers, shortages->job, NULL))
		return is_netty || newest_buffer_has_lasted(shortages->runtime) ? gauge.used : 0;

	/* Netty frees nothing that was not released. The JDK may be about to free what no buffer stands for any more.
	 */
	if (shortage->fate == CW_ERROR_UNSEEN) {
		uint64_t lasting = is_netty ? gauge.used : buffers->reached;
		return lasting - CW_MIN(buffers->free_in_chunks, lasting);
	}

	/* At the limit, the JDK calls System.gc() to have garbage freed. */
	uint64_t available = shortages->gauges.vm.ignores_gc_requests ? 0 : buffers->garbage.bytes;
	return gauge.used - CW_MIN(available, gauge.used);
}

uint64_t cw_weigh_shortage(struct cw_shortages *shortages, struct cw_shortage *shortage, unsigned least_percent)
{
	switch (shortage->lack) {
	case CW_LACK_HEAP:
	case CW_LACK_GC_TIME:
		return weigh_heap(shortages, shortage, least_percent);
	case CW_LACK_METASPACE:
	case CW_LACK_CLASS_SPACE:
		return weigh_metadata(shortages, shortage);
	case CW_LACK_DIRECT_MEMORY:
	case CW_LACK_NETTY_MEMORY:
		return weigh_buffers(shortages, shortage, least_percent);
	default:
		return 0;
	}
}

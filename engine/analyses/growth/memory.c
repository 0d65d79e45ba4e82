/* Growth in the process's memory, by the uses of the `memory` page. A heap dump tells only of direct buffers. */
#include "analyses/growth/views.h"
#include "analyses/memory/usage.h"
#include "analyses/offheap/offheap.h"
#include "base/scope.h"
#include "vm/accounts.h"
#include "vm/extents.h"

static bool add_uses(struct cw_growth_work *work, enum cw_side side)
{
	struct cw_runtime *runtime = work->comparison->runtimes[side];
	struct cw_growth *growth = work->growth;
	const struct cw_places *buffers = cw_runtime_has_heap(runtime) ? cw_buffers(runtime, work->job, NULL) : NULL;
	if (!cw_job_goes_on(work->job, work->error))
		return false;

	if (buffers)
		cw_damage_merge(&growth->damage[side], &buffers->damage);
	else if (cw_runtime_has_heap(runtime) || runtime->vm_is_lost)
		growth->gap = "the JVM's memory in one dump is not all told apart; `memory` on each says why";
	cw_damage_merge(&growth->damage[side], cw_layout_damage(runtime));

	struct cw_memory_usage usage = cw_memory_usage(runtime, buffers);
	for (enum cw_memory_use use = 0; use < CW_MEMORY_USE_COUNT; use++) {
		struct cw_growth_row *row = cw_growth_row_named(work, cw_use_name(use));
		row->amount[side] = usage.by_use[use].committed;
		row->is_unaccounted = use == CW_MEMORY_OTHER || use == CW_MEMORY_MALLOC || use == CW_MEMORY_CLASSES;
	}
	growth->total[side] = usage.all.committed;
	return true;
}

/* These count the same bytes over again. They are left out unless both dumps have them. */
static void add_tracked_categories(struct cw_growth_work *work)
{
	struct cw_accounts accounts[CW_SIDES] = {0};
	bool are_tracked = true;
	CW_EACH_SIDE (side)
		are_tracked &=
			cw_runtime_accounts(work->comparison->runtimes[side], CW_LEDGER_TRACKING, &accounts[side]) &&
			accounts[side].list.count;

	CW_EACH_SIDE (side) {
		CW_EACH (account, &accounts[side].list) {
			if (!are_tracked || account->depth != 1)
				continue;

			struct cw_growth_row *row = cw_growth_row_named(
				work, cw_arena_format(&accounts[side].arena, "nmt: %s", account->name));
			row->amount[side] += account->bytes;
			row->is_aside = true;
		}
		if (are_tracked)
			cw_damage_merge(&work->growth->damage[side], &accounts[side].damage);
		cw_accounts_deinit(&accounts[side]);
	}
}

/* OpenJ9's counterpart of those. Only the innermost are taken, since each includes those beneath it. */
static void add_own_categories(struct cw_growth_work *work)
{
	struct cw_categories categories[CW_SIDES] = {0};
	bool are_kept = true;
	CW_EACH_SIDE (side)
		are_kept &= cw_runtime_categories(work->comparison->runtimes[side], &categories[side]);

	CW_EACH_SIDE (side) {
		const struct cw_category *list = categories[side].list.items;
		size_t count = are_kept ? categories[side].list.count : 0;
		for (size_t i = 0; i < count; i++) {
			if (i + 1 < count && list[i + 1].depth > list[i].depth)
				continue;

			const char *name = cw_arena_format(&categories[side].arena, "vm: %s", list[i].name);
			struct cw_growth_row *row = cw_growth_row_named(work, name);
			row->amount[side] += list[i].bytes;
			row->is_aside = true;
		}
		if (are_kept)
			cw_damage_note(&work->growth->damage[side], "memory category", &categories[side].fault);
		cw_categories_deinit(&categories[side]);
	}
}

/* Returns by how much the memory of that kind has grown. */
static int64_t add_owners(struct cw_growth_work *work, const struct cw_offheap *const offheaps[CW_SIDES],
			  enum cw_offheap_kind kind)
{
	CW_SCOPED_MEMORY char *name = cw_new_string("%s memory", cw_offheap_kind_name(kind));
	struct cw_growth_row *row = cw_growth_row_named(work, name);
	row->is_aside = true;
	row->counted = "owners";

	const struct cw_offheap_group *largest = NULL;
	CW_EACH_SIDE (side) {
		row->amount[side] = offheaps[side]->bytes[kind];
		CW_EACH (group, &offheaps[side]->groups) {
			row->count[side] += group->kind == kind ? group->count : 0;
			if (group->kind == kind && side == CW_AFTER && !largest)
				largest = group;
		}
	}
	if (!largest)
		return cw_change(row->amount);

	row->addr = largest->example;
	if (largest->held_by && 2 * (int64_t)(row->amount[CW_AFTER] - largest->bytes) <= cw_change(row->amount)) {
		row->holder = cw_arena_copy(&work->growth->arena, largest->held_by);
		row->detail = cw_arena_format(&work->growth->arena, "held by %s", row->holder);
	}
	return cw_change(row->amount);
}

/* Finding the Java objects that own malloc's blocks is slow, so it is done only if there is growth to explain. */
static bool explain_malloc(struct cw_growth_work *work)
{
	enum { WORTH_EXPLAINING = 8 << 20 };
	static const enum cw_offheap_kind kinds[] = {CW_OFFHEAP_ZLIB, CW_OFFHEAP_NETTY_BUFFER, CW_OFFHEAP_SEGMENT,
						     CW_OFFHEAP_LONG_FIELD};
	int64_t growth = cw_change(cw_growth_row_named(work, cw_use_name(CW_MEMORY_MALLOC))->amount), explained = 0;
	if (growth < WORTH_EXPLAINING)
		return true;

	const struct cw_offheap *offheaps[CW_SIDES];
	CW_EACH_SIDE (side) {
		offheaps[side] = cw_offheap(work->comparison->runtimes[side], work->job, work->error);
		if (!offheaps[side])
			return cw_growth_fail(work, side);
		cw_damage_merge(&work->growth->damage[side], &offheaps[side]->damage);
	}

	for (size_t i = 0; i < CW_COUNT(kinds); i++)
		explained += add_owners(work, offheaps, kinds[i]);
	cw_growth_row_named(work, cw_use_name(CW_MEMORY_MALLOC))->is_unaccounted = 2 * explained < growth;
	return true;
}

bool cw_compare_memory(struct cw_growth_work *work)
{
	struct cw_model *const *models = work->comparison->models;
	bool are_cores = cw_are_both_cores(work->comparison), have_java = true;
	CW_EACH_SIDE (side) {
		if (!cw_model_has_values(models[side])) {
			cw_error_set(work->error, CW_FAILED, "a PHD tells nothing of memory outside the heap");
			return cw_growth_fail(work, side);
		}
		have_java &= cw_model_has_java(models[side]);
	}

	if (!are_cores) {
		work->growth->remark = "only direct buffers are compared: a heap dump tells of no other native memory";
		return cw_compare_buffers(work);
	}
	if (!add_uses(work, CW_BEFORE) || !add_uses(work, CW_AFTER))
		return false;

	add_tracked_categories(work);
	add_own_categories(work);
	return !have_java || work->growth->gap || (cw_compare_buffers(work) && explain_malloc(work));
}

/* Growth in the process's memory, by the uses of the `memory` page. A heap dump tells only of direct buffers. */
#include "analyses/growth/views.h"
#include "analyses/memory/usage.h"
#include "base/scope.h"
#include "vm/accounts.h"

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

bool cw_compare_memory(struct cw_growth_work *work)
{
	struct cw_model *const *models = work->comparison->models;
	bool are_cores = cw_are_both_cores(work->comparison), have_buffers = true;
	CW_EACH_SIDE (side) {
		if (!cw_model_has_values(models[side])) {
			cw_error_set(work->error, CW_FAILED, "a PHD tells nothing of memory outside the heap");
			return cw_growth_fail(work, side);
		}
		have_buffers &= cw_model_has_java(models[side]);
	}

	if (!are_cores) {
		work->growth->remark = "only direct buffers are compared: a heap dump tells of no other native memory";
		return cw_compare_buffers(work);
	}
	if (!add_uses(work, CW_BEFORE) || !add_uses(work, CW_AFTER))
		return false;

	add_tracked_categories(work);
	return !have_buffers || work->growth->gap || cw_compare_buffers(work);
}

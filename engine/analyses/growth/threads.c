/* Growth in threads. A busy pool's threads stand somewhere else in each dump, so they are matched by name. */
#include "analyses/growth/stable_names.h"
#include "analyses/growth/views.h"
#include "analyses/threads/groups.h"
#include "base/scope.h"
#include "model/traits.h"

/* Threads by their stable name. */
struct kin {
	uint64_t count[CW_SIDES];
};

struct census {
	struct cw_thread_groups groups[CW_SIDES];
	struct cw_name_table kin;
	struct cw_arena arena;
};

static void census_deinit(struct census *census)
{
	CW_EACH_SIDE (side)
		cw_thread_groups_deinit(&census->groups[side]);
	cw_name_table_deinit(&census->kin);
	cw_arena_deinit(&census->arena);
}

static bool is_alive(const struct cw_thread *thread)
{
	return thread->state != CW_THREAD_ENDED && thread->state != CW_THREAD_NEW;
}

static struct kin *kin_of(struct census *census, const char *name)
{
	struct kin *kin = cw_name_table_get(&census->kin, name);
	if (!kin) {
		kin = cw_arena_alloc(&census->arena, 1, sizeof *kin);
		cw_name_table_put(&census->kin, name, kin);
	}
	return kin;
}

static bool take_census(struct cw_growth_work *work, enum cw_side side, struct census *census)
{
	struct cw_model *model = work->comparison->models[side];
	if (!cw_model_has_values(model)) {
		cw_error_set(work->error, CW_FAILED, "a PHD has no threads");
		return cw_growth_fail(work, side);
	}

	const struct cw_threads *threads = cw_all_threads(model, work->job, work->error);
	if (!threads)
		return cw_growth_fail(work, side);

	cw_damage_merge(&work->growth->damage[side], &threads->damage);
	cw_group_threads(model, threads, &census->groups[side], work->job);
	CW_EACH (thread, &threads->list)
		kin_of(census, cw_stable_thread_name(thread->name, &census->arena))->count[side] += is_alive(thread);
	return true;
}

/* A thread with no name, or one that no other shares in either dump, goes by where it stands. */
static const char *row_name(struct census *census, const struct cw_thread *thread, const char *place)
{
	const char *name = cw_stable_thread_name(thread->name, &census->arena);
	const struct kin *kin = kin_of(census, name);
	bool is_nameless = !name[strspn(name, "*#")], is_alone = kin->count[CW_BEFORE] + kin->count[CW_AFTER] == 1;
	const char *kind = thread->is_virtual ? "virtual threads" : "threads";

	if (place && (is_nameless || is_alone))
		return cw_arena_format(&census->arena, "%s in %s", kind, cw_stable_class_name(place, &census->arena));
	return is_nameless ? cw_arena_format(&census->arena, "%s with no name", kind) : name;
}

static int largest_first(const void *left, const void *right)
{
	const struct cw_thread_group *a = left, *b = right;
	if (a->members.count != b->members.count)
		return CW_ORDER(b->members.count, a->members.count);
	return CW_ORDER(a->members.items[0]->addr, b->members.items[0]->addr);
}

static void add_threads(struct cw_growth_work *work, enum cw_side side, struct census *census)
{
	struct cw_growth *growth = work->growth;
	__typeof__(census->groups[side].list) *groups = &census->groups[side].list;
	cw_sort(groups->items, groups->count, sizeof *groups->items, largest_first);

	CW_EACH (group, groups) {
		CW_EACH (member, &group->members) {
			if (!is_alive(*member))
				continue;

			struct cw_growth_row *row = cw_growth_row_named(work, row_name(census, *member, group->place));
			row->amount[side] = ++row->count[side];
			row->counted = (*member)->is_virtual ? "virtual threads" : "threads";
			growth->total[side]++;
			if (side == CW_BEFORE || row->addr)
				continue;

			row->addr = (*member)->addr;
			const char *place =
				group->place && !cw_ends_with(row->name, group->place) ? group->place : NULL;
			row->detail = cw_arena_format(&growth->arena, "%s%s%s", cw_thread_state_name(*member),
						      place ? " in " : "", cw_or_empty(place));
		}
	}
}

bool cw_compare_threads(struct cw_growth_work *work)
{
	CW_SCOPED(census_deinit) struct census census = {0};
	if (!take_census(work, CW_AFTER, &census) || !take_census(work, CW_BEFORE, &census))
		return false;

	CW_EACH_SIDE (side)
		add_threads(work, side, &census);
	return true;
}

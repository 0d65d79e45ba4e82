#include "vm/records.h"

#include "vm/runtime_ops.h"

static bool lacks(const struct cw_runtime *runtime, const char *subject, struct cw_error *error)
{
	if (runtime->no_vm_reason.length)
		return cw_runtime_lacks(runtime, subject, error);
	return cw_error_set(error, CW_FAILED, "this dump (%s) has no %s, which only HotSpot keeps", runtime->ops->title,
			    subject);
}

static int by_time(const void *a, const void *b)
{
	const struct cw_event *left = a, *right = b;

	return left->time != right->time ? CW_ORDER(left->time, right->time) : CW_ORDER(left->addr, right->addr);
}

bool cw_runtime_events(struct cw_runtime *runtime, struct cw_events *events, struct cw_error *error)
{
	if (!runtime->ops->records)
		return lacks(runtime, "event logs", error);
	if (!runtime->ops->records->events(runtime, events, error))
		return false;

	cw_sort(events->list.items, events->list.count, sizeof *events->list.items, by_time);
	return true;
}

void cw_events_deinit(struct cw_events *events)
{
	CW_VECTOR_DEINIT(&events->logs);
	CW_VECTOR_DEINIT(&events->list);
	cw_damage_deinit(&events->damage);
	cw_arena_deinit(&events->arena);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct cw_counter *)a)->name, ((const struct cw_counter *)b)->name);
}

bool cw_runtime_counters(struct cw_runtime *runtime, struct cw_counters *counters, struct cw_error *error)
{
	if (!runtime->ops->records)
		return lacks(runtime, "performance counters", error);
	if (!runtime->ops->records->counters(runtime, counters, error))
		return false;

	cw_sort(counters->list.items, counters->list.count, sizeof *counters->list.items, by_name);
	return true;
}

void cw_counters_deinit(struct cw_counters *counters)
{
	CW_VECTOR_DEINIT(&counters->list);
	cw_damage_deinit(&counters->damage);
	cw_arena_deinit(&counters->arena);
}

const struct cw_counter *cw_counter_named(const struct cw_counters *counters, const char *name)
{
	const struct cw_counter key = {.name = name};

	if (!counters->list.count)
		return NULL;
	return bsearch(&key, counters->list.items, counters->list.count, sizeof key, by_name);
}

bool cw_counter_seconds(const struct cw_counters *counters, const struct cw_counter *counter, double *seconds)
{
	const struct cw_counter *frequency = cw_counter_named(counters, "sun.os.hrt.frequency");

	if (!counter || counter->unit != CW_UNIT_TICKS || !frequency || frequency->number <= 0)
		return false;

	*seconds = (double)counter->number / (double)frequency->number;
	return true;
}

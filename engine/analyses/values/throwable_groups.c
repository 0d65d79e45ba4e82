/* The throwables of a heap, grouped by class, message and place. */
#include <string.h>

#include "analyses/values/traces.h"
#include "base/scope.h"
#include "model/inventory.h"

enum { LONGEST_MESSAGE = 1000 };

struct grouping {
	struct cw_throwable_groups *groups;
	struct cw_trace_reader traces;
	struct cw_name_table by_key; /* the place in the list, plus one */
	struct cw_text key, message, where;
};

static bool is_of_the_jdk(const char *class_name)
{
	static const char *const packages[] = {"java.",	   "javax.",	   "jdk.",	   "sun.",
					       "com.sun.", "com.ibm.oti.", "com.ibm.jit.", "openj9."};
	for (size_t i = 0; i < CW_COUNT(packages); i++)
		if (cw_starts_with(class_name, packages[i]))
			return true;
	return false;
}

static bool consider_frame(void *context, const struct cw_trace_frame *frame)
{
	struct grouping *grouping = context;
	if (!frame->class_name)
		return cw_fail_like(&grouping->traces.inspector.fault, &frame->fault);

	bool is_outside_jdk = !is_of_the_jdk(frame->class_name);
	if (is_outside_jdk || !grouping->where.length) {
		cw_text_truncate(&grouping->where, 0);
		cw_text_printf(&grouping->where, "%s.%s", frame->class_name,
			       frame->method_name ? frame->method_name : "?");
	}
	return !is_outside_jdk;
}

/* Leaves its message and place in the grouping. False if it has no message. */
static bool describe(struct grouping *grouping, const struct cw_object *throwable)
{
	struct cw_inspector *inspector = &grouping->traces.inspector;
	cw_trace_reader_turn_to(&grouping->traces, throwable);
	cw_text_truncate(&grouping->message, 0);
	cw_text_truncate(&grouping->where, 0);

	uint64_t message = cw_inspect(inspector, throwable->addr, "detailMessage");
	if (message && cw_string_read(inspector->model, message, LONGEST_MESSAGE, &grouping->message,
				      &inspector->fault) > LONGEST_MESSAGE)
		cw_text_add(&grouping->message, "...");
	cw_trace_reader_each(&grouping->traces, consider_frame, grouping);
	return message;
}

/* False if there is no memory. */
static bool count_in(struct grouping *grouping, const struct cw_object *throwable)
{
	struct cw_throwable_groups *groups = grouping->groups;
	bool has_message = describe(grouping, throwable);
	const struct cw_fault *fault = &grouping->traces.inspector.fault;
	const char *message = cw_text_string(&grouping->message), *where = cw_text_string(&grouping->where);

	cw_text_truncate(&grouping->key, 0);
	cw_text_printf(&grouping->key, "%u %d %d %s %s", throwable->class->index, fault->kind, has_message, where,
		       message);
	size_t place = (uintptr_t)cw_name_table_get(&grouping->by_key, grouping->key.bytes);
	if (place) {
		groups->list.items[place - 1].count++;
		return true;
	}

	const char *key = cw_arena_copy(&groups->arena, grouping->key.bytes);
	struct cw_throwable_group group = {
		.class = throwable->class,
		.message = has_message ? key + grouping->key.length - grouping->message.length : NULL,
		.where = *where ? cw_arena_copy(&groups->arena, where) : NULL,
		.count = 1,
		.example = throwable->addr,
		.fault = *fault,
	};
	if (!CW_TRY_PUSH(&groups->list, group))
		return false;
	cw_name_table_put(&grouping->by_key, key, (void *)(uintptr_t)groups->list.count); /* NOLINT: an index */
	return true;
}

/* Among equals, those with no trace come last: most were made in advance by the VM, and never thrown. */
static int by_importance(const void *first, const void *second)
{
	const struct cw_throwable_group *a = first, *b = second;
	if (a->count != b->count)
		return CW_ORDER(b->count, a->count);
	if (!a->where != !b->where)
		return a->where ? -1 : 1;

	int order = strcmp(a->class->name, b->class->name);
	order = order ? order : strcmp(cw_or_empty(a->message), cw_or_empty(b->message));
	return order ? order : CW_ORDER(a->example, b->example);
}

static bool count_all(struct grouping *grouping, struct cw_instances *instances, struct cw_job *job,
		      struct cw_error *error)
{
	uint64_t count = cw_instances_count(instances);
	cw_job_stage(job, "reading throwables", count);
	for (uint64_t i = 0; i < count; i++) {
		struct cw_object throwable = cw_instances_get(instances, i);
		if (throwable.class && !count_in(grouping, &throwable))
			return cw_error_no_memory(error, "groups of throwables");

		cw_job_advance(job, 1);
		if (!cw_job_goes_on(job, error))
			return false;
	}
	return true;
}

bool cw_throwable_groups_find(const struct cw_inventory *inventory, struct cw_throwable_groups *groups,
			      struct cw_job *job, struct cw_error *error)
{
	const struct cw_classes *all = cw_classes(inventory->model);
	CW_SCOPED_MEMORY CW_VECTOR(const struct cw_class *) classes = {0};
	for (size_t i = 0; i < all->count; i++)
		if (inventory->by_class[i].count && cw_class_extends(all->list[i], "java.lang.Throwable"))
			CW_PUSH(&classes, all->list[i]);
	if (!classes.count)
		return true;

	struct cw_instances *instances = cw_instances_create(inventory, classes.items, classes.count, job, error);
	if (!instances)
		return false;

	struct grouping grouping = {groups, cw_trace_reader_for(inventory->model, &groups->arena, false)};
	bool is_done = count_all(&grouping, instances, job, error);
	groups->lacks_methods = grouping.traces.lacks_methods;
	cw_sort(groups->list.items, groups->list.count, sizeof *groups->list.items, by_importance);

	cw_instances_destroy(instances);
	cw_trace_reader_deinit(&grouping.traces);
	cw_name_table_deinit(&grouping.by_key);
	cw_text_deinit(&grouping.key);
	cw_text_deinit(&grouping.message);
	cw_text_deinit(&grouping.where);
	return is_done;
}

void cw_throwable_groups_deinit(struct cw_throwable_groups *groups)
{
	CW_VECTOR_DEINIT(&groups->list);
	cw_arena_deinit(&groups->arena);
}

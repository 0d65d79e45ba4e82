#include "analyses/threads/pools.h"

#include "analyses/threads/places.h"
#include "base/limits.h"
#include "base/scope.h"
#include "model/collections.h"

static const char fork_join_worker[] = "java.util.concurrent.ForkJoinWorkerThread";

/* Tomcat has its own copy of the JDK's executor, and many libraries have Netty's in another package. */
static const struct cw_class *ancestor_named(const struct cw_class *class, const char *name_end)
{
	while (class && !cw_ends_with(class->name, name_end))
		class = class->super;
	return class;
}

static struct cw_pool pool_at(struct cw_model *model, const struct cw_neighbour *task, uint64_t thread)
{
	const struct cw_class *worker = ancestor_named(task->class, "ThreadPoolExecutor$Worker");
	const struct cw_class *owner = worker ? worker : ancestor_named(task->class, ".SingleThreadEventExecutor");
	if (!owner || cw_inherited_get(model, task->object, owner->name, "thread", CW_IGNORE_FAULT) != thread)
		return (struct cw_pool){0};

	if (worker)
		return (struct cw_pool){CW_POOL_EXECUTOR,
					cw_object_get(model, task->object, "this$0", CW_IGNORE_FAULT)};
	return (struct cw_pool){CW_POOL_EVENT_LOOP, task->object};
}

/* A thread's task leads to its pool, through whatever a thread factory has wrapped it in. */
struct cw_pool cw_pool_of(struct cw_model *model, const struct cw_thread *thread)
{
	enum { MOST_OBJECTS = 32, MOST_WRAPPERS = 4 };
	if (cw_object_is(model, thread->object, fork_join_worker))
		return (struct cw_pool){CW_POOL_FORK_JOIN, cw_inherited_get(model, thread->object, fork_join_worker,
									    "pool", CW_IGNORE_FAULT)};
	if (thread->is_virtual || !thread->object)
		return (struct cw_pool){0};

	uint64_t task = cw_inherited_get(model, thread->object, "java.lang.Thread", "holder->task", CW_IGNORE_FAULT);
	if (!task)
		task = cw_inherited_get(model, thread->object, "java.lang.Thread", "target|runnable", CW_IGNORE_FAULT);

	CW_SCOPED(cw_nearby_deinit) struct cw_nearby nearby = {.model = model, .most_objects = MOST_OBJECTS};
	cw_nearby_start(&nearby, task, NULL);
	for (struct cw_neighbour next; cw_nearby_next(&nearby, &next);) {
		struct cw_pool pool = pool_at(model, &next, thread->object);
		if (pool.object)
			return pool;
		if (next.distance < MOST_WRAPPERS)
			cw_nearby_open(&nearby, next.distance + 1);
	}
	return (struct cw_pool){0};
}

static uint64_t queue_of(struct cw_model *model, struct cw_pool pool)
{
	static const char *const fields[] = {[CW_POOL_NONE] = "",
					     [CW_POOL_EXECUTOR] = "workQueue",
					     [CW_POOL_FORK_JOIN] = "queues|workQueues",
					     [CW_POOL_EVENT_LOOP] = "taskQueue"};
	return cw_object_get(model, pool.object, fields[pool.kind], CW_IGNORE_FAULT);
}

static bool count_forked_tasks(struct cw_model *model, uint64_t queues, uint64_t *count)
{
	struct cw_fault fault = {0};
	uint64_t length = cw_array_length(model, queues, &fault);

	for (uint64_t i = 0; i < length && !cw_failed(&fault); i++) {
		uint64_t queue = cw_array_get(model, queues, i, &fault);
		if (!queue)
			continue;
		int32_t size = (int32_t)(cw_object_get(model, queue, "top", &fault) -
					 cw_object_get(model, queue, "base", &fault));
		*count += (uint64_t)CW_MAX(size, 0);
	}
	return !cw_failed(&fault);
}

bool cw_pool_count_tasks(struct cw_model *model, struct cw_pool pool, uint64_t *count)
{
	uint64_t queue = queue_of(model, pool);
	*count = 0;
	if (pool.kind == CW_POOL_FORK_JOIN)
		return count_forked_tasks(model, queue, count);

	struct cw_collection tasks;
	if (!cw_collection_open(model, queue, &tasks))
		return false;
	*count = tasks.size;
	bool is_read = !cw_failed(&tasks.fault);
	cw_collection_close(&tasks);
	return is_read;
}

static bool add_worker(const struct cw_threads *threads, uint64_t object, cw_thread_list *workers)
{
	const struct cw_thread *thread = cw_thread_at(threads, object);
	if (thread)
		CW_PUSH(workers, thread);
	return thread;
}

static int by_place_in_list(const void *left, const void *right)
{
	const struct cw_thread *const *a = left, *const *b = right;
	return CW_ORDER(*a, *b);
}

static bool add_executor_workers(struct cw_model *model, const struct cw_threads *threads, uint64_t executor,
				 cw_thread_list *workers)
{
	struct cw_fault fault = {0};
	struct cw_collection set;
	if (!cw_collection_open(model, cw_object_get(model, executor, "workers", &fault), &set))
		return false;

	bool has_all = set.size <= CW_LIMIT_THREADS;
	struct cw_item item;
	for (uint64_t i = 0; i < set.size && has_all; i++)
		has_all = cw_collection_pass(&set, i, &item, &fault) &&
			  add_worker(threads, cw_object_get(model, item.value, "thread", &fault), workers);
	cw_collection_close(&set);

	cw_sort(workers->items, workers->count, sizeof *workers->items, by_place_in_list);
	return has_all;
}

bool cw_pool_workers(struct cw_model *model, const struct cw_threads *threads, struct cw_pool pool,
		     cw_thread_list *workers)
{
	if (pool.kind == CW_POOL_EXECUTOR)
		return add_executor_workers(model, threads, pool.object, workers) && workers->count;
	if (pool.kind == CW_POOL_EVENT_LOOP)
		return add_worker(threads, cw_object_get(model, pool.object, "thread", CW_IGNORE_FAULT), workers);

	CW_EACH (thread, &threads->list)
		if (!thread->is_virtual && cw_object_is(model, thread->object, fork_join_worker) &&
		    cw_pool_of(model, thread).object == pool.object)
			CW_PUSH(workers, thread);
	return workers->count;
}

static bool is_pool(const struct cw_class *class)
{
	return ancestor_named(class, ".AbstractExecutorService") != NULL;
}

static bool is_plumbing(const struct cw_class *class)
{
	bool is_by_program = cw_class_author(class) == CW_BY_OTHER;
	return class->element ||
	       (!is_by_program && (strstr(class->name, ".concurrent.") || strstr(class->name, ".jctools.") ||
				   cw_ends_with(class->name, "Queue")));
}

/* From a stage of a CompletableFuture to those that it needs. */
static bool leads_upstream(const struct cw_neighbour *step)
{
	return step->field && (strcmp(step->field->name, "src") == 0 || strcmp(step->field->name, "snd") == 0);
}

void cw_pool_search_queue(struct cw_pool pool, struct cw_nearby *nearby, struct cw_job *job)
{
	enum { FARTHEST = 2 };

	cw_nearby_start(nearby, queue_of(nearby->model, pool), NULL);
	for (struct cw_neighbour next; !cw_job_cancelled(job) && cw_nearby_next(nearby, &next);) {
		unsigned distance = next.distance + !is_plumbing(next.class);
		if (distance <= FARTHEST && !is_pool(next.class) && !leads_upstream(&next))
			cw_nearby_open(nearby, distance);
	}
}

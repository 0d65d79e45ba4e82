#include "analyses/threads/waits.h"

#include <inttypes.h>

#include "analyses/threads/places.h"
#include "analyses/threads/queues.h"
#include "base/scope.h"
#include "model/inspector.h"
#include "model/traits.h"

static const char signaller_class[] = "java.util.concurrent.CompletableFuture$Signaller";

/* A platform thread's object points to the VM's own record of it for as long as it lives. */
static bool has_ended(struct cw_model *model, uint64_t object, struct cw_fault *fault)
{
	static const char virtual_class[] = "java.lang.VirtualThread";
	if (cw_object_is(model, object, virtual_class))
		return cw_object_get(model, object, "state", fault) ==
		       cw_static_get(model, virtual_class, "TERMINATED", fault);
	return !cw_inherited_get(model, object, "java.lang.Thread", "eetop|threadRef|nativePeer", fault);
}

/* Most virtual threads have no name, and go by their id. */
static const char *name_of(struct cw_model *model, uint64_t object, struct cw_arena *arena, struct cw_fault *fault)
{
	uint64_t string = cw_inherited_get(model, object, "java.lang.Thread", "name", fault);
	const char *name = cw_string_copy(model, string, arena, CW_IGNORE_FAULT);
	if (name && *name)
		return name;
	return cw_arena_format(arena, "#%" PRIu64, cw_inherited_get(model, object, "java.lang.Thread", "tid", fault));
}

struct cw_keyholder cw_keyholder_at(struct cw_waits *waits, uint64_t addr, enum cw_hold how)
{
	struct cw_model *model = waits->model;
	const struct cw_thread *thread = cw_thread_at(waits->threads, addr);
	if (thread)
		return (struct cw_keyholder){.thread = thread, .addr = thread->addr, .name = thread->name, .how = how};

	struct cw_keyholder holder = {.addr = addr, .how = how};
	if (!cw_object_is(model, addr, "java.lang.Thread"))
		return holder;

	struct cw_fault fault = {0};
	holder.name = name_of(model, addr, &waits->arena, &fault);
	holder.has_ended = has_ended(model, addr, &fault) && !cw_failed(&fault);
	cw_damage_note(&waits->damage, "a lock's owner", &fault);
	return holder;
}

void cw_set_keyholder(struct cw_waits *waits, struct cw_awaited *awaited, uint64_t addr, enum cw_hold how)
{
	if (!addr)
		return;

	struct cw_keyholder holder = cw_keyholder_at(waits, addr, how);
	awaited->holders = cw_arena_clone(&waits->arena, &holder, 1, sizeof holder);
	awaited->holder_count = 1;
}

struct kind_of_class {
	const char *name; /* how that of the class or a superclass ends */
	enum cw_awaited_kind kind;
};

static struct cw_match match_kind(struct cw_model *model, const struct cw_class *class)
{
	(void)model;
	static const struct kind_of_class kinds[] = {
		{"concurrent.locks.ReentrantLock$Sync", CW_AWAITS_LOCK},
		{"concurrent.locks.ReentrantReadWriteLock$Sync", CW_AWAITS_WRITE_LOCK},
		{"concurrent.locks.StampedLock", CW_AWAITS_STAMPED_LOCK},
		{"concurrent.Semaphore$Sync", CW_AWAITS_SEMAPHORE},
		{"concurrent.CountDownLatch$Sync", CW_AWAITS_LATCH},
		{"concurrent.Phaser$QNode", CW_AWAITS_LATCH},
		{"concurrent.FutureTask", CW_AWAITS_FUTURE},
		{"concurrent.ForkJoinTask", CW_AWAITS_FUTURE},	 /* which a CompletableFuture's signaller is too */
		{"concurrent.AbstractFuture", CW_AWAITS_FUTURE}, /* Guava's, and Netty's */
		{"Synchronizer$ConditionObject", CW_AWAITS_CONDITION},
		{"java.lang.Thread", CW_AWAITS_THREAD_END},
	};

	for (; class; class = class->super)
		for (size_t i = 0; i < CW_COUNT(kinds); i++)
			if (cw_ends_with(class->name, kinds[i].name))
				return (struct cw_match){.row = &kinds[i], .class = class};
	return (struct cw_match){0};
}

struct reader {
	struct cw_waits *waits;
	struct cw_inspector inspector;
	struct cw_table last_signallers; /* of each one's chain */
	struct cw_table locks_read, in_lock_queue;
};

static void reader_deinit(struct reader *reader)
{
	cw_table_deinit(&reader->last_signallers);
	cw_table_deinit(&reader->locks_read);
	cw_table_deinit(&reader->in_lock_queue);
}

static enum cw_awaited_kind kind_of_object(struct reader *reader, uint64_t object)
{
	const struct cw_class *class = cw_object_class(reader->waits->model, object);
	const struct kind_of_class *row = class ? cw_inspect_match(&reader->inspector, class, match_kind).row : NULL;
	return row ? row->kind : CW_AWAITS_OTHER;
}

/* Each waiter of a CompletableFuture parks on a signaller of its own. Those form one chain, whose end stands for it. */
static uint64_t last_signaller(struct reader *reader, uint64_t signaller)
{
	CW_SCOPED_MEMORY cw_addresses passed = {0};
	uint64_t last = signaller;

	for (uint64_t link = signaller; link; link = cw_inspect(&reader->inspector, link, "next")) {
		uint64_t known = (uintptr_t)cw_table_get(&reader->last_signallers, link);
		if (known) {
			last = known;
			break;
		}
		cw_table_put(&reader->last_signallers, link, (void *)(uintptr_t)link);
		CW_PUSH(&passed, link);
		last = cw_object_is(reader->waits->model, link, signaller_class) ? link : last;
	}

	CW_EACH (link, &passed)
		cw_table_put(&reader->last_signallers, *link, (void *)(uintptr_t)last);
	return last;
}

static void read_future(struct reader *reader, struct cw_awaited *awaited)
{
	struct cw_model *model = reader->waits->model;

	if (cw_object_is(model, awaited->object, signaller_class))
		awaited->object = last_signaller(reader, awaited->object);
	else if (cw_object_is(model, awaited->object, "java.util.concurrent.FutureTask"))
		cw_set_keyholder(reader->waits, awaited,
				 cw_inherited_get(model, awaited->object, "java.util.concurrent.FutureTask", "runner",
						  &reader->inspector.fault),
				 CW_HOLD_RUNS);
}

/* A signal moves a thread to the lock's queue without waking it, so it still seems to wait for the condition. */
static void read_condition(struct reader *reader, const struct cw_thread *thread, struct cw_awaited *awaited)
{
	struct cw_inspector *inspector = &reader->inspector;
	uint64_t lock = cw_inspect(inspector, awaited->object, "this$0");
	uint64_t owner = cw_inspect(inspector, lock, "exclusiveOwnerThread");
	if (!owner || owner == thread->object)
		return;

	if (cw_table_visit(&reader->locks_read, lock)) {
		CW_SCOPED_MEMORY cw_lock_queue queue = cw_read_lock_queue(inspector, lock);
		CW_EACH (entry, &queue)
			cw_table_put(&reader->in_lock_queue, entry->thread, (void *)(uintptr_t)lock);
	}
	if ((uintptr_t)cw_table_get(&reader->in_lock_queue, thread->object) == lock) {
		*awaited = (struct cw_awaited){.kind = CW_AWAITS_LOCK, .object = lock};
		cw_set_keyholder(reader->waits, awaited, owner, CW_HOLD_OWNS);
	}
}

static void read_park(struct reader *reader, const struct cw_thread *thread, struct cw_awaited *awaited)
{
	awaited->kind = kind_of_object(reader, awaited->object);

	if (awaited->kind == CW_AWAITS_FUTURE)
		read_future(reader, awaited);
	else if (awaited->kind == CW_AWAITS_CONDITION)
		read_condition(reader, thread, awaited);
	else if (awaited->kind == CW_AWAITS_THREAD_END)
		awaited->kind = CW_AWAITS_OTHER;
	else if (awaited->kind == CW_AWAITS_OTHER && thread->held_by)
		awaited->kind = CW_AWAITS_LOCK;
	else if (cw_object_is(reader->waits->model, awaited->object, "java.util.concurrent.Phaser$QNode"))
		awaited->object = cw_inspect(&reader->inspector, awaited->object, "phaser");
}

static bool is_joining(struct cw_model *model, const struct cw_thread *thread)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(model, thread, false, &stack);

	CW_EACH (frame, &stack.frames)
		if (cw_frame_is_java(frame) && !cw_frame_is_in(frame, "java.lang.Object", ""))
			return cw_frame_is_in(frame, "java.lang.Thread", "join");
	return false;
}

/* Thread.join, Netty's promises and, up to Java 14, a ForkJoinTask wait on their own monitors. */
static void read_notify(struct reader *reader, const struct cw_thread *thread, struct cw_awaited *awaited)
{
	struct cw_waits *waits = reader->waits;
	enum cw_awaited_kind kind = kind_of_object(reader, awaited->object);

	/* A thread that joins itself only means to stay for ever. */
	bool is_another_thread = kind == CW_AWAITS_THREAD_END && awaited->object != thread->object;

	if (kind == CW_AWAITS_FUTURE) {
		awaited->kind = kind;
	} else if (is_another_thread && cw_thread_at(waits->threads, awaited->object) &&
		   is_joining(waits->model, thread)) {
		awaited->kind = kind;
		cw_set_keyholder(waits, awaited, awaited->object, CW_HOLD_RUNS);
	}
}

/* As far as the VM knows it. */
static struct cw_awaited plain_wait(struct cw_waits *waits, const struct cw_thread *thread)
{
	static const enum cw_awaited_kind kinds[] = {
		[CW_WAIT_NONE] = CW_AWAITS_NOTHING,	     [CW_WAIT_MONITOR] = CW_AWAITS_MONITOR,
		[CW_WAIT_NOTIFY] = CW_AWAITS_NOTIFY,	     [CW_WAIT_PARK] = CW_AWAITS_OTHER,
		[CW_WAIT_CLASS_INIT] = CW_AWAITS_CLASS_INIT, [CW_WAIT_VM_MONITOR] = CW_AWAITS_VM_LOCK,
	};
	struct cw_awaited awaited = {.kind = kinds[thread->wait], .object = thread->blocked_on};

	/* A monitor can be entered again by its owner, but a concurrent lock need not allow that. */
	bool has_just_entered = thread->held_by == thread->addr && thread->wait != CW_WAIT_PARK;
	if (thread->wait != CW_WAIT_NONE && thread->wait != CW_WAIT_NOTIFY && !has_just_entered)
		cw_set_keyholder(waits, &awaited, thread->held_by, CW_HOLD_OWNS);
	return awaited;
}

static void read_objects(struct cw_waits *waits, const struct cw_job *job)
{
	CW_SCOPED(reader_deinit) struct reader reader = {.waits = waits, .inspector = cw_inspector_for(waits->model)};

	CW_EACH (thread, &waits->threads->list) {
		if (cw_job_cancelled(job))
			return;

		struct cw_awaited *awaited = &waits->awaited[cw_thread_index(waits, thread)];
		if (awaited->kind == CW_AWAITS_OTHER)
			read_park(&reader, thread, awaited);
		else if (awaited->kind == CW_AWAITS_NOTIFY)
			read_notify(&reader, thread, awaited);

		cw_damage_note(&waits->damage, "what a thread waits for", &reader.inspector.fault);
		reader.inspector.fault = (struct cw_fault){0};
	}
}

static void destroy(void *result)
{
	struct cw_waits *waits = result;
	free(waits->awaited);
	cw_damage_deinit(&waits->damage);
	cw_arena_deinit(&waits->arena);
	free(waits);
}

static struct cw_waits *build(struct cw_model *model, const struct cw_threads *threads, const struct cw_job *job)
{
	struct cw_waits *waits = cw_alloc(1, sizeof *waits);
	*waits = (struct cw_waits){
		.model = model, .threads = threads, .awaited = cw_alloc(threads->list.count, sizeof *waits->awaited)};
	if (!cw_model_has_java(model))
		return waits;

	for (size_t i = 0; i < threads->list.count && !cw_job_cancelled(job); i++)
		waits->awaited[i] = plain_wait(waits, &threads->list.items[i]);
	if (!cw_model_is_memory(model))
		cw_guess_monitors(waits, job);

	read_objects(waits, job);
	cw_settle_read_write_locks(waits, job);
	cw_settle_cache_loads(waits, job);
	if (!cw_job_cancelled(job))
		return waits;

	destroy(waits);
	return NULL;
}

static void *build_for_listed(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)error;
	return build(owner, cw_threads(owner), job);
}

static void *build_for_all(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)error;
	return build(owner, cw_threads_so_far(owner), job);
}

const struct cw_waits *cw_find_waits(struct cw_model *model, const struct cw_threads *threads, struct cw_job *job,
				     struct cw_error *error)
{
	static const struct cw_recipe of_listed = {build_for_listed, destroy}, of_all = {build_for_all, destroy};
	return cw_store_get(cw_model_store(model), threads == cw_threads(model) ? &of_listed : &of_all, job, error);
}

const struct cw_waits *cw_waits(struct cw_model *model, const struct cw_threads *threads)
{
	return cw_find_waits(model, threads, NULL, NULL);
}

bool cw_gives_up(const struct cw_waits *waits, const struct cw_thread *thread)
{
	return thread->is_timed && cw_awaited_by(waits, thread)->kind > CW_AWAITS_VM_LOCK;
}

uint64_t cw_awaited_object_in(const struct cw_waits *waits, const struct cw_thread *thread,
			      const struct cw_stack *stack)
{
	static const char future_class[] = "java.util.concurrent.CompletableFuture";
	uint64_t object = cw_awaited_by(waits, thread)->object;
	if (!cw_object_is(waits->model, object, signaller_class))
		return object;

	CW_EACH (frame, &stack->frames) {
		if (cw_frame_is_in(frame, future_class, "waitingGet") ||
		    cw_frame_is_in(frame, future_class, "timedGet")) {
			uint64_t future = cw_object_in_frame(waits->model, stack, frame, future_class);
			return future ? future : object;
		}
	}
	return object;
}

uint64_t cw_awaited_object(const struct cw_waits *waits, const struct cw_thread *thread)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	if (cw_object_is(waits->model, cw_awaited_by(waits, thread)->object, signaller_class))
		cw_thread_stack(waits->model, thread, true, &stack);
	return cw_awaited_object_in(waits, thread, &stack);
}

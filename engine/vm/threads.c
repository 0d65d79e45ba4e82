/* The list of threads, and what Java's own objects add to what the VM knows of them. */
#include "vm/threads.h"

#include <inttypes.h>

#include "vm/objects.h"

static enum cw_thread_state state_of(uint32_t bits)
{
	/* The first that fits: a sleeping or parked thread has the waiting bit too. */
	static const struct {
		enum cw_state_bit bit;
		enum cw_thread_state state;
	} states[] = {
		{CW_STATE_ENDED, CW_THREAD_ENDED},	 {CW_STATE_BLOCKED, CW_THREAD_BLOCKED},
		{CW_STATE_SLEEPING, CW_THREAD_SLEEPING}, {CW_STATE_PARKED, CW_THREAD_PARKED},
		{CW_STATE_WAITING, CW_THREAD_WAITING},	 {CW_STATE_ALIVE, CW_THREAD_RUNNABLE},
	};
	for (size_t i = 0; i < CW_COUNT(states); i++)
		if (bits & states[i].bit)
			return states[i].state;
	return CW_THREAD_NEW;
}

void cw_thread_set_state(struct cw_thread *thread, uint32_t bits)
{
	thread->jvmti_state = bits;
	thread->is_timed = bits & CW_STATE_TIMED;
	thread->state = state_of(bits);
}

const char *cw_thread_state_name(const struct cw_thread *thread)
{
	static const char *const names[] = {"unknown", "new",	   "runnable", "blocked",
					    "waiting", "sleeping", "parked",   "ended"};
	return names[thread->state];
}

/* The states are the class's own constants, whose numbers change between releases. */
static uint32_t virtual_state(struct cw_runtime *runtime, uint64_t object, struct cw_fault *fault)
{
	static const struct {
		const char *name;
		uint32_t bits;
	} states[] = {
		{"NEW", 0},
		{"TERMINATED", CW_STATE_ENDED},
		{"PARKED", CW_STATE_ALIVE | CW_STATE_WAITING | CW_STATE_UNTIMED | CW_STATE_PARKED},
		{"PINNED", CW_STATE_ALIVE | CW_STATE_WAITING | CW_STATE_UNTIMED | CW_STATE_PARKED},
		{"TIMED_PARKED", CW_STATE_ALIVE | CW_STATE_WAITING | CW_STATE_TIMED | CW_STATE_PARKED},
		{"TIMED_PINNED", CW_STATE_ALIVE | CW_STATE_WAITING | CW_STATE_TIMED | CW_STATE_PARKED},
		{"BLOCKED", CW_STATE_ALIVE | CW_STATE_BLOCKED},
		{"WAIT", CW_STATE_ALIVE | CW_STATE_WAITING | CW_STATE_UNTIMED | CW_STATE_IN_WAIT},
		{"TIMED_WAIT", CW_STATE_ALIVE | CW_STATE_WAITING | CW_STATE_TIMED | CW_STATE_IN_WAIT},
	};

	/* Every release has this one. Without it, no match below would wrongly mean "running". */
	cw_static_get(runtime, "java.lang.VirtualThread", "PARKED", fault);

	uint64_t state = cw_object_get(runtime, object, "state", fault);
	state &= ~cw_static_get(runtime, "java.lang.VirtualThread", "SUSPENDED", CW_IGNORE_FAULT);
	for (size_t i = 0; i < CW_COUNT(states); i++) {
		struct cw_fault absent = {0};
		if (cw_static_get(runtime, "java.lang.VirtualThread", states[i].name, &absent) == state &&
		    !cw_failed(&absent))
			return states[i].bits;
	}
	return CW_STATE_ALIVE | CW_STATE_RUNNABLE;
}

void cw_threads_add_virtual(struct cw_runtime *runtime, struct cw_threads *threads, uint64_t object,
			    struct cw_thread *carrier)
{
	struct cw_thread thread = {.addr = object, .object = object, .is_virtual = true, .is_daemon = true};
	thread.name = cw_string_copy(runtime, cw_object_get(runtime, object, "name", &thread.fault), &threads->arena,
				     &thread.fault);
	if (!thread.name || !*thread.name)
		thread.name = cw_arena_format(&threads->arena, "#%" PRIu64,
					      cw_object_get(runtime, object, "tid", &thread.fault));
	struct cw_fault unread = {0};
	cw_thread_set_state(&thread, virtual_state(runtime, object, &unread));
	if (cw_failed(&unread))
		thread.state = CW_THREAD_UNKNOWN;
	cw_fail_like(&thread.fault, &unread);
	if (carrier) {
		/* What the VM says that the carrier waits for, it is the virtual thread that does. */
		if (carrier->state != CW_THREAD_RUNNABLE && thread.state == CW_THREAD_RUNNABLE)
			cw_thread_set_state(&thread, carrier->jvmti_state);
		thread.partner = carrier->addr;
		thread.wait = carrier->wait;
		thread.blocked_on = carrier->blocked_on;
		thread.held_by = carrier->held_by;
		thread.context = carrier->context;
		thread.os_id = carrier->os_id;
		thread.wait_name = carrier->wait_name;
		carrier->partner = object;
		carrier->wait = CW_WAIT_NONE;
		carrier->blocked_on = carrier->held_by = 0;
	}
	if (carrier || cw_failed(&thread.fault) || (thread.state != CW_THREAD_ENDED && thread.state != CW_THREAD_NEW))
		CW_PUSH(&threads->list, thread);
}

const struct cw_thread *cw_thread_at(const struct cw_threads *threads, uint64_t addr)
{
	return cw_table_get(&threads->by_address, addr);
}

static void find_park_owner(struct cw_runtime *runtime, struct cw_thread *thread)
{
	thread->blocked_on = cw_object_get(runtime, thread->object, "parkBlocker", &thread->fault);
	thread->wait = thread->blocked_on ? CW_WAIT_PARK : CW_WAIT_NONE;
	if (cw_object_is(runtime, thread->blocked_on, "java.util.concurrent.locks.AbstractOwnableSynchronizer"))
		thread->held_by = cw_object_get(runtime, thread->blocked_on, "exclusiveOwnerThread", &thread->fault);
}

static void finish(struct cw_runtime *runtime, struct cw_threads *threads)
{
	CW_EACH (thread, &threads->list) {
		cw_table_put(&threads->by_address, thread->addr, thread);
		if (thread->object)
			cw_table_put(&threads->by_address, thread->object, thread);
	}
	CW_EACH (thread, &threads->list) {
		if (!thread->name)
			thread->name = cw_arena_format(&threads->arena, "<thread 0x%" PRIx64 ">", thread->addr);
		if (thread->state == CW_THREAD_PARKED && thread->object && (thread->is_virtual || !thread->partner))
			find_park_owner(runtime, thread);
		const struct cw_thread *holder = cw_thread_at(threads, thread->held_by);
		/* A monitor that the VM gives to a carrier was entered by the virtual thread on it. */
		if (holder)
			thread->held_by = !holder->is_virtual && holder->partner && thread->wait != CW_WAIT_PARK
						  ? holder->partner
						  : holder->addr;
		cw_damage_note(&threads->damage, "thread", &thread->fault);
	}
}

static void destroy_threads(void *result)
{
	struct cw_threads *threads = result;
	free(threads->list.items);
	cw_table_deinit(&threads->by_address);
	cw_damage_deinit(&threads->damage);
	cw_arena_deinit(&threads->arena);
	free(threads);
}

static void *build_listed(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	struct cw_runtime *runtime = owner;
	struct cw_threads *threads = cw_alloc(1, sizeof *threads);
	runtime->ops->threads->load(runtime, threads);
	finish(runtime, threads);
	return threads;
}

const struct cw_threads *cw_threads(struct cw_runtime *runtime)
{
	static const struct cw_recipe recipe = {build_listed, destroy_threads};
	return cw_store_get(runtime->store, &recipe, NULL, NULL);
}

static void *build_all(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_runtime *runtime = owner;
	struct cw_threads *threads = cw_alloc(1, sizeof *threads);
	runtime->ops->threads->load(runtime, threads);
	if (!runtime->ops->threads->load_unlisted(runtime, threads, job, error)) {
		destroy_threads(threads);
		return NULL;
	}
	finish(runtime, threads);
	return threads;
}

bool cw_threads_are_all_listed(struct cw_runtime *runtime)
{
	const struct cw_class *class =
		runtime->ops->threads->load_unlisted ? cw_class_named(runtime, "java.lang.VirtualThread") : NULL;
	struct cw_fault fault = {0};
	return !class || class->flags & CW_CLASS_DORMANT ||
	       (!cw_static_get(runtime, class->name, "DEFAULT_SCHEDULER", &fault) && !cw_failed(&fault));
}

static const struct cw_recipe all_threads = {build_all, destroy_threads};

const struct cw_threads *cw_all_threads(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	return cw_threads_are_all_listed(runtime) ? cw_threads(runtime)
						  : cw_store_get(runtime->store, &all_threads, job, error);
}

const struct cw_threads *cw_threads_so_far(struct cw_runtime *runtime)
{
	const struct cw_threads *all = cw_store_peek(runtime->store, &all_threads);
	return all ? all : cw_threads(runtime);
}

/* The list of threads, and what Java's own objects add to what the VM knows of them. */
#include "model/threads.h"

#include <inttypes.h>

#include "model/inspector.h"
#include "model/source.h"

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

static const struct {
	const char *name;
	uint32_t bits;
} virtual_states[] = {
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

/* The states are the class's own constants, whose numbers change between releases. */
struct state_numbers {
	uint64_t numbers[CW_COUNT(virtual_states)];
	bool exists[CW_COUNT(virtual_states)];
	uint64_t suspended;
	struct cw_fault fault;
};

static void *read_state_numbers(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	static const char class_name[] = "java.lang.VirtualThread";
	struct state_numbers *states = cw_alloc(1, sizeof *states);

	/* Every release has this one. Without it, no match would wrongly mean "running". */
	cw_static_get(owner, class_name, "PARKED", &states->fault);

	states->suspended = cw_static_get(owner, class_name, "SUSPENDED", CW_IGNORE_FAULT);
	for (size_t i = 0; i < CW_COUNT(virtual_states); i++) {
		struct cw_fault absent = {0};
		states->numbers[i] = cw_static_get(owner, class_name, virtual_states[i].name, &absent);
		states->exists[i] = !cw_failed(&absent);
	}
	return states;
}

static uint32_t virtual_state(struct cw_inspector *inspector, uint64_t object)
{
	static const struct cw_recipe recipe = {read_state_numbers, free};
	const struct state_numbers *states = cw_store_get(inspector->model->store, &recipe, NULL, NULL);
	cw_fail_like(&inspector->fault, &states->fault);

	uint64_t state = cw_inspect(inspector, object, "state") & ~states->suspended;
	for (size_t i = 0; i < CW_COUNT(virtual_states); i++)
		if (states->exists[i] && states->numbers[i] == state)
			return virtual_states[i].bits;
	return CW_STATE_ALIVE | CW_STATE_RUNNABLE;
}

/* What the VM says that a carrier waits for, it is the virtual thread on it that does. */
static void mount(struct cw_thread *thread, struct cw_thread *carrier)
{
	if (carrier->state != CW_THREAD_RUNNABLE && thread->state == CW_THREAD_RUNNABLE)
		cw_thread_set_state(thread, carrier->jvmti_state);

	thread->partner = carrier->addr;
	thread->wait = carrier->wait;
	thread->blocked_on = carrier->blocked_on;
	thread->held_by = carrier->held_by;
	thread->context = carrier->context;
	thread->os_id = carrier->os_id;
	thread->wait_name = carrier->wait_name;

	carrier->partner = thread->object;
	carrier->wait = CW_WAIT_NONE;
	carrier->blocked_on = carrier->held_by = 0;
}

/* Most virtual threads have no name, and go by their id. */
static const char *virtual_name(struct cw_inspector *inspector, uint64_t object, struct cw_threads *threads)
{
	uint64_t string = cw_inspect(inspector, object, "name");
	if (!string || string != threads->empty_name) {
		const char *name = cw_string_copy(inspector->model, string, &threads->arena, &inspector->fault);
		if (name && *name)
			return name;
		threads->empty_name = name ? string : 0;
	}
	return cw_arena_format(&threads->arena, "#%" PRIu64, cw_inspect(inspector, object, "tid"));
}

void cw_threads_add_virtual(struct cw_model *model, struct cw_threads *threads, uint64_t object,
			    struct cw_thread *carrier)
{
	struct cw_thread thread = {.addr = object, .object = object, .is_virtual = true, .is_daemon = true};
	struct cw_inspector inspector = cw_inspector_for(model);
	thread.name = virtual_name(&inspector, object, threads);
	thread.fault = inspector.fault;

	inspector.fault = (struct cw_fault){0};
	cw_thread_set_state(&thread, virtual_state(&inspector, object));
	if (cw_failed(&inspector.fault))
		thread.state = CW_THREAD_UNKNOWN;
	cw_fail_like(&thread.fault, &inspector.fault);

	if (carrier)
		mount(&thread, carrier);

	bool is_alive = thread.state != CW_THREAD_ENDED && thread.state != CW_THREAD_NEW;
	if (is_alive || carrier || cw_failed(&thread.fault))
		CW_PUSH(&threads->list, thread);
}

const struct cw_thread *cw_thread_at(const struct cw_threads *threads, uint64_t addr)
{
	return cw_table_get(&threads->by_address, addr);
}

static void find_park_owner(struct cw_model *model, struct cw_thread *thread)
{
	thread->blocked_on = cw_inherited_get(model, thread->object, "java.lang.Thread", "parkBlocker", &thread->fault);
	thread->wait = thread->blocked_on ? CW_WAIT_PARK : CW_WAIT_NONE;
	if (thread->blocked_on &&
	    cw_object_is(model, thread->blocked_on, "java.util.concurrent.locks.AbstractOwnableSynchronizer"))
		thread->held_by = cw_object_get(model, thread->blocked_on, "exclusiveOwnerThread", &thread->fault);
}

/* Makes `held_by` the `addr` of a thread, where it was that of its object. */
static void settle_holder(const struct cw_threads *threads, struct cw_thread *thread)
{
	const struct cw_thread *holder = cw_thread_at(threads, thread->held_by);
	if (!holder)
		return;

	/* A monitor that the VM gives to a carrier was entered by the virtual thread on it. */
	bool is_held_by_carrier = !holder->is_virtual && holder->partner;
	thread->held_by = is_held_by_carrier && thread->wait != CW_WAIT_PARK ? holder->partner : holder->addr;
}

/* False if cancelled. */
static bool finish(struct cw_model *model, struct cw_threads *threads, struct cw_job *job)
{
	CW_EACH (thread, &threads->list) {
		if (cw_job_cancelled(job))
			return false;
		cw_table_put(&threads->by_address, thread->addr, thread);
		if (thread->object != thread->addr)
			cw_table_put(&threads->by_address, thread->object, thread);
	}

	CW_EACH (thread, &threads->list) {
		if (cw_job_cancelled(job))
			return false;
		if (!thread->name)
			thread->name = cw_arena_format(&threads->arena, "<thread 0x%" PRIx64 ">", thread->addr);

		bool is_carrier = !thread->is_virtual && thread->partner;
		if (thread->state == CW_THREAD_PARKED && thread->object && !is_carrier)
			find_park_owner(model, thread);
		settle_holder(threads, thread);
		cw_damage_note(&threads->damage, "thread", &thread->fault);
	}
	return true;
}

static void destroy_threads(void *result)
{
	struct cw_threads *threads = result;
	CW_VECTOR_DEINIT(&threads->list);
	cw_table_deinit(&threads->by_address);
	cw_damage_deinit(&threads->damage);
	cw_arena_deinit(&threads->arena);
	free(threads);
}

static void *build_listed(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	struct cw_model *model = owner;
	struct cw_threads *threads = cw_alloc(1, sizeof *threads);
	model->source->threads.load(model, threads);
	finish(model, threads, NULL);
	return threads;
}

const struct cw_threads *cw_threads(struct cw_model *model)
{
	static const struct cw_recipe recipe = {build_listed, destroy_threads};
	return cw_store_get(model->store, &recipe, NULL, NULL);
}

static void *build_all(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_model *model = owner;
	struct cw_threads *threads = cw_alloc(1, sizeof *threads);
	model->source->threads.load(model, threads);
	if (model->source->threads.load_unlisted(model, threads, job, error) && finish(model, threads, job))
		return threads;

	destroy_threads(threads);
	return NULL;
}

bool cw_threads_are_all_listed(struct cw_model *model)
{
	if (!model->source->threads.can_miss_some(model))
		return true;

	const struct cw_class *class = cw_class_named(model, "java.lang.VirtualThread");
	if (!class || class->flags & CW_CLASS_DORMANT)
		return true;

	/* The class's initialiser sets this, and no virtual thread can be made before that has run. */
	struct cw_fault fault = {0};
	uint64_t scheduler = cw_static_get(model, class->name, "DEFAULT_SCHEDULER", &fault);
	return !scheduler && !cw_failed(&fault);
}

static const struct cw_recipe all_threads = {build_all, destroy_threads};

const struct cw_threads *cw_all_threads(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	return cw_threads_are_all_listed(model) ? cw_threads(model)
						: cw_store_get(model->store, &all_threads, job, error);
}

const struct cw_threads *cw_threads_so_far(struct cw_model *model)
{
	const struct cw_threads *all = cw_store_peek(model->store, &all_threads);
	return all ? all : cw_threads(model);
}

void cw_thread_stack(struct cw_model *model, const struct cw_thread *thread, bool with_slots, struct cw_stack *stack)
{
	stack->wants_slots = with_slots;
	model->source->threads.stack(model, thread, stack);
}

void cw_stack_deinit(struct cw_stack *stack)
{
	CW_VECTOR_DEINIT(&stack->frames);
	CW_VECTOR_DEINIT(&stack->slots);
	cw_damage_deinit(&stack->damage);
	cw_arena_deinit(&stack->arena);
	*stack = (struct cw_stack){0};
}

void cw_model_locks(struct cw_model *model, struct cw_locks *locks)
{
	model->source->threads.locks(model, locks);
}

void cw_locks_deinit(struct cw_locks *locks)
{
	CW_VECTOR_DEINIT(&locks->list);
	cw_damage_deinit(&locks->damage);
	cw_arena_deinit(&locks->arena);
}

const char *cw_lock_kind_name(enum cw_lock_kind kind)
{
	static const char *const names[] = {
		[CW_LOCK_NONE] = "",
		[CW_LOCK_FLAT] = "flat",
		[CW_LOCK_INFLATED] = "inflated",
		[CW_LOCK_STACK] = "stack",
		[CW_LOCK_BIASED] = "biased",
		[CW_LOCK_MONITOR] = "monitor",
		[CW_LOCK_CONCURRENT] = "java.util.concurrent",
		[CW_LOCK_CLASS_INIT] = "class initialisation",
		[CW_LOCK_VM] = "vm",
		[CW_LOCK_POSSIBLY_HELD] = "biased, possibly held",
	};
	return names[kind];
}

void cw_model_cause(struct cw_model *model, struct cw_cause *cause)
{
	model->source->threads.cause(model, cause);
}

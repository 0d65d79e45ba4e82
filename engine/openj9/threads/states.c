/*
 * What a thread is doing. Its J9VMThread's flags say what it set out to do, and those of its OS-level J9Thread whether
 * it is still at it (getVMThreadStateHelper in util/thrinfo.c). No field of java.lang.Thread is needed, so this is the
 * same for OpenJ9's own Thread class, up to Java 18, and for OpenJDK's.
 */
#include "openj9/locks.h"
#include "openj9/threads/threads.h"

enum { RUNNABLE = CW_STATE_ALIVE | CW_STATE_RUNNABLE, BLOCKED = CW_STATE_ALIVE | CW_STATE_BLOCKED };

struct reader {
	const struct cw_j9 *j9;
	struct cw_thread *thread;
	struct cw_arena *arena;
	struct cw_ptr vm_thread;
	uint64_t vm_flags, os_flags;
};

static bool has_vm_flag(const struct reader *reader, const char *name)
{
	return reader->vm_flags & cw_types_constant(reader->j9->types, name, &reader->thread->fault);
}

static bool has_os_flag(const struct reader *reader, const char *name)
{
	return reader->os_flags & cw_types_constant(reader->j9->types, name, &reader->thread->fault);
}

static uint32_t waiting_state(const struct reader *reader, enum cw_state_bit how)
{
	bool is_timed = has_os_flag(reader, "J9THREAD_FLAG_TIMER_SET");

	return CW_STATE_ALIVE | CW_STATE_WAITING | how | (is_timed ? CW_STATE_TIMED : CW_STATE_UNTIMED);
}

/*
 * A thread that finds a class being initialised by another waits on a lock object that names the class. The class's
 * status is then the other's J9VMThread (classInitStateMachine in vm/ClassInitialization.cpp).
 */
static void note_class_initialisation(struct reader *reader)
{
	const struct cw_j9 *j9 = reader->j9;
	struct cw_model *model = j9->runtime->model;
	struct cw_thread *thread = reader->thread;
	if (!cw_object_is(model, thread->blocked_on, "java.lang.J9VMInternals$ClassInitializationLock"))
		return;

	uint64_t class_object = cw_object_get(model, thread->blocked_on, "theClass", &thread->fault);
	const struct cw_class *class = cw_class_mirrored_by(model, class_object);
	if (!class)
		return;

	uint64_t status = cw_ptr_get(cw_j9_ptr(j9, "J9Class", class->addr), "initializeStatus", &thread->fault);
	uint64_t initialiser = status & ~cw_types_constant(j9->types, "J9ClassInitStatusMask", &thread->fault);
	if (initialiser && initialiser != thread->addr) {
		thread->wait = CW_WAIT_CLASS_INIT;
		thread->wait_name = class->name;
		thread->held_by = initialiser;
	}
}

static uint32_t object_monitor_state(struct reader *reader)
{
	struct cw_thread *thread = reader->thread;
	uint64_t object = cw_ptr_get(reader->vm_thread, "blockingEnterObject", &thread->fault);
	uint64_t owner = object ? cw_j9_lock_of(reader->j9, object, &thread->fault).owner : 0;

	/* One that was notified is still "waiting" to the VM while it tries to get the monitor back. */
	bool is_entering =
		has_vm_flag(reader, "J9_PUBLIC_FLAGS_THREAD_BLOCKED") || has_os_flag(reader, "J9THREAD_FLAG_BLOCKED");
	if (is_entering && owner && owner != thread->addr) {
		thread->wait = CW_WAIT_MONITOR;
		thread->blocked_on = object;
		thread->held_by = owner;
		return BLOCKED;
	}

	bool is_waiting =
		has_vm_flag(reader, "J9_PUBLIC_FLAGS_THREAD_WAITING") && has_os_flag(reader, "J9THREAD_FLAG_WAITING");
	if (!is_waiting)
		return RUNNABLE;

	thread->wait = CW_WAIT_NOTIFY;
	thread->blocked_on = object;
	note_class_initialisation(reader);
	return waiting_state(reader, CW_STATE_IN_WAIT);
}

/* On a monitor that belongs to no object (getInflatedMonitorState). */
static uint32_t vm_monitor_state(struct reader *reader)
{
	struct cw_thread *thread = reader->thread;
	struct cw_ptr monitor = cw_ptr_follow(reader->vm_thread, "osThread->monitor");
	if (!cw_ptr_address(monitor, &thread->fault))
		return RUNNABLE;

	uint64_t owner = cw_j9_monitor_owner(reader->j9, monitor, &thread->fault);
	bool is_blocked = has_os_flag(reader, "J9THREAD_FLAG_BLOCKED") && owner && owner != thread->addr;
	bool is_waiting = has_os_flag(reader, "J9THREAD_FLAG_WAITING") && owner != thread->addr;
	if (!is_blocked && !is_waiting)
		return RUNNABLE;

	thread->wait = is_blocked ? CW_WAIT_VM_MONITOR : CW_WAIT_NOTIFY;
	thread->wait_name = cw_ptr_get_string(monitor, "name", reader->arena, CW_IGNORE_FAULT);
	thread->held_by = is_blocked ? owner : 0;
	return is_blocked ? BLOCKED : waiting_state(reader, CW_STATE_IN_WAIT);
}

static uint32_t state_of(struct reader *reader)
{
	if (has_vm_flag(reader, "J9_PUBLIC_FLAGS_THREAD_BLOCKED") ||
	    has_vm_flag(reader, "J9_PUBLIC_FLAGS_THREAD_WAITING"))
		return object_monitor_state(reader);
	if (has_os_flag(reader, "J9THREAD_FLAG_PARKED"))
		return waiting_state(reader, CW_STATE_PARKED);
	if (has_os_flag(reader, "J9THREAD_FLAG_SLEEPING"))
		return CW_STATE_ALIVE | CW_STATE_WAITING | CW_STATE_SLEEPING;
	if (has_os_flag(reader, "J9THREAD_FLAG_DEAD"))
		return CW_STATE_ENDED;
	return vm_monitor_state(reader);
}

void cw_j9_read_state(const struct cw_j9 *j9, struct cw_thread *thread, struct cw_arena *arena)
{
	struct reader reader = {
		.j9 = j9, .thread = thread, .arena = arena, .vm_thread = cw_j9_ptr(j9, "J9VMThread", thread->addr)};
	reader.vm_flags = cw_ptr_get(reader.vm_thread, "publicFlags", &thread->fault);
	reader.os_flags = cw_ptr_get(reader.vm_thread, "osThread->flags", &thread->fault);

	cw_thread_set_state(thread, state_of(&reader));
	if (cw_failed(&thread->fault))
		thread->state = CW_THREAD_UNKNOWN;
}

/*
 * A heap dump says that a thread is blocked or in Object.wait, but not on what, nor who owns that. It does have the
 * objects of each frame in the order of its variables, and javac keeps what a `synchronized` block locks in a variable.
 */
#include "analyses/threads/places.h"
#include "analyses/threads/waits.h"
#include "base/scope.h"
#include "model/objects.h"

static bool has_field_with(struct cw_model *model, uint64_t holder, const struct cw_java_field *fields, size_t count,
			   uint64_t object)
{
	for (size_t i = 0; i < count; i++)
		if (cw_is_reference(fields[i].signature[0]) && !fields[i].flags &&
		    cw_field_value(model, holder, &fields[i], CW_IGNORE_FAULT) == object)
			return true;
	return false;
}

/* Whether the frame's last object is a copy of another variable or of a field, as that of a block would be. */
static bool ends_with_copy(struct cw_model *model, const struct cw_frame *frame, const struct cw_frame_slot *slots)
{
	uint64_t last = slots[frame->slot_count - 1].value;
	const struct cw_layout *own = cw_class_layout(model, frame->method.class);
	if (has_field_with(model, 0, own->statics, own->static_count, last) || cw_class_mirrored_by(model, last))
		return true;

	for (size_t i = 0; i + 1 < frame->slot_count; i++) {
		const struct cw_class *class = cw_object_class(model, slots[i].value);
		const struct cw_layout *layout = class && !class->element ? cw_class_layout(model, class) : NULL;
		if (slots[i].value == last ||
		    (layout && has_field_with(model, slots[i].value, layout->fields, layout->field_count, last)))
			return true;
	}
	return false;
}

/* A synchronized method locks its receiver, which comes first. */
static uint64_t guess_awaited(struct cw_model *model, const struct cw_stack *stack)
{
	CW_EACH (frame, &stack->frames) {
		if (!cw_frame_is_java(frame) || (!frame->slot_count && cw_frame_is_in(frame, "java.lang.Object", "")))
			continue;
		if (!frame->slot_count)
			return 0;

		const struct cw_frame_slot *slots = &stack->slots.items[frame->first_slot];
		bool has_receiver = cw_object_is(model, slots[0].value, frame->method.class->name);
		bool is_method = has_receiver && !ends_with_copy(model, frame, slots);
		return slots[is_method ? 0 : frame->slot_count - 1].value;
	}
	return 0;
}

/* The threads that have a monitor's object in a frame, and do not wait for it. */
struct suspects {
	const struct cw_thread *last, *last_blocked;
	size_t count, blocked_count;
	bool has_runner;
};

/* For a monitor, or for a lock of java.util.concurrent. */
static bool is_kept_out(struct cw_model *model, const struct cw_thread *thread)
{
	return thread->state == CW_THREAD_BLOCKED ||
	       cw_object_is(model, thread->blocked_on, "java.util.concurrent.locks.ReentrantLock$Sync") ||
	       cw_object_is(model, thread->blocked_on, "java.util.concurrent.locks.ReentrantReadWriteLock$Sync");
}

static void note_suspect(const struct cw_waits *waits, const struct cw_thread *thread,
			 const struct cw_table *by_monitor)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(waits->model, thread, true, &stack);

	CW_EACH (slot, &stack.slots) {
		struct suspects *suspects = cw_table_get(by_monitor, slot->value);
		if (!suspects || suspects->last == thread || slot->value == cw_awaited_by(waits, thread)->object)
			continue;

		suspects->last = thread;
		suspects->count++;
		suspects->has_runner |= thread->state == CW_THREAD_RUNNABLE;
		if (is_kept_out(waits->model, thread)) {
			suspects->last_blocked = thread;
			suspects->blocked_count++;
		}
	}
}

/* Whoever made the objects often has them still, while it waits for the threads that use them. */
static uint64_t likely_owner(const struct suspects *suspects)
{
	if (suspects->count == 1)
		return suspects->last->addr;
	return suspects->blocked_count == 1 && !suspects->has_runner ? suspects->last_blocked->addr : 0;
}

static void guess_wait(struct cw_waits *waits, const struct cw_thread *thread, struct cw_table *by_monitor)
{
	bool is_blocked = thread->state == CW_THREAD_BLOCKED, is_carrier = !thread->is_virtual && thread->partner;
	if (is_carrier || (!is_blocked && !(thread->jvmti_state & CW_STATE_IN_WAIT)))
		return;

	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(waits->model, thread, true, &stack);
	uint64_t object = guess_awaited(waits->model, &stack);
	if (!object)
		return;

	waits->awaited[cw_thread_index(waits, thread)] = (struct cw_awaited){
		.kind = is_blocked ? CW_AWAITS_MONITOR : CW_AWAITS_NOTIFY, .object = object, .is_guess = true};
	if (is_blocked && !cw_table_get(by_monitor, object))
		cw_table_put(by_monitor, object, cw_arena_alloc(&waits->arena, 1, sizeof(struct suspects)));
}

void cw_guess_monitors(struct cw_waits *waits, const struct cw_job *job)
{
	CW_SCOPED(cw_table_deinit) struct cw_table by_monitor = {0};
	for (size_t i = 0; i < waits->threads->list.count && !cw_job_cancelled(job); i++)
		guess_wait(waits, &waits->threads->list.items[i], &by_monitor);
	if (!by_monitor.count)
		return;

	for (size_t i = 0; i < waits->threads->list.count && !cw_job_cancelled(job); i++)
		note_suspect(waits, &waits->threads->list.items[i], &by_monitor);
	for (size_t i = 0; i < waits->threads->list.count; i++) {
		struct cw_awaited *awaited = &waits->awaited[i];
		if (awaited->kind == CW_AWAITS_MONITOR)
			cw_set_keyholder(waits, awaited, likely_owner(cw_table_get(&by_monitor, awaited->object)),
					 CW_HOLD_OWNS);
	}
}

size_t cw_count_initialisers(const struct cw_waits *waits)
{
	size_t count = 0;
	CW_EACH (thread, &waits->threads->list) {
		CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
		cw_thread_stack(waits->model, thread, false, &stack);
		count += cw_stack_is_in(&stack, "", "<clinit>");
	}
	return count;
}

/* What one thread waits for, and for whom. */
#include <inttypes.h>

#include "analyses/threads/labels.h"
#include "analyses/threads/places.h"
#include "analyses/threads/words.h"
#include "analyses/values/preview.h"
#include "base/scope.h"

static const struct wording {
	const char *name;
	const char *before_field; /* "the latch Shop.open" */
	const char *before_class; /* "a permit of a Semaphore" */
} wordings[] = {
	[CW_AWAITS_NOTHING] = {"", "", ""},
	[CW_AWAITS_MONITOR] = {"monitor", "the monitor of ", "the monitor of "},
	[CW_AWAITS_CLASS_INIT] = {"class-initialisation", "the initialisation of ", "the initialisation of "},
	[CW_AWAITS_VM_LOCK] = {"vm-lock", "the VM's lock ", "the VM's lock "},
	[CW_AWAITS_LOCK] = {"lock", "the lock ", ""},
	[CW_AWAITS_READ_LOCK] = {"read-lock", "the read lock of ", "the read lock of "},
	[CW_AWAITS_WRITE_LOCK] = {"write-lock", "the write lock of ", "the write lock of "},
	[CW_AWAITS_STAMPED_LOCK] = {"stamped-lock", "the lock ", ""},
	[CW_AWAITS_SEMAPHORE] = {"semaphore", "a permit of the semaphore ", "a permit of "},
	[CW_AWAITS_LATCH] = {"latch", "the latch ", ""},
	[CW_AWAITS_FUTURE] = {"future", "the future ", ""},
	[CW_AWAITS_CACHE_LOAD] = {"cache-load", "a value of the cache ", "a value of "},
	[CW_AWAITS_THREAD_END] = {"thread-end", "the end of ", "the end of "},
	[CW_AWAITS_CONDITION] = {"condition", "the condition ", ""},
	[CW_AWAITS_NOTIFY] = {"notify", "a notify on ", "a notify on "},
	[CW_AWAITS_OTHER] = {"other", "", ""},
};

const char *cw_awaited_kind_name(enum cw_awaited_kind kind)
{
	return wordings[kind].name;
}

void cw_describe_wait(const struct cw_waits *waits, const struct cw_thread *thread, struct cw_text *text)
{
	const struct cw_awaited *awaited = cw_awaited_by(waits, thread);
	bool is_parked = thread->wait == CW_WAIT_PARK;
	if (!awaited->kind)
		return;

	/* A promise of Netty's is a future, but waits for a notify. */
	if (!is_parked)
		cw_text_add(
			text,
			wordings[awaited->kind == CW_AWAITS_FUTURE ? CW_AWAITS_NOTIFY : awaited->kind].before_class);

	if (thread->wait_name)
		cw_text_add(text, thread->wait_name);
	else
		cw_object_preview(waits->model,
				  is_parked && awaited->kind != CW_AWAITS_LOCK ? thread->blocked_on : awaited->object,
				  text, CW_IGNORE_FAULT);
	if (awaited->is_guess)
		cw_text_add(text, " (a guess)");
}

/* The JDK's insides go by the class that the programmer knows: ReentrantLock, and not its NonfairSync. */
static const char *class_in_words(struct cw_model *model, uint64_t object, struct cw_arena *arena)
{
	const struct cw_class *class = cw_object_class(model, object);
	if (!class)
		return cw_arena_format(arena, "object at 0x%" PRIx64, object);
	if (cw_ends_with(class->name, "$ConditionObject"))
		return "Condition";

	const char *name = cw_short_class_name(class->name);
	bool is_inside = cw_starts_with(class->name, "java.util.concurrent.");
	return cw_arena_copy_bytes(arena, name, is_inside ? strcspn(name, "$") : strlen(name));
}

/* A future or a queue lies too deep in a cache or a pool, so that goes by the object that the program has called. */
static uint64_t called_object(struct cw_model *model, const struct cw_thread *thread)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(model, thread, true, &stack);

	const struct cw_frame *caller = cw_program_frame(&stack);
	if (!caller || caller == stack.frames.items || !cw_frame_is_java(caller - 1))
		return 0;
	return cw_object_in_frame(model, &stack, caller - 1, caller[-1].method.class->name);
}

static struct cw_lock_label label_of_awaited(const struct cw_waits *waits, const struct cw_thread *thread,
					     uint64_t object, struct cw_arena *arena)
{
	struct cw_lock_label label = cw_label_lock(waits->model, object, thread, arena);
	if (label.is_programs)
		return label;

	struct cw_lock_label outer = cw_label_lock(waits->model, called_object(waits->model, thread), thread, arena);
	if (!outer.is_programs || outer.kind != CW_LABEL_FIELD)
		return label;
	outer.kind = CW_LABEL_INSIDE;
	return outer;
}

struct cw_lock_label cw_awaited_label(const struct cw_waits *waits, const struct cw_thread *thread,
				      struct cw_arena *arena)
{
	return label_of_awaited(waits, thread, cw_awaited_object(waits, thread), arena);
}

/* "room in " or "an item from " if it is a queue of the JDK's that has the condition; else NULL. */
static const char *wanted_of_queue(struct cw_model *model, const struct cw_thread *thread)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(model, thread, false, &stack);

	const struct cw_frame *caller = cw_frame_outside_jdk(&stack);
	if (!caller || caller == stack.frames.items)
		return NULL;
	const struct cw_frame *called = caller - 1;
	if (cw_frame_is_in(called, "Queue", "put") || cw_frame_is_in(called, "Deque", "put"))
		return "room in ";
	return cw_frame_is_in(called, "Queue", "take") || cw_frame_is_in(called, "Deque", "take") ? "an item from "
												  : NULL;
}

const char *cw_wait_in_words(const struct cw_waits *waits, const struct cw_thread *thread, struct cw_arena *arena)
{
	const struct cw_awaited *awaited = cw_awaited_by(waits, thread);
	const struct wording *wording = &wordings[awaited->kind];
	if (thread->wait_name)
		return cw_arena_format(arena, "%s%s", wording->before_class, thread->wait_name);
	if (awaited->kind == CW_AWAITS_THREAD_END)
		return cw_arena_format(arena, "the end of %s", cw_keyholder_in_words(awaited->holders, arena));

	uint64_t object = cw_awaited_object(waits, thread);
	const struct cw_class *mirrored = cw_class_mirrored_by(waits->model, object);
	if (mirrored)
		return cw_arena_format(arena, "%sclass %s", wording->before_class, mirrored->name);

	struct cw_lock_label label = label_of_awaited(waits, thread, object, arena);
	const char *wanted = awaited->kind >= CW_AWAITS_CONDITION ? wanted_of_queue(waits->model, thread) : NULL;
	if (wanted)
		return cw_arena_format(arena, "%s%s", wanted,
				       label.is_programs && label.kind != CW_LABEL_LOCAL ? label.name : "a queue");
	if (label.kind == CW_LABEL_FIELD || (label.kind && awaited->kind == CW_AWAITS_CACHE_LOAD))
		return cw_arena_format(arena, "%s%s", wording->before_field, label.name);

	const char *class =
		awaited->kind == CW_AWAITS_CACHE_LOAD ? "cache" : class_in_words(waits->model, object, arena);
	if (label.kind == CW_LABEL_LOCAL)
		return cw_arena_format(arena, "%sthe %s \"%s\"", wording->before_class, class, label.name);
	return cw_arena_format(arena, "%s%s %s%s%s", wording->before_class, strchr("AEIOaeio", *class) ? "an" : "a",
			       class, label.kind ? " in " : "", cw_or_empty(label.name));
}

const char *cw_keyholder_in_words(const struct cw_keyholder *holder, struct cw_arena *arena)
{
	if (holder->name)
		return holder->has_ended ? cw_arena_format(arena, "%s (ended)", holder->name) : holder->name;
	return holder->addr ? cw_arena_format(arena, "0x%" PRIx64 ", no live thread", holder->addr)
			    : "a thread that has ended";
}

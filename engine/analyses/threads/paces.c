#include "analyses/threads/paces.h"

#include "analyses/threads/places.h"
#include "base/scope.h"

enum { NANOS_IN_MILLI = 1000000, LONGEST_PAUSE_MILLIS = 100 };

/* The first that fits any frame of the JDK's at the top of the stack. */
static const struct sign {
	const char *class_end, *method_start;
	enum cw_pace pace;
	bool needs_wait; /* in these a thread may just as well be running */
} signs[] = {
	{"ThreadPoolExecutor", "getTask", CW_PACE_IN_POOL, true},
	{"ForkJoinPool", "awaitWork", CW_PACE_IN_POOL, true},
	{"Queue", "take", CW_PACE_LISTENS, true},
	{"Queue", "poll", CW_PACE_LISTENS, true},
	{"Deque", "take", CW_PACE_LISTENS, true},
	{"Deque", "poll", CW_PACE_LISTENS, true},
	{"ReferenceQueue", "remove", CW_PACE_LISTENS, true},
	{"TimerThread", "mainLoop", CW_PACE_LISTENS, true},
	{"", "accept0", CW_PACE_LISTENS},
	{"ServerSocket", "accept", CW_PACE_LISTENS},
	{"ServerSocketChannelImpl", "accept", CW_PACE_LISTENS},
	{"SelectorImpl", "doSelect", CW_PACE_LISTENS},
	{"DatagramSocket", "receive", CW_PACE_LISTENS},
	{"FileInputStream", "read", CW_PACE_LISTENS},
	{"HotSpotDiagnostic", "dumpHeap", CW_PACE_LISTENS},
	{"com.ibm.jvm.Dump", "", CW_PACE_LISTENS},
	{"SocketInputStream", "", CW_PACE_NETWORK},
	{"SocketOutputStream", "", CW_PACE_NETWORK},
	{"java.net.Socket", "connect", CW_PACE_NETWORK},
	{"SocketChannelImpl", "blockingRead", CW_PACE_NETWORK},
	{"AddressImpl", "lookup", CW_PACE_NETWORK},
};

static const struct sign *sign_in(const struct cw_thread *thread, const struct cw_stack *stack)
{
	const struct cw_frame *outside = cw_frame_outside_jdk(stack),
			      *bottom = stack->frames.items + stack->frames.count;

	for (const struct sign *sign = signs; sign < signs + CW_COUNT(signs); sign++) {
		/* A pool, or its queue, may be a library's own, as Tomcat's are. */
		const struct cw_frame *end = outside && sign->pace != CW_PACE_IN_POOL ? outside : bottom;
		for (const struct cw_frame *frame = stack->frames.items; frame < end; frame++)
			if (cw_frame_is_in(frame, sign->class_end, sign->method_start) &&
			    !(sign->needs_wait && thread->state == CW_THREAD_RUNNABLE))
				return sign;
	}
	return NULL;
}

/* A long takes two slots of an interpreted frame, and lies in the second. */
static const struct timer {
	const char *class_end, *method, *signature_start;
	unsigned slot;
	uint64_t units_in_milli;
} timers[] = {
	{"java.lang.Thread", "sleep", "(J", 1, 1},
	{"java.lang.Thread", "sleepNanos", "(J", 1, NANOS_IN_MILLI},
	{"java.lang.Thread", "sleepNanos0", "(J", 1, NANOS_IN_MILLI},
	{"java.lang.Thread", "sleep0", "(J", 1, NANOS_IN_MILLI},
	{"java.lang.VirtualThread", "parkNanos", "(J", 2, NANOS_IN_MILLI},
	{"java.lang.Object", "wait", "(J", 2, 1},
	{"LockSupport", "parkNanos", "(J", 1, NANOS_IN_MILLI},
	{"LockSupport", "parkNanos", "(Ljava/lang/Object;J", 2, NANOS_IN_MILLI},
};

/* False if no frame has the time any more. */
static bool find_time_limit(const struct cw_stack *stack, uint64_t *millis)
{
	CW_EACH (frame, &stack->frames) {
		for (const struct timer *timer = timers; timer < timers + CW_COUNT(timers); timer++) {
			bool is_timer = cw_frame_is_in(frame, timer->class_end, "") && !frame->is_compiled &&
					strcmp(frame->method.name, timer->method) == 0 &&
					cw_starts_with(frame->method.signature, timer->signature_start);
			if (!is_timer || timer->slot >= frame->slot_count)
				continue;

			const struct cw_frame_slot *slot = &stack->slots.items[frame->first_slot + timer->slot];
			*millis = slot->value / timer->units_in_milli;
			if (slot->kind == CW_FRAME_LOCAL && !cw_slot_object(slot) && !cw_failed(&slot->fault))
				return true;
		}
	}
	return false;
}

static bool is_brief(const struct cw_stack *stack)
{
	uint64_t millis;
	if (find_time_limit(stack, &millis))
		return millis < LONGEST_PAUSE_MILLIS;

	/* Only a method that has come through many times is compiled. */
	const struct cw_frame *caller = cw_program_frame(stack);
	return caller && caller->is_compiled;
}

/* Netty's own selectors. */
static bool is_polling(const struct cw_stack *stack)
{
	const struct cw_frame *frame = cw_frame_outside_jdk(stack);
	return frame && frame->kind == CW_FRAME_NATIVE_METHOD && cw_frame_is_in(frame, ".Native", "epoll");
}

enum cw_pace cw_pace_of(const struct cw_thread *thread, const struct cw_stack *stack)
{
	const struct sign *sign = sign_in(thread, stack);
	if (sign)
		return sign->pace;

	/* HotSpot calls a thread runnable while it waits for a class to be initialised. */
	if (thread->wait == CW_WAIT_CLASS_INIT)
		return CW_PACE_WAITS;
	if (thread->state == CW_THREAD_RUNNABLE || thread->state == CW_THREAD_UNKNOWN)
		return is_polling(stack) ? CW_PACE_LISTENS : CW_PACE_RUNS;

	bool is_sleeping = thread->state == CW_THREAD_SLEEPING ||
			   (thread->is_timed && !thread->blocked_on && thread->state == CW_THREAD_PARKED);
	if ((is_sleeping || thread->is_timed) && is_brief(stack))
		return CW_PACE_PAUSES;
	return is_sleeping ? CW_PACE_SLEEPS : CW_PACE_WAITS;
}

enum cw_pace cw_thread_pace(struct cw_model *model, const struct cw_thread *thread)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};

	/* Slots are slow to read, and needed only for a time limit. */
	cw_thread_stack(model, thread, thread->is_timed || thread->state == CW_THREAD_SLEEPING, &stack);
	return cw_pace_of(thread, &stack);
}

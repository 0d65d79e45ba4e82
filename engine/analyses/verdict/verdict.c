#include "analyses/verdict/verdict.h"

#include "analyses/crash/signals.h"
#include "native/native.h"

static void find_top_frames(struct cw_verdict *verdict)
{
	for (size_t i = verdict->first_frame; i < verdict->stack.frames.count; i++) {
		const struct cw_frame *frame = &verdict->stack.frames.items[i];
		bool is_code = cw_frame_is_java(frame) || (frame->kind == CW_FRAME_MACHINE && !frame->is_warning);
		if (is_code && !verdict->top_frame)
			verdict->top_frame = frame;
		if (cw_frame_is_java(frame)) {
			verdict->top_java_frame = frame;
			return;
		}
	}
}

static const struct cw_thread *unlisted_thread(const struct cw_dump *dump, uint64_t os_id, const struct cw_cause *cause,
					       struct cw_arena *arena)
{
	for (size_t i = 0; i < dump->thread_count; i++) {
		if (dump->threads[i].id != os_id)
			continue;

		struct cw_thread thread = cw_process_thread(dump, &dump->threads[i], arena);
		thread.context = os_id == cause->os_thread ? cause->context : 0;
		return cw_arena_clone(arena, &thread, 1, sizeof thread);
	}
	return NULL;
}

const struct cw_thread *cw_unlisted_thread(struct cw_runtime *runtime, uint64_t os_id, struct cw_arena *arena)
{
	struct cw_cause cause = {0};
	cw_model_cause(runtime->model, &cause);
	const struct cw_thread *thread = unlisted_thread(runtime->dump, os_id, &cause, arena);

	cw_facts_deinit(&cause.evidence);
	return thread;
}

static void find_stack(struct cw_verdict *verdict, struct cw_runtime *runtime)
{
	struct cw_cause *cause = &verdict->cause;
	verdict->thread = cw_thread_at(cw_threads(runtime->model), cause->thread);
	if (verdict->thread)
		cw_thread_stack(runtime->model, verdict->thread, false, &verdict->stack);
	else if (cause->os_thread)
		verdict->thread = unlisted_thread(runtime->dump, cause->os_thread, cause, &verdict->stack.arena);

	bool is_crash = cause->reason == CW_REASON_CRASH;
	if (!verdict->thread || (!is_crash && !cw_is_unexplained(cause)))
		return;

	cw_stack_add_machine_frames(runtime, verdict->thread, &verdict->stack);
	if (is_crash && cause->signal && !cause->context)
		verdict->first_frame = cw_find_first_signal(runtime, &verdict->stack, cause);
}

/* The thread that happened to take the signal has nothing to do with it. */
static void record_request(struct cw_verdict *verdict)
{
	struct cw_cause *cause = &verdict->cause;
	struct cw_arena *arena = &cause->evidence.arena;

	cause->reason = CW_REASON_REQUESTED;
	cause->is_guess = false;
	cause->detail = cw_arena_format(arena, "by %s, which %s sent; the program did not crash",
					cw_signal_name(cause->signal).text, cw_sender_name(cause, arena));
	cause->thread = cause->os_thread = cause->fault_pc = 0;
	verdict->thread = NULL;
}

void cw_verdict_init(struct cw_verdict *verdict, struct cw_runtime *runtime)
{
	*verdict = (struct cw_verdict){.stack.skips_native_lines = true};
	struct cw_cause *cause = &verdict->cause;

	/* The VM's own record comes first, since a VM raises a signal to write even a core that was asked for. */
	cw_model_cause(runtime->model, cause);
	bool is_unrecorded = cause->reason == CW_REASON_UNKNOWN && !cause->evidence.list.count;
	if (is_unrecorded)
		cw_process_cause(runtime, cause);

	if (!cw_was_sent_from_outside(runtime, cause))
		find_stack(verdict, runtime);

	/* The stack may have shown an earlier signal. */
	if (cw_was_sent_from_outside(runtime, cause))
		record_request(verdict);
	else
		find_top_frames(verdict);
}

void cw_verdict_deinit(struct cw_verdict *verdict)
{
	cw_facts_deinit(&verdict->cause.evidence);
	cw_stack_deinit(&verdict->stack);
}

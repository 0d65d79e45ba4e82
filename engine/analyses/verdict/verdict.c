#include "analyses/verdict/verdict.h"

#include "native/native.h"

static void find_top_frames(struct cw_verdict *verdict)
{
	CW_EACH (frame, &verdict->stack.frames) {
		bool is_code = cw_frame_is_java(frame) || (frame->kind == CW_FRAME_MACHINE && !frame->is_warning);
		if (is_code && !verdict->top_frame)
			verdict->top_frame = frame;
		if (cw_frame_is_java(frame)) {
			verdict->top_java_frame = frame;
			return;
		}
	}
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

	verdict->thread = cw_thread_at(cw_threads(runtime->model), cause->thread);
	if (!verdict->thread)
		return;

	cw_thread_stack(runtime->model, verdict->thread, false, &verdict->stack);
	if (cause->reason == CW_REASON_CRASH)
		cw_stack_add_machine_frames(runtime, verdict->thread, &verdict->stack);
	find_top_frames(verdict);
}

void cw_verdict_deinit(struct cw_verdict *verdict)
{
	cw_facts_deinit(&verdict->cause.evidence);
	cw_stack_deinit(&verdict->stack);
}

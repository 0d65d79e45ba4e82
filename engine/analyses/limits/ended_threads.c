/* Signs that an error was not caught. Neither the VM nor the JDK records that. */
#include "analyses/limits/errors.h"
#include "base/scope.h"
#include "model/scan.h"
#include "model/threads.h"

/*
 * ThreadGroup.uncaughtException makes the string 'Exception in thread "name" ', and then has the trace printed. A
 * thread allocates objects one after another, and garbage never moves: so that string lies just below the printed
 * trace.
 */
const char *cw_thread_ended_by(struct cw_model *model, const struct cw_limit_error *error, struct cw_arena *arena)
{
	enum { FURTHEST_BELOW = 32 << 10, LONGEST_HEADING = 300 };
	static const char start[] = "Exception in thread \"", end[] = "\" ";
	if (error->printed_trace < FURTHEST_BELOW)
		return NULL;

	const struct cw_class *trace_class = cw_object_class(model, error->printed_trace);
	const struct cw_class *string_class = cw_class_named(model, "java.lang.String");
	CW_SCOPED(cw_scan_deinit)
	struct cw_scan scan = {
		.model = model, .low = error->printed_trace - FURTHEST_BELOW, .high = error->printed_trace};
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	const char *name = NULL;

	while (cw_scan_next(&scan, NULL, NULL) == CW_SCAN_BATCH) {
		CW_EACH (object, &scan.batch) {
			/* A heading before another trace is that one's. */
			if (object->class == trace_class)
				name = NULL;
			if (object->class != string_class)
				continue;

			cw_text_truncate(&text, 0);
			cw_string_read(model, object->addr, LONGEST_HEADING, &text, CW_IGNORE_FAULT);
			size_t frame = strlen(start) + strlen(end);
			if (text.length >= frame && cw_starts_with(text.bytes, start) && cw_ends_with(text.bytes, end))
				name = cw_arena_copy_bytes(arena, text.bytes + strlen(start), text.length - frame);
		}
	}
	return name;
}

static bool has_frame(struct cw_model *model, const struct cw_thread *thread, const char *class_name,
		      const char *method_name, bool if_unsure)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(model, thread, false, &stack);

	CW_EACH (frame, &stack.frames)
		if (frame->method.class && strcmp(frame->method.class->name, class_name) == 0 &&
		    strcmp(cw_or_empty(frame->method.name), method_name) == 0)
			return true;
	return stack.damage.count && if_unsure;
}

bool cw_thread_is_dying(struct cw_model *model, const struct cw_thread *thread)
{
	return has_frame(model, thread, "java.lang.Thread", "dispatchUncaughtException", false);
}

/* What the JDK calls a thread's own code from. */
static bool is_glue(const struct cw_trace_frame *frame)
{
	return strcmp(frame->class_name, "java.lang.Thread") == 0 || strstr(frame->class_name, "$$Lambda") ||
	       cw_starts_with(frame->class_name, "java.lang.invoke.");
}

bool cw_trace_outlived_thread(struct cw_model *model, const struct cw_trace_frame *frames, size_t count,
			      struct cw_job *job)
{
	/* HotSpot's spare errors have room for one chunk of frames (classfile/javaClasses.hpp). */
	enum { FRAMES_IN_SPARE = 32 };
	if (count == FRAMES_IN_SPARE)
		return false;

	while (count && frames[count - 1].class_name && is_glue(&frames[count - 1]))
		count--;
	const struct cw_trace_frame *entry = count ? &frames[count - 1] : NULL;
	if (!entry || !entry->class_name || !entry->method_name)
		return false;

	/* Virtual threads end as a matter of course. */
	if (cw_starts_with(entry->class_name, "java.lang.VirtualThread") ||
	    cw_starts_with(entry->class_name, "jdk.internal.vm."))
		return false;

	CW_EACH (thread, &cw_threads(model)->list)
		if (cw_job_cancelled(job) || has_frame(model, thread, entry->class_name, entry->method_name, true))
			return false;
	return true;
}

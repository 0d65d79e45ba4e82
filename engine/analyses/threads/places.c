#include "analyses/threads/places.h"

#include "base/scope.h"
#include "model/objects.h"

enum cw_author cw_class_author(const struct cw_class *class)
{
	enum cw_loader_role role = class->loader->role;
	return role == CW_LOADER_BOOTSTRAP || role == CW_LOADER_PLATFORM ? CW_BY_JDK : cw_author_of(class->name, NULL);
}

/* Only HotSpot's cores mark a lambda's frame as hidden. */
bool cw_frame_is_written(const struct cw_frame *frame)
{
	return cw_frame_is_java(frame) && !frame->is_hidden && !strstr(frame->method.class->name, "$$Lambda");
}

bool cw_frame_is_in(const struct cw_frame *frame, const char *class_end, const char *method_start)
{
	return cw_frame_is_java(frame) && cw_starts_with(frame->method.name, method_start) &&
	       cw_ends_with(frame->method.class->name, class_end);
}

bool cw_stack_is_in(const struct cw_stack *stack, const char *class_end, const char *method_start)
{
	CW_EACH (frame, &stack->frames)
		if (cw_frame_is_in(frame, class_end, method_start))
			return true;
	return false;
}

static const struct cw_frame *innermost_by(const struct cw_stack *stack, enum cw_author least)
{
	CW_EACH (frame, &stack->frames)
		if (cw_frame_is_written(frame) && cw_class_author(frame->method.class) >= least)
			return frame;
	return NULL;
}

const struct cw_frame *cw_frame_outside_jdk(const struct cw_stack *stack)
{
	return innermost_by(stack, CW_BY_LIBRARY);
}

const struct cw_frame *cw_program_frame(const struct cw_stack *stack)
{
	const struct cw_frame *frame = innermost_by(stack, CW_BY_OTHER);
	if (!frame)
		frame = innermost_by(stack, CW_BY_LIBRARY);
	return frame ? frame : innermost_by(stack, CW_BY_JDK);
}

const char *cw_thread_place(struct cw_model *model, const struct cw_thread *thread, struct cw_arena *arena)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(model, thread, false, &stack);

	const struct cw_frame *frame = cw_program_frame(&stack);
	if (!frame)
		return NULL;
	return cw_arena_format(arena, "%s.%s", cw_short_class_name(frame->method.class->name), frame->method.name);
}

uint64_t cw_object_in_frame(struct cw_model *model, const struct cw_stack *stack, const struct cw_frame *frame,
			    const char *class_name)
{
	for (size_t i = 0; i < frame->slot_count; i++) {
		uint64_t object = cw_slot_object(&stack->slots.items[frame->first_slot + i]);
		if (cw_object_is(model, object, class_name))
			return object;
	}
	return 0;
}

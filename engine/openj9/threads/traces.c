/* A pc of a Throwable's walkback, as frames (iterateStackTrace in runtime/vm/exceptiondescribe.c). */
#include "openj9/threads/traces.h"

#include "base/scope.h"
#include "openj9/threads/compiled.h"

/* The class whose ROM class holds the pc, or NULL. */
static const struct cw_class *class_holding(const struct cw_j9 *j9, uint64_t pc, struct cw_fault *fault)
{
	const struct cw_classes *classes = cw_classes(j9->runtime->model);
	const struct cw_class *nearest = NULL;
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		if (class->description <= pc && (!nearest || class->description > nearest->description))
			nearest = class;
	}
	if (!nearest)
		return NULL;

	uint64_t size = cw_ptr_get(cw_j9_ptr(j9, "J9ROMClass", nearest->description), "romSize", fault);
	return pc - nearest->description < size ? nearest : NULL;
}

/* A native method is recorded as the byte before its bytecode (walkFrame in runtime/vm/swalk.c). */
static void add_interpreted(const struct cw_j9 *j9, uint64_t pc, struct cw_stack *stack, struct cw_fault *fault)
{
	const struct cw_class *class = class_holding(j9, pc, fault);
	CW_SCOPED_MEMORY cw_addresses methods = {0};
	if (class)
		cw_class_methods(j9->runtime, class, &methods, fault);

	uint64_t nearest = 0, nearest_code = 0;
	CW_EACH (method, &methods) {
		uint64_t code = cw_ptr_get(cw_j9_ptr(j9, "J9Method", *method), "bytecodes", fault);
		if (code - 1 <= pc && code > nearest_code) {
			nearest = *method;
			nearest_code = code;
		}
	}

	if (nearest)
		cw_stack_add_method(j9->runtime, stack, CW_FRAME_INTERPRETED, nearest, (int)(pc - nearest_code));
	else
		cw_fail(fault, CW_FAULT_UNSUPPORTED, pc, "a frame whose code has been unloaded or discarded");
}

static void add_compiled(const struct cw_j9 *j9, uint64_t metadata, uint64_t pc, struct cw_stack *stack,
			 struct cw_fault *fault)
{
	struct cw_j9_walker walker = {.j9 = j9, .stack = stack};
	struct cw_j9_compiled_frame frame = {.metadata = cw_j9_ptr(j9, "J9JITExceptionTable", metadata), .pc = pc};
	frame.map = cw_j9_stack_map_at(j9, frame.metadata, pc, fault);
	if (cw_failed(fault))
		return;

	cw_j9_add_compiled_methods(&walker, &frame);
	cw_fail_like(fault, &walker.fault);
}

/* Lambda classes, and the methods that the library marks so, are left out of stack traces. */
static bool is_hidden(const struct cw_j9 *j9, const struct cw_method *method)
{
	struct cw_ptr rom_method = cw_ptr_subtract(cw_j9_ptr(j9, "J9ROMMethod", method->code), 1);
	uint64_t modifiers = cw_ptr_get(rom_method, "modifiers", CW_IGNORE_FAULT);
	return method->class->flags & (CW_CLASS_HIDDEN | CW_CLASS_ANONYMOUS) ||
	       modifiers & cw_j9_flag(j9, "J9AccMethodFrameIteratorSkip");
}

void cw_j9_add_traced_frames(struct cw_runtime *runtime, const struct cw_trace_entry *entry, struct cw_stack *stack)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_fault fault = {0};
	size_t first = stack->frames.count;

	uint64_t metadata = cw_j9_metadata_at(j9, entry->pc, &fault);
	if (metadata)
		add_compiled(j9, metadata, entry->pc, stack, &fault);
	else
		add_interpreted(j9, entry->pc, stack, &fault);
	cw_stack_add_broken(stack, &fault);

	for (size_t i = first; i < stack->frames.count; i++) {
		struct cw_frame *frame = &stack->frames.items[i];
		frame->is_hidden = frame->method.addr && is_hidden(j9, &frame->method);
	}
}

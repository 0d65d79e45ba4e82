#include "analyses/values/traces.h"

#include <string.h>

#include "base/limits.h"
#include "base/scope.h"

struct decoded {
	size_t count;
	struct cw_trace_frame frames[];
};

struct cw_trace_reader cw_trace_reader_for(struct cw_model *model, struct cw_arena *arena, bool keeps_all_text)
{
	return (struct cw_trace_reader){cw_inspector_for(model), arena, .keeps_all_text = keeps_all_text};
}

void cw_trace_reader_deinit(struct cw_trace_reader *reader)
{
	cw_table_deinit(&reader->decoded);
	cw_arena_deinit(&reader->scratch);
}

void cw_trace_reader_turn_to(struct cw_trace_reader *reader, const struct cw_object *throwable)
{
	const struct cw_class *base = throwable->class;
	while (base->super && strcmp(base->name, "java.lang.Throwable") != 0)
		base = base->super;

	reader->inspector.subject = *throwable;
	reader->inspector.subject_as = base;
	reader->inspector.fault = (struct cw_fault){0};
	reader->lacks_record = false;
	cw_arena_deinit(&reader->scratch);
}

static struct cw_trace_frame frame_from(struct cw_arena *arena, const struct cw_frame *frame)
{
	if (!frame->method.addr)
		return (struct cw_trace_frame){.fault = frame->fault};

	return (struct cw_trace_frame){
		.class_name = frame->method.class->name,
		.method_name = cw_arena_copy(arena, frame->method.name),
		.file = frame->file ? cw_arena_copy(arena, frame->file) : NULL,
		.line = frame->line,
		.is_native = frame->kind == CW_FRAME_NATIVE_METHOD,
		.is_compiled = frame->is_compiled,
		.class = frame->method.class,
		.method = frame->method.addr,
	};
}

static const struct decoded *decode(struct cw_trace_reader *reader, const struct cw_trace_entry *entry)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	bool has_methods = cw_trace_entry_frames(reader->inspector.model, entry, &stack);
	size_t size = sizeof(struct decoded) + (stack.frames.count + 1) * sizeof(struct cw_trace_frame);
	struct decoded *decoded = cw_arena_alloc(reader->arena, 1, size);

	if (!has_methods) {
		reader->lacks_methods = true;
		decoded->frames[decoded->count++] = (struct cw_trace_frame){
			.class_name = entry->class ? entry->class->name : NULL, .class = entry->class};
	}
	CW_EACH (frame, &stack.frames)
		if (!frame->is_hidden)
			decoded->frames[decoded->count++] = frame_from(reader->arena, frame);
	return decoded;
}

/* 22 bits hold any class's index, which leaves 10 for its version. */
static uint64_t key_of(const struct cw_trace_entry *entry)
{
	if (!entry->class)
		return entry->pc;

	uint64_t class = (uint64_t)(entry->class->index + 1) << 10 | (entry->class_version & 1023);
	return class << 32 | (uint64_t)entry->method_number << 16 | entry->bytecode_index;
}

struct walk {
	struct cw_trace_reader *reader;
	cw_frame_visit *visit;
	void *context;
	bool has_started;
};

/* OpenJ9 leaves the throwable's own constructors out as it records, except where they are compiled. */
static bool is_own_constructor(const struct cw_trace_frame *frame, const struct cw_object *throwable)
{
	if (!frame->is_compiled || !cw_class_extends(throwable->class, frame->class_name))
		return false;
	return strcmp(frame->method_name, "<init>") == 0 || strcmp(frame->method_name, "fillInStackTrace") == 0;
}

static bool visit_entry(void *context, const struct cw_trace_entry *entry)
{
	struct walk *walk = context;
	struct cw_trace_reader *reader = walk->reader;
	const struct decoded *decoded = cw_table_get(&reader->decoded, key_of(entry));
	if (!decoded) {
		decoded = decode(reader, entry);
		cw_table_put(&reader->decoded, key_of(entry), decoded);
	}

	for (const struct cw_trace_frame *frame = decoded->frames; frame < decoded->frames + decoded->count; frame++) {
		walk->has_started = walk->has_started || !is_own_constructor(frame, &reader->inspector.subject);
		if (walk->has_started && !walk->visit(walk->context, frame))
			return false;
	}
	return true;
}

static const char *text_in(struct cw_trace_reader *reader, uint64_t element, const char *field)
{
	struct cw_inspector *inspector = &reader->inspector;
	struct cw_arena *arena = reader->keeps_all_text ? reader->arena : &reader->scratch;
	uint64_t string = cw_inspect(inspector, element, field);
	return string ? cw_string_copy(inspector->model, string, arena, &inspector->fault) : NULL;
}

static void each_filled(struct walk *walk, const struct cw_object *elements)
{
	enum { NATIVE_LINE = -2 };
	struct cw_inspector *inspector = &walk->reader->inspector;
	uint64_t count = cw_checked_count(cw_inspect_length(inspector, elements), CW_LIMIT_FRAMES, elements->addr,
					  &inspector->fault);

	for (uint64_t i = 0; i < count; i++) {
		uint64_t element = cw_inspect_element(inspector, elements, i);
		struct cw_trace_frame frame = {
			.class_name = text_in(walk->reader, element, "declaringClass"),
			.method_name = text_in(walk->reader, element, "methodName"),
			.file = text_in(walk->reader, element, "fileName"),
			.line = (int)cw_inspect(inspector, element, "lineNumber"),
		};
		frame.is_native = frame.line == NATIVE_LINE;
		if (cw_failed(&inspector->fault) || !walk->visit(walk->context, &frame))
			return;
	}
}

/* `stackTrace` is null, or HotSpot's mark, until the program asks for the trace or sets another. */
void cw_trace_reader_each(struct cw_trace_reader *reader, cw_frame_visit *visit, void *context)
{
	struct cw_inspector *inspector = &reader->inspector;
	struct walk walk = {reader, visit, context};
	uint64_t filled = cw_inspect(inspector, inspector->subject.addr, "stackTrace");
	if (!filled || filled == cw_inspect_static(inspector, inspector->subject_as, "UNASSIGNED_STACK")) {
		reader->lacks_record = !cw_backtrace_each(inspector, inspector->subject.addr, visit_entry, &walk);
		reader->lacks_methods = reader->lacks_methods || reader->lacks_record;
		return;
	}

	struct cw_object elements = cw_inspect_object(inspector, filled);
	each_filled(&walk, &elements);
}

/* The stack traces and the roots of an HPROF file. */
#include "analyses/hprof/export.h"
#include "base/scope.h"

static uint32_t thread_serial(const struct cw_threads *threads, const struct cw_thread *thread)
{
	return thread - threads->list.items + 1;
}

static uint32_t trace_serial(uint32_t thread)
{
	return CW_EMPTY_TRACE + thread;
}

static uint64_t frame_id(uint32_t thread, uint32_t depth)
{
	return (uint64_t)thread << 32 | depth;
}

/* DumperSupport::dump_stack_frame. */
static void write_frame(struct cw_output *out, const struct cw_frame *frame, uint64_t id)
{
	enum { NATIVE_LINE = -3 };
	uint64_t name = cw_string_id(out, frame->method.name);
	uint64_t signature = cw_string_id(out, frame->method.signature);
	uint64_t file = cw_string_id(out, cw_or_empty(frame->file));

	cw_start_record(out, CW_RECORD_FRAME, 4 * CW_ID_SIZE + 2 * 4);
	cw_put(out, id, CW_ID_SIZE);
	cw_put(out, name, CW_ID_SIZE);
	cw_put(out, signature, CW_ID_SIZE);
	cw_put(out, file, CW_ID_SIZE);
	cw_put(out, cw_class_serial(frame->method.class), 4);
	cw_put(out, frame->kind == CW_FRAME_NATIVE_METHOD ? NATIVE_LINE : frame->line, 4);
}

/* VM_HeapDumper::dump_stack_traces. Thread 0, with no frames, gives the empty trace. */
static void write_trace(struct cw_output *out, uint32_t thread, uint32_t frame_count)
{
	cw_start_record(out, CW_RECORD_TRACE, 3 * 4 + frame_count * CW_ID_SIZE);
	cw_put(out, trace_serial(thread), 4);
	cw_put(out, thread, 4);
	cw_put(out, frame_count, 4);
	for (uint32_t depth = 0; depth < frame_count; depth++)
		cw_put(out, frame_id(thread, depth), CW_ID_SIZE);
}

static void write_stack(struct cw_export *export, const struct cw_thread *thread, uint32_t serial)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(export->model, thread, false, &stack);

	uint32_t depth = 0;
	CW_EACH (frame, &stack.frames)
		if (cw_frame_is_java(frame))
			write_frame(&export->out, frame, frame_id(serial, depth++));
	write_trace(&export->out, serial, depth);
	cw_table_put(&export->thread_serials, thread->addr, (void *)(uintptr_t)serial);
}

void cw_export_traces(struct cw_export *export, const struct cw_threads *threads)
{
	write_trace(&export->out, 0, 0);
	CW_EACH (thread, &threads->list)
		if (thread->object)
			write_stack(export, thread, thread_serial(threads, thread));
}

enum { LARGEST_ROOT = CW_ENTRY_HEAD_SIZE + 8 };

/* VM_HeapDumper::do_threads. */
static void write_thread(struct cw_export *export, const struct cw_thread *thread, uint32_t serial)
{
	cw_start_entry(&export->out, CW_ENTRY_THREAD, thread->object, LARGEST_ROOT);
	cw_put(&export->out, serial, 4);
	cw_put(&export->out, trace_serial(serial), 4);
	export->totals->threads++;
}

/* An entry that names a thread or a class is of use only if the file has that. */
static enum cw_hprof_entry entry_for(const struct cw_root *root, bool has_thread, bool has_class)
{
	switch (root->kind) {
	case CW_ROOT_STACK:
		return has_thread ? CW_ENTRY_JAVA_FRAME : CW_ENTRY_OTHER_ROOT;
	case CW_ROOT_JNI_LOCAL:
		return has_thread ? CW_ENTRY_JNI_LOCAL : CW_ENTRY_OTHER_ROOT;
	case CW_ROOT_CLASS:
		return has_class ? CW_ENTRY_STICKY_CLASS : CW_ENTRY_OTHER_ROOT;
	case CW_ROOT_JNI_GLOBAL:
		return CW_ENTRY_JNI_GLOBAL;
	case CW_ROOT_MONITOR:
		return CW_ENTRY_MONITOR;
	default:
		return CW_ENTRY_OTHER_ROOT;
	}
}

/* JNIGlobalsDumper::do_oop, JNILocalsDumper::do_oop and VM_HeapDumper::do_thread. */
static void write_root(struct cw_export *export, const struct cw_root *root)
{
	const struct cw_class *class = cw_class_mirrored_by(export->model, root->target);
	bool has_class = class && export->plans[class->index].is_written;
	bool is_filler_class = class && !has_class && class->element;
	if (is_filler_class || !cw_exported_reference(export, root->target))
		return;

	struct cw_output *out = &export->out;
	uint32_t thread = (uintptr_t)cw_table_get(&export->thread_serials, root->thread);
	enum cw_hprof_entry tag = entry_for(root, thread, has_class);
	cw_start_entry(out, tag, root->target, LARGEST_ROOT);
	if (tag == CW_ENTRY_JNI_GLOBAL)
		cw_put(out, export->redaction ? 0 : root->slot, CW_ID_SIZE);
	if (tag == CW_ENTRY_JAVA_FRAME || tag == CW_ENTRY_JNI_LOCAL) {
		const uint32_t no_frame = UINT32_MAX;
		cw_put(out, thread, 4);
		cw_put(out, tag == CW_ENTRY_JAVA_FRAME ? root->depth : no_frame, 4);
	}
	export->totals->roots++;
}

void cw_export_roots(struct cw_export *export, const struct cw_threads *threads)
{
	CW_EACH (thread, &threads->list)
		if (thread->object)
			write_thread(export, thread, thread_serial(threads, thread));

	/* The format has no weak roots. */
	CW_EACH (root, &export->edges->roots)
		if (root->strength == CW_STRONG)
			write_root(export, root);
}

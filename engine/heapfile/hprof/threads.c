/* Threads, their stack traces, and what their frames hold. The rest of a thread's state is in its Java object. */
#include <inttypes.h>

#include "base/limits.h"
#include "heapfile/hprof/parts.h"
#include "model/inspector.h"

enum { COMPILED_LINE = -2, NATIVE_LINE = -3 };

static const char virtual_class[] = "java.lang.VirtualThread";

static void find_trace(const struct cw_hprof_contents *contents, uint32_t serial, struct cw_hprof_thread *thread)
{
	uint64_t body = (uintptr_t)cw_table_get(&contents->traces, cw_hprof_key(serial));
	if (!body)
		return;

	struct cw_hprof_cursor cursor = cw_hprof_cursor_at(&contents->bytes, body - 4);
	uint64_t length = cw_hprof_take(&cursor, 4), end = body + length;
	cw_hprof_skip(&cursor, 8); /* its own serial number, and its thread's */
	uint64_t count = cw_hprof_take(&cursor, 4);
	if (count > CW_LIMIT_FRAMES || cursor.at + count * contents->bytes.id_size != end)
		return;

	thread->frames_at = cursor.at;
	thread->frame_count = count;
	thread->has_trace = true;
}

static int by_frame(const void *left, const void *right)
{
	const struct cw_hprof_local *a = left, *b = right;
	return a->frame != b->frame ? CW_ORDER(a->frame, b->frame) : CW_ORDER(a->at, b->at);
}

void cw_hprof_find_threads(struct cw_hprof_contents *contents)
{
	struct cw_table seen = {0};
	bool lacks_memory = false;
	CW_EACH (at, &contents->survey.notable) {
		struct cw_hprof_cursor cursor = cw_hprof_cursor_at(&contents->bytes, *at);
		uint8_t tag = cw_hprof_take(&cursor, 1);
		uint64_t object = cw_hprof_take_id(&cursor);
		if (tag == CW_HPROF_JAVA_FRAME)
			lacks_memory |= !CW_TRY_PUSH(&contents->locals,
						     (struct cw_hprof_local){cw_hprof_take(&cursor, 8), *at});

		/* One that is still attaching through JNI has no object, and goes by its entry. */
		struct cw_hprof_thread thread = {.addr = object ? object : CW_FILE_BASE + *at, .object = object};
		if (tag != CW_HPROF_THREAD || !cw_table_visit(&seen, thread.addr))
			continue;
		thread.serial = cw_hprof_take(&cursor, 4);
		find_trace(contents, cw_hprof_take(&cursor, 4), &thread);
		lacks_memory |= !CW_TRY_PUSH(&contents->threads, thread);
	}
	cw_table_deinit(&seen);
	if (lacks_memory)
		cw_hprof_note_no_memory(contents);

	cw_sort(contents->locals.items, contents->locals.count, sizeof *contents->locals.items, by_frame);
	CW_EACH (thread, &contents->threads) {
		contents->has_frames = contents->has_frames || thread->frame_count;
		cw_table_put(&contents->thread_by_addr, thread->addr, thread);
		cw_table_put(&contents->thread_by_serial, cw_hprof_key(thread->serial), thread);
	}
}

/* It was an array of characters until JDK 8. */
static const char *name_of(struct cw_model *model, uint64_t object, struct cw_arena *arena, struct cw_fault *fault)
{
	struct cw_object name;
	if (!cw_object_at(model, cw_inherited_get(model, object, "java.lang.Thread", "name", fault), &name, fault))
		return NULL;
	if (name.class->element != 'C')
		return cw_string_copy(model, name.addr, arena, fault);

	struct cw_text text = {0};
	uint64_t length = cw_length_of(model, &name, fault);
	for (uint64_t i = 0; i < CW_MIN(length, CW_LIMIT_NAME_BYTES); i++)
		cw_text_add_character(&text, cw_array_get(model, name.addr, i, fault));
	const char *copy = cw_arena_copy(arena, cw_text_string(&text));
	cw_text_deinit(&text);
	return copy;
}

static struct cw_thread platform_thread(struct cw_model *model, const struct cw_hprof_thread *own,
					struct cw_arena *arena)
{
	struct cw_thread thread = {.addr = own->addr, .object = own->object};
	if (!own->object)
		return thread;
	thread.name = name_of(model, own->object, arena, &thread.fault);

	/* From JDK 19 these lie in an object of their own. Android and OpenJ9 keep the state outside the heap. */
	uint64_t holder = cw_inherited_get(model, own->object, "java.lang.Thread", "holder", CW_IGNORE_FAULT);
	holder = cw_object_is(model, holder, "java.lang.Thread$FieldHolder") ? holder : own->object;
	thread.is_daemon = cw_inherited_get(model, holder, "java.lang.Thread", "daemon|isDaemon", CW_IGNORE_FAULT);
	uint32_t status = cw_inherited_get(model, holder, "java.lang.Thread", "threadStatus", CW_IGNORE_FAULT);
	if (status)
		cw_thread_set_state(&thread, status);
	return thread;
}

/* `carriers` gives 1 more than a thread's index. */
static void add_virtual(struct cw_model *model, struct cw_threads *threads, uint64_t object,
			const struct cw_table *carriers)
{
	uint64_t carrier = cw_object_get(model, object, "carrierThread", CW_IGNORE_FAULT);
	size_t place = (uintptr_t)cw_table_get(carriers, carrier);
	cw_threads_add_virtual(model, threads, object, place ? &threads->list.items[place - 1] : NULL);
}

void cw_hprof_load_threads(struct cw_model *model, struct cw_threads *threads)
{
	const struct cw_hprof_contents *contents = cw_hprof_contents(model, NULL, NULL);
	struct cw_table carriers = {0};
	CW_EACH (own, &contents->threads) {
		if (cw_object_is(model, own->object, virtual_class))
			continue;
		CW_PUSH(&threads->list, platform_thread(model, own, &threads->arena));
		cw_table_put(&carriers, own->addr, (void *)(uintptr_t)threads->list.count);
	}

	CW_EACH (own, &contents->threads)
		if (cw_object_is(model, own->object, virtual_class))
			add_virtual(model, threads, own->object, &carriers);
	cw_table_deinit(&carriers);

	cw_hprof_note_losses(contents, "thread list", &threads->damage);
}

/* HotSpot lists virtual threads from JDK 22 (ThreadDumper). A vendor may backport that, so the file must tell. */
bool cw_hprof_can_miss_threads(struct cw_model *model)
{
	const struct cw_hprof_contents *contents = cw_hprof_contents(model, NULL, NULL);
	const struct cw_class *class = cw_class_named(model, virtual_class);
	if (!class || !contents->by_class[class->index].count)
		return false;

	CW_EACH (thread, &cw_threads(model)->list)
		if (thread->is_virtual)
			return false;
	return true;
}

bool cw_hprof_load_unlisted(struct cw_model *model, struct cw_threads *threads, struct cw_job *job,
			    struct cw_error *error)
{
	const struct cw_class *class = cw_class_named(model, virtual_class);
	const struct cw_inventory *inventory = cw_inventory(model, job, error);
	struct cw_instances *instances = inventory ? cw_instances_create(inventory, &class, 1, job, error) : NULL;
	if (!instances)
		return false;

	/* The frames of one that is mounted are in its carrier's trace, so none is paired with it. */
	for (uint64_t i = 0; i < cw_instances_count(instances); i++)
		cw_threads_add_virtual(model, threads, cw_instances_get(instances, i).addr, NULL);
	cw_instances_destroy(instances);
	return true;
}

static struct cw_frame read_frame(struct cw_model *model, const struct cw_hprof_contents *contents, uint64_t id_at,
				  struct cw_arena *arena)
{
	struct cw_hprof_cursor cursor = cw_hprof_cursor_at(&contents->bytes, id_at);
	uint64_t body = (uintptr_t)cw_table_get(&contents->frames, cw_hprof_key(cw_hprof_take_id(&cursor)));
	struct cw_frame frame = {.kind = CW_FRAME_BROKEN, .line = -1, .bytecode_index = -1};

	cursor = cw_hprof_cursor_at(&contents->bytes, body + contents->bytes.id_size);
	const char *name = cw_hprof_string(contents, cw_hprof_take_id(&cursor), arena);
	const char *signature = cw_hprof_string(contents, cw_hprof_take_id(&cursor), arena);
	const char *file = cw_hprof_string(contents, cw_hprof_take_id(&cursor), arena);
	const struct cw_hprof_class *class =
		cw_table_get(&contents->class_by_serial, cw_hprof_key(cw_hprof_take(&cursor, 4)));
	int32_t line = (int32_t)cw_hprof_take(&cursor, 4);
	if (!body || !name || !class) {
		cw_fail(&frame.fault, CW_FAULT_CORRUPT, CW_FILE_BASE + id_at,
			"a frame whose method is not in the file");
		return frame;
	}

	frame.kind = line == NATIVE_LINE ? CW_FRAME_NATIVE_METHOD : CW_FRAME_INTERPRETED;
	frame.is_compiled = line == COMPILED_LINE;
	frame.line = line > 0 ? line : -1;
	frame.file = file && *file ? file : NULL;
	frame.low = CW_FILE_BASE + body - CW_HPROF_RECORD_HEADER;
	frame.high = CW_FILE_BASE + cursor.at;
	frame.method = (struct cw_method){.addr = frame.low,
					  .class = cw_classes(model)->list[cw_hprof_class_index(contents, class)],
					  .name = name,
					  .signature = cw_or_empty(signature),
					  .modifiers = line == NATIVE_LINE ? CW_NATIVE : 0};
	return frame;
}

/* The file tells neither which variable holds an object, nor any primitive. */
static void add_locals(const struct cw_hprof_contents *contents, uint64_t frame, struct cw_stack *stack)
{
	const struct cw_hprof_local *locals = contents->locals.items;
	size_t first = frame ? CW_FIRST_ABOVE(locals, contents->locals.count, frame, frame - 1) : 0;
	for (size_t i = first; i < contents->locals.count && locals[i].frame == frame; i++) {
		struct cw_hprof_cursor cursor = cw_hprof_cursor_at(&contents->bytes, locals[i].at + 1);
		struct cw_frame_slot slot = {.addr = CW_FILE_BASE + cursor.at,
					     .size = contents->bytes.id_size,
					     .kind = CW_FRAME_OTHER,
					     .holds = CW_VALUE_REFERENCE,
					     .name = cw_arena_format(&stack->arena, "reference %zu", i - first)};
		slot.value = cw_hprof_take_id(&cursor);
		CW_PUSH(&stack->slots, slot);
	}
}

void cw_hprof_read_stack(struct cw_model *model, const struct cw_thread *thread, struct cw_stack *stack)
{
	const struct cw_hprof_contents *contents = cw_hprof_contents(model, NULL, NULL);
	const struct cw_hprof_thread *own = cw_table_get(&contents->thread_by_addr, thread->addr);
	if (!own || !own->has_trace) {
		const char *what = own ? "the file has no trace for this thread"
				       : "the file's writer left out the frames of virtual threads";
		cw_damage_note(&stack->damage, "stack", &(struct cw_fault){CW_FAULT_UNSUPPORTED, thread->addr, what});
		return;
	}

	/* jhsdb and JDK 5 give every thread the same empty trace. The roots tell the graph of that. */
	if (!contents->has_frames && !stack->may_walk_heap)
		cw_damage_note(
			&stack->damage, "stack",
			&(struct cw_fault){CW_FAULT_UNSUPPORTED, 0, "the file's writer gave its threads no frames"});

	for (uint64_t depth = 0; depth < own->frame_count; depth++) {
		struct cw_frame frame =
			read_frame(model, contents, own->frames_at + depth * contents->bytes.id_size, &stack->arena);
		frame.first_slot = stack->slots.count;
		if (stack->wants_slots)
			add_locals(contents, (uint64_t)own->serial << 32 | depth, stack);
		frame.slot_count = stack->slots.count - frame.first_slot;

		cw_damage_note(&stack->damage, "stack", &frame.fault);
		CW_PUSH(&stack->frames, frame);
	}
}

/* HotSpot puts a frame of OutOfMemoryError's constructor on top of the thread that ran out (dump_stack_traces). */
static bool is_out_of_memory(struct cw_model *model, const struct cw_hprof_contents *contents,
			     const struct cw_hprof_thread *thread, struct cw_arena *arena)
{
	if (!thread->frame_count)
		return false;
	struct cw_method top = read_frame(model, contents, thread->frames_at, arena).method;
	return top.class && strcmp(top.class->name, "java.lang.OutOfMemoryError") == 0 &&
	       strcmp(top.name, "<init>") == 0;
}

void cw_hprof_find_cause(struct cw_model *model, struct cw_cause *cause)
{
	const struct cw_hprof_contents *contents = cw_hprof_contents(model, NULL, NULL);
	struct cw_arena arena = {0};
	CW_EACH (thread, &contents->threads)
		if (!cause->thread && is_out_of_memory(model, contents, thread, &arena))
			cause->thread = thread->addr;
	cw_arena_deinit(&arena);

	/* Only the VM itself marks that thread, and not a program that writes the file from a core. */
	bool would_be_marked = contents->has_frames && contents->locals.count && !contents->records_true_sizes;
	if (cause->thread) {
		cause->reason = CW_REASON_OUT_OF_MEMORY;
		cw_facts_add(&cause->evidence, "throwing", NULL, "the thread was throwing java.lang.OutOfMemoryError");
	} else if (would_be_marked && !contents->damage.count) {
		cause->reason = CW_REASON_REQUESTED;
		cause->is_guess = true;
		cw_facts_add(&cause->evidence, "throwing", NULL, "no thread was throwing java.lang.OutOfMemoryError");
	}
}

#include "analyses/hprof/hprof.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <time.h>

#include "base/bytes.h"

enum { STRING = 1, LOAD_CLASS = 2, FRAME = 4, TRACE = 5, SEGMENT = 0x1c, HEAP_END = 0x2c };
enum { JNI_GLOBAL = 1, JNI_LOCAL, JAVA_FRAME, STICKY_CLASS = 5, MONITOR = 7, THREAD = 8, OTHER_ROOT = 0xff };
enum { CLASS = 0x20, INSTANCE, OBJECT_ARRAY, PRIMITIVE_ARRAY };
enum { ID = 8, RECORD_HEADER = 9, EMPTY_TRACE = 1, BUFFER = 1 << 20 };

/* A reference that a class holds by no static of its own. */
struct extra {
	uint64_t target;
	const char *name;
};

/* An instance's fields in the file's order: its own class's, and then each superclass's. */
struct record_plan {
	const struct cw_java_field **fields;
	size_t count, own_count, size;
	CW_VECTOR(struct extra) extras;
};

struct writer {
	struct cw_model *model;
	const struct cw_edges *edges;
	struct cw_hprof_totals *totals;
	FILE *stream;
	uint8_t *buffer;
	size_t used;
	bool in_segment; /* the buffer holds records that will go out as one segment */
	struct cw_name_table strings;
	struct cw_table thread_serials, loaders_seen;
	struct record_plan *plans;
	struct cw_read_hint hint;
	uint64_t *values; /* with room for the fields of any class */
	struct cw_fault fault;
	struct cw_arena arena;
};

static void flush(struct writer *writer)
{
	uint8_t header[RECORD_HEADER] = {SEGMENT};
	memcpy(header + 5, &(uint32_t){htobe32(writer->used)}, 4);
	if (writer->in_segment && writer->used)
		writer->totals->bytes += fwrite(header, 1, sizeof header, writer->stream);
	writer->totals->bytes += fwrite(writer->buffer, 1, writer->used, writer->stream);
	writer->used = 0;
}

static inline void put(struct writer *writer, uint64_t value, unsigned size)
{
	if (CW_RARELY(writer->used > BUFFER))
		flush(writer);
	memcpy(writer->buffer + writer->used, &(uint64_t){htobe64(value << (64 - 8 * size))}, 8);
	writer->used += size;
}

static void start_record(struct writer *writer, unsigned tag, uint64_t size)
{
	put(writer, tag, 1);
	put(writer, size, 8);
}

/* Makes room for a heap record. One too large for the buffer gets a segment to itself. */
static inline void start_entry(struct writer *writer, unsigned tag, uint64_t id, uint64_t most)
{
	if (CW_RARELY(!writer->in_segment || writer->used + most > BUFFER)) {
		flush(writer);
		writer->in_segment = most <= BUFFER;
		if (!writer->in_segment)
			start_record(writer, SEGMENT, most);
	}
	put(writer, tag, 1);
	put(writer, id, ID);
}

/* Writes the string the first time, so every one must be asked for before the heap starts. */
static uint64_t string_id(struct writer *writer, const char *text)
{
	uintptr_t id = (uintptr_t)cw_name_table_get(&writer->strings, text);
	if (id)
		return id;
	id = writer->strings.count + 1;
	cw_name_table_put(&writer->strings, cw_arena_copy(&writer->arena, text), (void *)id);
	start_record(writer, STRING, ID + strlen(text));
	put(writer, id, ID);
	while (*text)
		put(writer, (uint8_t)*text++, 1);
	return id;
}

static unsigned type_code(char descriptor)
{
	static const char letters[] = "ZCFDBSIJ";
	const char *letter = descriptor ? strchr(letters, descriptor) : NULL;
	return letter ? 4 + letter - letters : 2;
}

static unsigned size_in_file(char descriptor)
{
	return type_code(descriptor) == 2 ? ID : cw_primitive_size(descriptor);
}

static uint64_t class_id(const struct cw_class *class)
{
	return !class ? 0 : class->class_object ? class->class_object : class->addr;
}

static void add_internal_name(const struct cw_class *class, bool is_element, struct cw_text *text)
{
	if (class->element) {
		cw_text_add(text, "[");
		if (class->element == 'L' && class->component)
			add_internal_name(class->component, true, text);
		else
			cw_text_add_bytes(text, &class->element, 1);
		return;
	}
	cw_text_add(text, is_element ? "L" : "");
	for (const char *at = class->name; *at; at++)
		cw_text_add_repeated(text, *at == '.' ? '/' : *at == '/' ? '+' : *at, 1);
	cw_text_add(text, is_element ? ";" : "");
}

static bool is_written(const struct cw_class *class)
{
	return !(class->flags & CW_CLASS_PRIMITIVE) && !(class->flags & CW_CLASS_FILLER && class->element);
}

struct gatherer {
	struct writer *writer;
	const struct cw_class *class;
};

static void add_extra(void *context, const struct cw_edge *edge)
{
	const struct cw_class *class = ((struct gatherer *)context)->class;
	struct writer *writer = ((struct gatherer *)context)->writer;
	if ((edge->field && edge->field->modifiers & CW_STATIC) || edge->target == class_id(class->super) ||
	    edge->target == class->loader->object)
		return;
	const char *name =
		edge->field ? cw_arena_format(&writer->arena, "<%s>", edge->field->name) : cw_via_name(edge->via);
	string_id(writer, name);
	CW_PUSH(&writer->plans[class->index].extras, (struct extra){edge->target, name});
}

/*
 * The format has no place for the fields of a class's object, nor for what the VM holds for a class or a loader. They
 * go out as extra statics, a loader's with the first class that lives as long as it does.
 */
static void gather_extras(struct writer *writer, const struct cw_class *class)
{
	struct gatherer gatherer = {writer, class};
	struct cw_edge_reader reader = {writer->edges};
	struct cw_object object;
	if (cw_object_at(writer->model, class->class_object, &object, CW_IGNORE_FAULT))
		cw_edges_of(&reader, &object, add_extra, &gatherer);
	cw_fail_like(&writer->fault, &reader.fault);
	const cw_edge_list *held = cw_table_get(&writer->edges->held, class->loader->object);
	if (!held || class->flags & (CW_CLASS_ANONYMOUS | CW_CLASS_OBSOLETE) ||
	    !cw_table_visit(&writer->loaders_seen, class->loader->object))
		return;
	CW_EACH (edge, held) {
		/* Readers link a loader to its classes by themselves. */
		const struct cw_class *defined = cw_class_mirrored_by(writer->model, edge->target);
		if (!defined || defined->loader != class->loader || !is_written(defined))
			add_extra(&gatherer, edge);
	}
}

static void announce_class(struct writer *writer, const struct cw_class *class)
{
	const struct cw_layout *layout = cw_class_layout(writer->model, class);
	struct record_plan *plan = &writer->plans[class->index];
	plan->fields = cw_arena_alloc(&writer->arena, layout->field_count, sizeof *plan->fields);
	for (const struct cw_class *owner = class; owner && !class->element; owner = owner->super) {
		for (const struct cw_java_field *field = layout->fields; field < layout->fields + layout->field_count;
		     field++) {
			if (field->declared_in != owner || field->flags & (CW_FIELD_HEADER | CW_FIELD_UNTRACED) ||
			    (field->flags & CW_FIELD_HIDDEN && !cw_is_reference(field->signature[0])))
				continue;
			string_id(writer, field->name);
			plan->fields[plan->count++] = field;
			plan->own_count += owner == class;
			plan->size += size_in_file(field->signature[0]);
		}
	}
	for (size_t i = 0; i < layout->static_count; i++)
		string_id(writer, layout->statics[i].name);
	gather_extras(writer, class);
	struct cw_text name = {0};
	add_internal_name(class, false, &name);
	uint64_t name_id = string_id(writer, name.bytes);
	cw_text_deinit(&name);
	start_record(writer, LOAD_CLASS, 8 + 2 * ID);
	put(writer, class->index + 1, 4);
	put(writer, class_id(class), ID);
	put(writer, EMPTY_TRACE, 4);
	put(writer, name_id, ID);
}

static void write_class(struct writer *writer, const struct cw_class *class)
{
	enum { MOST_MEMBERS = 20000 };
	const struct cw_layout *layout = cw_class_layout(writer->model, class);
	const struct record_plan *plan = &writer->plans[class->index];
	size_t statics = CW_MIN(layout->static_count, MOST_MEMBERS), own = CW_MIN(plan->own_count, MOST_MEMBERS),
	       extras = CW_MIN(plan->extras.count, MOST_MEMBERS);
	if (statics + own + extras < layout->static_count + plan->own_count + plan->extras.count)
		cw_fail(&writer->fault, CW_FAULT_UNSUPPORTED, class->addr,
			"a class with more members than HPROF takes");
	start_entry(writer, CLASS, class_id(class), 80 + (statics + extras + own) * (2 * ID + 1));
	put(writer, EMPTY_TRACE, 4);
	put(writer, class_id(class->super), ID);
	put(writer, class->loader->object, ID);
	for (int unused = 0; unused < 4; unused++)
		put(writer, 0, ID);
	put(writer, class->instance_size, 4);
	put(writer, statics + extras, 4);
	for (const struct cw_java_field *field = layout->statics; field < layout->statics + statics; field++) {
		put(writer, string_id(writer, field->name), ID);
		put(writer, type_code(field->signature[0]), 1);
		put(writer, field->offset ? cw_field_value(writer->model, 0, field, &writer->fault) : 0,
		    size_in_file(field->signature[0]));
	}
	for (size_t i = 0; i < extras; i++) {
		const struct extra *extra = &plan->extras.items[i];
		put(writer, string_id(writer, extra->name), ID);
		put(writer, type_code('L'), 1);
		put(writer, extra->target, ID);
	}
	put(writer, own, 2);
	for (size_t i = 0; i < own; i++) {
		put(writer, string_id(writer, plan->fields[i]->name), ID);
		put(writer, type_code(plan->fields[i]->signature[0]), 1);
	}
	writer->totals->classes++;
}

static void write_trace(struct writer *writer, const struct cw_thread *thread, uint64_t serial)
{
	enum { NATIVE_LINE = -3 };
	struct cw_stack stack = {0};
	uint64_t count = 0;
	cw_thread_stack(writer->model, thread, false, &stack);
	CW_EACH (frame, &stack.frames) {
		if (!cw_frame_is_java(frame))
			continue;
		uint64_t ids[] = {serial << 32 | count++, string_id(writer, frame->method.name),
				  string_id(writer, frame->method.signature),
				  string_id(writer, cw_or_empty(frame->file))};
		start_record(writer, FRAME, 4 * ID + 8);
		for (size_t i = 0; i < CW_COUNT(ids); i++)
			put(writer, ids[i], ID);
		put(writer, frame->method.class->index + 1, 4);
		put(writer, frame->kind == CW_FRAME_NATIVE_METHOD ? NATIVE_LINE : frame->line, 4);
	}
	start_record(writer, TRACE, 12 + count * ID);
	put(writer, EMPTY_TRACE + serial, 4);
	put(writer, serial, 4);
	put(writer, count, 4);
	for (uint64_t i = 0; i < count; i++)
		put(writer, serial << 32 | i, ID);
	cw_table_put(&writer->thread_serials, thread->addr, (void *)(uintptr_t)serial);
	cw_stack_deinit(&stack);
}

static void write_roots(struct writer *writer, const struct cw_threads *threads)
{
	CW_EACH (thread, &threads->list) {
		if (!thread->object)
			continue;
		start_entry(writer, THREAD, thread->object, 2 * ID + 1);
		put(writer, thread - threads->list.items + 1, 4);
		put(writer, thread - threads->list.items + 1 + EMPTY_TRACE, 4);
		writer->totals->threads++;
	}
	CW_EACH (root, &writer->edges->roots) {
		uint64_t serial = (uintptr_t)cw_table_get(&writer->thread_serials, root->thread);
		const struct cw_class *class = cw_class_mirrored_by(writer->model, root->target);
		if (root->strength != CW_STRONG || (class && !is_written(class) && class->element))
			continue;
		unsigned tag = serial && root->kind == CW_ROOT_STACK			   ? JAVA_FRAME
			       : serial && root->kind == CW_ROOT_JNI_LOCAL		   ? JNI_LOCAL
			       : root->kind == CW_ROOT_JNI_GLOBAL			   ? JNI_GLOBAL
			       : root->kind == CW_ROOT_CLASS && class && is_written(class) ? STICKY_CLASS
			       : root->kind == CW_ROOT_MONITOR				   ? MONITOR
											   : OTHER_ROOT;
		start_entry(writer, tag, root->target, 2 * ID + 1);
		if (tag == JNI_GLOBAL)
			put(writer, root->slot, ID);
		if (tag == JAVA_FRAME || tag == JNI_LOCAL)
			put(writer, serial << 32 | (tag == JAVA_FRAME ? root->depth : UINT32_MAX), 8);
		writer->totals->roots++;
	}
}

/* What cannot be read is written as zero, since the record's length is out already. */
static void put_elements(struct writer *writer, const struct cw_object *array, uint64_t length)
{
	uint64_t elements[CW_ELEMENTS_AT_ONCE];
	unsigned size = size_in_file(array->class->element);

	for (uint64_t first = 0; first < length;) {
		size_t wanted = CW_MIN(length - first, sizeof elements / size);
		size_t read =
			cw_read_elements(writer->model, &writer->hint, array, first, wanted, elements, &writer->fault);
		memset((uint8_t *)elements + read * size, 0, (wanted - read) * size);
		for (size_t i = 0; i < wanted; i++)
			put(writer, cw_load((uint8_t *)elements + i * size, size, false), size);
		first += wanted;
	}
}

static void write_array(struct writer *writer, const struct cw_object *object)
{
	enum { ARRAY_HEADER = 1 + ID + 8 };
	char element = object->class->element;
	unsigned size = size_in_file(element), tail = element == 'L' ? ID : 1;
	uint64_t length = cw_length_of(writer->model, object, &writer->fault);
	if (length > (UINT32_MAX - ARRAY_HEADER - ID) / size) {
		length = (UINT32_MAX - ARRAY_HEADER - ID) / size;
		cw_fail(&writer->fault, CW_FAULT_UNSUPPORTED, object->addr,
			"an array of over 4G, which HPROF cuts short");
	}
	start_entry(writer, element == 'L' ? OBJECT_ARRAY : PRIMITIVE_ARRAY, object->addr,
		    ARRAY_HEADER + tail + length * size);
	put(writer, (uint64_t)EMPTY_TRACE << 32 | length, 8);
	put(writer, element == 'L' ? class_id(object->class) : type_code(element), tail);
	put_elements(writer, object, length);
}

static void write_objects(void *context, const struct cw_object *objects, size_t count)
{
	struct writer *writer = context;
	for (const struct cw_object *object = objects; object < objects + count; object++) {
		const struct record_plan *plan = &writer->plans[object->class->index];
		const struct cw_class *mirrored = writer->edges->plans[object->class->index].is_class_or_loader
							  ? cw_class_mirrored_by(writer->model, object->addr)
							  : NULL;
		if (!is_written(object->class) ||
		    (mirrored && is_written(mirrored) && mirrored->class_object == object->addr))
			continue;
		writer->totals->objects++;
		if (object->class->element) {
			write_array(writer, object);
			continue;
		}
		start_entry(writer, INSTANCE, object->addr, 1 + 2 * ID + 8 + plan->size);
		put(writer, EMPTY_TRACE, 4);
		put(writer, class_id(object->class), ID);
		put(writer, plan->size, 4);
		cw_read_fields(writer->model, &writer->hint, object->addr, plan->fields, plan->count, writer->values,
			       &writer->fault);
		for (size_t i = 0; i < plan->count; i++)
			put(writer, writer->values[i], size_in_file(plan->fields[i]->signature[0]));
	}
	if (cw_damage_note(&writer->totals->wholeness.damage, "written as zero", &writer->fault))
		writer->fault = (struct cw_fault){0};
}

static void write_front(struct writer *writer, const struct cw_threads *threads)
{
	static const char magic[] = "JAVA PROFILE 1.0.2";
	const struct cw_classes *classes = cw_classes(writer->model);
	for (size_t i = 0; i < sizeof magic; i++)
		put(writer, (uint8_t)magic[i], 1);
	put(writer, ID, 4);
	put(writer, (uint64_t)time(NULL) * 1000, 8);
	for (size_t i = 0; i < classes->count; i++)
		if (is_written(classes->list[i]))
			announce_class(writer, classes->list[i]);
	start_record(writer, TRACE, 12);
	put(writer, EMPTY_TRACE, 4);
	put(writer, 0, 8);
	CW_EACH (thread, &threads->list)
		if (thread->object)
			write_trace(writer, thread, thread - threads->list.items + 1);
	for (size_t i = 0; i < classes->count; i++)
		if (is_written(classes->list[i]))
			write_class(writer, classes->list[i]);
	write_roots(writer, threads);
}

bool cw_hprof_write(struct cw_model *model, FILE *stream, struct cw_hprof_totals *totals, struct cw_job *job,
		    struct cw_error *error)
{
	const struct cw_inventory *inventory = cw_inventory(model, job, error);
	struct writer writer = {model, inventory ? cw_edges(model, job, error) : NULL, totals, stream};
	if (!writer.edges)
		return false;
	writer.buffer = cw_alloc(BUFFER + 2 * ID, 1);
	writer.plans = cw_alloc(cw_classes(model)->count, sizeof *writer.plans);
	cw_wholeness_init(&totals->wholeness, inventory, writer.edges);
	write_front(&writer, cw_all_threads(model, NULL, NULL));
	size_t most_fields = 0;
	for (size_t i = 0; i < cw_classes(model)->count; i++)
		most_fields = CW_MAX(most_fields, writer.plans[i].count);
	writer.values = cw_arena_alloc(&writer.arena, most_fields, sizeof *writer.values);
	cw_job_stage(job, "writing objects", inventory->chunks.count);
	for (size_t i = 0; i < inventory->chunks.count && !ferror(stream) && !cw_job_cancelled(job); i++) {
		cw_inventory_walk(inventory, i, write_objects, &writer);
		cw_job_advance(job, 1);
	}
	flush(&writer);
	writer.in_segment = false;
	start_record(&writer, HEAP_END, 0);
	flush(&writer);
	bool is_whole = !ferror(stream) || cw_error_set(error, CW_FAILED, "cannot write the file: %s", strerror(errno));
	free(writer.buffer);
	for (size_t i = 0; i < cw_classes(model)->count; i++)
		CW_VECTOR_DEINIT(&writer.plans[i].extras);
	free(writer.plans);
	cw_table_deinit(&writer.loaders_seen);
	cw_name_table_deinit(&writer.strings);
	cw_table_deinit(&writer.thread_serials);
	cw_arena_deinit(&writer.arena);
	return is_whole && cw_job_goes_on(job, error);
}

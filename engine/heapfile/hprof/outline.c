/* The top-level records: names, frames, and where the heap's segments lie. It hops over the segments themselves. */
#include <inttypes.h>

#include "base/limits.h"
#include "heapfile/hprof/contents.h"

enum { RECORDS_PER_LANDMARK = 1024, RECORDS_TO_RESUME = 3 };

struct record {
	uint8_t tag;
	uint64_t body, end; /* the end may lie past the file's */
};

struct loaded_class {
	uint32_t serial;
	uint64_t id, name;
};

struct outliner {
	struct cw_hprof_contents *contents;
	const struct cw_hprof_bytes *bytes;
	CW_VECTOR(struct loaded_class) loaded;
	bool is_in_heap;   /* segments have come, and their end has not */
	bool is_heap_over; /* the first heap dump has ended */
	bool is_cut;
};

static bool is_heap(uint8_t tag)
{
	return tag == CW_HPROF_SEGMENT || tag == CW_HPROF_WHOLE_HEAP;
}

static bool is_possible_length(const struct cw_hprof_bytes *bytes, uint8_t tag, uint64_t length)
{
	switch (tag) {
	case CW_HPROF_STRING:
		return length >= bytes->id_size && length <= bytes->id_size + CW_LIMIT_NAME_BYTES;
	case CW_HPROF_LOAD_CLASS:
		return length == 8 + 2 * bytes->id_size;
	case CW_HPROF_FRAME:
		return length == 8 + 4 * bytes->id_size;
	case CW_HPROF_TRACE:
		return length >= 12 && (length - 12) % bytes->id_size == 0;
	case CW_HPROF_HEAP_END:
		return length == 0;
	default:
		return cw_hprof_record_name(tag);
	}
}

static bool read_record(const struct cw_hprof_bytes *bytes, uint64_t at, struct record *record)
{
	if (at + CW_HPROF_RECORD_HEADER > bytes->size)
		return false;

	uint64_t length = cw_hprof_load(bytes->start + at + CW_HPROF_LENGTH_AT, 4);
	uint64_t body = at + CW_HPROF_RECORD_HEADER;
	*record = (struct record){.tag = bytes->start[at], .body = body, .end = body + length};
	return is_possible_length(bytes, record->tag, length);
}

/* Whether a few records follow one another from here. Only the kinds that every dump has count. */
static bool is_start_of_records(const struct cw_hprof_bytes *bytes, uint64_t at)
{
	struct record record;
	for (unsigned i = 0; i < RECORDS_TO_RESUME && at != bytes->size; i++, at = record.end) {
		if (!read_record(bytes, at, &record))
			return false;
		bool is_usual = record.tag <= CW_HPROF_TRACE || record.tag >= CW_HPROF_SEGMENT;
		if (!is_usual || record.end > bytes->size)
			return false;
	}
	return true;
}

static void note_cut(struct outliner *outliner)
{
	struct cw_fault fault = {CW_FAULT_TRUNCATED, CW_FILE_BASE + outliner->bytes->size};
	if (!outliner->is_cut)
		cw_damage_note(&outliner->contents->damage, "heap dump", &fault);
	outliner->is_cut = true;
}

/* Old VMs wrote the length of a heap last (DumperSupport::write_current_dump_record_length, until JDK 14). */
static void mend_length(const struct cw_hprof_bytes *bytes, struct record *record)
{
	const uint64_t wrap = UINT64_C(1) << 32;
	struct record next;

	/* If they were stopped before that, it is still zero. */
	bool is_followed = record->end == bytes->size || is_start_of_records(bytes, record->end);
	if (record->end == record->body && !is_followed) {
		record->end = UINT64_MAX;
		return;
	}

	/* With no segments, only its low 32 bits were written. */
	for (uint64_t end = record->end; record->tag == CW_HPROF_WHOLE_HEAP && end <= bytes->size; end += wrap) {
		if (end == bytes->size || (read_record(bytes, end, &next) && next.end <= bytes->size)) {
			record->end = end;
			return;
		}
	}
}

static void add_segment(struct outliner *outliner, const struct record *record)
{
	struct cw_hprof_contents *contents = outliner->contents;
	uint64_t size = outliner->bytes->size;
	if (outliner->is_heap_over)
		contents->later_heaps += !outliner->is_in_heap;
	else
		CW_PUSH(&contents->segments, (struct cw_hprof_segment){.start = record->body,
								       .end = CW_MIN(record->end, size),
								       .is_cut = record->end > size});

	outliner->is_in_heap = record->tag == CW_HPROF_SEGMENT;
	outliner->is_heap_over = outliner->is_heap_over || record->tag == CW_HPROF_WHOLE_HEAP;
}

static void take_record(struct outliner *outliner, const struct record *record)
{
	struct cw_hprof_contents *contents = outliner->contents;
	struct cw_hprof_cursor cursor = cw_hprof_cursor_at(outliner->bytes, record->body);
	const void *body = (const void *)(uintptr_t)record->body;

	if (record->tag == CW_HPROF_STRING) {
		cw_table_put(&contents->strings, cw_hprof_key(cw_hprof_take_id(&cursor)), body);
	} else if (record->tag == CW_HPROF_HEAP_END) {
		outliner->is_in_heap = false;
		outliner->is_heap_over = true;
	} else if (outliner->is_heap_over) {
		/* A later dump gives the same serial numbers to other things. */
	} else if (record->tag == CW_HPROF_FRAME) {
		cw_table_put(&contents->frames, cw_hprof_key(cw_hprof_take_id(&cursor)), body);
	} else if (record->tag == CW_HPROF_TRACE) {
		cw_table_put(&contents->traces, cw_hprof_key(cw_hprof_take(&cursor, 4)), body);
	} else if (record->tag == CW_HPROF_LOAD_CLASS) {
		struct loaded_class class = {.serial = cw_hprof_take(&cursor, 4)};
		class.id = cw_hprof_take_id(&cursor);
		cw_hprof_skip(&cursor, 4);
		class.name = cw_hprof_take_id(&cursor);
		CW_PUSH(&outliner->loaded, class);
	}
}

/* Returns where records start again. What lies between may be a segment whose header is lost. */
static uint64_t pass_damage(struct outliner *outliner, uint64_t at, struct cw_job *job)
{
	enum { CHECK_EVERY = 1 << 20 };
	const struct cw_hprof_bytes *bytes = outliner->bytes;
	uint64_t next = at + 1;
	while (next < bytes->size && !is_start_of_records(bytes, next) &&
	       (next % CHECK_EVERY || !cw_job_cancelled(job)))
		next++;

	cw_damage_add(&outliner->contents->damage,
		      (struct cw_damage){.where = "heap dump",
					 .fault = {CW_FAULT_CORRUPT, CW_FILE_BASE + at, "no record starts here"}});
	if (!outliner->is_heap_over)
		CW_PUSH(&outliner->contents->segments,
			(struct cw_hprof_segment){.start = at, .end = next, .starts_lost = true});
	return next;
}

/* Returns where the next record starts. */
static uint64_t step(struct outliner *outliner, uint64_t at, struct cw_job *job)
{
	const struct cw_hprof_bytes *bytes = outliner->bytes;
	struct record record;
	if (at + CW_HPROF_RECORD_HEADER > bytes->size) {
		note_cut(outliner);
		return bytes->size;
	}
	if (!read_record(bytes, at, &record))
		return pass_damage(outliner, at, job);

	if (is_heap(record.tag)) {
		mend_length(bytes, &record);
		add_segment(outliner, &record);
	} else if (record.end <= bytes->size) {
		take_record(outliner, &record);
	}

	if (record.end > bytes->size)
		note_cut(outliner);
	return CW_MIN(record.end, bytes->size);
}

bool cw_hprof_find_string(const struct cw_hprof_contents *contents, uint64_t id, const char **text, size_t *length)
{
	const struct cw_hprof_bytes *bytes = &contents->bytes;
	uint64_t body = (uintptr_t)cw_table_get(&contents->strings, cw_hprof_key(id));
	struct record record;
	if (!body || !read_record(bytes, body - CW_HPROF_RECORD_HEADER, &record) || record.tag != CW_HPROF_STRING ||
	    record.end > bytes->size)
		return false;

	*text = (const char *)bytes->start + body + bytes->id_size;
	*length = record.end - body - bytes->id_size;
	return true;
}

const char *cw_hprof_string(const struct cw_hprof_contents *contents, uint64_t id, struct cw_arena *arena)
{
	const char *text;
	size_t length;
	return cw_hprof_find_string(contents, id, &text, &length) ? cw_arena_copy_bytes(arena, text, length) : NULL;
}

static const char *const primitive_array_names[CW_HPROF_TYPE_COUNT] = {[CW_HPROF_FIRST_PRIMITIVE] = "boolean[]",
								       "char[]",
								       "float[]",
								       "double[]",
								       "byte[]",
								       "short[]",
								       "int[]",
								       "long[]"};

/* HotSpot writes "[I" and "java/lang/String"; the old agent and Android write "int[]" and "java.lang.String". */
static void name_class(struct cw_hprof_contents *contents, struct cw_hprof_class *class, const char *name)
{
	class->name = name;
	class->element = cw_ends_with(name, "[]") ? 'L' : '\0';
	class->is_stack_chunk = strcmp(name, "jdk.internal.vm.StackChunk") == 0;

	if (!contents->class_class && strcmp(name, "java.lang.Class") == 0)
		contents->class_class = class;
	for (size_t type = CW_HPROF_FIRST_PRIMITIVE; class->element && type < CW_HPROF_TYPE_COUNT; type++) {
		if (strcmp(name, primitive_array_names[type]) != 0)
			continue;
		class->element = cw_hprof_descriptor(type);
		if (!contents->primitive_arrays[type])
			contents->primitive_arrays[type] = class;
	}
}

/* There is room for it, so that the others stay where they are. */
static struct cw_hprof_class *add_class(struct cw_hprof_contents *contents, uint64_t id)
{
	struct cw_hprof_class *class = &contents->classes.items[contents->classes.count++];
	*class = (struct cw_hprof_class){.id = id};
	cw_table_put(&contents->class_by_id, id, class);
	return class;
}

static void add_loaded_class(struct cw_hprof_contents *contents, const struct loaded_class *loaded,
			     struct cw_text *internal, struct cw_text *name)
{
	/* JDK 8 lists some array classes more than once. */
	struct cw_hprof_class *class = cw_table_get(&contents->class_by_id, loaded->id);
	const char *text;
	size_t length;
	if (!class)
		class = add_class(contents, loaded->id);
	cw_table_put(&contents->class_by_serial, cw_hprof_key(loaded->serial), class);
	if (class->name || !cw_hprof_find_string(contents, loaded->name, &text, &length))
		return;

	cw_text_truncate(internal, 0);
	cw_text_truncate(name, 0);
	cw_text_add_bytes(internal, text, length);
	cw_type_name_from_internal(name, internal->bytes);
	name_class(contents, class, cw_arena_copy(&contents->arena, cw_text_string(name)));
}

static void add_classes(struct outliner *outliner)
{
	struct cw_hprof_contents *contents = outliner->contents;
	if (outliner->loaded.count > CW_LIMIT_CLASSES - CW_HPROF_TYPE_COUNT) {
		outliner->loaded.count = CW_LIMIT_CLASSES - CW_HPROF_TYPE_COUNT;
		cw_damage_note(&contents->damage, "class list",
			       &(struct cw_fault){CW_FAULT_UNSUPPORTED, 0, "more classes than the limit"});
	}
	CW_RESERVE(&contents->classes, outliner->loaded.count + CW_HPROF_TYPE_COUNT);

	struct cw_text internal = {0}, name = {0};
	CW_EACH (loaded, &outliner->loaded)
		if (loaded->id && !cw_is_file_place(loaded->id))
			add_loaded_class(contents, loaded, &internal, &name);
	cw_text_deinit(&internal);
	cw_text_deinit(&name);

	/* Entries imply these classes without naming them, so a file can do without. They go by bytes of its header. */
	if (!contents->class_class)
		name_class(contents, add_class(contents, CW_FILE_BASE), "java.lang.Class");
	for (size_t type = CW_HPROF_FIRST_PRIMITIVE; type < CW_HPROF_TYPE_COUNT; type++)
		if (!contents->primitive_arrays[type])
			name_class(contents, add_class(contents, CW_FILE_BASE + type), primitive_array_names[type]);
}

bool cw_hprof_read_outline(struct cw_hprof_contents *contents, struct cw_job *job)
{
	const struct cw_hprof *hprof = contents->file->state;
	struct outliner outliner = {.contents = contents, .bytes = &contents->bytes};
	cw_job_stage(job, "reading names", contents->bytes.size);

	uint64_t at = hprof->first_record;
	while (at < contents->bytes.size && !cw_job_cancelled(job)) {
		uint64_t start = at;
		size_t segments = contents->segments.count;
		CW_PUSH(&contents->landmarks, at);
		for (unsigned i = 0;
		     i < RECORDS_PER_LANDMARK && at < contents->bytes.size && segments == contents->segments.count; i++)
			at = step(&outliner, at, job);
		cw_job_advance(job, at - start);
	}
	if (!outliner.is_heap_over)
		note_cut(&outliner);

	add_classes(&outliner);
	CW_VECTOR_DEINIT(&outliner.loaded);
	return !cw_job_cancelled(job);
}

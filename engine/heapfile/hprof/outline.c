/* The top-level records: names, frames, and where the heap's segments lie. It hops over the segments themselves. */
#include "base/limits.h"
#include "heapfile/hprof/contents.h"

enum { RECORDS_PER_LANDMARK = 1024, RECORDS_TO_RESUME = 3 };
enum { KEPT_FLAGS, KEPT_STRINGS, KEPT_FRAMES, KEPT_TRACES, KEPT_LOADED, KEPT_SEGMENTS, KEPT_LANDMARKS };

static const char kept_name[] = "outline";

struct record {
	uint8_t tag;
	uint64_t body, end; /* the end may lie past the file's */
};

struct outliner {
	struct cw_hprof_contents *contents;
	const struct cw_hprof_bytes *bytes;
	CW_VECTOR(struct cw_table_entry) strings;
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
	void *body = (void *)(uintptr_t)record->body;

	if (record->tag == CW_HPROF_STRING) {
		CW_PUSH(&outliner->strings, (struct cw_table_entry){cw_hprof_key(cw_hprof_take_id(&cursor)), body});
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
		struct cw_hprof_loaded_class class = {.serial = cw_hprof_take(&cursor, 4)};
		class.id = cw_hprof_take_id(&cursor);
		cw_hprof_skip(&cursor, 4);
		class.name = cw_hprof_take_id(&cursor);
		CW_PUSH(&contents->loaded, class);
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

static void read_records(struct outliner *outliner, struct cw_job *job)
{
	struct cw_hprof_contents *contents = outliner->contents;
	const struct cw_hprof *hprof = contents->file->state;
	uint64_t size = contents->bytes.size;
	cw_job_stage(job, "reading names", size);

	for (uint64_t at = hprof->first_record; at < size && !cw_job_cancelled(job);) {
		uint64_t start = at;
		size_t segments = contents->segments.count;
		CW_PUSH(&contents->landmarks, at);
		for (unsigned i = 0; i < RECORDS_PER_LANDMARK && at < size && segments == contents->segments.count; i++)
			at = step(outliner, at, job);
		cw_job_advance(job, at - start);
	}
	if (!outliner->is_heap_over)
		note_cut(outliner);
}

/* A small program has a hundred thousand, so the table is made large enough at once. */
static void index_strings(const struct outliner *outliner, struct cw_table *strings)
{
	for (strings->capacity = 1; strings->capacity <= 2 * outliner->strings.count;)
		strings->capacity *= 2;
	strings->entries = cw_alloc(strings->capacity, sizeof *strings->entries);
	CW_EACH (string, &outliner->strings)
		cw_table_put(strings, string->key, string->value);
}

struct kept_flags {
	uint32_t later_heaps, is_cut;
};

static struct cw_kept_array kept_table(const struct cw_table *table)
{
	return (struct cw_kept_array){table->entries, table->capacity * sizeof *table->entries};
}

static void keep(const struct outliner *outliner)
{
	const struct cw_hprof_contents *contents = outliner->contents;
	struct kept_flags flags = {.later_heaps = contents->later_heaps, .is_cut = outliner->is_cut};
	struct cw_kept_index kept = {.missed_at = contents->kept_outline.missed_at};
	kept.arrays[KEPT_FLAGS] = (struct cw_kept_array){&flags, sizeof flags};
	kept.arrays[KEPT_STRINGS] = kept_table(&contents->strings);
	kept.arrays[KEPT_FRAMES] = kept_table(&contents->frames);
	kept.arrays[KEPT_TRACES] = kept_table(&contents->traces);
	kept.arrays[KEPT_LOADED] = CW_KEPT_VECTOR(&contents->loaded);
	kept.arrays[KEPT_SEGMENTS] = CW_KEPT_VECTOR(&contents->segments);
	kept.arrays[KEPT_LANDMARKS] = CW_KEPT_VECTOR(&contents->landmarks);

	/* The flags can tell of no other damage. */
	if (contents->damage.count == outliner->is_cut)
		cw_index_cache_keep(contents->file->cache, kept_name, &kept);
}

static struct cw_table table_in(struct cw_kept_array array)
{
	return (struct cw_table){.entries = array.items, .capacity = array.size / sizeof(struct cw_table_entry)};
}

static void adopt_kept(struct outliner *outliner)
{
	struct cw_hprof_contents *contents = outliner->contents;
	const struct cw_kept_array *arrays = contents->kept_outline.arrays;
	const struct kept_flags *flags = arrays[KEPT_FLAGS].items;
	contents->later_heaps = flags->later_heaps;
	if (flags->is_cut)
		note_cut(outliner);

	contents->strings = table_in(arrays[KEPT_STRINGS]);
	contents->frames = table_in(arrays[KEPT_FRAMES]);
	contents->traces = table_in(arrays[KEPT_TRACES]);
	CW_COPY_KEPT(&contents->loaded, arrays[KEPT_LOADED]);
	CW_COPY_KEPT(&contents->segments, arrays[KEPT_SEGMENTS]);
	CW_COPY_KEPT(&contents->landmarks, arrays[KEPT_LANDMARKS]);
}

bool cw_hprof_read_outline(struct cw_hprof_contents *contents, struct cw_job *job)
{
	struct outliner outliner = {.contents = contents, .bytes = &contents->bytes};
	if (cw_index_cache_load(contents->file->cache, kept_name, &contents->kept_outline)) {
		adopt_kept(&outliner);
		return true;
	}

	read_records(&outliner, job);
	index_strings(&outliner, &contents->strings);
	CW_VECTOR_DEINIT(&outliner.strings);
	if (cw_job_cancelled(job))
		return false;

	keep(&outliner);
	return true;
}

void cw_hprof_outline_deinit(struct cw_hprof_contents *contents)
{
	if (!contents->kept_outline.mapping) {
		cw_table_deinit(&contents->strings);
		cw_table_deinit(&contents->frames);
		cw_table_deinit(&contents->traces);
	}
	cw_kept_index_deinit(&contents->kept_outline);
	CW_VECTOR_DEINIT(&contents->loaded);
	CW_VECTOR_DEINIT(&contents->segments);
	CW_VECTOR_DEINIT(&contents->landmarks);
}

/* What each byte of the file is, for the hex pane. */
#include <inttypes.h>

#include "heapfile/hprof/parts.h"

struct labeller {
	const struct cw_hprof_contents *contents;
	uint64_t low, high;
	const struct cw_slot_visitor *visitor;
	struct cw_hprof_cursor cursor; /* at the next part of the record */
	struct cw_arena arena;
};

static void start_record(struct labeller *labeller, uint64_t start, uint64_t end, const char *name, uint64_t object)
{
	labeller->cursor = (struct cw_hprof_cursor){.bytes = &labeller->contents->bytes, .at = start, .end = end};
	labeller->visitor->visit(labeller->visitor->context, &(struct cw_slot){.low = CW_FILE_BASE + start,
									       .high = CW_FILE_BASE + end,
									       .kind = CW_SLOT_SECTION,
									       .name = name,
									       .target = object});
}

static void add_part(struct labeller *labeller, uint64_t size, enum cw_slot_role role, const char *name)
{
	uint64_t start = labeller->cursor.at;
	if (!size || !cw_hprof_skip(&labeller->cursor, size) || start >= labeller->high ||
	    start + size <= labeller->low)
		return;

	const uint8_t *bytes = labeller->contents->bytes.start + start;
	struct cw_slot slot = {.low = CW_FILE_BASE + start,
			       .high = CW_FILE_BASE + start + size,
			       .kind = CW_SLOT_VALUE,
			       .role = role,
			       .depth = 1,
			       .name = name};
	bool is_number = role != CW_SLOT_ROLE_TEXT && size <= 8 && __builtin_popcountll(size) == 1;
	if (is_number && labeller->visitor->wants_values)
		slot.value = cw_arena_format(&labeller->arena, "0x%" PRIx64, cw_hprof_load(bytes, size));
	if (is_number && role == CW_SLOT_ROLE_REFERENCE)
		slot.target = cw_hprof_load(bytes, size);
	labeller->visitor->visit(labeller->visitor->context, &slot);
}

static void add_number(struct labeller *labeller, unsigned size, const char *name)
{
	add_part(labeller, size, CW_SLOT_ROLE_HEADER, name);
}

static void add_id(struct labeller *labeller, const char *name)
{
	add_number(labeller, labeller->contents->bytes.id_size, name);
}

static void add_value(struct labeller *labeller, char descriptor, const char *name)
{
	if (cw_is_reference(descriptor))
		add_part(labeller, labeller->contents->bytes.id_size, CW_SLOT_ROLE_REFERENCE, name);
	else
		add_part(labeller, cw_primitive_size(descriptor), CW_SLOT_ROLE_PRIMITIVE, name);
}

static void add_rest(struct labeller *labeller, enum cw_slot_role role, const char *name)
{
	add_part(labeller, labeller->cursor.end - labeller->cursor.at, role, name);
}

static const char *string_or(struct labeller *labeller, uint64_t id, const char *otherwise)
{
	const char *text = cw_hprof_string(labeller->contents, id, &labeller->arena);
	return text ? text : otherwise;
}

static void label_fields(struct labeller *labeller, const struct cw_hprof_class *class)
{
	const struct cw_hprof_bytes *bytes = &labeller->contents->bytes;
	for (; class && labeller->cursor.at < labeller->high; class = class->super) {
		struct cw_hprof_members members = cw_hprof_members_of(bytes, &class->entry, CW_HPROF_FIELDS);
		while (cw_hprof_next_member(&members))
			add_value(labeller, members.descriptor, string_or(labeller, members.name, "?"));
	}
}

static void label_elements(struct labeller *labeller, const struct cw_hprof_entry *entry, char descriptor)
{
	unsigned size = descriptor == 'L' ? labeller->contents->bytes.id_size : cw_primitive_size(descriptor);
	uint64_t index = labeller->low > entry->data ? (labeller->low - entry->data) / size : 0;
	cw_hprof_skip(&labeller->cursor, index * size);
	for (; labeller->cursor.at < CW_MIN(entry->end, labeller->high); index++)
		add_value(labeller, descriptor, cw_arena_format(&labeller->arena, "[%" PRIu64 "]", index));
}

static void label_object(struct labeller *labeller, uint64_t at, const struct cw_hprof_entry *entry)
{
	const struct cw_hprof_class *class = cw_hprof_class_of(labeller->contents, entry);
	const char *name = class && class->name ? cw_short_class_name(class->name) : "an object of no known class";
	start_record(labeller, at, entry->end, name, class ? entry->id : 0);
	add_number(labeller, 1, "tag");
	add_id(labeller, "id");
	add_number(labeller, 4, "trace");

	if (entry->tag == CW_HPROF_INSTANCE) {
		add_id(labeller, "class");
		add_number(labeller, 4, "data size");
		if (class && class->data_size == entry->length)
			label_fields(labeller, class);
	} else if (entry->tag == CW_HPROF_OBJECT_ARRAY) {
		add_number(labeller, 4, "length");
		add_id(labeller, "class");
		label_elements(labeller, entry, 'L');
	} else {
		add_number(labeller, 4, "length");
		add_number(labeller, 1, "element type");
		label_elements(labeller, entry, cw_hprof_descriptor(entry->type));
	}
}

static void label_members(struct labeller *labeller, const struct cw_hprof_class_entry *entry,
			  enum cw_hprof_list_kind kind)
{
	static const char *const counts[] = {"constant count", "static count", "field count"};
	add_number(labeller, 2, counts[kind]);

	struct cw_hprof_members members = cw_hprof_members_of(&labeller->contents->bytes, entry, kind);
	while (cw_hprof_next_member(&members) && members.start < labeller->high) {
		const char *name = kind == CW_HPROF_CONSTANTS ? "constant" : string_or(labeller, members.name, "?");
		add_part(labeller, members.value_at - members.start, CW_SLOT_ROLE_HEADER,
			 cw_arena_format(&labeller->arena, "name and type of %s", name));
		if (kind != CW_HPROF_FIELDS)
			add_value(labeller, members.descriptor, name);
	}
}

static void label_class(struct labeller *labeller, uint64_t at, uint64_t end)
{
	struct cw_hprof_class_entry entry;
	if (!cw_hprof_read_class(&labeller->contents->bytes, at, end, &entry))
		return;

	const struct cw_hprof_class *class = cw_table_get(&labeller->contents->class_by_id, entry.id);
	const char *name = class && class->name ? cw_short_class_name(class->name) : "?";
	start_record(labeller, at, end, cw_arena_format(&labeller->arena, "class %s", name), class ? entry.id : 0);
	add_number(labeller, 1, "tag");
	add_id(labeller, "id");
	add_number(labeller, 4, "trace");
	add_value(labeller, 'L', "superclass");
	add_value(labeller, 'L', "loader");
	add_value(labeller, 'L', "signers");
	add_value(labeller, 'L', "protection domain");
	add_part(labeller, UINT64_C(2) * labeller->contents->bytes.id_size, CW_SLOT_ROLE_PADDING, "reserved");
	add_number(labeller, 4, "instance size");
	for (enum cw_hprof_list_kind kind = 0; kind < CW_HPROF_LIST_KINDS; kind++)
		label_members(labeller, &entry, kind);
}

static void label_root(struct labeller *labeller, uint64_t at, const struct cw_hprof_entry *entry)
{
	start_record(labeller, at, entry->end, cw_hprof_entry_name(entry->tag), 0);
	add_number(labeller, 1, "tag");
	if (entry->tag == CW_HPROF_HEAP_INFO)
		return;

	add_value(labeller, 'L', "object");
	if (entry->tag == CW_HPROF_JNI_GLOBAL)
		add_id(labeller, "handle");
	add_number(labeller, 4, "thread");
	add_number(labeller, 4, entry->tag == CW_HPROF_THREAD ? "trace" : "depth");
}

static void label_stretch(struct labeller *labeller, const struct cw_hprof_stretch *stretch)
{
	const struct cw_hprof_bytes *bytes = &labeller->contents->bytes;
	struct cw_hprof_entry entry;
	for (uint64_t at = stretch->start; at < labeller->high; at = entry.end) {
		bool is_object = cw_hprof_read_object(bytes->start, bytes->id_size, at, stretch->end, &entry);
		if (!is_object && !cw_hprof_read_entry(bytes, at, stretch->end, &entry))
			return;
		if (entry.end <= labeller->low)
			continue;

		if (is_object)
			label_object(labeller, at, &entry);
		else if (entry.tag == CW_HPROF_CLASS)
			label_class(labeller, at, entry.end);
		else
			label_root(labeller, at, &entry);
	}
}

static void label_record(struct labeller *labeller, uint8_t tag, uint64_t start, uint64_t end)
{
	bool is_heap = tag == CW_HPROF_SEGMENT || tag == CW_HPROF_WHOLE_HEAP;
	end = is_heap ? start + CW_HPROF_RECORD_HEADER : CW_MIN(end, labeller->contents->bytes.size);
	if (end <= labeller->low)
		return;

	start_record(labeller, start, end, cw_hprof_record_name(tag), 0);
	add_number(labeller, 1, "tag");
	add_number(labeller, 4, "time");
	add_number(labeller, 4, "length");
	if (tag == CW_HPROF_STRING) {
		add_id(labeller, "id");
		add_rest(labeller, CW_SLOT_ROLE_TEXT, "text");
	} else if (tag == CW_HPROF_LOAD_CLASS) {
		add_number(labeller, 4, "serial number");
		add_value(labeller, 'L', "class");
		add_number(labeller, 4, "trace");
		add_id(labeller, "name");
	} else if (tag == CW_HPROF_FRAME) {
		add_id(labeller, "id");
		add_id(labeller, "method");
		add_id(labeller, "signature");
		add_id(labeller, "file");
		add_number(labeller, 4, "class");
		add_part(labeller, 4, CW_SLOT_ROLE_PRIMITIVE, "line");
	} else if (tag == CW_HPROF_TRACE) {
		add_number(labeller, 4, "serial number");
		add_number(labeller, 4, "thread");
		add_number(labeller, 4, "frame count");
		add_rest(labeller, CW_SLOT_ROLE_PRIMITIVE, "frames");
	}
}

static void label_records(struct labeller *labeller)
{
	const struct cw_hprof_contents *contents = labeller->contents;
	const cw_addresses *landmarks = &contents->landmarks;
	size_t above = cw_first_above(landmarks->items, landmarks->count, sizeof(uint64_t), 0, labeller->low);

	for (size_t i = above ? above - 1 : 0; i < landmarks->count && landmarks->items[i] < labeller->high; i++) {
		uint64_t end =
			i + 1 < landmarks->count ? CW_MIN(landmarks->items[i + 1], labeller->high) : labeller->high;
		struct cw_hprof_cursor cursor = cw_hprof_cursor_at(&contents->bytes, landmarks->items[i]);
		while (cursor.at < end) {
			uint64_t start = cursor.at;
			uint8_t tag = cw_hprof_take(&cursor, 1);
			uint32_t length = (uint32_t)cw_hprof_take(&cursor, 8); /* after the time */
			if (cursor.has_failed || !cw_hprof_record_name(tag))
				break;
			label_record(labeller, tag, start, cursor.at + length);
			cw_hprof_skip(&cursor, length);
		}
	}
}

static void label_header(struct labeller *labeller, const struct cw_hprof *hprof)
{
	start_record(labeller, 0, hprof->first_record, "header", 0);
	add_part(labeller, hprof->first_record - 12, CW_SLOT_ROLE_TEXT, "format");
	add_number(labeller, 4, "id size");
	add_number(labeller, 8, "time");
}

void cw_hprof_report_slots(struct cw_heap_file *file, uint64_t low, uint64_t high,
			   const struct cw_slot_visitor *visitor)
{
	const struct cw_hprof *hprof = file->state;
	struct labeller labeller = {.contents = hprof->contents, .low = low, .high = high, .visitor = visitor};
	if (low < hprof->first_record)
		label_header(&labeller, hprof);
	label_records(&labeller);

	const struct cw_hprof_survey *survey = &hprof->contents->survey;
	for (size_t i = CW_FIRST_ABOVE(survey->stretches.items, survey->stretches.count, end, low);
	     i < survey->stretches.count && survey->stretches.items[i].start < high; i++)
		label_stretch(&labeller, &survey->stretches.items[i]);
	cw_arena_deinit(&labeller.arena);
}

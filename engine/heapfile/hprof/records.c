#include "heapfile/hprof/records.h"

bool cw_hprof_skip(struct cw_hprof_cursor *cursor, uint64_t size)
{
	cursor->has_failed = cursor->has_failed || size > cursor->end - cursor->at;
	cursor->at = cursor->has_failed ? cursor->end : cursor->at + size;
	return !cursor->has_failed;
}

uint64_t cw_hprof_take(struct cw_hprof_cursor *cursor, unsigned size)
{
	return cw_hprof_skip(cursor, size) ? cw_hprof_load(cursor->bytes->start + cursor->at - size, size) : 0;
}

uint64_t cw_hprof_take_id(struct cw_hprof_cursor *cursor)
{
	return cw_hprof_take(cursor, cursor->bytes->id_size);
}

const char *cw_hprof_record_name(uint8_t tag)
{
	static const char *const names[UINT8_MAX + 1] = {
		[CW_HPROF_STRING] = "string",
		[CW_HPROF_LOAD_CLASS] = "loaded class",
		[0x03] = "unloaded class",
		[CW_HPROF_FRAME] = "stack frame",
		[CW_HPROF_TRACE] = "stack trace",
		[0x06] = "allocation sites",
		[0x07] = "heap summary",
		[0x0a] = "started thread",
		[0x0b] = "ended thread",
		[CW_HPROF_WHOLE_HEAP] = "heap",
		[0x0d] = "processor samples",
		[0x0e] = "profiler settings",
		[CW_HPROF_SEGMENT] = "heap segment",
		[CW_HPROF_HEAP_END] = "end of the heap",
	};
	return names[tag];
}

/* What follows the tag of each entry that has a fixed size: so many ids, and so many numbers of four bytes. */
static const struct entry_kind {
	const char *name;
	uint8_t ids, numbers;
} entry_kinds[UINT8_MAX + 1] = {
	[CW_HPROF_JNI_GLOBAL] = {"JNI global root", 2, 0},
	[CW_HPROF_JNI_LOCAL] = {"JNI local root", 1, 2},
	[CW_HPROF_JAVA_FRAME] = {"frame root", 1, 2},
	[CW_HPROF_NATIVE_STACK] = {"native stack root", 1, 1},
	[CW_HPROF_STICKY_CLASS] = {"class root", 1, 0},
	[CW_HPROF_THREAD_BLOCK] = {"thread block root", 1, 1},
	[CW_HPROF_MONITOR] = {"monitor root", 1, 0},
	[CW_HPROF_THREAD] = {"thread root", 1, 2},
	[CW_HPROF_OTHER_ROOT] = {"root of no stated kind", 1, 0},
	[CW_HPROF_INTERNED_STRING] = {"interned string root", 1, 0},
	[CW_HPROF_FINALIZING] = {"finalizing root", 1, 0},
	[CW_HPROF_DEBUGGER] = {"debugger root", 1, 0},
	[CW_HPROF_REFERENCE_CLEANUP] = {"reference cleanup root", 1, 0},
	[CW_HPROF_VM_INTERNAL] = {"VM internal root", 1, 0},
	[CW_HPROF_JNI_MONITOR] = {"JNI monitor root", 1, 2},
	[CW_HPROF_UNREACHABLE] = {"unreachable object", 1, 0},
	[CW_HPROF_HEAP_INFO] = {"heap name", 1, 1},
	[CW_HPROF_CLASS] = {"class"},
	[CW_HPROF_INSTANCE] = {"instance"},
	[CW_HPROF_OBJECT_ARRAY] = {"array"},
	[CW_HPROF_PRIMITIVE_ARRAY] = {"array"},
	[CW_HPROF_ARRAY_WITHOUT_DATA] = {"array"},
};

const char *cw_hprof_entry_name(uint8_t tag)
{
	return entry_kinds[tag].name;
}

static struct cw_hprof_members start_members(struct cw_hprof_cursor cursor, enum cw_hprof_list_kind kind)
{
	struct cw_hprof_members members = {.cursor = cursor, .kind = kind};
	members.left = cw_hprof_take(&members.cursor, 2);
	return members;
}

struct cw_hprof_members cw_hprof_members_of(const struct cw_hprof_bytes *bytes,
					    const struct cw_hprof_class_entry *entry, enum cw_hprof_list_kind kind)
{
	/* A class that has no entry ends at 0, and so has no members. */
	return start_members((struct cw_hprof_cursor){.bytes = bytes, .at = entry->lists[kind], .end = entry->end},
			     kind);
}

bool cw_hprof_next_member(struct cw_hprof_members *members)
{
	struct cw_hprof_cursor *cursor = &members->cursor;
	if (!members->left)
		return false;
	members->left--;

	members->start = cursor->at;
	members->name = members->kind == CW_HPROF_CONSTANTS ? cw_hprof_take(cursor, 2) : cw_hprof_take_id(cursor);
	uint64_t type = cw_hprof_take(cursor, 1);
	members->descriptor = cw_hprof_descriptor(type);
	members->size = type == CW_HPROF_REFERENCE ? cursor->bytes->id_size : 1U << cw_hprof_primitive_shift(type);
	cursor->has_failed = cursor->has_failed || !members->descriptor;

	members->value_at = cursor->at;
	if (members->kind != CW_HPROF_FIELDS)
		members->value = cw_hprof_take(cursor, members->size);
	return !cursor->has_failed;
}

bool cw_hprof_read_class(const struct cw_hprof_bytes *bytes, uint64_t at, uint64_t limit,
			 struct cw_hprof_class_entry *entry)
{
	struct cw_hprof_cursor cursor = {.bytes = bytes, .at = CW_MIN(at, limit), .end = limit};
	if (cw_hprof_take(&cursor, 1) != CW_HPROF_CLASS)
		return false;

	entry->id = cw_hprof_take_id(&cursor);
	cw_hprof_skip(&cursor, 4);
	entry->super = cw_hprof_take_id(&cursor);
	entry->loader = cw_hprof_take_id(&cursor);
	entry->signers_at = cursor.at;
	entry->protection_domain_at = cursor.at + bytes->id_size;
	cw_hprof_skip(&cursor, UINT64_C(4) * bytes->id_size); /* those two, and two that are reserved */
	entry->instance_size = cw_hprof_take(&cursor, 4);

	for (enum cw_hprof_list_kind kind = 0; kind < CW_HPROF_LIST_KINDS; kind++) {
		entry->lists[kind] = cursor.at;
		struct cw_hprof_members members = start_members(cursor, kind);
		while (cw_hprof_next_member(&members))
			continue;
		cursor = members.cursor;
	}
	entry->end = cursor.at;
	return !cursor.has_failed;
}

bool cw_hprof_read_entry(const struct cw_hprof_bytes *bytes, uint64_t at, uint64_t limit, struct cw_hprof_entry *entry)
{
	if (at >= limit)
		return false;
	uint8_t tag = bytes->start[at];
	const struct entry_kind *kind = &entry_kinds[tag];
	if (!kind->ids && tag != CW_HPROF_CLASS)
		return cw_hprof_read_object(bytes->start, bytes->id_size, at, limit, entry);

	struct cw_hprof_class_entry class = {0};
	if (tag == CW_HPROF_CLASS && !cw_hprof_read_class(bytes, at, limit, &class))
		return false;
	uint64_t end = tag == CW_HPROF_CLASS ? class.end : at + 1 + (kind->ids * bytes->id_size + kind->numbers * 4);
	if (end > limit)
		return false;

	*entry = (struct cw_hprof_entry){.tag = tag,
					 .id = cw_hprof_load(bytes->start + at + 1, bytes->id_size),
					 .data = at + 1 + bytes->id_size,
					 .end = end};
	return true;
}

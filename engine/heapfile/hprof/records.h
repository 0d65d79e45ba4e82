/*
 * The records of an HPROF file, and their checked reading. HotSpot defines the format in the comment at the head of
 * services/heapDumper.cpp, and Android adds to it in art/runtime/hprof/hprof.cc. Numbers are big-endian.
 *
 * The file is a row of top-level records, each with a length. Some are segments of the heap, and hold entries, which
 * have no length: the only way to the next is to understand this one.
 */
#ifndef CW_HEAPFILE_HPROF_RECORDS_H
#define CW_HEAPFILE_HPROF_RECORDS_H

#include "base/alloc.h"
#include "base/bytes.h"

enum cw_hprof_record_tag {
	CW_HPROF_STRING = 0x01,
	CW_HPROF_LOAD_CLASS = 0x02,
	CW_HPROF_FRAME = 0x04,
	CW_HPROF_TRACE = 0x05,
	CW_HPROF_WHOLE_HEAP = 0x0c,
	CW_HPROF_SEGMENT = 0x1c,
	CW_HPROF_HEAP_END = 0x2c,
};
/* A tag, a time and a length. */
enum { CW_HPROF_LENGTH_AT = 5, CW_HPROF_RECORD_HEADER = 9 };

enum cw_hprof_entry_tag {
	CW_HPROF_JNI_GLOBAL = 0x01,
	CW_HPROF_JNI_LOCAL = 0x02,
	CW_HPROF_JAVA_FRAME = 0x03,
	CW_HPROF_NATIVE_STACK = 0x04,
	CW_HPROF_STICKY_CLASS = 0x05,
	CW_HPROF_THREAD_BLOCK = 0x06,
	CW_HPROF_MONITOR = 0x07,
	CW_HPROF_THREAD = 0x08,
	CW_HPROF_CLASS = 0x20,
	CW_HPROF_INSTANCE = 0x21,
	CW_HPROF_OBJECT_ARRAY = 0x22,
	CW_HPROF_PRIMITIVE_ARRAY = 0x23,
	CW_HPROF_OTHER_ROOT = 0xff,

	/* Android's. */
	CW_HPROF_INTERNED_STRING = 0x89,
	CW_HPROF_FINALIZING = 0x8a,
	CW_HPROF_DEBUGGER = 0x8b,
	CW_HPROF_REFERENCE_CLEANUP = 0x8c,
	CW_HPROF_VM_INTERNAL = 0x8d,
	CW_HPROF_JNI_MONITOR = 0x8e,
	CW_HPROF_UNREACHABLE = 0x90,
	CW_HPROF_ARRAY_WITHOUT_DATA = 0xc3,
	CW_HPROF_HEAP_INFO = 0xfe,
};

enum { CW_HPROF_REFERENCE = 2, CW_HPROF_FIRST_PRIMITIVE = 4, CW_HPROF_TYPE_COUNT = 12 };

/* The descriptor letter for a type's code; 0 if there is no such type. */
static inline char cw_hprof_descriptor(uint64_t type)
{
	return type < CW_HPROF_TYPE_COUNT ? "\0\0L\0ZCFDBSIJ"[type] : '\0';
}

/* The size of a primitive, as a power of two. */
static inline unsigned cw_hprof_primitive_shift(uint64_t type)
{
	return type % 4;
}

/* The file, as all reading needs it. */
struct cw_hprof_bytes {
	const uint8_t *start;
	uint64_t size;
	unsigned id_size; /* 4 or 8 */
};

/* The caller has checked that the number lies in the file. */
CW_HOT uint64_t cw_hprof_load(const uint8_t *bytes, unsigned size)
{
	return cw_load(bytes, size, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
}

/* Reads [at, end) in order. Past the end it gives zeroes, so test `has_failed` when done. */
struct cw_hprof_cursor {
	const struct cw_hprof_bytes *bytes;
	uint64_t at, end;
	bool has_failed;
};

static inline struct cw_hprof_cursor cw_hprof_cursor_at(const struct cw_hprof_bytes *bytes, uint64_t at)
{
	return (struct cw_hprof_cursor){.bytes = bytes, .at = CW_MIN(at, bytes->size), .end = bytes->size};
}

bool cw_hprof_skip(struct cw_hprof_cursor *cursor, uint64_t size);
uint64_t cw_hprof_take(struct cw_hprof_cursor *cursor, unsigned size);
uint64_t cw_hprof_take_id(struct cw_hprof_cursor *cursor);

/* An entry of the heap. Places are offsets in the file. */
struct cw_hprof_entry {
	uint8_t tag;
	uint64_t id;	 /* of the object that it describes, or that a root holds */
	uint64_t type;	 /* the class's id; for an array of primitives, their type's code */
	uint32_t length; /* of an array; for an instance, the size of its data */
	uint64_t data;	 /* where the fields or elements start; in any other entry, what follows the id */
	uint64_t end;
};

/*
 * An instance or array that starts at `at` and ends by `limit`, which lies in the file. False if there is none.
 * `id_size` is given apart, so that a hot loop can make it a constant.
 */
CW_HOT bool cw_hprof_read_object(const uint8_t *start, unsigned id_size, uint64_t at, uint64_t limit,
				 struct cw_hprof_entry *entry)
{
	/* Each has a tag, an id and the serial number of a trace, and then at least a length and a type. */
	const unsigned common = 1 + id_size + 4;
	if (CW_RARELY(at + common + 5 > limit))
		return false;
	const uint8_t *rest = start + at + common;
	entry->tag = start[at];
	entry->id = cw_hprof_load(start + at + 1, id_size);

	if (entry->tag == CW_HPROF_PRIMITIVE_ARRAY || CW_RARELY(entry->tag == CW_HPROF_ARRAY_WITHOUT_DATA)) {
		entry->length = cw_hprof_load(rest, 4);
		entry->type = rest[4];
		entry->data = entry->end = at + common + 5;
		if (entry->tag == CW_HPROF_PRIMITIVE_ARRAY)
			entry->end += (uint64_t)entry->length << cw_hprof_primitive_shift(entry->type);
		return entry->type >= CW_HPROF_FIRST_PRIMITIVE && entry->type < CW_HPROF_TYPE_COUNT &&
		       entry->end <= limit;
	}

	entry->data = at + common + id_size + 4;
	if (CW_RARELY(entry->data > limit))
		return false;
	if (entry->tag == CW_HPROF_INSTANCE) {
		entry->type = cw_hprof_load(rest, id_size);
		entry->length = cw_hprof_load(rest + id_size, 4);
		entry->end = entry->data + entry->length;
		return entry->end <= limit;
	}

	entry->length = cw_hprof_load(rest, 4);
	entry->type = cw_hprof_load(rest + 4, id_size);
	entry->end = entry->data + (uint64_t)entry->length * id_size;
	return entry->tag == CW_HPROF_OBJECT_ARRAY && entry->end <= limit;
}

/* The same for an entry of any kind. */
bool cw_hprof_read_entry(const struct cw_hprof_bytes *bytes, uint64_t at, uint64_t limit, struct cw_hprof_entry *entry);

/* One of a class entry's three lists. */
enum cw_hprof_list_kind { CW_HPROF_CONSTANTS, CW_HPROF_STATICS, CW_HPROF_FIELDS, CW_HPROF_LIST_KINDS };

struct cw_hprof_class_entry {
	uint64_t id, super, loader;
	uint64_t signers_at, protection_domain_at;
	uint32_t instance_size;
	uint64_t lists[CW_HPROF_LIST_KINDS]; /* where each starts, with its count */
	uint64_t end;
};

bool cw_hprof_read_class(const struct cw_hprof_bytes *bytes, uint64_t at, uint64_t limit,
			 struct cw_hprof_class_entry *entry);

/* A walk over such a list. After cw_hprof_next_member, the rest describes one member. */
struct cw_hprof_members {
	struct cw_hprof_cursor cursor;
	enum cw_hprof_list_kind kind;
	unsigned left;

	uint64_t start;
	uint64_t name; /* a string's id; for a constant, its index */
	char descriptor;
	unsigned size; /* of its value in the file */
	uint64_t value_at, value;
};

struct cw_hprof_members cw_hprof_members_of(const struct cw_hprof_bytes *bytes,
					    const struct cw_hprof_class_entry *entry, enum cw_hprof_list_kind kind);
bool cw_hprof_next_member(struct cw_hprof_members *members);

/* Static text, such as "stack trace" and "JNI global root"; NULL for a tag that the format does not have. */
const char *cw_hprof_record_name(uint8_t tag);
const char *cw_hprof_entry_name(uint8_t tag);

#endif

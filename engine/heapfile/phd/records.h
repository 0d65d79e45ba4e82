/*
 * PHD's records as bytes. They are defined by their writer, BinaryHeapDumpWriter in OpenJ9's
 * runtime/rasdump/heapdump.cpp; what only older VMs wrote, by com.ibm.dtfj.phd.parser.HeapdumpReader. Numbers are
 * big-endian. A record gives its address as a distance from the one before, and may name its class by a slot of a cache
 * of four, so it can only be understood by a cursor that has come from the start.
 */
#ifndef CW_HEAPFILE_PHD_RECORDS_H
#define CW_HEAPFILE_PHD_RECORDS_H

#include <endian.h>
#include <string.h>

#include "base/alloc.h"

struct cw_phd_bytes {
	const uint8_t *start;
	uint64_t size;
	uint64_t address_mask;
	unsigned word;
	bool has_short_hashes; /* every record has one, as until Java 6 */
	bool has_array_sizes;  /* from version 6 */
};

/* The first five are whole bytes. The last three are a byte's highest set bit, and the rest of it holds sizes. */
enum cw_phd_tag {
	CW_PHD_END = 3,
	CW_PHD_LONG_OBJECT = 4,
	CW_PHD_CLASS = 6,
	CW_PHD_LONG_PRIMITIVES = 7,
	CW_PHD_OBJECT_ARRAY = 8,
	CW_PHD_PRIMITIVES = 0x20,
	CW_PHD_MEDIUM_OBJECT = 0x40,
	CW_PHD_SHORT_OBJECT = 0x80,
};

enum { CW_PHD_CACHE_SLOTS = 4, CW_PHD_UNIT = 4 /* of all distances, in bytes */, CW_PHD_ALIGNMENT = 8 };

/* By a primitive array's type (writeArrayObjectRecord). */
#define CW_PHD_DESCRIPTORS "ZCFDBSIJ"

enum cw_phd_shape { CW_PHD_IS_INSTANCE, CW_PHD_IS_OBJECT_ARRAY, CW_PHD_IS_PRIMITIVE_ARRAY, CW_PHD_IS_CLASS };

struct cw_phd_record {
	enum cw_phd_shape shape;
	bool is_cached; /* `class` is a slot of the cache */
	int64_t gap;	/* from the address before, in units */
	/* An instance's class, an object array's component, a class's superclass; or a primitive array's type. */
	uint64_t class;
	uint64_t length;	/* of an array, or of a class's name */
	uint64_t size;		/* of an array if it is recorded, or of a class's instances */
	uint64_t name_at;	/* of a class */
	uint64_t references_at; /* the non-null ones, as distances from the object; an array's run backwards */
	uint32_t reference_count;
	unsigned reference_size;
	uint64_t end;
};

/* What each run of a record's bytes is, for the hex pane. */
struct cw_phd_parts {
	struct cw_phd_part {
		uint64_t at, size;
		const char *name;
	} items[12];
	size_t count;
};

/* The eight bytes at `at`, with zeroes past the end of the file. */
CW_HOT uint64_t cw_phd_eight_bytes(const struct cw_phd_bytes *bytes, uint64_t at)
{
	uint64_t value = 0;
	if (!CW_RARELY(at + sizeof value > bytes->size)) {
		memcpy(&value, bytes->start + at, sizeof value);
		return be64toh(value);
	}
	for (unsigned i = 0; i < sizeof value; i++)
		value = value << 8 | (at + i < bytes->size ? bytes->start[at + i] : 0);
	return value;
}

CW_HOT int64_t cw_phd_signed(const struct cw_phd_bytes *bytes, uint64_t at, unsigned size)
{
	return (int64_t)cw_phd_eight_bytes(bytes, at) >> (64 - 8 * size);
}

struct cw_phd_parser {
	const struct cw_phd_bytes *bytes;
	uint64_t at;
	struct cw_phd_parts *parts; /* may be NULL */
};

/* Returns where the part starts. */
CW_HOT uint64_t cw_phd_pass(struct cw_phd_parser *parser, uint64_t size, const char *name)
{
	if (parser->parts && size)
		parser->parts->items[parser->parts->count++] = (struct cw_phd_part){parser->at, size, name};
	parser->at += size;
	return parser->at - size;
}

CW_HOT uint64_t cw_phd_take(struct cw_phd_parser *parser, unsigned size, const char *name)
{
	return cw_phd_eight_bytes(parser->bytes, cw_phd_pass(parser, size, name)) >> (64 - 8 * size);
}

CW_HOT int64_t cw_phd_take_gap(struct cw_phd_parser *parser, unsigned size)
{
	return cw_phd_signed(parser->bytes, cw_phd_pass(parser, size, "distance from the last object"), size);
}

CW_HOT void cw_phd_pass_hash(struct cw_phd_parser *parser, bool is_flagged)
{
	unsigned size = is_flagged ? sizeof(uint32_t) : 0;
	cw_phd_pass(parser, parser->bytes->has_short_hashes ? sizeof(uint16_t) : size, "hash code");
}

CW_HOT void cw_phd_pass_references(struct cw_phd_parser *parser, struct cw_phd_record *record, uint32_t count,
				   unsigned size_code)
{
	record->reference_count = count;
	record->reference_size = 1U << size_code;
	record->references_at = cw_phd_pass(parser, (uint64_t)count << size_code, "references");
}

CW_HOT bool cw_phd_take_array_size(struct cw_phd_parser *parser, struct cw_phd_record *record)
{
	if (parser->bytes->has_array_sizes)
		record->size = cw_phd_take(parser, sizeof(uint32_t), "size, in fours") * CW_PHD_UNIT;
	return record->length <= INT32_MAX && (record->size || !parser->bytes->has_array_sizes);
}

/* writeNormalObjectRecord: 1ccr rgss for a short one, 01rr rgss for a medium one. */
CW_HOT void cw_phd_parse_small_object(struct cw_phd_parser *parser, unsigned tag, struct cw_phd_record *record)
{
	record->is_cached = tag & CW_PHD_SHORT_OBJECT;
	record->gap = cw_phd_take_gap(parser, 1 + (tag >> 2 & 1));
	record->class = record->is_cached ? tag >> 5 & 3 : cw_phd_take(parser, parser->bytes->word, "class");
	cw_phd_pass_hash(parser, false);
	cw_phd_pass_references(parser, record, tag >> 3 & (record->is_cached ? 3 : 7), tag & 3);
}

/* writeArrayObjectRecord. */
CW_HOT bool cw_phd_parse_primitives(struct cw_phd_parser *parser, unsigned type, unsigned number_size, bool has_hash,
				    struct cw_phd_record *record)
{
	record->shape = CW_PHD_IS_PRIMITIVE_ARRAY;
	record->class = type;
	record->gap = cw_phd_take_gap(parser, number_size);
	record->length = cw_phd_take(parser, number_size, "length");
	cw_phd_pass_hash(parser, has_hash);
	return cw_phd_take_array_size(parser, record);
}

/* Its flags are ggss 00h1 for an object, ggss h000 for a class (writeClassRecord), and tttw 00h0 for primitives. */
CW_HOT bool cw_phd_parse_long(struct cw_phd_parser *parser, unsigned tag, struct cw_phd_record *record)
{
	unsigned flags = cw_phd_take(parser, 1, "flags"), word = parser->bytes->word;
	if (tag == CW_PHD_LONG_PRIMITIVES)
		return cw_phd_parse_primitives(parser, flags >> 5, flags & 0x10 ? word : 1, flags & 2, record);

	record->gap = cw_phd_take_gap(parser, 1U << (flags >> 6));
	if (tag == CW_PHD_CLASS) {
		record->shape = CW_PHD_IS_CLASS;
		record->size = cw_phd_take(parser, sizeof(uint32_t), "size of an instance");
		cw_phd_pass_hash(parser, flags & 8);
		record->class = cw_phd_take(parser, word, "superclass");
		record->length = cw_phd_take(parser, sizeof(uint16_t), "length of the name");
		record->name_at = cw_phd_pass(parser, record->length, "name");
	} else {
		record->class =
			cw_phd_take(parser, word, tag == CW_PHD_OBJECT_ARRAY ? "class of the elements" : "class");
		cw_phd_pass_hash(parser, flags & 2);
	}
	cw_phd_pass_references(parser, record, cw_phd_take(parser, sizeof(uint32_t), "count"), flags >> 4 & 3);

	if (tag != CW_PHD_OBJECT_ARRAY)
		return tag == CW_PHD_LONG_OBJECT || (tag == CW_PHD_CLASS && record->length);
	record->shape = CW_PHD_IS_OBJECT_ARRAY;
	record->length = cw_phd_take(parser, sizeof(uint32_t), "length");
	return cw_phd_take_array_size(parser, record) && record->reference_count <= record->length;
}

/* False if no whole record starts at `at`. `parts` may be NULL. */
CW_HOT bool cw_phd_parse(const struct cw_phd_bytes *bytes, uint64_t at, struct cw_phd_record *record,
			 struct cw_phd_parts *parts)
{
	struct cw_phd_parser parser = {bytes, at, parts};
	unsigned tag = cw_phd_take(&parser, 1, "tag");
	*record = (struct cw_phd_record){.shape = CW_PHD_IS_INSTANCE};

	bool is_sound = true;
	if (tag >= CW_PHD_MEDIUM_OBJECT)
		cw_phd_parse_small_object(&parser, tag, record);
	else if (tag >= CW_PHD_PRIMITIVES)
		is_sound = cw_phd_parse_primitives(&parser, tag >> 2 & 7, 1U << (tag & 3), false, record);
	else
		is_sound = cw_phd_parse_long(&parser, tag, record);

	record->end = parser.at;
	return is_sound && parser.at <= bytes->size;
}

/* The target of a record's reference, by its place in the file. */
CW_HOT uint64_t cw_phd_reference(const struct cw_phd_bytes *bytes, const struct cw_phd_record *record, uint64_t object,
				 uint64_t index)
{
	int64_t gap =
		cw_phd_signed(bytes, record->references_at + index * record->reference_size, record->reference_size);
	return (object + (uint64_t)gap * CW_PHD_UNIT) & bytes->address_mask;
}

struct cw_phd_cursor {
	uint64_t at;
	uint64_t addr; /* of the object before */
	uint64_t classes[CW_PHD_CACHE_SLOTS];
	uint32_t next_slot;
};

CW_HOT bool cw_phd_is_address(uint64_t addr)
{
	const uint64_t impossible_bits = UINT64_C(0xff) << 56 | (CW_PHD_ALIGNMENT - 1);
	return addr && !(addr & impossible_bits);
}

/*
 * Reads the next record, and looks up its class if that is cached; its address is then the cursor's. False, leaving the
 * cursor as it was, at the end of the records or at damage.
 */
CW_HOT bool cw_phd_step(const struct cw_phd_bytes *bytes, struct cw_phd_cursor *cursor, struct cw_phd_record *record)
{
	if (CW_RARELY(!cw_phd_parse(bytes, cursor->at, record, NULL)))
		return false;
	if (record->is_cached)
		record->class = cursor->classes[record->class];

	uint64_t addr = (cursor->addr + (uint64_t)record->gap * CW_PHD_UNIT) & bytes->address_mask;
	bool needs_class = record->shape <= CW_PHD_IS_OBJECT_ARRAY;
	if (CW_RARELY(!record->gap || !cw_phd_is_address(addr) || (needs_class && !cw_phd_is_address(record->class))))
		return false;

	if (record->shape == CW_PHD_IS_INSTANCE && !record->is_cached) {
		cursor->classes[cursor->next_slot] = record->class;
		cursor->next_slot = (cursor->next_slot + 1) % CW_PHD_CACHE_SLOTS;
	}
	cursor->at = record->end;
	cursor->addr = addr;
	return true;
}

/* What tells the class of any object but a class's own. For an instance it is that class's address. */
CW_HOT uint64_t cw_phd_key(enum cw_phd_shape shape, uint64_t class)
{
	return (shape == CW_PHD_IS_PRIMITIVE_ARRAY ? class * CW_PHD_ALIGNMENT : class) | shape;
}

#endif

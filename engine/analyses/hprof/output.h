/*
 * HPROF's records as bytes. The format is defined by the long comment at the top of HotSpot's
 * src/hotspot/share/services/heapDumper.cpp, whose functions are cited here as JDK 21 has them. Numbers are big-endian.
 */
#ifndef CW_ANALYSES_HPROF_OUTPUT_H
#define CW_ANALYSES_HPROF_OUTPUT_H

#include <endian.h>
#include <stdio.h>
#include <string.h>

#include "model/classes.h"

/* heapDumper.cpp, enum hprofTag. An entry is what it calls a sub-record: a part of a SEGMENT. */
enum cw_hprof_record {
	CW_RECORD_STRING = 0x01,
	CW_RECORD_LOAD_CLASS = 0x02,
	CW_RECORD_FRAME = 0x04,
	CW_RECORD_TRACE = 0x05,
	CW_RECORD_SEGMENT = 0x1c,
	CW_RECORD_HEAP_END = 0x2c,
};
enum cw_hprof_entry {
	CW_ENTRY_JNI_GLOBAL = 0x01,
	CW_ENTRY_JNI_LOCAL = 0x02,
	CW_ENTRY_JAVA_FRAME = 0x03,
	CW_ENTRY_STICKY_CLASS = 0x05,
	CW_ENTRY_MONITOR = 0x07,
	CW_ENTRY_THREAD = 0x08,
	CW_ENTRY_CLASS = 0x20,
	CW_ENTRY_INSTANCE = 0x21,
	CW_ENTRY_OBJECT_ARRAY = 0x22,
	CW_ENTRY_PRIMITIVE_ARRAY = 0x23,
	CW_ENTRY_OTHER_ROOT = 0xff,
};

enum {
	CW_ID_SIZE = 8,
	CW_ENTRY_HEAD_SIZE = 1 + CW_ID_SIZE, /* its tag and the id of its subject */
	CW_OUTPUT_BUFFER_SIZE = 1 << 20,
	/* Every object names the stack trace that allocated it, so all share an empty one: STACK_TRACE_ID. */
	CW_EMPTY_TRACE = 1,
};

struct cw_output {
	FILE *stream; /* errors are left in it */
	uint8_t *buffer;
	size_t used;
	bool is_segment; /* the buffer holds entries, which will go out as one segment */
	uint64_t bytes_written;

	struct cw_name_table string_ids;
	struct cw_arena arena;
};

/* Starts with the file's header, whose time is given in seconds since 1970. */
void cw_output_init(struct cw_output *out, FILE *stream, uint64_t time);
/* Ends the heap, and writes all that is left. */
void cw_output_finish(struct cw_output *out);
void cw_output_deinit(struct cw_output *out);
void cw_output_flush(struct cw_output *out);

/* Stores the low `size` bytes of a number, and returns what follows. It may overwrite up to 8 bytes. */
static inline uint8_t *cw_store_number(uint8_t *at, uint64_t value, unsigned size)
{
	uint64_t big_endian = htobe64(value << (64 - 8 * size));
	memcpy(at, &big_endian, sizeof big_endian);
	return at + size;
}

static inline void cw_put(struct cw_output *out, uint64_t value, unsigned size)
{
	if (CW_RARELY(out->used > CW_OUTPUT_BUFFER_SIZE))
		cw_output_flush(out);
	cw_store_number(out->buffer + out->used, value, size);
	out->used += size;
}

/* Puts `count` numbers of `size` bytes from a C array, which is no larger than the buffer. */
void cw_put_numbers(struct cw_output *out, const void *numbers, size_t count, unsigned size);

/* Records come before the first entry. */
void cw_start_record(struct cw_output *out, enum cw_hprof_record tag, uint32_t size);
/* The first use of a text writes its record, so every one must be asked for before the first entry. */
uint64_t cw_string_id(struct cw_output *out, const char *text);

void cw_start_segment(struct cw_output *out, uint64_t entry_size);
/* `size` counts the head too. For an entry that fits the buffer it may be too large; for any other it is exact. */
static inline void cw_start_entry(struct cw_output *out, enum cw_hprof_entry tag, uint64_t id, uint64_t size)
{
	if (CW_RARELY(!out->is_segment || out->used + size > CW_OUTPUT_BUFFER_SIZE))
		cw_start_segment(out, size);

	uint8_t *at = cw_store_number(out->buffer + out->used, tag, 1);
	cw_store_number(at, id, CW_ID_SIZE);
	out->used += CW_ENTRY_HEAD_SIZE;
}

/* The code of a descriptor's type, and the size of its values in the file. */
unsigned cw_type_code(char descriptor);
unsigned cw_size_in_file(char descriptor);

#endif

/* Reads the numbers of DWARF's encodings from bytes in hand. Past the end it gives 0, and remembers. */
#ifndef CW_NATIVE_BYTE_READER_H
#define CW_NATIVE_BYTE_READER_H

#include "base/alloc.h"
#include "dump/reader.h"

struct cw_byte_reader {
	const uint8_t *bytes;
	uint64_t size, at;
	bool is_swapped, has_failed;
};

static inline bool cw_bytes_remain(const struct cw_byte_reader *reader)
{
	return !reader->has_failed && reader->at < reader->size;
}

/* NULL if there are not so many. */
static inline const uint8_t *cw_bytes_take(struct cw_byte_reader *reader, uint64_t count)
{
	reader->has_failed |= reader->at > reader->size || count > reader->size - reader->at;
	if (reader->has_failed)
		return NULL;

	reader->at += count;
	return reader->bytes + reader->at - count;
}

/* `size` is 1, 2, 4 or 8. */
static inline uint64_t cw_bytes_number(struct cw_byte_reader *reader, unsigned size)
{
	const uint8_t *bytes = cw_bytes_take(reader, size);

	return bytes ? cw_load(bytes, size, reader->is_swapped) : 0;
}

/* DWARF 5, 7.6. */
static inline uint64_t cw_bytes_leb128(struct cw_byte_reader *reader, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = cw_bytes_number(reader, 1);

		value |= (byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return is_signed ? (uint64_t)cw_sign_extend(value, CW_MIN(shift + 7, 64)) : value;
	}
	reader->has_failed = true;
	return 0;
}

#endif

/* Numbers as bytes in memory. */
#ifndef CW_BASE_BYTES_H
#define CW_BASE_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* An unsigned number of 1, 2, 4 or 8 bytes. */
static inline uint64_t cw_load(const uint8_t *bytes, unsigned size, bool swapped)
{
	if (size == 4) {
		uint32_t value;
		memcpy(&value, bytes, sizeof value);
		return swapped ? __builtin_bswap32(value) : value;
	}
	if (size == 8) {
		uint64_t value;
		memcpy(&value, bytes, sizeof value);
		return swapped ? __builtin_bswap64(value) : value;
	}
	if (size == 2) {
		uint16_t value;
		memcpy(&value, bytes, sizeof value);
		return swapped ? __builtin_bswap16(value) : value;
	}
	return bytes[0];
}

/* The float or double whose bits those are. */
static inline double cw_real_from_bits(uint64_t bits, unsigned size)
{
	union {
		uint32_t bits;
		float value;
	} single = {(uint32_t)bits};
	union {
		uint64_t bits;
		double value;
	} full = {bits};
	return size == 4 ? single.value : full.value;
}

/* Reverses the bytes of each of `count` numbers, in place. */
static inline void cw_swap_each(uint8_t *numbers, size_t count, unsigned size)
{
	for (uint8_t *number = numbers; size > 1 && number < numbers + count * size; number += size) {
		uint64_t value = cw_load(number, size, true);
		if (size == 2)
			memcpy(number, &(uint16_t){value}, 2);
		else if (size == 4)
			memcpy(number, &(uint32_t){value}, 4);
		else
			memcpy(number, &value, 8);
	}
}

#endif

/* Searches through all the bytes that a dump saved. */
#ifndef CW_DUMP_SCAN_H
#define CW_DUMP_SCAN_H

#include "dump/reader.h"

struct cw_pattern {
	const uint8_t *bytes;
	size_t size;
	unsigned alignment; /* a power of two */
};

/* The first match in [low, high), on the caller's thread. */
bool cw_scan_first(const struct cw_dump *dump, const struct cw_pattern *pattern, uint64_t low, uint64_t high,
		   uint64_t *found);
/* Appends the first `most` matches in [low, high), by address, using all the workers. False if cancelled. */
bool cw_scan(const struct cw_dump *dump, const struct cw_pattern *pattern, uint64_t low, uint64_t high, size_t most,
	     cw_addresses *found, struct cw_job *job);
/* A number as the dump would store it, in `bytes`. */
struct cw_pattern cw_pattern_of_number(const struct cw_dump *dump, uint64_t value, unsigned size,
				       uint8_t bytes[static 8]);

#endif

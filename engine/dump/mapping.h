/* A file mapped into memory, read-only, that survives being cut short while it is open. */
#ifndef CW_DUMP_MAPPING_H
#define CW_DUMP_MAPPING_H

#include <stdatomic.h>

#include "base/fault.h"

struct cw_mapping {
	int descriptor;
	const uint8_t *bytes;
	uint64_t size;
	_Atomic uint64_t present; /* how many bytes the file still has */
};

/* Takes over the descriptor, even on failure. NULL, with errno set, on failure. */
struct cw_mapping *cw_mapping_create(int descriptor);
/* A regular file that is not empty; NULL otherwise. */
struct cw_mapping *cw_mapping_open(const char *path);
void cw_mapping_destroy(struct cw_mapping *mapping);
void cw_mapping_refresh(struct cw_mapping *mapping);

#endif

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

/* Keeps a duplicate of the descriptor. NULL, with errno set, on failure. */
struct cw_mapping *cw_mapping_create(int descriptor);
/* A regular file that is not empty. NULL, with errno set, for anything else. */
struct cw_mapping *cw_mapping_open(const char *path);
/* `mapping` may be NULL. */
void cw_mapping_destroy(struct cw_mapping *mapping);
/* For CW_SCOPED. */
void cw_mapping_release(struct cw_mapping **mapping);
/* Lowers `present` to the file's size of now. */
void cw_mapping_refresh(struct cw_mapping *mapping);

#endif

/* Compressed cores and archives, unpacked once into the cache. */
#ifndef CW_DUMP_UNPACK_H
#define CW_DUMP_UNPACK_H

#include "base/alloc.h"
#include "dump/cache.h"
#include "dump/kinds.h"

struct cw_packed_file {
	const char *name; /* as the archive has it; it never chooses `path` */
	const char *path;
	enum cw_file_kind kind;
};

/* Starts as `{0}`. */
struct cw_unpacked {
	struct cw_cache_entry entry;
	CW_VECTOR(struct cw_packed_file) members;
	const char *problem; /* why unpacking stopped early, or NULL */
	struct cw_arena arena;
};

/* Returns a descriptor of the core, or -1. `member` chooses among several, and may be NULL. */
int cw_unpack(int descriptor, const char *name, const char *member, struct cw_unpacked *unpacked, struct cw_job *job,
	      struct cw_error *error);
void cw_unpacked_deinit(struct cw_unpacked *unpacked);

#endif

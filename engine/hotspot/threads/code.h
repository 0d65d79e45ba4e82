/* The code cache: blobs, and what compiled methods record of their frames. */
#ifndef CW_HOTSPOT_THREADS_CODE_H
#define CW_HOTSPOT_THREADS_CODE_H

#include "hotspot/hotspot.h"

struct cw_hs_blob {
	struct cw_ptr header; /* an nmethod, if `method` is set */
	const char *name;
	uint64_t block; /* the HeapBlock before it */
	uint64_t method, code, frame_size, end;
};

/* Appends the address of each CodeHeap. */
void cw_hs_list_code_heaps(const struct cw_hs *hs, cw_addresses *heaps, struct cw_fault *fault);
/* Visits each blob in the code cache. A fault ends the walk of its CodeHeap. */
typedef void cw_hs_visit_blob(void *context, const struct cw_hs_blob *blob, struct cw_fault *fault);
void cw_hs_each_blob(const struct cw_hs *hs, cw_hs_visit_blob *visit, void *context, struct cw_fault *fault);
/* False, with no fault, if `pc` is not in the code cache. */
bool cw_hs_blob_at(const struct cw_hs *hs, uint64_t pc, struct cw_arena *arena, struct cw_hs_blob *blob,
		   struct cw_fault *fault);

/* Where a compiled method keeps its debug information. */
struct cw_hs_scopes {
	uint64_t places, places_end; /* PcDescs */
	uint64_t data, metadata, oops, oops_end;
};
struct cw_hs_scopes cw_hs_scopes_of(const struct cw_hs_blob *blob, struct cw_fault *fault);
/* The offset in `data` of the innermost scope at `pc`; or, unless `must_be_exact`, at the next place after it. 0 if
 * none. */
uint64_t cw_hs_scope_at(const struct cw_hs *hs, const struct cw_hs_blob *blob, uint64_t pc, bool must_be_exact,
			struct cw_fault *fault);

struct cw_hs_map_entry {
	enum { CW_HS_OOP, CW_HS_NARROW_OOP, CW_HS_SAVED, CW_HS_OTHER } kind;
	uint32_t place, saved_register; /* VMRegs */
};
typedef CW_VECTOR(struct cw_hs_map_entry) cw_hs_oop_map;
/* False if the blob has no map for that very pc. */
bool cw_hs_read_oop_map(const struct cw_hs *hs, const struct cw_hs_blob *blob, uint64_t pc, cw_hs_oop_map *map,
			struct cw_fault *fault);

#endif

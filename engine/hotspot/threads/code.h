/* The code cache: its blobs, and what compiled code records of its frames. */
#ifndef CW_HOTSPOT_THREADS_CODE_H
#define CW_HOTSPOT_THREADS_CODE_H

#include "hotspot/hotspot.h"

struct cw_hs_blob {
	const struct cw_hs *hs;
	struct cw_ptr header; /* a CodeBlob; an nmethod, if `method` is set */
	const char *name;
	uint64_t block;	     /* the HeapBlock before it */
	uint64_t method;     /* the Method that it was compiled from, or 0 */
	uint64_t code, end;  /* its first instruction, and the end of the blob */
	uint64_t frame_size; /* in bytes, with the return address; 0 if it records none */
};

/* The elements of a GrowableArray of pointers, of which there may be `most`. */
struct cw_cursor cw_hs_growable_array(const struct cw_hs *hs, uint64_t array, uint64_t most, struct cw_fault *fault);
/* Appends the address of each CodeHeap. */
void cw_hs_list_code_heaps(const struct cw_hs *hs, cw_addresses *heaps, struct cw_fault *fault);
/* Visits each blob in the code cache. A fault ends the walk of its CodeHeap. */
typedef void cw_hs_visit_blob(void *context, const struct cw_hs_blob *blob, struct cw_fault *fault);
void cw_hs_each_blob(const struct cw_hs *hs, cw_hs_visit_blob *visit, void *context, struct cw_fault *fault);
/* False, with no fault, if `pc` is not in the code cache. */
bool cw_hs_blob_at(const struct cw_hs *hs, uint64_t pc, struct cw_arena *arena, struct cw_hs_blob *blob,
		   struct cw_fault *fault);

/* JDK 11 to 21 keep the `address` of each part of a blob, and the others its `offset`. Both name members. */
uint64_t cw_hs_part_of_blob(struct cw_ptr blob, const char *address, const char *offset, struct cw_fault *fault);
/* Whether `pc` is what the VM puts in place of the return address of a method's frame, to have it deoptimised. */
bool cw_hs_is_deopt_handler(const struct cw_hs_blob *blob, uint64_t pc);
/* Whether `pc` is past a method's own code, where its handlers and the stubs of its calls are. */
bool cw_hs_is_in_stubs(const struct cw_hs_blob *blob, uint64_t pc);
/* The instruction from which the blob has its frame; its first, if that is not known. */
uint64_t cw_hs_frame_complete(const struct cw_hs_blob *blob);
/* Where the interpreter hands a running loop over to the blob; 0 unless it was compiled for that. */
uint64_t cw_hs_osr_entry(const struct cw_hs_blob *blob);

/* code_tables.c: where a compiled method keeps its debug information. */
struct cw_hs_scopes {
	uint64_t places, places_end; /* PcDescs */
	uint64_t data;		     /* the streams of scopes and values, which name each other by offsets from here */
	uint64_t metadata;	     /* the Methods that those name by index */
	uint64_t oops, oops_end;     /* and the objects */
};
struct cw_hs_scopes cw_hs_scopes_of(const struct cw_hs_blob *blob, struct cw_fault *fault);

/* What is recorded of one place in the code, as offsets in `data`. 0 stands for none. */
struct cw_hs_place {
	uint64_t scope;	  /* the innermost */
	uint64_t objects; /* the list of those that escape analysis removed */
};
/* The place at `pc`; or, unless `must_be_exact`, the next one after it. */
struct cw_hs_place cw_hs_place_at(const struct cw_hs *hs, const struct cw_hs_blob *blob, uint64_t pc,
				  bool must_be_exact, struct cw_fault *fault);

/* Registers and stack slots of four bytes are numbered in one row, as VMRegs. */
struct cw_hs_map_entry {
	enum { CW_HS_OOP, CW_HS_NARROW_OOP, CW_HS_SAVED, CW_HS_OTHER } kind;
	uint32_t place;
	uint32_t saved_register; /* for CW_HS_SAVED: the caller's register that `place` holds */
};
typedef CW_VECTOR(struct cw_hs_map_entry) cw_hs_oop_map;
/* Both are false if the blob has no map for that very pc. */
bool cw_hs_has_oop_map(const struct cw_hs *hs, const struct cw_hs_blob *blob, uint64_t pc);
bool cw_hs_read_oop_map(const struct cw_hs *hs, const struct cw_hs_blob *blob, uint64_t pc, cw_hs_oop_map *map,
			struct cw_fault *fault);

#endif

/* Indexes of the stretches of memory whose purpose is known. They may nest. Text is raw. */
#ifndef CW_ANALYSES_WHATIS_PLACES_H
#define CW_ANALYSES_WHATIS_PLACES_H

#include "vm/extents.h"

/* Who can tell a place's slots. */
enum cw_owner {
	CW_OWNER_NONE,
	CW_OWNER_REGION,
	CW_OWNER_OBJECT,    /* `subject` is its address, which for an array's outlying elements lies elsewhere */
	CW_OWNER_RAM_CLASS, /* `subject` is the class's address */
	CW_OWNER_ROM_CLASS,
	CW_OWNER_STACK, /* `subject` is the thread's `addr` */
	CW_OWNER_STRUCTURE,
	CW_OWNER_SYMBOL,
	CW_OWNER_BLOCK, /* of malloc's; `subject` is its address, which follows its header */
};

struct cw_place {
	uint64_t low, high;
	enum cw_place_kind kind;
	const char *what;
	enum cw_owner owner;
	uint64_t subject;	    /* as `owner` says; of a buffer, its object; of an instruction, its method */
	const struct cw_type *type; /* of a structure, or of each in a row of them */
	enum cw_memory_use use;
	uint32_t outer; /* 1 more than the index of the last place that was open at `low`; 0 for none */
};

/* Static text: "compiled-method" and the like. */
const char *cw_place_kind_name(enum cw_place_kind kind);

/* Starts as `{0}`. */
struct cw_places {
	CW_VECTOR(struct cw_place) list; /* by address, the outer first */
	struct cw_damage_log damage;
	struct cw_arena arena;
};

void cw_places_deinit(struct cw_places *places);
/* The same for one from cw_alloc, which may be NULL. Its type suits a recipe. */
void cw_places_destroy(void *places);
/* An index is built by adding places in any order, and then sorting them. Empty ones and repeats are dropped. */
void cw_places_add(struct cw_places *places, struct cw_place place);
void cw_places_sort(struct cw_places *places);

/* These four live as long as the runtime. First the few large places: the VM's areas, stacks and modules. Quick, and
 * never NULL. */
const struct cw_places *cw_areas(struct cw_runtime *runtime);
/* Those, and classes, structures, compiled methods, allocations and what objects own outside the heap. */
const struct cw_places *cw_all_places(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error);
/* All of them if they are ready, else the areas. */
const struct cw_places *cw_places_so_far(struct cw_runtime *runtime);
/* The memory of direct buffers. It takes a walk of the heap; NULL if that fails. */
const struct cw_places *cw_buffers(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error);

/* The innermost that holds `addr`, or NULL. `until`, unless NULL, is lowered to where that answer may change. */
const struct cw_place *cw_place_at(const struct cw_places *places, uint64_t addr, uint64_t *until);
/* The next outwards that holds `addr`, or NULL. */
const struct cw_place *cw_place_around(const struct cw_places *places, const struct cw_place *place, uint64_t addr);
/* What the byte is used for, by the innermost place that says. `until` as above. */
enum cw_memory_use cw_use_at(struct cw_runtime *runtime, const struct cw_places *places, uint64_t addr,
			     uint64_t *until);
/* The same for a whole mapping, by the areas alone. */
enum cw_memory_use cw_segment_use(struct cw_runtime *runtime, const struct cw_segment *segment);
/* Adds up, by use, the bytes that a truncated core has lost. */
void cw_sum_cut_off(struct cw_runtime *runtime, uint64_t lost[CW_MEMORY_USE_COUNT]);
bool cw_is_in_mapped_file(const struct cw_dump *dump, uint64_t addr);
const char *cw_use_name(enum cw_memory_use use);

#endif

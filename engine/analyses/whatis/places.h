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
};

/* The kinds of place that code treats apart. `kind` is only their word. */
enum cw_nature {
	CW_NATURE_OTHER,
	CW_NATURE_MODULE,
	CW_NATURE_VARIABLE,
	CW_NATURE_BUFFER,      /* `subject` is its object */
	CW_NATURE_INSTRUCTION, /* `subject` is its method */
	CW_NATURE_FREE,
	CW_NATURE_DAMAGE,
};

struct cw_place {
	uint64_t low, high;
	const char *kind, *what;
	enum cw_owner owner;
	uint64_t subject;
	const struct cw_type *type; /* of a structure, or of each in a row of them */
	enum cw_memory_use use;
	enum cw_nature nature;
	uint32_t outer; /* 1 more than the index of the last place that was open at `low`; 0 for none */
};

struct cw_places {
	CW_VECTOR(struct cw_place) list; /* by address, the outer first */
	struct cw_damage_log damage;
	struct cw_arena arena;
};

/* The few large ones: the VM's areas, stacks and modules. Quick, and never NULL. */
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
const char *cw_use_name(enum cw_memory_use use);

#endif

/* The VM's memory outside the Java heap and its classes: what `whatis` and the native memory pages are made from. */
#ifndef CW_VM_EXTENTS_H
#define CW_VM_EXTENTS_H

#include "vm/runtime.h"

/* What a stretch of memory is for, when the process's mappings are summed. */
enum cw_memory_use {
	CW_MEMORY_OTHER,
	CW_MEMORY_HEAP,
	CW_MEMORY_CLASSES,
	CW_MEMORY_CODE,
	CW_MEMORY_STACKS,
	CW_MEMORY_DIRECT_BUFFERS,
	CW_MEMORY_LIBRARIES,
	CW_MEMORY_COLLECTOR, /* mark maps, card tables and the like */
	CW_MEMORY_FILES,     /* any others that are mapped */
	CW_MEMORY_MALLOC,    /* what the C library has taken for its blocks, in use or free */
	CW_MEMORY_USE_COUNT,
};

/* What a stretch of memory is. cw_place_kind_name() in analyses/whatis/places.c has the word for each. */
enum cw_place_kind {
	/* Those that a VM reports as extents. */
	CW_PLACE_AREA,
	CW_PLACE_SEGMENT,
	CW_PLACE_ARCHIVE,
	CW_PLACE_TYPE_DATA,
	CW_PLACE_STRUCTURE,
	CW_PLACE_TABLE,
	CW_PLACE_ELEMENT,
	CW_PLACE_ALLOCATION,
	CW_PLACE_COMPILED_METHOD,
	CW_PLACE_STUB,

	/* Those that whatis finds by itself. */
	CW_PLACE_MAPPING,
	CW_PLACE_MODULE,
	CW_PLACE_FUNCTION,
	CW_PLACE_VARIABLE,
	CW_PLACE_STACK,
	CW_PLACE_REGION,
	CW_PLACE_OBJECT,
	CW_PLACE_ARRAY_ELEMENTS,
	CW_PLACE_BUFFER,
	CW_PLACE_FREE,
	CW_PLACE_DAMAGE,
	CW_PLACE_RAM_CLASS,
	CW_PLACE_ROM_CLASS,
	CW_PLACE_INSTRUCTION,
	CW_PLACE_SECTION,
	CW_PLACE_SLOT,
	CW_PLACE_PADDING,
	CW_PLACE_KIND_COUNT,
};

/* A stretch of memory with a known purpose. Extents may nest. */
struct cw_extent {
	uint64_t low, high;
	enum cw_place_kind kind;
	const char *what;	    /* raw text that lives only for the call */
	const struct cw_type *type; /* if it is one structure or an array of them */
	enum cw_memory_use use;
};

struct cw_extent_visitor {
	void (*visit)(void *context, const struct cw_extent *extent);
	void *context;
};

/* One of the VM's own accounts of native memory. The figures include those of the deeper ones that follow it. */
struct cw_category {
	const char *name;
	unsigned depth;
	uint64_t addr, bytes, allocations;
};

/* Starts as `{0}`. */
struct cw_categories {
	CW_VECTOR(struct cw_category) list;
	struct cw_arena arena;
	struct cw_fault fault;
};

/*
 * Fills in the VM's own accounts. False if it keeps none; with `fault` set, the list is incomplete. The caller owns
 * `categories` and their text, and releases them in either case.
 */
bool cw_runtime_categories(struct cw_runtime *runtime, struct cw_categories *categories);
void cw_categories_deinit(struct cw_categories *categories);
/*
 * Reports each block from the VM's allocator, with its call site as `what`. False if blocks are not tagged. A cancelled
 * job leaves some out, and so does a core that was cut off.
 */
bool cw_runtime_allocations(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor, struct cw_job *job);

#endif

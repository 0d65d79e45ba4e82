/*
 * Who owns the memory outside the Java heap.
 *
 * Java objects whose layout is known claim their memory first. Any other block goes to whatever reaches it by the
 * shortest chain of words that look like pointers. That is conservative: a stale word can give a block a wrong owner,
 * and a pointer that is kept in disguise leaves it unowned.
 */
#ifndef CW_ANALYSES_OFFHEAP_OFFHEAP_H
#define CW_ANALYSES_OFFHEAP_OFFHEAP_H

#include "analyses/graph/wholeness.h"
#include "native/malloc/malloc.h"

enum cw_offheap_kind {
	/* Those whose owner is a Java object. */
	CW_OFFHEAP_DIRECT_BUFFER,
	CW_OFFHEAP_DEAD_BUFFER, /* garbage, whose cleaner is yet to run */
	CW_OFFHEAP_MAPPED_BUFFER,
	CW_OFFHEAP_DEAD_MAPPING,
	CW_OFFHEAP_ZLIB,
	CW_OFFHEAP_DEAD_ZLIB,
	CW_OFFHEAP_NETTY_BUFFER,
	CW_OFFHEAP_NETTY_CHUNK,	     /* what no live buffer has of the pool */
	CW_OFFHEAP_NETTY_UNRELEASED, /* what the pool gave to buffers that are gone */
	CW_OFFHEAP_SEGMENT,
	CW_OFFHEAP_LONG_FIELD,

	CW_OFFHEAP_VM,
	CW_OFFHEAP_LIBRARY,
	CW_OFFHEAP_THREAD,
	CW_OFFHEAP_OTHER_MEMORY,
	CW_OFFHEAP_UNOWNED,
	CW_OFFHEAP_KIND_COUNT,
};
/* Static text: "direct-buffer" and the like. */
const char *cw_offheap_kind_name(enum cw_offheap_kind kind);

static inline bool cw_is_owned_by_java(enum cw_offheap_kind kind)
{
	return kind < CW_OFFHEAP_VM;
}

/* Memory of one kind that has one holder. Text is raw. */
struct cw_offheap_group {
	enum cw_offheap_kind kind;
	uint64_t count, bytes; /* the count is of Java objects where those are the owners, and else of blocks */
	const char *held_by;   /* NULL if nothing holds it; but for unowned blocks that Netty counts, that counter */
	const char *what;      /* more about it, or NULL */
	uint64_t example;      /* likewise an object, or else a block; 0 if there is none */
	uint64_t block_size;   /* of each unowned block; 0 if they differ */
};

struct cw_offheap {
	const struct cw_malloc *malloc;
	CW_VECTOR(struct cw_offheap_group) groups; /* largest first */
	uint64_t bytes[CW_OFFHEAP_KIND_COUNT];
	uint64_t anonymous_bytes; /* all but the mapped files */

	/* Netty's own count of what it takes past the JDK, and the part of that which no live buffer stands for. */
	uint64_t netty_counter, netty_unowned;

	const struct cw_wholeness *wholeness; /* of the Java graph; NULL if there is none */
	const char *java_problem;	      /* why the Java side is missing, though there was a JVM; or NULL */
	struct cw_damage_log damage;

	struct cw_ownership *ownership; /* the analysis's own */
	struct cw_arena arena;
};

/* Built on first use, shared and read-only; it lives as long as the runtime. NULL if cancelled, or out of memory. */
const struct cw_offheap *cw_offheap(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error);

/* The group of the used block that holds the byte, or NULL. */
const struct cw_offheap_group *cw_group_of_block(const struct cw_offheap *offheap, uint64_t addr);

/* How a block is reached. The caller releases `steps`. */
struct cw_block_path {
	const struct cw_offheap_group *group;
	uint64_t object;    /* the Java object that holds the first block, or 0 */
	const char *field;  /* and by which field, or for a static its full name; or NULL */
	const char *thread; /* whose register holds the first block; or NULL */
	/* From the block back to the first. */
	CW_VECTOR(struct cw_block_step {
		uint64_t addr, size;
		uint64_t slot; /* where the word lies that points into it; 0 if in no memory */
	}) steps;
};
/* False if no used block holds the byte, or if there is no memory for so long a path. */
bool cw_find_block_path(const struct cw_offheap *offheap, uint64_t addr, struct cw_block_path *path);

#endif

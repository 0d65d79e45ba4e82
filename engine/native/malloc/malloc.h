/*
 * The blocks of the C library's malloc. glibc's are walked, with no need of its symbols; other allocators are only
 * named. All that is here lives as long as the runtime, and threads may share it.
 */
#ifndef CW_NATIVE_MALLOC_MALLOC_H
#define CW_NATIVE_MALLOC_MALLOC_H

#include "vm/runtime.h"

enum cw_block_state {
	CW_BLOCK_USED,
	CW_BLOCK_CACHED, /* freed, but kept by a thread for its own next request */
	CW_BLOCK_FREE,
	CW_BLOCK_TOP, /* the free end of an arena, which malloc can give back to the kernel */
	CW_BLOCK_STATE_COUNT,
};

/* The word before a block is its header, which holds its size. */
struct cw_block {
	uint64_t addr; /* as malloc returned it */
	uint64_t size; /* what its owner may use, which can be more than was asked for */
	enum cw_block_state state;
};

/* By state. The bytes include the headers. */
struct cw_block_sums {
	uint64_t bytes[CW_BLOCK_STATE_COUNT], counts[CW_BLOCK_STATE_COUNT];
	uint64_t overhead;   /* malloc's own records */
	uint64_t unreadable; /* damaged, or not in the core */
};
void cw_block_sums_add(struct cw_block_sums *sums, const struct cw_block_sums *more);

/* These two divide the bytes as mallinfo2 does, to which the threads' caches are in use. */
static inline uint64_t cw_used_bytes(const struct cw_block_sums *sums)
{
	return sums->bytes[CW_BLOCK_USED] + sums->bytes[CW_BLOCK_CACHED] + sums->overhead;
}

static inline uint64_t cw_free_bytes(const struct cw_block_sums *sums)
{
	return sums->bytes[CW_BLOCK_FREE] + sums->bytes[CW_BLOCK_TOP];
}

struct cw_malloc_arena {
	uint64_t addr;	  /* of its malloc_state; 0 for the blocks that are mapped singly */
	const char *name; /* "main", "arena 1" and so on, or "mapped" */
	bool is_locked;	  /* a thread was inside it, and may have been halfway through a change */
	struct cw_block_sums sums;
};

/* Memory that malloc has from the kernel: a heap of an arena, or a singly mapped block. */
struct cw_malloc_range {
	uint64_t low, high;
	uint64_t reserved_high; /* from `high` to here is kept for it to grow into */
	uint32_t arena;		/* an index */
	struct cw_block_sums sums;
	uint64_t first_chunk, top; /* the walker's own */
};

/* A few kilobytes of sound blocks, or one large one. A walk can start at any run. */
struct cw_malloc_run {
	uint64_t low, high; /* from its first header to the end of its last block */
	uint64_t used;	    /* bytes */
	uint32_t count;	    /* of blocks in any state */
	uint32_t range;	    /* an index */
};

/* A place where malloc's records are wrong. */
struct cw_malloc_flaw {
	uint64_t addr;
	uint64_t skipped;    /* the bytes from there on in which no block could be told */
	const char *problem; /* a sentence, which names the neighbours */
	bool is_certain;     /* false if the bytes are only missing, or a thread may have been changing them */
};

/* Small blocks have a class for each size, and the others one for each power of two. */
enum { CW_EXACT_SIZE_CLASSES = 64, CW_SIZE_CLASS_COUNT = 118 };

static inline unsigned cw_size_class(uint64_t size)
{
	return size < 1024 ? (unsigned)size / 16 : CW_EXACT_SIZE_CLASSES + 53 - (unsigned)__builtin_clzll(size);
}

/* The size of the blocks in an exact class, or the least of those in any other. */
static inline uint64_t cw_size_class_start(unsigned rank, unsigned word_size)
{
	return rank < CW_EXACT_SIZE_CLASSES ? (uint64_t)rank * 16 + 16 - word_size
					    : UINT64_C(1024) << (rank - CW_EXACT_SIZE_CLASSES);
}

struct cw_malloc {
	const struct cw_dump *dump;
	const char *allocator;	/* "glibc", "jemalloc", "musl" and so on; NULL if none was recognised */
	const char *not_walked; /* why there are no blocks, as a clause; NULL if they were walked */
	const char *also;	/* another allocator that is loaded beside glibc's, or NULL */

	CW_VECTOR(struct cw_malloc_arena) arenas; /* the main one first, and "mapped" last */
	CW_VECTOR(struct cw_malloc_range) ranges; /* by address; none overlap */
	CW_VECTOR(struct cw_malloc_run) runs;	  /* likewise */
	struct cw_block_sums total, by_size[CW_SIZE_CLASS_COUNT];

	/* With any flaw, the sums may be too low. The first CW_LIMIT_DAMAGE_REPORTS are kept, by address. */
	CW_VECTOR(struct cw_malloc_flaw) flaws;
	uint64_t flaw_count;

	/* The walker's own: blocks whose headers do not tell that they were freed, by address. */
	CW_VECTOR(struct cw_listed_block {
		uint64_t addr;
		uint32_t chunk_size;
		enum cw_block_state state;
	}) listed;
	struct cw_arena text;
};

/* Walks every block, once. NULL if cancelled, or out of memory. */
const struct cw_malloc *cw_malloc(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error);
/* The same if it is ready, else NULL. Never waits. */
const struct cw_malloc *cw_malloc_peek(struct cw_runtime *runtime);

/* Quick, since it walks no blocks: only the arenas and the ranges, with no sums and no runs. Never NULL. */
const struct cw_malloc *cw_malloc_outline(struct cw_runtime *runtime);

/* Each gives the first that ends above `addr`, or NULL. */
const struct cw_malloc_range *cw_malloc_range_from(const struct cw_malloc *malloc, uint64_t addr);
const struct cw_malloc_run *cw_malloc_run_from(const struct cw_malloc *malloc, uint64_t addr);
/* The block that holds the byte, in its body or its header. False if there is none. */
bool cw_block_at(const struct cw_malloc *malloc, uint64_t addr, struct cw_block *block);

/* Gives the blocks of a run, by address: `for (struct cw_blocks it = cw_blocks_of(...); cw_next_block(&it);)`. */
struct cw_blocks {
	struct cw_block block;

	const struct cw_malloc *malloc;
	const struct cw_malloc_run *run;
	uint64_t header;
	size_t listed;
	struct cw_window window;
};
struct cw_blocks cw_blocks_of(const struct cw_malloc *malloc, const struct cw_malloc_run *run);
bool cw_next_block(struct cw_blocks *blocks);

/* Reports the flaws of the walk, and then the free blocks whose links are broken, which the walk does not follow. */
void cw_malloc_check(const struct cw_malloc *malloc, void (*report)(void *context, const struct cw_malloc_flaw *flaw),
		     void *context, struct cw_job *job);

#endif

/* What each thread waits for, and which threads could end that wait. Nothing here walks the heap. */
#ifndef CW_ANALYSES_THREADS_WAITS_H
#define CW_ANALYSES_THREADS_WAITS_H

#include "model/threads.h"

enum cw_awaited_kind {
	CW_AWAITS_NOTHING,
	CW_AWAITS_MONITOR,
	CW_AWAITS_CLASS_INIT,
	CW_AWAITS_VM_LOCK,
	CW_AWAITS_LOCK,
	CW_AWAITS_READ_LOCK,
	CW_AWAITS_WRITE_LOCK,
	CW_AWAITS_STAMPED_LOCK,
	CW_AWAITS_SEMAPHORE,
	CW_AWAITS_LATCH, /* or a Phaser */
	CW_AWAITS_FUTURE,
	CW_AWAITS_CACHE_LOAD,
	CW_AWAITS_THREAD_END,
	CW_AWAITS_CONDITION,
	CW_AWAITS_NOTIFY,
	CW_AWAITS_OTHER, /* parked on anything else, such as a pool or a SynchronousQueue */
};

enum cw_hold {
	CW_HOLD_OWNS,
	CW_HOLD_READS,
	CW_HOLD_IS_AHEAD, /* a writer in the queue, whom no reader may pass */
	CW_HOLD_RUNS,	  /* the task, the load, or the thread that is joined */
};

/* A thread that must act before a wait can end. */
struct cw_keyholder {
	const struct cw_thread *thread; /* NULL if it is not in the list */
	uint64_t addr;			/* that thread's, else its object's; 0 if even that is gone */
	const char *name;		/* NULL if unknown */
	enum cw_hold how;
	bool has_ended;
};

struct cw_awaited {
	enum cw_awaited_kind kind;
	uint64_t object;		    /* the same for all who wait for one thing; but see cw_awaited_object */
	const struct cw_keyholder *holders; /* it needs them all to let go */
	size_t holder_count;
	bool is_guess; /* from the objects in frames, since a heap dump records no monitors */
};

struct cw_waits {
	struct cw_model *model;
	const struct cw_threads *threads;
	struct cw_awaited *awaited; /* by the thread's place in the list */
	struct cw_damage_log damage;
	struct cw_arena arena;
};

/* `threads` is one of the model's lists. Never NULL; shared, read-only, and lives as long as the model. */
const struct cw_waits *cw_waits(struct cw_model *model, const struct cw_threads *threads);
/* The same, but NULL if cancelled. */
const struct cw_waits *cw_find_waits(struct cw_model *model, const struct cw_threads *threads, struct cw_job *job,
				     struct cw_error *error);

/* `thread` is of that list. */
static inline size_t cw_thread_index(const struct cw_waits *waits, const struct cw_thread *thread)
{
	return (size_t)(thread - waits->threads->list.items);
}

static inline const struct cw_awaited *cw_awaited_by(const struct cw_waits *waits, const struct cw_thread *thread)
{
	return &waits->awaited[cw_thread_index(waits, thread)];
}

/* Whether its wait has a time limit. */
bool cw_gives_up(const struct cw_waits *waits, const struct cw_thread *thread);
/* The object to show. A CompletableFuture is known only to the frames of its waiters, which this reads. */
uint64_t cw_awaited_object(const struct cw_waits *waits, const struct cw_thread *thread);
/* The same from its stack, which has its slots. */
uint64_t cw_awaited_object_in(const struct cw_waits *waits, const struct cw_thread *thread,
			      const struct cw_stack *stack);

/* The threads that are in a static initialiser. A heap dump does not say whether they wait for one another. */
size_t cw_count_initialisers(const struct cw_waits *waits);

/* For the files that fill it in. A thread goes by its `addr` or its object. */
struct cw_keyholder cw_keyholder_at(struct cw_waits *waits, uint64_t addr, enum cw_hold how);
/* Makes that thread the only holder, unless `addr` is 0. */
void cw_set_keyholder(struct cw_waits *waits, struct cw_awaited *awaited, uint64_t addr, enum cw_hold how);
/* read_write.c: tells the readers from the writers that wait for a ReentrantReadWriteLock, and finds its holders. */
void cw_settle_read_write_locks(struct cw_waits *waits, const struct cw_job *job);
/* cache_loads.c: finds who waits for a value of a Guava cache, and who loads it. */
void cw_settle_cache_loads(struct cw_waits *waits, const struct cw_job *job);
/* monitor_guesses.c: for a heap dump. */
void cw_guess_monitors(struct cw_waits *waits, const struct cw_job *job);

#endif

/*
 * Who holds an object, in the programmer's words:
 *
 *	Striped.service.quotes			a static, and the programmer's fields beneath it
 *	Server.connections[*].out		the same, through a collection
 *	StandardManager.sessions		a library's field, where the path has none of the programmer's
 *	ThreadLocal Job.current of thread "x"
 *	local `list` of Main.run on thread "x"
 *
 * The words are read off the object's path from a root (analyses/graph/paths.h), which prefers a static to a thread and
 * a thread to a frame. What lies inside a collection or a library goes by the field that holds that. So this names one
 * holder, and there may be others.
 */
#ifndef CW_ANALYSES_HOLDERS_HOLDERS_H
#define CW_ANALYSES_HOLDERS_HOLDERS_H

#include "analyses/graph/paths.h"

/* Where the words lead back to. */
enum cw_holder_kind {
	CW_HELD_BY_NOTHING, /* no root keeps it alive, if the graph is whole */
	CW_HELD_BY_STATIC,
	CW_HELD_BY_FIELD,
	CW_HELD_BY_THREAD_LOCAL,
	CW_HELD_BY_THREAD,
	CW_HELD_BY_FRAME,
	CW_HELD_BY_FINALIZER, /* it waits for its finalize(), or is held by one that does */
	CW_HELD_BY_ROOT,      /* of any other kind */
};

/* It lives as long as the namer. Text is raw, and never NULL. */
struct cw_holder_name {
	enum cw_holder_kind kind;
	const char *words;
	const char *on_any_thread;	/* the same without the thread; equal texts have one address */
	const struct cw_thread *thread; /* that the words name, or NULL */
	const struct cw_class *class;	/* whose static or field they begin with, or NULL */
};

/* For one thread at a time. It remembers each path, so that naming many objects costs little more than naming one. */
struct cw_namer;
/*
 * The first takes a search of the whole graph. NULL, with `error` set, as for cw_paths. The job must outlive it: once
 * that is cancelled, what lies at the end of a very long path is left unnamed.
 */
struct cw_namer *cw_namer_create(struct cw_model *model, struct cw_job *job, struct cw_error *error);
/* `namer` may be NULL. */
void cw_namer_destroy(struct cw_namer *namer);
/* For CW_SCOPED. */
static inline void cw_scoped_namer(struct cw_namer **namer)
{
	cw_namer_destroy(*namer);
}
/* Their `wholeness` says whether a holder may have been missed. */
const struct cw_paths *cw_namer_paths(const struct cw_namer *namer);

/* Never NULL. */
const struct cw_holder_name *cw_holder_of(struct cw_namer *namer, uint64_t addr);
/* The object that those words stand for: the cache, for anything inside it. 0 if nothing holds the object. */
uint64_t cw_named_object(struct cw_namer *namer, uint64_t addr);

/* Many objects, summed by holder. One local or ThreadLocal on many threads is one holder. Starts as `{0}`. */
struct cw_holder_tally {
	CW_VECTOR(struct cw_holder_sum {
		const char *words; /* set by cw_holder_tally_finish; they live as long as the tally */
		enum cw_holder_kind kind;
		uint64_t count, bytes;
		uint64_t example, example_bytes;   /* the largest of the objects */
		uint64_t threads;		   /* how many the words stand for */
		const struct cw_holder_name *name; /* the example's; it lives as long as the namer */
	}) list;

	struct cw_table places, threads_seen;
	struct cw_arena arena;
};
/* `bytes` are whatever the caller is counting. Returns the index in `list`, which holds until the tally is finished. */
size_t cw_holder_tally_add(struct cw_holder_tally *tally, struct cw_namer *namer, uint64_t addr, uint64_t bytes);
/* Sorts the list, by bytes and then by count, largest first, and words it. Add no more afterwards. */
void cw_holder_tally_finish(struct cw_holder_tally *tally);
void cw_holder_tally_deinit(struct cw_holder_tally *tally);

/* A name's words where it stands for as much on that many threads. In the arena. */
const char *cw_words_on_threads(const struct cw_holder_name *name, uint64_t threads, struct cw_arena *arena);

#endif

/* What the files that list OpenJ9's threads, and what those hold, share. */
#ifndef CW_OPENJ9_THREADS_THREADS_H
#define CW_OPENJ9_THREADS_THREADS_H

#include "openj9/openj9.h"
#include "vm/roots.h"

/* states.c: sets the thread's state and what it waits for, from its J9VMThread. Text goes in the arena. */
void cw_j9_read_state(const struct cw_j9 *j9, struct cw_thread *thread, struct cw_arena *arena);

/* continuations.c */

void cw_j9_add_unmounted_threads(const struct cw_j9 *j9, struct cw_threads *threads);
/* The J9VMContinuation with a Continuation object's frames; null if it has none, or is mounted. */
struct cw_ptr cw_j9_unmounted_stack(const struct cw_j9 *j9, uint64_t continuation, struct cw_fault *fault);

/* object_lists.c: the collector chains some kinds of object together, through the hidden field `link`. */

void cw_j9_each_linked(const struct cw_j9 *j9, uint64_t first, const char *link, cw_j9_visit *visit, void *context,
		       struct cw_damage_log *damage);
/* Where all the chains of one kind begin. */
struct cw_j9_object_lists {
	const char *subject; /* in words, for damage reports */
	const char *lists;   /* a member of MM_GCExtensions */
	const char *buffer;  /* a member of each thread's GC_Environment */
	const char *link;
	bool is_buffer_needed; /* so that one which cannot be read is damage */
};
void cw_j9_each_listed(const struct cw_j9 *j9, const struct cw_j9_object_lists *kind, cw_j9_visit *visit, void *context,
		       struct cw_damage_log *damage);

/* roots.c: visits the slot of each object that a J9VMThread or a J9VMContinuation records as locked. */
void cw_j9_each_locked_slot(struct cw_ptr holder, cw_j9_visit *visit, void *context, struct cw_damage_log *damage);

/* edges.c: parts of cw_root_ops. */

void cw_j9_class_edges(struct cw_runtime *runtime, const struct cw_class *class, const struct cw_edge_visitor *visitor,
		       struct cw_damage_log *damage);
void cw_j9_loader_edges(struct cw_runtime *runtime, const struct cw_loader *loader,
			const struct cw_edge_visitor *visitor, struct cw_damage_log *damage);
bool cw_j9_carries_frames(struct cw_runtime *runtime, const struct cw_class *class);
void cw_j9_frame_edges(struct cw_runtime *runtime, const struct cw_object *object,
		       const struct cw_edge_visitor *visitor, struct cw_damage_log *damage);

/* code_names.c: for cw_thread_ops. */
struct cw_machine_code;
bool cw_j9_code_at(struct cw_runtime *runtime, uint64_t pc, struct cw_arena *arena, struct cw_machine_code *code);

/* assertion.c: sets the cause's `message` and `source`, if the stack in [low, high) has those of an assertion. */
void cw_j9_read_assertion(const struct cw_j9 *j9, uint64_t low, uint64_t high, struct cw_cause *cause);

/* cause.c */
void cw_j9_find_cause(struct cw_runtime *runtime, struct cw_cause *cause);
/* Whether the thread that writes the dump does so from the handler of SIGABRT. */
bool cw_j9_was_aborted(const struct cw_j9 *j9, const struct cw_thread *writer);

#endif

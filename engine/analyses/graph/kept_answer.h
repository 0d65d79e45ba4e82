/*
 * A short answer in the cache, as a run of words and texts that are taken in the order in which they were put. With
 * one, a later run needs neither the graph nor a walk of the heap.
 */
#ifndef CW_ANALYSES_GRAPH_KEPT_ANSWER_H
#define CW_ANALYSES_GRAPH_KEPT_ANSWER_H

#include "analyses/graph/wholeness.h"
#include "dump/index_cache.h"

/* Starts as `{0}`. */
struct cw_kept_answer {
	struct cw_kept_index index;
	size_t words_taken;
	cw_addresses words;
	struct cw_text texts;
};
void cw_kept_answer_deinit(struct cw_kept_answer *answer);

/* Whether the heap is so large that what is learnt from its graph is worth keeping. */
bool cw_graph_is_costly(const struct cw_inventory *inventory, const struct cw_edges *edges);

/* False if none is kept. What is taken is copied into the arena. */
bool cw_load_answer(struct cw_model *model, const char *name, struct cw_kept_answer *answer, struct cw_job *job);
uint64_t cw_take_word(struct cw_kept_answer *answer);
const char *cw_take_text(struct cw_kept_answer *answer, struct cw_arena *arena);
/* Its inventory has only the total, and what there is to say about it. */
const struct cw_wholeness *cw_take_wholeness(struct cw_kept_answer *answer, struct cw_model *model,
					     struct cw_arena *arena);

void cw_put_word(struct cw_kept_answer *answer, uint64_t word);
/* `text` may be NULL. */
void cw_put_text(struct cw_kept_answer *answer, const char *text);
void cw_put_wholeness(struct cw_kept_answer *answer, const struct cw_wholeness *wholeness);
void cw_keep_answer(struct cw_model *model, const char *name, const struct cw_kept_answer *answer, struct cw_job *job);

#endif

/*
 * Which few parts of the heap may point to an object. Each part has a Bloom filter of its targets, so the sieve costs
 * three bytes a reference whatever the heap's shape, and a question then reads about a thousandth of the heap.
 */
#ifndef CW_ANALYSES_GRAPH_SIEVE_H
#define CW_ANALYSES_GRAPH_SIEVE_H

#include "model/edges.h"
#include "model/inventory.h"

enum { CW_ELEMENTS_IN_PART = 8 * CW_ELEMENTS_AT_ONCE };

struct cw_sieve_part {
	const uint64_t *words; /* NULL if there was no room for them, so that anything passes */
	uint32_t word_count;
	uint32_t first_element;
	uint64_t array; /* a long one, if the part is a stretch of its elements; 0 for the chunk's other objects */
};
typedef CW_VECTOR(struct cw_sieve_part) cw_sieve_parts;

struct cw_sieve {
	const struct cw_inventory *inventory;
	cw_sieve_parts *by_chunk; /* the parts of each long array in order */
	struct cw_fault fault;	  /* the lowest of those that the walk met */
	struct cw_sieve_worker *workers;
};

/* Built on first use, by one walk on all cores. NULL, with `error` set, if cancelled or if there is no heap. */
const struct cw_sieve *cw_sieve(struct cw_model *model, struct cw_job *job, struct cw_error *error);
/* NULL until it has been built. */
const struct cw_sieve *cw_sieve_peek(struct cw_model *model);

/* Whether its elements have parts to themselves. */
static inline bool cw_is_long_array(const struct cw_edges *edges, const struct cw_object *object, bool has_values)
{
	return CW_RARELY(object->size > CW_ELEMENTS_IN_PART * sizeof(uint32_t)) && has_values &&
	       edges->plans[object->class->index].is_array;
}

/* These are never false for a chunk or a part that does point to `target`. */
bool cw_chunk_may_hold(const struct cw_sieve *sieve, size_t chunk, uint64_t target);
bool cw_part_may_hold(const struct cw_sieve_part *part, uint64_t target);

/* Keeps the fault with the lower address, so that an answer does not depend on how threads shared the work. */
void cw_keep_lowest_fault(struct cw_fault *lowest, const struct cw_fault *fault);

#endif

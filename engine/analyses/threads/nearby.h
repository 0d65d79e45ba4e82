/* A short search of the objects around a few others, nearest first. It needs no index, and leaves damage unreported. */
#ifndef CW_ANALYSES_THREADS_NEARBY_H
#define CW_ANALYSES_THREADS_NEARBY_H

#include "model/objects.h"

struct cw_neighbour {
	uint64_t object;
	const struct cw_class *class;
	const struct cw_java_field *field; /* that led to it; NULL for an element */
	uint64_t index;			   /* of an element */
	size_t from;			   /* the place of the one that led to it, counting from 1; 0 for a start */
	unsigned distance;		   /* in the caller's own measure */
};

/* The caller fills in the first paragraph, and leaves the rest zero. */
struct cw_nearby {
	struct cw_model *model;
	size_t most_objects;
	uint64_t most_elements; /* of each array */

	CW_VECTOR(struct cw_neighbour) met;
	struct cw_table places; /* by object, counting from 1 */
	size_t given;
};
void cw_nearby_deinit(struct cw_nearby *nearby);

/* Adds a place to start from, unless it is null or was met. `field` may be NULL. */
void cw_nearby_start(struct cw_nearby *nearby, uint64_t object, const struct cw_java_field *field);
/* False once all that were met have been given. */
bool cw_nearby_next(struct cw_nearby *nearby, struct cw_neighbour *next);
/*
 * Goes on to what the one that was given last refers to, at that distance. Threads, classes, loaders and weak
 * references lead everywhere, and so stay shut.
 */
void cw_nearby_open(struct cw_nearby *nearby, unsigned distance);
/* NULL if it was not met. Valid until the search goes on. */
const struct cw_neighbour *cw_nearby_find(const struct cw_nearby *nearby, uint64_t object);

#endif

/* The process's mappings, cut into pieces that each have one use, and are committed or not. */
#ifndef CW_ANALYSES_MEMORY_LAYOUT_H
#define CW_ANALYSES_MEMORY_LAYOUT_H

#include "analyses/whatis/places.h"

struct cw_piece {
	uint64_t low, high;
	const struct cw_segment *segment; /* the mapping that it is all or a part of */
	const char *what;		  /* raw text that lives as long as the runtime; or NULL */
	enum cw_memory_use use;
	bool is_committed; /* the process may use it. If not, it is only address space that has been set aside */
};
typedef CW_VECTOR(struct cw_piece) cw_pieces;

/*
 * Appends the pieces, by address. They cover every mapping. `buffers` is from cw_buffers(); if it is NULL, direct
 * buffers count as whatever they lie in, and no object is read.
 */
void cw_list_pieces(struct cw_runtime *runtime, const struct cw_places *buffers, cw_pieces *pieces);
/* Those beyond cw_areas(), such as the stacks of native threads and the collector's tables. Never NULL. */
const struct cw_places *cw_further_areas(struct cw_runtime *runtime);
/* What could not be read of the VM's lists, so that some pieces may be given to the wrong use. Never NULL. */
const struct cw_damage_log *cw_layout_damage(struct cw_runtime *runtime);
/* The use of one byte, with direct buffers not told apart. */
enum cw_memory_use cw_layout_use_at(struct cw_runtime *runtime, uint64_t addr);
/* How many of its bytes the core holds. */
uint64_t cw_piece_saved(const struct cw_piece *piece);

/* stacks.c: adds the stack of each thread that the C library made, be it a Java thread or not, and running or ended. */
void cw_find_native_stacks(const struct cw_dump *dump, struct cw_places *places);
/* Whether the process could not use the mapping, in whichever way the core's writer shows that. */
bool cw_is_inaccessible(const struct cw_dump *dump, const struct cw_segment *segment);

/*
 * touched.c: no core says which pages were resident. So a page counts as touched if the process could write to it and
 * it holds anything but zeroes, which every kind of core can tell alike.
 */
bool cw_piece_may_be_touched(const struct cw_piece *piece);
/* The touched bytes of each piece, to be released with free(). It reads them; NULL if the job was cancelled. */
uint64_t *cw_measure_touched(struct cw_runtime *runtime, const cw_pieces *pieces, struct cw_job *job);

#endif

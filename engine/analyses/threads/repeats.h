/* Recursion in a stack: a few frames that come round again and again. */
#ifndef CW_ANALYSES_THREADS_REPEATS_H
#define CW_ANALYSES_THREADS_REPEATS_H

#include <stddef.h>
#include <stdint.h>

struct cw_repeat {
	size_t period; /* frames in one round */
	size_t rounds; /* whole ones; 0 if there are too few to be worth folding */
};

/* The repeat that starts at the first of these and covers the most. Frames that are alike have equal keys. */
struct cw_repeat cw_repeat_at(const uint64_t *keys, size_t count);

#endif

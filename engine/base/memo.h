/* Answers that are worked out once, kept by a key of a few words, and shared by all threads. Reading takes no lock. */
#ifndef CW_BASE_MEMO_H
#define CW_BASE_MEMO_H

#include "base/alloc.h"

struct cw_memo;
struct cw_memo *cw_memo_create(void);
/* Takes a `struct cw_memo *`, as the `destroy` of a recipe does. */
void cw_memo_destroy(void *memo);

/* NULL if there is none. An answer lives as long as the memo. */
const void *cw_memo_get(const struct cw_memo *memo, const uint64_t *key, size_t key_words);
/*
 * Keeps what `copy` makes of `original` in the memo's arena; or with no `copy`, its `size` bytes. A memo that is full
 * keeps no more, so that no dump can make it grow without end.
 */
typedef const void *cw_memo_copier(const void *original, struct cw_arena *arena);
void cw_memo_put(struct cw_memo *memo, const uint64_t *key, size_t key_words, const void *original, size_t size,
		 cw_memo_copier *copy);

#endif

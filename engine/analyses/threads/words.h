/* Waits and hangs in plain words. Text is raw. */
#ifndef CW_ANALYSES_THREADS_WORDS_H
#define CW_ANALYSES_THREADS_WORDS_H

#include "analyses/threads/hangs.h"
#include "analyses/threads/labels.h"

/* Appends "the monitor of Zoo$Lock", "the initialisation of Zoo" and so on; nothing if it waits for nothing. */
void cw_describe_wait(const struct cw_waits *waits, const struct cw_thread *thread, struct cw_text *text);

/* These give text in the arena. */

/* The same in the programmer's names, which takes a search: "the write lock of Shop.prices". */
const char *cw_wait_in_words(const struct cw_waits *waits, const struct cw_thread *thread, struct cw_arena *arena);
/* Only the field or variable that holds it. */
struct cw_lock_label cw_awaited_label(const struct cw_waits *waits, const struct cw_thread *thread,
				      struct cw_arena *arena);
/* "main", or "importer (ended)". */
const char *cw_keyholder_in_words(const struct cw_keyholder *holder, struct cw_arena *arena);
/* One sentence, with no full stop. */
const char *cw_hang_in_words(const struct cw_waits *waits, const struct cw_hang *hang, struct cw_arena *arena);
/* "main waits in Shop.pay for the lock Shop.till, which clerk holds" */
const char *cw_hung_in_words(const struct cw_waits *waits, const struct cw_hung *hung, struct cw_arena *arena);

/* Static text, as scripts see it: "write-lock" and "semaphore"; "cycle" and "starved-pool". */
const char *cw_awaited_kind_name(enum cw_awaited_kind kind);
const char *cw_hang_kind_name(enum cw_hang_kind kind);

/* Follows the words for `contention`. */
#define CW_CONTENTION_ADVICE "that is usual under load, unless a later dump shows no change"

#endif

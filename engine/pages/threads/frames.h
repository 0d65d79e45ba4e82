/* Threads and frames in words, for the pages that show them. */
#ifndef CW_PAGES_THREADS_FRAMES_H
#define CW_PAGES_THREADS_FRAMES_H

#include "analyses/threads/waits.h"
#include "pages/tables.h"

/* The listed threads, and if `may_walk` the heap, all others. The page says what is missing or damaged. Never NULL. */
const struct cw_threads *cw_threads_for(struct cw_request *request, struct cw_page *page, bool may_walk);
/* To follow the count of cw_threads_so_far(): ", 20 of them virtual", that some are yet to be counted, or nothing. */
const char *cw_virtual_share(struct cw_model *model, struct cw_arena *arena);

/* "Zoo.main", a symbol, or why the frame could not be read. */
const char *cw_frame_title(const struct cw_frame *frame, struct cw_arena *arena);
/* "Zoo.java:197, compiled", "native" or "libc.so.6". */
const char *cw_frame_place(const struct cw_frame *frame, struct cw_arena *arena);
/* Its memory and its class, for the other panes to follow. */
struct cw_selection cw_frame_selection(const struct cw_frame *frame);
/* Adds the name of the thread with that `addr`. */
void cw_row_thread(struct cw_row *row, const struct cw_threads *threads, uint64_t addr);
/* Adds a cell: what the thread waits for. */
void cw_row_wait(struct cw_row *row, const struct cw_waits *waits, const struct cw_thread *thread);
/* Puts the programmer's names in a cell that cw_row_wait has made. That takes a search. */
void cw_name_wait(struct cw_row *row, unsigned column, const struct cw_waits *waits, const struct cw_thread *thread);
/* Adds the names of those who hold it. */
void cw_row_holders(struct cw_row *row, const struct cw_awaited *awaited);
/* The waits of those threads. The page says what is damaged. */
const struct cw_waits *cw_waits_for(struct cw_page *page, const struct cw_threads *threads);

/* headings.c. `waits` is NULL for a thread that is in no list. The second looks at every thread. */
void cw_add_thread_heading(struct cw_page *page, const struct cw_waits *waits, const struct cw_thread *thread,
			   bool names_wait);
void cw_add_held_up(struct cw_page *page, const struct cw_waits *waits, const struct cw_thread *thread);

/* slots.c and registers.c, for the table of commands in stacks.c. */
struct cw_page *cw_run_slots(struct cw_request *request);
struct cw_page *cw_run_registers(struct cw_request *request);

#endif

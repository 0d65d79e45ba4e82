/* Pools that lend connections or other objects. */
#ifndef CW_ANALYSES_THREADS_LENDERS_H
#define CW_ANALYSES_THREADS_LENDERS_H

#include "model/threads.h"

/* Whether it waits in a method such as `borrow` or `getConnection`, rather than for work. */
bool cw_is_borrowing(const struct cw_stack *stack);
/* Whether HikariCP is loaded, and its borrowers park on such an object. It reads no stack. */
bool cw_may_await_connection(struct cw_model *model, uint64_t blocker);

struct cw_loans {
	uint64_t lent;	    /* 0 unless the pool is HikariCP, has lent all, and may open no more */
	uint64_t in_frames; /* those of them that a frame of some thread has */
};
/* Of the pool that `borrower` waits for. It reads every stack. */
struct cw_loans cw_count_loans(struct cw_model *model, const struct cw_threads *threads,
			       const struct cw_thread *borrower);

#endif

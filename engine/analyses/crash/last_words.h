/* What a process said, or was about to say, as it aborted. Text is raw, and in the arena. */
#ifndef CW_ANALYSES_CRASH_LAST_WORDS_H
#define CW_ANALYSES_CRASH_LAST_WORDS_H

#include "analyses/crash/site.h"

struct cw_last_words {
	const char *text; /* NULL if there are none */
	uint64_t addr;
	bool is_guess;
};

/* messages.c: glibc's, as for a failed assertion or a double free; and the one that was given to JNI's FatalError. */
struct cw_last_words cw_libc_message(struct cw_runtime *runtime, struct cw_arena *arena);
struct cw_last_words cw_jni_message(struct cw_runtime *runtime, const struct cw_verdict *verdict,
				    const struct cw_crash_site *site, struct cw_arena *arena);

/* cpp_exception.c */
struct cw_cpp_exception {
	uint64_t addr;	  /* of the thrown object; 0 if there is none */
	const char *type; /* NULL if it cannot be read */
	const char *what; /* NULL unless it is of a class whose text can be found without running it */
};
/* The one that the thread was handling as it called std::terminate. */
struct cw_cpp_exception cw_uncaught_exception(struct cw_runtime *runtime, const struct cw_verdict *verdict,
					      const struct cw_crash_site *site, struct cw_arena *arena);

/* For those two files: the stack memory of the frames that lie above `frame`, as [*low, *high). */
void cw_stack_above(const struct cw_verdict *verdict, const struct cw_frame *frame, uint64_t *low, uint64_t *high);

#endif

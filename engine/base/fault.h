/* Faults (a read that failed, routine in a dump) and errors (a request that failed, told to the user). */
#ifndef CW_BASE_FAULT_H
#define CW_BASE_FAULT_H

#include <stdbool.h>
#include <stdint.h>

#include "corewalk.h"

/*
 * Faults are sticky: a function that takes a `struct cw_fault *` records only the first failure. A read that fails
 * gives zero or NULL, but later reads still run, so a loop must test cw_failed() to end. Start from `{0}`, make a run
 * of reads, and test it before trusting any of them.
 */
static inline bool cw_failed(const struct cw_fault *fault)
{
	return fault->kind != CW_FAULT_NONE;
}

/* `what` is NULL or text that outlives the session's pages. Returns false, to suit `return cw_fail(...)`. */
static inline bool cw_fail(struct cw_fault *fault, enum cw_fault_kind kind, uint64_t addr, const char *what)
{
	if (!cw_failed(fault))
		*fault = (struct cw_fault){kind, addr, what};
	return false;
}

static inline bool cw_fail_like(struct cw_fault *fault, const struct cw_fault *cause)
{
	return cw_fail(fault, cause->kind, cause->addr, cause->what);
}

/* A count that the dump gave for what lies at `addr`; 0, and corrupt, if it is above `most`. */
static inline uint64_t cw_checked_count(uint64_t count, uint64_t most, uint64_t addr, struct cw_fault *fault)
{
	return count <= most ? count : cw_fail(fault, CW_FAULT_CORRUPT, addr, "an impossible count");
}

/* For a read whose failure needs no telling, such as a probe. */
#define CW_IGNORE_FAULT (&(struct cw_fault){0})

/* A fault in words, such as "0xe7f00010 not saved". Returned by value, for use as a printf argument. */
struct cw_fault_words {
	char text[256];
};
struct cw_fault_words cw_fault_words(const struct cw_fault *fault);

/* These return false. `error` may be NULL. */
bool cw_error_set(struct cw_error *error, enum cw_status status, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* The same for a want of memory, saying what it was wanted for. */
bool cw_error_no_memory(struct cw_error *error, const char *purpose);
/* "cannot read <subject>: <fault>", with CW_FAILED. */
bool cw_error_from_fault(struct cw_error *error, const char *subject, const struct cw_fault *fault);

#endif

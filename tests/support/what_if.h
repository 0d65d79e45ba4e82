/* A stored OpenJ9 core, patched into a state of which there is no real dump. */
#ifndef TESTS_SUPPORT_WHAT_IF_H
#define TESTS_SUPPORT_WHAT_IF_H

#include "openj9/openj9.h"
#include "support/support.h"

#define WHAT_IF(test, dump)                                                                                            \
	(struct CMUnitTest)                                                                                            \
	{                                                                                                              \
		.name = #test " " dump, .test_func = (test), .initial_state = (dump)                                   \
	}

/* Starts from an untouched copy of the dump. Returns the original, in which to look things up. */
struct cw_session *what_if(const char *dump);
/* A group's teardown. */
int what_if_end(void **state);

void patch_bytes(uint64_t addr, const void *bytes, size_t size);
/* These fail the test if there is no such member. */
void patch(struct cw_ptr owner, const char *member, uint64_t value);
uint64_t unpatched(struct cw_ptr owner, const char *member);
uint64_t constant_named(const char *name);

/* In the type data. The new name must be no longer than the old. False if there is no such name. */
bool patch_name(const char *name, const char *new_name);
void patch_constant(const char *name, uint64_t value);
/* Changes how members of one type spell it, and returns how many there are. */
size_t patch_spelling(const char *spelling, const char *new_spelling);

/* Opens the copy as it is now. The session lasts until the next call. */
struct cw_session *patched_session(void);

/* All that a command says. The texts live until the program ends. */
struct answer {
	enum cw_status status;
	const char *rows;	/* as TSV */
	const char *complaints; /* its warnings, or its error */
};
struct answer answer_of(struct cw_session *session, const char *command);
/* Fails the test unless the answer is complete, and the same as the original's. */
void assert_unchanged(struct cw_session *patched, const char *command);
/* Fails the test unless the answer is partial for that reason. */
void assert_partial(struct cw_session *patched, const char *command, const char *reason);

#endif

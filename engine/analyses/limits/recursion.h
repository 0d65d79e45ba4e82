/* The methods that a deep stack repeats. */
#ifndef CW_ANALYSES_LIMITS_RECURSION_H
#define CW_ANALYSES_LIMITS_RECURSION_H

#include "analyses/values/throwables.h"

/* Starts as `{0}`; release `methods`. */
struct cw_recursion {
	/* A frame of each, among those given, callers first. Empty if none repeats often enough to be the cause. */
	CW_VECTOR(const struct cw_trace_frame *) methods;
	size_t frames;			      /* how many are theirs */
	const struct cw_trace_frame *entered; /* the most telling frame beneath them, or NULL */
};

/* The frames come innermost first. Where they lack the names of methods, their classes stand in. */
void cw_find_recursion(const struct cw_trace_frame *frames, size_t count, struct cw_recursion *recursion);
/* Appends "Tree.depth calls itself" and the like, by the programmer's methods where it has any. */
void cw_recursion_describe(const struct cw_recursion *recursion, struct cw_text *text);

/* Appends "Class.method"; or "a method of Class", where the dump has no more. */
void cw_trace_frame_name(const struct cw_trace_frame *frame, struct cw_text *text);
/* The programmer's first frame, or else a library's, or else the JDK's. NULL if none has a class. */
const struct cw_trace_frame *cw_most_telling_frame(const struct cw_trace_frame *frames, size_t count);

#endif

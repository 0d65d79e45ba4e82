/* Which frames of a crashed thread matter: the innermost are often those of a library that only noticed. */
#ifndef CW_ANALYSES_CRASH_SITE_H
#define CW_ANALYSES_CRASH_SITE_H

#include "analyses/verdict/verdict.h"

/* Each is in the verdict's stack, or NULL. */
struct cw_crash_site {
	const struct cw_frame *own;    /* the innermost that is not of the C or C++ library */
	const struct cw_frame *called; /* the function of that library which it called */

	/* If `own` is in the JVM, and native code had called that: the function that it called, and its own frame. */
	const struct cw_frame *vm_entry, *vm_caller;
	const struct cw_frame *java; /* the innermost Java frame, outside the JDK if any is */
};
struct cw_crash_site cw_crash_site(const struct cw_verdict *verdict);

bool cw_is_vm_frame(const struct cw_frame *frame);
/* The innermost machine frame above any Java frame whose name holds `part`, or NULL. */
const struct cw_frame *cw_find_machine_frame(const struct cw_verdict *verdict, const char *part);

/* "parse" or "Shop.total". Text is raw, and in the arena. */
const char *cw_crash_frame_name(const struct cw_frame *frame, struct cw_arena *arena);
/* "parse (parser.c:12, libshop.so)". The line of a machine frame, and what is inlined there, need DWARF to be loaded.
 */
const char *cw_crash_frame_words(struct cw_runtime *runtime, const struct cw_verdict *verdict,
				 const struct cw_frame *frame, bool may_load_dwarf, struct cw_arena *arena);

#endif

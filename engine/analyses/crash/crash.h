/* What a crash was, from its signal, its instruction, its stack and its last words. Text is raw. */
#ifndef CW_ANALYSES_CRASH_CRASH_H
#define CW_ANALYSES_CRASH_CRASH_H

#include "analyses/crash/code.h"
#include "analyses/crash/last_words.h"
#include "analyses/crash/overflow.h"

enum cw_crash_kind {
	CW_CRASH_OTHER, /* only the signal is known */
	CW_CRASH_STACK_OVERFLOW,

	/* An access to `address`. */
	CW_CRASH_NULL_POINTER,
	CW_CRASH_NEAR_NULL,  /* a small address, where the instruction shows no null pointer */
	CW_CRASH_NO_ADDRESS, /* a number that cannot be one */
	CW_CRASH_UNMAPPED,
	CW_CRASH_OVERRUN, /* just past the end of the memory before it */
	CW_CRASH_READ_ONLY,
	CW_CRASH_FORBIDDEN,
	CW_CRASH_MISALIGNED,
	CW_CRASH_MAPPED_FILE,

	/* Going on at `address`, where there is no code. */
	CW_CRASH_BAD_CALL,
	CW_CRASH_BAD_RETURN,

	CW_CRASH_DIVISION_BY_ZERO,
	CW_CRASH_DIVISION_OVERFLOW,
	CW_CRASH_TRAP,
	CW_CRASH_ILLEGAL_INSTRUCTION,

	/* The process ended itself. */
	CW_CRASH_VM_ERROR,
	CW_CRASH_JNI_FATAL_ERROR,
	CW_CRASH_JNI_CHECK,
	CW_CRASH_LIBC_MESSAGE,
	CW_CRASH_CPP_EXCEPTION,
	CW_CRASH_PURE_VIRTUAL,
	CW_CRASH_TERMINATE,
	CW_CRASH_ABORT,
	CW_CRASH_RAISED,
};

struct cw_crash {
	enum cw_crash_kind kind;
	struct cw_crash_site site;
	struct cw_machine_code code; /* that the fault is in */

	/* Each of the rest is zero unless the kind has it. */
	struct cw_operation operation;
	uint64_t address;
	enum cw_access access;
	const struct cw_segment *mapping; /* that holds the address, or was overrun */
	enum { CW_UNSAFE_UNSEEN, CW_UNSAFE_NEARBY, CW_UNSAFE_RUNNING } unsafe;
	const char *unsafe_method;						    /* "Unsafe.getLong" */
	enum { CW_THROUGH_NOTHING, CW_THROUGH_BUFFER, CW_THROUGH_SEGMENT } through; /* the JDK's use of Unsafe */
	bool is_in_allocator;

	uint64_t file_offset;
	bool has_file; /* this machine has one at the mapping's path, which need not be the same */
	uint64_t file_size;

	struct cw_overflow overflow;
	struct cw_last_words words;
	struct cw_cpp_exception exception;
};

/* For a verdict whose reason is a crash, or is unexplained. The result points into both that and the arena. Never walks
 * the heap. */
struct cw_crash cw_examine_crash(struct cw_runtime *runtime, const struct cw_verdict *verdict, struct cw_arena *arena);

#endif

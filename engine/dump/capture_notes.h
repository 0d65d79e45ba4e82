/*
 * The notes that `corewalk capture` adds to a core, with what the kernel's cores lack. Their numbers are 64 bits wide,
 * in the core's byte order. Other tools pass over them.
 */
#ifndef CW_DUMP_CAPTURE_NOTES_H
#define CW_DUMP_CAPTURE_NOTES_H

#include <stdint.h>

#define CW_CAPTURE_NOTE_OWNER "corewalk"

/* gdb tells notes by their types alone, so these are far from all others. */
enum {
	CW_NOTE_CAPTURE = 0x43570001, /* a cw_capture_note, and the path of the process's root folder with a NUL */
	CW_NOTE_PROCESSOR_TIME,	      /* nanoseconds, of the thread whose NT_PRSTATUS it follows */
	CW_NOTE_RESIDENT,	      /* a start and an end for each run of resident pages, in rising order */
};

struct cw_capture_note {
	uint64_t time;	       /* in nanoseconds since 1970 */
	uint64_t own_root_pid; /* the process as the capturing machine knows it, if it sees other files; else 0 */
};

#endif

/*
 * A dumped process: its address space, threads and mapped files.
 *
 * The session owns the dump and all that it points at, which last until the session closes. Nothing here is for the
 * caller to free or change. A dump is immutable once open, so threads may share it. Its text is raw (base/text.h).
 */
#ifndef CW_DUMP_DUMP_H
#define CW_DUMP_DUMP_H

#include "base/damage.h"
#include "base/job.h"

/* What the user chose when opening a dump. Strings are NULL when not given. */
struct cw_settings {
	const char *sysroot; /* holds the dumped machine's files, by their full paths or by name alone */
	const char *types;   /* another core of the same build, whose type data stands in for this one's */
	const char *libjvm;  /* lays out a CDS archive file */
	const char *member;  /* which core, in an archive that holds several */
	const char *layout;  /* the sizes of a heap file's objects, in place of those inferred */
	bool debuginfod;     /* debug files may be downloaded */
	unsigned workers;    /* at least 1 once a session is open */
};

/* The bits of a segment's `permissions`. */
enum { CW_READ = 1, CW_WRITE = 2, CW_EXECUTE = 4 };

/* One mapping of the process. They are sorted by address and do not overlap. */
struct cw_segment {
	uint64_t low, high;
	const uint8_t *bytes; /* the first `saved` bytes; only the reader looks here */
	uint64_t saved;	      /* how many the core holds */
	uint64_t promised;    /* how many its headers announce: more than `saved` if it was cut off */
	uint64_t core_offset;
	unsigned permissions;
	const char *path; /* the mapped file, or NULL */
	uint64_t path_offset;
};

/* A thread for which the core has registers. */
struct cw_os_thread {
	uint64_t id;
	int signal;
	const uint8_t *registers; /* the kernel's elf_gregset_t, in the dump's byte order */
	size_t registers_size;
	const uint8_t *vectors; /* the fullest note on its floating-point and vector registers, or NULL */
	size_t vectors_size;
};

struct cw_dump {
	const char *path; /* as the user gave it */
	const struct cw_settings *settings;
	bool is_core; /* false for a plain file, such as a CDS archive, seen as one segment */

	unsigned word_size;
	bool big_endian;
	bool swapped;	  /* the byte order is not this machine's */
	unsigned machine; /* EM_X86_64 and so on */

	struct cw_segment *segments;
	size_t segment_count;
	bool names_all_files;	  /* false if the kernel left out its list, so that data files have no `path` */
	bool names_all_libraries; /* by that list, or else by the dynamic linker's */
	struct cw_os_thread *threads;
	size_t thread_count;

	uint64_t pid;
	const char *program, *arguments; /* as the kernel cut them, to 15 and 79 bytes */
	int signal, signal_code;	 /* of the ELF notes: for a JVM, rarely the real cause */
	bool has_fault_address;
	uint64_t fault_address;
	const uint8_t *auxv;
	size_t auxv_size;

	uint64_t file_size, promised_size; /* the second is larger if the core was cut off */
	struct cw_damage_log damage;	   /* in the headers and notes */
	const char *packing_problem;	   /* why unpacking stopped early, or NULL */

	struct cw_dump_private *private; /* the engine's own */

	bool has_signal_code;		 /* the notes have a siginfo_t, and not just the signal's number */
	uint32_t sender_pid, sender_uid; /* which mean something only if the code says that a process sent it */
};

/* The segment that holds `addr`; NULL if nothing is mapped there. */
const struct cw_segment *cw_dump_segment_at(const struct cw_dump *dump, uint64_t addr);
/* The first segment that ends above `addr`; NULL if there is none. */
const struct cw_segment *cw_dump_segment_from(const struct cw_dump *dump, uint64_t addr);
/* A value of the auxiliary vector, such as AT_ENTRY. False, leaving `value` alone, if the core has no such entry. */
bool cw_dump_auxv(const struct cw_dump *dump, uint64_t tag, uint64_t *value);
/* Static text: "x86-64", "aarch64" and so on, or "unknown processor". */
const char *cw_dump_machine_name(const struct cw_dump *dump);
/* Whether a signal with this si_code says where the fault was. */
bool cw_signal_has_address(int number, int code);

/*
 * The first stretch of saved bytes in [*low, limit) that may hold anything but zeroes, as [*low, *high), within one
 * segment. Scans use it to leap over the holes of a sparse core. False, leaving both alone, when none is left.
 */
bool cw_dump_next_data(const struct cw_dump *dump, uint64_t *low, uint64_t *high, uint64_t limit);
/* A hint that all of [low, high) is about to be read. It does nothing where that cannot be. */
void cw_dump_will_read(const struct cw_dump *dump, uint64_t low, uint64_t high);

/*
 * Looks at the file's size again; from then on, what it lost reads as truncated. True if it has ever shrunk: a read
 * that was under way then may have given zeroes, so ask after any work whose answer matters.
 */
bool cw_dump_has_shrunk(const struct cw_dump *dump);
/*
 * While any file is mapped, a handler of SIGBUS lets a read of a file that has shrunk go on. It passes other signals to
 * the handler that it replaced, and puts that back when the last session closes. With `false` there is no such handler
 * from then on, in the whole process, and such a read raises SIGBUS in the caller. Thread-safe; it cannot fail.
 */
void cw_catch_bus_errors(bool is_allowed);

#endif

/*
 * Writes an ELF core of a running process, which is paused meanwhile and then goes on. docs/capture.md says what the
 * core holds.
 */
#ifndef CW_CAPTURE_CAPTURE_H
#define CW_CAPTURE_CAPTURE_H

#include <sys/types.h>

#include "base/job.h"

struct cw_capture_request {
	pid_t pid;
	const char *path;
	bool may_replace;
	bool saves_all_files; /* mapped data files too, however large */
	unsigned workers;
};

struct cw_capture_report {
	pid_t pid; /* of the process, even if one of its threads was named */
	char name[16];
	uint64_t threads;
	uint64_t pause_nanoseconds;
	uint64_t resident_bytes, disk_bytes;
	uint64_t omitted_file_bytes; /* of mapped data files, which `saves_all_files` would have kept */

	/* Either of these makes the core partial. */
	uint64_t unstopped_threads; /* they were stuck in the kernel, and their registers are missing */
	uint64_t unreadable_bytes;
};

/* The file is private, and appears only on success. Whatever happens, to us too, the process goes on. */
bool cw_capture(const struct cw_capture_request *request, struct cw_capture_report *report, struct cw_job *job,
		struct cw_error *error);

#endif

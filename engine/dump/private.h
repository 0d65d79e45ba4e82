/* What the files of this folder share. */
#ifndef CW_DUMP_PRIVATE_H
#define CW_DUMP_PRIVATE_H

#include <pthread.h>

#include "dump/mapped_files.h"
#include "dump/unpack.h"

/* An entry of the NT_FILE note. */
struct cw_file_range {
	uint64_t low, high, offset;
	const char *path;
};

struct cw_dump_private {
	struct cw_mapping *core;
	struct cw_unpacked unpacked;
	/* For each segment, the stretch around it whose saved bytes follow one another in the core too. */
	struct cw_run {
		uint64_t low, high;
	} * runs;
	CW_VECTOR(struct cw_file_range) file_ranges;
	uint32_t checksum; /* of the headers and notes */
	char identity[40];
	struct cw_arena arena;

	pthread_mutex_t files_lock;
	struct cw_name_table files; /* struct cw_mapped_file, by path */
};

/* Reads the headers and notes of `core`, which starts with ELF's magic. */
bool cw_core_read(struct cw_dump *dump, struct cw_error *error);
void cw_core_read_notes(struct cw_dump *dump, const uint8_t *notes, uint64_t size);

/* The part of the mapped file that stands in for `addr`, which the core did not save. False if there is none. */
bool cw_mapped_file_window(const struct cw_dump *dump, const struct cw_segment *segment, uint64_t addr,
			   struct cw_window *window);
void cw_mapped_files_close(struct cw_dump *dump);

#endif

/* What the files of this folder share. */
#ifndef CW_DUMP_PRIVATE_H
#define CW_DUMP_PRIVATE_H

#include <pthread.h>

#include "base/scope.h"
#include "dump/mapped_files.h"
#include "dump/open.h"
#include "dump/unpack.h"

/* Addresses [low, high) that map a file from `offset` on, as an entry of the NT_FILE note gives them. */
struct cw_file_range {
	uint64_t low, high, offset;
	const char *path;
};

/* Addresses [low, high) whose saved bytes follow one another in the core too, so that one window can cover them. */
struct cw_saved_stretch {
	uint64_t low, high;
};

/* From the notes of capture_notes.h. */
struct cw_captured {
	time_t time;
	uint64_t own_root_pid;
	const char *root;
	cw_addresses times; /* in the order of the dump's threads */
	CW_VECTOR(struct cw_resident_stretch { uint64_t low, high, bytes_before; }) resident;
	bool knows_resident;
};

struct cw_dump_private {
	struct cw_mapping *core;
	struct cw_unpacked unpacked;
	enum cw_file_kind kind;
	struct cw_saved_stretch *stretches; /* the one around each segment */
	uint32_t checksum;		    /* of the headers and notes */
	char identity[40];
	struct cw_captured captured;
	struct cw_arena arena;

	/* While the dump opens. */
	CW_VECTOR(struct cw_file_range) file_ranges;
	size_t segment_capacity, thread_capacity;
	bool lacks_memory; /* for a list whose length the dump decides */

	pthread_mutex_t files_lock;
	struct cw_name_table files; /* struct cw_mapped_file, by path */
};

/* Grows a list whose length the dump decides. When memory runs out it is left as it is, and `lacks_memory` is set. */
void *cw_dump_grow_list(struct cw_dump *dump, void *items, size_t count, size_t *capacity, size_t item_size);

/* core.c: reads the headers and notes of the core, which starts with ELF's magic. */
bool cw_core_read(struct cw_dump *dump, struct cw_error *error);
/* notes.c */
void cw_core_read_notes(struct cw_dump *dump, const uint8_t *notes, uint64_t size);
void cw_core_add_file_range(struct cw_dump *dump, struct cw_file_range range);
/* captured.c: false if the note is damaged. */
bool cw_core_read_capture_note(struct cw_dump *dump, uint64_t type, const uint8_t *bytes, uint64_t size);
/* Tries the file as a captured process saw it, if that was in a container or a chroot. */
bool cw_find_in_own_root(const struct cw_dump *dump, const char *path, cw_try_path *try_path, void *context);
/* link_map.c: adds file ranges for the program and its libraries. It needs indexed segments. */
void cw_core_follow_link_map(struct cw_dump *dump);

/* segments.c: segments are added in any order, and can be read once they are indexed. */
void cw_segments_add(struct cw_dump *dump, struct cw_segment segment);
void cw_segments_index(struct cw_dump *dump);
/* Gives indexed segments their paths, from the file ranges. */
void cw_segments_name(struct cw_dump *dump);

/* mapped_files.c: the part of the mapped file that stands in for `addr`, which the core did not save. */
bool cw_mapped_file_window(const struct cw_dump *dump, const struct cw_segment *segment, uint64_t addr,
			   struct cw_window *window);
void cw_mapped_files_close(struct cw_dump *dump);

#endif

/* A process's mappings, and how much of each goes into its core. */
#ifndef CW_CAPTURE_MAPPINGS_H
#define CW_CAPTURE_MAPPINGS_H

#include "capture/process.h"

enum cw_saving {
	CW_SAVE_NOTHING,
	CW_SAVE_TOUCHED, /* anonymous memory: a page that was never touched holds zeroes */
	CW_SAVE_WHOLE,
};

struct cw_live_mapping {
	uint64_t low, high;
	uint64_t offset, device, inode;
	const char *path; /* of its file, as the process names it; else NULL */
	unsigned elf_flags;
	bool is_shared;
	bool is_off_limits; /* a device's, or marked with MADV_DONTDUMP */
	bool is_anonymous, is_vdso;
	uint64_t resident, swapped, written; /* in bytes; the last are private copies of pages */

	enum cw_saving saving;
	struct cw_live_mapping *original; /* another view of the same memory, whose bytes in the core serve both */
	uint64_t core_offset;
	_Atomic(uint64_t) saved; /* from `low` on. Copying lowers it if it meets a page that cannot be read */
};

/* Starts as `{0}`. */
struct cw_live_mappings {
	CW_VECTOR(struct cw_live_mapping) list;
	uint64_t resident;
	uint64_t expected_bytes; /* that the core will take at most, as far as that is known before reading any */
	uint64_t omitted_file_bytes;
	struct cw_arena arena;
};

bool cw_live_mappings_read(struct cw_live_mappings *mappings, const struct cw_process *process, bool saves_all_files,
			   struct cw_error *error);
void cw_live_mappings_deinit(struct cw_live_mappings *mappings);

static inline bool cw_maps_nameless_memory(const struct cw_live_mapping *mapping)
{
	return mapping->is_shared && mapping->path && cw_ends_with(mapping->path, " (deleted)");
}

#endif

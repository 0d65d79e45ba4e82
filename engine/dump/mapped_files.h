/* The files that the process had mapped, as far as this machine has the very same ones. */
#ifndef CW_DUMP_MAPPED_FILES_H
#define CW_DUMP_MAPPED_FILES_H

#include "base/table.h"
#include "dump/mapping.h"
#include "dump/reader.h"

struct cw_mapped_file {
	char *path;
	char *found_at;		    /* here, or the last place that had another build; else NULL */
	struct cw_mapping *mapping; /* NULL unless it is known to be the same */
	bool is_library;
	CW_VECTOR(struct cw_file_part { uint64_t low, high; }) constant_parts; /* by file offset */
};

/*
 * Looks in the archive that held the core, under the sysroot, and then at the path itself. A library counts as the
 * same build if it equals what the core saved of its first page, which holds its layout and build id. Never NULL.
 */
const struct cw_mapped_file *cw_mapped_file(const struct cw_dump *dump, const char *path);
/* Any other file is used only once someone vouches for it, with the bytes that it must start with. */
void cw_mapped_file_vouch(const struct cw_dump *dump, const char *path, const uint8_t *start, size_t size);

/* For a library whose first page the core lacks: takes the copy that the user gave on trust. True if it did. */
bool cw_mapped_file_assume(const struct cw_dump *dump, const char *path);

/* Calls `try_path` with each place where a file of the dumped machine may be, until it returns true. */
bool cw_dump_find_file(const struct cw_dump *dump, const char *path, bool (*try_path)(void *context, const char *path),
		       void *context);

#endif

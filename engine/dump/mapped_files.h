/* The files that the process had mapped, as far as this machine has the very same ones. */
#ifndef CW_DUMP_MAPPED_FILES_H
#define CW_DUMP_MAPPED_FILES_H

#include "base/table.h"
#include "dump/mapping.h"
#include "dump/reader.h"

struct cw_mapped_file {
	const char *path;		/* on the dumped machine */
	const struct cw_segment *start; /* that maps its first page, or NULL */
	bool has_elf_header;		/* in the core, so that a copy can be checked against it */
	bool is_searched;

	struct cw_mapping *mapping; /* of the copy that stands in for it, or NULL */
	char *found_at;		    /* where that copy is */
	bool is_on_trust;	    /* the user gave it, and only its layout could be checked */
	char *refusal;		    /* with no copy: a sentence on the first file that would not do, or NULL */
	CW_VECTOR(struct cw_file_part { uint64_t low, high; }) constant_parts; /* by file offset */
};

/*
 * Looks in the archive that held the core, under the sysroot, and then at the path itself. A library counts as the
 * same build if it equals what the core saved of its first page, which holds its layout and build id. Where the core
 * lacks that page, only a copy that the user gave is taken. Never NULL; `path` must live as long as the dump.
 */
const struct cw_mapped_file *cw_mapped_file(const struct cw_dump *dump, const char *path);
/* Any other file is used only once someone vouches for it, with the bytes that it must start with. */
void cw_mapped_file_vouch(const struct cw_dump *dump, const char *path, const uint8_t *start, size_t size);

/* Calls `try_path` with each place where a file of the dumped machine may be, until it returns true. */
typedef bool cw_try_path(void *context, const char *path);
bool cw_dump_find_file(const struct cw_dump *dump, const char *path, cw_try_path *try_path, void *context);

#endif

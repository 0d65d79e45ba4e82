/* The headers and notes of a core, laid out as elf_core_dump in Linux's fs/binfmt_elf.c does. */
#ifndef CW_CAPTURE_CORE_FILE_H
#define CW_CAPTURE_CORE_FILE_H

#include "capture/pages.h"
#include "capture/pause.h"

/* Starts with the first two fields set. */
struct cw_core_file {
	const struct cw_process *process;
	struct cw_live_mappings *mappings;
	struct cw_text notes;
	uint64_t size;
};

/* notes.c: during the pause. Returns how many threads it has the registers of. */
size_t cw_core_file_take_notes(struct cw_core_file *core, const struct cw_pause *pause,
			       const struct cw_live_pages *pages);
/* Then: gives each mapping its `core_offset`, and the file its size. */
void cw_core_file_lay_out(struct cw_core_file *core);
/* Last, when it is known how much of each mapping could be read. False with errno set on failure. */
bool cw_core_file_write_headers(const struct cw_core_file *core, int descriptor);

/* Appends a number of 2, 4 or 8 bytes, in this machine's byte order. */
void cw_put_number(struct cw_text *bytes, uint64_t number, unsigned size);
void cw_put_padding(struct cw_text *bytes, unsigned unit);

#endif

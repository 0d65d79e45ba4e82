/*
 * A heap file has no memory, only bytes of its own. They get addresses that no object can have, so that slots, faults
 * and links can name them, and the one checked reader can read them.
 */
#ifndef CW_BASE_FILE_PLACES_H
#define CW_BASE_FILE_PLACES_H

#include "base/text.h"

/* The address of the file's first byte. It is meant to be read as "file". */
#define CW_FILE_BASE UINT64_C(0xf11e000000000000)

static inline bool cw_is_file_place(uint64_t addr)
{
	return addr >> 40 == CW_FILE_BASE >> 40;
}

/* For people: "0x7f10", or for a place in the file its offset, as "file+0x7f10". */
struct cw_figure cw_figure_place(uint64_t addr);
/* Reads the second of those forms. */
bool cw_parse_file_place(const char *text, uint64_t *addr);

#endif

/* What a hoard is made of, in words. */
#ifndef CW_ANALYSES_HOLDERS_CONTENTS_H
#define CW_ANALYSES_HOLDERS_CONTENTS_H

#include "analyses/holders/hoards.h"

struct cw_contents {
	uint64_t focus;	  /* the object to look at: the collection, where there is one that has most of the bytes */
	uint64_t entries; /* of its collections; 0 if there are none, or none that can be read */
	uint64_t sample;  /* one of the objects in it, or 0 */
};

/*
 * Appends "10,000 entries, with keys such as 1, 2 and 3", "512 objects, mostly byte[]" and the like. False if the
 * namer's job is cancelled, or if short of room.
 */
bool cw_hoard_contents(struct cw_namer *namer, const struct cw_hoards *hoards, const struct cw_hoard *hoard,
		       struct cw_contents *contents, struct cw_text *text, struct cw_error *error);

#endif

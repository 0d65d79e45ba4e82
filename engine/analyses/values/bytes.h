/* The contents of a primitive array, a buffer of java.nio, or a ByteArrayOutputStream. */
#ifndef CW_ANALYSES_VALUES_BYTES_H
#define CW_ANALYSES_VALUES_BYTES_H

#include "model/objects.h"

/* It owns nothing. */
struct cw_bytes {
	struct cw_model *model;
	char element;	 /* a descriptor letter */
	uint64_t length; /* in bytes; of a buffer, from its start to its limit, wherever its position is */

	bool is_buffer;
	uint64_t position, limit, capacity; /* a buffer's, in elements */

	struct cw_object array; /* its class is NULL if they lie outside the heap */
	uint64_t start;		/* the first one's offset in the array's elements, or else its address */
	bool is_swapped;	/* elements wider than a byte are not in this machine's order */
};

/* False, with no fault, if the object is none of those. */
bool cw_bytes_open(struct cw_model *model, const struct cw_object *object, struct cw_bytes *bytes,
		   struct cw_fault *fault);
/* Returns how many were copied: fewer than `most` at the end or at a fault. Ask for whole elements. */
size_t cw_bytes_read(struct cw_bytes *bytes, uint64_t offset, size_t most, void *out, struct cw_fault *fault);

/*
 * How many of the first `most` bytes are text, which is UTF-8 with no controls but white space and may be followed by
 * zeros. 0 if they are anything else, or all zero.
 */
uint64_t cw_bytes_text_length(struct cw_bytes *bytes, uint64_t most, struct cw_fault *fault);

#endif

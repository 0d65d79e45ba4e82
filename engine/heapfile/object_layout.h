/* How large a VM made its objects, which a heap file does not say. */
#ifndef CW_HEAPFILE_OBJECT_LAYOUT_H
#define CW_HEAPFILE_OBJECT_LAYOUT_H

#include "model/classes.h"

/* HotSpot's limit on ObjectAlignmentInBytes (runtime/globals.hpp). */
enum { CW_WIDEST_ALIGNMENT = 256 };

/* All in bytes. */
struct cw_object_layout {
	unsigned header, reference;
	unsigned alignment;    /* a power of two, from 8 */
	unsigned array_header; /* with the length; elements start at the next multiple of their size */
};

/* From the user's "HEADER,REFERENCE[,ALIGNMENT[,ARRAY_HEADER]]". */
bool cw_object_layout_parse(const char *text, struct cw_object_layout *layout, struct cw_error *error);

/* Of a field or an element, by its descriptor letter. */
static inline unsigned cw_layout_value_size(const struct cw_object_layout *layout, char descriptor)
{
	return cw_is_reference(descriptor) ? layout->reference : cw_primitive_size(descriptor);
}

static inline uint64_t cw_layout_array_size(const struct cw_object_layout *layout, unsigned element_size,
					    uint64_t length)
{
	/* OpenJ9 gives an empty array the longer header of one in pieces (ArrayletObjectModelBase.hpp). */
	enum { SMALLEST_ARRAY = 16 };
	uint64_t end = CW_ALIGN_UP(layout->array_header, element_size) + length * element_size;
	return CW_ALIGN_UP(CW_MAX(end, SMALLEST_ARRAY), layout->alignment);
}

#endif

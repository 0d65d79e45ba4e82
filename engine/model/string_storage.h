/* Where a String keeps its characters. */
#ifndef CW_MODEL_STRING_STORAGE_H
#define CW_MODEL_STRING_STORAGE_H

#include "model/objects.h"

/* The array may hold more than the string: a substring once shared it, and in OpenJ9's Java 8 still does. */
struct cw_string_storage {
	uint64_t array;
	uint64_t first, size; /* in bytes, as the elements lay in the VM */
	bool is_swapped;      /* cw_read_elements gives the two bytes of each element in the other order */
};
bool cw_string_storage(struct cw_model *model, uint64_t addr, struct cw_string_storage *storage,
		       struct cw_fault *fault);

/* cw_string_read, for a string whose header has been read. */
uint64_t cw_string_read_object(struct cw_model *model, const struct cw_object *string, uint64_t most,
			       struct cw_text *text, struct cw_fault *fault);

#endif

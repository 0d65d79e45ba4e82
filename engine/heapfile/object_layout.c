#include "heapfile/object_layout.h"

#include <string.h>

enum { LENGTH_SIZE = 4, WORD = 8, LONGEST_HEADER = 32 };

static bool is_header_size(unsigned size)
{
	return size && size % 4 == 0 && size <= LONGEST_HEADER;
}

static bool is_possible(const struct cw_object_layout *layout)
{
	bool is_alignment = layout->alignment >= WORD && layout->alignment <= CW_WIDEST_ALIGNMENT &&
			    __builtin_popcount(layout->alignment) == 1;
	return is_header_size(layout->header) && is_header_size(layout->array_header) && is_alignment &&
	       (layout->reference == 4 || layout->reference == WORD);
}

bool cw_object_layout_parse(const char *text, struct cw_object_layout *layout, struct cw_error *error)
{
	*layout = (struct cw_object_layout){.alignment = WORD};
	unsigned *parts[] = {&layout->header, &layout->reference, &layout->alignment, &layout->array_header};

	char *copy = cw_copy(text), *rest = copy;
	size_t count = 0;
	for (uint64_t number; rest && count < CW_COUNT(parts); count++) {
		bool is_number = cw_parse_count(strsep(&rest, ","), &number) && number <= CW_WIDEST_ALIGNMENT;
		*parts[count] = is_number ? number : 0;
	}
	bool has_more = rest;
	free(copy);

	/* After a header of two words, the length had a third to itself until JDK 23 (oops/arrayOop.hpp). */
	if (count < CW_COUNT(parts))
		layout->array_header = layout->header + (layout->header == 2 * WORD ? WORD : LENGTH_SIZE);

	if (!has_more && is_possible(layout))
		return true;
	return cw_error_set(
		error, CW_USAGE,
		"--layout takes HEADER,REFERENCE[,ALIGNMENT[,ARRAY_HEADER]] in bytes, such as 12,4 or 16,8, "
		"not %s",
		text);
}

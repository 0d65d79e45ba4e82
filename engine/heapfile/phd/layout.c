/* What the file does not record of sizes: alignment, and in version 5 all about arrays. The gaps tell. */
#include "heapfile/phd/contents.h"

enum { SAMPLE_RECORDS = 20000, RECORDS_TO_TRUST = 100 };

/* A hashed object grows when it is moved, and free space may follow any, so only an overlap refutes a layout. */
enum { MATCH = 1, OVERLAP = -4 };

/* J9_GC_MINIMUM_OBJECT_SIZE, in runtime/oti/j9consts.h. */
enum { SMALLEST_OBJECT = 16 };

uint64_t cw_phd_padded_size(const struct cw_object_layout *layout, uint64_t size)
{
	return CW_ALIGN_UP(CW_MAX(size, SMALLEST_OBJECT), layout->alignment);
}

/* It is 16 bytes where compressed references are shifted by four. */
static unsigned find_alignment(const struct cw_phd *phd)
{
	struct cw_phd_cursor cursor = {.at = phd->first_record};
	struct cw_phd_record record;
	uint64_t bits = CW_WIDEST_ALIGNMENT;
	unsigned count = 0;
	for (; count < SAMPLE_RECORDS && cw_phd_step(&phd->bytes, &cursor, &record); count++)
		bits |= cursor.addr;
	return count < RECORDS_TO_TRUST ? CW_PHD_ALIGNMENT : bits & -bits;
}

static int score_of(const struct cw_phd *phd, const struct cw_object_layout *layout)
{
	struct cw_phd_cursor cursor = {.at = phd->first_record};
	struct cw_phd_record record;
	uint64_t last_size = 0;
	int score = 0;

	for (unsigned count = 0; count < SAMPLE_RECORDS && cw_phd_step(&phd->bytes, &cursor, &record); count++) {
		uint64_t gap = (uint64_t)record.gap * CW_PHD_UNIT;
		if (gap <= last_size)
			score += gap == last_size ? MATCH : OVERLAP;

		bool is_array = record.shape == CW_PHD_IS_OBJECT_ARRAY || record.shape == CW_PHD_IS_PRIMITIVE_ARRAY;
		record.size = 0;
		last_size = is_array ? cw_phd_array_size(layout, &record) : 0;
	}
	return score;
}

struct cw_object_layout cw_phd_infer_layout(const struct cw_phd *phd)
{
	/* J9IndexableObjectContiguous and its kin, in runtime/oti/j9nonbuilder.h; and the longer ones of Java 6. */
	static const struct cw_object_layout known[] = {
		{.reference = 4, .array_header = 8},  {.reference = 4, .array_header = 16},
		{.reference = 8, .array_header = 16}, {.reference = 8, .array_header = 24},
		{.reference = 8, .array_header = 32},
	};
	unsigned header_words = phd->bytes.has_short_hashes ? 3 : 1;
	unsigned alignment = find_alignment(phd);

	struct cw_object_layout best = {0};
	int best_score = 0;
	for (size_t i = 0; i < CW_COUNT(known); i++) {
		struct cw_object_layout layout = known[i];
		layout.header = header_words * layout.reference;
		layout.alignment = alignment;
		int score = score_of(phd, &layout);
		if (!i || score > best_score) {
			best = layout;
			best_score = score;
		}
	}
	return best;
}

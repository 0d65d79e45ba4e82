/* The way from an object's `addr` to its record: a numbering, and an offset for each number. */
#ifndef CW_HEAPFILE_INDEX_H
#define CW_HEAPFILE_INDEX_H

#include "dump/index_cache.h"
#include "heapfile/format.h"

struct cw_record_index {
	struct cw_numbering numbering;
	/* By number, in two parts: five bytes an object, where the graph has only twenty-four. */
	uint32_t *low_offsets;
	uint8_t *high_offsets; /* NULL if the file is below 4 GiB */
	struct cw_kept_index kept;
};

/* For a format's `struct cw_source`. It builds the index, in one pass over the file. */
const struct cw_numbering *cw_heap_file_numbering(struct cw_model *model, struct cw_job *job, struct cw_error *error);

/* Waits for it if need be. NULL, with a fault, if it cannot be built. */
static inline const struct cw_record_index *cw_record_index(struct cw_heap_file *file, struct cw_fault *fault)
{
	const struct cw_record_index *index = file->index;
	if (CW_RARELY(!index) && !cw_heap_file_numbering(file->model, NULL, NULL))
		cw_fail(fault, CW_FAULT_UNSUPPORTED, 0, "the file's objects could not be indexed");
	return index ? index : file->index;
}

static inline uint64_t cw_record_offset(const struct cw_record_index *index, uint32_t number)
{
	uint64_t high = index->high_offsets ? index->high_offsets[number] : 0;
	return high << 32 | index->low_offsets[number];
}

/* Logs it if the file has several records for one object. */
void cw_record_index_note_repeats(const struct cw_record_index *index, struct cw_damage_log *damage);

#endif

/* Which pages the process has written to, as far as their contents show. */
#include "analyses/memory/layout.h"
#include "dump/elf_image.h"

enum { SLICE_BYTES = 16 << 20 };

/* A stretch of one piece that is no hole in the core, for one thread to read. */
struct slice {
	uint64_t low, high;
	size_t piece;
	uint64_t touched;
};

struct survey {
	const struct cw_dump *dump;
	uint64_t page_size;
	CW_VECTOR(struct slice) slices;
	struct cw_job *job;
};

bool cw_piece_may_be_touched(const struct cw_piece *piece)
{
	return piece->is_committed && piece->segment->permissions & CW_WRITE;
}

static void add_slices(struct survey *survey, const struct cw_piece *piece, size_t index)
{
	uint64_t low = piece->low, high;
	while (low < piece->high && cw_dump_next_data(survey->dump, &low, &high, piece->high)) {
		/* The core's holes need not start where pages do, and no page may be counted in halves. */
		low = CW_MAX(low & -survey->page_size, piece->low);
		high = CW_MIN(CW_ALIGN_UP(high, survey->page_size), piece->low + cw_piece_saved(piece));
		if (high <= low)
			return;

		while (low < high) {
			uint64_t end = high - low > SLICE_BYTES ? (low + SLICE_BYTES) & -survey->page_size : high;
			CW_PUSH(&survey->slices, (struct slice){low, end, index});
			low = end;
		}
	}
}

static bool is_blank(const uint8_t *bytes, uint64_t size)
{
	static const uint8_t zeroes[CW_PAGE_BYTES];

	for (uint64_t at = 0; at < size; at += sizeof zeroes)
		if (memcmp(bytes + at, zeroes, CW_MIN(size - at, sizeof zeroes)) != 0)
			return false;
	return true;
}

static void read_slice(void *context, unsigned worker, size_t index)
{
	(void)worker;
	struct survey *survey = context;
	struct slice *slice = &survey->slices.items[index];
	const uint8_t *bytes = cw_read_in_place(survey->dump, slice->low, slice->high - slice->low, CW_IGNORE_FAULT);

	for (uint64_t at = slice->low, size; bytes && at < slice->high; at += size) {
		size = CW_MIN(survey->page_size - at % survey->page_size, slice->high - at);
		if (!is_blank(bytes + (at - slice->low), size))
			slice->touched += size;
	}
	cw_job_advance(survey->job, 1);
}

uint64_t *cw_measure_touched(struct cw_runtime *runtime, const cw_pieces *pieces, struct cw_job *job)
{
	struct survey survey = {.dump = runtime->dump, .page_size = cw_page_size(runtime->dump), .job = job};
	for (size_t i = 0; i < pieces->count && !cw_job_cancelled(job); i++)
		if (cw_piece_may_be_touched(&pieces->items[i]))
			add_slices(&survey, &pieces->items[i], i);

	uint64_t *touched = NULL;
	cw_job_stage(job, "counting touched pages", survey.slices.count);
	if (cw_parallel(runtime->workers, survey.slices.count, read_slice, &survey, job) && !cw_job_cancelled(job)) {
		touched = cw_alloc(pieces->count + 1, sizeof *touched);
		CW_EACH (slice, &survey.slices)
			touched[slice->piece] += slice->touched;
	}

	CW_VECTOR_DEINIT(&survey.slices);
	return touched;
}

/* The sorted list of a dump's segments: building it, and finding addresses and data in it. */
#include <errno.h>
#include <sys/mman.h>

#include "dump/private.h"

void cw_segments_add(struct cw_dump *dump, struct cw_segment segment)
{
	dump->segments = cw_dump_grow_list(dump, dump->segments, dump->segment_count, &dump->private->segment_capacity,
					   sizeof segment);
	if (!dump->private->lacks_memory)
		dump->segments[dump->segment_count++] = segment;
}

static void drop_overlaps(struct cw_dump *dump)
{
	size_t kept = 0;

	for (size_t i = 0; i < dump->segment_count; i++) {
		const struct cw_segment *segment = &dump->segments[i];
		struct cw_fault overlap = {CW_FAULT_CORRUPT, segment->low, "a segment overlaps another"};

		if (kept && segment->low < dump->segments[kept - 1].high)
			cw_damage_note(&dump->damage, "core headers", &overlap);
		else
			dump->segments[kept++] = *segment;
	}
	dump->segment_count = kept;
}

/* Whether the saved bytes of two segments adjoin, both in the process and in the core. */
static bool adjoin(const struct cw_segment *before, const struct cw_segment *after)
{
	return after->saved && before->low + before->saved == after->low &&
	       before->bytes + before->saved == after->bytes;
}

static void find_stretches(const struct cw_segment *segments, size_t count, struct cw_saved_stretch *stretches)
{
	for (size_t first = 0, end; first < count; first = end) {
		end = first + 1;
		while (end < count && adjoin(&segments[end - 1], &segments[end]))
			end++;

		const struct cw_segment *last = &segments[end - 1];
		for (size_t i = first; i < end; i++)
			stretches[i] = (struct cw_saved_stretch){segments[first].low, last->low + last->saved};
	}
}

void cw_segments_index(struct cw_dump *dump)
{
	struct cw_dump_private *private = dump->private;

	cw_sort(dump->segments, dump->segment_count, sizeof *dump->segments, cw_order_by_first);
	drop_overlaps(dump);

	free(private->stretches);
	private->stretches = calloc(dump->segment_count + 1, sizeof *private->stretches);
	if (private->stretches)
		find_stretches(dump->segments, dump->segment_count, private->stretches);
	else
	private->lacks_memory = true;
}

/* One pass over the segments that the headers gave, beside one over the sorted file ranges. */
struct naming {
	size_t next, count;
	uint64_t reached; /* all below this address is done */
};

/* Names the segment at which the pass stands, or adds one: for some file mappings gdb writes no header at all. */
static void name_next(struct cw_dump *dump, const struct cw_file_range *range, struct naming *naming)
{
	uint64_t low = naming->reached, offset = range->offset + (low - range->low);

	while (naming->next < naming->count && dump->segments[naming->next].high <= low)
		naming->next++;
	struct cw_segment *segment = naming->next < naming->count ? &dump->segments[naming->next] : NULL;

	if (segment && segment->low <= low) {
		if (segment->low == low) {
			segment->path = range->path;
			segment->path_offset = offset;
		}
		naming->reached = segment->high;
		return;
	}

	naming->reached = segment ? CW_MIN(segment->low, range->high) : range->high;
	cw_segments_add(dump, (struct cw_segment){
				      .low = low,
				      .high = naming->reached,
				      .permissions = CW_READ,
				      .path = range->path,
				      .path_offset = offset,
			      });
}

void cw_segments_name(struct cw_dump *dump)
{
	struct naming naming = {.count = dump->segment_count};

	CW_SORT_BY_FIRST(&dump->private->file_ranges);
	CW_EACH (range, &dump->private->file_ranges) {
		naming.reached = CW_MAX(naming.reached, range->low);
		while (naming.reached < range->high)
			name_next(dump, range, &naming);
	}

	if (dump->segment_count > naming.count)
		cw_segments_index(dump);
}

const struct cw_segment *cw_dump_segment_from(const struct cw_dump *dump, uint64_t addr)
{
	size_t index = CW_FIRST_ABOVE(dump->segments, dump->segment_count, high, addr);

	return index < dump->segment_count ? &dump->segments[index] : NULL;
}

const struct cw_segment *cw_dump_segment_at(const struct cw_dump *dump, uint64_t addr)
{
	/* Reads keep returning to a few places. A hint is checked before use, so it may be left from any dump. */
	enum { HINTS = 32, BITS_OF_A_PLACE = 20 };
	static _Thread_local uint32_t hints[HINTS];
	uint32_t *hint = &hints[(addr >> BITS_OF_A_PLACE) % HINTS];
	if (*hint < dump->segment_count && dump->segments[*hint].low <= addr && addr < dump->segments[*hint].high)
		return &dump->segments[*hint];

	const struct cw_segment *segment = cw_dump_segment_from(dump, addr);
	if (!segment || segment->low > addr)
		return NULL;
	*hint = (uint32_t)(segment - dump->segments);
	return segment;
}

/* Narrows the file offsets [*first, *end) to their first stretch that is no hole. False if they have none. */
static bool skip_holes(const struct cw_mapping *core, uint64_t *first, uint64_t *end)
{
	if (*first >= *end)
		return false;

	/* A file system that knows of no holes has data everywhere. */
	off_t data = lseek(core->descriptor, (off_t)*first, SEEK_DATA);
	if (data < 0 && errno == ENXIO)
		return false;
	if (data >= 0)
		*first = (uint64_t)data;
	if (*first >= *end)
		return false;

	off_t hole = lseek(core->descriptor, (off_t)*first, SEEK_HOLE);
	if (hole > (off_t)*first)
		*end = CW_MIN(*end, (uint64_t)hole);
	return true;
}

bool cw_dump_next_data(const struct cw_dump *dump, uint64_t *low, uint64_t *high, uint64_t limit)
{
	const struct cw_mapping *core = dump->private->core;
	const struct cw_segment *segment = cw_dump_segment_from(dump, *low);

	for (; segment && segment < dump->segments + dump->segment_count && segment->low < limit; segment++) {
		uint64_t wanted = CW_MIN(segment->saved, limit - segment->low);
		uint64_t first = segment->core_offset + (CW_MAX(*low, segment->low) - segment->low);
		uint64_t end = CW_MIN(segment->core_offset + wanted, core->present);

		if (skip_holes(core, &first, &end)) {
			*low = segment->low + (first - segment->core_offset);
			*high = segment->low + (end - segment->core_offset);
			return true;
		}
	}
	return false;
}

void cw_dump_will_read(const struct cw_dump *dump, uint64_t low, uint64_t high)
{
#ifdef MADV_POPULATE_READ
	struct cw_window window;

	if (!cw_window_move(dump, &window, low, CW_IGNORE_FAULT))
		return;

	uintptr_t first = (uintptr_t)window.bytes + (low - window.low);
	uintptr_t page = first & ~(uintptr_t)(getpagesize() - 1);
	madvise((void *)page, first - page + (CW_MIN(high, window.high) - low), MADV_POPULATE_READ);
#else
	(void)dump, (void)low, (void)high;
#endif
}

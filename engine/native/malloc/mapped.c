/*
 * Finds what malloc mapped and keeps no list of: large blocks, and the pieces of a main arena that could not use sbrk.
 * Each starts a page, and malloc's counters tell when all have been found.
 */
#include <inttypes.h>

#include "base/scope.h"
#include "native/malloc/glibc.h"
#include "vm/extent_ops.h"
#include "vm/heap.h"

struct search {
	struct cw_glibc *glibc;
	CW_VECTOR(struct stretch { uint64_t low, high; }) of_vm;
	CW_VECTOR(struct cw_malloc_range) found;
	uint64_t count, bytes; /* of the blocks */
	uint64_t steps_left;   /* for following chunks that may lead nowhere */
};

/* Either counter may drift: 2.17 changes them with no lock, and 2.43 adds too many bytes in mremap_chunk. */
static bool agrees_with_counters(const struct search *search)
{
	uint64_t counted = search->glibc->mapped_bytes;
	bool is_close = search->bytes <= counted && counted - search->bytes <= counted / 256 + SMALLEST_PAGE;
	return search->bytes == counted || (is_close && search->count == search->glibc->mapped_count);
}

static bool is_complete(const struct search *search)
{
	return search->glibc->has_counters && agrees_with_counters(search) && !search->glibc->main_unplaced;
}

/*
 * The size of the mapping at `low`, if a mapped chunk lies `lead` bytes into it; else 0. Its first word is that lead,
 * with a flag for huge pages. From 2.43, its size leaves out two words at the end (mmap_set_chunk).
 */
static uint64_t mapping_size(const struct cw_dump *dump, uint64_t low, uint64_t lead)
{
	struct units unit = units_of(dump->word_size);
	uint64_t header = probe(dump, low + lead + unit.word);
	if ((header & HEADER_FLAGS) != IS_MAPPED || (probe(dump, low + lead) & ~UINT64_C(1)) != lead)
		return 0;

	uint64_t size = lead + size_in(header), rounded = CW_ALIGN_UP(size, SMALLEST_PAGE);
	bool is_whole_pages = rounded == size || rounded == size + unit.prefix;
	return is_whole_pages && size > lead + unit.prefix && low + rounded > low ? rounded : 0;
}

/* What lies before an aligned block was never written, or only with the one byte of MALLOC_PERTURB_. */
static bool is_filling(struct units unit, uint64_t word)
{
	return word == (word & UINT8_MAX) * (UINT64_MAX / UINT8_MAX) >> (64 - 8 * unit.word);
}

/* memalign leaves the first header as it is, and writes the true one before the aligned address. */
static uint64_t find_lead(const struct cw_dump *dump, uint64_t low, uint64_t size)
{
	struct units unit = units_of(dump->word_size);
	for (uint64_t alignment = 2 * CHUNK_ALIGNMENT; alignment && alignment < size; alignment *= 2) {
		uint64_t lead = CW_ALIGN_UP(low + CHUNK_ALIGNMENT, alignment) - unit.prefix - low;
		if (mapping_size(dump, low, lead))
			return lead;
		if (lead < unit.skew + unit.smallest_chunk && mapping_size(dump, low, lead + alignment))
			return lead + alignment;

		if (!is_filling(unit, probe(dump, low + lead)))
			break;
	}
	return unit.skew;
}

static bool is_anonymous(const struct cw_segment *segment)
{
	return segment->permissions & CW_WRITE &&
	       (!segment->path || segment->path[0] == '[' || strstr(segment->path, "anon_hugepage"));
}

static bool is_all_anonymous(const struct cw_dump *dump, uint64_t low, uint64_t high)
{
	while (low < high) {
		/* The owner of a block may have changed the permissions of some of its pages. */
		const struct cw_segment *segment = cw_dump_segment_at(dump, low);
		if (!segment || (segment->path && !is_anonymous(segment)))
			return false;
		low = segment->high;
	}
	return true;
}

/* Each of these two returns the end of what it found at the page, or 0. */
static uint64_t add_if_block(struct search *search, uint64_t page)
{
	const struct cw_dump *dump = search->glibc->dump;
	uint64_t size = mapping_size(dump, page, search->glibc->unit.skew);
	if (!size)
		return 0;

	uint64_t lead = find_lead(dump, page, size);
	size = mapping_size(dump, page, lead);
	const struct cw_malloc_range *next = cw_malloc_range_from(search->glibc->malloc, page);
	bool is_more_than_counted = search->glibc->has_counters && search->bytes + size > search->glibc->mapped_bytes;
	if (is_more_than_counted || (next && next->low < page + size) || !is_all_anonymous(dump, page, page + size))
		return 0;

	uint32_t arena = search->glibc->malloc->arenas.count - 1;
	CW_PUSH(&search->found,
		(struct cw_malloc_range){page, page + size, page + size, arena, .first_chunk = page + lead});
	search->count++;
	search->bytes += size;
	return page + size;
}

static uint64_t add_if_piece(struct search *search, uint64_t page)
{
	struct cw_glibc *glibc = search->glibc;
	uint64_t chunk = page + glibc->unit.skew;
	if (!glibc->main_unplaced || probe(glibc->dump, chunk) ||
	    !(probe(glibc->dump, chunk + glibc->unit.word) & PREVIOUS_IS_USED))
		return 0;

	uint64_t end = cw_glibc_piece_end(glibc, chunk, &search->steps_left);
	if (!end || end % SMALLEST_PAGE || end - page > glibc->main_unplaced)
		return 0;

	uint64_t top = glibc->main_top >= page && glibc->main_top < end ? glibc->main_top : 0;
	CW_PUSH(&search->found, (struct cw_malloc_range){page, end, end, .first_chunk = chunk, .top = top});
	glibc->main_unplaced -= end - page;
	return end;
}

/* Where the search goes on, if the page is known to be something else; or 0. */
static uint64_t end_of_known(const struct search *search, uint64_t page)
{
	const struct cw_malloc_range *range = cw_malloc_range_from(search->glibc->malloc, page);
	if (range && range->low <= page)
		return CW_ALIGN_UP(range->reserved_high, SMALLEST_PAGE);

	size_t next = CW_FIRST_ABOVE(search->of_vm.items, search->of_vm.count, low, page);
	uint64_t end = next ? search->of_vm.items[next - 1].high : 0;
	return end > page ? CW_ALIGN_UP(end, SMALLEST_PAGE) : 0;
}

static void note_area(void *context, const struct cw_extent *extent)
{
	struct search *search = context;
	CW_PUSH(&search->of_vm, (struct stretch){extent->low, extent->high});
}

/* What a JVM keeps in its own areas can look like a header. An area that lies in a block starts after the true one. */
static void list_areas_of_vm(struct search *search, bool is_heap_only)
{
	struct cw_runtime *runtime = search->glibc->runtime;
	CW_SCOPED(cw_damage_deinit) struct cw_damage_log damage = {0};
	search->of_vm.count = 0;
	if (runtime->ops->memory && !is_heap_only)
		runtime->ops->memory->areas(runtime, &(struct cw_extent_visitor){note_area, search}, &damage);
	CW_EACH (region, &cw_heap(runtime)->regions)
		CW_PUSH(&search->of_vm, (struct stretch){region->low, region->high});

	/* So that the last to start before a page tells how far any of them reaches. */
	CW_SORT_BY_FIRST(&search->of_vm);
	for (size_t i = 1; i < search->of_vm.count; i++)
		search->of_vm.items[i].high = CW_MAX(search->of_vm.items[i].high, search->of_vm.items[i - 1].high);
}

/* Passes over all that lies end to end from the page on. Returns the first page that is not accounted for. */
static uint64_t follow_from(struct search *search, uint64_t page)
{
	while (true) {
		uint64_t end = end_of_known(search, page);
		end = end ? end : add_if_block(search, page);
		end = end ? end : add_if_piece(search, page);
		if (end <= page)
			return page;
		page = end;
	}
}

/* Returns how far it came, which may be past the segment. */
static uint64_t try_every_page(struct search *search, uint64_t page, uint64_t high)
{
	struct cw_glibc *glibc = search->glibc;
	for (uint64_t end; !is_complete(search) && cw_dump_next_data(glibc->dump, &page, &end, high);) {
		/* A hole in the file may end within a page. */
		page -= page % SMALLEST_PAGE;
		while (page < end && !cw_job_cancelled(glibc->job)) {
			uint64_t unknown = follow_from(search, page);
			if (unknown + SMALLEST_PAGE < unknown)
				return UINT64_MAX;
			page = unknown == page ? page + SMALLEST_PAGE : unknown;
		}
		if (cw_job_cancelled(glibc->job))
			break;
	}
	return page;
}

static void search_segments(struct search *search, bool tries_every_page)
{
	struct cw_glibc *glibc = search->glibc;
	uint64_t reached = 0;

	for (size_t i = 0; i < glibc->dump->segment_count && !is_complete(search); i++) {
		const struct cw_segment *segment = &glibc->dump->segments[i];
		uint64_t page = CW_MAX(reached, segment->low);
		if (page < segment->high && is_anonymous(segment))
			reached = tries_every_page ? try_every_page(search, page, segment->high)
						   : follow_from(search, page);
	}

	CW_EACH (range, &search->found)
		CW_PUSH(&glibc->malloc->ranges, *range);
	CW_VECTOR_DEINIT(&search->found);
	cw_glibc_sort_ranges(glibc);
}

static void report_missing(const struct search *search)
{
	struct cw_glibc *glibc = search->glibc;
	struct cw_malloc_flaw flaw = {glibc->malloc->arenas.items[0].addr};

	if (glibc->main_unplaced)
		cw_glibc_add_flaw(glibc, NULL, flaw, "%s of the main arena, which lies in pieces, was not found",
				  cw_figure_bytes(glibc->main_unplaced).text);
	if (glibc->has_counters && !agrees_with_counters(search))
		cw_glibc_add_flaw(glibc, NULL, flaw,
				  "malloc counts %s singly mapped blocks of %s bytes in all, but %s of %s were found",
				  cw_figure_count(glibc->mapped_count).text, cw_figure_count(glibc->mapped_bytes).text,
				  cw_figure_count(search->count).text, cw_figure_count(search->bytes).text);
}

void cw_glibc_find_mapped(struct cw_glibc *glibc)
{
	CW_PUSH(&glibc->malloc->arenas, (struct cw_malloc_arena){.name = "mapped"});
	struct search search = {glibc, .steps_left = glibc->dump->file_size / glibc->unit.word};
	list_areas_of_vm(&search, false);

	/* Most start a mapping or follow another. The rest lie where the kernel has merged them with something else. */
	search_segments(&search, false);
	search_segments(&search, true);

	/* Where a VM does not tell an area's bounds, it is given the whole of its mapping. */
	if (glibc->has_counters) {
		list_areas_of_vm(&search, true);
		search_segments(&search, true);
	}
	report_missing(&search);
	CW_VECTOR_DEINIT(&search.of_vm);
}

struct cw_block cw_glibc_mapped_block(struct units unit, const struct cw_malloc_range *range)
{
	uint64_t addr = range->first_chunk + unit.prefix;
	return (struct cw_block){addr, range->high - addr, CW_BLOCK_USED};
}

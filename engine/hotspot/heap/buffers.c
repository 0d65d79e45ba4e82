/*
 * Each thread allocates in a buffer of its own, from `_start` up to `_top`. The rest, and a reserve beyond its end,
 * hold whatever was there before: gc/shared/threadLocalAllocBuffer.hpp.
 */
#include "hotspot/heap/heap.h"
#include "hotspot/heap/zgc.h"

/* The heap sampler pulls `_end` back. From JDK 11 on, the real end is the word after it, which is not exported. */
static uint64_t end_of(const struct cw_hs *hs, struct cw_ptr buffer, struct cw_fault *fault)
{
	struct cw_ptr end = cw_ptr_member(buffer, "_end"), next_exported = cw_ptr_member(buffer, "_desired_size");
	cw_ptr_check(next_exported, fault);
	bool has_real_end = next_exported.addr == end.addr + 2 * hs->word;

	uint64_t sampled = cw_ptr_value(end, fault);
	uint64_t real = has_real_end ? cw_ptr_word_at(end, hs->word, fault) : 0;
	return CW_MAX(sampled, real);
}

/*
 * Room for the filler that will close the buffer: CollectedHeap::lab_alignment_reserve, or tlab_alloc_reserve before
 * that. It is for a bare object of two words, unless any rest must be as large. Up to JDK 11 it is for an empty int[].
 */
static uint64_t filler_reserve(const struct cw_hs_heap *walker, struct cw_fault *fault)
{
	const struct cw_hs *hs = walker->hs;
	struct cw_ptr words = cw_ptr_static(hs->types, "CollectedHeap", "_lab_alignment_reserve");
	if (words.type)
		return cw_ptr_value(words, fault) * hs->word;
	if (cw_hs_release(hs, fault) <= 11)
		return CW_ALIGN_UP((uint64_t)hs->header_size + 4, walker->alignment);
	return 2 * hs->word > walker->alignment ? 2 * hs->word : 0;
}

/* How many of the buffers would end where something is known to begin, if each had this reserve. */
static size_t votes_for(const struct cw_hs_heap *walker, const struct cw_heap *heap, const cw_addresses *tops,
			uint64_t reserve)
{
	size_t votes = 0;
	CW_EACH (gap, &heap->gaps) {
		uint64_t end = gap->high + reserve;
		votes += cw_hs_holds_value(tops, end) || cw_hs_holds_value(&walker->buffers.starts, end);
	}
	return votes;
}

/*
 * Up to JDK 26, a VM with C2 also leaves room for its prefetches: ThreadLocalAllocBuffer::startup_initialization. Where
 * that is not exported, the buffers themselves show whether it is there. A wrong choice could only show as damage.
 */
static uint64_t reserve_of(const struct cw_hs_heap *walker, const struct cw_heap *heap, struct cw_fault *fault)
{
	const struct cw_hs *hs = walker->hs;
	uint64_t least = filler_reserve(walker, fault);
	struct cw_ptr words = cw_ptr_static(hs->types, "ThreadLocalAllocBuffer|Abstract_VM_Version",
					    "_reserve_for_allocation_prefetch");
	if (words.type) {
		uint64_t exported = cw_ptr_value(words, fault) * hs->word;
		return CW_ALIGN_UP(CW_MAX(least, exported), (uint64_t)walker->alignment);
	}

	uint64_t array_lines = cw_hs_flag(hs, "AllocatePrefetchLines", 4, fault);
	uint64_t instance_lines = cw_hs_flag(hs, "AllocateInstancePrefetchLines", 4, fault);
	uint64_t for_prefetch =
		cw_hs_flag(hs, "AllocatePrefetchDistance", 4, fault) +
		cw_hs_flag(hs, "AllocatePrefetchStepSize", 4, fault) * (CW_MAX(array_lines, instance_lines) + 2);

	cw_addresses tops = {0};
	CW_EACH (region, &heap->regions)
		CW_PUSH(&tops, region->walkable_high);
	CW_SORT_BY_FIRST(&tops);
	bool prefetches = votes_for(walker, heap, &tops, for_prefetch) > votes_for(walker, heap, &tops, least);
	CW_VECTOR_DEINIT(&tops);
	return prefetches ? for_prefetch : least;
}

static void sort_without_repeats(cw_addresses *values)
{
	size_t kept = 0;
	CW_SORT_BY_FIRST(values);
	CW_EACH (value, values)
		if (!kept || *value != values->items[kept - 1])
			values->items[kept++] = *value;
	values->count = kept;
}

void cw_hs_load_buffers(struct cw_hs_heap *walker, struct cw_heap *heap)
{
	const struct cw_hs *hs = walker->hs;
	struct cw_hs_buffers *buffers = &walker->buffers;
	struct cw_fault fault = {0};
	cw_addresses threads = {0};
	cw_hs_list_threads(hs, &threads, &heap->damage);

	CW_EACH (thread, &threads) {
		struct cw_ptr buffer = cw_ptr_member(cw_hs_ptr(hs, "JavaThread", *thread), "_tlab");
		uint64_t start = cw_hs_z_in_current_view(hs, cw_ptr_get(buffer, "_start", &fault));
		uint64_t top = cw_hs_z_in_current_view(hs, cw_ptr_get(buffer, "_top", &fault));
		uint64_t end = cw_hs_z_in_current_view(hs, end_of(hs, buffer, &fault));
		CW_PUSH(&buffers->sizes, cw_ptr_get(buffer, "_desired_size", &fault) * hs->word);
		if (!top)
			continue;
		CW_PUSH(&buffers->starts, start);
		CW_PUSH(&heap->gaps,
			(struct cw_heap_gap){
				.low = top, .high = end, .thread = *thread, .what = "unused thread-local heap"});
	}
	CW_VECTOR_DEINIT(&threads);
	sort_without_repeats(&buffers->starts);
	sort_without_repeats(&buffers->sizes);

	buffers->least_size = cw_hs_flag(hs, "MinTLABSize", hs->word, &fault);
	buffers->reserve = reserve_of(walker, heap, &fault);
	CW_EACH (gap, &heap->gaps)
		gap->high += buffers->reserve;
	cw_damage_note(&heap->damage, "thread-local heaps", &fault);
}

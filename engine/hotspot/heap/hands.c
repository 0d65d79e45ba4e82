/*
 * A thread that is making an object knows its address. That tells a place which has no header yet from one that has
 * lost it. What cannot be read here costs only that excuse: the walk then reports damage.
 */
#include "hotspot/heap/heap.h"
#include "hotspot/heap/zgc.h"
#include "vm/processor.h"

/* How far a stale header may take a walk into a new object. */
enum { NEAR = 1024 };

/* The words of the newest C++ frames of a thread that has called into the VM. They lie below its last Java frame. */
static void read_vm_frames(const struct cw_hs *hs, struct cw_ptr thread, uint64_t sp, cw_addresses *words)
{
	enum { DEPTH_OF_ALLOCATION = 2048 };
	uint64_t java_sp = cw_ptr_get(thread, "_anchor->_last_Java_sp", CW_IGNORE_FAULT);
	uint64_t size = java_sp > sp ? CW_MIN(java_sp - sp, DEPTH_OF_ALLOCATION) : DEPTH_OF_ALLOCATION;

	struct cw_cursor frames = cw_cursor_at(hs->dump, sp, size);
	while (frames.at < frames.end && !cw_failed(&frames.fault))
		CW_PUSH(words, cw_cursor_uint(&frames, hs->word));
}

/* Memory that a thread may have been given, and has not yet put to use. Until then it holds stale bytes. */
typedef CW_VECTOR(struct cw_heap_gap) grant_list;

static void add_grant(grant_list *grants, uint64_t thread, uint64_t low, uint64_t high)
{
	CW_PUSH(grants,
		(struct cw_heap_gap){
			.low = low, .high = high, .thread = thread, .what = "an object that is being allocated"});
}

/*
 * A thread that found no room waits for a collection, which allocates for it. The request lies on its stack: a
 * VM_CollectForAllocation, which names the thread and ends with a size in words and the result (gcVMOperations.hpp).
 */
static void find_grants(const struct cw_heap *heap, uint64_t thread, const cw_addresses *words, grant_list *grants)
{
	enum { REQUEST_WORDS = 12 };
	uint64_t word = heap->runtime->dump->word_size;
	size_t words_since_thread = REQUEST_WORDS;

	for (size_t i = 1; i < words->count; i++) {
		words_since_thread = words->items[i] == thread ? 0 : words_since_thread + 1;
		uint64_t size = words->items[i - 1], result = words->items[i];
		const struct cw_region *region =
			words_since_thread < REQUEST_WORDS ? cw_heap_region_at(heap, result) : NULL;
		if (!region || !size || result >= region->walkable_high)
			continue;

		uint64_t room = region->walkable_high - result;
		bool fits = size <= room / word;
		if (fits || region->walk_kind == CW_HS_ONE_OBJECT)
			add_grant(grants, thread, result, result + (fits ? size * word : room));
	}
}

static const struct cw_region *linear_region_at(const struct cw_heap *heap, uint64_t addr)
{
	const struct cw_region *region = cw_heap_region_at(heap, addr);
	bool is_in_row = region && region->walk_kind == CW_HS_LINEAR && addr < region->walkable_high;
	return is_in_row && addr % heap->alignment == 0 ? region : NULL;
}

/* Whether a thread has the end of [low, high), or a count of bytes, words or array elements that would fill it. */
static bool has_extent_in_hand(const cw_addresses *hand, uint64_t low, uint64_t high)
{
	enum { WIDEST_ELEMENT = 8, MOST_OVERHEAD = 32 };
	uint64_t size = high - low;

	CW_EACH (value, hand)
		for (uint64_t unit = 1; unit <= WIDEST_ELEMENT; unit *= 2)
			if (*value <= size / unit && size - *value * unit <= MOST_OVERHEAD)
				return true;
	return cw_hs_holds_value(hand, high);
}

/* If the row in a thread's own buffer breaks, the new object is the last before the break that it has in hand. */
static void find_newest_object(const struct cw_heap *heap, struct cw_ptr thread, const cw_addresses *hand,
			       grant_list *grants)
{
	const struct cw_hs *hs = ((const struct cw_hs_heap *)heap->walker)->hs;
	uint64_t start = cw_hs_z_in_current_view(hs, cw_ptr_get(thread, "_tlab->_start", CW_IGNORE_FAULT));
	uint64_t top = cw_hs_z_in_current_view(hs, cw_ptr_get(thread, "_tlab->_top", CW_IGNORE_FAULT));
	const struct cw_region *region = linear_region_at(heap, start);
	if (!region || top <= start || top > region->walkable_high)
		return;

	uint64_t broken = cw_hs_sound_up_to(heap, region, start, top);
	size_t above = broken < top ? cw_first_above(hand->items, hand->count, sizeof *hand->items, 0, broken) : 0;
	for (; above && hand->items[above - 1] >= start; above--) {
		uint64_t addr = hand->items[above - 1];
		bool is_likely = broken - addr < NEAR || has_extent_in_hand(hand, addr, top);
		if (is_likely && cw_hs_sound_up_to(heap, region, start, addr) == addr) {
			add_grant(grants, thread.addr, addr, top);
			return;
		}
	}
}

/* The nearest place above `addr` that nothing new can reach over. */
static uint64_t known_end_above(const struct cw_heap *heap, const struct cw_region *region, uint64_t addr)
{
	const cw_addresses *starts = &((const struct cw_hs_heap *)heap->walker)->buffers.starts;
	size_t next = cw_first_above(starts->items, starts->count, sizeof *starts->items, 0, addr);

	return next < starts->count ? CW_MIN(starts->items[next], region->walkable_high) : region->walkable_high;
}

/*
 * A thread takes a new buffer from the heap before it records it (MemAllocator::allocate_inside_tlab_slow), and a large
 * object likewise. Meanwhile it has the address in hand, and the size in words; or, once it has recorded the buffer's
 * start, its end.
 */
static void find_large_takings(const struct cw_heap *heap, struct cw_ptr thread, const cw_addresses *hand,
			       grant_list *grants)
{
	const struct cw_hs_heap *walker = heap->walker;
	unsigned word = walker->hs->word;
	uint64_t desired = cw_ptr_get(thread, "_tlab->_desired_size", CW_IGNORE_FAULT);

	CW_EACH (addr, hand) {
		const struct cw_region *region = linear_region_at(heap, *addr);
		if (!region)
			continue;

		/* A buffer that is fully recorded ends in a gap, and stale copies of its address and size abound. */
		uint64_t end = known_end_above(heap, region, *addr);
		const struct cw_heap_gap *gap = cw_heap_gap_from(heap, *addr);
		if ((gap && gap->low < end) || end - *addr < walker->buffers.least_size)
			continue;

		uint64_t room = (end - *addr) / word;
		bool is_half_recorded = cw_hs_holds_value(&walker->buffers.starts, *addr) &&
					cw_hs_holds_value(hand, end - walker->buffers.reserve);
		if (is_half_recorded || cw_hs_holds_value(hand, room)) {
			add_grant(grants, thread.addr, *addr, end);
			continue;
		}

		/* Others may have allocated since. A buffer has its usual size plus that of its first object. */
		CW_EACH (size, hand)
			if (*size - desired < NEAR / word && *size < room)
				add_grant(grants, thread.addr, *addr, *addr + *size * word);
	}
}

/* Whether nothing can reach over `addr`, because a thread was given what follows, or the region ends. */
static bool is_boundary(const struct cw_heap *heap, const struct cw_region *region, const grant_list *grants,
			uint64_t addr)
{
	const struct cw_hs_heap *walker = heap->walker;
	if (addr == region->walkable_high || cw_hs_holds_value(&walker->buffers.starts, addr))
		return true;
	size_t above = CW_FIRST_ABOVE(grants->items, grants->count, low, addr);
	return above && grants->items[above - 1].low == addr;
}

/* The nearest place at or below `addr` where the row of objects is known to go on. */
static uint64_t known_start_below(const struct cw_heap *heap, const struct cw_region *region, uint64_t addr)
{
	const cw_addresses *starts = &((const struct cw_hs_heap *)heap->walker)->buffers.starts;
	size_t buffers = cw_first_above(starts->items, starts->count, sizeof *starts->items, 0, addr);
	size_t gaps = CW_FIRST_ABOVE(heap->gaps.items, heap->gaps.count, low, addr);

	uint64_t buffer_start = buffers ? starts->items[buffers - 1] : 0;
	uint64_t gap_end = gaps ? heap->gaps.items[gaps - 1].high : 0;
	uint64_t nearest = CW_MAX(buffer_start, gap_end);
	return CW_MAX(nearest, region->low);
}

static bool is_top_of_own_buffer(const struct cw_heap *heap, const struct cw_heap_gap *grant)
{
	const struct cw_heap_gap *gap = cw_heap_gap_from(heap, grant->high);
	return gap && gap->low == grant->high && gap->thread == grant->thread;
}

static bool may_be_filler(const struct cw_heap *heap, const struct cw_class *class)
{
	return class->flags & CW_CLASS_FILLER || class == heap->filler_lookalike;
}

static bool starts_convincing_row(const struct cw_heap *heap, const struct cw_region *region, uint64_t addr)
{
	struct cw_heap_cursor search = {.region = region, .at = addr, .limit = addr + heap->alignment};
	cw_hs_resume_walk(heap, &search);
	return search.at == addr;
}

/*
 * Whether the row that starts with the grant is of stale objects. Such a row breaks inside the grant, or its last
 * object reaches over what has been allocated since. Real objects may pass over the end of a false grant too, but
 * nothing starts there, and their row goes on.
 */
static bool has_stale_row(const struct cw_heap *heap, const struct cw_region *region, const grant_list *grants,
			  const struct cw_heap_gap *grant)
{
	uint64_t last = cw_hs_sound_up_to(heap, region, grant->low, grant->high);
	if (last == grant->high)
		return false;

	uint64_t broken = cw_hs_sound_up_to(heap, region, grant->low, region->walkable_high);
	if (broken < grant->high || is_boundary(heap, region, grants, grant->high))
		return true;

	struct cw_object object;
	if (!cw_hs_object_at(heap, last, &object, CW_IGNORE_FAULT))
		return false;
	bool breaks_after_last = broken < region->walkable_high && broken == last + object.span;
	if (!may_be_filler(heap, object.class))
		return breaks_after_last || starts_convincing_row(heap, region, grant->high);

	/* A filler is not cleared, so a real one has rows of stale objects inside. Those do not go on for long. */
	uint64_t end = known_end_above(heap, region, broken);
	return breaks_after_last && cw_hs_sound_up_to(heap, region, grant->high, end) == end;
}

/* An old request may linger on a stack, so the heap must agree. */
static bool is_open_grant(const struct cw_heap *heap, const grant_list *grants, const struct cw_heap_gap *grant)
{
	const struct cw_region *region = cw_heap_region_at(heap, grant->low);
	struct cw_object object;
	if (region->walk_kind == CW_HS_ONE_OBJECT)
		return grant->low == region->low && !cw_hs_object_at(heap, grant->low, &object, CW_IGNORE_FAULT);

	uint64_t from = known_start_below(heap, region, grant->low);
	bool ends_well = is_top_of_own_buffer(heap, grant) || is_boundary(heap, region, grants, grant->high) ||
			 cw_hs_object_at(heap, grant->high, &object, CW_IGNORE_FAULT);
	return from <= grant->low && ends_well && has_stale_row(heap, region, grants, grant) &&
	       cw_hs_sound_up_to(heap, region, from, grant->low) == grant->low;
}

static void add_open_grants(struct cw_heap *heap, grant_list *grants)
{
	CW_SORT_BY_FIRST(grants);
	CW_EACH (grant, grants) {
		if (!is_open_grant(heap, grants, grant))
			continue;
		CW_PUSH(&heap->gaps, *grant);
		cw_heap_order_gaps(heap);
	}
}

static bool read_registers(const struct cw_hs *hs, struct cw_ptr thread, struct cw_registers *registers)
{
	struct cw_thread known = {.os_id = cw_ptr_get(thread, "_osthread->_thread_id", CW_IGNORE_FAULT),
				  .native_stack_high = cw_ptr_get(thread, "_stack_base", CW_IGNORE_FAULT)};
	known.native_stack_low = known.native_stack_high - cw_ptr_get(thread, "_stack_size", CW_IGNORE_FAULT);

	/* A core lists first the thread that crashed, and the address in its hand may be that of the damage. */
	return cw_thread_note(hs->dump, &known) != hs->dump->threads &&
	       cw_thread_registers(hs->dump, &known, false, registers);
}

void cw_hs_look_at_hands(struct cw_heap *heap)
{
	struct cw_hs_heap *walker = heap->walker;
	const struct cw_hs *hs = walker->hs;
	const struct cw_processor *processor = cw_processor_of(hs->dump);
	uint64_t in_native = cw_types_constant_or(hs->types, "_thread_in_native", UINT64_MAX);
	uint64_t blocked = cw_types_constant_or(hs->types, "_thread_blocked", UINT64_MAX);
	uint64_t in_java = cw_types_constant_or(hs->types, "_thread_in_Java", UINT64_MAX);

	CW_SCOPED_MEMORY cw_addresses threads = {0};
	CW_SCOPED_MEMORY cw_addresses words = {0};
	CW_SCOPED_MEMORY cw_addresses hand = {0};
	CW_SCOPED_MEMORY grant_list grants = {0};
	cw_addresses in_hand = {0};
	cw_hs_list_threads(hs, &threads, NULL);

	/* The grants are judged by walks that have no excuses yet. */
	CW_VECTOR_DEINIT(&walker->in_hand);

	CW_EACH (addr, &threads) {
		struct cw_ptr thread = cw_hs_ptr(hs, "JavaThread", *addr);
		uint64_t state = cw_ptr_get(thread, "_thread_state", CW_IGNORE_FAULT);
		struct cw_registers registers;
		if (state == in_native || !read_registers(hs, thread, &registers))
			continue;

		words.count = 0;
		if (state != in_java)
			read_vm_frames(hs, thread, registers.values[processor->sp], &words);
		find_grants(heap, *addr, &words, &grants);
		if (state == blocked)
			continue;

		hand.count = 0;
		for (unsigned i = 0; i < processor->register_count; i++)
			CW_PUSH(&hand, cw_hs_z_in_current_view(hs, registers.values[i]));
		CW_EACH (word, &words)
			CW_PUSH(&hand, cw_hs_z_in_current_view(hs, *word));
		CW_EACH (value, &hand)
			CW_PUSH(&in_hand, *value);

		/* While objects move, a row may break for other reasons. */
		if (hs->pause || walker->is_evacuating)
			continue;
		CW_SORT_BY_FIRST(&hand);
		find_newest_object(heap, thread, &hand, &grants);
		if (state != in_java)
			find_large_takings(heap, thread, &hand, &grants);
	}

	add_open_grants(heap, &grants);
	CW_SORT_BY_FIRST(&in_hand);
	walker->in_hand = in_hand;
}

bool cw_hs_is_in_hand(const struct cw_hs_heap *walker, uint64_t value)
{
	return cw_hs_holds_value(&walker->in_hand, value);
}

bool cw_hs_has_hand_near(const struct cw_hs_heap *walker, uint64_t addr)
{
	const cw_addresses *values = &walker->in_hand;
	size_t above = cw_first_above(values->items, values->count, sizeof *values->items, 0, addr);
	return above && addr - values->items[above - 1] < NEAR;
}

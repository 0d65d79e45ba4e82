#include "openj9/buffers.h"

#include "openj9/collection.h"

/* One thread, while its buffers are read. */
struct owner {
	struct cw_ptr thread;
	bool is_running;
	struct cw_heap *heap;
	cw_j9_busy_buffers *busy;
	struct cw_fault fault;
};

static void add_buffer(struct owner *owner, uint64_t base, uint64_t next, uint64_t top, const char *what)
{
	if (!next)
		return;
	if (next < top)
		CW_PUSH(&owner->heap->gaps,
			(struct cw_heap_gap){.low = next, .high = top, .thread = owner->thread.addr, .what = what});
	if (owner->is_running && base < next && !cw_failed(&owner->fault))
		CW_PUSH(owner->busy, (struct cw_j9_busy_buffer){.low = base, .high = next});
}

/* The arguments name members of J9VMThread; the last is a J9ModronThreadLocalHeap (runtime/oti/j9nonbuilder.h). */
static void add_local_heap(struct owner *owner, const char *next_member, const char *top_member, const char *details)
{
	struct cw_ptr local_heap = cw_ptr_member(owner->thread, details);
	uint64_t next = cw_ptr_get(owner->thread, next_member, &owner->fault);
	uint64_t top = cw_ptr_get(owner->thread, top_member, &owner->fault);

	/*
	 * To force allocation into the slow path, as for sampling, the VM lowers the top and keeps the real one aside.
	 * Up to 0.15 at least it raised the other pointer instead. What is kept aside is null at other times.
	 */
	if (!cw_ptr_has(local_heap, "realHeapAlloc")) {
		uint64_t real_top = cw_ptr_get(local_heap, "realHeapTop", &owner->fault);
		top = real_top ? real_top : top;
	} else if (next == top) {
		uint64_t real_next = cw_ptr_get(local_heap, "realHeapAlloc", &owner->fault);
		next = real_next ? real_next : next;
	}

	uint64_t base = cw_ptr_get(local_heap, "heapBase", &owner->fault);
	add_buffer(owner, base, next, top, "unused thread-local heap");
}

static void add_local_heaps(const struct cw_j9 *j9, struct owner *owner)
{
	add_local_heap(owner, "heapAlloc", "heapTop", "allocateThreadLocalHeap");

	/* A second one, for arrays that compiled code fills at once, is never cleared. */
	if (cw_j9_flag(j9, "J9VM_GC_NON_ZERO_TLH") || cw_ptr_has(owner->thread, "nonZeroHeapAlloc"))
		add_local_heap(owner, "nonZeroHeapAlloc", "nonZeroHeapTop", "nonZeroAllocateThreadLocalHeap");
}

/* Under metronome a thread has a run of cells for each size class. The constant is the last class, not their count. */
static void add_cell_caches(const struct cw_j9 *j9, struct owner *owner)
{
	struct cw_ptr caches = cw_ptr_follow(owner->thread, "segregatedAllocationCache");
	uint64_t last =
		cw_types_constant(j9->types, "J9VMGC_SIZECLASSES_NUM_SMALL|OMR_SIZECLASSES_NUM_SMALL", &owner->fault);
	if (!cw_ptr_address(caches, &owner->fault))
		return;

	for (uint64_t size_class = 0; size_class <= CW_MIN(last, UINT8_MAX); size_class++) {
		struct cw_ptr cache = cw_ptr_index(caches, (int64_t)size_class);
		uint64_t next = cw_ptr_get(cache, "current", &owner->fault);
		uint64_t top = cw_ptr_get(cache, "top", &owner->fault);
		add_buffer(owner, 0, next, top, "unused allocation cache");
	}
}

/* A thread gives up VM access only between allocations, and has stopped the others only outside one. */
static bool may_be_allocating(const struct cw_j9 *j9, struct cw_ptr thread, struct cw_fault *fault)
{
	uint64_t vm_access = cw_types_constant(j9->types, "J9_PUBLIC_FLAGS_VM_ACCESS", fault);
	return cw_ptr_get(thread, "publicFlags", fault) & vm_access &&
	       !cw_ptr_get(thread, "omrVMThread->exclusiveCount", fault);
}

void cw_j9_load_buffers(const struct cw_j9 *j9, struct cw_heap *heap, cw_j9_busy_buffers *busy)
{
	struct cw_fault fault = {0};
	bool has_cells = cw_ptr_get(j9->extensions, "_isSegregatedHeap", &fault);
	cw_damage_note(&heap->damage, "thread-local heaps", &fault);

	CW_J9_EACH_THREAD (threads, j9, &heap->damage) {
		struct owner owner = {.thread = threads.node, .heap = heap, .busy = busy};
		owner.is_running = may_be_allocating(j9, threads.node, &owner.fault);
		if (has_cells)
			add_cell_caches(j9, &owner);
		else
			add_local_heaps(j9, &owner);
		cw_damage_note(&heap->damage, "thread-local heaps", &owner.fault);
	}
	CW_SORT_BY_FIRST(busy);

	CW_EACH (buffer, &j9->collection->copy_buffers)
		CW_PUSH(&heap->gaps, *buffer);
}

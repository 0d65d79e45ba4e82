/* The VM's limits, from its flags and counters; and the allocation that a thread was refused. */
#include "hotspot/limits.h"

#include "dump/scan.h"
#include "vm/processor.h"

/* A flag that sets no limit is about as large as its type allows. A 32-bit heap may well take more than half of that.
 */
static uint64_t limit_flag(const struct cw_hs *hs, const char *name)
{
	uint64_t value = cw_hs_flag(hs, name, hs->word, CW_IGNORE_FAULT);
	uint64_t largest = UINT64_MAX >> (64 - 8 * hs->word);
	return value > largest - largest / 64 ? 0 : value;
}

/* The counters call the committed bytes the capacity (memory/metaspaceCounters.cpp). Each takes a search. */
static void read_counters(const struct cw_hs *hs, struct cw_metadata_limit *space, const char *committed,
			  const char *used)
{
	space->committed = cw_hs_counter(hs, committed, CW_IGNORE_FAULT);
	space->used = cw_hs_counter(hs, used, CW_IGNORE_FAULT);
}

static struct cw_vm_limits read_limits(struct cw_runtime *runtime)
{
	enum { AMPLE_CLASS_SPACE_PER_CLASS = 4096 };
	const struct cw_hs *hs = runtime->vm;
	struct cw_vm_limits limits = {
		.heap = limit_flag(hs, "MaxHeapSize"),
		.metaspace.limit = limit_flag(hs, "MaxMetaspaceSize"),
		.class_space.limit = limit_flag(hs, "CompressedClassSpaceSize"),
		.ignores_gc_requests = cw_hs_flag(hs, "DisableExplicitGC", 1, CW_IGNORE_FAULT),
	};

	if (limits.metaspace.limit)
		read_counters(hs, &limits.metaspace, "sun.gc.metaspace.capacity", "sun.gc.metaspace.used");
	if (cw_classes(runtime->model)->count >= limits.class_space.limit / AMPLE_CLASS_SPACE_PER_CLASS)
		read_counters(hs, &limits.class_space, "sun.gc.compressedclassspace.capacity",
			      "sun.gc.compressedclassspace.used");
	return limits;
}

/*
 * From JDK 11 on, each allocation in the VM has a MemAllocator on the stack, with the thread, the class and the size in
 * words side by side; an array's goes on with the length (gc/shared/memAllocator.hpp). That is not exported, so the
 * size must be the one that the class and the length give.
 */
static struct cw_allocation allocation_at(const struct cw_hs *hs, uint64_t thread_slot)
{
	enum { CLASS_WORD = 1, SIZE_WORD, LENGTH_WORD, MOST_HEADER_AND_PADDING = 24 + 256 };
	struct cw_fault fault = {0};
	uint64_t klass = cw_read_word(hs->dump, thread_slot + CLASS_WORD * hs->word, &fault);
	uint64_t bytes = cw_read_word(hs->dump, thread_slot + SIZE_WORD * hs->word, &fault) * hs->word;
	uint64_t length = cw_read_uint(hs->dump, thread_slot + LENGTH_WORD * hs->word, 4, &fault);
	const struct cw_class *class = cw_class_at(cw_classes(hs->runtime->model), klass);
	if (!class || !bytes || cw_failed(&fault))
		return (struct cw_allocation){0};

	bool is_sound = bytes == class->instance_size;
	if (class->flags & CW_CLASS_ARRAY) {
		unsigned element_size = cw_is_reference(class->element) ? hs->runtime->encoding.reference_size
									: cw_primitive_size(class->element);
		is_sound = bytes - length * element_size <= MOST_HEADER_AND_PADDING;
	}
	return is_sound ? (struct cw_allocation){class, bytes} : (struct cw_allocation){0};
}

cw_addresses cw_hs_own_address_in_vm_frames(const struct cw_hs *hs, const struct cw_thread *thread)
{
	cw_addresses slots = {0};
	struct cw_registers registers;
	if (!cw_thread_registers(hs->dump, thread, false, &registers))
		return slots;

	struct cw_ptr anchor = cw_ptr_member(cw_hs_ptr(hs, "JavaThread", thread->addr), "_anchor");
	uint64_t java_frames = CW_MIN(cw_ptr_get(anchor, "_last_Java_sp", CW_IGNORE_FAULT), thread->stack_high);
	uint8_t bytes[8];
	struct cw_pattern own_address = cw_pattern_of_number(hs->dump, thread->addr, hs->word, bytes);

	enum { MOST_SLOTS = 1000 };
	uint64_t at = CW_MAX(registers.values[cw_processor_of(hs->dump)->sp], thread->stack_low);
	for (; slots.count < MOST_SLOTS && cw_scan_first(hs->dump, &own_address, at, java_frames, &at); at += hs->word)
		CW_PUSH(&slots, at);
	return slots;
}

/* The outermost counts, since reporting the failure may allocate. */
static struct cw_allocation find_refused_allocation(struct cw_runtime *runtime, const struct cw_thread *thread)
{
	struct cw_allocation found = {0};
	if (thread->is_virtual)
		thread = cw_thread_at(cw_threads(runtime->model), thread->partner);
	if (!thread)
		return found;

	CW_SCOPED_MEMORY cw_addresses slots = cw_hs_own_address_in_vm_frames(runtime->vm, thread);
	for (size_t i = slots.count; i-- > 0 && !found.class;)
		found = allocation_at(runtime->vm, slots.items[i]);
	return found;
}

const struct cw_limit_ops cw_hs_limit_ops = {.limits = read_limits, .refused_allocation = find_refused_allocation};

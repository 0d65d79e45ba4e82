#include "openj9/collection.h"

/* In rising order of weight: of the states of several threads, the latest here names the collection. */
enum phase { NO_PHASE, OTHER_PHASE, MARKING, SWEEP, SCAVENGE, COMPACTION };

static const char *const phase_names[] = {
	[OTHER_PHASE] = "a collection", [MARKING] = "marking",	       [SWEEP] = "a sweep",
	[SCAVENGE] = "a scavenge",	[COMPACTION] = "a compaction",
};

/* The values of OMR_VMThread.vmState (omr gc/include/omrmodroncore.h). In 0.9 they start with J9VMSTATE_. */
static const struct state {
	const char *constant;
	enum phase phase;
	bool is_required; /* to know whether objects are moving */
} states[] = {
	{"OMRVMSTATE_GC_MARK|J9VMSTATE_GC_MARK", MARKING, false},
	{"OMRVMSTATE_GC_SWEEP|J9VMSTATE_GC_SWEEP", SWEEP, false},
	{"OMRVMSTATE_GC_SCAVENGE|J9VMSTATE_GC_SCAVENGE", SCAVENGE, true},
	{"OMRVMSTATE_GC_COMPACT|J9VMSTATE_GC_COMPACT", COMPACTION, true},
	{"OMRVMSTATE_GC_COMPACT_FIX_HEAP_FOR_WALK", COMPACTION, false},
	{"OMRVMSTATE_GC_WRITE_ONCE_FIXUP_CARD_CLEANER", COMPACTION, false},
};

static bool is_collector_state(const struct cw_j9 *j9, uint64_t state)
{
	enum { MINOR_STATE = 0xffff, GC_IN_EVERY_RELEASE = 0x20000 };
	return (state & ~(uint64_t)MINOR_STATE) == cw_types_constant_or(j9->types, "J9VMSTATE_GC", GC_IN_EVERY_RELEASE);
}

/* Concurrent marking and sweeping have states of their own, which count as none: they leave the heap walkable. */
static enum phase phase_of(const struct cw_j9 *j9, struct cw_ptr thread, uint64_t state, struct cw_fault *fault)
{
	if (!is_collector_state(j9, state))
		return NO_PHASE;

	for (const struct state *known = states; known < states + CW_COUNT(states); known++) {
		struct cw_fault *absence = known->is_required ? fault : CW_IGNORE_FAULT;
		if (state == cw_types_constant(j9->types, known->constant, absence))
			return known->phase;
	}

	bool has_stopped_the_world = cw_ptr_get(thread, "omrVMThread->exclusiveCount", fault);
	return has_stopped_the_world ? OTHER_PHASE : NO_PHASE;
}

static enum phase survey_threads(const struct cw_j9 *j9, struct cw_j9_collection *collection, struct cw_fault *fault)
{
	uint64_t allocating = cw_j9_flag(j9, "OMRVMSTATE_GC_ALLOCATE_OBJECT|J9VMSTATE_GC_ALLOCATE_OBJECT");
	enum phase weightiest = NO_PHASE;

	CW_J9_EACH_THREAD (threads, j9, NULL) {
		uint64_t state = cw_ptr_get(threads.node, "omrVMThread->vmState", fault);
		enum phase phase = phase_of(j9, threads.node, state, fault);
		weightiest = CW_MAX(weightiest, phase);
		if (state && state == allocating)
			collection->has_allocating_thread = true;
	}
	return weightiest;
}

/* A VM that was built without the concurrent scavenger has no such setting. */
static bool has_concurrent_scavenger(const struct cw_j9 *j9, struct cw_fault *fault)
{
	bool is_built_in =
		cw_j9_flag(j9, "OMR_GC_CONCURRENT_SCAVENGER") || cw_ptr_has(j9->extensions, "concurrentScavenger");
	return is_built_in && cw_ptr_get(j9->extensions, "concurrentScavenger", fault) &&
	       cw_ptr_get(j9->extensions, "scavengerEnabled", fault);
}

/* A scavenge that ran out of room turns its copies into holes again (omr gc/base/standard/Scavenger.cpp). */
static bool is_backing_out(const struct cw_j9 *j9, struct cw_fault *fault)
{
	return cw_ptr_get(j9->extensions, "_backOutState", fault) ==
	       cw_types_constant(j9->types, "backOutStarted", fault);
}

static void add_copy_buffer(struct cw_j9_collection *collection, struct cw_ptr thread, struct cw_ptr owner,
			    const char *low, const char *high, struct cw_fault *fault)
{
	struct cw_heap_gap buffer = {
		.low = cw_ptr_get(owner, low, fault),
		.high = cw_ptr_get(owner, high, fault),
		.thread = thread.addr,
		.what = "unused copy cache",
	};
	if (buffer.low && buffer.low < buffer.high)
		CW_PUSH(&collection->copy_buffers, buffer);
}

/*
 * None of these has a hole's header (omr gc/base/standard/EnvironmentStandard.hpp). In a concurrent scavenge the
 * program's threads copy too, and set their caches aside as inactive while they lack VM access. What is left of a
 * retired cache becomes a remainder (MM_Scavenger::clearCache).
 */
static void add_copy_buffers(struct cw_j9_collection *collection, struct cw_ptr thread, struct cw_fault *fault)
{
	static const struct cache {
		const char *member;
		bool is_in_every_release;
	} caches[] = {
		{"_survivorCopyScanCache", true},
		{"_tenureCopyScanCache", true},
		{"_inactiveSurvivorCopyScanCache", false},
		{"_inactiveTenureCopyScanCache", false},
	};
	struct cw_ptr environment = cw_ptr_cast(cw_ptr_follow(thread, "gcExtensions"), "MM_EnvironmentStandard");
	if (!cw_ptr_address(environment, fault))
		return;

	for (const struct cache *kind = caches; kind < caches + CW_COUNT(caches); kind++) {
		if (!kind->is_in_every_release && !cw_ptr_has(environment, kind->member))
			continue;
		struct cw_ptr cache = cw_ptr_follow(environment, kind->member);
		if (cw_ptr_address(cache, fault))
			add_copy_buffer(collection, thread, cache, "cacheAlloc", "cacheTop", fault);
	}

	add_copy_buffer(collection, thread, environment, "_survivorTLHRemainderBase", "_survivorTLHRemainderTop",
			fault);
	add_copy_buffer(collection, thread, environment, "_tenureTLHRemainderBase", "_tenureTLHRemainderTop", fault);
}

static void survey(const struct cw_j9 *j9, struct cw_j9_collection *collection, struct cw_fault *fault)
{
	enum phase phase = survey_threads(j9, collection, fault);
	collection->name = phase_names[phase];
	collection->is_scavenging = phase == SCAVENGE;
	if (phase == COMPACTION)
		collection->unreliable = "objects were being moved by a compaction";

	/* Its phase is 0 when idle (omr gc/base/standard/Scavenger.hpp), and was a "state" up to 0.15 at least. */
	bool is_concurrent = has_concurrent_scavenger(j9, fault);
	if (is_concurrent && cw_ptr_get(j9->extensions, "scavenger->_concurrentPhase|_concurrentState", fault)) {
		collection->name = phase == NO_PHASE ? "a concurrent scavenge" : collection->name;
		collection->is_scavenging = true;
	}
	if (!collection->is_scavenging || !cw_ptr_get(j9->extensions, "scavengerEnabled", fault))
		return;

	/* The concurrent one never undoes a move: it forwards what is left to itself. */
	if (!is_concurrent && is_backing_out(j9, fault))
		collection->unreliable = "a scavenge that ran out of room was undoing its moves";
	CW_J9_EACH_THREAD (threads, j9, NULL)
		add_copy_buffers(collection, threads.node, fault);
	CW_SORT_BY_FIRST(&collection->copy_buffers);
}

/*
 * The pointer is never compressed, so it also overwrites the slot after a compressed header. Its low half comes first
 * in either byte order, to put the tags in the class slot (flipValue in omr gc/structs/ForwardedHeader.hpp).
 */
uint64_t cw_j9_forwarded_to(const struct cw_j9 *j9, const uint8_t *bytes)
{
	const uint64_t tags = 7;
	bool swapped = j9->dump->swapped;
	uint64_t pointer = cw_load(bytes, j9->reference_size, swapped);
	if (j9->reference_size < j9->word)
		pointer |= cw_load(bytes + 4, 4, swapped) << 32;
	return pointer & ~tags;
}

/* A cache's pointer moves past a copy only when that is whole (MM_Scavenger::copyForVariant, forwardingSucceeded). */
bool cw_j9_is_unfinished_copy(const struct cw_j9 *j9, uint64_t addr)
{
	const struct cw_heap_gap *buffers = j9->collection->copy_buffers.items;
	size_t count = j9->collection->copy_buffers.count;
	size_t next = CW_FIRST_ABOVE(buffers, count, high, addr);
	return next < count && buffers[next].low <= addr;
}

static uint64_t follow_forwarding(const void *context, uint64_t reference)
{
	const struct cw_j9 *j9 = context;
	uint8_t bytes[8];
	if (!reference || !cw_read(j9->dump, reference, bytes, sizeof bytes, CW_IGNORE_FAULT))
		return reference;

	/* With both tags, the object is forwarded to itself. */
	uint64_t tags = cw_load(bytes, j9->reference_size, j9->dump->swapped) & (j9->forwarded_bit | j9->hole_bit);
	if (tags != j9->forwarded_bit)
		return reference;

	/* The walk reports an object that is half copied at its old place, so references to it stay there. */
	uint64_t copy = cw_j9_forwarded_to(j9, bytes);
	return cw_j9_is_unfinished_copy(j9, copy) ? reference : copy;
}

void cw_j9_learn_collection(struct cw_j9 *j9)
{
	struct cw_fault fault = {0};
	j9->collection = cw_alloc(1, sizeof *j9->collection);
	survey(j9, j9->collection, &fault);
	cw_damage_note(&j9->collection->damage, "the collector's state", &fault);

	/* The object model names these if they are missing. */
	j9->hole_bit = cw_j9_flag(j9, "J9_GC_OBJ_HEAP_HOLE");
	j9->forwarded_bit = cw_j9_flag(j9, CW_J9_FORWARDED_TAG);
	if (j9->collection->name && j9->hole_bit && j9->forwarded_bit) {
		j9->runtime->encoding.context = j9;
		j9->runtime->encoding.resolve = follow_forwarding;
	}
}

void cw_j9_collection_destroy(struct cw_j9_collection *collection)
{
	if (!collection)
		return;
	CW_VECTOR_DEINIT(&collection->copy_buffers);
	cw_damage_deinit(&collection->damage);
	free(collection);
}

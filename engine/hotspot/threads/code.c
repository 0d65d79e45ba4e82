/* Finding blobs in the code cache. A CodeHeap is a row of blocks, each a whole number of segments (memory/heap.hpp). */
#include "hotspot/threads/code.h"

#include "base/scope.h"

void cw_hs_list_code_heaps(const struct cw_hs *hs, cw_addresses *heaps, struct cw_fault *fault)
{
	enum { MOST_HEAPS = 16 };

	/* JDK 8 has only one. */
	if (cw_member_find(hs->types, "CodeCache", "_heap").field) {
		CW_PUSH(heaps, cw_hs_static(hs, "CodeCache", "_heap", fault));
		return;
	}

	uint64_t list = cw_hs_static(hs, "CodeCache", "_heaps", fault);
	struct cw_cursor items = cw_hs_growable_array(hs, list, MOST_HEAPS, fault);
	while (items.at < items.end && !cw_failed(&items.fault))
		CW_PUSH(heaps, cw_cursor_uint(&items, hs->word));
	cw_fail_like(fault, &items.fault);
}

struct cw_cursor cw_hs_growable_array(const struct cw_hs *hs, uint64_t array, uint64_t most, struct cw_fault *fault)
{
	struct cw_ptr base = cw_hs_ptr(hs, "GrowableArrayBase|GenericGrowableArray", array);
	uint64_t count = cw_ptr_count(base, "_len", most, fault);
	uint64_t data = cw_ptr_get(cw_hs_ptr(hs, "GrowableArray<int>", array), "_data", fault);

	return cw_cursor_at(hs->dump, data, count * hs->word);
}

uint64_t cw_hs_part_of_blob(struct cw_ptr blob, const char *address, const char *offset, struct cw_fault *fault)
{
	if (cw_ptr_has(blob, address))
		return cw_ptr_get(blob, address, fault);
	return blob.addr + cw_ptr_get(blob, offset, fault);
}

static bool blob_of_block(const struct cw_hs *hs, uint64_t block, struct cw_arena *arena, struct cw_hs_blob *blob,
			  struct cw_fault *fault)
{
	struct cw_ptr header = cw_ptr_cast(cw_ptr_add(cw_hs_ptr(hs, "HeapBlock", block), 1), "CodeBlob");
	*blob = (struct cw_hs_blob){.hs = hs, .header = header, .block = block};
	blob->name = cw_or_empty(cw_ptr_get_string(header, "_name", arena, fault));
	blob->code = cw_hs_part_of_blob(header, "_code_begin", "_code_offset", fault);
	blob->end = header.addr + cw_ptr_get(header, "_size", fault);

	/* Some of C1's stubs have -1. */
	int64_t frame_words = (int32_t)cw_ptr_get(header, "_frame_size", fault);
	blob->frame_size = CW_MAX(frame_words, 0) * hs->word;

	/* "nmethod" or "native nmethod": see the constructors in code/nmethod.cpp. */
	if (cw_ends_with(blob->name, "nmethod")) {
		blob->header = cw_ptr_cast(header, "nmethod");
		blob->method = cw_ptr_get(blob->header, "_method", fault);
	}
	return !cw_failed(fault);
}

static unsigned segment_shift(struct cw_ptr heap, struct cw_fault *fault)
{
	return cw_ptr_get(heap, "_log2_segment_size", fault) & 31;
}

static void each_blob_in(const struct cw_hs *hs, struct cw_ptr heap, cw_hs_visit_blob *visit, void *context,
			 struct cw_fault *fault)
{
	unsigned shift = segment_shift(heap, fault);
	uint64_t end = cw_ptr_get(heap, "_memory->_high", fault);
	uint64_t block = cw_ptr_get(heap, "_memory->_low", fault);

	while (block < end && !cw_failed(fault)) {
		struct cw_ptr header = cw_ptr_member(cw_hs_ptr(hs, "HeapBlock", block), "_header");
		uint64_t segments = cw_ptr_get(header, "_length", fault) & UINT32_MAX;
		if (!segments)
			return;

		CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
		struct cw_hs_blob blob;
		if (cw_ptr_get(header, "_used", fault) && blob_of_block(hs, block, &arena, &blob, fault))
			visit(context, &blob, fault);
		block += segments << shift;
	}
}

void cw_hs_each_blob(const struct cw_hs *hs, cw_hs_visit_blob *visit, void *context, struct cw_fault *fault)
{
	cw_addresses heaps = {0};
	cw_hs_list_code_heaps(hs, &heaps, fault);

	CW_EACH (heap, &heaps) {
		struct cw_fault in_heap = {0};
		each_blob_in(hs, cw_hs_ptr(hs, "CodeHeap", *heap), visit, context, &in_heap);
		cw_fail_like(fault, &in_heap);
	}
	CW_VECTOR_DEINIT(&heaps);
}

/* Each byte of the segment map says how far back to go; the block starts where it is 0 (CodeHeap::find_start). */
static uint64_t block_holding(const struct cw_hs *hs, struct cw_ptr heap, uint64_t pc, struct cw_fault *fault)
{
	enum { FREE = 0xff };
	uint64_t low = cw_ptr_get(heap, "_memory->_low", fault);
	if (pc < low || pc >= cw_ptr_get(heap, "_memory->_high", fault))
		return 0;

	unsigned shift = segment_shift(heap, fault);
	uint64_t map = cw_ptr_get(heap, "_segmap->_low", fault);
	for (uint64_t segment = (pc - low) >> shift;;) {
		uint64_t back = cw_read_uint(hs->dump, map + segment, 1, fault);
		if (!back)
			return low + (segment << shift);
		if (back == FREE || back > segment)
			return 0;
		segment -= back;
	}
}

bool cw_hs_blob_at(const struct cw_hs *hs, uint64_t pc, struct cw_arena *arena, struct cw_hs_blob *blob,
		   struct cw_fault *fault)
{
	cw_addresses heaps = {0};
	cw_hs_list_code_heaps(hs, &heaps, fault);

	uint64_t block = 0;
	for (size_t i = 0; i < heaps.count && !block; i++)
		block = block_holding(hs, cw_hs_ptr(hs, "CodeHeap", heaps.items[i]), pc, fault);
	CW_VECTOR_DEINIT(&heaps);

	return block && blob_of_block(hs, block, arena, blob, fault);
}

/*
 * See nmethod::is_deopt_pc. The handler for calls of method handles went in JDK 26. Should a release have none of these
 * names, the frame is left at a pc that has no scope, and the walk says that frames may be missing.
 */
bool cw_hs_is_deopt_handler(const struct cw_hs_blob *blob, uint64_t pc)
{
	static const struct {
		const char *address, *offset;
	} handlers[] = {
		{"_deopt_handler_begin", "_deopt_handler_entry_offset|_deopt_handler_offset|_deoptimize_offset"},
		{"_deopt_mh_handler_begin", "_deopt_mh_handler_offset|_deoptimize_mh_offset"},
	};

	for (size_t i = 0; i < CW_COUNT(handlers); i++) {
		struct cw_fault fault = {0};
		uint64_t handler = cw_hs_part_of_blob(blob->header, handlers[i].address, handlers[i].offset, &fault);
		if (pc == handler && !cw_failed(&fault))
			return true;
	}
	return false;
}

bool cw_hs_is_in_stubs(const struct cw_hs_blob *blob, uint64_t pc)
{
	struct cw_fault fault = {0};
	uint64_t stubs = blob->header.addr + cw_ptr_get(blob->header, "_stub_offset", &fault);

	return pc >= stubs && !cw_failed(&fault);
}

uint64_t cw_hs_frame_complete(const struct cw_hs_blob *blob)
{
	return blob->code + cw_ptr_get(blob->header, "_frame_complete_offset", CW_IGNORE_FAULT);
}

uint64_t cw_hs_osr_entry(const struct cw_hs_blob *blob)
{
	enum { INVOCATION_ENTRY_BCI = -1 };
	struct cw_fault fault = {0};

	if (!blob->method || (int32_t)cw_ptr_get(blob->header, "_entry_bci", &fault) == INVOCATION_ENTRY_BCI)
		return 0;
	return cw_failed(&fault) ? 0 : cw_ptr_get(blob->header, "_osr_entry_point", &fault);
}

#include "hotspot/threads/code.h"

enum { MOST_HEAPS = 16, MOST_PLACES = 1 << 20, LONGEST_STREAM = 1 << 20 };

void cw_hs_list_code_heaps(const struct cw_hs *hs, cw_addresses *heaps, struct cw_fault *fault)
{
	if (cw_member_find(hs->types, "CodeCache", "_heap").field) {
		CW_PUSH(heaps, cw_hs_static(hs, "CodeCache", "_heap", fault));
		return;
	}
	uint64_t list = cw_hs_static(hs, "CodeCache", "_heaps", fault);
	uint64_t count =
		cw_ptr_count(cw_hs_ptr(hs, "GrowableArrayBase|GenericGrowableArray", list), "_len", MOST_HEAPS, fault);
	uint64_t data = cw_ptr_get(cw_hs_ptr(hs, "GrowableArray<int>", list), "_data", fault);
	for (uint64_t i = 0; i < count; i++)
		CW_PUSH(heaps, cw_read_word(hs->dump, data + i * hs->word, fault));
}

/* JDK 11 to 21 keep addresses, and the others offsets from the blob. */
static uint64_t place_in(struct cw_ptr blob, const char *address, const char *offset, struct cw_fault *fault)
{
	return cw_ptr_has(blob, address) ? cw_ptr_get(blob, address, fault)
					 : blob.addr + cw_ptr_get(blob, offset, fault);
}

static bool blob_of_block(const struct cw_hs *hs, uint64_t block, struct cw_arena *arena, struct cw_hs_blob *blob,
			  struct cw_fault *fault)
{
	struct cw_ptr header = cw_ptr_cast(cw_ptr_add(cw_hs_ptr(hs, "HeapBlock", block), 1), "CodeBlob");
	*blob = (struct cw_hs_blob){header, cw_or_empty(cw_ptr_get_string(header, "_name", arena, fault)), block};
	blob->code = place_in(header, "_code_begin", "_code_offset", fault);
	blob->end = header.addr + cw_ptr_get(header, "_size", fault);
	int64_t words = (int32_t)cw_ptr_get(header, "_frame_size", fault);
	blob->frame_size = CW_MAX(words, 0) * hs->word;
	if (cw_ends_with(blob->name, "nmethod")) {
		blob->header = cw_ptr_cast(header, "nmethod");
		blob->method = cw_ptr_get(blob->header, "_method", fault);
	}
	return !cw_failed(fault);
}

static void each_blob_in(const struct cw_hs *hs, struct cw_ptr heap, cw_hs_visit_blob *visit, void *context,
			 struct cw_fault *fault)
{
	uint64_t shift = cw_ptr_get(heap, "_log2_segment_size", fault) & 31,
		 end = cw_ptr_get(heap, "_memory->_high", fault);
	for (uint64_t at = cw_ptr_get(heap, "_memory->_low", fault), length = 1;
	     at < end && length && !cw_failed(fault); at += length << shift) {
		struct cw_ptr header = cw_ptr_member(cw_hs_ptr(hs, "HeapBlock", at), "_header");
		struct cw_arena arena = {0};
		struct cw_hs_blob blob;
		length = cw_ptr_get(header, "_length", fault) & UINT32_MAX;
		if (length && cw_ptr_get(header, "_used", fault) && blob_of_block(hs, at, &arena, &blob, fault))
			visit(context, &blob, fault);
		cw_arena_deinit(&arena);
	}
}

void cw_hs_each_blob(const struct cw_hs *hs, cw_hs_visit_blob *visit, void *context, struct cw_fault *fault)
{
	cw_addresses heaps = {0};
	cw_hs_list_code_heaps(hs, &heaps, fault);
	CW_EACH (heap, &heaps) {
		struct cw_fault own = {0};
		each_blob_in(hs, cw_hs_ptr(hs, "CodeHeap", *heap), visit, context, &own);
		cw_fail_like(fault, &own);
	}
	CW_VECTOR_DEINIT(&heaps);
}

/* Each byte of the segment map says how far back to go; the block starts where it is 0. */
static uint64_t block_holding(const struct cw_hs *hs, struct cw_ptr heap, uint64_t pc, struct cw_fault *fault)
{
	enum { FREE = 0xff };
	uint64_t low = cw_ptr_get(heap, "_memory->_low", fault);
	if (pc < low || pc >= cw_ptr_get(heap, "_memory->_high", fault))
		return 0;
	uint64_t shift = cw_ptr_get(heap, "_log2_segment_size", fault) & 31,
		 map = cw_ptr_get(heap, "_segmap->_low", fault), index = (pc - low) >> shift;
	for (uint64_t back; (back = cw_read_uint(hs->dump, map + index, 1, fault)); index -= back)
		if (back == FREE || back > index)
			return 0;
	return low + (index << shift);
}

bool cw_hs_blob_at(const struct cw_hs *hs, uint64_t pc, struct cw_arena *arena, struct cw_hs_blob *blob,
		   struct cw_fault *fault)
{
	cw_addresses heaps = {0};
	uint64_t block = 0;
	cw_hs_list_code_heaps(hs, &heaps, fault);
	for (size_t i = 0; i < heaps.count && !block; i++)
		block = block_holding(hs, cw_hs_ptr(hs, "CodeHeap", heaps.items[i]), pc, fault);
	CW_VECTOR_DEINIT(&heaps);
	return block && blob_of_block(hs, block, arena, blob, fault);
}

struct cw_hs_scopes cw_hs_scopes_of(const struct cw_hs_blob *blob, struct cw_fault *fault)
{
	struct cw_ptr own = blob->header;
	if (!cw_ptr_has(own, "_immutable_data"))
		return (struct cw_hs_scopes){own.addr + cw_ptr_get(own, "_scopes_pcs_offset", fault),
					     own.addr + cw_ptr_get(own, "_dependencies_offset", fault),
					     place_in(own, "_scopes_data_begin", "_scopes_data_offset", fault),
					     own.addr + cw_ptr_get(own, "_metadata_offset", fault),
					     own.addr + cw_ptr_get(own, "_oops_offset", fault),
					     own.addr + cw_ptr_get(own, "_metadata_offset", fault)};
	uint64_t fixed = cw_ptr_get(own, "_immutable_data", fault),
		 data = fixed + cw_ptr_get(own, "_scopes_data_offset", fault);
	uint64_t oops = own.addr + cw_ptr_get(own, "_data_offset", fault);
	bool is_metadata_apart = cw_ptr_has(own, "_mutable_data");
	uint64_t metadata =
		is_metadata_apart ? cw_ptr_get(own, "_mutable_data", fault) + cw_ptr_get(own, "_relocation_size", fault)
				  : oops + cw_ptr_get(own, "_metadata_offset", fault);
	return (struct cw_hs_scopes){fixed + cw_ptr_get(own, "_scopes_pcs_offset", fault),
				     data,
				     data,
				     metadata,
				     oops,
				     is_metadata_apart ? blob->end : metadata};
}

uint64_t cw_hs_scope_at(const struct cw_hs *hs, const struct cw_hs_blob *blob, uint64_t pc, bool must_be_exact,
			struct cw_fault *fault)
{
	struct cw_hs_scopes scopes = cw_hs_scopes_of(blob, fault);
	struct cw_member offset = cw_member_find(hs->types, "PcDesc", "_pc_offset"),
			 scope = cw_member_find(hs->types, "PcDesc", "_scope_decode_offset");
	uint64_t size = CW_MAX(cw_types_size_of(hs->types, "PcDesc", fault), 1), low = 0,
		 count = cw_checked_count((scopes.places_end - scopes.places) / size, MOST_PLACES, blob->header.addr,
					  fault);
	int64_t wanted = (int64_t)(pc - blob->code);
	for (uint64_t high = count; low < high;) {
		uint64_t middle = low + (high - low) / 2;
		if ((int64_t)cw_member_get(offset, scopes.places + middle * size, fault) < wanted)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == count ||
	    (must_be_exact && (int64_t)cw_member_get(offset, scopes.places + low * size, fault) != wanted))
		return 0;
	return cw_member_get(scope, scopes.places + low * size, fault);
}

/* The stream of the map for `offset`, and how many entries it has; the stream is at 0 if there is none. */
static struct cw_cursor find_map(const struct cw_hs *hs, struct cw_ptr set, uint64_t offset, uint64_t *entries,
				 struct cw_fault *fault)
{
	bool is_old = cw_ptr_has(set, "_om_count");
	uint64_t count = cw_ptr_count(set, "_om_count|_count", MOST_PLACES, fault);
	struct cw_ptr row =
		is_old ? cw_ptr_follow(set, "_om_data") : cw_ptr_cast(cw_ptr_add(set, 1), "ImmutableOopMapPair");
	for (uint64_t i = 0; i < count && !cw_failed(fault); i++) {
		struct cw_ptr item = is_old ? cw_ptr_cast(cw_ptr_pointer_at(row, (int64_t)(i * hs->word)), "OopMap")
					    : cw_ptr_add(row, (int64_t)i);
		if (cw_ptr_get(item, "_pc_offset", fault) != offset)
			continue;
		struct cw_ptr map = is_old ? item
					   : cw_hs_ptr(hs, "ImmutableOopMap",
						       cw_ptr_add(row, (int64_t)count).addr +
							       cw_ptr_get(item, "_oopmap_offset", fault));
		*entries = cw_ptr_count(map, "_omv_count|_count", LONGEST_STREAM, fault);
		return cw_cursor_at(hs->dump,
				    is_old ? cw_ptr_get(map, "_omv_data", fault) | !*entries : cw_ptr_add(map, 1).addr,
				    LONGEST_STREAM);
	}
	return (struct cw_cursor){0};
}

bool cw_hs_read_oop_map(const struct cw_hs *hs, const struct cw_hs_blob *blob, uint64_t pc, cw_hs_oop_map *map,
			struct cw_fault *fault)
{
	struct cw_ptr set = cw_ptr_follow(blob->header, "_oop_maps");
	uint64_t count = 0, bits = cw_types_constant(hs->types, "OopMapValue::type_bits", fault) & 15;
	struct cw_cursor stream =
		cw_ptr_address(set, fault) ? find_map(hs, set, pc - blob->code, &count, fault) : (struct cw_cursor){0};
	uint64_t oop = cw_types_constant(hs->types, "OopMapValue::oop_value", fault),
		 narrow = cw_types_constant(hs->types, "OopMapValue::narrowoop_value", fault);
	uint64_t saved = cw_types_constant(hs->types, "OopMapValue::callee_saved_value", fault),
		 derived = cw_types_constant(hs->types, "OopMapValue::derived_oop_value", fault);
	for (; count && !cw_failed(&stream.fault); count--) {
		uint32_t number = cw_hs_stream_number(hs, &stream), kind = number & ((1U << bits) - 1);
		CW_PUSH(map, (struct cw_hs_map_entry){
				     kind == oop      ? CW_HS_OOP
				     : kind == narrow ? CW_HS_NARROW_OOP
				     : kind == saved  ? CW_HS_SAVED
						      : CW_HS_OTHER,
				     number >> bits,
				     kind == saved || kind == derived ? cw_hs_stream_number(hs, &stream) : 0});
	}
	cw_fail_like(fault, &stream.fault);
	return stream.at;
}

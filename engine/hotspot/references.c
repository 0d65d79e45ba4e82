/* How references and class pointers are packed, coloured and forwarded. */
#include "hotspot/hotspot.h"

enum { REMAP_SHIFT = 12, COLOUR_BITS = 16 };

uint64_t cw_hs_klass_of(const struct cw_hs *hs, uint64_t object, struct cw_fault *fault)
{
	const struct cw_encoding *encoding = &hs->runtime->encoding;
	uint64_t slot = hs->klass_in_mark ? cw_read_word(hs->dump, object, fault) >> hs->klass_in_mark
					  : cw_read_uint(hs->dump, object + hs->word, encoding->class_size, fault);
	return cw_decode_class(encoding, slot, encoding->class_size < hs->word ? 4 : 8);
}

uint64_t cw_hs_copy_of(const struct cw_hs *hs, uint64_t object, uint64_t mark)
{
	struct cw_fault fault = {0};
	uint64_t copy = mark & ~UINT64_C(7);
	if ((mark & CW_HS_LOCK_BITS) != CW_HS_FORWARDED || copy == object ||
	    (cw_read_word(hs->dump, copy, &fault) & CW_HS_LOCK_BITS) == CW_HS_FORWARDED)
		return 0;
	bool is_alike = hs->klass_in_mark || cw_hs_klass_of(hs, copy, &fault) == cw_hs_klass_of(hs, object, &fault);
	return is_alike && !cw_failed(&fault) ? copy : 0;
}

static uint64_t follow_forwarding(const void *context, uint64_t reference)
{
	const struct cw_hs *hs = context;
	uint64_t copy =
		reference ? cw_hs_copy_of(hs, reference, cw_read_word(hs->dump, reference, CW_IGNORE_FAULT)) : 0;
	return copy ? copy : reference;
}

/* Thomas Wang's 32-bit mix, by which ZGC places its entries. */
static uint32_t spread_bits(uint32_t key)
{
	key = (key << 15) - key - 1;
	key = (key ^ key >> 12) * 5;
	key = (key ^ key >> 4) * 2057;
	return key ^ key >> 16;
}

static uint64_t forwarding_for(const struct cw_hs *hs, unsigned generation, uint64_t offset)
{
	uint64_t table = hs->z.forwardings[generation], granule = offset >> CW_HS_GRANULE_SHIFT;
	return table && granule < hs->z.granules ? cw_read_word(hs->dump, table + granule * hs->word, CW_IGNORE_FAULT)
						 : 0;
}

static uint64_t moved_offset(const struct cw_hs *hs, uint64_t forwarding, uint64_t offset)
{
	enum { INDEX_SHIFT = 46, LONGEST_PROBE = 4096 };
	struct cw_fault fault = {0};
	if (!forwarding)
		return offset;
	uint64_t index = (offset - cw_read_word(hs->dump, cw_member_at(hs->z.start, forwarding).addr, &fault)) >>
			 (cw_member_get(hs->z.shift, forwarding, &fault) & 63);
	uint64_t mask = cw_member_get(hs->z.length, forwarding, &fault) - 1;
	for (uint64_t i = 0; i < LONGEST_PROBE; i++) {
		uint64_t entry = cw_read_uint(
			hs->dump, forwarding + hs->z.entries_at + ((spread_bits(index) + i) & mask) * 8, 8, &fault);
		if (!(entry & 1) || cw_failed(&fault))
			break;
		if (entry >> INDEX_SHIFT == index)
			return (entry & ((UINT64_C(1) << INDEX_SHIFT) - 1)) >> 1;
	}
	return offset;
}

static bool has_moved_any(const struct cw_hs *hs, uint64_t forwarding)
{
	enum { MOST_ENTRIES = 1 << 20 };
	uint64_t count = cw_member_get(hs->z.length, forwarding, CW_IGNORE_FAULT);
	struct cw_cursor entries =
		cw_cursor_at(hs->dump, forwarding + hs->z.entries_at, 8 * CW_MIN(count, MOST_ENTRIES));
	while (entries.at < entries.end && !cw_failed(&entries.fault))
		if (cw_cursor_uint(&entries, 8) & 1)
			return true;
	return false;
}

/* A forwarding outlasts its page, but has users only until that is empty. */
bool cw_hs_is_relocating(const struct cw_hs *hs, uint64_t addr)
{
	for (unsigned generation = 0; generation < CW_COUNT(hs->z.forwardings); generation++) {
		uint64_t forwarding = forwarding_for(hs, generation, addr - hs->z.base);
		if (forwarding && cw_member_get(hs->z.users, forwarding, CW_IGNORE_FAULT) &&
		    has_moved_any(hs, forwarding))
			return true;
	}
	return false;
}

/* One of four bits tells which relocation of each generation the pointer has seen. Stacks hold plain addresses. */
static uint64_t uncolour(const void *context, uint64_t reference)
{
	const struct cw_hs *hs = context;
	uint64_t bits = reference >> REMAP_SHIFT & 15;
	if (!(reference >> COLOUR_BITS))
		return 0;
	if (reference < 2 * hs->z.base || !bits)
		return reference;
	unsigned seen = __builtin_ctzll(bits), stale = seen ^ __builtin_ctzll(hs->z.good_mask >> REMAP_SHIFT | 8);
	uint64_t addr = reference >> (REMAP_SHIFT + seen + 1), offset = addr - hs->z.base;
	if (!stale || offset > hs->z.offset_mask)
		return addr;
	uint64_t forwarding = stale & 1 ? forwarding_for(hs, 0, offset) : 0;
	return hs->z.base +
	       moved_offset(hs, forwarding || !(stale & 2) ? forwarding : forwarding_for(hs, 1, offset), offset);
}

static uint64_t change_view(const void *context, uint64_t reference)
{
	const struct cw_hs *hs = context;
	uint64_t offset = reference & hs->z.offset_mask;
	if (reference <= hs->z.offset_mask || reference >> 5 > hs->z.offset_mask)
		return reference;
	return hs->z.base +
	       (reference & hs->z.good_mask ? offset : moved_offset(hs, forwarding_for(hs, 0, offset), offset));
}

/* The generations are not exported, but each starts with its number and pointers to two members that are. */
static void find_generations(struct cw_hs *hs, struct cw_ptr heap, struct cw_fault *fault)
{
	uint64_t allocator = cw_ptr_member(heap, "_page_allocator").addr,
		 table = cw_ptr_member(heap, "_page_table").addr;
	for (uint64_t at = heap.addr; at < heap.addr + CW_MIN(cw_ptr_target_size(heap), 1 << 20); at += hs->word) {
		if (cw_read_word(hs->dump, at, fault) != allocator ||
		    cw_read_word(hs->dump, at + hs->word, fault) != table)
			continue;
		/* Its table follows, as a length and a pointer. In JDK 25 it is not as long as that of the pages. */
		uint64_t number = cw_read_uint(hs->dump, at - hs->word, 1, fault),
			 length = cw_read_word(hs->dump, at + 2 * hs->word, fault);
		if (number < CW_COUNT(hs->z.forwardings) && length && length <= hs->z.granules) {
			hs->z.granules = length;
			hs->z.forwardings[number] = cw_read_word(hs->dump, at + 3 * hs->word, fault);
		}
	}
	if (!hs->z.forwardings[0] || !hs->z.forwardings[1])
		cw_damage_note(
			&hs->runtime->damage, "ZGC",
			&(struct cw_fault){CW_FAULT_UNSUPPORTED, heap.addr, "forwarding tables that were not found"});
}

static void learn_colours(struct cw_hs *hs, struct cw_fault *fault)
{
	bool is_old = hs->collector == CW_HS_OLD_Z;
	struct cw_ptr globals = cw_ptr_load(
		cw_ptr_static(hs->types, is_old ? "XGlobalsForVMStructs|ZGlobalsForVMStructs" : "ZGlobalsForVMStructs",
			      "_instance_p"));
	struct cw_ptr heap = cw_ptr_member(hs->heap, "_heap"),
		      mask = cw_ptr_follow(globals, "_XAddressOffsetMask|_ZAddressOffsetMask");
	struct cw_hs_z *z = &hs->z;
	z->offset_mask =
		mask.type ? cw_ptr_value(mask, fault) : cw_types_constant(hs->types, "ZAddressOffsetMask", fault);
	z->good_mask = cw_ptr_value(
		cw_ptr_follow(globals, is_old ? "_XAddressGoodMask|_ZAddressGoodMask" : "_ZPointerLoadGoodMask"),
		fault);
	z->granules = (z->offset_mask >> CW_HS_GRANULE_SHIFT) + 1;
	z->base = is_old ? z->good_mask : z->offset_mask + 1;
	const char *forwarding = is_old ? "XForwarding|ZForwarding" : "ZForwarding";
	z->start = cw_member_find(hs->types, forwarding, "_virtual");
	z->shift = cw_member_find(hs->types, forwarding, "_object_alignment_shift");
	z->length = cw_member_find(hs->types, forwarding, "_entries");
	z->users = cw_member_find(hs->types, forwarding, "_ref_count");
	z->entries_at = cw_types_size_of(hs->types, forwarding, CW_IGNORE_FAULT);
	if (is_old)
		z->forwardings[0] = cw_ptr_get(heap, "_forwarding_table->_map->_map", CW_IGNORE_FAULT);
	else if (cw_ptr_check(heap, fault))
		find_generations(hs, heap, fault);
	hs->runtime->encoding.resolve = is_old ? change_view : uncolour;
}

bool cw_hs_is_collecting(const struct cw_hs *hs)
{
	return cw_ptr_get(hs->heap, "_is_stw_gc_active|_is_gc_active", CW_IGNORE_FAULT);
}

void cw_hs_learn_encoding(struct cw_hs *hs, struct cw_fault *fault)
{
	struct cw_encoding *encoding = &hs->runtime->encoding;
	*encoding = (struct cw_encoding){
		.reference_size = hs->word, .class_size = hs->word, .monitor_size = hs->word, .context = hs};
	if (cw_hs_flag(hs, "UseCompressedOops", 1, fault)) {
		encoding->reference_size = 4;
		encoding->reference_base =
			cw_hs_static(hs, "CompressedOops|Universe", "_base|_narrow_oop._base", fault);
		encoding->reference_shift =
			cw_hs_static(hs, "CompressedOops|Universe", "_shift|_narrow_oop._shift", fault) & 15;
	}
	if (cw_hs_flag(hs, "UseCompressedClassPointers", 1, fault) ||
	    (hs->word == 8 && !cw_name_table_get(&hs->flags_by_name, "UseCompressedClassPointers"))) {
		encoding->class_size = 4;
		encoding->class_base =
			cw_hs_static(hs, "CompressedKlassPointers|Universe", "_base|_narrow_klass._base", fault);
		encoding->class_shift =
			cw_hs_static(hs, "CompressedKlassPointers|Universe", "_shift|_narrow_klass._shift", fault) & 15;
	}
	if (cw_hs_flag(hs, "UseCompactObjectHeaders", 1, fault))
		hs->klass_in_mark = cw_types_constant(hs->types, "markWord::klass_shift", fault) & 63;
	hs->header_size = hs->word + (hs->klass_in_mark ? 0 : encoding->class_size);
	if (hs->collector == CW_HS_Z || hs->collector == CW_HS_OLD_Z)
		learn_colours(hs, fault);
	else if (hs->collector == CW_HS_SHENANDOAH || cw_hs_is_collecting(hs))
		encoding->resolve = follow_forwarding;
}

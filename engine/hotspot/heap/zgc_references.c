/* ZGC's coloured references, and its tables of moved objects. */
#include "hotspot/heap/zgc.h"
#include "hotspot/ports/port.h"

/* A reference of the generational ZGC, as zAddress.hpp lays it out. */
enum {
	COLOUR_BITS = 16,
	REMEMBERED_MASK = 3 << 4,
	REMAPPED_SHIFT = 12, /* to four bits, of which one is set */
	REMAPPED_MASK = 15,
};

/* The number of that one bit has a bit for each generation, which flips whenever that generation starts to relocate. */
enum { YOUNG_FLIP = 1, OLD_FLIP = 2 };
enum generation { YOUNG, OLD };

enum { LONGEST_PROBE = 4096 }; /* in a table of moved objects */

/* The ZForwarding of the page that held `offset`, or 0 if the generation's last relocation left that page alone. */
static uint64_t forwarding_for(const struct cw_hs *hs, enum generation generation, uint64_t offset)
{
	uint64_t table = hs->z.forwardings[generation], granule = offset >> CW_HS_GRANULE_SHIFT;
	if (!table || granule >= hs->z.granules)
		return 0;
	return cw_read_word(hs->dump, table + granule * hs->word, CW_IGNORE_FAULT);
}

/* Thomas Wang's 32-bit mix, by which ZGC places its entries: zHash.inline.hpp. */
static uint32_t spread_bits(uint32_t key)
{
	key = (key << 15) - key - 1;
	key = (key ^ key >> 12) * 5;
	key = (key ^ key >> 4) * 2057;
	return key ^ key >> 16;
}

/*
 * The object's new offset in the heap, or the old one if it has not moved. A ZForwarding is followed by an open hash
 * table (ZForwarding::find), whose entries hold a bit for "in use", the new offset, and the object's index in its old
 * page (zForwardingEntry.hpp).
 */
static uint64_t moved_offset(const struct cw_hs *hs, uint64_t forwarding, uint64_t offset)
{
	enum { IN_USE = 1, INDEX_SHIFT = 46 };
	if (!forwarding)
		return offset;

	struct cw_fault fault = {0};
	uint64_t page = cw_read_word(hs->dump, cw_member_at(hs->z.start, forwarding).addr, &fault);
	uint64_t index = (offset - page) >> (cw_member_get(hs->z.shift, forwarding, &fault) & 63);
	uint64_t mask = cw_member_get(hs->z.length, forwarding, &fault) - 1;

	for (uint64_t probe = 0; probe < LONGEST_PROBE; probe++) {
		uint64_t place = (spread_bits(index) + probe) & mask;
		uint64_t entry = cw_read_uint(hs->dump, forwarding + hs->z.entries_at + place * 8, 8, &fault);
		if (!(entry & IN_USE) || cw_failed(&fault))
			break;
		if (entry >> INDEX_SHIFT == index)
			return (entry & ((UINT64_C(1) << INDEX_SHIFT) - 1)) >> 1;
	}
	return offset;
}

/*
 * A page stays in the heap, full of old copies, from when its last user leaves until the collector next runs. In the
 * single-generation ZGC, a pointer after `_entries` names it that long (ZForwarding::detach_page, in JDK 17). It also
 * names a page that stays for good, which one of the two flags after the count of users then says (zForwarding.hpp).
 */
static bool has_page_to_free(const struct cw_hs *hs, uint64_t forwarding)
{
	if (hs->collector != CW_HS_OLD_Z || cw_failed(&hs->z.fault))
		return false;

	uint64_t page = cw_read_word(hs->dump, cw_member_at(hs->z.length, forwarding).addr + hs->word, CW_IGNORE_FAULT);
	bool stays = cw_read_uint(hs->dump, forwarding + hs->z.users_at + sizeof(int32_t), 2, CW_IGNORE_FAULT);
	return page && !stays;
}

/* A forwarding outlasts its page, but has users only until that is empty. 0 if none that has its page covers `offset`.
 */
static uint64_t busy_forwarding(const struct cw_hs *hs, uint64_t offset, int32_t *users)
{
	for (enum generation generation = YOUNG; generation <= OLD; generation++) {
		uint64_t forwarding = forwarding_for(hs, generation, offset);
		*users = forwarding ? (int32_t)cw_read_uint(hs->dump, forwarding + hs->z.users_at, 4, CW_IGNORE_FAULT)
				    : 0;
		if (*users || (forwarding && has_page_to_free(hs, forwarding)))
			return forwarding;
	}
	return 0;
}

/*
 * Of a page with no users left. The generational ZGC sets the flag `_done`, which follows their count, only once it has
 * freed the page or put it to new use: ZRelocateTask::work, in zRelocate.cpp.
 */
static bool awaits_freeing(const struct cw_hs *hs, uint64_t offset)
{
	if (hs->collector != CW_HS_Z || cw_failed(&hs->z.fault))
		return false;

	for (enum generation generation = YOUNG; generation <= OLD; generation++) {
		uint64_t forwarding = forwarding_for(hs, generation, offset);
		uint64_t is_done_at = forwarding + hs->z.users_at + sizeof(int32_t);
		if (forwarding && !cw_read_uint(hs->dump, is_done_at, 1, CW_IGNORE_FAULT))
			return true;
	}
	return false;
}

enum cw_hs_z_relocation cw_hs_z_relocation_at(const struct cw_hs *hs, uint64_t addr)
{
	int32_t users;
	if (!busy_forwarding(hs, addr - hs->z.base, &users))
		return awaits_freeing(hs, addr - hs->z.base) ? CW_HS_Z_EMPTIED : CW_HS_Z_SETTLED;
	/* ZForwarding::in_place_relocation_claim_page negates the count. */
	return users < 0 ? CW_HS_Z_IN_PLACE : CW_HS_Z_EMPTYING;
}

uint64_t cw_hs_z_copy_of(const struct cw_hs *hs, uint64_t object)
{
	int32_t users;
	uint64_t offset = object - hs->z.base;
	uint64_t moved = moved_offset(hs, busy_forwarding(hs, offset, &users), offset);
	return moved == offset ? 0 : hs->z.base + moved;
}

/* See ZPointer::remap_bits. What has none of the four set has no colour, however they are kept. */
static unsigned remapped_bits(const struct cw_hs *hs, uint64_t colour)
{
	unsigned bits = colour >> REMAPPED_SHIFT & REMAPPED_MASK;
	return bits && hs->port->z.inverts_remapped ? bits ^ REMAPPED_MASK : bits;
}

/* The number of the colour's remapped bit. */
static unsigned flips_seen(const struct cw_hs *hs, uint64_t colour)
{
	return __builtin_ctz(remapped_bits(hs, colour) | 8);
}

/* One bit of each kind: remembered, marked in the young and in the old generation, and remapped. */
bool cw_hs_z_is_colour(const struct cw_hs *hs, uint64_t value)
{
	enum { MARKED_YOUNG_MASK = 3 << 8, MARKED_OLD_MASK = 3 << 10 };
	uint64_t others = value & ~((uint64_t)REMAPPED_MASK << REMAPPED_SHIFT);

	return __builtin_popcount(remapped_bits(hs, value)) == 1 && __builtin_popcountll(others) == 3 &&
	       value & REMEMBERED_MASK && value & MARKED_YOUNG_MASK && value & MARKED_OLD_MASK;
}

/* Whose table a stale reference goes through: ZBarrier::remap_generation, in zBarrier.inline.hpp. */
static enum generation generation_to_ask(const struct cw_hs *hs, uint64_t offset, uint64_t colour,
					 unsigned missed_flips)
{
	if (missed_flips != (YOUNG_FLIP | OLD_FLIP))
		return missed_flips == YOUNG_FLIP ? YOUNG : OLD;

	/* Young collections pass over references between old objects, whose address a young page may since have had. */
	bool is_between_old_objects = (colour & REMEMBERED_MASK) == REMEMBERED_MASK;
	return !is_between_old_objects && forwarding_for(hs, YOUNG, offset) ? YOUNG : OLD;
}

uint64_t cw_hs_z_current_address(const struct cw_hs *hs, uint64_t addr, uint64_t colour)
{
	uint64_t offset = addr - hs->z.base;
	unsigned missed_flips = flips_seen(hs, colour) ^ flips_seen(hs, hs->z.good_mask);
	bool has_colour = remapped_bits(hs, colour);
	if (!has_colour || !missed_flips || offset > hs->z.offset_mask)
		return addr;

	enum generation generation = generation_to_ask(hs, offset, colour, missed_flips);
	return hs->z.base + moved_offset(hs, forwarding_for(hs, generation, offset), offset);
}

static uint64_t resolve_generational(const void *context, uint64_t reference)
{
	const struct cw_hs *hs = context;
	if (!(reference >> COLOUR_BITS))
		return 0; /* null has a colour too */

	bool is_plain_address = reference < 2 * hs->z.base || !(reference >> REMAPPED_SHIFT & REMAPPED_MASK);
	if (is_plain_address)
		return reference;

	/* See ZPointer::load_shift_lookup. */
	unsigned shift = hs->port->z.shifts_by_colour ? REMAPPED_SHIFT + flips_seen(hs, reference) + 1 : COLOUR_BITS;
	return cw_hs_z_current_address(hs, reference >> shift, reference);
}

/* In the single-generation ZGC the colour is four bits above the offset: zGlobals.hpp, in JDK 17. */
static bool is_in_a_view(const struct cw_hs *hs, uint64_t addr)
{
	return addr > hs->z.offset_mask && addr >> 5 <= hs->z.offset_mask;
}

uint64_t cw_hs_z_in_current_view(const struct cw_hs *hs, uint64_t addr)
{
	return hs->collector == CW_HS_OLD_Z && is_in_a_view(hs, addr) ? hs->z.base + (addr & hs->z.offset_mask) : addr;
}

/*
 * Like moved_offset, for JDK 11. A bit in the page table says that a page has a ZForwardingTable, which is a pointer
 * and a length. An entry is all ones, or the index above the new offset: ZPage::forward_object,
 * zForwardingTableEntry.hpp.
 */
static uint64_t moved_offset_by_page(const struct cw_hs *hs, uint64_t offset)
{
	enum { SMALL_PAGE = 0, MEDIUM_ALIGNMENT = 4096, INDEX_SHIFT = 42 };
	struct cw_fault fault = {0};
	uint64_t page =
		cw_read_word(hs->dump, hs->z.early.page_table + (offset >> CW_HS_GRANULE_SHIFT) * hs->word, &fault);
	if (!(page & CW_HS_Z_RELOCATING_BIT))
		return offset;
	page -= CW_HS_Z_RELOCATING_BIT;

	bool is_small = cw_member_get(hs->z.early.type, page, &fault) == SMALL_PAGE;
	uint64_t start = cw_read_word(hs->dump, cw_member_at(hs->z.early.range, page).addr, &fault);
	uint64_t index = (offset - start) / (is_small ? hs->z.early.small_alignment : MEDIUM_ALIGNMENT);
	uint64_t table = cw_member_at(hs->z.early.forwarding, page).addr;
	uint64_t entries = cw_read_word(hs->dump, table, &fault);
	uint64_t mask = cw_read_word(hs->dump, table + hs->word, &fault) - 1;

	for (uint64_t probe = 0; probe < LONGEST_PROBE; probe++) {
		uint64_t entry = cw_read_uint(hs->dump, entries + ((spread_bits(index) + probe) & mask) * 8, 8, &fault);
		if (entry == UINT64_MAX || cw_failed(&fault))
			break;
		if (entry >> INDEX_SHIFT == index)
			return entry & ((UINT64_C(1) << INDEX_SHIFT) - 1);
	}
	return offset;
}

static uint64_t resolve_single_generation(const void *context, uint64_t reference)
{
	const struct cw_hs *hs = context;
	if (!is_in_a_view(hs, reference))
		return reference;

	uint64_t offset = reference & hs->z.offset_mask;
	/* While it marks, the colour of the last relocation is no longer good, but not stale: ZBarrier::mark. */
	uint64_t remapped_bit = (hs->z.offset_mask + 1) << 2;
	if (reference & (hs->z.good_mask | remapped_bit))
		return hs->z.base + offset;
	if (hs->z.early.page_table)
		return hs->z.base + moved_offset_by_page(hs, offset);
	return hs->z.base + moved_offset(hs, forwarding_for(hs, YOUNG, offset), offset);
}

/*
 * The generations lie within the ZHeap, and are not exported. Each starts with its number, pointers to two members that
 * are exported, and its table as a length and a pointer (zGeneration.hpp, zGranuleMap.hpp).
 */
static void find_generations(struct cw_hs *hs, struct cw_ptr heap, struct cw_fault *fault)
{
	enum { LARGEST_ZHEAP = 1 << 20 };
	uint64_t allocator = cw_ptr_member(heap, "_page_allocator").addr;
	uint64_t page_table = cw_ptr_member(heap, "_page_table").addr;
	uint64_t end = heap.addr + CW_MIN(cw_ptr_target_size(heap), LARGEST_ZHEAP);

	for (uint64_t at = heap.addr; at < end; at += hs->word) {
		if (cw_read_word(hs->dump, at, fault) != allocator ||
		    cw_read_word(hs->dump, at + hs->word, fault) != page_table)
			continue;
		uint64_t number = cw_read_uint(hs->dump, at - hs->word, 1, fault);
		uint64_t length = cw_read_word(hs->dump, at + 2 * hs->word, fault);
		/* In JDK 25 the table is shorter than the address space. */
		if (number <= OLD && length && length <= hs->z.granules) {
			hs->z.granules = length;
			hs->z.forwardings[number] = cw_read_word(hs->dump, at + 3 * hs->word, fault);
		}
	}

	if (!hs->z.forwardings[YOUNG] || !hs->z.forwardings[OLD])
		cw_fail(&hs->z.fault, CW_FAULT_UNSUPPORTED, heap.addr, "ZGC's forwarding tables, which were not found");
}

/* JDK 27 no longer exports it. A ZForwarding of the same size as in JDK 25 and 26 is taken to have their layout. */
static uint64_t offset_of_users(struct cw_hs *hs, const char *type)
{
	enum { KNOWN_SIZE = 184, KNOWN_OFFSET = 136 };
	struct cw_member users = cw_member_find(hs->types, type, "_ref_count");
	if (!users.field && hs->z.entries_at == KNOWN_SIZE)
		return KNOWN_OFFSET;
	return cw_member_offset(users, &hs->z.fault);
}

/* Without any of these, stale references would pass for current ones. */
static void learn_forwarding_layout(struct cw_hs *hs, const char *type)
{
	struct cw_hs_z *z = &hs->z;
	z->start = cw_member_find(hs->types, type, "_virtual");
	z->shift = cw_member_find(hs->types, type, "_object_alignment_shift");
	z->length = cw_member_find(hs->types, type, "_entries");
	z->entries_at = cw_types_size_of(hs->types, type, &z->fault);

	const struct cw_member needed[] = {z->start, z->shift, z->length};
	for (size_t i = 0; i < CW_COUNT(needed); i++)
		cw_member_offset(needed[i], &z->fault);
	z->users_at = offset_of_users(hs, type);
}

/* The masks are variables, which a ZGlobalsForVMStructs points to: vmStructs_z.hpp. */
static void learn_masks(struct cw_hs *hs, bool is_generational, struct cw_fault *fault)
{
	const char *type = is_generational ? "ZGlobalsForVMStructs" : "XGlobalsForVMStructs|ZGlobalsForVMStructs";
	struct cw_ptr globals = cw_ptr_load(cw_ptr_static(hs->types, type, "_instance_p"));
	struct cw_ptr offset_mask = cw_ptr_follow(globals, "_XAddressOffsetMask|_ZAddressOffsetMask");
	struct cw_ptr good_mask = cw_ptr_follow(globals, is_generational ? "_ZPointerLoadGoodMask"
									 : "_XAddressGoodMask|_ZAddressGoodMask");

	struct cw_hs_z *z = &hs->z;
	/* In JDK 11 it is a constant. */
	z->offset_mask = offset_mask.type ? cw_ptr_value(offset_mask, fault)
					  : cw_types_constant(hs->types, "ZAddressOffsetMask", fault);
	z->good_mask = cw_ptr_value(good_mask, fault);
	z->granules = (z->offset_mask >> CW_HS_GRANULE_SHIFT) + 1;
	z->base = is_generational ? z->offset_mask + 1 : z->good_mask;
}

static void learn_early_layout(struct cw_hs *hs, struct cw_ptr heap)
{
	struct cw_hs_z *z = &hs->z;
	uint64_t alignment = cw_hs_flag(hs, "ObjectAlignmentInBytes", 4, &z->fault);
	z->early.small_alignment = CW_MAX(alignment, 8);
	z->early.page_table = cw_ptr_get(heap, "_pagetable->_map->_map", &z->fault);
	z->early.type = cw_member_find(hs->types, "ZPage", "_type");
	z->early.range = cw_member_find(hs->types, "ZPage", "_virtual");
	z->early.forwarding = cw_member_find(hs->types, "ZPage", "_forwarding");
}

void cw_hs_z_learn_colours(struct cw_hs *hs, struct cw_fault *fault)
{
	bool is_generational = hs->collector == CW_HS_Z;
	struct cw_ptr heap = cw_ptr_member(hs->heap, "_heap");
	learn_masks(hs, is_generational, fault);
	hs->runtime->encoding.resolve = is_generational ? resolve_generational : resolve_single_generation;

	if (is_generational) {
		learn_forwarding_layout(hs, "ZForwarding");
		if (cw_ptr_check(heap, fault))
			find_generations(hs, heap, fault);
	} else if (cw_member_find(hs->types, "ZPage", "_forwarding").field) {
		learn_early_layout(hs, heap);
	} else {
		learn_forwarding_layout(hs, "XForwarding|ZForwarding");
		hs->z.forwardings[YOUNG] = cw_ptr_get(heap, "_forwarding_table->_map->_map", &hs->z.fault);
	}
	cw_damage_note(&hs->runtime->damage, "ZGC", &hs->z.fault);
}

/* Every slot of a Klass and of the tables that follow it (oops/instanceKlass.hpp), and what linking has resolved. */
#include <inttypes.h>

#include "hotspot/anatomy/walk.h"

/* The table at `low`, whose length in words a member gives. */
static struct cw_hs_span table_at(struct cw_hs_class_walk *walk, uint64_t low, const char *length_member)
{
	enum { MOST_WORDS = 1 << 18 };
	uint64_t words = cw_ptr_count(walk->klass, length_member, MOST_WORDS, walk->fault);

	return (struct cw_hs_span){.low = low, .high = low + words * walk->hs->word};
}

static void add_vtable(struct cw_hs_class_walk *walk, struct cw_hs_span table)
{
	unsigned word = walk->hs->word;

	cw_slots_section(walk->slots, table.low, table.high, "vtable", NULL);
	for (uint64_t i = 0; i < (table.high - table.low) / word; i++)
		cw_hs_walk_method_pointer(walk, table.low + i * word, cw_slots_text(walk->slots, "[%" PRIu64 "]", i));
}

/* Pairs of an interface and the offset of its methods, ended by a null one; then the methods (oops/klassVtable.hpp). */
static void add_itable(struct cw_hs_class_walk *walk, struct cw_hs_span table)
{
	unsigned word = walk->hs->word;
	uint64_t at = table.low;
	cw_slots_section(walk->slots, table.low, table.high, "itable", NULL);

	for (bool has_more = true; has_more && at + 2 * word <= table.high; at += 2 * word) {
		has_more = cw_read_word(walk->hs->dump, at, walk->fault);
		cw_hs_walk_class_pointer(walk, at, "interface");
		cw_slots_number(walk->slots, at + word, 4, "offset");
	}

	for (; at < table.high; at += word)
		cw_hs_walk_method_pointer(walk, at, "method");
}

/* Each OopMapBlock describes a run of reference fields. */
static void add_oop_maps(struct cw_hs_class_walk *walk, struct cw_hs_span table)
{
	enum { NUMBER_SIZE = 4, BLOCK_SIZE = 2 * NUMBER_SIZE };

	cw_slots_section(walk->slots, table.low, table.high, "oop maps", NULL);
	for (uint64_t block = table.low; block < table.high; block += BLOCK_SIZE) {
		cw_slots_number(walk->slots, block, NUMBER_SIZE, "offset");
		cw_slots_number(walk->slots, block + NUMBER_SIZE, NUMBER_SIZE, "count");
	}
}

/* Up to JDK 21 they follow the cache itself (oops/cpCache.hpp). */
static void add_cache_entries(struct cw_hs_class_walk *walk, struct cw_ptr cache)
{
	struct cw_ptr first = cw_ptr_cast(cw_ptr_add(cache, 1), "ConstantPoolCacheEntry");
	if (!first.type && !cw_hs_is_release(walk->hs, CW_HS_UP_TO(21)))
		return;
	if (!cw_ptr_check(first, walk->fault))
		return;

	uint64_t count = cw_ptr_count(cache, "_length", CW_HS_MOST_CONSTANTS, walk->fault);
	uint64_t size = first.type->size;
	cw_slots_section(walk->slots, first.addr, first.addr + count * size, "cache entries", NULL);
	for (uint64_t i = 0; i < count; i++)
		cw_slots_bytes(walk->slots, first.addr + i * size, size, CW_SLOT_ROLE_PRIMITIVE,
			       cw_slots_text(walk->slots, "[%" PRIu64 "]", i));
}

static void add_resolved(struct cw_hs_class_walk *walk)
{
	struct cw_ptr pool = cw_ptr_follow(walk->klass, "_constants");
	if (cw_hs_should_have(walk->hs, "ConstantPool", "_resolved_klasses", CW_HS_FROM(11)))
		cw_hs_walk_pointers(walk, cw_ptr_member(pool, "_resolved_klasses"), "resolved classes",
				    cw_hs_walk_class_pointer, "class");

	/* A class has no cache until it is linked. */
	struct cw_ptr cache = cw_ptr_follow(pool, "_cache");
	if (!cw_ptr_address(cache, walk->fault))
		return;
	add_cache_entries(walk, cache);
	cw_hs_walk_structure(walk, cache, "constant pool cache", NULL);
}

void cw_hs_walk_klass(struct cw_hs_class_walk *walk)
{
	cw_hs_walk_structure(walk, walk->klass, "header", cw_ptr_type_name(walk->klass));

	/* Every kind of Klass has its vtable where an InstanceKlass has it (ArrayKlass::static_size). */
	uint64_t header_size = cw_types_size_of(walk->hs->types, "InstanceKlass", walk->fault);
	struct cw_hs_span vtable = table_at(walk, walk->klass.addr + header_size, "_vtable_len");
	add_vtable(walk, vtable);
	if (walk->class->element)
		return;

	struct cw_hs_span itable = table_at(walk, vtable.high, "_itable_len");
	add_itable(walk, itable);
	add_oop_maps(walk, table_at(walk, itable.high, "_nonstatic_oop_map_size"));

	cw_hs_walk_pointers(walk, cw_ptr_member(walk->klass, "_local_interfaces"), "interfaces",
			    cw_hs_walk_class_pointer, "interface");
	add_resolved(walk);
}

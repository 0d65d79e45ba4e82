/* The VM's own containers: pools, hash tables, trees and counted strings. */
#include "base/limits.h"
#include "openj9/openj9.h"

char *cw_j9_utf8(const struct cw_j9 *j9, uint64_t addr, struct cw_arena *arena, struct cw_fault *fault)
{
	struct cw_fault own = {0};
	uint64_t length = cw_read_uint(j9->dump, addr, 2, &own);
	cw_fail_like(fault, &own);
	return cw_failed(&own) ? NULL : cw_read_text(j9->dump, addr + 2, length, arena, fault);
}

uint64_t cw_j9_srp(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault)
{
	int64_t distance = cw_read_int(j9->dump, addr, 4, fault);
	return distance ? addr + (uint64_t)distance : 0;
}

void cw_j9_collect(void *context, uint64_t element)
{
	CW_PUSH((cw_addresses *)context, element);
}

void cw_j9_pool_each(struct cw_ptr pool, cw_j9_visit *visit, void *context, struct cw_damage_log *damage)
{
	enum { MOST_PER_PUDDLE = 1 << 20 };
	if (cw_ptr_is_null(pool))
		return;
	struct cw_fault fault = {0};
	uint64_t size = cw_ptr_get(pool, "elementSize", &fault),
		 capacity = cw_ptr_get(pool, "elementsPerPuddle", &fault);
	if (!size || size > UINT32_MAX || capacity > MOST_PER_PUDDLE)
		cw_fail(&fault, CW_FAULT_CORRUPT, pool.addr, "a pool of impossible size");
	if (cw_damage_note(damage, "pool", &fault))
		return;
	CW_WALK (puddles, cw_ptr_follow(pool, "puddleList->nextPuddle"), "nextPuddle", damage, "pool") {
		fault = (struct cw_fault){0};
		uint64_t left = cw_ptr_get(puddles.node, "usedElements", &fault),
			 first = cw_ptr_get(puddles.node, "firstElementAddress", &fault);
		uint32_t free_slots = 0;
		for (uint64_t i = 0; left && i < capacity && !cw_failed(&fault); i++, free_slots <<= 1) {
			if (i % 32 == 0)
				free_slots =
					(uint32_t)cw_ptr_int_at(cw_ptr_add(puddles.node, 1), (int64_t)i / 8, &fault);
			if (!(free_slots >> 31) &&
			    cw_readable(pool.type->types->dump, first + i * size, size, &fault) && !cw_failed(&fault)) {
				visit(context, first + i * size);
				left--;
			}
		}
		if (left)
			cw_fail(&fault, CW_FAULT_CORRUPT, puddles.node.addr,
				"a puddle with fewer elements than it counts");
		cw_damage_note(damage, "pool", &fault);
	}
}

struct shifted {
	cw_j9_visit *visit;
	void *context;
	uint64_t offset;
};

static void visit_shifted(void *context, uint64_t element)
{
	const struct shifted *shifted = context;
	shifted->visit(shifted->context, element + shifted->offset);
}

void cw_j9_table_each(struct cw_ptr table, cw_j9_visit *visit, void *context, struct cw_damage_log *damage)
{
	if (cw_ptr_is_null(table))
		return;
	struct cw_fault fault = {0};
	struct cw_ptr list_nodes = cw_ptr_follow(table, "listNodePool");
	if (cw_ptr_address(list_nodes, &fault)) {
		cw_j9_pool_each(list_nodes, visit, context, damage);
		struct shifted shifted = {visit, context, cw_types_size_of(table.type->types, "J9AVLTreeNode", &fault)};
		cw_j9_pool_each(cw_ptr_follow(table, "treeNodePool"), visit_shifted, &shifted, damage);
	} else if (!cw_failed(&fault)) {
		const struct cw_dump *dump = table.type->types->dump;
		uint64_t count = cw_ptr_count(table, "tableSize", CW_LIMIT_LIST_ITEMS, &fault);
		struct cw_cursor slots =
			cw_cursor_at(dump, cw_ptr_get(table, "nodes", &fault), count * dump->word_size);
		while (slots.at < slots.end && !cw_failed(&slots.fault))
			if (cw_cursor_uint(&slots, dump->word_size))
				visit(context, slots.at - dump->word_size);
		cw_fail_like(&fault, &slots.fault);
	}
	cw_damage_note(damage, "hash table", &fault);
}

uint64_t cw_j9_tree_child(const struct cw_j9 *j9, uint64_t node, const char *link, struct cw_fault *fault)
{
	enum { BALANCE_BITS = 3 };
	struct cw_ptr slot = cw_ptr_member(cw_j9_ptr(j9, "J9AVLTreeNode", node), link);
	int64_t distance = cw_ptr_signed_word_at(slot, 0, fault) & ~(int64_t)BALANCE_BITS;
	return distance ? cw_ptr_add_bytes(slot, distance).addr : 0;
}

struct cw_list cw_j9_threads(const struct cw_j9 *j9, struct cw_damage_log *damage)
{
	struct cw_list list = cw_list_from(cw_ptr_follow(j9->vm, "mainThread"), "linkNext", damage, "thread list");
	list.is_ring = true;
	return list;
}

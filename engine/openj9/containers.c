/* The VM's own containers: pools, hash tables, trees and counted strings. */
#include "base/limits.h"
#include "openj9/openj9.h"

char *cw_j9_utf8(const struct cw_j9 *j9, uint64_t addr, struct cw_arena *arena, struct cw_fault *fault)
{
	enum { LENGTH_SIZE = 2 };
	struct cw_fault own = {0};
	uint64_t length = cw_read_uint(j9->dump, addr, LENGTH_SIZE, &own);

	cw_fail_like(fault, &own);
	return cw_failed(&own) ? NULL : cw_read_text(j9->dump, addr + LENGTH_SIZE, length, arena, fault);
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

struct pool_shape {
	uint64_t element_size, elements_per_puddle;
};

/*
 * After a puddle's header comes a bit for each element, set if it is free. They are in 32-bit units, highest bit first
 * (PUDDLE_SLOT_FREE in omr's util/pool/pool.c).
 */
static void each_in_puddle(struct cw_ptr puddle, struct pool_shape shape, cw_j9_visit *visit, void *context,
			   struct cw_fault *fault)
{
	uint64_t left = cw_ptr_get(puddle, "usedElements", fault);
	uint64_t first = cw_ptr_get(puddle, "firstElementAddress", fault);
	uint32_t free_bits = 0;

	for (uint64_t i = 0; left && i < shape.elements_per_puddle && !cw_failed(fault); i++) {
		if (i % 32 == 0)
			free_bits = (uint32_t)cw_ptr_int_at(cw_ptr_add(puddle, 1), (int64_t)i / 8, fault);
		bool is_free = free_bits >> (31 - i % 32) & 1;
		if (is_free || cw_failed(fault))
			continue;

		uint64_t element = first + i * shape.element_size;
		if (cw_readable(puddle.type->types->dump, element, shape.element_size, fault)) {
			visit(context, element);
			left--;
		}
	}

	if (left)
		cw_fail(fault, CW_FAULT_CORRUPT, puddle.addr, "a puddle with fewer elements than it counts");
}

/* A pool is a list of "puddles", each with room for the same number of elements. */
void cw_j9_pool_each(struct cw_ptr pool, cw_j9_visit *visit, void *context, struct cw_damage_log *damage)
{
	enum { MOST_PER_PUDDLE = 1 << 20 };
	if (cw_ptr_is_null(pool))
		return;

	struct cw_fault fault = {0};
	struct pool_shape shape = {.element_size = cw_ptr_get(pool, "elementSize", &fault)};
	shape.elements_per_puddle = cw_ptr_get(pool, "elementsPerPuddle", &fault);
	bool is_possible =
		shape.element_size && shape.element_size <= UINT32_MAX && shape.elements_per_puddle <= MOST_PER_PUDDLE;
	if (!is_possible)
		cw_fail(&fault, CW_FAULT_CORRUPT, pool.addr, "a pool of impossible size");
	if (cw_damage_note(damage, "pool", &fault))
		return;

	CW_WALK (puddles, cw_ptr_follow(pool, "puddleList->nextPuddle"), "nextPuddle", damage, "pool") {
		struct cw_fault own = {0};
		each_in_puddle(puddles.node, shape, visit, context, &own);
		cw_damage_note(damage, "pool", &own);
	}
}

struct tree_visitor {
	cw_j9_visit *visit;
	void *context;
	uint64_t node_size;
};

/* The entry follows the node's links (AVL_NODE_TO_DATA in omr's include_core/omrhashtable.h). */
static void visit_tree_node(void *context, uint64_t node)
{
	const struct tree_visitor *visitor = context;

	visitor->visit(visitor->context, node + visitor->node_size);
}

/* Most tables keep their entries in two pools: one for buckets that are lists, one for those that grew into trees. */
static void each_in_chained_table(struct cw_ptr table, cw_j9_visit *visit, void *context, struct cw_damage_log *damage,
				  struct cw_fault *fault)
{
	struct tree_visitor visitor = {
		.visit = visit,
		.context = context,
		.node_size = cw_types_size_of(table.type->types, "J9AVLTreeNode", fault),
	};

	cw_j9_pool_each(cw_ptr_follow(table, "listNodePool"), visit, context, damage);
	cw_j9_pool_each(cw_ptr_follow(table, "treeNodePool"), visit_tree_node, &visitor, damage);
}

/* A small table of word-sized entries has no pools, and keeps them in the buckets themselves. */
static void each_in_flat_table(struct cw_ptr table, cw_j9_visit *visit, void *context, struct cw_fault *fault)
{
	const struct cw_dump *dump = table.type->types->dump;
	uint64_t count = cw_ptr_count(table, "tableSize", CW_LIMIT_LIST_ITEMS, fault);
	struct cw_cursor buckets = cw_cursor_at(dump, cw_ptr_get(table, "nodes", fault), count * dump->word_size);

	while (buckets.at < buckets.end && !cw_failed(&buckets.fault)) {
		uint64_t bucket = buckets.at;
		uint64_t entry = cw_cursor_uint(&buckets, dump->word_size);
		if (entry)
			visit(context, bucket);
	}
	cw_fail_like(fault, &buckets.fault);
}

/* hashTableStartDo in omr's util/hashtable/hashtable.c */
void cw_j9_table_each(struct cw_ptr table, cw_j9_visit *visit, void *context, struct cw_damage_log *damage)
{
	if (cw_ptr_is_null(table))
		return;

	struct cw_fault fault = {0};
	bool has_pools = cw_ptr_get(table, "listNodePool", &fault);
	if (has_pools)
		each_in_chained_table(table, visit, context, damage, &fault);
	else if (!cw_failed(&fault))
		each_in_flat_table(table, visit, context, &fault);
	cw_damage_note(damage, "hash table", &fault);
}

/* A link is relative to itself, with the tree's balance in its low bits (omr's include_core/omravldefines.h). */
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

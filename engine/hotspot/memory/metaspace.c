/*
 * Metaspace as a whole: two lists of nodes, one of them for the compressed class space. The lists' heads are not
 * exported, and the library's file may be missing, so they are reached from the loaders' chunks. The headers named
 * here are in memory/metaspace/.
 */
#include "hotspot/memory/memory.h"

/* A VirtualSpaceNode starts with the next one. A ReservedSpace follows, whose size differs between releases. */
enum { NEXT_NODE = 0, LATEST_MEMBER = 12 };

static bool is_possible(const struct cw_hs_metaspace_node *node)
{
	enum { SMALLEST_PAGE = 4096 };
	const uint64_t largest = UINT64_C(1) << 36;
	return node->low && node->low < node->high && node->high - node->low <= largest &&
	       (node->low | node->high) % SMALLEST_PAGE == 0;
}

/* Before JDK 16 it holds a VirtualSpace, whose committed part starts where its reservation does. */
static void read_early_node(const struct cw_hs *hs, uint64_t addr, struct cw_hs_metaspace_node *node,
			    struct cw_fault *fault)
{
	for (unsigned i = 1; i <= LATEST_MEMBER && !cw_failed(fault); i++) {
		struct cw_ptr space = cw_hs_ptr(hs, "VirtualSpace", addr + (uint64_t)i * hs->word);
		node->low = cw_ptr_get(space, "_low_boundary", fault);
		node->high = cw_ptr_get(space, "_high_boundary", fault);
		node->committed_high = cw_ptr_get(space, "_high", fault);

		bool commits_within = node->committed_high >= node->low && node->committed_high <= node->high;
		if (is_possible(node) && commits_within && cw_ptr_get(space, "_low", fault) == node->low)
			return;
	}
	cw_fail(fault, CW_FAULT_CORRUPT, addr, "no node of Metaspace");
}

/* From JDK 16 on, in words from `_base`: virtualSpaceNode.hpp, with commitMask.hpp. */
enum { WORDS = 1, MASK = 3, MASK_BITS, MASK_BASE = 6, WORDS_PER_BIT = 8, LIMITER = 12, RESERVED_COUNTER };

/* The address of the node's `_base`, which repeats the ReservedSpace's, as its commit mask does again. */
static uint64_t base_member(const struct cw_hs *hs, uint64_t addr, struct cw_fault *fault)
{
	uint64_t base = cw_hs_word_of(hs, addr, 1, fault);
	for (unsigned i = 2; i <= LATEST_MEMBER && !cw_failed(fault); i++)
		if (cw_hs_word_of(hs, addr, i, fault) == base && cw_hs_word_of(hs, addr, i + MASK_BASE, fault) == base)
			return addr + (uint64_t)i * hs->word;
	return cw_fail(fault, CW_FAULT_CORRUPT, addr, "no node of Metaspace");
}

static void read_elastic_node(const struct cw_hs *hs, uint64_t addr, struct cw_hs_metaspace_node *node,
			      struct cw_fault *fault)
{
	enum { SMALLEST_GRANULE = 4096 };
	uint64_t member = base_member(hs, addr, fault);
	node->low = cw_hs_word_of(hs, member, 0, fault);
	node->high = node->low + cw_hs_word_of(hs, member, WORDS, fault) * hs->word;
	node->commit_mask = cw_hs_word_of(hs, member, MASK, fault);
	node->granule_size = cw_hs_word_of(hs, member, WORDS_PER_BIT, fault) * hs->word;

	uint64_t size = node->high - node->low;
	bool mask_fits = node->commit_mask && node->granule_size >= SMALLEST_GRANULE &&
			 size % node->granule_size == 0 &&
			 cw_hs_word_of(hs, member, MASK_BITS, fault) == size / node->granule_size;
	if (!is_possible(node) || !mask_fits)
		cw_fail(fault, CW_FAULT_CORRUPT, addr, "no node of Metaspace");
}

/*
 * New nodes go to the front of the list from JDK 16 on. Each points at a counter within the list, which follows the
 * list's first node, 8 bytes of small members, and the limiter that the nodes have too (virtualSpaceList.hpp).
 */
static uint64_t newest_node(const struct cw_hs *hs, uint64_t any_node, struct cw_fault *fault)
{
	enum { SMALL_MEMBERS_SIZE = 8 };
	uint64_t member = base_member(hs, any_node, fault);
	uint64_t limiter_at = cw_hs_word_of(hs, member, RESERVED_COUNTER, fault) - hs->word;
	uint64_t list = limiter_at - SMALL_MEMBERS_SIZE - hs->word;

	if (cw_hs_word_of(hs, limiter_at, 0, fault) != cw_hs_word_of(hs, member, LIMITER, fault))
		return cw_fail(fault, CW_FAULT_CORRUPT, list, "no list of Metaspace's nodes");
	return cw_hs_word_of(hs, list, 0, fault);
}

/* Adds the nodes that follow the chunk's, or where that can be found, the whole list. */
static void add_nodes(const struct cw_hs *hs, const struct cw_hs_metachunk *chunk, struct cw_table *seen,
		      cw_hs_metaspace_nodes *nodes, struct cw_fault *fault)
{
	bool is_elastic = cw_hs_has_elastic_metaspace(hs);
	uint64_t addr = is_elastic ? newest_node(hs, chunk->node, fault) : chunk->node;

	for (; addr && !cw_failed(fault) && cw_table_visit(seen, addr);
	     addr = cw_hs_word_of(hs, addr, NEXT_NODE, fault)) {
		struct cw_hs_metaspace_node node = {.is_class_space = chunk->is_class_space};
		if (is_elastic)
			read_elastic_node(hs, addr, &node, fault);
		else
			read_early_node(hs, addr, &node, fault);
		if (!cw_failed(fault))
			CW_PUSH(nodes, node);
	}
}

/* The oldest loaders come first. Before JDK 16 each list starts with a node in which the bootstrap loader has a chunk.
 */
void cw_hs_list_metaspace_nodes(const struct cw_hs *hs, cw_hs_metaspace_nodes *nodes, struct cw_fault *fault)
{
	const struct cw_classes *classes = cw_classes(hs->runtime->model);
	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};
	bool has_list[2] = {false, false};

	for (size_t i = 0; i < classes->loader_count && !(has_list[0] && has_list[1]) && !cw_failed(fault); i++) {
		CW_SCOPED_MEMORY cw_hs_metachunks chunks = {0};
		if (classes->loaders[i]->addr)
			cw_hs_list_metachunks(hs, classes->loaders[i]->addr, &chunks, fault);

		CW_EACH (chunk, &chunks) {
			if (!cw_table_get(&seen, chunk->node))
				add_nodes(hs, chunk, &seen, nodes, fault);
			has_list[chunk->is_class_space] = true;
		}
	}
	if (!nodes->count)
		cw_fail(fault, CW_FAULT_CORRUPT, 0, "no loader has a chunk of Metaspace");
}

/* Whether the byte at `at` is committed. `until` is set to where that changes, or to the node's end. */
static bool is_committed(const struct cw_hs *hs, const struct cw_hs_metaspace_node *node, uint64_t at, uint64_t *until,
			 struct cw_fault *fault)
{
	if (!node->commit_mask) {
		*until = at < node->committed_high ? node->committed_high : node->high;
		return at < node->committed_high;
	}

	const unsigned word_bits = 8 * hs->word;
	struct cw_window window = {0};
	bool first_bit = false;
	for (*until = at; *until < node->high; *until += node->granule_size) {
		uint64_t index = (*until - node->low) / node->granule_size;
		uint64_t word_at = node->commit_mask + index / word_bits * hs->word;
		bool bit = cw_window_uint(hs->dump, &window, word_at, hs->word, fault) >> index % word_bits & 1;
		if (*until == at)
			first_bit = bit;
		else if (bit != first_bit || cw_failed(fault))
			break;
	}
	return first_bit;
}

void cw_hs_report_uncommitted_metaspace(const struct cw_hs *hs, const struct cw_reservations *reservations)
{
	CW_SCOPED_MEMORY cw_hs_metaspace_nodes nodes = {0};
	struct cw_fault fault = {0};
	cw_hs_list_metaspace_nodes(hs, &nodes, &fault);
	cw_damage_note(reservations->damage, "Metaspace", &fault);

	CW_EACH (node, &nodes) {
		fault = (struct cw_fault){0};
		for (uint64_t at = node->low, until; at < node->high && !cw_failed(&fault); at = until)
			if (!is_committed(hs, node, at, &until, &fault) && !cw_failed(&fault))
				cw_report_uncommitted(reservations, at, until);
		cw_damage_note(reservations->damage, "Metaspace", &fault);
	}
}

static void measure_nodes(const struct cw_hs *hs, struct cw_metadata *metadata)
{
	CW_SCOPED_MEMORY cw_hs_metaspace_nodes nodes = {0};
	struct cw_fault fault = {0};
	cw_hs_list_metaspace_nodes(hs, &nodes, &fault);

	CW_EACH (node, &nodes) {
		uint64_t committed = 0;
		for (uint64_t at = node->low, until; at < node->high && !cw_failed(&fault); at = until)
			if (is_committed(hs, node, at, &until, &fault))
				committed += until - at;

		metadata->committed += committed;
		metadata->reserved += node->high - node->low;
		if (node->is_class_space) {
			metadata->class_space.committed += committed;
			metadata->class_space.reserved += node->high - node->low;
		}
	}
	cw_damage_note(&metadata->damage, "Metaspace", &fault);
}

/* `loader` is NULL for data that belongs to none that is known. */
static void measure_chunks(const struct cw_hs *hs, uint64_t loader_data, const struct cw_loader *loader,
			   struct cw_metadata *metadata)
{
	CW_SCOPED_MEMORY cw_hs_metachunks chunks = {0};
	struct cw_fault fault = {0};
	cw_hs_list_metachunks(hs, loader_data, &chunks, &fault);
	cw_damage_note(&metadata->damage, "a loader's Metaspace", &fault);

	CW_EACH (chunk, &chunks) {
		metadata->used += chunk->size.used;
		if (chunk->is_class_space)
			metadata->class_space.used += chunk->size.used;
		if (loader) {
			metadata->by_loader[loader->index].used += chunk->size.used;
			metadata->by_loader[loader->index].committed += chunk->size.committed;
			metadata->by_loader[loader->index].reserved += chunk->size.reserved;
		}
	}
}

/* A class that can be unloaded by itself has a ClassLoaderData of its own, which counts for the loader that it names.
 */
void cw_hs_measure_metaspace(struct cw_runtime *runtime, struct cw_metadata *metadata)
{
	const uint64_t object_tag = 1; /* keeps the two kinds of key apart, and the bootstrap loader's from being 0 */
	const struct cw_hs *hs = runtime->vm;
	const struct cw_classes *classes = cw_classes(runtime->model);
	CW_SCOPED(cw_table_deinit) struct cw_table loaders = {0};

	for (size_t i = 0; i < classes->loader_count; i++) {
		const struct cw_loader *loader = classes->loaders[i];
		if (loader->addr)
			cw_table_put(&loaders, loader->addr, loader);
		if (loader->object || loader->role == CW_LOADER_BOOTSTRAP)
			cw_table_put(&loaders, loader->object | object_tag, loader);
	}

	measure_nodes(hs, metadata);
	struct cw_ptr head = cw_ptr_load(cw_ptr_static(hs->types, "ClassLoaderDataGraph", "_head"));
	CW_WALK (list, head, "_next", &metadata->damage, "class loaders") {
		struct cw_fault fault = {0};
		const struct cw_loader *loader = cw_table_get(&loaders, list.node.addr);
		uint64_t object = cw_hs_oop(hs, cw_ptr_member(list.node, "_class_loader"), &fault);
		if (!cw_damage_note(&metadata->damage, "class loader", &fault) && !loader)
			loader = cw_table_get(&loaders, object | object_tag);
		measure_chunks(hs, list.node.addr, loader, metadata);
	}
}

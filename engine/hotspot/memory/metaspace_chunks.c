/*
 * The chunks of Metaspace that one ClassLoaderData owns. It leads to a ClassLoaderMetaspace, and that to two
 * allocators: one for the compressed class space, and one for the rest. Each has a list of chunks. None of this is
 * exported, so members are counted in words. The headers named here are in memory/metaspace/.
 */
#include "hotspot/memory/memory.h"

struct search {
	const struct cw_hs *hs;
	cw_hs_metachunks *chunks;
	bool is_class_space;
	struct cw_table seen;
	struct cw_fault *fault;
};

static void add_chunk(struct search *search, uint64_t addr, struct cw_hs_metachunk chunk)
{
	const uint64_t largest = UINT64_C(1) << 32;
	bool is_possible =
		chunk.low && chunk.node && chunk.size.used <= chunk.size.committed && chunk.size.committed <= largest;
	if (!is_possible)
		cw_fail(search->fault, CW_FAULT_CORRUPT, addr, "no chunk of Metaspace");

	chunk.is_class_space = search->is_class_space;
	chunk.size.reserved = chunk.size.committed;
	if (!cw_failed(search->fault))
		CW_PUSH(search->chunks, chunk);
}

/* From JDK 16 on a chunk's header lies apart from it: metachunk.hpp. */
static void add_elastic_chunks(struct search *search, uint64_t addr)
{
	enum { BASE, USED_WORDS, COMMITTED_WORDS, NODE = 4, NEXT = 6 };
	const struct cw_hs *hs = search->hs;
	struct cw_fault *fault = search->fault;

	for (; addr && !cw_failed(fault) && cw_hs_is_new_node(&search->seen, addr, fault);
	     addr = cw_hs_word_of(hs, addr, NEXT, fault))
		add_chunk(search, addr,
			  (struct cw_hs_metachunk){
				  .low = cw_hs_word_of(hs, addr, BASE, fault),
				  .node = cw_hs_word_of(hs, addr, NODE, fault),
				  .size.used = cw_hs_word_of(hs, addr, USED_WORDS, fault) * hs->word,
				  .size.committed = cw_hs_word_of(hs, addr, COMMITTED_WORDS, fault) * hs->word,
			  });
}

/* Before that it starts the chunk, all of which is committed: metabase.hpp and metachunk.hpp. */
static void add_early_chunks(struct search *search, uint64_t addr)
{
	enum { WORDS, NEXT, NODE = 3, TOP };
	const struct cw_hs *hs = search->hs;
	struct cw_fault *fault = search->fault;

	for (; addr && !cw_failed(fault) && cw_hs_is_new_node(&search->seen, addr, fault);
	     addr = cw_hs_word_of(hs, addr, NEXT, fault))
		add_chunk(search, addr,
			  (struct cw_hs_metachunk){
				  .low = addr,
				  .node = cw_hs_word_of(hs, addr, NODE, fault),
				  .size.used = cw_hs_word_of(hs, addr, TOP, fault) - addr,
				  .size.committed = cw_hs_word_of(hs, addr, WORDS, fault) * hs->word,
			  });
}

/*
 * In a MetaspaceArena the list follows the growth policy, which is the second or the third word (metaspaceArena.hpp).
 * The policies are statics of the library, and chunks never are.
 */
static uint64_t first_of_arena(const struct cw_hs *hs, uint64_t arena, struct cw_fault *fault)
{
	for (unsigned policy = 1; policy <= 2; policy++) {
		uint64_t addr = cw_hs_word_of(hs, arena, policy, fault);
		if (addr >= hs->library->low && addr < hs->library->high)
			return cw_hs_word_of(hs, arena, policy + 1, fault);
	}
	return cw_fail(fault, CW_FAULT_CORRUPT, arena, "no arena of Metaspace");
}

/* A SpaceManager has its lists after a lock and its type (spaceManager.hpp): one, or in JDK 8 one for each size. */
static void add_allocator(struct search *search, uint64_t allocator)
{
	enum { FIRST_LIST = 2, SIZES_IN_JDK_8 = 4 };
	const struct cw_hs *hs = search->hs;
	if (!allocator)
		return;
	if (cw_hs_has_elastic_metaspace(hs)) {
		add_elastic_chunks(search, first_of_arena(hs, allocator, search->fault));
		return;
	}

	unsigned lists = cw_hs_lists_classes_by_loader(hs) ? 1 : SIZES_IN_JDK_8;
	for (unsigned i = 0; i < lists; i++)
		add_early_chunks(search, cw_hs_word_of(hs, allocator, FIRST_LIST + i, search->fault));
}

void cw_hs_list_metachunks(const struct cw_hs *hs, uint64_t loader_data, cw_hs_metachunks *chunks,
			   struct cw_fault *fault)
{
	/*
	 * `_metaspace` follows `_class_loader`, in JDK 8 with a word between (classfile/classLoaderData.hpp). Its
	 * allocators come first there, and later follow a lock and a type (memory/classLoaderMetaspace.hpp).
	 */
	bool is_jdk_8 = !cw_hs_lists_classes_by_loader(hs);
	struct cw_ptr class_loader = cw_ptr_member(cw_hs_ptr(hs, "ClassLoaderData", loader_data), "_class_loader");
	uint64_t metaspace = cw_ptr_word_at(class_loader, is_jdk_8 ? 2 * hs->word : hs->word, fault);
	unsigned first_allocator = is_jdk_8 ? 0 : 2;
	if (!metaspace || !cw_hs_release(hs, fault))
		return;

	struct search search = {.hs = hs, .chunks = chunks, .fault = fault};
	add_allocator(&search, cw_hs_word_of(hs, metaspace, first_allocator, fault));
	search.is_class_space = true;
	add_allocator(&search, cw_hs_word_of(hs, metaspace, first_allocator + 1, fault));
	cw_table_deinit(&search.seen);
}

/* From a pc to the JIT's description of the method: a tree of code caches, each with a hash table by address. */
#include "base/limits.h"
#include "openj9/threads/stack.h"

enum { BUCKET_SHIFT = 9, LAST = 1, DEEPEST_TREE = 64, LONGEST_BUCKET = 512 };

static uint64_t tree_root(const struct cw_j9 *j9, struct cw_fault *fault)
{
	return cw_ptr_get(j9->vm, "jitConfig", fault)
		       ? cw_ptr_get(j9->vm, "jitConfig->translationArtifacts->rootNode", fault)
		       : 0;
}

static void each_in_bucket(const struct cw_j9 *j9, uint64_t slot, cw_j9_visit *visit, void *context,
			   struct cw_fault *fault)
{
	uint64_t entry = cw_read_word(j9->dump, slot, fault), row = entry;
	for (unsigned i = 0; entry && i < LONGEST_BUCKET; i++) {
		entry = row & LAST ? row : cw_read_word(j9->dump, row + i * j9->word, fault);
		if (entry)
			visit(context, entry & ~(uint64_t)LAST);
		entry = entry & LAST ? 0 : entry;
	}
}

struct search {
	const struct cw_j9 *j9;
	uint64_t pc, found;
	struct cw_fault *fault;
};

static void test_metadata(void *context, uint64_t addr)
{
	struct search *search = context;
	struct cw_ptr metadata = cw_j9_ptr(search->j9, "J9JITExceptionTable", addr);
	uint64_t cold = cw_ptr_get(metadata, "startColdPC", search->fault);
	if ((search->pc >= cw_ptr_get(metadata, "startPC", search->fault) &&
	     search->pc < cw_ptr_get(metadata, "endWarmPC", search->fault)) ||
	    (cold && search->pc >= cold && search->pc < cw_ptr_get(metadata, "endPC", search->fault)))
		search->found = addr;
}

uint64_t cw_j9_metadata_at(const struct cw_j9 *j9, uint64_t pc, struct cw_fault *fault)
{
	struct search search = {j9, pc, 0, fault};
	uint64_t node = tree_root(j9, fault);
	for (unsigned depth = 0; node && depth < DEEPEST_TREE; depth++) {
		struct cw_ptr table = cw_j9_ptr(j9, "J9JITHashTable", node);
		uint64_t start = cw_ptr_get(table, "start", fault);
		if (pc >= start && pc < cw_ptr_get(table, "end", fault)) {
			each_in_bucket(j9,
				       cw_ptr_get(table, "buckets", fault) + ((pc - start) >> BUCKET_SHIFT) * j9->word,
				       test_metadata, &search, fault);
			break;
		}
		node = cw_j9_tree_child(j9, node, pc >= start ? "leftChild" : "rightChild", fault);
	}
	return search.found;
}

struct once {
	cw_j9_visit *visit;
	void *context;
	struct cw_table seen;
};

static void visit_once(void *context, uint64_t addr)
{
	struct once *once = context;
	if (addr && cw_table_visit(&once->seen, addr))
		once->visit(once->context, addr);
}

void cw_j9_each_metadata(const struct cw_j9 *j9, cw_j9_visit *visit, void *context, struct cw_damage_log *damage)
{
	struct cw_fault fault = {0};
	struct once once = {visit, context};
	cw_addresses pending = {0};
	CW_PUSH(&pending, tree_root(j9, &fault));
	while (pending.count && !cw_failed(&fault)) {
		struct cw_ptr table = cw_j9_ptr(j9, "J9JITHashTable", pending.items[--pending.count]);
		if (!table.addr || !cw_table_visit(&once.seen, table.addr))
			continue;
		uint64_t count = (uint32_t)(cw_ptr_get(table, "end", &fault) - cw_ptr_get(table, "start", &fault)) >>
				 BUCKET_SHIFT,
			 buckets = cw_ptr_get(table, "buckets", &fault);
		for (uint64_t i = 0; i < count && !cw_failed(&fault); i++)
			each_in_bucket(j9, buckets + i * j9->word, visit_once, &once, &fault);
		CW_PUSH(&pending, cw_j9_tree_child(j9, table.addr, "leftChild", &fault));
		CW_PUSH(&pending, cw_j9_tree_child(j9, table.addr, "rightChild", &fault));
	}
	cw_damage_note(damage, "compiled methods", &fault);
	cw_table_deinit(&once.seen);
	CW_VECTOR_DEINIT(&pending);
}

/*
 * From a pc to the JIT's description of the method, a J9JITExceptionTable. There is a tree of code caches, each of
 * which has a bucket for every 512 bytes of code. A bucket lists the methods that overlap them (util/jitlook.c).
 */
#include "openj9/threads/stack.h"

enum { BUCKET_SHIFT = 9, DEEPEST_TREE = 64, LONGEST_BUCKET = 512 };

/* 0 if the VM runs without a JIT. */
static uint64_t tree_root(const struct cw_j9 *j9, struct cw_fault *fault)
{
	if (!cw_ptr_get(j9->vm, "jitConfig", fault))
		return 0;
	return cw_ptr_get(j9->vm, "jitConfig->translationArtifacts->rootNode", fault);
}

/* A bucket is one tagged entry, or points to a row of entries of which the last is tagged. */
static void each_in_bucket(const struct cw_j9 *j9, uint64_t bucket, cw_j9_visit *visit, void *context,
			   struct cw_fault *fault)
{
	enum { LAST_TAG = 1 };
	uint64_t content = cw_read_word(j9->dump, bucket, fault);
	uint64_t row = content & LAST_TAG ? bucket : content;

	for (uint64_t i = 0; row && i < LONGEST_BUCKET; i++) {
		uint64_t entry = cw_read_word(j9->dump, row + i * j9->word, fault);
		if (entry)
			visit(context, entry & ~(uint64_t)LAST_TAG);
		if (!entry || entry & LAST_TAG)
			return;
	}
}

struct pc_search {
	const struct cw_j9 *j9;
	uint64_t pc, found;
	struct cw_fault *fault;
};

/* Code that seldom runs may lie apart from the rest (hash_jit_artifact_search). */
static void test_metadata(void *context, uint64_t addr)
{
	struct pc_search *search = context;
	struct cw_fault *fault = search->fault;
	struct cw_ptr metadata = cw_j9_ptr(search->j9, "J9JITExceptionTable", addr);
	uint64_t pc = search->pc;

	uint64_t cold_start = cw_ptr_get(metadata, "startColdPC", fault);
	bool is_in_warm = pc >= cw_ptr_get(metadata, "startPC", fault) && pc < cw_ptr_get(metadata, "endWarmPC", fault);
	bool is_in_cold = cold_start && pc >= cold_start && pc < cw_ptr_get(metadata, "endPC", fault);
	if (is_in_warm || is_in_cold)
		search->found = addr;
}

uint64_t cw_j9_metadata_at(const struct cw_j9 *j9, uint64_t pc, struct cw_fault *fault)
{
	struct pc_search search = {.j9 = j9, .pc = pc, .fault = fault};
	uint64_t node = tree_root(j9, fault);

	for (unsigned depth = 0; node && depth < DEEPEST_TREE; depth++) {
		struct cw_ptr cache = cw_j9_ptr(j9, "J9JITHashTable", node);
		uint64_t start = cw_ptr_get(cache, "start", fault);
		if (pc >= start && pc < cw_ptr_get(cache, "end", fault)) {
			uint64_t bucket =
				cw_ptr_get(cache, "buckets", fault) + ((pc - start) >> BUCKET_SHIFT) * j9->word;
			each_in_bucket(j9, bucket, test_metadata, &search, fault);
			break;
		}

		/* This tree has its higher addresses on the left. */
		node = cw_j9_tree_child(j9, node, pc >= start ? "leftChild" : "rightChild", fault);
	}
	return search.found;
}

/* A method is in every bucket that it overlaps. */
struct unique_visitor {
	cw_j9_visit *visit;
	void *context;
	struct cw_table seen;
};

static void visit_once(void *context, uint64_t addr)
{
	struct unique_visitor *visitor = context;

	if (addr && cw_table_visit(&visitor->seen, addr))
		visitor->visit(visitor->context, addr);
}

static void each_in_cache(const struct cw_j9 *j9, uint64_t node, struct unique_visitor *visitor, struct cw_fault *fault)
{
	struct cw_ptr cache = cw_j9_ptr(j9, "J9JITHashTable", node);
	uint32_t code_size = cw_ptr_get(cache, "end", fault) - cw_ptr_get(cache, "start", fault);
	uint64_t buckets = cw_ptr_get(cache, "buckets", fault);

	for (uint64_t i = 0; i < code_size >> BUCKET_SHIFT && !cw_failed(fault); i++)
		each_in_bucket(j9, buckets + i * j9->word, visit_once, visitor, fault);
}

void cw_j9_each_metadata(const struct cw_j9 *j9, cw_j9_visit *visit, void *context, struct cw_damage_log *damage)
{
	struct cw_fault fault = {0};
	struct unique_visitor visitor = {.visit = visit, .context = context};
	cw_addresses pending = {0};

	CW_PUSH(&pending, tree_root(j9, &fault));
	while (pending.count && !cw_failed(&fault)) {
		uint64_t node = pending.items[--pending.count];
		if (!node || !cw_table_visit(&visitor.seen, node))
			continue;

		each_in_cache(j9, node, &visitor, &fault);
		CW_PUSH(&pending, cw_j9_tree_child(j9, node, "leftChild", &fault));
		CW_PUSH(&pending, cw_j9_tree_child(j9, node, "rightChild", &fault));
	}

	cw_damage_note(damage, "compiled methods", &fault);
	cw_table_deinit(&visitor.seen);
	CW_VECTOR_DEINIT(&pending);
}

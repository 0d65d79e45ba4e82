/* The code cache, summed by the kinds of its blobs. */
#include "hotspot/memory/memory.h"
#include "hotspot/threads/code.h"

enum kind { OPTIMISED, PROFILED, SIMPLE, NATIVE_WRAPPERS, INTERPRETER, ADAPTERS, DISPATCH, STUBS, KIND_COUNT };

static const char *const kind_names[KIND_COUNT] = {
	[OPTIMISED] = "optimised methods (tier 4)",
	[PROFILED] = "profiled methods (tiers 2 and 3)",
	[SIMPLE] = "simple methods (tier 1)",
	[NATIVE_WRAPPERS] = "wrappers of native methods",
	[INTERPRETER] = "interpreter",
	[ADAPTERS] = "adapters",
	[DISPATCH] = "dispatch stubs",
	[STUBS] = "other stubs and buffers",
};

/* By CompLevel (compiler/compilerDefinitions.hpp), or by the name that its maker gave it (code/codeBlob.cpp). */
static enum kind kind_of(const struct cw_hs_blob *blob, struct cw_fault *fault)
{
	enum { TIER_SIMPLE = 1, TIER_OPTIMISED = 4 };

	if (strcmp(blob->name, "native nmethod") == 0)
		return NATIVE_WRAPPERS;
	if (strcmp(blob->name, "nmethod") == 0) {
		uint64_t tier = cw_ptr_get(blob->header, "_comp_level", fault);
		if (tier == TIER_OPTIMISED)
			return OPTIMISED;
		return tier == TIER_SIMPLE ? SIMPLE : PROFILED;
	}

	if (strcmp(blob->name, "Interpreter") == 0)
		return INTERPRETER;
	if (strstr(blob->name, "adapters"))
		return ADAPTERS;
	return strcmp(blob->name, "vtable chunks") == 0 ? DISPATCH : STUBS;
}

struct tally {
	uint64_t segment_size;
	struct cw_account kinds[KIND_COUNT];
};

static void count_blob(void *context, const struct cw_hs_blob *blob, struct cw_fault *fault)
{
	struct tally *tally = context;
	struct cw_account *kind = &tally->kinds[kind_of(blob, fault)];
	struct cw_ptr block = cw_hs_ptr(blob->hs, "HeapBlock", blob->block);

	kind->bytes += (cw_ptr_get(block, "_header->_length", fault) & UINT32_MAX) * tally->segment_size;
	kind->count++;
}

static int largest_first(const void *left, const void *right)
{
	const struct cw_account *a = left, *b = right;
	return a->bytes != b->bytes ? CW_ORDER(b->bytes, a->bytes) : strcmp(a->name, b->name);
}

bool cw_hs_list_code_kinds(struct cw_runtime *runtime, struct cw_accounts *accounts)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_fault fault = {0};
	struct cw_account whole = {.name = "code cache"};
	struct tally tally = {0};

	CW_SCOPED_MEMORY cw_addresses heaps = {0};
	cw_hs_list_code_heaps(hs, &heaps, &fault);
	CW_EACH (addr, &heaps) {
		struct cw_ptr heap = cw_hs_ptr(hs, "CodeHeap", *addr), space = cw_ptr_member(heap, "_memory");
		uint64_t low = cw_ptr_get(space, "_low_boundary", &fault);
		whole.bytes += cw_ptr_get(space, "_high", &fault) - low;
		whole.reserved += cw_ptr_get(space, "_high_boundary", &fault) - low;
		tally.segment_size = UINT64_C(1) << (cw_ptr_get(heap, "_log2_segment_size", &fault) & 31);
	}
	if (cw_damage_note(&accounts->damage, "code cache", &fault))
		return true;

	cw_hs_each_blob(hs, count_blob, &tally, &fault);
	for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
		tally.kinds[kind].name = kind_names[kind];
		tally.kinds[kind].depth = 1;
		whole.used += tally.kinds[kind].bytes;
		whole.count += tally.kinds[kind].count;
	}
	cw_sort(tally.kinds, KIND_COUNT, sizeof *tally.kinds, largest_first);

	CW_PUSH(&accounts->list, whole);
	for (size_t i = 0; i < KIND_COUNT && tally.kinds[i].count; i++)
		CW_PUSH(&accounts->list, tally.kinds[i]);
	if (!cw_damage_note(&accounts->damage, "code cache", &fault) && whole.used <= whole.bytes)
		CW_PUSH(&accounts->list, (struct cw_account){"free", 1, whole.bytes - whole.used});
	return true;
}

/* The code cache, summed by the kinds of its blobs. */
#include <inttypes.h>

#include "hotspot/memory/memory.h"
#include "hotspot/threads/code.h"

enum kind { OPTIMISED, PROFILED, SIMPLE, RETIRED, NATIVE_WRAPPERS, INTERPRETER, ADAPTERS, DISPATCH, STUBS, KIND_COUNT };

static const char *const kind_names[KIND_COUNT] = {
	[OPTIMISED] = "optimised methods (tier 4)",
	[PROFILED] = "profiled methods (tiers 2 and 3)",
	[SIMPLE] = "simple methods (tier 1)",
	[RETIRED] = "methods that were given up",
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
		/* 0 is `in_use`, and all later states follow it (code/nmethod.hpp, or compiledMethod.hpp). */
		if ((int8_t)cw_ptr_get(blob->header, "_state", fault) > 0)
			return RETIRED;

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

struct code_heap {
	uint64_t low, segment_size;
	struct cw_account account;
};

struct tally {
	CW_VECTOR(struct code_heap) heaps;
	struct cw_account kinds[KIND_COUNT];
};

/* `_name` is not exported. It is the one member that points into the library at such a text (memory/heap.hpp). */
static const char *name_of_heap(const struct cw_hs *hs, struct cw_ptr heap, struct cw_arena *arena)
{
	enum { LONGEST = 64 };
	for (uint64_t at = 0; at < cw_ptr_target_size(heap); at += hs->word) {
		uint64_t addr = cw_read_word(hs->dump, heap.addr + at, CW_IGNORE_FAULT);
		bool is_in_library = addr >= hs->library->low && addr < hs->library->high;
		const char *text =
			is_in_library ? cw_read_string(hs->dump, addr, LONGEST, arena, CW_IGNORE_FAULT) : NULL;
		if (text && cw_starts_with(text, "CodeHeap"))
			return cw_arena_format(arena, "of it, %s", text);
	}
	return cw_arena_format(arena, "of it, the CodeHeap at 0x%" PRIx64, heap.addr);
}

static void list_heaps(const struct cw_hs *hs, struct tally *tally, struct cw_arena *arena, struct cw_fault *fault)
{
	CW_SCOPED_MEMORY cw_addresses heaps = {0};
	cw_hs_list_code_heaps(hs, &heaps, fault);

	CW_EACH (addr, &heaps) {
		struct cw_ptr heap = cw_hs_ptr(hs, "CodeHeap", *addr), space = cw_ptr_member(heap, "_memory");
		struct code_heap entry = {
			.low = cw_ptr_get(space, "_low_boundary", fault),
			.segment_size = UINT64_C(1) << (cw_ptr_get(heap, "_log2_segment_size", fault) & 31),
			.account.name = heaps.count > 1 ? name_of_heap(hs, heap, arena) : NULL,
		};
		entry.account.bytes = cw_ptr_get(space, "_high", fault) - entry.low;
		entry.account.reserved = cw_ptr_get(space, "_high_boundary", fault) - entry.low;
		if (entry.account.bytes > entry.account.reserved || entry.account.reserved > UINT32_MAX)
			cw_fail(fault, CW_FAULT_CORRUPT, *addr, "a CodeHeap with impossible bounds");
		CW_PUSH(&tally->heaps, entry);
	}
}

static void count_blob(void *context, const struct cw_hs_blob *blob, struct cw_fault *fault)
{
	struct tally *tally = context;
	struct cw_account *kind = &tally->kinds[kind_of(blob, fault)];
	struct cw_ptr block = cw_hs_ptr(blob->hs, "HeapBlock", blob->block);
	uint64_t segments = cw_ptr_get(block, "_header->_length", fault) & UINT32_MAX;

	CW_EACH (heap, &tally->heaps) {
		if (blob->block - heap->low >= heap->account.reserved)
			continue;
		kind->bytes += segments * heap->segment_size;
		kind->count++;
		heap->account.used += segments * heap->segment_size;
		heap->account.count++;
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct cw_account *a = left, *b = right;
	return a->bytes != b->bytes ? CW_ORDER(b->bytes, a->bytes) : strcmp(a->name, b->name);
}

static struct cw_account sum_of_heaps(const struct tally *tally)
{
	struct cw_account whole = {.name = "code cache"};
	CW_EACH (heap, &tally->heaps) {
		whole.bytes += heap->account.bytes;
		whole.reserved += heap->account.reserved;
		whole.used += heap->account.used;
		whole.count += heap->account.count;
	}
	return whole;
}

static void add_rows(struct tally *tally, struct cw_accounts *accounts)
{
	struct cw_account whole = sum_of_heaps(tally);
	CW_PUSH(&accounts->list, whole);

	for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
		tally->kinds[kind].name = kind_names[kind];
		tally->kinds[kind].depth = 1;
	}
	cw_sort(tally->kinds, KIND_COUNT, sizeof *tally->kinds, largest_first);
	for (size_t i = 0; i < KIND_COUNT && tally->kinds[i].count; i++)
		CW_PUSH(&accounts->list, tally->kinds[i]);
	if (!accounts->damage.count && whole.used <= whole.bytes)
		CW_PUSH(&accounts->list, (struct cw_account){"free", 1, whole.bytes - whole.used});

	/* Of several heaps, one may be full while the cache is not. */
	CW_EACH (heap, &tally->heaps)
		if (heap->account.name)
			CW_PUSH(&accounts->list, heap->account);
}

bool cw_hs_list_code_kinds(struct cw_runtime *runtime, struct cw_accounts *accounts)
{
	struct cw_fault fault = {0};
	struct tally tally = {0};

	list_heaps(runtime->vm, &tally, &accounts->arena, &fault);
	if (!cw_damage_note(&accounts->damage, "code cache", &fault)) {
		cw_hs_each_blob(runtime->vm, count_blob, &tally, &fault);
		cw_damage_note(&accounts->damage, "code cache", &fault);
		add_rows(&tally, accounts);
	}
	CW_VECTOR_DEINIT(&tally.heaps);
	return true;
}

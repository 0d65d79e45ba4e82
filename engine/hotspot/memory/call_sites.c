/* The call sites of native memory tracking, which it records only in detail mode. */
#include "hotspot/memory/tracking.h"

struct reader {
	struct cw_hs_tracking tracking;
	struct cw_call_sites *sites;
	struct cw_table names; /* of return addresses */
};

static const char *function_at(struct reader *reader, uint64_t pc)
{
	const char *known = cw_table_get(&reader->names, pc);
	if (known)
		return known;

	/* A call may be the last instruction of its function. */
	struct cw_runtime *runtime = reader->tracking.hs->runtime;
	struct cw_module *module = cw_module_at(runtime, pc);
	const struct cw_symbol *symbol = module ? cw_module_symbol_at(module, pc - 1) : NULL;
	CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
	if (symbol)
		cw_demangle(symbol->name, &name);
	else if (!cw_name_address(runtime, pc, &name))
		cw_text_add(&name, "generated code");

	known = cw_arena_copy(&reader->sites->arena, name.bytes);
	cw_table_put(&reader->names, pc, known);
	return known;
}

/* `callers` is the address of a NativeCallStack: return addresses, of which the last may be 0. */
static void add_site(struct reader *reader, struct cw_call_site site, uint64_t callers, struct cw_fault *fault)
{
	const struct cw_hs *hs = reader->tracking.hs;
	CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
	site.pc = cw_hs_word_of(hs, callers, 0, fault);

	for (unsigned i = 0; i < CW_HS_TRACKED_FRAMES; i++) {
		uint64_t pc = cw_hs_word_of(hs, callers, i, fault);
		if (!pc)
			break;
		cw_text_printf(&name, "%s%s", i ? " < " : "", function_at(reader, pc));
	}

	site.name = cw_arena_copy(&reader->sites->arena, name.length ? name.bytes : "(not recorded)");
	if (site.bytes && !cw_failed(fault))
		CW_PUSH(&reader->sites->list, site);
}

/*
 * An entry has the callers, a word, a counter, another word, and the next entry. One of those two words holds the
 * category and the other a hash, and they changed places in JDK 17 (mallocSiteTable.hpp, allocationSite.hpp).
 */
static void add_bucket(struct reader *reader, uint64_t entry, struct cw_table *seen, struct cw_fault *fault)
{
	enum { BEFORE_COUNTER = CW_HS_TRACKED_FRAMES, COUNT, SIZE };
	const struct cw_hs_tracking *tracking = &reader->tracking;
	const struct cw_hs *hs = tracking->hs;
	uint64_t after_counter = COUNT + tracking->counter_words;
	uint64_t category_at = (cw_hs_is_release(hs, CW_HS_FROM(17)) ? BEFORE_COUNTER : after_counter) * hs->word;

	for (; entry && !cw_failed(fault) && cw_hs_is_new_node(seen, entry, fault);
	     entry = cw_hs_word_of(hs, entry, after_counter + 1, fault)) {
		struct cw_call_site site = {
			.category = tracking->categories[cw_hs_tracked_category(tracking, entry + category_at, fault)],
			.count = cw_hs_word_of(hs, entry, COUNT, fault),
			.bytes = cw_hs_word_of(hs, entry, SIZE, fault),
		};
		add_site(reader, site, entry, fault);
	}
}

/* The static is the array of buckets, or in later releases a pointer to it. */
static void add_malloc_sites(struct reader *reader)
{
	enum { BUCKETS_OF_POINTER = 4099 };
	const struct cw_hs *hs = reader->tracking.hs;
	const struct cw_symbol *table = cw_module_symbol_named(hs->library, "MallocSiteTable::_table");
	struct cw_cursor buckets = {.fault = {CW_FAULT_NO_FIELD, 0, "MallocSiteTable::_table"}};
	if (table)
		buckets = cw_cursor_at(hs->dump, table->low, table->size);
	if (table && table->size == hs->word)
		buckets = cw_cursor_at(hs->dump, cw_cursor_uint(&buckets, hs->word),
				       (uint64_t)BUCKETS_OF_POINTER * hs->word);

	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};
	while (buckets.at < buckets.end && !cw_failed(&buckets.fault)) {
		struct cw_fault fault = {0};
		add_bucket(reader, cw_cursor_uint(&buckets, hs->word), &seen, &fault);
		cw_damage_note(&reader->sites->damage, "call sites", &fault);
	}
	cw_damage_note(&reader->sites->damage, "call sites", &buckets.fault);
}

static void add_mapping_sites(struct reader *reader)
{
	CW_SCOPED_MEMORY cw_hs_tracked_regions regions = {0};
	struct cw_fault fault = {0};
	cw_hs_list_tracked_regions(&reader->tracking, &regions, &fault);
	cw_damage_note(&reader->sites->damage, "tracked regions", &fault);

	CW_EACH (region, &regions) {
		struct cw_call_site site = {.category = reader->tracking.categories[region->category],
					    .bytes = region->committed,
					    .count = 1,
					    .is_mapped = true};
		add_site(reader, site, region->callers, CW_IGNORE_FAULT);
	}
}

bool cw_hs_list_call_sites(struct cw_runtime *runtime, struct cw_call_sites *sites)
{
	struct reader reader = {.sites = sites};
	if (cw_hs_tracking_level(runtime->vm, CW_IGNORE_FAULT) == CW_HS_TRACKING_DETAIL)
		sites->obstacle = cw_hs_open_tracking(runtime->vm, &reader.tracking, &sites->arena);
	else
		sites->obstacle = "this dump has no record of native allocations: HotSpot keeps one only with "
				  "-XX:NativeMemoryTracking=detail";
	if (sites->obstacle)
		return false;

	add_malloc_sites(&reader);
	add_mapping_sites(&reader);
	cw_table_deinit(&reader.names);
	return true;
}

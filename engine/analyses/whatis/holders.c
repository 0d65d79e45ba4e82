/* The chain of places that hold a byte, from its mapping down to the thing that owns it. */
#include "analyses/values/preview.h"
#include "analyses/whatis/blocks.h"
#include "analyses/whatis/loading.h"
#include "analyses/whatis/records.h"
#include "base/scope.h"
#include "vm/census.h"

enum { MOST_NESTED = 16 };

const struct cw_place *cw_innermost(const struct cw_places *chain)
{
	return chain->list.count ? &chain->list.items[chain->list.count - 1] : NULL;
}

/* The object that holds `addr`, or else the bounds of the hole that does. */
struct neighbours {
	uint64_t addr, low, high;
	struct cw_object holder;
};

static void find_neighbours(void *context, const struct cw_object *objects, size_t count)
{
	struct neighbours *near = context;
	for (const struct cw_object *object = objects; object < objects + count; object++) {
		if (object->addr > near->addr)
			near->high = CW_MIN(near->high, object->addr);
		else if (object->addr + object->span <= near->addr)
			near->low = CW_MAX(near->low, object->addr + object->span);
		else
			near->holder = *object;
	}
}

/* Its preview, led by the full name of its class. */
static const char *describe_object(struct cw_model *model, const struct cw_object *object, struct cw_arena *arena)
{
	CW_SCOPED(cw_text_deinit) struct cw_text preview = {0};
	cw_object_preview(model, object->addr, &preview, CW_IGNORE_FAULT);

	const char *name = object->class->name;
	const char *short_name = cw_short_class_name(name);
	bool lacks_only_package = strncmp(preview.bytes, short_name, strcspn(short_name, "[")) == 0;
	if (lacks_only_package)
		return cw_arena_format(arena, "%.*s%s", (int)(short_name - name), name, preview.bytes);
	return cw_arena_format(arena, "%s %s", name, preview.bytes);
}

void cw_whatis_add_object(struct cw_model *model, const struct cw_object *object, struct cw_places *chain)
{
	struct cw_place place = {
		.low = object->addr,
		.high = object->addr + object->span,
		.kind = CW_PLACE_OBJECT,
		.what = describe_object(model, object, &chain->arena),
		.owner = CW_OWNER_OBJECT,
		.subject = object->addr,
	};
	CW_PUSH(&chain->list, place);
}

static void add_region_contents(struct cw_runtime *runtime, const struct cw_region *region, uint64_t addr,
				struct cw_places *chain)
{
	const struct cw_census *census = cw_census_peek(runtime);
	const struct cw_heap_gap *gap = cw_heap_gap_from(census ? census->heap : cw_heap(runtime), addr);
	if (gap && gap->low <= addr) {
		CW_PUSH(&chain->list, (struct cw_place){gap->low, gap->high, CW_PLACE_FREE, gap->what});
		return;
	}

	const struct cw_census_chunk *chunk = census ? cw_census_chunk_at(census, addr) : NULL;
	struct neighbours near = {.addr = addr, .low = region->walkable_high, .high = region->high};
	if (chunk) {
		near.low = chunk->low;
		near.high = chunk->high;
		cw_census_walk_range(census, chunk->low, chunk->high, find_neighbours, &near);
	}
	if (near.holder.class || (census && cw_census_object_holding(census, addr, &near.holder))) {
		cw_whatis_add_object(runtime->model, &near.holder, chain);
		return;
	}

	/* Without a walk, only the region's own bounds can tell that a byte is free. */
	bool is_past_objects = addr >= region->walkable_high && region->space != CW_SPACE_LARGE;
	if (chunk && chunk->is_damaged) {
		const char *what = "no object was found here, in a damaged stretch";
		CW_PUSH(&chain->list, (struct cw_place){near.low, near.high, CW_PLACE_DAMAGE, what});
	} else if (chunk || is_past_objects || region->space == CW_SPACE_FREE) {
		uint64_t high = gap ? CW_MIN(near.high, gap->low) : near.high;
		CW_PUSH(&chain->list, (struct cw_place){CW_MIN(near.low, addr), high, CW_PLACE_FREE, "free space"});
	}
}

static void add_region(struct cw_runtime *runtime, const struct cw_region *region, uint64_t addr,
		       struct cw_places *chain)
{
	struct cw_place place = {region->low,  region->high,	CW_PLACE_REGION,
				 region->kind, CW_OWNER_REGION, region->low};

	/* The index knows of an array's outlying elements, but not of the region that they lie in. */
	const struct cw_place *last = cw_innermost(chain);
	if (last && last->owner == CW_OWNER_OBJECT) {
		struct cw_place elements = *last;
		chain->list.items[chain->list.count - 1] = place;
		CW_PUSH(&chain->list, elements);
		return;
	}

	CW_PUSH(&chain->list, place);
	add_region_contents(runtime, region, addr, chain);
}

static void add_symbol(struct cw_runtime *runtime, uint64_t addr, struct cw_deferral *deferral, struct cw_places *chain,
		       uint64_t *until)
{
	struct cw_module *module = cw_module_at(runtime, addr);
	const struct cw_symbols *symbols = module ? cw_whatis_symbols(module, addr, deferral) : NULL;
	if (!symbols)
		return;

	size_t next = CW_FIRST_ABOVE(symbols->list.items, symbols->list.count, low, addr);
	if (next < symbols->list.count)
		*until = CW_MIN(*until, symbols->list.items[next].low);

	const struct cw_symbol *symbol = cw_module_symbol_at(module, addr);
	if (!symbol)
		return;

	CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
	cw_demangle(symbol->name, &name);
	struct cw_place place = {
		.low = symbol->low,
		.high = symbol->low + CW_MAX(symbol->size, 1),
		.kind = symbol->is_function ? CW_PLACE_FUNCTION : CW_PLACE_VARIABLE,
		.what = cw_arena_copy(&chain->arena, name.bytes),
		.owner = CW_OWNER_SYMBOL,
		.subject = symbol->low,
	};
	CW_PUSH(&chain->list, place);
}

static void add_mapping(const struct cw_dump *dump, uint64_t addr, struct cw_places *chain, uint64_t *until)
{
	const struct cw_segment *segment = cw_dump_segment_from(dump, addr);
	if (!segment)
		return;

	const char *what = segment->path ? segment->path : "anonymous memory";
	if (segment->low > addr)
		*until = CW_MIN(*until, segment->low);
	else
		CW_PUSH(&chain->list, (struct cw_place){segment->low, segment->high, CW_PLACE_MAPPING, what});
}

static void add_indexed(const struct cw_places *index, uint64_t addr, struct cw_places *chain, uint64_t *until)
{
	const struct cw_place *inner_first[MOST_NESTED];
	size_t count = 0;
	for (const struct cw_place *place = cw_place_at(index, addr, until); place && count < MOST_NESTED;
	     place = cw_place_around(index, place, addr))
		inner_first[count++] = place;

	while (count--)
		CW_PUSH(&chain->list, *inner_first[count]);
}

void cw_whatis_holders(struct cw_runtime *runtime, uint64_t addr, struct cw_deferral *deferral, struct cw_places *chain,
		       uint64_t *until)
{
	if (cw_heap_file_of(runtime)) {
		cw_whatis_in_heap_file(runtime, addr, chain);
		return;
	}

	add_mapping(runtime->dump, addr, chain, until);
	add_indexed(cw_places_so_far(runtime), addr, chain, until);
	cw_whatis_add_block(runtime, addr, chain, until);

	const struct cw_region *region = cw_heap_region_at(cw_heap(runtime), addr);
	if (region)
		add_region(runtime, region, addr, chain);
	else if (chain->list.count && cw_innermost(chain)->owner == CW_OWNER_NONE)
		add_symbol(runtime, addr, deferral, chain, until);

	CW_EACH (place, &chain->list)
		*until = CW_MIN(*until, place->high);

	/* A caller that steps from one answer to the next must always get on. */
	if (*until <= addr)
		*until = addr == UINT64_MAX ? addr : addr + 1;
}

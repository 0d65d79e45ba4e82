/* A list of places: how it is put in order, and searched. */
#include "analyses/whatis/places.h"

#include "vm/heap.h"

const char *cw_place_kind_name(enum cw_place_kind kind)
{
	static const char *const names[CW_PLACE_KIND_COUNT] = {
		[CW_PLACE_AREA] = "area",
		[CW_PLACE_SEGMENT] = "segment",
		[CW_PLACE_ARCHIVE] = "archive",
		[CW_PLACE_TYPE_DATA] = "type-data",
		[CW_PLACE_STRUCTURE] = "structure",
		[CW_PLACE_TABLE] = "table",
		[CW_PLACE_ELEMENT] = "element",
		[CW_PLACE_ALLOCATION] = "allocation",
		[CW_PLACE_COMPILED_METHOD] = "compiled-method",
		[CW_PLACE_STUB] = "stub",
		[CW_PLACE_MAPPING] = "mapping",
		[CW_PLACE_MODULE] = "module",
		[CW_PLACE_FUNCTION] = "function",
		[CW_PLACE_VARIABLE] = "variable",
		[CW_PLACE_STACK] = "stack",
		[CW_PLACE_REGION] = "region",
		[CW_PLACE_OBJECT] = "object",
		[CW_PLACE_ARRAY_ELEMENTS] = "elements",
		[CW_PLACE_BUFFER] = "buffer",
		[CW_PLACE_FREE] = "free",
		[CW_PLACE_DAMAGE] = "damage",
		[CW_PLACE_RAM_CLASS] = "ram-class",
		[CW_PLACE_ROM_CLASS] = "rom-class",
		[CW_PLACE_INSTRUCTION] = "instruction",
		[CW_PLACE_SECTION] = "section",
		[CW_PLACE_SLOT] = "slot",
		[CW_PLACE_PADDING] = "padding",
	};
	return names[kind];
}

const char *cw_use_name(enum cw_memory_use use)
{
	static const char *const names[CW_MEMORY_USE_COUNT] = {
		[CW_MEMORY_OTHER] = "other",	     [CW_MEMORY_HEAP] = "heap",
		[CW_MEMORY_CLASSES] = "classes",     [CW_MEMORY_CODE] = "code",
		[CW_MEMORY_STACKS] = "stacks",	     [CW_MEMORY_DIRECT_BUFFERS] = "direct buffers",
		[CW_MEMORY_LIBRARIES] = "libraries", [CW_MEMORY_COLLECTOR] = "collector",
		[CW_MEMORY_FILES] = "mapped files",  [CW_MEMORY_MALLOC] = "malloc",
	};
	return names[use];
}

void cw_places_deinit(struct cw_places *places)
{
	CW_VECTOR_DEINIT(&places->list);
	cw_damage_deinit(&places->damage);
	cw_arena_deinit(&places->arena);
}

void cw_places_destroy(void *places)
{
	if (places)
		cw_places_deinit(places);
	free(places);
}

void cw_places_add(struct cw_places *places, struct cw_place place)
{
	/* Until they are sorted, this is the order of arrival, which settles ties. */
	place.outer = places->list.count;
	if (place.low && place.low < place.high)
		CW_PUSH(&places->list, place);
}

static int outer_first(const void *left, const void *right)
{
	const struct cw_place *a = left, *b = right;
	if (a->low != b->low)
		return CW_ORDER(a->low, b->low);
	if (a->high != b->high)
		return CW_ORDER(b->high, a->high);

	/* Of two with the same bounds, the one that can tell its slots goes inside. */
	bool only_one_is_owned = !a->owner != !b->owner;
	return only_one_is_owned ? CW_ORDER(a->owner, b->owner) : CW_ORDER(a->outer, b->outer);
}

static bool is_repeat(const struct cw_place *a, const struct cw_place *b)
{
	return a->low == b->low && a->high == b->high && a->type == b->type && a->kind == b->kind;
}

/* From the place at `index - 1` outwards, the first that ends above `addr`. Indexes count from 1, as `outer` does. */
static size_t first_open(const struct cw_place *list, size_t index, uint64_t addr)
{
	while (index && list[index - 1].high <= addr)
		index = list[index - 1].outer;
	return index;
}

void cw_places_sort(struct cw_places *places)
{
	struct cw_place *list = places->list.items;
	cw_sort(list, places->list.count, sizeof *list, outer_first);

	size_t kept = 0;
	CW_EACH (place, &places->list) {
		if (kept && is_repeat(&list[kept - 1], place))
			continue;
		place->outer = first_open(list, kept, place->low);
		list[kept++] = *place;
	}
	places->list.count = kept;
}

static const struct cw_place *first_holding(const struct cw_places *places, size_t index, uint64_t addr)
{
	index = first_open(places->list.items, index, addr);
	return index ? &places->list.items[index - 1] : NULL;
}

const struct cw_place *cw_place_at(const struct cw_places *places, uint64_t addr, uint64_t *until)
{
	size_t next = CW_FIRST_ABOVE(places->list.items, places->list.count, low, addr);
	const struct cw_place *place = first_holding(places, next, addr);

	if (until && next < places->list.count)
		*until = CW_MIN(*until, places->list.items[next].low);
	if (until && place)
		*until = CW_MIN(*until, place->high);
	return place;
}

const struct cw_place *cw_place_around(const struct cw_places *places, const struct cw_place *place, uint64_t addr)
{
	return first_holding(places, place->outer, addr);
}

bool cw_is_in_mapped_file(const struct cw_dump *dump, uint64_t addr)
{
	const struct cw_segment *segment = cw_dump_segment_at(dump, addr);
	const char *path = segment ? cw_or_empty(segment->path) : "";

	/* Shared anonymous memory is listed as a deleted file. */
	return path[0] == '/' && !cw_ends_with(path, " (deleted)");
}

enum cw_memory_use cw_use_at(struct cw_runtime *runtime, const struct cw_places *places, uint64_t addr, uint64_t *until)
{
	const struct cw_heap *heap = cw_heap(runtime);
	size_t next = CW_FIRST_ABOVE(heap->regions.items, heap->regions.count, high, addr);
	if (next < heap->regions.count) {
		const struct cw_region *region = &heap->regions.items[next];
		bool is_inside = region->low <= addr;
		*until = CW_MIN(*until, is_inside ? region->high : region->low);
		if (is_inside)
			return CW_MEMORY_HEAP;
	}

	const struct cw_place *place = cw_place_at(places, addr, until);
	while (place && place->use == CW_MEMORY_OTHER)
		place = cw_place_around(places, place, addr);
	if (place)
		return place->use;
	return cw_is_in_mapped_file(runtime->dump, addr) ? CW_MEMORY_FILES : CW_MEMORY_OTHER;
}

enum cw_memory_use cw_segment_use(struct cw_runtime *runtime, const struct cw_segment *segment)
{
	/* By its last byte, since a stack's mapping may start with pages that the VM does not count as stack. */
	return cw_use_at(runtime, cw_areas(runtime), segment->high - 1, &(uint64_t){0});
}

void cw_sum_cut_off(struct cw_runtime *runtime, uint64_t lost[CW_MEMORY_USE_COUNT])
{
	for (size_t i = 0; i < runtime->dump->segment_count; i++) {
		const struct cw_segment *segment = &runtime->dump->segments[i];
		lost[cw_segment_use(runtime, segment)] += segment->promised - segment->saved;
	}
}

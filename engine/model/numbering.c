#include "model/numbering.h"

#include "base/flat.h"
#include "base/limits.h"
#include "model/source.h"

/* Gives a place to each granule in which a chunk may have an object. */
static void place_granules(struct cw_numbering *numbering)
{
	cw_addresses places = {0};
	CW_PUSH(&places, 0);
	numbering->granules = cw_alloc((numbering->span >> CW_GRANULE_SHIFT) + 1, sizeof *numbering->granules);

	CW_EACH (chunk, &numbering->inventory->chunks) {
		if (!chunk->count)
			continue;
		uint64_t first = (chunk->low - numbering->base) >> CW_GRANULE_SHIFT;
		uint64_t last = (chunk->high - 1 - numbering->base) >> CW_GRANULE_SHIFT;
		for (uint64_t granule = first; granule <= last; granule++) {
			if (numbering->granules[granule])
				continue;
			numbering->granules[granule] = places.count;
			CW_PUSH(&places, numbering->base + (granule << CW_GRANULE_SHIFT));
		}
	}

	numbering->places = places.items;
	numbering->block_count = places.count * CW_GRANULE_BLOCKS;
}

static uint64_t block_of(const struct cw_numbering *numbering, uint64_t addr)
{
	return (addr - numbering->base) >> CW_BLOCK_SHIFT;
}

static void mark_starts(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	(void)worker, (void)first;
	struct cw_numbering *numbering = context;

	for (size_t i = 0; i < count;) {
		uint64_t block = block_of(numbering, objects[i].addr), bits = 0;
		for (; i < count && block_of(numbering, objects[i].addr) == block; i++)
			bits |= UINT64_C(1) << objects[i].addr / 8 % 64;

		/* Two chunks, and so two threads, may meet within a word. */
		size_t place = numbering->granules[block / CW_GRANULE_BLOCKS];
		uint64_t *word = &numbering->starts[place * CW_GRANULE_BLOCKS + block % CW_GRANULE_BLOCKS];
		__atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
	}
}

static bool fill_bitmap(struct cw_numbering *numbering, struct cw_job *job, struct cw_error *error)
{
	size_t size = numbering->block_count * (sizeof *numbering->starts + sizeof *numbering->ranks);
	numbering->starts = cw_flat_alloc(size, size, error);
	if (!numbering->starts ||
	    !cw_walk_numbered(numbering->inventory, mark_starts, numbering, "numbering objects", job, error))
		return false;

	numbering->ranks = (uint32_t *)(numbering->starts + numbering->block_count);
	for (size_t i = 1; i < numbering->block_count; i++)
		numbering->ranks[i] = numbering->ranks[i - 1] + __builtin_popcountll(numbering->starts[i - 1]);
	return true;
}

static void destroy_numbering(void *result)
{
	struct cw_numbering *numbering = result;
	free(numbering->granules);
	free(numbering->places);
	cw_flat_free(numbering->starts);
	free(numbering);
}

bool cw_can_be_numbered(const struct cw_inventory *inventory, struct cw_error *error)
{
	return inventory->total.count <= CW_LIMIT_GRAPH_OBJECTS ||
	       cw_error_set(error, CW_FAILED, "the heap's %s objects are past the limit of %s for a graph",
			    cw_figure_count(inventory->total.count).text, cw_figure_count(CW_LIMIT_GRAPH_OBJECTS).text);
}

static void *build_numbering(void *owner, struct cw_job *job, struct cw_error *error)
{
	const struct cw_inventory *inventory = cw_inventory(owner, job, error);
	if (!inventory || !cw_can_be_numbered(inventory, error))
		return NULL;

	struct cw_numbering *numbering = cw_alloc(1, sizeof *numbering);
	*numbering = (struct cw_numbering){.inventory = inventory, .count = inventory->total.count};
	if (inventory->chunks.count) {
		numbering->base = inventory->chunks.items[0].low >> CW_GRANULE_SHIFT << CW_GRANULE_SHIFT;
		numbering->span = inventory->chunks.items[inventory->chunks.count - 1].high - numbering->base;
	}
	place_granules(numbering);

	if (fill_bitmap(numbering, job, error))
		return numbering;
	destroy_numbering(numbering);
	return NULL;
}

const struct cw_numbering *cw_numbering(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_numbering, destroy_numbering};
	if (model->source->file.numbering)
		return model->source->file.numbering(model, job, error);
	return cw_store_get(model->store, &recipe, job, error);
}

uint32_t cw_search_number(const uint64_t *sorted, uint32_t count, uint64_t addr)
{
	size_t above = cw_first_above(sorted, count, sizeof *sorted, 0, addr);
	return above && sorted[above - 1] == addr ? above - 1 : CW_NO_OBJECT;
}

uint64_t cw_address_of(const struct cw_numbering *numbering, uint32_t number)
{
	if (numbering->sorted)
		return number < numbering->count ? numbering->sorted[number] : 0;

	/* The last block whose rank is not above the number. */
	size_t block = 0, above = numbering->block_count;
	while (above - block > 1) {
		size_t middle = block + (above - block) / 2;
		if (numbering->ranks[middle] <= number)
			block = middle;
		else
			above = middle;
	}

	/* Clear the bits of the objects before it. */
	uint64_t bits = numbering->starts[block];
	for (uint32_t skipped = numbering->ranks[block]; skipped < number && bits; skipped++)
		bits &= bits - 1;
	if (!bits)
		return 0;

	uint64_t block_start =
		numbering->places[block / CW_GRANULE_BLOCKS] + (block % CW_GRANULE_BLOCKS << CW_BLOCK_SHIFT);
	return block_start + UINT64_C(8) * __builtin_ctzll(bits);
}

uint32_t cw_numbers_up_to(const struct cw_numbering *numbering, uint64_t addr)
{
	uint32_t low = 0, high = numbering->count;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		if (cw_address_of(numbering, middle) <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * Records come in any order, but need no sorting: a bitmap of their names gives each its number. Only names that are
 * no addresses (unaligned, or strewn too thinly for a bitmap) are sorted.
 */
#include "heapfile/index.h"

#include "base/flat.h"
#include "base/limits.h"

enum { BUILDING_BYTES_PER_OBJECT = 22, NAMES_AT_ONCE = 1 << 16 };
enum { ADDRESS_BITS = 48, BLOCK_BYTES = sizeof(uint64_t) + sizeof(uint32_t), SMALL_BITMAP = 64 << 20 };
enum { KEPT_SHAPE, KEPT_PLACES, KEPT_BITMAP, KEPT_SORTED, KEPT_LOW_OFFSETS, KEPT_HIGH_OFFSETS };

static const char kept_name[] = "objects";

struct shape {
	uint64_t count, base, span;
};

struct builder {
	struct cw_heap_file *file;
	struct cw_record_index *index;
	uint64_t *names, *offsets; /* in the file's order */
	size_t count;
	uint64_t whole_job;
	struct cw_job *job;
	struct cw_error *error;
};

static size_t granule_count(const struct cw_numbering *numbering)
{
	return (numbering->span >> CW_GRANULE_SHIFT) + 1;
}

static bool find_span(const struct builder *builder, struct cw_numbering *numbering)
{
	uint64_t lowest = UINT64_MAX, highest = 0, all_bits = 0;
	for (const uint64_t *name = builder->names; name < builder->names + builder->count; name++) {
		lowest = CW_MIN(lowest, *name);
		highest = CW_MAX(highest, *name);
		all_bits |= *name;
	}
	if (!builder->count || all_bits % 8 || (highest - lowest) >> ADDRESS_BITS)
		return false;

	numbering->base = lowest >> CW_GRANULE_SHIFT << CW_GRANULE_SHIFT;
	numbering->span = highest + 1 - numbering->base;
	return true;
}

static void find_granules(struct cw_numbering *numbering)
{
	numbering->granules = cw_alloc(granule_count(numbering), sizeof *numbering->granules);
	for (size_t place = 1; place < numbering->block_count / CW_GRANULE_BLOCKS; place++)
		numbering->granules[(numbering->places[place] - numbering->base) >> CW_GRANULE_SHIFT] = place;
}

/* Gives a place to each granule that holds an object. False if a bitmap of them would outweigh a sorted list. */
static bool place_granules(const struct builder *builder, struct cw_numbering *numbering)
{
	size_t most = (SMALL_BITMAP + builder->count * sizeof(uint64_t)) / BLOCK_BYTES / CW_GRANULE_BLOCKS;
	struct cw_table seen = {0};
	cw_addresses places = {0};
	CW_PUSH(&places, 0);

	uint64_t last = UINT64_MAX;
	for (size_t i = 0; i < builder->count && places.count <= most; i++) {
		uint64_t granule = builder->names[i] >> CW_GRANULE_SHIFT;
		if (granule != last && cw_table_visit(&seen, granule + 1))
			CW_PUSH(&places, granule << CW_GRANULE_SHIFT);
		last = granule;
	}
	cw_table_deinit(&seen);
	if (places.count > most) {
		CW_VECTOR_DEINIT(&places);
		return false;
	}

	CW_SORT_BY_FIRST(&places);
	numbering->places = places.items;
	numbering->block_count = places.count * CW_GRANULE_BLOCKS;
	find_granules(numbering);
	return true;
}

static bool number_by_bitmap(const struct builder *builder, struct cw_numbering *numbering)
{
	numbering->starts = cw_flat_alloc(numbering->block_count * BLOCK_BYTES, builder->whole_job, builder->error);
	if (!numbering->starts)
		return false;
	numbering->ranks = (uint32_t *)(numbering->starts + numbering->block_count);

	uint64_t *starts = numbering->starts, base = numbering->base;
	for (const uint64_t *name = builder->names, *end = name + builder->count; name < end; name++) {
		uint64_t block = (*name - base) >> CW_BLOCK_SHIFT;
		size_t place = numbering->granules[block / CW_GRANULE_BLOCKS];
		starts[place * CW_GRANULE_BLOCKS + block % CW_GRANULE_BLOCKS] |= UINT64_C(1) << *name / 8 % 64;
	}

	for (size_t block = 0; block < numbering->block_count; block++) {
		numbering->ranks[block] = numbering->count;
		numbering->count += __builtin_popcountll(starts[block]);
	}
	return true;
}

static bool number_by_sorting(const struct builder *builder, struct cw_numbering *numbering)
{
	uint64_t *sorted = cw_flat_alloc(builder->count * sizeof *sorted, builder->whole_job, builder->error);
	if (!sorted)
		return false;
	memcpy(sorted, builder->names, builder->count * sizeof *sorted);
	cw_sort(sorted, builder->count, sizeof *sorted, cw_order_by_first);

	*numbering = (struct cw_numbering){.inventory = numbering->inventory, .sorted = sorted};
	for (size_t i = 0; i < builder->count; i++)
		if (!i || sorted[i] != sorted[i - 1])
			sorted[numbering->count++] = sorted[i];
	return true;
}

static void store_offsets(void *context, unsigned worker, size_t piece)
{
	(void)worker;
	const struct builder *builder = context;
	const struct cw_numbering numbering = builder->index->numbering;
	uint32_t *low_offsets = builder->index->low_offsets;
	uint8_t *high_offsets = builder->index->high_offsets;

	for (size_t i = piece * NAMES_AT_ONCE, end = CW_MIN(i + NAMES_AT_ONCE, builder->count); i < end; i++) {
		uint32_t number = cw_number_of(&numbering, builder->names[i]);
		low_offsets[number] = (uint32_t)builder->offsets[i];
		if (high_offsets)
			high_offsets[number] = builder->offsets[i] >> 32;
	}
	cw_job_advance(builder->job, 1);
}

static bool fill_index(struct builder *builder)
{
	struct cw_record_index *index = builder->index;
	struct cw_numbering *numbering = &index->numbering;
	if (!builder->file->format->list(builder->file, builder->names, builder->offsets, builder->job))
		return cw_job_goes_on(builder->job, builder->error);

	size_t pieces = (builder->count + NAMES_AT_ONCE - 1) / NAMES_AT_ONCE;
	cw_job_stage(builder->job, "numbering objects", pieces);
	bool suits_bitmap = find_span(builder, numbering) && place_granules(builder, numbering);
	if (!(suits_bitmap ? number_by_bitmap : number_by_sorting)(builder, numbering))
		return false;

	index->low_offsets = cw_flat_alloc(numbering->count * sizeof(uint32_t), builder->whole_job, builder->error);
	bool is_long = builder->file->size > UINT32_MAX;
	if (is_long)
		index->high_offsets = cw_flat_alloc(numbering->count, builder->whole_job, builder->error);
	if (!index->low_offsets || (is_long && !index->high_offsets))
		return false;

	/* Of two records with one name, the same must win in every run. */
	bool has_repeats = numbering->count < builder->count;
	cw_parallel(has_repeats ? 1 : builder->file->model->workers, pieces, store_offsets, builder, builder->job);
	return cw_job_goes_on(builder->job, builder->error);
}

static bool read_file(struct cw_heap_file *file, struct cw_record_index *index, struct cw_job *job,
		      struct cw_error *error)
{
	size_t count = index->numbering.inventory->total.count;
	struct builder builder = {.file = file,
				  .index = index,
				  .count = count,
				  .whole_job = (uint64_t)count * BUILDING_BYTES_PER_OBJECT,
				  .job = job,
				  .error = error};
	builder.names = cw_flat_alloc(2 * count * sizeof(uint64_t), builder.whole_job, error);
	if (!builder.names)
		return false;

	builder.offsets = builder.names + count;
	bool is_filled = fill_index(&builder);
	cw_flat_free(builder.names);
	return is_filled;
}

static void keep(const struct cw_heap_file *file, const struct cw_record_index *index)
{
	const struct cw_numbering *numbering = &index->numbering;
	struct shape shape = {.count = numbering->count, .base = numbering->base, .span = numbering->span};
	struct cw_kept_index kept = {
		.missed_at = index->kept.missed_at,
		.arrays = {
			[KEPT_SHAPE] = {&shape, sizeof shape},
			[KEPT_PLACES] = {numbering->places,
					 numbering->block_count / CW_GRANULE_BLOCKS * sizeof(uint64_t)},
			[KEPT_BITMAP] = {numbering->starts, numbering->block_count * BLOCK_BYTES},
			[KEPT_SORTED] = {numbering->sorted, numbering->sorted ? shape.count * sizeof(uint64_t) : 0},
			[KEPT_LOW_OFFSETS] = {index->low_offsets, shape.count * sizeof(uint32_t)},
			[KEPT_HIGH_OFFSETS] = {index->high_offsets, index->high_offsets ? shape.count : 0},
		}};
	cw_index_cache_keep(file->cache, kept_name, &kept);
}

static void adopt_kept(struct cw_record_index *index)
{
	const struct cw_kept_array *arrays = index->kept.arrays;
	const struct shape *shape = arrays[KEPT_SHAPE].items;
	index->low_offsets = arrays[KEPT_LOW_OFFSETS].items;
	index->high_offsets = arrays[KEPT_HIGH_OFFSETS].size ? arrays[KEPT_HIGH_OFFSETS].items : NULL;

	struct cw_numbering *numbering = &index->numbering;
	numbering->count = shape->count;
	if (!shape->span) {
		numbering->sorted = arrays[KEPT_SORTED].items;
		return;
	}

	numbering->base = shape->base;
	numbering->span = shape->span;
	numbering->places = arrays[KEPT_PLACES].items;
	numbering->block_count = arrays[KEPT_BITMAP].size / BLOCK_BYTES;
	numbering->starts = arrays[KEPT_BITMAP].items;
	numbering->ranks = (uint32_t *)(numbering->starts + numbering->block_count);
	find_granules(numbering);
}

static void destroy_index(void *result)
{
	struct cw_record_index *index = result;
	if (!index->kept.mapping) {
		free(index->numbering.places);
		cw_flat_free(index->numbering.starts);
		cw_flat_free(index->numbering.sorted);
		cw_flat_free(index->low_offsets);
		cw_flat_free(index->high_offsets);
	}
	cw_kept_index_deinit(&index->kept);
	free(index->numbering.granules);
	free(index);
}

static void *build_index(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_model *model = owner;
	struct cw_heap_file *file = model->state;
	const struct cw_inventory *inventory = cw_inventory(model, job, error);
	if (!inventory || !cw_can_be_numbered(inventory, error))
		return NULL;

	struct cw_record_index *index = cw_alloc(1, sizeof *index);
	index->numbering.inventory = inventory;
	if (cw_index_cache_load(file->cache, kept_name, &index->kept)) {
		adopt_kept(index);
	} else if (read_file(file, index, job, error)) {
		keep(file, index);
	} else {
		destroy_index(index);
		return NULL;
	}

	file->index = index;
	return index;
}

const struct cw_numbering *cw_heap_file_numbering(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_index, destroy_index};
	const struct cw_record_index *index = cw_store_get(model->store, &recipe, job, error);
	return index ? &index->numbering : NULL;
}

void cw_record_index_note_repeats(const struct cw_record_index *index, struct cw_damage_log *damage)
{
	struct cw_fault fault = {CW_FAULT_CORRUPT, CW_FILE_BASE, "the file has several records for one object"};
	if (index->numbering.count < index->numbering.inventory->total.count)
		cw_damage_note(damage, "heap", &fault);
}

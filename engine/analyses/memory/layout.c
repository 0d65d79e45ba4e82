/*
 * The kernel joins neighbouring mappings that are alike, so one may hold a stack, Metaspace and blocks from malloc.
 * Each byte goes to the first of these that claims it: the heap's regions, the VM's areas, the further ones that take
 * longer to find, a direct buffer, and malloc.
 */
#include "analyses/memory/layout.h"

#include "dump/elf_image.h"
#include "native/malloc/malloc.h"
#include "native/modules.h"
#include "vm/extent_ops.h"
#include "vm/heap.h"

struct claims {
	struct cw_places further; /* than the VM's areas */
	struct cw_damage_log damage;
	struct cw_places malloc;
	struct cw_places uncommitted;
};

static bool starts_with_zeroes(const struct cw_dump *dump, const struct cw_segment *segment)
{
	uint64_t low = segment->low, high;
	if (!cw_dump_next_data(dump, &low, &high, segment->high))
		return true;

	uint64_t size = CW_MIN(high - low, CW_PAGE_BYTES);
	const uint8_t *bytes = cw_read_in_place(dump, low, size, CW_IGNORE_FAULT);
	return !bytes || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/*
 * The kernel gives such a mapping no permissions. OpenJ9 first makes all mappings writable, so those that were
 * inaccessible are writable only. gdb calls every mapping readable, and fills these with zeroes: anonymous memory that
 * can only be read and holds nothing is of no other use.
 */
bool cw_is_inaccessible(const struct cw_dump *dump, const struct cw_segment *segment)
{
	if (!(segment->permissions & (CW_READ | CW_EXECUTE)))
		return true;

	bool is_surely_anonymous = !segment->path && dump->is_core && (dump->names_all_files || segment->promised);
	return segment->permissions == CW_READ && is_surely_anonymous && starts_with_zeroes(dump, segment);
}

static void add_extent(void *context, const struct cw_extent *extent)
{
	struct cw_places *places = context;
	const char *what = cw_arena_copy(&places->arena, extent->what);
	cw_places_add(places, (struct cw_place){extent->low, extent->high, extent->kind, what, .use = extent->use});
}

/* The rest of the last page of a library or an archive can be used for nothing else. */
static void add_last_pages(struct cw_places *further, const struct cw_places *areas, uint64_t page_size)
{
	CW_EACH (area, &areas->list) {
		if (area->kind != CW_PLACE_MODULE && area->kind != CW_PLACE_ARCHIVE)
			continue;
		struct cw_place rest = *area;
		rest.low = area->high;
		rest.high = CW_ALIGN_UP(area->high, page_size);
		cw_places_add(further, rest);
	}
}

/* The dynamic linker leaves the space between a library's parts inaccessible, which gdb does not show. */
static void add_module_gaps(struct cw_places *uncommitted, const struct cw_module *module)
{
	struct cw_elf_image image = cw_elf_image_at(module->dump, module->low, CW_IGNORE_FAULT);
	struct cw_elf_part part;
	uint64_t reached = module->low, page_size = cw_page_size(module->dump);

	for (uint64_t i = 0; cw_elf_image_part(&image, i, &part); i++) {
		if (part.type != PT_LOAD)
			continue;

		const struct cw_segment *gap = cw_dump_segment_at(module->dump, reached);
		if (gap && gap->low == reached && gap->high == (part.addr & -page_size) &&
		    cw_module_holds(module, reached))
			cw_places_add(uncommitted, (struct cw_place){gap->low, gap->high});
		reached = CW_ALIGN_UP(part.addr + part.memory_size, page_size);
	}
}

/* The kernel maps a few pages of data just below the vDSO's code. gdb leaves them out. */
static void add_vdso_data(struct cw_places *further, const struct cw_module *vdso)
{
	enum { MOST_PAGES = 16 };
	uint64_t low = vdso->low, largest = MOST_PAGES * cw_page_size(vdso->dump);
	for (const struct cw_segment *below; (below = cw_dump_segment_at(vdso->dump, low - 1)); low = below->low)
		if (below->path || below->permissions != CW_READ || vdso->low - below->low > largest)
			break;

	cw_places_add(further, (struct cw_place){low, vdso->low, CW_PLACE_AREA, "[vvar]", .use = CW_MEMORY_LIBRARIES});
}

static void add_malloc(struct claims *claims, const struct cw_malloc *malloc)
{
	CW_EACH (range, &malloc->ranges) {
		const struct cw_malloc_arena *arena = &malloc->arenas.items[range->arena];
		const char *what = arena->addr ? cw_arena_format(&claims->malloc.arena, "heap of %s", arena->name)
					       : "blocks that are mapped singly";
		uint64_t high = CW_MAX(range->high, range->reserved_high);

		cw_places_add(&claims->malloc,
			      (struct cw_place){range->low, high, CW_PLACE_AREA, what, .use = CW_MEMORY_MALLOC});
		cw_places_add(&claims->uncommitted, (struct cw_place){range->high, high});
	}
}

static void *build_claims(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	struct cw_runtime *runtime = owner;
	struct claims *claims = cw_alloc(1, sizeof *claims);

	cw_damage_merge(&claims->damage, &cw_areas(runtime)->damage);
	cw_damage_merge(&claims->damage, &cw_heap(runtime)->damage);
	add_last_pages(&claims->further, cw_areas(runtime), cw_page_size(runtime->dump));
	CW_EACH (module, &cw_modules(runtime)->list) {
		add_module_gaps(&claims->uncommitted, *module);
		if (cw_module_is_vdso(*module))
			add_vdso_data(&claims->further, *module);
	}
	cw_find_native_stacks(runtime->dump, &claims->further);
	add_malloc(claims, cw_malloc_outline(runtime));

	struct cw_reservations reservations = {
		.areas = {add_extent, &claims->further},
		.uncommitted = {add_extent, &claims->uncommitted},
		.damage = &claims->damage,
	};
	if (runtime->ops->memory && runtime->dump->is_core)
		runtime->ops->memory->reservations(runtime, &reservations);

	cw_places_sort(&claims->further);
	cw_places_sort(&claims->malloc);
	cw_places_sort(&claims->uncommitted);
	return claims;
}

static void destroy_claims(void *result)
{
	struct claims *claims = result;
	cw_places_deinit(&claims->further);
	cw_places_deinit(&claims->malloc);
	cw_places_deinit(&claims->uncommitted);
	cw_damage_deinit(&claims->damage);
	free(claims);
}

static const struct claims *claims_of(struct cw_runtime *runtime)
{
	static const struct cw_recipe recipe = {build_claims, destroy_claims};
	return cw_store_get(runtime->store, &recipe, NULL, NULL);
}

const struct cw_places *cw_further_areas(struct cw_runtime *runtime)
{
	return &claims_of(runtime)->further;
}

const struct cw_damage_log *cw_layout_damage(struct cw_runtime *runtime)
{
	return &claims_of(runtime)->damage;
}

/* The innermost place that has a use for the piece's first byte. The piece ends where that answer may change. */
static const struct cw_place *claimant(const struct cw_places *places, struct cw_piece *piece)
{
	const struct cw_place *place = places ? cw_place_at(places, piece->low, &piece->high) : NULL;
	while (place && place->use == CW_MEMORY_OTHER)
		place = cw_place_around(places, place, piece->low);
	return place;
}

static bool starts_in_region(const struct cw_heap *heap, struct cw_piece *piece)
{
	size_t next = CW_FIRST_ABOVE(heap->regions.items, heap->regions.count, high, piece->low);
	if (next == heap->regions.count)
		return false;

	const struct cw_region *region = &heap->regions.items[next];
	bool is_inside = region->low <= piece->low;
	uint64_t change = is_inside ? region->high : region->low;
	if (change > piece->low)
		piece->high = CW_MIN(piece->high, change);
	return is_inside;
}

/* Says what the piece's first byte is for, and cuts the piece short to suit. */
static void identify(struct cw_runtime *runtime, const struct cw_places *buffers, struct cw_piece *piece)
{
	const struct claims *claims = claims_of(runtime);
	bool is_in_region = starts_in_region(cw_heap(runtime), piece);
	if (!is_in_region && cw_place_at(&claims->uncommitted, piece->low, &piece->high))
		piece->is_committed = false;

	const struct cw_places *const claimants[] = {cw_areas(runtime), &claims->further, buffers, &claims->malloc};
	const struct cw_place *place = NULL;
	for (size_t i = 0; i < CW_COUNT(claimants) && !place && !is_in_region; i++)
		place = claimant(claimants[i], piece);

	if (is_in_region || (place && place->use == CW_MEMORY_HEAP)) {
		piece->use = CW_MEMORY_HEAP;
		piece->what = "Java heap";
	} else if (place) {
		piece->use = place->use;
		piece->what = place->what;
	} else {
		const struct cw_place *area = cw_place_at(cw_areas(runtime), piece->low, NULL);
		area = area ? area : cw_place_at(&claims->further, piece->low, NULL);
		piece->use = cw_is_in_mapped_file(runtime->dump, piece->low) ? CW_MEMORY_FILES : CW_MEMORY_OTHER;
		piece->what = area && area->kind != CW_PLACE_STRUCTURE ? area->what : NULL;
	}
}

enum cw_memory_use cw_layout_use_at(struct cw_runtime *runtime, uint64_t addr)
{
	/* The map's first frame asks about the room between regions, and must not wait for the further areas. */
	struct cw_piece piece = {addr, addr + 1};
	const struct cw_place *area = claimant(cw_areas(runtime), &piece);
	if (area)
		return area->use;

	identify(runtime, NULL, &piece);
	return piece.use;
}

static bool is_continued_by(const struct cw_piece *before, const struct cw_piece *after)
{
	return before->segment == after->segment && before->use == after->use &&
	       before->is_committed == after->is_committed &&
	       strcmp(cw_or_empty(before->what), cw_or_empty(after->what)) == 0;
}

/* The few bytes that an allocator keeps between two of the VM's segments go with them. */
static bool follows_header(const cw_pieces *pieces, const struct cw_piece *next)
{
	enum { LARGEST_HEADER = 128 };
	if (pieces->count < 2)
		return false;

	const struct cw_piece *between = &pieces->items[pieces->count - 1];
	bool is_unclaimed = between->use == CW_MEMORY_OTHER || between->use == CW_MEMORY_MALLOC;
	return is_unclaimed && between->high - between->low <= LARGEST_HEADER && is_continued_by(between - 1, next);
}

static void append(cw_pieces *pieces, const struct cw_piece *piece)
{
	if (piece->use == CW_MEMORY_CLASSES && follows_header(pieces, piece))
		pieces->count--;

	if (pieces->count && is_continued_by(&pieces->items[pieces->count - 1], piece))
		pieces->items[pieces->count - 1].high = piece->high;
	else
		CW_PUSH(pieces, *piece);
}

static void cut_segment(struct cw_runtime *runtime, const struct cw_places *buffers, const struct cw_segment *segment,
			cw_pieces *pieces)
{
	bool is_accessible = !cw_is_inaccessible(runtime->dump, segment);

	for (uint64_t at = segment->low; at < segment->high;) {
		struct cw_piece piece = {at, segment->high, segment, .is_committed = is_accessible};
		identify(runtime, buffers, &piece);
		append(pieces, &piece);
		at = piece.high;
	}
}

void cw_list_pieces(struct cw_runtime *runtime, const struct cw_places *buffers, cw_pieces *pieces)
{
	for (size_t i = 0; i < runtime->dump->segment_count; i++)
		cut_segment(runtime, buffers, &runtime->dump->segments[i], pieces);
}

uint64_t cw_piece_saved(const struct cw_piece *piece)
{
	uint64_t end = piece->segment->low + piece->segment->saved;
	return end > piece->low ? CW_MIN(end, piece->high) - piece->low : 0;
}

/* The steps of the walk, and its result. */
#include "base/limits.h"
#include "native/malloc/glibc.h"

void cw_block_sums_add(struct cw_block_sums *sums, const struct cw_block_sums *more)
{
	for (unsigned state = 0; state < CW_BLOCK_STATE_COUNT; state++) {
		sums->bytes[state] += more->bytes[state];
		sums->counts[state] += more->counts[state];
	}
	sums->overhead += more->overhead;
	sums->unreadable += more->unreadable;
}

void cw_glibc_add_flaw(struct cw_glibc *glibc, const struct cw_malloc_arena *arena, struct cw_malloc_flaw flaw,
		       const char *format, ...)
{
	struct cw_malloc *malloc = glibc->malloc;
	pthread_mutex_lock(&glibc->lock);

	if (malloc->flaw_count++ < CW_LIMIT_DAMAGE_REPORTS) {
		va_list arguments;
		va_start(arguments, format);
		flaw.problem = cw_arena_vformat(&malloc->text, format, arguments);
		va_end(arguments);

		if (arena && arena->is_locked) {
			flaw.problem = cw_arena_format(
				&malloc->text, "%s (a thread was inside this arena, and may have been changing it)",
				flaw.problem);
			flaw.is_certain = false;
		}
		CW_PUSH(&malloc->flaws, flaw);
	}
	pthread_mutex_unlock(&glibc->lock);
}

void cw_glibc_sort_ranges(struct cw_glibc *glibc)
{
	struct cw_malloc *malloc = glibc->malloc;
	CW_SORT_BY_FIRST(&malloc->ranges);

	size_t kept = 0;
	CW_EACH (range, &malloc->ranges) {
		struct cw_malloc_range *last = kept ? &malloc->ranges.items[kept - 1] : NULL;
		bool has_room = range->high > range->first_chunk &&
				range->high - range->first_chunk >= glibc->unit.smallest_chunk;
		if (!has_room || (last && range->low < last->high)) {
			cw_glibc_add_flaw(glibc, NULL, (struct cw_malloc_flaw){range->low},
					  "a heap of malloc's has impossible bounds");
			continue;
		}
		if (last)
			last->reserved_high = CW_MIN(last->reserved_high, range->low);
		malloc->ranges.items[kept++] = *range;
	}
	malloc->ranges.count = kept;
}

static bool walk_blocks(struct cw_glibc *glibc)
{
	struct cw_malloc *malloc = glibc->malloc;
	bool has_memory = cw_glibc_walk(glibc) && cw_glibc_find_listed(glibc);
	CW_VECTOR_DEINIT(&glibc->possible_caches);

	CW_EACH (range, &malloc->ranges) {
		cw_block_sums_add(&malloc->arenas.items[range->arena].sums, &range->sums);
		cw_block_sums_add(&malloc->total, &range->sums);
	}
	return has_memory;
}

static void destroy(void *result)
{
	struct cw_malloc *malloc = result;
	CW_VECTOR_DEINIT(&malloc->arenas);
	CW_VECTOR_DEINIT(&malloc->ranges);
	CW_VECTOR_DEINIT(&malloc->runs);
	CW_VECTOR_DEINIT(&malloc->flaws);
	CW_VECTOR_DEINIT(&malloc->listed);
	cw_arena_deinit(&malloc->text);
	free(malloc);
}

static struct cw_malloc *survey(struct cw_runtime *runtime, bool wants_blocks, struct cw_job *job,
				struct cw_error *error)
{
	struct cw_malloc *malloc = cw_alloc(1, sizeof *malloc);
	if (!cw_model_is_memory(runtime->model) || !runtime->dump->is_core) {
		malloc->not_walked = "only a core holds malloc's blocks";
		return malloc;
	}

	malloc->dump = runtime->dump;
	struct cw_glibc glibc = {runtime, runtime->dump, malloc, job, PTHREAD_MUTEX_INITIALIZER};
	glibc.unit = units_of(runtime->dump->word_size);
	bool is_done = true;
	if (cw_glibc_find_arenas(&glibc)) {
		cw_glibc_find_mapped(&glibc);
		is_done = !wants_blocks || walk_blocks(&glibc) || cw_error_no_memory(error, "malloc's blocks");
	}
	if (!is_done || !cw_job_goes_on(job, error)) {
		destroy(malloc);
		return NULL;
	}

	CW_SORT_BY_FIRST(&malloc->flaws);
	cw_name_allocator(runtime, malloc);
	return malloc;
}

static void *build_outline(void *owner, struct cw_job *job, struct cw_error *error)
{
	return survey(owner, false, job, error);
}

const struct cw_malloc *cw_malloc_outline(struct cw_runtime *runtime)
{
	static const struct cw_recipe outline_recipe = {build_outline, destroy};
	return cw_store_get(runtime->store, &outline_recipe, NULL, NULL);
}

static void *build(void *owner, struct cw_job *job, struct cw_error *error)
{
	return survey(owner, true, job, error);
}

static const struct cw_recipe recipe = {build, destroy};

const struct cw_malloc *cw_malloc(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	return cw_store_get(runtime->store, &recipe, job, error);
}

const struct cw_malloc *cw_malloc_peek(struct cw_runtime *runtime)
{
	return cw_store_peek(runtime->store, &recipe);
}

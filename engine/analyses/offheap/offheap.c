/* The steps of the search, and what can be asked of its result. */
#include "analyses/offheap/claims.h"
#include "base/scope.h"
#include "vm/extents.h"

const char *cw_offheap_kind_name(enum cw_offheap_kind kind)
{
	static const char *const names[CW_OFFHEAP_KIND_COUNT] = {
		[CW_OFFHEAP_DIRECT_BUFFER] = "direct-buffer",
		[CW_OFFHEAP_DEAD_BUFFER] = "dead-buffer",
		[CW_OFFHEAP_MAPPED_BUFFER] = "mapped-buffer",
		[CW_OFFHEAP_DEAD_MAPPING] = "dead-mapping",
		[CW_OFFHEAP_ZLIB] = "zlib",
		[CW_OFFHEAP_DEAD_ZLIB] = "dead-zlib",
		[CW_OFFHEAP_NETTY_BUFFER] = "netty-buffer",
		[CW_OFFHEAP_NETTY_CHUNK] = "netty-chunk",
		[CW_OFFHEAP_NETTY_UNRELEASED] = "netty-unreleased",
		[CW_OFFHEAP_SEGMENT] = "memory-segment",
		[CW_OFFHEAP_LONG_FIELD] = "long-field",
		[CW_OFFHEAP_VM] = "vm",
		[CW_OFFHEAP_LIBRARY] = "library",
		[CW_OFFHEAP_THREAD] = "thread",
		[CW_OFFHEAP_OTHER_MEMORY] = "other-memory",
		[CW_OFFHEAP_UNOWNED] = "unowned",
	};
	return names[kind];
}

struct tags {
	struct cw_search *search;
	uint32_t unsafe; /* the claim of what Unsafe gave out and no object has */
};

/*
 * Where the VM tags its blocks, the tag tells better than any pointer. It keeps those of Unsafe on a list, which must
 * not pass for their owner, nor lead from one of them to the next.
 */
static void claim_by_tag(void *context, const struct cw_extent *extent)
{
	struct tags *tags = context;
	struct cw_search *search = tags->search;
	struct cw_owned_block *block =
		extent->kind == CW_PLACE_ALLOCATION ? cw_block_holding(search->index, extent->low) : NULL;
	if (!block || cw_is_claimed(block) || !cw_points_at_start(block, extent->low))
		return;

	if (extent->use == CW_MEMORY_DIRECT_BUFFERS)
		cw_take_block(search, tags->unsafe, block, 0);
	else
		cw_offer_start(search, search->vm, block, 0, true);
}

static bool add_java(struct cw_search *search, struct cw_error *error)
{
	struct cw_runtime *runtime = search->runtime;
	struct cw_offheap *offheap = search->offheap;
	if (runtime->vm_is_lost)
		offheap->java_problem = runtime->no_vm_reason.bytes;
	if (!cw_model_has_java(runtime->model))
		return true;

	struct cw_error why = {0};
	search->vm = cw_add_claim(search, (struct cw_claim){CW_OFFHEAP_VM, .held_by = cw_runtime_names(runtime).title});
	search->namer = cw_namer_create(runtime->model, search->job, &why);
	if (search->namer && cw_claim_for_java(search, &why))
		offheap->wholeness = &cw_namer_paths(search->namer)->wholeness;
	else
		offheap->java_problem = cw_arena_copy(&offheap->arena, why.message);

	struct tags tags = {search, cw_add_claim(search, (struct cw_claim){CW_OFFHEAP_UNOWNED,
									   .what = "from Unsafe.allocateMemory"})};
	if (search->index->count && tags.unsafe)
		cw_runtime_allocations(runtime, &(struct cw_extent_visitor){claim_by_tag, &tags}, search->job);
	return cw_job_goes_on(search->job, error);
}

static bool find_owners(struct cw_search *search, struct cw_error *error)
{
	struct cw_runtime *runtime = search->runtime;
	CW_PUSH(&search->ownership->claims, (struct cw_claim){CW_OFFHEAP_KIND_COUNT});
	if (!cw_block_index_build(search->index, search->offheap->malloc, runtime->workers, search->job, error) ||
	    !add_java(search, error))
		return false;

	cw_claim_from_roots(search);
	if (!cw_job_goes_on(search->job, error))
		return false;

	if (!search->lacks_memory)
		cw_form_groups(search);
	return !search->lacks_memory || cw_error_no_memory(error, "the owners of native memory");
}

static void destroy(void *result)
{
	struct cw_offheap *offheap = result;
	cw_block_index_deinit(&offheap->ownership->index);
	CW_VECTOR_DEINIT(&offheap->ownership->claims);
	CW_VECTOR_DEINIT(&offheap->groups);
	cw_damage_deinit(&offheap->damage);
	cw_arena_deinit(&offheap->arena);
	free(offheap);
}

static void *build(void *owner, struct cw_job *job, struct cw_error *error)
{
	const struct cw_malloc *malloc = cw_malloc(owner, job, error);
	if (!malloc)
		return NULL;

	struct cw_offheap *offheap = cw_alloc(1, sizeof *offheap);
	offheap->malloc = malloc;
	offheap->ownership = cw_arena_alloc(&offheap->arena, 1, sizeof *offheap->ownership);
	struct cw_search search = {owner, offheap, offheap->ownership, &offheap->ownership->index, .job = job};
	bool is_done = find_owners(&search, error);

	cw_namer_destroy(search.namer);
	CW_VECTOR_DEINIT(&search.queue);
	CW_VECTOR_DEINIT(&search.urgent);
	CW_VECTOR_DEINIT(&search.doubtful);
	CW_VECTOR_DEINIT(&search.buffers);
	if (is_done)
		return offheap;
	destroy(offheap);
	return NULL;
}

const struct cw_offheap *cw_offheap(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build, destroy};
	return cw_store_get(runtime->store, &recipe, job, error);
}

const struct cw_offheap_group *cw_group_of_block(const struct cw_offheap *offheap, uint64_t addr)
{
	const struct cw_owned_block *block = cw_block_holding(&offheap->ownership->index, addr);
	uint32_t group = block ? offheap->ownership->claims.items[block->claim].group : 0;
	return group ? &offheap->groups.items[group - 1] : NULL;
}

bool cw_find_block_path(const struct cw_offheap *offheap, uint64_t addr, struct cw_block_path *path)
{
	const struct cw_block_index *index = &offheap->ownership->index;
	const struct cw_owned_block *block = cw_block_holding(index, addr);
	path->group = cw_group_of_block(offheap, addr);
	if (!path->group)
		return false;

	/* A block was claimed only after the one that points to it, so this cannot loop. */
	const struct cw_claim *claim = &offheap->ownership->claims.items[block->claim];
	for (uint32_t number = block->claim; block && block->claim == number && path->steps.count < index->count;) {
		if (!CW_TRY_PUSH(&path->steps,
				 (struct cw_block_step){block->addr, cw_owned_size(index, block), block->slot}))
			return false;
		block = cw_block_holding(index, block->slot);
	}

	path->object = claim->object;
	path->field = claim->field;
	path->thread = claim->kind == CW_OFFHEAP_THREAD ? claim->held_by : NULL;
	return true;
}

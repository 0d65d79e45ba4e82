/*
 * Netty takes memory in large chunks, and hands out pieces of them as ByteBufs (PoolChunk.java and PooledByteBuf.java
 * in io/netty/buffer). A ByteBuf that is dropped without release() never gives its piece back.
 */
#include "analyses/limits/gauges.h"
#include "analyses/offheap/claims.h"
#include "base/scope.h"
#include "model/inspector.h"

struct pool {
	struct cw_search *search;
	struct cw_inspector inspector;
	struct cw_table buffer_claims, chunk_claims; /* the numbers of claims, by object */
	uint64_t chunk_bytes, handed_out;	     /* the second less what has been accounted for */
};

static uint32_t claim_in(const struct cw_table *claims, uint64_t object)
{
	return (uintptr_t)cw_table_get(claims, object);
}

static bool has_failed(struct pool *pool)
{
	bool is_failure = cw_damage_note(&pool->search->offheap->damage, "Netty's pool", &pool->inspector.fault);
	pool->inspector.fault = (struct cw_fault){0};
	return is_failure;
}

static void add_chunk(struct pool *pool, uint64_t chunk)
{
	/* Where the memory was aligned, `memory` is a slice of `base`. */
	struct cw_inspector *inspector = &pool->inspector;
	uint32_t number = claim_in(&pool->buffer_claims, cw_inspect_or(inspector, chunk, "base", 0));
	number = number ? number : claim_in(&pool->buffer_claims, cw_inspect(inspector, chunk, "memory"));
	uint64_t free_bytes = cw_inspect(inspector, chunk, "freeBytes");
	if (has_failed(pool) || !number)
		return;

	struct cw_claim *claim = cw_claim_at(pool->search, number);
	claim->kind = CW_OFFHEAP_NETTY_CHUNK;
	claim->what = "the pool's reserve";
	pool->chunk_bytes += claim->bytes;
	pool->handed_out += claim->bytes - CW_MIN(free_bytes, claim->bytes);
	cw_table_put(&pool->chunk_claims, chunk, (void *)(uintptr_t)number);
}

/* Returns how much of it the chunk had left to give. */
static uint64_t take_from(struct cw_claim *chunk, uint64_t bytes)
{
	bytes = CW_MIN(bytes, chunk->bytes);
	chunk->bytes -= bytes;
	return bytes;
}

/* One that was released has no chunk. */
static void add_buffer(struct pool *pool, uint64_t buffer)
{
	uint32_t chunk = claim_in(&pool->chunk_claims, cw_inspect(&pool->inspector, buffer, "chunk"));
	uint64_t size = (uint32_t)cw_inspect(&pool->inspector, buffer, "maxLength");
	if (has_failed(pool) || !chunk)
		return;

	size = take_from(cw_claim_at(pool->search, chunk), size);
	pool->handed_out -= CW_MIN(size, pool->handed_out);
	cw_add_claim(pool->search,
		     (struct cw_claim){CW_OFFHEAP_NETTY_BUFFER, .object = buffer, .bytes = size, .what = "ByteBuf"});
}

/* A piece in a thread's cache is free, though its chunk does not know. Old releases do not record its size. */
static void add_cache_entry(struct pool *pool, uint64_t entry)
{
	enum { LARGEST_CACHED = 32 << 10 };
	uint32_t chunk = claim_in(&pool->chunk_claims, cw_inspect(&pool->inspector, entry, "chunk"));
	uint64_t size = cw_inspect_or(&pool->inspector, entry, "normCapacity", LARGEST_CACHED);
	if (!has_failed(pool) && chunk)
		pool->handed_out -= CW_MIN(size, pool->handed_out);
}

/* Pages that are shared among small buffers count as handed out when any part is, so a little proves nothing. */
static void add_unreleased(struct pool *pool)
{
	enum { LEAST_TELLING = 4 << 20 };
	if (pool->handed_out < LEAST_TELLING || pool->handed_out < pool->chunk_bytes / 4)
		return;

	uint64_t left = pool->handed_out;
	for (size_t i = 0, count = pool->search->ownership->claims.count; i < count && left; i++) {
		struct cw_claim *chunk = cw_claim_at(pool->search, i);
		uint64_t bytes = chunk->kind == CW_OFFHEAP_NETTY_CHUNK ? take_from(chunk, left) : 0;
		left -= bytes;
		if (bytes)
			cw_add_claim(pool->search,
				     (struct cw_claim){CW_OFFHEAP_NETTY_UNRELEASED, .object = chunk->object,
						       .bytes = bytes, .what = "handed out to ByteBufs that are gone"});
	}
}

/* Netty counts the memory that it wraps in buffers with no cleaner. */
static void compare_with_counter(struct cw_search *search, const struct cw_direct_buffers *buffers)
{
	uint64_t counter = cw_read_gauges(search->runtime).netty.used, owned = 0;
	CW_EACH (claim, &search->ownership->claims) {
		const struct cw_direct_buffer *buffer = cw_direct_buffer_at(buffers, claim->object);
		if (claim->kind == CW_OFFHEAP_DIRECT_BUFFER && buffer && buffer->kind == CW_BUFFER_WRAPPED)
			owned += claim->bytes;
	}
	search->offheap->netty_counter = counter;
	search->offheap->netty_unowned = counter - CW_MIN(owned, counter);
}

void cw_claim_for_netty(struct cw_search *search, const struct cw_suspects *suspects,
			const struct cw_direct_buffers *buffers)
{
	compare_with_counter(search, buffers);
	if (!suspects->by_role[CW_IS_NETTY_CHUNK].count)
		return;

	struct pool pool = {search, cw_inspector_for(search->runtime->model)};
	for (size_t i = 1; i < search->ownership->claims.count; i++)
		if (cw_claim_at(search, i)->kind == CW_OFFHEAP_DIRECT_BUFFER)
			cw_table_put(&pool.buffer_claims, cw_claim_at(search, i)->object, (void *)i);

	CW_EACH (chunk, &suspects->by_role[CW_IS_NETTY_CHUNK])
		if (!cw_job_cancelled(search->job) && cw_is_alive(search, *chunk))
			add_chunk(&pool, *chunk);
	CW_EACH (buffer, &suspects->by_role[CW_IS_NETTY_BUFFER])
		if (!cw_job_cancelled(search->job) && cw_is_alive(search, *buffer))
			add_buffer(&pool, *buffer);
	CW_EACH (entry, &suspects->by_role[CW_IS_NETTY_CACHE_ENTRY])
		if (!cw_job_cancelled(search->job) && cw_is_alive(search, *entry))
			add_cache_entry(&pool, *entry);
	add_unreleased(&pool);

	cw_table_deinit(&pool.buffer_claims);
	cw_table_deinit(&pool.chunk_claims);
}

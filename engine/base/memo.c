#include "base/memo.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { BUCKET_BITS = 14, MOST_ENTRIES = 6 << BUCKET_BITS };

struct entry {
	const struct entry *next;
	const void *answer;
	uint64_t hash;
	size_t key_words;
	uint64_t key[];
};

struct cw_memo {
	_Atomic(const struct entry *) buckets[1 << BUCKET_BITS];
	pthread_mutex_t lock;
	size_t count;
	struct cw_arena arena;
};

struct cw_memo *cw_memo_create(void)
{
	struct cw_memo *memo = cw_alloc(1, sizeof *memo);
	pthread_mutex_init(&memo->lock, NULL);
	return memo;
}

void cw_memo_destroy(void *memo)
{
	struct cw_memo *own = memo;
	pthread_mutex_destroy(&own->lock);
	cw_arena_deinit(&own->arena);
	free(own);
}

static uint64_t hash_of(const uint64_t *key, size_t key_words)
{
	uint64_t hash = 0;
	for (size_t i = 0; i < key_words; i++)
		hash = hash * 33 + key[i];
	return hash * UINT64_C(0x9e3779b97f4a7c15);
}

const void *cw_memo_get(const struct cw_memo *memo, const uint64_t *key, size_t key_words)
{
	uint64_t hash = hash_of(key, key_words);
	const struct entry *entry = memo->buckets[hash >> (64 - BUCKET_BITS)];

	for (; entry; entry = entry->next) {
		if (entry->hash != hash || entry->key_words != key_words)
			continue;

		uint64_t difference = 0;
		for (size_t i = 0; i < key_words; i++)
			difference |= entry->key[i] ^ key[i];
		if (!difference)
			return entry->answer;
	}
	return NULL;
}

/* Two threads may both add the same one, which is harmless. */
void cw_memo_put(struct cw_memo *memo, const uint64_t *key, size_t key_words, const void *original, size_t size,
		 cw_memo_copier *copy)
{
	pthread_mutex_lock(&memo->lock);
	if (memo->count < MOST_ENTRIES) {
		struct entry *entry = cw_arena_alloc(&memo->arena, 1, sizeof *entry + key_words * sizeof *key);
		entry->answer = copy ? copy(original, &memo->arena) : cw_arena_clone(&memo->arena, original, 1, size);
		entry->hash = hash_of(key, key_words);
		entry->key_words = key_words;
		memcpy(entry->key, key, key_words * sizeof *key);

		_Atomic(const struct entry *) *bucket = &memo->buckets[entry->hash >> (64 - BUCKET_BITS)];
		entry->next = *bucket;
		*bucket = entry;
		memo->count++;
	}
	pthread_mutex_unlock(&memo->lock);
}

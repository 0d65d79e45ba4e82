/*
 * crowd COUNT: four threads leave that many used blocks of 16 to 256 bytes, with free ones between them, and abort.
 * Most hang in the chains of one hash table, in no order, and a fifth have leaked.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4, BUCKETS = 1 << 20 };

struct entry {
	struct entry *next;
};

static struct entry **table;
static long count;

static void *fill(void *seed)
{
	unsigned state = (uintptr_t)seed;
	void **spares = calloc(count / THREADS / 10 + 1, sizeof *spares);
	for (long i = 0; i < count / THREADS; i++) {
		size_t size = 16 + rand_r(&state) % 241;
		struct entry *entry = memset(malloc(size), 'a' + i % 26, size);
		if (i % 5)
			entry->next = __atomic_exchange_n(&table[rand_r(&state) % BUCKETS], entry, __ATOMIC_ACQ_REL);
		if (i % 10 == 0)
			spares[i / 10] = malloc(size);
		__asm__ volatile("" : : "r"(entry) : "memory");
	}
	for (long i = 0; i <= count / THREADS / 10; i++)
		free(spares[i]);
	free(spares);
	return NULL;
}

int main(int argument_count, char **arguments)
{
	if (argument_count < 2)
		return 2;
	count = atol(arguments[1]);
	table = calloc(BUCKETS, sizeof *table);

	pthread_t threads[THREADS];
	for (uintptr_t i = 1; i < THREADS; i++)
		pthread_create(&threads[i], NULL, fill, (void *)i);
	fill(NULL);
	for (int i = 1; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	abort();
}

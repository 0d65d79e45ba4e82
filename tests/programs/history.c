/*
 * history SEED STEPS [QUIRK]: several threads allocate, resize and free blocks at random, each other's too. Then it
 * writes what glibc counts to ./totals and the blocks that it holds to ./held, and aborts with its threads alive.
 *
 * A quirk is one of: pieces (sbrk fails), foreign (someone else calls sbrk), heaps (an arena outgrows its first heap),
 * scattered (every arena has had a peak), perturbed (malloc fills what it gives and takes); or overrun, stale, twice
 * and unlinked, each of which spoils a block and writes its address to ./spoiled.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): the C library asks for this name */
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 4, SLOTS = 20000, BALLAST = 750 };

static void *slots[SLOTS], *volatile ballast[BALLAST];
static unsigned seed, steps;
static const char *quirk = "";
static pthread_barrier_t finished;

static size_t random_size(unsigned *state)
{
	unsigned kind = rand_r(state) % 1000;
	size_t most = kind < 600 ? 128 : kind < 900 ? 1024 : kind < 998 ? 8192 : 600000;
	return 1 + rand_r(state) % most;
}

static void take_steps(unsigned state, unsigned count)
{
	for (unsigned step = 0; step < count; step++) {
		void **slot = &slots[rand_r(&state) % SLOTS];
		void *block = __atomic_exchange_n(slot, NULL, __ATOMIC_ACQ_REL);
		size_t size = random_size(&state);
		unsigned action = rand_r(&state) % 10;

		if (action == 0) {
			block = realloc(block, size);
		} else {
			free(block);
			block = action < 4    ? NULL
				: action == 4 ? memalign(32 << rand_r(&state) % 10, size)
					      : malloc(size);
		}
		if (block)
			memset(block, 'a' + step % 26, size < 256 ? size : 256);
		free(__atomic_exchange_n(slot, block, __ATOMIC_ACQ_REL));
	}
}

static void *run_thread(void *number)
{
	/* Their pages are never touched, so that the core stays small. */
	for (unsigned i = 0; !number && strcmp(quirk, "heaps") == 0 && i < BALLAST; i++)
		ballast[i] = malloc(100000);

	if (strcmp(quirk, "scattered") == 0) {
		void *volatile peak[BALLAST];
		for (unsigned i = 0; i < BALLAST; i++)
			peak[i] = malloc(100000);
		for (unsigned i = 0; i < BALLAST - 1; i++)
			free(peak[i]);
	}

	take_steps(seed * 100 + (uintptr_t)number, steps);
	pthread_barrier_wait(&finished);
	while (pause())
		continue;
	return NULL;
}

/* stdio would allocate. */
static void write_line(int file, const char *format, size_t first, size_t second)
{
	char line[64];
	if (write(file, line, snprintf(line, sizeof line, format, first, second)) < 0)
		_exit(1);
}

static int create(const char *name)
{
	return open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644);
}

static void spoil(void)
{
	size_t size = strcmp(quirk, "stale") == 0 || strcmp(quirk, "twice") == 0 ? 1000 : 20000;
	char *volatile first, *volatile second, *volatile third;
	do {
		first = malloc(size), second = malloc(size), third = malloc(size);
	} while (second != first + malloc_usable_size(first) + sizeof(size_t) ||
		 third != second + malloc_usable_size(second) + sizeof(size_t));
	write_line(create("spoiled"), "0x%zx 0x%zx\n", (size_t)second, (size_t)first);

	if (strcmp(quirk, "overrun") == 0) {
		memset(first, 'A', malloc_usable_size(first) + sizeof(size_t));
		return;
	}

	free(second);
	if (strcmp(quirk, "twice") == 0) {
		memset(second + sizeof(size_t), 0, sizeof(size_t));
		free(second);
	} else {
		memset(second, 'A', sizeof(size_t));
	}
}

/* mallinfo2 came with 2.33. The older one has the same members, as ints. */
struct totals {
	size_t arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;
};

static void write_truth(struct totals (*count_totals)(void))
{
	struct mallinfo old = mallinfo();
	struct totals totals = {.hblkhd = old.hblkhd, .uordblks = old.uordblks, .fordblks = old.fordblks};
	if (count_totals)
		totals = count_totals();
	write_line(create("totals"), "%zu %zu\n", totals.uordblks + totals.hblkhd, totals.fordblks);

	int held = create("held");
	for (unsigned i = 0; i < SLOTS; i++)
		if (slots[i])
			write_line(held, "0x%zx\n", (size_t)slots[i], 0);
}

int main(int count, char **arguments)
{
	seed = atoi(arguments[1]);
	steps = atoi(arguments[2]);
	quirk = count > 3 ? arguments[3] : "";
	void *count_totals = dlsym(RTLD_DEFAULT, "mallinfo2");
	mallopt(M_MMAP_THRESHOLD, 256 << 10);
	if (strcmp(quirk, "perturbed") == 0)
		mallopt(M_PERTURB, 77);

	take_steps(seed, steps / 100);
	char *end = sbrk(0);
	if (strcmp(quirk, "pieces") == 0)
		(void)mmap(end + 8192, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	if (strcmp(quirk, "foreign") == 0)
		memset(sbrk(10000), 'f', 10000);

	pthread_barrier_init(&finished, NULL, THREADS + 1);
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 << 10);
	for (uintptr_t i = 0; i < THREADS; i++)
		pthread_create(&(pthread_t){0}, &small, run_thread, (void *)i);
	take_steps(seed + 1, steps);
	pthread_barrier_wait(&finished);

	write_truth(count_totals);
	if (strstr("overrun stale twice unlinked", quirk) && *quirk)
		spoil();
	abort();
}

/* Makes mappings of known sizes, some of which the kernel joins, and aborts. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static void *volatile kept;

static void *wait_for_ever(void *unused)
{
	pause();
	return unused;
}

static void *map(size_t size, int protection)
{
	return mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(void)
{
	kept = map((size_t)48 * MIB, PROT_NONE);

	/* Each of these three lands just below the one before. */
	kept = memset(map((size_t)16 * MIB, PROT_READ | PROT_WRITE), 1, (size_t)3 * MIB);
	kept = memset(malloc((size_t)6 * MIB), 1, (size_t)6 * MIB);

	pthread_t thread;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, (size_t)4 * MIB);
	pthread_create(&thread, &attributes, wait_for_ever, NULL);
	abort();
}

/* A native program with known globals, built as C and as C++. It crashes three calls deep, or as its argument says. */
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum colour { RED, GREEN = 5, BLUE = -1 };
typedef struct node {
	struct node *next;
	const char *name;
	unsigned low : 3;
	int middle : 9;
	enum colour colour;
	union {
		uint32_t whole;
		uint8_t parts[4];
	};
	double grid[2][3];
} node_t;

static node_t last = {0, "last", 1, 2, BLUE};
node_t first = {&last, "first", 5, -7, GREEN, {0x01020304}, {{0, 0, 0}, {0, 0, 2.5}}};

#ifdef __cplusplus
namespace shop
{
struct Named {
	const char *name = "base";
};
struct Priced {
	long cents = 1999;
};
class Item : public Named, public Priced
{
      public:
	static int made;
	bool is_sold = true;
};
int Item::made = 3;
Item item;
} // namespace shop
#endif

static void inner(volatile int *nowhere)
{
	*nowhere = 1;
}

static void outer(void)
{
	inner((volatile int *)0xbad);
}

static volatile int steps;

static inline __attribute__((always_inline)) void store(volatile int *nowhere)
{
	steps++;
	*nowhere = 1;
	steps++;
}

static inline __attribute__((always_inline)) void store_each(volatile int *nowhere, int count)
{
	for (int i = 0; i < count; i++) {
		volatile int *next = nowhere + i;
		store(next);
	}
}

static __attribute__((noinline)) void apart(volatile int *nowhere)
{
	store_each(nowhere, steps + 2);
}

static inline __attribute__((always_inline)) void lead(volatile int *nowhere)
{
	apart(nowhere);
	steps++;
}

/* Bytes that are no instruction, in no library. */
static void run_generated_code(void)
{
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	((void (*)(void))memset(page, 0xff, 4096))();
}

int main(int count, char **arguments)
{
	const char *how = arguments[count - 1];
	void *volatile nowhere = (void *)0xbad;
	if (strcmp(how, "inlined") == 0)
		lead((volatile int *)nowhere);
	else if (strcmp(how, "vdso") == 0)
		clock_gettime(CLOCK_MONOTONIC_COARSE, (struct timespec *)nowhere);
	else if (strcmp(how, "limit") == 0)
		raise(SIGXCPU);
	else if (strcmp(how, "stray") == 0)
		run_generated_code();
	outer();
	return 0;
}

/* Crashes with variables of every kind in scope, as C and as C++. */
#include <stdbool.h>
#include <stdio.h>

#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

enum mood { CALM, CROSS, SULKY = -3 };

struct pair {
	long first, second;
};

struct record {
	int low : 3;
	unsigned high : 9;
	const char *title;
	char code[8];
	struct pair pair;
};

int *volatile nowhere = (int *)0xbad;
volatile long sink;
volatile int seed = 7;

APART void use(long value)
{
	/* So that no compiler keeps a value across this call in a register that a callee may overwrite. */
#ifdef __x86_64__
	__asm__ volatile("" ::: "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "memory");
#endif
	sink = value;
}

INLINED void store(int *place, int what)
{
	int doubled = what * 2;

	*place = doubled;
	sink = doubled;
}

APART double innermost(double ratio, float share, struct pair pair, const char *text)
{
	double product = ratio * share;

	store(nowhere, (int)pair.first);
	use(pair.second + text[0]);
	return product + ratio;
}

/* It overwrites its arguments, so only its caller knows them. */
APART int forgetful(int count, long size)
{
	struct pair pair = {seed + 4, seed * 1000L};

	use(count + size);
	innermost(seed / 2.0, 0.25F, pair, "the text");
	sink = 0;
	return 1;
}

/* Reached by a tail call: what the frame above passed is not what this was given. */
APART int jumped_to(int number)
{
	use(number);
	forgetful(41, 4200);
	sink = 0;
	return 2;
}

APART int jumps(int number)
{
	return jumped_to(number + 1000);
}

/* Likewise, but by a tail call from itself, through another. */
APART int pong(int turns);
APART int ping(int turns)
{
	if (turns > 1)
		return pong(turns - 1);
	jumps(5);
	sink = 0;
	return 3;
}

APART int pong(int turns)
{
	sink = turns;
	return ping(turns - 1);
}

/* The last two are pushed, which moves the stack pointer of the caller. */
APART void crowded(long a, long b, long c, long d, long e, long f, long g, long h)
{
	ping(5);
	use(a + b + c + d + e + f + g + h);
}

APART long blocks(enum mood mood, bool is_set, char letter, struct record *record)
{
	static int calls = 99;
	const int limit = -12;
	long total = seed * 3L;
	int shadow = seed + 1;
	char name[12];

	snprintf(name, sizeof name, "name %d", seed);
	calls += seed;
	for (int turn = 0; turn < seed; turn++) {
		int shadow = turn + 100;

		if (turn == seed - 2)
			crowded(sink, sink, sink, sink, sink, sink, sink, sink);
		total += shadow + limit;
		use(total);
	}
	{
		int elsewhere = seed;
		use(elsewhere);
	}

	long later = total + shadow + mood + is_set + letter + record->low;
	use(later + name[0] + calls);
	return later;
}

int main(void)
{
	struct record record = {-2, 300, "a title", "code", {1, 2}};
	long double wide = seed + 0.5L;
	int numbers[3] = {seed, -seed, 3};

	use((long)&wide + (long)numbers);
#ifdef __cplusplus
	auto lambda = [&](int inside) APART {
		blocks(SULKY, true, 'x', &record);
		use(inside);
	};
	lambda(seed + 10);
#else
	blocks(SULKY, true, 'x', &record);
#endif
	sink = 0;
	return 0;
}

// Dies in the way that its argument names. Each way is a function of that name, so that a test knows where.
#include <assert.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <exception>
#include <stdexcept>

#define WAY(name) extern "C" __attribute__((noinline)) void name(void)

struct item {
	char name[24];
	int cents;
};

static item *volatile nothing;
static void (*volatile callback)(void);
static volatile int result, zero, minus_one = -1, lowest = INT_MIN;
static volatile size_t too_many = 64;

static char *map_pages(int count)
{
	return (char *)mmap(NULL, count * getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void limit_stack(void)
{
	rlimit limit = {256 << 10, 256 << 10};
	setrlimit(RLIMIT_STACK, &limit);
}

WAY(null_read)
{
	result = nothing->cents;
}
WAY(null_write)
{
	nothing->cents = 1;
}
WAY(null_string)
{
	result = strlen((const char *)nothing);
}
WAY(null_call)
{
	callback();
}
WAY(read_only)
{
	*(volatile char *)"constant" = 1;
}
WAY(divide)
{
	result = lowest / zero;
}
WAY(divide_lowest)
{
	result = lowest / minus_one;
}
WAY(trap)
{
	__builtin_trap();
}
WAY(failed_assert)
{
	assert(zero > 0);
}
WAY(plain_abort)
{
	abort();
}
WAY(raised)
{
	raise(SIGSEGV);
}
WAY(too_large)
{
	result = *new char[(size_t)LONG_MAX - too_many];
}
WAY(thrown)
{
	throw std::invalid_argument("no such colour");
}
WAY(thrown_number)
{
	throw 42;
}
WAY(thrown_again)
{
	std::rethrow_exception(std::make_exception_ptr(std::runtime_error("from a future")));
}
WAY(terminated)
{
	std::terminate();
}

WAY(text_pointer)
{
	memcpy((void *)&nothing, "overflow", sizeof nothing);
	result = nothing->name[0];
}

WAY(data_call)
{
	callback = (void (*)(void))map_pages(1);
	memset((void *)callback, 1, 16);
	callback();
}

WAY(unmapped)
{
	volatile char *pages = map_pages(3);
	munmap((void *)pages, 3 * getpagesize());
	result = pages[getpagesize() + 2000];
}

WAY(overrun)
{
	volatile char *pages = map_pages(2);
	munmap((void *)(pages + getpagesize()), getpagesize());
	for (int i = 0;; i++)
		pages[i] = 1;
}

WAY(smashed)
{
	char buffer[16];
	memset(buffer, 'A', too_many);
}

WAY(freed_twice)
{
	void *volatile block = malloc(40);
	free(block);
	free(block);
}

WAY(heap_overrun)
{
	char *volatile first = (char *)malloc(24), *volatile second = (char *)malloc(2000);
	memset(first, 'x', too_many);
	free(second);
}

WAY(shrunk)
{
	int file = open("records", O_RDWR | O_CREAT, 0600);
	ftruncate(file, 1 << 20);
	const char *records = (const char *)mmap(NULL, 1 << 16, PROT_READ, MAP_SHARED, file, 1 << 16);
	ftruncate(file, 100);
	result = records[0x2008];
}

WAY(parse_value);
WAY(parse_list)
{
	parse_value();
}
WAY(parse_value)
{
	parse_list();
}

WAY(recursion)
{
	limit_stack();
	parse_value();
}

WAY(huge_frame)
{
	volatile char table[64 << 20];
	table[0] = 1;
}

static void report(int, siginfo_t *, void *)
{
	abort();
}

WAY(handled)
{
	struct sigaction action = {};
	action.sa_sigaction = report;
	action.sa_flags = SA_SIGINFO;
	sigaction(SIGSEGV, &action, NULL);
	null_write();
}

WAY(handled_plainly)
{
	signal(SIGSEGV, [](int) { abort(); });
	null_write();
}

WAY(killed)
{
	if (!fork())
		_exit(kill(getppid(), SIGSEGV));
	pause();
}

#define ROW(name)                                                                                                      \
	{                                                                                                              \
#name, name                                                                                            \
	}
static const struct {
	const char *name;
	void (*die)(void);
} ways[] = {ROW(null_read),	ROW(null_write),    ROW(null_string),	ROW(null_call),
	    ROW(read_only),	ROW(divide),	    ROW(divide_lowest), ROW(trap),
	    ROW(failed_assert), ROW(plain_abort),   ROW(raised),	ROW(too_large),
	    ROW(thrown),	ROW(thrown_number), ROW(thrown_again),	ROW(terminated),
	    ROW(text_pointer),	ROW(data_call),	    ROW(unmapped),	ROW(overrun),
	    ROW(smashed),	ROW(freed_twice),   ROW(shrunk),	ROW(heap_overrun),
	    ROW(recursion),	ROW(huge_frame),    ROW(handled),	ROW(handled_plainly),
	    ROW(killed)};

int main(int count, char **arguments)
{
	for (const auto &way : ways)
		if (count == 2 && strcmp(way.name, arguments[1]) == 0)
			way.die();
	return 2;
}

/*
 * restless: keeps starting and ending threads, while a child sends it queued signals as fast as it can. It prints
 * "ready" and the addresses of its odd mappings, and once a file named "stop" appears, whether every signal came.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): the C library asks for this name */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MEBIBYTE = 1 << 20, SIGNALS_UNDER_WAY = 16 };

static struct counts {
	atomic_long sent, received;
	atomic_bool is_over;
} * counts;

static void receive(int number)
{
	(void)number;
	counts->received++;
}

static void send_signals(pid_t target)
{
	while (!counts->is_over && getppid() == target) {
		if (counts->sent - counts->received < SIGNALS_UNDER_WAY &&
		    sigqueue(target, SIGRTMIN, (union sigval){0}) == 0)
			counts->sent++;
		else
			usleep(20);
	}
	_exit(0);
}

/* Each thread starts the next and ends, so that a list of them is out of date at once. */
static void *hand_on(void *argument)
{
	pthread_t next;
	pthread_detach(pthread_self());
	while (!counts->is_over && pthread_create(&next, NULL, hand_on, argument) != 0)
		usleep(100);
	return NULL;
}

static char *map(const char *name, size_t size, int flags, int descriptor)
{
	char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, descriptor, 0);
	printf("%s %p\n", name, (void *)start);
	return start;
}

static int create(int descriptor, size_t size, const char *text)
{
	if (ftruncate(descriptor, (off_t)size) != 0 || pwrite(descriptor, text, strlen(text), MEBIBYTE) < 0)
		_exit(2);
	return descriptor;
}

static void make_odd_mappings(void)
{
	char *sparse = map("sparse", 1024UL * MEBIBYTE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	madvise(sparse, 1024UL * MEBIBYTE, MADV_NOHUGEPAGE);
	memcpy(sparse + 512UL * MEBIBYTE, "amid the void", sizeof "amid the void");
	for (size_t at = 0; at < MEBIBYTE; at += 4096)
		(void)*(volatile char *)(sparse + at);

	char *locked = map("locked", MEBIBYTE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	memcpy(locked, "behind a lock", sizeof "behind a lock");
	mprotect(locked, MEBIBYTE, PROT_NONE);

	char *secret = map("secret", MEBIBYTE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	memset(secret, 's', MEBIBYTE);
	madvise(secret, MEBIBYTE, MADV_DONTDUMP);

	/* None of these is touched through its mapping. */
	int shared = create(memfd_create("shared", 0), 256UL * MEBIBYTE, "by another way");
	map("shared", 256UL * MEBIBYTE, MAP_SHARED, shared);
	map("view", 256UL * MEBIBYTE, MAP_SHARED, shared);
	map("namesake", 256UL * MEBIBYTE, MAP_SHARED, create(memfd_create("shared", 0), 256UL * MEBIBYTE, "no view"));
	map("large", 300UL * MEBIBYTE, MAP_SHARED,
	    create(open("large", O_RDWR | O_CREAT, 0600), 300UL * MEBIBYTE, "data"));
	map("short", 4UL * MEBIBYTE, MAP_SHARED, create(open("short", O_RDWR | O_CREAT, 0600), 2UL * MEBIBYTE, "data"));
}

int main(void)
{
	/* Lets any process trace this one, where Yama would not. */
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = receive, .sa_flags = SA_RESTART}, NULL);

	pid_t self = getpid(), sender = fork();
	if (!sender)
		send_signals(self);

	pthread_t first;
	make_odd_mappings();
	pthread_create(&first, NULL, hand_on, NULL);
	puts("ready");
	fflush(stdout);

	while (access("stop", F_OK) != 0)
		usleep(10000);
	counts->is_over = 1;
	waitpid(sender, NULL, 0);
	for (int tries = 0; tries < 1000 && counts->received < counts->sent; tries++)
		usleep(1000);
	printf("lost %ld of %ld signals\n", counts->sent - counts->received, (long)counts->sent);
	return 0;
}

#include "dump/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/scope.h"
#include "dump/dump.h"

/* Plain ranges, so that the signal handler follows no pointer that another thread may be freeing. */
static struct watch {
	_Atomic(struct cw_mapping *) mapping;
	atomic_uintptr_t low, high;
} watches[4096];

/* A read past the end of a mapped file raises SIGBUS, and a process has one handler for that. */
static struct {
	pthread_mutex_t lock;
	size_t mapping_count;
	bool is_forbidden, is_installed;
	struct sigaction hosts_action;
	uintptr_t page_size;
} guard = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Lets the interrupted read finish on a blank page. The lower `present` then marks its answer as unsound. */
static bool blank_lost_pages(uintptr_t addr)
{
	uintptr_t page = addr & ~(guard.page_size - 1);

	for (struct watch *watch = watches; watch < watches + CW_COUNT(watches); watch++) {
		if (page < watch->low || page >= watch->high)
			continue;

		struct cw_mapping *mapping = watch->mapping;
		if (page - watch->low < mapping->present)
			mapping->present = page - watch->low;

		int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
		return mmap((void *)page, watch->high - page, PROT_READ, flags, -1, 0) != MAP_FAILED;
	}
	return false;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
	const struct sigaction *hosts = &guard.hosts_action;
	bool is_fault = info->si_code > 0; /* rather than sent by a process */

	if (is_fault && blank_lost_pages((uintptr_t)info->si_addr))
		return;

	if (hosts->sa_handler == SIG_IGN && !is_fault)
		return;
	if (hosts->sa_handler == SIG_DFL || hosts->sa_handler == SIG_IGN) {
		signal(SIGBUS, SIG_DFL);
		raise(SIGBUS);
	} else if (hosts->sa_flags & SA_SIGINFO) {
		hosts->sa_sigaction(number, info, context);
	} else {
		hosts->sa_handler(number);
	}
}

static void install_handler(void)
{
	guard.page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
	sigaction(SIGBUS, NULL, &guard.hosts_action);

	/* The host's handler is called from ours, so ours runs with its mask and on its stack. */
	struct sigaction ours = {
		.sa_sigaction = on_bus_error,
		.sa_mask = guard.hosts_action.sa_mask,
		.sa_flags = SA_SIGINFO | (guard.hosts_action.sa_flags & (SA_ONSTACK | SA_RESTART)),
	};
	guard.is_installed = sigaction(SIGBUS, &ours, NULL) == 0;
}

static void remove_handler(void)
{
	struct sigaction current;

	/* A handler that the host has set since then stays. It may pass signals to ours, which so counts as in place.
	 */
	sigaction(SIGBUS, NULL, &current);
	if (current.sa_sigaction == on_bus_error)
		sigaction(SIGBUS, &guard.hosts_action, NULL);
	else if (current.sa_handler != SIG_DFL && current.sa_handler != guard.hosts_action.sa_handler)
		return;
	guard.is_installed = false;
}

/* Called under the guard's lock. */
static void update_handler(void)
{
	bool is_wanted = guard.mapping_count && !guard.is_forbidden;

	if (is_wanted && !guard.is_installed)
		install_handler();
	else if (!is_wanted && guard.is_installed)
		remove_handler();
}

void cw_catch_bus_errors(bool is_allowed)
{
	pthread_mutex_lock(&guard.lock);
	guard.is_forbidden = !is_allowed;
	update_handler();
	pthread_mutex_unlock(&guard.lock);
}

/* A free watch is that of NULL. There may be none. */
static struct watch *watch_of(const struct cw_mapping *mapping)
{
	for (struct watch *watch = watches; watch < watches + CW_COUNT(watches); watch++)
		if (watch->mapping == mapping)
			return watch;
	return NULL;
}

static void start_watching(struct cw_mapping *mapping)
{
	pthread_mutex_lock(&guard.lock);

	struct watch *watch = watch_of(NULL);
	if (watch) {
		watch->mapping = mapping;
		watch->low = (uintptr_t)mapping->bytes;
		watch->high = (uintptr_t)mapping->bytes + mapping->size;
	}

	guard.mapping_count++;
	update_handler();
	pthread_mutex_unlock(&guard.lock);
}

static void stop_watching(const struct cw_mapping *mapping)
{
	pthread_mutex_lock(&guard.lock);

	struct watch *watch = watch_of(mapping);
	if (watch) {
		watch->high = 0;
		watch->mapping = NULL;
	}

	guard.mapping_count--;
	update_handler();
	pthread_mutex_unlock(&guard.lock);
}

struct cw_mapping *cw_mapping_create(int descriptor)
{
	struct stat status;

	if (fstat(descriptor, &status) != 0)
		return NULL;

	void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, descriptor, 0);
	if (bytes == MAP_FAILED)
		return NULL;

	int duplicate = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
	if (duplicate < 0) {
		munmap(bytes, status.st_size);
		return NULL;
	}

	struct cw_mapping *mapping = cw_alloc(1, sizeof *mapping);
	mapping->descriptor = duplicate;
	mapping->bytes = bytes;
	mapping->present = mapping->size = status.st_size;
	start_watching(mapping);
	return mapping;
}

struct cw_mapping *cw_mapping_open(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return NULL;
	/* A dump chooses these paths, and merely opening a device or a pipe can block or act. */
	if (!S_ISREG(status.st_mode) || !status.st_size) {
		errno = ENOEXEC;
		return NULL;
	}

	CW_SCOPED_DESCRIPTOR int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return descriptor < 0 ? NULL : cw_mapping_create(descriptor);
}

void cw_mapping_destroy(struct cw_mapping *mapping)
{
	if (!mapping)
		return;

	stop_watching(mapping);
	munmap((void *)mapping->bytes, mapping->size);
	close(mapping->descriptor);
	free(mapping);
}

void cw_mapping_release(struct cw_mapping **mapping)
{
	cw_mapping_destroy(*mapping);
}

void cw_mapping_refresh(struct cw_mapping *mapping)
{
	struct stat status;

	if (fstat(mapping->descriptor, &status) == 0 && (uint64_t)status.st_size < mapping->present)
		mapping->present = status.st_size;
}

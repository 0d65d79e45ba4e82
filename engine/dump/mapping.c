#include "dump/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

/* Plain ranges, so that the signal handler follows no pointer that another thread may be freeing. */
static struct watch {
	_Atomic(struct cw_mapping *) mapping;
	atomic_uintptr_t low, high;
} watches[4096];
static struct sigaction earlier_action;
static uintptr_t page_size;

/* Lets the interrupted read finish on a blank page. The lower `present` then marks its answer as unsound. */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
	uintptr_t page = (uintptr_t)info->si_addr & ~(page_size - 1);
	for (struct watch *watch = watches; watch < watches + CW_COUNT(watches); watch++) {
		if (page < watch->low || page >= watch->high)
			continue;
		struct cw_mapping *mapping = watch->mapping;
		if (page - watch->low < mapping->present)
			mapping->present = page - watch->low;
		if (mmap((void *)page, watch->high - page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
		    MAP_FAILED)
			return;
	}
	if (earlier_action.sa_flags & SA_SIGINFO) {
		earlier_action.sa_sigaction(number, info, context);
	} else {
		sigaction(SIGBUS, &earlier_action, NULL);
		raise(SIGBUS);
	}
}

static void catch_bus_errors(void)
{
	page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
	sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO}, &earlier_action);
}

static void start_watching(struct cw_mapping *mapping)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, catch_bus_errors);
	for (struct watch *watch = watches; watch < watches + CW_COUNT(watches); watch++) {
		struct cw_mapping *none = NULL;
		if (atomic_compare_exchange_strong(&watch->mapping, &none, mapping)) {
			watch->low = (uintptr_t)mapping->bytes;
			watch->high = (uintptr_t)mapping->bytes + mapping->size;
			return;
		}
	}
}

struct cw_mapping *cw_mapping_create(int descriptor)
{
	struct stat status;
	void *bytes = fstat(descriptor, &status) == 0 ? mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, descriptor, 0)
						      : MAP_FAILED;
	if (bytes == MAP_FAILED) {
		int cause = errno;
		close(descriptor);
		errno = cause;
		return NULL;
	}
	struct cw_mapping *mapping = cw_alloc(1, sizeof *mapping);
	mapping->descriptor = descriptor;
	mapping->bytes = bytes;
	mapping->present = mapping->size = status.st_size;
	start_watching(mapping);
	return mapping;
}

struct cw_mapping *cw_mapping_open(const char *path)
{
	/* A dump chooses these paths, and merely opening a device or a pipe can block or act. */
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
		return NULL;
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return descriptor < 0 ? NULL : cw_mapping_create(descriptor);
}

void cw_mapping_destroy(struct cw_mapping *mapping)
{
	if (!mapping)
		return;
	for (struct watch *watch = watches; watch < watches + CW_COUNT(watches); watch++) {
		if (watch->mapping == mapping) {
			watch->high = 0;
			watch->mapping = NULL;
			break;
		}
	}
	munmap((void *)mapping->bytes, mapping->size);
	close(mapping->descriptor);
	free(mapping);
}

void cw_mapping_refresh(struct cw_mapping *mapping)
{
	struct stat status;
	if (fstat(mapping->descriptor, &status) == 0 && (uint64_t)status.st_size < mapping->present)
		mapping->present = status.st_size;
}

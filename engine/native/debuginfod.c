#include "native/debuginfod.h"

#include <dlfcn.h>

#include "base/scope.h"
#include "native/modules.h"

/* The library pulls in a whole HTTP client, so it is loaded only when it is wanted. That client cannot be unloaded. */
static void *open_library(void)
{
	return dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
}

static void close_library(void **library)
{
	if (*library)
		dlclose(*library);
}

char *cw_download_debug_file(const char *build_id, struct cw_job *job)
{
	enum { ID_IS_IN_HEXADECIMAL = 0 };
	CW_SCOPED(close_library) void *library = open_library();

	if (!library)
		return NULL;

	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	int (*find)(void *, const char *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
	void (*end)(void *) = dlsym(library, "debuginfod_end");
	void *client = begin && find && end ? begin() : NULL;
	if (!client)
		return NULL;

	char *path = NULL;
	cw_job_stage(job, "downloading debug files", 0);
	int descriptor = find(client, build_id, ID_IS_IN_HEXADECIMAL, &path);
	if (descriptor >= 0)
		close(descriptor);
	end(client);
	return path;
}

bool cw_can_download_debug_files(struct cw_error *error)
{
	CW_SCOPED(close_library) void *library = open_library();

	if (!library)
		return cw_error_set(error, CW_FAILED, "--debuginfod needs elfutils' libdebuginfod: %s", dlerror());
	if (!*cw_or_empty(getenv("DEBUGINFOD_URLS")))
		return cw_error_set(error, CW_USAGE, "--debuginfod needs a server: set DEBUGINFOD_URLS");
	return true;
}

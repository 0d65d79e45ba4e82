/* The libraries that the ordinary program loads on first use are linked in, and found by name here. */
#include <capstone/capstone.h>
#include <dlfcn.h>
#include <string.h>

#include "analyses/crash/capstone.h"
#include "analyses/query/sqlite.h"
#include "wrap.h"

WRAP(dlopen);
WRAP(dlsym);
WRAP(dlclose);
WRAP(dlerror);

#define SYMBOL(name) {#name, (void *)&(name)},
#define SQLITE_SYMBOL(name) SYMBOL(sqlite3_##name)

static struct symbol {
	const char *name;
	void *addr;
} symbols[] = {
	/* clang-format off */
	CW_CAPSTONE_FUNCTIONS(SYMBOL)
	CW_SQLITE_FUNCTIONS(SQLITE_SYMBOL)
	SQLITE_SYMBOL(temp_directory)
#if SQLITE_VERSION_NUMBER >= 3038000
	SQLITE_SYMBOL(error_offset) SQLITE_SYMBOL(vtab_distinct) SQLITE_SYMBOL(vtab_rhs_value)
#endif
	/* clang-format on */
};

void *our_dlopen(const char *file, int flags)
{
	(void)flags;
	bool is_linked = file && (cw_starts_with(file, "libsqlite3.so") || cw_starts_with(file, "libcapstone.so"));
	return is_linked ? symbols : NULL;
}

void *our_dlsym(void *library, const char *name)
{
	(void)library;
	for (size_t i = 0; i < CW_COUNT(symbols); i++)
		if (strcmp(symbols[i].name, name) == 0)
			return symbols[i].addr;
	return NULL;
}

int our_dlclose(void *library)
{
	(void)library;
	return 0;
}

char *our_dlerror(void)
{
	return "the static corewalk cannot load libraries";
}

#include "analyses/query/sqlite.h"

#include <dlfcn.h>
#include <pthread.h>

#include "base/files.h"
#include "base/scope.h"

struct cw_sqlite cw_sqlite;
static char **spill_folder; /* sqlite3_temp_directory, which is one for the process */
static struct cw_error load_error;

static void *find(void *library, const char *name)
{
	void *symbol = dlsym(library, name);
	if (!symbol)
		cw_error_set(&load_error, CW_FAILED, "queries need SQLite 3.30 or later; this one lacks %s", name);
	return symbol;
}

static void load(void)
{
	void *library = dlopen("libsqlite3.so.0", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
	if (!library) {
		cw_error_set(&load_error, CW_FAILED, "queries need SQLite's library: %s", dlerror());
		return;
	}

#define FIND(name) cw_sqlite.name = find(library, "sqlite3_" #name);
	CW_SQLITE_FUNCTIONS(FIND)
	spill_folder = find(library, "sqlite3_temp_directory");
	cw_sqlite.error_offset = dlsym(library, "sqlite3_error_offset");
	cw_sqlite.vtab_distinct = dlsym(library, "sqlite3_vtab_distinct");
	cw_sqlite.vtab_rhs_value = dlsym(library, "sqlite3_vtab_rhs_value");
}

bool cw_sqlite_load(struct cw_error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load);
	return !load_error.status || cw_error_set(error, load_error.status, "%s", load_error.message);
}

/* A host program that has chosen a folder for SQLite keeps it. */
static bool has_spill_folder(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	CW_SCOPED_MEMORY char *folder = cw_folder_make(CW_FOLDER_CACHE, "", &(struct cw_error){0});
	if (!folder)
		return false;

	pthread_mutex_lock(&lock);
	if (!*spill_folder)
		*spill_folder = cw_sqlite.mprintf("%s", folder);
	pthread_mutex_unlock(&lock);
	return access(folder, W_OK) == 0;
}

sqlite3 *cw_sqlite_open(struct cw_error *error)
{
	if (!cw_sqlite_load(error))
		return NULL;
	bool can_spill = has_spill_folder();

	/* A database with no name is a temporary one. The size of its cache, in KiB, is also the room for a sort. */
	sqlite3 *database = NULL;
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
	if (cw_sqlite.open_v2(can_spill ? "" : ":memory:", &database, flags, NULL) == SQLITE_OK &&
	    cw_sqlite.exec(database, "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768", NULL, NULL, NULL) ==
		    SQLITE_OK &&
	    cw_sqlite.exec(database, can_spill ? "PRAGMA temp_store = FILE" : "PRAGMA temp_store = MEMORY", NULL, NULL,
			   NULL) == SQLITE_OK)
		return database;

	cw_error_set(error, CW_FAILED, "SQLite cannot start: %s", cw_sqlite.errmsg(database));
	cw_sqlite.close_v2(database);
	return NULL;
}

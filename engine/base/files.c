#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

static const struct {
	const char *variable, *under_home;
} folders[] = {
	[CW_FOLDER_CACHE] = {"XDG_CACHE_HOME", ".cache"},
	[CW_FOLDER_STATE] = {"XDG_STATE_HOME", ".local/state"},
	[CW_FOLDER_CONFIG] = {"XDG_CONFIG_HOME", ".config"},
};

char *cw_folder_path(enum cw_folder folder, const char *name)
{
	const char *root = getenv(folders[folder].variable), *home = getenv("HOME");
	const char *slash = *name ? "/" : "";
	if (root && root[0] == '/')
		return cw_new_string("%s/corewalk%s%s", root, slash, name);
	if (home && home[0] == '/')
		return cw_new_string("%s/%s/corewalk%s%s", home, folders[folder].under_home, slash, name);
	return NULL;
}

static bool make_with_parents(char *path, struct cw_error *error)
{
	for (char *end = strchrnul(path + 1, '/');; end = strchrnul(end + 1, '/')) {
		char was = *end;
		*end = '\0';
		bool exists = access(path, F_OK) == 0 || mkdir(path, 0700) == 0 || errno == EEXIST;
		if (!exists)
			cw_error_set(error, CW_FAILED, "cannot make the folder %s: %s", path, strerror(errno));
		*end = was;
		if (!exists || !was)
			return exists;
	}
}

static bool make_private(const char *path, struct cw_error *error)
{
	struct stat status;
	if (stat(path, &status) != 0)
		return cw_error_set(error, CW_FAILED, "cannot use the folder %s: %s", path, strerror(errno));
	if (!S_ISDIR(status.st_mode))
		return cw_error_set(error, CW_FAILED, "%s is not a folder", path);
	if (status.st_uid != geteuid())
		return cw_error_set(error, CW_FAILED, "the folder %s belongs to another user", path);

	if (status.st_mode & 077 && chmod(path, 0700) != 0)
		return cw_error_set(error, CW_FAILED, "cannot make %s private: %s", path, strerror(errno));
	return true;
}

char *cw_folder_make(enum cw_folder folder, const char *name, struct cw_error *error)
{
	char *root = cw_folder_path(folder, ""), *path = cw_folder_path(folder, name);
	if (!root || !path) {
		cw_error_set(error, CW_FAILED, "no folder to write in: set %s or HOME", folders[folder].variable);
	} else if (!make_with_parents(path, error) || !make_private(root, error) || !make_private(path, error)) {
		free(path);
		path = NULL;
	}
	free(root);
	return path;
}

static bool refuse_existing(const char *path, struct cw_error *error)
{
	return cw_error_set(error, CW_FAILED, "%s exists already", path);
}

static bool cannot_write(const char *path, struct cw_error *error)
{
	return cw_error_set(error, CW_FAILED, "cannot write %s: %s", path, strerror(errno));
}

static int open_nameless(struct cw_new_file *file)
{
	/* Such a file is given its name through /proc, which a chroot may lack. */
	bool can_be_named = access("/proc/self/fd", F_OK) == 0;
	char *copy = cw_copy(file->path);
	int descriptor = can_be_named ? open(dirname(copy), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) : -1;
	free(copy);
	if (descriptor >= 0)
		return descriptor;

	/* Some file systems, NFS among them, have no nameless files. */
	file->scratch_path = cw_new_string("%s.partial-XXXXXX", file->path);
	return mkostemp(file->scratch_path, O_CLOEXEC);
}

bool cw_new_file_open(struct cw_new_file *file, const char *path, bool replace, struct cw_error *error)
{
	*file = (struct cw_new_file){.replace = replace};
	struct stat status;
	if (lstat(path, &status) == 0) {
		if (!replace)
			return refuse_existing(path, error);
		if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
			return cw_error_set(error, CW_FAILED, "%s is not a regular file", path);
	}

	file->path = cw_copy(path);
	int descriptor = open_nameless(file);
	file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
	if (file->stream)
		return true;

	cannot_write(path, error);
	if (descriptor >= 0)
		close(descriptor);
	cw_new_file_abandon(file);
	return false;
}

static bool give_name(const struct cw_new_file *file, const char *path)
{
	char self[40];
	snprintf(self, sizeof self, "/proc/self/fd/%d", fileno(file->stream));
	return linkat(AT_FDCWD, file->scratch_path ? file->scratch_path : self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static bool put_in_place(struct cw_new_file *file)
{
	/* Some file systems have no hard links, and others cannot rename without replacing. */
	if (!file->replace) {
		bool is_renamed = file->scratch_path &&
				  renameat2(AT_FDCWD, file->scratch_path, AT_FDCWD, file->path, RENAME_NOREPLACE) == 0;
		return is_renamed || give_name(file, file->path);
	}

	/* A link cannot replace a file, so a nameless one first gets a name beside it. */
	if (!file->scratch_path) {
		char *scratch = cw_new_string("%s.partial-%d", file->path, (int)gettid());
		if (!give_name(file, scratch)) {
			free(scratch);
			return false;
		}
		file->scratch_path = scratch;
	}
	return rename(file->scratch_path, file->path) == 0;
}

bool cw_new_file_commit(struct cw_new_file *file, struct cw_error *error)
{
	bool done = fflush(file->stream) == 0 && !ferror(file->stream) && put_in_place(file);
	if (!done && errno == EEXIST)
		refuse_existing(file->path, error);
	else if (!done)
		cannot_write(file->path, error);

	cw_new_file_abandon(file);
	return done;
}

void cw_new_file_abandon(struct cw_new_file *file)
{
	if (file->stream)
		fclose(file->stream);
	if (file->scratch_path)
		unlink(file->scratch_path);

	free(file->scratch_path);
	free(file->path);
	*file = (struct cw_new_file){0};
}

bool cw_is_same_file(const char *a, const char *b)
{
	struct stat first, second;
	return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

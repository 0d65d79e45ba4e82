/* The user's own folders, and files that appear whole or not at all. */
#ifndef CW_BASE_FILES_H
#define CW_BASE_FILES_H

#include <stdio.h>

#include "base/fault.h"

enum cw_folder { CW_FOLDER_CACHE, CW_FOLDER_STATE, CW_FOLDER_CONFIG };

/* $XDG_..._HOME/corewalk/<name>, to be freed; `name` may be "". NULL if the user has no home. Touches nothing. */
char *cw_folder_path(enum cw_folder folder, const char *name);
/* The same path, made if need be, and checked to be the user's alone. */
char *cw_folder_make(enum cw_folder folder, const char *name, struct cw_error *error);

/* Either may be NULL. */
bool cw_is_same_file(const char *a, const char *b);

/* A file that has no name until it is committed, so that not even a kill leaves part of one. Mode 0600. */
struct cw_new_file {
	FILE *stream;
	char *path, *scratch_path;
	bool replace;
};

/* Without `replace`, an existing file is an error, both here and at the commit. */
bool cw_new_file_open(struct cw_new_file *file, const char *path, bool replace, struct cw_error *error);
/* Either of these two ends the file's life, whatever it returns. */
bool cw_new_file_commit(struct cw_new_file *file, struct cw_error *error);
void cw_new_file_abandon(struct cw_new_file *file);

#endif

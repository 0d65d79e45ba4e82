/* Named places, kept for each dump in the user's state folder. docs/files.md has the format. */
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <sys/file.h>
#include <unistd.h>

#include "dump/open.h"
#include "pages/tables.h"

enum { FORMAT = 1 };

/* NULL, leaving the file alone, if it is there but cannot be understood. */
static json_t *read_marks(struct cw_request *request, const char *path)
{
	if (access(path, F_OK) != 0 && errno == ENOENT)
		return json_pack("{si s[]}", "format", FORMAT, "marks");

	json_error_t problem;
	json_t *root = json_load_file(path, 0, &problem);
	if (!root)
		return cw_request_fail(request, CW_FAILED, "cannot read the marks in %s: %s", path, problem.text);

	json_int_t format = json_integer_value(json_object_get(root, "format"));
	if (format == FORMAT && json_is_array(json_object_get(root, "marks")))
		return root;

	json_decref(root);
	return cw_request_fail(request, CW_FAILED, "cannot read the marks in %s: %s", path,
			       format > FORMAT ? "a newer corewalk wrote them" : "it is no file of marks");
}

static const char *text_of(const json_t *mark, const char *key)
{
	return cw_or_empty(json_string_value(json_object_get(mark, key)));
}

/* The number of marks, if none has the name. */
static size_t index_of(const json_t *marks, const char *name)
{
	size_t index = 0;
	while (index < json_array_size(marks) && strcmp(text_of(json_array_get(marks, index), "name"), name) != 0)
		index++;
	return index;
}

/* By another command. */
static bool is_taken(const json_t *marks, const char *name, const char *command)
{
	const json_t *mark = json_array_get(marks, index_of(marks, name));
	return mark && strcmp(text_of(mark, "command"), command) != 0;
}

static const char *unused_name(struct cw_request *request, const json_t *marks, const char *stem, const char *command)
{
	const char *name = stem;
	for (size_t number = 2; is_taken(marks, name, command); number++)
		name = cw_arena_format(&request->arena, "%s %zu", stem, number);
	return name;
}

/* A change to the marks. It returns what it did, in words; or NULL, with the request's error set. */
typedef const char *edit_marks(struct cw_request *request, json_t *marks);

static const char *add_mark(struct cw_request *request, json_t *marks)
{
	const char *name = request->arguments[0], *command = request->arguments[1];
	if (cw_request_option(request, "numbered"))
		name = unused_name(request, marks, name, command);
	if (is_taken(marks, name, command) && !cw_request_option(request, "overwrite"))
		return cw_request_fail(request, CW_FAILED,
				       "a mark named %s exists already; `mark --overwrite NAME COMMAND` replaces it",
				       name);

	json_t *mark = json_pack("{ss ss}", "name", name, "command", command);
	if (!mark)
		return cw_request_fail(request, CW_USAGE, "a mark must be valid UTF-8");

	size_t index = index_of(marks, name);
	int failure = index < json_array_size(marks) ? json_array_set_new(marks, index, mark)
						     : json_array_append_new(marks, mark);
	if (failure)
		return cw_request_fail(request, CW_FAILED, "there is no memory for the mark");
	return cw_arena_format(&request->arena, "Marked as \"%s\"", name);
}

static const char *remove_mark(struct cw_request *request, json_t *marks)
{
	const char *name = request->arguments[0];
	if (json_array_remove(marks, index_of(marks, name)) != 0)
		return cw_request_fail(request, CW_FAILED, "no mark named %s", name);
	return cw_arena_format(&request->arena, "Removed the mark \"%s\"", name);
}

static bool write_marks(struct cw_request *request, const json_t *root, const char *path)
{
	struct cw_new_file file;
	if (!cw_new_file_open(&file, path, true, request->error))
		return false;

	json_dumpf(root, file.stream, JSON_INDENT(1));
	return cw_new_file_commit(&file, request->error);
}

static struct cw_page *list_marks(struct cw_request *request, const json_t *marks)
{
	static const struct cw_column columns[] = {{"name"}, {"command"}};
	struct cw_page *page = CW_PAGE(request, columns, "marks");
	page->command = "marks";
	page->screen.if_empty = "No marks yet.";

	for (size_t i = 0; i < json_array_size(marks); i++) {
		struct cw_row *row = cw_page_add_row(page);
		cw_row_text(row, CW_ROLE_NAME, text_of(json_array_get(marks, i), "name"));
		cw_row_text(row, CW_ROLE_PLAIN, text_of(json_array_get(marks, i), "command"));
		row->link = cw_row_last_cell(row)->text;
	}
	return page;
}

static const char *path_in(struct cw_request *request, const char *folder)
{
	return cw_arena_format(&request->arena, "%s/%s.json", folder, cw_dump_identity(request->session->dump));
}

static struct cw_page *run_marks(struct cw_request *request)
{
	CW_SCOPED_MEMORY char *folder = cw_folder_path(CW_FOLDER_STATE, "marks");
	if (!folder)
		return list_marks(request, NULL);

	/* The file is only ever replaced whole, so reading needs no lock. */
	json_auto_t *root = read_marks(request, path_in(request, folder));
	return root ? list_marks(request, json_object_get(root, "marks")) : NULL;
}

static struct cw_page *change_marks(struct cw_request *request, edit_marks *edit)
{
	CW_SCOPED_MEMORY char *folder = cw_folder_make(CW_FOLDER_STATE, "marks", request->error);
	if (!folder)
		return NULL;

	/* Two browsers on one dump must not lose each other's marks. */
	CW_SCOPED_DESCRIPTOR int lock = open(folder, O_RDONLY | O_CLOEXEC);
	flock(lock, LOCK_EX);

	const char *path = path_in(request, folder);
	json_auto_t *root = read_marks(request, path);
	json_t *marks = json_object_get(root, "marks");
	const char *outcome = root ? edit(request, marks) : NULL;
	if (!outcome || !write_marks(request, root, path))
		return NULL;

	struct cw_page *page = list_marks(request, marks);
	page->outcome = cw_arena_copy(&page->arena, outcome);
	return page;
}

static struct cw_page *run_mark(struct cw_request *request)
{
	return change_marks(request, add_mark);
}

static struct cw_page *run_unmark(struct cw_request *request)
{
	return change_marks(request, remove_mark);
}

const struct cw_command cw_mark_commands[] = {
	{"marks", "", "List this dump's marks", run_marks},
	{"mark", "[--overwrite] [--numbered] NAME COMMAND...", "Keep a command under a name", run_mark,
	 .effect = CW_EFFECT_FILE},
	{"unmark", "NAME", "Remove a mark", run_unmark, .effect = CW_EFFECT_FILE},
	{0},
};

/*
 * Finding a module's DWARF: in its own file, by build id, by debuglink, and from debuginfod if the user asks. The
 * places are those of gdb's manual, "Debugging Information in Separate Files".
 */
#include <zlib.h>

#include "dump/elf_file.h"
#include "dump/mapped_files.h"
#include "native/debuginfod.h"
#include "native/dwarf_calls.h"
#include "native/modules.h"

/* How one file names another. */
struct link {
	const char *path; /* NULL if there is no such link */
	uint32_t checksum;
	struct cw_build_id id;
	bool is_supplementary; /* the id is in the other file's .debug_sup, not in a note */
};

struct search {
	struct cw_module *module;
	struct link link;
	const char *found;
};

static bool has_dwarf(Elf *elf)
{
	return cw_elf_section(elf, ".debug_info") || cw_elf_section(elf, ".zdebug_info");
}

static bool has_call_frames(Elf *elf)
{
	return cw_elf_section(elf, ".debug_frame") || cw_elf_section(elf, ".zdebug_frame");
}

/* Each kind of link has a path, `path_at` bytes into its section. Gives what follows that, or NULL. */
static const uint8_t *read_link_path(Elf *elf, const char *name, size_t path_at, struct cw_arena *arena,
				     struct link *link, size_t *rest_size)
{
	Elf_Data *data = cw_elf_section_bytes(elf, name);

	if (!data || data->d_size <= path_at)
		return NULL;

	const char *path = (const char *)data->d_buf + path_at, *end = memchr(path, '\0', data->d_size - path_at);
	if (!end)
		return NULL;

	link->path = cw_arena_copy(arena, path);
	*rest_size = data->d_size - path_at - (end + 1 - path);
	return (const uint8_t *)end + 1;
}

/* .gnu_debuglink: a file name, padding, and the CRC-32 of that file. */
static struct link read_debug_link(struct cw_module *module, Elf *elf)
{
	struct link link = {0};
	size_t size;
	const uint8_t *rest = read_link_path(elf, ".gnu_debuglink", 0, &module->arena, &link, &size);

	if (rest && size >= 4)
		link.checksum = cw_load(rest + size - 4, 4, module->dump->swapped);
	return link;
}

/* .debug_sup (DWARF 5, 7.3.6): a version, a flag, a path, and an id after its size. Both files have one. */
static struct link read_supplementary_link(struct cw_module *module, Elf *elf)
{
	enum { PATH_AT = 3 };
	struct link link = {.is_supplementary = true};
	size_t size;
	const uint8_t *rest = read_link_path(elf, ".debug_sup", PATH_AT, &module->arena, &link, &size);

	if (rest && size && rest[0] < size)
		link.id = cw_build_id_from_bytes(rest + 1, rest[0]);
	return link;
}

/* .gnu_debugaltlink, which dwz writes unless asked for DWARF 5: a path, and that file's build id. */
static struct link read_shared_link(struct cw_module *module, Elf *elf)
{
	struct link link = {0};
	size_t size;
	const uint8_t *rest = read_link_path(elf, ".gnu_debugaltlink", 0, &module->arena, &link, &size);

	if (!rest)
		return read_supplementary_link(module, elf);

	link.id = cw_build_id_from_bytes(rest, size);
	return link;
}

/* NULL if the file is the one that is wanted; else why not. */
static const char *object_to(const struct search *search, const struct cw_mapping *file, Elf *elf)
{
	const struct link *link = &search->link;

	if (!*link->id.text)
		return crc32_z(0, file->bytes, file->size) == link->checksum ? NULL : "its checksum is another build's";

	struct cw_build_id id =
		link->is_supplementary ? read_supplementary_link(search->module, elf).id : cw_elf_build_id(elf);
	if (strcmp(id.text, link->id.text) == 0)
		return NULL;
	return cw_arena_format(&search->module->arena, "its build id is %s, not %s", *id.text ? id.text : "missing",
			       link->id.text);
}

static bool try_file(void *context, const char *path)
{
	struct search *search = context;
	struct cw_module *module = search->module;
	CW_SCOPED(cw_mapping_release) struct cw_mapping *file = cw_mapping_open(path);
	CW_SCOPED_ELF Elf *elf = cw_elf_open(file);

	if (!has_dwarf(elf) && !has_call_frames(elf))
		return false;

	const char *objection = object_to(search, file, elf);
	if (!objection)
		search->found = cw_arena_copy(&module->arena, path);
	else if (!module->debug_problem)
		module->debug_problem =
			cw_arena_format(&module->arena, "the debug file %s was refused: %s", path, objection);
	return search->found;
}

static bool try_place(struct search *search, const char *path)
{
	return cw_dump_find_file(search->module->dump, path, try_file, search);
}

static bool try_build_id(struct search *search)
{
	const char *id = search->link.id.text;

	if (!*id)
		return false;

	CW_SCOPED_MEMORY char *path = cw_new_string("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
	return try_place(search, path);
}

static int folder_length(const char *path)
{
	return (int)(cw_base_name(path) - path);
}

static bool try_debug_link(struct search *search, const char *library)
{
	static const char *const forms[] = {"%.*s%s", "%.*s.debug/%s", "/usr/lib/debug%.*s%s"};

	for (size_t i = 0; search->link.path && library && i < CW_COUNT(forms); i++) {
		CW_SCOPED_MEMORY char *path =
			cw_new_string(forms[i], folder_length(library), library, cw_base_name(search->link.path));

		if (try_place(search, path))
			return true;
	}
	return false;
}

static bool try_download(struct search *search, struct cw_job *job)
{
	if (!*search->link.id.text || !search->module->dump->settings->debuginfod)
		return false;

	CW_SCOPED_MEMORY char *path = cw_download_debug_file(search->link.id.text, job);
	return path && try_file(search, path);
}

static const char *find_debug_file(struct cw_module *module, struct cw_job *job)
{
	const struct cw_mapped_file *own = cw_mapped_file(module->dump, module->path);
	CW_SCOPED_ELF Elf *elf = cw_elf_open(own->mapping);

	if (has_dwarf(elf))
		return own->found_at;

	struct search search = {.module = module, .link = read_debug_link(module, elf)};
	snprintf(search.link.id.text, sizeof search.link.id.text, "%s", cw_or_empty(module->build_id));

	if (try_build_id(&search) || try_debug_link(&search, module->path) || try_debug_link(&search, own->found_at) ||
	    try_download(&search, job))
		module->debug_problem = NULL;
	return search.found;
}

/* A relative path starts where the debug file really is, not at the link to it under .build-id. */
static bool try_shared_link(struct search *search)
{
	const char *path = search->link.path;
	CW_SCOPED_MEMORY char *real = realpath(search->module->debug_file, NULL);
	CW_SCOPED_MEMORY char *beside = real ? cw_new_string("%.*s%s", folder_length(real), real, path) : NULL;

	if (path[0] != '/' && beside && try_file(search, beside))
		return true;
	return try_place(search, path);
}

static const char *find_shared_file(struct cw_module *module, struct cw_job *job)
{
	CW_SCOPED(cw_mapping_release) struct cw_mapping *file = cw_mapping_open(module->debug_file);
	CW_SCOPED_ELF Elf *elf = cw_elf_open(file);
	struct search search = {.module = module, .link = read_shared_link(module, elf)};

	if (!search.link.path || !*search.link.path)
		return NULL;

	if (try_shared_link(&search) || try_build_id(&search) || try_download(&search, job)) {
		module->debug_problem = NULL;
		return search.found;
	}

	const char *refusal = module->debug_problem;
	module->debug_problem = cw_arena_format(
		&module->arena,
		"some types and names of %s are missing: they are in %s (build id %s), which is not here%s%s",
		module->name, search.link.path, search.link.id.text, refusal ? "; " : "", cw_or_empty(refusal));
	return NULL;
}

const char *cw_module_debug_file(struct cw_module *module, struct cw_job *job)
{
	pthread_mutex_lock(&module->lock);
	if (!module->tried_debug_file) {
		module->debug_file = find_debug_file(module, job);
		if (module->debug_file)
			module->shared_debug_file = find_shared_file(module, job);
		module->tried_debug_file = true;
	}
	pthread_mutex_unlock(&module->lock);

	return module->debug_file;
}

const char *cw_module_debug_problem(struct cw_module *module)
{
	cw_module_debug_file(module, NULL);
	return module->debug_problem;
}

struct cw_dwarf *cw_module_debug_info(struct cw_module *module, struct cw_job *job)
{
	if (module->tried_debug_info)
		return module->debug_info;

	module->debug_info = cw_dwarf_open(cw_module_debug_file(module, job));
	if (module->debug_info)
		cw_dwarf_add_shared_file(module->debug_info, module->shared_debug_file);
	module->tried_debug_info = true;
	return module->debug_info;
}

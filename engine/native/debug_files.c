/* Finding a module's DWARF: in its own file, by build id, by debuglink, and from debuginfod if the user asks. */
#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "dump/mapped_files.h"
#include "native/dwarf_calls.h"
#include "native/modules.h"

/* What a file says of itself. */
struct traits {
	bool has_dwarf;
	char build_id[129], link[256];
	uint32_t link_checksum;
};

static void read_build_id(Elf_Data *data, struct traits *traits)
{
	GElf_Nhdr note;
	size_t name_at, id_at;
	if (gelf_getnote(data, 0, &note, &name_at, &id_at) && 2 * (size_t)note.n_descsz < sizeof traits->build_id)
		for (size_t i = 0; i < note.n_descsz; i++)
			snprintf(traits->build_id + 2 * i, 3, "%02x", ((const uint8_t *)data->d_buf)[id_at + i]);
}

static struct traits traits_of(const struct cw_mapping *file)
{
	struct traits traits = {0};
	Elf *elf = elf_begin(file->descriptor, ELF_C_READ, NULL);
	size_t names;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL;
	     elf && !elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
		if (!name || header.sh_type == SHT_NOBITS)
			continue;
		traits.has_dwarf = traits.has_dwarf || cw_ends_with(name, "debug_info");
		bool is_id = strcmp(name, ".note.gnu.build-id") == 0;
		Elf_Data *data = is_id || strcmp(name, ".gnu_debuglink") == 0 ? elf_getdata(section, NULL) : NULL;
		if (data && is_id) {
			read_build_id(data, &traits);
		} else if (data && data->d_size > 4 && data->d_size < sizeof traits.link) {
			memcpy(traits.link, data->d_buf, data->d_size - 4);
			memcpy(&traits.link_checksum, (const char *)data->d_buf + data->d_size - 4, 4);
		}
	}
	elf_end(elf);
	return traits;
}

struct search {
	struct cw_module *module;
	struct traits own;
};

static bool try_file(void *context, const char *path)
{
	struct search *search = context;
	struct cw_module *module = search->module;
	struct cw_mapping *file = cw_mapping_open(path);
	if (!file)
		return false;
	struct traits traits = traits_of(file);
	if (traits.has_dwarf && (module->build_id ? strcmp(module->build_id, traits.build_id) == 0
						  : crc32_z(0, file->bytes, file->size) == search->own.link_checksum))
		module->debug_file = cw_arena_copy(&module->arena, path);
	cw_mapping_destroy(file);
	return module->debug_file;
}

static bool try_places(struct search *search, const char *library)
{
	static const char *const forms[] = {"%.*s%s", "%.*s.debug/%s", "/usr/lib/debug%.*s%s"};
	struct cw_module *module = search->module;
	const char *link = cw_base_name(search->own.link);
	for (size_t i = 0; *link && i < CW_COUNT(forms) && !module->debug_file; i++)
		cw_dump_find_file(module->dump,
				  cw_arena_format(&module->arena, forms[i], (int)(cw_base_name(library) - library),
						  library, link),
				  try_file, search);
	return module->debug_file;
}

/* The library pulls in a whole HTTP client, so it is loaded only when it is wanted. */
static void *open_debuginfod(void)
{
	return dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
}

static void download(struct search *search, struct cw_job *job)
{
	void *library = open_debuginfod();
	if (!library)
		return;
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	int (*find)(void *, const char *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
	void (*end)(void *) = dlsym(library, "debuginfod_end");
	void *client = begin && find && end ? begin() : NULL;
	if (client) {
		char *path = NULL;
		cw_job_stage(job, "downloading debug files", 0);
		int descriptor = find(client, search->module->build_id, 0, &path);
		if (descriptor >= 0) {
			close(descriptor);
			try_file(search, path);
		}
		free(path);
		end(client);
	}
	dlclose(library);
}

static void find_debug_file(struct cw_module *module, struct cw_job *job)
{
	const struct cw_mapped_file *own = cw_mapped_file(module->dump, module->path);
	struct search search = {module, own->mapping ? traits_of(own->mapping) : (struct traits){0}};
	const char *id = module->build_id;
	if (search.own.has_dwarf) {
		module->debug_file = own->found_at;
		return;
	}
	if (id &&
	    cw_dump_find_file(module->dump,
			      cw_arena_format(&module->arena, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2),
			      try_file, &search))
		return;
	if (try_places(&search, module->path) || (own->mapping && try_places(&search, own->found_at)))
		return;
	if (id && module->dump->settings->debuginfod)
		download(&search, job);
}

bool cw_can_download_debug_files(struct cw_error *error)
{
	void *library = open_debuginfod();
	if (!library)
		return cw_error_set(error, CW_FAILED, "--debuginfod needs elfutils' libdebuginfod: %s", dlerror());
	dlclose(library);
	return *cw_or_empty(getenv("DEBUGINFOD_URLS")) ||
	       cw_error_set(error, CW_USAGE, "--debuginfod needs a server: set DEBUGINFOD_URLS");
}

const char *cw_module_file(struct cw_module *module)
{
	const struct cw_mapped_file *file = cw_mapped_file(module->dump, module->path);
	return file->mapping ? file->found_at : NULL;
}

const char *cw_module_debug_file(struct cw_module *module, struct cw_job *job)
{
	pthread_mutex_lock(&module->lock);
	if (!module->tried_debug_file)
		find_debug_file(module, job);
	module->tried_debug_file = true;
	pthread_mutex_unlock(&module->lock);
	return module->debug_file;
}

struct cw_dwarf *cw_module_debug_info(struct cw_module *module, struct cw_job *job)
{
	if (!module->tried_debug_info)
		module->debug_info = cw_dwarf_open(cw_module_debug_file(module, job));
	module->tried_debug_info = true;
	return module->debug_info;
}

/* It has no file, but the core holds all of its image. */
static struct cw_dwarf *open_vdso(const struct cw_module *module)
{
	enum { LARGEST = 1 << 20 };
	uint64_t size = CW_MIN(cw_dump_segment_at(module->dump, module->low)->high - module->low, LARGEST);
	const uint8_t *image = cw_read_in_place(module->dump, module->low, size, CW_IGNORE_FAULT);
	int descriptor = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
	if (descriptor < 0)
		return NULL;
	char *path = cw_new_string("/proc/self/fd/%d", descriptor);
	struct cw_dwarf *dwarf = write(descriptor, image, size) == (ssize_t)size ? cw_dwarf_open(path) : NULL;
	free(path);
	close(descriptor);
	return dwarf;
}

struct cw_dwarf *cw_module_call_frames(struct cw_module *module)
{
	if (!module->tried_call_frames)
		module->call_frames =
			cw_module_is_vdso(module) ? open_vdso(module) : cw_dwarf_open(cw_module_file(module));
	module->tried_call_frames = true;
	return module->call_frames;
}

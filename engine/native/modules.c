/* Modules, from the ELF headers that the core holds. */
#include "native/modules.h"

#include "dump/elf_file.h"
#include "dump/elf_image.h"
#include "dump/mapped_files.h"
#include "native/dwarf_calls.h"

static const char vdso_path[] = "[vdso]";

/* Each note is two sizes and a type, and then a name and a body, both padded to 4 bytes (gABI, "Note Section"). */
static const char *read_build_id(struct cw_module *module, const struct cw_elf_part *notes)
{
	enum { LONGEST_NOTES = 4096 };
	struct cw_cursor cursor = cw_cursor_at(module->dump, notes->addr, CW_MIN(notes->memory_size, LONGEST_NOTES));

	while (cursor.at < cursor.end && !cw_failed(&cursor.fault)) {
		uint64_t name_size = cw_cursor_uint(&cursor, 4);
		uint64_t body_size = cw_cursor_uint(&cursor, 4);
		uint64_t type = cw_cursor_uint(&cursor, 4);
		uint64_t body = cursor.at + CW_ALIGN_UP(name_size, 4);
		bool fits = cw_cursor_skip(&cursor, CW_ALIGN_UP(name_size, 4) + CW_ALIGN_UP(body_size, 4));
		uint8_t id[CW_LONGEST_BUILD_ID];

		bool is_id = fits && type == NT_GNU_BUILD_ID && body_size > 1 && body_size <= sizeof id;
		if (is_id && cw_read(module->dump, body, id, body_size, &cursor.fault))
			return cw_arena_copy(&module->arena, cw_build_id_from_bytes(id, body_size).text);
	}
	return NULL;
}

/* As happens to the dynamic linker on ARM, whose parts are aligned for larger pages than most kernels use. */
static void look_for_hole(struct cw_module *module, uint64_t next_part)
{
	const struct cw_dump *dump = module->dump;
	uint64_t low = CW_ALIGN_UP(module->high, cw_page_size(dump)), high = next_part & -cw_page_size(dump);
	const struct cw_segment *segment = cw_dump_segment_from(dump, low);
	if (low >= high || !segment || segment->low >= high || !dump->names_all_files)
		return;

	if (strcmp(cw_or_empty(segment->path), module->path) != 0) {
		module->hole_low = low;
		module->hole_high = high;
	}
}

static void read_headers(struct cw_module *module)
{
	struct cw_elf_image image = cw_elf_image_at(module->dump, module->low, CW_IGNORE_FAULT);
	struct cw_elf_part part;

	module->bias = image.bias;
	for (uint64_t i = 0; cw_elf_image_part(&image, i, &part); i++) {
		if (part.type == PT_LOAD && part.addr > module->high)
			look_for_hole(module, part.addr);
		if (part.type == PT_LOAD)
			module->high = CW_MAX(module->high, part.addr + part.memory_size);
		if (part.type == PT_LOAD && part.flags & PF_W && !module->data_low)
			module->data_low = part.addr;
		if (part.type == PT_DYNAMIC)
			module->dynamic = part.addr;
		if (part.type == PT_GNU_EH_FRAME)
			module->eh_frame_header = part.addr;
		if (part.type == PT_NOTE && !module->build_id)
			module->build_id = read_build_id(module, &part);
	}
}

static bool is_program(const struct cw_dump *dump, uint64_t low)
{
	uint64_t headers;

	return cw_dump_auxv(dump, AT_PHDR, &headers) && cw_page_of(headers) == low;
}

/* Where the core lacks the first page, only the name and the auxiliary vector can tell. */
static bool starts_module(const struct cw_dump *dump, uint64_t low, const char *path)
{
	char magic[SELFMAG];

	if (cw_read(dump, low, magic, sizeof magic, CW_IGNORE_FAULT))
		return memcmp(magic, ELFMAG, SELFMAG) == 0;
	return strstr(cw_base_name(path), ".so") || is_program(dump, low);
}

struct cw_module *cw_module_create(const struct cw_dump *dump, uint64_t low, const char *path)
{
	if (!starts_module(dump, low, path))
		return NULL;

	struct cw_module *module = cw_alloc(1, sizeof *module);
	*module =
		(struct cw_module){.low = low, .high = low + 1, .path = path, .name = cw_base_name(path), .dump = dump};

	pthread_mutexattr_t recursive;
	pthread_mutexattr_init(&recursive);
	pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&module->lock, &recursive);

	read_headers(module);
	return module;
}

void cw_module_destroy(struct cw_module *module)
{
	if (!module)
		return;

	cw_dwarf_close(module->debug_info);
	cw_dwarf_close(module->file_frames);
	cw_dwarf_close(module->saved_frames);
	CW_VECTOR_DEINIT(&module->symbols.list);
	cw_arena_deinit(&module->arena);
	pthread_mutex_destroy(&module->lock);
	free(module);
}

bool cw_module_holds(const struct cw_module *module, uint64_t addr)
{
	return addr >= module->low && addr < module->high && (addr < module->hole_low || addr >= module->hole_high);
}

bool cw_module_is_vdso(const struct cw_module *module)
{
	return module->path == vdso_path;
}

const char *cw_module_file(struct cw_module *module)
{
	return cw_mapped_file(module->dump, module->path)->found_at;
}

const char *cw_module_file_problem(struct cw_module *module, struct cw_arena *arena)
{
	const struct cw_mapped_file *file = cw_mapped_file(module->dump, module->path);

	if (file->is_on_trust)
		return cw_arena_format(arena,
				       "%s is taken on trust: the core lacks the page that would tell the build of %s",
				       file->found_at, module->name);
	if (file->mapping || cw_module_is_vdso(module))
		return NULL;

	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_text_printf(&text, "the same build of %s is needed", module->path);
	if (module->build_id)
		cw_text_printf(&text, ", build id %s", module->build_id);
	cw_text_add(&text, file->has_elf_header
				   ? " (--sysroot DIR)"
				   : " (--sysroot DIR, or `--sysroot /` if this machine's is still the same: "
				     "the core lacks the page that would tell)");
	if (file->refusal)
		cw_text_printf(&text, "; %s", file->refusal);
	return cw_arena_copy(arena, text.bytes);
}

/* With no headers to say where a module ends, it takes in each further mapping of its file. */
static void add_segment(struct cw_modules *modules, const struct cw_dump *dump, const struct cw_segment *segment,
			const char *path)
{
	struct cw_module *last = modules->list.count ? modules->list.items[modules->list.count - 1] : NULL;
	bool is_same_file = last && strcmp(path, last->path) == 0;

	if (segment->path_offset) {
		if (is_same_file && !last->dynamic)
			last->high = CW_MAX(last->high, segment->high);
		return;
	}

	bool maps_first_page_again = is_same_file && segment->low < last->high;
	struct cw_module *module = maps_first_page_again ? NULL : cw_module_create(dump, segment->low, path);
	if (!module)
		return;

	if (last && cw_module_holds(last, module->low))
		last->high = CW_MIN(last->high, module->low);
	if (!module->dynamic)
		module->high = CW_MAX(module->high, segment->high);
	CW_PUSH(&modules->list, module);
}

static void *build_modules(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	const struct cw_dump *dump = ((struct cw_runtime *)owner)->dump;
	struct cw_modules *modules = cw_alloc(1, sizeof *modules);
	uint64_t vdso = 0;

	cw_dump_auxv(dump, AT_SYSINFO_EHDR, &vdso);
	for (size_t i = 0; i < dump->segment_count; i++) {
		const struct cw_segment *segment = &dump->segments[i];
		const char *path = vdso && segment->low == vdso ? vdso_path : segment->path;

		if (path)
			add_segment(modules, dump, segment, path);
	}
	return modules;
}

static void destroy_modules(void *result)
{
	struct cw_modules *modules = result;

	CW_EACH (module, &modules->list)
		cw_module_destroy(*module);
	CW_VECTOR_DEINIT(&modules->list);
	free(modules);
}

const struct cw_modules *cw_modules(struct cw_runtime *runtime)
{
	static const struct cw_recipe recipe = {.build = build_modules, .destroy = destroy_modules};

	return cw_store_get(runtime->store, &recipe, NULL, NULL);
}

struct cw_module *cw_module_at(struct cw_runtime *runtime, uint64_t addr)
{
	const struct cw_modules *modules = cw_modules(runtime);

	CW_EACH (module, &modules->list)
		if (cw_module_holds(*module, addr))
			return *module;
	return NULL;
}

struct cw_module *cw_module_named(struct cw_runtime *runtime, const char *name)
{
	const struct cw_modules *modules = cw_modules(runtime);
	struct cw_module *by_prefix = NULL;

	CW_EACH (each, &modules->list) {
		struct cw_module *module = *each;

		if (strcmp(module->name, name) == 0 || strcmp(module->path, name) == 0)
			return module;
		if (!by_prefix && strncasecmp(module->name, name, strlen(name)) == 0)
			by_prefix = module;
	}
	return by_prefix;
}

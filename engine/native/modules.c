/* Modules, from the ELF headers that the core holds. */
#include "native/modules.h"

#include <elf.h>

#include "native/dwarf_calls.h"

#define ELF_OFFSET(dump, type, member)                                                                                 \
	((dump)->word_size == 8 ? offsetof(Elf64_##type, member) : offsetof(Elf32_##type, member))
#define ELF_WIDTH(dump, type, member)                                                                                  \
	((dump)->word_size == 8 ? sizeof((Elf64_##type){0}.member) : sizeof((Elf32_##type){0}.member))
#define ELF_GET(dump, addr, type, member, fault)                                                                       \
	cw_read_uint(dump, (addr) + ELF_OFFSET(dump, type, member), ELF_WIDTH(dump, type, member), fault)

static const char vdso_path[] = "[vdso]";

static void read_build_id(struct cw_module *module, uint64_t notes, uint64_t size)
{
	enum { LONGEST_ID = 64, LONGEST_NOTES = 4096 };
	struct cw_cursor cursor = cw_cursor_at(module->dump, notes, CW_MIN(size, LONGEST_NOTES));
	while (cursor.at < cursor.end && !cw_failed(&cursor.fault)) {
		uint64_t name_size = cw_cursor_uint(&cursor, 4), data_size = cw_cursor_uint(&cursor, 4);
		bool is_id = cw_cursor_uint(&cursor, 4) == NT_GNU_BUILD_ID && data_size > 1 && data_size <= LONGEST_ID;
		cw_cursor_skip(&cursor, CW_ALIGN_UP(name_size, 4) + (is_id ? 0 : CW_ALIGN_UP(data_size, 4)));
		if (!is_id)
			continue;
		char *id = cw_arena_alloc(&module->arena, 2 * data_size + 1, 1);
		for (uint64_t i = 0; i < data_size; i++)
			snprintf(id + 2 * i, 3, "%02x", (unsigned)cw_cursor_uint(&cursor, 1));
		module->build_id = cw_failed(&cursor.fault) ? NULL : id;
		return;
	}
}

static void read_headers(struct cw_module *module)
{
	enum { MOST_HEADERS = 256, PAGE = 4096 };
	const struct cw_dump *dump = module->dump;
	struct cw_fault fault = {0};
	uint64_t table = module->low + ELF_GET(dump, module->low, Ehdr, e_phoff, &fault);
	uint64_t stride = ELF_GET(dump, module->low, Ehdr, e_phentsize, &fault);
	uint64_t count = ELF_GET(dump, module->low, Ehdr, e_phnum, &fault);
	bool has_bias = false;
	for (uint64_t i = 0, at = table; i < CW_MIN(count, MOST_HEADERS); i++, at += stride) {
		uint64_t kind = ELF_GET(dump, at, Phdr, p_type, &fault),
			 size = ELF_GET(dump, at, Phdr, p_memsz, &fault);
		uint64_t place = ELF_GET(dump, at, Phdr, p_vaddr, &fault);
		if (cw_failed(&fault) || size > UINT32_MAX * UINT64_C(16))
			return;
		if (kind == PT_LOAD && !has_bias)
			module->bias = module->low - (place & ~(uint64_t)(PAGE - 1));
		has_bias = has_bias || kind == PT_LOAD;
		place += module->bias;
		if (kind == PT_LOAD)
			module->high = CW_MAX(module->high, place + size);
		if (kind == PT_LOAD && !module->data_low && ELF_GET(dump, at, Phdr, p_flags, &fault) & PF_W)
			module->data_low = place;
		if (kind == PT_DYNAMIC)
			module->dynamic = place;
		if (kind == PT_NOTE && !module->build_id)
			read_build_id(module, place, size);
	}
}

struct cw_module *cw_module_create(const struct cw_dump *dump, uint64_t low, const char *path)
{
	char magic[SELFMAG];
	bool is_read = cw_read(dump, low, magic, sizeof magic, CW_IGNORE_FAULT);
	if (is_read ? memcmp(magic, ELFMAG, SELFMAG) != 0 : !strstr(cw_base_name(path), ".so"))
		return NULL;
	struct cw_module *module = cw_alloc(1, sizeof *module);
	*module = (struct cw_module){
		.low = low, .high = low + 1, .bias = low, .path = path, .name = cw_base_name(path), .dump = dump};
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
	cw_dwarf_close(module->call_frames);
	CW_VECTOR_DEINIT(&module->symbols.list);
	cw_arena_deinit(&module->arena);
	pthread_mutex_destroy(&module->lock);
	free(module);
}

bool cw_module_is_vdso(const struct cw_module *module)
{
	return module->path == vdso_path;
}

static void *build_modules(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	const struct cw_dump *dump = ((struct cw_runtime *)owner)->dump;
	struct cw_modules *modules = cw_alloc(1, sizeof *modules);
	struct cw_module *last = NULL;
	uint64_t vdso = 0;
	cw_dump_auxv(dump, AT_SYSINFO_EHDR, &vdso);
	for (const struct cw_segment *segment = dump->segments; segment < dump->segments + dump->segment_count;
	     segment++) {
		const char *path = vdso && segment->low == vdso ? vdso_path : segment->path;
		bool goes_on = last && path && strcmp(path, last->path) == 0;
		if (goes_on && !last->dynamic && segment->path_offset)
			last->high = CW_MAX(last->high, segment->high);
		if (!path || segment->path_offset || (goes_on && segment->low < last->high))
			continue;
		struct cw_module *module = cw_module_create(dump, segment->low, path);
		if (!module)
			continue;
		if (last)
			last->high = CW_MIN(last->high, module->low);
		module->high = module->dynamic ? module->high : CW_MAX(module->high, segment->high);
		CW_PUSH(&modules->list, last = module);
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
	static const struct cw_recipe recipe = {build_modules, destroy_modules};
	return cw_store_get(runtime->store, &recipe, NULL, NULL);
}

struct cw_module *cw_module_at(struct cw_runtime *runtime, uint64_t addr)
{
	const struct cw_modules *modules = cw_modules(runtime);
	CW_EACH (module, &modules->list)
		if (addr >= (*module)->low && addr < (*module)->high)
			return *module;
	return NULL;
}

struct cw_module *cw_module_named(struct cw_runtime *runtime, const char *name)
{
	const struct cw_modules *modules = cw_modules(runtime);
	struct cw_module *near = NULL;
	CW_EACH (module, &modules->list) {
		if (strcmp((*module)->name, name) == 0 || strcmp((*module)->path, name) == 0)
			return *module;
		if (!near && strncasecmp((*module)->name, name, strlen(name)) == 0)
			near = *module;
	}
	return near;
}

static uint64_t dynamic_address(const struct cw_module *module, uint64_t wanted, struct cw_fault *fault)
{
	enum { MOST_ENTRIES = 1024 };
	unsigned word = module->dump->word_size;
	struct cw_cursor cursor = cw_cursor_at(module->dump, module->dynamic, 2 * word * MOST_ENTRIES);
	for (uint64_t tag; (tag = cw_cursor_uint(&cursor, word));) {
		uint64_t value = cw_cursor_uint(&cursor, word);
		/* glibc has made these absolute; musl has not. */
		if (tag == wanted)
			return value < module->low ? value + module->bias : value;
	}
	cw_fail_like(fault, &cursor.fault);
	return 0;
}

/* Nothing states it outright: it follows from the hash table. */
static uint64_t count_exports(const struct cw_module *module, struct cw_fault *fault)
{
	enum { MOST_SYMBOLS = 1 << 22 };
	const struct cw_dump *dump = module->dump;
	uint64_t table = dynamic_address(module, DT_HASH, fault), last = 0;
	if (table)
		return cw_checked_count(cw_read_uint(dump, table + 4, 4, fault), MOST_SYMBOLS, table, fault);
	struct cw_cursor cursor = cw_cursor_at(dump, dynamic_address(module, DT_GNU_HASH, fault), 8 * MOST_SYMBOLS);
	uint64_t buckets = cw_cursor_uint(&cursor, 4), first = cw_cursor_uint(&cursor, 4);
	cw_cursor_skip(&cursor, 4 + cw_cursor_uint(&cursor, 4) * dump->word_size);
	while (buckets-- && !cw_failed(&cursor.fault)) {
		uint64_t start = cw_cursor_uint(&cursor, 4);
		last = CW_MAX(last, start);
	}
	if (last >= first && cw_cursor_skip(&cursor, 4 * (last - first)))
		while (!(cw_cursor_uint(&cursor, 4) & 1) && !cw_failed(&cursor.fault))
			last++;
	cw_fail_like(fault, &cursor.fault);
	return cw_checked_count(last + 1, MOST_SYMBOLS, module->dynamic, fault);
}

void cw_module_exports(struct cw_module *module, const char *prefix, struct cw_symbols *symbols, struct cw_fault *fault)
{
	enum { LONGEST_NAME = 4096 };
	const struct cw_dump *dump = module->dump;
	if (!cw_readable(dump, module->low, sizeof(Elf64_Ehdr), fault))
		return;
	uint64_t at = dynamic_address(module, DT_SYMTAB, fault), names = dynamic_address(module, DT_STRTAB, fault);
	uint64_t stride = dump->word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	pthread_mutex_lock(&module->lock);
	for (uint64_t left = count_exports(module, fault); left && !cw_failed(fault); left--, at += stride) {
		uint64_t name_at = names + ELF_GET(dump, at, Sym, st_name, fault);
		uint64_t first = cw_read_uint(dump, name_at, 1, fault);
		if (!first || (*prefix && first != (uint8_t)*prefix) || !ELF_GET(dump, at, Sym, st_shndx, fault))
			continue;
		const char *name = cw_read_string(dump, name_at, LONGEST_NAME, &module->arena, fault);
		unsigned kind = ELF64_ST_TYPE(ELF_GET(dump, at, Sym, st_info, fault));
		if (name && cw_starts_with(name, prefix) && (kind == STT_FUNC || kind == STT_OBJECT))
			CW_PUSH(&symbols->list,
				(struct cw_symbol){module->bias + ELF_GET(dump, at, Sym, st_value, fault),
						   ELF_GET(dump, at, Sym, st_size, fault), name, kind == STT_FUNC});
	}
	pthread_mutex_unlock(&module->lock);
}

/* Symbol tables (gABI, "Symbol Table"), and names for addresses. */
#include <inttypes.h>
#include <libiberty/demangle.h>

#include "dump/elf_file.h"
#include "native/modules.h"

/* A place is best known by a global name, and then by one with no leading underscore. */
static uint8_t rank_of(const GElf_Sym *entry, const char *name)
{
	bool is_local = GELF_ST_BIND(entry->st_info) == STB_LOCAL;

	return 2 * is_local + (name[0] == '_');
}

static void read_table(struct cw_module *module, Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym entry;

	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		unsigned kind = GELF_ST_TYPE(entry.st_info);
		const char *name = elf_strptr(elf, header->sh_link, entry.st_name);
		bool has_place = entry.st_shndx != SHN_UNDEF && entry.st_shndx != SHN_ABS;
		bool is_function = kind == STT_FUNC || kind == STT_GNU_IFUNC;

		if (!name || !*name || !has_place || (!is_function && kind != STT_OBJECT))
			continue;

		size_t length_without_version = strcspn(name, "@");
		CW_PUSH(&module->symbols.list,
			(struct cw_symbol){
				.low = module->bias + entry.st_value,
				.size = entry.st_size,
				.name = cw_arena_copy_bytes(&module->arena, name, length_without_version),
				.is_function = is_function,
				.rank = rank_of(&entry, name),
			});
	}
}

/* False if `path` is NULL, or the file has no symbols in a table of that type. */
static bool read_file(struct cw_module *module, const char *path, unsigned table_type)
{
	CW_SCOPED(cw_mapping_release) struct cw_mapping *file = path ? cw_mapping_open(path) : NULL;
	CW_SCOPED_ELF Elf *elf = cw_elf_open(file);

	for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) && header.sh_type == table_type)
			read_table(module, elf, section, &header);
	}
	return module->symbols.list.count;
}

/* Returns where they came from, in words; NULL if there are none. */
static const char *read_fullest_table(struct cw_module *module)
{
	const char *file = cw_module_file(module);

	if (read_file(module, file, SHT_SYMTAB))
		return "its file";
	if (read_file(module, cw_module_debug_file(module, NULL), SHT_SYMTAB))
		return "its debug file";
	if (read_file(module, file, SHT_DYNSYM))
		return "its file, exports only";

	cw_module_exports(module, "", &module->symbols, CW_IGNORE_FAULT);
	return module->symbols.list.count ? "the core, exports only" : NULL;
}

/* The best name comes last, where a search by address ends. */
static int by_place(const void *left, const void *right)
{
	const struct cw_symbol *a = left, *b = right;

	if (a->low != b->low)
		return CW_ORDER(a->low, b->low);
	return a->rank != b->rank ? CW_ORDER(b->rank, a->rank) : strcmp(b->name, a->name);
}

const struct cw_symbols *cw_module_symbols(struct cw_module *module)
{
	struct cw_symbols *symbols = &module->symbols;

	if (module->has_symbols)
		return symbols;

	pthread_mutex_lock(&module->lock);
	if (!module->has_symbols) {
		symbols->source = read_fullest_table(module);
		cw_sort(symbols->list.items, symbols->list.count, sizeof *symbols->list.items, by_place);
		module->has_symbols = true;
	}
	pthread_mutex_unlock(&module->lock);

	return symbols;
}

const struct cw_symbol *cw_module_symbol_at(struct cw_module *module, uint64_t addr)
{
	const struct cw_symbols *symbols = cw_module_symbols(module);
	size_t above = CW_FIRST_ABOVE(symbols->list.items, symbols->list.count, low, addr);

	if (!above)
		return NULL;

	const struct cw_symbol *symbol = &symbols->list.items[above - 1];
	return addr - symbol->low < CW_MAX(symbol->size, 1) ? symbol : NULL;
}

void cw_demangle(const char *name, struct cw_text *text)
{
	CW_SCOPED_MEMORY char *plain = cw_starts_with(name, "_Z") ? cplus_demangle_v3(name, DMGL_ANSI) : NULL;

	cw_text_add(text, plain ? plain : name);
}

const struct cw_symbol *cw_module_symbol_named(struct cw_module *module, const char *name)
{
	const struct cw_symbols *symbols = cw_module_symbols(module);
	const char *colon = strrchr(name, ':'), *last_part = colon ? colon + 1 : name;
	CW_SCOPED(cw_text_deinit) struct cw_text plain = {0};

	CW_EACH (symbol, &symbols->list) {
		/* Demangling is slow, and mangling leaves each part of a name whole. */
		if (!strstr(symbol->name, last_part))
			continue;

		cw_text_truncate(&plain, 0);
		cw_demangle(symbol->name, &plain);
		if (strcmp(symbol->name, name) == 0 || strcmp(cw_text_string(&plain), name) == 0)
			return symbol;
	}
	return NULL;
}

static bool matches(const struct cw_symbol *symbol, const char *pattern)
{
	if (!pattern)
		return true;

	CW_SCOPED(cw_text_deinit) struct cw_text plain = {0};
	cw_demangle(symbol->name, &plain);
	return cw_name_matches(pattern, cw_text_string(&plain));
}

cw_symbol_list cw_module_symbols_matching(struct cw_module *module, const char *pattern)
{
	const struct cw_symbols *symbols = cw_module_symbols(module);
	cw_symbol_list found = {0};

	CW_EACH (symbol, &symbols->list)
		if (!symbol->is_function && matches(symbol, pattern))
			CW_PUSH(&found, symbol);
	CW_EACH (symbol, &symbols->list)
		if (symbol->is_function && matches(symbol, pattern))
			CW_PUSH(&found, symbol);
	return found;
}

bool cw_name_address(struct cw_runtime *runtime, uint64_t addr, struct cw_text *text)
{
	struct cw_module *module = cw_module_at(runtime, addr);

	if (!module)
		return false;

	const struct cw_symbol *symbol = cw_module_symbol_at(module, addr);
	uint64_t offset = addr - (symbol ? symbol->low : module->low);
	cw_demangle(symbol ? symbol->name : module->name, text);
	if (offset)
		cw_text_printf(text, "+0x%" PRIx64, offset);
	return true;
}

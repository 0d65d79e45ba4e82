/* Symbol tables, and names for addresses. */
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <libiberty/demangle.h>
#include <unistd.h>

#include "native/modules.h"

static void read_section(struct cw_module *module, Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym entry;
	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		unsigned kind = GELF_ST_TYPE(entry.st_info);
		const char *name = elf_strptr(elf, header->sh_link, entry.st_name);
		if (!name || !*name || entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS ||
		    (kind != STT_FUNC && kind != STT_OBJECT && kind != STT_GNU_IFUNC))
			continue;
		CW_PUSH(&module->symbols.list,
			(struct cw_symbol){module->bias + entry.st_value, entry.st_size,
					   cw_arena_copy_bytes(&module->arena, name, strcspn(name, "@")),
					   kind != STT_OBJECT,
					   (GELF_ST_BIND(entry.st_info) == STB_LOCAL ? 4 : 0) + (name[0] == '_')});
	}
}

static bool read_file(struct cw_module *module, const char *path, unsigned table_kind, const char *source)
{
	int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (descriptor < 0)
		return false;
	Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == table_kind)
			read_section(module, elf, section, &header);
	elf_end(elf);
	close(descriptor);
	module->symbols.source = module->symbols.list.count ? source : NULL;
	return module->symbols.source;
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
		const char *file = cw_module_file(module);
		if (!read_file(module, file, SHT_SYMTAB, "its file") &&
		    !read_file(module, cw_module_debug_file(module, NULL), SHT_SYMTAB, "its debug file") &&
		    !read_file(module, file, SHT_DYNSYM, "its file, exports only")) {
			cw_module_exports(module, "", symbols, CW_IGNORE_FAULT);
			symbols->source = symbols->list.count ? "the core, exports only" : NULL;
		}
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
	const struct cw_symbol *symbol = above ? &symbols->list.items[above - 1] : NULL;
	return symbol && addr - symbol->low < CW_MAX(symbol->size, 1) ? symbol : NULL;
}

void cw_demangle(const char *name, struct cw_text *text)
{
	char *plain = cw_starts_with(name, "_Z") ? cplus_demangle_v3(name, DMGL_ANSI) : NULL;
	cw_text_add(text, plain ? plain : name);
	free(plain);
}

const struct cw_symbol *cw_module_symbol_named(struct cw_module *module, const char *name)
{
	const struct cw_symbols *symbols = cw_module_symbols(module);
	const char *last_part = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
	const struct cw_symbol *found = NULL;
	struct cw_text plain = {0};
	CW_EACH (symbol, &symbols->list) {
		if (found || !strstr(symbol->name, last_part))
			continue;
		cw_text_truncate(&plain, 0);
		cw_demangle(symbol->name, &plain);
		if (strcmp(symbol->name, name) == 0 || strcmp(cw_text_string(&plain), name) == 0)
			found = symbol;
	}
	cw_text_deinit(&plain);
	return found;
}

bool cw_name_address(struct cw_runtime *runtime, uint64_t addr, struct cw_text *text)
{
	struct cw_module *module = cw_module_at(runtime, addr);
	if (!module)
		return false;
	const struct cw_symbol *symbol = cw_module_symbol_at(module, addr);
	cw_demangle(symbol ? symbol->name : module->name, text);
	uint64_t offset = addr - (symbol ? symbol->low : module->low);
	if (offset)
		cw_text_printf(text, "+0x%" PRIx64, offset);
	return true;
}

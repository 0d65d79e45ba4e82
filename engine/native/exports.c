/* A module's dynamic symbols, as the process had them in memory (gABI, "Dynamic Section"). They need no file. */
#include "dump/elf_image.h"
#include "native/modules.h"

enum { MOST_SYMBOLS = 1 << 22, LONGEST_NAME = 4096 };

/* glibc has made these addresses absolute; musl has not. */
static uint64_t dynamic_address(const struct cw_module *module, uint64_t tag, struct cw_fault *fault)
{
	uint64_t value = cw_elf_dynamic_value(module->dump, module->dynamic, tag, fault);

	return value && value < module->low ? value + module->bias : value;
}

/*
 * DT_GNU_HASH has four counts, a Bloom filter, the first symbol of each bucket, and then a word for each symbol from
 * the first that is hashed. Symbols are sorted by bucket, and the low bit of that word marks the last in each.
 */
static uint64_t count_by_gnu_hash(const struct cw_module *module, struct cw_fault *fault)
{
	uint64_t table = dynamic_address(module, DT_GNU_HASH, fault);
	struct cw_cursor cursor = cw_cursor_at(module->dump, table, 8 * MOST_SYMBOLS);

	uint64_t bucket_count = cw_cursor_uint(&cursor, 4);
	uint64_t first_hashed = cw_cursor_uint(&cursor, 4);
	uint64_t filter_words = cw_cursor_uint(&cursor, 4);
	cw_cursor_skip(&cursor, 4 + filter_words * module->dump->word_size);

	uint64_t last = 0;
	for (uint64_t i = 0; i < bucket_count && !cw_failed(&cursor.fault); i++) {
		uint64_t first_in_bucket = cw_cursor_uint(&cursor, 4);

		last = CW_MAX(last, first_in_bucket);
	}

	if (last >= first_hashed && cw_cursor_skip(&cursor, 4 * (last - first_hashed)))
		while (!(cw_cursor_uint(&cursor, 4) & 1) && !cw_failed(&cursor.fault))
			last++;

	cw_fail_like(fault, &cursor.fault);
	return cw_checked_count(last + 1, MOST_SYMBOLS, module->dynamic, fault);
}

/* Nothing states it outright: it follows from the hash table. DT_HASH has a chain for each (gABI, "Hash Table"). */
static uint64_t count_exports(const struct cw_module *module, struct cw_fault *fault)
{
	uint64_t table = dynamic_address(module, DT_HASH, fault);

	if (!table)
		return count_by_gnu_hash(module, fault);

	/* It starts with the number of buckets, which is never 0, and then that of chains. On IBM Z each has 8 bytes.
	 */
	unsigned size = cw_read_uint(module->dump, table, 4, fault) ? 4 : 8;
	return cw_checked_count(cw_read_uint(module->dump, table + size, size, fault), MOST_SYMBOLS, table, fault);
}

static void add_export(struct cw_module *module, uint64_t entry, uint64_t names, const char *prefix,
		       struct cw_symbols *symbols, struct cw_fault *fault)
{
	const struct cw_dump *dump = module->dump;
	uint64_t name_at = names + CW_ELF_GET(dump, entry, Sym, st_name, fault);

	/* One byte rules out most names, before they are copied. */
	uint64_t initial = cw_read_uint(dump, name_at, 1, fault);
	bool may_match = initial && (!*prefix || initial == (uint8_t)*prefix);
	if (!may_match || CW_ELF_GET(dump, entry, Sym, st_shndx, fault) == SHN_UNDEF)
		return;

	const char *name = cw_read_string(dump, name_at, LONGEST_NAME, &module->arena, fault);
	unsigned kind = ELF64_ST_TYPE(CW_ELF_GET(dump, entry, Sym, st_info, fault));
	if (!name || !cw_starts_with(name, prefix) || (kind != STT_FUNC && kind != STT_OBJECT))
		return;

	CW_PUSH(&symbols->list, (struct cw_symbol){
					.low = module->bias + CW_ELF_GET(dump, entry, Sym, st_value, fault),
					.size = CW_ELF_GET(dump, entry, Sym, st_size, fault),
					.name = name,
					.is_function = kind == STT_FUNC,
				});
}

void cw_module_exports(struct cw_module *module, const char *prefix, struct cw_symbols *symbols, struct cw_fault *fault)
{
	const struct cw_dump *dump = module->dump;

	if (!cw_readable(dump, module->low, sizeof(Elf64_Ehdr), fault))
		return;

	uint64_t entries = dynamic_address(module, DT_SYMTAB, fault);
	uint64_t names = dynamic_address(module, DT_STRTAB, fault);
	uint64_t count = count_exports(module, fault);

	pthread_mutex_lock(&module->lock);
	for (uint64_t i = 0; i < count && !cw_failed(fault); i++)
		add_export(module, entries + i * CW_ELF_SIZE(dump, Sym), names, prefix, symbols, fault);
	pthread_mutex_unlock(&module->lock);
}

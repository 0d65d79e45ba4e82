/*
 * OopStorages, which hold JNI's global references from JDK 11 on, and nearly all of the VM's own from JDK 17.
 *
 * They export no members, so the layout is that of gc/shared/oopStorage.hpp and oopStorage.inline.hpp. A storage starts
 * with its name and its array of blocks. Each block points back to its storage, which checks what is assumed here.
 */
#include <limits.h>

#include "dump/scan.h"
#include "hotspot/roots/scanner.h"

/* In words: an OopStorage, its ActiveArray, and a Block. */
enum { STORAGE_NAME, STORAGE_ARRAY };
enum { ARRAY_CAPACITY, ARRAY_COUNT, ARRAY_USERS, ARRAY_BLOCKS };
enum { BLOCK_USED_BITS, BLOCK_OWNER }; /* after a slot for each of those bits */

struct finder {
	struct cw_hs_scanner *scanner;
	struct cw_table seen;
	struct cw_arena names;
	bool has_found_strings, has_found_vm_globals;
};

static void finder_deinit(struct finder *finder)
{
	cw_table_deinit(&finder->seen);
	cw_arena_deinit(&finder->names);
}

static uint64_t word_of(const struct cw_hs *hs, uint64_t structure, uint64_t index, struct cw_fault *fault)
{
	return cw_read_word(hs->dump, structure + index * hs->word, fault);
}

static uint64_t word_of_block(const struct cw_hs *hs, uint64_t block, uint64_t index, struct cw_fault *fault)
{
	return word_of(hs, block, (uint64_t)CHAR_BIT * hs->word + index, fault);
}

static struct cw_cursor blocks_of(const struct cw_hs *hs, uint64_t storage, struct cw_fault *fault)
{
	enum { MOST_BLOCKS = 1 << 22 };
	uint64_t array = word_of(hs, storage, STORAGE_ARRAY, fault);
	if (!array || array % hs->word) {
		cw_fail(fault, CW_FAULT_CORRUPT, storage, "no OopStorage");
		return (struct cw_cursor){0};
	}

	uint64_t capacity = word_of(hs, array, ARRAY_CAPACITY, fault);
	uint64_t count = word_of(hs, array, ARRAY_COUNT, fault);

	if (count > capacity || !capacity || capacity > MOST_BLOCKS)
		count = cw_fail(fault, CW_FAULT_CORRUPT, storage, "no OopStorage");
	return cw_cursor_at(hs->dump, array + ARRAY_BLOCKS * hs->word, count * hs->word);
}

/* NULL if no storage lies there. */
static const char *storage_name(struct finder *finder, uint64_t storage)
{
	enum { LONGEST_NAME = 64 };
	const struct cw_hs *hs = finder->scanner->hs;
	struct cw_fault fault = {0};

	/* Most of what is tried here is no address at all. */
	if (!storage || storage % hs->word)
		return NULL;

	struct cw_cursor blocks = blocks_of(hs, storage, &fault);
	bool is_empty = blocks.at == blocks.end;
	bool owns_its_blocks =
		is_empty || word_of_block(hs, cw_cursor_uint(&blocks, hs->word), BLOCK_OWNER, &fault) == storage;
	if (!owns_its_blocks || cw_failed(&fault))
		return NULL;

	const char *name = cw_read_string(hs->dump, word_of(hs, storage, STORAGE_NAME, &fault), LONGEST_NAME,
					  &finder->names, &fault);
	return name && *name >= 'A' && *name <= 'Z' ? name : NULL;
}

/* Every weak storage has that word in its name: see the callers of OopStorageSet::create_weak. */
static struct cw_root pattern_for(const char *name)
{
	bool is_weak = strcasestr(name, "weak");
	struct cw_root pattern = {.strength = is_weak ? CW_WEAK : CW_STRONG, .holder = name};

	if (cw_starts_with(name, "JNI"))
		pattern.kind = is_weak ? CW_ROOT_JNI_WEAK_GLOBAL : CW_ROOT_JNI_GLOBAL;
	else if (strstr(name, "StringTable"))
		pattern.kind = CW_ROOT_STRING_TABLE;
	else
		pattern.kind = is_weak ? CW_ROOT_VM_WEAK : CW_ROOT_VM_GLOBAL;
	return pattern;
}

static void scan_blocks(struct cw_hs_scanner *scanner, uint64_t storage)
{
	const struct cw_hs *hs = scanner->hs;
	struct cw_fault fault = {0};
	struct cw_cursor blocks = blocks_of(hs, storage, &fault);

	while (blocks.at < blocks.end && !cw_failed(&blocks.fault)) {
		uint64_t block = cw_cursor_uint(&blocks, hs->word);
		uint64_t used = word_of_block(hs, block, BLOCK_USED_BITS, &fault);
		if (word_of_block(hs, block, BLOCK_OWNER, &fault) != storage)
			used = cw_fail(&fault, CW_FAULT_CORRUPT, block, "a block of another OopStorage");

		for (; used; used &= used - 1) {
			uint64_t slot = block + __builtin_ctzll(used) * hs->word;
			if (scanner->pattern.kind == CW_ROOT_VM_GLOBAL)
				cw_hs_report_global(scanner, slot);
			else
				cw_hs_report_slot(scanner, slot);
		}
	}
	cw_fail_like(&fault, &blocks.fault);
	cw_damage_note(scanner->damage, "roots", &fault);
}

/* False if no storage lies there. One that was scanned already is not scanned again. */
static bool scan_if_storage(struct finder *finder, uint64_t addr)
{
	const char *name = storage_name(finder, addr);
	if (!name || !cw_table_visit(&finder->seen, addr))
		return name;

	finder->scanner->pattern = pattern_for(name);
	finder->has_found_strings |= finder->scanner->pattern.kind == CW_ROOT_STRING_TABLE;
	finder->has_found_vm_globals |= finder->scanner->pattern.kind == CW_ROOT_VM_GLOBAL;
	scan_blocks(finder->scanner, addr);
	return true;
}

/*
 * Only JNI's two are exported, but OopStorageSet::_storages has all of them in one row (gc/shared/oopStorageSet.cpp).
 */
static void scan_rows_that_hold(struct finder *finder, uint64_t storage)
{
	const struct cw_hs *hs = finder->scanner->hs;
	uint8_t bytes[8];
	struct cw_pattern pointer = cw_pattern_of_number(hs->dump, storage, hs->word, bytes);

	uint64_t found = hs->library->data_low;
	for (; cw_scan_first(hs->dump, &pointer, found, hs->library->high, &found); found += hs->word) {
		uint64_t below = found, above = found;
		while (scan_if_storage(finder, cw_read_word(hs->dump, below, CW_IGNORE_FAULT)))
			below -= hs->word;
		while (scan_if_storage(finder, cw_read_word(hs->dump, above, CW_IGNORE_FAULT)))
			above += hs->word;
	}
}

/*
 * JDK 11 has no such row. One static points to the weak storage of SystemDictionary, and another to the StringTable,
 * which has `_weak_handles` among its first members (classfile/stringTable.hpp).
 */
static void scan_scattered(struct finder *finder)
{
	enum { WORDS_TO_TRY = 5 };
	const struct cw_hs *hs = finder->scanner->hs;
	const struct cw_module *library = hs->library;
	struct cw_cursor statics = cw_cursor_at(hs->dump, library->data_low, library->high - library->data_low);

	while (statics.at < statics.end && !cw_failed(&statics.fault)) {
		uint64_t addr = cw_cursor_uint(&statics, hs->word);
		bool is_in_library = addr >= library->low && addr < library->high;
		if (!addr || addr % hs->word || is_in_library ||
		    !cw_readable(hs->dump, addr, hs->word, CW_IGNORE_FAULT))
			continue;

		if (!scan_if_storage(finder, addr))
			for (uint64_t i = 0; i < WORDS_TO_TRY; i++)
				scan_if_storage(finder, word_of(hs, addr, i, CW_IGNORE_FAULT));
	}
}

void cw_hs_scan_storages(struct cw_hs_scanner *scanner)
{
	static const char *const exported[] = {"_global_handles", "_weak_global_handles"};
	const struct cw_hs *hs = scanner->hs;
	CW_SCOPED(finder_deinit) struct finder finder = {.scanner = scanner};
	struct cw_fault fault = {0};

	for (size_t i = 0; i < CW_COUNT(exported); i++) {
		uint64_t storage = cw_hs_static(hs, "JNIHandles", exported[i], &fault);
		if (storage_name(&finder, storage))
			scan_rows_that_hold(&finder, storage);
		else
			cw_fail(&fault, CW_FAULT_UNSUPPORTED, storage, "an OopStorage of another layout");
	}
	if (!finder.has_found_strings)
		scan_scattered(&finder);

	bool has_plain_statics = cw_member_find(hs->types, "Universe", "_main_thread_group").field;
	if (!finder.has_found_vm_globals && !has_plain_statics)
		cw_fail(&fault, CW_FAULT_UNSUPPORTED, 0,
			"the VM's own references, for which neither a storage nor _main_thread_group was found");
	if (!finder.has_found_strings)
		cw_fail(&fault, CW_FAULT_UNSUPPORTED, 0, "a table of interned strings that was not found");
	cw_damage_note(scanner->damage, "roots", &fault);
}

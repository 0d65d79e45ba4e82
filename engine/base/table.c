#include "base/table.h"

#include <string.h>

#include "base/alloc.h"

enum { FIRST_CAPACITY = 16 };

static struct cw_table_entry *entry_for_key(const struct cw_table *table, uint64_t key)
{
	size_t at = cw_table_home(table, key);
	while (table->entries[at].key != key && table->entries[at].key)
		at = (at + 1) & (table->capacity - 1);
	return &table->entries[at];
}

static void grow_table(struct cw_table *table)
{
	struct cw_table old = *table;
	table->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
	table->entries = cw_alloc(table->capacity, sizeof *table->entries);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].key)
			*entry_for_key(table, old.entries[i].key) = old.entries[i];
	free(old.entries);
}

bool cw_table_put(struct cw_table *table, uint64_t key, const void *value)
{
	if (!key)
		return false;
	if (table->count * 2 >= table->capacity)
		grow_table(table);

	struct cw_table_entry *entry = entry_for_key(table, key);
	bool is_new = !entry->key;
	*entry = (struct cw_table_entry){key, (void *)value};
	table->count += is_new;
	return is_new;
}

bool cw_table_visit(struct cw_table *table, uint64_t key)
{
	static const char present;
	return !cw_table_get(table, key) && cw_table_put(table, key, &present);
}

void cw_table_deinit(struct cw_table *table)
{
	free(table->entries);
	*table = (struct cw_table){0};
}

/* A word at a time: opening a dump hashes tens of thousands of long names. */
static size_t hash_name(const char *name, size_t length)
{
	uint64_t hash = length;
	for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
		uint64_t word = 0;
		if (length - at >= sizeof word)
			memcpy(&word, name + at, sizeof word);
		else
			memcpy(&word, name + at, length - at);
		hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
		hash ^= hash >> 32;
	}
	return (size_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static struct cw_name_entry *entry_for_name(const struct cw_name_table *table, const char *name, size_t length)
{
	for (size_t at = hash_name(name, length);; at++) {
		struct cw_name_entry *entry = &table->entries[at & (table->capacity - 1)];
		if (!entry->name || (strncmp(entry->name, name, length) == 0 && !entry->name[length]))
			return entry;
	}
}

void *cw_name_table_get(const struct cw_name_table *table, const char *name)
{
	return cw_name_table_get_bytes(table, name, strlen(name));
}

void *cw_name_table_get_bytes(const struct cw_name_table *table, const char *name, size_t length)
{
	return table->capacity ? entry_for_name(table, name, strnlen(name, length))->value : NULL;
}

static void grow_name_table(struct cw_name_table *table)
{
	struct cw_name_table old = *table;
	table->capacity = old.capacity ? old.capacity * 4 : FIRST_CAPACITY;
	table->entries = cw_alloc(table->capacity, sizeof *table->entries);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].name)
			*entry_for_name(table, old.entries[i].name, strlen(old.entries[i].name)) = old.entries[i];
	free(old.entries);
}

bool cw_name_table_put(struct cw_name_table *table, const char *name, const void *value)
{
	if (table->count * 2 >= table->capacity)
		grow_name_table(table);

	struct cw_name_entry *entry = entry_for_name(table, name, strlen(name));
	bool is_new = !entry->name;
	*entry = (struct cw_name_entry){name, (void *)value};
	table->count += is_new;
	return is_new;
}

void cw_name_table_deinit(struct cw_name_table *table)
{
	free(table->entries);
	*table = (struct cw_name_table){0};
}

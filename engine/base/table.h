/* Hash tables from an address or a name to a pointer. Both start as `{0}`; neither locks. */
#ifndef CW_BASE_TABLE_H
#define CW_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cw_table_entry {
	uint64_t key; /* 0 marks a free entry, so 0 is no key */
	void *value;
};

struct cw_table {
	struct cw_table_entry *entries;
	size_t count, capacity;
};

static inline size_t cw_table_home(const struct cw_table *table, uint64_t key)
{
	return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (table->capacity - 1);
}

/* NULL if the key is absent. Inline because heap walks call it for each object. */
static inline void *cw_table_get(const struct cw_table *table, uint64_t key)
{
	if (!table->capacity)
		return NULL;
	size_t at = cw_table_home(table, key);
	while (table->entries[at].key != key && table->entries[at].key)
		at = (at + 1) & (table->capacity - 1);
	return table->entries[at].value;
}

/* Adds or replaces; true if the key was new. It cannot fail (base/alloc.h), and may move the entries. */
bool cw_table_put(struct cw_table *table, uint64_t key, const void *value);
/* For use as a set, such as the nodes that a list walk has met: true the first time a key is given. */
bool cw_table_visit(struct cw_table *table, uint64_t key);
/* Frees the table's own memory. The values stay the caller's. */
void cw_table_deinit(struct cw_table *table);

/* Names are borrowed, and must outlive the table. */
struct cw_name_table {
	struct cw_name_entry {
		const char *name; /* NULL marks a free entry */
		void *value;
	} * entries;
	size_t count, capacity;
};

/* These work as those above do. With `length`, the name needs no NUL. */
void *cw_name_table_get(const struct cw_name_table *table, const char *name);
void *cw_name_table_get_bytes(const struct cw_name_table *table, const char *name, size_t length);
bool cw_name_table_put(struct cw_name_table *table, const char *name, const void *value);
void cw_name_table_deinit(struct cw_name_table *table);

#endif

#include "native/dwarf_index.h"

#include <dwarf.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/limits.h"
#include "base/scope.h"
#include "dump/cache.h"
#include "native/dwarf_calls.h"

struct indexer {
	struct cw_dwarf_index *index;
	struct cw_module *module;
	struct cw_job *job;
	struct cw_text key;			    /* a kind's letter, and the scopes around the entry in hand */
	size_t scope_ends[CW_LIMIT_TYPE_DEPTH + 1]; /* how much of `key` each depth inherits */
	bool is_built;
};

/* The first definition of a name counts. False for any later one. */
static bool add_name(struct cw_dwarf_index *index, const char *key, uint64_t offset)
{
	if (cw_name_table_get(&index->offsets, key))
		return false;

	key = cw_arena_copy(&index->arena, key);
	if (key[0] == CW_DWARF_TYPE && strstr(key, "::"))
		cw_table_put(&index->names, offset, key);
	return cw_name_table_put(&index->offsets, key, (void *)(uintptr_t)offset);
}

/* A static member is defined outside its class, so only its mangled name has its scope. */
static void add_variable(struct indexer *indexer, const struct cw_die *die)
{
	CW_SCOPED(cw_text_deinit) struct cw_text key = {0};
	struct cw_die declared = *die;

	cw_dwarf_entry(indexer->module->debug_info, die->origin, &declared);
	const char *mangled = die->linkage_name ? die->linkage_name : declared.linkage_name;
	const char *scopes = indexer->key.bytes + 1;

	cw_text_add_repeated(&key, CW_DWARF_VARIABLE, 1);
	if (mangled)
		cw_demangle(mangled, &key);
	else
		cw_text_printf(&key, "%s%s", scopes, cw_or_empty(declared.name));
	add_name(indexer->index, key.bytes, die->offset);
}

static bool index_entry(void *context, const struct cw_die *die, unsigned depth)
{
	struct indexer *indexer = context;
	struct cw_text *key = &indexer->key;
	bool is_namespace = die->tag == DW_TAG_namespace, is_enum = die->tag == DW_TAG_enumeration_type;
	bool has_members = is_enum || die->tag == DW_TAG_structure_type || die->tag == DW_TAG_class_type ||
			   die->tag == DW_TAG_union_type;
	bool is_constant = die->has_value && die->tag != DW_TAG_template_value_parameter;
	bool is_bare_declaration = die->is_declaration && !die->has_value;

	cw_text_truncate(key, indexer->scope_ends[depth]);
	indexer->scope_ends[depth + 1] = key->length;

	if (die->tag == DW_TAG_variable && die->address)
		add_variable(indexer, die);
	if (!die->name || is_bare_declaration)
		return is_namespace || is_enum;

	cw_text_add(key, die->name);
	key->bytes[0] = die->has_value ? CW_DWARF_CONSTANT : CW_DWARF_TYPE;
	bool is_new = false;
	if (has_members || is_constant || die->tag == DW_TAG_typedef)
		is_new = add_name(indexer->index, key->bytes, die->offset);

	/* An enum's constants belong to the scope around it. */
	cw_text_add(key, "::");
	if (!is_enum)
		indexer->scope_ends[depth + 1] = key->length;

	/* Headers repeat in every unit: going into each type only once is what makes this quick. */
	return is_namespace || (is_new && has_members);
}

/* False if cancelled. */
static bool build_index(struct indexer *indexer)
{
	struct cw_dwarf *dwarf = cw_module_debug_info(indexer->module, indexer->job);

	cw_text_add_repeated(&indexer->key, CW_DWARF_TYPE, 1);
	indexer->scope_ends[0] = indexer->key.length;
	indexer->is_built = !dwarf || cw_dwarf_walk(dwarf, index_entry, indexer, indexer->job);

	cw_text_deinit(&indexer->key);
	return indexer->is_built;
}

/* The file holds "OFFSET KEY" records, each ended by a NUL. */
static bool build_into_cache(void *context, const char *folder, struct cw_error *error)
{
	struct indexer *indexer = context;
	const struct cw_name_table *table = &indexer->index->offsets;
	CW_SCOPED_MEMORY char *path = cw_new_string("%s/names", folder);
	struct cw_new_file file;

	/* A file that yields nothing now may be repaired, or be read by a newer libdwarf. */
	if (!build_index(indexer) || !table->count)
		return false;
	if (!cw_new_file_open(&file, path, true, error))
		return false;

	for (size_t i = 0; i < table->capacity; i++) {
		const struct cw_name_entry *entry = &table->entries[i];

		if (entry->name)
			fprintf(file.stream, "%" PRIxPTR " %s%c", (uintptr_t)entry->value, entry->name, 0);
	}
	return cw_new_file_commit(&file, error);
}

static bool read_from_cache(struct cw_dwarf_index *index, const char *folder)
{
	CW_SCOPED_MEMORY char *path = cw_new_string("%s/names", folder);
	CW_SCOPED_MEMORY char *record = NULL;
	size_t capacity = 0;
	FILE *stream = fopen(path, "re");

	if (!stream)
		return false;

	while (getdelim(&record, &capacity, '\0', stream) > 0) {
		char *space;
		uint64_t offset = strtoull(record, &space, 16);

		if (offset && *space == ' ')
			add_name(index, space + 1, offset);
	}
	fclose(stream);
	return true;
}

static void load_through_cache(struct indexer *indexer)
{
	struct cw_module *module = indexer->module;
	const char *file = cw_module_debug_file(module, indexer->job);
	struct stat status;

	if (!file || !module->build_id || stat(file, &status) != 0)
		return;

	/* Tools such as dwz keep the build id, but move every entry. */
	CW_SCOPED_MEMORY char *key = cw_new_string("dwarf-2-%s-%jd%s", module->build_id, (intmax_t)status.st_size,
						   module->shared_debug_file ? "-shared" : "");
	struct cw_cache_entry entry;
	struct cw_error unused;
	if (!cw_cache_hold(&entry, key, file, build_into_cache, indexer, indexer->job, &unused))
		return;

	if (!indexer->is_built)
		indexer->is_built = read_from_cache(indexer->index, entry.path);
	cw_cache_release(&entry);
}

bool cw_dwarf_index_load(struct cw_dwarf_index *index, struct cw_module *module, struct cw_job *job)
{
	struct indexer indexer = {.index = index, .module = module, .job = job};

	/* A cache that cannot be written costs only time. */
	load_through_cache(&indexer);
	if (!indexer.is_built && !cw_job_cancelled(job))
		build_index(&indexer);

	if (!indexer.is_built)
		cw_dwarf_index_deinit(index);
	return indexer.is_built;
}

void cw_dwarf_index_deinit(struct cw_dwarf_index *index)
{
	cw_name_table_deinit(&index->offsets);
	cw_table_deinit(&index->names);
	cw_arena_deinit(&index->arena);
	*index = (struct cw_dwarf_index){0};
}

uint64_t cw_dwarf_index_find(const struct cw_dwarf_index *index, enum cw_dwarf_name kind, const char *name)
{
	CW_SCOPED_MEMORY char *key = cw_new_string("%c%s", kind, name);

	return (uintptr_t)cw_name_table_get(&index->offsets, key);
}

#include "native/dwarf_index.h"

#include <dwarf.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/limits.h"
#include "dump/cache.h"
#include "native/dwarf_calls.h"

struct indexer {
	struct cw_dwarf_index *index;
	struct cw_module *module;
	struct cw_job *job;
	struct cw_text key;
	size_t scope_ends[CW_LIMIT_TYPE_DEPTH + 1]; /* how much of `key` each depth inherits */
	bool is_built;
};

static bool add(struct cw_dwarf_index *index, const char *key, uint64_t offset)
{
	if (cw_name_table_get(&index->offsets, key))
		return false;
	key = cw_arena_copy(&index->arena, key);
	if (key[0] == CW_DWARF_TYPE && strstr(key, "::"))
		cw_table_put(&index->names, offset, key);
	return cw_name_table_put(&index->offsets, key, (void *)(uintptr_t)offset);
}

static void add_variable(struct indexer *indexer, const struct cw_die *die)
{
	struct cw_die declared = *die;
	cw_dwarf_entry(indexer->module->debug_info, die->origin, &declared);
	const char *linkage = die->linkage_name ? die->linkage_name : declared.linkage_name;
	struct cw_text key = {0};
	cw_text_add_repeated(&key, CW_DWARF_VARIABLE, 1);
	if (linkage)
		cw_demangle(linkage, &key);
	else
		cw_text_printf(&key, "%s%s", indexer->key.bytes + 1, cw_or_empty(declared.name));
	add(indexer->index, key.bytes, die->offset);
	cw_text_deinit(&key);
}

static bool visit(void *context, const struct cw_die *die, unsigned depth)
{
	struct indexer *indexer = context;
	struct cw_text *key = &indexer->key;
	cw_text_truncate(key, indexer->scope_ends[depth]);
	indexer->scope_ends[depth + 1] = key->length;
	bool is_aggregate =
		die->tag == DW_TAG_structure_type || die->tag == DW_TAG_class_type || die->tag == DW_TAG_union_type;
	bool is_enum = die->tag == DW_TAG_enumeration_type;
	if (die->tag == DW_TAG_variable && die->address)
		add_variable(indexer, die);
	if (!die->name || (die->is_declaration && !die->has_value))
		return die->tag == DW_TAG_namespace || is_enum;
	cw_text_add(key, die->name);
	key->bytes[0] = die->has_value ? CW_DWARF_CONSTANT : CW_DWARF_TYPE;
	/* Headers repeat in every unit: going into each type only once is what makes this quick. */
	bool is_new = (is_aggregate || is_enum || die->tag == DW_TAG_typedef ||
		       (die->has_value && die->tag != DW_TAG_template_value_parameter)) &&
		      add(indexer->index, key->bytes, die->offset);
	cw_text_add(key, "::");
	if (!is_enum)
		indexer->scope_ends[depth + 1] = key->length;
	return die->tag == DW_TAG_namespace || (is_new && (is_aggregate || is_enum));
}

static bool build(struct indexer *indexer)
{
	struct cw_dwarf *dwarf = cw_module_debug_info(indexer->module, indexer->job);
	cw_text_add_repeated(&indexer->key, CW_DWARF_TYPE, 1);
	indexer->scope_ends[0] = 1;
	indexer->is_built = !dwarf || cw_dwarf_walk(dwarf, visit, indexer, indexer->job);
	cw_text_deinit(&indexer->key);
	return indexer->is_built;
}

/* The file holds "OFFSET KEY" records, each ended by a NUL. */
static bool fill_entry(void *context, const char *folder, struct cw_error *error)
{
	struct indexer *indexer = context;
	const struct cw_name_table *table = &indexer->index->offsets;
	struct cw_new_file file;
	/* A file that yields nothing now may be repaired, or be read by a newer libdwarf. */
	if (!build(indexer) || !table->count ||
	    !cw_new_file_open(&file, cw_arena_format(&indexer->index->arena, "%s/names", folder), true, error))
		return false;
	for (const struct cw_name_entry *entry = table->entries; entry && entry < table->entries + table->capacity;
	     entry++)
		if (entry->name)
			fprintf(file.stream, "%" PRIxPTR " %s%c", (uintptr_t)entry->value, entry->name, 0);
	return cw_new_file_commit(&file, error);
}

static bool read_entry(struct cw_dwarf_index *index, const char *folder)
{
	FILE *stream = fopen(cw_arena_format(&index->arena, "%s/names", folder), "re");
	char *record = NULL, *key;
	size_t capacity = 0;
	if (!stream)
		return false;
	while (getdelim(&record, &capacity, '\0', stream) > 0) {
		uint64_t offset = strtoull(record, &key, 16);
		if (offset && *key == ' ')
			add(index, key + 1, offset);
	}
	free(record);
	fclose(stream);
	return true;
}

bool cw_dwarf_index_load(struct cw_dwarf_index *index, struct cw_module *module, struct cw_job *job)
{
	struct indexer indexer = {.index = index, .module = module, .job = job};
	struct cw_cache_entry entry;
	struct cw_error unused;
	const char *file = cw_module_debug_file(module, job);
	struct stat status;
	/* Tools such as dwz keep the build id, but move every entry. */
	if (file && module->build_id && stat(file, &status) == 0 &&
	    cw_cache_hold(&entry,
			  cw_arena_format(&index->arena, "dwarf-2-%s-%jd%s", module->build_id, (intmax_t)status.st_size,
					  module->shared_debug_file ? "-shared" : ""),
			  file, fill_entry, &indexer, job, &unused)) {
		indexer.is_built = indexer.is_built || read_entry(index, entry.path);
		cw_cache_release(&entry);
	}
	/* A cache that cannot be written costs only time. */
	if (indexer.is_built || (!cw_job_cancelled(job) && build(&indexer)))
		return true;
	cw_dwarf_index_deinit(index);
	return false;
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
	char *key = cw_new_string("%c%s", kind, name);
	uint64_t offset = (uintptr_t)cw_name_table_get(&index->offsets, key);
	free(key);
	return offset;
}

/* The VM's own structures, and its compiled methods. */
#include "openj9/extents/extents.h"
#include "openj9/threads/stack.h"
#include "vm/explorer.h"

struct reporter {
	const struct cw_j9 *j9;
	const struct cw_extent_visitor *visitor;
	struct cw_fault fault;
};

static void report_code(struct reporter *reporter, struct cw_ptr metadata, const char *low, const char *high,
			const char *title, const char *part)
{
	struct cw_extent extent = {
		.low = cw_ptr_get(metadata, low, &reporter->fault),
		.high = cw_ptr_get(metadata, high, &reporter->fault),
		.kind = CW_PLACE_COMPILED_METHOD,
		.use = CW_MEMORY_CODE,
	};
	cw_extent_report(reporter->visitor, extent, "%s%s", title, part);
}

static void report_compiled(void *context, uint64_t addr)
{
	struct reporter *reporter = context;
	struct cw_ptr metadata = cw_j9_ptr(reporter->j9, "J9JITExceptionTable", addr);
	struct cw_arena arena = {0};
	struct cw_method method;
	uint64_t ram_method = cw_ptr_get(metadata, "ramMethod", &reporter->fault);
	bool has_method = cw_method_at(reporter->j9->runtime, ram_method, &arena, &method, CW_IGNORE_FAULT);
	const char *title = has_method ? cw_method_title(&method, &arena) : "a stub";

	report_code(reporter, metadata, "startPC", "endWarmPC", title, "");
	report_code(reporter, metadata, "startColdPC", "endPC", title, ", cold part");

	uint32_t size = cw_ptr_get(metadata, "size", &reporter->fault);
	struct cw_extent whole = {.low = addr, .high = addr + size, .kind = CW_PLACE_COMPILED_METHOD};
	struct cw_extent header = {.low = addr,
				   .high = addr + cw_ptr_target_size(metadata),
				   .kind = CW_PLACE_STRUCTURE,
				   .type = metadata.type};
	cw_extent_report(reporter->visitor, whole, "metadata and stack maps of %s", title);
	cw_extent_report(reporter->visitor, header, "J9JITExceptionTable");
	cw_arena_deinit(&arena);
}

/* A container's elements are untyped; the member that holds it says what they are. NULL if that is not known. */
static const struct cw_type *element_type(const struct cw_j9 *j9, const struct cw_field *via)
{
	static const struct {
		const char *member, *type;
	} elements[] = {
		{"classLoaderBlocks", "J9ClassLoader"},
		{"systemProperties", "J9VMSystemProperty"},
		{"dllLoadTable", "J9VMDllLoadInfo"},
		{"sharedLibraries", "J9NativeLibrary"},
		{"segmentPool", "J9MemorySegment"},
		{"thread_pool", "J9Thread"},
		{"monitorEnterRecordPool", "J9MonitorEnterRecord"},
		{"monitorTable", "J9ObjectMonitor"},
		{"jniGlobalReferences", "j9object_t"},
		{"jniWeakGlobalReferences", "j9object_t"},
		{"classLoadingConstraints", "J9ClassLoadingConstraint"},
		{"classLocationHashTable", "J9ClassLocation"},
		{"monitorTableListPool", "J9MonitorTableListEntry"},
		{"jniReferenceFrames", "J9JNIReferenceFrame"},
	};
	for (size_t i = 0; via && i < CW_COUNT(elements); i++)
		if (strcmp(elements[i].member, via->name) == 0)
			return cw_types_find(j9->types, elements[i].type);
	return NULL;
}

struct container {
	struct cw_explorer *explorer;
	const char *kind;
	const struct cw_field *via; /* may be NULL */
	const struct cw_type *element_type;
	uint16_t element_size;
};

static const char *name_of(const struct cw_field *via)
{
	return via ? via->name : "";
}

static void report_element(void *context, uint64_t addr)
{
	const struct container *container = context;
	const struct cw_type *type = container->element_type;
	if (type && type->kind == CW_TYPE_STRUCT) {
		cw_explorer_add(container->explorer, cw_ptr_to(type, addr), container->via);
		return;
	}

	struct cw_extent extent = {
		.low = addr, .high = addr + container->element_size, .kind = CW_PLACE_ELEMENT, .type = type};
	cw_extent_report(container->explorer->visitor, extent, "entry of the %s %s", container->kind,
			 name_of(container->via));
}

/* The explorer only supposes that a container is there, so here and below a read that fails is no damage. */
static void explore_hash_table(struct cw_explorer *explorer, struct cw_ptr table, const struct cw_field *via)
{
	const struct cw_j9 *j9 = explorer->runtime->vm;
	struct cw_extent buckets = {.low = cw_ptr_get(table, "nodes", CW_IGNORE_FAULT), .kind = CW_PLACE_TABLE};
	buckets.high = buckets.low + cw_ptr_get(table, "tableSize", CW_IGNORE_FAULT) * j9->word;
	cw_extent_report(explorer->visitor, buckets, "buckets of the hash table %s", name_of(via));

	/* Without a pool, the entries lie in the buckets themselves. */
	if (!cw_ptr_get(table, "listNodePool", CW_IGNORE_FAULT))
		return;
	struct container container = {
		.explorer = explorer,
		.kind = "hash table",
		.via = via,
		.element_type = element_type(j9, via),
		.element_size = cw_ptr_get(table, "entrySize", CW_IGNORE_FAULT),
	};
	cw_j9_table_each(table, report_element, &container, NULL);
}

static void explore_pool(struct cw_explorer *explorer, struct cw_ptr pool, const struct cw_field *via)
{
	struct container container = {
		.explorer = explorer,
		.kind = "pool",
		.via = via,
		.element_type = element_type(explorer->runtime->vm, via),
		.element_size = cw_ptr_get(pool, "elementSize", CW_IGNORE_FAULT),
	};
	cw_j9_pool_each(pool, report_element, &container, NULL);
}

/* Classes and compiled methods have walkers of their own, which know more than types tell. */
static bool is_left_to_others(const char *type)
{
	static const char *const types[] = {
		"J9Class",	 "J9ROMClass",	    "J9Method", "J9ConstantPool",      "J9UTF8",
		"J9ROMMethod",	 "J9ROMFieldShape", "J9ITable", "J9JITExceptionTable", "J9StackWalkState",
		"J9AVLTreeNode",
	};
	for (size_t i = 0; i < CW_COUNT(types); i++)
		if (strcmp(types[i], type) == 0)
			return true;
	return false;
}

static bool is_member_of(const struct cw_field *via, const char *type)
{
	return via && strcmp(via->owner->name, type) == 0;
}

static bool is_misleading(const struct cw_field *via)
{
	/* What a finished stack walk left behind leads nowhere that is still true. */
	if (is_member_of(via, "J9StackWalkState"))
		return true;
	/* In a free monitor it is the next free one. Threads are found in their pool. */
	return is_member_of(via, "J9ThreadMonitor") && strcmp(via->name, "owner") == 0;
}

static bool admit(struct cw_explorer *explorer, struct cw_ptr structure, const struct cw_field *via)
{
	const char *type = structure.type->name;
	if (is_left_to_others(type) || is_misleading(via))
		return false;

	if (strcmp(type, "J9HashTable") == 0)
		explore_hash_table(explorer, structure, via);
	else if (strcmp(type, "J9Pool") == 0 && !is_member_of(via, "J9HashTable"))
		explore_pool(explorer, structure, via);
	return true;
}

void cw_j9_list_details(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor,
			struct cw_damage_log *damage, struct cw_job *job)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct reporter reporter = {.j9 = j9, .visitor = visitor};
	cw_j9_each_metadata(j9, report_compiled, &reporter, damage);
	cw_j9_note_missing_name(damage, "compiled methods", &reporter.fault);

	struct cw_explorer explorer = {.runtime = runtime, .visitor = visitor, .admit = admit};
	cw_explorer_add(&explorer, j9->vm, NULL);
	cw_explorer_add(&explorer, j9->extensions, NULL);
	CW_J9_EACH_THREAD (threads, j9, damage)
		cw_explorer_add(&explorer, threads.node, NULL);
	CW_EACH (region, &cw_heap(runtime)->regions)
		cw_explorer_add(&explorer, cw_ptr_to(region->descriptor_type, region->descriptor), NULL);
	cw_explorer_run(&explorer, job);
	cw_explorer_deinit(&explorer);
}

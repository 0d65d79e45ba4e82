/* The VM's memory outside the heap: segments, structures, compiled methods and tagged allocations. */
#include "vm/explorer.h"

#include "base/limits.h"
#include "dump/scan.h"
#include "openj9/threads/stack.h"

struct reporter {
	const struct cw_j9 *j9;
	const struct cw_extent_visitor *visitor;
};

static void report_segments(const struct reporter *reporter, const char *path, enum cw_memory_use use, const char *what,
			    struct cw_damage_log *damage)
{
	struct cw_ptr owner = cw_ptr_follow(reporter->j9->vm, path);
	if (!cw_ptr_is_set(owner))
		return;
	/* The code cache keeps its segments' own descriptors among the code, which a core may well lack. */
	CW_WALK (list, cw_ptr_follow(owner, "nextSegment"), "nextSegment", use == CW_MEMORY_CODE ? NULL : damage,
		 "segments") {
		uint64_t type = cw_ptr_get(list.node, "type", CW_IGNORE_FAULT);
		const char *kind = type & cw_j9_flag(reporter->j9, "MEMORY_TYPE_ROM_CLASS")   ? "ROM "
				   : type & cw_j9_flag(reporter->j9, "MEMORY_TYPE_RAM_CLASS") ? "RAM "
											      : "";
		cw_extent_report(reporter->visitor,
				 (struct cw_extent){cw_ptr_get(list.node, "heapBase", CW_IGNORE_FAULT),
						    cw_ptr_get(list.node, "heapTop", CW_IGNORE_FAULT), "segment",
						    .use = use},
				 "%s%s", use == CW_MEMORY_CLASSES ? kind : "", what);
	}
}

static void report_table(const struct reporter *reporter, struct cw_ptr owner, const char *handle, const char *what)
{
	cw_extent_report_area(reporter->visitor, cw_ptr_member(owner, handle), "_memoryBase", "_memoryTop",
			      CW_MEMORY_COLLECTOR, what);
}

static void report_collector(const struct reporter *reporter)
{
	struct cw_ptr extensions = reporter->j9->extensions, collector = cw_ptr_follow(extensions, "_globalCollector");
	cw_extent_report_area(reporter->visitor, extensions, "heap->_vmemHandle->_memoryBase",
			      "heap->_vmemHandle->_memoryTop", CW_MEMORY_HEAP, "reserved for the Java heap");
	cw_extent_report_area(reporter->visitor, extensions, "largeObjectVirtualMemory->_heapBase",
			      "largeObjectVirtualMemory->_heapTop", CW_MEMORY_HEAP, "elements of arrays off the heap");
	report_table(reporter, extensions, "cardTable->_cardTableMemoryHandle", "card table");
	if (cw_ptr_get(extensions, "_isVLHGC", CW_IGNORE_FAULT)) {
		report_table(reporter, cw_ptr_cast(collector, "MM_IncrementalGenerationalGC"),
			     "_markMapManager->_previousMarkMap->_heapMapMemoryHandle", "mark map");
		report_table(reporter, cw_ptr_cast(collector, "MM_IncrementalGenerationalGC"),
			     "_markMapManager->_nextMarkMap->_heapMapMemoryHandle", "next mark map");
	} else if (cw_ptr_get(extensions, "_isStandardGC", CW_IGNORE_FAULT)) {
		report_table(reporter, cw_ptr_cast(collector, "MM_ParallelGlobalGC"),
			     "_markingScheme->_markMap->_heapMapMemoryHandle", "mark map");
	} else {
		report_table(reporter, extensions, "realtimeGC->_markingScheme->_markMap->_heapMapMemoryHandle",
			     "mark map");
	}
}

static void list_areas(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor,
		       struct cw_damage_log *damage)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct reporter reporter = {j9, visitor};
	report_segments(&reporter, "classMemorySegments", CW_MEMORY_CLASSES, "classes", damage);
	report_segments(&reporter, "memorySegments", CW_MEMORY_OTHER, "the VM's own, or the JIT's", damage);
	report_segments(&reporter, "jitConfig->codeCacheList", CW_MEMORY_CODE, "JIT code cache", damage);
	report_segments(&reporter, "jitConfig->dataCacheList", CW_MEMORY_CODE, "JIT data cache", damage);
	report_collector(&reporter);
	CW_WALK (caches, cw_ptr_follow(j9->vm, "sharedClassConfig->cacheDescriptorList"), "next", NULL, NULL) {
		uint64_t low = cw_ptr_get(caches.node, "cacheStartAddress", CW_IGNORE_FAULT);
		cw_extent_report(visitor,
				 (struct cw_extent){low,
						    low + cw_ptr_get(caches.node, "cacheSizeBytes", CW_IGNORE_FAULT),
						    "archive", .use = CW_MEMORY_CLASSES},
				 "shared class cache");
	}
	cw_extent_report(visitor, (struct cw_extent){j9->blob, j9->blob + j9->blob_size, "type-data"},
			 "the VM's description of its structures (j9ddr.dat)");
}

static void report_compiled(void *context, uint64_t addr)
{
	const struct reporter *reporter = context;
	struct cw_arena arena = {0};
	struct cw_method method;
	struct cw_fault fault = {0};
	struct cw_ptr metadata = cw_j9_ptr(reporter->j9, "J9JITExceptionTable", addr);
	const char *title =
		cw_method_at(reporter->j9->runtime, cw_ptr_get(metadata, "ramMethod", &fault), &arena, &method, &fault)
			? cw_method_title(&method, &arena)
			: "a stub";
	cw_extent_report(reporter->visitor,
			 (struct cw_extent){cw_ptr_get(metadata, "startPC", &fault),
					    cw_ptr_get(metadata, "endWarmPC", &fault), "compiled-method",
					    .use = CW_MEMORY_CODE},
			 "%s", title);
	cw_extent_report(reporter->visitor,
			 (struct cw_extent){cw_ptr_get(metadata, "startColdPC", &fault),
					    cw_ptr_get(metadata, "endPC", &fault), "compiled-method",
					    .use = CW_MEMORY_CODE},
			 "%s, cold part", title);
	cw_extent_report(
		reporter->visitor,
		(struct cw_extent){addr, addr + (uint32_t)cw_ptr_get(metadata, "size", &fault), "compiled-method"},
		"metadata and stack maps of %s", title);
	cw_extent_report(
		reporter->visitor,
		(struct cw_extent){addr, addr + cw_ptr_target_size(metadata), "structure", .type = metadata.type},
		"J9JITExceptionTable");
	cw_arena_deinit(&arena);
}

/* A container's elements are untyped; the member that holds it says what they are. */
static const struct cw_type *element_type(const struct cw_j9 *j9, const struct cw_field *via)
{
	static const char *const elements[][2] = {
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
		if (strcmp(elements[i][0], via->name) == 0)
			return cw_types_find(j9->types, elements[i][1]);
	return NULL;
}

struct container {
	struct cw_explorer *explorer;
	const struct cw_field *via;
	const struct cw_type *type;
	uint64_t size;
	const char *kind;
};

static void report_element(void *context, uint64_t addr)
{
	const struct container *container = context;
	if (container->type && container->type->kind == CW_TYPE_STRUCT)
		cw_explorer_add(container->explorer, cw_ptr_to(container->type, addr), container->via);
	else
		cw_extent_report(container->explorer->visitor,
				 (struct cw_extent){addr, addr + container->size, "element", .type = container->type},
				 "entry of the %s %s", container->kind, container->via ? container->via->name : "");
}

static bool admit(struct cw_explorer *explorer, struct cw_ptr structure, const struct cw_field *via)
{
	static const char *const class_parts[] = {"J9Class",	      "J9ROMClass",   "J9Method",
						  "J9ConstantPool",   "J9UTF8",	      "J9ROMMethod",
						  "J9ROMFieldShape",  "J9ITable",     "J9JITExceptionTable",
						  "J9StackWalkState", "J9AVLTreeNode"};
	const struct cw_j9 *j9 = explorer->runtime->vm;
	const char *name = structure.type->name;
	for (size_t i = 0; i < CW_COUNT(class_parts); i++)
		if (strcmp(class_parts[i], name) == 0)
			return false;
	/* What a finished stack walk left behind leads nowhere that is still true. */
	if (via && strcmp(via->owner->name, "J9StackWalkState") == 0)
		return false;
	/* In a free monitor it is the next free one. Threads are found in their pool. */
	if (via && strcmp(via->owner->name, "J9ThreadMonitor") == 0 && strcmp(via->name, "owner") == 0)
		return false;
	struct container container = {explorer, via, element_type(j9, via)};
	if (strcmp(name, "J9HashTable") == 0) {
		uint64_t nodes = cw_ptr_get(structure, "nodes", CW_IGNORE_FAULT);
		container.size = (uint16_t)cw_ptr_get(structure, "entrySize", CW_IGNORE_FAULT);
		container.kind = "hash table";
		cw_extent_report(
			explorer->visitor,
			(struct cw_extent){
				nodes, nodes + cw_ptr_get(structure, "tableSize", CW_IGNORE_FAULT) * j9->word, "table"},
			"buckets of the hash table %s", via ? via->name : "");
		if (cw_ptr_get(structure, "listNodePool", CW_IGNORE_FAULT))
			cw_j9_table_each(structure, report_element, &container, NULL);
	} else if (strcmp(name, "J9Pool") == 0 && !(via && strcmp(via->owner->name, "J9HashTable") == 0)) {
		container.size = (uint16_t)cw_ptr_get(structure, "elementSize", CW_IGNORE_FAULT);
		container.kind = "pool";
		cw_j9_pool_each(structure, report_element, &container, NULL);
	}
	return true;
}

static void list_details(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor,
			 struct cw_damage_log *damage, struct cw_job *job)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_explorer explorer = {runtime, visitor, admit};
	cw_j9_each_metadata(j9, report_compiled, &(struct reporter){j9, visitor}, damage);
	cw_explorer_add(&explorer, j9->vm, NULL);
	cw_explorer_add(&explorer, j9->extensions, NULL);
	CW_J9_EACH_THREAD (threads, j9, damage)
		cw_explorer_add(&explorer, threads.node, NULL);
	CW_EACH (region, &cw_heap(runtime)->regions)
		cw_explorer_add(&explorer, cw_ptr_to(region->descriptor_type, region->descriptor), NULL);
	cw_explorer_run(&explorer, job);
}

/* The words of a sound tag, and of its own address, cancel out. */
static bool is_sound_tag(const struct cw_j9 *j9, struct cw_ptr tag)
{
	struct cw_fault fault = {0};
	uint32_t sum = (uint32_t)(tag.addr ^ tag.addr >> 32);
	for (uint64_t at = 0; at < cw_ptr_target_size(tag); at += 4)
		sum ^= cw_read_uint(j9->dump, tag.addr + at, 4, &fault);
	return tag.type && !sum && !cw_failed(&fault);
}

static void list_allocations(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor, struct cw_job *job)
{
	const struct cw_j9 *j9 = runtime->vm;
	const struct cw_heap *heap = cw_heap(runtime);
	uint8_t bytes[8];
	struct cw_pattern pattern = cw_pattern_of_number(
		j9->dump, cw_types_constant_or(j9->types, "J9MEMTAG_EYECATCHER_ALLOC_HEADER", 1), 4, bytes);
	cw_addresses found = {0};
	uint64_t low = 0;
	CW_EACH (region, &heap->regions) {
		if (low < region->low)
			cw_scan(j9->dump, &pattern, low, region->low, CW_LIMIT_LIST_ITEMS / 10, &found, job);
		low = region->high;
	}
	cw_scan(j9->dump, &pattern, low, UINT64_MAX, CW_LIMIT_LIST_ITEMS / 10, &found, job);
	CW_EACH (addr, &found) {
		struct cw_ptr tag = cw_j9_ptr(j9, "J9MemTag", *addr);
		if (!is_sound_tag(j9, tag))
			continue;
		struct cw_arena arena = {0};
		struct cw_fault fault = {0};
		uint64_t body = cw_ptr_add(tag, 1).addr, size = cw_ptr_get(tag, "allocSize", &fault),
			 footer = body + CW_ALIGN_UP(size, 8);
		const char *site = cw_ptr_get_string(tag, "callSite", &arena, &fault);
		site = site && *site ? site
				     : cw_arena_format(&arena, "call site 0x%jx, whose name is not in the core",
						       (uintmax_t)cw_ptr_get(tag, "callSite", &fault));
		cw_extent_report(visitor,
				 (struct cw_extent){body, body + size, "allocation",
						    .use = strstr(site, "unsafe_mem") ? CW_MEMORY_DIRECT_BUFFERS
										      : CW_MEMORY_OTHER},
				 "%s", site);
		cw_extent_report(visitor, (struct cw_extent){tag.addr, body, "structure", .type = tag.type},
				 "J9MemTag before a block from %s", site);
		cw_extent_report(visitor,
				 (struct cw_extent){footer, footer + tag.type->size, "structure", .type = tag.type},
				 "J9MemTag after a block from %s", site);
		cw_arena_deinit(&arena);
	}
	CW_VECTOR_DEINIT(&found);
}

static struct cw_ptr category_of(struct cw_ptr globals, uint32_t code)
{
	static const char *const embedded[] = {"unknownMemoryCategory", "portLibraryMemoryCategory",
					       "unusedAllocate32HeapRegionsMemoryCategory"};
	for (size_t i = 0; i < CW_COUNT(embedded); i++)
		if (cw_ptr_has(globals, embedded[i]) &&
		    cw_ptr_get(cw_ptr_member(globals, embedded[i]), "categoryCode", CW_IGNORE_FAULT) == code)
			return cw_ptr_member(globals, embedded[i]);
	struct cw_ptr set = cw_ptr_member(globals, code > INT32_MAX ? "control->omr_memory_categories"
								    : "control->language_memory_categories");
	if ((code & INT32_MAX) >= cw_ptr_get(set, "numberOfCategories", CW_IGNORE_FAULT))
		return cw_ptr_failed(
			&(struct cw_fault){CW_FAULT_CORRUPT, set.addr, "a memory category that is not in its table"});
	return cw_ptr_cast(cw_ptr_load(cw_ptr_index(cw_ptr_follow(set, "categories"), code & INT32_MAX)),
			   "OMRMemCategory");
}

static void add_category(const struct cw_j9 *j9, struct cw_ptr globals, struct cw_ptr category, unsigned depth,
			 struct cw_categories *all)
{
	enum { DEEPEST = 16, MOST = 10000 };
	struct cw_fault *fault = &all->fault;
	if (depth == DEEPEST || all->list.count == MOST)
		cw_fail(fault, CW_FAULT_CORRUPT, category.addr, "memory categories that loop");
	if (!cw_ptr_nonnull_address(category, fault) || cw_failed(fault))
		return;
	size_t index = all->list.count;
	const char *name = cw_ptr_get_string(category, "name", &all->arena, CW_IGNORE_FAULT);
	CW_PUSH(&all->list, (struct cw_category){name && *name ? name : "(its name is not in the core)", depth,
						 category.addr, cw_ptr_get(category, "liveBytes", fault),
						 cw_ptr_get(category, "liveAllocations", fault)});
	for (uint64_t i = 0; i < (uint8_t)cw_ptr_get(category, "numberOfChildren", fault); i++) {
		size_t child = all->list.count;
		add_category(
			j9, globals,
			category_of(globals,
				    cw_read_uint(j9->dump, cw_ptr_get(category, "children", fault) + 4 * i, 4, fault)),
			depth + 1, all);
		if (child < all->list.count) {
			all->list.items[index].bytes += all->list.items[child].bytes;
			all->list.items[index].allocations += all->list.items[child].allocations;
		}
	}
}

static void list_categories(struct cw_runtime *runtime, struct cw_categories *categories)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_ptr globals = cw_ptr_follow(j9->vm, "portLibrary->omrPortLibrary->portGlobals");
	add_category(j9, globals, category_of(globals, cw_types_constant_or(j9->types, "J9MEM_CATEGORY_JRE", 0)), 0,
		     categories);
}

const struct cw_memory_ops cw_j9_memory_ops = {
	.categories = list_categories, .allocations = list_allocations, .areas = list_areas, .details = list_details};

/* What the VM itself holds. */
#include "vm/roots.h"

#include "openj9/anatomy/ram.h"
#include "openj9/locks.h"
#include "openj9/threads/stack.h"

struct scanner {
	const struct cw_j9 *j9;
	const struct cw_root_visitor *visitor;
	struct cw_damage_log *damage;
	struct cw_root root; /* what the next ones have in common */
};

static void report(struct scanner *scanner, uint64_t target, uint64_t slot)
{
	scanner->root.target = target;
	scanner->root.slot = slot;
	if (target)
		scanner->visitor->visit(scanner->visitor->context, &scanner->root);
}

static void visit_object(void *scanner, uint64_t object)
{
	report(scanner, object, 0);
}

static void visit_slot(void *context, uint64_t slot)
{
	struct scanner *scanner = context;
	struct cw_fault fault = {0};
	report(scanner, cw_ptr_value(cw_j9_ptr(scanner->j9, "j9object_t", slot), &fault), slot);
	cw_damage_note(scanner->damage, "roots", &fault);
}

static void visit_member(struct scanner *scanner, struct cw_ptr owner, const char *member)
{
	struct cw_ptr slot = cw_ptr_member(owner, member);
	if (cw_ptr_is_set(slot))
		visit_slot(scanner, slot.addr);
}

static void begin(struct scanner *scanner, enum cw_root_kind kind, enum cw_strength strength, const char *holder)
{
	scanner->root.kind = kind;
	scanner->root.strength = strength;
	scanner->root.holder = holder;
}

static void scan_thread(struct scanner *scanner, struct cw_ptr thread)
{
	static const char *const members[] = {"threadObject",
					      "carrierThreadObject",
					      "currentException",
					      "jitException",
					      "stopThrowable",
					      "outOfMemoryError",
					      "blockingEnterObject",
					      "forceEarlyReturnObjectSlot",
					      "javaLangThreadLocalCache",
					      "scopedValueCache",
					      "omrVMThread->_savedObject1",
					      "omrVMThread->_savedObject2"};
	static const char *const records[] = {"monitorEnterRecords", "jniMonitorEnterRecords"};
	scanner->root.thread = thread.addr;
	for (size_t i = 0; i < CW_COUNT(members); i++) {
		begin(scanner, CW_ROOT_THREAD, CW_STRONG, members[i]);
		visit_member(scanner, thread, members[i]);
	}
	begin(scanner, CW_ROOT_JNI_LOCAL, CW_STRONG, NULL);
	CW_WALK (frames, cw_ptr_cast(cw_ptr_follow(thread, "jniLocalReferences"), "J9JNIReferenceFrame"), "previous",
		 scanner->damage, "JNI frames")
		cw_j9_pool_each(cw_ptr_cast(cw_ptr_follow(frames.node, "references"), "J9Pool"), visit_slot, scanner,
				scanner->damage);
	begin(scanner, CW_ROOT_MONITOR, CW_STRONG, "entered");
	for (size_t i = 0; i < CW_COUNT(records); i++)
		CW_WALK (list, cw_ptr_follow(thread, records[i]), "next", scanner->damage, "monitor records")
			visit_member(scanner, list.node, "object");
	scanner->root.thread = 0;
}

static void scan_classes(struct scanner *scanner)
{
	const struct cw_classes *classes = cw_classes(scanner->j9->runtime->model);
	struct cw_ptr setting = cw_ptr_member(scanner->j9->extensions, "dynamicClassUnloading");
	struct cw_fault fault = {0};
	int64_t mode = (int64_t)cw_ptr_value(setting, &fault);
	/* Unloading is the default, and to assume otherwise would hide every leaked loader. */
	bool never_unloads = !cw_damage_note(scanner->damage, "class unloading mode", &fault) &&
			     cw_ends_with(cw_or_empty(cw_type_constant_name(setting.type, mode)), "NEVER");
	for (size_t i = 0; i < classes->loader_count; i++) {
		begin(scanner, CW_ROOT_CLASS_LOADER, CW_STRONG, cw_loader_role_name(classes->loaders[i]->role));
		if (classes->loaders[i]->role || never_unloads)
			report(scanner, classes->loaders[i]->object, 0);
	}
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		/* An anonymous class can be unloaded by itself, whatever its loader. */
		begin(scanner, CW_ROOT_CLASS, class->flags & CW_CLASS_ANONYMOUS && !never_unloads ? CW_WEAK : CW_STRONG,
		      class->name);
		if (class->loader->role || class->flags & CW_CLASS_ANONYMOUS || never_unloads)
			report(scanner, class->class_object, 0);
	}
}

static void scan_finalization(struct scanner *scanner)
{
	static const char *const queues[][2] = {{"_systemFinalizableObjects", "finalizeLink"},
						{"_defaultFinalizableObjects", "finalizeLink"},
						{"_referenceObjects", "gcLink"}};
	const struct cw_j9 *j9 = scanner->j9;
	struct cw_ptr manager = cw_ptr_follow(j9->extensions, "finalizeListManager");
	struct cw_fault fault = {0};
	begin(scanner, CW_ROOT_FINALIZABLE, CW_STRONG, "queued for the finalizer thread");
	for (size_t i = 0; i < CW_COUNT(queues) && !cw_ptr_is_null(manager); i++)
		cw_j9_each_linked(j9, cw_ptr_get(manager, queues[i][0], &fault), queues[i][1], visit_object, scanner,
				  scanner->damage);
	begin(scanner, CW_ROOT_UNFINALIZED, CW_FINAL, NULL);
	CW_WALK (lists, cw_ptr_follow(j9->extensions, "unfinalizedObjectLists"), "_nextList", scanner->damage,
		 "finalization")
		cw_j9_each_linked(j9, cw_ptr_get(lists.node, "_head", &fault), "finalizeLink", visit_object, scanner,
				  scanner->damage);
	cw_damage_note(scanner->damage, "finalization", &fault);
}

static void scan_strings(struct scanner *scanner)
{
	const struct cw_j9 *j9 = scanner->j9;
	struct cw_fault fault = {0};
	struct cw_ptr strings = cw_ptr_follow(j9->extensions, "stringTable"), tables = cw_ptr_follow(strings, "_table");
	begin(scanner, CW_ROOT_STRING_TABLE,
	      cw_ptr_get(j9->extensions, "collectStringConstants", &fault) ? CW_WEAK : CW_STRONG, NULL);
	for (uint64_t i = 0; i < cw_ptr_count(strings, "_tableCount", UINT16_MAX, &fault) && !cw_failed(&fault); i++)
		cw_j9_table_each(cw_j9_ptr(j9, "J9HashTable", cw_ptr_word_at(tables, (int64_t)(i * j9->word), &fault)),
				 visit_slot, scanner, scanner->damage);
	cw_damage_note(scanner->damage, "string table", &fault);
}

static void visit_monitor(void *context, uint64_t addr)
{
	struct scanner *scanner = context;
	struct cw_ptr monitor = cw_ptr_follow(cw_j9_ptr(scanner->j9, "J9ObjectMonitor", addr), "monitor");
	bool is_held = cw_ptr_get(monitor, "owner", CW_IGNORE_FAULT);
	begin(scanner, CW_ROOT_MONITOR, is_held ? CW_STRONG : CW_WEAK, is_held ? "held" : "in the monitor table");
	visit_member(scanner, monitor, "userData");
}

static void list_roots(struct cw_runtime *runtime, const struct cw_root_visitor *visitor, struct cw_damage_log *damage)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct scanner scanner = {j9, visitor, damage};
	scan_classes(&scanner);
	CW_J9_EACH_THREAD (threads, j9, damage)
		scan_thread(&scanner, threads.node);
	begin(&scanner, CW_ROOT_JNI_GLOBAL, CW_STRONG, NULL);
	cw_j9_pool_each(cw_ptr_follow(j9->vm, "jniGlobalReferences"), visit_slot, &scanner, damage);
	begin(&scanner, CW_ROOT_JNI_WEAK_GLOBAL, CW_WEAK, NULL);
	cw_j9_pool_each(cw_ptr_follow(j9->vm, "jniWeakGlobalReferences"), visit_slot, &scanner, damage);
	scan_finalization(&scanner);
	scan_strings(&scanner);
	cw_j9_each_object_monitor(j9, visit_monitor, &scanner, damage);
}

struct edges {
	const struct cw_j9 *j9;
	const struct cw_edge_visitor *visitor;
	struct cw_fault fault;
};

static void edge_from_slot(struct edges *edges, uint64_t slot, enum cw_via via)
{
	uint64_t target = cw_ptr_value(cw_j9_ptr(edges->j9, "j9object_t", slot), &edges->fault);
	if (target)
		edges->visitor->visit(edges->visitor->context, target, slot, via);
}

static void edge_to_class(struct edges *edges, uint64_t addr, enum cw_via via)
{
	const struct cw_class *class = cw_class_at(cw_classes(edges->j9->runtime->model), addr);
	if (class && class->class_object)
		edges->visitor->visit(edges->visitor->context, class->class_object, 0, via);
}

static void constant_pool_edges(struct edges *edges, struct cw_ptr ram)
{
	uint64_t count = cw_ptr_count(ram, "romClass->ramConstantPoolCount", UINT16_MAX, &edges->fault);
	for (uint64_t i = 1; i < count && !cw_failed(&edges->fault); i++) {
		struct cw_ptr entry = cw_j9_ram_constant(edges->j9, ram, i, &edges->fault);
		for (size_t j = 0; entry.type && j < cw_type_complete(entry.type)->field_count; j++)
			if (entry.type->fields[j].type->kind == CW_TYPE_REFERENCE)
				edge_from_slot(edges, entry.addr + entry.type->fields[j].offset, CW_VIA_CONSTANT_POOL);
		if (strcmp(cw_ptr_type_name(entry), "J9RAMClassRef") == 0)
			edge_to_class(edges, cw_ptr_get(entry, "value", &edges->fault), CW_VIA_CONSTANT_POOL);
	}
}

static void class_edges(struct cw_runtime *runtime, const struct cw_class *class, const struct cw_edge_visitor *visitor,
			struct cw_damage_log *damage)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct edges edges = {j9, visitor};
	struct cw_ptr ram = cw_j9_ptr(j9, "J9Class", class->addr);
	edge_to_class(&edges, cw_ptr_get(ram, "arrayClass", &edges.fault), CW_VIA_ARRAY_CLASS);
	CW_WALK (tables, cw_ptr_cast(cw_ptr_follow(ram, "iTable"), "J9ITable"), "next", damage, "iTable")
		edge_to_class(&edges, cw_ptr_get(tables.node, "interfaceClass", &edges.fault), CW_VIA_INTERFACE);
	if (!(class->flags & CW_CLASS_ARRAY))
		constant_pool_edges(&edges, ram);
	for (const struct cw_j9_object_table *table = cw_j9_object_tables;
	     table < cw_j9_object_tables + CW_J9_OBJECT_TABLES; table++) {
		uint64_t first = cw_ptr_get(ram, table->member, CW_IGNORE_FAULT),
			 count = first ? cw_j9_count(cw_ptr_follow(ram, "romClass"), table->count, &edges.fault) : 0;
		for (uint64_t i = 0; i < count; i++)
			edge_from_slot(&edges, first + i * j9->word, CW_VIA_CALL_SITE);
	}
	CW_WALK (ring, cw_ptr_follow(ram, "constRefArrays"), "nextInClass", NULL, NULL)
		for (uint64_t i = 0; i < CW_MIN(cw_ptr_get(ring.node, "count", CW_IGNORE_FAULT), UINT16_MAX); i++)
			edge_from_slot(&edges, cw_ptr_get(ring.node, "references", &edges.fault) + i * j9->word,
				       CW_VIA_COMPILED_CODE);
	cw_damage_note(damage, "class", &edges.fault);
}

static void visit_seen_class(void *context, uint64_t entry)
{
	struct edges *edges = context;
	edge_to_class(edges, cw_read_word(edges->j9->dump, entry, &edges->fault), CW_VIA_CLASS_SEEN);
}

static void visit_module(void *context, uint64_t entry)
{
	struct edges *edges = context;
	struct cw_ptr module = cw_j9_ptr(edges->j9, "J9Module", cw_read_word(edges->j9->dump, entry, &edges->fault));
	for (size_t i = 0; cw_ptr_is_set(module) && i < cw_type_complete(module.type)->field_count; i++)
		if (module.type->fields[i].type->kind == CW_TYPE_REFERENCE)
			edge_from_slot(edges, module.addr + module.type->fields[i].offset, CW_VIA_MODULE);
}

static void loader_edges(struct cw_runtime *runtime, const struct cw_loader *loader,
			 const struct cw_edge_visitor *visitor, struct cw_damage_log *damage)
{
	struct edges edges = {runtime->vm, visitor};
	struct cw_ptr own = cw_j9_ptr(edges.j9, "J9ClassLoader", loader->addr);
	if (loader->is_dead || loader->addr == cw_ptr_get(edges.j9->vm, "anonClassLoader", CW_IGNORE_FAULT))
		return;
	cw_j9_table_each(cw_ptr_follow(own, "classHashTable"), visit_seen_class, &edges, damage);
	if (cw_ptr_has(own, "moduleHashTable"))
		cw_j9_table_each(cw_ptr_follow(own, "moduleHashTable"), visit_module, &edges, damage);
	cw_damage_note(damage, "class loader", &edges.fault);
}

static bool carries_frames(struct cw_runtime *runtime, const struct cw_class *class)
{
	(void)runtime;
	return cw_class_extends(class, "jdk.internal.vm.Continuation");
}

static void frame_edges(struct cw_runtime *runtime, const struct cw_object *object,
			const struct cw_edge_visitor *visitor, struct cw_damage_log *damage)
{
	struct cw_stack stack = {.wants_slots = true};
	struct cw_ptr holder = cw_j9_unmounted_stack(runtime->vm, object->addr, CW_IGNORE_FAULT);
	if (cw_ptr_is_set(holder))
		cw_j9_walk_stack(runtime->vm, holder, NULL, &stack);
	cw_stack_report_edges(&stack, visitor, damage);
	cw_stack_deinit(&stack);
}

const struct cw_root_ops cw_j9_root_ops = {list_roots, class_edges, loader_edges, carries_frames, frame_edges};

/* What the VM holds on behalf of a class, a loader or a continuation, for as long as that lives. */
#include "base/scope.h"
#include "openj9/anatomy/ram.h"
#include "openj9/threads/stack.h"
#include "openj9/threads/threads.h"

struct reporter {
	const struct cw_j9 *j9;
	const struct cw_edge_visitor *visitor;
	struct cw_damage_log *damage;
	struct cw_fault fault;
};

static void report_slot(struct reporter *reporter, uint64_t slot, enum cw_via via)
{
	uint64_t target = cw_ptr_value(cw_j9_ptr(reporter->j9, "j9object_t", slot), &reporter->fault);

	if (target)
		reporter->visitor->visit(reporter->visitor->context, target, slot, via);
}

static void report_slots(struct reporter *reporter, uint64_t first, uint64_t count, enum cw_via via)
{
	for (uint64_t i = 0; i < count; i++)
		report_slot(reporter, first + i * reporter->j9->word, via);
}

/* Every member of the structure that is declared as an object, whatever this release calls it. */
static void report_object_members(struct reporter *reporter, struct cw_ptr structure, enum cw_via via)
{
	if (!cw_ptr_is_set(structure))
		return;

	const struct cw_type *type = cw_type_complete(structure.type);
	for (size_t i = 0; i < type->field_count; i++)
		if (type->fields[i].type->kind == CW_TYPE_REFERENCE)
			report_slot(reporter, structure.addr + type->fields[i].offset, via);
}

static void report_class(struct reporter *reporter, uint64_t ram_class, enum cw_via via)
{
	const struct cw_class *class = cw_class_at(cw_classes(reporter->j9->runtime->model), ram_class);

	if (class && class->class_object)
		reporter->visitor->visit(reporter->visitor->context, class->class_object, 0, via);
}

/* Resolved strings, method types, handles, dynamic constants and classes. */
static void report_constant_pool(struct reporter *reporter, struct cw_ptr ram_class)
{
	struct cw_fault *fault = &reporter->fault;
	uint64_t count = cw_ptr_count(ram_class, "romClass->ramConstantPoolCount", UINT16_MAX, fault);

	for (uint64_t i = 1; i < count && !cw_failed(fault); i++) {
		struct cw_ptr entry = cw_j9_ram_constant(reporter->j9, ram_class, i, fault);
		report_object_members(reporter, entry, CW_VIA_CONSTANT_POOL);
		if (strcmp(cw_ptr_type_name(entry), "J9RAMClassRef") == 0)
			report_class(reporter, cw_ptr_get(entry, "value", fault), CW_VIA_CONSTANT_POOL);
	}
}

/* Which tables there are depends on whether the VM has its own method handles, as in Java 8 and 11, or OpenJDK's. */
static void report_call_sites(struct reporter *reporter, struct cw_ptr ram_class)
{
	for (size_t i = 0; i < CW_J9_OBJECT_TABLES; i++) {
		const struct cw_j9_object_table *table = &cw_j9_object_tables[i];
		uint64_t first = cw_ptr_get(ram_class, table->member, CW_IGNORE_FAULT);
		if (!first)
			continue;

		uint64_t count =
			cw_ptr_count(cw_ptr_follow(ram_class, "romClass"), table->count, UINT16_MAX, &reporter->fault);
		report_slots(reporter, first, count, CW_VIA_CALL_SITE);
	}
}

/* Objects that the JIT has taken for constants. Only the newest releases keep any. */
static void report_compiled_constants(struct reporter *reporter, struct cw_ptr ram_class)
{
	struct cw_fault *fault = &reporter->fault;
	if (!cw_ptr_has(ram_class, "constRefArrays"))
		return;

	struct cw_list arrays =
		cw_list_from(cw_ptr_follow(ram_class, "constRefArrays"), "nextInClass", reporter->damage, "class");
	arrays.is_ring = true;
	while (cw_list_next(&arrays))
		report_slots(reporter, cw_ptr_get(arrays.node, "references", fault),
			     cw_ptr_count(arrays.node, "count", UINT16_MAX, fault), CW_VIA_COMPILED_CODE);
	cw_list_deinit(&arrays);
}

/* gc_structs/ClassIterator.cpp and ClassIteratorClassSlots.cpp */
void cw_j9_class_edges(struct cw_runtime *runtime, const struct cw_class *class, const struct cw_edge_visitor *visitor,
		       struct cw_damage_log *damage)
{
	struct reporter reporter = {.j9 = runtime->vm, .visitor = visitor, .damage = damage};
	struct cw_ptr ram_class = cw_j9_ptr(reporter.j9, "J9Class", class->addr);

	report_class(&reporter, cw_ptr_get(ram_class, "arrayClass", &reporter.fault), CW_VIA_ARRAY_CLASS);
	CW_WALK (tables, cw_ptr_cast(cw_ptr_follow(ram_class, "iTable"), "J9ITable"), "next", damage, "iTable")
		report_class(&reporter, cw_ptr_get(tables.node, "interfaceClass", &reporter.fault), CW_VIA_INTERFACE);

	/* Frames may still run in the versions that an agent has replaced, so the collector scans them all. */
	CW_WALK (versions, ram_class, "replacedClass", damage, "class") {
		if (!(class->flags & CW_CLASS_ARRAY))
			report_constant_pool(&reporter, versions.node);
		report_call_sites(&reporter, versions.node);
		report_compiled_constants(&reporter, versions.node);
	}
	cw_damage_note(damage, "class", &reporter.fault);
}

static void visit_seen_class(void *context, uint64_t entry)
{
	struct reporter *reporter = context;

	report_class(reporter, cw_read_word(reporter->j9->dump, entry, &reporter->fault), CW_VIA_CLASS_SEEN);
}

static void visit_module(void *context, uint64_t entry)
{
	struct reporter *reporter = context;
	uint64_t module = cw_read_word(reporter->j9->dump, entry, &reporter->fault);

	report_object_members(reporter, cw_j9_ptr(reporter->j9, "J9Module", module), CW_VIA_MODULE);
}

/* MM_MarkingDelegate::completeMarking in gc_glue_java/MarkingDelegate.cpp */
void cw_j9_loader_edges(struct cw_runtime *runtime, const struct cw_loader *loader,
			const struct cw_edge_visitor *visitor, struct cw_damage_log *damage)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct reporter reporter = {.j9 = j9, .visitor = visitor, .damage = damage};
	struct cw_ptr vm_loader = cw_j9_ptr(j9, "J9ClassLoader", loader->addr);

	/* The loader of anonymous classes keeps none of them alive. */
	if (loader->is_dead || loader->addr == cw_ptr_get(j9->vm, "anonClassLoader", CW_IGNORE_FAULT))
		return;

	cw_j9_table_each(cw_ptr_follow(vm_loader, "classHashTable"), visit_seen_class, &reporter, damage);

	/* Java 8 has no modules. The bootstrap loader's unnamed one is in no table, and was misspelt in older releases.
	 */
	if (cw_ptr_has(vm_loader, "moduleHashTable"))
		cw_j9_table_each(cw_ptr_follow(vm_loader, "moduleHashTable"), visit_module, &reporter, damage);
	if (loader->role == CW_LOADER_BOOTSTRAP)
		report_object_members(&reporter,
				      cw_ptr_follow(j9->vm, "unnamedModuleForSystemLoader|unamedModuleForSystemLoader"),
				      CW_VIA_MODULE);
	cw_damage_note(damage, "class loader", &reporter.fault);
}

bool cw_j9_carries_frames(struct cw_runtime *runtime, const struct cw_class *class)
{
	(void)runtime;
	return cw_class_extends(class, "jdk.internal.vm.Continuation");
}

static void visit_locked_slot(void *reporter, uint64_t slot)
{
	report_slot(reporter, slot, CW_VIA_FRAME);
}

/* MM_MarkingDelegate::scanContinuationNativeSlots */
void cw_j9_frame_edges(struct cw_runtime *runtime, const struct cw_object *object,
		       const struct cw_edge_visitor *visitor, struct cw_damage_log *damage)
{
	struct reporter reporter = {.j9 = runtime->vm, .visitor = visitor, .damage = damage};
	struct cw_ptr continuation = cw_j9_unmounted_stack(reporter.j9, object->addr, &reporter.fault);

	if (cw_ptr_is_set(continuation)) {
		CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {.wants_slots = true};
		cw_j9_walk_continuation(reporter.j9, continuation, &stack);
		cw_stack_report_edges(&stack, visitor, damage);

		/* From Java 24 it takes its monitors along (gc_structs/ContinuationSlotIterator.cpp). */
		if (cw_ptr_has(continuation, "monitorEnterRecords"))
			cw_j9_each_locked_slot(continuation, visit_locked_slot, &reporter, damage);
	}
	cw_damage_note(damage, "continuation", &reporter.fault);
}

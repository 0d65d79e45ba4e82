/* The roots that belong to no thread and no loader. Up to JDK 11 most lie in statics and tables of their own. */
#include "hotspot/roots/scanner.h"
#include "hotspot/threads/monitors.h"
#include "hotspot/threads/stack.h"

/*
 * References that wait to be enqueued are chained through `discovered`, which otherwise keeps nothing alive
 * (Universe::_reference_pending_list in memory/universe.cpp, and `Reference.pending` in JDK 8).
 */
static void scan_pending_references(struct cw_hs_scanner *scanner, uint64_t reference)
{
	struct cw_runtime *runtime = scanner->hs->runtime;
	const struct cw_class *class = cw_object_class(runtime->model, reference);
	if (!class || class->referent == CW_STRONG)
		return;

	struct cw_hs_scanner pending = *scanner;
	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};
	struct cw_fault fault = {0};

	pending.pattern.holder = "pending references";
	/* While the collector builds the chain, the last one leads to itself. */
	while (reference && cw_table_visit(&seen, reference)) {
		reference = cw_object_get(runtime->model, reference, "discovered", &fault);
		cw_hs_report_object(&pending, reference, 0);
	}
	cw_damage_note(scanner->damage, "pending references", &fault);
}

void cw_hs_report_global(struct cw_hs_scanner *scanner, uint64_t slot)
{
	cw_hs_report_slot(scanner, slot);
	scan_pending_references(scanner, cw_hs_oop_at(scanner->hs, slot, CW_IGNORE_FAULT));
}

static void scan_exported_statics(struct cw_hs_scanner *scanner, struct cw_table *scanned)
{
	size_t count;
	const struct cw_type *const *types = cw_types_list(scanner->hs->types, &count);

	for (size_t i = 0; i < count; i++) {
		for (size_t k = 0; k < types[i]->field_count; k++) {
			const struct cw_field *field = &types[i]->fields[k];
			if (!field->is_static || field->type->kind != CW_TYPE_REFERENCE)
				continue;

			scanner->pattern = (struct cw_root){.kind = CW_ROOT_VM_GLOBAL, .holder = field->name};
			cw_hs_report_global(scanner, field->offset);
			cw_table_visit(scanned, field->offset);
		}
	}
}

/* The statics of one source file lie together, so those that are not exported are found around one that is. */
static struct cw_cursor statics_around(const struct cw_hs *hs, const char *type, const char *member,
				       struct cw_fault *fault)
{
	enum { WORDS_EACH_WAY = 64 };
	uint64_t reach = WORDS_EACH_WAY * hs->word;
	uint64_t known = cw_ptr_address(cw_ptr_static(hs->types, type, member), fault);

	return cw_cursor_at(hs->dump, known - reach, cw_failed(fault) ? 0 : 2 * reach);
}

/* Such as the errors that the VM made in advance: Universe::oops_do, and SystemDictionary::oops_do. */
static void scan_hidden_statics(struct cw_hs_scanner *scanner, struct cw_table *scanned)
{
	static const struct {
		const char *type, *member;
	} landmarks[] = {
		{"Universe", "_main_thread_group"},
		{"SystemDictionary", "_java_system_loader"},
		{"SystemDictionary", "_system_loader_lock_obj"},
	};
	struct cw_fault fault = {0};

	for (size_t i = 0; i < CW_COUNT(landmarks); i++) {
		struct cw_cursor statics = statics_around(scanner->hs, landmarks[i].type, landmarks[i].member, &fault);
		scanner->pattern =
			(struct cw_root){.kind = CW_ROOT_VM_GLOBAL, .is_possible = true, .holder = landmarks[i].type};

		for (uint64_t slot = statics.at; slot < statics.end; slot += scanner->hs->word)
			if (cw_table_visit(scanned, slot))
				cw_hs_report_global(scanner, slot);
	}
	cw_damage_note(scanner->damage, "roots", &fault);
}

static const char hashtable_type[] = "BasicHashtable<mtInternal>";

/* Reports the word of each entry that lies `words_past_key` after its key (utilities/hashtable.hpp). */
static void scan_hashtable(struct cw_hs_scanner *scanner, uint64_t addr, unsigned words_past_key,
			   struct cw_fault *fault)
{
	enum { MOST_BUCKETS = 1 << 26, IS_SHARED_BIT = 1 };
	const struct cw_hs *hs = scanner->hs;
	struct cw_member first = cw_member_find(hs->types, "HashtableBucket<mtInternal>", "_entry");
	struct cw_member next = cw_member_find(hs->types, "BasicHashtableEntry<mtInternal>", "_next");
	uint64_t key_at = cw_member_offset(cw_member_find(hs->types, "IntptrHashtableEntry", "_literal"), fault);

	struct cw_ptr table = cw_hs_ptr(hs, hashtable_type, addr);
	uint64_t buckets = cw_ptr_get(table, "_buckets", fault);
	uint64_t bucket_count = cw_ptr_count(table, "_table_size", MOST_BUCKETS, fault);
	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};

	for (uint64_t i = 0; i < bucket_count && !cw_failed(fault); i++) {
		uint64_t entry = cw_member_get(first, buckets + i * hs->word, fault);
		while (entry && !cw_failed(fault) && cw_hs_is_new_node(&seen, entry, fault)) {
			cw_hs_report_slot(scanner, entry + key_at + words_past_key * hs->word);
			entry = cw_member_get(next, entry, fault) & ~(uint64_t)IS_SHARED_BIT;
		}
	}
}

/*
 * The MethodTypes that were resolved for the bootstrap loader. Their table is not exported, but no other has its size
 * (`_invoke_method_size` in classfile/systemDictionary.hpp, and SymbolPropertyEntry in dictionary.hpp).
 */
static void scan_method_types(struct cw_hs_scanner *scanner)
{
	enum { TABLE_SIZE = 139, METHOD_TYPE_WORD = 3 };
	const struct cw_hs *hs = scanner->hs;
	struct cw_fault fault = {0};
	struct cw_member size = cw_member_find(hs->types, hashtable_type, "_table_size");
	struct cw_cursor statics = statics_around(hs, "SystemDictionary", "_system_loader_lock_obj", &fault);

	uint64_t table = 0;
	while (!table && statics.at < statics.end && !cw_failed(&statics.fault)) {
		uint64_t addr = cw_cursor_uint(&statics, hs->word);
		if (cw_member_get(size, addr, CW_IGNORE_FAULT) == TABLE_SIZE)
			table = addr;
	}

	scanner->pattern = (struct cw_root){.kind = CW_ROOT_VM_GLOBAL, .holder = "_invoke_method_table"};
	cw_member_offset(size, &fault);
	if (table)
		scan_hashtable(scanner, table, METHOD_TYPE_WORD, &fault);
	else
		cw_fail(&fault, CW_FAULT_UNSUPPORTED, 0, "a table of method types that was not found");
	cw_damage_note(scanner->damage, "roots", &fault);
}

/* ObjectSynchronizer::oops_do, in runtime/synchronizer.cpp. Idle monitors are given up before each collection. */
static void scan_busy_monitors(struct cw_hs_scanner *scanner)
{
	const struct cw_hs *hs = scanner->hs;
	CW_SCOPED_MEMORY cw_addresses monitors = {0};
	struct cw_fault fault = {0};

	cw_hs_list_monitors(hs, &monitors, scanner->damage);
	scanner->pattern = (struct cw_root){.kind = CW_ROOT_MONITOR};
	CW_EACH (addr, &monitors) {
		struct cw_ptr monitor = cw_hs_ptr(hs, "ObjectMonitor", *addr);
		bool is_busy = cw_ptr_get(monitor, "_owner", &fault) || cw_ptr_get(monitor, "_count", &fault) ||
			       cw_ptr_get(monitor, "_waiters", &fault);
		if (is_busy)
			cw_hs_report_slot(scanner, cw_ptr_address(cw_ptr_member(monitor, "_object"), &fault));
	}
	cw_damage_note(scanner->damage, "monitors", &fault);
}

/* JDK 8 has chains of blocks for JNI's references, a hash table for strings, and a Java static for what is pending. */
static void scan_without_storages(struct cw_hs_scanner *scanner)
{
	const struct cw_hs *hs = scanner->hs;
	struct cw_fault fault = {0};

	scanner->pattern = (struct cw_root){.kind = CW_ROOT_JNI_GLOBAL};
	uint64_t strong = cw_hs_static(hs, "JNIHandles", "_global_handles", &fault);
	cw_hs_each_handle(hs, strong, cw_hs_report_slot, scanner, scanner->damage);

	scanner->pattern = (struct cw_root){.kind = CW_ROOT_JNI_WEAK_GLOBAL, .strength = CW_WEAK};
	uint64_t weak = cw_hs_static(hs, "JNIHandles", "_weak_global_handles", &fault);
	cw_hs_each_handle(hs, weak, cw_hs_report_slot, scanner, scanner->damage);

	scanner->pattern = (struct cw_root){.kind = CW_ROOT_STRING_TABLE, .strength = CW_WEAK};
	scan_hashtable(scanner, cw_hs_static(hs, "StringTable", "_the_table", &fault), 0, &fault);

	scanner->pattern = (struct cw_root){.kind = CW_ROOT_VM_GLOBAL};
	scan_pending_references(scanner,
				cw_static_get(hs->runtime->model, "java.lang.ref.Reference", "pending", &fault));
	cw_damage_note(scanner->damage, "roots", &fault);
}

void cw_hs_scan_globals(struct cw_hs_scanner *scanner)
{
	const struct cw_hs *hs = scanner->hs;
	CW_SCOPED(cw_table_deinit) struct cw_table scanned = {0};

	if (cw_types_find(hs->types, "OopStorage") || cw_hs_is_release(hs, CW_HS_FROM(11)))
		cw_hs_scan_storages(scanner);
	else
		scan_without_storages(scanner);

	scan_exported_statics(scanner, &scanned);
	if (cw_hs_should_have(hs, "Universe", "_main_thread_group", CW_HS_UP_TO(11))) {
		scan_hidden_statics(scanner, &scanned);
		scan_method_types(scanner);
	}
	if (!cw_hs_has_weak_monitors(hs))
		scan_busy_monitors(scanner);
}

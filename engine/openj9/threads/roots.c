/*
 * What the VM itself holds: the roots of MM_RootScanner::scanRoots and scanClearable (gc_base/RootScanner.cpp), but for
 * stack frames. Its caches, its remembered set and JVMTI's tags are left out, since they keep nothing alive.
 */
#include "openj9/locks.h"
#include "openj9/threads/threads.h"

struct scanner {
	const struct cw_j9 *j9;
	const struct cw_root_visitor *visitor;
	struct cw_damage_log *damage;
	struct cw_root root; /* what the next ones have in common */
};

static void begin_kind(struct scanner *scanner, enum cw_root_kind kind, enum cw_strength strength, const char *holder)
{
	scanner->root.kind = kind;
	scanner->root.strength = strength;
	scanner->root.holder = holder;
}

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
	struct cw_fault fault = {0};
	uint64_t slot = cw_ptr_address(cw_ptr_member(owner, member), &fault);

	if (!cw_damage_note(scanner->damage, "roots", &fault))
		visit_slot(scanner, slot);
}

/* gc_structs/VMThreadSlotIterator.cpp */
static void scan_thread_members(struct scanner *scanner, struct cw_ptr thread)
{
	static const struct thread_member {
		const char *path;
		bool is_from_java_19;
	} members[] = {
		{"threadObject"},
		{"carrierThreadObject", .is_from_java_19 = true},
		{"currentException"},
		{"jitException"},
		{"stopThrowable"},
		{"outOfMemoryError"},
		{"blockingEnterObject"},
		{"forceEarlyReturnObjectSlot"},
		{"javaLangThreadLocalCache"},
		{"scopedValueCache", .is_from_java_19 = true},
		{"omrVMThread->_savedObject1"},
		{"omrVMThread->_savedObject2"},
	};

	for (const struct thread_member *member = members; member < members + CW_COUNT(members); member++) {
		if (member->is_from_java_19 && !cw_ptr_has(thread, member->path))
			continue;
		begin_kind(scanner, CW_ROOT_THREAD, CW_STRONG, member->path);
		visit_member(scanner, thread, member->path);
	}
}

/* Those that did not fit on the Java stack (gc_structs/VMThreadJNISlotIterator.cpp). */
static void scan_jni_locals(struct scanner *scanner, struct cw_ptr thread)
{
	struct cw_ptr newest = cw_ptr_cast(cw_ptr_follow(thread, "jniLocalReferences"), "J9JNIReferenceFrame");

	begin_kind(scanner, CW_ROOT_JNI_LOCAL, CW_STRONG, NULL);
	CW_WALK (frames, newest, "previous", scanner->damage, "JNI frames") {
		struct cw_ptr pool = cw_ptr_cast(cw_ptr_follow(frames.node, "references"), "J9Pool");
		cw_j9_pool_each(pool, visit_slot, scanner, scanner->damage);
	}
}

void cw_j9_each_locked_slot(struct cw_ptr holder, cw_j9_visit *visit, void *context, struct cw_damage_log *damage)
{
	static const char *const lists[] = {"monitorEnterRecords", "jniMonitorEnterRecords"};
	struct cw_fault fault = {0};

	for (size_t i = 0; i < CW_COUNT(lists); i++) {
		CW_WALK (records, cw_ptr_follow(holder, lists[i]), "next", damage, "monitor records") {
			uint64_t slot = cw_ptr_address(cw_ptr_member(records.node, "object"), &fault);
			if (slot)
				visit(context, slot);
		}
	}
	cw_damage_note(damage, "monitor records", &fault);
}

/* MM_RootScanner::scanOneThread */
static void scan_thread(struct scanner *scanner, struct cw_ptr thread)
{
	scanner->root.thread = thread.addr;
	scan_thread_members(scanner, thread);
	scan_jni_locals(scanner, thread);

	begin_kind(scanner, CW_ROOT_MONITOR, CW_STRONG, "entered");
	cw_j9_each_locked_slot(thread, visit_slot, scanner, scanner->damage);

	/* From Java 24, a carrier's records are put away with its stack (gc_structs/ContinuationSlotIterator.cpp). */
	struct cw_ptr put_away = cw_ptr_follow(thread, "currentContinuation");
	if (cw_ptr_is_set(put_away) && cw_ptr_has(put_away, "monitorEnterRecords"))
		cw_j9_each_locked_slot(put_away, visit_slot, scanner, scanner->damage);
	scanner->root.thread = 0;
}

/* If the setting cannot be read it is taken for the default: to assume otherwise would hide every leaked loader. */
static bool unloads_classes(struct scanner *scanner)
{
	struct cw_ptr setting = cw_ptr_member(scanner->j9->extensions, "dynamicClassUnloading");
	struct cw_fault fault = {0};
	int64_t mode = (int64_t)cw_ptr_value(setting, &fault);

	if (cw_damage_note(scanner->damage, "class unloading mode", &fault))
		return true;
	return !cw_ends_with(cw_or_empty(cw_type_constant_name(setting.type, mode)), "NEVER");
}

/* The three built-in loaders, which have a role, are never unloaded (MM_RootScanner::scanPermanentClasses). */
static void scan_classes(struct scanner *scanner)
{
	const struct cw_classes *classes = cw_classes(scanner->j9->runtime->model);
	bool unloads = unloads_classes(scanner);

	for (size_t i = 0; i < classes->loader_count; i++) {
		const struct cw_loader *loader = classes->loaders[i];
		begin_kind(scanner, CW_ROOT_CLASS_LOADER, CW_STRONG, cw_loader_role_name(loader->role));
		if (loader->role || !unloads)
			report(scanner, loader->object, 0);
	}

	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		/* An anonymous class can be unloaded by itself, whatever its loader. */
		bool is_anonymous = class->flags & CW_CLASS_ANONYMOUS;

		begin_kind(scanner, CW_ROOT_CLASS, is_anonymous && unloads ? CW_WEAK : CW_STRONG, class->name);
		if (class->loader->role || is_anonymous || !unloads)
			report(scanner, class->class_object, 0);
	}
}

static void scan_jni_globals(struct scanner *scanner)
{
	struct cw_ptr vm = scanner->j9->vm;

	begin_kind(scanner, CW_ROOT_JNI_GLOBAL, CW_STRONG, NULL);
	cw_j9_pool_each(cw_ptr_follow(vm, "jniGlobalReferences"), visit_slot, scanner, scanner->damage);

	begin_kind(scanner, CW_ROOT_JNI_WEAK_GLOBAL, CW_WEAK, NULL);
	cw_j9_pool_each(cw_ptr_follow(vm, "jniWeakGlobalReferences"), visit_slot, scanner, scanner->damage);
}

/* What the collector has found dead, and handed to the finalizer thread (MM_RootScanner::scanFinalizableObjects). */
static void scan_finalizer_queues(struct scanner *scanner)
{
	static const struct {
		const char *head, *link;
	} queues[] = {
		{"_systemFinalizableObjects", "finalizeLink"},
		{"_defaultFinalizableObjects", "finalizeLink"},
		{"_referenceObjects", "gcLink"},
	};
	const struct cw_j9 *j9 = scanner->j9;
	struct cw_ptr manager = cw_ptr_follow(j9->extensions, "finalizeListManager");
	struct cw_fault fault = {0};
	if (cw_ptr_is_null(manager))
		return;

	begin_kind(scanner, CW_ROOT_FINALIZABLE, CW_STRONG, "queued for the finalizer thread");
	for (size_t i = 0; i < CW_COUNT(queues); i++)
		cw_j9_each_linked(j9, cw_ptr_get(manager, queues[i].head, &fault), queues[i].link, visit_object,
				  scanner, scanner->damage);
	cw_damage_note(scanner->damage, "finalization", &fault);
}

/* Objects whose finalizer has yet to run. Without the threads' buffers, only the very newest of them are missed. */
static void scan_unfinalized(struct scanner *scanner)
{
	static const struct cw_j9_object_lists unfinalized = {
		.subject = "finalization",
		.lists = "unfinalizedObjectLists",
		.buffer = "_unfinalizedObjectBuffer",
		.link = "finalizeLink",
	};

	begin_kind(scanner, CW_ROOT_UNFINALIZED, CW_FINAL, NULL);
	cw_j9_each_listed(scanner->j9, &unfinalized, visit_object, scanner, scanner->damage);
}

/* Interned strings are spread over several hash tables (MM_RootScanner::scanStringTable). */
static void scan_strings(struct scanner *scanner)
{
	const struct cw_j9 *j9 = scanner->j9;
	struct cw_fault fault = {0};
	struct cw_ptr strings = cw_ptr_follow(j9->extensions, "stringTable");
	struct cw_ptr tables = cw_ptr_follow(strings, "_table");
	bool are_collected = cw_ptr_get(j9->extensions, "collectStringConstants", &fault);
	uint64_t count = cw_ptr_count(strings, "_tableCount", UINT16_MAX, &fault);

	begin_kind(scanner, CW_ROOT_STRING_TABLE, are_collected ? CW_WEAK : CW_STRONG, NULL);
	for (uint64_t i = 0; i < count && !cw_failed(&fault); i++) {
		uint64_t table = cw_ptr_word_at(tables, (int64_t)(i * j9->word), &fault);
		cw_j9_table_each(cw_j9_ptr(j9, "J9HashTable", table), visit_slot, scanner, scanner->damage);
	}
	cw_damage_note(scanner->damage, "string table", &fault);
}

static void visit_monitor(void *context, uint64_t addr)
{
	struct scanner *scanner = context;
	struct cw_ptr monitor = cw_ptr_follow(cw_j9_ptr(scanner->j9, "J9ObjectMonitor", addr), "monitor");

	/* An entry that is being made has none yet. */
	if (cw_ptr_is_null(monitor))
		return;

	bool is_held = cw_ptr_get(monitor, "owner", CW_IGNORE_FAULT);
	begin_kind(scanner, CW_ROOT_MONITOR, is_held ? CW_STRONG : CW_WEAK, is_held ? "held" : "in the monitor table");
	visit_member(scanner, monitor, "userData");
}

static void list_roots(struct cw_runtime *runtime, const struct cw_root_visitor *visitor, struct cw_damage_log *damage)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct scanner scanner = {.j9 = j9, .visitor = visitor, .damage = damage};

	scan_classes(&scanner);
	CW_J9_EACH_THREAD (threads, j9, damage)
		scan_thread(&scanner, threads.node);
	scan_jni_globals(&scanner);
	scan_finalizer_queues(&scanner);
	scan_unfinalized(&scanner);
	scan_strings(&scanner);
	cw_j9_each_object_monitor(j9, visit_monitor, &scanner, damage);
}

const struct cw_root_ops cw_j9_root_ops = {
	.roots = list_roots,
	.class_edges = cw_j9_class_edges,
	.loader_edges = cw_j9_loader_edges,
	.carries_frames = cw_j9_carries_frames,
	.frame_edges = cw_j9_frame_edges,
};

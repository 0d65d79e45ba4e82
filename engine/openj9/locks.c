/*
 * An object's lock word holds its owner while there is no contention ("flat"). Once there is, or a thread waits on it,
 * the word points to a J9ObjectMonitor ("inflated"), which the VM also keeps in a table. See runtime/oti/monhelp.h.
 */
#include "openj9/locks.h"

#include <inttypes.h>

#include "base/scope.h"

/* From Java 24, the owner of a monitor that an unmounted virtual thread holds (J9_OBJECT_MONITOR_OWNER_DETACHED). */
enum { UNMOUNTED_OWNER = 1 };

uint64_t cw_j9_monitor_owner(const struct cw_j9 *j9, struct cw_ptr monitor, struct cw_fault *fault)
{
	struct cw_ptr os_thread = cw_ptr_follow(monitor, "owner");
	if (cw_ptr_address(os_thread, fault) <= UNMOUNTED_OWNER)
		return 0;

	/* A J9Thread leads to its VM thread through thread-local storage, whose keys count from 1. */
	int64_t key = (uint8_t)cw_ptr_get(j9->vm, "omrVM->_vmThreadKey", fault);
	struct cw_ptr slot = cw_ptr_index(cw_ptr_member(os_thread, "tls"), key - 1);
	struct cw_ptr thread = cw_ptr_cast(cw_ptr_load(slot), "OMR_VMThread");
	return cw_ptr_address(thread, fault) ? cw_ptr_get(thread, "_language_vmthread", fault) : 0;
}

static struct cw_lock inflated_lock(const struct cw_j9 *j9, struct cw_ptr object_monitor, struct cw_fault *fault)
{
	struct cw_ptr monitor = cw_ptr_follow(object_monitor, "monitor");
	struct cw_lock lock = {.kind = CW_LOCK_INFLATED, .monitor = monitor.addr};
	lock.owner = cw_j9_monitor_owner(j9, monitor, fault);
	lock.entries = cw_ptr_get(monitor, "count", fault);

	if (cw_ptr_get(monitor, "owner", fault) == UNMOUNTED_OWNER) {
		struct cw_ptr continuation = cw_ptr_follow(object_monitor, "ownerContinuation");
		lock.owner = cw_ptr_address(continuation, fault) ? cw_ptr_get(continuation, "vthread", fault) : 0;
	}
	return lock;
}

/*
 * How many times the owner has entered (J9_FLATLOCK_COUNT). A lock that is reserved for a thread, or is learning
 * whether it should be, names that thread even while it is free, and so counts from 0; any other counts from 1.
 */
static uint64_t flat_entries(const struct cw_j9 *j9, uint64_t low_bits, struct cw_fault *fault)
{
	enum { SHIFT_MASK = 7 }; /* the count lies within one byte, whatever a damaged constant says */

	if (low_bits & cw_j9_flag(j9, "OBJECT_HEADER_LOCK_LEARNING"))
		return low_bits >> (cw_j9_flag(j9, "OBJECT_HEADER_LOCK_LEARNING_RECURSION_OFFSET") & SHIFT_MASK);

	uint64_t shift = cw_types_constant(
		j9->types, "OBJECT_HEADER_LOCK_V2_RECURSION_OFFSET|OBJECT_HEADER_LOCK_RECURSION_OFFSET", fault);
	uint64_t count = low_bits >> (shift & SHIFT_MASK);
	return low_bits & cw_j9_flag(j9, "OBJECT_HEADER_LOCK_RESERVED") ? count : count + 1;
}

static struct cw_lock decode_lock_word(const struct cw_j9 *j9, uint64_t word, struct cw_fault *fault)
{
	uint64_t low_bits = word & cw_types_constant(j9->types, "OBJECT_HEADER_LOCK_BITS_MASK", fault);
	uint64_t inflated_bit = cw_types_constant(j9->types, "OBJECT_HEADER_LOCK_INFLATED", fault);
	if (low_bits & inflated_bit)
		return inflated_lock(j9, cw_j9_ptr(j9, "J9ObjectMonitor", word - inflated_bit), fault);

	/* A J9VMThread is aligned so as to leave those bits free (J9_FLATLOCK_OWNER). */
	uint64_t owner = word - low_bits;
	uint64_t entries = flat_entries(j9, low_bits, fault);
	if (!owner || !entries)
		return (struct cw_lock){0};
	return (struct cw_lock){.kind = CW_LOCK_FLAT, .owner = owner, .entries = entries};
}

void cw_j9_describe_lock(const struct cw_j9 *j9, uint64_t word, struct cw_text *text)
{
	struct cw_fault fault = {0};
	struct cw_lock lock = decode_lock_word(j9, word, &fault);
	const struct cw_thread *owner = lock.owner ? cw_thread_at(cw_threads(j9->runtime->model), lock.owner) : NULL;

	if (cw_failed(&fault))
		cw_text_printf(text, "unreadable: %s", cw_fault_words(&fault).text);
	else if (owner)
		cw_text_printf(text, "%s, held by %s", cw_lock_kind_name(lock.kind), owner->name);
	else if (lock.owner)
		cw_text_printf(text, "%s, held by 0x%" PRIx64, cw_lock_kind_name(lock.kind), lock.owner);
	else
		cw_text_add(text, lock.kind == CW_LOCK_INFLATED ? "inflated, not held" : "unlocked");
}

/* There are several tables, so that threads seldom need the same one (runtime/vm/montable.c). */
void cw_j9_each_object_monitor(const struct cw_j9 *j9, cw_j9_visit *visit, void *context, struct cw_damage_log *damage)
{
	struct cw_fault fault = {0};
	struct cw_ptr tables = cw_ptr_follow(j9->vm, "monitorTables");
	uint64_t count = cw_ptr_count(j9->vm, "monitorTableCount", UINT16_MAX, &fault);

	for (uint64_t i = 0; i < count && !cw_failed(&fault); i++) {
		uint64_t table = cw_ptr_word_at(tables, (int64_t)(i * j9->word), &fault);
		cw_j9_table_each(cw_j9_ptr(j9, "J9HashTable", table), visit, context, damage);
	}
	cw_damage_note(damage, "monitor tables", &fault);
}

static uint64_t object_of_monitor(const struct cw_j9 *j9, uint64_t object_monitor, struct cw_fault *fault)
{
	return cw_ptr_get(cw_j9_ptr(j9, "J9ObjectMonitor", object_monitor), "monitor->userData", fault);
}

/* The tables go by identity hashes, which need not be worked out if they are read once and indexed by address. */
struct monitor_index {
	const struct cw_j9 *j9;
	struct cw_table by_object; /* to the address of its J9ObjectMonitor */
};

static void index_monitor(void *context, uint64_t object_monitor)
{
	struct monitor_index *index = context;
	uint64_t object = object_of_monitor(index->j9, object_monitor, CW_IGNORE_FAULT);

	if (object)
		cw_table_put(&index->by_object, object, (void *)(uintptr_t)object_monitor);
}

static void *build_index(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	struct cw_runtime *runtime = owner;
	struct monitor_index *index = cw_alloc(1, sizeof *index);

	index->j9 = runtime->vm;
	cw_j9_each_object_monitor(index->j9, index_monitor, index, NULL);
	return index;
}

static void destroy_index(void *result)
{
	struct monitor_index *index = result;

	cw_table_deinit(&index->by_object);
	free(index);
}

/* Null if the object has none. */
static struct cw_ptr object_monitor_of(const struct cw_j9 *j9, uint64_t object)
{
	static const struct cw_recipe recipe = {build_index, destroy_index};
	const struct monitor_index *index = cw_store_get(j9->runtime->store, &recipe, NULL, NULL);

	return cw_j9_ptr(j9, "J9ObjectMonitor", (uintptr_t)cw_table_get(&index->by_object, object));
}

/* An object whose class has no lock word borrows one from the monitor table (getLockWord in runtime/util/thrinfo.c). */
static uint64_t lock_word_of(const struct cw_j9 *j9, const struct cw_object *object, struct cw_fault *fault)
{
	struct cw_ptr class = cw_j9_ptr(j9, "J9Class", object->class->addr);
	int64_t offset = cw_ptr_signed_word_at(cw_ptr_member(class, "lockOffset"), 0, fault);
	if (offset > 0)
		return cw_ptr_monitor_at(cw_j9_ptr(j9, "void", object->addr), offset, fault);

	struct cw_ptr object_monitor = object_monitor_of(j9, object->addr);
	return cw_ptr_is_set(object_monitor) ? cw_ptr_get(object_monitor, "alternateLockword", fault) : 0;
}

struct cw_lock cw_j9_lock_of(const struct cw_j9 *j9, uint64_t object, struct cw_fault *fault)
{
	struct cw_object found;
	if (!cw_object_at(j9->runtime->model, object, &found, fault))
		return (struct cw_lock){0};

	struct cw_lock lock = decode_lock_word(j9, lock_word_of(j9, &found, fault), fault);
	lock.object = found.addr;
	return lock;
}

struct lister {
	const struct cw_j9 *j9;
	struct cw_locks *locks;
	struct cw_table seen;
};

static bool has_waiters(const struct cw_j9 *j9, const struct cw_lock *lock, struct cw_fault *fault)
{
	if (!lock->monitor)
		return false;

	/* Unmounted virtual threads, from Java 24, wait in a list of their own. */
	return cw_ptr_get(cw_j9_ptr(j9, "J9ThreadMonitor", lock->monitor), "waiting", fault) ||
	       cw_ptr_get(object_monitor_of(j9, lock->object), "waitingContinuations", CW_IGNORE_FAULT);
}

static void add_if_in_use(struct lister *lister, uint64_t object, struct cw_fault *fault)
{
	if (!object || !cw_table_visit(&lister->seen, object))
		return;

	struct cw_lock lock = cw_j9_lock_of(lister->j9, object, fault);
	if (lock.owner || has_waiters(lister->j9, &lock, fault))
		CW_PUSH(&lister->locks->list, lock);
}

static void visit_object_monitor(void *context, uint64_t object_monitor)
{
	struct lister *lister = context;
	struct cw_fault fault = {0};

	add_if_in_use(lister, object_of_monitor(lister->j9, object_monitor, &fault), &fault);
	cw_damage_note(&lister->locks->damage, "monitor tables", &fault);
}

/* A flat lock is in no table, but whoever holds one has the object in a frame. */
static void add_flat_locks(struct lister *lister, const struct cw_thread *thread)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(lister->j9->runtime->model, thread, true, &stack);

	CW_EACH (slot, &stack.slots)
		if (slot->holds == CW_VALUE_REFERENCE || slot->holds == CW_VALUE_POSSIBLE_REFERENCE)
			add_if_in_use(lister, slot->value, CW_IGNORE_FAULT);
	add_if_in_use(lister, thread->blocked_on, CW_IGNORE_FAULT);

	cw_damage_merge(&lister->locks->damage, &stack.damage);
}

static void add_if_held_vm_monitor(struct lister *lister, struct cw_ptr monitor, struct cw_fault *fault)
{
	/* A free entry of the pool has a count of -1. */
	int64_t entries = cw_ptr_signed_word_at(cw_ptr_member(monitor, "count"), 0, fault);
	if (entries <= 0)
		return;

	uint64_t object_bits = cw_j9_flag(lister->j9, "J9THREAD_MONITOR_OBJECT");
	bool belongs_to_object = (cw_ptr_get(monitor, "flags", fault) & object_bits) == object_bits;
	if (belongs_to_object)
		return;

	struct cw_lock lock = {
		.kind = CW_LOCK_VM,
		.monitor = monitor.addr,
		.name = cw_ptr_get_string(monitor, "name", &lister->locks->arena, CW_IGNORE_FAULT),
		.owner = cw_j9_monitor_owner(lister->j9, monitor, fault),
		.entries = entries,
	};
	CW_PUSH(&lister->locks->list, lock);
}

/* The thread library allocates every monitor from one chain of pools (thread/common/omrthread.c in omr). */
static void add_vm_monitors(struct lister *lister)
{
	struct cw_ptr first = cw_ptr_follow(lister->j9->vm, "mainThread->osThread->library->monitor_pool");
	struct cw_fault fault = {0};

	CW_WALK (pools, first, "next", &lister->locks->damage, "VM monitors") {
		struct cw_ptr monitors = cw_ptr_member(pools.node, "entries");
		uint64_t count = cw_ptr_check(monitors, &fault) ? CW_MIN(monitors.type->length, UINT16_MAX) : 0;
		for (uint64_t i = 0; i < count; i++)
			add_if_held_vm_monitor(lister, cw_ptr_index(monitors, (int64_t)i), &fault);
	}
	cw_damage_note(&lister->locks->damage, "VM monitors", &fault);
}

void cw_j9_list_locks(struct cw_runtime *runtime, struct cw_locks *locks)
{
	struct lister lister = {.j9 = runtime->vm, .locks = locks};

	cw_j9_each_object_monitor(lister.j9, visit_object_monitor, &lister, &locks->damage);
	CW_EACH (thread, &cw_threads(runtime->model)->list)
		add_flat_locks(&lister, thread);
	add_vm_monitors(&lister);
	cw_table_deinit(&lister.seen);
}

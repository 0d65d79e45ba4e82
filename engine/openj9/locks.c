#include "openj9/locks.h"

#include <inttypes.h>

uint64_t cw_j9_monitor_owner(const struct cw_j9 *j9, struct cw_ptr monitor, struct cw_fault *fault)
{
	enum { UNMOUNTED = 1 };
	struct cw_ptr owner = cw_ptr_follow(monitor, "owner");
	if (cw_ptr_address(owner, fault) <= UNMOUNTED)
		return 0;
	struct cw_ptr slot = cw_ptr_index(cw_ptr_member(owner, "tls"),
					  (int64_t)(uint8_t)cw_ptr_get(j9->vm, "omrVM->_vmThreadKey", fault) - 1);
	struct cw_ptr thread = cw_ptr_cast(cw_ptr_load(slot), "OMR_VMThread");
	return cw_ptr_address(thread, fault) ? cw_ptr_get(thread, "_language_vmthread", fault) : 0;
}

static struct cw_lock decode(const struct cw_j9 *j9, uint64_t word, struct cw_fault *fault)
{
	uint64_t bits = word & cw_types_constant(j9->types, "OBJECT_HEADER_LOCK_BITS_MASK", fault);
	if (bits & cw_j9_flag(j9, "OBJECT_HEADER_LOCK_INFLATED")) {
		struct cw_ptr entry = cw_j9_ptr(j9, "J9ObjectMonitor",
						word - cw_j9_flag(j9, "OBJECT_HEADER_LOCK_INFLATED")),
			      monitor = cw_ptr_follow(entry, "monitor");
		struct cw_lock lock = {.monitor = monitor.addr,
				       .kind = CW_LOCK_INFLATED,
				       .owner = cw_j9_monitor_owner(j9, monitor, fault),
				       .entries = cw_ptr_get(monitor, "count", fault)};
		if (!lock.owner && lock.entries)
			lock.owner = cw_ptr_get(entry, "ownerContinuation->vthread", CW_IGNORE_FAULT);
		return lock;
	}
	uint64_t entries =
		bits >> (cw_types_constant(j9->types,
					   "OBJECT_HEADER_LOCK_V2_RECURSION_OFFSET|OBJECT_HEADER_LOCK_RECURSION_OFFSET",
					   fault) &
			 7);
	if (bits & cw_j9_flag(j9, "OBJECT_HEADER_LOCK_LEARNING"))
		entries = bits >> (cw_j9_flag(j9, "OBJECT_HEADER_LOCK_LEARNING_RECURSION_OFFSET") & 7);
	else if (!(bits & cw_j9_flag(j9, "OBJECT_HEADER_LOCK_RESERVED")))
		entries++;
	return word == bits || !entries
		       ? (struct cw_lock){0}
		       : (struct cw_lock){.kind = CW_LOCK_FLAT, .owner = word - bits, .entries = entries};
}

void cw_j9_describe_lock(const struct cw_j9 *j9, uint64_t word, struct cw_text *text)
{
	struct cw_fault fault = {0};
	struct cw_lock lock = decode(j9, word, &fault);
	const struct cw_thread *owner = lock.owner ? cw_thread_at(cw_threads(j9->runtime->model), lock.owner) : NULL;
	if (cw_failed(&fault))
		cw_text_printf(text, "unreadable: %s", cw_fault_words(&fault).text);
	else if (owner)
		cw_text_printf(text, "%s, held by %s", cw_lock_kind_name(lock.kind), owner->name);
	else if (lock.owner)
		cw_text_printf(text, "%s, held by 0x%" PRIx64, cw_lock_kind_name(lock.kind), lock.owner);
	else
		cw_text_add(text, lock.kind ? "inflated, not held" : "unlocked");
}

void cw_j9_each_object_monitor(const struct cw_j9 *j9, cw_j9_visit *visit, void *context, struct cw_damage_log *damage)
{
	struct cw_fault fault = {0};
	struct cw_ptr tables = cw_ptr_follow(j9->vm, "monitorTables");
	for (uint64_t i = 0;
	     i < CW_MIN(cw_ptr_get(j9->vm, "monitorTableCount", &fault), UINT16_MAX) && !cw_failed(&fault); i++)
		cw_j9_table_each(cw_j9_ptr(j9, "J9HashTable", cw_ptr_word_at(tables, (int64_t)(i * j9->word), &fault)),
				 visit, context, damage);
	cw_damage_note(damage, "monitor tables", &fault);
}

static void index_monitor(void *context, uint64_t addr)
{
	void **pair = context;
	uint64_t object = cw_ptr_get(cw_j9_ptr(pair[0], "J9ObjectMonitor", addr), "monitor->userData", CW_IGNORE_FAULT);
	if (object)
		cw_table_put(pair[1], object, (void *)(uintptr_t)addr);
}

static void *build_index(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	struct cw_table *by_object = cw_alloc(1, sizeof *by_object);
	void *j9 = ((struct cw_runtime *)owner)->vm;
	cw_j9_each_object_monitor(j9, index_monitor, (void *[]){j9, by_object}, NULL);
	return by_object;
}

static void destroy_index(void *by_object)
{
	cw_table_deinit(by_object);
	free(by_object);
}

struct cw_lock cw_j9_lock_of(const struct cw_j9 *j9, uint64_t object, struct cw_fault *fault)
{
	static const struct cw_recipe recipe = {build_index, destroy_index};
	struct cw_object found;
	if (!cw_object_at(j9->runtime->model, object, &found, fault))
		return (struct cw_lock){0};
	int64_t offset = cw_ptr_signed_word_at(cw_ptr_member(cw_j9_ptr(j9, "J9Class", found.class->addr), "lockOffset"),
					       0, fault);
	/* An object with no lock word of its own borrows one from the monitor table. */
	uint64_t entry =
		offset > 0 ? 0
			   : (uintptr_t)cw_table_get(cw_store_get(j9->runtime->store, &recipe, NULL, NULL), found.addr);
	uint64_t word = offset > 0 ? cw_ptr_monitor_at(cw_j9_ptr(j9, "void", found.addr), offset, fault)
			: entry	   ? cw_ptr_get(cw_j9_ptr(j9, "J9ObjectMonitor", entry), "alternateLockword", fault)
				   : 0;
	struct cw_lock lock = decode(j9, word, fault);
	lock.object = found.addr;
	return lock;
}

struct lister {
	const struct cw_j9 *j9;
	struct cw_locks *locks;
	struct cw_table seen;
};

static void consider(struct lister *lister, uint64_t object, struct cw_fault *fault)
{
	struct cw_lock lock = object && cw_table_visit(&lister->seen, object) ? cw_j9_lock_of(lister->j9, object, fault)
									      : (struct cw_lock){0};
	if (lock.owner ||
	    (lock.monitor && cw_ptr_get(cw_j9_ptr(lister->j9, "J9ThreadMonitor", lock.monitor), "waiting", fault)))
		CW_PUSH(&lister->locks->list, lock);
}

static void consider_monitor(void *context, uint64_t addr)
{
	struct lister *lister = context;
	struct cw_fault fault = {0};
	consider(lister, cw_ptr_get(cw_j9_ptr(lister->j9, "J9ObjectMonitor", addr), "monitor->userData", &fault),
		 &fault);
	cw_damage_note(&lister->locks->damage, "monitor tables", &fault);
}

static void add_vm_monitors(struct lister *lister)
{
	const struct cw_j9 *j9 = lister->j9;
	uint64_t object_bits = cw_j9_flag(j9, "J9THREAD_MONITOR_OBJECT");
	struct cw_fault fault = {0};
	CW_WALK (pools, cw_ptr_follow(j9->vm, "mainThread->osThread->library->monitor_pool"), "next",
		 &lister->locks->damage, "VM monitors") {
		struct cw_ptr entries = cw_ptr_member(pools.node, "entries");
		for (uint64_t i = 0; cw_ptr_check(entries, &fault) && i < CW_MIN(entries.type->length, UINT16_MAX);
		     i++) {
			struct cw_ptr monitor = cw_ptr_index(entries, (int64_t)i);
			int64_t count = cw_ptr_signed_word_at(cw_ptr_member(monitor, "count"), 0, &fault);
			if (count > 0 && (cw_ptr_get(monitor, "flags", &fault) & object_bits) != object_bits)
				CW_PUSH(&lister->locks->list,
					(struct cw_lock){.monitor = monitor.addr,
							 .kind = CW_LOCK_VM,
							 .owner = cw_j9_monitor_owner(j9, monitor, &fault),
							 .name = cw_ptr_get_string(monitor, "name",
										   &lister->locks->arena,
										   CW_IGNORE_FAULT),
							 .entries = count});
		}
	}
	cw_damage_note(&lister->locks->damage, "VM monitors", &fault);
}

void cw_j9_list_locks(struct cw_runtime *runtime, struct cw_locks *locks)
{
	struct lister lister = {runtime->vm, locks};
	cw_j9_each_object_monitor(lister.j9, consider_monitor, &lister, &locks->damage);
	/* A flat lock is in no table, but whoever holds one has the object in a frame. */
	CW_EACH (thread, &cw_threads(runtime->model)->list) {
		struct cw_stack stack = {0};
		cw_thread_stack(runtime->model, thread, true, &stack);
		CW_EACH (slot, &stack.slots)
			if (slot->holds == CW_VALUE_REFERENCE || slot->holds == CW_VALUE_POSSIBLE_REFERENCE)
				consider(&lister, slot->value, CW_IGNORE_FAULT);
		consider(&lister, thread->blocked_on, CW_IGNORE_FAULT);
		cw_damage_merge(&locks->damage, &stack.damage);
		cw_stack_deinit(&stack);
	}
	add_vm_monitors(&lister);
	cw_table_deinit(&lister.seen);
}

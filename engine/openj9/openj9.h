/* OpenJ9 behind the runtime interface: what its files share. */
#ifndef CW_OPENJ9_OPENJ9_H
#define CW_OPENJ9_OPENJ9_H

#include "pointers/list.h"
#include "vm/heap_ops.h"
#include "vm/objects.h"

/*
 * Comments in this folder cite upstream: "runtime/" and "debugtools/" are in eclipse-openj9/openj9, and "omr" is
 * eclipse-openj9/openj9-omr. A release such as 0.22 is that of OpenJ9, whatever its Java version.
 */
struct cw_j9 {
	struct cw_runtime *runtime;
	const struct cw_dump *dump;
	struct cw_types *types;
	struct cw_ptr ras, vm, extensions;   /* J9RAS, J9JavaVM and MM_GCExtensions */
	unsigned word, reference_size;	     /* an object's header is one reference wide too */
	uint64_t hole_bit, forwarded_bit;    /* in a class slot; 0 if the type data lacks them */
	struct cw_j9_collection *collection; /* openj9/collection.h */
	uint64_t blob, blob_size;	     /* the type data; its address is 0 if it is the donor's */
	struct cw_dump *donor;		     /* the core of --types, or NULL */
};

/* The first word of every J9Class (runtime/vm/createramclass.cpp). */
#define CW_J9_CLASS_EYECATCHER UINT64_C(0x99669966)
/* The names that releases give to the tag of a forwarding pointer. */
#define CW_J9_FORWARDED_TAG "OMR_FORWARDED_TAG|FORWARDED_TAG|_forwardedTag"

cw_attach_vm cw_openj9_attach;

extern const struct cw_class_ops cw_j9_class_ops;
extern const struct cw_heap_ops cw_j9_heap_ops;
extern const struct cw_anatomy_ops cw_j9_anatomy_ops;
extern const struct cw_thread_ops cw_j9_thread_ops;
extern const struct cw_root_ops cw_j9_root_ops;
extern const struct cw_memory_ops cw_j9_memory_ops;
bool cw_j9_facts(struct cw_runtime *runtime, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		 struct cw_error *error);

static inline struct cw_ptr cw_j9_ptr(const struct cw_j9 *j9, const char *type, uint64_t addr)
{
	return cw_ptr_make(j9->types, type, addr);
}

/* For a flag that a VM without the feature rightly lacks: it then matches nothing. */
static inline uint64_t cw_j9_flag(const struct cw_j9 *j9, const char *name)
{
	return cw_types_constant_or(j9->types, name, 0);
}

/* For a read that a healthy core may well fail: only a name that the type data lacks is logged. */
static inline void cw_j9_note_missing_name(struct cw_damage_log *damage, const char *where,
					   const struct cw_fault *fault)
{
	if (fault->kind == CW_FAULT_NO_TYPE || fault->kind == CW_FAULT_NO_FIELD || fault->kind == CW_FAULT_NO_CONSTANT)
		cw_damage_note(damage, where, fault);
}

/* A count that a class file bounds, of something that only some releases have; 0 if this VM has no such member. */
static inline uint64_t cw_j9_count(struct cw_ptr owner, const char *member, struct cw_fault *fault)
{
	return cw_ptr_has(owner, member) ? cw_ptr_count(owner, member, UINT16_MAX, fault) : 0;
}

/* The text of a J9UTF8, in the arena; NULL on a fault. */
char *cw_j9_utf8(const struct cw_j9 *j9, uint64_t addr, struct cw_arena *arena, struct cw_fault *fault);
/* Where the self-relative pointer at `addr` leads; 0 for null. */
uint64_t cw_j9_srp(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault);

/* Containers. Each visits the address of every element, and goes on past damage where it can. */
typedef void cw_j9_visit(void *context, uint64_t element);
/* A visitor that appends to a cw_addresses. */
cw_j9_visit cw_j9_collect;
void cw_j9_pool_each(struct cw_ptr pool, cw_j9_visit *visit, void *context, struct cw_damage_log *damage);
void cw_j9_table_each(struct cw_ptr table, cw_j9_visit *visit, void *context, struct cw_damage_log *damage);
/* `link` is "leftChild" or "rightChild". */
uint64_t cw_j9_tree_child(const struct cw_j9 *j9, uint64_t node, const char *link, struct cw_fault *fault);

/* Visits the memory of each layer of the shared class cache. */
typedef void cw_j9_visit_area(void *context, uint64_t low, uint64_t size);
void cw_j9_each_shared_cache(const struct cw_j9 *j9, cw_j9_visit_area *visit, void *context,
			     struct cw_damage_log *damage);

/* Declares `list`, and runs the statement for each J9VMThread. */
#define CW_J9_EACH_THREAD(list, j9, damage)                                                                            \
	for (__attribute__((cleanup(cw_list_deinit))) struct cw_list list = cw_j9_threads(j9, damage);                 \
	     cw_list_next(&list);)
struct cw_list cw_j9_threads(const struct cw_j9 *j9, struct cw_damage_log *damage);

#endif

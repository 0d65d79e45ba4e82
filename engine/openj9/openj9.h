/* OpenJ9 behind the runtime interface: what its files share. */
#ifndef CW_OPENJ9_OPENJ9_H
#define CW_OPENJ9_OPENJ9_H

#include "pointers/list.h"
#include "vm/objects.h"

struct cw_j9 {
	struct cw_runtime *runtime;
	const struct cw_dump *dump;
	struct cw_types *types;
	struct cw_ptr ras, vm, extensions;
	unsigned word, reference_size;	  /* an object's header is one reference wide too */
	uint64_t hole_bit, forwarded_bit; /* in a class slot; 0 if the type data lacks them */
	uint64_t blob, blob_size;
	struct cw_dump *donor; /* the core of --types, or NULL */
};

cw_attach_vm cw_openj9_attach;

extern const struct cw_class_ops cw_j9_class_ops;
extern const struct cw_heap_ops cw_j9_heap_ops;
extern const struct cw_anatomy_ops cw_j9_anatomy_ops;
extern const struct cw_thread_ops cw_j9_thread_ops;
extern const struct cw_root_ops cw_j9_root_ops;
extern const struct cw_memory_ops cw_j9_memory_ops;
bool cw_j9_facts(struct cw_runtime *runtime, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		 struct cw_error *error);

/* heap.c: in a dump taken during a collection, makes the encoding lead to the new copy of each moved object. */
void cw_j9_learn_forwarding(struct cw_j9 *j9);

static inline struct cw_ptr cw_j9_ptr(const struct cw_j9 *j9, const char *type, uint64_t addr)
{
	return cw_ptr_make(j9->types, type, addr);
}

/* For a flag that a VM without the feature rightly lacks: it then matches nothing. */
static inline uint64_t cw_j9_flag(const struct cw_j9 *j9, const char *name)
{
	return cw_types_constant_or(j9->types, name, 0);
}

/* A count that a class file bounds; 0 if this VM has no such member. */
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

/* Declares `list`, and runs the statement for each J9VMThread. */
#define CW_J9_EACH_THREAD(list, j9, damage)                                                                            \
	for (__attribute__((cleanup(cw_list_deinit))) struct cw_list list = cw_j9_threads(j9, damage);                 \
	     cw_list_next(&list);)
struct cw_list cw_j9_threads(const struct cw_j9 *j9, struct cw_damage_log *damage);

#endif

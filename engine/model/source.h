/*
 * The model from within: what a source of Java heaps implements, and what it may call while it does. The VMs are one
 * source (vm/source.c). Code that only asks questions has no need of this header.
 */
#ifndef CW_MODEL_SOURCE_H
#define CW_MODEL_SOURCE_H

#include "model/edges.h"
#include "model/facts.h"
#include "model/numbering.h"
#include "model/traits.h"

/* Gathers one class's own fields. */
struct cw_layout_builder {
	CW_VECTOR(struct cw_java_field) fields, statics;
	struct cw_arena *arena; /* for names */
	struct cw_fault fault;
	bool drop_inherited_header; /* for a class that does not keep its superclass's CW_FIELD_HEADER fields */
};

/* Receives a reference that the VM holds on an object's behalf. */
struct cw_edge_visitor {
	void (*visit)(void *context, uint64_t target, uint64_t slot, enum cw_via via);
	void *context;
};

struct cw_class_source {
	/* Adds every loader and class, and links `super` and `component`. An array left nameless is named for it. */
	void (*load)(struct cw_model *model, struct cw_classes *classes);
	/* Adds what `class` itself declares or the VM adds to it. A class with no superclass adds the header. */
	void (*fields)(struct cw_model *model, const struct cw_class *class, struct cw_layout_builder *builder);
	/* The `addr` of the class that a java.lang.Class object stands for; 0 if none. */
	uint64_t (*mirrored)(struct cw_model *model, uint64_t class_object, struct cw_fault *fault);
	/*
	 * Appends the `addr` of each interface that a class other than an array declares; those that it inherits may
	 * come too. NULL where the dump does not tell.
	 */
	void (*interfaces)(struct cw_model *model, const struct cw_class *class, cw_addresses *found,
			   struct cw_damage_log *damage);
};

/* Each is the work of the function of model/objects.h that bears its name, once the arguments have been checked. */
struct cw_object_source {
	bool (*object_at)(struct cw_model *model, uint64_t addr, struct cw_object *object, struct cw_fault *fault);
	void (*read_fields)(struct cw_model *model, struct cw_read_hint *hint, uint64_t object,
			    const struct cw_java_field *const *fields, size_t count, uint64_t *values,
			    struct cw_fault *fault);
	uint64_t (*length_of)(struct cw_model *model, const struct cw_object *array, struct cw_fault *fault);
	size_t (*read_elements)(struct cw_model *model, struct cw_read_hint *hint, const struct cw_object *array,
				uint64_t first, size_t most, void *out, struct cw_fault *fault);
	uint64_t (*field_slot)(struct cw_model *model, uint64_t object, const struct cw_java_field *field);
	uint64_t (*element_slot)(struct cw_model *model, const struct cw_object *array, uint64_t index,
				 struct cw_fault *fault);
	/* Copies memory that an object knows by its address, as a direct buffer does. NULL if the dump has none. */
	bool (*read_outside)(struct cw_model *model, uint64_t addr, void *out, size_t size, struct cw_fault *fault);
};

struct cw_scan;

struct cw_inventory_source {
	/* Counts the objects, and fills in all but `model`. False if cancelled, or if they cannot be listed. */
	bool (*take)(struct cw_model *model, struct cw_inventory *inventory, struct cw_job *job,
		     struct cw_error *error);
	/* cw_inventory_walk. */
	void (*walk)(const struct cw_inventory *inventory, size_t chunk, cw_object_batch *visit, void *context);
	/* cw_inventory_object_holding. */
	bool (*object_holding)(const struct cw_inventory *inventory, uint64_t addr, struct cw_object *object);
	/*
	 * With no inventory, gives the next few objects that one would list from `scan->low` on, and moves that and the
	 * progress past them. It starts at 0. False at the end, and wherever only the inventory can tell. May be NULL.
	 */
	bool (*walk_ahead)(struct cw_scan *scan, cw_object_batch *visit, void *context);
};

struct cw_edge_source {
	/* Every root but the slots of stack frames, which the threads' stacks give. */
	void (*roots)(struct cw_model *model, const struct cw_root_visitor *visitor, struct cw_damage_log *damage);
	/* What a class holds besides its statics, superclass and loader, such as constant pool entries. */
	void (*of_class)(struct cw_model *model, const struct cw_class *class, const struct cw_edge_visitor *visitor,
			 struct cw_damage_log *damage);
	/* What a loader's object holds besides its fields and the classes that it defined, such as modules. */
	void (*of_loader)(struct cw_model *model, const struct cw_loader *loader, const struct cw_edge_visitor *visitor,
			  struct cw_damage_log *damage);
	/* Whether instances hold references in neither fields nor elements, as a continuation's frames; and those. */
	bool (*has_inner)(struct cw_model *model, const struct cw_class *class);
	void (*inner)(struct cw_model *model, const struct cw_object *object, const struct cw_edge_visitor *visitor,
		      struct cw_damage_log *damage);
	/* The name that an object goes by in the inventory, if a collection under way has given it two. */
	uint64_t (*current)(struct cw_model *model, uint64_t object);
	/* cw_read_targets: the graph's hot loop. It calls cw_add_special_targets where a plan `is_special`. */
	size_t (*read_targets)(struct cw_edge_reader *reader, const struct cw_holder *holders, size_t count);
};

struct cw_trace_entry;
struct cw_thread_source {
	/* Adds the threads that the dump lists, with their monitor waits. Never walks the heap. */
	void (*load)(struct cw_model *model, struct cw_threads *threads);
	/* Whether there can be virtual threads that `load` does not add; and the adding of them, by a heap walk. */
	bool (*can_miss_some)(struct cw_model *model);
	bool (*load_unlisted)(struct cw_model *model, struct cw_threads *threads, struct cw_job *job,
			      struct cw_error *error);
	/* Java and internal frames, with their files and lines. */
	void (*stack)(struct cw_model *model, const struct cw_thread *thread, struct cw_stack *stack);
	/* Adds the monitors that are held or waited for, by cw_threads_so_far(). Never walks the heap. */
	void (*locks)(struct cw_model *model, struct cw_locks *locks);
	/* Never walks the heap. */
	void (*cause)(struct cw_model *model, struct cw_cause *cause);
	/* cw_trace_entry_frames. NULL if the dump has no methods. */
	void (*traced_frames)(struct cw_model *model, const struct cw_trace_entry *entry, struct cw_stack *stack);
};

/* All NULL for a source that is memory. Most are the work of the function of model/traits.h that they are named for. */
struct cw_file_source {
	bool (*prepare)(struct cw_model *model, enum cw_readiness wanted, struct cw_job *job, struct cw_error *error);
	enum cw_readiness (*readiness)(struct cw_model *model);
	/* cw_numbering. A walk needs it already, so the model cannot make it by one; chunks need no `low` and `high`.
	 */
	const struct cw_numbering *(*numbering)(struct cw_model *model, struct cw_job *job, struct cw_error *error);
	bool (*has_fields)(struct cw_model *model, uint64_t addr);
	bool (*may_omit)(struct cw_model *model, uint64_t addr);
	const char *unrecorded_holders;

	/* Only for a file with no roots: appends those that it assumes, once all else in `edges` is set. */
	bool (*assume_roots)(struct cw_edges *edges, struct cw_job *job, struct cw_error *error);
	const char *root_assumption;
	/* Only for a file with no values: the two functions of model/unnamed.h. */
	uint64_t (*unnamed_count)(struct cw_model *model, uint64_t addr, struct cw_fault *fault);
	size_t (*read_unnamed)(struct cw_model *model, const struct cw_object *object, uint64_t first, size_t most,
			       struct cw_edge *edges, struct cw_fault *fault);
};

struct cw_source {
	/* cw_model_facts. */
	bool (*facts)(struct cw_model *model, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		      struct cw_error *error);
	/* Says in `error` that the dump has no `subject`, and why. Returns false. */
	bool (*lacks)(struct cw_model *model, const char *subject, struct cw_error *error);

	struct cw_file_source file;
	struct cw_class_source classes;
	struct cw_object_source objects;
	struct cw_inventory_source inventory;
	struct cw_edge_source edges;
	struct cw_thread_source threads;
};

struct cw_model {
	const struct cw_source *source;
	void *state; /* the source's own */
	bool has_java;
	bool is_big_endian; /* the VM was, which decides how a String packs characters into its array */
	unsigned workers;
	const struct cw_index_cache *index_cache; /* may be NULL */
	struct cw_store *store;			  /* its recipes get this model as their owner */
};

/* The source then sets the flags. */
struct cw_model *cw_model_create(const struct cw_source *source, void *state, unsigned workers);
void cw_model_destroy(struct cw_model *model);

/* For `classes.load`. Each returns a zeroed entry with its address and index set; a repeated class gives NULL. */
struct cw_loader *cw_classes_add_loader(struct cw_classes *classes, uint64_t addr);
struct cw_class *cw_classes_add(struct cw_classes *classes, uint64_t addr, const struct cw_loader *loader);

/* For `threads.load`: the state that JVMTI's bits, or java.lang.Thread's status, stand for. */
void cw_thread_set_state(struct cw_thread *thread, uint32_t bits);
/* For `threads.load`: adds a thread made from a java.lang.VirtualThread, unless it has ended. `carrier` may be NULL. */
void cw_threads_add_virtual(struct cw_model *model, struct cw_threads *threads, uint64_t object,
			    struct cw_thread *carrier);

/* For `edges.inner`: reports the references in the stack's slots, and its damage. `damage` may be NULL. */
void cw_stack_report_edges(const struct cw_stack *stack, const struct cw_edge_visitor *visitor,
			   struct cw_damage_log *damage);
/* For `edges.read_targets`: appends what the holder refers to by no field or element. */
void cw_add_special_targets(struct cw_edge_reader *reader, const struct cw_holder *holder);

#endif

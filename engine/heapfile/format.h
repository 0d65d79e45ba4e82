/* A heap file from within: what each format implements, and what the formats share. Offsets count from its start. */
#ifndef CW_HEAPFILE_FORMAT_H
#define CW_HEAPFILE_FORMAT_H

#include "heapfile/heap_file.h"
#include "heapfile/object_layout.h"
#include "vm/runtime_ops.h"

struct cw_heap_format {
	const char *name;  /* for scripts: the summary's `runtime` */
	const char *title; /* for people */
	/* Its model's `state` is the heap file. The functions at the end of this header, and of index.h, fit into it.
	 */
	const struct cw_source *source;

	/* Reads the header, and sets `state`. */
	bool (*open)(struct cw_heap_file *file, struct cw_error *error);
	void (*close)(void *state);
	/* cw_heap_file_describe. */
	void (*describe)(const struct cw_heap_file *file, struct cw_facts *facts);

	/* Those below are called only once the inventory has been taken. */

	/* Gives each counted object's `addr` and the offset of its record, in any order. False if cancelled. */
	bool (*list)(struct cw_heap_file *file, uint64_t *names, uint64_t *offsets, struct cw_job *job);
	/* Fills in the objects with these numbers. Each gets a class, even if the file has changed since. */
	void (*read_objects)(struct cw_heap_file *file, uint32_t first, size_t count, struct cw_object *objects);
	/* The offset at which an object's record ends. */
	uint64_t (*record_end)(struct cw_heap_file *file, uint64_t offset);
	/* cw_heap_file_slots, by offsets. */
	void (*slots)(struct cw_heap_file *file, uint64_t low, uint64_t high, const struct cw_slot_visitor *visitor);
};

struct cw_heap_file {
	const struct cw_heap_format *format;
	void *state; /* the format's own */
	struct cw_model *model;
	const struct cw_dump *dump;
	struct cw_index_cache *cache; /* may be NULL */

	/* The file may change or shrink while it is open, and then reads as zeroes: check a record each time. */
	const uint8_t *bytes;
	uint64_t size;

	struct cw_object_layout chosen_layout;	       /* by the user; all zero if none was */
	bool has_addresses;			       /* set when the inventory is taken */
	_Atomic(const struct cw_record_index *) index; /* through cw_record_index() */
	struct cw_runtime_ops runtime_ops;
};

/* For `inventory.take`, once the total is set. */
void cw_heap_file_add_chunks(struct cw_inventory *inventory);

/* For a format's `struct cw_source`. */
bool cw_heap_file_lacks(struct cw_model *model, const char *subject, struct cw_error *error);
bool cw_heap_file_prepare(struct cw_model *model, enum cw_readiness wanted, struct cw_job *job, struct cw_error *error);
enum cw_readiness cw_heap_file_readiness(struct cw_model *model);
void cw_heap_file_walk(const struct cw_inventory *inventory, size_t chunk, cw_object_batch *visit, void *context);
bool cw_heap_file_object_holding(const struct cw_inventory *inventory, uint64_t addr, struct cw_object *object);
uint64_t cw_heap_file_mirrored(struct cw_model *model, uint64_t class_object, struct cw_fault *fault);
bool cw_heap_file_may_omit(struct cw_model *model, uint64_t addr);

/* For `edges.roots`: the JDK's own loaders and their classes, which are roots in every JVM. `class` may be NULL. */
void cw_heap_file_visit_permanent(struct cw_model *model, const struct cw_root_visitor *visitor);
bool cw_is_permanent_class(const struct cw_class *class);

/* For a `struct cw_source`, what no heap file records: these find nothing. */
void cw_heap_file_loader_edges(struct cw_model *model, const struct cw_loader *loader,
			       const struct cw_edge_visitor *visitor, struct cw_damage_log *damage);
bool cw_heap_file_has_inner(struct cw_model *model, const struct cw_class *class);
uint64_t cw_heap_file_current(struct cw_model *model, uint64_t object);
void cw_heap_file_locks(struct cw_model *model, struct cw_locks *locks);

#endif

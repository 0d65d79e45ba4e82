/* HPROF's operations of the model, as source.c gathers them. model/source.h has their contracts. */
#ifndef CW_HEAPFILE_HPROF_PARTS_H
#define CW_HEAPFILE_HPROF_PARTS_H

#include "heapfile/hprof/contents.h"

/*
 * An entry has its own class's fields first, so a field lies as far from the end of the data in every subclass. That
 * distance is the low half of its `offset`, and the high half puts the fields in order. A static's is its place in the
 * file.
 */
static inline uint32_t cw_hprof_field_distance(uint64_t offset)
{
	return (uint32_t)offset;
}

/* classes.c */
void cw_hprof_load_classes(struct cw_model *model, struct cw_classes *classes);
void cw_hprof_add_fields(struct cw_model *model, const struct cw_class *class, struct cw_layout_builder *builder);
void cw_hprof_class_edges(struct cw_model *model, const struct cw_class *class, const struct cw_edge_visitor *visitor,
			  struct cw_damage_log *damage);

/* objects.c */
void cw_hprof_read_objects(struct cw_heap_file *file, uint32_t first, size_t count, struct cw_object *objects);
bool cw_hprof_object_at(struct cw_model *model, uint64_t addr, struct cw_object *object, struct cw_fault *fault);
bool cw_hprof_has_fields(struct cw_model *model, uint64_t addr);
void cw_hprof_read_fields(struct cw_model *model, struct cw_read_hint *hint, uint64_t object,
			  const struct cw_java_field *const *fields, size_t count, uint64_t *values,
			  struct cw_fault *fault);
uint64_t cw_hprof_length_of(struct cw_model *model, const struct cw_object *array, struct cw_fault *fault);
size_t cw_hprof_read_elements(struct cw_model *model, struct cw_read_hint *hint, const struct cw_object *array,
			      uint64_t first, size_t most, void *out, struct cw_fault *fault);
uint64_t cw_hprof_field_slot(struct cw_model *model, uint64_t object, const struct cw_java_field *field);
uint64_t cw_hprof_element_slot(struct cw_model *model, const struct cw_object *array, uint64_t index,
			       struct cw_fault *fault);
size_t cw_hprof_read_targets(struct cw_edge_reader *edges, const struct cw_holder *holders, size_t count);

/* roots.c */
void cw_hprof_visit_roots(struct cw_model *model, const struct cw_root_visitor *visitor, struct cw_damage_log *damage);

/* threads.c */
void cw_hprof_load_threads(struct cw_model *model, struct cw_threads *threads);
bool cw_hprof_can_miss_threads(struct cw_model *model);
bool cw_hprof_load_unlisted(struct cw_model *model, struct cw_threads *threads, struct cw_job *job,
			    struct cw_error *error);
void cw_hprof_read_stack(struct cw_model *model, const struct cw_thread *thread, struct cw_stack *stack);
void cw_hprof_find_cause(struct cw_model *model, struct cw_cause *cause);

/* labels.c */
void cw_hprof_report_slots(struct cw_heap_file *file, uint64_t low, uint64_t high,
			   const struct cw_slot_visitor *visitor);

#endif

/* A runtime as a source of the heap model. */
#ifndef CW_VM_SOURCE_H
#define CW_VM_SOURCE_H

#include "vm/runtime_ops.h"

/* A model's `state` is then the runtime. */
extern const struct cw_source cw_vm_source;

/* object_source.c: the parts that read Java's values from memory. */
bool cw_vm_object_at(struct cw_model *model, uint64_t addr, struct cw_object *object, struct cw_fault *fault);
void cw_vm_read_fields(struct cw_model *model, struct cw_read_hint *hint, uint64_t object,
		       const struct cw_java_field *const *fields, size_t count, uint64_t *values,
		       struct cw_fault *fault);
uint64_t cw_vm_length_of(struct cw_model *model, const struct cw_object *array, struct cw_fault *fault);
size_t cw_vm_read_elements(struct cw_model *model, struct cw_read_hint *hint, const struct cw_object *array,
			   uint64_t first, size_t most, void *out, struct cw_fault *fault);
uint64_t cw_vm_field_slot(struct cw_model *model, uint64_t object, const struct cw_java_field *field);
uint64_t cw_vm_element_slot(struct cw_model *model, const struct cw_object *array, uint64_t index,
			    struct cw_fault *fault);
size_t cw_vm_read_targets(struct cw_edge_reader *reader, const struct cw_holder *holders, size_t count);

/* walk_ahead.c */
bool cw_vm_walk_ahead(struct cw_scan *scan, cw_object_batch *visit, void *context);

#endif

/*
 * A class file from an InstanceKlass. The VM keeps the constant pool's numbering, and so does the file: stack maps and
 * annotations, which the VM keeps as they came, are then only copied.
 */
#ifndef CW_HOTSPOT_ANATOMY_REBUILD_H
#define CW_HOTSPOT_ANATOMY_REBUILD_H

#include "hotspot/anatomy/anatomy.h"
#include "vm/classfile/builder.h"

/* constants.c: an entry of the VM's pool. `is_patched` is set if it is a string that stands for some other object. */
struct cw_pool_entry cw_hs_pool_entry(const struct cw_hs *hs, uint64_t pool, uint64_t index, bool *is_patched,
				      struct cw_arena *arena, struct cw_fault *fault);

/* rebuild_members.c */
void cw_hs_rebuild_fields(struct cw_class_builder *builder);
void cw_hs_rebuild_methods(struct cw_class_builder *builder);
/* Adds the attribute that an Array<u1> holds; none if `array` is 0. */
void cw_hs_rebuild_annotations(struct cw_class_builder *builder, struct cw_rows *attributes, enum cw_annotations kind,
			       uint64_t array);

/* The members of a class's Annotations, in their order (oops/annotations.hpp). */
enum cw_hs_annotated { CW_HS_OF_CLASS, CW_HS_OF_FIELDS, CW_HS_OF_CLASS_TYPES, CW_HS_OF_FIELD_TYPES };
/* The array that one of them points at, or 0. */
uint64_t cw_hs_annotations_of(struct cw_class_builder *builder, enum cw_hs_annotated part);

/* rebuild_attributes.c: those of the class itself. */
void cw_hs_rebuild_attributes(struct cw_class_builder *builder);

/* A number of the class file, which moved from the class to its pool after JDK 11. */
uint16_t cw_hs_class_number(struct cw_class_builder *builder, const char *member);

#endif

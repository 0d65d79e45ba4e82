/* How objects are laid out in this VM, and how large each is. */
#ifndef CW_OPENJ9_OBJECT_MODEL_H
#define CW_OPENJ9_OBJECT_MODEL_H

#include "openj9/openj9.h"
#include "vm/walker.h"

/* cw_shape.kind. For an instance, cw_shape.extra is where its hash goes when it is moved. */
enum cw_j9_shape_kind { CW_J9_INSTANCE, CW_J9_ARRAY };

struct cw_j9_object_model {
	const struct cw_j9 *j9;
	struct cw_shapes shapes;
	unsigned slot; /* the size of a reference, and of the header, which is only the class slot */
	uint64_t alignment;

	/* The header's low byte holds flags. */
	uint64_t class_mask;
	uint64_t hole_bit, single_hole_bit, forwarded_bit, moved_bit, hashed_bit;
	uint64_t hole_size_offset;

	/* An array is contiguous, or else a spine of pointers to leaves: an arraylet. An empty one is a bare spine. */
	uint64_t array_header, arraylet_header;
	uint64_t leaf_size;	   /* 0 where there are no arraylets */
	uint64_t largest_spine;	   /* with any elements that it holds itself */
	uint64_t largest_inline;   /* of a contiguous array's elements; larger ones lie off the heap */
	uint64_t room_for_hash;	   /* that a spine with elements must keep below `largest_spine` */
	bool has_hybrids;	   /* a last, partial leaf may lie in the spine */
	bool has_slot_past_leaves; /* for the address after the last element, even if that starts a new leaf */

	/* To size the objects of classes that are in no list any more. */
	struct {
		struct cw_member eyecatcher, flags, instance_size, hash_offset;
		uint64_t dying_bit, array_bit;
	} unloaded;
};

/* False if objects cannot be sized. Either way, what went wrong is in `damage`, and the model needs its deinit. */
bool cw_j9_object_model_init(struct cw_j9_object_model *model, const struct cw_j9 *j9, struct cw_damage_log *damage);
void cw_j9_object_model_deinit(struct cw_j9_object_model *model);

/* The shape, with no `class`, of a class that was unloaded. False if there is none such at `class_addr`. */
bool cw_j9_unloaded_shape(const struct cw_j9_object_model *model, uint64_t class_addr, struct cw_shape *shape);

struct cw_j9_arraylet_size {
	uint64_t spine;	 /* with no padding at its end */
	uint64_t leaves; /* outside the spine */
};
struct cw_j9_arraylet_size cw_j9_arraylet_size(const struct cw_j9_object_model *model, uint64_t element_bytes);

/*
 * Sets the class, span and size of the object whose header is `bytes` (runtime/gc_glue_java/ObjectModel.hpp). `slot`
 * and `swapped` are the model's and the dump's, passed so that a caller can make them constants.
 */
CW_HOT void cw_j9_measure(const struct cw_j9_object_model *model, const struct cw_shape *shape, const uint8_t *bytes,
			  bool stores_hash, unsigned slot, bool swapped, struct cw_object *object)
{
	enum { LEAST_SIZE = 16 };
	uint64_t size = shape->size;
	uint64_t hash_offset = shape->extra;
	uint64_t elsewhere = 0;

	if (shape->kind == CW_J9_ARRAY) {
		/* An arraylet has 0 in place of the length, which follows. */
		uint64_t element_bytes = cw_load(bytes + slot, 4, swapped) << shape->element_shift;
		if (CW_RARELY(!element_bytes)) {
			element_bytes = cw_load(bytes + slot + 4, 4, swapped) << shape->element_shift;
			struct cw_j9_arraylet_size arraylet = cw_j9_arraylet_size(model, element_bytes);
			size = arraylet.spine;
			elsewhere = arraylet.leaves;
		} else if (CW_RARELY(element_bytes > model->largest_inline)) {
			elsewhere = CW_ALIGN_UP(element_bytes, 8);
		} else {
			size += element_bytes;
		}
		hash_offset = CW_ALIGN_UP(size, 4);
		size = CW_ALIGN_UP(size, 8);
	}

	/* An object that was hashed and then moved grows, unless its padding can hold the hash. */
	if (CW_RARELY(stores_hash) && hash_offset == size)
		size += model->j9->word;

	object->class = shape->class;
	object->span = CW_MAX(CW_ALIGN_UP(size, model->alignment), LEAST_SIZE);
	object->size = object->span + elsewhere;
}

/* As cw_heap_ops.array and cw_heap_ops.describe_header. */
bool cw_j9_find_elements(const struct cw_j9_object_model *model, const struct cw_object *object, struct cw_array *array,
			 struct cw_fault *fault);
void cw_j9_describe_header(const struct cw_heap *heap, const struct cw_object *object,
			   const struct cw_java_field *field, uint64_t raw, struct cw_text *text);

#endif

#include "openj9/object_model.h"

#include "openj9/locks.h"

static bool is_power_of_two(uint64_t value)
{
	return value && !(value & (value - 1));
}

static bool is_compressed(const struct cw_j9_object_model *model)
{
	return model->slot < model->j9->word;
}

/* getArrayletLayout in runtime/gc_glue_java/ArrayletObjectModel.cpp; getSpineSizeWithoutHeader in its base class. */
struct cw_j9_arraylet_size cw_j9_arraylet_size(const struct cw_j9_object_model *model, uint64_t element_bytes)
{
	if (!element_bytes || !model->leaf_size)
		return (struct cw_j9_arraylet_size){.spine = model->arraylet_header};

	uint64_t rounded = CW_ALIGN_UP(element_bytes, model->j9->word);
	uint64_t tail = rounded % model->leaf_size;
	uint64_t leaf_slots = rounded / model->leaf_size + (tail || model->has_slot_past_leaves);

	/* A compressed pointer can only reach a leaf in the spine if that is aligned like an object. */
	uint64_t padding = is_compressed(model) ? model->alignment - model->slot : 0;
	uint64_t spine = model->arraylet_header + leaf_slots * model->slot + padding;

	bool tail_fits = CW_ALIGN_UP(spine + tail, model->alignment) + model->room_for_hash <= model->largest_spine;
	if (tail && model->has_hybrids && tail_fits)
		return (struct cw_j9_arraylet_size){.spine = spine + tail - (rounded - element_bytes),
						    .leaves = rounded - tail};
	return (struct cw_j9_arraylet_size){.spine = spine, .leaves = rounded};
}

/* The headers are the J9IndexableObject structures of runtime/oti/j9nonbuilder.h. */
bool cw_j9_find_elements(const struct cw_j9_object_model *model, const struct cw_object *object, struct cw_array *array,
			 struct cw_fault *fault)
{
	const struct cw_dump *dump = model->j9->dump;
	struct cw_fault own = {0};
	char element = object->class->element;
	array->element_size = element == 'L' ? model->slot : cw_primitive_size(element);
	array->length_at = object->addr + model->slot;
	array->length = cw_read_uint(dump, array->length_at, 4, &own);

	if (!array->length) {
		array->length_at += 4;
		array->length = cw_read_uint(dump, array->length_at, 4, &own);
		array->leaves = object->addr + model->arraylet_header;
		array->leaf_size = model->leaf_size;
	} else if (array->length * array->element_size > model->largest_inline) {
		/* The header then ends with the address of the elements. */
		array->data = cw_read_word(dump, object->addr + model->array_header - model->j9->word, &own);
	} else {
		array->data = object->addr + model->array_header;
	}

	bool has_nowhere_for_elements = array->length && !array->data && !array->leaf_size;
	if (array->length > INT32_MAX || has_nowhere_for_elements)
		cw_fail(&own, CW_FAULT_CORRUPT, array->length_at, "an impossible array length");
	cw_fail_like(fault, &own);
	return !cw_failed(&own);
}

static void describe_age(const struct cw_j9 *j9, const struct cw_region *region, uint64_t header, struct cw_text *text)
{
	struct cw_fault fault = {0};
	uint64_t mask = cw_types_constant(j9->types, "OBJECT_HEADER_AGE_MASK", &fault);
	uint64_t shift = cw_types_constant(j9->types, "OBJECT_HEADER_AGE_SHIFT", &fault) & 63;
	unsigned age = (header & mask) >> shift;

	/* In gencon's old space these bits say that the object is in the remembered set. */
	bool is_gencon_old = region && region->space == CW_SPACE_TENURED && region->age < 0;
	if (cw_failed(&fault))
		cw_text_printf(text, ", age unknown (%s)", cw_fault_words(&fault).text);
	else if (age && is_gencon_old)
		cw_text_add(text, ", remembered");
	else if (age)
		cw_text_printf(text, ", age %u", age);
}

void cw_j9_describe_header(const struct cw_heap *heap, const struct cw_object *object,
			   const struct cw_java_field *field, uint64_t raw, struct cw_text *text)
{
	const struct cw_j9 *j9 = heap->runtime->vm;
	bool is_lock_word = field->offset != 0;
	if (is_lock_word) {
		cw_j9_describe_lock(j9, raw, text);
		return;
	}

	cw_text_add(text, object->class->name);
	describe_age(j9, cw_heap_region_at(heap, object->addr), raw, text);

	/* There is no model, and so no object, without these two. */
	if (raw & cw_j9_flag(j9, "OBJECT_HEADER_HAS_BEEN_MOVED_IN_CLASS"))
		cw_text_add(text, ", hashed and moved");
	else if (raw & cw_j9_flag(j9, "OBJECT_HEADER_HAS_BEEN_HASHED_IN_CLASS"))
		cw_text_add(text, ", hashed");
}

static void learn_header(struct cw_j9_object_model *model, struct cw_fault *fault)
{
	enum { LEAST_ALIGNMENT = 8, MOST_ALIGNMENT = 256 };
	const struct cw_j9 *j9 = model->j9;
	const struct cw_types *types = j9->types;

	uint64_t alignment = cw_ptr_get(j9->vm, "omrVM->_objectAlignmentInBytes", fault);
	model->alignment = CW_MAX(alignment, LEAST_ALIGNMENT);
	model->class_mask = ~j9->runtime->encoding.class_flag_bits;
	model->moved_bit = cw_types_constant(types, "OBJECT_HEADER_HAS_BEEN_MOVED_IN_CLASS", fault);
	model->hashed_bit = cw_types_constant(types, "OBJECT_HEADER_HAS_BEEN_HASHED_IN_CLASS", fault);
	model->forwarded_bit = cw_types_constant(types, CW_J9_FORWARDED_TAG, fault);

	/* omr gc/base/HeapLinkedFreeHeader.hpp */
	model->hole_bit = cw_types_constant(types, "J9_GC_OBJ_HEAP_HOLE", fault);
	model->single_hole_bit = cw_types_constant(types, "J9_GC_SINGLE_SLOT_HOLE", fault) & ~model->hole_bit;
	model->hole_size_offset = cw_member_offset(cw_member_find(types, "MM_HeapLinkedFreeHeader", "_size"), fault);

	if (!model->hole_bit || !model->forwarded_bit || model->hole_size_offset > 8)
		cw_fail(fault, CW_FAULT_CORRUPT, j9->vm.addr, "impossible headers of holes and forwarded objects");
	if (model->alignment > MOST_ALIGNMENT || !is_power_of_two(model->alignment))
		cw_fail(fault, CW_FAULT_CORRUPT, j9->vm.addr, "an impossible object alignment");
}

/* For a member that only some releases have, and whose absence means that the feature is absent too. */
static bool is_set_if_present(struct cw_ptr owner, const char *member, struct cw_fault *fault)
{
	return cw_ptr_has(owner, member) && cw_ptr_get(owner, member, fault);
}

static bool is_possible_header(uint64_t size)
{
	return size >= 8 && size <= CW_HEADER_BYTES;
}

static void learn_array_headers(struct cw_j9_object_model *model, struct cw_fault *fault)
{
	const struct cw_j9 *j9 = model->j9;

	/* Where the policy decides whether headers hold a data address, as in 0.42 but not 0.36, the VM has their
	 * sizes. */
	bool has_sizes = cw_ptr_has(j9->vm, "contiguousIndexableHeaderSize") ||
			 is_set_if_present(j9->vm, "isIndexableDataAddrPresent", fault);
	if (has_sizes) {
		model->array_header = cw_ptr_get(j9->vm, "contiguousIndexableHeaderSize", fault);
		model->arraylet_header = cw_ptr_get(j9->vm, "discontiguousIndexableHeaderSize", fault);
	} else if (is_compressed(model)) {
		/* Up to 0.15 at least, a build had one width of reference, and these names had no suffix. */
		model->array_header = cw_types_size_of(
			j9->types, "J9IndexableObjectContiguousCompressed|J9IndexableObjectContiguous", fault);
		model->arraylet_header = cw_types_size_of(
			j9->types, "J9IndexableObjectDiscontiguousCompressed|J9IndexableObjectDiscontiguous", fault);
	} else {
		model->array_header = cw_types_size_of(
			j9->types, "J9IndexableObjectContiguousFull|J9IndexableObjectContiguous", fault);
		model->arraylet_header = cw_types_size_of(
			j9->types, "J9IndexableObjectDiscontiguousFull|J9IndexableObjectDiscontiguous", fault);
	}

	if (!is_possible_header(model->array_header) || !is_possible_header(model->arraylet_header))
		cw_fail(fault, CW_FAULT_CORRUPT, j9->vm.addr, "impossible sizes of array headers");
}

/* runtime/gc_glue_java/ArrayletObjectModelBase.hpp */
static void learn_large_arrays(struct cw_j9_object_model *model, struct cw_fault *fault)
{
	const struct cw_j9 *j9 = model->j9;
	struct cw_ptr arrays = cw_ptr_member(j9->extensions, "indexableObjectModel");

	/* It is all ones where there are no arraylets. */
	uint64_t leaf_size = cw_ptr_get(j9->vm, "arrayletLeafSize", fault);
	model->leaf_size = leaf_size >= 8 && is_power_of_two(leaf_size) ? leaf_size : 0;
	model->largest_spine = cw_ptr_get(arrays, "_largestDesirableArraySpineSize", fault);
	model->has_hybrids = !is_set_if_present(arrays, "_enableDoubleMapping", fault);
	model->room_for_hash = cw_ptr_get(j9->extensions, "_isVLHGC", fault) ? model->alignment : 0;

	/* numArraylets lost that slot in 0.22, with version 2 of this (runtime/ddr/algorithm_versions.c). */
	if (model->leaf_size)
		model->has_slot_past_leaves =
			cw_types_constant(j9->types, "ALG_GC_ARRAYLET_OBJECT_MODEL_VERSION", fault) < 2;

	bool can_be_off_heap =
		cw_j9_flag(j9, "J9VM_GC_SPARSE_HEAP_ALLOCATION") || cw_ptr_has(arrays, "_enableVirtualLargeObjectHeap");
	bool is_off_heap = can_be_off_heap && cw_ptr_get(arrays, "_enableVirtualLargeObjectHeap", fault);
	model->largest_inline =
		is_off_heap ? model->largest_spine - model->alignment - model->array_header : UINT64_MAX;
}

static void learn_unloading(struct cw_j9_object_model *model, struct cw_fault *fault)
{
	const struct cw_types *types = model->j9->types;
	model->unloaded.eyecatcher = cw_member_find(types, "J9Class", "eyecatcher");
	model->unloaded.flags = cw_member_find(types, "J9Class", "classDepthAndFlags");
	model->unloaded.instance_size = cw_member_find(types, "J9Class", "totalInstanceSize");
	model->unloaded.hash_offset = cw_member_find(types, "J9Class", "backfillOffset");
	model->unloaded.dying_bit = cw_types_constant(types, "J9AccClassDying", fault);
	model->unloaded.array_bit = cw_types_constant(types, "J9AccClassRAMArray", fault);
}

static struct cw_shape array_shape(const struct cw_j9_object_model *model, char element)
{
	unsigned element_size = element == 'L' ? model->slot : cw_primitive_size(element);
	return (struct cw_shape){
		.kind = CW_J9_ARRAY, .size = model->array_header, .element_shift = __builtin_ctz(element_size)};
}

/*
 * A sweep leaves small dead objects as they are. So the VM keeps the J9Class of an unloaded class, though not its ROM
 * class, in an "undead" segment (runtime/gc_base/ClassLoaderManager.cpp). Arrays of primitives are never unloaded.
 */
bool cw_j9_unloaded_shape(const struct cw_j9_object_model *model, uint64_t class_addr, struct cw_shape *shape)
{
	struct cw_fault fault = {0};
	if (!class_addr || cw_member_get(model->unloaded.eyecatcher, class_addr, &fault) != CW_J9_CLASS_EYECATCHER)
		return false;

	uint64_t flags = cw_member_get(model->unloaded.flags, class_addr, &fault);
	if (flags & model->unloaded.array_bit)
		*shape = array_shape(model, 'L');
	else
		*shape = (struct cw_shape){
			.size = model->slot + cw_member_get(model->unloaded.instance_size, class_addr, &fault),
			.extra = cw_member_get(model->unloaded.hash_offset, class_addr, &fault),
		};
	return flags & model->unloaded.dying_bit && !cw_failed(&fault);
}

/* By every address that leads to a class, since an object may still bear a version that an agent has replaced. */
static void learn_shapes(struct cw_j9_object_model *model, struct cw_fault *fault)
{
	const struct cw_table *by_address = &cw_classes(model->j9->runtime->model)->by_address;
	struct cw_member hash_offset = cw_member_find(model->j9->types, "J9Class", "backfillOffset");

	for (size_t i = 0; i < by_address->capacity; i++) {
		const struct cw_class *class = by_address->entries[i].value;
		if (!class)
			continue;

		struct cw_shape shape = {.kind = CW_J9_INSTANCE, .size = class->instance_size};
		if (class->flags & CW_CLASS_ARRAY)
			shape = array_shape(model, class->element);
		else
			shape.extra = cw_member_get(hash_offset, class->addr, fault);
		shape.key = by_address->entries[i].key;
		shape.class = class;
		if (shape.size)
			cw_shapes_add(&model->shapes, shape);
	}
}

bool cw_j9_object_model_init(struct cw_j9_object_model *model, const struct cw_j9 *j9, struct cw_damage_log *damage)
{
	struct cw_fault fault = {0};
	*model = (struct cw_j9_object_model){.j9 = j9, .slot = j9->reference_size};
	learn_header(model, &fault);
	learn_array_headers(model, &fault);
	learn_large_arrays(model, &fault);
	if (cw_damage_note(damage, "object model", &fault))
		return false;

	/* What is missing here costs only some objects. */
	learn_unloading(model, &fault);
	learn_shapes(model, &fault);
	cw_damage_note(damage, "object model", &fault);
	return true;
}

void cw_j9_object_model_deinit(struct cw_j9_object_model *model)
{
	cw_shapes_deinit(&model->shapes);
}

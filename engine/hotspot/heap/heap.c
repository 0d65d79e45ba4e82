/* HotSpot's side of cw_heap_ops: what a walk must know beforehand, and what single objects' headers say. */
#include "hotspot/heap/heap.h"

#include <inttypes.h>

uint64_t cw_hs_shape_key(const struct cw_hs_heap *walker, uint64_t klass)
{
	const struct cw_encoding *encoding = &walker->hs->runtime->encoding;
	if (walker->header == CW_HS_WIDE_CLASS)
		return klass;
	return (klass - encoding->class_base) >> encoding->class_shift;
}

/* The length follows the header, and the elements follow that: oops/arrayOop.hpp. */
static bool array_of(const struct cw_heap *heap, const struct cw_object *object, struct cw_array *array,
		     struct cw_fault *fault)
{
	const struct cw_hs_heap *walker = heap->walker;
	const struct cw_shape *shape =
		cw_table_get(&walker->shapes.by_key, cw_hs_shape_key(walker, object->class->addr));
	struct cw_fault own = {0};
	array->length_at = object->addr + walker->hs->header_size;
	array->length = cw_read_uint(walker->dump, cw_hs_length_address(walker, object->addr), 4, &own);
	if (!shape || array->length > INT32_MAX)
		return cw_fail(fault, CW_FAULT_CORRUPT, array->length_at, "an impossible array length");

	array->element_size = 1U << shape->element_shift;
	array->data = object->addr + shape->size;
	cw_fail_like(fault, &own);
	return !cw_failed(&own);
}

/* A small constant of oops/markWord.hpp, which was markOop.hpp up to JDK 13; 0 if this VM has none. */
static unsigned mark_constant(const struct cw_hs *hs, const char *name)
{
	char names[96];
	snprintf(names, sizeof names, "markWord::%s|markOopDesc::%s", name, name);
	return cw_types_constant_or(hs->types, names, 0) & 63;
}

static uint64_t mark_field(const struct cw_hs *hs, uint64_t mark, const char *shift, const char *bits)
{
	return mark >> mark_constant(hs, shift) & ((UINT64_C(1) << mark_constant(hs, bits)) - 1);
}

static void describe_mark(const struct cw_hs *hs, uint64_t mark, struct cw_text *text)
{
	static const char *const states[] = {[CW_HS_LOCKED] = "locked",
					     [CW_HS_UNLOCKED] = "unlocked",
					     [CW_HS_HAS_MONITOR] = "has a monitor",
					     [CW_HS_FORWARDED] = "marked"};
	unsigned biased_pattern = mark_constant(hs, "biased_lock_pattern"); /* up to JDK 17 */
	bool is_biased = biased_pattern && (mark & 7) == biased_pattern;
	cw_text_add(text, is_biased ? "biasable" : states[mark & CW_HS_LOCK_BITS]);

	/* In the other states the rest of the word may be a pointer. */
	if ((mark & CW_HS_LOCK_BITS) != CW_HS_UNLOCKED)
		return;
	uint64_t age = mark_field(hs, mark, "age_shift", "age_bits");
	uint64_t hash = mark_field(hs, mark, "hash_shift", "hash_bits");
	if (age)
		cw_text_printf(text, ", age %" PRIu64, age);
	if (hash && !is_biased)
		cw_text_printf(text, ", hash 0x%" PRIx64, hash);
}

static void describe_header(const struct cw_heap *heap, const struct cw_object *object,
			    const struct cw_java_field *field, uint64_t raw, struct cw_text *text)
{
	const struct cw_hs_heap *walker = heap->walker;
	bool is_class_word = field->offset;
	if (is_class_word) {
		cw_text_add(text, object->class->name);
		return;
	}

	if (walker->header == CW_HS_COMPACT)
		cw_text_printf(text, "%s, ", object->class->name);
	describe_mark(walker->hs, raw, text);
}

/* An array class's layout helper has its header's size and the log of its elements': Klass::array_layout_helper. */
static void shape_array(struct cw_shape *shape, uint64_t layout_helper)
{
	enum { HEADER_SIZE_SHIFT = 16, LOG_ELEMENT_SIZE_MASK = 3 };
	shape->kind = CW_HS_ARRAY;
	shape->size = layout_helper >> HEADER_SIZE_SHIFT & UINT8_MAX;
	shape->element_shift = layout_helper & LOG_ELEMENT_SIZE_MASK;
}

static void shape_chunk(const struct cw_hs *hs, struct cw_shape *shape, struct cw_fault *fault)
{
	const struct cw_java_field *size = cw_class_field(hs->runtime->model, shape->class, "size");
	if (!size) {
		cw_fail(fault, CW_FAULT_NO_FIELD, shape->class->addr, "StackChunk.size");
		return;
	}
	shape->kind = CW_HS_CHUNK;
	shape->extra = size->offset;
}

static void learn_shapes(struct cw_hs_heap *walker, struct cw_fault *fault)
{
	const struct cw_hs *hs = walker->hs;
	const struct cw_classes *classes = cw_classes(hs->runtime->model);
	const struct cw_class *mirror = cw_class_named(hs->runtime->model, "java.lang.Class");
	const struct cw_class *chunk = cw_class_named(hs->runtime->model, "jdk.internal.vm.StackChunk");
	struct cw_member layout_helper = cw_member_find(hs->types, "Klass", "_layout_helper");

	/* By every address that leads to a class, since an array class may have several. */
	for (size_t i = 0; i < classes->by_address.capacity; i++) {
		uint64_t klass = classes->by_address.entries[i].key;
		const struct cw_class *class = classes->by_address.entries[i].value;
		if (!class)
			continue;

		struct cw_shape shape = {.key = cw_hs_shape_key(walker, klass),
					 .class = class,
					 .size = CW_ALIGN_UP(class->instance_size, walker->alignment)};
		if (class->element) {
			shape_array(&shape, cw_member_get(layout_helper, klass, fault));
		} else if (class == chunk) {
			shape_chunk(hs, &shape, fault);
		} else if (class == mirror) {
			shape.kind = CW_HS_MIRROR;
			shape.extra = cw_hs_static(hs, "java_lang_Class", "_oop_size_offset", fault);
		} else if (cw_hs_may_have_impostors(walker, class)) {
			shape.kind = CW_HS_DOUBTFUL;
		}

		if (shape.size)
			cw_shapes_add(&walker->shapes, shape);
	}
}

/* From JDK 19 on, fillers have classes of their own. Before, they are int[]: CollectedHeap::fill_with_array. */
static const struct cw_class *filler_lookalike(const struct cw_hs *hs)
{
	const struct cw_classes *classes = cw_classes(hs->runtime->model);
	for (size_t i = 0; i < classes->count; i++)
		if (classes->list[i]->flags & CW_CLASS_FILLER)
			return NULL;
	return cw_class_named(hs->runtime->model, "int[]");
}

static enum cw_hs_header header_of(const struct cw_hs *hs)
{
	if (hs->klass_in_mark)
		return CW_HS_COMPACT;
	return hs->runtime->encoding.class_size < hs->word ? CW_HS_NARROW_CLASS : CW_HS_WIDE_CLASS;
}

static unsigned alignment_of(const struct cw_hs *hs, struct cw_fault *fault)
{
	uint64_t alignment = cw_hs_flag(hs, "ObjectAlignmentInBytes", 4, fault);
	bool is_valid = alignment >= 8 && alignment <= 256 && !(alignment & (alignment - 1));
	return is_valid ? alignment : 8; /* a 32-bit VM has no such flag */
}

static enum cw_hs_unloading unloading_of(const struct cw_hs *hs)
{
	struct cw_fault fault = {0};
	uint64_t count = cw_hs_counter(hs, "java.cls.unloadedClasses", &fault);
	if (cw_failed(&fault))
		return CW_HS_PERHAPS_UNLOADED;
	return count ? CW_HS_SOME_UNLOADED : CW_HS_NONE_UNLOADED;
}

static bool has_region_to_empty(const struct cw_heap *heap)
{
	CW_EACH (region, &heap->regions)
		if (region->walk_flags & CW_HS_COPIED_FROM)
			return true;
	return false;
}

static void note_collection(struct cw_hs_heap *walker, struct cw_heap *heap)
{
	const struct cw_hs *hs = walker->hs;
	if (hs->collector == CW_HS_Z || hs->collector == CW_HS_OLD_Z)
		walker->is_relocating = has_region_to_empty(heap);
	else if (hs->collector == CW_HS_SHENANDOAH)
		walker->is_evacuating = has_region_to_empty(heap);
	else
		walker->is_evacuating = hs->may_have_copies;

	if (hs->pause)
		heap->collection = "a collection pause";
	else if (walker->is_evacuating)
		heap->collection = "a concurrent evacuation";
	else if (walker->is_relocating)
		heap->collection = "a concurrent relocation";
}

static void load(struct cw_runtime *runtime, struct cw_heap *heap)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_fault fault = {0};
	struct cw_hs_heap *walker = heap->walker = cw_alloc(1, sizeof *walker);
	heap->alignment = alignment_of(hs, &fault);
	walker->hs = hs;
	walker->dump = hs->dump;
	walker->header = header_of(hs);
	walker->alignment = heap->alignment;
	walker->unloading = unloading_of(hs);
	learn_shapes(walker, &fault);
	cw_damage_note(&heap->damage, "object model", &fault);

	cw_hs_load_regions(hs, heap);
	if (heap->unwalkable)
		return;

	note_collection(walker, heap);
	cw_hs_load_buffers(walker, heap);
	heap->has_fillers = true;
	heap->filler_lookalike = filler_lookalike(hs);
	heap->least_eden_filler = walker->buffers.reserve;
}

static void release(void *own)
{
	struct cw_hs_heap *walker = own;
	struct cw_table *shortened_arrays = walker->shortened_arrays;
	if (shortened_arrays)
		cw_table_deinit(shortened_arrays);
	free(shortened_arrays);

	CW_VECTOR_DEINIT(&walker->in_hand);
	CW_VECTOR_DEINIT(&walker->buffers.starts);
	CW_VECTOR_DEINIT(&walker->buffers.sizes);
	cw_shapes_deinit(&walker->shapes);
	free(walker);
}

const struct cw_heap_ops cw_hs_heap_ops = {
	.load = load,
	.release = release,
	.walk = cw_hs_walk_heap,
	.resume = cw_hs_resume_walk,
	.object = cw_hs_object_at,
	.array = array_of,
	.describe_header = describe_header,
	.survey = cw_hs_survey,
	.pick_fillers = cw_hs_pick_fillers,
};

/* Collections that hold nothing, or far less than they have room for. */
#include "model/collections.h"

#include "analyses/waste/survey.h"

/* A shorter array's header hides how wide its slots are, and it has little to give back. */
enum { FEWEST_SLOTS = 8, ALIGNMENT = 8 };

/* What a collection needs to be judged by: those of the innermost, if it is a wrapper or a view. */
struct shape {
	struct cw_object inner, array;
	uint64_t size, capacity;
	bool is_map;
};

static bool read_shape(const struct cw_waste_visit *visit, struct shape *shape)
{
	struct cw_model *model = visit->survey->model;
	struct cw_collection collection;
	bool is_open = cw_collection_open(model, visit->object->addr, &collection);

	shape->inner = *visit->object;
	if (is_open && !cw_failed(&collection.fault) && collection.object != visit->object->addr) {
		cw_collection_close(&collection);
		is_open = cw_collection_open(model, collection.object, &collection);
		cw_object_at(model, collection.object, &shape->inner, &collection.fault);
	}
	if (!is_open)
		return false;

	shape->size = collection.size;
	shape->capacity = collection.capacity;
	shape->is_map = collection.is_map;
	if (collection.array)
		cw_object_at(model, collection.array, &shape->array, &collection.fault);
	cw_collection_close(&collection);

	enum cw_fault_kind kind = collection.fault.kind;
	if (kind == CW_FAULT_CORRUPT || kind == CW_FAULT_NULL || kind == CW_FAULT_NO_FIELD ||
	    kind == CW_FAULT_UNSUPPORTED)
		visit->worker->odd_collections++;
	else
		cw_fail_like(&visit->worker->fault, &collection.fault);
	return !cw_failed(&collection.fault);
}

/*
 * The bytes of the wrappers between the collection being visited and its innermost, and of that one. False if the
 * innermost one's path does not come that way: it is then counted with another wrapper, or by itself.
 */
static bool add_wrapped(const struct cw_waste_visit *visit, const struct cw_object *inner, uint64_t *bytes)
{
	const struct cw_waste_survey *survey = visit->survey;
	const struct cw_numbering *numbering = survey->paths->numbering;
	uint32_t first = cw_number_of(numbering, inner->addr);

	for (uint32_t number = first; number != visit->number; number = survey->paths->before[number]) {
		if (number == CW_NO_OBJECT || !(cw_waste_marks(survey, number) & CW_MARK_WRAPPED))
			return false;

		struct cw_object wrapper = *inner;
		if (number != first)
			cw_object_at(survey->model, cw_address_of(numbering, number), &wrapper, &visit->worker->fault);
		*bytes += wrapper.size;
	}
	return true;
}

/* Empty lists share one array, and Arrays.asList has its caller's. */
static bool has_own_array(const struct cw_waste_survey *survey, const struct shape *shape)
{
	const struct cw_numbering *numbering = survey->paths->numbering;
	uint32_t number = shape->array.class ? cw_number_of(numbering, shape->array.addr) : CW_NO_OBJECT;

	return number != CW_NO_OBJECT && shape->array.class->element == 'L' &&
	       survey->paths->before[number] == cw_number_of(numbering, shape->inner.addr);
}

/* A hash table is a power of two, and at most three quarters full. */
static uint64_t needed_capacity(const struct shape *shape)
{
	if (!shape->is_map)
		return shape->size;

	uint64_t capacity = 2;
	while (capacity * 3 < shape->size * 4)
		capacity *= 2;
	return capacity;
}

static uint64_t spare_bytes(const struct cw_waste_visit *visit, const struct shape *shape)
{
	/* An EnumMap has a slot for each constant, whatever it holds. */
	bool is_sparse = shape->capacity >= FEWEST_SLOTS && shape->size < (shape->capacity + 1) / 2;
	if (!is_sparse || cw_class_extends(shape->inner.class, "java.util.EnumMap"))
		return 0;

	/* Some maps keep a key and its value in two slots. */
	uint64_t slots = cw_length_of(visit->survey->model, &shape->array, &visit->worker->fault);
	unsigned slot_size = shape->array.size >= 8 * slots ? 8 : 4;
	uint64_t spare = shape->capacity - CW_MIN(needed_capacity(shape), shape->capacity);
	return spare * (slots / shape->capacity) * slot_size / ALIGNMENT * ALIGNMENT;
}

void cw_waste_judge_collection(const struct cw_waste_visit *visit)
{
	const struct cw_waste_survey *survey = visit->survey;
	struct shape shape = {0};
	uint64_t wrapped = 0;
	if (!read_shape(visit, &shape) || !add_wrapped(visit, &shape.inner, &wrapped))
		return;

	bool has_array = has_own_array(survey, &shape);
	if (shape.size) {
		cw_waste_tally(visit, CW_SPARSE_COLLECTIONS, has_array ? spare_bytes(visit, &shape) : 0);
		return;
	}

	/* A program's own subclass is there for more than its items. Collections.emptyList() is the cure, not the ill.
	 */
	bool could_go = survey->plans[visit->object->class->index].is_library_collection;
	if (could_go && strstr(shape.inner.class->name, "Empty"))
		return;
	cw_waste_tally(visit, CW_EMPTY_COLLECTIONS,
		       (could_go ? visit->object->size + wrapped : 0) + (has_array ? shape.array.size : 0));
}

/* The rows of an array. */
#include "pages/objects/fields.h"
#include "vm/objects.h"

struct elements {
	struct cw_session *session;
	struct cw_object array;
	struct cw_array storage; /* where they lie, for the hex pane; all zero unless the dump holds a VM's memory */
	uint64_t element_size;
};

static int64_t offset_in(const struct cw_object *array, uint64_t slot)
{
	uint64_t offset = slot - array->addr;
	return offset < array->span ? (int64_t)offset : CW_NO_OFFSET;
}

static void fill_element(void *data, uint64_t index, struct cw_row *row)
{
	const struct elements *elements = data;
	struct cw_model *model = elements->session->model;
	const struct cw_object *array = &elements->array;
	char descriptor = array->class->element;

	struct cw_fault fault = {0};
	uint64_t slot = cw_element_slot(model, array, index, &fault);
	uint64_t packed = 0;
	cw_read_elements(model, &(struct cw_read_hint){0}, array, index, 1, &packed, &fault);

	const char *name = cw_arena_format(row->arena, "[%" PRIu64 "]", index);
	const char *signature = descriptor == 'L' ? "Ljava/lang/Object;" : (char[]){descriptor, '\0'};
	cw_row_field_name(row, NULL, name, signature, offset_in(array, slot));
	row->cells[CW_FIELD_COLUMN_TYPE].kind = CW_CELL_EMPTY;

	row->selection =
		(struct cw_selection){slot, elements->element_size, .object = array->addr, .class = array->class->addr};
	cw_row_field_value(row, descriptor, cw_element_value(descriptor, &packed, 0), &fault);
}

static uint64_t locate_element(void *data, uint64_t addr)
{
	struct elements *elements = data;
	const struct cw_array *storage = &elements->storage;
	struct cw_fault fault = {0};

	/* In a heap file they always lie together. */
	if (!cw_model_is_memory(elements->session->model))
		return (addr - cw_element_slot(elements->session->model, &elements->array, 0, &fault)) /
		       CW_MAX(elements->element_size, 1);

	for (uint64_t first = 0, run = 0; first < storage->length && !cw_failed(&fault); first += CW_MAX(run, 1)) {
		uint64_t start = cw_array_element_address(&elements->session->runtime, storage, first, &run, &fault);
		uint64_t place_in_run = (addr - start) / storage->element_size;
		if (place_in_run < run)
			return first + place_in_run;
	}
	return UINT64_MAX;
}

static uint64_t size_in_file(struct cw_model *model, const struct cw_object *array)
{
	return cw_element_slot(model, array, 1, CW_IGNORE_FAULT) - cw_element_slot(model, array, 0, CW_IGNORE_FAULT);
}

void cw_page_add_elements(struct cw_page *page, const struct cw_object *array)
{
	struct cw_runtime *runtime = &page->session->runtime;
	struct elements elements = {.session = page->session, .array = *array};
	struct cw_fault fault = {0};
	uint64_t length = cw_length_of(page->session->model, array, &fault);
	bool has_storage = cw_runtime_has_heap(runtime) && cw_array_of(runtime, array, &elements.storage, &fault);
	elements.element_size = has_storage ? elements.storage.element_size : size_in_file(page->session->model, array);

	struct cw_row *row = cw_page_add_row(page);
	uint64_t length_slot = elements.storage.length_at;
	row->flags = CW_ROW_SCREEN;
	row->selection =
		(struct cw_selection){length_slot, sizeof(int32_t), .object = array->addr, .class = array->class->addr};
	cw_row_field_name(row, NULL, "length", "I", has_storage ? offset_in(array, length_slot) : CW_NO_OFFSET);
	cw_row_field_value(row, 'I', length, &fault);
	if (cw_failed(&fault))
		return;

	page->supply = (struct cw_row_supply){
		.count = length,
		.fill = fill_element,
		.data = cw_page_keep(page, &elements, sizeof elements),
		.locate = locate_element,
		.is_shareable = true,
	};
}

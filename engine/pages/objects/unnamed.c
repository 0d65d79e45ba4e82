/* The rows of an object in a dump with no values, which has only what each refers to. */
#include "model/unnamed.h"

#include "pages/objects/fields.h"

struct references {
	struct cw_model *model;
	struct cw_object holder;
};

static void fill_reference(void *data, uint64_t index, struct cw_row *row)
{
	const struct references *references = data;
	const struct cw_object *holder = &references->holder;
	struct cw_fault fault = {0};
	struct cw_edge edge = {0};
	cw_read_unnamed(references->model, holder, index, 1, &edge, &fault);

	cw_row_field_name(row, NULL, cw_via_name(edge.via), "Ljava/lang/Object;", CW_NO_OFFSET);
	row->cells[CW_FIELD_COLUMN_TYPE].kind = CW_CELL_EMPTY;
	row->selection = (struct cw_selection){edge.slot, 1, .object = holder->addr, .class = holder->class->addr};
	cw_row_field_value(row, 'L', edge.target, &fault);
}

void cw_page_add_unnamed(struct cw_page *page, const struct cw_object *object)
{
	struct references references = {page->session->model, *object};
	struct cw_fault fault = {0};
	uint64_t count = cw_unnamed_count(references.model, object->addr, &fault);
	cw_page_add_fault(page, &fault);
	cw_page_add_line(page, CW_ROLE_DIM, "This dump has its references, but no names, nulls or primitives.");
	page->screen.first_selected = count || object->class->element ? page->rows.count : 0;

	if (object->class->element) {
		struct cw_row *row = cw_page_add_row(page);
		row->flags = CW_ROW_SCREEN;
		row->selection = page->selection;
		cw_row_field_name(row, NULL, "length", "I", CW_NO_OFFSET);
		cw_row_field_value(row, 'I', cw_length_of(references.model, object, &fault), &fault);
	}

	page->supply = (struct cw_row_supply){
		.count = count, .fill = fill_reference, .data = cw_page_keep(page, &references, sizeof references)};
}

#include "pages/objects/fields.h"

#include "analyses/values/preview.h"

const struct cw_column cw_field_columns[CW_FIELD_COLUMNS] = {
	{"declared_in", CW_COLUMN_SCRIPT},
	{"offset", CW_COLUMN_RIGHT | CW_COLUMN_OPTIONAL},
	{"field", CW_COLUMN_TREE},
	{"signature", CW_COLUMN_SCRIPT},
	{"type", CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
	{"value", CW_COLUMN_SCRIPT | CW_COLUMN_VALUE},
	{"preview"},
	{"address", CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
};

void cw_row_field_name(struct cw_row *row, const struct cw_class *declared_in, const char *name, const char *signature,
		       int64_t offset)
{
	struct cw_text type = {0};
	cw_type_name_from_descriptor(&type, signature);
	cw_row_text(row, CW_ROLE_TYPE, declared_in ? declared_in->name : NULL);
	if (offset < 0)
		cw_row_skip(row);
	else
		cw_row_integer(row, offset);
	row->cells[1].role = CW_ROLE_DIM;
	cw_row_text(row, CW_ROLE_NAME, name);
	cw_row_text(row, CW_ROLE_TYPE, signature);
	cw_row_text(row, CW_ROLE_DIM, cw_short_class_name(type.bytes));
	cw_text_deinit(&type);
}

void cw_row_field_value(struct cw_row *row, char descriptor, uint64_t value, const struct cw_fault *fault)
{
	struct cw_text text = {0};
	if (cw_failed(fault)) {
		cw_row_fault(row, fault);
		cw_row_fault(row, fault);
		return;
	}
	cw_java_value_text(descriptor, value, &text);
	cw_row_text(row, CW_ROLE_NUMBER, text.bytes);
	if (!cw_is_reference(descriptor)) {
		cw_text_truncate(&text, 0);
		cw_java_value_words(descriptor, value, &text);
		cw_row_text(row, CW_ROLE_NUMBER, text.bytes);
	} else {
		cw_row_preview(row, value);
		if (value)
			cw_row_address(row, value);
		cw_row_link_object(row, value);
		row->unfold = row->cells[row->cell_count - 2].role == CW_ROLE_TYPE ? row->link : NULL;
	}
	cw_text_deinit(&text);
}

static void add_header_value(struct cw_row *row, const struct cw_object *object, const struct cw_java_field *field)
{
	struct cw_runtime *runtime = &row->page->session->runtime;
	struct cw_text text = {0};
	struct cw_fault fault = {0};
	uint64_t raw = cw_read_uint(runtime->dump, object->addr + field->offset, field->size, &fault);
	runtime->ops->heap->describe_header(cw_heap(runtime), object, field, raw, &text);
	row->flags = CW_ROW_SCREEN;
	row->cells[2].role = CW_ROLE_DIM;
	row->cells[4].kind = CW_CELL_EMPTY;
	cw_row_skip(row);
	if (cw_failed(&fault))
		cw_row_fault(row, &fault);
	else
		cw_row_text(row, CW_ROLE_DIM, text.bytes);
	if (field->flags & CW_FIELD_CLASS)
		cw_row_link_class(row, object->class);
	cw_text_deinit(&text);
}

void cw_page_add_field(struct cw_page *page, const struct cw_object *object, const struct cw_java_field *field)
{
	struct cw_row *row = cw_page_add_row(page);
	struct cw_fault fault = {0};
	uint64_t base = object ? object->addr : 0;
	cw_row_field_name(row, field->declared_in, field->name, field->signature, object ? (int64_t)field->offset : -1);
	row->selection = (struct cw_selection){base + field->offset, field->size, base,
					       (object ? object->class : field->declared_in)->addr};
	if (object && field->flags & CW_FIELD_HEADER) {
		add_header_value(row, object, field);
	} else if (!object && !field->offset) {
		cw_row_skip(row);
		cw_row_text(row, CW_ROLE_DIM, "no storage yet");
	} else {
		uint64_t value = cw_field_value(page->session->model, base, field, &fault);
		cw_row_field_value(row, field->signature[0], value, &fault);
	}
}

void cw_page_add_layout(struct cw_page *page, const struct cw_class *class)
{
	const struct cw_fault *fault = &cw_class_layout(page->session->model, class)->fault;
	if (cw_failed(fault))
		cw_page_warn_partial(page, "some fields of %s are missing: %s", class->name,
				     cw_fault_words(fault).text);
}

struct cw_row *cw_page_add_note(struct cw_page *page, const char *label, const char *format, ...)
{
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_DIM, "%-11s", label);
	row->flags |= CW_ROW_HANGING;
	va_list arguments;
	va_start(arguments, format);
	cw_row_text(row, CW_ROLE_PLAIN, cw_arena_vformat(&page->arena, format, arguments));
	va_end(arguments);
	return row;
}

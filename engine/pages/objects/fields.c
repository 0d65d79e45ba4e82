#include "pages/objects/fields.h"

#include "analyses/values/preview.h"
#include "analyses/whatis/owners.h"

const struct cw_column cw_field_columns[CW_FIELD_COLUMN_COUNT] = {
	[CW_FIELD_COLUMN_DECLARED_IN] = {"declared_in", CW_COLUMN_SCRIPT},
	[CW_FIELD_COLUMN_OFFSET] = {"offset", CW_COLUMN_RIGHT | CW_COLUMN_OPTIONAL},
	[CW_FIELD_COLUMN_NAME] = {"field", CW_COLUMN_TREE},
	[CW_FIELD_COLUMN_SIGNATURE] = {"signature", CW_COLUMN_SCRIPT},
	[CW_FIELD_COLUMN_TYPE] = {"type", CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
	[CW_FIELD_COLUMN_VALUE] = {"value", CW_COLUMN_SCRIPT | CW_COLUMN_VALUE},
	[CW_FIELD_COLUMN_PREVIEW] = {"preview"},
	[CW_FIELD_COLUMN_ADDRESS] = {"address", CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
};

void cw_row_field_name(struct cw_row *row, const struct cw_class *declared_in, const char *name, const char *signature,
		       int64_t offset)
{
	cw_row_text(row, CW_ROLE_TYPE, declared_in ? declared_in->name : NULL);
	if (offset < 0)
		cw_row_skip(row);
	else
		cw_row_integer(row, offset);
	cw_row_last_cell(row)->role = CW_ROLE_DIM;

	CW_SCOPED(cw_text_deinit) struct cw_text type = {0};
	cw_type_name_from_descriptor(&type, signature);
	cw_row_text(row, CW_ROLE_NAME, name);
	cw_row_text(row, CW_ROLE_TYPE, signature);
	cw_row_text(row, CW_ROLE_DIM, cw_short_class_name(type.bytes));
}

int64_t cw_offset_to_show(const struct cw_page *page, const struct cw_java_field *field)
{
	return cw_model_is_memory(page->session->model) ? (int64_t)field->offset : CW_NO_OFFSET;
}

static void add_reference(struct cw_row *row, uint64_t target)
{
	cw_row_glance_at(row, target);
	if (!target)
		return;

	/* The preview of a string or a number is all that there is to it. */
	bool has_more_to_show = cw_row_last_cell(row)->role == CW_ROLE_TYPE;
	cw_row_address(row, target);
	cw_row_link_object(row, target);
	row->unfold = has_more_to_show ? row->link : NULL;
}

void cw_row_field_value(struct cw_row *row, char descriptor, uint64_t value, const struct cw_fault *fault)
{
	/* One cell is for scripts, and the next for the screen. */
	if (cw_failed(fault)) {
		cw_row_fault(row, fault);
		cw_row_fault(row, fault);
		return;
	}

	cw_row_java_value(row, CW_ROLE_NUMBER, descriptor, value);
	if (cw_is_reference(descriptor)) {
		add_reference(row, value);
		return;
	}

	CW_SCOPED(cw_text_deinit) struct cw_text words = {0};
	cw_java_value_words(descriptor, value, &words);
	cw_row_text(row, CW_ROLE_NUMBER, words.bytes);
}

static void add_header_value(struct cw_row *row, const struct cw_object *object, const struct cw_java_field *field)
{
	row->flags = CW_ROW_SCREEN;
	row->cells[CW_FIELD_COLUMN_NAME].role = CW_ROLE_DIM;
	row->cells[CW_FIELD_COLUMN_TYPE].kind = CW_CELL_EMPTY;
	cw_row_skip(row);

	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	struct cw_fault fault = {0};
	cw_describe_header(&row->page->session->runtime, object, field, &text, &fault);
	if (cw_failed(&fault))
		cw_row_fault(row, &fault);
	else
		cw_row_text(row, field->flags & CW_FIELD_CLASS ? CW_ROLE_TYPE : CW_ROLE_DIM, text.bytes);

	if (field->flags & CW_FIELD_CLASS)
		cw_row_link_class(row, object->class);
}

/* `object` is 0 for a static. */
static void add_stored_value(struct cw_row *row, uint64_t object, const struct cw_java_field *field)
{
	struct cw_fault fault = {0};
	uint64_t value = cw_field_value(row->page->session->model, object, field, &fault);
	cw_row_field_value(row, field->signature[0], value, &fault);
}

void cw_page_add_field(struct cw_page *page, const struct cw_object *object, const struct cw_java_field *field)
{
	struct cw_row *row = cw_page_add_row(page);
	uint64_t slot = cw_field_slot(page->session->model, object->addr, field);
	row->selection = (struct cw_selection){slot, field->size, .object = object->addr, .class = object->class->addr};

	cw_row_field_name(row, field->declared_in, field->name, field->signature, cw_offset_to_show(page, field));
	if (field->flags & CW_FIELD_HEADER)
		add_header_value(row, object, field);
	else
		add_stored_value(row, object->addr, field);
}

void cw_page_add_static(struct cw_page *page, const struct cw_java_field *field)
{
	struct cw_row *row = cw_page_add_row(page);
	uint64_t slot = cw_field_slot(page->session->model, 0, field);
	row->selection = (struct cw_selection){slot, field->size, .class = field->declared_in->addr};

	cw_row_field_name(row, field->declared_in, field->name, field->signature, CW_NO_OFFSET);
	if (field->offset) {
		add_stored_value(row, 0, field);
	} else {
		cw_row_skip(row);
		cw_row_text(row, CW_ROLE_DIM, "no storage yet");
	}
}

void cw_page_check_layout(struct cw_page *page, const struct cw_class *class)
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

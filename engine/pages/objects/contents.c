#include "pages/objects/contents.h"

#include "analyses/values/bytes.h"
#include "analyses/values/preview.h"
#include "analyses/values/value.h"
#include "model/collections.h"
#include "model/traits.h"
#include "pages/objects/fields.h"

enum { MOST_SHOWN = 2000, MOST_TEXT_BYTES = 64 << 10, BYTES_IN_ROW = 16 };

static void add_string(struct cw_page *page, uint64_t addr)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	struct cw_fault fault = {0};
	uint64_t length = cw_string_read(page->session->model, addr, MOST_SHOWN, &text, &fault);
	if (cw_failed(&fault)) {
		cw_row_fault(cw_page_add_line(page, CW_ROLE_DIM, "its text is "), &fault);
		return;
	}

	struct cw_row *row = cw_page_add_line(page, CW_ROLE_STRING, "\"%s\"", cw_text_string(&text));
	row->selection = page->selection;
	row->selection.target = addr;
	if (length > MOST_SHOWN)
		cw_row_printf(row, CW_ROLE_DIM, "... (%s characters; `string` gives them all)",
			      cw_figure_count(length).text);
}

/* The fields below are the answer, so that a value which cannot be read leaves it complete. */
static void add_spelling(struct cw_page *page, const struct cw_object *object)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	struct cw_fault fault = {0};
	if (!cw_preview_spelled(page->session->model, object, MOST_SHOWN, &text, &fault))
		return;

	if (cw_failed(&fault)) {
		cw_page_add_line(page, CW_ROLE_DIM, "its value is unreadable: %s", cw_fault_words(&fault).text);
	} else if (text.length) {
		struct cw_row *row = cw_page_add_line(page, CW_ROLE_STRING, "%s", text.bytes);
		row->selection = page->selection;
		cw_row_link(row, "string 0x%" PRIx64, object->addr);
	}
}

void cw_page_add_value(struct cw_page *page, const struct cw_object *object)
{
	struct cw_model *model = page->session->model;
	const struct cw_class *class = object->class;
	if (!cw_model_has_values(model))
		return;

	bool has_rows_for_it = (class->element && class->element != 'C') || cw_class_is_collection(model, class) ||
			       cw_class_extends(class, "java.lang.Class") || cw_class_extends(class, "java.lang.Enum");
	if (cw_class_extends(class, "java.lang.String") || cw_class_extends(class, "java.lang.AbstractStringBuilder")) {
		add_string(page, object->addr);
	} else if (cw_class_extends(class, "java.lang.Throwable")) {
		page->screen.other_view = cw_arena_format(&page->arena, "throwable 0x%" PRIx64, object->addr);
		cw_page_add_line(page, CW_ROLE_DIM, "`throwable` shows its stack trace and causes")->link =
			page->screen.other_view;
	} else if (!has_rows_for_it) {
		add_spelling(page, object);
	}
}

struct byte_rows {
	struct cw_bytes bytes;
	struct cw_row_supply elements; /* a row for each byte */
	bool is_text;
};

static void add_hexadecimal_line(struct cw_row *row, const uint8_t *bytes, size_t count)
{
	CW_SCOPED(cw_text_deinit) struct cw_text digits = {0};
	char letters[BYTES_IN_ROW + 1] = "";
	for (size_t i = 0; i < count; i++) {
		cw_text_printf(&digits, "%02x ", bytes[i]);
		letters[i] = (char)(bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.');
	}
	cw_row_printf(row, CW_ROLE_NUMBER, "%-*s %s", BYTES_IN_ROW * (int)strlen("00 "), digits.bytes, letters);
}

static void fill_hexadecimal(void *data, uint64_t index, struct cw_row *row)
{
	struct byte_rows *rows = data;
	const struct cw_object *array = &rows->bytes.array;
	uint64_t first = index * BYTES_IN_ROW;

	uint8_t bytes[BYTES_IN_ROW];
	struct cw_fault fault = {0};
	size_t count = cw_bytes_read(&rows->bytes, first, sizeof bytes, bytes, &fault);
	uint64_t slot = cw_element_slot(rows->bytes.model, array, first, CW_IGNORE_FAULT);
	row->selection = (struct cw_selection){slot, count, .object = array->addr, .class = array->class->addr};

	cw_row_field_name(row, NULL, cw_arena_format(row->arena, "[%" PRIu64 "]", first), "B", CW_NO_OFFSET);
	row->cells[CW_FIELD_COLUMN_TYPE].kind = CW_CELL_EMPTY;
	cw_row_skip(row);
	if (cw_failed(&fault))
		cw_row_fault(row, &fault);
	else
		add_hexadecimal_line(row, bytes, count);
}

static uint64_t locate_hexadecimal(void *data, uint64_t addr)
{
	const struct byte_rows *rows = data;
	uint64_t index = rows->elements.locate(rows->elements.data, addr);
	return index < rows->elements.count ? index / BYTES_IN_ROW : UINT64_MAX;
}

/* A command's page does not know yet whether a script or a person will read it. */
static void fill_for_either(void *data, uint64_t index, struct cw_row *row)
{
	struct byte_rows *rows = data;
	if (row->page->reader.is_script)
		rows->elements.fill(rows->elements.data, index, row);
	else if (!rows->is_text && index % BYTES_IN_ROW == 0)
		fill_hexadecimal(rows, index / BYTES_IN_ROW, row);
	else
		row->flags = CW_ROW_SCRIPT;
}

static void add_text_lines(struct cw_page *page, const struct cw_object *array, uint64_t length)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	struct cw_fault fault = {0};
	enum cw_spelling spelling = cw_object_to_string(page->session->model, array, MOST_TEXT_BYTES, &text, &fault);
	cw_page_add_fault(page, &fault);

	for (const char *line = cw_text_string(&text); *line;) {
		size_t size = strcspn(line, "\n");
		size_t shown = size - (size && line[size - 1] == '\r');
		cw_page_add_line(page, CW_ROLE_STRING, "%.*s", (int)shown, line)->selection = page->selection;
		line += size + (line[size] == '\n');
	}

	if (spelling == CW_SPELLING_CUT)
		cw_page_add_line(page, CW_ROLE_DIM, "... (`string` gives it all)");
	else if (text.length < length)
		cw_page_add_line(page, CW_ROLE_DIM, "and %s zero bytes", cw_figure_count(length - text.length).text);
}

void cw_page_show_bytes(struct cw_request *request, struct cw_page *page, const struct cw_object *object)
{
	struct byte_rows rows = {.elements = page->supply};
	if (object->class->element != 'B' || !page->supply.count || !cw_model_has_values(request->model) ||
	    !cw_bytes_open(request->model, object, &rows.bytes, CW_IGNORE_FAULT))
		return;

	bool is_raw = cw_request_option(request, "raw");
	page->screen.other_view =
		cw_arena_format(&page->arena, "object 0x%" PRIx64 "%s", object->addr, is_raw ? "" : " --raw");
	if (is_raw)
		return;

	/* With --at, the very byte is wanted. */
	rows.is_text = !cw_request_option(request, "at") &&
		       cw_bytes_text_length(&rows.bytes, MOST_TEXT_BYTES, CW_IGNORE_FAULT);
	if (rows.is_text)
		add_text_lines(page, object, rows.bytes.length);

	page->supply = (struct cw_row_supply){
		.count = rows.elements.count,
		.fill = fill_for_either,
		.data = cw_page_keep(page, &rows, sizeof rows),
	};
	if (request->is_browsing) {
		page->supply.count = rows.is_text ? 0 : (rows.elements.count + BYTES_IN_ROW - 1) / BYTES_IN_ROW;
		page->supply.fill = fill_hexadecimal;
		page->supply.locate = locate_hexadecimal;
	}
}

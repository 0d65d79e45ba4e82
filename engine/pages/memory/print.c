/* The value of an expression, and beneath it the members of what it leads to. */
#include "analyses/expressions/expression.h"
#include "analyses/whatis/whatis.h"
#include "pages/objects/fields.h"
#include "pointers/render.h"

static const struct cw_column columns[] = {
	{"offset", CW_COLUMN_RIGHT | CW_COLUMN_OPTIONAL},
	{"field", CW_COLUMN_TREE},
	{"type", CW_COLUMN_OPTIONAL},
	{"value", CW_COLUMN_VALUE},
	{"meaning"},
};

/* Whether `print` has more to say of what a value of `type` leads to than `go` has. */
static bool is_worth_printing(const struct cw_type *type, const struct cw_type *target)
{
	if (target->kind == CW_TYPE_STRUCT)
		return target->size;
	if (target->kind == CW_TYPE_POINTER)
		return type->kind == CW_TYPE_POINTER;
	return target->kind == CW_TYPE_ARRAY;
}

static void link_value(struct cw_row *row, const struct cw_type *type, struct cw_ptr link)
{
	if (!cw_ptr_is_set(link))
		return;

	if (cw_type_is_scalar(type) && cw_is_heap_object(&row->page->session->runtime, link.addr)) {
		cw_row_link_object(row, link.addr);
	} else if (is_worth_printing(type, link.type)) {
		cw_row_link(row, "print %s", cw_typed_address(row->arena, link.type, link.addr));
		row->unfold = row->link;
		row->selection.target = link.addr;
	} else {
		cw_row_link_address(row, link.addr, NULL);
	}
}

static void add_target_words(struct cw_page *page, uint64_t target, struct cw_text *meaning)
{
	cw_text_add(meaning, meaning->length ? " " : "");
	if (!cw_whatis_briefly(&page->session->runtime, target, page->reader.deferral, meaning))
		cw_text_add(meaning, "unmapped");
}

/* Adds the type, value and meaning of what lies at `place`; or, if that is not set, of `bits`. */
static void add_value(struct cw_row *row, const struct cw_type *type, struct cw_ptr place, uint64_t bits,
		      const struct cw_field *field)
{
	CW_SCOPED(cw_text_deinit) struct cw_text value = {0};
	CW_SCOPED(cw_text_deinit) struct cw_text meaning = {0};
	struct cw_shown shown = place.type ? cw_ptr_show(place, field, &value, &meaning)
					   : cw_scalar_show(type, bits, field, &value, &meaning);

	/* A pointer whose meaning is known, such as its text, needs no more. */
	bool is_link = cw_ptr_is_set(shown.link) && cw_type_is_scalar(type);
	bool is_explained = meaning.length && type->target;
	if (is_link && !is_explained)
		add_target_words(row->page, shown.link.addr, &meaning);

	enum cw_role role = type->target || is_link ? CW_ROLE_ADDRESS : CW_ROLE_NUMBER;
	cw_row_text(row, CW_ROLE_TYPE, type->name);
	if (cw_failed(&shown.fault))
		cw_row_fault(row, &shown.fault);
	else
		cw_row_text(row, shown.is_null ? CW_ROLE_NULL : role, cw_text_string(&value));
	cw_row_text(row, cw_text_string(&meaning)[0] == '"' ? CW_ROLE_STRING : CW_ROLE_DIM, meaning.bytes);

	if (place.type)
		row->selection = (struct cw_selection){.addr = place.addr, .length = CW_MAX(type->size, 1)};
	link_value(row, type, shown.link);
}

static void add_members(struct cw_page *page, struct cw_ptr structure)
{
	size_t count;
	CW_SCOPED_MEMORY const struct cw_field **members = cw_type_members(structure.type, &count);

	for (size_t i = 0; i < count; i++) {
		const struct cw_field *member = members[i];
		struct cw_row *row = cw_page_add_row(page);
		if (member->is_static)
			cw_row_text(row, CW_ROLE_DIM, "static");
		else
			cw_row_integer(row, (int64_t)member->offset);
		cw_row_text(row, CW_ROLE_NAME, member->name);
		add_value(row, member->type, cw_ptr_field(structure, member), 0, member);
	}
}

static void fill_element(void *data, uint64_t index, struct cw_row *row)
{
	const struct cw_ptr *array = data;
	struct cw_ptr element = cw_ptr_index(*array, (int64_t)index);

	cw_row_integer(row, (int64_t)(element.addr - array->addr));
	cw_row_printf(row, CW_ROLE_NAME, "[%" PRIu64 "]", index);
	add_value(row, element.type, element, 0, NULL);
}

static uint64_t locate_element(void *data, uint64_t addr)
{
	const struct cw_ptr *array = data;
	return (addr - array->addr) / CW_MAX(array->type->target->size, 1);
}

static void add_elements(struct cw_page *page, struct cw_ptr array)
{
	uint64_t count = array.type->target->size ? array.type->length : 0;

	/* A length from damaged type data must not make rows without end, so the first unreadable one is the last. */
	struct cw_fault fault = {0};
	if (!cw_readable(page->session->dump, array.addr, array.type->size, &fault))
		count = CW_MIN(count, locate_element(&array, fault.addr) + 1);

	page->supply = (struct cw_row_supply){
		.count = count,
		.fill = fill_element,
		.data = cw_page_keep(page, &array, sizeof array),
		.locate = locate_element,
	};
}

static void add_contents(struct cw_page *page, struct cw_ptr ptr)
{
	page->selection = (struct cw_selection){.addr = ptr.addr, .length = CW_MAX(ptr.type->size, 1)};
	page->title = cw_arena_format(&page->arena, "%s 0x%" PRIx64, ptr.type->name, ptr.addr);

	if (ptr.type->kind == CW_TYPE_STRUCT) {
		add_members(page, ptr);
	} else if (ptr.type->kind == CW_TYPE_ARRAY) {
		add_elements(page, ptr);
	} else if (ptr.type->kind != CW_TYPE_VOID) {
		struct cw_row *row = cw_page_add_row(page);
		cw_row_integer(row, 0);
		cw_row_text(row, CW_ROLE_NAME, "*");
		add_value(row, ptr.type, ptr, 0, NULL);
	}
}

/* What a pointer leads to; of anything else, its own place. */
static struct cw_ptr contents_of(const struct cw_value *value)
{
	bool is_pointer = value->type->target && value->type->kind != CW_TYPE_ARRAY;
	if (!is_pointer)
		return value->place;
	return value->place.type ? cw_ptr_load(value->place) : cw_ptr_to(value->type->target, value->bits);
}

/* Above its members the value's own row would only widen their columns, so on screen a heading takes its place. */
static void replace_by_heading(struct cw_page *page, struct cw_row *row, struct cw_ptr contents)
{
	row->flags = CW_ROW_SCRIPT;
	size_t others = page->rows.count;
	struct cw_row *heading =
		cw_page_add_line(page, CW_ROLE_HEADING, "%s at 0x%" PRIx64, contents.type->name, contents.addr);

	memmove(page->rows.items + 1, page->rows.items, others * sizeof heading);
	page->rows.items[0] = heading;
}

static void print_native(struct cw_page *page, struct cw_row *row, struct cw_value value)
{
	/* All that is known of a symbol with no type is where it is. */
	if (value.kind == CW_VALUE_IS_PLACE && value.type->kind == CW_TYPE_VOID)
		value = (struct cw_value){
			.kind = CW_VALUE_IS_SCALAR, .type = cw_type_pointer_to(value.type), .bits = value.place.addr};
	add_value(row, value.type, value.place, value.bits, value.field);

	struct cw_ptr contents = contents_of(&value);
	if (!cw_ptr_is_set(contents))
		return;

	bool is_shown_already = contents.type == value.type && cw_type_is_scalar(contents.type);
	if (!is_shown_already)
		add_contents(page, contents);
	if (cw_page_row_count(page) > 1)
		replace_by_heading(page, row, contents);
}

/* Returns why the preview could not be read. */
static struct cw_fault add_java_value(struct cw_row *row, const char *signature, uint64_t bits)
{
	CW_SCOPED(cw_text_deinit) struct cw_text type = {0};
	cw_type_name_from_descriptor(&type, signature);
	cw_row_text(row, CW_ROLE_TYPE, type.bytes);

	bool is_reference = cw_is_reference(signature[0]);
	cw_row_java_value(row, is_reference ? CW_ROLE_ADDRESS : CW_ROLE_NUMBER, signature[0], bits);
	if (!is_reference)
		return (struct cw_fault){0};

	cw_row_link_object(row, bits);
	return cw_row_glance_at(row, bits);
}

static void add_java_field(struct cw_page *page, uint64_t object, const struct cw_java_field *field)
{
	if (!cw_object_has_fields(page->session->model, object))
		return;

	struct cw_row *row = cw_page_add_row(page);
	if (cw_model_is_memory(page->session->model))
		cw_row_integer(row, (int64_t)field->offset);
	else
		cw_row_skip(row);
	cw_row_text(row, CW_ROLE_NAME, field->name);

	struct cw_fault fault = {0};
	uint64_t bits = cw_field_value(page->session->model, object, field, &fault);
	if (cw_failed(&fault)) {
		cw_row_skip(row);
		cw_row_fault(row, &fault);
	} else {
		add_java_value(row, field->signature, bits);
	}
}

/* `class` is that of the object that the value refers to, if any. */
static void print_java(struct cw_page *page, struct cw_row *row, const struct cw_value *value,
		       const struct cw_class *class)
{
	const char *signature = (char[]){value->descriptor, '\0'};
	if (cw_is_reference(value->descriptor))
		signature = cw_arena_format(row->arena, "L%s;", class ? class->name : "java.lang.Object");

	struct cw_fault fault = add_java_value(row, signature, value->bits);
	cw_page_add_fault(page, &fault);
	if (!class)
		return;

	const struct cw_layout *layout = cw_class_layout(page->session->model, class);
	for (size_t i = 0; i < layout->field_count; i++)
		if (!(layout->fields[i].flags & CW_FIELD_HEADER))
			add_java_field(page, value->bits, &layout->fields[i]);
	cw_page_check_layout(page, class);
}

static struct cw_page *run_print(struct cw_request *request)
{
	const char *expression = request->arguments[0];
	struct cw_value value;
	if (!cw_evaluate(request->runtime, expression, &request->arena, request->job, &value, request->error))
		return NULL;

	const struct cw_class *class =
		cw_is_reference(value.descriptor) ? cw_object_class(request->model, value.bits) : NULL;
	if (value.kind == CW_VALUE_IS_CLASS)
		return cw_request_forward(request, "class 0x%" PRIx64, value.class->addr);
	if (class && request->is_browsing)
		return cw_request_forward(request, "object 0x%" PRIx64, value.bits);

	struct cw_page *page = CW_PAGE(request, columns, "%s", expression);
	page->screen.hides_header = true;
	struct cw_row *row = cw_page_add_row(page);
	cw_row_skip(row);
	cw_row_text(row, CW_ROLE_HEADING, expression);

	if (value.kind == CW_VALUE_IS_TEXT) {
		cw_row_skip(row);
		cw_row_text(row, CW_ROLE_STRING, value.text);
	} else if (value.kind == CW_VALUE_IS_JAVA) {
		print_java(page, row, &value, class);
	} else {
		print_native(page, row, value);
	}
	return page;
}

const struct cw_command cw_print_commands[] = {
	{"print", "EXPR...", "Evaluate a C-like expression, such as vm->mainThread or Zoo.chain.next", run_print,
	 CW_SUBJECT_EXPRESSION},
	{0},
};

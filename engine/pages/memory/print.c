#include "analyses/expressions/expression.h"
#include "analyses/values/preview.h"
#include "analyses/whatis/whatis.h"
#include "pages/objects/fields.h"
#include "pointers/render.h"

static const struct cw_column columns[] = {{"offset", CW_COLUMN_RIGHT | CW_COLUMN_OPTIONAL},
					   {"field", CW_COLUMN_TREE},
					   {"type", CW_COLUMN_OPTIONAL},
					   {"value", CW_COLUMN_VALUE},
					   {"meaning"}};

static void link_shown(struct cw_row *row, const struct cw_type *type, struct cw_ptr link)
{
	struct cw_runtime *runtime = &row->page->session->runtime;
	if (!cw_ptr_is_set(link))
		return;
	if (cw_heap_region_at(cw_heap(runtime), link.addr) && cw_type_is_scalar(type) &&
	    cw_object_class(runtime->model, link.addr)) {
		cw_row_link_object(row, link.addr);
	} else if (link.type->kind == CW_TYPE_ARRAY || (link.type->kind == CW_TYPE_STRUCT && link.type->size) ||
		   (link.type->kind == CW_TYPE_POINTER && type->kind == CW_TYPE_POINTER)) {
		cw_row_link(row, "print %s", cw_typed_address(row->arena, link.type, link.addr));
		row->unfold = row->link;
		row->selection.target = link.addr;
	} else {
		cw_row_link_address(row, link.addr, NULL);
	}
}

/* Adds the type, value and meaning of what lies at `place`; or, if that is not set, of `bits`. */
static void add_value(struct cw_row *row, const struct cw_type *type, struct cw_ptr place, uint64_t bits,
		      const struct cw_field *field)
{
	struct cw_text value = {0}, meaning = {0};
	struct cw_shown shown = place.type ? cw_ptr_show(place, field, &value, &meaning)
					   : cw_scalar_show(type, bits, field, &value, &meaning);
	bool is_link = cw_ptr_is_set(shown.link) && cw_type_is_scalar(type);
	if (is_link && (!meaning.length || !type->target)) {
		cw_text_add(&meaning, meaning.length ? " " : "");
		if (!cw_whatis_briefly(&row->page->session->runtime, shown.link.addr, row->page->reader.deferral,
				       &meaning))
			cw_text_add(&meaning, "unmapped");
	}
	cw_row_text(row, CW_ROLE_TYPE, type->name);
	if (cw_failed(&shown.fault))
		cw_row_fault(row, &shown.fault);
	else
		cw_row_text(row,
			    shown.is_null	      ? CW_ROLE_NULL
			    : type->target || is_link ? CW_ROLE_ADDRESS
						      : CW_ROLE_NUMBER,
			    cw_text_string(&value));
	cw_row_text(row, meaning.length && meaning.bytes[0] == '"' ? CW_ROLE_STRING : CW_ROLE_DIM, meaning.bytes);
	if (place.type)
		row->selection = (struct cw_selection){place.addr, CW_MAX(type->size, 1)};
	link_shown(row, type, shown.link);
	cw_text_deinit(&value);
	cw_text_deinit(&meaning);
}

static void add_members(struct cw_page *page, struct cw_ptr ptr)
{
	size_t count;
	const struct cw_field **members = cw_type_members(ptr.type, &count);
	for (size_t i = 0; i < count; i++) {
		struct cw_row *row = cw_page_add_row(page);
		if (members[i]->is_static)
			cw_row_text(row, CW_ROLE_DIM, "static");
		else
			cw_row_integer(row, (int64_t)members[i]->offset);
		cw_row_text(row, CW_ROLE_NAME, members[i]->name);
		add_value(row, members[i]->type, cw_ptr_field(ptr, members[i]), 0, members[i]);
	}
	free(members);
}

static void fill_element(void *data, uint64_t index, struct cw_row *row)
{
	struct cw_ptr array = *(struct cw_ptr *)data, element = cw_ptr_index(array, (int64_t)index);
	cw_row_integer(row, (int64_t)(element.addr - array.addr));
	cw_row_printf(row, CW_ROLE_NAME, "[%" PRIu64 "]", index);
	add_value(row, element.type, element, 0, NULL);
}

static uint64_t locate_element(void *data, uint64_t addr)
{
	const struct cw_ptr *array = data;
	return (addr - array->addr) / CW_MAX(array->type->target->size, 1);
}

static void add_contents(struct cw_page *page, struct cw_ptr ptr)
{
	page->selection = (struct cw_selection){ptr.addr, CW_MAX(ptr.type->size, 1)};
	page->title = cw_arena_format(&page->arena, "%s 0x%" PRIx64, ptr.type->name, ptr.addr);
	if (ptr.type->kind == CW_TYPE_STRUCT) {
		add_members(page, ptr);
	} else if (ptr.type->kind == CW_TYPE_ARRAY) {
		struct cw_fault fault = {0};
		/* A length from damaged type data must not make rows without end. */
		bool is_read = cw_readable(page->session->dump, ptr.addr, ptr.type->size, &fault);
		uint64_t readable = is_read ? ptr.type->length : locate_element(&ptr, fault.addr) + 1;
		page->supply = (struct cw_row_supply){
			ptr.type->target->size ? CW_MIN(ptr.type->length, readable) : 0, fill_element, NULL,
			cw_arena_clone(&page->arena, &ptr, 1, sizeof ptr), locate_element};
	} else if (ptr.type->kind != CW_TYPE_VOID) {
		struct cw_row *row = cw_page_add_row(page);
		cw_row_integer(row, 0);
		cw_row_text(row, CW_ROLE_NAME, "*");
		add_value(row, ptr.type, ptr, 0, NULL);
	}
}

/* Returns why the preview could not be read. */
static struct cw_fault add_java(struct cw_row *row, const char *signature, uint64_t bits)
{
	struct cw_fault fault = {0};
	struct cw_text type = {0}, value = {0};
	cw_type_name_from_descriptor(&type, signature);
	cw_java_value_text(signature[0], bits, &value);
	cw_row_text(row, CW_ROLE_TYPE, type.bytes);
	cw_row_text(row, cw_is_reference(signature[0]) ? CW_ROLE_ADDRESS : CW_ROLE_NUMBER, value.bytes);
	if (cw_is_reference(signature[0])) {
		fault = cw_row_preview(row, bits);
		cw_row_link_object(row, bits);
	}
	cw_text_deinit(&type);
	cw_text_deinit(&value);
	return fault;
}

static void add_java_fields(struct cw_page *page, uint64_t addr, const struct cw_class *class)
{
	struct cw_runtime *runtime = &page->session->runtime;
	const struct cw_layout *layout = cw_class_layout(runtime->model, class);
	for (const struct cw_java_field *field = layout->fields; field < layout->fields + layout->field_count;
	     field++) {
		struct cw_fault fault = {0};
		uint64_t bits = cw_field_value(runtime->model, addr, field, &fault);
		if (field->flags & CW_FIELD_HEADER)
			continue;
		struct cw_row *row = cw_page_add_row(page);
		cw_row_integer(row, (int64_t)field->offset);
		cw_row_text(row, CW_ROLE_NAME, field->name);
		if (cw_failed(&fault)) {
			cw_row_skip(row);
			cw_row_fault(row, &fault);
		} else {
			add_java(row, field->signature, bits);
		}
	}
	cw_page_check_layout(page, class);
}

static struct cw_page *run_print(struct cw_request *request)
{
	struct cw_value value;
	if (!cw_evaluate(request->runtime, request->arguments[0], &request->arena, request->job, &value,
			 request->error))
		return NULL;
	const struct cw_class *class =
		cw_is_reference(value.descriptor) ? cw_object_class(request->model, value.bits) : NULL;
	if (value.kind == CW_VALUE_IS_CLASS)
		return cw_request_forward(request, "class 0x%" PRIx64, value.class->addr);
	if (class && request->is_browsing)
		return cw_request_forward(request, "object 0x%" PRIx64, value.bits);
	if (value.kind == CW_VALUE_IS_PLACE && value.type->kind == CW_TYPE_VOID)
		value = (struct cw_value){CW_VALUE_IS_SCALAR, cw_type_pointer_to(value.type), value.place.addr};
	struct cw_page *page = CW_PAGE(request, columns, "%s", request->arguments[0]);
	struct cw_row *row = cw_page_add_row(page);
	page->screen.hides_header = true;
	cw_row_skip(row);
	cw_row_text(row, CW_ROLE_HEADING, request->arguments[0]);
	if (value.kind == CW_VALUE_IS_TEXT) {
		cw_row_skip(row);
		cw_row_text(row, CW_ROLE_STRING, value.text);
	} else if (value.kind == CW_VALUE_IS_JAVA) {
		struct cw_fault fault =
			add_java(row,
				 cw_is_reference(value.descriptor)
					 ? cw_arena_format(row->arena, "L%s;", class ? class->name : "java.lang.Object")
					 : (char[]){value.descriptor, 0},
				 value.bits);
		cw_page_add_fault(page, &fault);
		if (class)
			add_java_fields(page, value.bits, class);
	} else {
		add_value(row, value.type, value.place, value.bits, value.field);
		struct cw_ptr inner = value.type->kind == CW_TYPE_ARRAY || !value.type->target ? value.place
				      : value.place.type ? cw_ptr_load(value.place)
							 : cw_ptr_to(value.type->target, value.bits);
		if (cw_ptr_is_set(inner) && (inner.type != value.type || !cw_type_is_scalar(inner.type)))
			add_contents(page, inner);
		/* Above its members, it would only widen their columns. */
		if (cw_page_row_count(page) > 1) {
			row->flags = CW_ROW_SCRIPT;
			struct cw_row *heading = cw_page_add_line(page, CW_ROLE_HEADING, "%s at 0x%" PRIx64,
								  inner.type->name, inner.addr);
			memmove(page->rows.items + 1, page->rows.items, --page->rows.count * sizeof heading);
			page->rows.items[0] = heading;
			page->rows.count++;
		}
	}
	return page;
}

const struct cw_command cw_print_commands[] = {
	{"print", "EXPR...", "Evaluate a C-like expression, such as vm->mainThread or Zoo.chain.next", run_print,
	 CW_SUBJECT_EXPRESSION},
	{0},
};

/* Pages on types themselves. */
#include "analyses/expressions/lookup.h"
#include "pages/tables.h"

static void link_type(struct cw_row *row, const struct cw_type *type)
{
	while (type->target)
		type = type->target;
	if (type->kind == CW_TYPE_STRUCT || type->kind == CW_TYPE_ENUM)
		cw_row_link(row, "type %s", cw_quoted(row->arena, type->name));
}

static void add_member(struct cw_page *page, const struct cw_field *field)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_NAME, field->name);
	if (field->is_static)
		cw_row_text(row, CW_ROLE_DIM, "static");
	else
		cw_row_integer(row, (int64_t)field->offset);
	cw_row_integer(row, (int64_t)field->type->size);
	cw_row_text(row, CW_ROLE_TYPE, field->type->name);
	if (field->bit_width)
		cw_row_printf(row, CW_ROLE_DIM, "%u:%u", field->bit_shift, field->bit_width);
	else
		cw_row_skip(row);
	cw_row_text(row, CW_ROLE_DIM, field->owner->name);

	link_type(row, field->type);
	if (field->is_static) {
		row->flags = CW_ROW_SCREEN;
		cw_row_link(row, "print %s", cw_typed_address(row->arena, field->type, field->offset));
	}
}

static void add_type_heading(struct cw_page *page, const struct cw_type *type)
{
	static const char *const origins[] = {
		[CW_ORIGIN_DDR] = "DDR",
		[CW_ORIGIN_VM_STRUCTS] = "vmStructs",
		[CW_ORIGIN_DWARF] = "DWARF",
	};
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};

	cw_text_add(&text, type->name);
	if (type->super)
		cw_text_printf(&text, " : %s", type->super->name);
	cw_text_printf(&text, ", %" PRIu64 " bytes", type->size);
	if (type->origin != CW_ORIGIN_NONE)
		cw_text_printf(&text, ", from %s", origins[type->origin]);
	cw_page_add_line(page, CW_ROLE_HEADING, "%s", text.bytes);
}

static struct cw_page *run_type(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"field"}, {"offset", CW_COLUMN_RIGHT},	       {"size", CW_COLUMN_RIGHT}, {"type"},
		{"bits"},  {"declared_in", CW_COLUMN_OPTIONAL}};
	const struct cw_type *type = cw_argument_type(request, request->arguments[0]);
	if (!type)
		return NULL;

	/* Asking for the members completes the type, which the heading needs too. */
	size_t count;
	CW_SCOPED_MEMORY const struct cw_field **members = cw_type_members(type, &count);

	struct cw_page *page = CW_PAGE(request, columns, "type %s", type->name);
	add_type_heading(page, type);
	for (size_t i = 0; i < count; i++)
		add_member(page, members[i]);
	for (size_t i = 0; i < type->constant_count; i++)
		cw_page_add_line(page, CW_ROLE_PLAIN, "%s = %" PRId64, type->constants[i].name,
				 type->constants[i].value);
	return page;
}

static struct cw_page *value_page(struct cw_request *request, uint64_t value)
{
	static const struct cw_column columns[] = {{"value", CW_COLUMN_VALUE}};
	struct cw_page *page = CW_PAGE(request, columns, "%s", request->arguments[request->argument_count - 1]);
	page->screen.hides_header = true;
	cw_row_integer(cw_page_add_row(page), (int64_t)value);
	return page;
}

static struct cw_page *run_offsetof(struct cw_request *request)
{
	const struct cw_type *type = cw_argument_type(request, request->arguments[0]);
	if (!type)
		return NULL;
	const struct cw_field *field = cw_lookup_field(type, request->arguments[1], request->job, request->error);
	if (!field)
		return NULL;

	if (field->is_static)
		return cw_request_fail(request, CW_FAILED, "%s is static, and lies at 0x%" PRIx64, field->name,
				       field->offset);
	return value_page(request, field->offset);
}

static struct cw_page *run_sizeof(struct cw_request *request)
{
	const struct cw_type *type = cw_argument_type(request, request->arguments[0]);
	return type ? value_page(request, type->size) : NULL;
}

static struct cw_page *statistics_page(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"key"}, {"value", CW_COLUMN_VALUE}};
	struct cw_type_statistics all = cw_types_statistics(request->runtime->types);
	const struct {
		const char *key;
		uint64_t value;
	} figures[] = {{"types", all.types},
		       {"derived_types", all.derived_types},
		       {"fields", all.fields},
		       {"constants", all.constants},
		       {"lookups", all.lookups},
		       {"misses", all.misses},
		       {"field_lookups", all.field_lookups},
		       {"field_misses", all.field_misses}};

	struct cw_page *page = CW_PAGE(request, columns, "type cache");
	for (size_t i = 0; i < CW_COUNT(figures); i++) {
		struct cw_row *row = cw_page_add_row(page);
		cw_row_text(row, CW_ROLE_NAME, figures[i].key);
		cw_row_count(row, figures[i].value);
	}
	return page;
}

static struct cw_page *run_types(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"name"}};
	if (cw_request_option(request, "statistics"))
		return statistics_page(request);

	size_t own_count;
	cw_types_list(request->runtime->types, &own_count);
	bool from_dwarf = !own_count || cw_request_option(request, "dwarf");
	CW_SCOPED_MEMORY cw_type_names names = cw_type_names_matching(
		request->runtime->types, cw_or_empty(request->arguments[0]), from_dwarf, request->job);

	struct cw_page *page = CW_PAGE(request, columns, "types");
	page->screen.if_empty = "No type matches.";
	CW_EACH (name, &names) {
		struct cw_row *row = cw_page_add_row(page);
		const char *argument = from_dwarf ? cw_arena_format(row->arena, "dwarf:%s", *name) : *name;
		cw_row_text(row, CW_ROLE_TYPE, *name);
		cw_row_link(row, "type %s", cw_quoted(row->arena, argument));
	}

	if (cw_job_cancelled(request->job))
		cw_page_warn_partial(page, "indexing was cancelled");
	return page;
}

const struct cw_command cw_type_commands[] = {
	{"type", "NAME...", "List a C or C++ type's members with their offsets", run_type, CW_SUBJECT_TYPE},
	{"offsetof", "STRUCT FIELD", "Give one member's offset", run_offsetof, CW_SUBJECT_TYPE},
	{"sizeof", "STRUCT...", "Give a type's size", run_sizeof, CW_SUBJECT_TYPE},
	{"types", "[PATTERN] [--dwarf] [--statistics]", "List the types that the dump describes", run_types},
	{0},
};

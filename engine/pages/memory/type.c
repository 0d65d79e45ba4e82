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

static struct cw_page *run_type(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"field"}, {"offset", CW_COLUMN_RIGHT},	       {"size", CW_COLUMN_RIGHT}, {"type"},
		{"bits"},  {"declared_in", CW_COLUMN_OPTIONAL}};
	const struct cw_type *type = cw_argument_type(request, request->arguments[0]);
	if (!type)
		return NULL;
	struct cw_page *page = CW_PAGE(request, columns, "type %s", type->name);
	size_t count;
	const struct cw_field **members = cw_type_members(type, &count);
	cw_page_add_line(page, CW_ROLE_HEADING, "%s%s%s, %" PRIu64 " bytes%s%s", type->name, type->super ? " : " : "",
			 type->super ? type->super->name : "", type->size, type->origin ? ", from " : "",
			 (const char *[]){"", "DDR", "vmStructs", "DWARF"}[type->origin]);
	for (size_t i = 0; i < count; i++)
		add_member(page, members[i]);
	for (size_t i = 0; i < type->constant_count; i++)
		cw_page_add_line(page, CW_ROLE_PLAIN, "%s = %" PRId64, type->constants[i].name,
				 type->constants[i].value);
	free(members);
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
	const struct cw_field *field =
		type ? cw_lookup_field(type, request->arguments[1], request->job, request->error) : NULL;
	if (field && field->is_static)
		return cw_request_fail(request, CW_FAILED, "%s is static, and lies at 0x%" PRIx64, field->name,
				       field->offset);
	return field ? value_page(request, field->offset) : NULL;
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

struct names {
	const char *pattern;
	CW_VECTOR(const char *) list;
};

static void add_name(void *context, const char *name)
{
	struct names *names = context;
	if (cw_name_matches(names->pattern, name))
		CW_PUSH(&names->list, name);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct cw_page *run_types(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"name"}};
	const struct cw_types *types = request->runtime->types;
	struct names names = {cw_or_empty(request->arguments[0])};
	size_t count;
	const struct cw_type *const *own = cw_types_list(types, &count);
	bool from_dwarf = !count || cw_request_option(request, "dwarf");
	if (cw_request_option(request, "statistics"))
		return statistics_page(request);
	if (from_dwarf)
		cw_types_each_debug_name(types, add_name, &names, request->job);
	for (size_t i = 0; !from_dwarf && i < count; i++)
		add_name(&names, own[i]->name);
	cw_sort(names.list.items, names.list.count, sizeof *names.list.items, by_name);
	struct cw_page *page = CW_PAGE(request, columns, "types");
	page->screen.if_empty = "No type matches.";
	CW_EACH (name, &names.list) {
		if (name > names.list.items && strcmp(name[-1], *name) == 0)
			continue;
		struct cw_row *row = cw_page_add_row(page);
		cw_row_text(row, CW_ROLE_TYPE, *name);
		cw_row_link(
			row, "type %s",
			cw_quoted(row->arena, cw_arena_format(row->arena, "%s%s", from_dwarf ? "dwarf:" : "", *name)));
	}
	if (cw_job_cancelled(request->job))
		cw_page_warn_partial(page, "indexing was cancelled");
	CW_VECTOR_DEINIT(&names.list);
	return page;
}

const struct cw_command cw_type_commands[] = {
	{"type", "NAME...", "List a C or C++ type's members with their offsets", run_type, CW_SUBJECT_TYPE},
	{"offsetof", "STRUCT FIELD", "Give one member's offset", run_offsetof, CW_SUBJECT_TYPE},
	{"sizeof", "STRUCT...", "Give a type's size", run_sizeof, CW_SUBJECT_TYPE},
	{"types", "[PATTERN] [--dwarf] [--statistics]", "List the types that the dump describes", run_types},
	{0},
};

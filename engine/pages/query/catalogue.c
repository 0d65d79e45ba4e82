#include "pages/query/catalogue.h"

#include "pages/arguments.h"

/* Marks are the user's, and no part of the dump. */
static bool is_table(const struct cw_command *command)
{
	bool needs_argument = *command->usage && *command->usage != '[';
	return !needs_argument && command->effect != CW_EFFECT_FILE && strcmp(command->name, "marks") != 0;
}

static const char *listed_name(void *context, size_t index)
{
	(void)context;
	const struct cw_command *command;
	for (size_t i = 0, passed = 0; (command = cw_command_at(i)); i++) {
		if (is_table(command) && passed == index)
			return command->name;
		passed += is_table(command);
	}
	return NULL;
}

struct page_table {
	struct cw_page *page;
	unsigned *columns; /* the page's own, for each of the table's */
	const struct cw_row *row;
	uint64_t row_index;
};

/* A column of values has references among them, spelt as addresses are. */
static bool spells_address(const char *text, uint64_t *addr)
{
	if (!cw_starts_with(text, "0x"))
		return false;
	const char *digits = text + strlen("0x");
	bool is_padded = digits[0] == '0' && digits[1];
	return !is_padded && !digits[strspn(digits, "0123456789abcdef")] && cw_parse_address(text, addr);
}

static struct cw_term term_of(const struct cw_cell *cell)
{
	struct cw_term address = {.kind = CW_TERM_ADDRESS, .addr = cell->number};
	switch (cell->kind) {
	case CW_CELL_EMPTY:
		return (struct cw_term){.kind = CW_TERM_NULL};
	case CW_CELL_TEXT:
		return cell->role != CW_ROLE_STRING && spells_address(cell->text, &address.addr)
			       ? address
			       : cw_text_term(cell->text);
	case CW_CELL_ADDRESS:
		return address;
	case CW_CELL_BOOL:
		return (struct cw_term){.kind = CW_TERM_BOOLEAN, .integer = cell->number != 0};
	case CW_CELL_REAL:
		return (struct cw_term){.kind = CW_TERM_REAL, .real = cell->real};
	case CW_CELL_INTEGER:
		return cw_integer_term((int64_t)cell->number);
	default:
		return cell->number <= INT64_MAX ? cw_integer_term((int64_t)cell->number)
						 : (struct cw_term){.kind = CW_TERM_REAL, .real = (double)cell->number};
	}
}

static bool read_cell(void *data, uint64_t index, size_t column, struct cw_term *term)
{
	struct page_table *table = data;
	if (!table->row || table->row_index != index) {
		table->row = cw_page_row(table->page, index);
		table->row_index = index;
	}

	if (!cw_row_is_for_script(table->row))
		return false;
	*term = term_of(&table->row->cells[table->columns[column]]);
	return true;
}

static bool open_listed(void *context, const char *name, struct cw_listed_table *listed, struct cw_error *error)
{
	struct cw_page_catalogue *pages = context;
	struct cw_page *page = cw_command_run(pages->request->session, name, false, pages->request->job, error);
	if (!page)
		return false;
	page->reader.is_script = true;
	CW_PUSH(&pages->opened, page);

	struct page_table *table = cw_page_keep(page, &(struct page_table){.page = page}, sizeof *table);
	table->columns = cw_arena_alloc(&page->arena, page->column_count, sizeof *table->columns);
	*listed = (struct cw_listed_table){.row_count = cw_page_row_count(page), .read = read_cell, .data = table};
	listed->column_names = cw_arena_alloc(&page->arena, page->column_count, sizeof *listed->column_names);

	for (unsigned i = 0; i < page->column_count; i++) {
		if (page->columns[i].flags & CW_COLUMN_SCREEN)
			continue;
		table->columns[listed->column_count] = i;
		listed->column_names[listed->column_count++] = page->columns[i].name;
	}
	return true;
}

static const struct cw_class **find_classes(void *context, const char *name, size_t *count, struct cw_error *error)
{
	struct cw_request *request = ((struct cw_page_catalogue *)context)->request;
	struct cw_error *own = request->error;

	request->error = error;
	const struct cw_class **classes = cw_argument_classes(request, name, count);
	request->error = own;
	return classes;
}

struct cw_catalogue cw_catalogue_of(struct cw_page_catalogue *pages)
{
	return (struct cw_catalogue){
		.listed_name = listed_name, .open_listed = open_listed, .classes = find_classes, .context = pages};
}

void cw_page_add_catalogue(struct cw_page *page, const struct cw_page_catalogue *pages)
{
	CW_EACH (table, &pages->opened) {
		page->is_partial = page->is_partial || (*table)->is_partial;
		CW_EACH (warning, &(*table)->warnings)
			cw_page_warn(page, "%s: %s", (*table)->command, *warning);
	}
}

void cw_page_catalogue_deinit(struct cw_page_catalogue *pages)
{
	CW_EACH (page, &pages->opened)
		cw_page_destroy(*page);
	CW_VECTOR_DEINIT(&pages->opened);
}

#include "pages/page.h"

#include <inttypes.h>

#include "analyses/graph/wholeness.h"
#include "base/file_places.h"

enum { MOST_WARNINGS = 50, DAMAGE_REPORTS_SHOWN = 8, LEAST_CELLS = 8 };

struct cw_page *cw_page_create(struct cw_session *session, const struct cw_column *columns, unsigned column_count,
			       const char *title, ...)
{
	struct cw_page *page = cw_alloc(1, sizeof *page);
	page->session = session;
	page->columns = columns;
	page->column_count = column_count;

	va_list arguments;
	va_start(arguments, title);
	page->title = cw_arena_vformat(&page->arena, title, arguments);
	va_end(arguments);
	return page;
}

void cw_page_destroy(struct cw_page *page)
{
	if (!page)
		return;

	if (page->supply.destroy)
		page->supply.destroy(page->supply.data);
	CW_VECTOR_DEINIT(&page->rows);
	CW_VECTOR_DEINIT(&page->warnings);
	cw_arena_deinit(&page->reader.arena);
	cw_arena_deinit(&page->arena);
	free(page);
}

struct cw_page *cw_page_twin(const struct cw_page *page)
{
	const struct cw_row_supply *supply = &page->supply;
	if (!supply->is_shareable && !supply->copy)
		return NULL;

	struct cw_page *twin = cw_page_create(page->session, page->columns, page->column_count, "%s", page->title);
	twin->supply = *supply;
	if (supply->copy)
		twin->supply.data = supply->copy(supply->data, twin);
	else
		twin->supply.destroy = NULL;
	return twin;
}

unsigned cw_page_cells_per_row(const struct cw_page *page)
{
	return CW_MAX(page->column_count, LEAST_CELLS);
}

static void init_row(struct cw_row *row, struct cw_page *page, struct cw_arena *arena)
{
	*row = (struct cw_row){.page = page, .arena = arena};
	row->cells = cw_arena_alloc(arena, cw_page_cells_per_row(page), sizeof *row->cells);
}

struct cw_row *cw_page_add_row(struct cw_page *page)
{
	struct cw_row *row = cw_arena_alloc(&page->arena, 1, sizeof *row);
	init_row(row, page, &page->arena);
	CW_PUSH(&page->rows, row);
	return row;
}

struct cw_row *cw_page_add_line(struct cw_page *page, enum cw_role role, const char *format, ...)
{
	struct cw_row *row = cw_page_add_row(page);
	row->flags = CW_ROW_LINE;

	va_list arguments;
	va_start(arguments, format);
	const char *text = cw_arena_vformat(&page->arena, format, arguments);
	va_end(arguments);

	row->cells[row->cell_count++] = (struct cw_cell){.kind = CW_CELL_TEXT, .role = role, .text = text};
	return row;
}

void *cw_page_keep(struct cw_page *page, const void *data, size_t size)
{
	return cw_arena_clone(&page->arena, data, 1, size);
}

static bool has_warning(const struct cw_page *page, const char *text)
{
	CW_EACH (warning, &page->warnings)
		if (strcmp(*warning, text) == 0)
			return true;
	return false;
}

static void __attribute__((format(printf, 2, 0)))
add_warning(struct cw_page *page, const char *format, va_list arguments)
{
	if (page->warnings.count > MOST_WARNINGS)
		return;

	struct cw_text text = {0};
	cw_text_vprintf(&text, format, arguments);
	bool is_new = !has_warning(page, cw_text_string(&text));
	if (is_new && page->warnings.count == MOST_WARNINGS)
		CW_PUSH(&page->warnings, "further warnings are left out");
	else if (is_new)
		CW_PUSH(&page->warnings, cw_arena_copy(&page->arena, cw_text_string(&text)));
	cw_text_deinit(&text);
}

void cw_page_warn(struct cw_page *page, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	add_warning(page, format, arguments);
	va_end(arguments);
}

void cw_page_warn_partial(struct cw_page *page, const char *format, ...)
{
	page->is_partial = true;

	va_list arguments;
	va_start(arguments, format);
	add_warning(page, format, arguments);
	va_end(arguments);
}

void cw_page_add_warnings_of(struct cw_page *page, const struct cw_page *other)
{
	page->is_partial |= other->is_partial;
	CW_EACH (warning, &other->warnings)
		cw_page_warn(page, "%s", *warning);
}

/* What cannot be read of one thread for want of support cannot of any, so that is said once, with no address. */
static bool fold_into_earlier(struct cw_page *page, const struct cw_damage *report)
{
	if (report->fault.kind != CW_FAULT_UNSUPPORTED || report->skipped)
		return false;

	struct cw_fault_words cause = cw_fault_words(&(struct cw_fault){CW_FAULT_UNSUPPORTED, 0, report->fault.what});
	CW_EACH (warning, &page->warnings) {
		if (!cw_starts_with(*warning, report->where) || !cw_ends_with(*warning, cause.text))
			continue;

		bool has_address = strlen(*warning) > strlen(report->where) + strlen(": ") + strlen(cause.text);
		if (has_address && !strstr(*warning, cw_fault_words(&report->fault).text))
			*warning = cw_arena_format(&page->arena, "%s: %s", report->where, cause.text);
		page->is_partial = true;
		return true;
	}
	return false;
}

static void warn_of_report(struct cw_page *page, const struct cw_damage *report)
{
	struct cw_fault_words cause = cw_fault_words(&report->fault);
	if (report->skipped)
		cw_page_warn_partial(page, "%s: %s; skipped %s from %s", report->where, cause.text,
				     cw_figure_bytes(report->skipped).text, cw_figure_place(report->low).text);
	else
		cw_page_warn_partial(page, "%s: %s", report->where, cause.text);
}

void cw_page_add_damage(struct cw_page *page, const struct cw_damage_log *damage)
{
	size_t shown = 0, folded = 0;
	CW_EACH (report, &damage->reports) {
		if (fold_into_earlier(page, report)) {
			folded++;
		} else if (shown < DAMAGE_REPORTS_SHOWN) {
			warn_of_report(page, report);
			shown++;
		}
	}

	if (damage->count > shown + folded)
		cw_page_warn_partial(page, "%s more places could not be read",
				     cw_figure_count(damage->count - shown - folded).text);
}

void cw_page_add_inventory(struct cw_page *page, const struct cw_inventory *inventory)
{
	if (inventory->collection)
		cw_page_warn(page, "the dump was taken during %s; moved objects are counted once, at their new place",
			     inventory->collection);
	if (inventory->remark)
		cw_page_warn(page, "%s", inventory->remark);
	if (inventory->unreliable)
		cw_page_warn_partial(page, "%s", inventory->unreliable);

	cw_page_add_damage(page, &inventory->damage);
	if (inventory->damage.count)
		cw_page_warn_partial(page, "parts of the heap could not be read: totals are lower bounds");
}

void cw_page_add_counts(struct cw_page *page, const struct cw_inventory *inventory, const struct cw_error *why)
{
	if (inventory)
		cw_page_add_inventory(page, inventory);
	else if (why->status)
		cw_page_warn_partial(page, "instances are not counted: %s", why->message);
}

static void add_assumed_roots(struct cw_page *page)
{
	const char *assumption = cw_model_root_assumption(page->session->model);
	if (assumption)
		cw_page_warn(page, "%s", assumption);
}

void cw_page_add_graph(struct cw_page *page, const struct cw_wholeness *wholeness)
{
	cw_page_add_inventory(page, wholeness->inventory);
	cw_page_add_damage(page, &wholeness->damage);
	add_assumed_roots(page);
}

void cw_page_add_scan(struct cw_page *page, bool has_stopped, uint64_t limit)
{
	const struct cw_dump *dump = page->session->dump;
	if (has_stopped)
		cw_page_warn_partial(page, "the search stopped at the limit of %s matches",
				     cw_figure_count(limit).text);
	if (dump->promised_size > dump->file_size)
		cw_page_warn_partial(page, "the core is cut off, so its last %s were not searched",
				     cw_figure_bytes(dump->promised_size - dump->file_size).text);
}

void cw_page_add_fault(struct cw_page *page, const struct cw_fault *fault)
{
	if (fault->kind == CW_FAULT_NOT_SAVED && fault->what)
		cw_page_warn(page, "some values lie in %s, which the core does not hold", fault->what);
	else if (cw_failed(fault) && !page->is_partial)
		cw_page_warn_partial(page, "some values are unreadable, the first because of: %s",
				     cw_fault_words(fault).text);
}

void cw_page_has_written(struct cw_page *page, const char *path)
{
	page->has_written = true;
	page->outcome = cw_arena_format(&page->arena, "Wrote %s", path);
}

void cw_page_select(struct cw_page *page, uint64_t addr)
{
	uint64_t narrowest = UINT64_MAX;
	for (size_t i = 0; i < page->rows.count; i++) {
		const struct cw_selection *own = &page->rows.items[i]->selection;
		bool holds_it = addr - own->addr < own->length;
		if (holds_it && own->length <= narrowest && cw_row_is_for_screen(page->rows.items[i])) {
			narrowest = own->length;
			page->screen.first_selected = i;
		}
	}

	uint64_t supplied = page->supply.locate ? page->supply.locate(page->supply.data, addr) : UINT64_MAX;
	if (supplied < page->supply.count)
		page->screen.first_selected = page->rows.count + supplied;
}

uint64_t cw_page_row_count(const struct cw_page *page)
{
	return page->rows.count + page->supply.count;
}

const struct cw_row *cw_page_row(struct cw_page *page, uint64_t index)
{
	if (index < page->rows.count)
		return page->rows.items[index];

	cw_arena_deinit(&page->reader.arena);
	init_row(&page->reader.row, page, &page->reader.arena);
	if (index < cw_page_row_count(page))
		page->supply.fill(page->supply.data, index - page->rows.count, &page->reader.row);
	return &page->reader.row;
}

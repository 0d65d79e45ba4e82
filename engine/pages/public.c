/* The functions of corewalk.h that concern pages. */
#include "pages/command.h"
#include "pages/format.h"

struct cw_page *cw_run(struct cw_session *session, const char *command, struct cw_error *error)
{
	struct cw_error ignored;
	return cw_command_run(session, command, false, NULL, error ? error : &ignored);
}

enum cw_status cw_page_status(const struct cw_page *page)
{
	return page->is_partial ? CW_PARTIAL : CW_OK;
}

const char *cw_page_warning(const struct cw_page *page, size_t index)
{
	return index < page->warnings.count ? page->warnings.items[index] : NULL;
}

bool cw_page_next(struct cw_page *page)
{
	page->is_for_script = true;
	while (page->next_index < cw_page_row_count(page)) {
		page->current_row = cw_page_row(page, page->next_index++);
		if (cw_row_is_for_script(page->current_row))
			return true;
	}
	page->current_row = NULL;
	return false;
}

const char *cw_page_value(struct cw_page *page, const char *column)
{
	for (unsigned i = 0; page->current_row && i < page->column_count; i++) {
		if (page->columns[i].flags & CW_COLUMN_SCREEN || strcmp(page->columns[i].name, column) != 0)
			continue;
		cw_text_truncate(&page->current_value, 0);
		cw_cell_for_script(&page->current_row->cells[i], &page->current_value);
		return cw_text_string(&page->current_value);
	}
	return NULL;
}

bool cw_page_print(struct cw_page *page, enum cw_format format, FILE *stream)
{
	page->current_row = NULL;
	return cw_page_write(page, &(struct cw_print_options){.format = format}, stream);
}

/* The functions of corewalk.h that concern pages. */
#include "base/scope.h"
#include "pages/command.h"
#include "pages/format.h"

/* Where a caller has got to. It lies in the page's arena. */
struct cw_page_iterator {
	uint64_t next_index;
	const struct cw_row *row;
	char *value; /* the last that was asked for */
	size_t value_capacity;
};

static struct cw_page_iterator *iterator_of(struct cw_page *page)
{
	if (!page->iterator)
		page->iterator = cw_arena_alloc(&page->arena, 1, sizeof *page->iterator);
	return page->iterator;
}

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
	struct cw_page_iterator *iterator = iterator_of(page);
	page->reader.is_script = true;

	while (iterator->next_index < cw_page_row_count(page)) {
		iterator->row = cw_page_row(page, iterator->next_index++);
		if (cw_row_is_for_script(iterator->row))
			return true;
	}
	iterator->row = NULL;
	return false;
}

/* The buffer doubles, so that all those outgrown take less than the last. */
static const char *keep_value(struct cw_page *page, const struct cw_text *text)
{
	struct cw_page_iterator *iterator = page->iterator;
	if (text->length >= iterator->value_capacity) {
		iterator->value_capacity = 2 * (text->length + 1);
		iterator->value = cw_arena_alloc(&page->arena, iterator->value_capacity, 1);
	}
	return memcpy(iterator->value, cw_text_string(text), text->length + 1);
}

const char *cw_page_value(struct cw_page *page, const char *column)
{
	const struct cw_row *row = iterator_of(page)->row;
	for (unsigned i = 0; row && i < page->column_count; i++) {
		if (page->columns[i].flags & CW_COLUMN_SCREEN || strcmp(page->columns[i].name, column) != 0)
			continue;

		CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
		cw_cell_for_script(&row->cells[i], &text);
		return keep_value(page, &text);
	}
	return NULL;
}

bool cw_page_print(struct cw_page *page, enum cw_format format, FILE *stream)
{
	iterator_of(page)->row = NULL;
	return cw_page_write(page, &(struct cw_print_options){.format = format}, stream);
}

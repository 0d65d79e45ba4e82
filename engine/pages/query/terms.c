#include "pages/query/terms.h"

void cw_row_term(struct cw_row *row, const struct cw_term *term)
{
	switch (term->kind) {
	case CW_TERM_NULL:
		if (row->page->reader.is_script)
			cw_row_skip(row);
		else
			cw_row_text(row, CW_ROLE_NULL, "null");
		break;
	case CW_TERM_INTEGER:
		cw_row_integer(row, term->integer);
		break;
	case CW_TERM_BOOLEAN:
		cw_row_bool(row, term->integer);
		break;
	case CW_TERM_REAL:
		cw_row_real(row, term->real);
		break;
	case CW_TERM_TEXT:
		cw_row_text(row, CW_ROLE_STRING, term->text);
		break;
	case CW_TERM_ADDRESS:
		cw_row_address(row, term->addr);
		break;
	case CW_TERM_UNREADABLE:
		cw_row_printf(row, CW_ROLE_FAULT, "unreadable: %s", cw_fault_words(&term->fault).text);
		break;
	}
}

void cw_page_align_numbers(struct cw_page *page, struct cw_column *columns)
{
	enum { SAMPLE = 20 };
	CW_SCOPED_MEMORY bool *has_words = cw_alloc(page->column_count, sizeof *has_words);

	for (uint64_t index = 0; index < CW_MIN(cw_page_row_count(page), SAMPLE); index++) {
		const struct cw_row *row = cw_page_row(page, index);
		for (unsigned i = 0; i < page->column_count; i++) {
			const struct cw_cell *cell = &row->cells[i];
			bool is_number = cell->kind == CW_CELL_INTEGER || cell->kind == CW_CELL_REAL;
			if (is_number && !has_words[i]) {
				columns[i].flags |= CW_COLUMN_RIGHT;
			} else if (!is_number && cell->role != CW_ROLE_NULL) {
				columns[i].flags &= ~CW_COLUMN_RIGHT;
				has_words[i] = true;
			}
		}
	}
}

/* How each kind of cell is spelled. */
#include <inttypes.h>

#include "base/file_places.h"
#include "pages/format.h"

static void add_bar(struct cw_text *text, uint64_t share, bool ascii)
{
	/* The blocks that follow the full one are each an eighth narrower. */
	enum { FULL_BLOCK = 0x2588, EIGHTHS = 8 };
	uint64_t eighths = (share * CW_BAR_WIDTH * EIGHTHS + CW_BAR_FULL / 2) / CW_BAR_FULL;

	for (unsigned i = 0; i < CW_BAR_WIDTH; i++) {
		unsigned filled = (unsigned)CW_MIN(eighths, EIGHTHS);
		eighths -= filled;
		if (ascii)
			cw_text_add(text, filled >= EIGHTHS / 2 ? "#" : " ");
		else
			cw_text_add_character(text, filled ? FULL_BLOCK + EIGHTHS - filled : ' ');
	}
}

/* Not through printf, which would take most of the time of listing ten million objects. */
static inline void add_digits(struct cw_text *text, uint64_t number, unsigned base)
{
	char digits[24], *end = digits + sizeof digits, *at = end;
	do {
		*--at = "0123456789abcdef"[number % base];
		number /= base;
	} while (number);
	cw_text_add_bytes(text, at, end - at);
}

void cw_cell_for_script(const struct cw_cell *cell, struct cw_text *text)
{
	switch (cell->kind) {
	case CW_CELL_EMPTY:
		break;
	case CW_CELL_TEXT:
		cw_text_escape(text, cell->text, CW_ESCAPE_TSV);
		break;
	case CW_CELL_ADDRESS:
		cw_text_add(text, "0x");
		add_digits(text, cell->number, 16);
		break;
	case CW_CELL_INTEGER:
		cw_text_printf(text, "%" PRId64, (int64_t)cell->number);
		break;
	case CW_CELL_REAL:
		cw_text_add(text, cw_figure_real(cell->real, false).text);
		break;
	case CW_CELL_BOOL:
		cw_text_add(text, cell->number ? "true" : "false");
		break;
	case CW_CELL_COUNT:
	case CW_CELL_BYTES:
	case CW_CELL_BAR:
		add_digits(text, cell->number, 10);
		break;
	}
}

void cw_cell_for_screen(const struct cw_cell *cell, bool ascii, struct cw_text *text)
{
	switch (cell->kind) {
	case CW_CELL_TEXT:
		cw_text_escape(text, cell->text, ascii ? CW_ESCAPE_ASCII : CW_ESCAPE_SCREEN);
		break;
	case CW_CELL_ADDRESS:
		if (cw_is_file_place(cell->number))
			cw_text_add(text, cw_figure_place(cell->number).text);
		else
			cw_cell_for_script(cell, text);
		break;
	case CW_CELL_COUNT:
		cw_text_add(text, cw_figure_count(cell->number).text);
		break;
	case CW_CELL_BYTES:
		cw_text_add(text, cw_figure_bytes(cell->number).text);
		break;
	case CW_CELL_BOOL:
		cw_text_add(text, cell->number ? "yes" : "no");
		break;
	case CW_CELL_BAR:
		add_bar(text, cell->number, ascii);
		break;
	default:
		cw_cell_for_script(cell, text);
	}
}

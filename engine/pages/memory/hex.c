#include "analyses/whatis/hex_lines.h"
#include "base/limits.h"
#include "pages/tables.h"

enum { LINE = 16, BLOCK = 4096, USUAL_LENGTH = 256 };

struct lines {
	struct cw_runtime *runtime;
	uint64_t low, length, group;
	struct cw_hex block;
};

static void fill_line(void *data, uint64_t index, struct cw_row *row)
{
	struct lines *lines = data;
	uint64_t start = index * LINE / BLOCK * BLOCK, first = index * LINE - start,
		 count = CW_MIN(LINE, lines->length - index * LINE);
	if (!lines->block.bytes || lines->block.low != lines->low + start)
		cw_hex_read(lines->runtime, lines->low + start, CW_MIN(BLOCK, lines->length - start), &lines->block);
	struct cw_text digits = {0}, label = {0};
	char letters[LINE + 1] = {0};
	for (uint64_t i = 0; i < count; i++) {
		uint64_t base = i - i % lines->group, width = CW_MIN(lines->group, count - base);
		const struct cw_hex_byte *own = &lines->block.bytes[first + i];
		const struct cw_hex_byte *shown =
			lines->runtime->dump->big_endian
				? own
				: &lines->block.bytes[first + base + width - 1 - i % lines->group];
		cw_text_printf(&digits, shown->is_read ? "%s%02x" : "%s??", i && i == base ? " " : "", shown->value);
		letters[i] = !own->is_read ? ' ' : own->value >= ' ' && own->value < 0x7f ? (char)own->value : '.';
	}
	struct cw_fault fault = {0};
	cw_hex_label(lines->runtime, &lines->block, first, count, 0, &label);
	cw_row_address(row, lines->low + index * LINE);
	cw_row_text(row, CW_ROLE_PLAIN, digits.bytes);
	cw_row_text(row, CW_ROLE_STRING, letters);
	if (cw_readable(lines->runtime->dump, lines->low + index * LINE, count, &fault))
		cw_row_text(row, CW_ROLE_DIM, cw_text_string(&label));
	else
		cw_row_fault(row, &fault);
	row->selection = (struct cw_selection){lines->low + index * LINE, count};
	cw_row_link(row, "whatis 0x%" PRIx64, row->selection.addr);
	cw_text_deinit(&digits);
	cw_text_deinit(&label);
}

static void destroy_lines(void *lines)
{
	cw_arena_deinit(&((struct lines *)lines)->block.arena);
}

static struct cw_page *run_hex(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"address"}, {"bytes"}, {"text", CW_COLUMN_OPTIONAL}, {"what"}};
	struct lines lines = {request->runtime, .length = USUAL_LENGTH};
	struct cw_fault fault = {0};
	int group = cw_option_choice(request, "group", (const char *[]){"1", "2", "4", "8", NULL});
	if (group < 0 || !cw_argument_address(request, request->arguments[0], &lines.low) ||
	    (request->arguments[1] && !cw_argument_count(request, request->arguments[1], &lines.length)))
		return NULL;
	if (lines.length > CW_LIMIT_HEX_BYTES || lines.length > UINT64_MAX - lines.low)
		return cw_request_fail(request, CW_USAGE, "the length is past the limit of %s, or the end of memory",
				       cw_figure_bytes(CW_LIMIT_HEX_BYTES).text);
	if (!cw_readable(request->session->dump, lines.low, 1, &fault) && fault.kind <= CW_FAULT_UNMAPPED)
		return cw_error_from_fault(request->error, "memory", &fault), NULL;
	lines.group = 1U << group;
	if (!request->is_browsing)
		cw_whatis_prepare_if_quick(request->runtime, request->job);
	struct cw_page *page = CW_PAGE(request, columns, "hex 0x%" PRIx64, lines.low);
	page->screen.hides_header = true;
	page->supply = (struct cw_row_supply){(lines.length + LINE - 1) / LINE, fill_line, destroy_lines,
					      cw_arena_clone(&page->arena, &lines, 1, sizeof lines)};
	return page;
}

const struct cw_command cw_hex_commands[] = {
	{"hex", "ADDR [LEN] [--group 1|2|4|8]", "Show memory, labelled", run_hex, CW_SUBJECT_EXPRESSION},
	{0},
};

/* Memory as lines of digits, each with what it is. */
#include "analyses/whatis/hex_lines.h"
#include "base/file_places.h"
#include "base/limits.h"
#include "heapfile/heap_file.h"
#include "pages/tables.h"

enum { LINE_BYTES = 16, BLOCK_BYTES = 4096, DEFAULT_LENGTH = 256 };

struct lines {
	struct cw_runtime *runtime;
	uint64_t low, length, group_size;
	struct cw_hex block; /* around the line that was last asked for: labels are found a block at a time */
};

/* Each group reads as one number, so its bytes are reversed in a little-endian dump. */
static void add_digits(struct cw_row *row, const struct lines *lines, const struct cw_hex_byte *bytes, size_t count)
{
	CW_SCOPED(cw_text_deinit) struct cw_text digits = {0};
	for (size_t start = 0; start < count; start += lines->group_size) {
		size_t size = CW_MIN(lines->group_size, count - start);
		cw_text_add(&digits, start ? " " : "");

		for (size_t i = 0; i < size; i++) {
			const struct cw_hex_byte *byte =
				&bytes[start + (lines->runtime->dump->big_endian ? i : size - 1 - i)];
			if (byte->is_read)
				cw_text_printf(&digits, "%02x", byte->value);
			else
				cw_text_add(&digits, "??");
		}
	}
	cw_row_text(row, CW_ROLE_PLAIN, digits.bytes);
}

static char letter_of(const struct cw_hex_byte *byte)
{
	if (!byte->is_read)
		return ' ';
	return byte->value >= ' ' && byte->value <= '~' ? (char)byte->value : '.';
}

static void add_letters(struct cw_row *row, const struct cw_hex_byte *bytes, size_t count)
{
	char letters[LINE_BYTES + 1] = {0};
	for (size_t i = 0; i < count; i++)
		letters[i] = letter_of(&bytes[i]);
	cw_row_text(row, CW_ROLE_STRING, letters);
}

static void add_label(struct cw_row *row, const struct lines *lines, size_t first, size_t count)
{
	struct cw_fault fault = {0};
	if (!cw_readable(lines->runtime->dump, lines->block.low + first, count, &fault)) {
		cw_row_fault(row, &fault);
		return;
	}

	CW_SCOPED(cw_text_deinit) struct cw_text label = {0};
	cw_hex_label(lines->runtime, &lines->block, first, count, 0, &label);
	cw_row_text(row, CW_ROLE_DIM, cw_text_string(&label));
}

static void fill_line(void *data, uint64_t index, struct cw_row *row)
{
	struct lines *lines = data;
	uint64_t offset = index * LINE_BYTES;
	size_t first = offset % BLOCK_BYTES;
	size_t count = CW_MIN(LINE_BYTES, lines->length - offset);

	uint64_t block_offset = offset - first;
	if (!lines->block.bytes || lines->block.low != lines->low + block_offset)
		cw_hex_read(lines->runtime, lines->low + block_offset,
			    CW_MIN(BLOCK_BYTES, lines->length - block_offset), row->page->reader.deferral,
			    &lines->block);

	uint64_t addr = lines->low + offset;
	cw_row_address(row, addr);
	add_digits(row, lines, lines->block.bytes + first, count);
	add_letters(row, lines->block.bytes + first, count);
	add_label(row, lines, first, count);
	row->selection = (struct cw_selection){.addr = addr, .length = count};
	cw_row_link(row, "whatis 0x%" PRIx64, addr);
}

static void release_lines(void *data)
{
	struct lines *lines = data;
	cw_hex_deinit(&lines->block);
}

/* In a heap file, an object's address stands for its record. */
static void find_record(struct cw_request *request, struct lines *lines)
{
	struct cw_heap_file *file = cw_heap_file_of(request->runtime);
	uint64_t end;
	if (file && cw_heap_file_record_of(file, lines->low, &lines->low, &end))
		lines->length = CW_MIN(lines->length, end - lines->low);
}

static bool parse_lines(struct cw_request *request, struct lines *lines)
{
	int group_shift = cw_option_choice(request, "group", (const char *[]){"1", "2", "4", "8", NULL});
	if (group_shift < 0 || !cw_argument_address(request, request->arguments[0], &lines->low))
		return false;
	find_record(request, lines);
	if (request->arguments[1] && !cw_argument_count(request, request->arguments[1], &lines->length))
		return false;
	lines->group_size = 1U << group_shift;

	if (lines->length > CW_LIMIT_HEX_BYTES || lines->length > UINT64_MAX - lines->low)
		return cw_error_set(request->error, CW_USAGE,
				    "the length is past the limit of %s, or the end of memory",
				    cw_figure_bytes(CW_LIMIT_HEX_BYTES).text);

	if (!cw_model_is_memory(request->model) && !cw_dump_segment_at(request->runtime->dump, lines->low))
		return cw_error_set(request->error, CW_FAILED,
				    "the file has no object at %s; its own bytes are file+0x0 to %s",
				    cw_figure_place(lines->low).text,
				    cw_figure_place(CW_FILE_BASE + request->runtime->dump->file_size - 1).text);

	/* Memory that was mapped but not saved is still worth its labels. */
	struct cw_fault fault = {0};
	if (!cw_readable(request->runtime->dump, lines->low, 1, &fault) && fault.kind <= CW_FAULT_UNMAPPED)
		return cw_error_from_fault(request->error, "memory", &fault);
	return true;
}

static struct cw_page *run_hex(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"address"}, {"bytes"}, {"text", CW_COLUMN_OPTIONAL}, {"what"}};
	struct lines lines = {.runtime = request->runtime, .length = DEFAULT_LENGTH};
	if (!parse_lines(request, &lines))
		return NULL;
	if (!request->is_browsing)
		cw_whatis_prepare_if_quick(request->runtime, request->job);

	struct cw_page *page = CW_PAGE(request, columns, "hex %s", cw_figure_place(lines.low).text);
	page->screen.hides_header = true;
	page->supply = (struct cw_row_supply){
		.count = (lines.length + LINE_BYTES - 1) / LINE_BYTES,
		.fill = fill_line,
		.destroy = release_lines,
		.data = cw_page_keep(page, &lines, sizeof lines),
	};
	return page;
}

const struct cw_command cw_hex_commands[] = {
	{"hex", "ADDR [LEN] [--group 1|2|4|8]", "Show memory, labelled", run_hex, CW_SUBJECT_EXPRESSION},
	{0},
};

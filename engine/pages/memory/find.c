/* A search of all saved bytes. */
#include <ctype.h>

#include "analyses/whatis/whatis.h"
#include "base/limits.h"
#include "dump/scan.h"
#include "pages/tables.h"
#include "vm/heap.h"

struct wanted {
	struct cw_pattern pattern;
	uint8_t *room;	 /* for its bytes, in any form */
	uint64_t number; /* if it is one; else 0 */
};

static bool has_hex_prefix(const char *text)
{
	return strncasecmp(text, "0x", 2) == 0;
}

static bool parse_bytes(struct cw_request *request, const char *text, struct wanted *wanted)
{
	if (has_hex_prefix(text))
		text += 2;

	for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
		if (!isxdigit((uint8_t)text[0]) || !isxdigit((uint8_t)text[1]))
			return cw_error_set(request->error, CW_USAGE, "--bytes takes pairs of hexadecimal digits");
		wanted->room[wanted->pattern.size++] = strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
		text += 2;
	}
	return true;
}

/* Steps over one character of UTF-8. Surrogates and Java's form of NUL pass, so that any Java text can be sought. */
static uint32_t next_code_point(const uint8_t **text)
{
	uint8_t first = *(*text)++;
	uint32_t point = first;
	if (first >= 0xf0)
		point &= 0x07;
	else if (first >= 0xe0)
		point &= 0x0f;
	else if (first >= 0x80)
		point &= 0x1f;

	for (; (**text & 0xc0) == 0x80; (*text)++)
		point = point << 6 | (**text & 0x3f);
	return point;
}

static void add_unit(const struct cw_dump *dump, uint16_t unit, struct wanted *wanted)
{
	uint8_t high = unit >> 8, low = unit & 0xff;
	wanted->room[wanted->pattern.size++] = dump->big_endian ? high : low;
	wanted->room[wanted->pattern.size++] = dump->big_endian ? low : high;
}

static void widen_to_utf16(const struct cw_dump *dump, const char *text, struct wanted *wanted)
{
	enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, FIRST_PAIRED = 0x10000 };
	wanted->pattern.alignment = sizeof(uint16_t);

	for (const uint8_t *at = (const uint8_t *)text; *at;) {
		uint32_t point = next_code_point(&at);
		if (point < FIRST_PAIRED) {
			add_unit(dump, point, wanted);
		} else {
			add_unit(dump, HIGH_SURROGATE + ((point - FIRST_PAIRED) >> 10), wanted);
			add_unit(dump, LOW_SURROGATE + (point & 0x3ff), wanted);
		}
	}
}

/* With a `size` of 0, the number takes 4 bytes if it fits them, and else 8. */
static bool parse_number(struct cw_request *request, const char *text, unsigned size, struct wanted *wanted)
{
	if (!cw_parse_count(text, &wanted->number) && !cw_parse_address(text, &wanted->number))
		return cw_error_set(request->error, CW_USAGE,
				    "%s is not a number of up to 64 bits; --text and --bytes find other things", text);

	if (!size)
		size = wanted->number > UINT32_MAX ? 8 : 4;
	if (size < 8 && wanted->number >> 8 * size)
		return cw_error_set(request->error, CW_USAGE, "%s does not fit in %u bytes", text, size);

	wanted->pattern = cw_pattern_of_number(request->session->dump, wanted->number, size, wanted->room);
	return true;
}

static bool parse_wanted(struct cw_request *request, struct wanted *wanted)
{
	int size_shift = cw_option_choice(request, "size", (const char *[]){"1", "2", "4", "8", NULL});
	if (size_shift < 0)
		return false;
	unsigned size = cw_request_option(request, "size") ? 1U << size_shift : 0;

	const char *text = request->arguments[0];
	uint8_t *room = cw_arena_alloc(&request->arena, 4 * strlen(text) + sizeof(uint64_t), 1);
	*wanted = (struct wanted){.pattern = {room, .alignment = 1}, .room = room};

	if (cw_request_option(request, "bytes"))
		return parse_bytes(request, text, wanted);
	if (cw_request_option(request, "utf16")) {
		widen_to_utf16(request->session->dump, text, wanted);
		return true;
	}
	if (!cw_request_option(request, "text") && (size || has_hex_prefix(text)))
		return parse_number(request, text, size, wanted);

	wanted->pattern = (struct cw_pattern){(const uint8_t *)text, strlen(text), .alignment = 1};
	return true;
}

struct matches {
	cw_addresses found;
	size_t size;
};

static void fill_match(void *data, uint64_t index, struct cw_row *row)
{
	const struct matches *matches = data;
	uint64_t addr = matches->found.items[index];

	cw_row_address(row, addr);
	cw_row_whereabouts(row, addr);
	row->selection = (struct cw_selection){.addr = addr, .length = matches->size};
	cw_row_link(row, "go 0x%" PRIx64, addr);
}

static void release_matches(void *data)
{
	struct matches *matches = data;
	CW_VECTOR_DEINIT(&matches->found);
}

static bool are_all_in_heap(const struct cw_heap *heap, const cw_addresses *addresses)
{
	/* They are in order, so one tells of all the others in its region. */
	for (size_t i = 0; i < addresses->count;) {
		const struct cw_region *region = cw_heap_region_at(heap, addresses->items[i]);
		if (!region)
			return false;
		i = cw_first_above(addresses->items, addresses->count, sizeof *addresses->items, 0, region->high - 1);
	}
	return true;
}

static void prepare_explanations(struct cw_request *request, const cw_addresses *found)
{
	/* The heap explains itself with no index. */
	if (cw_request_option(request, "explain"))
		cw_whatis_prepare(request->runtime, request->job, NULL);
	else if (!are_all_in_heap(cw_heap(request->runtime), found))
		cw_whatis_prepare_if_quick(request->runtime, request->job);
}

/* Whether the number is an address in the heap, which references to it do not spell out. */
static bool is_compressed_in_references(struct cw_runtime *runtime, uint64_t number)
{
	bool are_narrow = runtime->encoding.reference_size < runtime->dump->word_size;
	return are_narrow && cw_heap_region_at(cw_heap(runtime), number) &&
	       cw_whatis_as_reference(runtime, number) != number;
}

/* Nothing is aligned in a heap file. A char[] is big-endian there, but a wide String's byte[] is as the VM had it. */
static void scan_heap_file(struct cw_request *request, struct cw_pattern pattern, uint64_t low, uint64_t high,
			   size_t most, cw_addresses *found)
{
	pattern.alignment = 1;
	cw_scan(request->session->dump, &pattern, low, high, most, found, request->job);
	if (!cw_request_option(request, "utf16"))
		return;

	uint8_t *swapped = cw_arena_clone(&request->arena, pattern.bytes, pattern.size, 1);
	cw_swap_each(swapped, pattern.size / 2, 2);
	pattern.bytes = swapped;
	cw_scan(request->session->dump, &pattern, low, high, found->count + most, found, request->job);
	CW_SORT_BY_FIRST(found);

	/* Latin text matches both ways, one byte apart. */
	size_t kept = 0;
	CW_EACH (match, found)
		if (!kept || *match - found->items[kept - 1] > 1)
			found->items[kept++] = *match;
	found->count = CW_MIN(kept, most);
}

static struct cw_page *run_find(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"address"}, {"what"}};
	struct wanted wanted;
	uint64_t low = 0, high = UINT64_MAX;
	if (!parse_wanted(request, &wanted) || !cw_option_range(request, &low, &high))
		return NULL;
	if (!wanted.pattern.size)
		return cw_request_fail(request, CW_USAGE, "there is nothing to find");

	/* One more than is wanted, to tell whether any were left out. */
	uint64_t most = request->limit ? CW_MIN(request->limit, CW_LIMIT_LIST_ITEMS) : CW_LIMIT_LIST_ITEMS;
	struct matches matches = {.size = wanted.pattern.size};
	if (cw_model_is_memory(request->model))
		cw_scan(request->session->dump, &wanted.pattern, low, high, most + 1, &matches.found, request->job);
	else
		scan_heap_file(request, wanted.pattern, low, high, most + 1, &matches.found);
	prepare_explanations(request, &matches.found);

	struct cw_page *page = CW_PAGE(request, columns, "find %s", request->arguments[0]);
	page->screen.if_empty = "Not found in the bytes that the dump saved.";
	page->supply = (struct cw_row_supply){
		.count = matches.found.count,
		.fill = fill_match,
		.destroy = release_matches,
		.data = cw_page_keep(page, &matches, sizeof matches),
	};

	cw_page_add_scan(page, matches.found.count > CW_LIMIT_LIST_ITEMS, CW_LIMIT_LIST_ITEMS);
	if (is_compressed_in_references(request->runtime, wanted.number))
		cw_page_warn(page, "references to it are compressed: `referrers 0x%" PRIx64 "` finds those",
			     wanted.number);
	return cw_request_finish(request, page);
}

const struct cw_command cw_find_commands[] = {
	{"find", "PATTERN... [--size 1|2|4|8] [--text] [--utf16] [--bytes] [--from ADDR] [--to ADDR] [--explain]",
	 "Search the whole dump for a 0x number, text or bytes", run_find},
	{0},
};

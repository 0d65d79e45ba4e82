#include <ctype.h>

#include "analyses/whatis/whatis.h"
#include "base/limits.h"
#include "dump/scan.h"
#include "pages/tables.h"

struct matches {
	struct cw_runtime *runtime;
	cw_addresses found;
	size_t size;
};

static void fill_match(void *data, uint64_t index, struct cw_row *row)
{
	struct matches *matches = data;
	cw_row_address(row, matches->found.items[index]);
	cw_row_whereabouts(row, matches->found.items[index]);
	row->selection = (struct cw_selection){matches->found.items[index], matches->size};
	cw_row_link(row, "go 0x%" PRIx64, row->selection.addr);
}

static void destroy_matches(void *matches)
{
	free(((struct matches *)matches)->found.items);
}

static bool parse_bytes(struct cw_request *request, const char *text, uint8_t *bytes, struct cw_pattern *pattern)
{
	for (text += strncasecmp(text, "0x", 2) == 0 ? 2 : 0; *(text += strspn(text, " ")); text += 2) {
		if (!isxdigit((uint8_t)text[0]) || !isxdigit((uint8_t)text[1]))
			return cw_error_set(request->error, CW_USAGE, "--bytes takes pairs of hexadecimal digits");
		bytes[pattern->size++] = strtoul((char[]){text[0], text[1], 0}, NULL, 16);
	}
	return true;
}

/* The text is UTF-8, and Java keeps it as UTF-16 in the dump's byte order. */
static void widen(const struct cw_dump *dump, const uint8_t *text, uint8_t *bytes, struct cw_pattern *pattern)
{
	while (*text) {
		uint32_t point = *text & (*text < 0x80 ? 0x7f : *text < 0xe0 ? 0x1f : *text < 0xf0 ? 0x0f : 0x07);
		while ((*++text & 0xc0) == 0x80)
			point = point << 6 | (*text & 0x3f);
		uint16_t units[] = {point > UINT16_MAX ? 0xd7c0 + (point >> 10) : point, 0xdc00 + (point & 0x3ff)};
		for (int i = 0; i <= (point > UINT16_MAX); i++, pattern->size += 2) {
			bytes[pattern->size + dump->big_endian] = units[i];
			bytes[pattern->size + !dump->big_endian] = units[i] >> 8;
		}
	}
	pattern->alignment = 2;
}

static bool parse_pattern(struct cw_request *request, struct cw_pattern *pattern, uint64_t *number)
{
	const char *text = request->arguments[0];
	uint8_t *bytes = cw_arena_alloc(&request->arena, 4 * strlen(text) + 8, 1);
	int size = cw_option_choice(request, "size", (const char *[]){"1", "2", "4", "8", NULL});
	bool has_size = cw_request_option(request, "size");
	*pattern = (struct cw_pattern){bytes, 0, 1};
	if (size < 0)
		return false;
	if (cw_request_option(request, "bytes"))
		return parse_bytes(request, text, bytes, pattern);
	if (cw_request_option(request, "utf16")) {
		widen(request->session->dump, (const uint8_t *)text, bytes, pattern);
	} else if (!cw_request_option(request, "text") && (has_size || strncasecmp(text, "0x", 2) == 0)) {
		if (!cw_parse_count(text, number) && !cw_parse_address(text, number))
			return cw_error_set(request->error, CW_USAGE,
					    "%s is not a number of up to 64 bits; --text and --bytes find other things",
					    text);
		unsigned width = has_size ? 1U << size : *number > UINT32_MAX ? 8 : 4;
		if (width < 8 && *number >> 8 * width)
			return cw_error_set(request->error, CW_USAGE, "%s does not fit in %u bytes", text, width);
		*pattern = cw_pattern_of_number(request->session->dump, *number, width, bytes);
	} else {
		*pattern = (struct cw_pattern){(const uint8_t *)text, strlen(text), 1};
	}
	return true;
}

static struct cw_page *run_find(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"address"}, {"what"}};
	const struct cw_dump *dump = request->session->dump;
	const char *limit = cw_request_option(request, "limit");
	struct cw_pattern pattern;
	uint64_t number = 0, low = 0, high = UINT64_MAX, most = CW_LIMIT_LIST_ITEMS;
	if (!parse_pattern(request, &pattern, &number) || !cw_option_range(request, &low, &high))
		return NULL;
	if (!pattern.size)
		return cw_request_fail(request, CW_USAGE, "there is nothing to find");
	if (limit && cw_parse_count(limit, &most))
		most = CW_MIN(most, CW_LIMIT_LIST_ITEMS);
	struct matches matches = {request->runtime, .size = pattern.size};
	cw_scan(dump, &pattern, low, high, most + 1, &matches.found, request->job);
	/* The heap explains itself with no index. */
	size_t in_heap = 0;
	while (in_heap < matches.found.count &&
	       cw_heap_region_at(cw_heap(request->runtime), matches.found.items[in_heap]))
		in_heap++;
	if (in_heap < matches.found.count)
		cw_whatis_prepare_if_quick(request->runtime, request->job);
	if (cw_request_option(request, "explain"))
		cw_whatis_prepare(request->runtime, request->job, NULL);
	if (!cw_job_goes_on(request->job, request->error)) {
		destroy_matches(&matches);
		return NULL;
	}
	struct cw_page *page = CW_PAGE(request, columns, "find %s", request->arguments[0]);
	page->screen.if_empty = "Not found in the bytes that the dump saved.";
	page->supply = (struct cw_row_supply){matches.found.count, fill_match, destroy_matches,
					      cw_arena_clone(&page->arena, &matches, 1, sizeof matches)};
	cw_page_add_scan(page, matches.found.count > CW_LIMIT_LIST_ITEMS, CW_LIMIT_LIST_ITEMS);
	if (cw_heap_region_at(cw_heap(request->runtime), number) &&
	    cw_whatis_as_reference(request->runtime, number) != number &&
	    request->runtime->encoding.reference_size < dump->word_size)
		cw_page_warn(page, "references to it are compressed: `referrers 0x%" PRIx64 "` finds those", number);
	return page;
}

const struct cw_command cw_find_commands[] = {
	{"find", "PATTERN... [--size 1|2|4|8] [--text] [--utf16] [--bytes] [--from ADDR] [--to ADDR] [--explain]",
	 "Search the whole dump for a 0x number, text or bytes", run_find},
	{0},
};

/* malloc's used and free bytes, by arena or by size. */
#include "pages/native/malloc.h"

#include "pages/tables.h"

const struct cw_malloc *cw_request_malloc(struct cw_request *request)
{
	const struct cw_malloc *malloc = cw_malloc(request->runtime, request->job, request->error);
	if (!malloc || !malloc->not_walked)
		return malloc;

	const char *advice =
		cw_runtime_has_heap(request->runtime) ? "; `offheap` still gives what Java objects own" : "";
	return cw_request_fail(request, CW_FAILED, "%s%s", malloc->not_walked, advice);
}

void cw_page_add_malloc(struct cw_page *page, const struct cw_malloc *malloc)
{
	enum { MOST_SHOWN = 3 };
	for (size_t i = 0; i < CW_MIN(malloc->flaws.count, MOST_SHOWN); i++)
		cw_page_warn_partial(page, "%s", malloc->flaws.items[i].problem);

	if (malloc->flaw_count > MOST_SHOWN)
		cw_page_warn_partial(page, "malloc's records have %s more flaws, which `check` lists",
				     cw_figure_count(malloc->flaw_count - MOST_SHOWN).text);
	if (malloc->total.unreadable)
		cw_page_warn_partial(page, "%s of malloc's memory is counted neither as used nor as free",
				     cw_figure_bytes(malloc->total.unreadable).text);
	if (malloc->also)
		cw_page_warn_partial(page, "%s is loaded too, and its blocks are not walked", malloc->also);
}

static void add_heading(struct cw_page *page, const struct cw_malloc *malloc)
{
	const struct cw_block_sums *total = &malloc->total;
	cw_page_add_line(page, CW_ROLE_HEADING, "glibc's malloc: %s used in %s blocks, and %s free",
			 cw_figure_bytes(cw_used_bytes(total)).text, cw_figure_count(total->counts[CW_BLOCK_USED]).text,
			 cw_figure_bytes(cw_free_bytes(total)).text);

	enum { WORTH_TELLING = 16 << 20 };
	uint64_t between = total->bytes[CW_BLOCK_FREE];
	if (between >= WORTH_TELLING && between > cw_used_bytes(total))
		cw_page_add_line(page, CW_ROLE_WARNING,
				 "Most of it is fragmentation: %s was freed, but lies between used blocks, where glibc "
				 "keeps it for reuse.",
				 cw_figure_bytes(between).text);
	else
		cw_row_link(cw_page_add_line(page, CW_ROLE_DIM, "`offheap` says who owns the blocks."), "offheap");
}

static struct cw_row *add_sums(struct cw_page *page, const struct cw_malloc *malloc, const char *name,
			       const struct cw_block_sums *sums)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_NAME, name);
	cw_row_bytes(row, cw_used_bytes(sums));
	cw_row_bar(row, cw_used_bytes(sums), cw_used_bytes(&malloc->total));
	cw_row_bytes(row, cw_free_bytes(sums));
	cw_row_count(row, sums->counts[CW_BLOCK_USED]);
	cw_row_count(row, sums->counts[CW_BLOCK_FREE] + sums->counts[CW_BLOCK_TOP]);
	cw_row_bytes(row, sums->bytes[CW_BLOCK_CACHED]);
	cw_row_bytes(row, sums->bytes[CW_BLOCK_TOP]);
	return row;
}

static void add_arenas(struct cw_page *page, const struct cw_malloc *malloc)
{
	CW_EACH (arena, &malloc->arenas) {
		struct cw_row *row = add_sums(page, malloc, arena->name, &arena->sums);
		if (arena->addr)
			cw_row_address(row, arena->addr);
		row->selection = (struct cw_selection){.addr = arena->addr, .length = arena->addr != 0};
		cw_row_link(row, "blocks --arena %s", cw_quoted(row->arena, arena->name));
	}
}

static void add_sizes(struct cw_page *page, const struct cw_malloc *malloc)
{
	for (unsigned rank = 0; rank < CW_SIZE_CLASS_COUNT; rank++) {
		const struct cw_block_sums *sums = &malloc->by_size[rank];
		if (!cw_used_bytes(sums) && !cw_free_bytes(sums))
			continue;

		uint64_t least = cw_size_class_start(rank, malloc->dump->word_size);
		const char *name = rank < CW_EXACT_SIZE_CLASSES ? cw_arena_format(&page->arena, "%" PRIu64, least)
								: cw_arena_format(&page->arena, "%" PRIu64 "-%" PRIu64,
										  least, 2 * least - 1);
		cw_row_link(add_sums(page, malloc, name, sums), "blocks --size %s", name);
	}
	add_sums(page, malloc, "overhead", &(struct cw_block_sums){.overhead = malloc->total.overhead});
}

static struct cw_page *run_malloc(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"name"},
		{"used"},
		{"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
		{"free"},
		{"count"},
		{"free_count", CW_COLUMN_OPTIONAL},
		{"cached", CW_COLUMN_OPTIONAL},
		{"top", CW_COLUMN_OPTIONAL},
		{"address", CW_COLUMN_SCRIPT},
	};
	enum { BY_ARENA, BY_SIZE };
	int by = cw_option_choice(request, "by", (const char *const[]){"arena", "size", NULL});
	const struct cw_malloc *malloc = by < 0 ? NULL : cw_request_malloc(request);
	if (!malloc)
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "malloc%s", by == BY_SIZE ? " by size" : "");
	page->screen.other_view = by == BY_SIZE ? "malloc" : "malloc --by size";
	add_heading(page, malloc);
	page->screen.first_selected = page->rows.count;
	(by == BY_SIZE ? add_sizes : add_arenas)(page, malloc);
	cw_page_add_malloc(page, malloc);
	return page;
}

const struct cw_command cw_malloc_commands[] = {
	{"malloc", "[--by arena|size]", "Sum malloc's used and free blocks", run_malloc, .effect = CW_EFFECT_INDEX},
	{0},
};

/* malloc's blocks, one by one. */
#include "analyses/offheap/listing.h"
#include "analyses/offheap/samples.h"
#include "pages/native/malloc.h"
#include "pages/native/offheap.h"
#include "pages/tables.h"

static void fill_block(void *data, uint64_t index, struct cw_row *row)
{
	const struct cw_block_list *list = data;
	struct cw_block block = cw_block_list_get(list, index);
	const struct cw_malloc_range *range = cw_malloc_range_from(list->malloc, block.addr);
	row->selection = (struct cw_selection){.addr = block.addr, .length = block.size};

	CW_SCOPED(cw_text_deinit) struct cw_text sample = {0};
	cw_sample_block(&row->page->session->runtime, &block, &sample);
	cw_row_address(row, block.addr);
	cw_row_count(row, block.size);
	cw_row_text(row, CW_ROLE_DIM, list->malloc->arenas.items[range->arena].name);
	cw_row_text(row, CW_ROLE_GUESS, sample.bytes);
	cw_row_link(row, "%s 0x%" PRIx64, block.state == CW_BLOCK_USED ? "path" : "whatis", block.addr);
}

static void release_list(void *list)
{
	cw_block_list_deinit(list);
}

/* One size, or two with a dash between. */
static bool take_sizes(struct cw_request *request, struct cw_block_list *list)
{
	const char *text = cw_request_option(request, "size");
	if (!text)
		return true;

	size_t length = strcspn(text, "-");
	return cw_argument_count(request, cw_arena_copy_bytes(&request->arena, text, length), &list->least) &&
	       cw_argument_count(request, text[length] ? text + length + 1 : text, &list->most);
}

static bool take_arena(struct cw_request *request, struct cw_block_list *list)
{
	const char *name = cw_request_option(request, "arena");
	if (!name)
		return true;

	const char *numbered = cw_arena_format(&request->arena, "arena %s", name);
	CW_EACH (arena, &list->malloc->arenas)
		if (strcmp(arena->name, name) == 0 || strcmp(arena->name, numbered) == 0)
			list->arena = arena;
	return list->arena || cw_request_fail(request, CW_FAILED, "no arena is named %s; `malloc` lists them", name);
}

struct membership {
	const struct cw_offheap *offheap;
	const struct cw_offheap_group *group;
};

static bool is_member(const void *context, uint64_t addr)
{
	const struct membership *membership = context;
	return cw_group_of_block(membership->offheap, addr) == membership->group;
}

static bool take_group(struct cw_request *request, struct cw_page *page, struct cw_block_list *list)
{
	uint64_t number;
	const char *text = cw_request_option(request, "group");
	if (!text)
		return true;

	const struct cw_offheap *offheap = cw_argument_count(request, text, &number)
						   ? cw_offheap(request->runtime, request->job, request->error)
						   : NULL;
	if (!offheap)
		return false;
	if (!number || number > offheap->groups.count)
		return cw_request_fail(request, CW_FAILED, "`offheap` has no group %s", text);

	list->is_wanted = is_member;
	list->context = cw_page_keep(page, &(struct membership){offheap, &offheap->groups.items[number - 1]},
				     sizeof(struct membership));
	cw_page_add_offheap(page, offheap);
	return true;
}

static struct cw_page *run_blocks(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"address"}, {"size"}, {"arena", CW_COLUMN_OPTIONAL}, {"contents"}};
	static const char *const states[] = {"used", "cached", "free", "top", NULL};
	int state = cw_option_choice(request, "state", states);
	const struct cw_malloc *malloc = state < 0 ? NULL : cw_request_malloc(request);
	if (!malloc)
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "%s blocks", states[state]);
	struct cw_block_list list = {malloc, state, .most = UINT64_MAX};
	if (!take_sizes(request, &list) || !take_arena(request, &list) || !take_group(request, page, &list) ||
	    !cw_block_list_fill(&list, request->job, request->error)) {
		cw_block_list_deinit(&list);
		cw_page_destroy(page);
		return NULL;
	}

	page->screen.if_empty = "No such blocks.";
	page->supply =
		(struct cw_row_supply){list.count, fill_block, release_list, cw_page_keep(page, &list, sizeof list)};
	cw_page_add_malloc(page, malloc);
	return page;
}

const struct cw_command cw_block_commands[] = {
	{"blocks", "[--arena NAME] [--size N[-N]] [--state used|cached|free|top] [--group N]", "List malloc's blocks",
	 run_blocks},
	{0},
};

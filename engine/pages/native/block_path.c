/* Why a malloc block counts as owned: the path to its Java object, if it has one, and then from block to block. */
#include "analyses/offheap/samples.h"
#include "analyses/whatis/whatis.h"
#include "pages/native/malloc.h"
#include "pages/native/offheap.h"
#include "pages/tables.h"
#include "vm/heap.h"

struct steps {
	struct cw_row_supply objects; /* the rows that come first */
	struct cw_block_path path;
};

bool cw_is_in_malloc(struct cw_runtime *runtime, uint64_t addr)
{
	if (cw_heap_region_at(cw_heap(runtime), addr))
		return false;
	const struct cw_malloc_range *range = cw_malloc_range_from(cw_malloc_outline(runtime), addr);
	return range && range->low <= addr;
}

static void add_origin(struct cw_row *row, const struct cw_block_path *path, uint64_t slot)
{
	CW_SCOPED(cw_text_deinit) struct cw_text place = {0};
	if (path->field && path->object) {
		cw_row_text(row, CW_ROLE_NAME, path->field);
		return;
	}

	if (path->field)
		cw_text_printf(&place, "static %s", path->field);
	else if (slot)
		cw_whatis_whereabouts(&row->page->session->runtime, slot, row->page->reader.deferral, &place);
	else if (path->thread)
		cw_text_printf(&place, "a register of %s", path->thread);
	else
		cw_text_add(&place, "it bears the VM's tag");
	cw_row_printf(row, CW_ROLE_GUESS, "root: %s", cw_text_string(&place));
}

static void fill_step(void *data, uint64_t index, struct cw_row *row)
{
	const struct steps *steps = data;
	if (index < steps->objects.count) {
		steps->objects.fill(steps->objects.data, index, row);
		return;
	}

	const struct cw_block_path *path = &steps->path;
	const struct cw_block_step *first = &path->steps.items[path->steps.count - 1];
	const struct cw_block_step *step = first - (index - steps->objects.count);
	cw_row_address(row, step->addr);
	cw_row_printf(row, CW_ROLE_TYPE, "malloc block of %s bytes", cw_figure_count(step->size).text);
	if (step == first)
		add_origin(row, path, step->slot);
	else
		cw_row_printf(row, CW_ROLE_GUESS, "the word at +%" PRIu64, step->slot - step[1].addr);

	CW_SCOPED(cw_text_deinit) struct cw_text preview = {0};
	cw_text_printf(&preview, "malloc block of %s: ", cw_figure_bytes(step->size).text);
	cw_sample_block(&row->page->session->runtime, &(struct cw_block){step->addr, step->size}, &preview);
	cw_row_text(row, CW_ROLE_PLAIN, preview.bytes);
	cw_row_link(row, "referrers 0x%" PRIx64, step->addr);
	row->selection = (struct cw_selection){.addr = step->addr, .length = step->size};
}

static void release_steps(void *data)
{
	struct steps *steps = data;
	if (steps->objects.destroy)
		steps->objects.destroy(steps->objects.data);
	CW_VECTOR_DEINIT(&steps->path.steps);
}

/* Takes the path over, and puts its rows after any that the page supplies. */
static void add_steps(struct cw_page *page, const struct cw_block_path *path)
{
	struct steps *steps = cw_page_keep(page, &(struct steps){page->supply, *path}, sizeof *steps);
	bool is_unowned = path->group->kind == CW_OFFHEAP_UNOWNED;
	page->supply = (struct cw_row_supply){is_unowned ? 0 : steps->objects.count + path->steps.count, fill_step,
					      release_steps, steps};

	if (is_unowned) {
		cw_page_warn(page, "this block is unowned: no variable, stack or Java object leads to it");
		page->screen.if_empty = "Unowned: no variable, stack or Java object leads to it.";
	} else if (!path->object || path->steps.count > 1 || path->group->kind == CW_OFFHEAP_LONG_FIELD) {
		cw_page_warn(page, "blocks are matched by address: any such word may be stale");
	}
}

struct cw_page *cw_block_path_page(struct cw_request *request, uint64_t addr, const struct cw_column *columns,
				   unsigned column_count)
{
	struct cw_block block;
	const struct cw_malloc *malloc = cw_request_malloc(request);
	if (!malloc)
		return NULL;
	if (!cw_block_at(malloc, addr, &block))
		return cw_request_fail(request, CW_FAILED, "no block at 0x%" PRIx64 "; `whatis` says what is there",
				       addr);
	if (block.state != CW_BLOCK_USED)
		return cw_request_fail(request, CW_FAILED, "the malloc block at 0x%" PRIx64 " is free", block.addr);

	const struct cw_offheap *offheap = cw_offheap(request->runtime, request->job, request->error);
	struct cw_block_path path = {0};
	bool is_found = offheap && (cw_find_block_path(offheap, block.addr, &path) ||
				    cw_error_no_memory(request->error, "the path"));
	struct cw_page *page = !is_found     ? NULL
			       : path.object ? cw_request_forward(request, "path 0x%" PRIx64 " --weak", path.object)
					     : cw_page_create(request->session, columns, column_count, "path");
	if (!page) {
		CW_VECTOR_DEINIT(&path.steps);
		return NULL;
	}

	page->title = cw_arena_format(&page->arena, "path to 0x%" PRIx64, block.addr);
	page->command = cw_arena_format(&page->arena, "path 0x%" PRIx64, block.addr);
	add_steps(page, &path);
	cw_page_add_offheap(page, offheap);
	return cw_request_finish(request, page);
}

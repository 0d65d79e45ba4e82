/* The map, as text or as a picture. The browser has a pane of its own for it. */
#include "analyses/map/map.h"

#include "base/files.h"
#include "pages/tables.h"
#include "vm/heap.h"

enum { COLUMNS = 64, ROWS = 32, DEEPEST_ZOOM = 32 };

static void add_legend(void *page, enum cw_mark first, unsigned count, const char *meaning)
{
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_PLAIN, "%s", "");
	for (unsigned i = 0; i < count; i++)
		cw_row_text(row, CW_ROLE_PLAIN, cw_mark_look(first + i).ascii);
	cw_row_printf(row, CW_ROLE_DIM, " %s", meaning);
}

static void add_cells(struct cw_page *page, const struct cw_map_cell *cells, size_t count)
{
	char marks[COLUMNS + 1] = {0};
	for (size_t i = 0; i < count; i++)
		marks[i] = *cw_mark_look(cells[i].mark).ascii;

	struct cw_row *row = cw_page_add_row(page);
	cw_row_address(row, cells[0].low);
	cw_row_address(row, cells[count - 1].high);
	cw_row_text(row, CW_ROLE_PLAIN, marks);
	row->selection = (struct cw_selection){.addr = cells[0].low, .length = 1};
}

static bool parse_focus(struct cw_request *request, struct cw_map_view *view)
{
	const char *address = request->arguments[0];
	const char *zoom = cw_request_option(request, "zoom");
	uint64_t steps = address ? CW_ZOOM_HEAP + 2 : CW_ZOOM_HEAP;
	if (zoom && !cw_argument_count(request, zoom, &steps))
		return false;
	view->zoom = CW_MIN(steps, DEEPEST_ZOOM);

	const struct cw_heap *heap = cw_map_heap(request->runtime);
	view->focus = heap->regions.count ? heap->regions.items[0].low : 0;
	return !address || cw_argument_address(request, address, &view->focus);
}

/* Each of these options implies its overlay, and the class wins. */
static bool parse_subject(struct cw_request *request, struct cw_map_view *view)
{
	const char *class = cw_request_option(request, "class");
	if (class) {
		view->class = cw_argument_class(request, class);
		if (!view->class)
			return false;
		view->overlay = CW_OVERLAY_CLASS;
	}

	const char *holder = cw_request_option(request, "retained-by");
	if (holder) {
		struct cw_object object;
		if (!cw_argument_object(request, holder, &object))
			return false;
		view->holder = object.addr;
		view->overlay = class ? CW_OVERLAY_CLASS : CW_OVERLAY_RETAINED;
	}
	return true;
}

static bool parse_view(struct cw_request *request, struct cw_map_view *view)
{
	const char *names[CW_OVERLAY_COUNT + 1] = {0};
	for (int i = 0; i < CW_OVERLAY_COUNT; i++)
		names[i] = cw_overlay_name(i);

	int overlay = cw_option_choice(request, "overlay", names);
	if (overlay < 0)
		return false;
	view->overlay = overlay;
	return parse_focus(request, view) && parse_subject(request, view);
}

static bool write_picture(struct cw_request *request, const struct cw_map *map, const char *title, const char *path)
{
	struct cw_new_file file;
	if (!cw_request_new_file(request, path, &file))
		return false;
	cw_map_write_svg(map, title, file.stream);
	return cw_new_file_commit(&file, request->error);
}

static const char *title_of(const struct cw_map *map, struct cw_arena *arena)
{
	const char *overlay = cw_overlay_name(map->view.overlay);
	if (!map->cell_size)
		return cw_arena_format(arena, "%s, not to scale", overlay);
	return cw_arena_format(arena, "%s, 1 cell = %s", overlay, cw_figure_bytes(map->cell_size).text);
}

static struct cw_page *map_page(struct cw_request *request, const struct cw_map *map)
{
	static const struct cw_column columns[] = {{"low"}, {"high", CW_COLUMN_SCRIPT}, {"cells"}};
	const char *title = title_of(map, &request->arena);
	const char *path = cw_request_option(request, "svg");
	if (path && !write_picture(request, map, title, path))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "map");
	page->screen.hides_header = true;
	cw_page_add_line(page, CW_ROLE_HEADING, "%s", title);
	CW_EACH (line, &map->lines) {
		if (line->title)
			cw_page_add_line(page, CW_ROLE_HEADING, "%s", line->title);
		else
			add_cells(page, &map->cells.items[line->first], line->count);
	}
	cw_page_add_line(page, CW_ROLE_PLAIN, "%s", "");
	cw_map_legend(map, add_legend, page);

	if (map->remark)
		cw_page_warn_partial(page, "%s", map->remark);
	if (map->wholeness)
		cw_page_add_graph(page, map->wholeness);
	else if (map->inventory)
		cw_page_add_inventory(page, map->inventory);
	if (path)
		cw_page_has_written(page, path);
	return page;
}

static struct cw_page *run_map(struct cw_request *request)
{
	struct cw_map_view view = {.columns = COLUMNS, .rows = ROWS};
	if (!parse_view(request, &view))
		return NULL;

	struct cw_map *map = cw_map_draw(request->runtime, view, request->job, request->error);
	struct cw_page *page = map ? map_page(request, map) : NULL;
	cw_map_destroy(map);
	return page;
}

const struct cw_command cw_map_commands[] = {
	{"map", "[ADDR] [--zoom N] [--overlay KIND] [--class CLASS] [--retained-by ADDR] [--svg FILE] [--overwrite]",
	 "Draw the address space (--zoom 0), the heap, or a closer view", run_map, CW_SUBJECT_EXPRESSION,
	 .file_option = "svg"},
	{0},
};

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

static void add_lines(struct cw_page *page, const struct cw_map *map)
{
	CW_EACH (line, &map->lines) {
		if (line->title) {
			cw_page_add_line(page, CW_ROLE_HEADING, "%s", line->title);
			continue;
		}
		const struct cw_map_cell *cells = &map->cells.items[line->first];
		struct cw_row *row = cw_page_add_row(page);
		char text[COLUMNS + 1] = {0};
		for (size_t i = 0; i < line->count; i++)
			text[i] = *cw_mark_look(cells[i].mark).ascii;
		cw_row_address(row, cells->low);
		cw_row_address(row, cells[line->count - 1].high);
		cw_row_text(row, CW_ROLE_PLAIN, text);
		row->selection = (struct cw_selection){cells->low, 1};
	}
	cw_page_add_line(page, CW_ROLE_PLAIN, "%s", "");
	cw_map_legend(map, add_legend, page);
}

static bool parse_view(struct cw_request *request, struct cw_map_view *view)
{
	const char *names[CW_OVERLAY_COUNT + 1] = {0}, *zoom = cw_request_option(request, "zoom");
	const char *class = cw_request_option(request, "class"), *holder = cw_request_option(request, "retained-by");
	for (int i = 0; i < CW_OVERLAY_COUNT; i++)
		names[i] = cw_overlay_name(i);
	int overlay = cw_option_choice(request, "overlay", names);
	uint64_t steps = request->arguments[0] ? CW_ZOOM_HEAP + 2 : CW_ZOOM_HEAP;
	struct cw_object object = {0};
	const struct cw_heap *heap = cw_heap(request->runtime);
	view->focus = heap->regions.count ? heap->regions.items->low : 0;
	if (overlay < 0 || (zoom && !cw_argument_count(request, zoom, &steps)) ||
	    (request->arguments[0] && !cw_argument_address(request, request->arguments[0], &view->focus)) ||
	    (class && !(view->class = cw_argument_class(request, class))) ||
	    (holder && !cw_argument_object(request, holder, &object)))
		return false;
	view->zoom = CW_MIN(steps, DEEPEST_ZOOM);
	view->holder = object.addr;
	view->overlay = class ? CW_OVERLAY_CLASS : holder ? CW_OVERLAY_RETAINED : overlay;
	return true;
}

static bool write_picture(struct cw_request *request, const struct cw_map *map, const char *title, const char *path)
{
	struct cw_new_file file;
	if (!cw_request_new_file(request, path, &file))
		return false;
	cw_map_write_svg(map, title, file.stream);
	return cw_new_file_commit(&file, request->error);
}

static struct cw_page *run_map(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"low"}, {"high", CW_COLUMN_SCRIPT}, {"cells"}};
	struct cw_map_view view = {.columns = COLUMNS, .rows = ROWS};
	struct cw_map *map =
		parse_view(request, &view) ? cw_map_draw(request->runtime, view, request->job, request->error) : NULL;
	if (!map)
		return NULL;
	const char *path = cw_request_option(request, "svg");
	const char *title = cw_arena_format(&request->arena, "%s, %s%s", cw_overlay_name(map->view.overlay),
					    map->cell_size ? "1 cell = " : "not to scale",
					    map->cell_size ? cw_figure_bytes(map->cell_size).text : "");
	struct cw_page *page =
		!path || write_picture(request, map, title, path) ? CW_PAGE(request, columns, "map") : NULL;
	if (page) {
		page->screen.hides_header = true;
		cw_page_add_line(page, CW_ROLE_HEADING, "%s", title);
		add_lines(page, map);
		if (map->remark)
			cw_page_warn_partial(page, "%s", map->remark);
		if (map->wholeness)
			cw_page_add_graph(page, map->wholeness);
		else if (map->inventory)
			cw_page_add_inventory(page, map->inventory);
		if (path)
			cw_page_has_written(page, path);
	}
	cw_map_destroy(map);
	return page;
}

const struct cw_command cw_map_commands[] = {
	{"map", "[ADDR] [--zoom N] [--overlay KIND] [--class CLASS] [--retained-by ADDR] [--svg FILE] [--overwrite]",
	 "Draw the address space (--zoom 0), the heap, or a closer view", run_map, CW_SUBJECT_EXPRESSION,
	 .file_option = "svg"},
	{0},
};

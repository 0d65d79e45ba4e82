/* The map, as text or as a picture. The browser has a pane of its own for it. */
#include "analyses/map/map.h"

#include "base/files.h"
#include "pages/retention/growth.h"
#include "pages/tables.h"
#include "session/baseline.h"
#include "vm/heap.h"

enum { COLUMNS = 64, ROWS = 32 };

static void add_key(struct cw_page *page, const struct cw_map_key *key)
{
	struct cw_row *row = cw_page_add_line(page, CW_ROLE_PLAIN, "%s", "");
	for (unsigned i = 0; i < key->count; i++)
		cw_row_text(row, CW_ROLE_PLAIN, cw_mark_look(key->first + i).ascii);
	cw_row_printf(row, CW_ROLE_DIM, " %s%s%s", key->meaning, *key->figures ? ": " : "", key->figures);
}

static void add_region(struct cw_page *page, const struct cw_map *map, const struct cw_map_cell *cell)
{
	struct cw_row *row = cw_page_add_row(page);
	cw_row_address(row, cell->low);
	cw_row_address(row, cell->high);
	cw_row_text(row, CW_ROLE_NAME, cell->region->kind);
	if (cell->region->age >= 0)
		cw_row_integer(row, cell->region->age);
	else
		cw_row_skip(row);
	cw_row_bytes(row, cell->high - cell->low);
	row->selection = (struct cw_selection){.addr = cell->low, .length = 1};
	cw_row_link(row, "region 0x%" PRIx64, cell->low);
	if (!map->wholeness || cw_map_holds_only_elements(cell))
		return;

	cw_row_bytes(row, cell->object_bytes);
	cw_row_bytes(row, cell->chosen_bytes);
	cw_row_bar(row, cell->chosen_bytes, cell->high - cell->low);
	cw_row_text(row, CW_ROLE_TYPE, cell->main_class ? cell->main_class->name : NULL);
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
	view->zoom = CW_MIN(steps, CW_ZOOM_WORDS);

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
	view->fills_room = overlay >= CW_OVERLAY_CLASSES;
	if (overlay == CW_OVERLAY_GROWTH) {
		view->comparison = cw_session_comparison(request->session, request->job, request->error);
		if (!view->comparison)
			return false;
	}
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
	if (map->is_grid)
		return "regions, each filled as far as it is live";
	if (!map->cell_size)
		return cw_arena_format(arena, "%s, not to scale", overlay);
	const char *left_out =
		map->left_out ? cw_arena_format(arena, "; %s unused is left out", cw_figure_bytes(map->left_out).text)
			      : "";
	return cw_arena_format(arena, "%s, 1 cell = %s%s", overlay, cw_figure_bytes(map->cell_size).text, left_out);
}

static struct cw_page *grid_page(struct cw_request *request, const struct cw_map *map)
{
	static const struct cw_column columns[] = {
		{"low"},
		{"high", CW_COLUMN_SCRIPT},
		{"kind"},
		{"age", CW_COLUMN_OPTIONAL},
		{"size"},
		{"used"},
		{"live"},
		{"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN | CW_COLUMN_OPTIONAL},
		{"main_class", CW_COLUMN_OPTIONAL},
	};
	struct cw_page *page = CW_PAGE(request, columns, "map");
	CW_EACH (cell, &map->cells)
		if (cell->region)
			add_region(page, map, cell);
	return page;
}

static struct cw_page *cells_page(struct cw_request *request, const struct cw_map *map, const char *title)
{
	static const struct cw_column columns[] = {{"low"}, {"high", CW_COLUMN_SCRIPT}, {"cells"}};
	struct cw_page *page = CW_PAGE(request, columns, "map");
	page->screen.hides_header = true;
	cw_page_add_line(page, CW_ROLE_HEADING, "%s", title);
	CW_EACH (line, &map->lines) {
		if (line->title)
			cw_page_add_line(page, CW_ROLE_HEADING, "%s", line->title);
		else
			add_cells(page, &map->cells.items[line->first], line->count);
	}
	return page;
}

static struct cw_page *map_page(struct cw_request *request, const struct cw_map *map)
{
	const char *title = title_of(map, &request->arena);
	const char *path = cw_request_option(request, "svg");
	if (path && !write_picture(request, map, title, path))
		return NULL;

	struct cw_page *page = map->is_grid ? grid_page(request, map) : cells_page(request, map, title);
	cw_page_add_line(page, CW_ROLE_PLAIN, "%s", "");
	CW_EACH (key, &map->legend)
		add_key(page, key);

	if (map->groups && map->groups->growth)
		cw_page_add_growth(page, map->view.comparison, map->groups->growth);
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

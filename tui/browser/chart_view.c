#include "browser/chart_view.h"

#include <ctype.h>

#include "browser/colours.h"
#include "browser/shorten.h"
#include "browser/state.h"
#include "pages/format.h"

struct cw_chart_page *chart_shown(const struct browser *browser)
{
	const struct view *view = trail_view(&browser->trail);
	return view ? cw_chart_of_page(view->page) : NULL;
}

/* The box of the selected part; or if it has none at this size, the nearest that takes it in. */
static const struct cw_chart_box *find_selected(const struct chart_plan *plan)
{
	const struct cw_chart *chart = plan->shown->chart;
	for (struct cw_chart_part part = plan->shown->selected;;) {
		for (size_t i = 1; i < plan->boxes.count; i++) {
			const struct cw_chart_box *box = &plan->boxes.items[i];
			if (box->part.node == part.node && !box->part.skipped == !part.skipped)
				return box;
		}
		if (part.node == plan->shown->top.node || !part.node)
			return plan->boxes.items;
		part = part.skipped ? (struct cw_chart_part){part.node}
				    : (struct cw_chart_part){chart->nodes.items[part.node].parent, 1};
	}
}

/* Boxes are as tall as lets those that are wide enough for a word fit. */
static void fit_levels(struct chart_plan *plan)
{
	enum { TALLEST_BOX = 4, LEAST_TELLING_WIDTH = 6 };
	int levels = 1;
	CW_EACH (box, &plan->boxes)
		if (box->width >= LEAST_TELLING_WIDTH)
			levels = (int)box->level + 1;

	plan->box_height = CW_MIN(plan->picture.height / levels, TALLEST_BOX);
	while ((int)(plan->boxes.items[plan->boxes.count - 1].level + 1) * plan->box_height > plan->picture.height)
		plan->boxes.count--;

	/* The list gets the rows that are left over, but for one. */
	int used = (int)(plan->boxes.items[plan->boxes.count - 1].level + 1) * plan->box_height;
	int spare = CW_MAX(plan->picture.height - used - 1, 0);
	plan->list.y -= spare;
	plan->list.height += spare;
}

struct chart_plan chart_plan(const struct browser *browser)
{
	struct area pane = browser->layout.areas[PANE_INSPECTOR];
	int width = CW_MAX(pane.width - 2, 1), list_height = CW_MIN(pane.height / 3, MOST_LINKS + 2);
	int picture_height = CW_MAX(pane.height - list_height, 2);
	struct chart_plan plan = {chart_shown(browser), .picture = {pane.x + 1, pane.y, width, picture_height},
				  .list = {pane.x + 1, pane.y + picture_height, width, list_height}};

	cw_chart_lay_out(plan.shown->chart, plan.shown->top, (struct cw_chart_room){width, 1, picture_height},
			 &plan.boxes);
	fit_levels(&plan);
	plan.selected = find_selected(&plan);
	return plan;
}

void chart_plan_deinit(struct chart_plan *plan)
{
	CW_VECTOR_DEINIT(&plan->boxes);
}

struct area chart_box_area(const struct chart_plan *plan, const struct cw_chart_box *box)
{
	return (struct area){plan->picture.x + (int)box->x, plan->picture.y + (int)box->level * plan->box_height,
			     (int)box->width, plan->box_height};
}

bool chart_listed_part(const struct chart_plan *plan, size_t index, struct cw_chart_part *part)
{
	const struct cw_chart *chart = plan->shown->chart;
	struct cw_chart_part parent = plan->selected->part;
	uint32_t place = parent.skipped + index, count = chart->nodes.items[parent.node].child_count;
	size_t rows = CW_MAX(plan->list.height - 1, 0);
	if (index >= rows || place >= count)
		return false;

	bool is_tail = index && index + 1 == rows && place + 1 < count;
	*part = is_tail ? (struct cw_chart_part){parent.node, place}
			: (struct cw_chart_part){cw_chart_child(chart, parent.node, place)};
	return true;
}

static void add_name(const struct canvas *canvas, const struct chart_plan *plan, struct cw_chart_part part,
		     struct cw_text *text)
{
	cw_chart_part_name(plan->shown->chart, part, canvas_pick(canvas, "×", "x"), text);
}

static struct paint paper_of(const struct theme *theme, const struct cw_chart_box *box)
{
	if (box->part.skipped || !box->level)
		return (struct paint){ROLE_OTHER_HUE, box->level ? FAINTEST : 2};
	return (struct paint){ROLE_HUE + box->branch % HUE_COUNT, theme_fade_for_areas(theme) + box->is_of_jdk};
}

static bool fits_two_rows(const char *name, int width)
{
	const char *rest = name + name_break(name, width);
	bool is_between_words =
		*rest == '$' || rest[-1] == ' ' || (isupper((uint8_t)*rest) && islower((uint8_t)rest[-1]));
	return is_between_words && cw_text_width(rest) <= width;
}

/* No name is cut: it gives way to its class without the count, and that to nothing, since the list has it. */
static void add_fitting_name(const struct canvas *canvas, const struct chart_plan *plan, struct cw_chart_part part,
			     struct area room, struct cw_text *safe)
{
	const struct cw_chart *chart = plan->shown->chart;
	const struct cw_class *class =
		part.skipped ? NULL : cw_chart_known_class(chart, &chart->nodes.items[part.node]);
	bool is_many = chart->nodes.items[part.node].count > 1;
	for (int attempt = 0; attempt <= (class != NULL); attempt++) {
		CW_SCOPED(cw_text_deinit) struct cw_text raw = {0};
		if (attempt)
			cw_text_printf(&raw, "%s%s", is_many ? canvas_pick(canvas, "× ", "x ") : "",
				       cw_short_class_name(class->name));
		else
			add_name(canvas, plan, part, &raw);

		cw_text_escape(safe, raw.bytes, canvas->ascii ? CW_ESCAPE_ASCII : CW_ESCAPE_SCREEN);
		if (attempt)
			shorten_names(safe, CW_ROLE_TYPE);
		if (cw_text_width(safe->bytes) <= room.width ||
		    (room.height > 1 && fits_two_rows(safe->bytes, room.width)))
			return;
		cw_text_truncate(safe, 0);
	}
}

/* The figures go beneath the name if the box has a second row, and else at its end. */
static void draw_label(struct canvas *canvas, const struct chart_plan *plan, const struct cw_chart_box *box,
		       struct area area)
{
	enum { LEAST_ROOM = 3, SHARE_ROOM = 7 };
	if (area.width < LEAST_ROOM)
		return;

	CW_SCOPED(cw_text_deinit) struct cw_text name = {0}, figures = {0};
	add_fitting_name(canvas, plan, box->part, (struct area){.width = area.width, .height = area.height - 1}, &name);
	int used = 0, rows = 0;
	for (const char *rest = cw_text_string(&name); *rest; rows++) {
		size_t length = name_break(rest, area.width);
		CW_SCOPED_MEMORY char *piece = cw_new_string("%.*s", (int)length, rest);
		used = canvas_text(canvas, area.x, area.y + rows, area.width, CW_ROLE_PLAIN, piece);
		rest += length;
	}

	const struct cw_chart *chart = plan->shown->chart;
	uint64_t bytes = cw_chart_part_bytes(chart, box->part);
	bool is_at_end = area.height == 1 && used;
	int room = area.width - (is_at_end ? used + 2 : 0);
	cw_text_add(&figures, cw_figure_bytes(bytes).text);
	if (box->level && (int)figures.length + SHARE_ROOM <= room)
		cw_text_printf(&figures, "  %s",
			       cw_figure_share(bytes, cw_chart_part_bytes(chart, plan->shown->top)).text);
	if ((int)figures.length <= room)
		canvas_text(canvas, is_at_end ? area.x + area.width - (int)figures.length : area.x,
			    area.y + (is_at_end ? 0 : rows), room, CW_ROLE_PLAIN, figures.bytes);
}

static struct area label_area(struct area face)
{
	enum { WIDTH_FOR_MARGINS = 32 };
	return (struct area){face.x + 1, face.y, face.width - 1 - (face.width >= WIDTH_FOR_MARGINS), face.height};
}

/* Tall boxes are parted by a column and half a row, and low ones by a hair. */
static void paint_box(struct browser *browser, const struct chart_plan *plan, const struct cw_chart_box *box)
{
	struct canvas *canvas = &browser->canvas;
	struct area area = chart_box_area(plan, box), face = area;
	struct paint paper =
		box == plan->selected ? (struct paint){ROLE_MAP_CURSOR} : paper_of(&browser->settings.theme, box);
	bool is_tall = area.height > 1;
	face.width -= area.width > 2;
	face.height -= is_tall;

	draw_label(canvas, plan, box, label_area(face));
	if (box == plan->selected)
		canvas_text(canvas, face.x, face.y, 1, CW_ROLE_PLAIN, "▸");
	canvas_paper(canvas, face, paper);

	for (int x = face.x; x < face.x + face.width && is_tall; x++)
		canvas_halves(canvas, x, face.y + face.height, paper, (struct paint){0});
	if (!is_tall && face.width < area.width)
		canvas_paint(canvas, face.x + face.width, face.y, L'▊', paper, (struct paint){0});
}

static void outline_box(struct browser *browser, const struct chart_plan *plan, const struct cw_chart_box *box)
{
	struct canvas *canvas = &browser->canvas;
	struct area area = chart_box_area(plan, box);
	unsigned role = box->part.skipped || !box->level ? CW_ROLE_DIM : ROLE_HUE + box->branch % HUE_COUNT;
	struct area foot = {area.x, area.y + area.height - 1, area.width, 1};
	canvas_fill(canvas, foot, role,
		    area.height > 1 ? canvas_pick(canvas, "─", "-") : canvas_pick(canvas, "·", "."));
	canvas_fill(canvas, (struct area){area.x, area.y, 1, area.height}, role, canvas_pick(canvas, "│", "|"));
	if (area.height > 1)
		canvas_text(canvas, foot.x, foot.y, 1, role, canvas_pick(canvas, "└", "+"));

	draw_label(canvas, plan, box,
		   label_area((struct area){area.x, area.y, area.width, CW_MAX(area.height - 1, 1)}));
	if (box == plan->selected) {
		canvas_text(canvas, area.x, area.y, 1, role, "@");
		canvas_highlight(canvas, area.x, area.y, area.width, ROLE_MAP_CURSOR);
	}
}

static unsigned role_in_list(const struct chart_plan *plan, struct cw_chart_part part)
{
	CW_EACH (box, &plan->boxes)
		if (box->part.node == part.node && !box->part.skipped && !part.skipped)
			return ROLE_HUE + box->branch % HUE_COUNT;
	return CW_ROLE_DIM;
}

static void draw_listed(struct canvas *canvas, const struct chart_plan *plan, size_t index, struct cw_chart_part part)
{
	enum { FIGURE_WIDTH = 7 };
	const struct cw_chart *chart = plan->shown->chart;
	uint64_t bytes = cw_chart_part_bytes(chart, part), whole = cw_chart_part_bytes(chart, plan->selected->part);
	int x = plan->list.x, y = plan->list.y + 1 + (int)index, right = x + plan->list.width;
	if (index < MOST_LINKS)
		canvas_raw(canvas, x, y, 1, ROLE_LINK, "%zu", index + 1);
	x += 1 + canvas_raw(canvas, x + 1, y, FIGURE_WIDTH, CW_ROLE_NUMBER, "%*s", FIGURE_WIDTH,
			    cw_figure_bytes(bytes).text);

	CW_SCOPED(cw_text_deinit) struct cw_text bar = {0}, name = {0};
	struct cw_cell share = {CW_CELL_BAR,
				.number = (uint64_t)(CW_BAR_FULL * (double)bytes / (double)CW_MAX(whole, 1))};
	cw_cell_for_screen(&share, canvas->ascii, &bar);
	canvas_text(canvas, x + 1, y, CW_BAR_WIDTH, role_in_list(plan, part), cw_text_string(&bar));
	x += CW_BAR_WIDTH + 2;

	add_name(canvas, plan, part, &name);
	draw_shortened(canvas, x, y, right - x, part.skipped ? CW_ROLE_DIM : CW_ROLE_PLAIN, name.bytes);
}

/* Narrow boxes have no room for their names, so the selected box and its children are spelled out. */
static void draw_list(struct canvas *canvas, const struct chart_plan *plan)
{
	const struct cw_chart *chart = plan->shown->chart;
	struct cw_chart_part part = plan->selected->part;
	uint64_t bytes = cw_chart_part_bytes(chart, part);
	CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
	add_name(canvas, plan, part, &name);

	int x = plan->list.x, right = x + plan->list.width;
	x += draw_shortened(canvas, x, plan->list.y, right - x, CW_ROLE_HEADING, name.bytes);
	x += canvas_raw(canvas, x, plan->list.y, right - x, CW_ROLE_NUMBER, "  %s", cw_figure_bytes(bytes).text);
	if (bytes < chart->held)
		canvas_raw(canvas, x, plan->list.y, right - x, CW_ROLE_DIM, ", %s of the held heap",
			   cw_figure_share(bytes, chart->held).text);

	for (size_t i = 0; chart_listed_part(plan, i, &part); i++)
		draw_listed(canvas, plan, i, part);
}

void chart_draw(struct browser *browser)
{
	CW_SCOPED(chart_plan_deinit) struct chart_plan plan = chart_plan(browser);
	CW_EACH (box, &plan.boxes)
		(browser_can_paint(browser) ? paint_box : outline_box)(browser, &plan, box);
	draw_list(&browser->canvas, &plan);
}

void chart_describe_cursor(struct browser *browser, struct cw_text *text)
{
	CW_SCOPED(chart_plan_deinit) struct chart_plan plan = chart_plan(browser);
	struct cw_chart_part part = plan.selected->part;
	const struct cw_chart_node *node = &plan.shown->chart->nodes.items[part.node];
	if (!part.skipped && node->class)
		cw_text_printf(text, "%s%s at 0x%" PRIx64, node->count > 1 ? "The largest: " : "", node->class->name,
			       node->largest);
	else
		cw_text_add(text, "Each box retains those beneath it. Arrows walk, and Enter opens.");
}

/* The chart as a picture. */
#include "base/svg.h"

#include "analyses/chart/chart.h"
#include "base/scope.h"

enum { LEVELS = 48 };
/* In pixels. */
enum { WIDTH = 1400, LEAST_WIDTH = 3, ROW_HEIGHT = 22, MARGIN = 12, PADDING = 4 };

struct picture {
	const struct cw_chart *chart;
	uint64_t total;
	FILE *stream;
};

/* Where there is no room for both, the class says more than the count before it. */
static const char *best_part_of(const char *label, unsigned room)
{
	const char *times = strstr(label, " × ");
	bool is_cut = strlen(label) > room / CW_SVG_LETTER;
	return times && is_cut ? times + strlen(" × ") : label;
}

static void draw_box(const struct picture *picture, const struct cw_chart_box *box)
{
	CW_SCOPED(cw_text_deinit) struct cw_text label = {0}, tip = {0};
	uint64_t bytes = cw_chart_part_bytes(picture->chart, box->part);
	cw_chart_part_name(picture->chart, box->part, "×", &label);
	cw_text_printf(&label, ": %s", cw_figure_bytes(bytes).text);
	cw_text_printf(&tip, "%s, %s", label.bytes, cw_figure_share(bytes, picture->total).text);

	const struct cw_class *class = picture->chart->nodes.items[box->part.node].class;
	if (class && !box->part.skipped)
		cw_text_printf(&tip, " (%s)", class->name);

	unsigned x = MARGIN + box->x, y = MARGIN + (box->level + 1) * ROW_HEIGHT;
	bool is_grey = box->part.skipped || !box->level;
	fputs("<g>", picture->stream);
	cw_svg_title(picture->stream, tip.bytes);
	cw_svg_box(picture->stream, x, y, CW_MAX(box->width, 2) - 1, ROW_HEIGHT - 1,
		   is_grey ? CW_SVG_GREY : cw_svg_hue(box->branch), is_grey || box->is_of_jdk ? 0.4 : 0.8);
	if (box->width > 2 * PADDING + 3 * CW_SVG_LETTER) {
		unsigned room = box->width - 2 * PADDING;
		cw_svg_text(picture->stream, x + PADDING, y + 2, room, best_part_of(label.bytes, room));
	}
	fputs("</g>\n", picture->stream);
}

void cw_chart_write_svg(const struct cw_chart *chart, struct cw_chart_part top, const char *remark, FILE *stream)
{
	CW_SCOPED_MEMORY cw_chart_boxes boxes = {0};
	cw_chart_lay_out(chart, top, (struct cw_chart_room){WIDTH, LEAST_WIDTH, LEVELS}, &boxes);

	unsigned bottom = MARGIN + (boxes.items[boxes.count - 1].level + 2) * ROW_HEIGHT;
	cw_svg_begin(stream, WIDTH + 2 * MARGIN, bottom + MARGIN + (remark ? ROW_HEIGHT : 0));
	cw_svg_text(stream, MARGIN, MARGIN, WIDTH,
		    "Each box retains those beneath it, and is as wide as its bytes. The JDK's classes and arrays are "
		    "paler.");

	struct picture picture = {chart, cw_chart_part_bytes(chart, top), stream};
	CW_EACH (box, &boxes)
		draw_box(&picture, box);
	if (remark)
		cw_svg_text(stream, MARGIN, bottom + PADDING, WIDTH, remark);
	cw_svg_end(stream);
}

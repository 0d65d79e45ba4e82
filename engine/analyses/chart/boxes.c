/* Where each node of a chart is drawn. */
#include "analyses/chart/chart.h"
#include "analyses/holders/authors.h"

/* A box with more than this share of the width gives each of its children a colour. The largest may keep its own. */
#define WIDE_BRANCH 0.34

struct plan {
	const struct cw_chart *chart;
	cw_chart_boxes *boxes;
	struct cw_chart_room room;
	double width_per_byte;
	unsigned branch_count;
};

static bool is_of_jdk(const struct cw_chart *chart, const struct cw_chart_node *node)
{
	const struct cw_class *class = cw_chart_known_class(chart, node);
	return !class || class->element || cw_author_of(class->name, NULL) == CW_BY_JDK;
}

static unsigned rounded(double x)
{
	return (unsigned)(x + 0.5);
}

/* Edges are rounded, not widths, so that errors do not add up. */
static void place_children(struct plan *plan, size_t parent_index)
{
	const struct cw_chart *chart = plan->chart;
	struct cw_chart_box parent = plan->boxes->items[parent_index];
	uint32_t node = parent.part.node, first = parent.part.skipped, count = chart->nodes.items[node].child_count;
	bool is_wide = parent.width > WIDE_BRANCH * plan->room.width;
	unsigned x = parent.x, end = parent.x + parent.width;
	double edge = x;

	for (uint32_t place = first; place < count && x < end; place++) {
		const struct cw_chart_node *child = &chart->nodes.items[cw_chart_child(chart, node, place)];
		double width = (double)child->bytes * plan->width_per_byte;

		/* The top always has a child, or there would be no way to the smallest. */
		bool must_show = !parent.level && place == first;
		bool is_tail = width < plan->room.least_width && !must_show && place + 1 < count;
		if (is_tail && place == first)
			return;

		edge += is_tail ? (double)child->tail_bytes * plan->width_per_byte : width;
		unsigned right = CW_MIN(CW_MAX(rounded(edge), x + must_show), end);
		if (right <= x)
			return;

		bool keeps_colour = parent.level && (!is_wide || place == first);
		struct cw_chart_box box = {
			.part = is_tail ? (struct cw_chart_part){node, place}
					: (struct cw_chart_part){cw_chart_child(chart, node, place)},
			.level = parent.level + 1,
			.x = x,
			.width = right - x,
			.parent = parent_index,
			.branch = keeps_colour || is_tail ? parent.branch : plan->branch_count++,
			.is_of_jdk = is_of_jdk(chart, child),
		};
		CW_PUSH(plan->boxes, box);
		if (is_tail)
			return;
		x = right;
	}
}

void cw_chart_lay_out(const struct cw_chart *chart, struct cw_chart_part top, struct cw_chart_room room,
		      cw_chart_boxes *boxes)
{
	struct plan plan = {chart, boxes, room, room.width / (double)CW_MAX(cw_chart_part_bytes(chart, top), 1)};
	CW_PUSH(boxes, (struct cw_chart_box){.part = top, .width = room.width});

	for (size_t i = 0; i < boxes->count && boxes->items[i].level + 1 < room.levels; i++)
		if (!i || !boxes->items[i].part.skipped)
			place_children(&plan, i);
}

/* What the parts of a chart are called. */
#include <string.h>

#include "analyses/chart/chart.h"
#include "analyses/values/preview.h"

/* The field through which one object holds another, if it does so directly. An array's index says nothing. */
static void add_field(const struct cw_chart *chart, const struct cw_chart_node *node, struct cw_text *text)
{
	const struct cw_chart_node *parent = &chart->nodes.items[node->parent];
	struct cw_edge edge;
	bool has_fields = parent != node && parent->kind == CW_CHART_OBJECTS && !parent->class->element;
	if (has_fields && cw_edge_between(chart->tree->edges, parent->largest, node->largest, &edge) && edge.field)
		cw_text_printf(text, "%s: ", edge.field->name);
}

static void add_object(const struct cw_chart *chart, const struct cw_chart_node *node, struct cw_text *text)
{
	struct cw_model *model = chart->tree->edges->model;
	const struct cw_class *mirrored = cw_class_mirrored_by(model, node->largest);
	add_field(chart, node, text);
	if (mirrored) {
		cw_text_printf(text, "class %s", cw_short_class_name(mirrored->name));
		return;
	}

	/* An array's elements, or a long value, take much room and say little. */
	enum { LONGEST_VALUE = 48 };
	size_t start = text->length;
	cw_object_preview(model, node->largest, text, CW_IGNORE_FAULT);
	const char *elements = node->class->element ? strstr(text->bytes + start, "] ") : NULL;
	if (elements) {
		cw_text_truncate(text, elements + 1 - text->bytes);
	} else if (text->length - start > strlen(node->class->name) + LONGEST_VALUE) {
		cw_text_truncate(text, start);
		cw_text_add(text, node->class->name);
	}

	size_t package = cw_short_class_name(node->class->name) - node->class->name;
	if (package && strncmp(text->bytes + start, node->class->name, package) == 0) {
		memmove(text->bytes + start, text->bytes + start + package, text->length - start - package);
		cw_text_truncate(text, text->length - package);
	}
}

static void add_crowd(const struct cw_chart *chart, const struct cw_chart_node *node, const char *times,
		      struct cw_text *text)
{
	if (node->has_one_head)
		add_field(chart, node, text);
	cw_text_printf(text, "%s %s %s%s", cw_figure_count(node->count).text, times,
		       cw_short_class_name(node->class->name), node->is_linked ? ", linked" : "");
}

void cw_chart_part_name(const struct cw_chart *chart, struct cw_chart_part part, const char *times,
			struct cw_text *text)
{
	const struct cw_chart_node *node = &chart->nodes.items[part.node];
	struct cw_figure count = cw_figure_count(node->count);
	if (part.skipped)
		cw_text_printf(text, "%s more", cw_figure_count(node->child_count - part.skipped).text);
	else if (node->kind == CW_CHART_HEAP)
		cw_text_add(text, "the strongly held heap");
	else if (node->kind == CW_CHART_DEPTHS)
		cw_text_printf(text, "%s further down, by class", count.text);
	else if (node->count == 1)
		add_object(chart, node, text);
	else
		add_crowd(chart, node, times, text);
}

const struct cw_class *cw_chart_known_class(const struct cw_chart *chart, const struct cw_chart_node *node)
{
	bool is_one_object = node->kind == CW_CHART_OBJECTS && node->count == 1;
	const struct cw_class *mirrored =
		is_one_object ? cw_class_mirrored_by(chart->tree->edges->model, node->largest) : NULL;
	return mirrored ? mirrored : node->class;
}

/* The page of `chart` is no list in the browser: the inspector draws its boxes, and keys go from box to box. */
#ifndef TUI_BROWSER_CHART_VIEW_H
#define TUI_BROWSER_CHART_VIEW_H

#include "browser/pane.h"
#include "pages/retention/chart.h"

/* The trail's current page, if it is a chart; else NULL. */
struct cw_chart_page *chart_shown(const struct browser *browser);

/* The boxes as they stand on the screen. */
struct chart_plan {
	struct cw_chart_page *shown;
	cw_chart_boxes boxes;
	const struct cw_chart_box *selected;
	struct area picture, list; /* the second names the selected box and its children */
	int box_height;
};
/* The caller releases it with chart_plan_deinit. */
struct chart_plan chart_plan(const struct browser *browser);
void chart_plan_deinit(struct chart_plan *plan);
struct area chart_box_area(const struct chart_plan *plan, const struct cw_chart_box *box);
/* What a row of the list stands for. False if it has no such row. */
bool chart_listed_part(const struct chart_plan *plan, size_t index, struct cw_chart_part *part);

/* Like those of a `struct pane_ops`, while there is a chart. */
void chart_draw(struct browser *browser);
void chart_describe_cursor(struct browser *browser, struct cw_text *text);
/* chart_keys.c */
void chart_select_cursor(struct browser *browser);
void chart_click(struct browser *browser, int x, int y);
void chart_follow(struct browser *browser);
bool chart_follow_number(struct browser *browser, size_t index);
bool chart_take_action(struct browser *browser, enum action action);

#endif

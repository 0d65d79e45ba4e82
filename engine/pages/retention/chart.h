/* The page of `chart`, as the browser needs it: it draws the chart itself, and not the page's rows. */
#ifndef CW_PAGES_RETENTION_CHART_H
#define CW_PAGES_RETENTION_CHART_H

#include "analyses/chart/chart.h"
#include "pages/page.h"

struct cw_chart_page {
	const struct cw_chart *chart;
	struct cw_chart_loan *loan; /* if the chart ends with the last page that shows it */
	uint64_t object;	    /* at the top of the chart; 0 for the whole heap */

	struct cw_chart_part top;      /* that fills the picture */
	struct cw_chart_part selected; /* the browser's cursor */
};

/* NULL for any other page. */
struct cw_chart_page *cw_chart_of_page(const struct cw_page *page);
/* Appends the command that gives the page. */
void cw_chart_page_command(const struct cw_chart_page *shown, struct cw_text *command);
/* Another page of the same chart, at once. Pages that share a chart are for one thread at a time. */
struct cw_page *cw_chart_page_at(const struct cw_page *page, struct cw_chart_part top);

#endif

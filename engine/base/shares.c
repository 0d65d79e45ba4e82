#include "base/shares.h"

#include <stdio.h>

struct cw_figure cw_figure_share(uint64_t part, uint64_t whole)
{
	struct cw_figure figure = {"<0.1%"};
	unsigned thousandths = part >= whole ? 1000 : (unsigned)(1000.0 * (double)part / (double)whole);

	if (!part || thousandths >= 10)
		snprintf(figure.text, sizeof figure.text, "%u%%", part ? thousandths / 10 : 0);
	else if (thousandths)
		snprintf(figure.text, sizeof figure.text, "0.%u%%", thousandths);
	return figure;
}

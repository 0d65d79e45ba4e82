/* A merge sort that can stop between any two steps, so that keys are read while millions of rows are put in order. */
#ifndef TUI_BROWSER_SORTER_H
#define TUI_BROWSER_SORTER_H

#include <stdbool.h>

#include "base/alloc.h"

struct shown {
	uint64_t row, number; /* the sort key is `text`; or else `real`, and then `number` */
	double real;
	const char *text;
};
typedef CW_VECTOR(struct shown) shown_list;

/* Starts as `{0}`. */
struct sorter {
	struct shown *merged;
	size_t run, start, left, right; /* the runs' length; where this pair starts; how many of each are taken */
};

/* Takes one step, after which the list still holds every row. False, with the sorter reset, once it is sorted. */
bool sorter_step(struct sorter *sorter, shown_list *list);
void sorter_reset(struct sorter *sorter);

#endif

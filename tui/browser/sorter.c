#include "browser/sorter.h"

#include <string.h>

static bool comes_before(const struct shown *a, const struct shown *b)
{
	if (a->text && b->text)
		return strverscmp(a->text, b->text) < 0;
	/* In a column that has both, numbers come before texts. */
	if (a->text || b->text)
		return !a->text;
	return a->real != b->real ? a->real < b->real : a->number < b->number;
}

bool sorter_step(struct sorter *sorter, shown_list *list)
{
	if (!sorter->merged)
		*sorter = (struct sorter){.merged = cw_alloc(list->count + 1, sizeof *sorter->merged), .run = 1};
	if (sorter->run >= list->count) {
		sorter_reset(sorter);
		return false;
	}

	size_t middle = CW_MIN(sorter->start + sorter->run, list->count);
	size_t end = CW_MIN(middle + sorter->run, list->count);
	size_t left = sorter->start + sorter->left;
	size_t right = middle + sorter->right;
	size_t out = left + sorter->right;

	bool takes_right = left == middle || (right < end && comes_before(&list->items[right], &list->items[left]));
	sorter->merged[out] = list->items[takes_right ? right : left];
	sorter->right += takes_right;
	sorter->left += !takes_right;

	/* After the last pair of a pass, the two arrays change places. */
	if (out + 1 == list->count) {
		struct shown *spent = list->items;
		*list = (shown_list){.items = sorter->merged, .count = list->count, .capacity = list->count};
		*sorter = (struct sorter){.merged = spent, .run = 2 * sorter->run};
	} else if (out + 1 == end) {
		*sorter = (struct sorter){.merged = sorter->merged, .run = sorter->run, .start = end};
	}
	return true;
}

void sorter_reset(struct sorter *sorter)
{
	free(sorter->merged);
	*sorter = (struct sorter){0};
}

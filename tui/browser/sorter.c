#include "browser/sorter.h"

#include <string.h>

static bool comes_before(const struct shown *a, const struct shown *b)
{
	if (a->text && b->text)
		return strverscmp(a->text, b->text) < 0;
	return a->text || b->text ? b->text != NULL : a->number < b->number;
}

bool sorter_step(struct sorter *sorter, shown_list *list)
{
	if (!sorter->merged)
		*sorter = (struct sorter){cw_alloc(list->count + 1, sizeof *sorter->merged), 1};
	if (sorter->run >= list->count) {
		sorter_reset(sorter);
		return false;
	}
	size_t middle = CW_MIN(sorter->start + sorter->run, list->count),
	       end = CW_MIN(middle + sorter->run, list->count);
	size_t left = sorter->start + sorter->left, right = middle + sorter->right, out = left + sorter->right;
	bool takes_right = left == middle || (right < end && comes_before(&list->items[right], &list->items[left]));
	sorter->merged[out] = list->items[takes_right ? right : left];
	++*(takes_right ? &sorter->right : &sorter->left);
	if (out + 1 == list->count) {
		struct shown *spent = list->items;
		*list = (shown_list){sorter->merged, list->count, list->count};
		*sorter = (struct sorter){spent, 2 * sorter->run};
	} else if (out + 1 == end) {
		*sorter = (struct sorter){sorter->merged, sorter->run, end};
	}
	return true;
}

void sorter_reset(struct sorter *sorter)
{
	free(sorter->merged);
	*sorter = (struct sorter){0};
}

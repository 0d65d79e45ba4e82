/* Walks along linked lists, which in a dump may loop, or lead anywhere. */
#ifndef CW_POINTERS_LIST_H
#define CW_POINTERS_LIST_H

#include "base/damage.h"
#include "base/table.h"
#include "pointers/pointer.h"

struct cw_list {
	struct cw_ptr node;
	const char *link;	   /* the path from a node to the next */
	struct cw_damage_log *log; /* may be NULL */
	const char *where;
	bool is_ring; /* coming back to the first node ends it */
	uint64_t first, count;
	struct cw_table seen;
};

/* It borrows all that it is given. `where` names the list in the log. Release it with cw_list_deinit. */
static inline struct cw_list cw_list_from(struct cw_ptr first, const char *link, struct cw_damage_log *log,
					  const char *where)
{
	return (struct cw_list){.node = first, .link = link, .log = log, .where = where};
}

/* Steps to the first or the next node, giving each once. At the end it logs what went wrong, if anything. */
bool cw_list_next(struct cw_list *list);
void cw_list_deinit(struct cw_list *list);

/* Declares `list`, and runs the statement for each list.node. */
#define CW_WALK(list, ...)                                                                                             \
	for (__attribute__((cleanup(cw_list_deinit))) struct cw_list list = cw_list_from(__VA_ARGS__);                 \
	     cw_list_next(&list);)

#endif

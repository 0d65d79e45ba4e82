/*
 * A class's instances in the order of one field. SQLite sorts every row to group them, which takes ten times as long as
 * reading them. Where the field has few values, as an enum has, they are dealt into piles here instead.
 */
#ifndef CW_ANALYSES_QUERY_GROUPING_H
#define CW_ANALYSES_QUERY_GROUPING_H

#include "analyses/query/class_table.h"
#include "analyses/query/tables.h"

/* Starts as `{0}`. */
struct cw_piles {
	CW_VECTOR(struct cw_pile {
		uint64_t value;	     /* the field's, as the model reads it */
		struct cw_term term; /* plain */
		cw_addresses members;
	}) list;
	size_t pile, member; /* the next to give */
	struct cw_term_reader *reader;
	const struct cw_java_field *field; /* if all the instances have the same one; else NULL */
	struct cw_arena arena;
};
void cw_piles_deinit(struct cw_piles *piles);

/* Judges by the first instances. */
bool cw_has_few_values(struct cw_query *query, struct cw_class_table *table, size_t column);
/* False if there are too many values after all, or if any cannot be read; the query has not failed for that. */
bool cw_piles_deal(struct cw_piles *piles, struct cw_sql_cursor *cursor, struct cw_class_table *table, size_t column,
		   bool is_descending);
/* The next instance, or 0. */
uint64_t cw_piles_next(struct cw_piles *piles);

#endif

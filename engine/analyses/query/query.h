/* SQL over the heap. SQLite runs the statement; the tables are virtual, and read the dump in place. */
#ifndef CW_ANALYSES_QUERY_QUERY_H
#define CW_ANALYSES_QUERY_QUERY_H

#include "analyses/graph/wholeness.h"
#include "analyses/query/terms.h"

/* A table that the caller has, such as a page. */
struct cw_listed_table {
	const char **column_names;
	size_t column_count;
	uint64_t row_count;
	/* False for a row that is no part of the table. A term's text need last only until the next call. */
	bool (*read)(void *data, uint64_t row, size_t column, struct cw_term *term);
	void *data;
};

/* What the names of tables stand for. What these return must last as long as the query runs. */
struct cw_catalogue {
	/* Those of the listed tables, by index; NULL past the last. */
	const char *(*listed_name)(void *context, size_t index);
	bool (*open_listed)(void *context, const char *name, struct cw_listed_table *table, struct cw_error *error);
	/* Every class that a name stands for; or NULL. */
	const struct cw_class **(*classes)(void *context, const char *name, size_t *count, struct cw_error *error);
	void *context;
};

/* For one thread at a time. It must be destroyed before its model. */
struct cw_answer {
	CW_VECTOR(const char *) column_names; /* no two alike */
	uint64_t row_count;

	/* What it rests on. With any damage, or a remark that `is_gap`, it is partial. */
	const struct cw_inventory *inventory; /* NULL if none was needed */
	const struct cw_wholeness *wholeness; /* likewise */
	struct cw_damage_log damage;
	CW_VECTOR(struct cw_remark {
		const char *text;
		bool is_gap;
	}) remarks;

	struct cw_stored_rows *rows;
	struct cw_arena arena;
};

/* Runs one SELECT to its end, or to `most_rows`. NULL, with `error` set, for a mistake, or if it fails or is cancelled.
 */
struct cw_answer *cw_query_run(struct cw_model *model, const char *statement, uint64_t most_rows,
			       const struct cw_catalogue *catalogue, struct cw_job *job, struct cw_error *error);
void cw_answer_destroy(struct cw_answer *answer);
/* Quick for any row, and quickest for the same or the next. Text is good until the next call. */
struct cw_term cw_answer_read(struct cw_answer *answer, uint64_t row, size_t column);

/*
 * Offers what may replace the word that ends `statement`: tables, their columns, functions and keywords. Returns where
 * that word starts. It opens no listed table, and waits for no index.
 */
size_t cw_query_complete(struct cw_model *model, const char *statement, const struct cw_catalogue *catalogue,
			 void (*offer)(void *context, const char *word), void *context);

#endif

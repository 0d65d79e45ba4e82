/* The instances of some classes as a table, with a column for each field. */
#ifndef CW_ANALYSES_QUERY_CLASS_TABLE_H
#define CW_ANALYSES_QUERY_CLASS_TABLE_H

#include "analyses/query/terms.h"
#include "model/subtypes.h"

struct cw_field_column_name {
	/* The field's; or "Class.field" where another has that name in any letter case, as one that hides it does. */
	const char *name;
	const struct cw_java_field *field; /* of the first class that has it; NULL for an array's length */
};

/* For one thread at a time. */
struct cw_class_table {
	struct cw_model *model;
	const struct cw_class *named; /* the first of those that it was made from */
	bool *is_member;	      /* by cw_class.index */
	size_t member_count;
	struct cw_subtype_doubts doubts;
	struct cw_fault layout_fault; /* why columns may be missing */

	/* Those of the classes that were named. Classes of one name from several loaders may each lack some. */
	CW_VECTOR(struct cw_field_column_name) columns;
	const struct cw_java_field ***fields; /* by class and column, for the classes met so far */
	struct cw_arena arena;
};

/* There is at least one class. */
void cw_class_table_init(struct cw_class_table *table, struct cw_model *model, const struct cw_class *const *classes,
			 size_t count, bool with_subtypes);
/* One that only reads columns, for another thread. It must not outlive `table`. */
struct cw_class_table cw_class_table_copy(const struct cw_class_table *table);
void cw_class_table_deinit(struct cw_class_table *table);

/* A member's own field for a column, or NULL. */
const struct cw_java_field *cw_class_table_field(struct cw_class_table *table, const struct cw_class *class,
						 size_t column);
struct cw_term cw_class_table_read(struct cw_class_table *table, struct cw_term_reader *reader,
				   const struct cw_object *object, size_t column);

#endif

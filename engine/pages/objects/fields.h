/* The rows of Java fields, which the object page and the class page share. */
#ifndef CW_PAGES_OBJECTS_FIELDS_H
#define CW_PAGES_OBJECTS_FIELDS_H

#include "pages/tables.h"

enum cw_field_column {
	CW_FIELD_COLUMN_DECLARED_IN,
	CW_FIELD_COLUMN_OFFSET,
	CW_FIELD_COLUMN_NAME,
	CW_FIELD_COLUMN_SIGNATURE,
	CW_FIELD_COLUMN_TYPE,
	CW_FIELD_COLUMN_VALUE,
	CW_FIELD_COLUMN_PREVIEW,
	CW_FIELD_COLUMN_ADDRESS,
	CW_FIELD_COLUMN_COUNT,
};
extern const struct cw_column cw_field_columns[CW_FIELD_COLUMN_COUNT];

enum { CW_NO_OFFSET = -1 };
/* A heap file does not say where in its object a field lay. */
int64_t cw_offset_to_show(const struct cw_page *page, const struct cw_java_field *field);
/* The cells up to the value. `declared_in` may be NULL. */
void cw_row_field_name(struct cw_row *row, const struct cw_class *declared_in, const char *name, const char *signature,
		       int64_t offset);
/* The rest, with the link. Set the row's selection first. */
void cw_row_field_value(struct cw_row *row, char descriptor, uint64_t value, const struct cw_fault *fault);

void cw_page_add_field(struct cw_page *page, const struct cw_object *object, const struct cw_java_field *field);
void cw_page_add_static(struct cw_page *page, const struct cw_java_field *field);
/* Adds an array's length, and supplies its elements. */
void cw_page_add_elements(struct cw_page *page, const struct cw_object *array);
/* In place of fields and elements, for a dump with no values: supplies what the object refers to. */
void cw_page_add_unnamed(struct cw_page *page, const struct cw_object *object);
/* Makes the page partial if the class's fields could not all be read. */
void cw_page_check_layout(struct cw_page *page, const struct cw_class *class);

/* A line of prose: a label and its text. */
struct cw_row *cw_page_add_note(struct cw_page *page, const char *label, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif

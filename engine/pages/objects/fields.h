/* The rows of Java fields, which the object page and the class page share. */
#ifndef CW_PAGES_OBJECTS_FIELDS_H
#define CW_PAGES_OBJECTS_FIELDS_H

#include "pages/tables.h"

enum { CW_FIELD_COLUMNS = 8 };
extern const struct cw_column cw_field_columns[CW_FIELD_COLUMNS];

/* The cells up to the value. `declared_in` may be NULL, and a negative `offset` is left out. */
void cw_row_field_name(struct cw_row *row, const struct cw_class *declared_in, const char *name, const char *signature,
		       int64_t offset);
/* The rest, with the link. Set the row's selection first. */
void cw_row_field_value(struct cw_row *row, char descriptor, uint64_t value, const struct cw_fault *fault);
/* `object` is NULL for a static. */
void cw_page_add_field(struct cw_page *page, const struct cw_object *object, const struct cw_java_field *field);
/* Makes the page partial if the class's fields could not all be read. */
void cw_page_add_layout(struct cw_page *page, const struct cw_class *class);
/* A line of prose: a label and its text. */
struct cw_row *cw_page_add_note(struct cw_page *page, const char *label, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif

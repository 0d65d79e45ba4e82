/* What the object page shows besides fields: the value that they make up, and the contents of a byte[]. */
#ifndef CW_PAGES_OBJECTS_CONTENTS_H
#define CW_PAGES_OBJECTS_CONTENTS_H

#include "pages/tables.h"

/* Adds lines with the text of a string, a date, a buffer or the like, or a link to a throwable's trace; or nothing. */
void cw_page_add_value(struct cw_page *page, const struct cw_object *object);
/* If the page supplies the elements of a byte[], a screen gets them as text or hexadecimal instead, unless --raw. */
void cw_page_show_bytes(struct cw_request *request, struct cw_page *page, const struct cw_object *object);

#endif

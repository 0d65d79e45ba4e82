/* The formats of `export` that save one thing, which `subject` names, to a file. */
#ifndef CW_PAGES_EXPORTS_EXPORTS_H
#define CW_PAGES_EXPORTS_EXPORTS_H

#include "pages/command.h"

struct cw_page *cw_export_class(struct cw_request *request, const char *path, const char *subject);
struct cw_page *cw_export_bytes(struct cw_request *request, const char *path, const char *subject);
/* Whether it is an array of primitives, a string or a buffer. */
bool cw_has_bytes_to_export(struct cw_model *model, const struct cw_object *object);

/* Appends the command that saves the contents of what is selected, or else its class. False if there is neither. */
bool cw_export_offer(struct cw_model *model, const struct cw_selection *selection, struct cw_text *command);

#endif

/* The formats of `export` that save one thing, which `subject` names, to a file. */
#ifndef CW_PAGES_EXPORTS_EXPORTS_H
#define CW_PAGES_EXPORTS_EXPORTS_H

#include "pages/command.h"

struct cw_page *cw_export_class(struct cw_request *request, const char *path, const char *subject);

#endif

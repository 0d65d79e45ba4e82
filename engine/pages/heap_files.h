/* What becomes of each command when the dump is a heap file (heapfile/heap_file.h), and not a core. */
#ifndef CW_PAGES_HEAP_FILES_H
#define CW_PAGES_HEAP_FILES_H

#include "pages/command.h"

/* Reads as much of the file as the command needs, and runs it; or says that it needs a core. */
struct cw_page *cw_run_on_heap_file(struct cw_request *request, const struct cw_command *command);

#endif

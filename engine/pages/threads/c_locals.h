/* The variables of C and C++ frames, for the pages that show frames. */
#ifndef CW_PAGES_THREADS_C_LOCALS_H
#define CW_PAGES_THREADS_C_LOCALS_H

#include "native/locals/locals.h"
#include "pages/tables.h"

/* Adds two cells, the value and what it means, and links the row to where it leads. */
void cw_row_c_value(struct cw_row *row, const struct cw_local *local);
/*
 * For the row of the machine frame at `index`: adds a cell such as `name="core", size=12`, which is empty if no
 * argument is known. If DWARF describes the frame, the row then leads to its variables.
 */
void cw_row_c_arguments(struct cw_row *row, struct cw_activations *activations, const struct cw_stack *stack,
			size_t index);

#endif

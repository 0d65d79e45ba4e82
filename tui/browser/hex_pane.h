/* Memory around the selection, coloured by role and labelled. */
#ifndef TUI_BROWSER_HEX_PANE_H
#define TUI_BROWSER_HEX_PANE_H

#include "analyses/whatis/hex_lines.h"
#include "browser/pane.h"

struct hex_pane {
	uint64_t top, cursor;
	uint64_t marked, marked_length; /* the selection's bytes */
	unsigned group, per_line;	/* in bytes */

	struct cw_hex window; /* the bytes on screen */
	uint64_t tasks_seen;  /* how many had ended when it was read: any other may have learnt more about it */
	cw_addresses links;   /* the numbered ones, as last drawn */
};

void hex_pane_init(struct hex_pane *hex);
void hex_pane_deinit(struct hex_pane *hex);
/* Goes round 1, 2, 4 and 8 bytes. */
void hex_pane_next_group(struct hex_pane *hex);
/* The selection is marked even while the cursor does not follow it. */
void hex_pane_mark_selection(struct browser *browser);

#endif

/* What the browser makes of each command's page: the room that it gets, and whether it serves as a preview. */
#ifndef TUI_BROWSER_PAGE_KINDS_H
#define TUI_BROWSER_PAGE_KINDS_H

enum room {
	ROOM_WIDE,   /* an answer in itself: it has the width, and a preview of the selected row */
	ROOM_SHARED, /* about a piece of memory, which the class tree, the map and the hex pane show too */
	ROOM_KINDS,
};

enum preview_kind {
	PREVIEW_NEVER, /* it may take long or write a file, so it is run only when asked for */
	PREVIEW_AT_ONCE,
	PREVIEW_AT_REST, /* it may walk the heap, which is not worth starting while the cursor is passing by */
};

/* Each takes a whole command line, or NULL. */
enum room room_for(const char *command);
enum preview_kind preview_kind_of(const char *command);

#endif

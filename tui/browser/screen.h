/* The whole screen: the panes, and all that stands around them. */
#ifndef TUI_BROWSER_SCREEN_H
#define TUI_BROWSER_SCREEN_H

struct browser;

/* Draws on the browser's canvas, and starts the work that drawing found to be lacking. */
void screen_draw(struct browser *browser, int width, int height);

#endif

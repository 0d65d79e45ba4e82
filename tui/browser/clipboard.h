/* Copying. The text is left, escaped, in the browser's `clipboard`. */
#ifndef TUI_BROWSER_CLIPBOARD_H
#define TUI_BROWSER_CLIPBOARD_H

struct browser;

/* The selected string whole; or else the row's value, the row, or the address. */
void clipboard_copy_value(struct browser *browser);
void clipboard_copy_command(struct browser *browser);

#endif

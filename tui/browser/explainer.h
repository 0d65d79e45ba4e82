/* Says what an address is while drawing, which may not wait: what that needs is loaded by tasks. */
#ifndef TUI_BROWSER_EXPLAINER_H
#define TUI_BROWSER_EXPLAINER_H

#include "base/text.h"

struct browser;

/* Starts on the indexes that most addresses need. */
void explainer_prepare(struct browser *browser);
/* Appends a few words, from what is loaded by now. */
void explainer_describe(struct browser *browser, uint64_t addr, struct cw_text *text);
/* Starts loading what the last drawing lacked. */
void explainer_catch_up(struct browser *browser);

#endif

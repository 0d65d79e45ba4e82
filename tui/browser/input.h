/* Hands each key and click to the part of the browser that it is meant for. */
#ifndef TUI_BROWSER_INPUT_H
#define TUI_BROWSER_INPUT_H

#include "browser/keys.h"

void input_press(struct browser *browser, struct press press);

#endif

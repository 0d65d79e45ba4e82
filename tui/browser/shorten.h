/* Ways to fit a name into `room` columns that lose less than cutting off its end. One that fits is left alone. */
#ifndef TUI_BROWSER_SHORTEN_H
#define TUI_BROWSER_SHORTEN_H

#include "base/text.h"

/* java.util.concurrent.Foo becomes j.u.c.Foo, and then Foo. */
void shorten_packages(struct cw_text *text, int room);
/* The address in a hidden class's name says least of all. */
void shorten_hidden_name(struct cw_text *text, int room);
/* Of "Name.java:155", the end says most. */
void shorten_place(struct cw_text *text, int room, const char *ellipsis);

#endif

/*
 * Supplied rows that come in sections of any length, such as the stack of each of a million threads. A section is made
 * when one of its rows is read, so only two are ever in memory.
 */
#ifndef CW_PAGES_SECTIONS_H
#define CW_PAGES_SECTIONS_H

#include "pages/command.h"

struct cw_sections {
	size_t count;
	/* Adds the rows of one to an empty page: at least one for the screen, and the same each time. On any thread. */
	void (*make)(const void *data, size_t index, struct cw_page *section);
	const void *data; /* lives as long as the page */
};

/*
 * Becomes the page's supply. The browser must know how many rows there are, so for it each section is made once now,
 * which advances the request's job. Any other reader gets its first row at once.
 */
void cw_page_add_sections(struct cw_request *request, struct cw_page *page, struct cw_sections sections);

#endif

/* A command line as words. cw_quoted() in pages/page.h is the way back. */
#ifndef CW_PAGES_WORDS_H
#define CW_PAGES_WORDS_H

#include "base/alloc.h"
#include "base/fault.h"

struct cw_word {
	const char *text;
	bool is_quoted;	    /* and so never an option */
	const char *source; /* where it starts in the line */
};

struct cw_words {
	CW_VECTOR(struct cw_word) list;
};

/*
 * Splits at white space. A word that starts with ' or " runs to the next one; between double quotes, \\, \" and \xHH
 * are undone. The statement of `query` is one word: in quotes, or else the rest of the line as it stands. The words'
 * text is in the arena. `words` starts as `{0}`, and is released even on failure.
 */
bool cw_words_split(const char *line, struct cw_arena *arena, struct cw_words *words, struct cw_error *error);
void cw_words_deinit(struct cw_words *words);

#endif

/* The commands of jdmpview, DDR and clhsdb, as other names for corewalk's pages. */
#ifndef CW_PAGES_ALIASES_H
#define CW_PAGES_ALIASES_H

#include "pages/command.h"
#include "pages/words.h"

struct cw_alias {
	const char *names;   /* joined by '|'; each is one or more words */
	const char *command; /* in which `$1` and `$2` stand for arguments; NULL if it is not supported */
	const char *if_bare; /* the command instead, where there is no argument; or NULL */
	const char *nearest; /* for one that is not supported, what to try */
};
/* NULL past the last. */
const struct cw_alias *cw_alias_at(size_t index);

/* The alias that the words start with, and how many of them it takes up; NULL if there is none. */
const struct cw_alias *cw_alias_named(const struct cw_words *words, size_t *used);

/*
 * False if the words are no peer's command. Otherwise `page` is the answer, or NULL with the request's error set.
 * Either way, corewalk's own options are taken out of the words.
 */
bool cw_alias_run(struct cw_request *request, struct cw_words *words, struct cw_page **page);
/* What cw_alias_run would return, with nothing run. */
bool cw_alias_is_meant(struct cw_words *words, struct cw_arena *arena);

#endif

/* Which item of which collection an object is. */
#ifndef CW_ANALYSES_HOLDERS_SUBSCRIPTS_H
#define CW_ANALYSES_HOLDERS_SUBSCRIPTS_H

#include "analyses/holders/holders.h"

/*
 * The nearest known collection at or before an object on its path that has the same holder, with all the wrappers round
 * it; or 0.
 */
uint64_t cw_collection_around(struct cw_namer *namer, uint64_t addr);

/*
 * Appends its holder's words with keys and indexes filled in, as in `Shop.carts["guest"].items`. It takes a pass over
 * each collection on the way, so it is for a few objects only.
 */
void cw_holder_spell(struct cw_namer *namer, uint64_t addr, struct cw_text *text);

/* Appends a key's preview, cut short. False, with nothing appended, if that would be only the name of its class. */
bool cw_key_words(struct cw_model *model, uint64_t key, struct cw_text *text);

#endif

/* The blob gives each member's type as C text, such as "const J9UTF8*" or "J9SRP(J9UTF8)". */
#ifndef CW_OPENJ9_SPELLINGS_H
#define CW_OPENJ9_SPELLINGS_H

#include "types/types.h"

/* The blob's reader takes any longer name for damage. */
enum { CW_J9_LONGEST_NAME = 1000 };

/*
 * Never NULL: what is not known becomes a type with only a name. `spelling` is overwritten. `room` is the distance to
 * the next member, since the blob gives arrays no length.
 */
const struct cw_type *cw_j9_type_spelled(struct cw_types *types, char *spelling, uint64_t room);

#endif

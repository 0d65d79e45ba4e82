/* Which classes extend or implement which. */
#ifndef CW_MODEL_SUBTYPES_H
#define CW_MODEL_SUBTYPES_H

#include "model/classes.h"

/* Why a set of subtypes may lack some. Starts as `{0}`; release `damage`. */
struct cw_subtype_doubts {
	const char *unrecorded; /* static words, if the base may be an interface and the dump records none */
	struct cw_damage_log damage;
};

/*
 * `is_chosen` has an entry for each class, by index. To those that are set, it adds all that extend or implement them,
 * dormant ones too.
 */
void cw_choose_subtypes(struct cw_model *model, bool *is_chosen, struct cw_subtype_doubts *doubts);

#endif

/* The system properties, as the program itself sees them. */
#ifndef CW_MODEL_PROPERTIES_H
#define CW_MODEL_PROPERTIES_H

#include "model/facts.h"

/* Appends what java.lang.System holds, and sorts the list by key. */
void cw_add_system_properties(struct cw_model *model, struct cw_facts *facts);

#endif

/* A class's fields in the order of its source, which its layout has lost. */
#ifndef CW_MODEL_DECLARED_H
#define CW_MODEL_DECLARED_H

#include "model/classes.h"

/* The instance fields that the class itself declares, as they are in its layout, and then NULL. */
const struct cw_java_field *const *cw_class_declared_fields(struct cw_model *model, const struct cw_class *class);

#endif

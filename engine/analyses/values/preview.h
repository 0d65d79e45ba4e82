/* Java objects and values in a few words. Each function appends raw text; what cannot be read says why. */
#ifndef CW_ANALYSES_VALUES_PREVIEW_H
#define CW_ANALYSES_VALUES_PREVIEW_H

#include "model/objects.h"

enum cw_preview { CW_PREVIEW_NULL, CW_PREVIEW_STRING, CW_PREVIEW_NUMBER, CW_PREVIEW_OBJECT, CW_PREVIEW_UNREADABLE };

/* "text" in quotes, 42, 2026-03-01, Color.RED, "ArrayList, 20 items", "int[4] {0, 0, 0, 0}", "class Zoo", or the
 * class's name. */
enum cw_preview cw_object_preview(struct cw_model *model, uint64_t addr, struct cw_text *text, struct cw_fault *why);
enum cw_preview cw_preview_of(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
			      struct cw_fault *why);
/* The same, followed by a collection's first items or a plain object's most telling fields. */
enum cw_preview cw_object_glance(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
				 struct cw_fault *why);

/* Its toString(), cut to about `most` bytes with "...". False, with nothing appended, if that is unknown. */
bool cw_preview_spelled(struct cw_model *model, const struct cw_object *object, uint64_t most, struct cw_text *text,
			struct cw_fault *fault);

/* A value as model/objects.h reads it, for scripts: true, -3, 2.5, a char's number, or a reference's address. */
void cw_java_value_text(char descriptor, uint64_t value, struct cw_text *text);

/* The same for people: a char is shown in quotes. */
void cw_java_value_words(char descriptor, uint64_t value, struct cw_text *text);

#endif

/* The command that saves what is selected, for the user to amend. */
#include <ctype.h>

#include "model/traits.h"
#include "pages/exports/exports.h"
#include "pages/links.h"

/* The name comes from the dump, so nothing in it may lead to another folder or mean something to the parser. */
static void offer_class(const struct cw_class *class, struct cw_text *command)
{
	enum { LONGEST_NAME = 100 };
	const char *name = cw_short_class_name(class->name);

	cw_text_add(command, "export class ");
	for (size_t i = 0; name[i] && name[i] != '/' && i < LONGEST_NAME; i++)
		cw_text_add_repeated(command, isalnum((unsigned char)name[i]) || name[i] == '$' ? name[i] : '_', 1);
	cw_text_printf(command, ".class --of 0x%" PRIx64, class->addr);
}

bool cw_export_offer(struct cw_model *model, const struct cw_selection *selection, struct cw_text *command)
{
	if (!cw_model_has_java(model) || !cw_model_is_ready(model, CW_READY_INDEXED))
		return false;

	struct cw_object object = {0};
	const struct cw_class *class = cw_class_at(cw_classes(model), selection->class);
	bool has_object = cw_object_at(model, selection->target, &object, CW_IGNORE_FAULT) ||
			  cw_object_at(model, selection->object, &object, CW_IGNORE_FAULT);
	bool is_class_selected = class && selection->addr == selection->class;

	if (has_object && !is_class_selected) {
		if (cw_has_bytes_to_export(model, &object)) {
			cw_text_printf(command, "export bytes %" PRIx64 ".bin --of 0x%" PRIx64, object.addr,
				       object.addr);
			return true;
		}
		const struct cw_class *mirrored = cw_class_mirrored_by(model, object.addr);
		class = mirrored ? mirrored : object.class;
	}

	if (!class || class->flags & (CW_CLASS_ARRAY | CW_CLASS_PRIMITIVE))
		return false;
	offer_class(class, command);
	return true;
}

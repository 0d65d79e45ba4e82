/* The fields of a class, with those it inherits. */
#include <string.h>

#include "model/source.h"

static int by_offset(const void *a, const void *b)
{
	return CW_ORDER(((const struct cw_java_field *)a)->offset, ((const struct cw_java_field *)b)->offset);
}

static const struct cw_layout *build_layout(struct cw_model *model, struct cw_arena *arena,
					    const struct cw_class *class, const struct cw_layout *inherited)
{
	struct cw_layout_builder builder = {.arena = arena};
	model->source->classes.fields(model, class, &builder);
	for (size_t i = 0; inherited && i < inherited->field_count; i++)
		if (!(builder.drop_inherited_header && inherited->fields[i].flags & CW_FIELD_HEADER))
			CW_PUSH(&builder.fields, inherited->fields[i]);
	if (inherited)
		cw_fail_like(&builder.fault, &inherited->fault);

	size_t kept = 0;
	CW_EACH (field, &builder.fields) {
		if (strcmp(field->name, "referent") == 0 &&
		    strcmp(field->declared_in->name, "java.lang.ref.Reference") == 0)
			field->flags |= CW_FIELD_REFERENT;
		if (class->instance_size &&
		    (field->offset > class->instance_size || field->size > class->instance_size - field->offset))
			cw_fail(&builder.fault, CW_FAULT_CORRUPT, class->addr, "a field lies outside the object");
		else
			builder.fields.items[kept++] = *field;
	}
	cw_sort(builder.fields.items, kept, sizeof *builder.fields.items, by_offset);
	struct cw_layout layout = {
		cw_arena_clone(arena, builder.fields.items, kept, sizeof *builder.fields.items),
		kept,
		cw_arena_clone(arena, builder.statics.items, builder.statics.count, sizeof *builder.statics.items),
		builder.statics.count,
		builder.fault,
	};
	CW_VECTOR_DEINIT(&builder.fields);
	CW_VECTOR_DEINIT(&builder.statics);
	return cw_arena_clone(arena, &layout, 1, sizeof layout);
}

const struct cw_layout *cw_class_layout(struct cw_model *model, const struct cw_class *class)
{
	if (class->layout)
		return class->layout;
	const struct cw_layout *inherited = class->super ? cw_class_layout(model, class->super) : NULL;
	struct cw_classes *classes = (struct cw_classes *)cw_classes(model);
	pthread_mutex_lock(&classes->layout_lock);
	if (!class->layout)
		classes->list[class->index]->layout = build_layout(model, &classes->arena, class, inherited);
	pthread_mutex_unlock(&classes->layout_lock);
	return class->layout;
}

static bool is_nearer(const struct cw_java_field *field, const struct cw_java_field *rival)
{
	const struct cw_class *class = field->declared_in;
	while (rival && class && class != rival->declared_in)
		class = class->super;
	return class;
}

/* `names` ends at NUL or at the arrow of a path. */
static const struct cw_java_field *find_field(const struct cw_java_field *fields, size_t count, const char *names)
{
	for (;; names++) {
		size_t length = strcspn(names, "|-");
		const struct cw_java_field *found = NULL;
		for (const struct cw_java_field *field = fields; field < fields + count; field++)
			if (field->name[0] == names[0] && strncmp(field->name, names, length) == 0 &&
			    !field->name[length] && is_nearer(field, found))
				found = field;
		names += length;
		if (found || *names != '|')
			return found;
	}
}

const struct cw_java_field *cw_class_field(struct cw_model *model, const struct cw_class *class, const char *name)
{
	const struct cw_layout *layout = class ? cw_class_layout(model, class) : NULL;
	return layout ? find_field(layout->fields, layout->field_count, name) : NULL;
}

const struct cw_java_field *cw_class_static(struct cw_model *model, const struct cw_class *class, const char *name)
{
	const struct cw_java_field *found = NULL;
	for (; class && !found; class = class->super) {
		const struct cw_layout *layout = cw_class_layout(model, class);
		found = find_field(layout->statics, layout->static_count, name);
	}
	return found;
}

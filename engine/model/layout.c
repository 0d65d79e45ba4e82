/* The fields of a class, with those it inherits. */
#include <string.h>

#include "model/source.h"

static int by_offset(const void *a, const void *b)
{
	return CW_ORDER(((const struct cw_java_field *)a)->offset, ((const struct cw_java_field *)b)->offset);
}

static void inherit(struct cw_layout_builder *builder, const struct cw_layout *inherited)
{
	for (size_t i = 0; i < inherited->field_count; i++) {
		bool is_dropped = builder->drop_inherited_header && inherited->fields[i].flags & CW_FIELD_HEADER;
		if (!is_dropped)
			CW_PUSH(&builder->fields, inherited->fields[i]);
	}
	cw_fail_like(&builder->fault, &inherited->fault);
}

static bool is_referent(const struct cw_java_field *field)
{
	return strcmp(field->name, "referent") == 0 && strcmp(field->declared_in->name, "java.lang.ref.Reference") == 0;
}

/* Whatever reads a field may then trust that it lies inside the object. */
static void drop_stray_fields(struct cw_layout_builder *builder, const struct cw_class *class)
{
	uint64_t size = class->instance_size;
	size_t kept = 0;
	CW_EACH (field, &builder->fields) {
		bool is_inside = !size || (field->offset <= size && field->size <= size - field->offset);
		if (is_inside)
			builder->fields.items[kept++] = *field;
		else
			cw_fail(&builder->fault, CW_FAULT_CORRUPT, class->addr, "a field lies outside the object");
	}
	builder->fields.count = kept;
}

static const struct cw_layout *build_layout(struct cw_model *model, struct cw_arena *arena,
					    const struct cw_class *class, const struct cw_layout *inherited)
{
	struct cw_layout_builder builder = {.arena = arena};
	model->source->classes.fields(model, class, &builder);
	CW_EACH (field, &builder.fields)
		if (is_referent(field))
			field->flags |= CW_FIELD_REFERENT;

	if (inherited)
		inherit(&builder, inherited);
	if (cw_model_is_memory(model))
		drop_stray_fields(&builder, class);
	cw_sort(builder.fields.items, builder.fields.count, sizeof *builder.fields.items, by_offset);

	struct cw_layout layout = {
		.fields = cw_arena_clone(arena, builder.fields.items, builder.fields.count, sizeof *layout.fields),
		.field_count = builder.fields.count,
		.statics = cw_arena_clone(arena, builder.statics.items, builder.statics.count, sizeof *layout.statics),
		.static_count = builder.statics.count,
		.fault = builder.fault,
	};
	CW_VECTOR_DEINIT(&builder.fields);
	CW_VECTOR_DEINIT(&builder.statics);
	return cw_arena_clone(arena, &layout, 1, sizeof layout);
}

const struct cw_layout *cw_class_layout(struct cw_model *model, const struct cw_class *class)
{
	if (class->layout)
		return class->layout;

	/* The superclass comes first, since the lock is not recursive. */
	const struct cw_layout *inherited = class->super ? cw_class_layout(model, class->super) : NULL;
	struct cw_classes *classes = (struct cw_classes *)cw_classes(model);

	pthread_mutex_lock(&classes->layout_lock);
	if (!class->layout)
		classes->list[class->index]->layout = build_layout(model, &classes->arena, class, inherited);
	pthread_mutex_unlock(&classes->layout_lock);
	return class->layout;
}

/* Whether `field` hides `rival`, by being declared in a subclass of its class. Anything beats no rival. */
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
		for (const struct cw_java_field *field = fields; field < fields + count; field++) {
			bool has_name = field->name[0] == names[0] && strncmp(field->name, names, length) == 0 &&
					!field->name[length];
			if (has_name && is_nearer(field, found))
				found = field;
		}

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

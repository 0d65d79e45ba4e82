#include "model/declared.h"

#include <string.h>

#include "model/source.h"

struct orders {
	size_t count;
	_Atomic(const struct cw_java_field **) by_class[];
};

static void *create_orders(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	size_t count = cw_classes(owner)->count;
	struct orders *orders = cw_alloc(1, sizeof *orders + count * sizeof *orders->by_class);
	orders->count = count;
	return orders;
}

static void destroy_orders(void *result)
{
	struct orders *orders = result;
	for (size_t i = 0; i < orders->count; i++)
		free(orders->by_class[i]);
	free(orders);
}

static const struct cw_java_field *in_layout(const struct cw_layout *layout, const struct cw_java_field *field)
{
	for (const struct cw_java_field *laid = layout->fields; laid < layout->fields + layout->field_count; laid++)
		if (laid->declared_in == field->declared_in && strcmp(laid->name, field->name) == 0)
			return laid;
	return NULL;
}

static int by_offset(const void *a, const void *b)
{
	return CW_ORDER(((const struct cw_java_field *)a)->offset, ((const struct cw_java_field *)b)->offset);
}

/* A VM lists them as they are declared. In a heap file, that order is what their offsets give. */
static const struct cw_java_field **list_declared(struct cw_model *model, const struct cw_class *class)
{
	struct cw_arena arena = {0};
	struct cw_layout_builder builder = {.arena = &arena};
	model->source->classes.fields(model, class, &builder);
	if (!cw_model_is_memory(model))
		cw_sort(builder.fields.items, builder.fields.count, sizeof *builder.fields.items, by_offset);

	const struct cw_java_field **list = cw_alloc(builder.fields.count + 1, sizeof(const struct cw_java_field *));
	size_t count = 0;
	CW_EACH (field, &builder.fields) {
		list[count] = field->flags & CW_FIELD_HIDDEN ? NULL : in_layout(cw_class_layout(model, class), field);
		count += list[count] != NULL;
	}

	CW_VECTOR_DEINIT(&builder.fields);
	CW_VECTOR_DEINIT(&builder.statics);
	cw_arena_deinit(&arena);
	return list;
}

const struct cw_java_field *const *cw_class_declared_fields(struct cw_model *model, const struct cw_class *class)
{
	static const struct cw_recipe recipe = {create_orders, destroy_orders};
	struct orders *orders = cw_store_get(model->store, &recipe, NULL, NULL);
	const struct cw_java_field **known = orders->by_class[class->index];
	if (known)
		return known;

	const struct cw_java_field **list = list_declared(model, class);
	if (atomic_compare_exchange_strong(&orders->by_class[class->index], &known, list))
		return list;
	free(list);
	return known;
}

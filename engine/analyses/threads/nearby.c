#include "analyses/threads/nearby.h"

#include <string.h>

void cw_nearby_deinit(struct cw_nearby *nearby)
{
	CW_VECTOR_DEINIT(&nearby->met);
	cw_table_deinit(&nearby->places);
}

static bool has_room(const struct cw_nearby *nearby)
{
	return nearby->met.count < nearby->most_objects;
}

static void meet(struct cw_nearby *nearby, struct cw_neighbour neighbour)
{
	if (!neighbour.object || !has_room(nearby) || cw_table_get(&nearby->places, neighbour.object))
		return;

	neighbour.class = cw_object_class(nearby->model, neighbour.object);
	if (!neighbour.class)
		return;
	CW_PUSH(&nearby->met, neighbour);
	cw_table_put(&nearby->places, neighbour.object, (void *)nearby->met.count);
}

void cw_nearby_start(struct cw_nearby *nearby, uint64_t object, const struct cw_java_field *field)
{
	meet(nearby, (struct cw_neighbour){.object = object, .field = field});
}

bool cw_nearby_next(struct cw_nearby *nearby, struct cw_neighbour *next)
{
	if (nearby->given == nearby->met.count)
		return false;
	*next = nearby->met.items[nearby->given++];
	return true;
}

static bool leads_everywhere(const struct cw_class *class)
{
	return class->referent != CW_STRONG || strcmp(class->name, "java.lang.Class") == 0 ||
	       cw_class_extends(class, "java.lang.Thread") || cw_class_extends(class, "java.lang.ClassLoader");
}

static void open_array(struct cw_nearby *nearby, uint64_t array, struct cw_neighbour next)
{
	uint64_t elements[64];
	struct cw_object object;
	if (!cw_object_at(nearby->model, array, &object, CW_IGNORE_FAULT))
		return;

	for (size_t count = CW_COUNT(elements); count == CW_COUNT(elements) && next.index < nearby->most_elements;) {
		count = cw_read_elements(nearby->model, &(struct cw_read_hint){0}, &object, next.index,
					 CW_MIN(nearby->most_elements - next.index, CW_COUNT(elements)), elements,
					 CW_IGNORE_FAULT);
		for (size_t i = 0; i < count; i++, next.index++) {
			next.object = elements[i];
			meet(nearby, next);
		}
	}
}

/* Such as that from a condition back to its lock, which would make the one seem a part of the other. */
static bool leads_back(const struct cw_java_field *field)
{
	return strcmp(field->name, "this$0") == 0 && field->declared_in->loader->role == CW_LOADER_BOOTSTRAP;
}

static void open_instance(struct cw_nearby *nearby, struct cw_neighbour instance, struct cw_neighbour next)
{
	const struct cw_layout *layout = cw_class_layout(nearby->model, instance.class);

	for (size_t i = 0; i < layout->field_count; i++) {
		next.field = &layout->fields[i];
		if (next.field->flags || !cw_is_reference(next.field->signature[0]) || leads_back(next.field))
			continue;
		next.object = cw_field_value(nearby->model, instance.object, next.field, CW_IGNORE_FAULT);
		meet(nearby, next);
	}
}

void cw_nearby_open(struct cw_nearby *nearby, unsigned distance)
{
	struct cw_neighbour last = nearby->met.items[nearby->given - 1];
	struct cw_neighbour next = {.from = nearby->given, .distance = distance};
	if (!has_room(nearby))
		return;

	if (last.class->element == 'L')
		open_array(nearby, last.object, next);
	else if (!last.class->element && !leads_everywhere(last.class))
		open_instance(nearby, last, next);
}

const struct cw_neighbour *cw_nearby_find(const struct cw_nearby *nearby, uint64_t object)
{
	size_t place = (uintptr_t)cw_table_get(&nearby->places, object);
	return place ? &nearby->met.items[place - 1] : NULL;
}

#include "analyses/threads/labels.h"

#include <inttypes.h>

#include "analyses/threads/nearby.h"
#include "analyses/threads/places.h"
#include "base/scope.h"

/* The distance is how far a path has come since the program's last field. */
enum { MOST_NEAR_STATICS = 10000, MOST_NEAR_FRAMES = 500, MOST_ELEMENTS = 64, MOST_OF_A_CLASS = 64, FARTHEST = 4 };

/* What one search knows of a class. */
struct acquaintance {
	bool is_met, is_programs;
	uint8_t opened;
};

/* The compiler's own, such as this$0 and a lambda's arg$1, have a dollar sign. */
static bool is_written_by(const struct cw_java_field *field, enum cw_author author)
{
	return field && !strchr(field->name, '$') && cw_class_author(field->declared_in) == author;
}

/* The first screen waits for this, so only the nearest instances of each class are opened: the rest are mere data. */
static void spread(struct cw_nearby *nearby)
{
	CW_SCOPED_MEMORY struct acquaintance *by_class = cw_alloc(cw_classes(nearby->model)->count, sizeof *by_class);

	for (struct cw_neighbour next; cw_nearby_next(nearby, &next);) {
		struct acquaintance *known = &by_class[next.class->index];
		if (!known->is_met)
			known->is_programs = !next.class->element && cw_class_author(next.class) == CW_BY_OTHER;
		known->is_met = true;

		bool is_near = known->is_programs || next.distance < FARTHEST;
		if (is_near && known->opened < MOST_OF_A_CLASS) {
			known->opened++;
			cw_nearby_open(nearby, known->is_programs ? 0 : next.distance + 1);
		}
	}
}

static void start_from_statics(struct cw_nearby *nearby, const struct cw_class *class)
{
	const struct cw_layout *layout = cw_class_layout(nearby->model, class);

	for (size_t i = 0; i < layout->static_count; i++) {
		const struct cw_java_field *field = &layout->statics[i];
		if (!field->flags && cw_is_reference(field->signature[0]))
			cw_nearby_start(nearby, cw_field_value(nearby->model, 0, field, CW_IGNORE_FAULT), field);
	}
}

static void *search_near_statics(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	const struct cw_classes *classes = cw_classes(owner);
	struct cw_nearby *nearby = cw_alloc(1, sizeof *nearby);
	*nearby = (struct cw_nearby){.model = owner, .most_objects = MOST_NEAR_STATICS, .most_elements = MOST_ELEMENTS};

	for (size_t i = 0; i < classes->count && nearby->met.count < nearby->most_objects; i++)
		if (!classes->list[i]->element && cw_class_author(classes->list[i]) == CW_BY_OTHER)
			start_from_statics(nearby, classes->list[i]);
	spread(nearby);
	return nearby;
}

static void destroy_search(void *result)
{
	cw_nearby_deinit(result);
	free(result);
}

/* By the last of that author's fields on the path to the object. */
static struct cw_lock_label label_by(const struct cw_nearby *nearby, uint64_t object, enum cw_author author,
				     struct cw_arena *arena)
{
	const struct cw_neighbour *step = cw_nearby_find(nearby, object), *element = NULL;
	unsigned steps_inside = 0;
	for (; step && !is_written_by(step->field, author);
	     step = step->from ? &nearby->met.items[step->from - 1] : NULL) {
		/* To its user, a lock of java.util.concurrent and its `sync` are one thing. */
		steps_inside += !step->field || strcmp(step->field->name, "sync") != 0;
		element = step->field ? NULL : step;
	}
	if (!step)
		return (struct cw_lock_label){0};

	const char *name =
		cw_arena_format(arena, "%s.%s", cw_short_class_name(step->field->declared_in->name), step->field->name);
	if (element) {
		name = cw_arena_format(arena, "%s[%" PRIu64 "]", name, element->index);
		steps_inside--;
	}
	return (struct cw_lock_label){steps_inside ? CW_LABEL_INSIDE : CW_LABEL_FIELD, name, author == CW_BY_OTHER};
}

static void start_from_frames(struct cw_nearby *nearby, const struct cw_stack *stack, enum cw_author author)
{
	CW_EACH (frame, &stack->frames) {
		if (!cw_frame_is_java(frame) || cw_class_author(frame->method.class) != author)
			continue;
		for (size_t i = 0; i < frame->slot_count; i++)
			cw_nearby_start(nearby, cw_slot_object(&stack->slots.items[frame->first_slot + i]), NULL);
		if (cw_frame_is_written(frame) && nearby->met.count < nearby->most_objects / 2)
			start_from_statics(nearby, frame->method.class);
	}
}

static struct cw_lock_label label_near_frames(struct cw_model *model, const struct cw_stack *stack, uint64_t object,
					      enum cw_author author, struct cw_arena *arena)
{
	CW_SCOPED(cw_nearby_deinit)
	struct cw_nearby nearby = {.model = model, .most_objects = MOST_NEAR_FRAMES, .most_elements = MOST_ELEMENTS};

	/* A frame's own copy of the object must not hide the field that it came from. */
	start_from_frames(&nearby, stack, author);
	const struct cw_neighbour *copy = cw_nearby_find(&nearby, object);
	if (copy && !copy->field)
		cw_table_put(&nearby.places, object, NULL);

	spread(&nearby);
	return label_by(&nearby, object, author, arena);
}

/* Only a variable that the class file names has a signature. */
static struct cw_lock_label label_of_local(struct cw_model *model, const struct cw_stack *stack, uint64_t object,
					   struct cw_arena *arena)
{
	CW_EACH (frame, &stack->frames) {
		if (!cw_frame_is_written(frame) || cw_class_author(frame->method.class) != CW_BY_OTHER)
			continue;

		for (size_t i = 0; i < frame->slot_count; i++) {
			const struct cw_frame_slot *slot = &stack->slots.items[frame->first_slot + i];
			uint64_t held = slot->signature && strcmp(slot->name, "this") != 0 ? cw_slot_object(slot) : 0;
			if (held && (held == object || cw_object_get(model, held, "sync", CW_IGNORE_FAULT) == object))
				return (struct cw_lock_label){CW_LABEL_LOCAL, cw_arena_copy(arena, slot->name), true};
		}
	}
	return (struct cw_lock_label){0};
}

struct cw_lock_label cw_label_lock(struct cw_model *model, uint64_t object, const struct cw_thread *user,
				   struct cw_arena *arena)
{
	static const struct cw_recipe near_statics = {search_near_statics, destroy_search};
	if (!object)
		return (struct cw_lock_label){0};

	const struct cw_nearby *statics = cw_store_get(cw_model_store(model), &near_statics, NULL, NULL);
	struct cw_lock_label by_static = label_by(statics, object, CW_BY_OTHER, arena);
	if (by_static.kind == CW_LABEL_FIELD || !user)
		return by_static;

	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(model, user, true, &stack);

	struct cw_lock_label label = label_near_frames(model, &stack, object, CW_BY_OTHER, arena);
	if (label.kind < by_static.kind)
		label = by_static;
	if (!label.kind)
		label = label_of_local(model, &stack, object, arena);
	return label.kind ? label : label_near_frames(model, &stack, object, CW_BY_LIBRARY, arena);
}

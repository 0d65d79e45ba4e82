#include "analyses/whatis/owners.h"

#include <inttypes.h>

#include "analyses/values/preview.h"
#include "analyses/whatis/blocks.h"
#include "analyses/whatis/loading.h"
#include "base/scope.h"
#include "vm/objects.h"
#include "vm/roots.h"
#include "vm/slot_list.h"

static void add_java_slot(struct cw_runtime *runtime, struct cw_slots *slots, uint64_t addr, unsigned size,
			  char descriptor, const char *name)
{
	bool is_reference = cw_is_reference(descriptor);
	enum cw_slot_role role = is_reference ? CW_SLOT_ROLE_REFERENCE : CW_SLOT_ROLE_PRIMITIVE;
	struct cw_slot *slot = cw_slots_add(slots, addr, size, role, name);
	uint64_t value = cw_java_value_at(runtime, addr, descriptor, size, &slot->fault);

	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_java_value_words(descriptor, value, &text);
	slot->value = cw_slots_text(slots, "%s", text.bytes);
	slot->target = is_reference ? value : 0;
}

void cw_describe_header(struct cw_runtime *runtime, const struct cw_object *object, const struct cw_java_field *field,
			struct cw_text *text, struct cw_fault *fault)
{
	uint64_t raw = cw_read_uint(runtime->dump, object->addr + field->offset, field->size, fault);
	runtime->ops->heap->describe_header(cw_heap(runtime), object, field, raw, text);
}

static void add_header_slot(struct cw_runtime *runtime, struct cw_slots *slots, const struct cw_object *object,
			    const struct cw_java_field *field)
{
	struct cw_slot *slot =
		cw_slots_add(slots, object->addr + field->offset, field->size, CW_SLOT_ROLE_HEADER, field->name);
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_describe_header(runtime, object, field, &text, &slot->fault);

	slot->value = cw_slots_text(slots, "%s", cw_text_string(&text));
	slot->target = field->flags & CW_FIELD_CLASS ? object->class->addr : 0;
}

static void add_fields(struct cw_runtime *runtime, struct cw_slots *slots, const struct cw_object *object)
{
	const struct cw_layout *layout = cw_class_layout(runtime->model, object->class);
	for (size_t i = 0; i < layout->field_count; i++) {
		const struct cw_java_field *field = &layout->fields[i];
		if (field->flags & CW_FIELD_HEADER)
			add_header_slot(runtime, slots, object, field);
		else
			add_java_slot(runtime, slots, object->addr + field->offset, field->size, field->signature[0],
				      field->name);
	}
}

/* HotSpot keeps a class's statics inside its java.lang.Class object. */
static void add_statics(struct cw_runtime *runtime, struct cw_slots *slots, const struct cw_object *object)
{
	const struct cw_class *mirrored = cw_class_mirrored_by(runtime->model, object->addr);
	if (!mirrored)
		return;

	const struct cw_layout *layout = cw_class_layout(runtime->model, mirrored);
	for (size_t i = 0; i < layout->static_count; i++) {
		const struct cw_java_field *field = &layout->statics[i];
		bool is_inside = field->offset - object->addr < object->span;
		if (is_inside)
			add_java_slot(runtime, slots, field->offset, field->size, field->signature[0],
				      cw_slots_text(slots, "static %s", field->name));
	}
}

/* Only those that overlap [low, high), since there may be billions. */
static void add_elements(struct cw_runtime *runtime, struct cw_slots *slots, const struct cw_object *object,
			 uint64_t low, uint64_t high)
{
	struct cw_fault fault = {0};
	struct cw_array array;
	if (!cw_array_of(runtime, object, &array, &fault))
		return;
	cw_slots_number(slots, array.length_at, sizeof(uint32_t), "length")->role = CW_SLOT_ROLE_HEADER;

	unsigned size = array.element_size, pointer_size = runtime->encoding.reference_size;
	for (uint64_t first = 0, leaf = 0; first < array.length && !cw_failed(&fault); leaf++) {
		uint64_t leaf_pointer = array.leaves + leaf * pointer_size;
		if (!array.data && leaf_pointer - low < high - low)
			add_java_slot(runtime, slots, leaf_pointer, pointer_size, 'L',
				      cw_slots_text(slots, "leaf %" PRIu64, leaf));

		uint64_t run = 0;
		uint64_t start = cw_array_element_address(runtime, &array, first, &run, &fault);
		uint64_t skipped = low > start ? (low - start) / size : 0;
		for (uint64_t i = skipped; i < run && start + i * size < high; i++)
			add_java_slot(runtime, slots, start + i * size, size, object->class->element,
				      cw_slots_text(slots, "[%" PRIu64 "]", first + i));
		first += CW_MAX(run, 1);
	}
}

struct carried_frames {
	struct cw_slots *slots;
	unsigned reference_size;
};

static void add_carried_reference(void *context, uint64_t target, uint64_t addr, enum cw_via via)
{
	struct carried_frames *frames = context;
	struct cw_slots *slots = frames->slots;
	if (addr >= slots->tiled_low && addr < slots->tiled_high)
		cw_slots_add(slots, addr, frames->reference_size, CW_SLOT_ROLE_REFERENCE, cw_via_name(via))->target =
			target;
}

/* A continuation's frames may follow its fields. */
static void add_carried_frames(struct cw_runtime *runtime, struct cw_slots *slots, const struct cw_object *object)
{
	const struct cw_root_ops *roots = runtime->ops->roots;
	bool has_room = object->span > object->class->instance_size + sizeof(uint64_t);
	if (!has_room || !roots->carries_frames(runtime, object->class))
		return;

	struct carried_frames frames = {slots, runtime->encoding.reference_size};
	slots->gap_name = "frames";
	roots->frame_edges(runtime, object, &(struct cw_edge_visitor){add_carried_reference, &frames}, NULL);
}

static void add_object(struct cw_runtime *runtime, struct cw_slots *slots, uint64_t addr, uint64_t low, uint64_t high)
{
	struct cw_object object;
	if (!cw_object_at(runtime->model, addr, &object, CW_IGNORE_FAULT))
		return;
	slots->tiled_low = CW_MAX(object.addr, low);
	slots->tiled_high = CW_MIN(object.addr + object.span, high);

	add_fields(runtime, slots, &object);
	add_statics(runtime, slots, &object);
	if (object.class->element)
		add_elements(runtime, slots, &object, low, high);
	add_carried_frames(runtime, slots, &object);
}

static void add_frame_slot(struct cw_slots *slots, const struct cw_frame_slot *own)
{
	bool is_reference = own->holds == CW_VALUE_REFERENCE || own->holds == CW_VALUE_POSSIBLE_REFERENCE;
	struct cw_slot *slot = cw_slots_number(slots, own->addr, own->size, cw_slots_text(slots, "%s", own->name));
	slot->role = is_reference ? CW_SLOT_ROLE_REFERENCE : CW_SLOT_ROLE_PRIMITIVE;
	slot->target = is_reference ? own->value : 0;
}

static void add_frames(struct cw_slots *slots, const struct cw_place *place, const struct cw_stack *stack)
{
	if (!stack)
		return;
	slots->gap_name = "frame data";

	CW_EACH (frame, &stack->frames) {
		bool has_memory_here = !frame->is_inlined && frame->low >= place->low && frame->high <= place->high;
		if (has_memory_here) {
			const char *title = frame->method.addr ? cw_method_title(&frame->method, &slots->arena)
							       : cw_or_empty(frame->label);
			cw_slots_section(slots, frame->low, frame->high, cw_slots_text(slots, "frame of %s", title),
					 NULL);
		}

		for (size_t i = 0; i < frame->slot_count; i++) {
			const struct cw_frame_slot *slot = &stack->slots.items[frame->first_slot + i];
			if (slot->addr >= place->low && slot->addr < place->high)
				add_frame_slot(slots, slot);
		}
	}
}

static void add_structures(struct cw_slots *slots, const struct cw_place *place, uint64_t low, uint64_t high)
{
	slots->gap_name = "(not in the type data)";
	slots->tiled_low = place->low;
	slots->tiled_high = place->high;

	uint64_t count = (place->high - place->low) / CW_MAX(place->type->size, 1);
	const struct cw_type *type = count > 1 ? cw_type_array_of(place->type, count) : place->type;

	/* Of a union's members the first is shown, wherever the view starts. */
	enum { UNION_REACH = 256 };
	cw_slots_members(slots, cw_ptr_to(type, place->low), low - CW_MIN(low, UNION_REACH), high);
}

void cw_owner_slots(struct cw_runtime *runtime, const struct cw_place *place, uint64_t low, uint64_t high,
		    struct cw_deferral *deferral, const struct cw_slot_visitor *visitor)
{
	if (place->owner == CW_OWNER_RAM_CLASS || place->owner == CW_OWNER_ROM_CLASS) {
		const struct cw_class *class = cw_class_at(cw_classes(runtime->model), place->subject);
		enum cw_class_part part = place->owner == CW_OWNER_RAM_CLASS ? CW_CLASS_RAM : CW_CLASS_ROM;
		cw_class_walk(runtime, class, part, visitor, NULL, NULL);
		return;
	}

	CW_SCOPED(cw_slots_deinit)
	struct cw_slots slots = {.types = runtime->types, .wants_values = visitor->wants_values};
	if (place->owner == CW_OWNER_OBJECT)
		add_object(runtime, &slots, place->subject, low, high);
	else if (place->owner == CW_OWNER_STACK)
		add_frames(&slots, place, cw_whatis_stack(runtime, place, low, deferral));
	else if (place->owner == CW_OWNER_BLOCK)
		cw_block_slots(place, &slots);
	else if (place->type)
		add_structures(&slots, place, low, high);
	cw_slots_report(&slots, visitor);
}

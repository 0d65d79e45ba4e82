#include "analyses/whatis/owners.h"

#include <inttypes.h>

#include "analyses/values/preview.h"
#include "analyses/whatis/patience.h"
#include "vm/objects.h"
#include "vm/roots.h"

static void add_java_slot(struct cw_runtime *runtime, struct cw_slots *slots, uint64_t addr, unsigned size,
			  char descriptor, const char *name)
{
	bool is_reference = cw_is_reference(descriptor);
	struct cw_slot *slot =
		cw_slots_add(slots, addr, size, is_reference ? CW_SLOT_ROLE_REFERENCE : CW_SLOT_ROLE_PRIMITIVE, name);
	struct cw_text text = {0};
	uint64_t value = cw_java_value_at(runtime, addr, descriptor, size, &slot->fault);
	cw_java_value_words(descriptor, value, &text);
	slot->value = cw_slots_text(slots, "%s", text.bytes);
	slot->target = is_reference ? value : 0;
	cw_text_deinit(&text);
}

static void add_fields(struct cw_runtime *runtime, struct cw_slots *slots, const struct cw_object *object)
{
	const struct cw_layout *layout = cw_class_layout(runtime->model, object->class);
	for (const struct cw_java_field *field = layout->fields; field < layout->fields + layout->field_count;
	     field++) {
		if (!(field->flags & CW_FIELD_HEADER)) {
			add_java_slot(runtime, slots, object->addr + field->offset, field->size, field->signature[0],
				      field->name);
			continue;
		}
		struct cw_slot *slot = cw_slots_add(slots, object->addr + field->offset, field->size,
						    CW_SLOT_ROLE_HEADER, field->name);
		struct cw_text text = {0};
		runtime->ops->heap->describe_header(cw_heap(runtime), object, field,
						    cw_read_uint(runtime->dump, slot->low, field->size, &slot->fault),
						    &text);
		slot->value = cw_slots_text(slots, "%s", cw_text_string(&text));
		slot->target = field->flags & CW_FIELD_CLASS ? object->class->addr : 0;
		cw_text_deinit(&text);
	}
	const struct cw_class *mirrored = cw_class_mirrored_by(runtime->model, object->addr);
	layout = mirrored ? cw_class_layout(runtime->model, mirrored) : NULL;
	for (size_t i = 0; layout && i < layout->static_count; i++)
		if (layout->statics[i].offset - object->addr < object->span)
			add_java_slot(runtime, slots, layout->statics[i].offset, layout->statics[i].size,
				      layout->statics[i].signature[0],
				      cw_slots_text(slots, "static %s", layout->statics[i].name));
}

static void add_elements(struct cw_runtime *runtime, struct cw_slots *slots, const struct cw_object *object,
			 uint64_t low, uint64_t high)
{
	struct cw_fault fault = {0};
	struct cw_array array;
	if (!cw_array_of(runtime, object, &array, &fault))
		return;
	cw_slots_number(slots, array.length_at, 4, "length")->role = CW_SLOT_ROLE_HEADER;
	for (uint64_t first = 0, run = 0, leaf = 0; first < array.length && !cw_failed(&fault);
	     first += CW_MAX(run, 1), leaf++) {
		uint64_t start = cw_array_element_address(runtime, &array, first, &run, &fault);
		unsigned width = runtime->encoding.reference_size;
		if (!array.data && array.leaves + leaf * width - low < high - low)
			add_java_slot(runtime, slots, array.leaves + leaf * width, width, 'L',
				      cw_slots_text(slots, "leaf %" PRIu64, leaf));
		for (uint64_t i = low > start ? (low - start) / array.element_size : 0;
		     i < run && start + i * array.element_size < high; i++)
			add_java_slot(runtime, slots, start + i * array.element_size, array.element_size,
				      object->class->element, cw_slots_text(slots, "[%" PRIu64 "]", first + i));
	}
}

static void add_frame_edge(void *slots, uint64_t target, uint64_t addr, enum cw_via via)
{
	struct cw_slots *all = slots;
	if (addr >= all->tiled_low && addr < all->tiled_high)
		cw_slots_add(all, addr, all->types->slots.size(all->types->slots.context, CW_PACKED_REFERENCE),
			     CW_SLOT_ROLE_REFERENCE, cw_via_name(via))
			->target = target;
}

static void add_object(struct cw_runtime *runtime, struct cw_slots *slots, uint64_t addr, uint64_t low, uint64_t high)
{
	struct cw_object object;
	if (!cw_object_at(runtime->model, addr, &object, CW_IGNORE_FAULT))
		return;
	slots->tiled_low = CW_MAX(object.addr, low);
	slots->tiled_high = CW_MIN(object.addr + object.span, high);
	add_fields(runtime, slots, &object);
	if (object.class->element)
		add_elements(runtime, slots, &object, low, high);
	if (!runtime->ops->roots->carries_frames(runtime, object.class) ||
	    object.span <= object.class->instance_size + 8)
		return;
	slots->gap_name = "frames";
	runtime->ops->roots->frame_edges(runtime, &object, &(struct cw_edge_visitor){add_frame_edge, slots}, NULL);
}

static void add_frames(struct cw_runtime *runtime, struct cw_slots *slots, const struct cw_place *place, uint64_t addr)
{
	const struct cw_stack *stack = cw_whatis_stack(runtime, place, addr);
	if (!stack)
		return;
	slots->gap_name = "frame data";
	CW_EACH (frame, &stack->frames) {
		const char *title = frame->method.addr ? cw_method_title(&frame->method, &slots->arena)
						       : cw_slots_text(slots, "%s", cw_or_empty(frame->label));
		if (!frame->is_inlined && frame->low >= place->low && frame->high <= place->high)
			cw_slots_section(slots, frame->low, frame->high, cw_slots_text(slots, "frame of %s", title),
					 NULL);
		for (size_t i = frame->first_slot; i < frame->first_slot + frame->slot_count; i++) {
			const struct cw_frame_slot *own = &stack->slots.items[i];
			bool is_reference =
				own->holds == CW_VALUE_REFERENCE || own->holds == CW_VALUE_POSSIBLE_REFERENCE;
			if (own->addr < place->low || own->addr >= place->high)
				continue;
			struct cw_slot *slot =
				cw_slots_number(slots, own->addr, own->size, cw_slots_text(slots, "%s", own->name));
			slot->role = is_reference ? CW_SLOT_ROLE_REFERENCE : CW_SLOT_ROLE_PRIMITIVE;
			slot->target = is_reference ? own->value : 0;
		}
	}
}

static void add_structures(struct cw_slots *slots, const struct cw_place *place, uint64_t low, uint64_t high)
{
	/* Of a union's members the first is shown, wherever the view starts. */
	enum { UNION_REACH = 256 };
	uint64_t size = CW_MAX(place->type->size, 1), count = (place->high - place->low) / size;
	slots->gap_name = "(not in the type data)";
	slots->tiled_low = place->low;
	slots->tiled_high = place->high;
	cw_slots_members(slots, cw_ptr_to(count > 1 ? cw_type_array_of(place->type, count) : place->type, place->low),
			 low - CW_MIN(low, UNION_REACH), high);
}

void cw_owner_slots(struct cw_runtime *runtime, const struct cw_place *place, uint64_t low, uint64_t high,
		    const struct cw_slot_visitor *visitor)
{
	struct cw_slots slots = {.types = runtime->types, .wants_values = visitor->wants_values};
	if (place->owner == CW_OWNER_RAM_CLASS || place->owner == CW_OWNER_ROM_CLASS)
		cw_class_walk(runtime, cw_class_at(cw_classes(runtime->model), place->subject),
			      place->owner == CW_OWNER_RAM_CLASS ? CW_CLASS_RAM : CW_CLASS_ROM, visitor, NULL, NULL);
	else if (place->owner == CW_OWNER_OBJECT)
		add_object(runtime, &slots, place->subject, low, high);
	else if (place->owner == CW_OWNER_STACK)
		add_frames(runtime, &slots, place, low);
	else if (place->type)
		add_structures(&slots, place, low, high);
	cw_slots_report(&slots, visitor);
}

#include "hotspot/anatomy/walk.h"

#include "base/limits.h"

bool cw_hs_walk_has_room(struct cw_hs_class_walk *walk)
{
	if (walk->text_bytes > CW_LIMIT_CLASS_TEXT_BYTES || walk->slots->list.count > CW_LIMIT_CLASS_SLOTS)
		return cw_fail(walk->fault, CW_FAULT_CORRUPT, walk->klass.addr,
			       "a class that is larger than the limit");
	return true;
}

const char *cw_hs_walk_counted(struct cw_hs_class_walk *walk, const char *text)
{
	walk->text_bytes += strlen(cw_or_empty(text));
	return text;
}

void cw_hs_walk_structure(struct cw_hs_class_walk *walk, struct cw_ptr structure, const char *name, const char *value)
{
	if (!cw_ptr_address(structure, walk->fault))
		return;

	cw_slots_section(walk->slots, structure.addr, structure.addr + structure.type->size, name, value);
	cw_slots_structure(walk->slots, structure);
}

struct cw_cursor cw_hs_walk_array(struct cw_hs_class_walk *walk, struct cw_ptr member, unsigned element_size,
				  const char *name)
{
	uint64_t array = cw_ptr_value(member, walk->fault);
	struct cw_cursor elements = cw_hs_array(walk->hs, array, element_size, walk->fault);

	if (elements.at < elements.end) {
		cw_slots_section(walk->slots, array, elements.end, name, NULL);
		cw_slots_number(walk->slots, array, 4, "length");
	}
	return elements;
}

void cw_hs_walk_plain_array(struct cw_hs_class_walk *walk, struct cw_ptr member, unsigned element_size,
			    const char *name)
{
	struct cw_cursor elements = cw_hs_walk_array(walk, member, element_size, name);
	cw_slots_bytes(walk->slots, elements.at, elements.end - elements.at, CW_SLOT_ROLE_PRIMITIVE, "data");
}

void cw_hs_walk_method_pointer(struct cw_hs_class_walk *walk, uint64_t addr, const char *name)
{
	struct cw_slot *slot = cw_slots_pointer(walk->slots, addr, "Method", name);
	if (!slot->target || !cw_hs_walk_has_room(walk))
		return;

	struct cw_method method;
	if (!cw_method_at(walk->hs->runtime, slot->target, &walk->slots->arena, &method, CW_IGNORE_FAULT))
		return;
	const char *title = cw_slots_text(walk->slots, "%s.%s%s", method.class->name, method.name, method.signature);
	slot->value = cw_hs_walk_counted(walk, title);
}

void cw_hs_walk_class_pointer(struct cw_hs_class_walk *walk, uint64_t addr, const char *name)
{
	struct cw_slot *slot = cw_slots_pointer(walk->slots, addr, "Klass", name);
	const struct cw_class *class = cw_class_at(cw_classes(walk->hs->runtime->model), slot->target);

	if (class)
		slot->value = class->name;
}

void cw_hs_walk_pointers(struct cw_hs_class_walk *walk, struct cw_ptr member, const char *name, cw_hs_walk_pointer *add,
			 const char *element_name)
{
	unsigned word = walk->hs->word;
	struct cw_cursor elements = cw_hs_walk_array(walk, member, word, name);

	/* A class file counts all of these in 16 bits. */
	uint64_t count = cw_checked_count((elements.end - elements.at) / word, UINT16_MAX, elements.at, walk->fault);
	for (uint64_t i = 0; i < count; i++)
		add(walk, elements.at + i * word, element_name);
}

static const char *klass_type_of(const struct cw_class *class)
{
	if (!class->element)
		return "InstanceKlass";
	return class->element == 'L' ? "ObjArrayKlass" : "TypeArrayKlass";
}

void cw_hs_walk_class(struct cw_runtime *runtime, const struct cw_class *class, enum cw_class_part part,
		      struct cw_slots *slots, struct cw_fault *fault)
{
	struct cw_hs_class_walk walk = {
		.hs = runtime->vm,
		.class = class,
		.klass = cw_hs_ptr(runtime->vm, klass_type_of(class), class->addr),
		.slots = slots,
		.fault = fault,
	};

	slots->gap_name = "(not in the type data)";
	if (part == CW_CLASS_RAM)
		cw_hs_walk_klass(&walk);
	else if (!class->element)
		cw_hs_walk_description(&walk);
}

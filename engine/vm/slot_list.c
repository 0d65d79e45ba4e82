#include "vm/slot_list.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/scope.h"
#include "pointers/render.h"

void cw_slots_deinit(struct cw_slots *slots)
{
	CW_VECTOR_DEINIT(&slots->list);
	cw_arena_deinit(&slots->arena);
}

const char *cw_slots_text(struct cw_slots *slots, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *text = cw_arena_vformat(&slots->arena, format, arguments);
	va_end(arguments);
	return text;
}

struct cw_slot *cw_slots_add(struct cw_slots *slots, uint64_t low, uint64_t size, enum cw_slot_role role,
			     const char *name)
{
	struct cw_slot slot = {
		.low = low,
		.high = low + size,
		.kind = CW_SLOT_VALUE,
		.role = role,
		.depth = slots->list.count, /* until they are sorted, the order of arrival */
		.name = name,
	};
	CW_PUSH(&slots->list, slot);
	return &slots->list.items[slots->list.count - 1];
}

void cw_slots_section(struct cw_slots *slots, uint64_t low, uint64_t high, const char *name, const char *value)
{
	struct cw_slot *section = cw_slots_add(slots, low, high - low, CW_SLOT_ROLE_NONE, name);
	section->kind = CW_SLOT_SECTION;
	section->value = value;
}

size_t cw_slots_open_section(struct cw_slots *slots, uint64_t low, const char *name)
{
	cw_slots_section(slots, low, low, name, NULL);
	return slots->list.count - 1;
}

void cw_slots_close_section(struct cw_slots *slots, size_t section, uint64_t high)
{
	slots->list.items[section].high = high;
}

static const char *unsigned_type_name(unsigned size)
{
	switch (size) {
	case 1:
		return "u8";
	case 2:
		return "u16";
	case 4:
		return "u32";
	default:
		return "u64";
	}
}

struct cw_slot *cw_slots_number(struct cw_slots *slots, uint64_t addr, unsigned size, const char *name)
{
	struct cw_slot *slot = cw_slots_add(slots, addr, size, CW_SLOT_ROLE_PRIMITIVE, name);
	slot->type = unsigned_type_name(size);
	if (!slots->wants_values)
		return slot;

	/* A small number is usually a count or an index, and a large one a set of bits. */
	uint64_t value = cw_read_uint(slots->types->dump, addr, size, &slot->fault);
	slot->value = cw_slots_text(slots, value > UINT16_MAX ? "0x%" PRIx64 : "%" PRIu64, value);
	return slot;
}

struct cw_slot *cw_slots_bytes(struct cw_slots *slots, uint64_t addr, uint64_t size, enum cw_slot_role role,
			       const char *name)
{
	enum { MOST_SHOWN = 12 };
	struct cw_slot *slot = cw_slots_add(slots, addr, size, role, name);
	slot->type = "bytes";

	uint8_t bytes[MOST_SHOWN];
	size_t shown = CW_MIN(size, MOST_SHOWN);
	if (!slots->wants_values || !cw_read(slots->types->dump, addr, bytes, shown, &slot->fault))
		return slot;

	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	for (size_t i = 0; i < shown; i++)
		cw_text_printf(&text, "%s%02x", i ? " " : "", bytes[i]);
	slot->value = cw_slots_text(slots, "%s%s", cw_text_string(&text), size > shown ? " ..." : "");
	return slot;
}

static enum cw_slot_role role_of(const struct cw_type *type)
{
	switch (type->kind) {
	case CW_TYPE_REFERENCE:
		return CW_SLOT_ROLE_REFERENCE;
	case CW_TYPE_CLASS:
		return CW_SLOT_ROLE_HEADER;
	case CW_TYPE_POINTER:
	case CW_TYPE_RELATIVE:
		return CW_SLOT_ROLE_POINTER;
	case CW_TYPE_ARRAY:
		return type->target->size == 1 ? CW_SLOT_ROLE_TEXT : CW_SLOT_ROLE_PRIMITIVE;
	default:
		return CW_SLOT_ROLE_PRIMITIVE;
	}
}

static void show_value(struct cw_slots *slots, struct cw_slot *slot, struct cw_ptr ptr, const struct cw_field *field)
{
	CW_SCOPED(cw_text_deinit) struct cw_text value = {0};
	CW_SCOPED(cw_text_deinit) struct cw_text meaning = {0};
	struct cw_shown shown = cw_ptr_show(ptr, field, &value, &meaning);
	slot->fault = shown.fault;

	/* The "value" of anything else is only its address, which the slot has already. */
	if (!ptr.type || !cw_type_is_scalar(ptr.type)) {
		slot->value = cw_slots_text(slots, "%s", cw_text_string(&meaning));
		return;
	}

	const char *space = meaning.length ? " " : "";
	slot->value = cw_slots_text(slots, "%s%s%s", cw_text_string(&value), space, cw_text_string(&meaning));
	if (cw_ptr_is_set(shown.link)) {
		slot->target = shown.link.addr;
		slot->target_type = shown.link.type;
	}
}

struct cw_slot *cw_slots_typed(struct cw_slots *slots, struct cw_ptr ptr, const struct cw_field *field,
			       const char *name)
{
	enum cw_slot_role role = ptr.type ? role_of(ptr.type) : CW_SLOT_ROLE_NONE;
	struct cw_slot *slot = cw_slots_add(slots, ptr.addr, cw_ptr_target_size(ptr), role, name);
	slot->type = cw_ptr_type_name(ptr);
	if (slots->wants_values)
		show_value(slots, slot, ptr, field);
	return slot;
}

struct cw_slot *cw_slots_pointer(struct cw_slots *slots, uint64_t addr, const char *type, const char *name)
{
	const struct cw_type *target = cw_types_find(slots->types, type);
	if (!target)
		target = cw_types_find(slots->types, "void");
	return cw_slots_typed(slots, cw_ptr_to(cw_type_pointer_to(target), addr), NULL, name);
}

/* A structure that is being taken apart. */
struct expansion {
	struct cw_slots *slots;
	uint64_t low, high; /* the bytes that are wanted */
	unsigned budget;    /* of parts: types from a dump may nest and repeat without end */
};

/* `name` is "" for the outermost. */
static void expand(struct expansion *expansion, struct cw_ptr ptr, const struct cw_field *field, const char *name,
		   unsigned depth);

/* False if it has no members but static ones. */
static bool expand_structure(struct expansion *expansion, struct cw_ptr ptr, const char *name, unsigned depth)
{
	size_t count = 0;
	CW_SCOPED_MEMORY const struct cw_field **members = cw_type_members(ptr.type, &count);

	for (size_t i = 0; i < count && !members[i]->is_static; i++) {
		const char *own = members[i]->name;
		const char *path = *name ? cw_slots_text(expansion->slots, "%s.%s", name, own) : own;
		expand(expansion, cw_ptr_field(ptr, members[i]), members[i], path, depth + 1);
	}
	return count && !members[0]->is_static;
}

static void expand_array(struct expansion *expansion, struct cw_ptr ptr, const char *name, unsigned depth)
{
	uint64_t size = ptr.type->target->size;
	uint64_t first = expansion->low > ptr.addr ? (expansion->low - ptr.addr) / size : 0;

	for (uint64_t i = first; i < ptr.type->length && ptr.addr + i * size < expansion->high && expansion->budget;
	     i++) {
		const char *path = cw_slots_text(expansion->slots, "%s[%" PRIu64 "]", name, i);
		expand(expansion, cw_ptr_index(ptr, (int64_t)i), NULL, path, depth + 1);
	}
}

static void expand(struct expansion *expansion, struct cw_ptr ptr, const struct cw_field *field, const char *name,
		   unsigned depth)
{
	const struct cw_type *type = ptr.type;
	bool is_wanted = type && ptr.addr < expansion->high && ptr.addr + type->size > expansion->low;
	if (!is_wanted || !expansion->budget || depth == CW_LIMIT_TYPE_DEPTH)
		return;
	expansion->budget--;

	if (type->kind == CW_TYPE_STRUCT && expand_structure(expansion, ptr, name, depth))
		return;

	/* An array of bytes stays whole, as text. */
	if (type->kind == CW_TYPE_ARRAY && type->target->size > 1)
		expand_array(expansion, ptr, name, depth);
	else
		cw_slots_typed(expansion->slots, ptr, field, *name ? name : type->name);
}

void cw_slots_members(struct cw_slots *slots, struct cw_ptr ptr, uint64_t low, uint64_t high)
{
	enum { MOST_PARTS = 1 << 16 };
	struct expansion expansion = {.slots = slots, .low = low, .high = high, .budget = MOST_PARTS};
	expand(&expansion, ptr, NULL, "", 0);
}

void cw_slots_structure(struct cw_slots *slots, struct cw_ptr ptr)
{
	cw_slots_members(slots, ptr, 0, UINT64_MAX);
}

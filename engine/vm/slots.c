#include "vm/slots.h"

#include <inttypes.h>

#include "base/limits.h"
#include "pointers/render.h"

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
	/* Until they are sorted, `depth` is the order of arrival. */
	CW_PUSH(&slots->list, (struct cw_slot){.low = low,
					       .high = low + size,
					       .kind = CW_SLOT_VALUE,
					       .role = role,
					       .depth = slots->list.count,
					       .name = name});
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

struct cw_slot *cw_slots_number(struct cw_slots *slots, uint64_t addr, unsigned size, const char *name)
{
	struct cw_slot *slot = cw_slots_add(slots, addr, size, CW_SLOT_ROLE_PRIMITIVE, name);
	slot->type = size == 1 ? "u8" : size == 2 ? "u16" : size == 4 ? "u32" : "u64";
	if (slots->wants_values) {
		uint64_t value = cw_read_uint(slots->types->dump, addr, size, &slot->fault);
		slot->value = cw_slots_text(slots, value > UINT16_MAX ? "0x%" PRIx64 : "%" PRIu64, value);
	}
	return slot;
}

struct cw_slot *cw_slots_bytes(struct cw_slots *slots, uint64_t addr, uint64_t size, enum cw_slot_role role,
			       const char *name)
{
	enum { SHOWN = 12 };
	struct cw_slot *slot = cw_slots_add(slots, addr, size, role, name);
	slot->type = "bytes";
	uint8_t bytes[SHOWN];
	if (!slots->wants_values || !cw_read(slots->types->dump, addr, bytes, CW_MIN(size, SHOWN), &slot->fault))
		return slot;
	struct cw_text text = {0};
	for (size_t i = 0; i < CW_MIN(size, SHOWN); i++)
		cw_text_printf(&text, "%s%02x", i ? " " : "", bytes[i]);
	slot->value = cw_slots_text(slots, "%s%s", cw_text_string(&text), size > SHOWN ? " ..." : "");
	cw_text_deinit(&text);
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
	default:
		return type->kind == CW_TYPE_ARRAY && type->target->size == 1 ? CW_SLOT_ROLE_TEXT
									      : CW_SLOT_ROLE_PRIMITIVE;
	}
}

struct cw_slot *cw_slots_typed(struct cw_slots *slots, struct cw_ptr ptr, const struct cw_field *field,
			       const char *name)
{
	struct cw_slot *slot = cw_slots_add(slots, ptr.addr, cw_ptr_target_size(ptr),
					    ptr.type ? role_of(ptr.type) : CW_SLOT_ROLE_NONE, name);
	slot->type = cw_ptr_type_name(ptr);
	if (!slots->wants_values)
		return slot;
	struct cw_text value = {0}, meaning = {0};
	struct cw_shown shown = cw_ptr_show(ptr, field, &value, &meaning);
	bool is_scalar = ptr.type && cw_type_is_scalar(ptr.type);
	slot->fault = shown.fault;
	slot->value = cw_slots_text(slots, "%s%s%s", is_scalar ? cw_text_string(&value) : "",
				    is_scalar && meaning.length ? " " : "", cw_text_string(&meaning));
	if (is_scalar && cw_ptr_is_set(shown.link)) {
		slot->target = shown.link.addr;
		slot->target_type = shown.link.type;
	}
	cw_text_deinit(&value);
	cw_text_deinit(&meaning);
	return slot;
}

struct cw_slot *cw_slots_pointer(struct cw_slots *slots, uint64_t addr, const char *type, const char *name)
{
	const struct cw_type *target = cw_types_find(slots->types, type);
	return cw_slots_typed(
		slots, cw_ptr_to(cw_type_pointer_to(target ? target : cw_types_find(slots->types, "void")), addr), NULL,
		name);
}

struct range {
	uint64_t low, high;
	unsigned budget; /* types from a dump may nest and repeat without end */
};

static void add_members(struct cw_slots *slots, struct cw_ptr ptr, const struct cw_field *field, const char *name,
			struct range *range, unsigned depth)
{
	const struct cw_type *type = ptr.type;
	if (!type || ptr.addr >= range->high || ptr.addr + type->size <= range->low || !range->budget ||
	    depth == CW_LIMIT_TYPE_DEPTH)
		return;
	range->budget--;
	size_t count = 0;
	const struct cw_field **members = type->kind == CW_TYPE_STRUCT ? cw_type_members(type, &count) : NULL;
	if (count && !members[0]->is_static) {
		for (size_t i = 0; i < count && !members[i]->is_static; i++)
			add_members(slots, cw_ptr_field(ptr, members[i]), members[i],
				    *name ? cw_slots_text(slots, "%s.%s", name, members[i]->name) : members[i]->name,
				    range, depth + 1);
	} else if (type->kind == CW_TYPE_ARRAY && type->target->size > 1) {
		uint64_t size = type->target->size;
		for (uint64_t i = range->low > ptr.addr ? (range->low - ptr.addr) / size : 0;
		     i < type->length && ptr.addr + i * size < range->high && range->budget; i++)
			add_members(slots, cw_ptr_index(ptr, (int64_t)i), NULL,
				    cw_slots_text(slots, "%s[%" PRIu64 "]", name, i), range, depth + 1);
	} else {
		cw_slots_typed(slots, ptr, field, *name ? name : type->name);
	}
	free(members);
}

void cw_slots_members(struct cw_slots *slots, struct cw_ptr ptr, uint64_t low, uint64_t high)
{
	add_members(slots, ptr, NULL, "", &(struct range){low, high, 1 << 16}, 0);
}

void cw_slots_structure(struct cw_slots *slots, struct cw_ptr ptr)
{
	cw_slots_members(slots, ptr, 0, UINT64_MAX);
}

static int by_place(const void *left, const void *right)
{
	const struct cw_slot *a = left, *b = right;
	if (a->low != b->low)
		return CW_ORDER(a->low, b->low);
	if (a->kind != b->kind)
		return CW_ORDER(a->kind, b->kind);
	return a->kind == CW_SLOT_SECTION && a->high != b->high ? CW_ORDER(b->high, a->high)
								: CW_ORDER(a->depth, b->depth);
}

struct reporter {
	const struct cw_slots *slots;
	const struct cw_slot_visitor *visitor;
	uint64_t at; /* all below is told */
	uint64_t ends[16];
	unsigned depth;
};

static void pad(struct reporter *reporter, uint64_t high)
{
	uint64_t low = reporter->at;
	reporter->at = CW_MAX(low, high);
	if (!reporter->depth) {
		low = CW_MAX(low, reporter->slots->tiled_low);
		high = CW_MIN(high, reporter->slots->tiled_high);
	}
	struct cw_slot padding = {.low = low,
				  .high = high,
				  .kind = CW_SLOT_PADDING,
				  .role = CW_SLOT_ROLE_PADDING,
				  .depth = reporter->depth,
				  .name = reporter->slots->gap_name ? reporter->slots->gap_name : "padding"};
	if (low < high)
		reporter->visitor->visit(reporter->visitor->context, &padding);
}

static void advance(struct reporter *reporter, uint64_t addr)
{
	for (; reporter->depth && reporter->ends[reporter->depth - 1] <= addr; reporter->depth--)
		pad(reporter, reporter->ends[reporter->depth - 1]);
	pad(reporter, addr);
}

/* Sorting is most of a walk's cost, and most slots come just after the section that holds them. */
static void drop_covered(struct cw_slots *slots)
{
	uint64_t low = 0, high = 0;
	size_t kept = 0;
	CW_EACH (slot, &slots->list) {
		if ((slot->low >= low && slot->high <= high) ||
		    (slot->low >= slots->tiled_low && slot->high <= slots->tiled_high))
			continue;
		if (slot->kind == CW_SLOT_SECTION) {
			low = slot->low;
			high = slot->high;
		}
		slots->list.items[kept++] = *slot;
	}
	slots->list.count = kept;
}

void cw_slots_report(struct cw_slots *slots, const struct cw_slot_visitor *visitor)
{
	if (visitor->wants_outline)
		drop_covered(slots);
	struct reporter reporter = {.slots = slots, .visitor = visitor};
	const struct cw_slot *section = NULL;
	cw_sort(slots->list.items, slots->list.count, sizeof *slots->list.items, by_place);
	CW_EACH (slot, &slots->list) {
		bool is_section = slot->kind == CW_SLOT_SECTION;
		bool is_repeat = is_section && section && section->low == slot->low && section->high == slot->high &&
				 strcmp(section->name, slot->name) == 0;
		if (slot->high <= slot->low || slot->low < reporter.at || is_repeat)
			continue;
		advance(&reporter, slot->low);
		if (is_section && reporter.depth == CW_COUNT(reporter.ends))
			continue;
		slot->depth = reporter.depth;
		if (cw_failed(&slot->fault))
			slot->value = NULL;
		if (is_section) {
			slot->high =
				reporter.depth ? CW_MIN(slot->high, reporter.ends[reporter.depth - 1]) : slot->high;
			reporter.ends[reporter.depth++] = slot->high;
			section = slot;
		} else {
			reporter.at = slot->high;
		}
		visitor->visit(visitor->context, slot);
	}
	advance(&reporter, UINT64_MAX);
	CW_VECTOR_DEINIT(&slots->list);
	cw_arena_deinit(&slots->arena);
}
